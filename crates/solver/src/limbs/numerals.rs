//! The numbers in arrays of run-time length, the words that are loaded from those, and their laws.

use super::bridges::{Builder, gather};
use crate::definitions::definition;
use cycloid_kernel::{Linear, Op, Rule, Term, Terms};
use dashu_int::IBig;
use std::collections::BTreeSet;

/// The function behind `int` of an array, and those whose `ensures` are its laws.
const NUMERAL: &str = "little_endian";
const BOUNDED: &str = "is_bounded";
pub const IN_TWO_PARTS: &str = "is_in_two_parts";

/// A numeral, or a word that is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Piece {
    pub term: Term,
    pub array: Term,
    /// In bytes.
    pub start: Term,
    /// In words.
    pub count: Term,
    pub word_bytes: u32,
}

/// What follows the function's name in that of its instance.
fn instance(terms: &Terms, term: Term) -> Option<&str> {
    definition(terms, term)?.name.strip_prefix(NUMERAL).filter(|x| x.starts_with("::<"))
}

pub fn is_numeral(terms: &Terms, term: Term) -> bool {
    instance(terms, term).is_some() && terms.operands(term).len() == 3
}

pub fn has_numerals(terms: &Terms, root: Term) -> bool {
    !gather(terms, &[root], is_numeral).is_empty()
}

impl Builder<'_> {
    /// Proves that a numeral is not negative, and fits its words.
    pub(super) fn bound_numeral(&mut self, numeral: Term) -> Option<()> {
        let law = self.law(BOUNDED, numeral, &[])?;
        self.take_law(law, numeral, false)
    }

    pub(super) fn numeral(&mut self, term: Term) -> Piece {
        let &[array, start, count] = self.terms.operands(term) else { unreachable!() };
        let bits = instance(self.terms, term).and_then(|x| x[4..x.len() - 1].parse::<u32>().ok());
        Piece { term, array, start, count, word_bytes: bits.unwrap_or(8) / 8 }
    }

    /// The same piece of another array, or of the same at another place.
    pub(super) fn moved(&mut self, piece: Piece, array: Term, start: Term) -> Piece {
        let term = if is_numeral(self.terms, piece.term) {
            self.terms.with_operands(piece.term, &[array, start, piece.count])
        } else {
            self.load(array, start, piece.word_bytes)
        };
        Piece { term, array, start, ..piece }
    }

    fn load(&mut self, array: Term, start: Term, word_bytes: u32) -> Term {
        let bytes = Vec::from_iter((0..word_bytes).map(|byte| {
            let index = self.terms.add_constant(start, byte);
            self.terms.byte(array, index)
        }));
        self.terms.join(&bytes)
    }

    pub(super) fn word_of(&mut self, byte: Term, word_bytes: u32) -> Option<Piece> {
        let &[array, index] = self.terms.operands(byte) else { return None };
        let start =
            u32::try_from(self.terms.linear(index).constant % IBig::from(word_bytes)).ok()?;
        let start = self.terms.add_constant(index, -i64::from(start));
        self.in_words(start, word_bytes)?;
        let (term, count) = (self.load(array, start, word_bytes), self.terms.bits(64, 1));
        Some(Piece { term, array, start, count, word_bytes })
    }

    /// A loaded word is one unknown, so where it has been shifted or masked it is spelt in its bytes.
    pub(super) fn split_words(&mut self, formulas: &[Term], word_bytes: u32) {
        let is_byte = |terms: &Terms, x: Term| *terms.op(x) == Op::Byte;
        let has_bytes =
            |terms: &Terms, x: Term| terms.operands(x).iter().any(|x| is_byte(terms, *x));
        let mut wholes = BTreeSet::new();
        for user in gather(self.terms, formulas, has_bytes) {
            let mut bytes = self.terms.operands(user).to_vec();
            bytes.retain(|byte| is_byte(self.terms, *byte));
            let words = bytes.iter().filter_map(|byte| self.word_of(*byte, word_bytes));
            let words = Vec::from_iter(words);
            let bits = if self.terms.width(user) > 0 { user } else { bytes[0] };
            let own = self.terms.without_leading_zeros(bits);
            let is_loaded = self.terms.pieces(own).iter().all(|piece| is_byte(self.terms, *piece));
            let parts = words.iter().map(|word| word.term).filter(|word| *word != own);
            wholes
                .extend(parts.flat_map(|word| [word].into_iter().chain(is_loaded.then_some(own))));
        }
        for whole in wholes {
            self.take_rule(
                Rule::Split(Vec::from_iter((8..self.terms.width(whole)).step_by(8))),
                whole,
            );
        }
    }

    /// A number of bytes that is plainly a whole number of words.
    pub(super) fn in_words(&mut self, bytes: Term, word_bytes: u32) -> Option<Term> {
        let Linear { constant, multiples } = self.terms.linear(bytes);
        let share = |k: IBig| {
            let signed = u64::try_from(k).ok()? as i64;
            (signed % i64::from(word_bytes) == 0).then(|| (signed / i64::from(word_bytes)).into())
        };
        let multiples = multiples.into_iter().map(|(term, k)| Some((term, share(k)?)));
        let words =
            Linear { multiples: multiples.collect::<Option<_>>()?, constant: share(constant)? };
        Some(self.terms.sum(self.terms.sort(bytes), words))
    }

    pub(super) fn end(&mut self, piece: Piece) -> Term {
        let bytes = self.terms.scale(piece.count, &piece.word_bytes.into());
        self.terms.add(piece.start, bytes)
    }

    pub(super) fn equate(&mut self, piece: Piece, other: Piece) -> Option<()> {
        if is_numeral(self.terms, piece.term) {
            self.add(piece.term, other.term, Rule::Frame, &[piece.term, other.term])
        } else {
            self.same_word(piece.term, other.term)
        }
    }

    /// The application whose `ensures` is a law of this numeral, if that law has been proved.
    pub(super) fn law(&mut self, name: &str, numeral: Term, others: &[Term]) -> Option<Term> {
        let function =
            self.terms.function_named(&format!("{name}{}", instance(self.terms, numeral)?))?;
        let definition = self.terms.definition(function).filter(|x| x.requires != Term::FALSE)?;
        let (result, is_wanted) = (definition.result, self.terms.bits(8, 1));
        let arguments = [self.terms.operands(numeral), others, &[is_wanted]].concat();
        Some(self.terms.apply(function, result, &arguments))
    }
}
