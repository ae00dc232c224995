//! Objects without loops. Most of them give the right answers.

use crate::handmade::Handmade;
use cycloid_checker::Duty::*;

const NEGATE: &str = "export fn f(x: u64) -> u64 { 0 - x }";
const COPY: &str = "export fn f(to: &mut [u8; 16], from: &[u8; 16]) { to = from; }";
const PICK: &str = "export fn f(x: u64) -> u64 { if x & 1 == 1 { 5 } else { 9 } }";
const INDEX: &str = "export fn f(a: &[u8; n], n: usize, i: usize) -> u8 requires i < n { a[i] }";

fn negating_after(code: &str) -> Handmade {
    Handmade::new(NEGATE, &format!("{code}; mov rax, rdi; neg rax; ret"))
}

fn copying_after(code: &str) -> Handmade {
    Handmade::new(COPY, &format!("{code}; movdqu xmm0, [rsi]; movdqu [rdi], xmm0; ret"))
}

#[test]
fn right_code_is_accepted() {
    negating_after("nop").is_accepted();
    copying_after("nop").is_accepted();
    negating_after("push rbx; xor ebx, ebx; mov [rsp - 128], rdi; pop rbx").is_accepted();
    Handmade::new(PICK, "mov eax, 9; mov ecx, 5; test dil, 1; cmovne eax, ecx; ret").is_accepted();
    Handmade::new(INDEX, "movzx eax, byte ptr [rdi + rdx]; ret").is_accepted();
    Handmade::new(NEGATE, "call 1f; ret; 1: mov rax, rdi; neg rax; ret").is_accepted();
}

#[test]
fn not_is_no_negation() {
    Handmade::new(NEGATE, "mov rax, rdi; not rax; ret").fails(Result);
}

#[test]
fn the_upper_bits_of_a_narrow_argument_are_arbitrary() {
    let source = "export fn f(x: u8) -> u64 { x as u64 }";
    Handmade::new(source, "movzx eax, dil; ret").is_accepted();
    Handmade::new(source, "mov eax, edi; ret").fails(Result);
}

#[test]
fn half_a_copy_is_no_copy() {
    Handmade::new(COPY, "mov rax, [rsi]; mov [rdi], rax; ret").fails(Output);
}

#[test]
fn code_must_be_right_in_place_too() {
    let source =
        "#[in_place(to, from)] export fn f(to: &mut [u8; 1], from: &[u8; 1]) { to = from; }";
    Handmade::new(source, "mov al, [rsi]; mov [rdi], al; ret").is_accepted();
    Handmade::new(source, "mov byte ptr [rdi], 0; mov al, [rsi]; mov [rdi], al; ret").fails(Output);
}

#[test]
fn a_jump_on_a_secret_bit() {
    Handmade::new(PICK, "mov eax, 9; test dil, 1; je 1f; mov eax, 5; 1: ret").fails(PublicBranch);
}

#[test]
fn a_jump_on_a_secret_that_goes_nowhere() {
    negating_after("test dil, 1; je 1f; 1: nop").fails(PublicBranch);
}

#[test]
fn what_the_caller_left_is_secret() {
    negating_after("jc 1f; 1: nop").fails(PublicBranch);
    negating_after("cmp byte ptr [rsp - 8], 0; je 1f; 1: nop").fails(PublicBranch);
}

#[test]
fn a_secret_table_index() {
    let table = ".section .rodata; table: .byte 9, 5";
    let code = format!(
        "and edi, 1; lea rax, [rip + table]; movzx eax, byte ptr [rax + rdi]; ret; {table}"
    );
    Handmade::new(PICK, &code).fails(PublicAddress);
}

#[test]
fn a_division_of_a_secret() {
    negating_after("mov eax, edi; xor edx, edx; mov ecx, 3; div ecx").fails(PublicOperand);
}

#[test]
fn an_instruction_that_is_not_listed_as_constant_time_sees_no_secret() {
    for code in ["mov eax, edi; cdq", "movq xmm0, rdi; pxor xmm1, xmm1; paddusb xmm1, xmm0"] {
        let code = format!("{code}; ret");
        Handmade::new("export fn f(x: public u64) {}", &code).is_accepted();
        Handmade::new("export fn f(x: u64) {}", &code).fails(PublicOperand);
    }
}

