//! Short ways to ask for common operations.

use super::Builder;
use crate::ssa::*;

impl Builder {
    /// On whole words or truth values, or bitwise on vectors.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.lanewise(op, self.ty(left).bits().min(64), left, right)
    }

    pub fn lanewise(&mut self, op: BinaryOp, lane: u32, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        let lane = if op.is_bitwise() { ty.bits().min(64) } else { lane };
        self.emit(Op::Binary { op, lane, left, right }, ty)
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.word(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn not(&mut self, of: Value) -> Value {
        self.emit(Op::Not(of), self.ty(of))
    }

    pub fn shift(&mut self, op: ShiftOp, lane: u32, of: Value, count: Value) -> Value {
        self.emit(Op::Shift { op, lane, of, count }, self.ty(of))
    }

    pub fn shift_by(&mut self, op: ShiftOp, lane: u32, of: Value, count: u32) -> Value {
        let count = self.word(Type::Word(8), count.into());
        self.shift(op, lane, of, count)
    }

    pub fn shift_left(&mut self, word: Value, count: u32) -> Value {
        self.shift_by(ShiftOp::Left, self.ty(word).bits(), word, count)
    }

    pub fn shift_right(&mut self, word: Value, count: u32) -> Value {
        self.shift_by(ShiftOp::Right { signed: false }, self.ty(word).bits(), word, count)
    }

    /// All ones if the word is negative, and otherwise zero.
    pub fn sign_mask(&mut self, word: Value) -> Value {
        let bits = self.ty(word).bits();
        self.shift_by(ShiftOp::Right { signed: true }, bits, word, bits - 1)
    }

    pub fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Value {
        self.emit(Op::Compare { op, left, right }, Type::Bool)
    }

    pub fn is_zero(&mut self, value: Value) -> Value {
        let zero = self.constant(self.ty(value), Constant::ZERO);
        self.compare(CompareOp::Equal, value, zero)
    }

    /// Of any type.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select { condition, then, otherwise }, self.ty(then))
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&mut self, of: Value, ty: Type) -> Value {
        match ty.bits().cmp(&self.ty(of).bits()) {
            std::cmp::Ordering::Less => self.emit(Op::Truncate(of), ty),
            std::cmp::Ordering::Equal => of,
            std::cmp::Ordering::Greater => self.emit(Op::Extend { of, signed: false }, ty),
        }
    }

    pub fn carry(&mut self, subtract: bool, left: Value, right: Value, carry: Value) -> [Value; 2] {
        let types = [self.ty(left), Type::Bool];
        let results = self.emit_all(Op::Carry { subtract, left, right, carry }, &types);
        [results[0], results[1]]
    }

    pub fn wide_product(&mut self, left: Value, right: Value) -> [Value; 2] {
        let results = self.emit_all(Op::WideProduct(left, right), &[Type::Word(64); 2]);
        [results[0], results[1]]
    }

    pub fn store(&mut self, address: Address, value: Value) {
        self.emit_all(Op::Store(address, value), &[]);
    }
}
