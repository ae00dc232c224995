//! Instructions build the very terms that the source's operations build.

use crate::decoding::run;
use crate::model::Model;
use cycloid_isa::{Flow, Machine, Register};
use cycloid_kernel::{Term, Terms};

const RAX: Register = Register::General(0);
const RCX: Register = Register::General(1);

type Operation = fn(&mut Terms, Term, Term) -> Term;

#[test]
fn conditions_after_a_comparison_are_comparisons() {
    let cases: [(&str, Operation); 3] =
        [("72 00", Terms::below), ("74 00", Terms::equal), ("7c 00", Terms::signed_below)];
    for (jump, comparison) in cases {
        let mut model = Model::default();
        let (a, b) = (model.low(RAX, 32), model.low(RCX, 32));
        run(&mut model, "39 c8");
        let Flow::Branch { taken, .. } = run(&mut model, jump) else { panic!("{jump}") };
        assert_eq!(taken, comparison(&mut model.terms, a, b), "{jump}");
    }
}

#[test]
fn results_are_built_at_their_own_width() {
    let cases: [(&[&str], Operation); 4] = [
        (&["8d 04 08"], Terms::add),
        (&["0f af c1"], Terms::mul),
        (&["d3 c0"], Terms::rotate_left),
        (&["31 d2", "f7 f1"], Terms::quotient),
    ];
    for (code, operation) in cases {
        let mut model = Model::default();
        let (a, b) = (model.low(RAX, 32), model.low(RCX, 32));
        for hex in code {
            run(&mut model, hex);
        }
        assert_eq!(model.low(RAX, 32), operation(&mut model.terms, a, b), "{code:?}");
    }
}

#[test]
fn idioms_forget_the_old_value() {
    let xmm0 = Register::Vector(0);
    let cases = [
        ("31 c0", RAX),
        ("48 29 c0", RAX),
        ("48 19 c0", RAX),
        ("c5 fd 76 c0", xmm0),
        ("c5 f9 ef c0", xmm0),
    ];
    for (hex, register) in cases {
        let mut model = Model::default();
        let old = model.read(register);
        run(&mut model, hex);
        let everything: Vec<Term> = model.registers.values().copied().collect();
        assert!(!model.terms.subterms(&everything, |_| true).contains(&old), "{hex}");
    }
}

#[test]
fn a_shuffle_by_a_constant_only_moves_bytes() {
    let mut model = Model::default();
    let value = model.low(Register::Vector(0), 128);
    model.set(Register::Vector(1), &(0..32).rev().collect::<Vec<u8>>());
    run(&mut model, "66 0f 38 00 c1");
    assert_eq!(model.low(Register::Vector(0), 128), model.terms.swap_bytes(value));
}
