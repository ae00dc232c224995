//! Proves bounds, equations and congruences about integers that are held in words.
//!
//! Each addition, product, shift and mask is one equation between polynomials. The search goes
//! through them in program order: it bounds each result, proves that the dropped carries which are
//! constant in some samples are always so, and splits on each selection. The goal then follows by
//! rewriting, or by linear programming.

mod bounds;
mod bridges;
mod carries;
mod cases;
mod divisors;
mod equations;
mod facts;
mod fit;
mod goals;
mod guards;
mod ideal;
mod idioms;
mod inequalities;
mod lemmas;
mod links;
mod numerals;
mod operations;
mod pieces;
mod pins;
mod polynomial;
mod powers;
mod products;
mod reduction;
mod relaxation;
mod samples;
mod segments;
mod signs;
mod simplex;
mod survey;
mod system;
mod unbounded;

pub use fit::{Fit, fit};
pub use goals::prove;
pub use numerals::has_numerals;

use crate::{Effort, Model, Solver, Unproved, show};
use bridges::Bridge;
use cases::Case;
use cycloid_kernel::{Op, Rule, Term, Terms, Theorem};
use dashu_int::IBig;
use facts::{Claim, Fact, FactId, Proved, Reason};
use polynomial::{Monomial, Polynomial, Var};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use survey::Survey;
use system::{Group, Variable};

static TRACES: LazyLock<bool> = LazyLock::new(|| std::env::var_os("CYCLOID_TRACE_LIMBS").is_some());

const SAMPLES: u64 = 40;
/// With fewer variables than this, more effort costs little.
const FEW_VARIABLES: usize = 200;
/// So many more are tried for a counterexample, as far as `SAMPLING_STEPS` go.
const MORE_SAMPLES: u64 = 20_000;
const SAMPLING_STEPS: usize = 1_500_000;
/// In about the multiplications of coefficients: so many, and so many more for each variable.
const BASE_STEPS: usize = 1_500_000;
const STEPS_PER_VARIABLE: usize = 4_000;

/// Why work on a case ends early.
enum Stop {
    /// Its assumptions give this fact, which is false.
    Absurd(FactId),
    OutOfSteps,
}

type Outcome<T = ()> = Result<T, Stop>;

struct Prover<'a> {
    solver: &'a mut Solver,
    terms: &'a mut Terms,
    /// What is left of them.
    steps: usize,
    variables: Vec<Variable>,
    by_number: FxHashMap<Term, Var>,
    groups: Vec<Group>,
    /// The groups that each condition selects for.
    choices: FxHashMap<Term, Vec<usize>>,
    /// What is split on when all else fails, the last first.
    conditions: Vec<Term>,
    /// Whether inequalities may be multiplied together, which is the last resort.
    multiplies: bool,
    /// Whether some inputs are integers, and not words.
    is_unbounded: bool,
    /// False if the bounds of numerals were left out, so that products are of no use.
    knows_bounds: bool,
    /// How many monomials a product may have that no fact has.
    novelty: usize,
    aliases: signs::Aliases,
    /// The quotients whose divisor is not a constant, each with that divisor.
    ratios: Vec<(Term, Term)>,
    /// How many levels deep an inequality may branch.
    branching: u32,
    lemmas: Vec<lemmas::Lemma>,
    facts: Vec<Fact>,
    claims: FxHashMap<Term, Option<Claim>>,
    scalings: FxHashMap<(FactId, Monomial), FactId>,
    products: FxHashMap<[FactId; 2], FactId>,
    /// By the bounds of its variables and a side, that of a monomial.
    extremes: FxHashMap<(Vec<Option<FactId>>, bool), Option<FactId>>,
    proved: FxHashMap<FactId, Proved>,
    /// The bounds that the facts alone give, within which inputs are drawn.
    ranges: Vec<[Option<bounds::Bound>; 2]>,
    /// The comparisons among the facts, which samples are made to meet.
    assumed: Vec<Claim>,
    samples: Vec<Vec<IBig>>,
    case: Case,
}

