//! Objects and archives that Cycloid did not make, linked with each other.
//!
//! They may hold anything. What a linker could replace or rewrite is left out or marked, so that an
//! audit fails if it gets there, and not before.

mod relocations;
mod rewriting;

use super::elf::{READ, RUN, Sections, Symbols, WRITE};
use super::*;
use object::LittleEndian as Le;
use object::elf::*;
use object::read::archive::ArchiveFile;
use object::read::elf::{SectionHeader, Sym};
use std::collections::BTreeSet;
use std::ops::Range;

/// The functions of the C library that are known.
pub(crate) const LIBRARY: [&str; 3] = ["memcpy", "memmove", "memset"];
const MERGED: u64 = READ | SHF_MERGE as u64;
const STRINGS: u64 = MERGED | SHF_STRINGS as u64;
/// LLVM's tables of addresses that matter and of calls, and AArch64's attributes.
const NOTES: [u32; 3] = [0x6fff_4c03, 0x6fff_4c09, 0x7000_0003];
/// Tables and names may overlap in a file, but reading it takes at most this many steps a byte.
const STEPS_PER_BYTE: usize = 16;

#[derive(Default)]
pub struct Foreign<'a> {
    /// Its code is among its data too, since it may hold tables.
    pub object: Object<'a>,
    pub members: Vec<Member<'a>>,
    /// Global symbols that are weak, defined twice, or of a kind that is not accepted.
    pub unclear: BTreeSet<String>,
    /// Each entry of the global offset table is a section, which holds the address of this place.
    pub(crate) entries: BTreeMap<usize, Site>,
    /// The sections of `data` whose contents may be other than the file's.
    writable: BTreeSet<usize>,
    /// Where the linker may rewrite bytes, and how many. If they are one instruction that uses the
    /// global offset table, it keeps that instruction's meaning.
    unsettled: BTreeSet<(Site, i64, bool)>,
}

/// One object file. Its sections are numbered on from `first_section`.
pub struct Member<'a> {
    pub bytes: &'a [u8],
    pub first_section: usize,
}

/// A section whose entries the linker may reorder and share.
#[derive(Clone, Copy)]
struct Merged<'a> {
    bytes: &'a [u8],
    /// `None` if each ends with a zero.
    entry_bytes: Option<usize>,
    align: u64,
}

#[derive(Default)]
struct Linker<'a> {
    foreign: Foreign<'a>,
    steps: usize,
    section_count: usize,
    merged: BTreeMap<usize, Merged<'a>>,
    /// `None` for one that is unclear.
    definitions: BTreeMap<String, Option<Site>>,
    imports: BTreeMap<String, Site>,
    /// The sections made so far for entries of merged sections, and of the global offset table.
    pieces: BTreeMap<Site, usize>,
    entries: BTreeMap<SymbolId, usize>,
}

/// A member, and an index in its table. Two names for one place have two entries in the linker's.
type SymbolId = (usize, usize);

