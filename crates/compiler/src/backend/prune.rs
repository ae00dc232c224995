//! Removes instructions whose results nothing uses, such as those that selection folded into others.

use super::machine::{Effect, Instruction, Routine};
use rustc_hash::FxHashSet;

pub fn prune<O>(routine: &mut Routine<O>) {
    let mut needed = vec![false; routine.values.count()];
    let mut needed_flags = FxHashSet::default();
    for value in routine.blocks.iter().flat_map(|block| block.arguments()) {
        needed[value.index()] = true;
    }
    for block in routine.blocks.iter_mut().rev() {
        let mut kept: Vec<Instruction<O>> = Vec::new();
        for mut instruction in std::mem::take(&mut block.instructions).into_iter().rev() {
            instruction.writes_flags.retain(|flag| needed_flags.contains(flag));
            let is_needed = !matches!(instruction.effect, Effect::None | Effect::Load(..))
                || !instruction.writes_flags.is_empty()
                || instruction.defined().any(|value| needed[value.index()]);
            if is_needed {
                instruction.used().for_each(|value| needed[value.index()] = true);
                needed_flags.extend(instruction.reads_flag);
                kept.push(instruction);
            } else if let Some(next) = kept.last_mut() {
                next.glued &= instruction.glued;
            }
        }
        kept.reverse();
        block.instructions = kept;
    }
}
