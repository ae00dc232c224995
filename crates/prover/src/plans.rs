//! Which loops to cut when proving a function's own obligations.
//!
//! Cutting every loop is cheap, and usually enough for safety. A contract usually needs the loops
//! that have constant bounds and no invariant to be unrolled.

use crate::reach::walk_reached;
use cycloid_checker::source::{Run, SourceLoop};
use cycloid_ir::*;
use cycloid_kernel::{Op, Terms};
use dashu_int::IBig;
use dashu_int::ops::UnsignedAbs;

/// A loop is not unrolled if that would run its body more often than this.
const MAX_ITERATIONS: u64 = 20_000;

/// Cuts each loop that passes a test, of those that a function reaches.
pub fn cutting(program: &Program, function: FunctionId, is_cut: impl Fn(&Loop) -> bool) -> Plan {
    let mut plan = Plan::default();
    walk_reached(program, function, |node| {
        if let Node::Stmt(Stmt { id, kind: StmtKind::Loop(repeat), .. }) = node
            && is_cut(repeat)
        {
            plan.always_cut.insert(*id);
        }
    });
    plan
}

/// Also cuts the loops that a run with all of them cut shows to be too long to unroll.
pub fn sparing_long_loops(mut plan: Plan, terms: &mut Terms, all_cut: &Run) -> Plan {
    // Inner loops come later, and are unrolled in preference to the loops around them.
    let mut inner_iterations = vec![1u64; all_cut.loops.len()];
    for (index, each) in all_cut.loops.iter().enumerate().rev() {
        let mut iterations =
            inner_iterations[index].saturating_mul(trip_count(terms, each).unwrap_or(1));
        if iterations > MAX_ITERATIONS {
            plan.always_cut.insert(each.statement);
            iterations = inner_iterations[index];
        }
        if let Some(parent) = each.parent {
            inner_iterations[parent] = inner_iterations[parent].max(iterations);
        }
    }
    plan
}

/// Roughly, for a counter that goes from one constant to another.
fn trip_count(terms: &mut Terms, each: &SourceLoop) -> Option<u64> {
    let test = *each.back.path.0.get(each.head.path.0.len())?;
    let test = if terms.is_negation(test) { terms.not(test) } else { test };
    let &[a, b] = terms.operands(test) else { return None };
    let bound = terms
        .value(a)
        .or(terms.value(b))
        .filter(|_| matches!(terms.op(test), Op::Below | Op::Equal))?
        .clone();
    let side = if terms.value(a).is_some() { b } else { a };
    let first = each.on_entry(terms, side);
    let second = each.next(terms, side);
    let second = each.on_entry(terms, second);
    let step = (terms.value(second)? - terms.value(first)?).unsigned_abs();
    let distance: IBig = bound - terms.value(first)?;
    (!step.is_zero()).then(|| (distance.unsigned_abs() / step).try_into().unwrap_or(u64::MAX))
}
