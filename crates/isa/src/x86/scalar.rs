//! The meaning of instructions on general registers and flags, and of those that pass control.

use super::step::{Binary, Step, Unary};
use super::{abi, cpu, lanes};
use crate::Flag::{self, Carry, Overflow, Sign, Zero};
use crate::{Flow, Register};
use cycloid_kernel::{Term, Terms};
use iced_x86::{ConditionCode, Mnemonic};

const RAX: Register = Register::General(0);
const RCX: Register = Register::General(1);
const RDX: Register = Register::General(2);
const RBX: Register = Register::General(3);
const RSP: Register = Register::General(abi::STACK_POINTER);
const RBP: Register = Register::General(5);
const FLAGS: [Flag; 4] = [Carry, Zero, Sign, Overflow];

#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Move,
    MoveSigned,
    /// Sign-extends the accumulator's low half to this width.
    WidenAccumulator(u32),
    /// Fills this much of `rdx` with the sign of as much of `rax`.
    SpreadSign(u32),
    Address,
    Exchange,
    Update(Arithmetic),
    /// Sets only the flags.
    Compare(Arithmetic),
    /// By one, keeping the carry.
    Count(Arithmetic),
    /// Adds with this flag as the carry, and keeps the others.
    AddThrough(Flag),
    Negate,
    /// Keeps the flags.
    Unary(Unary),
    Shift(Shift),
    ShiftKeepingFlags(Binary),
    Multiply {
        signed: bool,
    },
    MultiplyKeepingFlags,
    Divide {
        signed: bool,
    },
    TestBit,
    ZeroHighBits,
    /// Keeps only the lowest set bit, or all but that.
    LowestBit {
        isolate: bool,
    },
    SetIf,
    MoveIf,
    JumpIf,
    SetCarry(bool),
    FlipCarry,
    Push,
    Pop,
    Leave,
    Jump,
    Call,
    Return,
    Nothing,
    Cpuid,
    Xgetbv,
}

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    AddWithCarry,
    Subtract,
    SubtractWithBorrow,
    Logic(Binary),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shift {
    Left,
    Right,
    RightSigned,
    RotateLeft,
    RotateRight,
    DoubleLeft,
    DoubleRight,
}

