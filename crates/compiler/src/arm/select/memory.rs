//! Loads, stores and addresses.

use super::build::{Input, general, operand};
use super::{Derived, Selector};
use crate::arm::cost::{LOAD, STORE, cost};
use crate::arm::op::{Instruction, Op, Operand, Place, QUAD, Transfer, X, left_by};
use crate::backend::machine::{self, Cost, DefinitionRule, Effect, Source, UseRule, Value};
use crate::ssa::{self, Address, Base};
use cycloid_isa::arm::{Kind, STACK, ZERO};
use smallvec::smallvec;

impl Selector<'_> {
    /// An instruction that uses the parts of an address, and their place. With a `size`, it is an
    /// access, which may add a lone index itself.
    fn addressing(&mut self, address: &Address, size: Option<u32>) -> (Instruction, Place) {
        let (mut base, slot) = match address.base {
            Base::Pointer(pointer) => (Some(self.value(pointer)), None),
            Base::Data(table) => (Some(self.with_source(Source::Data(table), 8)), None),
            Base::Slot(slot) => (None, Some(slot)),
        };
        let (mut index, shift) = (address.index, address.scale.ilog2());
        let can_add = base.is_some()
            && address.displacement == 0
            && size.is_some_and(|size| shift == 0 || shift == size.ilog2());
        let accesses = &self.notes.accesses;
        if let Some(by) = index.take_if(|by| !can_add || accesses[&(address.base, *by)] > 1) {
            base = Some(self.indexed(base, by, shift));
        }
        let mut instruction = Instruction::new(machine::Op::Return, Cost::Free);
        let base = base.map(|base| instruction.add_use(base, UseRule::Register));
        let index = index.map(|by| (instruction.add_use(self.value(by), UseRule::Register), shift));
        (instruction, Place { base, index, slot, displacement: address.displacement.into() })
    }

    fn indexed(&mut self, base: Option<Value>, index: ssa::Value, shift: u32) -> Value {
        let (first, shifted) = match base {
            Some(base) => (Input::Value(base, X), left_by(shift)),
            None => {
                let whole = Kind::Extend { from: 64, signed: false };
                (Input::Fixed(X.of(STACK)), whole.of(shift.into()))
            }
        };
        let inputs = [first, Input::Value(self.value(index), X), Input::Fixed(shifted)];
        self.remembered(Derived::Indexed(base, index, shift), |this| this.make("add", X, &inputs))
    }

    /// Into a general register, or the bottom of a vector that is otherwise zero.
    pub(super) fn load(&mut self, address: &Address, size: u32, is_vector: bool) -> Value {
        let kind = if is_vector { Kind::Scalar(8 * size) } else { general(8 * size) };
        let (mut load, place) = self.addressing(address, Some(size));
        let (transfer, data) = (Transfer { loads: true, size }, Operand::Definition(0, kind));
        load.op = machine::Op::Own(Op::Access { transfer, data: smallvec![data], place });
        (load.effect, load.cost) = (Effect::Load(*address, size), LOAD[usize::from(is_vector)]);
        self.finish(load, kind, DefinitionRule::Register)
    }

    pub(super) fn store(&mut self, address: &Address, value: ssa::Value) {
        let size = self.size(value);
        let stored = match self.constant_word(value) {
            _ if size > 8 => Input::Value(self.value(value), QUAD),
            Some(0) => Input::Fixed(self.kind(value).of(ZERO)),
            _ => Input::Value(self.low(value, size), self.kind(value)),
        };
        let (mut store, place) = self.addressing(address, Some(size));
        let (transfer, data) = (Transfer { loads: false, size }, operand(&mut store, stored));
        store.op =
            machine::Op::Own(Op::Access { transfer, data: data.into_iter().collect(), place });
        (store.effect, store.cost) = (Effect::Store(*address, size), STORE[usize::from(size > 8)]);
        self.push(store);
    }

    pub(super) fn address_of(&mut self, address: &Address) -> Value {
        let (mut sum, place) = self.addressing(address, None);
        if place.slot.is_none() && place.displacement == 0 {
            return sum.uses[0].value;
        }
        (sum.op, sum.cost) = (machine::Op::Own(Op::AddressOf(place)), cost("add", X));
        self.finish(sum, X, DefinitionRule::Register)
    }
}
