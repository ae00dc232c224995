//! A machine with no arithmetic on bytes adds them in a wider word, and cuts the result. The source
//! has one flat sum where it has many such steps, so most steps match nothing that simulation finds.

use super::Engine;
use super::scope::Scope;
use super::sweep::Pass;
use crate::wiring::{sources, unsliced};
use cycloid_kernel::{Op, Shape, Term};
use rustc_hash::FxHashMap;

const WIDE: u32 = 32;
const MOST_SUMMANDS: usize = 3;
const STEPS: u64 = 200_000;

impl Engine<'_> {
    /// Narrows every such sum in a goal, if the sides of an equation differ by any: what seems to be on
    /// both sides may be the machine's alone. Says whether they do.
    pub(super) fn merge_narrow_sums(&mut self, scope: &mut Scope, goal: Term) -> bool {
        if self.sides(goal).is_empty() {
            return false;
        }
        let (_, differing) = self.order(scope, goal, Pass::Final);
        if !differing.into_iter().any(|term| self.narrow_width(term).is_some()) {
            return false;
        }
        let mut images = FxHashMap::default();
        for old in self.terms.subterms(&[goal], |_| true) {
            if self.is_mergeable(old) {
                let rebuilt = self.rebuilt(old, &images);
                let known = self.image(scope, old, rebuilt);
                let new = known.or_else(|| self.merge_narrow_sum(scope, rebuilt));
                images.insert(old, new.unwrap_or(rebuilt));
            }
        }
        true
    }

    /// For some low bits of a wide sum of narrow words, the width that holds those bits and words.
    fn narrow_width(&mut self, term: Term) -> Option<u32> {
        let (sum, low) = unsliced(self.terms, term);
        let is_short = self.terms.operands(sum).len() <= 1 + 2 * MOST_SUMMANDS;
        if *self.terms.op(sum) != Op::Sum || self.terms.width(sum) != WIDE || !is_short {
            return None;
        }
        let mut needed = low + self.terms.width(term);
        for summand in summands(self.terms.operands(sum)) {
            let digits = self.terms.without_leading_zeros(summand);
            needed = needed.max(self.terms.width(digits));
        }
        [8, 16].into_iter().find(|width| needed <= *width)
    }

    /// Merges such bits with those of the narrow sum, which the normaliser can then flatten.
    fn merge_narrow_sum(&mut self, scope: &mut Scope, term: Term) -> Option<Term> {
        let (width, (sum, low)) = (self.narrow_width(term)?, unsliced(self.terms, term));
        let bits = self.terms.width(term);
        let frontier = sources(self.terms, &summands(self.terms.operands(sum)));
        let (narrow, cut) = self.cut_down(sum, width)?;
        let is_flat = *self.terms.op(narrow) == Op::Sum && !frontier.contains(&narrow);
        let spellings = Vec::from_iter(is_flat.then(|| [&[narrow], &cut[..]].concat()));
        let to = self.terms.slice(narrow, low, bits);
        let (formula, shape) =
            (self.terms.equal(term, to), Shape { frontier: &frontier, spellings: &spellings });
        let equality = self.blast(formula, &[], shape, STEPS).ok()?;
        self.add_merge(scope, term, to, equality);
        Some(to)
    }
}

/// A sum's operands are a constant, and then a coefficient before each summand.
fn summands(operands: &[Term]) -> Vec<Term> {
    operands.iter().copied().skip(2).step_by(2).collect()
}
