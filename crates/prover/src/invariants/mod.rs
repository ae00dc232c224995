//! Infers loop invariants and measures: guess from templates, then drop each guess that fails
//! until the rest hold together.

mod guesses;
mod sieve;

use crate::session::{Search, Stuck, is_trivial};
use crate::trace::trace;
use cycloid_checker::Obligation;
use cycloid_checker::source::{Inferred, Run};
use cycloid_kernel::{Op, Term, Terms, Theorem};
use cycloid_solver::Effort;
use cycloid_solver::relevance::is_abstract;
use rustc_hash::{FxHashMap, FxHashSet};
use sieve::Sieve;
use std::time::Instant;

#[derive(Clone, Copy)]
struct Guess {
    invariant: Term,
    /// The invariant on its loop's path.
    fact: Term,
}

/// Where a guess must hold.
#[derive(Clone, Copy)]
enum Point {
    Entry,
    BackEdge,
}

struct Inference<'a> {
    search: &'a mut Search,
    terms: &'a mut Terms,
    run: &'a Run,
    /// For each loop.
    guesses: Vec<Vec<Guess>>,
    sieve: Sieve,
}

/// Proves a run's own obligations, and gives the invariants and measures that this takes. The
/// search then knows the theorems that the run needs once it is strengthened with them.
pub fn infer(
    search: &mut Search,
    terms: &mut Terms,
    run: &Run,
    effort: Effort,
) -> Result<Vec<Inferred>, Stuck> {
    let mut inference = Inference {
        search,
        terms,
        run,
        guesses: vec![Vec::new(); run.loops.len()],
        sieve: Sieve::default(),
    };
    let (mut has_guessed, mut proved) = (run.loops.is_empty(), Vec::new());
    let mut measures = vec![None; run.loops.len()];
    for obligation in &run.claims.obligations {
        if !has_guessed && !inference.needs_no_guess(obligation) {
            inference.guess();
            has_guessed = true;
        }
        proved.push(inference.discharge(obligation, effort)?);
    }
    for (index, each) in run.loops.iter().enumerate().filter(|(_, each)| each.needs_measure) {
        measures[index] = inference.measure(index);
        if measures[index].is_none() && !std::mem::replace(&mut has_guessed, true) {
            inference.guess();
            measures[index] = inference.measure(index);
        }
        let obligation = each.ending_obligation(inference.terms, measures[index]);
        proved.push(inference.discharge(&obligation, Effort::Quick)?);
    }
    let invariants = inference.keep_needed(proved)?;
    Ok(invariants
        .into_iter()
        .zip(measures)
        .map(|(invariants, measure)| Inferred { invariants, measure })
        .collect())
}

