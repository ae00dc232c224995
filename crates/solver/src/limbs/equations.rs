//! Proves equations and congruences by rewriting.

use super::carries::Failed;
use super::facts::{FactId, Reason};
use super::ideal::Modulus;
use super::polynomial::{Polynomial, gcd};
use super::reduction::{Reduction, Rules};
use super::system::Kind;
use super::{Outcome, Prover};
use cycloid_kernel::power_of_two;
use dashu_int::IBig;
use std::collections::BTreeSet;

impl Prover<'_> {
    /// That a polynomial is zero.
    pub(super) fn zero(&mut self, wanted: &Polynomial) -> Outcome<Option<FactId>> {
        if self.is_unbounded {
            return self.by_algebra(wanted)?.map_or_else(|| self.squeeze(wanted), |x| Ok(Some(x)));
        }
        if let Some(divisor) = self.variable_modulus(wanted)
            && let Some(fact) = self.multiple_of(wanted, divisor)?
        {
            return Ok(Some(fact));
        }
        for modulus in self.moduli(wanted) {
            if let Some(fact) = self.multiple(wanted, modulus, true)? {
                return Ok(Some(fact));
            }
        }
        self.squeeze(wanted)
    }

    /// That a polynomial is a sum of multiples of the equations, and perhaps of its own modulus.
    fn by_algebra(&mut self, wanted: &Polynomial) -> Outcome<Option<FactId>> {
        let (divisor, before) = (self.variable_modulus(wanted), self.case.clone());
        // Spelt in its parts, the divisor would no longer show as a factor.
        let own =
            divisor.and_then(|x| self.case.equations[self.variables[x as usize].group].take());
        self.case.constraints.extend(own);
        let mut reduction = Reduction::of(wanted.clone(), IBig::ZERO);
        let others =
            self.reduce(&mut reduction, &Rules::new()).and_then(|()| self.reduced_equations());
        self.case = before;
        let others = others?.into_iter().filter(|each| !each.rest.0.is_empty());
        let equations = Vec::from_iter(others.map(|each| self.equation_of(each)));
        let mut moduli = self.moduli(wanted);
        let is_word = wanted.variables().all(|var| self.span(var).is_some());
        moduli.extend([IBig::ZERO].into_iter().chain(is_word.then(|| power_of_two(64))));
        let constants = moduli.into_iter().filter(|x| divisor.is_none() || !x.is_zero());
        let constants = constants.map(|modulus| Modulus::Constant(modulus * &reduction.scale));
        for modulus in divisor.map(Modulus::Variable).into_iter().chain(constants) {
            let Some(sum) = self.in_ideal(&reduction.rest, &equations, modulus.clone())? else {
                continue;
            };
            let own = reduction.equations.iter().map(|(fact, k)| (*fact, k * &sum.scale));
            let (equations, scale) =
                (own.chain(sum.equations()).collect(), &reduction.scale * sum.scale);
            let whole = Reduction { rest: sum.value, scale, modulus: IBig::ZERO, equations };
            let fact = match modulus {
                _ if whole.rest.0.is_empty() => self.small_multiple(wanted, &whole, IBig::ZERO)?,
                Modulus::Constant(x) => {
                    self.small_multiple(wanted, &whole, x / &reduction.scale)?
                }
                Modulus::Variable(divisor) => self.small_count(wanted, whole, divisor)?,
            };
            if fact.is_some() {
                return Ok(fact);
            }
        }
        Ok(None)
    }

    /// The divisors of the remainders in a polynomial, or else zero.
    fn moduli(&self, polynomial: &Polynomial) -> BTreeSet<IBig> {
        let divisors = polynomial.multiples().filter_map(|(monomial, k)| {
            match &self.groups[self.variables[monomial[0] as usize].group].kind {
                Kind::Division(_, divisor) if (k % divisor).is_zero() => Some(divisor.clone()),
                _ => None,
            }
        });
        let divisors: BTreeSet<IBig> = divisors.collect();
        if divisors.is_empty() { [IBig::ZERO].into() } else { divisors }
    }

    pub(super) fn squeeze(&mut self, wanted: &Polynomial) -> Outcome<Option<FactId>> {
        let Some(low) = self.at_least_zero(wanted)? else { return Ok(None) };
        let Some(high) = self.at_least_zero(&wanted.negated())? else { return Ok(None) };
        Ok(Some(self.fact(wanted.clone(), true, Reason::Squeezed([low, high]))))
    }

    /// That a polynomial is zero, being a small multiple of the modulus.
    pub(super) fn multiple(
        &mut self,
        wanted: &Polynomial,
        modulus: IBig,
        may_pin: bool,
    ) -> Outcome<Option<FactId>> {
        let mut reduction = Reduction::of(wanted.clone(), modulus);
        let (mut failed, mut tried) = <([Failed; 2], IBig)>::default();
        loop {
            self.reduce(&mut reduction, &Rules::new())?;
            if !reduction.rest.0.is_empty() {
                let rules = self.rules(&reduction.modulus)?;
                self.reduce(&mut reduction, &rules)?;
            }
            let common = reduction.rest.0.values().fold(reduction.divisor(), |all, k| gcd(&all, k));
            let common = &common / gcd(&common, &reduction.scale);
            if reduction.rest.0.is_empty() {
                return self.small_multiple(wanted, &reduction, reduction.modulus.clone());
            } else if reduction.modulus.is_zero()
                && common > tried.clone().max(IBig::ONE)
                && reduction.is_multiple_of(&common)
            {
                // What was dropped may add up to nothing, though no part of it is constant.
                if let Some(fact) = self.small_multiple(wanted, &reduction, common.clone())? {
                    return Ok(Some(fact));
                }
                tried = common;
            }
            let [plain, branched] = &mut failed;
            if !may_pin
                || !self.with_branching(0, |x| x.learn_from(&reduction, plain))?
                    && !self.learn_from(&reduction, branched)?
            {
                self.trace_polynomial("left over", &reduction.rest);
                return Ok(None);
            }
        }
    }

    fn small_multiple(
        &mut self,
        wanted: &Polynomial,
        reduction: &Reduction,
        modulus: IBig,
    ) -> Outcome<Option<FactId>> {
        let (scale, equations) = (reduction.scale.clone(), reduction.equations.clone());
        let mut bounds = Vec::new();
        for side in [wanted.clone(), wanted.negated()].into_iter().filter(|_| !modulus.is_zero()) {
            let Some(bound) = self.at_least_zero(&side.plus(&modulus - IBig::ONE))? else {
                return Ok(None);
            };
            bounds.push(bound);
        }
        let reason = Reason::Multiple { modulus, scale, equations, bounds };
        Ok(Some(self.fact(wanted.clone(), true, reason)))
    }
}
