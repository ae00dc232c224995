//! Audits of code that has only a signature.

use crate::handmade::{BEST_EFFORT, function_for, has_clang, program, whole_object};
use cycloid_checker::audit::*;
use cycloid_checker::machine::Location;
use cycloid_checker::object::Foreign;
use cycloid_checker::{Duty, Refusal};
use cycloid_ir::{CheckKind, Features, Target};
use cycloid_isa::Register;
use cycloid_prover::audit::prove;

pub const WORD: &str = "#[constant_time] extern fn f(x: u64) -> u64;";
const WORDS: &str = "#[constant_time] extern fn f(x: &[u64]) -> u64;";
pub const COPY: &str = "#[constant_time] extern fn f(z: &mut [u8; n], x: &[u8; n], n: usize);";
const SUM: &str = "xor eax, eax; xor ecx, ecx; jmp 2f;
    1: add rax, [rdi + 8 * rcx]; inc rcx; 2: cmp rcx, rsi; jb 1b; ret";

#[derive(Default)]
pub struct Audit {
    pub target: Target,
    pub policy: Policy,
    /// Other objects to link with.
    pub others: Vec<&'static str>,
}

impl Audit {
    pub fn on(target: Target) -> Self {
        Audit { target, ..Audit::default() }
    }

    pub fn tampered(
        &self,
        source: &str,
        code: &str,
        tamper: impl Fn(&mut FunctionCertificate),
    ) -> Result<Row, Refusal> {
        let own = function_for(self.target, "f", code);
        let files = Vec::from_iter(
            [&own[..]].iter().chain(&self.others).map(|x| whole_object(self.target, x)),
        );
        let foreign = Foreign::read(&Vec::from_iter(files.iter().map(Vec::as_slice)), self.target)?;
        let program = program(source);
        let mut certificate =
            prove(&subjects(&program, &foreign, &self.policy)?[0], &BEST_EFFORT, &|_| None)?;
        tamper(&mut certificate);
        Ok(check(&program, &foreign, &self.policy, &[certificate])?.remove(0))
    }

    #[track_caller]
    pub fn accepts(&self, source: &str, code: &str) -> Row {
        self.tampered(source, code, |_| {}).unwrap_or_else(|why| panic!("{code}: {why}"))
    }

    #[track_caller]
    pub fn refuses(&self, source: &str, code: &str, duty: Duty) {
        let refusal = self.tampered(source, code, |_| {}).expect_err(code);
        assert_eq!(refusal.duty, Some(duty), "{code}: {refusal}");
    }

    #[track_caller]
    pub fn rejects(&self, source: &str, code: &str, saying: &str) {
        let refusal = self.tampered(source, code, |_| {}).expect_err(code);
        assert!(refusal.to_string().contains(saying), "{code}: {refusal}");
    }
}

pub fn x86() -> Audit {
    Audit::default()
}

#[test]
fn leaks() {
    x86().refuses(WORD, "test rdi, rdi; jz 1f; nop; 1: ret", Duty::PublicBranch);
    x86().refuses(WORD, "and edi, 7; mov al, [rsp + rdi]; ret", Duty::PublicAddress);
    x86().refuses(WORD, "and edi, 7; mov [rsp + rdi - 8], al; ret", Duty::PublicAddress);
    x86().refuses(
        WORD,
        "mov rax, rdi; xor edx, edx; mov ecx, 3; div rcx; ret",
        Duty::PublicOperand,
    );
    x86().refuses(
        "#[constant_time] extern fn f(x: u64) -> public u64;",
        "mov rax, rdi; ret",
        Duty::PublicOutput,
    );
    for length in ["1", "n"] {
        let source = format!(
            "#[constant_time] extern fn f(z: &mut [usize; {length}], x: u64, n: usize) requires n > 0;"
        );
        x86().accepts(&source, "mov [rdi], rdx; ret");
        x86().refuses(&source, "mov [rdi], rsi; ret", Duty::PublicOutput);
    }
    // The secret takes three iterations to get to the branch.
    let late = "xor eax, eax; xor edx, edx; xor r8d, r8d; mov ecx, 9;
        1: test r8, r8; js 2f; mov r8, rdx; mov rdx, rax; mov rax, rdi; 2: dec ecx; jnz 1b; ret";
    x86().refuses(WORD, late, Duty::PublicBranch);
}

