//! Proves large terms equal when they differ only in scattered, local places.
//!
//! Simulation suggests which subterms are equal. Each suggestion is proved by a small query and
//! becomes a merge, from the leaves up, so that the normaliser makes all that is above it the same.

mod applications;
mod arithmetic;
mod cases;
mod claims;
mod classes;
mod constants;
mod counts;
mod differences;
mod division;
mod general;
mod instances;
mod likeness;
mod local;
mod narrow;
mod parts;
mod records;
mod region;
mod regroup;
mod samples;
mod scope;
mod settling;
mod sides;
mod structure;
mod sweep;

use crate::simulate::Sample;
use crate::{Effort, Model, Solver};
use claims::{Claim, Rewriting};
use cycloid_kernel::{Term, Terms, Theorem};
use dashu_int::IBig;
pub(crate) use records::is_about_records;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{Merge, Scope};
use std::collections::BTreeSet;
use std::sync::LazyLock;
use sweep::{PATIENCE, Pass};

/// The work allowed for one goal, in about the steps of a SAT search.
const FUEL: u64 = 300_000_000;
/// Without counterexamples, every false goal takes all that it is allowed.
const FUEL_IF_BLIND: u64 = FUEL / 100;

static TRACES: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("CYCLOID_TRACE_MERGES").is_some());

/// What the engine keeps from goal to goal.
#[derive(Default)]
pub struct State {
    /// Search for a proof even of a goal that simulation has shown to be false.
    pub ignores_counterexamples: bool,
    /// Values for which the last goal failed while its facts held, if simulation met any.
    pub counterexample: Option<Model>,
    /// The merges that rest on no fact.
    merges: FxHashMap<Term, Merge>,
    /// The flat sums and gates among those, by their youngest operand. They live on inside others.
    merged_parts: FxHashMap<Term, Vec<Term>>,
    /// The words among those that are merged with joins of their own digits.
    shown: FxHashSet<Term>,
    /// Words that are known by a lemma about another, and are not looked into again.
    links: FxHashMap<Term, Merge>,
    /// Quotients by constants, by the term of which the dividend, once widened, has this multiple.
    quotients: FxHashMap<Term, BTreeSet<(Term, IBig)>>,
    /// Multiples of one term by a constant, by that term.
    multiples: FxHashMap<Term, BTreeSet<Term>>,
    mirrored: counts::Mirrored,
    /// For terms that rewriting has made, the older ones that they stand for.
    originals: FxHashMap<Term, Term>,
    /// Formulas that hold whatever the facts, or else the greatest effort that failed to show it.
    attempts: FxHashMap<Term, Result<Claim, Pass>>,
    /// Samples that have told apart terms that others did not.
    telling: Vec<Sample>,
    is_running: bool,
}

struct Engine<'a> {
    solver: &'a mut Solver,
    terms: &'a mut Terms,
    fuel: u64,
    /// Terms of this pass that seem equal to others, but were too hard to prove so.
    stuck: FxHashSet<Term>,
    /// How many more times in this pass arithmetic may fail where SAT could not see.
    long_shots: u32,
    /// Whether a glance has ended for want of steps.
    is_undecided: bool,
    /// How many pairs are waiting for pairs of their parts.
    nesting: u32,
}

/// A clause of `goal`, unless that is `FALSE`, and the negations of some of `facts`.
pub fn prove(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    prove_given(solver, terms, (facts, &[]), goal)
}

/// As [`prove`], with more facts: that each of some terms equals what is to replace it.
pub(crate) fn prove_given(
    solver: &mut Solver,
    terms: &mut Terms,
    (facts, replacements): (&[Term], &[(Term, Term)]),
    goal: Term,
) -> Option<Theorem> {
    with_engine(solver, terms, |engine| {
        let mut scope = Scope::default();
        facts.iter().for_each(|fact| engine.add_fact(&mut scope, Claim::assumed(*fact)));
        for &(from, to) in replacements {
            let equality = Claim::assumed(engine.terms.equal(from, to));
            scope.merges.insert(from, Merge { to, equality });
        }
        engine.solve(scope, goal)
    })
}

/// The same, for an equation between what functions give, by its shape alone.
pub(crate) fn prove_by_shape(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    with_engine(solver, terms, |engine| engine.by_structure(facts, goal))
}

/// The same, for a `forall` of equations between the records of arrays.
pub fn prove_by_records(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    records::suits(terms, facts, goal).then_some(())?;
    with_engine(solver, terms, |engine| {
        // It asks arithmetic a small question for each byte, and stops at the first failure.
        engine.fuel *= records::MAX_LISTED;
        engine.by_records(facts, goal)
    })
}

