//! What is the same byte by byte is the same: two words, or a `spec fn` of two arrays.

use super::Query;
use super::clauses::Need;
use super::system::System;
use cycloid_kernel::{Op, Rule, Sort, Term};

/// No wider equation is taken apart.
const MAX_BYTES: u32 = 512;

impl Query<'_> {
    /// For applications that the model tells apart by nothing but their arrays.
    pub(super) fn compare_arrays(&mut self, system: &System) -> bool {
        let takes_arrays = |term: &&Term| match self.terms.op(**term) {
            Op::Apply(id) => self.terms.definition(*id).is_some_and(|x| !x.extents.is_empty()),
            _ => false,
        };
        let applications = Vec::from_iter(system.subjects.iter().filter(takes_arrays).copied());
        for (count, &first) in applications.iter().enumerate() {
            for &second in &applications[..count] {
                if self.limits.unfoldings > 0
                    && self.differ_in_arrays_alone(first, second)
                    && self.lemma(Rule::Frame, &[first, second])
                {
                    self.limits.unfoldings -= 1;
                    return true;
                }
            }
        }
        false
    }

    fn differ_in_arrays_alone(&mut self, first: Term, second: Term) -> bool {
        if self.terms.op(first) != self.terms.op(second)
            || self.evaluate(first) == self.evaluate(second)
        {
            return false;
        }
        let [own, theirs] = [first, second].map(|x| self.terms.operands(x).to_vec());
        let (mut pairs, mut has_other_array) = (own.into_iter().zip(theirs), false);
        while let Some((a, b)) = pairs.next() {
            if self.terms.sort(a) == Sort::Bytes {
                has_other_array |= a != b;
                // Its offset follows it.
                pairs.next();
            } else if a != b && self.evaluate(a) != self.evaluate(b) {
                return false;
            }
        }
        has_other_array
    }

    /// Where two words are said to differ, and a `forall` reads the bytes of one.
    pub(super) fn compare_bytes(&mut self) -> bool {
        let mut progress = false;
        for literal in self.clauses.trail.clone() {
            let denied = self.clauses.formula(!literal);
            let (Op::Equal, &[a, b]) = (self.terms.op(denied), self.terms.operands(denied)) else {
                continue;
            };
            let (width, bytes) = (self.terms.width(a), self.terms.width(a) / 8);
            if !width.is_multiple_of(8) || !(2..=MAX_BYTES).contains(&bytes) {
                continue;
            }
            for forall in self.foralls_reading(&[a, b]) {
                let Op::Forall { over, .. } = *self.terms.op(forall) else { continue };
                let held = self.clauses.literal(self.terms, forall);
                for index in 0..bytes {
                    let index = self.terms.literal(over, index.into());
                    let instance = self.axiom(Rule::Instance, &[forall, index]);
                    progress |= instance.is_some_and(|x| self.add_theorem(x, Need::When(held)));
                }
                self.lemma(Rule::Piecewise((8..width).step_by(8).collect()), &[a, b]);
            }
        }
        progress
    }

    fn foralls_reading(&mut self, words: &[Term]) -> Vec<Term> {
        let arrays = Vec::from_iter(words.iter().map(|word| self.terms.array(*word)));
        let mut foralls = self.held_foralls();
        foralls.retain(|forall| {
            let open =
                self.terms.subterms(self.terms.operands(*forall), |x| !self.terms.is_closed(x));
            open.iter().flat_map(|x| self.terms.operands(*x)).any(|x| arrays.contains(x))
        });
        foralls
    }
}
