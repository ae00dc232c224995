//! Equality and unsigned order. The parts in which two terms plainly agree are left out.

use super::{BOOL, Op, Sort, Term, Terms, power_of_two};
use dashu_int::IBig;
use rustc_hash::FxHashSet;

impl Terms {
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        let sort = self.same_sort(a, b);
        if a == b {
            return Term::TRUE;
        }
        if sort == Sort::Bytes {
            return self.node(Op::Equal, BOOL, &self.ordered(a, b));
        }
        if [a, b].iter().any(|term| matches!(self.op(*term), Op::Sum)) {
            let difference = self.sub(a, b);
            if let Some(value) = self.value(difference) {
                return if *value == IBig::ZERO { Term::TRUE } else { Term::FALSE };
            }
            if let Some([a, b]) = self.without_shared_summands(a, b) {
                return self.equal(a, b);
            }
        }
        let mut pairs = if sort == Sort::Int { vec![(a, b)] } else { self.aligned_pieces(a, b) };
        pairs.retain(|(a, b)| a != b);
        if pairs.iter().any(|(a, b)| self.value(*a).is_some() && self.value(*b).is_some()) {
            return Term::FALSE;
        }
        let (a, b): (Vec<Term>, Vec<Term>) = pairs.into_iter().unzip();
        if a.is_empty() {
            return Term::TRUE;
        }
        let (a, b) = (self.join(&a), self.join(&b));
        if self.sort(a) != sort {
            // What is left may be sums that share more.
            return self.equal(a, b);
        }
        if sort == BOOL {
            let differ = self.xor(a, b);
            return self.not(differ);
        }
        self.node(Op::Equal, BOOL, &self.ordered(a, b))
    }

    /// Two terms, less the multiples that both have, if there are any.
    fn without_shared_summands(&mut self, a: Term, b: Term) -> Option<[Term; 2]> {
        let sides = [self.linear(a), self.linear(b)];
        let [left, right] =
            sides.each_ref().map(|side| FxHashSet::from_iter(side.multiples.clone()));
        (!left.is_disjoint(&right)).then(|| {
            sides.map(|mut side| {
                side.multiples.retain(|each| !left.contains(each) || !right.contains(each));
                self.sum(self.sort(a), side)
            })
        })
    }

    /// `a < b`, unsigned.
    pub fn below(&mut self, a: Term, b: Term) -> Term {
        assert!(matches!(self.same_sort(a, b), Sort::Bits(_)));
        let mut pairs = self.aligned_pieces(a, b);
        pairs.retain(|(a, b)| a != b);
        let Some(&(top_a, top_b)) = pairs.last() else { return Term::FALSE };
        if let (Some(top_a), Some(top_b)) = (self.value(top_a), self.value(top_b)) {
            return if top_a < top_b { Term::TRUE } else { Term::FALSE };
        }
        let (a, b): (Vec<Term>, Vec<Term>) = pairs.into_iter().unzip();
        let (a, b) = (self.join(&a), self.join(&b));
        let width = self.width(a);
        match (self.value(a).map(|a| a + IBig::ONE), self.value(b)) {
            (_, Some(bound)) if bound.is_zero() => Term::FALSE,
            (_, Some(bound)) if bound.is_one() => self.is_zero(a),
            (Some(next), _) if next == power_of_two(width) => Term::FALSE,
            (Some(next), _) => {
                let next = self.bits(width, next);
                let at_most = self.below(b, next);
                self.not(at_most)
            }
            _ => self.node(Op::Below, BOOL, &[a, b]),
        }
    }

    pub fn is_zero(&mut self, a: Term) -> Term {
        let zero = self.literal(self.sort(a), IBig::ZERO);
        self.equal(a, zero)
    }
}
