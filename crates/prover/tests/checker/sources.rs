//! Wrong sources, handed to the checker although the prover knows better.

use crate::handmade::{BEST_EFFORT, expect_failure, expect_malformed, program};
use cycloid_checker::Duty::{self, *};
use cycloid_checker::{check_source, goals};
use cycloid_ir::{CheckKind, Plan};
use cycloid_kernel::Terms;
use cycloid_prover::prove_source_with;

#[track_caller]
fn fails(source: &str, duty: Duty) {
    let program = program(source);
    expect_failure(
        check_source(&program, &prove_source_with(&program, &BEST_EFFORT).unwrap()),
        duty,
    );
}

#[test]
fn each_kind_of_check() {
    use CheckKind::*;
    fails("export fn f(a: &[u8; n], n: usize) -> u8 { a[0] }", Check(Range));
    fails("export fn f(a: &mut [u8], b: &[u8]) { a = b; }", Check(Length));
    fails("export fn f(n: usize) -> usize { 1 / n }", Check(Divisor));
    fails("export fn f(k: u32) -> u32 { 1 << k }", Check(ShiftCount));
    fails("export fn f(n: usize) -> usize { n + 1 }", Check(Wrap));
    fails("export fn f(n: usize) { assert n != 77; }", Check(Assertion));
    fails(
        "struct S invariant x < 9 { x: u8 } export fn f(x: u8) { let _s = S { x }; }",
        Check(StructInvariant),
    );
}

#[test]
fn contracts() {
    fails("export fn f(x: u8) -> u8 ensures result > x { x + 1 }", Ensures);
    fails("fn g(n: usize) requires n > 0 {} export fn f(n: usize) { g(n); }", Requires);
}

#[test]
fn a_helper_keeps_the_invariants_of_its_structs() {
    let helper = "struct S invariant x < 9 { x: u8 } fn g(s: &mut S) { s.x = 9; }";
    fails(&format!("{helper} export fn f(s: &mut S) {{ g(&mut s); s.x = 0; }}"), Ensures);
}

#[test]
fn overlapping_arguments() {
    let callee = "fn g(a: &mut [u8; 2], b: &[u8; 2]) {}";
    fails(&format!("{callee} export fn f(a: &mut [u8; 3]) {{ g(&mut a[..2], a[1..]); }}"), Overlap);
}

#[test]
fn invariants() {
    let counting =
        |claim| format!("export fn f(n: usize) {{ for i in 0..n invariant {claim} {{}} }}");
    fails(&counting("i > 0"), InvariantOnEntry);
    fails(&counting("i < 9"), InvariantKept);
}

#[test]
fn invariants_of_a_loop_that_is_unrolled() {
    let program = program("export fn f() { for i in 0..3 invariant i < 2 {} }");
    let (task, terms) = (&goals(&program).unwrap()[0].ways[0][0], &mut Terms::new());
    let run = task.state(terms, &program, &Plan::default(), &Default::default()).unwrap();
    expect_failure(run.claims.check(terms, &Default::default()), InvariantKept);
}

#[test]
fn loops_that_may_not_end() {
    fails("export fn f(n: usize) { while n > 0 {} }", LoopEnds);
    fails("export fn f(n: usize) { while n > 0 decreases n {} }", LoopEnds);
}

#[test]
fn a_circular_definition_cannot_justify_itself() {
    fails("spec fn g(n: int) -> int decreases n { g(n) + 1 }", RecursionEnds);
    fails("lemma wrong(n: int) ensures false decreases n { wrong(n - 1); }", RecursionEnds);
}

