//! Builds the routine again, taking loads from earlier stores and loads. The builder folds and
//! shares whatever that, or an earlier pass, has uncovered.

use crate::builder::{Bits, Builder, UNKNOWN, Values};
use crate::ssa::*;
use std::collections::BTreeMap;

/// A load that would need more pieces is left a load.
const MOST_PIECES: usize = 4;

/// What some memory holds, by region.
#[derive(Clone, Default)]
struct Memory(BTreeMap<Region, Contents>);

/// Values that do not overlap, by their displacements, among addresses like this one.
#[derive(Clone)]
struct Contents {
    like: Address,
    values: BTreeMap<i32, Held>,
}

#[derive(Clone, Copy)]
struct Held {
    value: Value,
    was_stored: bool,
}

pub fn run(routine: &mut Routine) {
    let mut builder = Builder::new(String::new(), Convention::Internal, routine.cpu, routine.plain);
    let renew = |info: &ValueInfo| {
        info.constant.map_or(Value(u32::MAX), |bits| builder.constant(info.ty, bits))
    };
    let mut new: Vec<Value> = routine.values.iter().map(renew).collect();
    let mut memory = Memory::default();
    for (block, predecessors) in routine.blocks.iter().zip(routine.forward_predecessors()) {
        if block.head.is_some() || predecessors != [builder.current()] {
            memory = Memory::default();
        }
        let id = builder.start_block(&predecessors);
        for old in &block.parameters {
            new[old.index()] = builder.parameter(routine.ty(*old), UNKNOWN);
        }
        for Instruction { op, results, in_order } in &block.instructions {
            let mut op = op.clone();
            op.visit_operands(|value| *value = new[value.index()]);
            builder.in_order = *in_order;
            let types: Vec<Type> = results.iter().map(|value| routine.ty(*value)).collect();
            let made = memory.emit(&mut builder, op, &types);
            results.iter().zip(made).for_each(|(old, value)| new[old.index()] = value);
        }
        builder.block(id).head.clone_from(&block.head);
        builder.terminate(block.terminator.clone());
        builder.block(id).terminator.map_values(|value| new[value.index()]);
    }
    routine.in_registers.iter_mut().for_each(|(value, _)| *value = new[value.index()]);
    (routine.blocks, routine.values) = (builder.routine.blocks, builder.routine.values);
}

impl Memory {
    fn emit(&mut self, builder: &mut Builder, op: Op, types: &[Type]) -> Values {
        match op {
            Op::Load(address) if address.region != Region::ReadOnly && !builder.in_order => {
                let known = self
                    .0
                    .get(&address.region)
                    .and_then(|all| all.read(builder, address, types[0]));
                let value = match known {
                    Some(bits) => builder.gather(&bits),
                    None => builder.emit(op, types[0]),
                };
                self.note_load(builder, address, value);
                return [value].into_iter().collect();
            }
            Op::Store(address, value) => {
                self.note(builder, address, Held { value, was_stored: true })
            }
            Op::Call { .. } => self.0.clear(),
            _ => {}
        }
        builder.emit_all(op, types)
    }

    /// A load never displaces what is known already.
    fn note_load(&mut self, builder: &Builder, address: Address, value: Value) {
        let is_news = self.0.get(&address.region).is_none_or(|all| {
            all.like.distance_to(&address).is_some()
                && all.overlapping(builder, address, builder.ty(value)).is_empty()
        });
        if is_news {
            self.note(builder, address, Held { value, was_stored: false });
        }
    }

    fn note(&mut self, builder: &Builder, address: Address, held: Held) {
        let fresh = || Contents { like: address, values: BTreeMap::new() };
        let all = self.0.entry(address.region).or_insert_with(fresh);
        if all.like.distance_to(&address).is_none() {
            *all = fresh();
        }
        for (start, _) in all.overlapping(builder, address, builder.ty(held.value)) {
            all.values.remove(&start);
        }
        all.values.insert(address.displacement, held);
    }
}

impl Contents {
    fn overlapping(&self, builder: &Builder, address: Address, ty: Type) -> Vec<(i32, Held)> {
        let before_end = self.values.range(..address.plus(ty.bytes()).displacement).rev();
        let reaches = |(start, held): &(i32, Held)| {
            start + builder.ty(held.value).bytes() as i32 > address.displacement
        };
        before_end.map(|(start, held)| (*start, *held)).take_while(reaches).collect()
    }

    /// The bits at an address, if they are known and as cheap to have as to load.
    fn read(&self, builder: &Builder, address: Address, ty: Type) -> Option<Bits> {
        self.like.distance_to(&address)?;
        let parts = self.overlapping(builder, address, ty);
        let mut bits = Bits::default();
        for (start, held) in parts.iter().rev() {
            let skip =
                u32::try_from(8 * (address.displacement - start) + bits.width() as i32).ok()?;
            let is_whole = skip == 0 && builder.ty(held.value).bits() <= ty.bits();
            let is_constant = builder.routine.constant(held.value).is_some();
            if !(is_constant || (is_whole && (held.was_stored || parts.len() == 1))) {
                return None;
            }
            bits.append_slice(&builder.bits_of(held.value), skip, ty.bits() - bits.width());
        }
        (bits.width() == ty.bits() && (parts.len() <= MOST_PIECES || bits.is_constant()))
            .then_some(bits)
    }
}
