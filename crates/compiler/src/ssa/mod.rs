//! The compiler's intermediate form: values that fit a register, each defined once.
//!
//! Control flow mirrors the source's public control flow. Blocks are in their final order, every
//! edge goes forward but a loop's one back edge, and a loop is the blocks from its head to the
//! source of that edge. A definition dominates its uses, so it also comes before them.

mod constant;
mod dominators;
mod fold;
mod op;
mod text;
mod validate;

pub use constant::*;
pub use dominators::Dominators;
pub use fold::fold;
pub use op::*;

use cycloid_hints::Name;
use cycloid_ir::{Features, FunctionId, Plan, ScopeId, Span, StmtId, Target};
use smallvec::SmallVec;
use std::ops::Range;

macro_rules! typed_index {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

typed_index!(
    /// A block's parameter, an instruction's result or a constant. Some indices are unused.
    Value,
    BlockId,
    SlotId,
    DataId,
    RoutineId
);

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub target: Target,
    /// A routine calls only those before it.
    pub routines: Vec<Routine>,
    pub data: Vec<Data>,
    pub exports: Vec<Export>,
}

/// A read-only table.
#[derive(Clone, Debug)]
pub struct Data {
    /// The source's name for it, if any: neither unique nor fit to be a symbol.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Export {
    /// An index into the program's exports.
    pub index: usize,
    pub function: FunctionId,
    /// With the prefix.
    pub symbol: String,
    /// If there is one, its routine has the export's symbol. Otherwise the first is the baseline,
    /// and a dispatcher with the export's symbol runs the last whose `cpu` the CPU has.
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub routine: RoutineId,
    pub plan: Plan,
}

#[derive(Clone, Debug)]
pub struct Routine {
    /// Unique in the module, and a C identifier.
    pub symbol: String,
    pub convention: Convention,
    /// With the architecture, and closed under implication. A callee has its caller's.
    pub cpu: Features,
    /// Whether to leave out every optional optimisation.
    pub plain: bool,
    /// Whether it clears its stack, and its registers too if it is an export.
    pub wipes: bool,
    /// Of an internal routine that is not plain. The back end settles its registers and stack.
    pub interface: Option<cycloid_isa::Interface>,
    /// Of its function.
    pub span: Span,
    /// The first block's parameters are the routine's, and no edge leads to it.
    /// The last block, and no other, returns.
    pub blocks: Vec<Block>,
    pub values: Vec<ValueInfo>,
    pub slots: Vec<Slot>,
    /// The values of `#[reg]` variables, with the declaration to blame if one is spilled.
    pub in_registers: Vec<(Value, Span)>,
    /// For each parameter that points to something of a fixed size, its position and that size.
    pub fixed_sizes: Vec<(usize, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The platform's. Parameters and results are words and truth values, in C's order.
    /// A 128-bit word is two of 64 bits, low first; `pairs` lists each such low parameter.
    C { pairs: Vec<usize> },
    /// The back end's choice. There are few enough parameters and results to fit in registers.
    Internal,
}

impl Convention {
    /// How many words or truth values an internal routine may take, and how many vectors.
    pub const MOST_PARAMETERS: usize = 10;
    /// How many words or truth values it may return, and how many vectors.
    pub const MOST_RESULTS: usize = 4;
    /// How many it may return if all are 64-bit words, as the limbs of a number are.
    pub const MOST_LIMBS: usize = 9;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Bool,
    /// Of 8, 16, 32 or 64 bits.
    Word(u32),
    /// Of 128 bits, or 256 with AVX2. Lanes belong to operations, not to values.
    Vector(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct ValueInfo {
    pub ty: Type,
    /// A constant is defined nowhere and may be used anywhere: the back end makes it as needed.
    pub constant: Option<Constant>,
}

/// Memory in the frame, arbitrary on entry.
#[derive(Clone, Debug)]
pub struct Slot {
    pub size: u64,
    /// The alignment that is best for speed. Nothing relies on it.
    pub align: u64,
    /// The variables that live here, one at a time. None for the compiler's own scratch space.
    pub holds: Vec<Name>,
    /// The outermost arrays of what it holds, from the start of the slot.
    pub arrays: Vec<Range<u64>>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Set on the head of a loop, whose one forward edge is a jump from the block before it.
    pub head: Option<LoopHead>,
}

#[derive(Clone, Debug)]
pub enum LoopHead {
    /// The compiler's own, with a constant trip count and no hint.
    Counted,
    /// A cut loop of the source. `carried` has one entry for each parameter of the block.
    Source { scope: ScopeId, statement: StmtId, carried: Vec<Carried> },
}

/// What a loop's parameter holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    /// The bytes of a variable, from `offset` on: as many as the parameter is wide.
    Part { name: Name, offset: u64 },
    /// An address that moves `scale` bytes for each step of such a part.
    Pointer { name: Name, offset: u64, scale: u64 },
    /// How often the loop has still to run. It comes last. Such a loop is one block, and leaves to
    /// a block that nothing else leads to.
    Rounds,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub results: SmallVec<[Value; 2]>,
    /// Instructions with this mark keep their order among themselves.
    pub in_order: bool,
    /// The statement that it was made from.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(Edge),
    /// On a public truth value, which may be a constant. A back edge is always `then`.
    Branch {
        condition: Value,
        then: Edge,
        otherwise: Edge,
    },
    Return(Vec<Value>),
}

/// The arguments are assigned to the target's parameters all at once.
#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub arguments: Vec<Value>,
}

impl Type {
    pub const POINTER: Self = Self::Word(64);

    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::Word(bits) | Type::Vector(bits) => bits,
        }
    }

    /// Zero for a truth value, which is never in memory.
    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(_))
    }

    pub fn of_bits(bits: u32) -> Self {
        match bits {
            1 => Type::Bool,
            ..=64 => Type::Word(bits),
            _ => Type::Vector(bits),
        }
    }
}

