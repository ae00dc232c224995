//! Finds the variables that an equation and the ranges of its other variables leave one value.
//! Mostly these count the wraps of a sum that cannot wrap.

use super::reasons::{Constraint, Reason, Reasons};
use super::row::Variable;
use dashu_int::IBig;
use dashu_int::ops::Abs;

/// By variable: the best rows `x + c` and `-x + c`.
struct Ranges<'a>(Vec<[Option<&'a Constraint>; 2]>);

/// An equation for each variable with `few` values that has only one.
pub fn fixed_variables(
    reasons: &mut Reasons,
    equations: &[Constraint],
    inequalities: &[Constraint],
    few: &[bool],
) -> Vec<Constraint> {
    let mut ranges = Ranges(vec![[None, None]; few.len()]);
    for bound in inequalities {
        if let [(variable, factor)] = &bound.row.multiples[..]
            && factor.abs().is_one()
        {
            let best = &mut ranges.0[variable.index()][usize::from(!factor.is_one())];
            if best.is_none_or(|old| bound.row.constant < old.row.constant) {
                *best = Some(bound);
            }
        }
    }
    let mut fixed = Vec::new();
    for equation in equations {
        let candidates = equation.row.multiples.iter().filter(|(each, _)| few[each.index()]);
        let Some((variable, _)) = candidates.max_by_key(|(_, factor)| factor.abs()) else {
            continue;
        };
        let bounds =
            [IBig::ONE, IBig::NEG_ONE].map(|sign| ranges.bound(reasons, equation, sign, *variable));
        if let [Some(one), Some(other)] = bounds
            && one.row.constant == -other.row.constant
        {
            let reason = reasons.add(Reason::Squeezed(one.reason, other.reason));
            fixed.push(Constraint { row: one.row, reason });
        }
    }
    fixed
}

impl Ranges<'_> {
    /// What is left of one half of an equation with each other variable at the end of its range.
    fn bound(
        &self,
        reasons: &mut Reasons,
        equation: &Constraint,
        sign: IBig,
        kept: Variable,
    ) -> Option<Constraint> {
        let mut row = equation.row.scaled(&sign);
        let mut parts = vec![(equation.reason, sign)];
        for (variable, factor) in row.multiples.extract_if(.., |(each, _)| *each != kept) {
            let end = self.0[variable.index()][usize::from(factor > IBig::ZERO)]?;
            let size = factor.abs();
            row.constant += &size * &end.row.constant;
            parts.push((end.reason, size));
        }
        let mut bound = Constraint { row, reason: reasons.add(Reason::Sum(parts)) };
        reasons.tighten(&mut bound);
        Some(bound)
    }
}
