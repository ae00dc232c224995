//! Runs the definitions on inputs near the edges, to guess what is constant and to find faults.

use super::facts::Claim;
use super::polynomial::{Polynomial, Var};
use super::system::Kind;
use super::{Outcome, Prover};
use crate::shapes::is_gate;
use crate::simulate::{Sample, Simulation};
use crate::{Model, Value};
use cycloid_kernel::{Op, Term, power_of_two};
use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest, DivEuclid, RemEuclid};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

/// An input with no bound is drawn from this many bits.
const UNBOUNDED_BITS: u32 = 70;

/// How one sample's inputs are drawn: the odds, in eighths, that a word is at an edge.
#[derive(Clone, Copy)]
enum Style {
    Top,
    Mixed(u8),
}

fn word(random: &mut Rng, edges: u8) -> u64 {
    match random.u8(..12) {
        _ if random.u8(..8) >= edges => random.u64(..),
        0..3 => 0,
        3..7 => u64::MAX,
        7 => random.u64(..40),
        8 => !random.u64(..40),
        9 => (1 << 63) - random.u64(..2),
        10 => 1 << random.u32(..64),
        _ => u64::MAX.rotate_left(1) << random.u32(..64) >> random.u32(..64),
    }
}

/// A number from zero to `most`.
fn draw(random: &mut Rng, style: Style, most: &IBig) -> IBig {
    let Style::Mixed(edges) = style else {
        return (most - IBig::from(random.u8(..64).saturating_sub(40))).max(IBig::ZERO);
    };
    let words = (0..most.bit_len().div_ceil(64)).map(|_| word(random, edges));
    let bits = words.fold(IBig::ZERO, |high, word| (high << 64) + word);
    let bits = bits & (power_of_two(most.bit_len() as u32) - IBig::ONE);
    match random.u8(..16) {
        0 if edges > 0 => IBig::from(random.u8(..3)).min(most.clone()),
        1 | 2 if edges > 0 => most.clone(),
        3 if edges > 0 => most >> 1,
        _ if bits > *most => bits - most - IBig::ONE,
        4..7 => most - bits,
        _ => bits,
    }
}

