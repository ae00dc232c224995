//! Carry chains and full products.

use super::Selector;
use super::build::{Input, add_operand, add_use};
use crate::backend::machine::{DefinitionRule, Flag, Register, UseRule, Value};
use crate::ssa::{self, CompareOp};
use crate::x86::op::{CARRY, OVERFLOW, Operand, plain};
use cycloid_ir::Features;
use iced_x86::Mnemonic;
use rustc_hash::FxHashMap;

pub const RAX: Register = Register::general(0);
pub const RCX: Register = Register::general(1);
pub const RDX: Register = Register::general(2);

/// How many instructions apart two products may be and still keep a factor in `rdx`.
const PRODUCT_REACH: usize = 16;

/// An addition in one of two chains that run side by side, each in its own flag.
#[derive(Clone, Copy)]
pub struct Link {
    home: u8,
}

impl Selector<'_> {
    /// Finds chains of additions, from no carry, of which the second starts before the first ends.
    pub(super) fn pair_chains(&self) -> FxHashMap<usize, Link> {
        let mut links = FxHashMap::default();
        if !self.has(Features::ADX) {
            return links;
        }
        let mut chains: Vec<Vec<usize>> = Vec::new();
        let mut ends: FxHashMap<ssa::Value, usize> = FxHashMap::default();
        for (index, instruction) in self.source.blocks[self.block].instructions.iter().enumerate() {
            let ssa::Op::Carry { subtract: false, left, carry, .. } = instruction.op else {
                continue;
            };
            let chain = match ends.remove(&carry) {
                Some(chain) => chain,
                None if self.constant_word(carry) == Some(0) && self.size(left) == 8 => {
                    chains.push(Vec::new());
                    chains.len() - 1
                }
                None => continue,
            };
            if self.size(left) == 8 {
                chains[chain].push(index);
                ends.insert(instruction.results[1], chain);
            }
        }
        let mut chains = chains.into_iter().filter(|chain| chain.len() > 2).peekable();
        while let Some(first) = chains.next() {
            if let Some(second) = chains.next_if(|second| first.last() > second.first()) {
                links.extend(first.into_iter().map(|index| (index, Link { home: CARRY })));
                links.extend(second.into_iter().map(|index| (index, Link { home: OVERFLOW })));
            }
        }
        links
    }

    /// The carry flag, if an instruction of this block leaves this truth value in it.
    pub(super) fn carry_flag(&self, value: ssa::Value) -> Option<Flag> {
        self.carries.get(&value).copied().filter(|flag| flag.home == CARRY)
    }

    /// Gets a truth value into the carry flag, for the very next instruction to read.
    pub(super) fn carry_in(&mut self, value: ssa::Value) -> Flag {
        match (self.carry_flag(value), self.nearby(value)) {
            (Some(flag), _) => flag,
            (_, Some(&ssa::Op::Compare { op: CompareOp::Less { signed: false }, left, right })) => {
                self.subtract_for_flags(left, right)
            }
            _ if self.constant_word(value) == Some(1) => self.set_flags(Mnemonic::Stc, &[]),
            _ => {
                let word = Input::Register(self.value(value), 4);
                self.set_flags(Mnemonic::Bt, &[word, Input::Immediate(0)])
            }
        }
    }

    pub(super) fn carry(
        &mut self,
        subtract: bool,
        [left, right, carry]: [ssa::Value; 3],
        results: &[ssa::Value],
    ) {
        use Mnemonic::*;
        let size = self.size(left);
        let (left, right) = if subtract { (left, right) } else { self.commuted(left, right) };
        let link = self.dual.get(&self.index).copied();
        let (mnemonic, incoming) = match link {
            Some(Link { home }) => {
                let flag =
                    self.carries.get(&carry).copied().unwrap_or_else(|| self.cleared_flag(home));
                (if home == CARRY { Adcx } else { Adox }, Some(flag))
            }
            None if self.constant_word(carry) == Some(0) => {
                (if subtract { Sub } else { Add }, None)
            }
            None => (if subtract { Sbb } else { Adc }, Some(self.carry_in(carry))),
        };
        let right = if link.is_some() { self.readable(right, size) } else { self.any(right, size) };
        let left = self.value(left);
        let sum = self.update(mnemonic, size, left, &[right]);
        let outgoing = self.values.add_flag(link.map_or(CARRY, |link| link.home));
        let instruction = self.latest();
        (instruction.reads_flag, instruction.commutes) =
            (incoming, !subtract && right.is_value() && size >= 4);
        instruction.writes_flags.push(outgoing);
        self.carries.insert(results[1], outgoing);
        let carried = self.flag_value(if outgoing.home == CARRY { Setb } else { Seto }, outgoing);
        self.mapped[results[0].index()] = Some(sum);
        self.mapped[results[1].index()] = Some(carried);
    }

    /// One instruction, before the first chain of a pair, clears the flags of both.
    fn cleared_flag(&mut self, home: u8) -> Flag {
        if let Some(flag) = self.cleared.take().filter(|_| home == OVERFLOW) {
            return flag;
        }
        let zero = Operand::Definition { index: 0, size: 4 };
        let mut clear = plain(Mnemonic::Xor, &[zero, zero]);
        self.define(&mut clear, 8, DefinitionRule::Register);
        let flags = [CARRY, OVERFLOW].map(|home| self.values.add_flag(home));
        clear.writes_flags.extend(flags);
        self.push(clear);
        self.cleared = Some(flags[1]).filter(|_| home == CARRY);
        flags[usize::from(home)]
    }

    /// Whether the product before this one, or the one after, has this factor too.
    fn is_factor_nearby(&self, factor: ssa::Value) -> bool {
        let (earlier, later) = self.source.blocks[self.block].instructions.split_at(self.index);
        let has_factor = |instruction: &ssa::Instruction| match instruction.op {
            ssa::Op::WideProduct(left, right) => Some(left == factor || right == factor),
            _ => None,
        };
        earlier.iter().rev().take(PRODUCT_REACH).find_map(has_factor) == Some(true)
            || later[1..].iter().take(PRODUCT_REACH).find_map(has_factor) == Some(true)
    }

    pub(super) fn wide_product(
        &mut self,
        left: ssa::Value,
        right: ssa::Value,
        results: &[ssa::Value],
    ) {
        let has_mulx = self.has(Features::BMI2);
        let is_shared = |factor| has_mulx && self.is_factor_nearby(factor);
        let (left, right) = match (is_shared(left), is_shared(right)) {
            (true, false) => (left, right),
            (false, true) => (right, left),
            _ => self.commuted(left, right),
        };
        let mut product = plain(if has_mulx { Mnemonic::Mulx } else { Mnemonic::Mul }, &[]);
        add_use(&mut product, self.value(left), UseRule::Fixed(if has_mulx { RDX } else { RAX }));
        let rules = if has_mulx {
            [DefinitionRule::Register; 2]
        } else {
            [RAX, RDX].map(DefinitionRule::Fixed)
        };
        let halves: [Value; 2] = rules.map(|rule| self.define(&mut product, 8, rule));
        if has_mulx {
            [1, 0].into_iter().for_each(|index| {
                add_operand(&mut product, Operand::Definition { index, size: 8 })
            });
        }
        let right = self.readable(right, 8);
        self.add_input(&mut product, right);
        product.commutes = right.is_value();
        self.push(product);
        for (result, half) in results.iter().zip(halves) {
            self.mapped[result.index()] = Some(half);
        }
    }
}
