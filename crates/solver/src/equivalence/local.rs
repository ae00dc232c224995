//! Proves that two terms are equal by looking only at where they differ.

use super::Engine;
use super::claims::Claim;
use super::region::Through::{self, Differences, HeavyDifferences, Shared};
use super::region::{Region, is_input};
use super::scope::Scope;
use super::sweep::Pass;
use crate::sat::{Assignment, Outcome, Query, prove_clause};
use crate::simulate::Simulation;
use crate::wiring::{unsliced, whole};
use crate::{Effort, Model, Value};
use cycloid_kernel::{Op, Shape, Term, Theorem};
use rustc_hash::FxHashSet;

/// How a region grows: by how many layers, and through what.
const GROWTH: [(usize, Through); 13] = [
    (3, Differences),
    (3, Differences),
    (3, HeavyDifferences),
    (1, Shared),
    (10, Differences),
    (6, HeavyDifferences),
    (1, Shared),
    (50, Differences),
    (2, Shared),
    (50, HeavyDifferences),
    (4, Shared),
    (8, Shared),
    (200, Shared),
];
/// Enough where two circuits are nearly the same. If they are not, arithmetic is asked first.
const STEPS_BEFORE_ARITHMETIC: u64 = 400_000;
const MAX_FACTS_IN_QUERY: usize = 16;

#[derive(Clone, Copy)]
struct Limits {
    /// How much of `GROWTH` is used.
    rounds: usize,
    gates: usize,
    steps: u64,
}

impl Limits {
    fn of(pass: Pass, is_constant: bool) -> Limits {
        match pass {
            // A constant shares nothing that could bound the region, and is often just a rare value missed.
            Pass::Glance | Pass::Across if is_constant => {
                Limits { rounds: 2, gates: 4_000, steps: 0 }
            }
            Pass::Everywhere | Pass::UnderFacts if is_constant => {
                Limits { rounds: 7, gates: 10_000, steps: 2_000_000 }
            }
            Pass::Glance => Limits { rounds: 9, gates: 100_000, steps: 0 },
            Pass::Across => Limits { rounds: 9, gates: 100_000, steps: 25_000_000 },
            Pass::Everywhere | Pass::UnderFacts => {
                Limits { rounds: 11, gates: 100_000, steps: 25_000_000 }
            }
            Pass::Final => Limits { rounds: GROWTH.len(), gates: 300_000, steps: 60_000_000 },
        }
    }
}

