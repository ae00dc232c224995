//! One goal's search. It denies the goal and looks for a model: clauses choose formulas, arithmetic
//! finds numbers for those, and each way in which the numbers are wrong brings in a fact or a lemma.

mod arrays;
mod bits;
mod clauses;
mod congruence;
mod elements;
mod evaluate;
mod facts;
mod frames;
mod gates;
mod ideals;
mod numbers;
mod outlines;
mod parities;
mod patterns;
mod products;
mod proof;
mod quantifiers;
mod reads;
mod regularity;
mod selects;
mod slices;
mod substitution;
mod system;
mod windows;

pub(crate) use patterns::PLACEHOLDER;

use crate::linear::{self, Source, Verdict};
use crate::shapes::has_data;
use crate::{Effort, Solver, Unproved, show};
use clauses::{ClauseId, Clauses, Literal, Need};
use cycloid_kernel::{Comparison, Rule, Term, Terms, Theorem};
use evaluate::Candidate;
use proof::{Origin, Warrant};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, LazyLock};
use system::System;

static TRACES: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("CYCLOID_TRACE_SEARCH").is_some());

/// What one search leaves for the next.
#[derive(Default)]
pub struct Memory {
    /// While this is not empty, arithmetic knows these terms by their range alone.
    pub(crate) opaque: FxHashSet<Term>,
    comparisons: FxHashMap<Term, Option<Arc<Comparison>>>,
    laws: FxHashMap<Term, Arc<[Theorem]>>,
    footprints: FxHashMap<Term, facts::Footprint>,
    /// By some facts, and the formula about bits that they should give.
    spellings: FxHashMap<(Vec<Term>, Term), Option<Theorem>>,
    regularities: FxHashMap<Term, Option<(Term, Term)>>,
    patterns: FxHashMap<Term, Arc<patterns::Patterns>>,
    pub rings: elements::Lasting,
    pub is_bridging: bool,
    /// By a formula, and a hash of the facts that it was to follow from.
    pub bridges: FxHashMap<(Term, u64), Option<Theorem>>,
}

struct Limits {
    /// In about the multiplications of arithmetic.
    steps: u64,
    /// Terms further from the formulas than this many others are known only by their range.
    variables: usize,
    branches: u32,
    expansions: u32,
    products: u32,
    instances: u32,
    unfoldings: u32,
    rewrites: u32,
}

impl Limits {
    fn of(effort: Effort) -> Limits {
        let (steps, variables, scale) = match effort {
            Effort::Quick => (150_000, 160, 1),
            Effort::Moderate => (600_000, 400, 2),
            Effort::Full => (12_000_000, 1200, 8),
        };
        let [branches, expansions, products, instances, unfoldings, rewrites] =
            [24, 32, 8, 80, 40, 2].map(|each| each * scale);
        Limits { steps, variables, branches, expansions, products, instances, unfoldings, rewrites }
    }
}

/// How a search ends.
enum End {
    Conflict(ClauseId),
    /// An assumption whose negation follows from the earlier ones.
    Denied(Literal),
    Stuck,
}

struct Query<'a> {
    solver: &'a mut Solver,
    terms: &'a mut Terms,
    effort: Effort,
    /// Long definitions say nothing of use about lengths and indices.
    may_unfold_long: bool,
    /// What is left of them.
    limits: Limits,
    clauses: Clauses,
    /// The facts that have not been assumed.
    waiting: Vec<Term>,
    assumed: Vec<Term>,
    footprint: facts::Footprint,
    /// Formulas, numbers and atoms whose clauses, lemmas or decisions have been asked for.
    expanded: FxHashSet<Term>,
    introduced: FxHashSet<Term>,
    split: FxHashSet<Term>,
    /// Applications whose bodies have been asked for.
    unfolded: FxHashSet<Term>,
    lemmas: FxHashSet<Theorem>,
    /// Formulas that are products of two inequalities.
    products: FxHashSet<Term>,
    candidate: Candidate,
    /// How many instances and unfoldings it took to make a term, where that is not none.
    generations: FxHashMap<Term, u32>,
    /// That of the terms that are met next.
    generation: u32,
    /// Set once a gate has had the wrong value and nothing else was amiss. From then on the model
    /// cannot excuse a lemma about bytes.
    doubts_bytes: bool,
    /// Set once all else has failed: no sum is too deep for arithmetic any more.
    goes_deep: bool,
    /// How many steps were left when bits were last tried.
    steps_at_bits: u64,
    failures_at_bits: u32,
    windows: windows::Tried,
    elements: elements::Elements,
}