impl<'a> Foreign<'a> {
    pub fn read(files: &[&'a [u8]], target: Target) -> Read<Self> {
        if target.system() != System::Linux {
            let [file] = files else { return refuse(format!("for {target} it must be one file")) };
            return Ok(Foreign { object: Object::read(file, target)?, ..Foreign::default() });
        }
        let steps = STEPS_PER_BYTE * files.iter().map(|file| file.len()).sum::<usize>();
        let mut linker = Linker { steps, ..Linker::default() };
        linker.foreign.object.target = target;
        let members = files.iter().map(|file| members(file)).collect::<Read<Vec<_>>>()?.concat();
        let tables = members.into_iter().map(|bytes| linker.add_member(bytes));
        for (member, (sections, symbols)) in tables.collect::<Read<Vec<_>>>()?.iter().enumerate() {
            linker.relocate(member, sections, symbols)?;
        }
        let Linker { mut foreign, definitions, .. } = linker;
        for (name, site) in definitions {
            match site.filter(|site| foreign.object.code.contains_key(&site.section)) {
                Some(site) => _ = foreign.object.globals.insert(name, site),
                None => _ = foreign.unclear.insert(name),
            }
        }
        Ok(foreign)
    }

    /// Refuses a caller's object whose symbols would take the place of what these objects use.
    pub fn admit(&self, caller: &[u8]) -> Read {
        let is_called = |name: &String| {
            LIBRARY.contains(&name.as_str()) && self.object.imports.values().any(|x| x == name)
        };
        let is_taken = |name: &&String| {
            self.object.globals.contains_key(*name)
                || self.unclear.contains(*name)
                || is_called(name)
        };
        match Object::read(caller, self.object.target)?.globals.keys().find(is_taken) {
            Some(name) => refuse(format!(
                "the export `{name}` would take the place of a symbol of the audited objects"
            )),
            None => Ok(()),
        }
    }

    /// Whether the linked program surely has the file's bytes there.
    pub(crate) fn is_settled(&self, section: usize, bytes: Range<i64>) -> bool {
        let at = |offset| Site { section, offset };
        let mut filled =
            self.object.relocations.range(at(bytes.start + 1 - Field::BYTES)..at(bytes.end));
        !self.writable.contains(&section)
            && filled.next().is_none()
            && self.rewrites(section, bytes).next().is_none()
    }

    /// Whether the instruction there keeps its meaning, once its relocations are applied.
    pub(crate) fn keeps(&self, site: Site, length: i64) -> bool {
        self.rewrites(site.section, site.offset..site.offset + length)
            .all(|x| *x == (site, length, true))
    }

    fn rewrites(
        &self,
        section: usize,
        bytes: Range<i64>,
    ) -> impl Iterator<Item = &(Site, i64, bool)> {
        let at = |offset| (Site { section, offset }, 0, false);
        let near = self.unsettled.range(at(bytes.start - 2 * rewriting::FURTHEST)..at(bytes.end));
        near.filter(move |(start, length, _)| start.offset + length > bytes.start)
    }
}

/// The objects in a file. None is passed over, since a linker knows many formats.
fn members(file: &[u8]) -> Read<Vec<&[u8]>> {
    let mut members = vec![file];
    if file.starts_with(b"!<") {
        let archive = ArchiveFile::parse(file)?;
        if archive.is_thin() {
            return refuse("it is a thin archive, which holds no code");
        }
        members = archive.members().map(|member| member?.data(file)).collect::<Result<_, _>>()?;
    }
    if members.iter().any(|bytes| bytes.starts_with(b"BC")) {
        refuse_bitcode()
    } else {
        Ok(members)
    }
}

fn refuse_bitcode<T>() -> Read<T> {
    refuse("it was compiled for link-time optimisation, so the linker would make other code")
}

impl<'a> Linker<'a> {
    fn spend(&mut self, steps: usize) -> Read {
        let Some(left) = self.steps.checked_sub(steps) else {
            return refuse("its tables overlap too much");
        };
        self.steps = left;
        Ok(())
    }

    /// Names that differ stay different.
    fn text(&mut self, bytes: &[u8]) -> Read<String> {
        self.spend(1 + bytes.len())?;
        Ok(bytes.escape_ascii().to_string())
    }

    fn add_member(&mut self, bytes: &'a [u8]) -> Read<(Sections<'a>, Symbols<'a>)> {
        let (sections, symbols) = elf::tables(&self.foreign.object, bytes)?;
        let first_section = self.section_count;
        self.foreign.members.push(Member { bytes, first_section });
        self.section_count += sections.len();
        for (index, section) in sections.enumerate() {
            let name = self.text(sections.section_name(Le, section)?)?;
            match section.sh_type(Le) {
                _ if name.starts_with(".gnu.lto_") || name == ".llvm.lto" => refuse_bitcode()?,
                // It has a linker rewrite prologues.
                _ if name == ".note.GNU-split-stack" => refuse_section(&name)?,
                SHT_NULL => {}
                _ if index.0 == 0 => refuse_section(&name)?,
                SHT_PROGBITS => self.add_section(first_section + index.0, &name, section, bytes)?,
                SHT_SYMTAB if index == symbols.section() => {}
                SHT_GROUP => self.check_group(section, &sections, bytes)?,
                SHT_STRTAB | SHT_RELA | SHT_NOTE | SHT_NOBITS | SHT_SYMTAB_SHNDX => {}
                SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_X86_64_UNWIND | SHT_GNU_ATTRIBUTES => {}
                // Any other may be a table of relocations.
                other if NOTES.contains(&other) => {}
                _ => refuse_section(&name)?,
            }
        }
        self.add_symbols(first_section..self.section_count, &symbols)?;
        Ok((sections, symbols))
    }