/// Runs the engine once. As [`prove`], but the clause may deny the bridges too.
fn prove_with(
    solver: &mut Solver,
    terms: &mut Terms,
    (facts, bridges): (&[Term], &[Bridge]),
    goal: Term,
    effort: Effort,
) -> Result<Theorem, Unproved> {
    let all = [facts, &[terms.not(goal)]].concat();
    let mut prover =
        Prover::new(solver, terms, (facts, bridges), goal).ok_or_else(Unproved::default)?;
    prover.knows_bounds = effort != Effort::Quick;
    let steps = BASE_STEPS + STEPS_PER_VARIABLE * prover.variables.len();
    prover.steps = if effort == Effort::Full { steps } else { steps / 4 };
    let (outcome, is_hopeless) = match prover.start(facts, goal) {
        Ok(true) => (prover.search(goal), false),
        outcome => (outcome.map(drop), true),
    };
    prover.trace(if matches!(outcome, Err(Stop::Absurd(_))) { "found" } else { "not found" }, goal);
    if let Err(Stop::Absurd(absurdity)) = outcome {
        return prover.conclude(absurdity, goal).ok_or_else(Unproved::default);
    }
    let is_brief = is_hopeless || effort != Effort::Full || prover.is_unbounded;
    let count = if is_brief { SAMPLES } else { MORE_SAMPLES };
    Err(Unproved { model: prover.counterexample(facts, &all, count) })
}

/// The false fact, if that is what stopped some work.
fn absurdity(outcome: Outcome) -> Outcome<Option<FactId>> {
    match outcome {
        Err(Stop::Absurd(fact)) => Ok(Some(fact)),
        other => other.map(|()| None),
    }
}

impl<'a> Prover<'a> {
    fn new(
        solver: &'a mut Solver,
        terms: &'a mut Terms,
        (facts, bridges): (&[Term], &[Bridge]),
        goal: Term,
    ) -> Option<Self> {
        let lemmas = lemmas::lemmas(terms, facts, goal);
        let facts: &[Term] =
            &facts.iter().copied().chain(lemmas.iter().map(|x| x.formula)).collect::<Vec<_>>();
        let Survey {
            solver, terms, definitions, defined, conditions, aliases, sign_splits, ..
        } = Survey::of(solver, terms, (facts, bridges), goal)?;
        let mut prover = Prover {
            solver,
            terms,
            steps: 0,
            variables: Vec::new(),
            by_number: FxHashMap::default(),
            groups: Vec::new(),
            choices: FxHashMap::default(),
            conditions: conditions.into_iter().collect(),
            multiplies: false,
            is_unbounded: false,
            knows_bounds: true,
            novelty: 0,
            aliases,
            ratios: Vec::new(),
            branching: inequalities::MAX_BRANCHING,
            lemmas,
            facts: Vec::new(),
            claims: FxHashMap::default(),
            scalings: FxHashMap::default(),
            products: FxHashMap::default(),
            extremes: FxHashMap::default(),
            proved: FxHashMap::default(),
            ranges: Vec::new(),
            assumed: Vec::new(),
            samples: Vec::new(),
            case: Case::default(),
        };
        prover.arrange(&definitions, &defined);
        prover.bound_signed(&sign_splits).ok()?;
        for formula in [facts, &prover.conditions].concat() {
            prover.variables_in(formula);
        }
        prover.mark_needed(goal);
        let is_integer = |x: &Variable| {
            matches!(prover.terms.op(x.number), Op::Symbol(_) | Op::Power | Op::Apply(_))
                && matches!(prover.groups[x.group].kind, system::Kind::Input)
        };
        prover.is_unbounded = prover.variables.iter().any(is_integer);
        Some(prover)
    }

    /// Notes the groups that the goal depends on.
    fn mark_needed(&mut self, goal: Term) {
        let aims = self.lemmas.iter().filter(|lemma| lemma.is_aim).map(|lemma| lemma.formula);
        let aims = Vec::from_iter(aims.chain([goal]));
        let mut pending = Vec::from_iter(aims.into_iter().flat_map(|aim| self.variables_in(aim)));
        while let Some(var) = pending.pop() {
            let group = self.variables[var as usize].group;
            if !std::mem::replace(&mut self.groups[group].is_needed, true) {
                pending.extend(&self.groups[group].inputs);
            }
        }
    }

