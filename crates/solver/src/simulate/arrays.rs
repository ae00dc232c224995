//! The values of arrays. They are too large to list, so each is kept as the way it was made.

use super::mix;
use super::scalar::Evaluator;
use cycloid_kernel::Term;

/// Comparisons and digests look at no more bytes of one write.
const BYTES_PER_WRITE: u64 = 256;

/// Other arrays are named by their numbers.
pub(super) enum Array {
    Sampled { symbol: Term, name: u64, sample: usize },
    Listed(Vec<u8>),
    Written { under: u64, at: u64, count: u64, source: u64 },
}

impl Evaluator {
    pub(super) fn add_array(&mut self, array: Array) -> u64 {
        self.arrays.push(array);
        self.arrays.len() as u64 - 1
    }

    pub(super) fn byte(&self, mut array: u64, mut index: u64) -> u8 {
        loop {
            match self.arrays[array as usize] {
                Array::Sampled { symbol, name, sample } => {
                    return self.samples[sample].byte(symbol, name, index);
                }
                Array::Listed(ref bytes) => {
                    return usize::try_from(index)
                        .ok()
                        .and_then(|at| bytes.get(at))
                        .map_or(0, |x| *x);
                }
                Array::Written { at, count, source, .. } if index.wrapping_sub(at) < count => {
                    (array, index) = (source, index.wrapping_sub(at));
                }
                Array::Written { under, .. } => array = under,
            }
        }
    }

    /// Whether two arrays agree wherever either was written, and at their start.
    pub(super) fn seem_equal(&self, a: u64, b: u64) -> bool {
        let agree = |at: u64, count: u64| {
            let mut indices = (0..count).map(|offset| at.wrapping_add(offset));
            indices.all(|index| self.byte(a, index) == self.byte(b, index))
        };
        a == b
            || [a, b].into_iter().all(|mut array| {
                loop {
                    match self.arrays[array as usize] {
                        Array::Sampled { .. } => return agree(0, 16),
                        Array::Listed(ref bytes) => return agree(0, bytes.len() as u64),
                        Array::Written { under, at, count, .. }
                            if agree(at, count.min(BYTES_PER_WRITE)) =>
                        {
                            array = under
                        }
                        Array::Written { .. } => return false,
                    }
                }
            })
    }

    /// A hash that is a sum over the changed bytes, so that the order of writes does not show.
    pub(super) fn digest(&mut self, array: u64) -> u64 {
        let mut pending = vec![array];
        while let Some(&next) = pending.last() {
            match self.arrays[next as usize] {
                _ if self.digests.contains_key(&next) => drop(pending.pop()),
                Array::Written { under, .. } if !self.digests.contains_key(&under) => {
                    pending.push(under)
                }
                _ => drop(self.digests.insert(next, self.digest_of_top(next))),
            }
        }
        self.digests[&array]
    }

    fn digest_of_top(&self, array: u64) -> u64 {
        let change = |index: u64, old: u8| {
            let [new, old] =
                [self.byte(array, index), old].map(|byte| mix(mix(index, 0), byte.into()));
            new.wrapping_sub(old)
        };
        match self.arrays[array as usize] {
            Array::Sampled { name, .. } => name,
            Array::Listed(ref bytes) => {
                (0..bytes.len() as u64).map(|index| change(index, 0)).fold(0, u64::wrapping_add)
            }
            Array::Written { under, at, count, .. } => (0..count.min(BYTES_PER_WRITE))
                .map(|offset| at.wrapping_add(offset))
                .map(|index| change(index, self.byte(under, index)))
                .fold(self.digests[&under], u64::wrapping_add),
        }
    }
}
