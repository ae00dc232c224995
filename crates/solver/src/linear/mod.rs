//! Decides linear constraints over the integers, exactly, and says why when they have no solution.

mod equations;
mod inequalities;
mod intervals;
mod reasons;
mod row;

pub use reasons::{Certificate, Source};
pub use row::{Row, Variable};

use dashu_int::IBig;
use equations::Equations;
use inequalities::{Found, Gap, Inequalities};
use reasons::{Constraint, Reason};

/// A bound whose variable has a larger factor is not tried one value at a time.
const MAX_SPLINTERS: u8 = 64;

#[derive(Default)]
pub struct Problem {
    /// By variable: equations are solved for high ranks first.
    pub ranks: Vec<u64>,
    /// By variable: whether it is likely to have only a few values.
    pub few: Vec<bool>,
    /// By variable, or empty: how far above its least value to put it, if there is room.
    pub offsets: Vec<u8>,
    /// Each row, and whether it is zero and not merely at least zero.
    pub rows: Vec<(Row, bool)>,
}

pub enum Verdict {
    Impossible(Certificate),
    /// By variable.
    Solved(Vec<IBig>),
    /// Values that nearly do, and rows whose sign is worth deciding, the best first.
    Branch(Vec<IBig>, Vec<Row>),
    OutOfSteps,
}

pub fn solve(problem: Problem, steps: &mut u64) -> Verdict {
    let mut equations = Equations::new(problem.ranks);
    let (mut exact, mut loose) = (Vec::new(), Vec::new());
    for (index, (row, is_equation)) in problem.rows.into_iter().enumerate() {
        let constraint = Constraint { row, reason: equations.reasons.add(Reason::Given(index)) };
        if is_equation { &mut exact } else { &mut loose }.push(constraint);
    }
    exact.extend(intervals::fixed_variables(&mut equations.reasons, &exact, &loose, &problem.few));
    exact.sort_by_key(|equation| equation.row.multiples.len() > 1);
    let size = (exact.len() + loose.len()) as u64;
    let solved = exact.into_iter().try_for_each(|equation| equations.add(equation));
    let left = solved.and_then(|()| equations.simplify(loose));
    *steps = steps.saturating_sub(equations.work + 8 * size);
    let count = equations.variable_count();
    let found = match left {
        Ok(left) => Inequalities::new(&mut equations.reasons, left, count, &problem.few)
            .solve(&problem.offsets, steps),
        Err(reason) => Found::Contradiction(reason),
    };
    match found {
        Found::Contradiction(reason) => Verdict::Impossible(equations.reasons.certificate(reason)),
        Found::OutOfSteps => Verdict::OutOfSteps,
        Found::Values(mut values, gap) => {
            equations.complete(&mut values);
            let Some(gap) = gap else { return Verdict::Solved(values) };
            let rows = branches(&gap, &values, &problem.few);
            Verdict::Branch(values, rows.iter().map(|x| equations.in_given_variables(x)).collect())
        }
    }
}

/// First fix the variables with few values. Then ask for so much room between the bounds that an
/// integer must fit. Without that room, the variable is close to a bound: try each distance.
fn branches(gap: &Gap, values: &[IBig], few: &[bool]) -> Vec<Row> {
    let Gap { variable, lower, upper } = gap;
    let at_most =
        |each: Variable| Row::new(vec![(each, IBig::NEG_ONE)], values[each.index()].clone());
    let mut rows = Vec::new();
    for (each, _) in lower.multiples.iter().chain(&upper.multiples) {
        if few.get(each.index()) == Some(&true) {
            rows.extend([at_most(*each), at_most(*each).scaled(&IBig::NEG_ONE)]);
        }
    }
    let own = |row: &Row| row.factor(*variable).cloned().unwrap_or_default();
    let (up, down) = (own(lower), -own(upper));
    let mut room = lower.scaled(&down).plus(&up, upper);
    room.constant -= (&up - IBig::ONE) * (&down - IBig::ONE);
    rows.push(room);
    let (nearer, factor) = if up <= down { (lower, up) } else { (upper, down) };
    if factor <= IBig::from(MAX_SPLINTERS) {
        rows.push(nearer.scaled(&IBig::NEG_ONE));
    }
    rows.push(at_most(*variable));
    rows
}
