//! Turns stores of neighbouring words, each computed in the same way from neighbouring loads,
//! into one store of a vector. It leaves the words' instructions for dead-code removal.

use crate::ssa::*;
use cycloid_ir::{Features, Span};
use rustc_hash::FxHashMap;
use std::ops::Range;

const FEWEST_LANES: u32 = 4;
const DEEPEST: u32 = 6;
/// How many instructions the words' code may span.
const FURTHEST: usize = 512;

/// One block, as it was before any packing.
struct Scalars<'a> {
    instructions: &'a [Instruction],
    positions: FxHashMap<Value, usize>,
    uses: &'a [u32],
}

/// The vector code for one store, while it is being made.
struct Pack<'a> {
    scalars: &'a Scalars<'a>,
    values: &'a mut Vec<ValueInfo>,
    ty: Type,
    source: Span,
    code: Vec<Instruction>,
    /// The positions of the loads and stores that it stands for.
    replaced: Vec<usize>,
}

pub fn run(routine: &mut Routine) {
    let mut uses = vec![0; routine.values.len()];
    routine.uses().for_each(|value| uses[value.index()] += 1);
    let widths: &[u32] = if routine.cpu.contains(Features::AVX2) { &[256, 128] } else { &[128] };
    for block in &mut routine.blocks {
        let instructions = &block.instructions;
        let results =
            instructions.iter().enumerate().filter_map(|(at, x)| Some((*x.results.first()?, at)));
        let scalars = Scalars { instructions, positions: results.collect(), uses: &uses };
        let (mut code, mut at) = (Vec::new(), 0);
        while at < instructions.len() {
            let packed =
                widths.iter().find_map(|bits| scalars.pack(at, *bits, &mut routine.values));
            let (span, vector_code) = packed.unwrap_or((at..at + 1, Vec::new()));
            let stays = |x: &&Instruction| vector_code.is_empty() || !matches!(x.op, Op::Store(..));
            code.extend(instructions[span.clone()].iter().filter(stays).cloned());
            code.extend(vector_code);
            at = span.end;
        }
        block.instructions = code;
    }
}

impl Scalars<'_> {
    /// The span of a run of stores that starts at `first`, and the code that replaces those stores.
    fn pack(
        &self,
        first: usize,
        bits: u32,
        values: &mut Vec<ValueInfo>,
    ) -> Option<(Range<usize>, Vec<Instruction>)> {
        let Op::Store(to, word) = self.instructions[first].op else { return None };
        let lane = values[word.index()].ty;
        let lanes = Some(bits / lane.bits()).filter(|lanes| *lanes >= FEWEST_LANES)?;
        let following = self.instructions.iter().enumerate().skip(first).take(FURTHEST);
        let mut stores = following.filter(|(_, instruction)| instruction.op.has_effect());
        let next = |index| match stores.next()? {
            (at, &Instruction { op: Op::Store(address, word), in_order: false, .. }) => {
                let fits =
                    address == to.plus(index * lane.bytes()) && values[word.index()].ty == lane;
                fits.then_some((at, word))
            }
            _ => None,
        };
        let (replaced, words): (Vec<usize>, Vec<Value>) =
            (0..lanes).map(next).collect::<Option<_>>()?;
        let span = first..replaced.last()? + 1;
        let (ty, source) = (Type::Vector(bits), self.instructions[first].span);
        let mut pack = Pack { scalars: self, values, ty, source, code: Vec::new(), replaced };
        let vector = pack.vector(&words, DEEPEST)?;
        pack.code.push(Instruction {
            op: Op::Store(to, vector),
            results: [].into_iter().collect(),
            in_order: false,
            span: source,
        });
        pack.may_move(to).then_some((span, pack.code))
    }
}