impl Routine {
    /// Whether an internal routine's results leave free what wiping takes: the first vector register,
    /// and the last general one that the ABI does not save.
    pub fn can_wipe(&self, abi: &cycloid_isa::Abi) -> bool {
        let is_vector = |value: &Value| matches!(self.ty(*value), Type::Vector(_));
        let unsaved = abi.arguments.len() + 3;
        self.results().len() < unsaved && !self.results().iter().any(is_vector)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        self.values[value.index()].constant
    }

    /// A new word of 64 bits.
    pub fn add_word(&mut self, constant: Option<Constant>) -> Value {
        self.values.push(ValueInfo { ty: Type::POINTER, constant });
        Value(self.values.len() as u32 - 1)
    }

    pub fn parameters(&self) -> &[Value] {
        &self.blocks[0].parameters
    }

    pub fn results(&self) -> &[Value] {
        match self.blocks.last().map(|block| &block.terminator) {
            Some(Terminator::Return(results)) => results,
            _ => &[],
        }
    }

    /// Each value that anything reads, once for each time that it is read.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| {
            let arguments = block.terminator.edges().flat_map(|edge| &edge.arguments);
            let operands =
                block.instructions.iter().flat_map(|instruction| instruction.op.operands());
            operands.chain(arguments.chain(block.terminator.operands()).copied())
        })
    }

    /// Whether these bytes behind a parameter can be read on every path.
    pub fn is_readable(&self, address: &Address, bytes: u32) -> bool {
        let end = u64::try_from(address.displacement).map(|start| start + u64::from(bytes));
        self.fixed_sizes.iter().any(|(position, size)| {
            let base = Base::Pointer(self.parameters()[*position]);
            address.base == base && address.index.is_none() && end.is_ok_and(|end| end <= *size)
        })
    }

    /// The first and last block of each loop, inner loops first.
    pub fn loops(&self) -> Vec<(BlockId, BlockId)> {
        let back_edges = (0..).map(BlockId).zip(&self.blocks).flat_map(|(last, block)| {
            block.terminator.edges().map(move |edge| (edge.target, last))
        });
        back_edges.filter(|(head, last)| head <= last).collect()
    }
}

impl Block {
    /// Whether it is a loop that has [`Carried::Rounds`].
    pub fn counts_rounds(&self) -> bool {
        matches!(&self.head, Some(LoopHead::Source { carried, .. }) if carried.last() == Some(&Carried::Rounds))
    }
}

impl Terminator {
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let edges = match self {
            Terminator::Jump(edge) => [Some(edge), None],
            Terminator::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Terminator::Return(_) => [None, None],
        };
        edges.into_iter().flatten()
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let edges = match self {
            Terminator::Jump(edge) => [Some(edge), None],
            Terminator::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Terminator::Return(_) => [None, None],
        };
        edges.into_iter().flatten()
    }

    /// The values that it reads itself, those on its edges left out.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Jump(_) => &[],
            Terminator::Branch { condition, .. } => std::slice::from_ref(condition),
            Terminator::Return(results) => results,
        }
    }

    /// Replaces every value that it reads, those on its edges too.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Terminator::Jump(_) => {}
            Terminator::Branch { condition, .. } => *condition = map(*condition),
            Terminator::Return(results) => {
                results.iter_mut().for_each(|value| *value = map(*value))
            }
        }
        for edge in self.edges_mut() {
            edge.arguments.iter_mut().for_each(|value| *value = map(*value));
        }
    }
}
