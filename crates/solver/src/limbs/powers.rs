//! Spells powers as products of a few, whose exponents have nothing to do with each other.

use super::bridges::{Builder, gather};
use super::polynomial::gcd;
use crate::shapes::has_data;
use cycloid_kernel::{Linear, Op, Rule, Sort, Term};
use dashu_int::IBig;

const MAX_POWERS: usize = 48;
const MAX_FOLDED: u32 = 256;

#[derive(Clone, Copy)]
struct Power {
    term: Term,
    base: Term,
    /// Idealised.
    exponent: Term,
}

impl Builder<'_> {
    pub(super) fn relate_powers(&mut self, formulas: &[Term], bounds: bool) {
        let mut open = Vec::new();
        for term in gather(self.terms, formulas, |terms, x| *terms.op(x) == Op::Power) {
            self.note_power(term, &mut open);
        }
        open.truncate(MAX_POWERS);
        let mut spelt = Vec::new();
        while spelt.len() < MAX_POWERS
            && let Some((whole, parts)) = self.next_product(&open, &spelt)
        {
            let [first, second] = parts.map(|part| self.terms.power(whole.base, part));
            let product = self.terms.mul(first, second);
            self.add(whole.term, product, Rule::Powers, &[whole.term, parts[0], parts[1]]);
            open.retain(|power| power.term != whole.term);
            spelt.push(whole.term);
            for part in [first, second].into_iter().filter(|part| !spelt.contains(part)) {
                self.note_power(part, &mut open);
            }
        }
        for power in open.into_iter().filter(|_| bounds) {
            let (zero, term) = (self.terms.int(0), self.without_least_factor(power));
            let is_positive = self.terms.less(zero, term);
            self.add_fact(is_positive, Rule::Law(0), &[term]);
        }
    }

    /// If a constant's exponent is positive, takes out the least that it can be: a limb, say.
    fn without_least_factor(&mut self, power: Power) -> Term {
        let Linear { constant, multiples } = self.terms.linear(power.exponent);
        let step = multiples.iter().fold(constant, |common, (_, k)| gcd(&common, k));
        let step = self.terms.int(step);
        if self.terms.value(power.base).is_none() || !self.is_at_most(step, power.exponent) {
            return power.term;
        }
        let rest = self.terms.sub(power.exponent, step);
        let [small, large] = [step, rest].map(|part| self.terms.power(power.base, part));
        let product = self.terms.mul(small, large);
        self.add(power.term, product, Rule::Powers, &[power.term, step, rest])
            .map_or(power.term, |()| large)
    }

    fn note_power(&mut self, term: Term, open: &mut Vec<Power>) {
        if let (Op::Power, &[base, exponent]) = (self.terms.op(term), self.terms.operands(term))
            && open.iter().all(|power| power.term != term)
        {
            open.push(Power { term, base, exponent: self.idealised(exponent) });
        }
    }

    /// An integer as it would be if no sum of words in it wrapped.
    pub(super) fn idealised(&mut self, number: Term) -> Term {
        let Linear { constant, multiples } = self.terms.linear(number);
        let mut total = Linear { constant, multiples: Vec::new() };
        for (number, factor) in multiples {
            let whole = match (self.terms.op(number), self.terms.operands(number)) {
                (Op::Unsigned, &[bits]) => cycloid_kernel::nearest_sum(self.terms, bits),
                _ => number,
            };
            total.add(&factor, self.terms.linear(whole));
        }
        self.terms.sum(Sort::Int, total)
    }

    /// A power, and two exponents that add up to its own. The plainest relations come first.
    fn next_product(&mut self, open: &[Power], spelt: &[Term]) -> Option<(Power, [Term; 2])> {
        let zero = self.terms.int(0);
        let pairs = open.iter().rev().flat_map(|whole| open.iter().map(move |x| (*whole, *x)));
        let pairs = Vec::from_iter(pairs.filter(|(a, b)| a.term != b.term && a.base == b.base));
        for way in [Self::by_constant, Self::by_third, Self::by_cancelling, Self::by_facts] {
            for &(whole, part) in &pairs {
                if let Some((whole, parts)) = way(self, (whole, part), open)
                    && parts.iter().all(|x| self.is_at_most(zero, *x))
                    && parts.iter().all(|x| !spelt.contains(&self.terms.power(whole.base, *x)))
                {
                    return Some((whole, parts));
                }
            }
        }
        open.iter().find_map(|power| Some((*power, [self.only_value(power.exponent)?, zero])))
    }

    /// The one small value that the facts leave an exponent, as after a loop.
    fn only_value(&mut self, exponent: Term) -> Option<Term> {
        let is_at_most = |this: &mut Self, bound: u32| {
            let bound = this.terms.int(bound);
            this.is_at_most(exponent, bound)
        };
        (!has_data(self.terms, exponent) && is_at_most(self, MAX_FOLDED)).then_some(())?;
        let bounds = Vec::from_iter(0..MAX_FOLDED);
        let most = bounds.partition_point(|bound| !is_at_most(self, *bound));
        let most = self.terms.int(most);
        self.is_at_most(most, exponent).then_some(most)
    }

    fn written(&self, power: Power) -> Term {
        self.terms.operands(power.term)[1]
    }

    fn by_constant(&mut self, (whole, part): Pair, _: &[Power]) -> Option<(Power, [Term; 2])> {
        let rest = self.terms.sub(whole.exponent, part.exponent);
        (*self.terms.value(rest)? >= IBig::ZERO).then(|| (whole, [self.written(part), rest]))
    }

    /// If two exponents add up to more than the whole, the excess is first taken out of one.
    fn by_third(&mut self, (whole, part): Pair, open: &[Power]) -> Option<(Power, [Term; 2])> {
        let (rest, zero) = (self.terms.sub(whole.exponent, part.exponent), self.terms.int(0));
        open.iter().filter(|x| x.base == whole.base && x.term != whole.term).find_map(|third| {
            let excess = self.terms.sub(third.exponent, rest);
            if *self.terms.value(excess)? <= IBig::ZERO {
                let rest = if excess == zero { self.written(*third) } else { rest };
                return Some((whole, [self.written(part), rest]));
            }
            self.is_at_most(zero, rest).then_some((*third, [rest, excess]))
        })
    }

    fn by_cancelling(&mut self, (whole, part): Pair, _: &[Power]) -> Option<(Power, [Term; 2])> {
        let rest = self.terms.sub(whole.exponent, part.exponent);
        let [before, after] = [whole.exponent, rest].map(|x| self.terms.linear(x).multiples);
        let is_simpler = after.len() < before.len() && after.iter().all(|x| before.contains(x));
        (is_simpler && !after.is_empty()).then(|| (whole, [self.written(part), rest]))
    }

    fn by_facts(&mut self, (whole, part): Pair, _: &[Power]) -> Option<(Power, [Term; 2])> {
        let is_plain = [whole, part].iter().all(|x| !has_data(self.terms, x.exponent));
        (is_plain && self.is_equal(whole.exponent, part.exponent))
            .then(|| (whole, [self.written(part), self.terms.int(0)]))
    }
}

type Pair = (Power, Power);
