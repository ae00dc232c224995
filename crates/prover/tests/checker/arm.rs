//! AArch64 objects, under AAPCS64 and Apple's convention.

use crate::handmade::{Handmade, expect_malformed, has_clang, whole_object};
use cycloid_checker::Duty::{self, *};
use cycloid_ir::Target::{self, ArmLinux, ArmMacOs};

const NEGATE: &str = "export fn f(x: u64) -> u64 { 0 - x }";
const PICK: &str = "export fn f(x: u64) -> u64 { if x & 1 == 1 { 5 } else { 9 } }";
const COPY: &str = "export fn f(to: &mut [u8; 16], from: &[u8; 16]) { to = from; }";
const BYTE: &str = "export fn f(x: i8) -> i8 { x }";
const MANY: &str =
    "export fn f(a: u8, b: u8, c: u8, d: u8, e: u8, g: u8, h: u8, i: u8, j: u8, k: u8)
    -> u8 { k }";
const CALLS: &str = "#[constant_time] extern fn g(x: i8); export fn f(x: i8) { g(x); }";

#[track_caller]
fn check(target: Target, source: &str, code: &str, failure: Option<Duty>) {
    if has_clang() {
        Handmade::on(target, source, code).gets(failure);
    }
}

#[track_caller]
fn negating_after(code: &str, failure: Option<Duty>) {
    check(ArmLinux, NEGATE, &format!("{code}; neg x0, x0; ret"), failure);
}

#[test]
fn right_code_is_accepted() {
    negating_after(
        "stp x19, x30, [sp, #-16]!; mov x19, #0; bl 1f; ldp x19, x30, [sp], #16; b 2f; 1: ret; 2: nop",
        None,
    );
    negating_after("mov v8.d[1], x0; movi v16.2d, #0", None);
    check(ArmLinux, PICK, "mov x1, #9; mov x2, #5; tst x0, #1; csel x0, x2, x1, ne; ret", None);
    check(ArmLinux, COPY, "ldr q0, [x1]; str q0, [x0]; ret", None);
}

#[test]
fn not_is_no_negation() {
    check(ArmLinux, NEGATE, "mvn x0, x0; ret", Some(Result));
}

#[test]
fn an_unused_load_one_byte_too_far() {
    check(ArmLinux, COPY, "ldrb w2, [x1, #16]; ldr q0, [x1]; str q0, [x0]; ret", Some(InBounds));
}

#[test]
fn nothing_lies_below_the_stack_pointer() {
    negating_after("stur x0, [sp, #-8]", Some(InBounds));
    negating_after("ldur x1, [sp, #-8]", Some(InBounds));
    check(ArmMacOs, NEGATE, "stur x0, [sp, #-8]; neg x0, x0; ret", Some(InBounds));
}

#[test]
fn the_stack_pointer_is_aligned_when_it_is_a_base() {
    negating_after("sub sp, sp, #8; str x0, [sp]; add sp, sp, #8", Some(Aligned));
}

#[test]
fn secrets_steer_nothing() {
    negating_after("tbz x0, #0, 1f; 1: nop", Some(PublicBranch));
    negating_after("mov x1, #3; udiv x1, x0, x1", Some(PublicOperand));
    negating_after("dup v0.2d, x0; add v0.8h, v0.8h, v0.8h", None);
    negating_after("dup v0.2d, x0; uqadd v0.8h, v0.8h, v0.8h", Some(PublicOperand));
    let table = "adrp x1, table; add x1, x1, :lo12:table";
    let code = format!(
        "and x0, x0, #1; {table}; ldrb w0, [x1, x0]; ret; .section .rodata; table: .byte 9, 5"
    );
    check(ArmLinux, PICK, &code, Some(PublicAddress));
}

#[test]
fn a_page_needs_its_own_low_bits() {
    let load = |low| {
        format!(
            "adrp x1, five; ldr x0, [x1, :lo12:{low}]; ret; .section .rodata; .p2align 3; other: .quad 5; five: .quad 5"
        )
    };
    check(ArmLinux, "export fn f() -> u64 { 5 }", &load("five"), None);
    check(ArmLinux, "export fn f() -> u64 { 5 }", &load("other"), Some(InBounds));
}