#[test]
fn only_the_user_vouches_for_timing() {
    let code = "bsr rax, rdi; ret";
    x86().refuses(WORD, code, Duty::PublicOperand);
    let trusting = |mnemonic: &str| Audit {
        policy: Policy { timing: vec![mnemonic.into()], ..Policy::default() },
        ..x86()
    };
    trusting("bs").refuses(WORD, code, Duty::PublicOperand);
    assert!(trusting("bsr").accepts(WORD, code).timing.contains("bsr"));
    assert!(trusting("bsr").accepts(WORD, "ret").timing.is_empty());
}

#[test]
fn for_a_caller_a_variable_time_function_may_leak_only_its_inputs() {
    let source = "#[output(z)] extern fn f(z: &mut u64, x: &u64);";
    let for_caller = Audit { policy: Policy { is_for_caller: true, ..Policy::default() }, ..x86() };
    let test = |operand| format!("cmp {operand}, 0; jz 1f; nop; 1: ret");
    for_caller.accepts(source, &test("qword ptr [rsi]"));
    for secret in ["qword ptr [rdi]", "rbx"] {
        x86().accepts(source, &test(secret));
        for_caller.refuses(source, &test(secret), Duty::PublicBranch);
    }
}

#[test]
fn for_a_caller_padding_is_secret_and_an_empty_slice_is_anywhere() {
    let for_caller = Audit { policy: Policy { is_for_caller: true, ..Policy::default() }, ..x86() };
    let source = "struct S { a: public u8, b: public u32 } extern fn f(s: &S);";
    let test = |offset| format!("cmp byte ptr [rdi + {offset}], 0; jz 1f; nop; 1: ret");
    for_caller.accepts(source, &test(0));
    for_caller.refuses(source, &test(1), Duty::PublicBranch);
    let (source, code) =
        ("extern fn f(x: &[u64]);", "mov rax, rdi; and rax, -8; cmp rax, rdi; jnz 1f; ret; 1: ud2");
    x86().accepts(source, code);
    for_caller.refuses(source, code, Duty::Known);
}

#[test]
fn memory() {
    x86().accepts(WORDS, SUM);
    x86().refuses(WORDS, &SUM.replace("jb", "jbe"), Duty::InBounds);
    x86().refuses(WORDS, &SUM.replace("8 * rcx", "8 * rcx - 1"), Duty::InBounds);
    x86().refuses(
        WORDS,
        &SUM.replace("add rax, [rdi + 8 * rcx]", "mov [rdi + 8 * rcx], rax"),
        Duty::InBounds,
    );
    x86().refuses("extern fn f(x: &[u64; 2]);", "movaps xmm0, [rdi]; ret", Duty::Aligned);
    x86().accepts(WORD, "mov [rsp - 128], rdi; ret");
    x86().refuses(WORD, "mov [rsp - 129], rdi; ret", Duty::InBounds);
    x86().refuses(WORD, "mov rax, [rsp + 8]; ret", Duty::InBounds);
    let indexed = "extern fn f(i: usize) requires i <= 8;";
    x86().accepts(indexed, "mov [rsp + rdi - 9], al; ret");
    x86().refuses(indexed, "mov [rsp + rdi - 8], al; ret", Duty::ReturnAddress);
    x86().refuses(indexed, "mov al, [rsp + rdi]; ret", Duty::InBounds);
    let narrowed = x86().tampered(indexed, "mov [rsp + rdi - 8], al; ret", |x| {
        x.cases[0].windows = vec![Some(-8..0)]
    });
    assert_eq!(narrowed.unwrap_err().duty, Some(Duty::InBounds));
}

#[test]
fn a_pointer_may_be_chosen_from_two_arguments() {
    let source =
        "extern fn f(x: &mut [u8; 2], y: &mut [u8; 1], c: u64) ensures c == 0 ==> y[0] == 7;";
    let code = |test, offset| {
        format!("test rdx, rdx; cmov{test} rdi, rsi; mov byte ptr [rdi + {offset}], 7; ret")
    };
    x86().accepts(source, &code("z", 0));
    x86().refuses(source, &code("z", 1), Duty::InBounds);
    x86().refuses(source, &code("nz", 0), Duty::Ensures);
}

