//! Products of unknowns are variables of their own. Where one has the wrong value, rows are
//! multiplied together, the products with the fewest new variables first.

use super::Query;
use super::clauses::Need;
use super::numbers::System;
use super::proof::Origin;
use cycloid_kernel::{Op, Rule, Term};
use dashu_int::IBig;
use std::collections::BTreeSet;

const MAX_DEGREE: usize = 4;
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
    pub(super) fn multiply(&mut self, system: &System) -> bool {
        if self.limits.products == 0 {
            return false;
        }
        let mut pairs = BTreeSet::new();
        for &product in &system.numbers {
            if *self.terms.op(product) == Op::Product && self.is_miscomputed(product) {
                self.pair_rows(system, product, &mut pairs);
            }
        }
        let mut broken = Vec::new();
        for (row, multiplier) in pairs {
            broken.extend(self.novelty(system, row, multiplier).map(|new| (new, row, multiplier)));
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
        let rows_with = |number: Term| {
            let variable = system.variables.get(&number).copied();
            system.rows.iter().enumerate().filter(move |(_, (row, _))| {
                row.multiples.len() <= MAX_ROW_LENGTH
                    && variable.is_some_and(|x| row.factor(x).is_some())
            })
        };
        for place in 0..factors.len() {
            let others = factors.iter().enumerate().filter(|(other, _)| *other != place);
            let rest = others.fold(self.terms.int(1), |total, (_, x)| self.terms.mul(total, *x));
            for (own, other) in [(factors[place], rest), (rest, factors[place])] {
                for (row, (_, is_equation)) in rows_with(own) {
                    if *is_equation {
                        pairs.insert((row, Multiplier::Number(other)));
                        continue;
                    }
                    let bounds = rows_with(other).filter(|(_, (_, is_equation))| !is_equation);
                    pairs.extend(bounds.map(|(x, _)| (row.min(x), Multiplier::Row(row.max(x)))));
                }
                if *self.terms.op(own) != Op::Unsigned && !system.is_wrap(own) {
                    let sign = self.terms.non_negative(own);
                    self.split_on(sign);
                }
            }
        }
    }

    /// How many variables a product would add, if the model breaks it.
    fn novelty(&mut self, system: &System, row: usize, multiplier: Multiplier) -> Option<usize> {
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
                    if new > MAX_NEW_VARIABLES || self.terms.operands(product).len() > MAX_DEGREE {
                        return None;
                    }
                }
                total += &j * k * self.evaluate(product)?;
                self.limits.steps = self.limits.steps.saturating_sub(4);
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
        Some(self.lemma(Rule::Multiply, &[first, second]))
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
