//! One table of terms, one solver, and the theorems found so far.

use crate::cache::Host;
use crate::trace::{trace, trace_next};
use cycloid_checker::{Claims, Duty, Obligation, Refusal};
use cycloid_kernel::{Proof, Rule, Term, Terms, Theorem};
use cycloid_solver::limbs::{self, Fit};
use cycloid_solver::relevance::about_lengths;
use cycloid_solver::{Effort, Model, Solver, Unproved, computations, equivalence};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::time::Instant;

/// A goal with more terms is about data.
const COUNTER_TERMS: usize = 24;

/// The flags are for testing the checker, which would otherwise never see a wrong program.
#[derive(Clone, Default)]
pub struct Settings {
    pub host: Option<Arc<dyn Host>>,
    /// Search for a proof even of what simulation has shown to be false.
    pub ignores_counterexamples: bool,
    /// Make a certificate of whatever can be proved, instead of failing.
    pub leaves_gaps: bool,
}

/// Why there is no certificate.
pub enum Stuck {
    Refused(Refusal),
    Open(Box<Open>),
}

pub struct Open {
    pub obligation: Obligation,
    pub hypotheses: Vec<Term>,
    pub model: Option<Model>,
}

impl From<Refusal> for Stuck {
    fn from(refusal: Refusal) -> Self {
        Stuck::Refused(refusal)
    }
}

/// Whether the checker asks for no proof of it.
pub fn is_trivial(obligation: &Obligation) -> bool {
    obligation.goal == Term::TRUE || obligation.path.is_dead()
}

#[derive(Default)]
pub struct Search {
    pub solver: Solver,
    proved: FxHashMap<Term, Vec<Theorem>>,
    leaves_gaps: bool,
    /// Facts that [`Self::prove_all`] does without.
    pub set_aside: FxHashSet<Term>,
}

impl Search {
    pub fn new(settings: &Settings) -> Self {
        let mut search = Search { leaves_gaps: settings.leaves_gaps, ..Search::default() };
        search.solver.equivalence.ignores_counterexamples = settings.ignores_counterexamples;
        search
    }

    /// The formulas that a theorem about `goal` rests on.
    pub fn premises(&self, terms: &mut Terms, theorem: Theorem, goal: Term) -> Vec<Term> {
        let others = self.solver.clause(theorem).iter().filter(|formula| **formula != goal);
        others.map(|formula| terms.not(*formula)).collect()
    }

    fn recall(&self, terms: &mut Terms, hypotheses: &[Term], goal: Term) -> Option<Theorem> {
        let candidates = self.proved.get(&goal)?;
        let known: FxHashSet<Term> = hypotheses.iter().copied().collect();
        let applies = |theorem: &Theorem| {
            self.premises(terms, *theorem, goal).iter().all(|x| known.contains(x))
        };
        candidates.iter().copied().find(applies)
    }

    pub fn remember(&mut self, goal: Term, theorem: Theorem) {
        self.proved.entry(goal).or_default().push(theorem);
    }

    pub fn prove(
        &mut self,
        terms: &mut Terms,
        hypotheses: &[Term],
        goal: Term,
        effort: Effort,
    ) -> Result<Theorem, Option<Model>> {
        if let Some(theorem) = self.recall(terms, hypotheses, goal) {
            return Ok(theorem);
        }
        let theorem = self.search(terms, hypotheses, goal, effort).map_err(|x| x.model)?;
        self.remember(goal, theorem);
        Ok(theorem)
    }

    /// The engine for limb arithmetic goes first where there is much of that, and else second.
    fn search(
        &mut self,
        terms: &mut Terms,
        hypotheses: &[Term],
        goal: Term,
        effort: Effort,
    ) -> Result<Theorem, Unproved> {
        let solver = &mut self.solver;
        if let Some(theorem) = solver.prove_by_width(terms, goal) {
            return Ok(theorem);
        }
        if effort != Effort::Quick
            && let Some(theorem) = equivalence::prove_by_records(solver, terms, hypotheses, goal)
        {
            return Ok(theorem);
        }
        if effort == Effort::Full
            && let Some(theorem) = computations::prove(solver, terms, hypotheses, goal)
        {
            return Ok(theorem);
        }
        let fit =
            if effort == Effort::Quick { Fit::Poor } else { limbs::fit(terms, hypotheses, goal) };
        if fit == Fit::Fair && hypotheses.iter().any(|fact| limbs::has_numerals(terms, *fact)) {
            let lengths = about_lengths(terms, hypotheses);
            if let Ok(theorem) = solver.prove(terms, &lengths, goal, Effort::Quick) {
                return Ok(theorem);
            }
        }
        if fit == Fit::Fair
            && let Ok(theorem) = solver.prove(terms, hypotheses, goal, Effort::Quick)
        {
            return Ok(theorem);
        }
        if fit != Fit::Poor {
            let outcome = limbs::prove(solver, terms, hypotheses, goal, effort);
            if !matches!(outcome, Err(Unproved { model: None })) {
                return outcome;
            }
        }
        let is_hopeless = fit == Fit::Good && limbs::has_numerals(terms, goal);
        solver.prove(terms, hypotheses, goal, if is_hopeless { Effort::Moderate } else { effort })
    }