#[test]
fn the_abi() {
    x86().refuses(WORD, "mov rbx, rdi; ret", Duty::SavedRegister);
    x86().refuses(WORDS, &SUM.replace("add rax", "add rbx"), Duty::SavedRegister);
    x86().refuses(WORD, "push rax; ret", Duty::StackPointer);
    x86().refuses(
        "extern fn f(n: usize);",
        "sub rsp, rdi; call 1f; add rsp, rdi; 1: ret",
        Duty::StackPointer,
    );
    x86().refuses(WORD, "call 1f; ret; 1: mov [rsp], rdi; ret", Duty::ReturnAddress);
    x86().accepts("extern fn f(x: u8) -> bool;", "test dil, dil; setz al; ret");
    x86().refuses("extern fn f(x: u8) -> bool;", "mov eax, edi; ret", Duty::ProperResult);
    x86().refuses("extern fn f(x: &[u8; 256], i: u8);", "mov al, [rdi + rsi]; ret", Duty::InBounds);
    let wide = "mulx rax, rdx, rdi; ret";
    assert_eq!(x86().accepts(WORD, wide).cpu, Features::BMI2);
    let baseline = Policy { cpu: Some(Features::NONE), ..Policy::default() };
    Audit { policy: baseline, ..x86() }.refuses(WORD, wide, Duty::CpuFeature);
}

#[test]
fn every_place_of_a_realigned_stack_is_checked() {
    let code = |offset| {
        format!("mov rax, rsp; and rsp, -64; mov [rsp + {offset}], rdi; mov rsp, rax; ret")
    };
    assert_eq!(x86().accepts(WORD, &code(0)).stack_bytes, 64);
    x86().refuses(WORD, &code(8), Duty::ReturnAddress);
    assert!(x86().tampered(WORD, &code(8), |x| _ = x.cases.remove(0)).is_err());
    let coarse =
        x86().tampered(WORD, &code(0), |x| (x.stack_alignment, _) = (16, x.cases.split_off(1)));
    assert_eq!(coarse.unwrap_err().duty, Some(Duty::StackPointer));
}

#[test]
fn termination() {
    x86().refuses(WORD, "1: jmp 1b", Duty::LoopEnds);
    x86().refuses("extern fn f(n: usize);", "1: sub rdi, 2; jnz 1b; ret", Duty::LoopEnds);
    x86().accepts(
        "extern fn f(n: usize) requires n % 2 == 0 && n > 0;",
        "1: sub rdi, 2; jnz 1b; ret",
    );
    x86().rejects(WORD, "call f; ret", "recursion");
    let nested = (0..40).fold(String::new(), |inner, x| format!("l{x}: nop; {inner} jc l{x};"));
    x86().rejects(WORD, &(nested + "ret"), "loops nest too deeply");
}

#[test]
fn a_cut_must_say_truly_what_the_loop_changes() {
    let [rax, rcx, rsp] =
        [0, 1, 4].map(|x| Location::Register { register: Register::General(x), bits: 0..64 });
    let with = |location: &Location, change: Option<Change>, code: &str| {
        let tamper = |certificate: &mut FunctionCertificate| {
            let cut = certificate.cases[0].cuts[0].as_mut().unwrap();
            cut.retain(|(own, _)| own != location);
            cut.extend(change.map(|change| (location.clone(), change)));
        };
        x86().tampered(WORDS, code, tamper).unwrap_err().duty
    };
    assert_eq!(with(&rcx, None, SUM), Some(Duty::MachineFrame));
    assert_eq!(with(&rcx, Some(Change::Steps(2)), SUM), Some(Duty::Steps));
    assert_eq!(with(&rax, Some(Change::Public), SUM), Some(Duty::PublicCarried));
    assert_eq!(with(&rax, Some(Change::Moves), SUM), Some(Duty::PublicCarried));
    let secret_at_first = "1: xor eax, eax; dec rsi; jnz 1b; ret";
    assert_eq!(with(&rax, Some(Change::Public), secret_at_first), Some(Duty::PublicCarried));
    assert_eq!(with(&rsp, Some(Change::Secret), SUM), None);
    let without = |tamper: fn(&mut CaseCertificate)| {
        x86().tampered(WORDS, SUM, |x| tamper(&mut x.cases[0])).unwrap_err().duty
    };
    assert_eq!(without(|case| case.run.inferred[0].measure = None), Some(Duty::LoopEnds));
    assert_eq!(without(|case| case.cuts.clear()), None);
}

