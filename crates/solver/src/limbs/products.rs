//! Multiplies inequalities together, for goals in which two unknowns multiply each other.

use super::facts::FactId;
use super::inequalities::{Cut, Program};
use super::polynomial::{Monomial, Polynomial, Var, divided};
use super::relaxation::Relaxed;
use super::{Outcome, Prover};
use dashu_int::IBig;
use dashu_int::ops::Abs;
use dashu_ratio::RBig;
use std::collections::BTreeSet;

/// So many monomials of a sum, the latest first, are looked at.
const MAX_MONOMIALS: usize = 24;
const MAX_DEGREE: usize = 6;

impl Prover<'_> {
    /// The product of two inequalities that the point breaks by most, of those that bear on a sum.
    pub(super) fn broken_product(
        &mut self,
        program: &mut Program,
        sum: &Relaxed,
    ) -> Outcome<Option<FactId>> {
        let mut facts = self.special_facts();
        facts.retain(|fact| !self.facts[*fact].claim.is_equation);
        let rows = self.relax_each(facts)?;
        let mut worst = (RBig::ZERO, None);
        for [first, second] in self.cancelling_pairs(&sum.total, &rows) {
            let product = self.value(first).product(&self.value(second));
            let size = product.multiples().filter(|x| x.0.len() > 1).map(|x| x.1.abs()).max();
            let value = self.sum_at_point(program, &product) / size.unwrap_or(IBig::ONE);
            worst = worst.min((value, Some((first, second))));
        }
        Ok(worst.1.map(|(first, second)| self.product(first, second)))
    }

    /// Where some numbers have no bounds, how far a product is broken says nothing. So the one that
    /// brings in the fewest new monomials is taken, and equations and the aim are factors too. With
    /// no sum, it may bear on any fact.
    pub(super) fn plainest_product(
        &mut self,
        program: &mut Program,
        sum: Option<&Polynomial>,
    ) -> Outcome<Option<Cut>> {
        if program.factors.is_empty() {
            let facts = [self.special_facts(), vec![program.aim], self.bounds_of_replaced()];
            program.factors = self.relax_each(facts.concat())?;
        }
        let is_equation = |(fact, _): &(FactId, Polynomial)| self.facts[*fact].claim.is_equation;
        let (equations, rows): (Vec<_>, Vec<_>) =
            program.factors.iter().cloned().partition(is_equation);
        let all = program.factors.iter().map(|(_, row)| row.clone());
        let all = all.chain(equations.iter().map(|(_, row)| row.negated()));
        let mut candidates = BTreeSet::new();
        for sum in sum.map_or_else(|| all.collect(), |sum| vec![sum.clone()]) {
            candidates.extend(self.cancelling_multiples(&sum, &equations));
            for [first, second] in self.cancelling_pairs(&sum, &rows) {
                candidates.insert(self.product(first, second));
            }
        }
        let most = program.factors.iter().map(|(_, row)| row.degree() + 1).max().unwrap_or(0);
        candidates.retain(|fact| self.value(*fact).degree() <= most.min(MAX_DEGREE));
        let mut best = None;
        for fact in candidates {
            if let Some(sign) = self.breach(program, fact) {
                let total = self.relax_alone(fact)?;
                let is_new = |x: &&Monomial| {
                    x.len() > 1 && program.factors.iter().all(|(_, row)| !row.0.contains_key(*x))
                };
                let new = total.0.keys().filter(is_new).count();
                let rank = (new, total.0.len(), fact, sign);
                best = best.into_iter().chain((new <= self.novelty).then_some(rank)).min();
            }
        }
        Ok(best.map(|(.., fact, sign)| (fact, sign)))
    }

    /// Pairs of inequalities whose product would cancel a product in a sum.
    fn cancelling_pairs(
        &mut self,
        sum: &Polynomial,
        rows: &[(FactId, Polynomial)],
    ) -> Vec<[FactId; 2]> {
        let mut pairs = Vec::new();
        for (monomial, k) in sum.multiples().rev().filter(|x| x.0.len() > 1).take(MAX_MONOMIALS) {
            for &var in monomial {
                let rest = divided(monomial, &[var]).unwrap_or_default();
                let [left, mut right] = [&[var][..], &rest].map(|part| self.mentions(part, rows));
                if self.is_unbounded && rest.len() > 1 {
                    right.extend(self.extreme_fact(&rest, false).map(|fact| (fact, true)));
                }
                for (first, rises) in left {
                    let fitting = right.iter().filter(|x| (x.1 == rises) != (*k > IBig::ZERO));
                    pairs.extend(
                        fitting.map(|(second, _)| [first.min(*second), first.max(*second)]),
                    );
                }
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Multiples of equations that have a product of a sum in them.
    fn cancelling_multiples(
        &mut self,
        sum: &Polynomial,
        equations: &[(FactId, Polynomial)],
    ) -> Vec<FactId> {
        let mut multiples = Vec::new();
        for (monomial, _) in sum.multiples().rev().filter(|x| x.0.len() > 1).take(MAX_MONOMIALS) {
            for (equation, value) in equations {
                let factors = value.multiples().filter_map(|(part, _)| divided(monomial, part));
                multiples.extend(factors.map(|by| self.scaled(*equation, by)));
            }
        }
        multiples.sort_unstable();
        multiples.dedup();
        multiples
    }

    /// The inequalities with a monomial in them, and whether each rises with it.
    fn mentions(&self, monomial: &[Var], rows: &[(FactId, Polynomial)]) -> Vec<(FactId, bool)> {
        let bounds = [false, true].into_iter().filter(|_| monomial.len() == 1);
        let bounds =
            bounds.filter_map(|upper| Some((self.bound(monomial[0], upper)?.fact, !upper)));
        let others =
            rows.iter().filter_map(|(fact, row)| Some((*fact, *row.0.get(monomial)? > IBig::ZERO)));
        bounds.chain(others).collect()
    }
}
