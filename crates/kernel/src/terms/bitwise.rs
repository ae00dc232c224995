//! And, or, exclusive or, and selection. They are always split into bytes, and again where a
//! constant starts or ends, so that the width of the register that did the work does not show.

use super::layout::Pieces;
use super::{BOOL, Op, Sort, Term, Terms};
use dashu_int::ops::BitTest;
use smallvec::SmallVec;

impl Terms {
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.bitwise(&Op::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.bitwise(&Op::Or, a, b)
    }

    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        self.bitwise(&Op::Xor, a, b)
    }

    pub fn not(&mut self, a: Term) -> Term {
        if self.sort(a) == BOOL {
            return self.gate(&Op::Xor, &[a, Term::TRUE]);
        }
        let ones = self.bits(self.width(a), -1);
        self.xor(a, ones)
    }

    pub fn all(&mut self, formulas: &[Term]) -> Term {
        self.gate(&Op::And, &[&[Term::TRUE], formulas].concat())
    }

    pub fn any(&mut self, formulas: &[Term]) -> Term {
        self.gate(&Op::Or, &[&[Term::FALSE], formulas].concat())
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let unless = self.not(premise);
        self.or(unless, conclusion)
    }

    /// Whether a formula is kept as the `not` of another.
    pub fn is_negation(&self, formula: Term) -> bool {
        *self.op(formula) == Op::Xor && self.operands(formula).contains(&Term::TRUE)
    }

    /// Copies of one bit.
    pub fn mask(&mut self, bit: Term, width: u32) -> Term {
        assert_eq!(self.sort(bit), BOOL);
        self.join(&vec![bit; width as usize])
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        assert_eq!(self.sort(condition), BOOL);
        let sort = self.same_sort(then, otherwise);
        if condition == Term::TRUE || then == otherwise {
            then
        } else if condition == Term::FALSE {
            otherwise
        } else if self.is_negation(condition) {
            let positive = self.not(condition);
            self.select(positive, otherwise, then)
        } else if let Sort::Bits(_) = sort {
            self.piecewise(then, otherwise, false, |terms, a, b| terms.choose(condition, a, b))
        } else {
            self.choose(condition, then, otherwise)
        }
    }

    pub(super) fn bitwise(&mut self, op: &Op, a: Term, b: Term) -> Term {
        let sort = self.same_sort(a, b);
        if sort == BOOL || self.value(a).is_some() && self.value(b).is_some() {
            return self.gate(op, &[a, b]);
        }
        self.piecewise(a, b, *op != Op::Xor, |terms, a, b| {
            terms.masked(op, a, b).unwrap_or_else(|| terms.gate(op, &[a, b]))
        })
    }

    /// Applies `each` to the bytes of two terms, cut again at the ends of their literals and,
    /// with `cut_runs`, wherever a literal's bits change.
    fn piecewise(
        &mut self,
        a: Term,
        b: Term,
        cut_runs: bool,
        mut each: impl FnMut(&mut Self, Term, Term) -> Term,
    ) -> Term {
        let width = self.width(a);
        let mut cuts: SmallVec<[u32; 16]> = (0..width).step_by(8).chain([width]).collect();
        for term in [a, b] {
            let mut start = 0;
            for piece in self.pieces(term) {
                let length = self.width(piece);
                if let Some(value) = self.value(piece) {
                    cuts.extend([start, start + length]);
                    let changes = |i: &u32| value.bit(*i as usize) != value.bit(*i as usize - 1);
                    if cut_runs {
                        cuts.extend((1..length).filter(changes).map(|i| start + i));
                    }
                }
                start += length;
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        let pairs = self.split(a, &cuts).into_iter().zip(self.split(b, &cuts));
        let parts: Pieces = pairs.map(|(a, b)| each(self, a, b)).collect();
        self.join(&parts)
    }

    /// The bit that a mask is made of.
    pub(super) fn mask_bit(&self, term: Term) -> Option<Term> {
        let bits = self.operands(term);
        let uniform = |bit: &Term| *bit == bits[0] && self.sort(*bit) == BOOL;
        (*self.op(term) == Op::Join && bits.iter().all(uniform)).then(|| bits[0])
    }

    /// Work with masks is selection.
    fn masked(&mut self, op: &Op, a: Term, b: Term) -> Option<Term> {
        for (mask, other) in [(a, b), (b, a)] {
            if let Some(bit) = self.mask_bit(mask)
                && self.mask_bit(other).is_none()
                && (*op != Op::Xor || self.value(other).is_some())
            {
                let [set, clear] = [-1, 0].map(|fill| {
                    let fill = self.bits(self.width(mask), fill);
                    self.gate(op, &[fill, other])
                });
                return Some(self.select(bit, set, clear));
            }
        }
        let (&[bit, a1, a0], &[other_bit, b1, b0]) = (self.operands(a), self.operands(b)) else {
            return None;
        };
        let is_zero = |term| self.small_value(term) == Some(0);
        let disjoint = is_zero(a0) && is_zero(b1) || is_zero(a1) && is_zero(b0);
        let selections = *self.op(a) == Op::Select && *self.op(b) == Op::Select;
        (selections && bit == other_bit && disjoint).then(|| {
            let (set, clear) = (self.gate(op, &[a1, b1]), self.gate(op, &[a0, b0]));
            self.select(bit, set, clear)
        })
    }

    /// Selects, on a condition that is no negation, between terms that need no more splitting.
    fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let arm = |term: Term, index: usize| match (self.op(term), self.operands(term)) {
            (Op::Select, operands) if operands[0] == condition => operands[index],
            _ => term,
        };
        let (then, otherwise, sort) = (arm(then, 1), arm(otherwise, 2), self.sort(then));
        let literals = [then, otherwise].map(|term| self.value(term).is_some());
        if then == otherwise {
            then
        } else if sort == BOOL && literals != [false, false] {
            let unless = self.not(condition);
            match (then, otherwise) {
                (Term::TRUE, _) => self.or(condition, otherwise),
                (Term::FALSE, _) => self.and(unless, otherwise),
                (_, Term::TRUE) => self.or(unless, then),
                _ => self.and(condition, then),
            }
        } else if sort != Sort::Int && literals == [true, true] {
            let pairs = self.lanes(then, 1).into_iter().zip(self.lanes(otherwise, 1));
            let bits: Pieces = pairs.map(|(a, b)| self.choose(condition, a, b)).collect();
            self.join(&bits)
        } else {
            self.node(Op::Select, sort, &[condition, then, otherwise])
        }
    }

    /// One flat, ordered `And`, `Or` or `Xor`, with its literals folded.
    pub(super) fn gate(&mut self, op: &Op, inputs: &[Term]) -> Term {
        let (sort, width) = (self.sort(inputs[0]), self.width(inputs[0]));
        let (mut rest, mut folded) = (Pieces::new(), None);
        for input in inputs {
            assert!(self.sort(*input) == sort && width > 0, "operands of different sorts");
            let nested = self.op(*input) == op;
            for &operand in if nested { self.operands(*input) } else { std::slice::from_ref(input) }
            {
                match (self.value(operand), folded.take(), op) {
                    (None, kept, _) => {
                        rest.push(operand);
                        folded = kept;
                    }
                    (Some(value), None, _) => folded = Some(value.clone()),
                    (Some(value), Some(kept), Op::And) => folded = Some(kept & value),
                    (Some(value), Some(kept), Op::Or) => folded = Some(kept | value),
                    (Some(value), Some(kept), _) => folded = Some(kept ^ value),
                }
            }
        }
        rest.sort_by_key(|term| self.fingerprint(*term));
        let copies = rest.chunk_by(|a, b| a == b);
        let mut rest: Pieces =
            copies.filter(|run| *op != Op::Xor || run.len() % 2 == 1).map(|run| run[0]).collect();
        let neutral = self.bits(width, if *op == Op::And { -1 } else { 0 });
        let folded = folded.map_or(neutral, |value| self.literal(sort, value));
        if *op != Op::Xor {
            let absorbing = self.bits(width, if *op == Op::And { 0 } else { -1 });
            if folded == absorbing || self.has_opposites(&rest) {
                return absorbing;
            }
        }
        if folded != neutral || rest.is_empty() {
            rest.push(folded);
        }
        match rest[..] {
            [only] => only,
            _ => self.node(op.clone(), sort, &rest),
        }
    }

    /// Whether a formula and its negation are both among some ordered terms.
    fn has_opposites(&self, ordered: &[Term]) -> bool {
        ordered.iter().any(|&term| match (self.op(term), self.operands(term)) {
            (Op::Xor, &[opposite, Term::TRUE]) => {
                let key = |term: &Term| self.fingerprint(*term);
                ordered.binary_search_by_key(&key(&opposite), key).is_ok()
            }
            _ => false,
        })
    }
}