#[test]
fn code_that_is_not_known_must_be_out_of_reach() {
    for unknown in [
        "syscall",
        "jmp rax",
        "call rax",
        "call abort",
        "jmp abort",
        "call 2f; 2: nop",
        "mov eax, offset f",
    ] {
        let code = format!("cmp rdi, 9; jae 1f; ret; 1: {unknown}; ret");
        x86().accepts("extern fn f(n: usize) requires n < 9;", &code);
        x86().refuses("extern fn f(n: usize) requires n <= 9;", &code, Duty::Known);
    }
}

#[test]
fn the_c_librarys_copies() {
    assert!(x86().accepts(COPY, "jmp memcpy").library.contains("memcpy"));
    x86().accepts(COPY, "mov rcx, rdx; rep movsb; ret");
    x86().refuses(COPY, "lea rcx, [rdx + 1]; rep movsb; ret", Duty::InBounds);
    x86().refuses(COPY, "inc rsi; jmp memcpy", Duty::InBounds);
    x86().refuses(COPY, "mov rdi, rsi; jmp memset", Duty::InBounds);
    x86().refuses(COPY, "call memcpy; ret", Duty::CallAligned);
    x86().refuses(
        "#[constant_time] extern fn f(z: &mut [u8; 9], n: u64);",
        "mov edx, esi; and edx, 7; jmp memset",
        Duty::PublicAddress,
    );
    let shift = |name| format!("lea rsi, [rdi + 1]; mov edx, 8; jmp {name}");
    x86().accepts("extern fn f(z: &mut [u8; 9]);", &shift("memmove"));
    x86().refuses("extern fn f(z: &mut [u8; 9]);", &shift("memcpy"), Duty::CopyOverlap);
    // The callee owns its return address and the red zone, and need not restore `r8`.
    for below in [0, 16] {
        x86().refuses(
            WORD,
            &format!("lea rdi, [rsp - {below}]; mov edx, 8; jmp memset"),
            Duty::InBounds,
        );
    }
    x86().refuses(
        COPY,
        "push rax; mov r8, rbx; call memcpy; mov rbx, r8; pop rax; ret",
        Duty::SavedRegister,
    );
    let unchanged = "extern fn f(z: &mut [u8; 9], x: &[u8; 9], n: usize) requires n <= 9 ensures z[0] == old(z[0]);";
    x86().refuses(unchanged, "jmp memcpy", Duty::Ensures);
}

#[test]
fn contracts_and_bodies() {
    let negate = |mnemonic| format!("mov rax, rdi; {mnemonic} rax; ret");
    for (rest, duty) in
        [("ensures result + x == 0;", Duty::Ensures), ("{ 0 - x }", Duty::BodyAgrees)]
    {
        let source = format!("extern fn f(x: u64) -> u64 {rest}");
        x86().accepts(&source, &negate("neg"));
        x86().refuses(&source, &negate("not"), duty);
    }
    x86().rejects(
        "extern fn f(b: &mut [bool; 1]) ensures !b[0];",
        "mov byte ptr [rdi], 2; ret",
        "lowest bit",
    );
    x86().refuses("extern fn f(z: &mut u64) { z = 1; }", "ret", Duty::BodyAgrees);
    x86().refuses(
        "extern fn f(x: u64) -> u64 { assert x == 0; 0 }",
        "mov rax, rdi; ret",
        Duty::Check(CheckKind::Assertion),
    );
    x86().rejects(
        "extern fn f(z: &mut [u8]) { for i in 0..z.len() { z[i] = 0; } }",
        "ret",
        "as the body",
    );
    let shared = "#[in_place(z, x)] extern fn f(z: &mut u64, x: &u64) ensures z == old(x);";
    x86().accepts(shared, "mov rax, [rsi]; mov [rdi], rax; ret");
    x86().refuses(
        shared,
        "not qword ptr [rdi]; mov rax, [rsi]; mov [rdi], rax; ret",
        Duty::Ensures,
    );
    let counted = "extern fn f(n: usize) -> usize ensures result == n;";
    let count = "xor eax, eax; jmp 2f; 1: inc rax; 2: cmp rax, rdi; jb 1b; ret";
    x86().accepts(counted, count);
    x86().refuses(
        counted,
        &count.replace("inc rax", "add rax, 2").replace("xor eax, eax", "xor eax, eax; shr rdi, 1"),
        Duty::Ensures,
    );
}

