//! Routines that are proved once, and the calls that rely on their interfaces.

use crate::handmade::{Handmade, expect_malformed, has_clang};
use cycloid_checker::Duty;
use cycloid_ir::*;
use cycloid_isa::{Interface, Passing, Port, Register};

const RAX: u8 = 0;
const RDX: u8 = 2;
const RSI: u8 = 6;
const RDI: u8 = 7;

const SUCCESSOR: &str = "fn g(x: u64) -> u64 { x + 1 }
    export fn f(x: u64, y: u64) -> u64 { g(x) + y }";
const CALLS_SUCCESSOR: &str = "call g; add rax, rsi";
const ADDS_ONE: &str = "lea rax, [rdi + 1]";

fn port(passing: Passing) -> Port {
    Port { passing, public_before: Vec::new(), public_after: Vec::new() }
}

fn word_in(number: u8) -> Port {
    port(Passing::Registers(vec![(Register::General(number), 0..64)]))
}

fn first_bytes(count: u64) -> Vec<std::ops::Range<u64>> {
    std::iter::once(0..count).collect()
}

/// The export `f` has 24 bytes of stack. Unless `adjust` says otherwise, `g` takes a word in `rdi`,
/// gives one in `rax`, has no stack but its return address, and wipes nothing.
fn calling(source: &str, code: [&str; 2], adjust: impl FnOnce(&mut Interface)) -> Handmade {
    calling_on(Target::X86Linux, source, code, adjust)
}

fn calling_on(
    target: Target,
    source: &str,
    [f, g]: [&str; 2],
    adjust: impl FnOnce(&mut Interface),
) -> Handmade {
    let head = match target.system() {
        System::Windows => ".def g; .scl 3; .type 32; .endef",
        _ => ".type g, @function",
    };
    let (enter, leave) = match target.architecture() {
        Architecture::X86 => ("sub rsp, 24", "add rsp, 24"),
        Architecture::Arm => ("stp x29, x30, [sp, #-16]!", "ldp x29, x30, [sp], #16"),
    };
    let code = format!("{enter}; {f}; {leave}; ret; {head}; g: {g}; ret");
    let mut made = Handmade::on(target, source, &code);
    let (entry, scope, mut callee) = (&mut made.hints.entries[0], ScopeId(1), None);
    walk_function(made.program.function(entry.function), &mut |node| match node {
        Node::Stmt(Stmt { id, kind: StmtKind::Call(call), .. }) => {
            entry.plan.scopes[0].children.insert((*id, 0), scope);
            callee = Some(call.callee);
        }
        Node::Stmt(Stmt { id, kind: StmtKind::If { .. }, .. }) => {
            entry.plan.scopes[0].flat.insert(*id);
        }
        _ => {}
    });
    let mut interface = Interface {
        symbol: "g".into(),
        function: callee.unwrap(),
        cpu: entry.cpu,
        scope,
        is_total: false,
        parameters: vec![word_in(RDI)],
        result: word_in(RAX),
        spoilt: vec![(Register::General(RAX), 64)],
        stack_bytes: 8,
        unwiped_bytes: u32::MAX,
        alignment: 16,
    };
    adjust(&mut interface);
    made.hints.interfaces.push(interface);
    made
}

fn successor(f: &str, g: &str, adjust: impl FnOnce(&mut Interface)) -> Handmade {
    calling(SUCCESSOR, [f, g], adjust)
}

#[test]
fn a_routine_is_proved_apart_from_its_caller() {
    let made = successor(CALLS_SUCCESSOR, ADDS_ONE, |_| {});
    assert_eq!(made.certificate().exports[0].variants[0].code.callees, [0]);
    made.is_accepted();
    successor(CALLS_SUCCESSOR, "lea rax, [rdi + 2]", |_| {}).fails(Duty::Result);
}

#[test]
fn a_routine_changes_only_the_registers_that_it_says() {
    let spoils = |x: &mut Interface| x.spoilt.push((Register::General(RSI), 64));
    let body = format!("xor esi, esi; {ADDS_ONE}");
    successor(CALLS_SUCCESSOR, &body, |_| {}).fails(Duty::SavedRegister);
    successor(CALLS_SUCCESSOR, &body, spoils).fails(Duty::Result);
    successor("mov rdx, rsi; call g; add rax, rdx", &body, spoils).is_accepted();
}

#[test]
fn no_flag_outlasts_a_call() {
    successor("clc; call g; adc rax, rsi", ADDS_ONE, |_| {}).fails(Duty::Result);
}

