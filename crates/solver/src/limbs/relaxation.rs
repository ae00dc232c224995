//! Solves each equation for its most significant output and puts that into a sum, so that carry
//! chains telescope. What is left has only bounds to meet.

use super::facts::{Combination, FactId};
use super::polynomial::{Monomial, Polynomial, Var, divided, gcd};
use super::{Outcome, Prover};
use dashu_int::IBig;
use dashu_int::ops::Abs;
use std::collections::BTreeSet;

/// A sum of facts in which no equation can be used any more.
pub struct Relaxed {
    pub total: Polynomial,
    pub scale: IBig,
    /// The monomials that were replaced, and how much of each there was.
    pub replaced: Vec<(Monomial, IBig, IBig)>,
}

/// The greatest value of a polynomial, kept up to date as it changes.
#[derive(Default)]
struct Ceiling {
    bounded: IBig,
    unbounded: isize,
}

impl Prover<'_> {
    /// Replaces monomials, the latest first, and stops as soon as the bounds make the sum negative.
    pub(super) fn relax(&mut self, mut combination: Combination) -> Outcome<Relaxed> {
        let mut relaxed =
            Relaxed { total: Polynomial::default(), scale: IBig::ONE, replaced: vec![] };
        let (mut ceiling, mut pending, mut added) = (Ceiling::default(), BTreeSet::new(), 0);
        loop {
            for (fact, factor) in &combination[added..] {
                let value = self.value(*fact);
                self.spend(value.0.len())?;
                for (monomial, k) in &value.0 {
                    self.accumulate(&mut relaxed.total, &mut ceiling, monomial, factor * k);
                    pending.insert(monomial.clone());
                }
            }
            added = combination.len();
            if ceiling.unbounded == 0 && ceiling.bounded < IBig::ZERO {
                return self.exceed(combination, &relaxed.total).map_or(Ok(relaxed), Err);
            }
            let Some(monomial) = pending.pop_last() else { return Ok(relaxed) };
            let amount = relaxed.total.coefficient(&monomial);
            if !amount.is_zero()
                && let Some(equation) = self.replacement(&monomial)
            {
                let pivot = self.value(equation).coefficient(&monomial);
                let needed = (&pivot / gcd(&amount, &pivot)).abs();
                relaxed.replaced.push((monomial, amount.clone(), relaxed.scale.clone()));
                if !needed.is_one() {
                    self.spend((combination.len() + relaxed.total.0.len()) / 8)?;
                    combination.iter_mut().for_each(|(_, factor)| *factor *= &needed);
                    relaxed.total.scale(&needed);
                    relaxed.scale *= &needed;
                    ceiling.bounded *= &needed;
                }
                combination.push((equation, -(amount * needed) / pivot));
            }
        }
    }

    pub(super) fn relax_alone(&mut self, fact: FactId) -> Outcome<Polynomial> {
        Ok(self.relax(vec![(fact, IBig::ONE)])?.total)
    }

    /// Each fact once, with what it relaxes to.
    pub(super) fn relax_each(&mut self, facts: Vec<FactId>) -> Outcome<Vec<(FactId, Polynomial)>> {
        let mut rows = Vec::new();
        for fact in facts {
            if rows.iter().all(|(known, _)| *known != fact) {
                rows.push((fact, self.relax_alone(fact)?));
            }
        }
        Ok(rows)
    }

    fn accumulate(
        &self,
        total: &mut Polynomial,
        ceiling: &mut Ceiling,
        monomial: &Monomial,
        more: IBig,
    ) {
        let old = total.0.remove(monomial).unwrap_or_default();
        match self.side(monomial, &old, true) {
            Some(most) => ceiling.bounded -= most,
            None => ceiling.unbounded -= 1,
        }
        let new = old + more;
        match self.side(monomial, &new, true) {
            Some(most) => ceiling.bounded += most,
            None => ceiling.unbounded += 1,
        }
        total.add(monomial.clone(), new);
    }

    /// The equation that replaces a monomial. A product is not opened up into further products.
    pub(super) fn replacement(&mut self, monomial: &[Var]) -> Option<FactId> {
        let fixed = monomial.iter().find_map(|var| Some((*var, self.case.fixed[*var as usize]?)));
        let (var, equation) = fixed.or_else(|| {
            monomial.iter().find_map(|&var| {
                let group = self.variables[var as usize].group;
                let equation = self.case.equations[group]?;
                let top = self.groups[group].outputs.iter().rfind(|x| !self.is_fixed(**x));
                let is_modest =
                    monomial.len() <= self.opened_degree() || self.value(equation).is_linear();
                (top == Some(&var) && is_modest).then_some((var, equation))
            })
        })?;
        Some(self.scaled(equation, divided(monomial, &[var])?))
    }

    fn opened_degree(&self) -> usize {
        let has_few = self.variables.len() < super::FEW_VARIABLES / 4;
        if self.is_unbounded { usize::MAX } else { 1 + usize::from(self.multiplies && has_few) }
    }

    /// The bounds of the variables that relaxing does away with.
    pub(super) fn bounds_of_replaced(&mut self) -> Vec<FactId> {
        let mut facts = Vec::new();
        for var in 0..self.variables.len() as Var {
            if !self.is_fixed(var) && self.replacement(&[var]).is_some() {
                facts.extend(self.case.bounds[var as usize].iter().flatten().map(|x| x.fact));
            }
        }
        facts
    }
}
