//! Gives variables values one after another. Where the bounds on one clash, their combination
//! without it, rounded, becomes a new bound on an earlier one, and the search goes back there.

use super::reasons::{Constraint, Reason, ReasonId, Reasons};
use super::row::{Row, Variable};
use dashu_int::ops::{BitTest, DivEuclid, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};

pub enum Found {
    Contradiction(ReasonId),
    /// By variable. With a gap they had to be rounded, and may break some rows.
    Values(Vec<IBig>, Option<Gap>),
    OutOfSteps,
}

/// Two bounds on a variable with only fractions between them.
pub struct Gap {
    pub variable: Variable,
    pub lower: Row,
    pub upper: Row,
}

/// A row's place among those of its last variable, and the fraction at which it bounds that.
struct Bound {
    place: usize,
    numerator: IBig,
    denominator: IBig,
}

impl Bound {
    fn exceeds(&self, other: &Bound) -> bool {
        &self.numerator * &other.denominator > &other.numerator * &self.denominator
    }
}

pub struct Inequalities<'a> {
    reasons: &'a mut Reasons,
    order: Vec<Variable>,
    /// By variable, its place in `order`.
    levels: Vec<usize>,
    /// By the level of the last variable in them.
    rows: Vec<Vec<Constraint>>,
    /// By variable, over `denominator`. The search goes on past a gap with fractions, since a
    /// contradiction further on is better than a branch.
    values: Vec<IBig>,
    denominator: IBig,
    gap: Option<Gap>,
}

impl<'a> Inequalities<'a> {
    /// Variables with few values or large factors come first: what is learned of them rounds well,
    /// and those with factors of one leave no gaps.
    pub fn new(reasons: &'a mut Reasons, all: Vec<Constraint>, count: usize, few: &[bool]) -> Self {
        let mut sizes = vec![0; count];
        for (variable, factor) in all.iter().flat_map(|each| &each.row.multiples) {
            let size = &mut sizes[variable.index()];
            *size = factor.unsigned_abs().bit_len().max(*size);
        }
        let mut order: Vec<Variable> = (0..count as u32).map(Variable).collect();
        order.retain(|variable| sizes[variable.index()] > 0);
        order.sort_by_key(|x| {
            std::cmp::Reverse((few.get(x.index()) == Some(&true), sizes[x.index()]))
        });
        let mut levels = vec![0; count];
        for (level, variable) in order.iter().enumerate() {
            levels[variable.index()] = level;
        }
        let (rows, values) = (vec![Vec::new(); order.len()], vec![IBig::ZERO; count]);
        let mut search = Inequalities {
            reasons,
            order,
            levels,
            rows,
            values,
            denominator: IBig::ONE,
            gap: None,
        };
        for constraint in all {
            search.file(constraint);
        }
        search
    }

    /// The level of the row, unless it is a constant.
    fn file(&mut self, constraint: Constraint) -> Option<usize> {
        let level = constraint.row.multiples.iter().map(|x| self.levels[x.0.index()]).max()?;
        self.rows[level].push(constraint);
        Some(level)
    }

    pub fn solve(mut self, offsets: &[u8], steps: &mut u64) -> Found {
        let mut level = 0;
        while level < self.order.len() {
            let size: usize = self.rows[level].iter().map(|each| each.row.multiples.len()).sum();
            let cost = size * (1 + self.denominator.bit_len() / 64);
            let Some(left) = steps.checked_sub(cost as u64) else { return Found::OutOfSteps };
            *steps = left;
            match self.bounds(level) {
                [Some(lower), Some(upper)] if lower.exceeds(&upper) => {
                    let learned = self.eliminate(level, lower.place, upper.place);
                    let reason = learned.reason;
                    let digits = learned.row.multiples.iter().map(|(_, k)| 4 + k.bit_len() / 8);
                    *steps = steps.saturating_sub(digits.sum::<usize>() as u64);
                    let Some(earlier) = self.file(learned) else {
                        return Found::Contradiction(reason);
                    };
                    level = earlier;
                    self.forget_from(level);
                }
                [lower, upper] => {
                    let offset = offsets.get(self.order[level].index()).copied().unwrap_or(0);
                    self.choose(level, lower, upper, offset);
                    level += 1;
                }
            }
        }
        let values = self.values.iter().map(|value| value.div_euclid(&self.denominator));
        Found::Values(values.collect(), self.gap)
    }