impl Step<'_> {
    pub fn scalar(&mut self, meaning: Scalar) -> Flow {
        let distance = self.decoded.near_branch_target().wrapping_sub(self.decoded.next_ip());
        let distance = distance as i64;
        if let Some(alignment) = self.stack_alignment() {
            self.spoil_flags(&FLAGS);
            return Flow::AlignStack(alignment);
        }
        match meaning {
            Scalar::JumpIf => return Flow::Branch { taken: self.condition(), distance },
            Scalar::Jump => return Flow::Jump { distance },
            Scalar::Call => return Flow::Call { distance },
            Scalar::Return => return Flow::Return,
            _ => {}
        }
        if let Some(result) = self.result(meaning) {
            self.write(0, result);
        } else {
            self.act(meaning);
        }
        Flow::Next
    }

    /// `2^k`, if this is `and rsp, -2^k`.
    fn stack_alignment(&self) -> Option<u64> {
        let masks_stack = self.decoded.mnemonic() == Mnemonic::And
            && self.decoded.op0_register() == iced_x86::Register::RSP;
        let mask = masks_stack.then(|| self.decoded.try_immediate(1).ok())??;
        Some(mask.wrapping_neg()).filter(|alignment| alignment.is_power_of_two())
    }

    /// Sets the flags and gives the result, if the first operand is the one destination.
    fn result(&mut self, meaning: Scalar) -> Option<Term> {
        let width = if self.decoded.op_count() > 0 { self.width(0) } else { return None };
        Some(match meaning {
            Scalar::Move | Scalar::MoveSigned => {
                let value = self.read(1);
                lanes::extend(self.terms(), value, width, matches!(meaning, Scalar::MoveSigned))
            }
            Scalar::Address => self.address(width),
            Scalar::Update(operation) => {
                let [a, b] = self.sources();
                self.arithmetic(operation, a, b)
            }
            Scalar::Count(operation) => {
                let (value, one) = (self.read(0), self.terms().bits(width, 1));
                let carry = self.flag(Carry);
                let result = self.arithmetic(operation, value, one);
                self.set_flag(Carry, carry);
                result
            }
            Scalar::AddThrough(flag) => {
                let ([a, b], carry) = (self.sources(), self.flag(flag));
                let (sum, carry) = self.terms().add_with_carry(a, b, carry);
                self.set_flag(flag, carry);
                sum
            }
            Scalar::Negate => {
                let (zero, value) = (self.terms().bits(width, 0), self.read(0));
                self.arithmetic(Arithmetic::Subtract, zero, value)
            }
            Scalar::Unary(operation) => {
                let value = self.read(0);
                operation(self.terms(), value)
            }
            Scalar::Shift(shift) => self.shift(shift),
            Scalar::ShiftKeepingFlags(operation) => {
                let [value, count] = self.sources();
                let count = self.terms().count_modulo(count, width);
                operation(self.terms(), value, count)
            }
            Scalar::Multiply { .. } if self.decoded.op_count() > 1 => {
                let [a, b] = self.sources();
                self.spoil_flags(&FLAGS);
                self.terms().mul(a, b)
            }
            Scalar::ZeroHighBits => self.zero_high_bits(),
            Scalar::LowestBit { isolate } => self.lowest_bit(isolate),
            Scalar::SetIf => {
                let holds = self.condition();
                self.terms().resize(holds, 8)
            }
            Scalar::MoveIf => {
                let (holds, [old, new]) = (self.condition(), self.sources());
                self.terms().select(holds, new, old)
            }
            Scalar::Pop => self.pop(),
            _ => return None,
        })
    }

    /// The instructions with no destination, with several, or with one that they do not name.
    fn act(&mut self, meaning: Scalar) {
        match meaning {
            Scalar::WidenAccumulator(width) => {
                let half = self.read_register(RAX, width / 2);
                let value = self.terms().sign_extend(half, width);
                self.write_register(RAX, value);
            }
            Scalar::SpreadSign(width) => {
                let value = self.read_register(RAX, width);
                let sign = self.terms().sign(value);
                let mask = self.terms().mask(sign, width);
                self.write_register(RDX, mask);
            }
            Scalar::Exchange => {
                let [a, b] = self.sources();
                self.write(0, b);
                self.write(1, a);
            }
            Scalar::Compare(operation) => {
                let [a, b] = self.sources();
                self.arithmetic(operation, a, b);
            }
            Scalar::Multiply { signed } => self.multiply(signed),
            Scalar::MultiplyKeepingFlags => {
                let (a, b) = (self.read_register(RDX, self.width(0)), self.read(2));
                let (low, high) = self.terms().wide_product(a, b);
                // If the destinations are one register, the high half stays.
                self.write(1, low);
                self.write(0, high);
            }
            Scalar::Divide { signed } => self.divide(signed),
            Scalar::TestBit => {
                let position = u32::from(self.decoded.immediate8()) % self.width(0);
                let value = self.read(0);
                let bit = self.terms().slice(value, position, 1);
                self.set_flag(Carry, bit);
                self.spoil_flags(&[Zero, Sign, Overflow]);
            }
            Scalar::SetCarry(set) => {
                self.set_flag(Carry, if set { Term::TRUE } else { Term::FALSE })
            }
            Scalar::FlipCarry => {
                let carry = self.flag(Carry);
                let flipped = self.terms().not(carry);
                self.set_flag(Carry, flipped);
            }
            Scalar::Push => {
                let (value, top) = (self.read(0), self.machine.read(RSP));
                let top = self.terms().add_constant(top, -8);
                self.machine.write(RSP, top);
                self.machine.store(top, value, 1);
            }
            Scalar::Leave => {
                let frame = self.machine.read(RBP);
                self.machine.write(RSP, frame);
                let saved = self.pop();
                self.machine.write(RBP, saved);
            }
            Scalar::Cpuid => self.cpuid(),
            Scalar::Xgetbv => self.xgetbv(),
            Scalar::Nothing => {}
            _ => unreachable!("it has a result, or passes control"),
        }
    }

    fn pop(&mut self) -> Term {
        let top = self.machine.read(RSP);
        let value = self.machine.load(top, 8, 1);
        let top = self.terms().add_constant(top, 8);
        self.machine.write(RSP, top);
        value
    }

    fn condition(&mut self) -> Term {
        use ConditionCode::*;
        let code = self.decoded.condition_code();
        let [carry, zero, sign, overflow] = FLAGS.map(|flag| self.flag(flag));
        let terms = self.terms();
        let holds = match code {
            o | no => overflow,
            b | ae => carry,
            e | ne => zero,
            be | a => terms.or(carry, zero),
            s | ns => sign,
            l | ge => terms.xor(sign, overflow),
            le | g => {
                let less = terms.xor(sign, overflow);
                terms.or(less, zero)
            }
            _ => unreachable!("no accepted form reads the parity flag"),
        };
        if matches!(code, no | ae | ne | a | ns | ge | g) { terms.not(holds) } else { holds }
    }

    /// Sets all four flags.
    fn arithmetic(&mut self, operation: Arithmetic, a: Term, b: Term) -> Term {
        let carry_in = match operation {
            Arithmetic::AddWithCarry | Arithmetic::SubtractWithBorrow => self.flag(Carry),
            _ => Term::FALSE,
        };
        let terms = self.terms();
        let (result, carry, overflow) = match operation {
            Arithmetic::Logic(operation) => (operation(terms, a, b), Term::FALSE, Term::FALSE),
            Arithmetic::Add | Arithmetic::AddWithCarry => {
                let (sum, carry) = terms.add_with_carry(a, b, carry_in);
                (sum, carry, sign_differs_from_both(terms, sum, [a, b]))
            }
            _ if carry_in == Term::FALSE => return self.subtract(a, b),
            _ => {
                let (difference, borrow) = terms.sub_with_borrow(a, b, carry_in);
                (difference, borrow, sign_differs_from_both(terms, a, [b, difference]))
            }
        };
        self.set_flags(result, carry, overflow);
        result
    }

    /// The flags are spelt so that each condition is the comparison that it stands for.
    fn subtract(&mut self, a: Term, b: Term) -> Term {
        let terms = self.terms();
        let difference = terms.sub(a, b);
        let (sign, less) = (terms.sign(difference), terms.signed_below(a, b));
        let values = [terms.below(a, b), terms.equal(a, b), sign, terms.xor(sign, less)];
        for (flag, value) in FLAGS.into_iter().zip(values) {
            self.set_flag(flag, value);
        }
        difference
    }

    fn set_flags(&mut self, result: Term, carry: Term, overflow: Term) {
        let values = [carry, self.terms().is_zero(result), self.terms().sign(result), overflow];
        for (flag, value) in FLAGS.into_iter().zip(values) {
            self.set_flag(flag, value);
        }
    }

    fn shift(&mut self, shift: Shift) -> Term {
        let (width, value, [count]) = (self.width(0), self.read(0), self.sources());
        let filler = if self.decoded.op_count() == 3 { self.read(1) } else { value };
        let terms = self.terms();
        let count = terms.count_modulo(count, width.max(32));
        let result = match shift {
            Shift::Left => terms.shift_left(value, count),
            Shift::Right => terms.shift_right(value, count),
            Shift::RightSigned => terms.shift_right_signed(value, count),
            Shift::RotateLeft => terms.rotate_left(value, count),
            Shift::RotateRight => terms.rotate_right(value, count),
            Shift::DoubleLeft => {
                let both = terms.join(&[filler, value]);
                let shifted = terms.shift_left(both, count);
                terms.slice(shifted, width, width)
            }
            Shift::DoubleRight => {
                let both = terms.join(&[value, filler]);
                let shifted = terms.shift_right(both, count);
                terms.slice(shifted, 0, width)
            }
        };
        match terms.small_value(count).map(|count| count as u32) {
            Some(0) => {}
            Some(count) if count < width => {
                let leftwards =
                    matches!(shift, Shift::Left | Shift::RotateLeft | Shift::DoubleLeft);
                let last_out =
                    terms.slice(value, if leftwards { width - count } else { count - 1 }, 1);
                let overflow = self.machine.undefined(1);
                if let Shift::RotateLeft | Shift::RotateRight = shift {
                    self.set_flag(Carry, last_out);
                    self.set_flag(Overflow, overflow);
                } else {
                    self.set_flags(result, last_out, overflow);
                }
            }
            _ => self.spoil_flags(&FLAGS),
        }
        result
    }

    fn zero_high_bits(&mut self) -> Term {
        let (width, [value, position]) = (self.width(0), self.sources());
        let terms = self.terms();
        let (position, ones) = (terms.slice(position, 0, 8), terms.bits(width, -1));
        let (high, top) = (terms.shift_left(ones, position), terms.bits(8, width - 1));
        let (result, past_top) = (lanes::and_not(terms, high, value), terms.below(top, position));
        self.set_flags(result, past_top, Term::FALSE);
        result
    }

    fn lowest_bit(&mut self, isolate: bool) -> Term {
        let value = self.read(1);
        let terms = self.terms();
        let none = terms.is_zero(value);
        let (mask, carry) = match isolate {
            true => (terms.neg(value), terms.not(none)),
            false => (terms.add_constant(value, -1), none),
        };
        let result = terms.and(value, mask);
        self.set_flags(result, carry, Term::FALSE);
        result
    }

    /// Writes `rax` and `rdx`, or for bytes `al` and `ah`.
    fn write_pair(&mut self, low: Term, high: Term) {
        if self.width(0) == 8 {
            let both = self.terms().join(&[low, high]);
            self.write_register(RAX, both);
        } else {
            self.write_register(RAX, low);
            self.write_register(RDX, high);
        }
        self.spoil_flags(&FLAGS);
    }

    fn multiply(&mut self, signed: bool) {
        let (a, b) = (self.read_register(RAX, self.width(0)), self.read(0));
        let high = if signed { lanes::high_product::<true> } else { lanes::high_product::<false> };
        let (low, high) = (self.terms().mul(a, b), high(self.terms(), a, b));
        self.write_pair(low, high);
    }

    fn divide(&mut self, signed: bool) {
        let (width, divisor) = (self.width(0), self.read(0));
        let dividend = if width == 8 {
            self.read_register(RAX, 16)
        } else {
            let halves = [RAX, RDX].map(|register| self.read_register(register, width));
            self.terms().join(&halves)
        };
        let terms = self.terms();
        let low = terms.slice(dividend, 0, width);
        let is_narrow = lanes::extend(terms, low, 2 * width, signed) == dividend;
        let (a, b) = match is_narrow {
            true => (low, divisor),
            false => (dividend, lanes::extend(terms, divisor, 2 * width, signed)),
        };
        let (quotient, remainder, fits) = divide(terms, a, b, width, signed);
        let by_zero = terms.is_zero(divisor);
        let by_nonzero = terms.not(by_zero);
        let [quotient, remainder] = [quotient, remainder].map(|wide| terms.slice(wide, 0, width));
        self.machine.require(by_nonzero);
        self.machine.require(fits);
        self.write_pair(quotient, remainder);
    }

    fn cpuid(&mut self) {
        let [leaf, subleaf] = [RAX, RCX].map(|register| self.read_register(register, 32));
        let answer = self.machine.cpuid(leaf, subleaf);
        for (register, value) in [RAX, RBX, RCX, RDX].into_iter().zip(answer) {
            self.write_register(register, value);
        }
    }

    fn xgetbv(&mut self) {
        let [leaf, subleaf] = [1, 0].map(|number| self.terms().bits(32, number));
        let features = self.machine.cpuid(leaf, subleaf)[2];
        let index = self.read_register(RCX, 32);
        let terms = self.terms();
        for holds in [terms.slice(features, cpu::OSXSAVE, 1), terms.is_zero(index)] {
            self.machine.require(holds);
        }
        let value = self.machine.xgetbv(index);
        let halves = self.terms().lanes(value, 32);
        self.write_register(RAX, halves[0]);
        self.write_register(RDX, halves[1]);
    }
}

