//! Makes a shuffle of many vectors from shuffles of two.
//!
//! Where it can, it interleaves whole pairs of inputs. The rows of a transpose then ask for the
//! same interleavings, which are shared, so that together they form a butterfly network.

use super::Builder;
use crate::ssa::{Op, Type, Value};

/// A vector, and the index of one of its bytes.
pub type ByteOf = (Value, u32);

/// Interleaving stays within groups of this many bytes.
const GROUP: u32 = 16;

impl Builder {
    /// The vector with these bytes, of vectors as wide as itself.
    pub(super) fn shuffle(&mut self, mut bytes: Vec<ByteOf>) -> Value {
        loop {
            let inputs = inputs(&bytes);
            if inputs.len() <= 2 {
                return self.shuffle_two(&bytes);
            }
            bytes = match [1, 2, 4, 8].into_iter().find(|size| interleaves(&bytes, *size)) {
                Some(size) => self.interleave(&bytes, size),
                None => inputs.chunks_exact(2).fold(bytes, |bytes, pair| self.combine(bytes, pair)),
            };
        }
    }

    fn shuffle_two(&mut self, bytes: &[ByteOf]) -> Value {
        let width = bytes.len() as u32;
        let mut inputs = inputs(bytes);
        inputs.sort_by_key(|input| self.routine.constant(*input).is_some());
        let (left, right) = (inputs[0], inputs[inputs.len() - 1]);
        let index = |&(of, byte): &ByteOf| (if of == left { byte } else { width + byte }) as u8;
        if bytes.iter().map(index).eq(0..width as u8) {
            return left;
        }
        let pattern = bytes.iter().map(index).collect();
        self.emit(Op::Shuffle { left, right, pattern }, Type::Vector(8 * width))
    }

    /// The same bytes, each pair of elements now taken from an interleaving of its two inputs.
    fn interleave(&mut self, bytes: &[ByteOf], size: u32) -> Vec<ByteOf> {
        let mut result = Vec::new();
        for pair in bytes.chunks(2 * size as usize) {
            let ((first, at), (second, _)) = (pair[0], pair[size as usize]);
            let half = at & (GROUP / 2);
            let source = |byte: u32| {
                let (group, element) = (byte - byte % GROUP, byte % GROUP / size);
                let of = if element % 2 == 0 { first } else { second };
                (of, group + half + element / 2 * size + byte % size)
            };
            let both = self.shuffle_two(&(0..bytes.len() as u32).map(source).collect::<Vec<_>>());
            let start = at - at % GROUP + 2 * (at % (GROUP / 2));
            result.extend((start..start + 2 * size).map(|byte| (both, byte)));
        }
        result
    }

    /// The same bytes, those of two inputs now taken from one vector that has them in place.
    fn combine(&mut self, bytes: Vec<ByteOf>, pair: &[Value]) -> Vec<ByteOf> {
        let replace = |from_pair: bool, with: Value| -> Vec<ByteOf> {
            let pick = |(at, byte): (u32, &ByteOf)| {
                if pair.contains(&byte.0) == from_pair { (with, at) } else { *byte }
            };
            (0..).zip(&bytes).map(pick).collect()
        };
        let both = self.shuffle_two(&replace(false, pair[0]));
        replace(true, both)
    }
}

fn inputs(bytes: &[ByteOf]) -> Vec<Value> {
    let mut inputs = Vec::new();
    for (input, _) in bytes {
        if !inputs.contains(input) {
            inputs.push(*input);
        }
    }
    inputs
}

/// Whether each pair of elements of `size` bytes comes from the same place in two inputs,
/// and interleaving those would leave fewer inputs.
fn interleaves(bytes: &[ByteOf], size: u32) -> bool {
    let mut interleavings = Vec::new();
    for pair in bytes.chunks(2 * size as usize) {
        let ((first, at), (second, _)) = (pair[0], pair[size as usize]);
        let element = |of: Value| (at..at + size).map(move |byte| (of, byte));
        let matches = element(first).chain(element(second)).eq(pair.iter().copied());
        if first == second || at % size != 0 || !matches {
            return false;
        }
        interleavings.push((first, second, at & (GROUP / 2)));
    }
    interleavings.sort();
    interleavings.dedup();
    interleavings.len() < inputs(bytes).len()
}
