//! A machine that runs the model and records what it is told.

use cycloid_isa::{Flag, Machine, Register};
use cycloid_kernel::{Sort, Term, Terms};
use std::collections::BTreeMap;

pub const FLAGS: [Flag; 4] = [Flag::Carry, Flag::Zero, Flag::Sign, Flag::Overflow];

/// For a leaf and a subleaf, what `cpuid` gives, and what `xgetbv` does.
pub type Processor = fn(u32, u32) -> ([u32; 4], u64);

/// Registers and memory hold symbols until they are written.
#[derive(Default)]
pub struct Model {
    pub terms: Terms,
    pub registers: BTreeMap<Register, Term>,
    pub memory: BTreeMap<u64, Term>,
    /// The address, size and alignment of each load and store.
    pub accesses: Vec<(Term, u32, u32)>,
    pub leaked: Vec<Term>,
    pub required: Vec<Term>,
    pub relative_address: u64,
    pub processor: Option<Processor>,
    symbols: u32,
}

impl Model {
    pub fn set(&mut self, register: Register, bytes: &[u8]) {
        let value = self.terms.from_le_bytes(bytes);
        self.write(register, value);
    }

    pub fn low(&mut self, register: Register, bits: u32) -> Term {
        let whole = self.read(register);
        self.terms.slice(whole, 0, bits)
    }

    fn number(&self, term: Term) -> u32 {
        self.terms.small_value(term).expect("a number") as u32
    }
}

impl Machine for Model {
    fn terms(&mut self) -> &mut Terms {
        &mut self.terms
    }

    fn read(&mut self, register: Register) -> Term {
        if !self.registers.contains_key(&register) {
            let value = self.undefined(width(register));
            self.write(register, value);
        }
        self.registers[&register]
    }

    fn write(&mut self, register: Register, value: Term) {
        assert_eq!(self.terms.width(value), width(register));
        self.registers.insert(register, value);
    }

    fn load(&mut self, address: Term, bytes: u32, align: u32) -> Term {
        self.accesses.push((address, bytes, align));
        let start = self.terms.small_value(address);
        let byte = |offset: u64| {
            let known = start.and_then(|start| self.memory.get(&(start + offset)).copied());
            known.unwrap_or_else(|| self.undefined(8))
        };
        let parts: Vec<Term> = (0..bytes.into()).map(byte).collect();
        self.terms.join(&parts)
    }

    fn store(&mut self, address: Term, value: Term, align: u32) {
        self.accesses.push((address, self.terms.width(value) / 8, align));
        if let Some(start) = self.terms.small_value(address) {
            self.memory.extend((start..).zip(self.terms.lanes(value, 8)));
        }
    }

    fn relative_address(&mut self) -> Term {
        self.terms.bits(64, self.relative_address)
    }

    fn undefined(&mut self, bits: u32) -> Term {
        self.symbols += 1;
        self.terms.symbol(self.symbols, Sort::Bits(bits))
    }

    fn leak(&mut self, operand: Term) {
        self.leaked.push(operand);
    }

    fn require(&mut self, holds: Term) {
        self.required.push(holds);
    }

    fn cpuid(&mut self, leaf: Term, subleaf: Term) -> [Term; 4] {
        match self.processor {
            Some(ask) => {
                ask(self.number(leaf), self.number(subleaf)).0.map(|word| self.terms.bits(32, word))
            }
            None => [32; 4].map(|bits| self.undefined(bits)),
        }
    }

    fn xgetbv(&mut self, _: Term) -> Term {
        match self.processor {
            Some(ask) => self.terms.bits(64, ask(0, 0).1),
            None => self.undefined(64),
        }
    }
}

fn width(register: Register) -> u32 {
    match register {
        Register::General(_) => 64,
        Register::Vector(_) => 256,
        Register::Flag(_) => 1,
    }
}
