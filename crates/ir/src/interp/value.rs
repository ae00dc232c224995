//! Strings of bits and integers, as the interpreter holds them.

use super::Output;
use crate::Width;
use dashu_int::{IBig, UBig};

/// Bits above a value's width are zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// At most 128 bits.
    Narrow(u128),
    /// More than 128 bits, in as many bytes as hold them.
    Wide(Vec<u8>),
    Int(IBig),
}

pub fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits.min(128)).unwrap_or(0)
}

pub fn sign_extend(word: u128, bits: u32) -> i128 {
    (word << (128 - bits)) as i128 >> (128 - bits)
}

/// Reads at most sixteen bytes, little-endian.
pub fn read_word(bytes: &[u8]) -> u128 {
    match *bytes {
        [a] => a.into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
        _ => bytes.iter().rev().fold(0, |word, byte| word << 8 | u128::from(*byte)),
    }
}

impl Value {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        if bytes.len() <= 16 { Value::Narrow(read_word(bytes)) } else { Value::Wide(bytes.into()) }
    }

    /// The number, wrapped to the width.
    pub fn from_number(number: &IBig, width: Width) -> Self {
        let Width::Bits(bits) = width else { return Value::Int(number.clone()) };
        if let (..=128, Ok(word)) = (bits, u128::try_from(number)) {
            return Value::Narrow(word & mask(bits));
        }
        let wrapped = number & ((UBig::ONE << bits as usize) - UBig::ONE);
        let mut bytes = wrapped.to_le_bytes().into_vec();
        bytes.resize(bits.div_ceil(8) as usize, 0);
        Value::from_bytes(&bytes)
    }

    pub fn into_number(self) -> IBig {
        match self {
            Value::Narrow(word) => word.into(),
            Value::Wide(bytes) => UBig::from_le_bytes(&bytes).into(),
            Value::Int(number) => number,
        }
    }

    /// The value of at most 128 bits.
    pub fn word(&self) -> u128 {
        if let Value::Narrow(word) = self { *word } else { 0 }
    }

    pub fn into_bytes(self, count: usize) -> Vec<u8> {
        match self {
            Value::Wide(bytes) => bytes,
            other => other.word().to_le_bytes().into_iter().take(count).collect(),
        }
    }

    pub fn into_output(self, count: usize) -> Output {
        match self {
            Value::Int(number) => Output::Int(number),
            bits => Output::Bytes(bits.into_bytes(count)),
        }
    }

    /// Lane `index`, of whole bytes unless the value is narrow.
    pub fn lane(&self, lane: u32, index: u32) -> u128 {
        match self {
            Value::Wide(bytes) => {
                let size = lane as usize / 8;
                read_word(&bytes[index as usize * size..][..size])
            }
            other => other.word() >> (lane * index) & mask(lane),
        }
    }

    /// A value of `bits` bits, made lane by lane.
    pub fn from_lanes(bits: u32, lane: u32, make: impl Fn(u32) -> u128) -> Self {
        if bits == lane {
            return Value::Narrow(make(0) & mask(lane));
        }
        let lanes = 0..bits / lane;
        if bits <= 128 {
            return Value::Narrow(
                lanes.fold(0, |all, i| all | (make(i) & mask(lane)) << (i * lane)),
            );
        }
        let mut bytes = Vec::with_capacity(bits as usize / 8);
        for index in lanes {
            bytes.extend_from_slice(&make(index).to_le_bytes()[..lane as usize / 8]);
        }
        Value::Wide(bytes)
    }
}
