//! What is usual in machine code and not in sources. It is looked for only if the solver
//! `reads_idioms`, as in an audit.

use super::survey::Survey;
use crate::Solver;
use cycloid_kernel::{Arithmetic, BOOL, Computation, Op, Term, Terms};
use dashu_int::IBig;
use rustc_hash::FxHashMap;

/// The products among some terms whose halves were computed apart, by their low half.
pub fn halves(solver: &Solver, terms: &Terms, inside: &[Term]) -> FxHashMap<Term, Computation> {
    let is_apart = |whole: &Computation| {
        let (operation, [a, b, carry]) = (whole.operation, whole.operands);
        let alone = |operands| Computation { operands, high: None, ..*whole };
        let lows = [[a, b, carry], [b, a, carry]].map(|operands| Some(alone(operands)));
        solver.reads_idioms
            && operation == Arithmetic::Multiply
            && whole.high.is_some()
            && lows.contains(&terms.origin(whole.low))
    };
    let origins = inside.iter().filter_map(|term| terms.origin(*term));
    origins.filter(is_apart).map(|origin| (origin.low, origin)).collect()
}

impl Survey<'_> {
    /// How an operand of a subtraction counts. To subtract a mask is to add its bit.
    pub(super) fn subtracted(&mut self, word: Term) -> Term {
        let bits = self.terms.operands(word);
        let is_uniform = bits.iter().all(|bit| *bit == bits[0] && self.terms.sort(*bit) == BOOL);
        if *self.terms.op(word) != Op::Join || !is_uniform || !self.solver.reads_idioms {
            return self.terms.unsigned(word);
        }
        let number = self.terms.unsigned(bits[0]);
        self.terms.scale(number, &IBig::NEG_ONE)
    }

    /// The number in a test for zero. That a word is not zero is no comparison, but this is a borrow.
    pub(super) fn tested_for_zero(&mut self, condition: Term) -> Option<Term> {
        let is_zero = |x: &Term| self.terms.width(*x) > 1 && self.terms.small_value(*x) == Some(0);
        let is_test = *self.terms.op(condition) == Op::Equal
            && self.terms.operands(condition).iter().any(is_zero);
        (is_test && self.solver.reads_idioms).then(|| self.terms.unsigned(condition))
    }
}