#[test]
fn an_opaque_function_is_known_only_where_it_is_unfolded() {
    let next = "#[opaque] spec fn next(n: int) -> int { n + 1 }";
    for (claim, body) in [("n + 1", ""), ("n + 1", "unfold next(0);"), ("n", "unfold next(n);")] {
        fails(&format!("{next} lemma f(n: int) ensures next(n) == {claim} {{ {body} }}"), Ensures);
    }
    let body = "if 7 * n == 864_197_523 { g(n) + 1 } else { 0 }";
    let lemma = "lemma f() ensures false { unfold g(123_456_789); }";
    let circular = format!("#[opaque] spec fn g(n: int) -> int decreases n {{ {body} }}");
    fails(&format!("{circular} {lemma}"), RecursionEnds);
}

#[test]
fn variants_that_differ() {
    let bodies = "{ x } variant f for avx2 { x & 1 }";
    fails(&format!("export fn f(x: u8) -> u8 {bodies}"), VariantsAgree);
    fails(&format!("export fn f(x: u8) -> u8 ensures result <= x {bodies}"), VariantsAgree);
}

#[test]
fn scratch_space_is_arbitrary_after_a_call() {
    let callee = "#[scratch(t)] fn g(t: &mut [u8; 1]) { t[0] = 0; }";
    fails(
        &format!("{callee} export fn f() {{ let mut t = [0u8]; g(&mut t); assert t[0] == 0; }}"),
        Check(CheckKind::Assertion),
    );
}

#[test]
fn variants_whose_loops_go_round_in_step() {
    let body = |start: &str, test: &str, step: &str| {
        format!(
            "{{ let (mut x, mut i) = ({start}, 0usize); while {test} {{ x = {step}; i += 1; }} x }}"
        )
    };
    let first = body("seed", "i < n", "(x | seed) - (x & 9)");
    let with = |variant| {
        format!("export fn f(seed: u8, n: usize) -> u8 {first} variant f for avx2 {variant}")
    };
    let same = program(&with(body("seed", "i < n", "(x ^ seed ^ (x & seed)) - (x & 9)")));
    check_source(&same, &prove_source_with(&same, &BEST_EFFORT).unwrap()).unwrap();
    fails(&with(body("seed ^ 1", "i < n", "(x | seed) - (x & 9)")), VariantsAgree);
    fails(&with(body("seed", "i < n && i < 99", "(x | seed) - (x & 9)")), VariantsAgree);
    fails(&with(body("seed", "i < n", "(x | seed) - (x & 8)")), VariantsAgree);
}

#[test]
fn a_source_inside_too_many_branches() {
    let search = "let mut i = 0u32; while i < 4100 { if x == i { return; } i += 1; }";
    let program = program(&format!("export fn f(x: public u32) {{ {search} }}"));
    let task = &goals(&program).unwrap()[0].ways[0][0];
    let run = task.state(&mut Terms::new(), &program, &Plan::default(), &Default::default());
    expect_malformed(run.map(drop), "too large to prove");
}

#[test]
fn a_view_in_a_contract_is_no_longer_than_was_checked() {
    let head = "spec fn g(a: &[u8], k: usize) -> int requires a.len() >= 2";
    fails(&format!("{head} {{ int(a[..(k + 3) % 3]) }}"), Check(CheckKind::Wrap));
}

#[test]
fn too_many_overlaps() {
    let names = Vec::from_iter((0..9).map(|number| format!("a{number}"))).join(", ");
    let parameters = names.replace(',', ": &u8,");
    let source = format!("#[in_place(z, {names})] export fn f(z: &mut u8, {parameters}: &u8) {{}}");
    expect_malformed(goals(&program(&source)).map(drop), "at most 8");
}

#[test]
fn a_loop_under_a_quantifier() {
    let claim = "forall i in 0..n: { let mut k = 0usize; while k < i { k += 1; } k == i }";
    let program = program(&format!("export fn f(n: usize) {{ assert {claim}; }}"));
    let task = &goals(&program).unwrap()[0].ways[0][0];
    let run = task.state(&mut Terms::new(), &program, &Plan::default(), &Default::default());
    expect_malformed(run.map(drop), "holds a run-time loop");
}