#[test]
fn the_upper_bits_of_a_narrow_argument_are_arbitrary() {
    let source = "export fn f(x: u32) -> u64 { x as u64 }";
    check(ArmLinux, source, "mov w0, w0; ret", None);
    check(ArmLinux, source, "ret", Some(Result));
}

#[test]
fn saved_registers_are_restored() {
    negating_after("mov x28, #0", Some(SavedRegister));
    negating_after("movi v15.2d, #0", Some(SavedRegister));
    negating_after("mov x30, x0", Some(ReturnAddress));
}

#[test]
fn the_platforms_register_is_left_alone() {
    negating_after("mov x1, x18", Some(PlatformRegister));
    negating_after("mov x18, #0", Some(PlatformRegister));
}

#[test]
fn a_linker_may_spoil_two_registers_on_the_way_to_another_section() {
    let by_way_of = |register| {
        format!(
            "mov {register}, x0; b rest; .section .text.rest, \"ax\"; .p2align 2; rest: neg x0, {register}; ret"
        )
    };
    check(ArmLinux, NEGATE, &by_way_of("x15"), None);
    check(ArmLinux, NEGATE, &by_way_of("x16"), Some(Result));
}

#[test]
fn an_optional_instruction_needs_its_feature() {
    negating_after(".arch_extension aes; aese v0.16b, v1.16b", Some(CpuFeature));
}

#[test]
fn apple_packs_arguments_on_the_stack() {
    for (target, right, wrong) in [(ArmLinux, 8, 1), (ArmMacOs, 1, 2)] {
        check(target, MANY, &format!("ldrb w0, [sp, #{right}]; ret"), None);
        check(target, MANY, &format!("ldrb w0, [sp, #{wrong}]; ret"), Some(Result));
    }
    check(ArmMacOs, MANY, "ldrb w0, [sp, #8]; ldrb w0, [sp, #1]; ret", Some(InBounds));
}

#[test]
fn apple_extends_narrow_results_and_arguments() {
    check(ArmLinux, BYTE, "ret", None);
    check(ArmMacOs, BYTE, "sxtb w0, w0; ret", None);
    check(ArmMacOs, BYTE, "uxtb w0, w0; ret", Some(Result));
    let calling = |first: &str, symbol| {
        format!("str x30, [sp, #-16]!; {first}; bl {symbol}; ldr x30, [sp], #16; ret")
    };
    check(ArmLinux, CALLS, &calling("nop", "g"), None);
    check(ArmMacOs, CALLS, &calling("sxtb w0, w0", "_g"), None);
    check(ArmMacOs, CALLS, &calling("nop", "_g"), Some(CallArguments));
}

#[test]
fn a_call_out_spoils_the_link_register_and_the_upper_halves() {
    check(ArmLinux, CALLS, "bl g; ret", Some(ReturnAddress));
    let source = "extern fn g(); export fn f(x: u64) -> u64 { g(); x }";
    let keeping_in = |lane| {
        format!(
            "str x30, [sp, #-16]!; str d8, [sp, #8]; mov v8.d[{lane}], x0; bl g; mov x0, v8.d[{lane}]; \
         ldr d8, [sp, #8]; ldr x30, [sp], #16; ret"
        )
    };
    check(ArmLinux, source, &keeping_in(0), None);
    check(ArmLinux, source, &keeping_in(1), Some(Result));
}

#[test]
fn an_entry_that_is_not_aligned() {
    if !has_clang() {
        return;
    }
    let right = Handmade::on(ArmLinux, "export fn f() {}", "ret");
    let text = ".text; .p2align 2; .hword 0; .globl f; .type f, @function; f: .word 0xd65f03c0";
    let (certificate, object) = (right.certificate(), whole_object(ArmLinux, text));
    expect_malformed(
        Handmade { object, ..right }.verdict(&certificate),
        "middle of an instruction",
    );
}
