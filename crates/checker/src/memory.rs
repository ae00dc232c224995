//! What a variable or a region of memory holds during a symbolic run.

use cycloid_kernel::{Op, Term, Terms};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// A fixed size: runs of bytes that do not overlap, by offset. Bytes in none are undefined.
    Chunks(BTreeMap<i64, Term>),
    /// An array of run-time length, or an integer.
    Whole(Term),
}

/// Where an access falls. One at a run-time offset into chunks must lie inside its window.
#[derive(Clone, Debug)]
pub struct Address {
    pub offset: Term,
    pub window: Range<i64>,
}

impl Default for Contents {
    fn default() -> Self {
        Contents::Chunks(BTreeMap::new())
    }
}

impl Contents {
    pub fn of(terms: &Terms, value: Term) -> Self {
        match terms.width(value) {
            0 => Contents::Whole(value),
            _ => Contents::Chunks(BTreeMap::from([(0, value)])),
        }
    }

    pub fn of_bytes(terms: &mut Terms, bytes: &[u8]) -> Self {
        Contents::Chunks(
            (!bytes.is_empty()).then(|| (0, terms.from_le_bytes(bytes))).into_iter().collect(),
        )
    }

    /// All of it as one term, unless it is empty or has gaps.
    pub fn all(&self, terms: &mut Terms) -> Option<Term> {
        match self {
            Contents::Whole(value) => Some(*value),
            Contents::Chunks(_) => self.read(terms, 0..self.end(terms)),
        }
    }

    /// The offset after the last chunk.
    pub fn end(&self, terms: &Terms) -> i64 {
        let Contents::Chunks(chunks) = self else { return 0 };
        chunks.last_key_value().map_or(0, |(start, value)| start + bytes(terms, *value))
    }

    /// The extent of each chunk.
    pub fn ranges(&self, terms: &Terms) -> Vec<Range<i64>> {
        let Contents::Chunks(chunks) = self else { return Vec::new() };
        chunks.iter().map(|(start, value)| *start..start + bytes(terms, *value)).collect()
    }

    /// The ranges between the seams of either.
    pub fn common_ranges(&self, terms: &Terms, other: &Contents) -> Vec<Range<i64>> {
        let ranges = self.ranges(terms).into_iter().chain(other.ranges(terms));
        let mut seams: Vec<i64> = ranges.flat_map(|range| [range.start, range.end]).collect();
        seams.sort_unstable();
        seams.dedup();
        seams.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Some bytes of chunks, if all are defined.
    pub fn read(&self, terms: &mut Terms, range: Range<i64>) -> Option<Term> {
        let Contents::Chunks(chunks) = self else { return None };
        let (mut parts, mut at) = (Vec::new(), range.start);
        while at < range.end {
            let (&start, &value) = chunks.range(..=at).next_back()?;
            let end = range.end.min(start + bytes(terms, value));
            if end <= at {
                return None;
            }
            parts.push(terms.slice(value, 8 * (at - start) as u32, 8 * (end - at) as u32));
            at = end;
        }
        (!parts.is_empty()).then(|| terms.join(&parts))
    }

    pub fn write(&mut self, terms: &mut Terms, at: i64, value: Term) {
        self.forget(terms, at..at + bytes(terms, value));
        if let Contents::Chunks(chunks) = self {
            chunks.insert(at, value);
        }
    }

    /// Makes some bytes of chunks undefined.
    pub fn forget(&mut self, terms: &mut Terms, range: Range<i64>) {
        let Contents::Chunks(chunks) = self else { return };
        while let Some((&start, &value)) = chunks.range(..range.end).next_back()
            && let end = start + bytes(terms, value)
            && end > range.start
        {
            chunks.remove(&start);
            for kept in [start..range.start, range.end..end].into_iter().filter(|r| !r.is_empty()) {
                let (low, width) = (8 * (kept.start - start), 8 * (kept.end - kept.start));
                chunks.insert(kept.start, terms.slice(value, low as u32, width as u32));
            }
        }
    }

    /// The array that holds an address, and the address's index in it.
    pub fn array(&self, terms: &mut Terms, at: &Address) -> Option<(Term, Term)> {
        if let Contents::Whole(array) = self {
            return Some((*array, at.offset));
        }
        let window = self.read(terms, at.window.clone())?;
        // An array and its prefix agree inside the window, and nothing outside it is read.
        let array = match terms.op(window) {
            Op::Prefix => terms.operands(window)[0],
            _ => terms.array(window),
        };
        Some((array, terms.add_constant(at.offset, -at.window.start)))
    }

    /// Puts back a changed [`Self::array`].
    pub fn set_array(&mut self, terms: &mut Terms, at: &Address, array: Term) {
        match self {
            Contents::Whole(whole) => *whole = array,
            Contents::Chunks(_) => {
                let window = terms.prefix(array, (at.window.end - at.window.start) as u32);
                self.write(terms, at.window.start, window);
            }
        }
    }

    /// The offset, if it is a constant and into chunks.
    pub fn fixed_offset(&self, terms: &Terms, offset: Term) -> Option<i64> {
        let offset = terms.small_value(offset).filter(|_| matches!(self, Contents::Chunks(_)))?;
        // Far out of any range, but safe to add to.
        Some((offset as i64).clamp(-(1 << 60), 1 << 60))
    }

    /// `None` if any of the bytes is undefined.
    pub fn load(&self, terms: &mut Terms, at: &Address, count: u32) -> Option<Term> {
        match self.fixed_offset(terms, at.offset) {
            Some(start) => self.read(terms, start..start + i64::from(count)),
            None => self.array(terms, at).map(|(array, index)| terms.load(array, index, count)),
        }
    }

    pub fn store(&mut self, terms: &mut Terms, at: &Address, value: Term) {
        if let Some(start) = self.fixed_offset(terms, at.offset) {
            self.write(terms, start, value);
        } else if let Some((array, index)) = self.array(terms, at) {
            let array = terms.store(array, index, value);
            self.set_array(terms, at, array);
        } else {
            self.forget(terms, at.window.clone());
        }
    }

    /// These contents where `condition` holds, and `other` elsewhere.
    pub fn select(&self, terms: &mut Terms, condition: Term, other: &Contents) -> Contents {
        if let (Contents::Whole(a), Contents::Whole(b)) = (self, other) {
            return Contents::Whole(terms.select(condition, *a, *b));
        }
        let chunks = self.common_ranges(terms, other).into_iter().filter_map(|range| {
            let (a, b) = (self.read(terms, range.clone())?, other.read(terms, range.clone())?);
            Some((range.start, terms.select(condition, a, b)))
        });
        Contents::Chunks(chunks.collect())
    }

    /// That `other` is defined wherever this is, and the same there.
    pub fn equal(&self, terms: &mut Terms, other: &Contents) -> Term {
        if let (Contents::Whole(a), Contents::Whole(b)) = (self, other) {
            return terms.equal(*a, *b);
        }
        let parts = self.common_ranges(terms, other).into_iter().filter_map(|range| {
            let own = self.read(terms, range.clone())?;
            Some(other.read(terms, range).map_or(Term::FALSE, |other| terms.equal(own, other)))
        });
        let parts: Vec<Term> = parts.collect();
        terms.all(&parts)
    }
}

fn bytes(terms: &Terms, value: Term) -> i64 {
    i64::from(terms.width(value) / 8)
}
