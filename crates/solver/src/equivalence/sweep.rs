//! One pass over a goal from the leaves up, merging what can be proved equal.

use super::Engine;
use super::classes::Classes;
use super::scope::Scope;
use cycloid_kernel::{BOOL, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// With fewer samples in which the facts hold, too many terms would seem equal.
const MIN_SATISFYING: usize = 12;
/// A pass spends this much fuel on each term that it meets.
const STEPS_PER_TERM: u64 = 40;

/// The later passes stop when failures have cost this much more than merges have earned.
const PATIENCE: u64 = 6_000_000;
const LONG_SHOTS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// Not a pass of its own: a first look at each of several candidates, before any is given time.
    Glance,
    /// Only terms of the younger sides of equations are replaced.
    Across,
    /// Any term of the goal or the facts may be, unless both sides have it.
    Everywhere,
    /// Samples meet the facts, and proofs may use them.
    UnderFacts,
    /// The goal itself, at last.
    Final,
}

impl Engine<'_> {
    /// `None` if there is no hope for the goal.
    pub(super) fn sweep(&mut self, scope: &mut Scope, goal: Term, pass: Pass) -> Option<()> {
        let (settled, examined) = self.order(scope, goal, pass);
        let size = settled.len() + examined.len();
        self.spend(STEPS_PER_TERM * size as u64)?;
        let mut samples = self.samples(size, pass as u64);
        if pass == Pass::UnderFacts {
            let satisfying = self.satisfying(scope, samples.clone());
            samples = if satisfying.len() < MIN_SATISFYING {
                [satisfying, samples].concat()
            } else {
                satisfying
            };
        }
        self.stuck.clear();
        self.long_shots = LONG_SHOTS;
        let mut classes = Classes::new(self.simulation(scope, samples));
        self.unless_refuted(scope, goal, &mut classes.simulation)?;
        settled.into_iter().for_each(|term| self.enrol(&mut classes, term));
        // This mirrors the kernel's rewriting, which will then find each merge where it was made.
        let mut patience = PATIENCE;
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        for old in examined {
            let operands = self.terms.operands(old).iter().map(|x| *images.get(x).unwrap_or(x));
            let rebuilt = self.terms.with_operands(old, &operands.collect::<Vec<_>>());
            let state = &self.solver.equivalence;
            let new = match scope.merge(state, old).or_else(|| scope.merge(state, rebuilt)) {
                Some(merge) => merge.to,
                None if patience == 0 && pass != Pass::Across => rebuilt,
                None => {
                    let fuel = self.fuel;
                    let merged = self.examine(scope, &mut classes, rebuilt, pass);
                    patience = if merged.is_some() {
                        patience + PATIENCE / 16
                    } else {
                        patience.saturating_sub(fuel - self.fuel)
                    };
                    merged.unwrap_or(rebuilt)
                }
            };
            if pass == Pass::Across {
                classes.pass_over(self.terms, new);
            } else if scope.merge(&self.solver.equivalence, new).is_none() {
                self.enrol(&mut classes, new);
            }
            if new != old {
                images.insert(old, new);
            }
        }
        self.spend(0)
    }

    /// The terms that stay as they are, and then those that may be replaced, operands first.
    fn order(&mut self, scope: &Scope, goal: Term, pass: Pass) -> (Vec<Term>, Vec<Term>) {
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
        let state = &self.solver.equivalence;
        settled.retain(|term| self.terms.is_closed(*term) && scope.merge(state, *term).is_none());
        examined.retain(|term| {
            *term != goal && self.terms.is_closed(*term) && *self.terms.op(*term) != Op::Witness
        });
        (settled, examined)
    }

    /// When a term's real work was done. What only packs or combines it may have been made later.
    fn made_at(&self, mut term: Term) -> Term {
        loop {
            let is_packing = match self.terms.op(term) {
                Op::Slice { .. } | Op::Join | Op::Array | Op::Prefix | Op::Sum => true,
                op => matches!(op, Op::And | Op::Or | Op::Xor) && self.terms.sort(term) == BOOL,
            };
            let inputs =
                self.terms.operands(term).iter().filter(|x| self.terms.value(**x).is_none());
            match inputs.max() {
                Some(youngest) if is_packing => term = *youngest,
                _ => return term,
            }
        }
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
        let age = |term: Term| self.made_at(term);
        pairs.into_iter().map(|(a, b)| if age(a) < age(b) { [a, b] } else { [b, a] }).collect()
    }

    /// Merges a term with one that has been met, if it can.
    fn examine(
        &mut self,
        scope: &mut Scope,
        classes: &mut Classes,
        term: Term,
        pass: Pass,
    ) -> Option<Term> {
        if classes.members.contains(&term) || self.terms.operands(term).is_empty() {
            return None;
        }

        if let Some((to, equality)) =
            classes.products.get(&term).and_then(|whole| self.low_product(*whole))
        {
            self.add_merge(scope, term, to, equality);
            return Some(to);
        }
        // A slice of the older side is already in its terms, whatever else it happens to equal.
        if pass == Pass::Across && classes.enrolled.contains(&self.unsliced(term).0) {
            return None;
        }
        let mut candidates = self.candidates(classes, term, pass == Pass::Across);
        candidates.retain(|candidate| scope.merge(&self.solver.equivalence, *candidate).is_none());
        let first = if candidates.len() > 1 && pass == Pass::Across { Pass::Glance } else { pass };
        let mut trials: VecDeque<(Term, Pass)> =
            candidates.into_iter().map(|each| (each, first)).collect();
        while let Some((candidate, effort)) = trials.pop_front() {
            self.is_undecided = false;
            if let Some(equality) =
                self.prove_pair(scope, &classes.simulation, [term, candidate], effort)
            {
                self.add_merge(scope, term, candidate, equality);
                return Some(candidate);
            }
            if effort == Pass::Glance
                && self.is_undecided
                && trials.back().is_none_or(|last| last.1 == Pass::Glance)
            {
                trials.push_back((candidate, pass));
            }
        }
        self.trace(format_args!("{} is unmatched", term.index()), term);
        None
    }
}