fn sign_differs_from_both(terms: &mut Terms, word: Term, others: [Term; 2]) -> Term {
    let [first, second] = others.map(|other| {
        let signs = [terms.sign(word), terms.sign(other)];
        terms.xor(signs[0], signs[1])
    });
    terms.and(first, second)
}

/// The truncated quotient, the remainder, and whether the quotient fits in `width` bits.
fn divide(terms: &mut Terms, a: Term, b: Term, width: u32, signed: bool) -> (Term, Term, Term) {
    let wide = terms.width(a);
    if !signed {
        let quotient = terms.quotient(a, b);
        let excess = terms.shift_right_by(quotient, width.into());
        return (quotient, terms.remainder(a, b), terms.is_zero(excess));
    }
    let [size_a, size_b] = [a, b].map(|word| lanes::magnitude(terms, word));
    let [sign_a, sign_b] = [a, b].map(|word| terms.sign(word));
    let (size, negative) = (terms.quotient(size_a, size_b), terms.xor(sign_a, sign_b));
    let negated = terms.neg(size);
    let quotient = terms.select(negative, negated, size);
    let whole = terms.mul(quotient, b);
    let limit = terms.bits(wide, 1u64 << (width - 1));
    let (inside, at_limit) = (terms.below(size, limit), terms.equal(size, limit));
    let least = terms.and(negative, at_limit);
    (quotient, terms.sub(a, whole), terms.or(inside, least))
}
