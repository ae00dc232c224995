//! Writes wide values to memory a window at a time, so that they never need many registers.

use super::chunks::Grain;
use super::*;
use crate::builder::{Piece, Source, UNKNOWN};
use crate::ssa::{Base, BinaryOp, CompareOp, Constant, Edge, LoopHead, Region, Terminator};

const WINDOW: u32 = 256;
/// How many bits each iteration of a loop writes, and from how many a loop is used.
const STRIDE: u32 = 1024;
const LOOP_FROM: u32 = 8 * STRIDE;

/// A value of which each part can be computed alone, from the same part of its operands.
pub(super) enum Stream {
    Bits(Bits),
    /// Copies of one window, filling this many bits.
    Repeat(Bits, u32),
    Bitwise(BinaryOp, Box<Stream>, Box<Stream>),
    Select(Value, Box<Stream>, Box<Stream>),
    /// In lanes of this width.
    SwapBytes(u32, Box<Stream>),
}

impl Stream {
    pub fn width(&self) -> u32 {
        match self {
            Stream::Bits(bits) => bits.width(),
            Stream::Repeat(_, width) => *width,
            Stream::Bitwise(_, of, _) | Stream::Select(_, of, _) | Stream::SwapBytes(_, of) => {
                of.width()
            }
        }
    }

    pub fn whole(self, builder: &mut Builder) -> Bits {
        match self {
            Stream::Bits(bits) => bits,
            _ => self.window(builder, 0, self.width(), None),
        }
    }

    /// Some of the bits from `low` on, which starts a window, or from `moved` bytes further on.
    fn window(&self, builder: &mut Builder, low: u32, bits: u32, moved: Option<Value>) -> Bits {
        match self {
            Stream::Bits(all) => match (all.only_piece(), moved) {
                (Some(&Piece { source: Source::Memory(address), .. }), Some(moved)) => {
                    Bits::memory(builder.advance(address.plus(low / 8), moved), bits)
                }
                _ => all.slice(low, bits),
            },
            Stream::Repeat(window, _) => {
                window.repeated(bits.next_multiple_of(WINDOW)).slice(0, bits)
            }
            Stream::Bitwise(op, left, right) => {
                let [left, right] =
                    [left, right].map(|side| side.window(builder, low, bits, moved));
                let apply = |builder: &mut Builder, [a, b]: [Value; 2]| builder.binary(*op, a, b);
                builder.map_chunks([&left, &right], Grain::ANY, apply)
            }
            Stream::Select(condition, then, otherwise) => {
                let [then, otherwise] =
                    [then, otherwise].map(|arm| arm.window(builder, low, bits, moved));
                let apply =
                    |builder: &mut Builder, [a, b]: [Value; 2]| builder.select(*condition, a, b);
                builder.map_chunks([&then, &otherwise], Grain::ANY, apply)
            }
            Stream::SwapBytes(lane, of) => {
                let of = of.window(builder, low, bits, moved);
                builder.swap_bytes(*lane, &of, Grain { least: (*lane).min(64), ..Grain::ANY })
            }
        }
    }

    fn leaves(&self) -> Vec<&Bits> {
        match self {
            Stream::Bits(bits) => vec![bits],
            Stream::Repeat(..) => Vec::new(),
            Stream::SwapBytes(_, of) => of.leaves(),
            Stream::Bitwise(_, left, right) | Stream::Select(_, left, right) => {
                [left.leaves(), right.leaves()].concat()
            }
        }
    }

    /// Whether one piece of code can compute every window.
    fn is_regular(&self) -> bool {
        let regular = |piece: &Piece| {
            piece.is_zero() || matches!(piece, Piece { source: Source::Memory(_), low: 0, .. })
        };
        self.leaves().iter().all(|leaf| leaf.only_piece().is_some_and(regular))
    }

