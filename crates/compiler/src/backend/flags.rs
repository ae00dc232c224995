//! Allocates the flags: whatever cannot stay in them is saved in a register and put back.

use super::machine::{Effect, Flag, Instruction, Value, Values};
use rustc_hash::FxHashMap;

/// How a target moves a flag to and from a general register.
pub trait FlagMoves: Sized {
    /// Instructions that leave the flags alone, and the value that they define.
    fn save(flag: Flag, values: &mut Values) -> (Vec<Instruction<Self>>, Value);
    /// Instructions of which the last writes `flag`.
    fn restore(saved: Value, flag: Flag, values: &mut Values) -> Vec<Instruction<Self>>;
}

/// Afterwards every flag is still in its home when it is read, and is glued to its readers.
pub fn allocate_flags<O: FlagMoves>(
    instructions: Vec<Instruction<O>>,
    values: &mut Values,
) -> Vec<Instruction<O>> {
    // Each flag that is in its home, with the name that its latest writer gave it.
    let mut present: Vec<(Flag, Flag)> = Vec::new();
    let mut saves: FxHashMap<Flag, (Vec<Instruction<O>>, Value)> = FxHashMap::default();
    let mut restored = Vec::with_capacity(instructions.len());
    for mut instruction in instructions {
        if let Some(flag) = instruction.reads_flag {
            let found = present.iter().find(|(original, _)| *original == flag);
            instruction.reads_flag = Some(found.map(|(_, name)| *name).unwrap_or_else(|| {
                let saved = saves.entry(flag).or_insert_with(|| O::save(flag, values)).1;
                let name = values.add_flag(flag.home);
                restored.extend(O::restore(saved, name, values));
                present = vec![(flag, name)];
                name
            }));
        }
        present.retain(|(flag, _)| instruction.spoils_flags >> flag.home & 1 == 0);
        present.extend(instruction.writes_flags.iter().map(|flag| (*flag, *flag)));
        restored.push(instruction);
    }
    let mut complete = Vec::with_capacity(restored.len());
    for instruction in restored {
        let written = instruction.writes_flags.clone();
        complete.push(instruction);
        complete
            .extend(written.iter().filter_map(|flag| saves.remove(flag)).flat_map(|save| save.0));
    }
    glue_to_readers(&mut complete);
    complete
}

fn glue_to_readers<O>(instructions: &mut [Instruction<O>]) {
    let mut live: Vec<Flag> = Vec::new();
    for instruction in instructions.iter_mut().rev() {
        live.retain(|flag| !instruction.writes_flags.contains(flag));
        live.extend(instruction.reads_flag.filter(|flag| !live.contains(flag)));
        instruction.glued |= !live.is_empty();
    }
}

/// Removes each comparison whose result the flags already hold.
pub fn merge_comparisons<O: PartialEq>(instructions: &mut Vec<Instruction<O>>) {
    let mut kept: Vec<Instruction<O>> = Vec::with_capacity(instructions.len());
    let mut latest: Option<usize> = None;
    for instruction in instructions.drain(..) {
        if instruction.spoils_flags != 0 {
            let only_compares = instruction.definitions.is_empty()
                && instruction.reads_flag.is_none()
                && instruction.effect == Effect::None;
            let same = latest.map(|index| &kept[index]);
            if same.is_some_and(|same| same.op == instruction.op && same.uses == instruction.uses) {
                continue;
            }
            latest = only_compares.then_some(kept.len());
        }
        kept.push(instruction);
    }
    *instructions = kept;
}
