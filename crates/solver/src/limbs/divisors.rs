//! Congruences whose modulus is not a constant.

use super::carries::Failed;
use super::facts::{FactId, Reason};
use super::polynomial::{Polynomial, Var, divided, times};
use super::reduction::{Reduction, Rules};
use super::system::Kind;
use super::{Outcome, Prover, Stop};
use dashu_int::IBig;

impl Prover<'_> {
    /// The variable that divides, if a polynomial has a remainder by one.
    pub(super) fn variable_modulus(&self, polynomial: &Polynomial) -> Option<Var> {
        polynomial.variables().find_map(|var| {
            let Kind::Ratio(parts) = &self.groups[self.variables[var as usize].group].kind else {
                return None;
            };
            let divisor = parts[1].variables().next()?;
            let has_remainder = polynomial.0.contains_key(&times(&[var], &[divisor]));
            (has_remainder && parts[1] == Polynomial::of(&[divisor], 1)).then_some(divisor)
        })
    }

    /// That a polynomial is zero, being a small multiple of a variable.
    pub(super) fn multiple_of(
        &mut self,
        wanted: &Polynomial,
        divisor: Var,
    ) -> Outcome<Option<FactId>> {
        let (mut reduction, mut failed) =
            (Reduction::of(wanted.clone(), IBig::ZERO), Failed::default());
        // Spelt in its limbs, the divisor would no longer show as a factor.
        let own = self.variables[divisor as usize].group;
        if self.case.equations[own].is_some() {
            return Ok(None);
        }
        loop {
            self.reduce(&mut reduction, &Rules::new())?;
            let mut stray = Reduction::of(reduction.rest.clone(), IBig::ZERO);
            stray.rest.0.retain(|monomial, _| !monomial.contains(&divisor));
            if stray.rest.0.is_empty() {
                break;
            } else if !self.use_equation(&mut reduction, &stray.rest, divisor)?
                && !self.learn_from(&stray, &mut failed)?
            {
                self.trace_polynomial("left over", &stray.rest);
                return Ok(None);
            }
        }
        self.small_count(wanted, reduction, divisor)
    }

    /// Cancels the latest stray monomial with an equation in which it is the latest stray one too.
    fn use_equation(
        &mut self,
        reduction: &mut Reduction,
        stray: &Polynomial,
        divisor: Var,
    ) -> Outcome<bool> {
        let Some((lead, _)) = stray.multiples().next_back() else { return Ok(false) };
        for other in self.reduced_equations()? {
            if other.rest.0.keys().rfind(|monomial| !monomial.contains(&divisor)) == Some(lead) {
                let equation = self.equation_of(other);
                return self.eliminate(reduction, lead, equation).map(|()| true);
            }
        }
        Ok(false)
    }

    /// What is left of the reduction has the divisor in each monomial.
    pub(super) fn small_count(
        &mut self,
        wanted: &Polynomial,
        reduction: Reduction,
        divisor: Var,
    ) -> Outcome<Option<FactId>> {
        if reduction.rest.0.values().any(|k| !(k % &reduction.scale).is_zero()) {
            return Ok(None);
        }
        let Reduction { mut rest, scale, modulus, equations } = reduction;
        rest.0.values_mut().for_each(|k| *k /= &scale);
        let parts = rest.0.iter().filter_map(|(x, k)| Some((divided(x, &[divisor])?, k.clone())));
        let (count, mut value) = (Polynomial(parts.collect()), wanted.clone());
        value.add_multiple(&IBig::NEG_ONE, &rest);
        let equation =
            self.fact(value, true, Reason::Multiple { modulus, scale, equations, bounds: vec![] });
        self.zero_count(wanted, equation, divisor, &count)
    }

    /// That `wanted` is zero, given an equation that makes it `divisor` times `count`: were the
    /// count not zero, it would be as large as the divisor.
    fn zero_count(
        &mut self,
        wanted: &Polynomial,
        equation: FactId,
        divisor: Var,
        count: &Polynomial,
    ) -> Outcome<Option<FactId>> {
        let Some(floor) = self.bound(divisor, false).map(|bound| bound.value.clone()) else {
            return Ok(None);
        };
        let size = Polynomial::of(&[divisor], 1);
        let Some(natural) = self.at_least_zero(&size)?.filter(|_| floor >= IBig::ZERO) else {
            return Ok(None);
        };
        let mut sides = Vec::new();
        for sign in [IBig::NEG_ONE, IBig::ONE] {
            let (mut signed, mut room) = (count.clone(), size.clone().plus(-1));
            signed.scale(&sign);
            room.add_multiple(&-&sign, wanted);
            let Some(small) = self.at_least_zero(&room)? else { return Ok(None) };
            let assumption = self.fact(signed.plus(-1), false, Reason::Assumed);
            let product = self.product(assumption, natural);
            let sum = vec![(product, IBig::ONE), (small, IBig::ONE), (equation, sign)];
            let Stop::Absurd(absurdity) = self.absurd(sum) else { return Ok(None) };
            sides.push(self.denial(assumption, absurdity));
        }
        let none = self.fact(count.clone(), true, Reason::Squeezed([sides[0], sides[1]]));
        let equations = vec![
            (equation, IBig::NEG_ONE),
            (self.scaled(none, [divisor][..].into()), IBig::NEG_ONE),
        ];
        let reason =
            Reason::Multiple { modulus: IBig::ZERO, scale: IBig::ONE, equations, bounds: vec![] };
        Ok(Some(self.fact(wanted.clone(), true, reason)))
    }
}
