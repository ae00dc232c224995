//! The part of instruction selection that is the same for every machine.
//!
//! Every SSA instruction gets code, and may look through its operands to what defines them.
//! Whatever that leaves unused is pruned afterwards.

mod calls;
mod conditions;
mod loops;
mod patterns;
mod reload;

pub use loops::Candidate;
pub use patterns::{Funnel, sign_extended};

use super::flags::FlagMoves;
use super::frame::{Calls, Summary};
use super::machine::*;
use super::pool::Pool;
use crate::ssa::{self, CompareOp, Terminator, Type};
use crate::tuning::{RoutineChoices, Selection};
use cycloid_ir::{Features, Span};
use cycloid_isa::Abi;
use rustc_hash::FxHashMap;

/// How a machine chooses its instructions. A word fills its register, with zeros above it.
pub trait Select: Sized {
    type Op: Clone + PartialEq + FlagMoves + 'static;
    /// What it keeps in mind within a block.
    type Notes: Default;
    /// The homes of its flags, as bits.
    const ALL_FLAGS: u8;

    /// With every register that may be allocated.
    fn processor() -> Processor;
    fn study_block(selector: &Selector<Self>) -> Self::Notes;
    /// Makes the code for anything but a call or a declassification, and gives its results.
    fn choose(selector: &mut Selector<Self>, instruction: &ssa::Instruction) -> Results;
    /// A narrow value that starts at this byte of a word.
    fn unpack(selector: &mut Selector<Self>, word: Value, byte: u32, ty: Type) -> Value;
    /// Where the flags have a carry of this block, if a condition can read it there.
    fn carried(selector: &Selector<Self>, carry: ssa::Value) -> Option<(Condition, Flag)>;
    /// This and the next set the flags for the very next instruction.
    fn compare(
        selector: &mut Selector<Self>,
        op: CompareOp,
        operands: [ssa::Value; 2],
    ) -> (Condition, Flag);
    /// Compares a truth value with zero.
    fn test(selector: &mut Selector<Self>, truth: Value) -> Flag;

    /// Which carries of this block, a loop that counts its rounds, are to stay in the flags.
    fn keep_carries(selector: &Selector<Self>, candidates: &[Candidate]) -> Vec<KeptCarry>;
    /// Gets them there, before the loop.
    fn set_kept(selector: &mut Selector<Self>, carries: &[(KeptCarry, ssa::Value)]) -> Vec<Flag>;
    /// One of them as a truth value.
    fn read_kept(selector: &mut Selector<Self>, kept: KeptCarry, flag: Flag) -> Value;
    /// Given such a loop's rounds at its head and at its end, makes `branch` test the latter and
    /// spare the kept carries. Gives the value that it tests.
    fn count_down(
        selector: &mut Selector<Self>,
        rounds: [ssa::Value; 2],
        branch: &mut Instruction<Self::Op>,
    ) -> Value;

    /// Whether a branch can itself compare a register with zero.
    const BRANCHES_ON_REGISTERS: bool = false;

    /// Merges the instructions of a block, once those that are unused have gone.
    fn combine(_: &mut Vec<Instruction<Self::Op>>) {}
}

pub type Results = smallvec::SmallVec<[Value; 2]>;

pub struct Selected<O> {
    pub code: Routine<O>,
    /// The values of `#[reg]` variables.
    pub pinned: Vec<(Value, Span)>,
    pub calls: Calls,
}

/// What the routines of a module share.
pub struct Surroundings<'a> {
    pub abi: &'static Abi,
    /// Those that need no saving come first.
    pub registers: &'a [Register],
    /// Of the routines so far.
    pub summaries: &'a [Summary],
    /// For the routine in hand.
    pub choices: &'a RoutineChoices,
}

pub struct Selector<'a, M: Select> {
    pub source: &'a ssa::Routine,
    around: &'a Surroundings<'a>,
    pool: &'a mut Pool,
    pub values: Values,
    mapped: Vec<Option<Value>>,
    /// By SSA value: the block and index of the instruction that defines it.
    sites: Vec<Option<(usize, usize)>>,
    pub use_counts: Vec<u32>,
    /// By SSA value: the block and index of the last instruction that reads it.
    pub last_uses: Vec<(usize, usize)>,
    pub is_pinned: Vec<bool>,
    sourced: FxHashMap<(Source, u32), Value>,
    calls: Calls,
    pub block: usize,
    pub index: usize,
    pub in_order: bool,
    span: Option<Span>,
    /// Whether the next instruction is glued to the latest.
    pub glue: bool,
    out: Vec<Instruction<M::Op>>,
    /// The flag that holds each carry of this block.
    pub carries: FxHashMap<ssa::Value, Flag>,
    /// By block.
    kept: Vec<Vec<KeptCarry>>,
    /// See [`Selector::load_lifetimes`].
    load_ends: Vec<usize>,
    pub notes: M::Notes,
}