#[test]
fn a_repeated_move_is_checked_as_its_steps_are() {
    let copying = |count| Handmade::new(COPY, &format!("mov ecx, {count}; rep movsb; ret"));
    copying(16).is_accepted();
    copying(15).fails(Output);
    copying(17).fails(InBounds);
    let source = "export fn f(to: &mut [u8; n], from: &[u8; n], n: usize) { to = from; }";
    Handmade::new(source, "mov rcx, rdx; rep movsb; ret").fails(NoFault);
}

#[test]
fn a_repeat_of_nothing_leaks_its_addresses() {
    let code = "xor ecx, ecx; rep stosb; ret";
    Handmade::new("export fn f(x: public u64) {}", code).is_accepted();
    Handmade::new("export fn f(x: u64) {}", code).fails(PublicOperand);
}

#[test]
fn a_division_by_zero() {
    negating_after("xor eax, eax; xor edx, edx; xor ecx, ecx; div ecx").fails(NoFault);
}

#[test]
fn a_secret_labelled_public() {
    Handmade::new("export fn f(x: u64) -> public u64 { x }", "mov rax, rdi; ret")
        .fails(PublicOutput);
    let source = "export fn f(out: public &mut [u8; 1], x: u8) { out[0] = x; }";
    Handmade::new(source, "mov [rdi], sil; ret").fails(PublicOutput);
}

#[test]
fn only_what_the_source_declassifies_becomes_public() {
    let source = "export fn f(x: u8, y: u8) { let _z = declassify(x); }";
    let branching_on =
        |register| format!("movzx eax, {register}; public: test al, al; je 1f; 1: ret");
    Handmade::new(source, &branching_on("dil")).is_accepted();
    Handmade::new(source, &branching_on("sil")).fails(Restated);
}

#[test]
fn an_unused_load_one_byte_too_far() {
    copying_after("mov al, [rsi + 16]").fails(InBounds);
    copying_after("mov al, [rsi - 1]").fails(InBounds);
    Handmade::new(INDEX, "movzx eax, word ptr [rdi + rdx]; ret").fails(InBounds);
}

#[test]
fn an_access_to_no_region() {
    negating_after("xor eax, eax; mov al, [rax]").fails(InBounds);
}

#[test]
fn an_input_is_not_written_even_with_what_it_holds() {
    copying_after("mov al, [rsi]; mov [rsi], al").fails(InBounds);
    negating_after("mov byte ptr [rip + 1f], 0; .section .rodata; 1: .byte 0; .text")
        .fails(InBounds);
}

#[test]
fn the_frame_ends_at_the_red_zone_and_the_return_address() {
    negating_after("mov [rsp - 129], dil").fails(InBounds);
    negating_after("mov al, [rsp + 8]").fails(InBounds);
}

#[test]
fn a_signal_may_spoil_what_is_left_below_the_red_zone() {
    let code =
        "sub rsp, 256; mov [rsp], rdi; add rsp, 256; sub rsp, 256; mov rdi, [rsp]; add rsp, 256";
    negating_after(code).fails(Result);
}

#[test]
fn a_realigned_frame_may_overlap_the_red_zone_above_it() {
    let frame = |code| format!("push rbp; mov rbp, rsp; and rsp, -32; sub rsp, 32; {code}; leave");
    negating_after(&frame("movdqa [rsp], xmm0")).is_accepted();
    negating_after(&frame("mov [rbp - 8], rdi")).fails(InBounds);
    negating_after(&frame("mov [rsp + 32], dil")).fails(InBounds);
}

#[test]
fn an_index_into_the_frame_stays_in_its_array() {
    let source = "export fn f(i: usize) requires i < 9 {}";
    let with_array_of = |bytes| {
        let mut made =
            Handmade::new(source, "sub rsp, 64; mov byte ptr [rsp + rdi], 0; add rsp, 64; ret");
        made.hints.routines.get_mut("f").unwrap().arrays.push(0..bytes);
        made
    };
    with_array_of(9).is_accepted();
    with_array_of(8).fails(InBounds);
    with_array_of(80).fails(InBounds);
}