fn with_engine(
    solver: &mut Solver,
    terms: &mut Terms,
    work: impl FnOnce(&mut Engine) -> Option<Claim>,
) -> Option<Theorem> {
    if std::mem::replace(&mut solver.equivalence.is_running, true) {
        return None;
    }
    solver.equivalence.counterexample = None;
    let fuel = if solver.equivalence.ignores_counterexamples { FUEL_IF_BLIND } else { FUEL };
    let mut engine = Engine {
        solver,
        terms,
        fuel,
        stuck: FxHashSet::default(),
        long_shots: 0,
        is_undecided: false,
        nesting: 0,
    };
    let theorem = work(&mut engine).and_then(|claim| engine.theorem(claim));
    solver.equivalence.is_running = false;
    theorem
}

impl Engine<'_> {
    /// Simplifies the goal by ever dearer passes, until it is known or must be attacked whole.
    fn solve(&mut self, mut scope: Scope, goal: Term) -> Option<Claim> {
        let mut goal = Rewriting::of(goal);
        self.use_definitions(&mut scope);
        if scope.depth > 0 {
            self.use_facts(&mut scope);
        }
        self.unmirror_counts(&mut scope, &mut goal);
        // Definitions may bring quotients into the goal.
        self.simplify(&scope, &mut goal);
        if self.merge_narrow_sums(&mut scope, goal.current) {
            self.simplify(&scope, &mut goal);
        }
        // Such a goal is matched with the facts, which must have had the same merges.
        if self.sides(goal.current).is_empty() && self.known(&scope, goal.current).is_none() {
            self.simplify_facts(&mut scope);
        }
        for pass in [Pass::Across, Pass::Everywhere, Pass::UnderFacts] {
            let facts = scope.facts.iter().filter(|_| pass != Pass::Across);
            let formulas: Vec<Term> = facts.map(|x| x.formula).chain([goal.current]).collect();
            if self.merge_divisions(&mut scope, &formulas) {
                self.simplify(&scope, &mut goal);
            }
            if pass != Pass::Across
                && let Some(claim) = self.by_quick_arithmetic(&mut scope, goal.current)
            {
                return self.unwind(goal, claim);
            }
            if pass == Pass::UnderFacts {
                self.use_facts(&mut scope);
                self.simplify(&scope, &mut goal);
            }
            if let Some(claim) = self.known(&scope, goal.current) {
                return self.unwind(goal, claim);
            }
            self.trace(format_args!("{pass:?} at depth {}", scope.depth), goal.current);
            // Failures may be among terms that the merges so far leave unused.
            let is_cut_short = self.sweep(&mut scope, goal.current, pass, PATIENCE)?;
            self.simplify(&scope, &mut goal);
            if is_cut_short && pass == Pass::Across {
                self.merge_constants(&mut scope, goal.current)?;
                self.simplify(&scope, &mut goal);
                self.trace(format_args!("{pass:?} again"), goal.current);
                self.sweep(&mut scope, goal.current, pass, FUEL)?;
                self.simplify(&scope, &mut goal);
            }
        }
        let claim = self.insist(&scope, goal.current)?;
        self.unwind(goal, claim)
    }

    /// Equations are better served by another pass, unless they are about code that is never reached.
    fn by_quick_arithmetic(&mut self, scope: &mut Scope, goal: Term) -> Option<Claim> {
        if goal == Term::TRUE {
            return None;
        }
        self.simplify_facts(scope);
        if let Some(claim) = self.known(scope, goal) {
            return Some(claim);
        }
        if self.sides(goal).is_empty() {
            return self.by_arithmetic(&scope.facts, goal, Effort::Quick);
        }
        let absurd = self.by_arithmetic(&scope.facts, Term::FALSE, Effort::Quick)?;
        self.entail(goal, &[absurd], None)
    }

    fn trace(&self, event: std::fmt::Arguments, term: Term) {
        if *TRACES {
            eprintln!(
                "[{}] {event}: {}",
                FUEL.abs_diff(self.fuel),
                crate::show(self.terms, term, 600)
            );
        }
    }

    /// `None` once the fuel is gone.
    fn spend(&mut self, steps: u64) -> Option<()> {
        self.fuel = self.fuel.saturating_sub(steps);
        (self.fuel > 0).then_some(())
    }

    fn state(&mut self) -> &mut State {
        &mut self.solver.equivalence
    }
}
