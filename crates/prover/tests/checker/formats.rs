//! Objects whose right code the linker could turn into something else.

use crate::handmade::*;

const SOURCE: &str = "export fn f() {}";

#[track_caller]
fn refuses(object: Vec<u8>, saying: &str) {
    let right = Handmade::new(SOURCE, "ret");
    let certificate = right.certificate();
    expect_malformed(Handmade { object, ..right }.verdict(&certificate), saying);
}

fn beside_the_function(text: &str) -> Vec<u8> {
    assemble(&(function("f", "ret") + text))
}

#[test]
fn other_files() {
    refuses(b"not an object".to_vec(), "not a valid");
    refuses(beside_the_function("")[..200].to_vec(), "not a valid");
}

#[test]
fn sections_that_the_linker_treats_specially() {
    for section in
        [".init, \"ax\"", ".init_array, \"aw\"", ".data", ".rodata.str, \"aM\", @progbits, 1"]
    {
        refuses(beside_the_function(&format!(".section {section}; .byte 0")), "not accepted");
    }
    refuses(beside_the_function(".bss; .zero 8"), "not accepted");
    refuses(beside_the_function(".section .ctors.x, \"\", @3; .byte 0"), "not accepted");
    refuses(assemble_exactly(&function("f", "ret")), "executable");
    let near_miss = ".section .note.GNU-stack.x, \"\", @progbits";
    refuses(assemble_exactly(&(function("f", "ret") + near_miss)), "not accepted");
}

#[test]
fn symbols_that_are_not_exports() {
    refuses(beside_the_function(&function("malloc", "ret")), "`malloc` is no export");
    refuses(beside_the_function(".weak g; g: ret"), "`g`");
    refuses(assemble(".text; .globl f; .type f, @gnu_indirect_function; f: ret"), "`f`");
    refuses(assemble(&function("f", "jmp elsewhere")), "`elsewhere`");
    refuses(assemble(""), "no function `f`");
}

#[test]
fn relocations_that_change_code_or_data() {
    refuses(beside_the_function(".section .rodata; .quad f"), "outside its code");
    refuses(beside_the_function("1: .quad 1b"), "relocation");
    let in_immediate = "mov eax, 0; .reloc . - 4, R_X86_64_PC32, .text; ret";
    refuses(assemble(&function("f", in_immediate)), "changes more of an instruction");
}

#[test]
fn relocations_in_the_section_that_a_linker_skips() {
    let code = "mov al, [rip + 1f]; ret; .section .rodata; 1: .byte 0";
    let mut object = assemble(&function("f", code));
    let [(first, _), (own, _)] = [0, RELA].map(|kind| section_of_type(&object, kind));
    object.copy_within(own..own + HEADER_BYTES, first);
    // What stays behind is a copy of the last section, which holds only names.
    let last = object.len() - HEADER_BYTES;
    object.copy_within(last.., own);
    refuses(object, "first section");
}

#[test]
fn a_global_symbol_among_the_local_ones() {
    let mut object = beside_the_function("");
    let count_of_locals = section_of_type(&object, SYMTAB).0 + 44;
    object[count_of_locals] += 1;
    refuses(object, "another binding");
}

#[test]
fn a_symbol_that_is_both_defined_and_not() {
    let mut object = beside_the_function(&function("here", "jmp away"));
    rename(&mut object, "away", b"here");
    refuses(object, "defined and undefined");
}

#[test]
fn code_that_is_not_known() {
    refuses(assemble(&function("f", "syscall; ret")), "`syscall`");
    refuses(assemble(&function("f", "jmp rax")), "not an accepted form");
    refuses(assemble(&function("f", "nop")), "leaves the object's code");
    refuses(assemble(&function("f", "1: call 1b; ret")), "nest too deeply");
    refuses(assemble(&function("f", "call 1f; 1: ret")), "calls the next instruction");
}

#[test]
fn code_inside_too_many_branches() {
    let branches: String = (0..4100).map(|value| format!("cmp edi, {value}; je 1f;")).collect();
    refuses(assemble(&function("f", &(branches + "1: ret"))), "too large to check");
}
