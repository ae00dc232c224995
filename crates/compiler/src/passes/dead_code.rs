//! Removes the instructions, parameters and slots that no effect, branch or result depends on.

use crate::ssa::{Address, Base, Instruction, Op, Routine, Slot};

pub fn run(routine: &mut Routine) {
    let mut needs = super::incoming(routine);
    let mut pending = Vec::new();
    for block in &routine.blocks {
        pending.extend(block.terminator.operands());
        for Instruction { op, results, .. } in &block.instructions {
            if op.has_effect() {
                pending.extend(op.operands());
            }
            results.iter().for_each(|result| needs[result.index()] = op.operands().to_vec());
        }
    }
    let mut live = vec![false; routine.values.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            pending.extend(&needs[value.index()]);
        }
    }
    super::retain_parameters(routine, |value| live[value.index()]);
    for block in &mut routine.blocks {
        block.instructions.retain(|Instruction { op, results, .. }| {
            op.has_effect() || results.iter().any(|result| live[result.index()])
        });
    }
    let values = &routine.values;
    routine
        .in_registers
        .retain(|(value, _)| live[value.index()] && values[value.index()].constant.is_none());
    empty_unused_slots(routine);
}

fn empty_unused_slots(routine: &mut Routine) {
    let mut used = vec![false; routine.slots.len()];
    for instruction in routine.blocks.iter().flat_map(|block| &block.instructions) {
        if let Op::Load(address) | Op::Store(address, _) | Op::AddressOf(address) = instruction.op
            && let Address { base: Base::Slot(slot), .. } = address
        {
            used[slot.index()] = true;
        }
    }
    for (slot, _) in routine.slots.iter_mut().zip(used).filter(|(_, used)| !used) {
        *slot = Slot { size: 0, align: 1, holds: Vec::new(), arrays: Vec::new() };
    }
}