impl Prover<'_> {
    /// The value of every variable, on one input that is within the bounds.
    pub(super) fn sample(&mut self, seed: u64) -> Outcome<Vec<IBig>> {
        let values = self.run(seed, &BTreeMap::new())?;
        let mended: BTreeMap<Var, IBig> =
            self.assumed.iter().filter_map(|x| self.mend(x, &values)).collect();
        if mended.is_empty() { Ok(values) } else { self.run(seed, &mended) }
    }

    /// An input, and the value for it that would make an equation hold.
    fn mend(&self, claim: &Claim, values: &[IBig]) -> Option<(Var, IBig)> {
        claim.value.multiples().rev().filter(|_| claim.is_equation).find_map(|(monomial, k)| {
            let &[var] = &monomial[..] else { return None };
            let kind = &self.groups[self.variables[var as usize].group].kind;
            let value = values.get(var as usize)? - claim.value.value(values) / k;
            let [low, high] = self.ranges.get(var as usize)?;
            let fits =
                low.iter().all(|x| x.value <= value) && high.iter().all(|x| value <= x.value);
            (matches!(kind, Kind::Input) && k.abs().is_one() && fits).then_some((var, value))
        })
    }

    fn run(&mut self, seed: u64, mended: &BTreeMap<Var, IBig>) -> Outcome<Vec<IBig>> {
        self.spend(self.variables.len() / 2)?;
        let (random, mut values) = (&mut Rng::with_seed(seed), Vec::new());
        for group in 0..self.groups.len() {
            let style = match seed % 8 {
                0 => Style::Mixed(0),
                1 => Style::Top,
                2 if random.bool() => Style::Top,
                3 => Style::Mixed(5),
                _ => Style::Mixed(8),
            };
            let mut outputs = self.outputs(group, &values, random, style);
            if let Some(value) = mended.get(&self.groups[group].outputs[0]) {
                outputs[0] = value.clone();
            }
            values.extend(outputs.into_iter().rev());
        }
        Ok(values)
    }

    fn outputs(
        &mut self,
        group: usize,
        values: &[IBig],
        random: &mut Rng,
        style: Style,
    ) -> Vec<IBig> {
        let outputs = &self.groups[group].outputs;
        match self.groups[group].kind.clone() {
            Kind::Input => outputs.iter().map(|var| self.input(*var, random, style)).collect(),
            Kind::Digits(equation) | Kind::Division(equation, _) => {
                let is_signed = matches!(self.groups[group].kind, Kind::Digits(_))
                    && *self.terms.op(self.variables[outputs[0] as usize].number) == Op::Sum;
                digits(&self.value(equation), outputs, values, is_signed)
            }
            Kind::Choice { condition, arms } => {
                vec![arms[usize::from(self.holds(condition, values))].1.value(values)]
            }
            Kind::Gate { gate, inputs } => {
                let is_and = *self.terms.op(gate) == Op::And;
                let inputs = inputs.iter().map(|input| input.value(values));
                Vec::from_iter(inputs.reduce(|a, b| if is_and { a & b } else { a | b }))
            }
            Kind::Ratio(parts) => {
                let (dividend, divisor) = (parts[0].value(values), parts[1].value(values));
                vec![if divisor.is_zero() { divisor } else { dividend.div_euclid(divisor) }]
            }
            Kind::Truth(formula) => vec![self.holds(formula, values).into()],
        }
    }

    fn input(&self, var: Var, random: &mut Rng, style: Style) -> IBig {
        let reach = power_of_two(UNBOUNDED_BITS);
        let range = self.ranges.get(var as usize).cloned().unwrap_or_default();
        let [low, high] = range.map(|bound| Some(bound?.value));
        let low = low.unwrap_or_else(|| high.clone().unwrap_or(&reach >> 1) - &reach);
        draw(random, style, &high.map_or(reach, |high| high - &low)) + low
    }

    pub(super) fn holds(&mut self, formula: Term, values: &[IBig]) -> bool {
        if let Some(claim) = self.claim(formula) {
            return claim.holds(values);
        } else if self.terms.is_negation(formula) {
            let atom = self.terms.not(formula);
            return !self.holds(atom, values);
        } else if !is_gate(self.terms, formula) {
            return true;
        }
        let operands = self.terms.operands(formula).to_vec();
        let inputs: Vec<_> = operands.into_iter().map(|x| Some(self.holds(x, values))).collect();
        super::cases::gate_value(self.terms.op(formula), &inputs) == Some(true)
    }

    /// The first few values that a polynomial takes in this case's samples.
    pub(super) fn sampled(&self, polynomial: &Polynomial) -> BTreeSet<IBig> {
        let mut found = BTreeSet::new();
        for sample in &self.case.samples {
            found.insert(polynomial.value(&self.samples[*sample]));
            if found.len() > 2 {
                break;
            }
        }
        found
    }

    /// The symbols' values in a sample, if with them the formulas do all hold.
    pub(super) fn confirmed(&self, values: &[IBig], formulas: &[Term]) -> Option<Model> {
        let mut fixed = Model::default();
        for (variable, value) in self.variables.iter().zip(values) {
            let (mut term, mut value) = (variable.number, value.clone());
            while let (op @ (Op::Unsigned | Op::Slice { .. }), &[of]) =
                (self.terms.op(term), self.terms.operands(term))
            {
                (term, value) =
                    (of, value << if let Op::Slice { low } = op { *low as usize } else { 0 });
            }
            if let Op::Symbol(_) = self.terms.op(term) {
                let known = fixed.number(term).cloned().unwrap_or_default();
                fixed.values.insert(term, Value::Number(known | value));
            }
        }
        let mut simulation = Simulation::new(vec![Sample { seed: 0, fixed: fixed.clone() }]);
        simulation.run(self.terms, formulas);
        let all_hold = formulas.iter().all(|formula| simulation.holds(*formula, 0));
        (all_hold && !simulation.has_guessed(0)).then_some(fixed)
    }
}

/// Solves an equation for outputs whose weights each divide the next.
fn digits(equation: &Polynomial, outputs: &[Var], values: &[IBig], is_signed: bool) -> Vec<IBig> {
    let weights: Vec<IBig> = outputs.iter().map(|var| equation.coefficient(&[*var])).collect();
    let mut rest = -equation.value(values);
    let digits = weights.iter().enumerate().map(|(index, weight)| {
        let mut digit = (&rest).div_euclid(weight);
        if let Some(next) = weights.get(index + 1) {
            let base = (next / weight).abs().max(IBig::ONE);
            let offset = if is_signed { &base >> 1 } else { IBig::ZERO };
            digit = IBig::from((digit + &offset).rem_euclid(base)) - offset;
        }
        rest -= weight * &digit;
        digit
    });
    digits.collect()
}
