//! Candidate values for symbols.

use crate::wiring::unsliced;
use cycloid_kernel::{Op, Term, Terms, power_of_two};
use dashu_int::IBig;
use std::collections::BTreeMap;

/// Values under which the facts seemed true and the goal false. The search treats some operations
/// as unknown functions, so this is a hint to be tried. Any value will do for what is left out.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// By symbol, or by `Witness` term.
    pub values: BTreeMap<Term, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// An integer, or bits read as an unsigned number.
    Number(IBig),
    /// Some bytes of an array, by index.
    Bytes(BTreeMap<u64, u8>),
}

impl Model {
    pub fn number(&self, symbol: Term) -> Option<&IBig> {
        match self.values.get(&symbol)? {
            Value::Number(number) => Some(number),
            Value::Bytes(_) => None,
        }
    }

    /// Gives some bits a value, as far as they are cut from symbols.
    pub(crate) fn set_bits(&mut self, terms: &Terms, bits: Term, mut value: IBig) {
        for piece in terms.pieces(bits) {
            let (whole, low) = unsliced(terms, piece);
            let low = low as usize;
            if matches!(terms.op(whole), Op::Symbol(_)) {
                let mask = power_of_two(terms.width(piece)) - IBig::ONE;
                let kept = self.number(whole).map_or(IBig::ZERO, |old| old & !(&mask << low));
                self.values.insert(whole, Value::Number(kept | (&value & mask) << low));
            }
            value >>= terms.width(piece) as usize;
        }
    }

    pub fn bytes(&self, symbol: Term) -> Option<&BTreeMap<u64, u8>> {
        match self.values.get(&symbol)? {
            Value::Bytes(bytes) => Some(bytes),
            Value::Number(_) => None,
        }
    }
}
