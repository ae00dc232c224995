//! That no secret stays in dead stack or in scratch registers.
//!
//! A byte of the stack that any path ever gives a secret must, on every path, be last written with
//! something harmless: a function of public values and of what the caller left in the registers.

use super::{Location, Region, Runner};
use crate::public::Public;
use crate::{Address, Duty};
use cycloid_isa::{Machine, Register};
use cycloid_kernel::Term;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// Code that uses only the low lane of a vector register need not clear the other.
const LANE_BITS: u32 = 128;

pub(super) struct Wipe {
    pub harmless: Public,
    /// The starts and ends of what has held secrets.
    dirtied: BTreeSet<(Region, i64, i64)>,
}

impl Runner<'_> {
    /// From here on, what some registers hold is harmless.
    pub(super) fn watch_for_secrets(&mut self, is_harmless: impl Fn(Register) -> bool) {
        let left = self.state.registers.iter().filter(|(register, _)| is_harmless(**register));
        let left = Vec::from_iter(left.map(|(_, value)| *value));
        let harmless = Public::of(self.terms, self.run, &left);
        self.wipe = Some(Wipe { harmless, dirtied: BTreeSet::new() });
    }

    /// Bits that come from the caller or the system.
    pub(super) fn fresh_harmless(&mut self, bits: u32) -> Term {
        let symbol = self.fresh(cycloid_kernel::Sort::Bits(bits));
        self.wipe.iter_mut().for_each(|wipe| wipe.harmless.insert(symbol));
        symbol
    }

    /// Arbitrary bits that may show something of `source`, so are harmless only if that is.
    pub(super) fn fresh_like(&mut self, source: Term, bits: u32) -> Term {
        match self.wipe.as_mut().is_some_and(|wipe| wipe.harmless.contains(self.terms, source)) {
            true => self.fresh_harmless(bits),
            false => self.undefined(bits),
        }
    }

    /// Code from elsewhere may change these bits of a register, or leave any of them as they are.
    pub(super) fn spoil(&mut self, register: Register, bits: Range<u32>) {
        for low in bits.clone().step_by(LANE_BITS as usize) {
            let width = LANE_BITS.min(bits.end - low);
            let old = self.terms.slice(self.state.registers[&register], low, width);
            let junk = self.fresh_like(old, width);
            let location = Location::Register { register, bits: low..low + width };
            self.state.write(self.terms, &location, junk);
        }
    }

    /// Notes a store. With no value, it may be of anything anywhere in the window.
    pub(super) fn note_store(&mut self, region: Region, at: &Address, value: Option<Term>) {
        let Some(wipe) = self.wipe.as_mut().filter(|_| region.is_stack()) else { return };
        let clean = Rc::make_mut(self.state.clean.entry(region).or_default());
        match value.filter(|value| wipe.harmless.contains(self.terms, *value)) {
            Some(value) if self.terms.small_value(at.offset).is_some() => {
                clean.write(self.terms, at.window.start, value)
            }
            Some(_) => {}
            None => {
                clean.forget(self.terms, at.window.clone());
                wipe.dirtied.insert((region, at.window.start, at.window.end));
            }
        }
    }

    /// `kept` says how many low bits of each register may hold a secret.
    pub(super) fn demand_wiped_registers(&mut self, kept: impl Fn(Register) -> u32) {
        let Some(mut wipe) = self.wipe.take() else { return };
        let path = self.state.path.clone();
        for (register, width) in self.abi.registers().filter(|(x, width)| kept(*x) < *width) {
            let (value, low) = (self.state.registers[&register], kept(register));
            let rest = self.terms.slice(value, low, width - low);
            if !wipe.harmless.contains(self.terms, rest) {
                let name = format!("`{}`", self.abi.name(register));
                self.demand_on(&path, Duty::WipedRegister, Term::FALSE, &name);
            }
        }
        self.wipe = Some(wipe);
    }

    /// Of all that is below an offset from the stack pointer on entry.
    pub(super) fn demand_wiped_stack(&mut self, below: i64) {
        let Some(wipe) = &self.wipe else { return };
        let is_clean = |&(region, start, end): &(Region, i64, i64)| {
            let end = if region == Region::Stack { end.min(below) } else { end };
            let clean = self.state.clean.get(&region);
            start >= end || clean.and_then(|x| x.read(self.terms, start..end)).is_some()
        };
        if !wipe.dirtied.iter().all(is_clean) {
            self.fault(Duty::WipedStack);
        }
    }
}
