//! One pass over a goal from the leaves up, merging what can be proved equal.

use super::Engine;
use super::classes::Classes;
use super::scope::{Merge, Scope};
use crate::shapes::polarity;
use crate::simulate::Simulation;
use crate::wiring::{unsliced, whole};
use cycloid_kernel::{Op, Term};
use rustc_hash::FxHashMap;

/// With fewer samples in which the facts hold, too many terms would seem equal.
const MIN_SATISFYING: usize = 12;
/// A pass spends this much fuel on each term that it meets.
pub const STEPS_PER_TERM: u64 = 40;

/// A pass stops trying candidates when failures have cost this much more than merges have earned.
pub const PATIENCE: u64 = 6_000_000;
const LONG_SHOTS: u32 = 4;
/// No more candidates of one term are tried in vain.
const MAX_FAILURES: usize = 6;
/// The likeness for which a candidate for a rare comparison gets a glance, and for which it gets more.
const POSSIBLE: usize = 100;
const LIKELY: usize = 350;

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
    /// Says whether its patience ran out. `None` if there is no hope for the goal.
    pub(super) fn sweep(
        &mut self,
        scope: &mut Scope,
        goal: Term,
        pass: Pass,
        mut patience: u64,
    ) -> Option<bool> {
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
        let steps = self.folded_differences(&settled, &examined);
        settled.into_iter().for_each(|term| self.enrol(&mut classes, term));
        // This mirrors the kernel's rewriting, which will then find each merge where it was made.
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        for old in examined {
            let rebuilt = self.rebuilt(old, &images);
            self.merge_division(scope, rebuilt);
            let merged = self.image(scope, old, rebuilt);
            let new = match merged.or_else(|| self.merge_product(scope, &classes, rebuilt)) {
                Some(merged) => merged,
                None if patience == 0 || pass == Pass::Across && steps.contains(&old) => rebuilt,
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
        self.spend(0).map(|()| patience == 0)
    }

    /// Whether a term stands for one value, so that another may take its place.
    pub(super) fn is_mergeable(&self, term: Term) -> bool {
        self.terms.is_closed(term) && *self.terms.op(term) != Op::Witness
    }

    pub(super) fn rebuilt(&mut self, term: Term, images: &FxHashMap<Term, Term>) -> Term {
        let operands = self.terms.operands(term).iter().map(|x| *images.get(x).unwrap_or(x));
        self.terms.with_operands(term, &operands.collect::<Vec<_>>())
    }

    /// What a term has been merged with, as it was or as rebuilt.
    pub(super) fn image(&self, scope: &Scope, old: Term, rebuilt: Term) -> Option<Term> {
        let merge = |term| scope.merge(&self.solver.equivalence, term);
        let is_outdated = rebuilt != old && self.solver.equivalence.shown.contains(&old);
        Some(merge(old).filter(|_| !is_outdated).or_else(|| merge(rebuilt))?.to)
    }

    /// Whether a formula, or its negation, is an inequality with the low bits of a word in it.
    fn compares(&mut self, formula: Term, word: Term) -> bool {
        let (atom, _) = polarity(self.terms, formula);
        *self.terms.op(atom) == Op::Below
            && whole(self.terms, self.terms.pieces(self.terms.operands(atom)[0])[0]) == word
    }

    /// Merges a term that is part of a product that has been met, whatever the samples say.
    fn merge_product(&mut self, scope: &mut Scope, classes: &Classes, term: Term) -> Option<Term> {
        if classes.members.contains(&term) {
            return None;
        }
        let Merge { to, equality } = match classes.products.get(&term) {
            Some(whole) => self.low_product(*whole)?,
            None => self.in_known_product(classes, term)?,
        };
        self.add_merge(scope, term, to, equality);
        Some(to)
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
        if pass == Pass::Across && classes.passing.contains(&term) {
            return None;
        }
        // A slice of the older side is already in its terms, whatever else it happens to equal.
        // A sign is not, where that side has a signed comparison.
        let (word, low) = unsliced(self.terms, term);
        let is_old = pass == Pass::Across && classes.enrolled.contains(&word);
        if is_old && low + 1 != self.terms.width(word) {
            return None;
        }
        let mut candidates = self.candidates(classes, term, pass == Pass::Across);
        candidates.retain(|candidate| scope.merge(&self.solver.equivalence, *candidate).is_none());
        candidates.retain(|candidate| !is_old || self.compares(*candidate, word));
        if let Some(Merge { to, equality }) = self.choose(scope, classes, term, candidates, pass) {
            self.add_merge(scope, term, to, equality);
            return Some(to);
        }
        self.trace(format_args!("{} is unmatched", term.index()), term);
        None
    }

    /// The first candidate that can be proved equal to a term.
    fn choose(
        &mut self,
        scope: &Scope,
        classes: &mut Classes,
        term: Term,
        mut candidates: Vec<Term>,
        pass: Pass,
    ) -> Option<Merge> {
        let is_doubtful = pass == Pass::Across && classes.is_rare(self.terms, term);
        if is_doubtful {
            let is_constant = |other: Term| self.terms.value(other).is_some();
            candidates.retain(|x| is_constant(*x) || self.likeness(classes, term, *x) >= POSSIBLE);
        }
        let glances = pass == Pass::Across && (is_doubtful || candidates.len() > 1);
        let (mut failures, mut undecided) = (0, None);
        while let Some(&to) = candidates.first() {
            let (samples, effort) =
                (self.state().telling.len(), if glances { Pass::Glance } else { pass });
            self.is_undecided = false;
            if let Some(equality) =
                self.prove_pair(scope, &mut classes.simulation, [term, to], effort)
            {
                return Some(Merge { to, equality });
            }
            if glances
                && self.is_undecided
                && (!is_doubtful || self.likeness(classes, term, to) >= LIKELY)
            {
                undecided.get_or_insert(to);
            }
            candidates.remove(0);
            let is_refuted =
                pass < Pass::UnderFacts && self.drop_refuted(samples, term, &mut candidates);
            failures += usize::from(!is_refuted);
            if failures >= MAX_FAILURES {
                candidates.retain(|candidate| self.terms.value(*candidate).is_some());
            }
        }
        if is_doubtful && undecided.is_none() {
            // Most likely it has no counterpart, and is only a step on the way to what has one.
            self.stuck.remove(&term);
        }
        let to = undecided?;
        Some(Merge {
            to,
            equality: self.prove_pair(scope, &mut classes.simulation, [term, to], pass)?,
        })
    }

    /// Keeps the candidates that agree with a term in the samples after the first `known`. Says
    /// whether any did not.
    fn drop_refuted(&mut self, known: usize, term: Term, candidates: &mut Vec<Term>) -> bool {
        let (samples, count) = (self.state().telling[known..].to_vec(), candidates.len());
        if !samples.is_empty() {
            let mut simulation = Simulation::new(samples);
            simulation.run(self.terms, &[&[term], &candidates[..]].concat());
            let wanted = simulation.signature(self.terms, term);
            candidates.retain(|other| simulation.signature(self.terms, *other) == wanted);
        }
        candidates.len() < count
    }
}
