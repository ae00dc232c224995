//! Strings of bits of any width, as lists of pieces. Slicing and joining them costs no code.

use crate::ssa::{Address, Constant, Value};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub struct Bits {
    /// Each with the position at which it ends.
    pieces: SmallVec<[(Piece, u32); 1]>,
}

/// `bits` bits of a source, from bit `low` up.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub source: Source,
    pub low: u32,
    pub bits: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Followed by zeros for ever.
    Constant(Rc<[u8]>),
    Value(Value),
    /// Not yet loaded, so that it can be at the width in which it is used. `low` is below 8.
    Memory(Address),
}

impl Piece {
    fn slice(&self, skip: u32, bits: u32) -> Piece {
        let low = self.low + skip;
        match self.source {
            Source::Memory(address) => {
                Piece { source: Source::Memory(address.plus(low / 8)), low: low % 8, bits }
            }
            _ => Piece { source: self.source.clone(), low, bits },
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(&self.source, Source::Constant(bytes) if bytes.is_empty())
    }

    fn is_followed_by(&self, next: &Piece) -> bool {
        match (&self.source, &next.source) {
            _ if self.is_zero() => next.is_zero(),
            (Source::Constant(a), Source::Constant(b)) if !Rc::ptr_eq(a, b) => false,
            _ => self.slice(self.bits, next.bits) == *next,
        }
    }

    /// Up to eight bits of a constant, from this position in the piece.
    fn constant_byte(&self, position: u32) -> Option<u8> {
        let Source::Constant(bytes) = &self.source else { return None };
        let low = self.low + position;
        let byte = |index: u32| bytes.get(index as usize).copied().unwrap_or(0);
        let both = u16::from_le_bytes([byte(low / 8), byte(low / 8 + 1)]) >> (low % 8);
        Some(both as u8 & u8::MAX >> (8 - (self.bits - position).min(8)))
    }
}

impl From<Piece> for Bits {
    fn from(piece: Piece) -> Self {
        let mut bits = Self::default();
        bits.push(piece);
        bits
    }
}

impl Bits {
    pub fn zero(bits: u32) -> Self {
        Self::constant(&[], bits)
    }

    pub fn constant(bytes: &[u8], bits: u32) -> Self {
        let used = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        Piece { source: Source::Constant(bytes[..used].into()), low: 0, bits }.into()
    }

    pub fn memory(address: Address, bits: u32) -> Self {
        Piece { source: Source::Memory(address), low: 0, bits }.into()
    }

    pub fn width(&self) -> u32 {
        self.pieces.last().map_or(0, |(_, end)| *end)
    }

    /// Each piece, after the position at which it starts.
    pub fn pieces(&self) -> impl Iterator<Item = (u32, &Piece)> + Clone {
        self.pieces.iter().map(|(piece, end)| (end - piece.bits, piece))
    }

    pub fn only_piece(&self) -> Option<&Piece> {
        if let [(piece, _)] = &self.pieces[..] { Some(piece) } else { None }
    }

    pub fn push(&mut self, piece: Piece) {
        let end = self.width() + piece.bits;
        match self.pieces.last_mut() {
            _ if piece.bits == 0 => {}
            Some(last) if last.0.is_followed_by(&piece) => {
                last.0.bits += piece.bits;
                last.1 = end;
            }
            _ => self.pieces.push((piece, end)),
        }
    }

    pub fn append(&mut self, other: &Bits) {
        other.pieces().for_each(|(_, piece)| self.push(piece.clone()));
    }

    pub fn then(mut self, other: &Bits) -> Self {
        self.append(other);
        self
    }

    pub fn append_slice(&mut self, other: &Bits, low: u32, bits: u32) {
        let first = other.pieces.partition_point(|(_, end)| *end <= low);
        let mut at = low;
        for (piece, end) in &other.pieces[first..] {
            let taken = (*end).min(low + bits) - at;
            if taken == 0 {
                break;
            }
            self.push(piece.slice(at + piece.bits - end, taken));
            at += taken;
        }
    }

    pub fn slice(&self, low: u32, bits: u32) -> Self {
        let mut slice = Self::default();
        slice.append_slice(self, low, bits);
        slice
    }

    /// Cut, or extended with zeros.
    pub fn resized(&self, bits: u32) -> Self {
        self.slice(0, bits).then(&Self::zero(bits.saturating_sub(self.width())))
    }

    pub fn repeated(&self, bits: u32) -> Self {
        if self.only_piece().is_some_and(Piece::is_zero) {
            return Self::zero(bits);
        }
        (0..bits / self.width()).fold(Self::default(), |all, _| all.then(self))
    }

    /// These bits with `new` in place of those from `low` up.
    pub fn replaced(&self, low: u32, new: &Bits) -> Self {
        let mut all = self.slice(0, low).then(new);
        let end = all.width();
        all.append_slice(self, end, self.width() - end);
        all
    }

    /// A range outside which these have the same pieces as `other`, which is as wide.
    pub fn disagreement(&self, other: &Bits) -> Range<u32> {
        let same = |(a, b): &(&(Piece, u32), &(Piece, u32))| a == b;
        let bits = |(a, _): (&(Piece, u32), _)| a.0.bits;
        let (own, others) = (self.pieces.iter(), other.pieces.iter());
        let start: u32 = own.clone().zip(others.clone()).take_while(same).map(bits).sum();
        let after: u32 = own.rev().zip(others.rev()).take_while(same).map(bits).sum();
        start..(self.width() - after).max(start)
    }

    /// The bits of both, if wherever one has any the other is zero.
    pub fn interleaved(&self, other: &Bits) -> Option<Self> {
        let mut both = Self::default();
        for (start, piece) in self.pieces() {
            let beside = other.slice(start, piece.bits);
            if piece.is_zero() {
                both.append(&beside);
            } else if beside.only_piece()?.is_zero() {
                both.push(piece.clone());
            } else {
                return None;
            }
        }
        Some(both)
    }

    pub fn is_only_memory_and_zeros(&self) -> bool {
        self.pieces().all(|(_, piece)| piece.is_zero() || matches!(piece.source, Source::Memory(_)))
    }

    /// Of at most 256 bits, those that are constant, with zeros for the rest.
    pub fn constant_part(&self) -> Constant {
        let mut bytes = [0; 33];
        for (start, piece) in self.pieces() {
            for position in (0..piece.bits).step_by(8) {
                let at = (start + position) as usize;
                let moved = u16::from(piece.constant_byte(position).unwrap_or(0)) << (at % 8);
                bytes[at / 8] |= moved as u8;
                bytes[at / 8 + 1] |= (moved >> 8) as u8;
            }
        }
        Constant::from_bytes(&bytes[..32])
    }

    fn varying(&self) -> impl Iterator<Item = (u32, &Piece)> {
        self.pieces().filter(|(_, piece)| !matches!(piece.source, Source::Constant(_)))
    }

    pub fn is_constant(&self) -> bool {
        self.varying().next().is_none()
    }

    /// Whether these, at most 256, are plainly the same bits.
    pub fn same_as(&self, other: &Bits) -> bool {
        self.varying().eq(other.varying()) && self.constant_part() == other.constant_part()
    }

    /// The width of a word of which these, at most 256 bits, are copies.
    pub fn period(&self) -> Option<u32> {
        let width = self.width();
        let repeats =
            |lane: &u32| self.slice(0, width - lane).same_as(&self.slice(*lane, width - lane));
        [8, 16, 32, 64].into_iter().filter(|lane| *lane < width).find(repeats)
    }
}
