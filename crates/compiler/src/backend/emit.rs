//! Spells out an allocated routine, instruction by instruction.

use super::allocate::{Allocation, Location, Move, Step};
use super::assemble::Encode;
use super::frame::Frame;
use super::lines::{Line, Test, Writer};
use super::machine::{Class, Effect, Instruction, KeptCarry, Op, Register, Routine, Source};
use super::pool::Pool;
use super::select::Select;
use super::wipe::{Wipe, wipe_registers, wipe_stack};
use crate::output::{Referent, Unwind};
use crate::ssa::{self, Carried, Convention, LoopHead};
use cycloid_hints as hints;
use cycloid_ir::Target;
use smallvec::SmallVec;

/// How a machine spells instructions, once they have their registers.
pub trait Spell: Select + Encode {
    const FRAME_POINTER: Register;

    fn run(emitter: &mut Emitter<Self>, step: Run<Self::Op>);
    /// One side is a register. It may change the flags unless they are live.
    fn copy(emitter: &mut Emitter<Self>, from: Spot, to: Spot, bytes: u32, flags_live: bool);
    fn call(out: &mut Writer<Self>, callee: &Referent);
    fn nothing(out: &mut Writer<Self>);
    /// Marks the start of a routine as a place that an indirect call may reach, if one could.
    fn landing(out: &mut Writer<Self>, is_global: bool);
    /// What the prologue takes of the stack to keep the caller's registers.
    fn saved_bytes(frame: &Frame) -> u64;
    fn prologue(out: &mut Writer<Self>, frame: &Frame);
    /// All but the return. The stack pointer may be lower than before if there is a frame pointer.
    fn epilogue(out: &mut Writer<Self>, frame: &Frame);
    fn leave(out: &mut Writer<Self>);
    /// Rewrites the jumps that the machine has no form for.
    fn adapt_jumps(_: &mut Writer<Self>) {}
}

/// Where a value is.
#[derive(Clone, Copy, Debug)]
pub enum Spot {
    Register(Register),
    /// This many bytes above the stack pointer.
    Frame(u64),
    Source(Source),
}

/// One of the machine's own instructions, and where its values are.
pub struct Run<'a, O> {
    pub op: &'a O,
    pub uses: &'a [Spot],
    pub definitions: &'a [Register],
    /// Whether anything reads the flags that it leaves.
    pub gives_flags: bool,
}

pub struct Emitter<'a, M: Spell> {
    source: &'a ssa::Routine,
    code: &'a Routine<M::Op>,
    allocation: &'a Allocation,
    pub frame: &'a Frame,
    pub pool: &'a mut Pool,
    pub out: Writer<M>,
}

pub fn emit<M: Wipe>(
    (source, target): (&ssa::Routine, Target),
    (code, allocation): (&Routine<M::Op>, &Allocation),
    frame: &Frame,
    pool: &mut Pool,
) -> Writer<M> {
    let out = Writer::new(target, source.cpu, source.span, code.blocks.len());
    let mut emitter = Emitter { source, code, allocation, frame, pool, out };
    let (loops, mut latest_head) = (source.loops(), None);
    M::landing(&mut emitter.out, source.convention != Convention::Internal);
    M::prologue(&mut emitter.out, frame);
    for block in 0..code.blocks.len() {
        if let Some(head) = &source.blocks[block].head {
            emitter.separate_from(latest_head);
            let own = loops.iter().find(|(head, _)| head.index() == block);
            let last = own.map_or(block, |(_, last)| last.index());
            if source.blocks[block + 1..=last].iter().all(|inner| inner.head.is_none()) {
                emitter.out.add(Line::Align);
            }
            emitter.hint_loop(block, head);
            latest_head = Some(emitter.out.lines.len());
        }
        emitter.out.add(Line::Label(block));
        emitter.block(block);
    }
    let mut out = emitter.out;
    out.shorten_jumps();
    M::adapt_jumps(&mut out);
    out.span = source.span;
    if source.wipes {
        wipe_stack(&mut out, frame);
        if source.convention != Convention::Internal {
            wipe_registers(&mut out, frame, source.results().len());
        }
    }
    finish(&mut out, frame);
    out
}

/// Takes down the frame, and returns.
pub fn finish<M: Spell>(out: &mut Writer<M>, frame: &Frame) {
    let has_frame = frame.bytes + M::saved_bytes(frame) > 0;
    has_frame.then(|| out.unwind(Unwind::BeginEpilogue));
    M::epilogue(out, frame);
    M::leave(out);
    has_frame.then(|| out.unwind(Unwind::EndEpilogue));
}

impl Spot {
    /// Of a value that must be in one.
    pub fn register(self) -> Register {
        match self {
            Spot::Register(register) => register,
            _ => unreachable!("its rule asks for a register"),
        }
    }
}

