//! Products of unknowns are variables of their own. Where one has the wrong value, rows are
//! multiplied together, the products with the fewest new variables first.

use super::Query;
use super::clauses::Need;
use super::proof::Origin;
use super::system::System;
use cycloid_kernel::{Op, Rule, Term};
use dashu_int::IBig;
use std::collections::BTreeSet;

const MAX_NEW_VARIABLES: usize = 6;
const MAX_LEMMAS: usize = 24;
const MAX_ROW_LENGTH: usize = 10;

/// What a row is multiplied by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Multiplier {
    Row(usize),
    Number(Term),
}

impl Query<'_> {
    /// Multiplies out each product that has the wrong value, by the law that defines a factor.
    pub(super) fn distribute(&mut self, system: &System) -> bool {
        let mut progress = false;
        for &product in &system.numbers {
            if *self.terms.op(product) != Op::Product {
                continue;
            }
            let factors = self.terms.operands(product).to_vec();
            let defined = factors
                .iter()
                .enumerate()
                .find_map(|(place, x)| Some((place, defining_row(system, *x)?)));
            if let Some((place, row)) = defined
                && self.limits.expansions > 0
                && self.is_miscomputed(product)
            {
                let rest = Multiplier::Number(self.product_without(&factors, place));
                let is_new = self.add_product(system, row, rest) == Some(true);
                self.limits.expansions -= u32::from(is_new);
                progress |= is_new;
            }
        }
        progress
    }

    fn product_without(&mut self, factors: &[Term], place: usize) -> Term {
        let others = factors.iter().enumerate().filter(|(other, _)| *other != place);
        others.fold(self.terms.int(1), |total, (_, factor)| self.terms.mul(total, *factor))
    }

    pub(super) fn multiply(&mut self, system: &System) -> bool {
        if self.limits.products == 0 || self.limits.steps == 0 {
            return false;
        }
        let (mut pairs, mut degree) = (BTreeSet::new(), 0);
        for &product in &system.numbers {
            if *self.terms.op(product) == Op::Product && self.is_miscomputed(product) {
                degree = degree.max(self.terms.operands(product).len());
                self.pair_rows(system, product, &mut pairs);
            }
        }
        let mut broken = Vec::new();
        for (row, multiplier) in pairs {
            let new = self.novelty(system, row, multiplier, degree);
            broken.extend(new.map(|new| (new, row, multiplier)));
        }
        broken.sort();
        let (mut added, mut least) = (0, None);
        for (new, row, multiplier) in broken {
            if added == MAX_LEMMAS || least.is_some_and(|least| new > least) {
                break;
            }
            if self.add_product(system, row, multiplier) == Some(true) {
                (added, least) = (added + 1, Some(new));
            }
        }
        self.limits.products -= u32::from(added > 0);
        added > 0
    }

    fn pair_rows(
        &mut self,
        system: &System,
        product: Term,
        pairs: &mut BTreeSet<(usize, Multiplier)>,
    ) {
        let factors = self.terms.operands(product).to_vec();
        self.limits.steps = self.limits.steps.saturating_sub(system.rows.len() as u64);
        for place in 0..factors.len() {
            let rest = self.product_without(&factors, place);
            for (own, other) in [(factors[place], rest), (rest, factors[place])] {
                let bounds: Vec<usize> =
                    self.rows_with(system, other).filter(|row| !system.rows[*row].1).collect();
                for row in self.rows_with(system, own) {
                    if system.rows[row].1 {
                        pairs.insert((row, Multiplier::Number(other)));
                        continue;
                    }
                    pairs.extend(bounds.iter().map(|&x| (row.min(x), Multiplier::Row(row.max(x)))));
                }
                if *self.terms.op(own) != Op::Unsigned && !system.is_wrap(own) {
                    let sign = self.terms.non_negative(own);
                    self.split_on(sign);
                }
            }
        }
    }

    /// The short rows that have a number, but for those that are products themselves.
    fn rows_with(&self, system: &System, number: Term) -> impl Iterator<Item = usize> {
        let variable = system.variables.get(&number).copied();
        (0..system.rows.len()).filter(move |place| {
            let row = &system.rows[*place].0;
            row.multiples.len() <= MAX_ROW_LENGTH
                && variable.is_some_and(|x| row.factor(x).is_some())
                && !matches!(system.origins[*place], Origin::Held(x) if self.products.contains(&x))
        })
    }

    /// How many variables a product would add, if the model breaks it and it keeps to a degree.
    fn novelty(
        &mut self,
        system: &System,
        row: usize,
        multiplier: Multiplier,
        degree: usize,
    ) -> Option<usize> {
        let one = self.terms.int(1);
        let summands = |row: usize| -> Vec<(Term, IBig)> {
            let row = &system.rows[row].0;
            let multiples =
                row.multiples.iter().map(|(x, k)| (system.numbers[x.index()], k.clone()));
            multiples.chain([(one, row.constant.clone())]).filter(|(_, k)| !k.is_zero()).collect()
        };
        let right = match multiplier {
            Multiplier::Row(other) => summands(other),
            Multiplier::Number(number) => vec![(number, IBig::ONE)],
        };
        let (mut total, mut new) = (IBig::ZERO, 0);
        for (a, j) in summands(row) {
            for (b, k) in &right {
                let product = self.terms.mul(a, *b);
                if *self.terms.op(product) == Op::Product
                    && !system.variables.contains_key(&product)
                {
                    new += 1;
                    if new > MAX_NEW_VARIABLES || self.terms.operands(product).len() > degree {
                        return None;
                    }
                }
                total += &j * k * self.evaluate(product)?;
                self.limits.steps = self.limits.steps.saturating_sub(12);
            }
        }
        let is_equation = matches!(multiplier, Multiplier::Number(_));
        (total < IBig::ZERO || is_equation && !total.is_zero()).then_some(new)
    }

    fn add_product(&mut self, system: &System, row: usize, multiplier: Multiplier) -> Option<bool> {
        let second = match multiplier {
            Multiplier::Row(other) => self.formula_of(system.origins[other])?,
            Multiplier::Number(number) => number,
        };
        let first = self.formula_of(system.origins[row])?;
        let theorem = self.axiom(Rule::Multiply, &[first, second])?;
        if let Multiplier::Row(_) = multiplier {
            let denials = [first, second].map(|factor| self.terms.not(factor));
            self.products
                .extend(self.solver.clause(theorem).iter().filter(|x| !denials.contains(x)));
        }
        Some(self.add_theorem(theorem, Need::Always))
    }

    /// Puts a row's formula on the trail, if it is not there.
    fn formula_of(&mut self, origin: Origin) -> Option<Term> {
        let theorem = match origin {
            Origin::Held(formula) => return Some(formula),
            Origin::Proved(theorem) => theorem,
            Origin::Range { bits, upper } => self.axiom(Rule::Range { upper }, &[bits])?,
        };
        self.add_theorem(theorem, Need::Always);
        self.solver.clause(theorem).first().copied()
    }
}

/// The law that gives a number as a sum of narrower or older ones.
fn defining_row(system: &System, number: Term) -> Option<usize> {
    let variable = *system.variables.get(&number)?;
    system.rows.iter().zip(&system.origins).position(|((row, is_equation), origin)| {
        let highest = || row.multiples.iter().max_by_key(|(each, _)| system.ranks[each.index()]);
        *is_equation
            && matches!(origin, Origin::Proved(_))
            && highest().is_some_and(|(each, _)| *each == variable)
    })
}
