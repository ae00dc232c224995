//! Folds an offset's constant part into an address's displacement, and a small factor into its scale.

use super::Builder;
use crate::ssa::*;

/// Leaves room in 32 bits for any offset within one value.
const FURTHEST: u64 = 1 << 30;
const DEEPEST: u32 = 6;

impl Builder {
    /// The address that lies `offset` bytes further on.
    pub fn advance(&mut self, address: Address, offset: Value) -> Address {
        let index = match address.index {
            Some(index) => {
                let scaled = self.binary_with(BinaryOp::Mul, index, address.scale.into());
                self.binary(BinaryOp::Add, scaled, offset)
            }
            None => offset,
        };
        self.fold_address(Address { index: Some(index), scale: 1, ..address })
    }

    pub(super) fn fold_address(&mut self, mut address: Address) -> Address {
        let Some(mut index) = address.index else { return address };
        let (varying, constant) = self.split_constant(index, DEEPEST);
        let moved = constant.wrapping_mul(address.scale.into()) as i64;
        let displacement = moved.wrapping_add(address.displacement.into());
        if displacement.unsigned_abs() < FURTHEST {
            (index, address.displacement) = (varying, displacement as i32);
        }
        if self.known(index) == Some(0) {
            return Address { index: None, scale: 1, ..address };
        }
        if let Some(&Op::Shift { op: ShiftOp::Left, of, count, .. }) = self.op_of(index)
            && let Some(count @ ..=3) = self.known(count)
            && address.scale << count <= 8
        {
            (index, address.scale) = (of, address.scale << count);
        }
        Address { index: Some(index), ..address }
    }

    /// A value and a constant whose sum is `value`.
    fn split_constant(&mut self, value: Value, depth: u32) -> (Value, u64) {
        if let Some(constant) = self.known(value) {
            return (self.word(Type::POINTER, 0), constant);
        }
        let (op, left, right) = match self.op_of(value).filter(|_| depth > 0) {
            Some(&Op::Binary { op, left, right, .. }) => (op, left, right),
            Some(&Op::Shift { op: ShiftOp::Left, of, count, .. }) => match self.known(count) {
                Some(count) => (BinaryOp::Mul, of, self.word(Type::POINTER, 1 << count)),
                None => return (value, 0),
            },
            _ => return (value, 0),
        };
        let (left, right, constant) = match (op, self.known(right)) {
            (BinaryOp::Add | BinaryOp::Sub, _) => {
                let (left, first) = self.split_constant(left, depth - 1);
                let (right, second) = self.split_constant(right, depth - 1);
                let second = if op == BinaryOp::Sub { second.wrapping_neg() } else { second };
                (left, right, first.wrapping_add(second))
            }
            (BinaryOp::Mul, Some(factor)) => {
                let (left, constant) = self.split_constant(left, depth - 1);
                (left, right, constant.wrapping_mul(factor))
            }
            _ => return (value, 0),
        };
        if constant == 0 { (value, 0) } else { (self.binary(op, left, right), constant) }
    }
}
