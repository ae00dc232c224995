//! The carries that are left in a sum must be constants, or must cancel each other.

use super::polynomial::{Polynomial, Var};
use super::reduction::{Reduction, Rules};
use super::system::Kind;
use super::{Outcome, Prover};
use dashu_int::IBig;
use dashu_int::ops::Abs;
use std::collections::BTreeSet;

/// So many variables in what is left may turn out not to be constants.
const MAX_FAILED_PINS: usize = 8;
const MAX_RELATIONS: usize = 20;

/// The variables and the sums that were not shown to be constants.
pub type Failed = (BTreeSet<Var>, Vec<Polynomial>);

impl Prover<'_> {
    /// Finds out what it can about the dropped carries that a polynomial depends on.
    pub(super) fn relate(&mut self, polynomial: &Polynomial) -> Outcome<bool> {
        let mut reduction = Reduction::of(polynomial.clone(), IBig::ZERO);
        self.reduce(&mut reduction, &Rules::new())?;
        let mut rest = reduction.rest;
        rest.0.retain(|monomial, _| matches!(monomial[..], [var] if self.is_carry(var)));
        let mut weights: Vec<IBig> = rest.0.values().rev().map(Abs::abs).collect();
        weights.dedup();
        let mut has_learnt = false;
        for weight in weights.iter().take(MAX_RELATIONS) {
            let sum = of_weight(&rest, weight);
            has_learnt |= sum.0.len() > 1 && self.learn_constant(&sum)?;
        }
        Ok(has_learnt)
    }

    fn is_carry(&self, var: Var) -> bool {
        let group = &self.groups[self.variables[var as usize].group];
        !matches!(group.kind, Kind::Input) && group.outputs.last() == Some(&var)
    }

    pub(super) fn learn_from(
        &mut self,
        reduction: &Reduction,
        (failed, related): &mut Failed,
    ) -> Outcome<bool> {
        let rest = &reduction.rest;
        for (monomial, k) in rest.multiples().rev().take(MAX_FAILED_PINS) {
            for &var in monomial {
                if self.is_carry(var) && self.pin_reader(var, failed)?
                    || failed.insert(var) && self.pin_group(var)?
                {
                    return Ok(true);
                }
            }
            let whole = reduction.modulus.is_zero().then(|| rest.rounded());
            for sum in [of_weight(rest, &k.abs())].into_iter().chain(whole) {
                if sum.multiples().count() > 1 && sum.is_linear() && !related.contains(&sum) {
                    related.push(sum.clone());
                    if self.learn_constant(&sum)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Pins a variable, or a lesser output of its equation, which that can then do without.
    fn pin_group(&mut self, var: Var) -> Outcome<bool> {
        let outputs = self.groups[self.variables[var as usize].group].outputs.clone();
        for output in outputs.into_iter().rev().filter(|output| *output >= var) {
            if !self.is_fixed(output) && self.pin(output)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Proves that a sum always has the value that it has in the samples.
    fn learn_constant(&mut self, sum: &Polynomial) -> Outcome<bool> {
        let values = self.sampled(sum);
        if values.len() > 1 {
            return Ok(false);
        }
        let wanted = sum.clone().plus(-values.into_iter().next().unwrap_or_default());
        let Some(fact) = self.squeeze(&wanted)? else { return Ok(false) };
        self.trace_polynomial("zero", &wanted);
        self.constrain(fact).map(|()| true)
    }
}

/// The monomials whose coefficient is this or its negation, with their signs.
fn of_weight(polynomial: &Polynomial, weight: &IBig) -> Polynomial {
    let alike = polynomial.multiples().filter(|(_, k)| k.abs() == *weight);
    Polynomial(alike.map(|(monomial, k)| (monomial.clone(), k.signum())).collect())
}