    /// Whether writing one part to `to` could change what a later part reads.
    fn is_spoilt_by(&self, to: Address) -> bool {
        let spoilt = |(start, piece): (u32, &Piece)| {
            let Source::Memory(from) = piece.source else { return false };
            // Parameters that overlap at all start at the same address.
            let from = Address { base: to.base, ..from };
            let in_step = to.distance_to(&from) == Some(i64::from(start / 8))
                && piece.low == 0
                && start.is_multiple_of(8);
            !in_step
                && to.may_overlap(self.width() / 8, &from, (piece.low + piece.bits).div_ceil(8))
        };
        self.leaves().iter().any(|leaf| leaf.pieces().any(spoilt))
    }
}

impl Lowering<'_, '_> {
    /// An expression that is bound for memory.
    pub(super) fn stream(&mut self, expr: &ir::Expr) -> Step<Stream> {
        use ir::BinaryOp::{And, Or, Xor};
        Ok(match &expr.kind {
            _ if expr.bits() <= 2 * WINDOW => Stream::Bits(self.bits(expr)?),
            ir::ExprKind::Binary { op: op @ (And | Or | Xor), left, right, .. } => {
                Stream::Bitwise(lanes::plain_op(*op), self.operand(left)?, self.operand(right)?)
            }
            ir::ExprKind::Not(of) => {
                let ones = Stream::Repeat(Bits::constant(&[0xff; 32], WINDOW), expr.bits());
                Stream::Bitwise(BinaryOp::Xor, self.operand(of)?, Box::new(ones))
            }
            ir::ExprKind::Select { condition, then, otherwise } => Stream::Select(
                self.value(condition)?,
                self.operand(then)?,
                self.operand(otherwise)?,
            ),
            ir::ExprKind::SwapBytes { lane, of } => Stream::SwapBytes(*lane, self.operand(of)?),
            ir::ExprKind::Repeat(_) if WINDOW.is_multiple_of(repeated(expr).bits()) => {
                let of = self.bits(repeated(expr))?;
                Stream::Repeat(self.builder.loaded(&of).repeated(WINDOW), expr.bits())
            }
            _ => {
                let bits = self.bits(expr)?;
                Stream::Bits(self.tabled(bits))
            }
        })
    }

    fn operand(&mut self, expr: &ir::Expr) -> Step<Box<Stream>> {
        self.stream(expr).map(Box::new)
    }

    /// A long constant is better copied from a table than built from instructions.
    fn tabled(&mut self, bits: Bits) -> Bits {
        let width = bits.width();
        if width < LOOP_FROM || !bits.is_constant() || bits.only_piece().is_some_and(Piece::is_zero)
        {
            return bits;
        }
        let windows = (0..width).step_by(WINDOW as usize);
        let bytes = windows.flat_map(|low| bits.slice(low, WINDOW).constant_part().0);
        let data = self.unit.data("", &bytes.take(width as usize / 8).collect::<Vec<_>>());
        Bits::memory(Address::new(Base::Data(data), Region::ReadOnly), width)
    }

    /// Reads all of `value` before it changes any of it.
    pub(super) fn write_memory(
        &mut self,
        to: Address,
        mut value: Stream,
        predicate: Option<Value>,
    ) {
        let width = value.width();
        if value.is_spoilt_by(to) {
            value = Stream::Bits(if width < LOOP_FROM {
                let whole = value.whole(&mut self.builder);
                self.builder.loaded(&whole)
            } else {
                let copy = self.scratch(Scratch::Copy, u64::from(width / 8));
                self.write_memory(copy, value, None);
                Bits::memory(copy, width)
            });
        }
        let looped =
            if width >= LOOP_FROM && value.is_regular() { width - width % STRIDE } else { 0 };
        if looped > 0 {
            self.counted_loop(looped / 8, [], |this, moved, []| {
                let to = this.builder.advance(to, moved);
                this.write_windows(to, &value, 0..STRIDE, Some(moved), predicate);
                []
            });
        }
        self.write_windows(to, &value, looped..width, None, predicate);
    }

