//! Lays out the spill slots. Values that are never live together share one.

use super::Location;
use crate::backend::liveness::Liveness;
use crate::backend::machine::{Routine, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::RangeInclusive;

/// How many values may be merged for the sake of the moves between them.
const GROUP_LIMIT: usize = 64;

/// Each slot is aligned to its size.
pub struct Slots {
    offsets: FxHashMap<Location, u64>,
    pub bytes: u64,
    pub align: u64,
    /// The size of the widest value, spilled or not.
    pub widest: u32,
}

impl Slots {
    pub(super) fn assign<O>(
        routine: &Routine<O>,
        liveness: &Liveness,
        spilled: &FxHashSet<Value>,
    ) -> Self {
        let sizes = (0..routine.values.count() as u32).map(|at| routine.values.bytes(Value(at)));
        let widest = sizes.max().unwrap_or(8);
        let mut slots = Self { offsets: FxHashMap::default(), bytes: 0, align: 8, widest };
        let spans = liveness.spans();
        let mut needs: Vec<_> = (group(routine, &spans, spilled).into_iter())
            .map(|members| {
                let start = members.iter().map(|value| *spans[value.index()].start()).min();
                let end = members.iter().map(|value| *spans[value.index()].end()).max();
                (routine.values.bytes(members[0]), start, end, members)
            })
            .collect();
        // Small slots come first, where displacements are short.
        needs.sort();
        let mut in_use: BTreeMap<u32, BinaryHeap<_>> = BTreeMap::new();
        for (bytes, start, end, members) in needs {
            let earlier = in_use.entry(bytes).or_default();
            let offset = match earlier.peek() {
                Some(&Reverse((ended, offset))) if ended < start => {
                    earlier.pop();
                    offset
                }
                _ => slots.grow(bytes),
            };
            earlier.push(Reverse((end, offset)));
            slots.offsets.extend(members.into_iter().map(|value| (Location::Spill(value), offset)));
        }
        slots
    }

    fn grow(&mut self, bytes: u32) -> u64 {
        let offset = self.bytes.next_multiple_of(bytes.into());
        self.bytes = offset + u64::from(bytes);
        self.align = self.align.max(bytes.into());
        offset
    }

    pub(super) fn scratch(&mut self, index: u8) -> Location {
        let location = Location::Scratch(index);
        if self.offset(location).is_none() {
            let offset = self.grow(self.widest);
            self.offsets.insert(location, offset);
        }
        location
    }

    pub fn offset(&self, location: Location) -> Option<u64> {
        self.offsets.get(&location).copied()
    }
}

/// Puts each block parameter with those of its arguments that can share its slot.
fn group<O>(
    routine: &Routine<O>,
    spans: &[RangeInclusive<u32>],
    spilled: &FxHashSet<Value>,
) -> Vec<Vec<Value>> {
    let mut leaders: FxHashMap<Value, Value> =
        spilled.iter().map(|value| (*value, *value)).collect();
    let mut groups: BTreeMap<Value, Vec<Value>> =
        spilled.iter().map(|value| (*value, vec![*value])).collect();
    // A result is stored only after its instruction has read the operands that die there.
    let are_apart = |a: &Value, b: &Value| {
        let (a, b) = (&spans[a.index()], &spans[b.index()]);
        a.start() != b.start() && (a.end() <= b.start() || b.end() <= a.start())
    };
    let edges =
        routine.blocks.iter().enumerate().flat_map(|(from, block)| {
            block.edges.iter().map(move |edge| (edge.target > from, edge))
        });
    let mut edges: Vec<_> = edges.collect();
    edges.sort_by_key(|(is_forward, _)| *is_forward);
    for (_, edge) in edges {
        for (parameter, argument) in
            routine.blocks[edge.target].parameters.iter().zip(&edge.arguments)
        {
            let (Some(&kept), Some(&merged)) = (leaders.get(parameter), leaders.get(argument))
            else {
                continue;
            };
            let can_share = kept != merged
                && routine.values.bytes(kept) == routine.values.bytes(merged)
                && groups[&kept].len() + groups[&merged].len() <= GROUP_LIMIT
                && groups[&kept].iter().all(|a| groups[&merged].iter().all(|b| are_apart(a, b)));
            if can_share {
                let members = groups.remove(&merged).unwrap_or_default();
                leaders.extend(members.iter().map(|member| (*member, kept)));
                groups.entry(kept).or_default().extend(members);
            }
        }
    }
    groups.into_values().collect()
}