    fn check_group(&mut self, group: &SectionHeader64<Le>, all: &Sections, file: &[u8]) -> Read {
        let listed = group.group(Le, file)?.map_or(&[][..], |(_, listed)| listed);
        self.spend(size_of_val(listed))?;
        for index in listed {
            let section = all.section(object::SectionIndex(index.get(Le) as usize))?;
            if section.sh_flags(Le) & u64::from(SHF_GROUP) == 0 {
                return refuse("a section in a group is not marked so");
            }
        }
        Ok(())
    }

    /// One in a group is left out, since the linker may take another object's instead.
    fn add_section(
        &mut self,
        id: usize,
        name: &str,
        section: &SectionHeader64<Le>,
        file: &'a [u8],
    ) -> Read {
        let (bytes, align) = (section.data(Le, file)?, section.sh_addralign(Le).max(1));
        let (is, object) = (|kind| is_named(name, kind, '.'), &mut self.foreign.object);
        match (section.sh_flags(Le) & !u64::from(SHF_GNU_RETAIN), section.sh_entsize(Le)) {
            (RUN, _) if is(".text") => object.add_code(id, bytes, align)?,
            (READ, _) if is(".rodata") => {}
            (WRITE, _) if is(".data") => _ = self.foreign.writable.insert(id),
            (flags @ MERGED, size @ 1..) | (flags @ STRINGS, size @ 1) if is(".rodata") => {
                let entry_bytes = (flags == MERGED).then_some(size as usize);
                let align = if size.is_multiple_of(align) { align } else { 1 };
                self.merged.insert(id, Merged { bytes, entry_bytes, align });
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.foreign.object.add_data(id, bytes, align)
    }

    fn add_symbols(&mut self, sections: Range<usize>, symbols: &Symbols) -> Read {
        for (index, symbol) in symbols.enumerate().skip(1) {
            let name = self.text(symbols.symbol_name(Le, symbol)?)?;
            let (is_local, site) =
                (symbol.st_bind() == STB_LOCAL, place(&sections, symbols, index)?);
            if !is_local || symbol.st_type() == STT_FUNC {
                self.foreign.object.add_label(name.clone(), site);
            }
            if !is_local && !symbol.is_undefined(Le) {
                // What follows an `@` is a version.
                let plain = name.split('@').next().unwrap_or_default();
                let site = site.filter(|_| symbol.st_bind() == STB_GLOBAL && plain == name);
                self.definitions.entry(plain.into()).and_modify(|x| *x = None).or_insert(site);
            }
        }
        Ok(())
    }
}

/// Where a symbol is, if it is of a plain kind and in a section.
fn place(
    sections: &Range<usize>,
    symbols: &Symbols,
    index: object::SymbolIndex,
) -> Read<Option<Site>> {
    let symbol = symbols.symbol(index)?;
    let section = symbols.symbol_section(Le, symbol, index)?.filter(|own| own.0 < sections.len());
    let is_plain =
        matches!(symbol.st_type(), STT_NOTYPE | STT_OBJECT | STT_FUNC) || is_section(symbol);
    let found = section.zip(i32::try_from(symbol.st_value(Le)).ok()).filter(|_| is_plain);
    Ok(found.map(|(own, offset)| Site { section: sections.start + own.0, offset: offset.into() }))
}

/// Of any other binding, a linker goes by the type of the definition that it chooses.
fn is_section(symbol: &Sym64<Le>) -> bool {
    (symbol.st_bind(), symbol.st_type()) == (STB_LOCAL, STT_SECTION)
}