#[test]
fn a_routine_uses_only_the_stack_that_it_says() {
    let body = format!("push rsi; {ADDS_ONE}; pop rsi");
    successor(CALLS_SUCCESSOR, &body, |_| {}).fails(Duty::StackBound);
    successor(CALLS_SUCCESSOR, &body, |x| x.stack_bytes = 16).is_accepted();
}

#[test]
fn a_routine_leaves_its_callers_frame_alone() {
    let body = format!("mov [rsp + 8], rdi; {ADDS_ONE}");
    successor(CALLS_SUCCESSOR, &body, |_| {}).fails(Duty::InBounds);
}

#[test]
fn a_caller_keeps_nothing_below_its_stack_pointer() {
    let keeps = |at| format!("mov [rsp + {at}], rsi; call g; add rax, [rsp + {at}]");
    successor(&keeps(0), ADDS_ONE, |_| {}).is_accepted();
    successor(&keeps(-16), ADDS_ONE, |_| {}).fails(Duty::Result);
}

#[test]
fn a_caller_makes_the_call_as_the_interface_says() {
    successor("inc rdi; call g; add rax, rsi", ADDS_ONE, |_| {}).fails(Duty::CallArguments);
    successor("push rsi; call g; pop rsi; add rax, rsi", ADDS_ONE, |_| {}).fails(Duty::CallAligned);
    successor("lea rax, [rdi + rsi + 1]", ADDS_ONE, |_| {}).fails(Duty::CallMade);
}

#[test]
fn what_a_routine_leaks_is_public_in_each_call() {
    let leaks = format!("test rdi, rdi; jz 1f; nop; 1: {ADDS_ONE}");
    let takes_public = |x: &mut Interface| x.parameters[0].public_before = first_bytes(8);
    successor(CALLS_SUCCESSOR, &leaks, |_| {}).fails(Duty::PublicBranch);
    successor(CALLS_SUCCESSOR, &leaks, takes_public).fails(Duty::CallSecret);
    let source = SUCCESSOR.replace("f(x: u64", "f(x: public u64");
    calling(&source, [CALLS_SUCCESSOR, &leaks], takes_public).is_accepted();
}

#[test]
fn a_result_is_public_only_if_it_is_proved_so() {
    let gives_public = |x: &mut Interface| x.result.public_after = first_bytes(8);
    successor(CALLS_SUCCESSOR, ADDS_ONE, gives_public).fails(Duty::PublicOutput);
    let leaks = "call g; test rax, rax; jz 1f; nop; 1: add rax, rsi";
    successor(leaks, ADDS_ONE, |_| {}).fails(Duty::PublicBranch);
    let source = SUCCESSOR.replace("f(x: u64", "f(x: public u64");
    calling(&source, [leaks, ADDS_ONE], |_| {}).is_accepted();
}

#[test]
fn only_a_total_routine_is_called_under_a_secret_condition() {
    let source = "fn g(x: u64) -> u64 { x + 1 }
        export fn f(x: u64, y: u64) -> u64 { let mut z = y; if y == 0 { z = g(x); } z }";
    let code = ["call g; test rsi, rsi; cmovnz rax, rsi", ADDS_ONE];
    calling(source, code, |_| {}).fails(Duty::CallUnguarded);
    calling(source, code, |x| x.is_total = true).is_accepted();
}

#[test]
fn a_result_in_memory_lies_apart_from_the_arguments_and_the_frame() {
    let source = "fn g(x: &[u64; 1]) -> [u64; 1] { [x[0] + 1] }
        export fn f(x: u64) -> u64 { let y = [x]; g(y)[0] }";
    let with_result_at = |at: i32| {
        let f = format!(
            "mov [rsp], rdi; mov rdi, rsp; lea rsi, [rsp + {at}]; call g; mov rax, [rsp + {at}]"
        );
        calling(source, [&f, "mov rax, [rdi]; inc rax; mov [rsi], rax"], |x| {
            (x.parameters[0], x.result) = (port(Passing::Pointer(RDI)), port(Passing::Pointer(RSI)))
        })
    };
    with_result_at(8).is_accepted();
    with_result_at(0).fails(Duty::CallArguments);
    with_result_at(-8).fails(Duty::CallOverlap);
}