    /// Assumes the facts and draws the samples. False if one of them breaks the goal.
    fn start(&mut self, facts: &[Term], goal: Term) -> Outcome<bool> {
        let truth = self.stated(Term::TRUE, Reason::Assumed);
        self.admit(truth, false)?;
        for fact in facts {
            let fact = self.stated(*fact, Reason::Assumed);
            self.admit(fact, false)?;
        }
        self.narrow_inputs()?;
        self.admit_ratios()?;
        self.ranges = self.case.bounds.clone();
        self.assumed = self.comparisons();
        let is_cheap = self.variables.len() < FEW_VARIABLES && !self.is_unbounded;
        for seed in 0..if is_cheap { 3 * SAMPLES } else { SAMPLES } {
            let values = self.sample(seed)?;
            if facts.iter().all(|fact| self.holds(*fact, &values)) && self.meets_lemmas(&values) {
                if !self.holds(goal, &values) {
                    return Ok(false);
                }
                self.case.samples.push(self.samples.len());
                self.samples.push(values);
            }
        }
        self.find_masks();
        Ok(true)
    }

    fn search(&mut self, goal: Term) -> Outcome {
        let denial = self.terms.not(goal);
        let denial = self.stated(denial, Reason::Assumed);
        self.admit(denial, true)?;
        let (start, steps) = (self.case.clone(), self.steps);
        let multiplies_unknowns = self.facts.iter().any(|fact| !fact.claim.value.is_linear());
        let has_room = !self.ratios.is_empty()
            || start.constraints.iter().any(|x| !self.facts[*x].claim.is_equation);
        if self.is_unbounded {
            self.steps *= 2;
            return self.refute(cases::MAX_UNBOUNDED_GUESSES);
        }
        self.multiplies =
            multiplies_unknowns && has_room && self.variables.len() < FEW_VARIABLES / 4;
        self.steps <<= 2 * usize::from(self.multiplies);
        match self.refute(cases::MAX_GUESSES) {
            Ok(()) | Err(Stop::OutOfSteps) if multiplies_unknowns && has_room => {}
            outcome => return outcome,
        }
        (self.case, self.steps, self.multiplies) = (start, steps, !self.multiplies);
        self.refute(cases::MAX_GUESSES)
    }

    fn conclude(&mut self, absurdity: FactId, goal: Term) -> Option<Theorem> {
        let theorem = self.justify(absurdity);
        self.trace(if theorem.is_some() { "checked" } else { "the kernel refused" }, goal);
        let mut clause = self.solver.clause(theorem?).to_vec();
        if clause.contains(&goal) {
            return theorem;
        }
        clause.push(goal);
        self.solver.derive(self.terms, Rule::Resolve, &[theorem?], &clause)
    }

    /// `all` ends with the denial of the goal.
    fn counterexample(&mut self, facts: &[Term], all: &[Term], count: u64) -> Option<Model> {
        self.steps = SAMPLING_STEPS;
        for seed in 0..count {
            let values = self.sample(seed).ok()?;
            if all.last().into_iter().chain(facts).all(|formula| self.holds(*formula, &values))
                && self.meets_lemmas(&values)
            {
                return self.confirmed(&values, all);
            }
        }
        None
    }

    fn spend(&mut self, steps: usize) -> Outcome {
        self.steps = self.steps.checked_sub(steps).ok_or(Stop::OutOfSteps)?;
        Ok(())
    }

    fn trace(&self, event: &str, term: Term) {
        if *TRACES {
            eprintln!("    [{}] {event}: {}", self.steps, show(self.terms, term, 200));
        }
    }

    fn trace_polynomial(&mut self, event: &str, polynomial: &Polynomial) {
        if *TRACES {
            let latest = polynomial.0.iter().rev().take(4).map(|(x, k)| (x.clone(), k.clone()));
            let term = self.term(&Polynomial(latest.collect()));
            self.trace(&format!("{event} {:?}", polynomial.0.keys().next_back()), term);
        }
    }
}
