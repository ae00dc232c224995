//! Removes stores that are overwritten later in their block before anything could read them.

use crate::ssa::{Address, Op, Region, Routine};
use rustc_hash::{FxHashMap, FxHashSet};

/// The displacements of the bytes that will be overwritten, among addresses like this one.
struct Overwritten {
    like: Address,
    bytes: FxHashSet<i32>,
}

pub fn run(routine: &mut Routine) {
    let values = &routine.values;
    for block in &mut routine.blocks {
        let mut regions: FxHashMap<Region, Overwritten> = FxHashMap::default();
        block.instructions.reverse();
        block.instructions.retain(|instruction| {
            let (address, value) = match instruction.op {
                Op::Store(address, value) => (address, value),
                Op::Load(address) => (address, instruction.results[0]),
                Op::Call { .. } => {
                    regions.clear();
                    return true;
                }
                _ => return true,
            };
            let fresh = || Overwritten { like: address, bytes: FxHashSet::default() };
            let later = regions.entry(address.region).or_insert_with(fresh);
            if later.like.distance_to(&address).is_none() {
                *later = fresh();
            }
            let bytes =
                address.displacement..address.plus(values[value.index()].ty.bytes()).displacement;
            if matches!(instruction.op, Op::Load(_)) {
                bytes.for_each(|byte| _ = later.bytes.remove(&byte));
                return true;
            }
            bytes.filter(|byte| later.bytes.insert(*byte)).count() > 0 || instruction.in_order
        });
        block.instructions.reverse();
    }
}
