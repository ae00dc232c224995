//! Division: by a constant through multiplication, and signed through magnitudes.

use crate::builder::Builder;
use crate::ssa::{BinaryOp, CompareOp, Type, Value, low_bits};

impl Builder {
    /// `op` is `Div` or `Rem`.
    pub(super) fn divide(
        &mut self,
        op: BinaryOp,
        signed: bool,
        left: Value,
        right: Value,
    ) -> Value {
        if !signed {
            return self.divide_unsigned(op, left, right);
        }
        let (less, zero) = (CompareOp::Less { signed: true }, self.word(self.ty(left), 0));
        let [left_sign, right_sign] = [left, right].map(|word| self.compare(less, word, zero));
        let (left, right) = (self.negate_if(left_sign, left), self.negate_if(right_sign, right));
        let magnitude = self.divide_unsigned(op, left, right);
        let differ = self.binary(BinaryOp::Xor, left_sign, right_sign);
        self.negate_if(if op == BinaryOp::Div { differ } else { left_sign }, magnitude)
    }

    fn negate_if(&mut self, condition: Value, word: Value) -> Value {
        let zero = self.word(self.ty(word), 0);
        let negated = self.binary(BinaryOp::Sub, zero, word);
        self.select(condition, negated, word)
    }

    fn divide_unsigned(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        match (op, self.known(right)) {
            (_, None) => {
                let wide = Type::Word(ty.bits().max(32));
                let [left, right] = [left, right].map(|word| self.resize(word, wide));
                let result = self.binary(op, left, right);
                self.resize(result, ty)
            }
            (BinaryOp::Div, Some(0)) => right,
            (BinaryOp::Div, Some(divisor)) => self.quotient(left, divisor),
            (_, Some(0)) => left,
            (_, Some(divisor)) if divisor.is_power_of_two() => {
                self.binary_with(BinaryOp::And, left, divisor - 1)
            }
            (_, Some(divisor)) => {
                let quotient = self.quotient(left, divisor);
                let multiple = self.binary(BinaryOp::Mul, quotient, right);
                self.binary(BinaryOp::Sub, left, multiple)
            }
        }
    }

    fn quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.shift_right(dividend, divisor.ilog2());
        }
        let ty = self.ty(dividend);
        let word = self.resize(dividend, Type::Word(64));
        let exact = |shift| Some((reciprocal(divisor, ty.bits(), shift)?, shift));
        let short =
            (ty.bits()..64).filter_map(exact).find(|(factor, _)| factor >> (64 - ty.bits()) == 0);
        let quotient = if let Some((factor, shift)) = short {
            let product = self.binary_with(BinaryOp::Mul, word, factor);
            self.shift_right(product, shift)
        } else if let Some((factor, shift)) = (64..128).find_map(exact) {
            let high = self.high_product(word, factor);
            self.shift_right(high, shift - 64)
        } else {
            // The factor has 65 bits. Its top one adds the dividend, halved so as not to overflow.
            let shift = divisor.ilog2();
            let excess = (2u128 << shift) - u128::from(divisor);
            let high = self.high_product(word, ((excess << 64) / u128::from(divisor) + 1) as u64);
            let gap = self.binary(BinaryOp::Sub, word, high);
            let half = self.shift_right(gap, 1);
            let mean = self.binary(BinaryOp::Add, half, high);
            self.shift_right(mean, shift)
        };
        self.resize(quotient, ty)
    }

    fn high_product(&mut self, word: Value, factor: u64) -> Value {
        let factor = self.word(Type::Word(64), factor);
        self.wide_product(word, factor)[1]
    }
}

/// 2^shift / divisor rounded up, if it fits a word and its error shows in no quotient of `bits` bits.
fn reciprocal(divisor: u64, bits: u32, shift: u32) -> Option<u64> {
    let (divisor, power) = (u128::from(divisor), 1u128 << shift);
    let factor = power.div_ceil(divisor);
    let error = factor * divisor - power;
    u64::try_from(factor).ok().filter(|_| error * u128::from(low_bits(bits)) < power)
}
