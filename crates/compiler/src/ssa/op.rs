//! The operations, and what each reads.

use super::{DataId, RoutineId, SlotId, Value};
pub use cycloid_ir::{CompareOp, ShiftOp};
use cycloid_ir::{NamedInstruction, ScopeId, StmtId};
use cycloid_isa::Place;
use smallvec::SmallVec;
use std::sync::Arc;

/// Each has one result, unless it says otherwise. A `lane` is 8, 16, 32 or 64 bits on a vector,
/// and the whole width on a word or truth value. Every operation exists at every lane width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Operands and result have one type. Of a commutative operation, a constant is on the right.
    Binary { op: BinaryOp, lane: u32, left: Value, right: Value },
    /// Of any type.
    Not(Value),
    /// `count` is a word of any width, taken modulo `lane`. A constant one is in `1..lane`,
    /// and a rotation by a constant goes left.
    Shift { op: ShiftOp, lane: u32, of: Value, count: Value },
    /// Of a word of at least 16 bits.
    SwapBytes(Value),
    /// Gives a truth value. Any operation takes two words; `Equal` also takes two vectors.
    Compare { op: CompareOp, left: Value, right: Value },
    /// Between two words or two vectors, on a truth value. Never a branch.
    Select { condition: Value, then: Value, otherwise: Value },
    /// From a truth value or word to a wider word.
    Extend { of: Value, signed: bool },
    /// From a word to a narrower one, or to the truth value that is its lowest bit.
    Truncate(Value),
    /// `left ± right ± carry` on words of any width. Gives the word, then the carry or borrow.
    /// Both carries are truth values.
    Carry { subtract: bool, left: Value, right: Value, carry: Value },
    /// The unsigned product of 64-bit words. Gives the low word, then the high.
    WideProduct(Value, Value),
    /// A vector with this word in every lane.
    Splat(Value),
    /// The lane with this index, lanes being as wide as the resulting word.
    Extract { vector: Value, index: u32 },
    /// The vector with one lane replaced, lanes being as wide as `word`.
    Insert { vector: Value, word: Value, index: u32 },
    /// One 128-bit half of a 256-bit vector.
    Half { of: Value, high: bool },
    /// A 256-bit vector from its halves.
    Concat { low: Value, high: Value },
    /// Byte `i` of the result is byte `pattern[i]` of `left`'s bytes followed by `right`'s. All
    /// three have one type. With one input, `right` is `left` and the pattern names only `left`.
    /// A constant input, such as zero, is `right`.
    Shuffle { left: Value, right: Value, pattern: Arc<[u8]> },
    /// Operands and result of up to 64 bits are words, and wider ones are vectors.
    Named { named: Named, operands: Vec<Value> },
    /// A word or vector, at any alignment.
    Load(Address),
    /// A word or vector, at any alignment. No result.
    Store(Address, Value),
    /// A pointer, used only as an argument of a call or as the base of an address.
    AddressOf(Address),
    /// Gives what the routine returns. It may read and write any memory that is lent to it.
    Call { callee: Callee, arguments: Vec<Value> },
    /// A copy of a word or vector that is public from here on: the bytes, from `offset` on, of
    /// what the statement declassifies. It keeps its order among these and calls, even if unused.
    Declassify { of: Value, scope: ScopeId, statement: StmtId, offset: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Routine(RoutineId),
    Foreign(Arc<Foreign>),
}

/// A C function. Its arguments are 64-bit words, in which narrow ones may be packed.
#[derive(Debug, PartialEq, Eq)]
pub struct Foreign {
    pub symbol: String,
    /// Where the callee finds each.
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// This and the next two also take truth values. On a vector their `lane` is 64.
    And,
    Or,
    Xor,
    /// Unsigned, of public words of 32 or 64 bits. The source proves the divisor not zero,
    /// so it stays under the branches that guard it.
    Div,
    /// As `Div`.
    Rem,
}