impl<M: Spell> Emitter<'_, M> {
    /// The checker tells loops apart by the addresses of their heads.
    fn separate_from(&mut self, earlier_head: Option<usize>) {
        let is_code =
            |(line, _): &(Line<M::Code>, _)| matches!(line, Line::Code(_) | Line::Jump(..));
        if earlier_head.is_some_and(|line| !self.out.lines[line..].iter().any(is_code)) {
            M::nothing(&mut self.out);
        }
    }

    fn hint_loop(&mut self, block: usize, head: &LoopHead) {
        let LoopHead::Source { scope, statement, carried } = head else { return };
        let (scope, statement) = (*scope, *statement);
        let mut hint = hints::Loop {
            scope,
            statement,
            carried: Vec::new(),
            pointers: Vec::new(),
            rounds: None,
        };
        let mut places = self.allocation.blocks[block].parameters.iter();
        for (position, value) in self.source.blocks[block].parameters.iter().enumerate() {
            let bits = self.source.ty(*value).bits();
            let location =
                match self.code.blocks[block].kept.iter().find(|x| x.position == position) {
                    Some(&KeptCarry { flag, is_inverted, .. }) => {
                        hints::Location::Flag { flag, is_inverted }
                    }
                    None => hint_location(self.spot(*places.next().expect("it has a place")), bits),
                };
            match carried[position] {
                Carried::Part { name, offset } => {
                    hint.carried.push(hints::Carried { name, offset, bits, location })
                }
                Carried::Pointer { name, offset, scale } => {
                    hint.pointers.push((hints::Carried { name, offset, bits, location }, scale))
                }
                Carried::Rounds => hint.rounds = Some(location),
            }
        }
        self.out.add(Line::LoopHint(hint));
    }

    fn spot(&self, location: Location) -> Spot {
        match location {
            Location::Register(register) => Spot::Register(register),
            Location::Source(source) => Spot::Source(source),
            _ => {
                let offset = self.allocation.slots.offset(location);
                Spot::Frame(self.frame.spill_offset + offset.expect("what is spilled has a slot"))
            }
        }
    }

    fn block(&mut self, block: usize) {
        let instructions = &self.code.blocks[block].instructions;
        let flags_live = flags_live(instructions, M::ALL_FLAGS);
        let (mut upcoming, mut test) = (0, None);
        for step in &self.allocation.blocks[block].steps {
            let span = instructions.get(upcoming).and_then(|instruction| instruction.span);
            self.out.span = span.unwrap_or(self.out.span);
            match step {
                Step::Move(one) => self.copy(one, flags_live[upcoming]),
                Step::Run { index, uses, definitions } => {
                    let uses: SmallVec<[Spot; 4]> = uses.iter().map(|at| self.spot(*at)).collect();
                    test = self.run(&instructions[*index], &uses, definitions);
                    upcoming = index + 1;
                }
            }
        }
        match test {
            Some(test) => self.branch(block, test),
            None if self.code.blocks[block].edges.is_empty() => {}
            None => self.follow(block, 0, true),
        }
        // Such a hint must stand before an instruction that only this path reaches.
        if let Some((Line::DeclassifiedHint(_), _)) = self.out.lines.last() {
            M::nothing(&mut self.out);
        }
    }

    fn branch(&mut self, block: usize, test: Test) {
        let edges = &self.code.blocks[block].edges;
        let (away, test) =
            if edges[0].target == block + 1 { (1, test.negated()) } else { (0, test) };
        if self.allocation.blocks[block].edges[away].is_empty() {
            self.out.add(Line::Jump(Some(test), edges[away].target));
        } else {
            let onward = self.out.new_label();
            self.out.add(Line::Jump(Some(test.negated()), onward));
            self.follow(block, away, false);
            self.out.add(Line::Label(onward));
        }
        self.follow(block, 1 - away, true);
    }

    fn follow(&mut self, block: usize, edge: usize, is_last: bool) {
        let flags_live = hands_over_flags(&self.code.blocks[block].instructions);
        self.allocation.blocks[block].edges[edge].iter().for_each(|one| self.copy(one, flags_live));
        let target = self.code.blocks[block].edges[edge].target;
        if !is_last || target != block + 1 {
            self.out.add(Line::Jump(None, target));
        }
    }

    /// Gives the test of a branch, which is spelt with its edges.
    fn run(
        &mut self,
        instruction: &Instruction<M::Op>,
        uses: &[Spot],
        definitions: &[Register],
    ) -> Option<Test> {
        match instruction.op {
            Op::Enter | Op::KeepFlag | Op::Return => {}
            Op::Branch(condition) => {
                return Some(Test { condition, register: uses.first().map(|at| at.register()) });
            }
            Op::Pass(offset) => M::copy(self, uses[0], Spot::Frame(offset), 8, true),
            Op::Call(ref callee) => M::call(&mut self.out, callee),
            Op::Declassify { scope, statement, offset, bits } => {
                let location = hint_location(uses[0], bits);
                let hint =
                    hints::Declassified { position: 0, scope, statement, offset, bits, location };
                self.out.add(Line::DeclassifiedHint(hint));
            }
            Op::Own(ref op) => {
                let gives_flags = !instruction.writes_flags.is_empty();
                M::run(self, Run { op, uses, definitions, gives_flags });
            }
        }
        None
    }

    fn copy(&mut self, one: &Move, flags_live: bool) {
        M::copy(self, self.spot(one.from), self.spot(one.to), one.bytes, flags_live);
    }
}

fn hint_location(spot: Spot, bits: u32) -> hints::Location {
    match spot {
        Spot::Frame(offset) => hints::Location::Frame { offset, bytes: (bits / 8).max(8) },
        _ => match (spot.register().class(), spot.register().number()) {
            (Class::General, number) => hints::Location::General(number),
            (Class::Vector, register) => hints::Location::Vector { register, byte: 0 },
        },
    }
}

fn hands_over_flags<O>(instructions: &[Instruction<O>]) -> bool {
    instructions.iter().any(|instruction| matches!(instruction.op, Op::KeepFlag))
}

/// For each instruction, and for the end: whether the flags matter just before it.
fn flags_live<O>(instructions: &[Instruction<O>], all_flags: u8) -> Vec<bool> {
    let mut live = vec![hands_over_flags(instructions); instructions.len() + 1];
    for (index, instruction) in instructions.iter().enumerate().rev() {
        let keeps_some =
            instruction.spoils_flags != all_flags || instruction.effect == Effect::Last;
        live[index] = instruction.reads_flag.is_some() || live[index + 1] && keeps_some;
    }
    live
}
