//! Adds an index to its base once, where a block that multiplies has many accesses with both.
//!
//! It comes after `walk_pointers`, and for the same reasons.

use super::walk_pointers::{much_used_arrays, redirect};
use crate::ssa::*;
use smallvec::smallvec;

pub fn run(routine: &mut Routine) {
    for block in 0..routine.blocks.len() {
        let instructions = &routine.blocks[block].instructions;
        if instructions.iter().any(|instruction| matches!(instruction.op, Op::WideProduct(..))) {
            for array in much_used_arrays(instructions) {
                share(routine, block, array);
            }
        }
    }
}

fn share(routine: &mut Routine, block: usize, array: Address) {
    let pointer = routine.add_word(None);
    let instructions = &mut routine.blocks[block].instructions;
    let first = redirect(instructions, array, pointer)[0];
    let (op, span) = (Op::AddressOf(array), instructions[first].span);
    instructions
        .insert(first, Instruction { op, results: smallvec![pointer], in_order: false, span });
}