pub fn select<M: Select>(
    source: &ssa::Routine,
    around: &Surroundings,
    pool: &mut Pool,
) -> Selected<M::Op> {
    let count = source.values.len();
    let mut selector = Selector::<M> {
        source,
        around,
        pool,
        values: Values::default(),
        mapped: vec![None; count],
        sites: vec![None; count],
        use_counts: vec![0; count],
        last_uses: vec![(0, 0); count],
        is_pinned: vec![false; count],
        sourced: FxHashMap::default(),
        calls: Calls::default(),
        block: 0,
        index: 0,
        in_order: false,
        span: None,
        glue: false,
        out: Vec::new(),
        carries: FxHashMap::default(),
        kept: Vec::new(),
        load_ends: Vec::new(),
        notes: M::Notes::default(),
    };
    selector.survey();
    selector.kept = selector.choose_kept_carries();
    let blocks = (0..source.blocks.len()).map(|block| selector.select_block(block)).collect();
    let pinned = source.in_registers.iter();
    let pinned = pinned.filter_map(|(value, span)| Some((selector.mapped[value.index()]?, *span)));
    let (pinned, values, mut calls) = (pinned.collect(), selector.values, selector.calls);
    calls.callees.is_wide |= (0..values.count() as u32).any(|at| values.bytes(Value(at)) == 32);
    Selected { code: Routine { blocks, values }, pinned, calls }
}

impl<'a, M: Select> Selector<'a, M> {
    fn survey(&mut self) {
        for (at, block) in self.source.blocks.iter().enumerate() {
            for (index, instruction) in block.instructions.iter().enumerate() {
                instruction
                    .results
                    .iter()
                    .for_each(|value| self.sites[value.index()] = Some((at, index)));
                for operand in instruction.op.operands() {
                    self.last_uses[operand.index()] = (at, index);
                }
            }
        }
        self.source.uses().for_each(|value| self.use_counts[value.index()] += 1);
        // Such a value must exist, so nothing may fold it away.
        for (value, _) in &self.source.in_registers {
            self.use_counts[value.index()] += 1;
            self.is_pinned[value.index()] = true;
        }
    }

    fn select_block(&mut self, at: usize) -> Block<M::Op> {
        let block = &self.source.blocks[at];
        (self.block, self.index) = (at, 0);
        self.carries.clear();
        (self.notes, self.load_ends) = (M::study_block(self), self.load_lifetimes());
        let mut parameters = Vec::new();
        if at == 0 {
            self.enter();
        } else {
            for parameter in self.in_registers(at, &block.parameters) {
                parameters.push(self.fresh(self.size(parameter)));
                self.mapped[parameter.index()] = parameters.last().copied();
            }
            self.receive_flags();
        }
        for instruction in &block.instructions {
            (self.in_order, self.span) = (instruction.in_order, Some(instruction.span));
            self.select_instruction(instruction);
            self.index += 1;
        }
        (self.in_order, self.span) = (false, None);
        match &block.terminator {
            Terminator::Jump(edge) => _ = self.hand_over_flags(edge),
            Terminator::Branch { condition, then, .. } => match self.rounds() {
                Some(rounds) => self.go_round(then, rounds),
                None => self.branch(*condition),
            },
            Terminator::Return(results) => self.leave(results),
        }
        let edges = block.terminator.edges().map(|edge| {
            let target = edge.target.index();
            let arguments = self.in_registers(target, &edge.arguments).into_iter();
            Edge { target, arguments: arguments.map(|argument| self.value(argument)).collect() }
        });
        let (edges, kept) = (edges.collect(), self.kept[at].clone());
        Block { parameters, kept, edges, instructions: std::mem::take(&mut self.out) }
    }

