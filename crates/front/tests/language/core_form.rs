//! The shape of elaborated programs, and the validator's refusal of others.

use cycloid_front::from_text;
use cycloid_ir::{Block, Program, StmtId, StmtKind, Type, Width, validate};

const SOURCE: &str = "export fn f(x: u8) -> u8 { let y = x + 1; y }";

#[test]
fn what_only_constants_use_is_dropped() {
    let source = "fn g() -> [u8; 2] { [1, 2] } const K: [u8; 2] = g(); fn f() -> u8 { K[1] }";
    let Program { functions, constants, .. } = from_text(source).unwrap();
    assert_eq!((functions.len(), &*functions[0].name, constants.len()), (1, "f", 0));
}

#[test]
fn a_contract_is_kept_even_if_only_constants_use_it() {
    let source = "fn g(x: u8) -> u8 ensures result == x + x { x * x } const K: u8 = g(2);";
    assert_eq!(from_text(source).unwrap().functions.len(), 1);
}

#[test]
fn negated_truth_values_are_zero_or_one_in_memory() {
    let source = "const K: [bool; 2] = ![true, false]; fn f(i: usize) -> bool { K[i] }";
    assert_eq!(from_text(source).unwrap().constants[0].bytes, [0, 1]);
}

#[test]
fn the_validator_refuses_broken_rules() {
    let broken = |change: fn(&mut Block)| {
        let mut program = from_text(SOURCE).unwrap();
        change(&mut program.functions[0].bodies[0].block);
        validate(&program).unwrap_err().labels.remove(0).1
    };
    assert!(broken(|block| block.swap(0, 2)).contains("not in scope"));
    assert!(broken(|block| block[0].kind = StmtKind::Break(StmtId(0))).contains("no such loop"));
    let hide = |block: &mut Block| block[1].kind = StmtKind::Ghost(vec![block[1].clone()]);
    assert!(broken(hide).contains("from outside"));
    let leave = |block: &mut Block| {
        block[1].kind = StmtKind::Return;
        block[2].kind = StmtKind::Ghost(vec![block[1].clone()]);
    };
    assert!(broken(leave).contains("no jump may leave"));
    let widen = |block: &mut Block| {
        if let StmtKind::Store(_, value) = &mut block[1].kind {
            value.width = Width::Bits(16);
        }
    };
    assert!(broken(widen).contains("wrong width"));
}

#[test]
fn the_validator_keeps_ghosts_out_of_bare_checks() {
    let mut program = from_text("fn f(x: u8) { ghost let g = int(x); assert g < 9; }").unwrap();
    let last = program.functions[0].bodies[0].block.last_mut().unwrap();
    let StmtKind::Ghost(body) = last.kind.clone() else { panic!("an assertion is ghost code") };
    *last = body.last().unwrap().clone();
    assert!(validate(&program).unwrap_err().labels[0].1.contains("only proofs"));
}

#[test]
fn the_text_of_an_invariant_loses_only_its_comments() {
    let source =
        "struct S invariant a < 9 /* a // b */ && a != b\"//\"[0] // c\r && a > 2 { a: u8 }
        fn f(s: S) {}";
    let program = from_text(source).unwrap();
    let Type::Struct(layout) = &program.functions[0].variables[0].ty else { panic!("it is `S`") };
    assert_eq!(layout.invariants, ["a < 9 && a != b\"//\"[0] && a > 2"]);
}