#[test]
fn a_product_by_columns() {
    let source = "extern fn f(z: &mut [u64; 4], x: &[u64; 2], y: &[u64; 2]) ensures int(z) == int(x) * int(y);";
    let product = |x, y| format!("mov rax, [rsi + {x}]; mul qword ptr [rcx + {y}];");
    let code = [
        "mov rcx, rdx;",
        &product(0, 0),
        "mov [rdi], rax; mov r8, rdx; xor r9, r9; xor r10, r10;",
        &product(0, 8),
        "add r8, rax; adc r9, rdx;",
        &product(8, 0),
        "add r8, rax; adc r9, rdx; adc r10, r10; mov [rdi + 8], r8;",
        &product(8, 8),
        "add r9, rax; adc r10, rdx; mov [rdi + 16], r9; mov [rdi + 24], r10; ret",
    ]
    .concat();
    x86().accepts(source, &code);
    x86().refuses(source, &code.replace("adc r10, r10;", ""), Duty::Ensures);
}

#[test]
fn elements_come_in_reduced_and_must_go_out_so() {
    let source = |length| {
        format!(
            "extern fn f(z: &mut [GF(101, canonical); {length}], x: &GF(101, canonical), n: usize) requires n == 1;"
        )
    };
    x86().accepts(&source("1"), "mov rax, [rsi]; mov [rdi], rax; ret");
    for length in ["1", "n"] {
        x86().refuses(
            &source(length),
            "mov rax, [rsi]; inc rax; mov [rdi], rax; ret",
            Duty::Reduced,
        );
    }
}

#[test]
fn other_targets() {
    if !has_clang() {
        return;
    }
    let (linux, mac) = (Audit::on(Target::ArmLinux), Audit::on(Target::ArmMacOs));
    linux.accepts(WORD, "mov x18, x0; ret");
    mac.refuses(WORD, "mov x18, x0; ret", Duty::PlatformRegister);
    linux.refuses(WORD, "str x0, [sp, #-8]; ret", Duty::InBounds);
    linux.refuses(WORD, "bl 1f; ret; nop; 1: ret", Duty::ReturnAddress);
    linux.refuses(WORD, "dup v8.2d, x0; ret", Duty::SavedRegister);
    linux.refuses(COPY, "mov x18, x30; bl memcpy; mov x30, x18; ret", Duty::ReturnAddress);
    let far = Audit {
        others: vec![".text; .p2align 2; .globl g; g: mov x19, x16; ret"],
        ..Audit::on(Target::ArmLinux)
    };
    far.refuses(WORD, "mov x16, x19; b g", Duty::SavedRegister);
    let table = "adrp x0, :got:t; ldr x0, [x0, :got_lo12:t]; ldr x0, [x0]; ret; .section .rodata; .globl t; t: .quad 5";
    linux.accepts("extern fn f() -> u64 ensures result == 5;", table);
    let aliased = table.replace("lo12:t", "lo12:u").replace(".globl t;", ".globl t, u; u:");
    assert!(linux.tampered("extern fn f() -> u64;", &aliased, |_| {}).is_err());
    mac.refuses("extern fn f(x: u32) -> u8;", "ret", Duty::ProperResult);
    Audit::on(Target::X86Windows).refuses(WORD, "movq xmm6, rcx; ret", Duty::SavedRegister);
    Audit::on(Target::X86Windows).accepts(WORD, "mov [rsp + 8], rcx; ret");
    Audit::on(Target::X86Windows).rejects("extern fn f(x: u128);", "ret", "no integer of 128");
}
