//! The sides of a goal, told apart by age, and which of their terms a pass may replace.

use super::Engine;
use super::scope::Scope;
use super::sweep::Pass;
use crate::wiring::whole;
use cycloid_kernel::{BOOL, Op, Term};
use rustc_hash::FxHashSet;

impl Engine<'_> {
    /// The pairs of terms that a goal says are equal, the older first.
    pub(super) fn sides(&mut self, goal: Term) -> Vec<[Term; 2]> {
        let operands = self.terms.operands(goal).to_vec();
        let pairs = match (self.terms.op(goal), &operands[..]) {
            (Op::And | Op::Or, _) => {
                return operands.into_iter().flat_map(|each| self.sides(each)).collect();
            }
            (Op::Equal, &[a, b]) if self.terms.width(a) > 0 => self.terms.aligned_pieces(a, b),
            (Op::Equal, &[a, b]) | (Op::Xor, &[a, b, Term::TRUE]) => vec![(a, b)],
            (Op::Xor, &[a, b]) if b != Term::TRUE => vec![(a, b)],
            _ => Vec::new(),
        };
        // Two sums of the same words differ in age only by when they were made themselves.
        let age = |term: Term| (self.made_at(term), self.original(whole(self.terms, term)));
        pairs.into_iter().map(|(a, b)| if age(a) < age(b) { [a, b] } else { [b, a] }).collect()
    }

    /// The terms that stay as they are, and then those that may be replaced, operands first.
    pub(super) fn order(
        &mut self,
        scope: &Scope,
        goal: Term,
        pass: Pass,
    ) -> (Vec<Term>, Vec<Term>) {
        let facts: Vec<Term> = scope.facts.iter().map(|fact| fact.formula).collect();
        let sides = self.sides(goal);
        let (kept, roots) = match pass {
            Pass::Across if sides.is_empty() => self.by_age(facts, goal),
            Pass::Across => (sides.iter().map(|[older, _]| *older).collect(), vec![goal]),
            Pass::Everywhere => (self.common(&sides), [facts, vec![goal]].concat()),
            _ => (self.common(&sides), vec![goal]),
        };
        let mut settled = self.terms.subterms(&kept, |_| true);
        let known: FxHashSet<Term> = settled.iter().copied().collect();
        let mut examined = self.terms.subterms(&roots, |term| !known.contains(&term));
        // Samples meet every definition, so one would seem equal to another, and be lost.
        let mut definitions = scope.facts.iter().map(|fact| fact.formula).collect::<FxHashSet<_>>();
        definitions.retain(|fact| self.definition(*fact).is_some());
        examined.retain(|term| !definitions.contains(term));
        let state = &self.solver.equivalence;
        // A quotient is merged only with its own digits, which still serve as candidates.
        let stays =
            |term| scope.merge(state, term).is_none() || *self.terms.op(term) == Op::Quotient;
        settled.retain(|term| self.terms.is_closed(*term) && stays(*term));
        examined.retain(|term| *term != goal && self.is_mergeable(*term));
        (settled, examined)
    }

    /// The older formulas, and then the younger: the facts made after the goal, or else the goal.
    fn by_age(&self, facts: Vec<Term>, goal: Term) -> (Vec<Term>, Vec<Term>) {
        let made_at = self.made_at(goal);
        let (older, younger): (Vec<Term>, Vec<Term>) =
            facts.into_iter().partition(|fact| self.made_at(*fact) <= made_at);
        if younger.is_empty() {
            (older, vec![goal])
        } else {
            ([older, vec![goal]].concat(), younger)
        }
    }

    /// The terms that are inside both an older and a younger side.
    fn common(&self, sides: &[[Term; 2]]) -> Vec<Term> {
        let [mut older, younger] = [0, 1].map(|side| {
            self.terms.subterms(&sides.iter().map(|pair| pair[side]).collect::<Vec<_>>(), |_| true)
        });
        older.retain(|term| younger.binary_search(term).is_ok());
        older
    }

    /// When a term's real work was done. What only packs or combines it may have been made later.
    fn made_at(&self, term: Term) -> Term {
        let (mut pending, mut seen, mut latest) = (vec![term], FxHashSet::default(), None);
        while let Some(next) = pending.pop() {
            let next = self.original(next);
            if Some(next) <= latest || !seen.insert(next) {
                continue;
            }
            let is_packing = match self.terms.op(next) {
                Op::Slice { .. } | Op::Join | Op::Array | Op::Prefix | Op::Sum => true,
                op => matches!(op, Op::And | Op::Or | Op::Xor) && self.terms.sort(next) == BOOL,
            };
            if is_packing {
                let inputs = self.terms.operands(next).iter();
                pending.extend(inputs.filter(|input| self.terms.value(**input).is_none()));
            } else {
                latest = Some(next);
            }
        }
        latest.unwrap_or(term)
    }
}
