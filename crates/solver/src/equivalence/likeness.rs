//! What terms are made of. Samples say little of a rare comparison, so its counterpart is known by
//! what it compares.

use super::Engine;
use super::classes::Classes;
use crate::wiring::{is_layout, unsliced};
use cycloid_kernel::{Op, Term};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// How far below an old formula its inputs are looked for, since it may be spelt in several steps.
const DEPTHS: [usize; 4] = [1, 2, 3, 6];
const MAX_WALKED: usize = 1200;
const MAX_NEARBY: usize = 48;

impl Engine<'_> {
    /// How many bytes of input, out of 1000, a new formula has in common with one that has been met.
    pub(super) fn likeness(&self, classes: &Classes, new: Term, old: Term) -> usize {
        let ours = self.inputs(new, |x, _| classes.enrolled.contains(&x));
        let words: FxHashSet<Term> = ours.iter().map(|(word, _)| *word).collect();
        let old = if self.terms.is_negation(old) { self.terms.operands(old)[0] } else { old };
        let at_depth = |depth| {
            let theirs = self.inputs(old, |x, passed| passed >= depth || words.contains(&x));
            let common = theirs.intersection(&ours).count();
            1000 * common / (theirs.len() + ours.len() - common).max(1)
        };
        DEPTHS.into_iter().map(at_depth).max().unwrap_or(0)
    }

    /// A term and some of those not far below it, leaving out literals that are all alike.
    pub(super) fn nearby(&self, term: Term) -> Vec<Term> {
        let (mut found, mut next) = (vec![term], 0);
        while next < found.len() && found.len() < MAX_NEARBY {
            for operand in self.terms.operands(found[next]).iter().take(MAX_NEARBY) {
                let is_dull = self.terms.small_value(*operand).is_some_and(|value| value < 2);
                if !is_dull && self.terms.is_closed(*operand) && !found.contains(operand) {
                    found.push(*operand);
                }
            }
            next += 1;
        }
        found
    }

    /// The bytes that a term takes from the first words below it at which `stops` holds. That is
    /// also given how many operations lie above the word.
    pub(super) fn inputs(
        &self,
        term: Term,
        stops: impl Fn(Term, usize) -> bool,
    ) -> FxHashSet<(Term, u32)> {
        let (mut inputs, mut seen) = (FxHashSet::default(), FxHashSet::default());
        let mut pending = VecDeque::from([(term, 0)]);
        while let Some((next, passed)) = pending.pop_front().filter(|_| seen.len() < MAX_WALKED) {
            let operands = self.terms.operands(next);
            let (word, low) = unsliced(self.terms, next);
            let is_end = self.terms.operands(word).is_empty() || stops(word, passed);
            if next != term && *self.terms.op(word) != Op::Join && is_end {
                let end = (low + self.terms.width(next).max(1)).div_ceil(8);
                inputs.extend((low / 8..end).map(|byte| (word, byte)));
                continue;
            }
            let is_work = !is_layout(self.terms, next);
            let new =
                operands.iter().filter(|x| self.terms.value(**x).is_none() && seen.insert(**x));
            pending.extend(new.map(|operand| (*operand, passed + usize::from(is_work))));
        }
        inputs
    }
}
