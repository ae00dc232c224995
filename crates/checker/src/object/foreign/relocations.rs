//! Where each relocation leads, or else which bytes it leaves unknown.

use super::rewriting::{reach, swallows, unsettled};
use super::*;
use object::read::elf::{CompressionHeader, Rela};

/// No string is followed further.
const MAX_STRING_BYTES: usize = 1024;

impl Linker<'_> {
    pub(super) fn relocate(
        &mut self,
        member: usize,
        sections: &Sections,
        symbols: &Symbols,
    ) -> Read {
        let Member { bytes, first_section } = self.foreign.members[member];
        let own = first_section..first_section + sections.len();
        let mut relocated = BTreeSet::new();
        for section in sections.iter() {
            let Some((relocations, table)) = section.rela(Le, bytes)? else { continue };
            let patched = first_section + section.info_link(Le).0;
            let is_read = self.foreign.object.data.contains_key(&patched);
            let is_plain = !is_read || section.sh_flags(Le) & !u64::from(SHF_INFO_LINK) == 0;
            if table != symbols.section() || !is_plain || !relocated.insert(patched) {
                return refuse("it has a table of relocations that a linker may ignore");
            }
            if self.merged.contains_key(&patched) {
                return refuse("it has relocations among constants that a linker may merge");
            }
            let contents = sections.section(section.info_link(Le))?;
            let size = match contents.compression(Le, bytes)? {
                Some((header, ..)) => header.ch_size(Le),
                None => contents.data(Le, bytes)?.len() as u64,
            };
            self.spend(size_of_val(relocations))?;
            let is_arm = self.foreign.object.is_arm();
            if !relocations.iter().all(|relocation| stays_inside(is_arm, relocation, size)) {
                return refuse("a relocation reaches outside its section");
            }
            if is_read {
                self.apply((member, &own), symbols, patched, relocations)?;
            }
        }
        Ok(())
    }

    /// Fills or unsettles each place in a section that the audit may read.
    fn apply(
        &mut self,
        (member, own): (usize, &Range<usize>),
        symbols: &Symbols,
        section: usize,
        relocations: &[Rela64<Le>],
    ) -> Read {
        let (is_arm, mut swallowed) = (self.foreign.object.is_arm(), 0usize);
        for relocation in relocations {
            let at = Site { section, offset: relocation.r_offset(Le) as i64 };
            let (kind, addend) = (relocation.r_type(Le, false), relocation.r_addend(Le));
            let index = object::SymbolIndex(relocation.r_sym(Le, false) as usize);
            let symbol =
                if index.0 == 0 { None } else { self.resolve(own, symbols, index, addend)? };
            let known = symbol.zip(i32::try_from(addend).ok()).filter(|_| swallowed == 0);
            let fill =
                |(site, addend)| self.fill(at, kind, (site, (member, index.0)), i64::from(addend));
            if known.and_then(fill).is_none() {
                let (before, after) = unsettled(is_arm, kind);
                self.foreign.unsettled.insert((at.plus(-before), before + after, false));
            }
            swallowed = swallowed.saturating_sub(1).max(swallows(is_arm, kind));
        }
        Ok(())
    }

    /// Where a symbol is. One that is not surely here is an import.
    fn resolve(
        &mut self,
        own: &Range<usize>,
        symbols: &Symbols,
        index: object::SymbolIndex,
        addend: i64,
    ) -> Read<Option<Site>> {
        let symbol = symbols.symbol(index)?;
        let site = if symbol.st_bind() == STB_LOCAL {
            place(own, symbols, index)?
        } else if symbol.st_bind() != STB_GLOBAL && symbol.is_undefined(Le) {
            None
        } else {
            let name = self.text(symbols.symbol_name(Le, symbol)?)?;
            self.definitions.get(&name).copied().flatten().or_else(|| {
                let add = |name: &String| self.foreign.object.add_import(name.clone());
                Some(*self.imports.entry(name).or_insert_with_key(add))
            })
        };
        // Against a section's own symbol, the addend too chooses the entry.
        let within = if is_section(symbol) { addend } else { 0 };
        Ok(site.and_then(|site| self.in_piece(site, within)))
    }

    /// The same place, counted from its own entry if it is in a merged section.
    fn in_piece(&mut self, site: Site, within: i64) -> Option<Site> {
        let Some(&Merged { bytes, entry_bytes, align }) = self.merged.get(&site.section) else {
            return Some(site);
        };
        let at = usize::try_from(site.offset.checked_add(within)?).ok()?;
        let start = entry_bytes.map_or(at, |size| at - at % size);
        let rest = bytes.get(start..)?;
        let zero = || Some(1 + rest.iter().take(MAX_STRING_BYTES).position(|byte| *byte == 0)?);
        let piece = rest.get(..entry_bytes.or_else(zero)?)?;
        let key = Site { offset: start as i64, ..site };
        let section = *self.pieces.entry(key).or_insert(self.section_count);
        self.section_count += 1;
        self.foreign.object.add_data(section, piece, align).ok()?;
        Some(Site { section, offset: site.offset - key.offset })
    }

    fn fill(
        &mut self,
        at: Site,
        kind: u32,
        (symbol, id): (Site, SymbolId),
        addend: i64,
    ) -> Option<()> {
        let code = self.foreign.object.code.get(&at.section)?;
        let plain = match (self.foreign.object.is_arm(), kind, addend) {
            (false, R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX, -4) => {
                // A load, a call or a jump, which the linker may make direct.
                let before = match code[..at.offset as usize] {
                    [.., 0x48 | 0x4c, 0x8b, mode]
                        if mode & 0xc7 == 5 && kind != R_X86_64_GOTPCRELX =>
                    {
                        3
                    }
                    [.., 0xff, 0x15 | 0x25] if kind != R_X86_64_REX_GOTPCRELX => 2,
                    _ => return None,
                };
                self.foreign.unsettled.insert((at.plus(-before), before + Field::BYTES, true));
                R_X86_64_PC32
            }
            (true, R_AARCH64_ADR_GOT_PAGE, 0) => R_AARCH64_ADR_PREL_PG_HI21,
            (true, R_AARCH64_LD64_GOT_LO12_NC, 0) => R_AARCH64_LDST64_ABS_LO12_NC,
            _ => return elf::fill(&mut self.foreign.object, at, kind, symbol.plus(addend)),
        };
        let section = *self.entries.entry(id).or_insert(self.section_count);
        self.section_count += 1;
        self.foreign.entries.insert(section, symbol);
        self.foreign.writable.insert(section);
        self.foreign.object.add_data(section, &[0; 8], 8).ok()?;
        elf::fill(&mut self.foreign.object, at, plain, Site { section, offset: addend })
    }
}

/// Some linkers would write over the next section.
fn stays_inside(is_arm: bool, relocation: &Rela64<Le>, size: u64) -> bool {
    let (before, after) = reach(is_arm, relocation.r_type(Le, false));
    let offset = i128::from(relocation.r_offset(Le));
    offset >= before.into() && offset + i128::from(after) <= size.into()
}
