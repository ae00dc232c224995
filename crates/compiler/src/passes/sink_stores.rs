//! Puts the stores of a short loop of carries after all its loads, which then wait for none of them.
//!
//! It comes before `rebase`, while an address still shows which parameter it is counted from.

use crate::ssa::{Block, Instruction, Op, Routine};

/// Each keeps a register until the loop's end.
const MOST_STORES: usize = 4;

pub fn run(routine: &mut Routine) {
    for block in 0..routine.blocks.len() {
        if suits(routine, &routine.blocks[block]) {
            routine.blocks[block].instructions.sort_by_key(is_store);
        }
    }
}

fn is_store(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Store(..))
}

/// Products leave no register to spare, and hide the wait.
fn suits(routine: &Routine, block: &Block) -> bool {
    let ops = || block.instructions.iter().map(|instruction| &instruction.op);
    let is_read_later = |(at, op): (usize, &Op)| {
        let Op::Store(to, stored) = op else { return false };
        block.instructions[at..].iter().any(|later| {
            let bytes = |value| routine.ty(value).bytes();
            matches!(later.op, Op::Load(from) if from.may_meet(bytes(later.results[0]), to, bytes(*stored)))
        })
    };
    block.counts_rounds()
        && ops().any(|op| matches!(op, Op::Carry { .. }))
        && !ops().any(|op| matches!(op, Op::WideProduct(..)))
        && block.instructions.iter().filter(|one| is_store(one)).count() <= MOST_STORES
        && !ops().enumerate().any(is_read_later)
}
