//! What a linker may do to the objects that are audited.

use crate::audits::{Audit, COPY, WORD, x86};
use crate::handmade::*;
use cycloid_checker::audit::{Policy, check, subjects};
use cycloid_checker::object::Foreign;
use cycloid_checker::{Duty, Refusal};
use cycloid_ir::Target;
use cycloid_prover::audit::prove;

const SYMBOL_BYTES: usize = 24;

fn read(object: &[u8]) -> Result<(), Refusal> {
    Foreign::read(&[object], Target::X86Linux).map(drop)
}

#[test]
fn only_what_the_linker_surely_takes_is_followed() {
    const G: &str = ".text; .globl g; g: ret";
    let with = |others: &[&'static str]| Audit { others: others.into(), ..x86() };
    let through_table =
        "mov rax, [rip + g@GOTPCREL]; call rax; call [rip + g@GOTPCREL]; jmp [rip + g@GOTPCREL]";
    for code in ["call g; jmp g", through_table] {
        with(&[G]).accepts(WORD, code);
        with(&[".text; .globl g; g: inc rbx; ret"]).refuses(WORD, code, Duty::SavedRegister);
        with(&[G, G]).refuses(WORD, code, Duty::Known);
        with(&[".text; .weak g; g: ret"]).refuses(WORD, code, Duty::Known);
        with(&[".text; .globl g; .type g, @gnu_indirect_function; g: ret"]).refuses(
            WORD,
            code,
            Duty::Known,
        );
        with(&[".section .text.g, \"axG\", @progbits, g, comdat; .globl g; g: ret"]).refuses(
            WORD,
            code,
            Duty::Known,
        );
    }
    with(&[G]).refuses(WORD, ".weak g; jmp g", Duty::Known);
    with(&[".text; .weak memcpy; memcpy: ud2"]).refuses(COPY, "jmp memcpy", Duty::Known);
    with(&[".section .note.GNU-split-stack, \"\", @progbits"]).rejects(WORD, "ret", "split-stack");
    let load =
        |kind| format!(".byte 0x4c, 0x8b, 5; .reloc ., R_X86_64_{kind}, g - 4; .long 0; jmp g");
    with(&[G]).accepts(WORD, &load("REX_GOTPCRELX"));
    with(&[G]).refuses(WORD, &load("GOTPCRELX"), Duty::Known);
    let jump = ".byte 0x90, 0xff, 0x25; .reloc ., R_X86_64_REX_GOTPCRELX, g - 4; .long 0";
    with(&[G]).refuses(WORD, jump, Duty::Known);
    with(&[".text; .globl f; f: ret"]).rejects(WORD, "ret", "defined twice");
    with(&[".section .gnu.lto_f"]).rejects(WORD, "ret", "link-time");
}

#[test]
fn only_settled_bytes_of_a_table_are_known() {
    let source = "extern fn f() -> u64 ensures result == 0;";
    let code = |section, offset, words| {
        format!("mov rax, [rip + t + {offset}]; ret; .section {section}; t: .quad {words}")
    };
    x86().accepts(source, &code(".rodata", 8, "f, 0"));
    x86().accepts(source, &code(".text", 8, "1, 0"));
    x86().refuses(source, &code(".rodata", 0, "f, 0"), Duty::Ensures);
    x86().refuses(source, &code(".data", 0, "0"), Duty::Ensures);
    x86().refuses(source, &code(".rodata", 9, "0, 0"), Duty::InBounds);
    let merged = ".rodata.cst8, \"aM\", @progbits, 8";
    x86().accepts(source, &code(merged, 0, "0, 0"));
    x86().refuses(source, &code(merged, 4, "0, 0"), Duty::InBounds);
    x86().refuses(WORD, "mov [rip + t], rdi; ret; .data; t: .quad 0", Duty::InBounds);
}

#[test]
fn tables_that_linkers_read_otherwise_are_refused() {
    const GROUP: u8 = 17;
    // The patch is given where the section's header and its contents start.
    let refused = |text: &str, kind, patch: &dyn Fn(&mut [u8], [usize; 2]), saying: &str| {
        let mut object = assemble(text);
        read(&object).unwrap();
        let (header, contents) = section_of_type(&object, kind);
        patch(&mut object, [header, contents.start]);
        expect_malformed(read(&object), saying);
    };
    let (plain, grouped) =
        (".text; .quad g", ".section .text.g, \"axG\", @progbits, g, comdat; g: .quad h");
    for text in [plain, grouped] {
        for offset in [1i64, -8] {
            let moved = |x: &mut [u8], [_, at]: [usize; 2]| {
                x[at..at + 8].copy_from_slice(&offset.to_le_bytes())
            };
            refused(text, RELA, &moved, "outside its section");
        }
    }
    refused(plain, RELA, &|x, [_, at]| x[at + 8] = 22, "outside its section");
    refused(plain, RELA, &|x, [at, _]| x[at + 11] |= 0x80, "may ignore");
    refused(grouped, GROUP, &|x, [_, at]| x[at + 4] = 1, "not marked");
}

#[test]
fn names_that_differ_in_unprintable_bytes_stay_apart() {
    let mut object = assemble(".text; .globl gA, gB; gA: gB: ret");
    rename(&mut object, "gA", b"g\x01");
    rename(&mut object, "gB", b"g\x02");
    assert_eq!(Foreign::read(&[&object], Target::X86Linux).unwrap().object.globals.len(), 2);
}

#[test]
fn files_that_cannot_be_linked_here() {
    expect_malformed(read(b"!<thin>\n"), "thin archive");
    let merged = assemble(".section .rodata.cst8, \"aM\", @progbits, 8; .quad g");
    expect_malformed(read(&merged), "may merge");
    expect_malformed(Foreign::read(&[&[], &[]], Target::X86Windows).map(drop), "one file");
}

#[test]
fn symbols_that_all_have_one_long_name() {
    let labels: String = (0..400).map(|number| format!("s{number}:;")).collect();
    let mut object = assemble(&format!(".text; {labels} {}: ret", "n".repeat(20_000)));
    read(&object).unwrap();
    let (_, table) = section_of_type(&object, SYMTAB);
    let last = table.end - SYMBOL_BYTES;
    table.step_by(SYMBOL_BYTES).for_each(|at| object.copy_within(last..last + 4, at));
    expect_malformed(read(&object), "overlap too much");
}

#[test]
fn an_export_may_not_replace_what_audited_code_uses() {
    let object = assemble(&function("f", "jmp memcpy"));
    let foreign = Foreign::read(&[&object], Target::X86Linux).unwrap();
    let exporting = |name| foreign.admit(&assemble(&function(name, "ret")));
    exporting("memset").unwrap();
    for name in ["f", "memcpy"] {
        expect_malformed(exporting(name), "would take the place");
    }
}

#[test]
fn a_thread_local_access_takes_the_next_relocation_with_it() {
    let audit = Audit { others: vec![".text; .globl g; g: ret"], ..x86() };
    let code = |between| {
        format!("jmp 1f; .skip 32; lea rdi, [rip + v@tlsgd]; {between}; .skip 32; 1: jmp g")
    };
    audit.accepts(WORD, &code("call __tls_get_addr"));
    audit.refuses(WORD, &code("nop"), Duty::Known);
}

#[test]
fn the_longest_sequences_are_rewritten_to_their_ends() {
    let code = |bytes| {
        format!("jmp 1f; .skip 32; lea rdi, [rip + v@tlsgd]; .skip {bytes}; 1: ret; .skip 8")
    };
    x86().accepts(WORD, &code(16));
    x86().refuses(WORD, &code(14), Duty::Known);
    if !has_clang() {
        return;
    }
    let arm = Audit::on(Target::ArmLinux);
    let code = |kind, bytes| {
        format!("b 1f; .skip 32; .reloc ., R_AARCH64_{kind}, v; .skip {bytes}; 1: ret")
    };
    arm.accepts(WORD, &code("TLSGD_MOVW_G1", 20));
    arm.refuses(WORD, &code("TLSGD_MOVW_G1", 16), Duty::Known);
    arm.rejects(WORD, &code("TLSGD_MOVW_G1", 12), "outside its section");
    arm.rejects(WORD, &code("TLSDESC_LD_PREL19", 4), "outside its section");
}

#[test]
fn an_adrp_that_is_not_followed_may_still_be_fused_with_the_next() {
    if !has_clang() {
        return;
    }
    // The field of this `adrp x0` is not zero.
    let page = ".reloc ., R_AARCH64_ADR_PREL_PG_HI21, t; .inst 0xb0000000";
    let code = |between| {
        format!(
            "b 1f; {page}; {between}; 1: add x0, x0, :lo12:t; ret; .section .rodata; t: .byte 0"
        )
    };
    Audit::on(Target::ArmLinux).accepts(WORD, &code("nop"));
    Audit::on(Target::ArmLinux).refuses(WORD, &code(""), Duty::Known);
}

#[test]
fn only_a_local_symbol_stands_for_a_section() {
    const GLOBAL_SECTION: u8 = 0x13;
    let table = assemble(".section .rodata.cst8, \"aM\", @progbits, 8; .globl t; t: .quad 1, 0");
    // The linker finds the entry of `t` first, and may put anything after it.
    let mut object = assemble(&function("f", "mov eax, [rip + t + 12]; ret"));
    let last = section_of_type(&object, SYMTAB).1.end - SYMBOL_BYTES;
    object[last + 4] = GLOBAL_SECTION;
    let foreign = Foreign::read(&[&object, &table], Target::X86Linux).unwrap();
    let (program, policy) =
        (program("extern fn f() -> u32 ensures result == 0;"), Policy::default());
    let subject = subjects(&program, &foreign, &policy).unwrap()[0];
    let certificate = prove(&subject, &BEST_EFFORT, &|_| None).unwrap();
    expect_failure(check(&program, &foreign, &policy, &[certificate]).map(drop), Duty::InBounds);
}
