//! Removes equations by solving each for one variable. Where no factor is one, Euclid's algorithm
//! renames variables until one is, which keeps the integer solutions and needs no proof.

use super::reasons::{Constraint, Reason, ReasonId, Reasons};
use super::row::{Row, Variable};
use dashu_int::IBig;
use dashu_int::ops::{DivEuclid, UnsignedAbs};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// An error is the reason for a negative constant.
type Consistent<T = ()> = Result<T, ReasonId>;

pub struct Equations {
    pub reasons: Reasons,
    /// Of the variables that an equation could be solved for, the one that ranks highest is.
    ranks: Vec<u64>,
    /// In each the variable's factor is one or minus one, and no earlier one's occurs.
    solved: Vec<(Variable, Constraint)>,
    places: Vec<Option<usize>>,
    /// What each variable that was not given stands for, in given ones.
    renamed: FxHashMap<Variable, Row>,
    /// How many factors have been worked on.
    pub work: u64,
}

impl Equations {
    pub fn new(ranks: Vec<u64>) -> Self {
        let places = vec![None; ranks.len()];
        let (reasons, solved, renamed) = Default::default();
        Equations { reasons, ranks, solved, places, renamed, work: 0 }
    }

    pub fn variable_count(&self) -> usize {
        self.ranks.len()
    }

    pub fn add(&mut self, mut equation: Constraint) -> Consistent {
        loop {
            equation = self.reduce(equation);
            let common = equation.row.common_factor();
            if common.is_zero() && equation.row.constant.is_zero() {
                return Ok(());
            }
            if common.is_zero() || !(&equation.row.constant % &common).is_zero() {
                return Err(self.unsolvable(&equation));
            }
            self.reasons.tighten(&mut equation);
            let preference = |(variable, factor): &&(Variable, IBig)| {
                (factor.unsigned_abs(), std::cmp::Reverse(self.ranks[variable.index()]))
            };
            let least = equation.row.multiples.iter().min_by_key(preference);
            let (variable, factor) = least.expect("a common factor is of something").clone();
            if (&factor).unsigned_abs().is_one() {
                self.record(variable, equation);
                return Ok(());
            }
            self.rename(variable, &factor, &equation.row);
        }
    }

    /// Both halves of an equation with no integer solution, rounded, add up to less than zero.
    fn unsolvable(&mut self, equation: &Constraint) -> ReasonId {
        let mut parts = Vec::new();
        for sign in [IBig::ONE, IBig::NEG_ONE] {
            let row = equation.row.scaled(&sign);
            let reason = self.reasons.add(Reason::Sum(vec![(equation.reason, sign)]));
            if row.multiples.is_empty() && row.constant < IBig::ZERO {
                return reason;
            }
            parts.push((self.reasons.add(Reason::Rounded(reason)), IBig::ONE));
        }
        self.reasons.add(Reason::Sum(parts))
    }

    fn record(&mut self, variable: Variable, equation: Constraint) {
        self.places[variable.index()] = Some(self.solved.len());
        self.solved.push((variable, equation));
    }

    /// Replaces `variable` by a new one, so that the row's other factors fall below its `factor`.
    fn rename(&mut self, variable: Variable, factor: &IBig, row: &Row) {
        let size = IBig::from(factor.unsigned_abs());
        let nearest = |k: &IBig| (k * factor.signum() + (&size >> 1)).div_euclid(&size);
        let multiples = row.multiples.iter().map(|(each, k)| (*each, nearest(k)));
        let mut meaning = Row::new(multiples.collect(), IBig::ZERO);
        let new = Variable(self.ranks.len() as u32);
        self.ranks.push(0);
        self.places.push(None);
        self.renamed.insert(new, self.in_given_variables(&meaning));
        meaning.multiples.push((new, IBig::NEG_ONE));
        let reason = self.reasons.add(Reason::Renaming);
        self.record(variable, Constraint { row: meaning, reason });
    }