#[test]
fn room_for_a_result_is_no_probe_of_the_stack() {
    if !has_clang() {
        return;
    }
    let source = "fn g() -> [u64; 1] { [1] } export fn f() -> u64 { g()[0] }";
    let probing_by = |probe: &str| {
        let call = "mov rdi, rsp; call g; mov rax, [rsp]";
        let f = format!(
            "mov [rsp], rdi; sub rsp, 4096; {probe}; {call}; add rsp, 4096; mov rdi, [rsp]"
        );
        calling_on(Target::X86Windows, source, [&f, "mov qword ptr [rdi], 1"], |x| {
            (x.parameters, x.result) = (Vec::new(), port(Passing::Pointer(RDI)))
        })
    };
    probing_by("test [rsp], eax").is_accepted();
    probing_by("nop").fails(Duty::Probed);
}

#[test]
fn a_register_may_hold_what_overlaps_a_run_time_length() {
    let source = "#[in_place(x, y)] fn g(x: &mut [u8; n], y: &[u64; 1], n: usize) -> u64 { y[0] }
        export fn f(x: &mut [u8; n], y: &[u64; 1], n: usize) -> u64 { g(&mut x, y, n) }";
    let with_body = |g: &str| {
        calling(source, ["mov rsi, [rsi]; call g", g], |x| {
            x.parameters = vec![port(Passing::Pointer(RDI)), word_in(RSI), word_in(RDX)]
        })
    };
    let made = with_body("mov rax, rsi");
    assert_eq!(made.certificate().exports[0].variants[0].code.callees, [0]);
    made.is_accepted();
    with_body("mov rax, rdx").fails(Duty::Result);
}

#[test]
fn a_routine_writes_what_its_source_writes() {
    let source =
        "fn g(x: &mut [u64; 1]) { x[0] += 1; } export fn f(x: &mut [u64; 1]) { g(&mut x); }";
    let with_body = |g: &str| {
        calling(source, ["call g", g], |x| {
            x.parameters[0] = port(Passing::Pointer(RDI));
            x.result = port(Passing::Registers(Vec::new()));
        })
    };
    with_body("inc qword ptr [rdi]").is_accepted();
    with_body("dec qword ptr [rdi]").fails(Duty::Output);
}

#[test]
fn an_interface_must_make_sense() {
    let made = successor(CALLS_SUCCESSOR, ADDS_ONE, |_| {});
    let refuses = |spoil: fn(&mut Interface), saying: &str| {
        let mut certificate = made.certificate();
        spoil(&mut certificate.routines[0].0);
        expect_malformed(made.verdict(&certificate), saying);
    };
    refuses(|x| x.symbol = "h".into(), "no routine `h`");
    let senseless: [fn(&mut Interface); 7] = [
        |x| x.function = FunctionId(u32::MAX),
        |x| x.parameters.clear(),
        |x| x.parameters[0] = word_in(4),
        |x| x.parameters[0].public_before = first_bytes(9),
        |x| x.result.passing = Passing::Registers(vec![(Register::General(RAX), 8..72)]),
        |x| x.spoilt.push((Register::General(4), 64)),
        |x| x.alignment = 24,
    ];
    senseless.into_iter().for_each(|spoil| refuses(spoil, "cannot be kept"));
}

#[test]
fn a_call_rests_on_a_routine_that_is_proved() {
    let made = successor(CALLS_SUCCESSOR, ADDS_ONE, |_| {});
    let mut certificate = made.certificate();
    certificate.routines.clear();
    expect_malformed(made.verdict(&certificate), "another source");
}

const WIPED: &str = "#[noinline] #[wipe] fn g(x: u64) -> u64 { x + 1 }
    #[wipe] export fn f(x: u64) -> u64 { g(x) }";
const SPILLS: &str = "mov [rsp - 16], rdi";
const SPILLS_AND_WIPES: &str = "mov [rsp - 16], rdi; mov qword ptr [rsp - 16], 0";

/// `g` may use 64 bytes of stack, and `f` clears some at the top of those.
fn wiping(g: &str, unwiped_bytes: u32, cleared: u32) -> Handmade {
    let clears = (1..=cleared).map(|depth| format!("mov byte ptr [rsp - {depth}], 0;"));
    let f = format!("call g; {} xor edi, edi", String::from_iter(clears));
    calling(WIPED, [&f, &format!("{g}; {ADDS_ONE}")], |x| {
        (x.stack_bytes, x.unwiped_bytes) = (64, unwiped_bytes)
    })
}

