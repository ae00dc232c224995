//! An equation of many words is computed by folding their differences together and testing that.
//!
//! The steps have no counterparts, but often seem to, since samples leave many bytes of a long
//! number clear. Only the test itself is worth comparing.

use super::Engine;
use crate::wiring::whole;
use cycloid_kernel::{Op, Term};
use rustc_hash::FxHashSet;

/// An equation of no more bits is a single comparison.
const WORD_BITS: u32 = 64;

impl Engine<'_> {
    /// The steps of the tests among the `younger` terms, if the `older` have a long equation.
    pub(super) fn folded_differences(&self, older: &[Term], younger: &[Term]) -> FxHashSet<Term> {
        let is = |term: Term, op: Op| *self.terms.op(term) == op;
        let is_long = |term: &Term| {
            is(*term, Op::Equal) && self.terms.width(self.terms.operands(*term)[0]) > WORD_BITS
        };
        let mut steps = FxHashSet::default();
        if !older.iter().any(is_long) {
            return steps;
        }
        for word in younger.iter().filter_map(|term| self.tested_for_zero(*term)) {
            let pieces = self.terms.pieces(word).into_iter().map(|piece| whole(self.terms, piece));
            for fold in pieces.filter(|piece| is(*piece, Op::Or)) {
                let inputs = self.terms.operands(fold).iter().map(|x| whole(self.terms, *x));
                steps.extend(inputs.filter(|input| is(*input, Op::Xor)).chain([fold, word]));
            }
        }
        // In a vector, each byte of the difference is tested, and the verdicts are gathered.
        let is_verdicts = |term: &&Term| {
            is(**term, Op::Join) && self.terms.operands(**term).iter().all(|x| is(*x, Op::Equal))
        };
        for &verdicts in younger.iter().filter(is_verdicts) {
            let each = self.terms.operands(verdicts);
            let bytes = each.iter().flat_map(|verdict| self.terms.operands(*verdict));
            let folds = bytes.filter(|byte| is(**byte, Op::Or) || is(**byte, Op::Xor));
            steps.extend(folds.chain(each).chain([&verdicts]));
        }
        steps
    }

    fn tested_for_zero(&self, formula: Term) -> Option<Term> {
        let (Op::Equal, &[a, b]) = (self.terms.op(formula), self.terms.operands(formula)) else {
            return None;
        };
        let is_zero = |term| self.terms.small_value(term) == Some(0);
        if is_zero(a) { Some(b) } else { is_zero(b).then_some(a) }
    }
}
