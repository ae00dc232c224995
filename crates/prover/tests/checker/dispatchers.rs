//! Dispatchers between a baseline variant, `slow`, and one for SSSE3, `fast`.

use crate::handmade::{Handmade, expect_malformed};
use cycloid_checker::Duty::*;

const CODE: &str = "mov eax, [rip + cpus]; test al, 4; jne fast; \
    push rbx; push rcx; push rdx; mov eax, 1; xor ecx, ecx; cpuid; mov eax, ecx; pop rdx; pop rcx; pop rbx; \
    not eax; test eax, 0x201; jne slow; mov dword ptr [rip + cpus], 4; jmp fast";

fn changing(old: &str, new: &str) -> Handmade {
    assert!(CODE.contains(old));
    Handmade::dispatcher(&CODE.replace(old, new))
}

#[test]
fn the_right_dispatcher_is_accepted() {
    Handmade::dispatcher(CODE).is_accepted();
}

#[test]
fn falling_into_a_variant() {
    // `slow` comes first.
    Handmade::dispatcher("mov eax, [rip + cpus]; test al, 4; jne fast").is_accepted();
    Handmade::dispatcher("mov eax, [rip + cpus]; test al, 4; jne fast; inc rdi")
        .fails(DispatchArguments);
}

#[test]
fn calling_a_variant() {
    let certificate = Handmade::dispatcher(CODE).certificate();
    expect_malformed(changing("jmp fast", "call fast; ret").verdict(&certificate), "not call it");
}

#[test]
fn trusting_the_wrong_bit() {
    changing("test al, 4", "test al, 16").fails(DispatchTarget);
}

#[test]
fn recording_a_feature_that_was_not_asked_about() {
    changing("cpus], 4", "cpus], 12").fails(DispatchWord);
}

#[test]
fn recording_a_secret() {
    let leaking = "mov eax, edi; and eax, 0x40000000; mov [rip + cpus], eax";
    changing("mov dword ptr [rip + cpus], 4", leaking).fails(PublicOutput);
}

#[test]
fn spoiling_an_argument() {
    changing("pop rdx; pop rcx", "pop rcx; pop rdx").fails(DispatchArguments);
}

#[test]
fn reaching_no_variant() {
    changing("jmp fast", "ret").fails(DispatchTarget);
}

#[test]
fn reaching_a_variant_from_inside_a_call() {
    changing("jmp fast", "call 1f; ret; 1: pop rax; jmp fast").fails(DispatchTarget);
}

#[test]
fn asking_the_system_before_knowing_that_it_answers() {
    changing("mov eax, 1", "xor ecx, ecx; xgetbv; mov eax, 1").fails(NoFault);
}

#[test]
fn only_a_dispatcher_may_use_the_word() {
    let code = "mov eax, [rip + cpus]; ret; .bss; .p2align 2; cpus: .zero 4";
    Handmade::new("export fn f() {}", code).fails(InBounds);
}