    fn sweep(
        &mut self,
        terms: &mut Terms,
        hypotheses: &[Term],
        goal: Term,
    ) -> Result<Theorem, Option<Model>> {
        if let Some(theorem) = self.recall(terms, hypotheses, goal) {
            return Ok(theorem);
        }
        let theorem = equivalence::prove_by_records(&mut self.solver, terms, hypotheses, goal)
            .or_else(|| equivalence::prove(&mut self.solver, terms, hypotheses, goal));
        let theorem = theorem.ok_or_else(|| self.solver.equivalence.counterexample.take())?;
        self.remember(goal, theorem);
        Ok(theorem)
    }

    /// Tries what suits a kind of obligation, cheapest first.
    fn by_duty(
        &mut self,
        terms: &mut Terms,
        hypotheses: &[Term],
        (duty, goal): (Duty, Term),
        effort: Effort,
    ) -> Result<Theorem, Option<Model>> {
        use Duty::*;
        match duty {
            // Sweeping cannot see into an operation of a ring.
            VariantsAgree
                if self.solver.has_rings(terms, goal)
                    && let Ok(theorem) = self.prove(terms, hypotheses, goal, Effort::Moderate) =>
            {
                Ok(theorem)
            }
            // Sweeping is slow to see that a count of rounds keeps step with a counter.
            LoopRepeats | RelationKept
                if terms.subterms(&[goal], |_| true).len() <= COUNTER_TERMS
                    && let lengths = about_lengths(terms, hypotheses)
                    && let Ok(theorem) = self.prove(terms, &lengths, goal, Effort::Quick) =>
            {
                Ok(theorem)
            }
            TestSkipped
                if let lengths = about_lengths(terms, hypotheses)
                    && let Ok(theorem) = self.prove(terms, &lengths, goal, effort) =>
            {
                Ok(theorem)
            }
            Result | Output | LoopEntered | LoopRepeats | RelationOnEntry | RelationKept
            | MachineFrame | SourceFrame | VariantsAgree | SavedRegister | CallMade
            | CallArguments => {
                self.sweep(terms, hypotheses, goal).or_else(|counterexample| match counterexample {
                    Some(_) => Err(counterexample),
                    None => self.prove(terms, hypotheses, goal, effort),
                })
            }
            InBounds | Restated | Aligned | NoFault | DispatchTarget | DispatchWord => self
                .prove(terms, hypotheses, goal, Effort::Quick)
                .or_else(|_| {
                    let lengths = about_lengths(terms, hypotheses);
                    self.prove(terms, &lengths, goal, Effort::Moderate)
                })
                .or_else(|_| self.sweep(terms, hypotheses, goal))
                .or_else(|_| self.prove(terms, hypotheses, goal, effort)),
            _ => self.prove(terms, hypotheses, goal, effort),
        }
    }

    /// Proves an obligation, or says where it is stuck. With `Quick` it soon gives up.
    pub fn discharge(
        &mut self,
        terms: &mut Terms,
        obligation: &Obligation,
        hypotheses: Vec<Term>,
        effort: Effort,
    ) -> Result<Theorem, Stuck> {
        let (start, goal) = (Instant::now(), obligation.goal);
        trace_next(obligation);
        let effort = if self.leaves_gaps { Effort::Moderate } else { effort };
        let outcome = self.by_duty(terms, &hypotheses, (obligation.duty, goal), effort);
        trace(
            terms,
            &format!("{:?} {}", obligation.duty, obligation.origin.text),
            goal,
            outcome.is_ok(),
            start,
        );
        if outcome.is_err() && self.leaves_gaps {
            let nothing = self.solver.derive(terms, Rule::Resolve, &[], &[Term::TRUE]);
            return Ok(nothing.expect("truth is a theorem"));
        } else if outcome.is_err() {
            hypotheses.iter().for_each(|fact| trace(terms, "  given", *fact, true, Instant::now()));
        }
        outcome.map_err(|model| {
            Stuck::Open(Box::new(Open { obligation: obligation.clone(), hypotheses, model }))
        })
    }

    /// The same theorem about `goal`, with each premise that `sources` lists derived from its source.
    pub fn rebase(
        &mut self,
        terms: &mut Terms,
        theorem: Theorem,
        goal: Term,
        sources: &FxHashMap<Term, Term>,
    ) -> Option<Theorem> {
        let (mut clause, mut steps) = (vec![goal], Vec::new());
        for premise in self.premises(terms, theorem, goal) {
            let source = *sources.get(&premise).unwrap_or(&premise);
            if source != premise {
                steps.push(self.prove(terms, &[source], premise, Effort::Quick).ok()?);
            }
            clause.push(terms.not(source));
        }
        if steps.is_empty() {
            return Some(theorem);
        }
        steps.push(theorem);
        self.solver.derive(terms, Rule::Resolve, &steps, &clause)
    }

    /// Proves every obligation, plain faults first, since one of those explains any others.
    pub fn prove_all(
        &mut self,
        terms: &mut Terms,
        claims: &Claims,
        effort: Effort,
    ) -> Result<Proof, Stuck> {
        let mut obligations: Vec<&Obligation> = claims.obligations.iter().collect();
        obligations.sort_by_key(|obligation| obligation.goal != Term::FALSE);
        let (mut theorems, mut known) = (Vec::new(), claims.facts.clone());
        for obligation in obligations {
            let mut hypotheses = claims.hypotheses(obligation);
            hypotheses.retain(|fact| !self.set_aside.contains(fact));
            theorems.push(self.discharge(terms, obligation, hypotheses, effort)?);
            known.extend(obligation.path.0.iter().chain([&obligation.goal]));
        }
        Ok(self.solver.pack(terms, &theorems, &known))
    }
}