impl Pack<'_> {
    fn value(&mut self, constant: Option<Constant>) -> Value {
        self.values.push(ValueInfo { ty: self.ty, constant });
        Value(self.values.len() as u32 - 1)
    }

    fn emit(&mut self, op: Op) -> Value {
        let result = self.value(None);
        self.code.push(Instruction {
            op,
            results: [result].into_iter().collect(),
            in_order: false,
            span: self.source,
        });
        result
    }

    /// A vector of these words, if making it saves computing them.
    fn vector(&mut self, words: &[Value], depth: u32) -> Option<Value> {
        let lane = self.values[words[0].index()].ty.bits();
        let constants = words.iter().map(|word| Some(self.values[word.index()].constant?.word()));
        if let Some(all) = constants.collect::<Option<Vec<u64>>>() {
            return Some(
                self.value(Some(Constant::from_lanes(self.ty.bits(), lane, |i| all[i as usize]))),
            );
        }
        if words.iter().all(|word| *word == words[0]) {
            return Some(self.emit(Op::Splat(words[0])));
        }
        let Scalars { instructions, positions, uses } = self.scalars;
        let position = |word: &Value| {
            positions
                .get(word)
                .copied()
                .filter(|at| uses[word.index()] == 1 && !instructions[*at].in_order)
        };
        let positions: Vec<usize> = words.iter().map(position).collect::<Option<_>>()?;
        let ops: Vec<&Op> = positions.iter().map(|at| &instructions[*at].op).collect();
        if let Op::Load(from) = *ops[0] {
            self.replaced.extend(positions);
            let adjacent =
                (0..).zip(&ops).all(|(index, op)| **op == Op::Load(from.plus(index * lane / 8)));
            return adjacent.then(|| self.emit(Op::Load(from)));
        }
        let shape =
            shape(ops[0]).filter(|first| ops.iter().all(|op| shape(op).as_ref() == Some(first)))?;
        let mut operand = |index: usize| {
            let words: Vec<Value> = ops.iter().map(|op| op.operands()[index]).collect();
            self.vector(&words, depth.checked_sub(1)?)
        };
        let op = match shape {
            Op::Binary { op, lane, .. } => {
                let lane = if op.is_bitwise() { 64 } else { lane };
                Op::Binary { op, lane, left: operand(0)?, right: operand(1)? }
            }
            Op::Shift { op, lane, count, .. } => Op::Shift { op, lane, of: operand(0)?, count },
            _ => Op::Not(operand(0)?),
        };
        Some(self.emit(op))
    }

    /// Whether every load and store that is replaced may happen at the last one instead.
    fn may_move(&mut self, to: Address) -> bool {
        self.replaced.sort();
        let (span, bytes) =
            (self.replaced[0]..self.replaced[self.replaced.len() - 1], self.ty.bytes());
        let meets = |a: Address, value: Value, b: Address| {
            a.may_meet(self.values[value.index()].ty.bytes(), &b, bytes)
        };
        let loads = || {
            self.code.iter().filter_map(|x| {
                if let Op::Load(from) = x.op { Some((from, x.results[0])) } else { None }
            })
        };
        let commutes = |Instruction { op, results, .. }: &Instruction| match *op {
            Op::Load(address) => !meets(address, results[0], to),
            Op::Store(address, value) => {
                loads().map(|(from, _)| from).chain([to]).all(|own| !meets(address, value, own))
            }
            _ => !op.has_effect(),
        };
        span.len() <= FURTHEST
            && loads().all(|(from, value)| {
                (Address { base: to.base, ..from }) == to || !meets(from, value, to)
            })
            && span
                .filter(|at| self.replaced.binary_search(at).is_err())
                .all(|at| commutes(&self.scalars.instructions[at]))
    }
}

/// An operation that is cheap on vectors, with the operands that may differ by lane left blank.
fn shape(op: &Op) -> Option<Op> {
    let blank = Value(0);
    match *op {
        Op::Binary { op: BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem, .. } => None,
        Op::Binary { op, lane, .. } => Some(Op::Binary { op, lane, left: blank, right: blank }),
        Op::Shift { op, lane, count, .. } => Some(Op::Shift { op, lane, of: blank, count }),
        Op::Not(_) => Some(Op::Not(blank)),
        _ => None,
    }
}