/// `base + index * scale + displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    /// A 64-bit word.
    pub index: Option<Value>,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub displacement: i32,
    pub region: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// A parameter of the routine or, once the passes are done, a pointer made from any base.
    Pointer(Value),
    Slot(SlotId),
    Data(DataId),
}

/// A store never touches what an access to another region does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Region {
    /// Nothing writes to it while the routine runs.
    ReadOnly,
    Slot(SlotId),
    /// The targets of some parameters that may overlap each other.
    Lent(u32),
}

/// A named machine instruction, compared by its mnemonic and immediates.
#[derive(Clone, Debug)]
pub struct Named(pub Arc<NamedInstruction>);

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        self.0.mnemonic == other.0.mnemonic && self.0.immediates == other.0.immediates
    }
}

impl Eq for Named {}

impl std::hash::Hash for Named {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.0.mnemonic, &self.0.immediates).hash(state);
    }
}

impl std::hash::Hash for Foreign {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.symbol.hash(state);
    }
}

impl BinaryOp {
    pub fn commutes(self) -> bool {
        !matches!(self, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
    }
}

impl Address {
    pub fn new(base: Base, region: Region) -> Self {
        Self { base, index: None, scale: 1, displacement: 0, region }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { displacement: self.displacement + bytes as i32, ..self }
    }

    /// How far `other` lies beyond this address, if that is a constant.
    pub fn distance_to(&self, other: &Address) -> Option<i64> {
        let comparable = (self.base, self.index) == (other.base, other.index)
            && (self.index.is_none() || self.scale == other.scale);
        comparable.then(|| i64::from(other.displacement) - i64::from(self.displacement))
    }

    /// Whether `bytes` bytes here and `other_bytes` at `other` may have a byte in common.
    pub fn may_overlap(&self, bytes: u32, other: &Address, other_bytes: u32) -> bool {
        let near = |distance| -i64::from(other_bytes) < distance && distance < i64::from(bytes);
        self.region == other.region && self.distance_to(other).is_none_or(near)
    }

    /// The same, of addresses that are still counted from parameters or slots. Parameters that
    /// overlap at all start at the same address.
    pub fn may_meet(&self, bytes: u32, other: &Address, other_bytes: u32) -> bool {
        Self { base: other.base, ..*self }.may_overlap(bytes, other, other_bytes)
    }

    fn visit(&mut self, visit: &mut impl FnMut(&mut Value)) {
        if let Base::Pointer(pointer) = &mut self.base {
            visit(pointer);
        }
        self.index.iter_mut().for_each(visit);
    }
}

impl Op {
    /// Whether it must run even if nothing uses its results.
    pub fn has_effect(&self) -> bool {
        matches!(self, Op::Store(..) | Op::Call { .. } | Op::Declassify { .. })
    }

    /// Every value that it reads, those in its address too.
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        self.clone().visit_operands(|value| operands.push(*value));
        operands
    }

    pub fn visit_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Op::Not(of)
            | Op::SwapBytes(of)
            | Op::Extend { of, .. }
            | Op::Truncate(of)
            | Op::Splat(of)
            | Op::Extract { vector: of, .. }
            | Op::Half { of, .. }
            | Op::Declassify { of, .. } => visit(of),
            Op::Binary { left, right, .. }
            | Op::Shift { of: left, count: right, .. }
            | Op::Compare { left, right, .. }
            | Op::WideProduct(left, right)
            | Op::Insert { vector: left, word: right, .. }
            | Op::Concat { low: left, high: right }
            | Op::Shuffle { left, right, .. } => [left, right].into_iter().for_each(visit),
            Op::Select { condition: first, then: second, otherwise: third }
            | Op::Carry { left: first, right: second, carry: third, .. } => {
                [first, second, third].into_iter().for_each(visit)
            }
            Op::Named { operands, .. } | Op::Call { arguments: operands, .. } => {
                operands.iter_mut().for_each(visit)
            }
            Op::Load(address) | Op::AddressOf(address) => address.visit(&mut visit),
            Op::Store(address, value) => {
                address.visit(&mut visit);
                visit(value);
            }
        }
    }
}