impl Inference<'_> {
    fn hypotheses(&self, obligation: &Obligation) -> Vec<Term> {
        let mut hypotheses = self.run.claims.hypotheses(obligation);
        let loops = self.run.loops.iter().zip(&self.guesses);
        let entered = loops.filter(|(each, _)| each.facts.start < obligation.known);
        hypotheses.extend(entered.flat_map(|(_, guesses)| guesses).map(|guess| guess.fact));
        hypotheses
    }

    fn attempt(&mut self, obligation: &Obligation, effort: Effort) -> Option<Theorem> {
        let (start, all) = (Instant::now(), self.hypotheses(obligation));
        let hypotheses = self.sieve.for_guess(self.terms, self.run, obligation, all)?;
        let theorem = self.search.prove(self.terms, &hypotheses, obligation.goal, effort).ok();
        trace(
            self.terms,
            &format!("  try {:?}", obligation.duty),
            obligation.goal,
            theorem.is_some(),
            start,
        );
        theorem
    }

    fn needs_no_guess(&mut self, obligation: &Obligation) -> bool {
        let (goal, hypotheses) = (obligation.goal, self.hypotheses(obligation));
        self.attempt(obligation, Effort::Quick).is_some()
            || is_abstract(self.terms, goal)
                && self.search.prove(self.terms, &hypotheses, goal, Effort::Moderate).is_ok()
    }

    fn discharge(
        &mut self,
        obligation: &Obligation,
        effort: Effort,
    ) -> Result<(Term, Theorem), Stuck> {
        let hypotheses = self.hypotheses(obligation);
        Ok((obligation.goal, self.search.discharge(self.terms, obligation, hypotheses, effort)?))
    }

    /// For each [`Point`].
    fn duties(&mut self, index: usize, guess: Guess) -> [Obligation; 2] {
        let each = &self.run.loops[index];
        [
            each.entry_obligation(self.terms, guess.invariant),
            each.kept_obligation(self.terms, guess.invariant),
        ]
    }

    /// Counters first: what holds of arrays rests on them.
    fn guess(&mut self) {
        for source in [guesses::of_counters, guesses::of_arrays] {
            for (index, each) in self.run.loops.iter().enumerate() {
                let mut seen = FxHashSet::from_iter([Term::TRUE, Term::FALSE]);
                for invariant in source(self.terms, self.run, index) {
                    if each.can_name(self.terms, invariant) && seen.insert(invariant) {
                        let fact = each.head.path.implies(self.terms, invariant);
                        self.guesses[index].push(Guess { invariant, fact });
                    }
                }
                // A guess that is false on entry would let every other one be kept.
                self.prune(index, Point::Entry);
            }
            while (0..self.guesses.len()).fold(false, |any, x| {
                self.prune(x, Point::Entry) | self.prune(x, Point::BackEdge) | any
            }) {}
        }
    }

    /// Drops the guesses that fail at a point, and says whether any did.
    fn prune(&mut self, index: usize, point: Point) -> bool {
        let before = self.guesses[index].clone();
        for guess in &before {
            let obligation = self.duties(index, *guess)[point as usize].clone();
            let is_demanded = self.run.claims.obligations.iter().any(|x| x.goal == guess.invariant);
            let effort = match self.terms.op(guess.invariant) {
                Op::Forall { .. } => Effort::Moderate,
                // It is true, unless the program is wrong.
                _ if is_demanded => Effort::Full,
                _ => Effort::Quick,
            };
            if !is_trivial(&obligation) && self.attempt(&obligation, effort).is_none() {
                self.guesses[index].retain(|other| other.invariant != guess.invariant);
            }
        }
        self.guesses[index].len() < before.len()
    }

    fn measure(&mut self, index: usize) -> Option<Term> {
        let each = &self.run.loops[index];
        guesses::measures(self.terms, each).into_iter().find(|measure| {
            each.can_name(self.terms, *measure) && {
                let obligation = each.ending_obligation(self.terms, Some(*measure));
                self.attempt(&obligation, Effort::Quick).is_some()
            }
        })
    }

    /// The invariants that some theorems rest on, however indirectly. The checker will know each
    /// loop's as one fact, so the theorems are restated over those.
    fn keep_needed(&mut self, mut proved: Vec<(Term, Theorem)>) -> Result<Vec<Vec<Term>>, Stuck> {
        let (mut needed, mut done) = (vec![Vec::new(); self.guesses.len()], 0);
        let mut owners: FxHashMap<Term, (usize, Guess)> = FxHashMap::default();
        for (index, guesses) in self.guesses.iter().enumerate() {
            owners.extend(guesses.iter().map(|guess| (guess.fact, (index, *guess))));
        }
        while let Some(&(goal, theorem)) = proved.get(done) {
            done += 1;
            for premise in self.search.premises(self.terms, theorem, goal) {
                let Some((index, guess)) = owners.remove(&premise) else { continue };
                needed[index].push(guess);
                for obligation in self.duties(index, guess) {
                    if !is_trivial(&obligation) {
                        proved.push(self.discharge(&obligation, Effort::Full)?);
                    }
                }
            }
        }
        let mut sources = FxHashMap::default();
        let invariants: Vec<Vec<Term>> =
            needed.iter().map(|x| x.iter().map(|guess| guess.invariant).collect()).collect();
        for ((each, guesses), invariants) in self.run.loops.iter().zip(&needed).zip(&invariants) {
            let all = self.terms.all(invariants);
            let fact = each.head.path.implies(self.terms, all);
            sources.extend(guesses.iter().map(|guess| (guess.fact, fact)));
        }
        for (goal, theorem) in proved {
            if let Some(rebased) = self.search.rebase(self.terms, theorem, goal, &sources) {
                self.search.remember(goal, rebased);
            }
        }
        Ok(invariants)
    }
}
