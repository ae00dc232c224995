//! Puts definitions and other equations into a polynomial.
//!
//! Each equation is solved for its least significant output, so that what is left is the inputs and
//! the carries that did not cancel.

use super::facts::{Combination, FactId, Reason};
use super::polynomial::{Monomial, Polynomial, Var, divided, gcd};
use super::{Outcome, Prover};
use dashu_int::IBig;
use dashu_int::ops::{Abs, ExtendedGcd, RemEuclid};
use std::collections::BTreeSet;

/// `scale` times a polynomial, plus the equations, is `rest`, modulo `scale` times the modulus.
pub struct Reduction {
    pub rest: Polynomial,
    pub scale: IBig,
    pub modulus: IBig,
    pub equations: Combination,
}

/// A monomial, and an equation that replaces it.
pub type Rules = Vec<(Monomial, FactId)>;

fn nearest_residue(value: IBig, modulus: &IBig) -> IBig {
    if modulus.is_zero() {
        return value;
    }
    let residue = IBig::from(value.rem_euclid(modulus));
    if &residue + &residue > *modulus { residue - modulus } else { residue }
}

impl Reduction {
    pub fn of(rest: Polynomial, modulus: IBig) -> Self {
        Reduction { rest, scale: IBig::ONE, modulus, equations: Vec::new() }
    }

    pub fn divisor(&self) -> IBig {
        &self.scale * &self.modulus
    }

    pub fn is_multiple_of(&self, modulus: &IBig) -> bool {
        let divisor = &self.scale * modulus;
        self.rest.0.values().all(|k| (k % &divisor).is_zero())
    }

    /// The multiple of `pivot` that cancels `amount`, once all has been scaled if need be.
    fn cancelling(&mut self, amount: IBig, pivot: &IBig) -> IBig {
        let (needed, divisor) = ((pivot / gcd(&amount, pivot)).abs(), self.divisor());
        if needed.is_one() {
            return -amount / pivot;
        } else if !divisor.is_zero()
            && let (common, inverse, _) = pivot.gcd_ext(&divisor)
            && common.is_one()
        {
            return nearest_residue(-amount * inverse, &divisor);
        }
        self.rest.scale(&needed);
        self.equations.iter_mut().for_each(|(_, factor)| *factor *= &needed);
        self.scale *= &needed;
        -amount * needed / pivot
    }
}

impl Prover<'_> {
    pub(super) fn reduce(&mut self, reduction: &mut Reduction, rules: &Rules) -> Outcome {
        let mut pending: BTreeSet<Monomial> = reduction.rest.0.keys().cloned().collect();
        while let Some(monomial) = pending.pop_last() {
            let Some(amount) = reduction.rest.0.remove(&monomial) else { continue };
            let amount = nearest_residue(amount, &reduction.divisor());
            if amount.is_zero() {
                continue;
            }
            reduction.rest.add(monomial.clone(), amount);
            let equation = self.by_definition(&monomial).or_else(|| self.by_rule(&monomial, rules));
            if let Some(equation) = equation {
                self.eliminate(reduction, &monomial, equation)?;
                pending.extend(self.value(equation).0.keys().cloned());
            }
        }
        Ok(())
    }

    pub(super) fn eliminate(
        &mut self,
        reduction: &mut Reduction,
        monomial: &[Var],
        equation: FactId,
    ) -> Outcome {
        let value = self.value(equation);
        let (amount, pivot) = (reduction.rest.coefficient(monomial), value.coefficient(monomial));
        let factor = reduction.cancelling(amount, &pivot);
        reduction.rest.add_multiple(&factor, &value);
        reduction.equations.push((equation, factor));
        self.spend(value.0.len())
    }

    fn by_definition(&mut self, monomial: &[Var]) -> Option<FactId> {
        let fixed = monomial.iter().find_map(|var| Some((*var, self.case.fixed[*var as usize]?)));
        let (var, equation) = fixed.or_else(|| {
            monomial.iter().find_map(|&var| {
                let group = self.variables[var as usize].group;
                let least = self.groups[group].outputs.iter().find(|x| !self.is_fixed(**x));
                Some((var, self.case.equations[group].filter(|_| least == Some(&var))?))
            })
        })?;
        Some(self.scaled(equation, divided(monomial, &[var])?))
    }

    fn by_rule(&mut self, monomial: &[Var], rules: &Rules) -> Option<FactId> {
        let (rest, fact) =
            rules.iter().find_map(|(lead, x)| Some((divided(monomial, lead)?, *x)))?;
        Some(self.scaled(fact, rest))
    }

    /// This case's other equations, each for its latest monomial that matters.
    pub(super) fn rules(&mut self, modulus: &IBig) -> Outcome<Rules> {
        let mut rules = Rules::new();
        for mut reduction in self.reduced_equations()? {
            let matters = |k: &IBig| !nearest_residue(k.clone(), modulus).is_zero();
            let lead_of = |rest: &Polynomial| {
                let latest = rest.multiples().rfind(|(_, k)| matters(k))?;
                let is_unit = |k: &IBig| k.abs().is_one();
                let product = rest.multiples().rfind(|(x, k)| x.len() > 1 && is_unit(k));
                Some(product.filter(|_| !is_unit(latest.1)).unwrap_or(latest).0.clone())
            };
            while let Some(lead) = lead_of(&reduction.rest) {
                if let Some(equation) = self.by_rule(&lead, &rules) {
                    self.eliminate(&mut reduction, &lead, equation)?;
                    continue;
                }
                rules.push((lead, self.equation_of(reduction)));
                break;
            }
        }
        Ok(rules)
    }

    /// This case's other equations, with the definitions put into them.
    pub(super) fn reduced_equations(&mut self) -> Outcome<Vec<Reduction>> {
        let mut reductions = Vec::new();
        for fact in self.case.constraints.clone() {
            if self.facts[fact].claim.is_equation {
                let mut reduction = Reduction::of((*self.value(fact)).clone(), IBig::ZERO);
                reduction.equations.push((fact, IBig::ONE));
                self.reduce(&mut reduction, &Rules::new())?;
                reductions.push(reduction);
            }
        }
        Ok(reductions)
    }

    /// That what is left of a sum of equations is zero.
    pub(super) fn equation_of(&mut self, reduction: Reduction) -> FactId {
        let equations = reduction.equations.into_iter().map(|(x, k)| (x, -k)).collect();
        let (modulus, scale, bounds) = (IBig::ZERO, IBig::ONE, Vec::new());
        self.fact(reduction.rest, true, Reason::Multiple { modulus, scale, equations, bounds })
    }
}
