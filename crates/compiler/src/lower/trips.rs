//! Finds a loop's trip count by running the values that decide it.

use crate::builder::{Builder, UNKNOWN};
use crate::ssa::{Constant, Value, fold};
use rustc_hash::FxHashMap;

/// No loop with more trips is unrolled unasked.
const MOST_TRIPS: u32 = 128;
const DEEPEST: u32 = 16;

pub(super) struct Loop<'a> {
    pub parameters: &'a [Value],
    pub initial: &'a [Value],
    pub next: &'a [Value],
    /// Whether to go round again.
    pub condition: Value,
}

/// The values of one iteration that have been looked at.
type Known = FxHashMap<Value, Option<Constant>>;

impl Loop<'_> {
    /// How many times the body runs once the loop is entered, if that is a small constant.
    pub fn trips(&self, builder: &Builder) -> Option<u32> {
        let initial = self.initial.iter().map(|value| builder.routine.constant(*value));
        let mut known: Known = self.parameters.iter().copied().zip(initial).collect();
        for trips in 1..=MOST_TRIPS {
            if evaluate(builder, self.condition, &mut known, DEEPEST)? == Constant::ZERO {
                return Some(trips);
            }
            let next = self.next.iter().map(|value| evaluate(builder, *value, &mut known, DEEPEST));
            known = self.parameters.iter().copied().zip(next).collect();
        }
        None
    }
}

fn evaluate(builder: &Builder, value: Value, known: &mut Known, depth: u32) -> Option<Constant> {
    if let Some(found) = builder.routine.constant(value).map(Some).or(known.get(&value).copied()) {
        return found;
    }
    if depth == 0 || builder.origins(value) & UNKNOWN != 0 {
        return None;
    }
    let instruction = builder.instruction_of(value)?;
    known.insert(value, None);
    for operand in instruction.op.operands() {
        let found = evaluate(builder, operand, known, depth - 1)?;
        known.insert(operand, Some(found));
    }
    let ty = |value| builder.ty(value);
    let results = fold(&instruction.op, ty(instruction.results[0]), ty, |value| known[&value])?;
    known.extend(instruction.results.iter().copied().zip(results.into_iter().map(Some)));
    known[&value]
}
