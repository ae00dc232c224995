//! Brings pieces together in one word or vector.

use super::shuffle::ByteOf;
use super::{Bits, Builder, Piece, Source};
use crate::ssa::*;

impl Builder {
    pub fn bits_of(&self, value: Value) -> Bits {
        let bits = self.ty(value).bits();
        match self.routine.constant(value) {
            Some(constant) => Bits::constant(&constant.0, bits),
            None => Piece { source: Source::Value(value), low: 0, bits }.into(),
        }
    }

    pub fn join(&self, values: &[Value]) -> Bits {
        values.iter().fold(Bits::default(), |all, value| all.then(&self.bits_of(*value)))
    }

    /// The vector that a piece is part of.
    pub fn vector_of(&self, piece: &Piece) -> Option<Value> {
        match piece.source {
            Source::Value(value) if self.ty(value).is_vector() => Some(value),
            _ => None,
        }
    }

    pub fn gather_at(&mut self, bits: &Bits, low: u32, ty: Type) -> Value {
        self.gather(&bits.slice(low, ty.bits()))
    }

    /// The value of bits that are as many as some type has.
    pub fn gather(&mut self, bits: &Bits) -> Value {
        let ty = Type::of_bits(bits.width());
        match bits.only_piece() {
            Some(&Piece { source: Source::Value(value), .. }) if self.ty(value) == ty => value,
            Some(&Piece { source: Source::Memory(address), low: 0, .. }) if ty != Type::Bool => {
                self.emit(Op::Load(address), ty)
            }
            _ if bits.is_constant() => self.constant(ty, bits.constant_part()),
            _ if ty.is_vector() => self.gather_vector(bits, ty),
            _ => self.gather_word(bits, ty),
        }
    }

    fn gather_word(&mut self, bits: &Bits, ty: Type) -> Value {
        if ty.bits() > 16 && bits.period() == Some(8) {
            let byte = self.gather(&bits.slice(0, 8).resized(ty.bits()));
            return self.binary_with(BinaryOp::Mul, byte, u64::MAX / 0xff);
        }
        if bits.pieces().count() as u32 == ty.bytes() && ty.bytes() > 1 {
            let bytes = (0..ty.bytes()).rev().map(|byte| bits.slice(8 * byte, 8));
            let reversed = bytes.fold(Bits::default(), |all, byte| all.then(&byte));
            if reversed.only_piece().is_some() {
                let word = self.gather(&reversed);
                return self.emit(Op::SwapBytes(word), ty);
            }
        }
        let mut word = self.word(ty, 0);
        for (start, piece) in bits.pieces() {
            let mut done = 0;
            while done < piece.bits {
                let Some((holder, low)) = self.word_holding(piece, done) else { break };
                let taken = (piece.bits - done).min(self.ty(holder).bits() - low);
                let field = self.move_field(holder, low, taken, ty, start + done);
                word = self.binary(BinaryOp::Or, word, field);
                done += taken;
            }
        }
        self.binary_with(BinaryOp::Or, word, bits.constant_part().word())
    }

    /// A word that holds a piece's bits from `skip` on, or the first of them, and where they start.
    fn word_holding(&mut self, piece: &Piece, skip: u32) -> Option<(Value, u32)> {
        let (low, wanted) = (piece.low + skip, piece.bits - skip);
        Some(match piece.source {
            Source::Constant(_) => return None,
            Source::Value(vector) if self.ty(vector).is_vector() => {
                let holds = |lane: &u32| low % lane + wanted <= *lane;
                let lane = [8, 16, 32].into_iter().find(holds).unwrap_or(64);
                (self.emit(Op::Extract { vector, index: low / lane }, Type::Word(lane)), low % lane)
            }
            Source::Value(word) => (word, low),
            Source::Memory(address) => {
                let touched = (low % 8 + wanted).next_multiple_of(8).min(64);
                let ty = Type::Word(1 << touched.ilog2());
                (self.emit(Op::Load(address.plus(low / 8)), ty), low % 8)
            }
        })
    }

