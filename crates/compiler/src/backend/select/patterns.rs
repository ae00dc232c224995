//! Looks through operands for shapes that some instruction may do at once.

use super::{Select, Selector};
use crate::backend::machine::Value;
use crate::ssa::{self, BinaryOp, ShiftOp, low_bits};
use crate::tuning::Selection;

const LOGICAL_RIGHT: ShiftOp = ShiftOp::Right { signed: false };

/// The word that starts at bit `count` of two neighbours.
pub struct Funnel {
    pub low: ssa::Value,
    pub high: ssa::Value,
    pub count: u32,
}

/// The low `size` bytes of a word, read as signed.
pub fn sign_extended(word: u64, size: u32) -> i64 {
    let unused = 64 - 8 * size;
    (word << unused) as i64 >> unused
}

impl<'a, M: Select> Selector<'a, M> {
    pub fn instructions(&self) -> &'a [ssa::Instruction] {
        &self.source.blocks[self.block].instructions
    }

    pub fn constant_word(&self, value: ssa::Value) -> Option<u64> {
        self.source.constant(value).map(|constant| constant.word())
    }

    pub fn definition(&self, value: ssa::Value) -> Option<&'a ssa::Op> {
        let (block, index) = self.sites[value.index()]?;
        Some(&self.source.blocks[block].instructions[index].op)
    }

    /// What defines a value, if that is in this block and free to move.
    pub fn nearby(&self, value: ssa::Value) -> Option<&'a ssa::Op> {
        let (block, index) = self.sites[value.index()].filter(|(block, _)| *block == self.block)?;
        let instruction = &self.source.blocks[block].instructions[index];
        (!instruction.in_order || index + 1 >= self.index).then_some(&instruction.op)
    }

    /// What defines a value, if it is nearby and would go away once folded into its only use.
    pub fn foldable(&self, value: ssa::Value) -> Option<&'a ssa::Op> {
        self.nearby(value).filter(|op| match self.use_counts[value.index()] {
            1 => !self.is_selected(value, Selection::Apart),
            _ => {
                matches!(op, ssa::Op::Load(_) | ssa::Op::Shift { .. })
                    && self.is_selected(value, Selection::Folded)
            }
        })
    }

    /// A value with the same low `size` bytes, and anything above them.
    pub fn low(&mut self, value: ssa::Value, size: u32) -> Value {
        match self.foldable(value) {
            Some(ssa::Op::Truncate(wider)) if size <= self.source.ty(value).bytes() => {
                self.value(*wider)
            }
            _ => self.value(value),
        }
    }

    /// The truth value that a word is the widening of.
    pub fn widened(&self, word: ssa::Value) -> Option<ssa::Value> {
        match *self.definition(word)? {
            ssa::Op::Extend { of, signed: false } if self.source.ty(of) == ssa::Type::Bool => {
                Some(of)
            }
            _ => None,
        }
    }

    /// The shift by a constant that defines a value, if it is foldable: its kind, word and count.
    pub fn shifted(&self, value: ssa::Value) -> Option<(ShiftOp, ssa::Value, u32)> {
        let &ssa::Op::Shift { op, lane, of, count } = self.foldable(value)? else { return None };
        Some((op, of, self.constant_word(count)? as u32 % lane))
    }

    /// What the union of two words is, if they are neighbours shifted towards each other.
    pub fn funnel(&self, upper: ssa::Value, lower: ssa::Value) -> Option<Funnel> {
        match (self.shifted(upper)?, self.shifted(lower)?) {
            ((ShiftOp::Left, high, up), (LOGICAL_RIGHT, low, count)) => {
                (up + count == 8 * self.size(high)).then_some(Funnel { low, high, count })
            }
            _ => None,
        }
    }

    /// A constant is less than a word if the word is not less than this, the next constant.
    pub fn successor(&self, constant: ssa::Value, signed: bool) -> Option<i64> {
        let size = self.size(constant);
        let greatest = low_bits(8 * size - u32::from(signed));
        let constant = self.constant_word(constant).filter(|constant| *constant != greatest)?;
        Some(sign_extended(constant.wrapping_add(1), size))
    }

    /// The vector of which this one keeps so many low bits in each lane.
    pub fn under_mask(&self, vector: ssa::Value, lane: u32, bits: u32) -> Option<ssa::Value> {
        let &ssa::Op::Binary { op: BinaryOp::And, left, right, .. } = self.nearby(vector)? else {
            return None;
        };
        let mask = ssa::Constant::from_lanes(8 * self.size(vector), lane, |_| low_bits(bits));
        (self.source.constant(right) == Some(mask)).then_some(left)
    }

    /// The first that a pattern makes of two operands, in either order.
    pub fn either_way(
        &mut self,
        [left, right]: [ssa::Value; 2],
        pattern: impl Fn(&mut Self, ssa::Value, ssa::Value) -> Option<Value>,
    ) -> Option<Value> {
        pattern(self, left, right).or_else(|| pattern(self, right, left))
    }

    /// Whether the upper half of a 64-bit word, or of each such lane, is zero by construction.
    pub fn is_short(&self, value: ssa::Value) -> bool {
        let is_short_constant = |value| {
            self.source
                .constant(value)
                .is_some_and(|one| (0..4).all(|index| one.lane(64, index) >> 32 == 0))
        };
        match self.definition(value) {
            Some(&ssa::Op::Binary { op: BinaryOp::And, right, .. }) => is_short_constant(right),
            Some(&ssa::Op::Shift { op: LOGICAL_RIGHT, lane: 64, count, .. }) => {
                self.constant_word(count) >= Some(32)
            }
            Some(&ssa::Op::Extend { signed: false, .. }) => true,
            Some(&ssa::Op::Splat(word)) => self.size(word) == 8 && self.is_short(word),
            _ => is_short_constant(value),
        }
    }
}
