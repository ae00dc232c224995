//! Objects with a run-time loop.

use crate::handmade::{Handmade, expect_failure, expect_malformed};
use cycloid_checker::Duty::*;
use cycloid_checker::RunCertificate;

const SUM: &str = "export fn f(a: &[u64; n], n: usize) -> u64 {
    let (mut total, mut i) = (0u64, 0usize);
    while i < n { total += a[i]; i += 1; }
    total
}";
const CODE: &str = "xor eax, eax; xor ecx, ecx; test rsi, rsi; je 1f; \
    head: add rax, [rdi + 8*rcx]; add rcx, 1; cmp rcx, rsi; jb head; 1: ret";

fn changing(old: &str, new: &str) -> Handmade {
    assert!(CODE.contains(old));
    Handmade::with_registers(SUM, &CODE.replace(old, new), &[("total", 0), ("i", 1)])
}

fn tampering(
    tamper: impl FnOnce(&mut RunCertificate),
) -> std::result::Result<(), cycloid_checker::Refusal> {
    let made = changing("ret", "ret");
    let mut certificate = made.certificate();
    tamper(&mut certificate.exports[0].variants[0].code.runs[0]);
    made.verdict(&certificate)
}

#[test]
fn the_right_loop_is_accepted() {
    changing("ret", "ret").is_accepted();
}

#[test]
fn a_loop_with_a_constant_count_needs_no_pairing() {
    let source = "export fn f(x: u64) -> u64 { 100 * x }";
    let counting =
        |count| format!("xor eax, eax; mov ecx, {count}; 1: add rax, rdi; dec ecx; jne 1b; ret");
    Handmade::new(source, &counting(100)).is_accepted();
    Handmade::new(source, &counting(99)).fails(Result);
}

#[test]
fn entering_when_there_is_nothing_to_read() {
    changing("je 1f", "nop").fails(LoopEntered);
}

#[test]
fn starting_from_the_wrong_value() {
    changing("xor ecx, ecx", "mov ecx, 1").fails(RelationOnEntry);
}

#[test]
fn computing_the_wrong_value() {
    changing("add rax", "sub rax").fails(RelationKept);
}

#[test]
fn stopping_too_soon_or_too_late() {
    changing("jb head", "jbe head").fails(LoopRepeats);
    changing("cmp rcx, rsi", "cmp rcx, 1000; jae 1f; cmp rcx, rsi").fails(LoopRepeats);
}

#[test]
fn reading_ahead() {
    changing("add rcx, 1", "add rcx, 1; mov dl, [rdi + 8*rcx]").fails(InBounds);
}

#[test]
fn the_end_of_a_loop_is_not_known_inside_it() {
    changing("add rcx, 1", "add rcx, 1; cmp rcx, rsi; jae 2f; mov dl, [rdi - 1]; 2: nop")
        .fails(InBounds);
}

#[test]
fn what_a_loop_adds_up_stays_secret() {
    changing("add rcx, 1", "test rax, rax; je 2f; 2: add rcx, 1").fails(PublicBranch);
}

#[test]
fn a_counter_is_secret_if_a_secret_stops_it() {
    let source =
        "export fn f(x: u64) -> public u64 { let mut i = 0u64; while i < x { i += 1; } i }";
    Handmade::new(source, "mov rax, rdi; ret").fails(PublicOutput);
}

#[test]
fn a_loop_with_no_way_out() {
    changing("jb head", "jmp head").fails(Returns);
}

#[test]
fn hiding_what_the_machine_loop_changes() {
    let verdict = tampering(|run| run.machine.pairings[0].as_mut().unwrap().spoilt.clear());
    expect_failure(verdict, MachineFrame);
}

#[test]
fn hiding_what_the_source_loop_changes() {
    let made = Handmade::new(SUM, "xor eax, eax; ret");
    let mut certificate = made.certificate();
    certificate.exports[0].variants[0].code.runs[0]
        .changes
        .values_mut()
        .for_each(|changed| _ = changed.remove(0));
    expect_failure(made.verdict(&certificate), SourceFrame);
}

#[test]
fn changing_a_variable_that_is_not_there() {
    let verdict = tampering(|run| run.changes.values_mut().flatten().for_each(|x| x.slot = 99));
    expect_malformed(verdict, "names a variable");
}

#[test]
fn pairing_with_a_loop_that_is_not_there() {
    let verdict = tampering(|run| run.machine.pairings[0].as_mut().unwrap().source_loop = 1);
    expect_malformed(verdict, "cannot be running");
}

#[test]
fn pairing_one_source_loop_twice() {
    let again = "1: xor eax, eax; xor ecx, ecx; 2: add rcx, 1; cmp rcx, rsi; jb 2b; ret";
    let (mut certificate, twice) =
        (changing("ret", "ret").certificate(), changing("1: ret", again));
    let pairings = &mut certificate.exports[0].variants[0].code.runs[0].machine.pairings;
    pairings.push(pairings[0].clone());
    expect_malformed(twice.verdict(&certificate), "cannot be running");
}

#[test]
fn entering_a_loop_by_the_side() {
    let side =
        changing("je 1f; head: add rax, [rdi + 8*rcx];", "je 2f; head: add rax, [rdi + 8*rcx]; 2:");
    expect_malformed(side.verdict(&changing("ret", "ret").certificate()), "by the side");
}
