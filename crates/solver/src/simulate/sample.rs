//! Values for symbols. Many samples favour edge values and repeats, so that rare conditions hold.

use super::{mix, ones};
use crate::{Model, Value};
use cycloid_kernel::{Sort, Term, Terms};
use dashu_int::{IBig, UBig};

/// A value for every symbol.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// Decides what `fixed` leaves out.
    pub seed: u64,
    pub fixed: Model,
}

impl Sample {
    pub fn seeded(seed: u64) -> Self {
        Sample { seed, fixed: Model::default() }
    }

    /// Not yet reduced to the symbol's width.
    pub(super) fn number(&self, terms: &Terms, symbol: Term) -> IBig {
        let word = |index| self.word(terms.fingerprint(symbol), index);
        match (self.fixed.number(symbol), terms.sort(symbol)) {
            (Some(number), _) => number.clone(),
            (_, Sort::Bits(..=64)) => word(0).into(),
            (_, Sort::Bits(width)) => {
                let bytes =
                    (0..width.div_ceil(64)).flat_map(|index| word(index.into()).to_le_bytes());
                UBig::from_le_bytes(&bytes.collect::<Vec<u8>>()).into()
            }
            _ => (word(0) as i64).into(),
        }
    }

    /// `name` is the array's fingerprint.
    pub(super) fn byte(&self, array: Term, name: u64, index: u64) -> u8 {
        match self.fixed.values.get(&array) {
            Some(Value::Bytes(bytes)) if bytes.contains_key(&index) => bytes[&index],
            _ => self.word(name, index / 8).to_le_bytes()[(index % 8) as usize],
        }
    }

    fn word(&self, name: u64, index: u64) -> u64 {
        let common = mix(mix(self.seed, 1), 2);
        let mut random = fastrand::Rng::with_seed(mix(mix(common, name), index));
        let lane = 8 << (common % 4);
        match self.seed % 8 {
            1 => lanes(8 << random.u32(0..4), |lane| edge(&mut random, lane)),
            2 => {
                let repeated = edge(&mut fastrand::Rng::with_seed(common), lane);
                let odd_one = if random.u32(0..6) == 0 { 1 << random.u32(0..64) } else { 0 };
                lanes(lane, |_| repeated) ^ odd_one
            }
            3 => lanes(lane, |_| random.u64(0..2 << ((common >> 8) % 6))),
            4 if random.bool() => lanes(lane, |lane| edge(&mut random, lane)),
            5 => lanes(lane, |lane| edge(&mut random, lane)),
            6 => random.u64(..) >> random.u32(0..64),
            _ => random.u64(..),
        }
    }
}

fn lanes(lane: u32, mut each: impl FnMut(u32) -> u64) -> u64 {
    (0..64).step_by(lane as usize).map(|low| (each(lane) & ones(lane)) << low).sum()
}

fn edge(random: &mut fastrand::Rng, width: u32) -> u64 {
    let sign = 1 << (width - 1);
    match random.u32(0..12) {
        0..3 => 0,
        3..6 => u64::MAX,
        6 => 1,
        7 => sign,
        8 => sign - 1,
        9 => 1 << random.u32(0..width),
        10 => random.i64(-4..5) as u64,
        _ => random.u64(..),
    }
}
