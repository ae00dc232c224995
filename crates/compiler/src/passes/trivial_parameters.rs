//! Removes each parameter of a block that is only ever given one other value.

use crate::ssa::{Routine, Value};

pub fn run(routine: &mut Routine) {
    let incoming = super::incoming(routine);
    let mut same: Vec<Value> = (0..routine.values.len() as u32).map(Value).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for parameter in routine.blocks.iter().flat_map(|block| &block.parameters) {
            let arguments = incoming[parameter.index()].iter().map(|value| resolve(&same, *value));
            let mut others = arguments.filter(|value| value != parameter);
            if same[parameter.index()] == *parameter
                && let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                (same[parameter.index()], changed) = (first, true);
            }
        }
    }
    super::retain_parameters(routine, |value| same[value.index()] == value);
    for block in &mut routine.blocks {
        for instruction in &mut block.instructions {
            instruction.op.visit_operands(|value| *value = resolve(&same, *value));
        }
        block.terminator.map_values(|value| resolve(&same, value));
    }
    routine.in_registers.iter_mut().for_each(|(value, _)| *value = resolve(&same, *value));
}

fn resolve(same: &[Value], mut value: Value) -> Value {
    while same[value.index()] != value {
        value = same[value.index()];
    }
    value
}
