//! Turns the moves of an edge, which happen all at once, into a sequence.

use super::slots::Slots;
use super::{Location, Move};
use crate::backend::machine::{Class, Processor, Register, Registers};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Locations that are the same storage have the same key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Frame(u64),
    Other(Location),
}

struct Sequencer<'a> {
    processor: &'a Processor,
    slots: &'a mut Slots,
    /// The registers that hold what they will at the target.
    settled: Registers,
    /// How many moves have yet to read each location.
    readers: FxHashMap<Key, usize>,
    sequence: Vec<Move>,
}

/// `occupied` is every register that holds something at the edge's target.
pub fn sequence(
    mut moves: Vec<Move>,
    occupied: Registers,
    processor: &Processor,
    slots: &mut Slots,
) -> Vec<Move> {
    let readers = FxHashMap::default();
    let mut sequencer =
        Sequencer { processor, slots, settled: occupied, readers, sequence: Vec::new() };
    moves.retain(|one| sequencer.key(one.from) != sequencer.key(one.to));
    // Stores free registers and loads fill them, so moves within memory go between.
    let is_register = |location| matches!(location, Location::Register(_));
    moves.sort_by_key(|one| (is_register(one.to), !is_register(one.from)));
    for one in &moves {
        *sequencer.readers.entry(sequencer.key(one.from)).or_default() += 1;
        if let Location::Register(register) = one.to {
            sequencer.settled.remove(register);
        }
    }
    let mut pending = VecDeque::from(moves);
    while !pending.is_empty() {
        let ready = pending.iter().position(|one| !sequencer.is_read(one.to));
        match ready.and_then(|index| pending.remove(index)) {
            Some(one) => sequencer.perform(one),
            None => sequencer.break_cycle(&mut pending[0]),
        }
    }
    sequencer.sequence
}

fn class(one: &Move) -> Class {
    if one.bytes > 8 { Class::Vector } else { Class::General }
}

impl Sequencer<'_> {
    fn key(&self, location: Location) -> Key {
        self.slots.offset(location).map_or(Key::Other(location), Key::Frame)
    }

    fn is_read(&self, location: Location) -> bool {
        self.readers.get(&self.key(location)).is_some_and(|count| *count > 0)
    }

    fn spare_register(&self, class: Class) -> Option<Register> {
        self.processor.of_class(class).find(|register| {
            !self.settled.contains(*register) && !self.is_read(Location::Register(*register))
        })
    }

    /// Only cycles are left, so this move alone reads its source. Sets that aside.
    fn break_cycle(&mut self, one: &mut Move) {
        let aside = match self.spare_register(class(one)) {
            Some(register) => Location::Register(register),
            None => self.slots.scratch(0),
        };
        self.copy(Move { to: aside, ..*one });
        self.readers.remove(&self.key(one.from));
        self.readers.insert(self.key(aside), 1);
        one.from = aside;
    }

    fn perform(&mut self, one: Move) {
        self.copy(one);
        self.readers.entry(self.key(one.from)).and_modify(|count| *count -= 1);
        if let Location::Register(register) = one.to {
            self.settled.insert(register);
        }
    }

    /// Goes through a register if neither side is one, borrowing it if none is to spare.
    fn copy(&mut self, one: Move) {
        if matches!(one.from, Location::Register(_)) || matches!(one.to, Location::Register(_)) {
            return self.sequence.push(one);
        }
        let through = |register| [Move { to: register, ..one }, Move { from: register, ..one }];
        if let Some(spare) = self.spare_register(class(&one)) {
            return self.sequence.extend(through(Location::Register(spare)));
        }
        let borrowed = self.processor.of_class(class(&one)).map(Location::Register).next();
        let borrowed = borrowed.expect("every class has a register");
        let bytes = if class(&one) == Class::Vector { self.slots.widest } else { 8 };
        let scratch = self.slots.scratch(1);
        self.sequence.push(Move { from: borrowed, to: scratch, bytes });
        self.sequence.extend(through(borrowed));
        self.sequence.push(Move { from: scratch, to: borrowed, bytes });
    }
}