    fn write_windows(
        &mut self,
        to: Address,
        value: &Stream,
        range: std::ops::Range<u32>,
        moved: Option<Value>,
        predicate: Option<Value>,
    ) {
        let builder = &mut self.builder;
        for low in range.clone().step_by(WINDOW as usize) {
            let window = value.window(builder, low, WINDOW.min(range.end - low), moved);
            for (at, ty) in builder.chunks(&[&window], Grain::ANY) {
                let address = to.plus((low + at) / 8);
                let mut new = builder.gather_at(&window, at, ty);
                if let Some(condition) = predicate {
                    let old = builder.gather(&Bits::memory(address, ty.bits()));
                    new = builder.select(condition, new, old);
                }
                builder.store(address, new);
            }
        }
    }

    /// Whether two values are equal. Long ones in memory are compared in a loop.
    pub(super) fn equal(&mut self, left: &Bits, right: &Bits) -> Value {
        let [first, second] = [left, right].map(|side| Box::new(Stream::Bits(side.clone())));
        let (difference, width) = (Stream::Bitwise(BinaryOp::Xor, first, second), left.width());
        if width < LOOP_FROM || !difference.is_regular() {
            return self.builder.equal(left, right);
        }
        let (looped, ty) = (width - width % STRIDE, self.builder.widest(WINDOW));
        let none = self.builder.constant(ty, Constant::ZERO);
        let [any] = self.counted_loop(looped / 8, [none], |this, moved, [any]| {
            let builder = &mut this.builder;
            let stride = difference.window(builder, 0, STRIDE, Some(moved));
            [(0..STRIDE).step_by(ty.bits() as usize).fold(any, |any, low| {
                let more = builder.gather_at(&stride, low, ty);
                builder.binary(BinaryOp::Or, any, more)
            })]
        });
        let [left, right] = [left, right].map(|side| side.slice(looped, width - looped));
        let (most, rest) = (self.builder.is_zero(any), self.builder.equal(&left, &right));
        self.builder.binary(BinaryOp::And, most, rest)
    }

    /// Runs `body` for the offset of each stride in this many bytes, handing some values along.
    fn counted_loop<const N: usize>(
        &mut self,
        bytes: u32,
        initial: [Value; N],
        body: impl FnOnce(&mut Self, Value, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let [start, end] = [0, bytes].map(|offset| self.builder.word(Type::POINTER, offset.into()));
        let head = self.start_loop([&[start], &initial[..]].concat(), LoopHead::Counted);
        let offset = self.builder.parameter(Type::POINTER, UNKNOWN);
        let carried = initial.map(|value| self.builder.parameter(self.builder.ty(value), UNKNOWN));
        let results = body(self, offset, carried);
        let next = self.builder.binary_with(BinaryOp::Add, offset, u64::from(STRIDE / 8));
        let condition = self.builder.compare(CompareOp::Less { signed: false }, next, end);
        let then = Edge { target: head, arguments: [&[next], &results[..]].concat() };
        let otherwise = self.edge_to_next();
        self.builder.terminate(Terminator::Branch { condition, then, otherwise });
        self.builder.start_block(&[head]);
        results
    }
}

/// The smallest expression of which this one is plainly copies.
fn repeated(expr: &ir::Expr) -> &ir::Expr {
    if let ir::ExprKind::Repeat(of) = &expr.kind { repeated(of) } else { expr }
}

impl Builder {
    /// The same bits, with none left in memory that could change.
    pub(super) fn loaded(&mut self, bits: &Bits) -> Bits {
        let mut result = Bits::default();
        for (_, piece) in bits.pieces() {
            let Source::Memory(address) = piece.source else {
                result.push(piece.clone());
                continue;
            };
            let bytes = Bits::memory(address, (piece.low + piece.bits).next_multiple_of(8));
            let loaded = self.map_chunks([&bytes], Grain::ANY, |_, [value]| value);
            result.append_slice(&loaded, piece.low, piece.bits);
        }
        result
    }
}
