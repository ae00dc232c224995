//! Slices and joins. A join is flat and its neighbours are merged, so that taking bits apart and
//! putting them together again leaves no trace.

use super::{Op, Sort, Term, Terms};
use smallvec::{SmallVec, smallvec};

pub(super) type Pieces = SmallVec<[Term; 8]>;

impl Terms {
    /// The operands of a join, or else the term alone.
    pub fn pieces(&self, term: Term) -> SmallVec<[Term; 8]> {
        if *self.op(term) == Op::Join { self.operands(term).into() } else { smallvec![term] }
    }

    pub fn slice(&mut self, of: Term, low: u32, width: u32) -> Term {
        assert!(width > 0 && low + width <= self.width(of), "a slice out of range");
        if width == self.width(of) {
            return of;
        }
        match *self.op(of) {
            Op::Literal(ref value) => self.bits(width, value >> low as usize),
            Op::Slice { low: base } => self.slice(self.operands(of)[0], base + low, width),
            Op::Join => self.split(of, &[low, low + width])[0],
            _ => self.node(Op::Slice { low }, Sort::Bits(width), &[of]),
        }
    }

    /// The slices between each of the rising `cuts` and the next.
    pub fn split(&mut self, of: Term, cuts: &[u32]) -> SmallVec<[Term; 8]> {
        let joined = *self.op(of) == Op::Join;
        let (mut index, mut start) = (0, 0);
        let mut slices = Pieces::new();
        for range in cuts.windows(2) {
            let (mut low, high) = (range[0], range[1]);
            let mut parts = Pieces::new();
            while low < high {
                let piece = if joined { self.operands(of)[index] } else { of };
                let end = start + self.width(piece);
                if low < end {
                    parts.push(self.slice(piece, low - start, high.min(end) - low));
                    low = high.min(end);
                } else {
                    assert!(joined, "a slice out of range");
                    (index, start) = (index + 1, end);
                }
            }
            slices.push(self.join(&parts));
        }
        slices
    }

    /// The lanes of this width, lowest first.
    pub fn lanes(&mut self, of: Term, lane: u32) -> Vec<Term> {
        assert!(self.width(of).is_multiple_of(lane));
        let cuts: Vec<u32> = (0..=self.width(of)).step_by(lane as usize).collect();
        self.split(of, &cuts).into_vec()
    }

    /// The parts side by side, the first lowest.
    pub fn join(&mut self, parts: &[Term]) -> Term {
        if let [only] = parts {
            return *only;
        }
        let flat: Pieces = parts.iter().flat_map(|part| self.pieces(*part)).collect();
        let mut merged = Pieces::new();
        let mut rest = &flat[..];
        while !rest.is_empty() {
            let run =
                1 + rest.windows(2).take_while(|pair| self.continues(pair[0], pair[1])).count();
            merged.push(self.merge(&rest[..run]));
            rest = &rest[run..];
        }
        match merged[..] {
            [only] => only,
            _ => self.node(Op::Join, Sort::Bits(self.total_width(&merged)), &merged),
        }
    }

    /// Zero-extends or truncates.
    pub fn resize(&mut self, of: Term, width: u32) -> Term {
        if width <= self.width(of) {
            return self.slice(of, 0, width);
        }
        let zeros = self.bits(width - self.width(of), 0);
        self.join(&[of, zeros])
    }

    /// The narrowest low slice that has the same number in it.
    pub fn without_leading_zeros(&mut self, of: Term) -> Term {
        use dashu_int::ops::BitTest;
        let top = if *self.op(of) == Op::Join { self.operands(of).last() } else { Some(&of) };
        let zeros = top.and_then(|&top| Some(self.width(top) - self.value(top)?.bit_len() as u32));
        self.slice(of, 0, (self.width(of) - zeros.unwrap_or(0)).max(1))
    }

    /// Both terms, cut wherever either has a seam.
    pub fn aligned_pieces(&mut self, a: Term, b: Term) -> Vec<(Term, Term)> {
        let mut cuts = vec![0];
        for term in [a, b] {
            let mut end = 0;
            for piece in self.pieces(term) {
                end += self.width(piece);
                cuts.push(end);
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        self.split(a, &cuts).into_iter().zip(self.split(b, &cuts)).collect()
    }

    fn total_width(&self, parts: &[Term]) -> u32 {
        assert!(parts.iter().all(|part| self.width(*part) > 0));
        parts.iter().map(|part| self.width(*part)).sum()
    }

    /// Whether two neighbours are one literal, or one slice.
    fn continues(&self, first: Term, second: Term) -> bool {
        match (self.op(first), self.op(second)) {
            (Op::Literal(_), Op::Literal(_)) => true,
            (Op::Slice { low }, Op::Slice { low: next }) => {
                self.operands(first) == self.operands(second) && low + self.width(first) == *next
            }
            _ => false,
        }
    }

    /// One term for a run of pieces of which each `continues` the last.
    fn merge(&mut self, run: &[Term]) -> Term {
        let width = self.total_width(run);
        if let [only] = run {
            return *only;
        }
        if let Op::Slice { low } = *self.op(run[0]) {
            return self.slice(self.operands(run[0])[0], low, width);
        }
        // By halves, so that a large table is not copied once for each entry.
        let (low, high) = run.split_at(run.len() / 2);
        let (low, high) = (self.merge(low), self.merge(high));
        let literal = |term| self.value(term).expect("a run of literals");
        self.bits(width, literal(low) | (literal(high) << self.width(low) as usize))
    }
}
