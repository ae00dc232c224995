//! The passes over SSA. None changes control flow.

mod dead_code;
mod dead_stores;
mod forward;
mod hoist;
mod narrow_loads;
mod pack;
mod rebase;
mod share_indices;
mod share_slots;
mod sink_stores;
mod trivial_parameters;
mod truth_parameters;
mod walk_pointers;

use crate::ssa::{Block, LoopHead, Routine, Value};

type Pass = fn(&mut Routine);

const PLAIN: &[Pass] = &[trivial_parameters::run, dead_code::run];

const OPTIMISING: &[Pass] = &[
    trivial_parameters::run,
    dead_code::run,
    truth_parameters::run,
    narrow_loads::run,
    forward::run,
    trivial_parameters::run,
    dead_code::run,
    dead_stores::run,
    dead_code::run,
    pack::run,
    dead_code::run,
    hoist::run,
    share_slots::run,
    sink_stores::run,
    rebase::run,
    walk_pointers::run,
    share_indices::run,
    dead_code::run,
];

pub fn optimise(routine: &mut Routine) {
    debug_assert_eq!(routine.validate(), Ok(()));
    for pass in if routine.plain { PLAIN } else { OPTIMISING } {
        pass(routine);
    }
    debug_assert_eq!(routine.validate(), Ok(()));
}

/// Drops the parameters of blocks that fail the test, with their arguments and hints.
fn retain_parameters(routine: &mut Routine, keep: impl Fn(Value) -> bool) {
    fn retain<T>(items: &mut Vec<T>, kept: &[bool]) {
        let mut kept = kept.iter();
        items.retain(|_| kept.next() == Some(&true));
    }
    let flags = |block: &Block| block.parameters.iter().map(|value| keep(*value)).collect();
    let kept: Vec<Vec<bool>> = routine.blocks.iter().map(flags).collect();
    for (index, block) in routine.blocks.iter_mut().enumerate() {
        if index > 0 {
            retain(&mut block.parameters, &kept[index]);
        }
        if let Some(LoopHead::Source { carried, .. }) = &mut block.head {
            retain(carried, &kept[index]);
        }
        for edge in block.terminator.edges_mut() {
            retain(&mut edge.arguments, &kept[edge.target.index()]);
        }
    }
}

/// For each value that is a block's parameter, the arguments that it is given.
fn incoming(routine: &Routine) -> Vec<Vec<Value>> {
    let mut incoming = vec![Vec::new(); routine.values.len()];
    for edge in routine.blocks.iter().flat_map(|block| block.terminator.edges()) {
        let parameters = &routine.blocks[edge.target.index()].parameters;
        for (parameter, argument) in parameters.iter().zip(&edge.arguments) {
            incoming[parameter.index()].push(*argument);
        }
    }
    incoming
}