#[test]
fn arguments_are_not_aligned() {
    copying_after("movdqa xmm0, [rsi]").fails(Aligned);
    negating_after("movdqa [rsp - 16], xmm0").fails(Aligned);
    negating_after("movdqa [rsp - 24], xmm0").is_accepted();
}

#[test]
fn a_spoilt_rbx() {
    negating_after("xor ebx, ebx").fails(SavedRegister);
}

#[test]
fn each_of_several_returns_restores_what_its_own_path_saved() {
    let code = "cmp rdi, 9; jae 1f; ret; 1: cmp rdi, 99; jae 2f; push rbx; xor ebx, ebx; pop rbx; ret; \
        2: push rbp; push rbx; xor ebp, ebp; pop rbx; pop rbp; ret";
    let changing = |old, new| Handmade::new("export fn f(n: usize) {}", &code.replace(old, new));
    changing("ret", "ret").is_accepted();
    changing("pop rbx; pop rbp", "pop rbp; pop rbx").fails(SavedRegister);
    // Where the returns disagree on the stack pointer, no part of the stack is live.
    changing("pop rbx; ret", "mov rbx, [rsp]; ret").fails(InBounds);
}

#[test]
fn a_changed_return_address() {
    negating_after("mov [rsp], rdi").fails(ReturnAddress);
    Handmade::new(NEGATE, "call 1f; mov rax, rdi; neg rax; ret; 1: inc qword ptr [rsp]; ret")
        .fails(ReturnAddress);
}

#[test]
fn the_stack_pointer_stays_in_the_frame() {
    negating_after("push [rsp]").fails(StackPointer);
    negating_after("add rsp, 8; sub rsp, 8").fails(StackPointer);
    negating_after("mov rax, rsp; mov rsp, rdi; mov rsp, rax").fails(StackPointer);
    negating_after("mov rax, rsp; and rsp, -32; and rsp, -64; mov rsp, rax").fails(StackPointer);
}

#[test]
fn an_instruction_that_the_cpu_may_lack() {
    negating_after("rorx rax, rdi, 1").fails(CpuFeature);
}

#[test]
fn code_that_never_returns() {
    negating_after("1: jmp 1b").fails(Returns);
    let for_one_length = "cmp rsi, 77; jne 2f; 1: jmp 1b; 2: movzx eax, byte ptr [rdi + rdx]; ret";
    let spinning = "1: cmp rsi, 77; je 1b; movzx eax, byte ptr [rdi + rdx]; ret";
    Handmade::new(INDEX, spinning).fails(Returns);
    Handmade::new(INDEX, for_one_length).fails(Returns);
}

#[test]
fn what_an_output_holds_on_entry_is_secret_whatever_its_label() {
    let source = "#[output(out)] export fn f(out: public &mut [u8; 1]) { out[0] = 0; }";
    let peeking = "cmp byte ptr [rdi], 0; je 1f; 1: mov byte ptr [rdi], 0; ret";
    Handmade::new(source, peeking).fails(PublicBranch);
    let unset = "struct S { total: public u8 } #[output(s)] export fn f(s: &mut S) {}";
    Handmade::new(unset, "ret").fails(PublicOutput);
}

#[test]
fn what_scratch_space_holds_on_entry_is_no_public_output() {
    for space in ["t: public &mut [u8; 1])", "t: public &mut [u8; n], n: usize) requires n > 0"] {
        let source = |setup| {
            let head = "#[output(out)] #[scratch(t)] export fn f(out: public &mut [u8; 1]";
            format!("{head}, {space} {{ {setup} out[0] = t[0]; }}")
        };
        Handmade::new(&source("t[0] = 7;"), "mov byte ptr [rdi], 7; ret").is_accepted();
        Handmade::new(&source(""), "mov al, [rsi]; mov [rdi], al; ret").fails(PublicOutput);
    }
}

#[test]
fn a_return_from_a_run_time_place_in_the_stack_is_refused() {
    Handmade::new("export fn f(n: public u64) {}", "add rsp, rdi; ret").fails(StackPointer);
}