    /// The same constraint without the variables that have been solved for.
    fn reduce(&mut self, Constraint { mut row, reason }: Constraint) -> Constraint {
        let mut parts = Vec::new();
        while let Some(place) = row.multiples.iter().filter_map(|x| self.places[x.0.index()]).min()
        {
            let (variable, equation) = &self.solved[place];
            let (Some(own), Some(unit)) = (row.factor(*variable), equation.row.factor(*variable))
            else {
                unreachable!("both rows have the variable")
            };
            let factor = -(own * unit);
            row = row.plus(&factor, &equation.row);
            parts.push((equation.reason, factor));
            self.work += row.multiples.len() as u64;
        }
        if parts.is_empty() {
            return Constraint { row, reason };
        }
        parts.push((reason, IBig::ONE));
        Constraint { row, reason: self.reasons.add(Reason::Sum(parts)) }
    }

    /// Reduces inequalities and keeps the strongest of those that are alike. Two that leave no
    /// room between them become an equation.
    pub fn simplify(&mut self, mut inequalities: Vec<Constraint>) -> Consistent<Vec<Constraint>> {
        loop {
            let (kept, squeezed) = self.strongest(inequalities)?;
            if squeezed.is_empty() {
                return Ok(kept);
            }
            squeezed.into_iter().try_for_each(|equation| self.add(equation))?;
            inequalities = kept;
        }
    }

    fn strongest(
        &mut self,
        all: Vec<Constraint>,
    ) -> Consistent<(Vec<Constraint>, Vec<Constraint>)> {
        // The bounds from below and from above on each form whose first factor is positive.
        let mut bounds: Vec<[Option<Constraint>; 2]> = Vec::new();
        let mut forms = FxHashMap::default();
        for inequality in all {
            let mut inequality = self.reduce(inequality);
            self.reasons.tighten(&mut inequality);
            let row = &inequality.row;
            let Some((_, first)) = row.multiples.first() else {
                if row.constant < IBig::ZERO {
                    return Err(inequality.reason);
                }
                continue;
            };
            let above = *first < IBig::ZERO;
            let form =
                if above { row.scaled(&IBig::NEG_ONE).multiples } else { row.multiples.clone() };
            let place = match forms.entry(form) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    bounds.push([None, None]);
                    *new.insert(bounds.len() - 1)
                }
            };
            let slot = &mut bounds[place][usize::from(above)];
            if slot.as_ref().is_none_or(|old| row.constant < old.row.constant) {
                *slot = Some(inequality);
            }
        }
        let (mut kept, mut squeezed) = (Vec::new(), Vec::new());
        for pair in bounds {
            match pair {
                [Some(lower), Some(upper)] if lower.row.constant <= -&upper.row.constant => {
                    if lower.row.constant < -upper.row.constant {
                        let parts = vec![(lower.reason, IBig::ONE), (upper.reason, IBig::ONE)];
                        return Err(self.reasons.add(Reason::Sum(parts)));
                    }
                    let reason = self.reasons.add(Reason::Squeezed(lower.reason, upper.reason));
                    squeezed.push(Constraint { row: lower.row, reason });
                }
                pair => kept.extend(pair.into_iter().flatten()),
            }
        }
        Ok((kept, squeezed))
    }

    /// Given values for the other variables, fills in those that were solved for.
    pub fn complete(&self, values: &mut [IBig]) {
        for (variable, Constraint { row, .. }) in self.solved.iter().rev() {
            values[variable.index()] = IBig::ZERO;
            let unit = row.factor(*variable).expect("the row was solved for it");
            values[variable.index()] = -(row.value(values) * unit);
        }
    }

    pub fn in_given_variables(&self, row: &Row) -> Row {
        let mut total = Row { multiples: Vec::new(), constant: row.constant.clone() };
        for (variable, factor) in &row.multiples {
            let itself = Row { multiples: vec![(*variable, IBig::ONE)], constant: IBig::ZERO };
            total = total.plus(factor, self.renamed.get(variable).unwrap_or(&itself));
        }
        total
    }
}