pub fn prove(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
    (effort, may_unfold_long): (Effort, bool),
) -> Result<Theorem, Unproved> {
    let denial = terms.not(goal);
    let settling = facts.iter().find(|fact| [goal, Term::FALSE].contains(fact));
    if goal == Term::TRUE || settling.is_some() {
        let clause: Vec<Term> = settling.map(|x| terms.not(*x)).into_iter().chain([goal]).collect();
        return solver.derive(terms, Rule::Resolve, &[], &clause).ok_or_else(Unproved::default);
    }
    let mut query = Query {
        may_unfold_long: may_unfold_long && has_data(terms, goal),
        solver,
        terms,
        effort,
        limits: Limits::of(effort),
        clauses: Clauses::default(),
        waiting: facts.to_vec(),
        assumed: Vec::new(),
        footprint: facts::Footprint::default(),
        expanded: FxHashSet::default(),
        introduced: FxHashSet::default(),
        split: FxHashSet::default(),
        unfolded: FxHashSet::default(),
        lemmas: FxHashSet::default(),
        products: FxHashSet::default(),
        candidate: Candidate::default(),
        generations: FxHashMap::default(),
        generation: 0,
        doubts_bytes: false,
        goes_deep: false,
        failures_at_bits: 0,
        steps_at_bits: Limits::of(effort).steps,
        windows: windows::Tried::default(),
        elements: elements::Elements::new(effort),
    };
    let Err(end) = query.run(denial);
    let theorem = match end {
        End::Conflict(clause) => {
            let failed = query.clauses.get(clause).literals.clone();
            query.conclude(&failed, Some(clause), vec![goal])
        }
        End::Denied(fact) => {
            query.conclude(&[fact], None, vec![goal, query.clauses.formula(!fact)])
        }
        End::Stuck => None,
    };
    theorem.ok_or_else(|| {
        let mut model = query.candidate.model(query.terms);
        if let (Some(model), Effort::Full) = (&mut model, effort) {
            query.solve_elements(model);
        }
        Unproved { model }
    })
}

