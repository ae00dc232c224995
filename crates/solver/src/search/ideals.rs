//! Finds the elements of rings that the equations on the trail make equal.

use super::Query;
use super::clauses::Need;
use crate::Model;
use crate::rings::{Expansion, Ideal, defined_by, is_high_power, lift};
use crate::simulate::{Sample, Simulation};
use crate::wiring::whole;
use cycloid_kernel::{Op, Polynomial, Ring, RingOp, Rule, Term, Terms, Theorem};
use dashu_int::UBig;
use dashu_int::ops::UnsignedAbs;
use std::collections::BTreeMap;

/// High powers of one base are related if their exponents differ by no more.
const MAX_EXPONENT_GAP: u8 = 16;
const MAX_ATTEMPTS_TO_REFUTE: u32 = 4;
const FUEL_TO_SOLVE: u64 = 100_000;

impl Query<'_> {
    pub(super) fn live_rings(&self) -> Vec<Ring> {
        let operations = self.elements.outline.rings.iter();
        operations.filter_map(|operation| self.terms.ring_of(*operation).cloned()).collect()
    }

    /// An integer's remainder by a ring's modulus is the number in an element.
    pub(super) fn lift_remainders(&mut self) -> bool {
        let mut progress = false;
        for ring in self.live_rings().into_iter().filter(|ring| !ring.binary) {
            let modulus = self.terms.int(ring.size());
            for quotient in self.elements.outline.quotients.clone() {
                if let &[dividend, divisor] = self.terms.operands(quotient)
                    && divisor == modulus
                    && let Some((element, frontier)) = lift(self.terms, &ring, dividend)
                {
                    let rule = Rule::Ring { ring: Box::new(ring.clone()), equations: 0 };
                    progress |= self.lemma(rule, &[&[element, dividend], &frontier[..]].concat());
                }
            }
        }
        progress
    }

    pub(super) fn compare_elements(&mut self, completes: bool) -> bool {
        self.rewrite_variables()
            || self.live_rings().iter().any(|ring| self.compare_in(ring, completes))
    }

    /// The sides of the equations on the trail, but for those that have a simpler form.
    fn equations(&mut self) -> Vec<[Term; 2]> {
        let mut equations = Vec::new();
        for formula in self.clauses.held() {
            if let (Op::Equal, &[a, b]) = (self.terms.op(formula), self.terms.operands(formula))
                && (self.elements.live.contains(&formula) || !self.has_rings(formula))
            {
                equations.push([a, b]);
            }
        }
        equations
    }

    /// Says what a variable is, where it is cut from one side of an equation, or computed from one.
    fn rewrite_variables(&mut self) -> bool {
        let (equations, mut progress) = (self.equations(), false);
        for variable in self.elements.outline.variables.clone() {
            let terms = &*self.terms;
            let wholes: Vec<Term> =
                terms.pieces(variable).iter().map(|x| whole(terms, *x)).collect();
            let is_computed = |x: &&Term| matches!(terms.op(**x), Op::Apply(_) | Op::Ring(..));
            let arguments = wholes.iter().filter(is_computed).flat_map(|x| terms.operands(*x));
            let arguments: Vec<Term> = arguments.flat_map(|x| terms.pieces(*x)).collect();
            let mut pairs = BTreeMap::new();
            for [from, to] in equations.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
                let is_cut = from != variable && wholes.contains(&from);
                let is_argument =
                    terms.ring_of(from).is_some() && from > to && arguments.contains(&from);
                if (is_cut || is_argument) && terms.value(from).is_none() {
                    pairs.entry(from).or_insert(to);
                }
            }
            if !pairs.is_empty() {
                let pairs = pairs.into_iter().flat_map(|(from, to)| [from, to]);
                let operands: Vec<Term> = [variable].into_iter().chain(pairs).collect();
                progress |= self.lemma(Rule::Rewrite, &operands);
            }
        }
        progress
    }

    /// Those that bear on a ring's elements.
    fn equations_in(&mut self, ring: &Ring) -> Vec<[Term; 2]> {
        let (mut waiting, mut taken) = (self.equations(), Vec::new());
        let mut variables = self.elements.outline.variables.clone();
        loop {
            let (terms, count) = (&mut *self.terms, taken.len());
            waiting.retain(|&sides| {
                let bits = sides.map(|side| bits_of(terms, ring, side));
                let is_own = |x: &Term| terms.ring_of(*x) == Some(ring) || variables.contains(x);
                let bears = bits.iter().flatten().any(is_own);
                if bears {
                    variables.extend(bits.iter().flatten().filter(|x| terms.value(**x).is_none()));
                    taken.push(sides);
                }
                !bears
            });
            if taken.len() == count {
                return taken;
            }
        }
    }

    /// Each high power is a small multiple of the next lower one of its base.
    fn relate_powers(&mut self, ring: &Ring) -> Vec<[Term; 2]> {
        let terms = &*self.terms;
        let variables = self.elements.outline.variables.iter().copied();
        let powers =
            variables.filter(|x| is_high_power(terms, *x) && terms.ring_of(*x) == Some(ring));
        let by_base: BTreeMap<(Term, UBig), Term> = (powers.filter_map(|power| {
            let &[base, exponent] = terms.operands(power) else { return None };
            Some(((base, terms.value(exponent)?.as_ubig()?.clone()), power))
        }))
        .collect();
        let mut equations = Vec::new();
        for (((base, low), lower), ((other, high), higher)) in
            by_base.iter().zip(by_base.iter().skip(1))
        {
            if base == other && high - low <= UBig::from(MAX_EXPONENT_GAP) {
                let gap = self.terms.bits(8, high - low);
                let step = self.terms.in_ring(ring, RingOp::Pow, *base, gap);
                let sides = [*higher, self.terms.in_ring(ring, RingOp::Mul, *lower, step)];
                let rule = Rule::Ring { ring: Box::new(ring.clone()), equations: 0 };
                self.lemma(rule, &[sides[0], sides[1], *base]);
                equations.push(sides);
            }
        }
        equations
    }

    fn compare_in(&mut self, ring: &Ring, completes: bool) -> bool {
        let mut equations = self.equations_in(ring);
        if equations.is_empty() {
            return false;
        }
        equations.extend(self.relate_powers(ring));
        let results = self.elements.outline.results.iter().copied();
        let results: Vec<Term> = results.filter(|x| self.terms.ring_of(*x) == Some(ring)).collect();
        if !self.elements.compared.insert((equations.clone(), results.clone(), completes)) {
            return false;
        }
        let defined = equations.iter().filter_map(|sides| defined_by(self.terms, ring, *sides));
        let mut defined: Vec<Term> = defined.collect();
        defined.sort_unstable();
        let expansions = &mut self.elements.expansions;
        let place = expansions.iter().position(|x| x.ring == *ring && x.defined == defined);
        let mut expansion =
            place.map_or_else(|| Expansion::new(ring.clone()), |place| expansions.remove(place));
        expansion.defined = defined;
        // Half is kept for other cases.
        let mut fuel = self.elements.fuel / 2;
        self.elements.fuel -= fuel;
        let mut ideal = Ideal::new(&mut expansion, &mut fuel);
        ideal.assume(self.terms, &equations);
        let mut lemmas = self.equalities(&mut ideal, ring, &results);
        while completes && lemmas.is_empty() && ideal.grow() {
            lemmas = self.equalities(&mut ideal, ring, &results);
        }
        self.elements.fuel += fuel;
        self.elements.expansions.push(expansion);
        lemmas.into_iter().filter(|lemma| self.add_theorem(*lemma, Need::Always)).count() > 0
    }

    /// Whether the facts hold and the goal fails, once the equations between elements are solved.
    pub(super) fn has_counterexample(&mut self) -> bool {
        self.elements.attempts_to_refute += 1;
        let is_due = self.elements.attempts_to_refute <= MAX_ATTEMPTS_TO_REFUTE;
        let Some(mut fixed) = self.candidate.model(self.terms).filter(|_| is_due) else {
            return false;
        };
        self.solve_elements(&mut fixed);
        let formulas = [&self.assumed[..], &self.waiting].concat();
        let mut simulation = Simulation::new(vec![Sample { seed: 0, fixed }]);
        simulation.run(self.terms, &formulas);
        !simulation.has_guessed(0) && formulas.iter().all(|formula| simulation.holds(*formula, 0))
    }

    /// Gives elements values that meet the equations between them, of which arithmetic knows nothing.
    pub(super) fn solve_elements(&mut self, model: &mut Model) {
        for ring in self.live_rings() {
            let (equations, mut fuel) = (self.equations_in(&ring), FUEL_TO_SOLVE);
            for (variable, value) in Expansion::new(ring).solve(self.terms, &equations, &mut fuel) {
                model.set_bits(self.terms, variable, value.into());
            }
        }
    }

    /// Proves results equal to constants and to each other, where that is not on the trail yet.
    fn equalities(&mut self, ideal: &mut Ideal, ring: &Ring, results: &[Term]) -> Vec<Theorem> {
        let [zero, one] = [0, 1].map(|value| self.terms.bits(ring.bits(), value));
        if ideal.remainder(self.terms, one) == Some(Polynomial::default()) {
            return ideal.prove(self.solver, self.terms, [one, zero]).into_iter().collect();
        }
        let (mut firsts, mut lemmas) = (BTreeMap::new(), Vec::new());
        for &result in results {
            let Some(Polynomial(remainder)) = ideal.remainder(self.terms, result) else { continue };
            let first = match remainder.last_key_value() {
                None => zero,
                Some((monomial, value)) if monomial.is_empty() => {
                    self.terms.bits(ring.bits(), value.clone())
                }
                _ => *firsts.entry(remainder).or_insert(result),
            };
            let same = self.terms.equal(result, first);
            if same != Term::TRUE && self.clauses.truth(same) != Some(true) {
                lemmas.extend(ideal.prove(self.solver, self.terms, [result, first]));
            }
        }
        lemmas
    }
}

