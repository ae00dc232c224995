//! ELF, for Linux.

use super::*;
use object::elf::*;
use object::read::elf::{CompressionHeader, FileHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as Le, SectionIndex};
use std::collections::BTreeSet;

type Header = FileHeader64<Le>;
pub(super) type Sections<'a> = object::read::elf::SectionTable<'a, Header>;
pub(super) type Symbols<'a> = object::read::elf::SymbolTable<'a, Header>;

pub(super) const READ: u64 = SHF_ALLOC as u64;
pub(super) const RUN: u64 = READ | SHF_EXECINSTR as u64;
pub(super) const WRITE: u64 = READ | SHF_WRITE as u64;
const LINKED: u64 = SHF_INFO_LINK as u64;

const ENDBR64: u32 = 0xfa1e_0ff3;
const BTI_C: u32 = 0xd503_245f;
const ARM_JUMP: u32 = 0x1400_0000;
const ARM_CALL: u32 = 0x9400_0000;

pub fn read<'a>(object: &mut Object<'a>, file: &'a [u8]) -> Read {
    let (sections, symbols) = tables(object, file)?;
    read_sections(object, file, &sections, symbols.section())?;
    let referable = read_symbols(object, &symbols)?;
    let mut relocated = BTreeSet::new();
    for section in sections.iter() {
        let Some((relocations, table)) = section.rela(Le, file)? else { continue };
        let patched = section.info_link(Le);
        if table != symbols.section() || !relocated.insert(patched.0) {
            return refuse("it has a table of relocations that a linker may ignore");
        }
        let refused = if object.code.contains_key(&patched.0) {
            relocations.iter().find(|one| relocate(object, &referable, patched.0, one).is_none())
        } else {
            first_stray(object, file, &sections, patched, relocations)?
        };
        refused.map_or(Ok(()), |relocation| refuse_relocation(relocation.r_offset(Le)))?;
    }
    sections.iter().try_for_each(|section| check_notes(object, file, section))
}

/// Those of a relocatable file for the object's machine.
pub(super) fn tables<'a>(object: &Object, file: &'a [u8]) -> Read<(Sections<'a>, Symbols<'a>)> {
    let header = Header::parse(file)?;
    header.endian()?;
    let machine = if object.is_arm() { EM_AARCH64 } else { EM_X86_64 };
    if header.e_type(Le) != ET_REL || header.e_machine(Le) != machine {
        object.refuse_file()?;
    }
    let sections = header.sections(Le, file)?;
    let symbols = sections.symbols(Le, file, SHT_SYMTAB)?;
    // A linker may go by a symbol's place in the table, and not by its binding.
    let first_global = sections.section(symbols.section()).map_or(0, |own| own.sh_info(Le));
    for (index, symbol) in symbols.enumerate().skip(1) {
        if (symbol.st_bind() == STB_LOCAL) != (index.0 < first_global as usize) {
            let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?);
            return refuse(format!("the symbol `{name}` is listed among those of another binding"));
        }
    }
    Ok((sections, symbols))
}

fn name_of(sections: &Sections, section: &SectionHeader64<Le>) -> Read<String> {
    Ok(String::from_utf8_lossy(sections.section_name(Le, section)?).into())
}

