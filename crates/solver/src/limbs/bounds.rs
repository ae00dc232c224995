//! The least and greatest value of each variable.

use super::facts::{Claim, Combination, FactId, Reason};
use super::polynomial::{Polynomial, Var};
use super::system::{Group, Kind};
use super::{Outcome, Prover, Stop};
use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};

/// A comparison of more variables bounds only the latest of them.
const MAX_NARROWED: usize = 20;

#[derive(Clone)]
pub struct Bound {
    pub value: IBig,
    pub fact: FactId,
}

impl Prover<'_> {
    pub(super) fn start_bound(&mut self, var: Var, upper: bool, value: IBig, reason: Reason) {
        let fact = self.fact(Polynomial::room(&[var], upper, &value), false, reason);
        self.case.bounds[var as usize][usize::from(upper)] = Some(Bound { value, fact });
    }

    pub(super) fn bound(&self, var: Var, upper: bool) -> Option<&Bound> {
        self.case.bounds[var as usize][usize::from(upper)].as_ref()
    }

    pub(super) fn is_fixed(&self, var: Var) -> bool {
        self.case.fixed[var as usize].is_some()
    }

    /// The difference between its bounds.
    pub(super) fn span(&self, var: Var) -> Option<IBig> {
        Some(&self.bound(var, true)?.value - &self.bound(var, false)?.value)
    }

    fn is_tighter(&self, var: Var, upper: bool, value: &IBig) -> bool {
        self.bound(var, upper)
            .is_none_or(|old| if upper { *value < old.value } else { *value > old.value })
    }

    /// The fact must say just that the variable has this bound.
    pub(super) fn set_bound(&mut self, var: Var, upper: bool, bound: Bound) -> Outcome {
        if !self.is_tighter(var, upper, &bound.value) {
            return Ok(());
        }
        self.case.bounds[var as usize][usize::from(upper)] = Some(bound);
        let [Some(low), Some(high)] = self.case.bounds[var as usize].clone() else { return Ok(()) };
        if low.value > high.value {
            return Err(self.absurd(vec![(low.fact, IBig::ONE), (high.fact, IBig::ONE)]));
        } else if low.value == high.value {
            let value = Polynomial::room(&[var], false, &low.value);
            let equation = self.fact(value, true, Reason::Squeezed([low.fact, high.fact]));
            self.case.fixed[var as usize] = Some(equation);
            self.release(self.variables[var as usize].group);
        }
        Ok(())
    }

    /// An equation that has nothing left to define constrains its inputs. So does one that gives
    /// the low word of a product, as when two words are inverses.
    fn release(&mut self, group: usize) {
        let Some(equation) = self.case.equations[group] else { return };
        let (value, outputs) = (self.value(equation), &self.groups[group].outputs);
        if value.variables().all(|var| self.is_fixed(var)) {
            return;
        } else if self.case.watched.contains(&outputs[0])
            && self.is_fixed(outputs[0])
            && !value.is_linear()
        {
            self.case.equations[group] = None;
        } else if !outputs.iter().all(|output| self.is_fixed(*output)) {
            return;
        }
        self.case.constraints.push(equation);
    }

    pub(super) fn absurd(&mut self, combination: Combination) -> Stop {
        Stop::Absurd(self.fact(Polynomial::of(&[], -1), false, Reason::Absurd(combination)))
    }

    /// A bound on a monomial, from those of its variables.
    pub(super) fn extreme(&self, monomial: &[Var], upper: bool) -> Option<IBig> {
        let Some((first, rest)) = monomial.split_first() else { return Some(IBig::ONE) };
        if rest.is_empty() {
            return Some(self.bound(*first, upper)?.value.clone());
        }
        let corner = |end: bool| self.side(&[*first], &self.extreme(rest, end)?, upper);
        match self.bound(*first, false)? {
            floor if floor.value >= IBig::ZERO => corner(upper),
            _ if upper => Some(corner(true)?.max(corner(false)?)),
            _ => Some(corner(true)?.min(corner(false)?)),
        }
    }

    /// A bound on a multiple of a monomial.
    pub(super) fn side(&self, monomial: &[Var], factor: &IBig, upper: bool) -> Option<IBig> {
        if factor.is_zero() {
            return Some(IBig::ZERO);
        }
        Some(factor * self.extreme(monomial, upper == (*factor > IBig::ZERO))?)
    }

    /// That a monomial is within its [`Self::extreme`].
    pub(super) fn extreme_fact(&mut self, monomial: &[Var], upper: bool) -> Option<FactId> {
        let (first, rest) = monomial.split_first()?;
        if rest.is_empty() {
            return Some(self.bound(*first, upper)?.fact);
        }
        if !self.is_unbounded {
            return self.extreme_of_product(monomial, upper);
        }
        let bounds = monomial.iter().flat_map(|var| &self.case.bounds[*var as usize]);
        let key = (bounds.map(|bound| bound.as_ref().map(|x| x.fact)).collect(), upper);
        if !self.extremes.contains_key(&key) {
            let fact = self.extreme_of_product(monomial, upper);
            self.extremes.insert(key.clone(), fact);
        }
        self.extremes[&key]
    }

    fn extreme_of_product(&mut self, monomial: &[Var], upper: bool) -> Option<FactId> {
        let (first, rest) = monomial.split_first()?;
        // Each end of `first` gives a product of known sign. These weights leave a tight bound.
        let floor = self.bound(*first, false)?.clone();
        let mut sides = vec![(floor.fact, upper, IBig::ONE)];
        if floor.value < IBig::ZERO {
            let top = self.bound(*first, true)?;
            sides[0].2 = top.value.clone().max(IBig::ZERO);
            sides.push((top.fact, !upper, -floor.value));
        }
        let mut combination = Combination::new();
        for (near, end, weight) in sides {
            let far = self.extreme_fact(rest, end)?;
            combination.push((self.product(near, far), weight));
        }
        let wanted = Polynomial::room(monomial, upper, &self.extreme(monomial, upper)?);
        self.by_bounds(wanted, combination.iter().map(|(_, k)| k).sum(), combination)
    }

    /// Proves that `wanted` is not negative: `weight` times its denial, plus the combination, is
    /// negative wherever the variables are within their bounds.
    fn by_bounds(
        &mut self,
        wanted: Polynomial,
        weight: IBig,
        mut combination: Combination,
    ) -> Option<FactId> {
        let assumption = self.fact(wanted.opposite(), false, Reason::Assumed);
        combination.push((assumption, weight));
        let mut total = Polynomial::default();
        combination.iter().for_each(|(fact, k)| total.add_multiple(k, &self.value(*fact)));
        let Stop::Absurd(absurdity) = self.exceed(combination, &total)? else { return None };
        Some(self.denial(assumption, absurdity))
    }

    /// The combination comes to `total`, which the bounds keep below zero.
    pub(super) fn exceed(
        &mut self,
        mut combination: Combination,
        total: &Polynomial,
    ) -> Option<Stop> {
        for (monomial, k) in total.multiples() {
            combination.push((self.extreme_fact(monomial, *k > IBig::ZERO)?, k.abs()));
        }
        Some(self.absurd(combination))
    }

    /// Bounds a group's outputs by its equation.
    pub(super) fn narrow(&mut self, group: usize) -> Outcome {
        let Some(equation) = self.case.equations[group] else { return Ok(()) };
        self.spend(self.value(equation).0.len())?;
        for output in self.groups[group].outputs.clone().into_iter().rev() {
            self.narrow_by(equation, output, true)?;
            self.narrow_by(equation, output, false)?;
        }
        Ok(())
    }

    /// Bounds a variable by a fact and the bounds of the others in it.
    pub(super) fn narrow_by(&mut self, fact: FactId, var: Var, upper: bool) -> Outcome {
        let value = self.value(fact);
        let own = value.coefficient(&[var]);
        let is_reversed = (own > IBig::ZERO) == upper;
        if own.is_zero() || is_reversed && !self.facts[fact].claim.is_equation {
            return Ok(());
        }
        let others = value.0.iter().filter(|(monomial, _)| monomial[..] != [var]);
        let ends = others.map(|(monomial, k)| self.side(monomial, k, !is_reversed));
        let Some(end) = ends.sum::<Option<IBig>>() else { return Ok(()) };
        let (sign, weight) = (if is_reversed { IBig::NEG_ONE } else { IBig::ONE }, own.abs());
        let room = (end * &sign).div_euclid(&weight);
        let value = if upper { room } else { -room };
        if self.is_tighter(var, upper, &value)
            && let Some(fact) =
                self.by_bounds(Polynomial::room(&[var], upper, &value), weight, vec![(fact, sign)])
        {
            self.set_bound(var, upper, Bound { value, fact })?;
        }
        Ok(())
    }

    /// Passes the bounds that were assumed of wholes down to their parts.
    pub(super) fn narrow_inputs(&mut self) -> Outcome {
        for var in self.case.watched.clone() {
            if let Some(equation) = self.case.equations[self.variables[var as usize].group] {
                for part in self.value(equation).variables().take(MAX_NARROWED) {
                    self.narrow_by(equation, part, true)?;
                }
            }
            self.narrow_flipped(var)?;
        }
        Ok(())
    }

    /// A signed comparison bounds a word with its sign flipped, and so bounds the signed number.
    fn narrow_flipped(&mut self, flipped: Var) -> Outcome {
        let &[bits] = self.terms.operands(self.variables[flipped as usize].number) else {
            return Ok(());
        };
        let Some(word) = super::signs::unflipped(self.terms, bits) else { return Ok(()) };
        let Some(&var) = self.by_number.get(&self.terms.signed(word)) else { return Ok(()) };
        for upper in [false, true] {
            let offset = cycloid_kernel::power_of_two(self.terms.width(word) - 1);
            let value = self.extreme(&[flipped], upper).map(|end| end - offset);
            if let Some(value) = value.filter(|value| self.is_tighter(var, upper, value)) {
                self.pin_side(var, upper, &value)?;
            }
        }
        Ok(())
    }

    /// Whether a claim gives the value of a group's one output, which nothing else does.
    fn defines(&self, claim: &Claim, group: usize) -> bool {
        let Group { outputs, kind, .. } = &self.groups[group];
        let is_open =
            matches!(kind, Kind::Input | Kind::Ratio(_)) && self.case.equations[group].is_none();
        let is_unit = outputs.len() == 1 && claim.value.coefficient(outputs).abs().is_one();
        is_open
            && is_unit
            && claim.is_equation
            && claim.value.is_linear()
            && !self.is_fixed(outputs[0])
    }

    /// Takes in a comparison that holds in this case.
    pub(super) fn constrain(&mut self, fact: FactId) -> Outcome {
        let claim = self.facts[fact].claim.clone();
        self.case.samples.retain(|sample| claim.holds(&self.samples[*sample]));
        let constant = claim.value.coefficient(&[]);
        let multiples: Vec<_> = claim.value.multiples().map(|(monomial, _)| monomial).collect();
        if multiples.is_empty() && !claim.holds(&[]) {
            return Err(self.absurd(vec![(fact, -constant.signum())]));
        }
        let latest = multiples.last().map(|monomial| self.variables[monomial[0] as usize].group);
        if let Some(group) = latest.filter(|x| multiples.len() > 1 && self.defines(&claim, *x)) {
            self.case.equations[group] = Some(fact);
            self.case.watched.push(self.groups[group].outputs[0]);
        } else if multiples.len() > 1 || !claim.value.is_linear() {
            self.case.constraints.push(fact);
        } else {
            self.case.watched.extend(claim.value.variables());
        }
        let variables: Vec<Var> = multiples.iter().filter(|x| x.len() == 1).map(|x| x[0]).collect();
        for &var in variables.iter().rev().take(MAX_NARROWED) {
            self.narrow_by(fact, var, true)?;
            self.narrow_by(fact, var, false)?;
        }
        let first = variables.first().map(|var| self.variables[*var as usize].group);
        (first.unwrap_or(usize::MAX)..self.case.settled).try_for_each(|group| self.narrow(group))
    }
}