    fn select_instruction(&mut self, instruction: &ssa::Instruction) {
        let results = &instruction.results;
        let made = match instruction.op {
            ssa::Op::Call { callee: ssa::Callee::Routine(routine), ref arguments } => {
                return self.call(routine, arguments, results);
            }
            ssa::Op::Call { callee: ssa::Callee::Foreign(ref foreign), ref arguments } => {
                return self.call_out(foreign, arguments, results);
            }
            ssa::Op::Declassify { of, scope, statement, offset } => {
                let bits = self.source.ty(of).bits();
                let op = Op::Declassify { scope, statement, offset, bits };
                Results::from_elem(self.declassify(of, op), 1)
            }
            _ => M::choose(self, instruction),
        };
        results.iter().zip(made).for_each(|(result, one)| self.mapped[result.index()] = Some(one));
    }

    fn declassify(&mut self, of: ssa::Value, op: Op<M::Op>) -> Value {
        let mut marker = marker(op, Effect::Ordered);
        marker.add_use(self.value(of), UseRule::Register);
        let public = self.define(&mut marker, self.size(of), DefinitionRule::Overwrite);
        self.push(marker);
        public
    }

    pub fn push(&mut self, mut instruction: Instruction<M::Op>) {
        (instruction.in_order, instruction.span) = (self.in_order, self.span);
        instruction.glued = std::mem::take(&mut self.glue);
        instruction.origin = self.index as u32;
        self.out.push(instruction);
    }

    pub fn latest(&mut self) -> &mut Instruction<M::Op> {
        self.out.last_mut().expect("an instruction has just been made")
    }

    /// Whether the latest instruction defines a value.
    pub fn has_just_made(&self, value: Value) -> bool {
        self.out.last().is_some_and(|latest| latest.defined().any(|own| own == value))
    }

    /// Names what the latest instruction leaves in a flag.
    pub fn carry_out(&mut self, home: u8) -> Flag {
        let flag = self.values.add_flag(home);
        self.latest().writes_flags.push(flag);
        flag
    }

    /// Runs `make`, and glues together all the instructions that it makes.
    pub fn together<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.out.len();
        let made = make(self);
        self.out.iter_mut().skip(start + 1).for_each(|instruction| instruction.glued = true);
        made
    }

    /// Adds a result to an instruction, without making it an operand.
    pub fn define(
        &mut self,
        instruction: &mut Instruction<M::Op>,
        size: u32,
        rule: DefinitionRule,
    ) -> Value {
        let value = self.fresh(size);
        instruction.definitions.push(Definition { value, rule });
        value
    }

    /// Whether the tuning asks for the second form of the operation in hand.
    pub fn wants_other(&self) -> bool {
        self.around.choices.selects(Selection::Other, (self.block, self.index))
    }

    /// Whether the tuning says this of the operation that defines a value.
    fn is_selected(&self, value: ssa::Value, selection: Selection) -> bool {
        self.sites[value.index()].is_some_and(|site| self.around.choices.selects(selection, site))
    }

    pub fn has(&self, features: Features) -> bool {
        self.source.cpu.contains(features)
    }

    /// In bytes; one for a truth value.
    pub fn size(&self, value: ssa::Value) -> u32 {
        self.source.ty(value).bytes().max(1)
    }

    pub fn fresh(&mut self, size: u32) -> Value {
        self.values.add(size.max(8), None)
    }

    pub fn with_source(&mut self, source: Source, size: u32) -> Value {
        *self.sourced.entry((source, size)).or_insert_with(|| self.values.add(size, Some(source)))
    }

    pub fn word(&mut self, constant: u64) -> Value {
        self.with_source(Source::Immediate(constant), 8)
    }

    pub fn vector_constant(&mut self, bytes: &[u8]) -> Value {
        let is_zero = bytes.iter().all(|byte| *byte == 0);
        let source =
            if is_zero { Source::Immediate(0) } else { Source::Data(self.pool.constant(bytes)) };
        self.with_source(source, bytes.len() as u32)
    }

    pub fn value(&mut self, value: ssa::Value) -> Value {
        match (self.source.constant(value), self.size(value)) {
            (Some(constant), ..=8) => self.word(constant.word()),
            (Some(constant), size) => self.vector_constant(&constant.0[..size as usize]),
            (None, _) => self.mapped[value.index()].expect("a definition comes before its uses"),
        }
    }
}

/// An instruction that the schedule need not find a port for.
fn marker<O>(op: Op<O>, effect: Effect) -> Instruction<O> {
    Instruction { effect, ..Instruction::new(op, Cost::Free) }
}