impl Engine<'_> {
    pub(super) fn prove_pair(
        &mut self,
        scope: &Scope,
        simulation: &mut Simulation,
        pair: [Term; 2],
        pass: Pass,
    ) -> Option<Claim> {
        let formula = self.terms.equal(pair[0], pair[1]);
        if formula == Term::TRUE {
            return Some(Claim::assumed(formula));
        }
        if let Some(claim) = self.by_cases_of_guard(scope, formula, pair) {
            return Some(claim);
        }
        if let Some(wider) = self.widened(simulation, pair) {
            let equality = self.terms.equal(wider[0], wider[1]);
            if let Some(claim) = self.attempt(scope, simulation, equality, wider, pass) {
                let words = pair.map(|side| whole(self.terms, side));
                self.link_to_quotient(words, claim);
                if equality == formula {
                    return Some(claim);
                }
                let shape = Shape { frontier: &words, spellings: &[] };
                return self.blast(formula, &[claim], shape, STEPS_BEFORE_ARITHMETIC).ok();
            }
        }
        self.attempt(scope, simulation, formula, pair, pass)
            .or_else(|| self.by_cases_of_pair(scope, formula, pair, pass))
    }

    /// The longest slices of the same two words that also agree, so that one proof serves for many.
    fn widened(&mut self, simulation: &Simulation, pair: [Term; 2]) -> Option<[Term; 2]> {
        let [(a, a_low), (b, b_low)] = pair.map(|side| unsliced(self.terms, side));
        if [a, b] == pair
            || a == b
            || self.terms.width(b) <= 8
            || self.terms.value(b).is_some()
            || *self.terms.op(b) == Op::Join
        {
            return None;
        }
        let agree = |x, y| {
            simulation.slice_signature(a, x, 1, false) == simulation.slice_signature(b, y, 1, false)
        };
        let below = (1..=a_low.min(b_low))
            .take_while(|down| agree(a_low - down, b_low - down))
            .count() as u32;
        let room = (self.terms.width(a) - a_low).min(self.terms.width(b) - b_low);
        let width = below + (0..room).take_while(|up| agree(a_low + up, b_low + up)).count() as u32;
        if width < self.terms.width(pair[0]) {
            return None;
        }
        let wider =
            [(a, a_low), (b, b_low)].map(|(word, low)| self.terms.slice(word, low - below, width));
        Some(self.with_whole_quotient(simulation, wider).unwrap_or(wider))
    }

    /// Tries a formula that has not yet failed with as much effort.
    fn attempt(
        &mut self,
        scope: &Scope,
        simulation: &mut Simulation,
        formula: Term,
        sides: [Term; 2],
        pass: Pass,
    ) -> Option<Claim> {
        let facts = if pass >= Pass::UnderFacts { &scope.facts[..] } else { &[] };
        match self.state().attempts.get(&formula) {
            Some(Ok(claim)) => return Some(*claim),
            Some(Err(tried)) if facts.is_empty() && *tried >= pass.min(Pass::Everywhere) => {
                return None;
            }
            _ => {}
        }
        let claim = self
            .by_parts(scope, simulation, formula, sides, pass)
            .or_else(|| self.prove_locally(facts, formula, &sides, pass))
            .or_else(|| self.by_pieces(scope, simulation, formula, pass));
        self.trace(format_args!("{}", if claim.is_some() { "proved" } else { "failed" }), formula);
        if claim.is_none_or(|claim| self.conditions(claim).is_empty()) && self.fuel > 0 {
            self.state().attempts.insert(formula, claim.ok_or(pass));
        }
        claim
    }

    /// By SAT on a growing region, and by arithmetic where that does not serve.
    pub(super) fn prove_locally(
        &mut self,
        facts: &[Claim],
        formula: Term,
        sides: &[Term],
        pass: Pass,
    ) -> Option<Claim> {
        let is_constant = sides.iter().any(|side| self.terms.value(*side).is_some());
        let limits = Limits::of(pass, is_constant);
        self.stuck.retain(|term| !sides.contains(term));
        let mut region =
            Region::new(self.terms, &self.solver.equivalence, formula, sides, limits.gates);
        let (mut unused, mut used, mut has_asked) = (facts.to_vec(), Vec::new(), false);
        for (round, (layers, through)) in GROWTH.into_iter().enumerate().take(limits.rounds) {
            if through != Differences && region.differences().any(|term| self.stuck.contains(&term))
            {
                self.stuck.extend(sides.first());
                return None;
            }
            if through == HeavyDifferences && self.link_halves(&region) {
                return self.prove_locally(facts, formula, sides, pass);
            }
            if through == HeavyDifferences
                && pass < Pass::Final
                && !region.has_heavy_match(self.terms)
            {
                continue;
            }
            let has_grown = region.grow(self.terms, layers, through, &self.stuck);
            if !self.take_facts(&mut region, &mut unused, &mut used) && !has_grown && round > 0 {
                continue;
            }
            if let Some(quotient) = region.quotient
                && !is_constant
                && !std::mem::replace(&mut has_asked, true)
                && let Some(claim) = self.for_any_dividend(formula, quotient)
            {
                return Some(claim);
            }
            match self.query(facts, &used, formula, &region, limits.steps) {
                Ok(claim) => return Some(claim),
                Err(Some(assignment))
                    if region.frontier.iter().all(|term| is_input(self.terms, *term)) =>
                {
                    self.remember_sample(self.model(&region.frontier, &assignment));
                    return None;
                }
                Err(Some(_)) => {}
                Err(None) => {
                    self.trace(format_args!("{} gates are too hard", region.gates), formula);
                    self.is_undecided |= !is_constant;
                    self.stuck.extend(sides.first().filter(|_| !is_constant));
                    self.spend(limits.steps);
                    return None;
                }
            }
        }
        let is_hopeless =
            pass < Pass::Final && self.long_shots == 0 || is_constant && pass <= Pass::Across;
        let may_help =
            region.has_opaque_difference(self.terms) || !facts.is_empty() && region.has_arithmetic;
        let claim = (may_help && !is_hopeless)
            .then(|| self.by_arithmetic(facts, formula, Effort::Quick))?;
        self.long_shots =
            if claim.is_some() { self.long_shots + 1 } else { self.long_shots.saturating_sub(1) };
        claim
    }

    /// Asks about a region as it now stands. SAT is given the facts in `used`, and arithmetic all.
    fn query(
        &mut self,
        facts: &[Claim],
        used: &[Claim],
        formula: Term,
        region: &Region,
        steps: u64,
    ) -> Result<Claim, Option<Assignment>> {
        self.spend(30 * region.gates as u64).ok_or(None)?;
        let mut premises = [used, &region.premises].concat();
        premises.extend(region.frontier.iter().filter_map(|term| self.quotient_bound(*term)));
        let outcome = self.blast(formula, &premises, region.shape(), STEPS_BEFORE_ARITHMETIC);
        if !matches!(outcome, Err(None)) || steps == 0 {
            return outcome;
        }
        if region.has_arithmetic
            && let Some(claim) = self
                .by_arithmetic_in(region, formula)
                .or_else(|| self.by_arithmetic(facts, formula, Effort::Quick))
        {
            return Ok(claim);
        }
        self.spend(steps / 8).ok_or(None)?;
        self.blast(formula, &premises, region.shape(), steps)
    }

    /// By arithmetic that knows nothing of what lies below a region, but for the summands of sums
    /// that have been flattened into it.
    fn by_arithmetic_in(&mut self, region: &Region, formula: Term) -> Option<Claim> {
        let mut opaque = FxHashSet::default();
        for &term in &region.frontier {
            let operands = self.terms.operands(term);
            let is_inside = |x: &Term| region.seen.contains(x) && self.terms.value(*x).is_none();
            if *self.terms.op(term) == Op::Sum && operands.iter().any(is_inside) {
                let pieces = operands.iter().flat_map(|x| self.terms.pieces(*x));
                opaque.extend(pieces.map(|x| whole(self.terms, x)).filter(|x| !is_inside(x)));
            } else {
                opaque.insert(term);
            }
        }
        self.solver.memory.opaque = opaque;
        let claim = self.by_arithmetic(&region.premises, formula, Effort::Moderate);
        self.solver.memory.opaque.clear();
        self.trace(format_args!("arithmetic in the region: {}", claim.is_some()), formula);
        claim
    }

    /// Takes into a region the facts that speak of its terms. Says whether there were any.
    fn take_facts(
        &mut self,
        region: &mut Region,
        unused: &mut Vec<Claim>,
        used: &mut Vec<Claim>,
    ) -> bool {
        let before = used.len();
        let is_relevant = |fact: &mut Claim| {
            let near = self.nearby(fact.formula);
            near.iter()
                .take(12)
                .any(|term| region.seen.contains(term) && self.terms.value(*term).is_none())
        };
        unused.reverse();
        used.extend(unused.extract_if(.., is_relevant).take(MAX_FACTS_IN_QUERY - before));
        unused.reverse();
        used[before..].iter().for_each(|fact| region.add(self.terms, fact.formula));
        used.len() > before && region.grow(self.terms, 2, Differences, &self.stuck)
    }

    /// The error has values for the frontier if some make the formula fail.
    pub(super) fn blast(
        &mut self,
        formula: Term,
        claims: &[Claim],
        shape: Shape,
        steps: u64,
    ) -> Result<Claim, Option<Assignment>> {
        let clause = self.clause_under(formula, claims);
        let premises: Vec<Theorem> = claims.iter().filter_map(|claim| claim.proof).collect();
        // The conditions of what has been proved already need not be looked into again.
        let mut frontier = shape.frontier.to_vec();
        let assumed: Vec<Term> = claims.iter().map(|claim| claim.formula).collect();
        for condition in &clause[1..] {
            if !assumed.contains(&self.terms.not(*condition)) {
                frontier.push(*condition);
            }
        }
        match prove_clause(
            self.solver,
            self.terms,
            Query {
                clause: &clause,
                premises: &premises,
                shape: Shape { frontier: &frontier, ..shape },
                steps,
            },
        ) {
            Outcome::Proved(theorem) => Ok(Claim::proved(formula, theorem)),
            Outcome::Fails(assignment) => Err(Some(assignment)),
            Outcome::Unknown => Err(None),
        }
    }

    fn model(&self, inputs: &[Term], assignment: &Assignment) -> Model {
        let mut model = Model::default();
        for (input, value) in
            inputs.iter().filter_map(|input| Some((*input, assignment.value(*input)?)))
        {
            let &[array, index] = self.terms.operands(input) else {
                model.values.insert(input, Value::Number(value));
                continue;
            };
            if let Value::Bytes(bytes) =
                model.values.entry(array).or_insert(Value::Bytes(Default::default()))
            {
                bytes.extend(self.terms.small_value(index).zip(u8::try_from(value).ok()));
            }
        }
        model
    }
}