#[test]
fn a_routine_wipes_all_the_stack_that_it_says() {
    let made = wiping(SPILLS_AND_WIPES, 0, 0);
    assert_eq!(made.certificate().exports[0].variants[0].code.callees, [0]);
    made.is_accepted();
    wiping(SPILLS, 0, 64).fails(Duty::WipedStack);
    wiping(SPILLS, 23, 64).fails(Duty::WipedStack);
    wiping(SPILLS, 24, 24).is_accepted();
    wiping("mov [rsp - 56], rdi", 63, 64).fails(Duty::WipedStack);
}

#[test]
fn a_caller_wipes_what_a_routine_does_not() {
    wiping(SPILLS_AND_WIPES, 16, 16).is_accepted();
    wiping(SPILLS_AND_WIPES, 16, 15).fails(Duty::WipedStack);
    wiping(SPILLS, 64, 64).is_accepted();
    wiping(SPILLS, 64, 63).fails(Duty::WipedStack);
    wiping(SPILLS, u32::MAX, 64).fails(Duty::WipedStack);
}

#[test]
fn a_register_that_a_routine_saves_may_hold_a_secret() {
    wiping("push rbx; pop rbx", 16, 16).is_accepted();
    wiping("push rbx; pop rbx", 8, 16).fails(Duty::WipedStack);
}

#[test]
fn a_routine_wipes_after_its_callees_and_where_it_has_realigned() {
    let calls = "call 1f; jmp 2f; 1: push rdi; pop rdi; ret; 2: nop";
    wiping(calls, 16, 16).fails(Duty::WipedStack);
    wiping(&format!("{calls}; mov qword ptr [rsp - 16], 0"), 16, 16).is_accepted();
    let realigned = |code| format!("mov rax, rsp; and rsp, -32; {code}; mov rsp, rax");
    wiping(&realigned(SPILLS), 32, 64).fails(Duty::WipedStack);
    wiping(&realigned(SPILLS_AND_WIPES), 0, 0).is_accepted();
}

#[test]
fn a_routine_leaves_unwiped_only_what_is_public_in_each_call() {
    let leaving_in = |source: &str| {
        calling(source, ["call g; xor edi, edi", &format!("{SPILLS}; {ADDS_ONE}")], |x| {
            (x.stack_bytes, x.unwiped_bytes) = (24, 0);
            x.parameters[0].public_before = first_bytes(8);
        })
    };
    leaving_in(WIPED).fails(Duty::CallSecret);
    leaving_in(&WIPED.replace("f(x: u64", "f(x: public u64")).is_accepted();
}

#[test]
fn a_caller_wipes_a_result_in_memory() {
    let source = "#[noinline] #[wipe] fn g(x: u64) -> [u64; 1] { [x] }
        #[wipe] export fn f(x: u64) -> u64 { g(x)[0] }";
    let ending_with = |last: &str| {
        let f = format!("mov rsi, rsp; call g; mov rax, [rsp]; xor edi, edi; {last}");
        calling(source, [&f, "mov [rsi], rdi"], |x| {
            (x.result, x.unwiped_bytes) = (port(Passing::Pointer(RSI)), 0)
        })
    };
    ending_with("mov [rsp], rdi").is_accepted();
    ending_with("nop").fails(Duty::WipedStack);
}

#[test]
fn a_routine_and_its_caller_share_the_wiping_on_aarch64() {
    if !has_clang() {
        return;
    }
    // `g` saves two registers, and spills below them.
    let wiping = |last_spilt: &str, unwiped_bytes: u32, cleared_with: &str| {
        let f = format!("bl g; {cleared_with}; mov x1, #0; cmp x1, #0");
        let g = format!(
            "stp x19, x20, [sp, #-16]!; str x0, [sp, #-16]!; str {last_spilt}, [sp], #16;
            ldp x19, x20, [sp], #16; add x0, x0, #1"
        );
        calling_on(Target::ArmLinux, WIPED, [&f, &g], |x| {
            (x.parameters[0], x.stack_bytes, x.unwiped_bytes) = (word_in(0), 32, unwiped_bytes)
        })
    };
    let clears = "stp xzr, xzr, [sp, #-16]!; add sp, sp, #16";
    let made = wiping("xzr", 16, clears);
    assert_eq!(made.certificate().exports[0].variants[0].code.callees, [0]);
    made.is_accepted();
    wiping("x0", 16, clears).fails(Duty::WipedStack);
    wiping("xzr", 15, clears).fails(Duty::WipedStack);
    wiping("xzr", 16, "str xzr, [sp, #-16]!; add sp, sp, #16").fails(Duty::WipedStack);
}