fn read_sections<'a>(
    object: &mut Object<'a>,
    file: &'a [u8],
    sections: &Sections<'a>,
    symbols: SectionIndex,
) -> Read {
    if sections.iter().next().is_some_and(|first| first.sh_type(Le) != SHT_NULL) {
        return refuse("its first section is in use, which a linker may ignore");
    }
    let mut has_stack_note = false;
    for (index, section) in sections.enumerate().skip(1) {
        let name = name_of(sections, section)?;
        let is = |kind| is_named(&name, kind, '.');
        let (bytes, size, align) =
            (section.data(Le, file)?, section.sh_size(Le), section.sh_addralign(Le).max(1));
        match (section.sh_type(Le), section.sh_flags(Le)) {
            (SHT_PROGBITS, RUN) if is(".text") => object.add_code(index.0, bytes, align)?,
            (SHT_PROGBITS, READ) if is(".rodata") => object.add_data(index.0, bytes, align)?,
            (SHT_PROGBITS | SHT_NOBITS, WRITE) if size == 0 && (is(".data") || is(".bss")) => {}
            (SHT_NOBITS, WRITE) if name == ".bss" && size == WORD_BYTES => {
                object.add_word(index.0, align)?
            }
            (SHT_PROGBITS | SHT_X86_64_UNWIND, READ) if name == ".eh_frame" => {
                frames::starts(bytes)?;
            }
            (SHT_PROGBITS, 0) if name == ".note.GNU-stack" => has_stack_note = true,
            (SHT_PROGBITS, flags)
                if flags & READ == 0 && (is(".comment") || is_debug(&name, ".debug_")) => {}
            (SHT_NOTE, READ) if name == ".note.gnu.property" => {}
            (SHT_SYMTAB, 0) if index == symbols && name == ".symtab" => {}
            (SHT_STRTAB, 0) if name == ".strtab" || name == ".shstrtab" => {}
            (SHT_RELA, 0 | LINKED) if is(".rela") => {}
            _ => return refuse_section(&name),
        }
    }
    if !has_stack_note {
        return refuse("without `.note.GNU-stack` the stack would be executable");
    }
    Ok(())
}

fn read_symbols(object: &mut Object, symbols: &Symbols) -> Read<Referable> {
    let mut referable = Referable::new();
    for (index, symbol) in symbols.enumerate().skip(1) {
        let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?).into_owned();
        let section = symbols.symbol_section(Le, symbol, index)?;
        let site = (section.zip(i32::try_from(symbol.st_value(Le)).ok()))
            .map(|(section, offset)| Site { section: section.0, offset: offset.into() });
        match (symbol.st_bind(), symbol.st_type()) {
            (STB_LOCAL, kind @ (STT_NOTYPE | STT_OBJECT | STT_FUNC | STT_SECTION)) => {
                referable.extend(site.map(|site| (index.0, site)));
                object.add_label(name, site.filter(|_| kind == STT_FUNC));
            }
            (STB_LOCAL, _) => {}
            (STB_GLOBAL, STT_NOTYPE | STT_FUNC) if symbol.is_undefined(Le) => {
                referable.insert(index.0, object.add_import(name));
            }
            kind => object.add_global(name, site.filter(|_| kind == (STB_GLOBAL, STT_FUNC)))?,
        }
    }
    Ok(referable)
}

fn relocate(
    object: &mut Object,
    referable: &Referable,
    section: usize,
    relocation: &Rela64<Le>,
) -> Option<()> {
    let at = Site { section, offset: relocation.r_offset(Le).try_into().ok()? };
    let symbol = *referable.get(&(relocation.r_sym(Le, false) as usize))?;
    let addend = i32::try_from(relocation.r_addend(Le)).ok()?;
    fill(object, at, relocation.r_type(Le, false), symbol.plus(addend.into()))
}

/// Records a relocation of this type, if it is accepted.
pub(super) fn fill(object: &mut Object, at: Site, kind: u32, to: Site) -> Option<()> {
    let low_bits = |bytes| (Field::Arm(LowBits { bytes }), false);
    let (field, is_call) = match (object.is_arm(), kind, object.patched(at)?) {
        (false, R_X86_64_PC32, 0) => (Field::Distance, false),
        (false, R_X86_64_PLT32, 0) => (Field::Distance, true),
        // A linker may write the whole instruction that the type stands for.
        (true, R_AARCH64_JUMP26, ARM_JUMP) | (true, R_AARCH64_CALL26, ARM_CALL) => {
            (Field::Arm(Branch(26)), true)
        }
        (true, R_AARCH64_ADR_PREL_PG_HI21, _) => (Field::Arm(Page), false),
        (true, R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC, _) => low_bits(1),
        (true, R_AARCH64_LDST16_ABS_LO12_NC, _) => low_bits(2),
        (true, R_AARCH64_LDST32_ABS_LO12_NC, _) => low_bits(4),
        (true, R_AARCH64_LDST64_ABS_LO12_NC, _) => low_bits(8),
        (true, R_AARCH64_LDST128_ABS_LO12_NC, _) => low_bits(16),
        _ => return None,
    };
    object.add_relocation(at, field, to, is_call)
}

