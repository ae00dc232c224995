//! Arrays of bytes. Reads see through writes at a constant distance, and such writes are ordered
//! and merged, so that neither their order nor their width shows.

use super::{INDEX, MAX_BITS, Op, Sort, Term, Terms};

/// A write of some bits, all of them.
struct Stored {
    under: Term,
    at: Term,
    value: Term,
}

impl Terms {
    pub fn array(&mut self, of: Term) -> Term {
        assert!(self.width(of) > 0 && self.width(of).is_multiple_of(8));
        self.node(Op::Array, Sort::Bytes, &[of])
    }

    pub fn prefix(&mut self, array: Term, bytes: u32) -> Term {
        assert_eq!(self.sort(array), Sort::Bytes);
        match self.op(array) {
            Op::Array => self.resize(self.operands(array)[0], 8 * bytes),
            _ => self.node(Op::Prefix, Sort::Bits(8 * bytes), &[array]),
        }
    }

    pub fn byte(&mut self, mut array: Term, index: Term) -> Term {
        assert_eq!(self.sort(array), Sort::Bytes);
        let index = self.index(index);
        while let (Op::Write, &[under, at, count, source]) = (self.op(array), self.operands(array))
        {
            let distance = self.sub(index, at);
            match (self.small_value(distance), self.small_value(count)) {
                (Some(offset), Some(count)) if offset < count => {
                    return self.byte(source, distance);
                }
                (Some(_), Some(_)) => array = under,
                _ => break,
            }
        }
        match (self.op(array), self.operands(array), self.small_value(index)) {
            (Op::Array, &[bits], Some(index)) if index < u64::from(self.width(bits) / 8) => {
                self.slice(bits, 8 * index as u32, 8)
            }
            (Op::Array, _, Some(_)) => self.bits(8, 0),
            _ => self.node(Op::Byte, Sort::Bits(8), &[array, index]),
        }
    }

    /// `bytes` bytes from `at` on, little-endian.
    pub fn load(&mut self, array: Term, at: Term, bytes: u32) -> Term {
        let mut parts = Vec::new();
        for offset in 0..bytes {
            let index = self.add_constant(at, offset);
            parts.push(self.byte(array, index));
        }
        self.join(&parts)
    }

    pub fn store(&mut self, array: Term, at: Term, value: Term) -> Term {
        let (count, source) = (self.bits(64, self.width(value) / 8), self.array(value));
        self.write(array, at, count, source)
    }

    pub fn write(&mut self, array: Term, at: Term, count: Term, source: Term) -> Term {
        assert!(self.same_sort(array, source) == Sort::Bytes && self.sort(count) == INDEX);
        let at = self.index(at);
        if self.small_value(count) == Some(0) {
            return array;
        }
        let operands = [array, at, count, source];
        let simpler = self.stored(&operands).and_then(|stored| self.simplify_store(stored));
        simpler.unwrap_or_else(|| self.node(Op::Write, Sort::Bytes, &operands))
    }

    fn simplify_store(&mut self, new: Stored) -> Option<Term> {
        let size = i128::from(self.width(new.value) / 8);
        if *self.op(new.under) == Op::Array {
            let (bits, at) = (self.operands(new.under)[0], i128::from(self.small_value(new.at)?));
            return (at + size <= i128::from(self.width(bits) / 8)).then(|| {
                let bits = self.overlay(bits, new.value, at);
                self.array(bits)
            });
        }
        let is_write = *self.op(new.under) == Op::Write;
        let old = self.stored(self.operands(new.under)).filter(|_| is_write)?;
        let distance = self.sub(new.at, old.at);
        let distance = i128::from(self.small_value(distance)? as i64);
        if distance > i128::from(self.width(old.value) / 8)
            || distance < i32::MIN.into()
            || self.width(old.value) + self.width(new.value) > MAX_BITS
        {
            None
        } else if distance + size < 0 {
            let under = self.store(old.under, new.at, new.value);
            Some(self.store(under, old.at, old.value))
        } else {
            let merged = self.overlay(old.value, new.value, distance);
            Some(self.store(old.under, if distance < 0 { new.at } else { old.at }, merged))
        }
    }

    /// `new` laid over `old` from this byte of `old` on. The two touch or overlap.
    fn overlay(&mut self, old: Term, new: Term, at: i128) -> Term {
        let (start, end) = (8 * at, 8 * at + i128::from(self.width(new)));
        let mut parts = Vec::new();
        if start > 0 {
            parts.push(self.slice(old, 0, start as u32));
        }
        parts.push(new);
        if end < self.width(old).into() {
            parts.push(self.slice(old, end as u32, self.width(old) - end as u32));
        }
        self.join(&parts)
    }

    fn stored(&self, operands: &[Term]) -> Option<Stored> {
        let &[under, at, count, source] = operands else { return None };
        let value = *self.operands(source).first().filter(|_| *self.op(source) == Op::Array)?;
        let whole = self.small_value(count)? == u64::from(self.width(value) / 8);
        whole.then_some(Stored { under, at, value })
    }

    /// An index as a flat sum, however it was shifted.
    fn index(&mut self, index: Term) -> Term {
        assert_eq!(self.sort(index), INDEX);
        let linear = self.linear(index);
        self.sum(INDEX, linear)
    }
}
