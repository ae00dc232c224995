//! Making vectors, taking them apart, and choosing between them.

use super::build::Input;
use super::{Derived, Selector};
use crate::backend::machine::Value;
use crate::ssa::{self, Constant, Type};
use cycloid_ir::Features;
use iced_x86::Mnemonic::{self, *};

/// The one of four mnemonics that is for lanes of this many bytes.
pub fn by_size(size: u32, mnemonics: [Mnemonic; 4]) -> Mnemonic {
    mnemonics[size.trailing_zeros() as usize]
}

impl Selector<'_> {
    /// An instruction whose legacy form overwrites its first operand.
    pub(super) fn vector(
        &mut self,
        mnemonic: Mnemonic,
        size: u32,
        first: Value,
        rest: &[Input],
    ) -> Value {
        if !self.has(Features::AVX2) {
            return self.update(mnemonic, size, first, rest);
        }
        self.make(mnemonic, size, &[&[Input::Register(first, size)], rest].concat())
    }

    pub(super) fn pair(
        &mut self,
        mnemonic: Mnemonic,
        size: u32,
        first: Value,
        second: Value,
    ) -> Value {
        self.pair_with(mnemonic, size, first, Input::Anywhere(second, size))
    }

    pub(super) fn pair_with(
        &mut self,
        mnemonic: Mnemonic,
        size: u32,
        first: Value,
        second: Input,
    ) -> Value {
        let result = self.vector(mnemonic, size, first, &[second]);
        let commutes = matches!(
            mnemonic,
            Pand | Por | Pxor | Paddb | Paddw | Paddd | Paddq | Pmullw | Pmulld | Pmuludq
        );
        let is_whole = self.values.bytes(first) >= size && second.is_value();
        self.latest().commutes = commutes && is_whole;
        result
    }

    /// An instruction with one vector operand and an immediate, which has no need to overwrite it.
    pub(super) fn permute(
        &mut self,
        mnemonic: Mnemonic,
        size: u32,
        of: Value,
        control: u8,
    ) -> Value {
        self.make(mnemonic, size, &[Input::Anywhere(of, size), Input::Immediate(control.into())])
    }

    /// A constant with this word in each lane of `lane` bits.
    pub(super) fn repeated(&mut self, size: u32, lane: u32, word: u64) -> Value {
        self.vector_constant(&Constant::from_lanes(8 * size, lane, |_| word).0[..size as usize])
    }

    /// A 128-bit vector with a word at the bottom, and zeros above.
    pub(super) fn word_to_vector(&mut self, word: Input) -> Value {
        let is_long =
            matches!(word, Input::Register(_, 8) | Input::Anywhere(_, 8) | Input::Memory(_, 8));
        self.make(if is_long { Movq } else { Movd }, 16, &[word])
    }

    fn lift(&mut self, word: ssa::Value) -> Value {
        let word = self.readable(word, self.size(word).max(4));
        self.word_to_vector(word)
    }

    pub(super) fn splat(&mut self, word: ssa::Value, size: u32) -> Value {
        let lane = self.size(word);
        match self.reloadable(word).filter(|_| self.has(Features::AVX2)) {
            Some(address) => self.make(broadcast(lane), size, &[Input::Memory(address, lane)]),
            None => {
                let low = self.lift(word);
                self.spread(low, lane, size)
            }
        }
    }

    /// Copies the lowest lane, of `lane` bytes, to every other.
    pub(super) fn spread(&mut self, mut low: Value, lane: u32, size: u32) -> Value {
        if self.has(Features::AVX2) {
            return self.make(broadcast(lane), size, &[Input::Anywhere(low, lane)]);
        }
        if lane == 1 {
            low = self.pair(Punpcklbw, size, low, low);
        }
        if lane <= 2 {
            low = self.permute(Pshuflw, size, low, 0);
        }
        self.permute(Pshufd, size, low, if lane == 8 { 0x44 } else { 0 })
    }

    /// An instruction whose first operand is its result, but may also be memory.
    fn take_out(
        &mut self,
        mnemonic: Mnemonic,
        size: u32,
        vector: Input,
        index: Option<u32>,
    ) -> Value {
        let inputs: Vec<Input> =
            [vector].into_iter().chain(index.map(|index| Input::Immediate(index.into()))).collect();
        self.make(mnemonic, size, &inputs)
    }

    /// The low half of a vector is that vector, read in part.
    pub(super) fn half(&mut self, whole: Value, high: bool) -> Value {
        if !high {
            return whole;
        }
        if let Some(known) = self.notes.derived.get(&Derived::HighHalf(whole)) {
            return *known;
        }
        let half = self.take_out(Vextracti128, 16, Input::Register(whole, 32), Some(1));
        self.notes.derived.insert(Derived::HighHalf(whole), half);
        half
    }

    pub(super) fn concatenate(&mut self, low: ssa::Value, high: ssa::Value) -> Value {
        if let Some(address) = self.reloadable(low).filter(|_| low == high) {
            return self.make(Vbroadcasti128, 32, &[Input::Memory(address, 16)]);
        }
        let (low, high) = (self.value(low), self.readable(high, 16));
        self.vector(Vinserti128, 32, low, &[high, Input::Immediate(1)])
    }

    pub(super) fn extract(&mut self, vector: ssa::Value, index: u32, lane: u32) -> Value {
        // A load need not queue behind the vector unit's work.
        if let Some(address) = self.reloadable(vector).filter(|_| !self.in_order) {
            return self.load(&address.plus(index * lane), lane);
        }
        let (whole, lanes) = (self.value(vector), 16 / lane);
        let (mut half, index) = (self.half(whole, index >= lanes), index % lanes);
        if lane == 2 || self.has(Features::AVX2) && (lane == 1 || index > 0) {
            let mnemonic = by_size(lane, [Pextrb, Pextrw, Pextrd, Pextrq]);
            return self.take_out(mnemonic, lane.max(4), Input::Register(half, 16), Some(index));
        }
        if lane == 1 {
            let pair = self.take_out(Pextrw, 4, Input::Register(half, 16), Some(index / 2));
            return match index % 2 {
                0 => self.narrow(Input::Anywhere(pair, 1), Type::Word(8)),
                _ => self.update(Shr, 4, pair, &[Input::Immediate(8)]),
            };
        }
        if index > 0 {
            half = self.permute(Pshufd, 16, half, if lane == 8 { 0xee } else { index as u8 });
        }
        self.take_out(if lane == 8 { Movq } else { Movd }, lane, Input::Register(half, 16), None)
    }

    pub(super) fn insert(&mut self, vector: ssa::Value, word: ssa::Value, index: u32) -> Value {
        let (size, lane) = (self.size(vector), self.size(word));
        if index == 0 && size == 16 && self.source.constant(vector) == Some(Constant::ZERO) {
            return self.lift(word);
        }
        let whole = self.value(vector);
        if size == 16 && (lane == 2 || self.has(Features::AVX2)) {
            let word = if lane < 4 {
                Input::Register(self.value(word), 4)
            } else {
                self.readable(word, lane)
            };
            let mnemonic = by_size(lane, [Pinsrb, Pinsrw, Pinsrd, Pinsrq]);
            return self.vector(mnemonic, 16, whole, &[word, Input::Immediate(index.into())]);
        }
        let other = if size == 32 { self.splat(word, size) } else { self.lift(word) };
        let from = if size == 32 { size + lane * index } else { size };
        let byte = |at: u32| if at / lane == index { from + at % lane } else { at } as u8;
        self.shuffle(whole, other, &(0..size).map(byte).collect::<Vec<_>>())
    }

    pub(super) fn blend(
        &mut self,
        condition: ssa::Value,
        then: ssa::Value,
        otherwise: ssa::Value,
    ) -> Value {
        let size = self.size(then);
        let mask =
            self.notes.derived.get(&Derived::Mask(condition, size)).copied().unwrap_or_else(|| {
                let word = self.mask(condition, 4);
                let low = self.word_to_vector(Input::Anywhere(word, 4));
                self.spread(low, 4, size)
            });
        self.notes.derived.insert(Derived::Mask(condition, size), mask);
        let parts = [(Pand, then), (Pandn, otherwise)].map(|(mnemonic, value)| {
            (self.source.constant(value) != Some(Constant::ZERO)).then(|| {
                let value = self.readable(value, size);
                self.pair_with(mnemonic, size, mask, value)
            })
        });
        self.unite(size, parts.into_iter().flatten().collect())
    }

    /// The bitwise or of any number of vectors.
    pub(super) fn unite(&mut self, size: u32, parts: Vec<Value>) -> Value {
        let union = parts.into_iter().reduce(|all, part| self.pair(Por, size, all, part));
        union.unwrap_or_else(|| self.repeated(size, 8, 0))
    }
}

pub fn broadcast(lane: u32) -> Mnemonic {
    by_size(lane, [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq])
}
