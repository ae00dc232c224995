//! Finds registers for the operands and results of one instruction.

use super::{Allocator, Location, Move, Step};
use crate::backend::machine::{
    Class, DefinitionRule, Instruction, Register, Registers, Use, UseRule, Value,
};
use smallvec::SmallVec;

/// An operand that may stay in memory is loaded all the same if it is used again this soon.
const SOON: u32 = 12;

impl<O> Allocator<'_, O> {
    pub(super) fn run(&mut self, index: usize, instruction: &Instruction<O>) {
        let mut uses = instruction.uses.clone();
        if instruction.commutes && self.prefers_swap(instruction) {
            (uses[0].value, uses[1].value) = (uses[1].value, uses[0].value);
        }
        let mut places = self.fetch_operands(&uses, instruction.demanded());
        let mut locked = registers_of(&places).with(instruction.demanded());
        if instruction.overwrites() {
            let result = instruction.definitions[0].value;
            let register = self.expendable_copy(&uses, &places, result, locked);
            places[0] = Location::Register(register);
            locked.insert(register);
        }
        let mut spoiled = instruction.spoiled();
        if let (true, Some(Location::Register(first))) = (instruction.overwrites(), places.first())
        {
            spoiled.insert(*first);
        }
        for register in spoiled.iter() {
            if self.state.holder(register).is_some_and(|value| self.survives(value)) {
                self.vacate(register, locked, spoiled);
            }
        }
        spoiled.iter().for_each(|register| self.state.clear(register));
        self.release_dead(&uses.iter().map(|operand| operand.value).collect::<SmallVec<[_; 4]>>());
        let definitions = self.place_results(instruction, &places, spoiled);
        self.release_dead(&instruction.defined().collect::<SmallVec<[_; 2]>>());
        self.blocks[self.block].steps.push(Step::Run { index, uses: places, definitions });
    }

    /// Whether the second operand makes the better first: the one to overwrite, or to keep out of
    /// memory.
    fn prefers_swap(&self, instruction: &Instruction<O>) -> bool {
        let wish = instruction.definitions.first().and_then(|result| self.wishes.of(result.value));
        let merit = |value: Value| {
            let register = self.state.find(value);
            let dies = !self.survives(value);
            match instruction.uses[0].rule {
                UseRule::Fixed(fixed) => {
                    let is_spoiled = instruction.spoiled().contains(fixed);
                    (register == Some(fixed), is_spoiled && dies, false)
                }
                _ if instruction.overwrites() => {
                    (dies && register.is_some(), register.is_none(), dies && register == wish)
                }
                _ => (register.is_some(), false, false),
            }
        };
        merit(instruction.uses[1].value) > merit(instruction.uses[0].value)
    }

    fn fetch_operands(&mut self, uses: &[Use], demanded: Registers) -> SmallVec<[Location; 3]> {
        let mut places: SmallVec<[Location; 3]> =
            uses.iter().map(|operand| self.home(operand.value)).collect();
        let mut locked = Registers::NONE;
        for (operand, place) in uses.iter().zip(&mut places) {
            let UseRule::Fixed(register) = operand.rule else { continue };
            if self.state.holder(register) != Some(operand.value) {
                self.vacate(register, demanded, [register].into_iter().collect());
                self.copy(operand.value, register);
            }
            locked.insert(register);
            *place = Location::Register(register);
        }
        locked = locked.with(uses.iter().filter_map(|one| self.state.find(one.value)).collect());
        for rule in [UseRule::Register, UseRule::RegisterOrMemory] {
            for (operand, place) in uses.iter().zip(&mut places).filter(|(one, _)| one.rule == rule)
            {
                let value = operand.value;
                let register = match self.state.find(value) {
                    Some(register) => register,
                    None if rule == UseRule::RegisterOrMemory && self.stays_in_memory(value) => {
                        continue;
                    }
                    None => {
                        let register = self.take_register(value, &[], locked.with(demanded));
                        self.copy(value, register);
                        register
                    }
                };
                locked.insert(register);
                *place = Location::Register(register);
            }
        }
        places
    }

    fn stays_in_memory(&self, value: Value) -> bool {
        let class = self.routine.values.class(value);
        let vacant = self.processor.of_class(class).filter(|at| self.state.holder(*at).is_none());
        let is_worth_loading =
            self.survives(value) && self.distance(value) <= SOON && vacant.count() > 2;
        self.routine.values.has_address(value) && !is_worth_loading
    }

    /// A register with the first operand in it, which the instruction may overwrite with `result`.
    fn expendable_copy(
        &mut self,
        uses: &[Use],
        places: &[Location],
        result: Value,
        locked: Registers,
    ) -> Register {
        let value = uses[0].value;
        let Location::Register(register) = places[0] else {
            unreachable!("an overwritten operand is in a register")
        };
        if !self.survives(value) {
            return register;
        }
        let class = register.class();
        let vacant = self.vacant_register(result, &[], locked);
        let is_clean = !self.is_dirty(&self.state, self.block, value);
        let worth_keeping = match vacant {
            Some(_) => !is_clean || self.distance(value) <= 4 * SOON,
            None => self
                .victim(class, locked)
                .is_some_and(|victim| self.idleness(victim) > self.idleness(register)),
        };
        if !worth_keeping {
            self.evict(register);
            return register;
        }
        let copy = self.take_register(result, &[], locked);
        self.copy(value, copy);
        copy
    }

    fn place_results(
        &mut self,
        instruction: &Instruction<O>,
        places: &[Location],
        mut locked: Registers,
    ) -> SmallVec<[Register; 2]> {
        let near: SmallVec<[Register; 3]> = places.iter().filter_map(register_of).collect();
        let mut registers = SmallVec::new();
        for definition in &instruction.definitions {
            let register = match definition.rule {
                DefinitionRule::Fixed(register) => register,
                DefinitionRule::Overwrite => near[0],
                DefinitionRule::Register => self.take_register(definition.value, &near, locked),
            };
            self.state.put(register, definition.value, true);
            locked.insert(register);
            registers.push(register);
        }
        registers
    }

    /// Frees the registers of those that are dead, and all but one of each other's.
    pub(super) fn release_dead(&mut self, values: &[Value]) {
        for &value in values {
            let holding = self.state.held().filter(|(_, held)| *held == value);
            let registers: Registers = holding.map(|(register, _)| register).collect();
            let kept = usize::from(self.survives(value));
            registers.iter().skip(kept).for_each(|register| self.state.clear(register));
        }
    }

    fn survives(&self, value: Value) -> bool {
        match self.routine.values.source(value) {
            Some(_) => self.liveness.distance(value, self.block, self.position).is_some(),
            None => self.liveness.is_live_after(value, self.block, self.position),
        }
    }

    fn distance(&self, value: Value) -> u32 {
        self.liveness.distance(value, self.block, self.position).unwrap_or(u32::MAX)
    }

    /// How little is lost by evicting what a register holds.
    fn idleness(&self, register: Register) -> u64 {
        let Some(value) = self.state.holder(register) else { return u64::MAX };
        let weight = match self.routine.values.source(value) {
            _ if self.pinned.contains(&value) => return 0,
            Some(_) => 4,
            None if self.is_dirty(&self.state, self.block, value) => 1,
            None => 2,
        };
        weight * u64::from(self.distance(value))
    }

    fn victim(&self, class: Class, locked: Registers) -> Option<Register> {
        let open = self.processor.of_class(class).filter(|register| !locked.contains(*register));
        open.max_by_key(|register| self.idleness(*register))
    }

    /// The best empty register for a value: its wish, one of `near`, or one in little demand.
    fn vacant_register(
        &self,
        value: Value,
        near: &[Register],
        locked: Registers,
    ) -> Option<Register> {
        let class = self.routine.values.class(value);
        let taken = locked.with(self.state.occupied);
        let demanded = self.wishes.demanded[self.block];
        let wish = self.wishes.of(value);
        let vacant = self.processor.of_class(class).filter(|register| !taken.contains(*register));
        vacant.min_by_key(|register| {
            let nearness = near.iter().position(|other| other == register).unwrap_or(near.len());
            (Some(*register) != wish, demanded.contains(*register), nearness)
        })
    }

    fn take_register(&mut self, value: Value, near: &[Register], locked: Registers) -> Register {
        self.vacant_register(value, near, locked).unwrap_or_else(|| {
            let victim = self.victim(self.routine.values.class(value), locked);
            let victim = victim.expect("no instruction locks every register");
            self.evict(victim);
            victim
        })
    }

    /// Empties a register. Unless it is also outside `doomed`, its value moves to a register that
    /// is not locked, or else to memory.
    fn vacate(&mut self, register: Register, locked: Registers, doomed: Registers) {
        let Some(value) = self.state.holder(register) else { return };
        let is_safe = self.state.held().any(|(at, held)| held == value && !doomed.contains(at));
        if !is_safe && self.routine.values.source(value).is_none() {
            let is_idler = |victim: &Register| {
                self.idleness(*victim) > self.idleness(register) || self.pinned.contains(&value)
            };
            let has_room = self.vacant_register(value, &[], locked).is_some()
                || self.victim(register.class(), locked).filter(is_idler).is_some();
            if has_room {
                let refuge = self.take_register(value, &[], locked);
                self.copy(value, refuge);
            } else {
                self.store(value);
            }
        }
        self.state.clear(register);
    }

    fn evict(&mut self, register: Register) {
        if let Some(value) = self.state.holder(register) {
            self.store(value);
            self.state.clear(register);
        }
    }

    /// Sees that a value is in memory.
    fn store(&mut self, value: Value) {
        if self.is_dirty(&self.state, self.block, value) && !self.store_ahead(value, self.block) {
            self.push_move(value, Location::Spill(value));
        }
        let copies: Registers =
            self.state.held().filter(|(_, held)| *held == value).map(|(at, _)| at).collect();
        copies.iter().for_each(|register| self.state.dirty.remove(register));
    }

    fn copy(&mut self, value: Value, register: Register) {
        let dirty = self.is_dirty(&self.state, self.block, value);
        self.push_move(value, Location::Register(register));
        self.state.put(register, value, dirty);
    }

    fn push_move(&mut self, value: Value, to: Location) {
        let (from, bytes) = (self.locate(&self.state, value), self.routine.values.bytes(value));
        self.blocks[self.block].steps.push(Step::Move(Move { from, to, bytes }));
    }
}

fn register_of(location: &Location) -> Option<Register> {
    match location {
        Location::Register(register) => Some(*register),
        _ => None,
    }
}

fn registers_of(places: &[Location]) -> Registers {
    places.iter().filter_map(register_of).collect()
}