    /// A word that is zero but for `bits` bits of `from`, moved from position `low` to `to`.
    fn move_field(&mut self, from: Value, low: u32, bits: u32, ty: Type, to: u32) -> Value {
        let clean = low + bits == self.ty(from).bits() || to + bits == ty.bits();
        let mut field = if low == 0 { from } else { self.shift_right(from, low) };
        let narrows = matches!(bits, 8 | 16 | 32);
        if !clean && narrows {
            field = self.resize(field, Type::Word(bits));
        }
        field = self.resize(field, ty);
        if !clean && !narrows {
            field = self.binary_with(BinaryOp::And, field, low_bits(bits));
        }
        if to == 0 { field } else { self.shift_left(field, to) }
    }

    fn gather_vector(&mut self, bits: &Bits, ty: Type) -> Value {
        let shuffles = |(start, piece): (u32, &Piece)| {
            let whole_bytes = (start | piece.low | piece.bits).is_multiple_of(8);
            let wide = self.vector_of(piece).is_some_and(|v| self.ty(v).bits() >= ty.bits());
            matches!(piece.source, Source::Constant(_)) || (wide && whole_bytes)
        };
        let loose: Vec<_> = (bits.pieces().filter(|piece| !shuffles(*piece)))
            .map(|(start, piece)| start..start + piece.bits)
            .collect();
        if loose.is_empty() {
            return self.gather_bytes(bits, ty);
        }
        if bits.pieces().all(|(_, piece)| self.vector_of(piece).is_none())
            && let Some(lane) = bits.period()
        {
            let word = self.gather_at(bits, 0, Type::Word(lane));
            return self.emit(Op::Splat(word), ty);
        }
        if ty == Type::Vector(256) {
            let [low, high] = [0, 128].map(|low| self.gather_at(bits, low, Type::Vector(128)));
            return self.emit(Op::Concat { low, high }, ty);
        }
        let edges = loose.iter().fold(64, |edges, range| edges | range.start | range.end);
        let lane = 1 << edges.trailing_zeros().max(3);
        let touched = |low: &u32| loose.iter().any(|r| r.start < low + lane && *low < r.end);
        let inserted: Vec<u32> = (0..128).step_by(lane as usize).filter(touched).collect();
        let mut vector = self.vector_under(bits, &inserted, lane);
        for low in inserted {
            let word = self.gather_at(bits, low, Type::Word(lane));
            vector = self.emit(Op::Insert { vector, word, index: low / lane }, ty);
        }
        vector
    }

    /// A 128-bit vector that agrees with `bits` outside the lanes that start at `inserted`.
    fn vector_under(&mut self, bits: &Bits, inserted: &[u32], lane: u32) -> Value {
        let in_place = bits.pieces().find_map(|(start, piece)| {
            let vector = self.vector_of(piece).filter(|_| piece.low % 128 == start)?;
            Some(self.bits_of(vector).slice(piece.low - start, 128))
        });
        let filler = in_place.unwrap_or(Bits::zero(128));
        let fill = |all: Bits, low: &u32| all.replaced(*low, &filler.slice(*low, lane));
        self.gather(&inserted.iter().fold(bits.clone(), fill))
    }

    /// Gathers constants and whole bytes of vectors that are at least as wide as the result.
    fn gather_bytes(&mut self, bits: &Bits, ty: Type) -> Value {
        let constant = self.constant(ty, bits.constant_part());
        let mut bytes: Vec<ByteOf> = (0..ty.bytes()).map(|byte| (constant, byte)).collect();
        for (start, piece) in bits.pieces() {
            let Some(of) = self.vector_of(piece) else { continue };
            for index in 0..piece.bits / 8 {
                let byte = piece.low / 8 + index;
                bytes[(start / 8 + index) as usize] = if self.ty(of) == ty {
                    (of, byte)
                } else {
                    (self.emit(Op::Half { of, high: byte >= 16 }, ty), byte % 16)
                };
            }
        }
        self.shuffle(bytes)
    }
}