/// The bits that a side of an equation is, or is the number in. Of a congruence by the ring's own
/// modulus, those of every number in it.
fn bits_of(terms: &mut Terms, ring: &Ring, side: Term) -> Vec<Term> {
    if terms.width(side) > 0 {
        return vec![terms.without_leading_zeros(side)];
    }
    let is_open = |term| match terms.op(term) {
        Op::Sum | Op::Product => has_multiple_of_modulus(terms, ring, side),
        other => *other == Op::Unsigned,
    };
    let numbers = terms.subterms(&[side], |term| is_open(term) && !ring.binary).into_iter();
    numbers.filter(|x| *terms.op(*x) == Op::Unsigned).map(|x| terms.operands(x)[0]).collect()
}

/// Whether a fact says that two integers are congruent in a ring.
pub(super) fn is_congruence(terms: &Terms, ring: &Ring, fact: Term) -> bool {
    let mut sides = terms.operands(fact).iter();
    *terms.op(fact) == Op::Equal && sides.any(|side| has_multiple_of_modulus(terms, ring, *side))
}

fn has_multiple_of_modulus(terms: &Terms, ring: &Ring, sum: Term) -> bool {
    let is_modulus = |x: &Term| terms.value(*x).is_some_and(|x| x.unsigned_abs() == ring.modulus);
    *terms.op(sum) == Op::Sum && terms.operands(sum).iter().any(is_modulus)
}