/// The first relocation that does more than put an address in a section that describes the code.
fn first_stray<'r>(
    object: &Object,
    file: &[u8],
    sections: &Sections,
    patched: SectionIndex,
    relocations: &'r [Rela64<Le>],
) -> Read<Option<&'r Rela64<Le>>> {
    let section = sections.section(patched)?;
    let name = name_of(sections, section)?;
    let (relative, short, long) = match object.is_arm() {
        true => (R_AARCH64_PREL32, R_AARCH64_ABS32, R_AARCH64_ABS64),
        false => (R_X86_64_PC32, R_X86_64_32, R_X86_64_64),
    };
    if name == ".eh_frame" {
        let starts = frames::starts(section.data(Le, file)?)?;
        let is_start = |x: &&Rela64<Le>| starts.contains(&x.r_offset(Le));
        return Ok(relocations.iter().find(|x| !is_start(x) || x.r_type(Le, false) != relative));
    }
    if !is_debug(&name, ".debug_") {
        return refuse("it has relocations outside its code");
    }
    let packed = section.compression(Le, file)?;
    let size = packed.map_or(section.sh_size(Le), |(header, ..)| header.ch_size(Le));
    Ok(relocations.iter().find(|relocation| {
        let (kind, room) =
            (relocation.r_type(Le, false), size.checked_sub(relocation.r_offset(Le)));
        !(kind == short && room >= Some(4) || kind == long && room >= Some(8))
    }))
}

/// A property that the linker passes on must be true, or the CPU would stop a call through a
/// pointer. Shadow stacks need only that each `ret` goes back to its call, which is proved.
fn check_notes(object: &Object, file: &[u8], section: &SectionHeader64<Le>) -> Read {
    let Some(mut notes) = section.notes(Le, file)? else { return Ok(()) };
    let landing = Some(if object.is_arm() { BTI_C } else { ENDBR64 });
    // A linker's veneer reaches the target of a far branch through a register.
    let far = object.relocations.values().filter(|(field, _)| *field == Field::Arm(Branch(26)));
    let far = far.map(|(_, to)| to).filter(|to| !object.imports.contains_key(to));
    let all_land = object.globals.values().chain(far).all(|site| object.patched(*site) == landing);
    let if_all_land = |bit| if all_land { bit } else { 0 };
    while let Some(note) = notes.next()? {
        let Some(mut properties) = note.gnu_properties(Le) else {
            return refuse("it has a note that lists no properties");
        };
        while let Some(property) = properties.next()? {
            let may_claim = match (object.is_arm(), property.pr_type()) {
                (false, GNU_PROPERTY_X86_FEATURE_1_AND) => {
                    if_all_land(GNU_PROPERTY_X86_FEATURE_1_IBT) | GNU_PROPERTY_X86_FEATURE_1_SHSTK
                }
                (true, GNU_PROPERTY_AARCH64_FEATURE_1_AND) => {
                    if_all_land(GNU_PROPERTY_AARCH64_FEATURE_1_BTI)
                }
                // An assembler's record of which instructions it saw.
                (false, GNU_PROPERTY_X86_UINT32_OR_AND_LO..=GNU_PROPERTY_X86_UINT32_OR_AND_HI) => {
                    !0
                }
                _ => return refuse("it claims a property that is not listed"),
            };
            if property.data_u32(Le)? & !may_claim != 0 {
                return refuse("it claims a branch protection that not every entry has");
            }
        }
    }
    Ok(())
}
