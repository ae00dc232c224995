//! Gives a loop that counts its rounds a pointer for each array that it walks, in place of an index.
//! Indexed addresses take the adders that the carries need, and AArch64 pairs no indexed accesses.
//!
//! It comes after `rebase`, and for the same reason.

use crate::ssa::*;
use cycloid_ir::Span;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

/// Fewer accesses do not pay for a pointer.
const ENOUGH_ACCESSES: usize = 4;

pub fn run(routine: &mut Routine) {
    for head in 0..routine.blocks.len() {
        if routine.blocks[head].counts_rounds() {
            for array in much_used_arrays(&routine.blocks[head].instructions) {
                walk(routine, head, array);
            }
        }
    }
}

/// The bases with indices that enough of these instructions access.
pub(super) fn much_used_arrays(instructions: &[Instruction]) -> Vec<Address> {
    let (mut counts, mut arrays) = (FxHashMap::<Address, usize>::default(), Vec::new());
    for instruction in instructions {
        let (Op::Load(address) | Op::Store(address, _)) = instruction.op else { continue };
        let array = Address { displacement: 0, ..address };
        let count = counts.entry(array).or_default();
        *count += 1;
        arrays.extend((*count == ENOUGH_ACCESSES && array.index.is_some()).then_some(array));
    }
    arrays
}

/// Makes the accesses to an array go through a pointer. Gives their indices.
pub(super) fn redirect(
    instructions: &mut [Instruction],
    array: Address,
    pointer: Value,
) -> Vec<usize> {
    let mut accesses = Vec::new();
    for (index, instruction) in instructions.iter_mut().enumerate() {
        if let Op::Load(address) | Op::Store(address, _) = &mut instruction.op
            && (Address { displacement: 0, ..*address }) == array
        {
            *address = Address { base: Base::Pointer(pointer), index: None, scale: 1, ..*address };
            accesses.push(index);
        }
    }
    accesses
}

/// Does nothing unless the index is a variable that moves by a constant.
fn walk(routine: &mut Routine, head: usize, array: Address) -> Option<()> {
    let block = &routine.blocks[head];
    let (counter, factor) = as_multiple(routine, block, array.index?);
    let position = block.parameters.iter().position(|own| *own == counter)?;
    let scale = factor.wrapping_mul(array.scale.into());
    let Some(LoopHead::Source { carried, .. }) = &block.head else { return None };
    let Carried::Part { name, offset } = carried[position] else { return None };
    let next = block.terminator.edges().next()?.arguments[position];
    let Instruction { op, span, .. } =
        block.instructions.iter().find(|x| x.results.contains(&next))?;
    let (&Op::Binary { op: BinaryOp::Add, left, right, .. }, span) = (op, *span) else {
        return None;
    };
    let step = routine.constant(right).filter(|_| left == counter)?.word();
    let first = routine.blocks[head - 1].terminator.edges().next()?.arguments[position];

    let index = match routine.constant(first) {
        Some(Constant::ZERO) => None,
        _ if factor == 1 => Some(first),
        _ => {
            let right = routine.add_word(Some(Constant::from_word(factor)));
            let scaled = Op::Binary { op: BinaryOp::Mul, lane: 64, left: first, right };
            Some(append(routine, head - 1, scaled, span))
        }
    };
    let start = append(routine, head - 1, Op::AddressOf(Address { index, ..array }), span);
    let stride = Constant::from_word(step.wrapping_mul(scale));
    let (pointer, stride) = (routine.add_word(None), routine.add_word(Some(stride)));
    let moved = Op::Binary { op: BinaryOp::Add, lane: 64, left: pointer, right: stride };
    for (block, argument) in [(head - 1, start), (head, append(routine, head, moved, span))] {
        routine.blocks[block].terminator.edges_mut().next()?.arguments.insert(0, argument);
    }

    let block = &mut routine.blocks[head];
    block.parameters.insert(0, pointer);
    if let Some(LoopHead::Source { carried, .. }) = &mut block.head {
        carried.insert(0, Carried::Pointer { name, offset, scale });
    }
    // The pointer moves on as soon as it can, so that the next round's loads need not wait.
    let accesses = redirect(&mut block.instructions, array, pointer);
    let last = accesses.into_iter().map(|x| latest_place(&block.instructions, x)).max()?;
    block.instructions[last + 1..].rotate_right(1);
    Some(())
}

/// A load may be folded into its first use.
fn latest_place(instructions: &[Instruction], access: usize) -> usize {
    let loaded = instructions[access].results.first();
    let uses = |one: &Instruction| one.op.operands().iter().any(|x| Some(x) == loaded);
    instructions.iter().position(uses).unwrap_or(access)
}

/// A word, and the constant by which the block multiplies it to make this one.
fn as_multiple(routine: &Routine, block: &Block, word: Value) -> (Value, u64) {
    let constant = |value| routine.constant(value).map(Constant::word);
    let scaled =
        block.instructions.iter().find(|x| x.results.contains(&word)).and_then(|x| match x.op {
            Op::Shift { op: ShiftOp::Left, of, count, .. } => Some((of, 1 << constant(count)?)),
            Op::Binary { op: BinaryOp::Mul, left, right, .. } => Some((left, constant(right)?)),
            _ => None,
        });
    scaled.map_or((word, 1), |(inner, outer)| {
        let (base, factor) = as_multiple(routine, block, inner);
        (base, factor.wrapping_mul(outer))
    })
}

fn append(routine: &mut Routine, block: usize, op: Op, span: Span) -> Value {
    let result = routine.add_word(None);
    let instruction = Instruction { op, results: smallvec![result], in_order: false, span };
    routine.blocks[block].instructions.push(instruction);
    result
}