    /// The tightest bounds from below and from above, over `denominator`.
    fn bounds(&mut self, level: usize) -> [Option<Bound>; 2] {
        let variable = self.order[level];
        let (mut lower, mut upper) = (None::<Bound>, None::<Bound>);
        for (place, Constraint { row, .. }) in self.rows[level].iter().enumerate() {
            let (mut rest, mut own) = (&row.constant * &self.denominator, &IBig::ZERO);
            for (other, factor) in &row.multiples {
                if *other == variable {
                    own = factor;
                } else if !self.values[other.index()].is_zero() {
                    rest += factor * &self.values[other.index()];
                }
            }
            if *own > IBig::ZERO {
                let bound = Bound { place, numerator: -rest, denominator: own.clone() };
                if lower.as_ref().is_none_or(|old| bound.exceeds(old)) {
                    lower = Some(bound);
                }
            } else {
                let bound = Bound { place, numerator: rest, denominator: -own };
                if upper.as_ref().is_none_or(|old| old.exceeds(&bound)) {
                    upper = Some(bound);
                }
            }
        }
        [lower, upper]
    }

    fn eliminate(&mut self, level: usize, lower: usize, upper: usize) -> Constraint {
        let (lower, upper) = (&self.rows[level][lower], &self.rows[level][upper]);
        let own =
            |each: &Constraint| each.row.factor(self.order[level]).cloned().unwrap_or_default();
        let (up, down) = (own(lower), -own(upper));
        let shared = IBig::from((&up).gcd(&down));
        let (up, down) = (up / &shared, down / shared);
        let row = lower.row.scaled(&down).plus(&up, &upper.row);
        let reason = self.reasons.add(Reason::Sum(vec![(lower.reason, down), (upper.reason, up)]));
        let mut learned = Constraint { row, reason };
        self.reasons.tighten(&mut learned);
        learned
    }

    /// Takes the integer nearest zero, moved up by `offset` as far as it can be, or failing that a fraction.
    fn choose(&mut self, level: usize, lower: Option<Bound>, upper: Option<Bound>, offset: u8) {
        let variable = self.order[level];
        let floor = |numerator: &IBig, bound: &Bound| {
            numerator.div_euclid(&bound.denominator * &self.denominator)
        };
        let least = lower.as_ref().map(|bound| -floor(&-&bound.numerator, bound));
        let most = upper.as_ref().map(|bound| floor(&bound.numerator, bound));
        if let (Some(lower), Some(upper), true) = (lower, upper, least > most) {
            let row = |bound: &Bound| self.rows[level][bound.place].row.clone();
            self.gap.get_or_insert_with(|| Gap {
                variable,
                lower: row(&lower),
                upper: row(&upper),
            });
            for earlier in &self.order[..level] {
                self.values[earlier.index()] *= &lower.denominator;
            }
            self.denominator *= lower.denominator;
            self.values[variable.index()] = lower.numerator;
        } else {
            let value = least.unwrap_or_default().max(IBig::ZERO) + offset;
            let value = most.into_iter().fold(value, IBig::min);
            self.values[variable.index()] = value * &self.denominator;
        }
    }

    /// Brings the values before a level to their lowest terms.
    fn forget_from(&mut self, level: usize) {
        if self.gap.is_none() {
            return;
        }
        let kept = &self.order[..level];
        let whole: UBig = (&self.denominator).unsigned_abs();
        let common = kept.iter().fold(whole, |common, x| (&self.values[x.index()]).gcd(common));
        let common = IBig::from(common);
        kept.iter().for_each(|variable| self.values[variable.index()] /= &common);
        self.denominator /= common;
        if self.denominator.is_one() {
            self.gap = None;
        }
    }
}