impl Query<'_> {
    fn run(&mut self, denial: Term) -> Result<std::convert::Infallible, End> {
        self.assume(denial)?;
        loop {
            self.spend(4)?;
            match self.clauses.propagate() {
                Err(conflict) if self.clauses.learn(conflict) => self.spend(50)?,
                Err(conflict) => return Err(End::Conflict(conflict)),
                Ok(Some(literal)) => self.expand(literal),
                Ok(None) => match self.clauses.choices() {
                    Some(choices) => self.decide(&choices)?,
                    None => self.examine()?,
                },
            }
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), End> {
        self.limits.steps = self.limits.steps.checked_sub(steps as u64).ok_or(End::Stuck)?;
        Ok(())
    }

    /// Keeps to the last model where it can.
    fn decide(&mut self, choices: &[Literal]) -> Result<(), End> {
        if choices.len() > 1 {
            let mut best = (0, choices[0]);
            for &choice in choices {
                let merit = match self.evaluate(self.clauses.formula(choice)) {
                    Some(value) => 2 * u8::from(value.is_one()),
                    None => 1,
                };
                if merit > best.0 {
                    best = (merit, choice);
                }
            }
            self.clauses.decide(best.1);
        }
        self.spend(self.clauses.count() / 8)
    }

    /// Every needed clause holds: looks for numbers, and for what is wrong with them.
    fn examine(&mut self) -> Result<(), End> {
        if self.reason_in_rings()? {
            return Ok(());
        }
        let before = self.clauses.count();
        self.check_parities();
        let mut system = self.system();
        if self.clauses.count() > before {
            return self.spend(8 * system.numbers.len());
        }
        match linear::solve(system.problem(), &mut self.limits.steps) {
            Verdict::OutOfSteps => Err(End::Stuck),
            Verdict::Impossible(certificate) => {
                self.trace("arithmetic", &[]);
                self.refute(certificate, &system);
                Ok(())
            }
            Verdict::Solved(values) => {
                system.is_exact = true;
                self.adopt(&system, values);
                self.refine(&system, &[])
            }
            Verdict::Branch(values, rows) => {
                self.adopt(&system, values);
                self.refine(&system, &rows)
            }
        }
    }

    /// Tries the remedies, the cheapest and likeliest first, until one has something to add.
    fn refine(&mut self, system: &System, branches: &[linear::Row]) -> Result<(), End> {
        let progress = self.admit_facts(facts::Wanted::Broken)?
            || self.separate()
            || self.interrupt_for_bits(system)
            || self.distribute(system)
            || self.branch(system, branches)
            || self.substitute(system, true)
            || self.congruence(system)
            || self.admit_facts(facts::Wanted::Unknown)?
            || self.instantiate_by_patterns(system)
            || self.multiply(system)
            || self.compare_arrays(system)
            || self.unfold(system)
            || self.insist_in_rings()?
            || self.match_windows(system)
            || self.substitute(system, false)
            || self.instantiate_by_model(system)
            || self.narrow_reads(system)
            || self.compare_bytes()
            || self.pin_operands(system)
            || self.admit_guards()?
            || self.effort != Effort::Quick && self.admit_facts(facts::Wanted::Unrelated)?
            || self.look_into_rings()
            || self.look_at_bits(system)
            || system.is_partial && !std::mem::replace(&mut self.goes_deep, true);
        self.spend(self.candidate.effort())?;
        if progress { Ok(()) } else { Err(End::Stuck) }
    }

    fn refute(&mut self, certificate: linear::Certificate, system: &System) {
        let given = certificate.iter().flatten().filter_map(|(source, _)| match source {
            Source::Given(index) => Some((*index, system.origins[*index])),
            Source::Cut(_) => None,
        });
        let origins: std::collections::BTreeMap<usize, Origin> = given.collect();
        let mut literals = Vec::new();
        for origin in origins.values() {
            if let Origin::Held(formula) = origin {
                literals.push(!self.clauses.literal(self.terms, *formula));
            }
        }
        self.clauses.add(literals, Warrant::Linear(certificate, origins), Need::Never);
    }

    fn axiom(&mut self, rule: Rule, operands: &[Term]) -> Option<Theorem> {
        self.solver.axiom(self.terms, rule, operands)
    }

    /// Adds a rule's clause, to be satisfied. False if there is none, or it is nothing new.
    fn lemma(&mut self, rule: Rule, operands: &[Term]) -> bool {
        self.axiom(rule, operands).is_some_and(|theorem| self.add_theorem(theorem, Need::Always))
    }

    fn add_theorem(&mut self, theorem: Theorem, need: Need) -> bool {
        let formulas = self.solver.clause(theorem).to_vec();
        if formulas.contains(&Term::TRUE) || !self.lemmas.insert(theorem) {
            return false;
        }
        self.trace("lemma", &formulas);
        self.limits.steps = self.limits.steps.saturating_sub(100);
        let literals =
            formulas.iter().map(|each| self.clauses.literal(self.terms, *each)).collect();
        self.clauses.add(literals, Warrant::Proved(theorem), need);
        true
    }

    /// Asks that a formula be decided. False if that is nothing new.
    fn split_on(&mut self, formula: Term) -> bool {
        if self.terms.value(formula).is_some() || !self.split.insert(formula) {
            return false;
        }
        let literal = self.clauses.literal(self.terms, formula);
        self.clauses.add(vec![literal, !literal], Warrant::ExcludedMiddle, Need::Always);
        true
    }

    fn trace(&self, event: &str, formulas: &[Term]) {
        if *TRACES {
            let shown: Vec<String> = formulas.iter().map(|x| show(self.terms, *x, 200)).collect();
            eprintln!("    [{}] {event}: {}", self.limits.steps, shown.join("  or  "));
        }
    }
}
