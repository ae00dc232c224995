//! Lemmas about products and quotients, which are too hard for SAT to find.

use super::Engine;
use super::claims::Claim;
use super::region::Region;
use super::scope::Merge;
use super::sweep::Pass;
use crate::simulate::Simulation;
use crate::wiring::{unsliced, whole};
use cycloid_kernel::{Op, Rule, Shape, Term};
use dashu_int::ops::BitTest;

/// Enough to undo one addition.
const LINEAR_STEPS: u64 = 2_000_000;

impl Engine<'_> {
    /// Links the products of whole words in a region's differences to those of their halves, if
    /// there are products of halves among them too. Says whether it did.
    pub(super) fn link_halves(&mut self, region: &Region) -> bool {
        let mut products: Vec<Term> = region.differences().collect();
        products.retain(|term| *self.terms.op(*term) == Op::Product);
        let (halves, wholes): (Vec<Term>, Vec<Term>) = products.into_iter().partition(|product| {
            let factors = self.terms.operands(*product).to_vec();
            factors.into_iter().all(|factor| {
                let digits = self.terms.without_leading_zeros(factor);
                2 * self.terms.width(digits) <= self.terms.width(factor)
            })
        });
        let links = self.state().links.len();
        for whole in wholes {
            if halves.iter().any(|half| self.terms.sort(*half) == self.terms.sort(whole)) {
                self.link_to_halves(whole);
            }
        }
        self.state().links.len() > links
    }

    /// For a product of 64-bit words: that of their low halves, and the sum of the crossed ones.
    pub(super) fn halves(&mut self, product: Term) -> Option<[Term; 2]> {
        let (Op::Product, &[a, b], 64) =
            (self.terms.op(product), self.terms.operands(product), self.terms.width(product))
        else {
            return None;
        };
        let [a, b] = [a, b].map(|word| self.halves_of(word));
        let [low, left, right] = [(0, 0), (0, 1), (1, 0)].map(|(i, j)| self.terms.mul(a[i], b[j]));
        (low != product && *self.terms.op(low) == Op::Product)
            .then(|| [low, self.terms.add(left, right)])
    }

    pub(super) fn halves_of(&mut self, word: Term) -> [Term; 2] {
        [0, 32].map(|low| {
            let half = self.terms.slice(word, low, 32);
            self.terms.resize(half, 64)
        })
    }

    /// The product of the low halves in terms of the whole one, so that the crossed ones cancel
    /// in whatever sum they have all been flattened into.
    pub(super) fn low_product(&mut self, product: Term) -> Option<Merge> {
        let [low, crossed] = self.halves(product)?;
        let theorem = self.solver.derive(self.terms, Rule::Halves, &[], &[product])?;
        let law = Claim::proved(*self.solver.clause(theorem).first()?, theorem);
        let high = self.terms.shift_left_by(crossed, 32);
        let (total, rest) = (self.terms.add(low, high), self.terms.sub(product, high));
        let [zero, one, minus_one] = [0, 1, -1].map(|value| self.terms.bits(64, value));
        let spellings = [
            vec![total, zero, one, low, one, high],
            vec![rest, zero, one, product, minus_one, high],
        ];
        let shape = Shape { frontier: &[low, product, high], spellings: &spellings };
        let formula = self.terms.equal(low, rest);
        Some(Merge { to: rest, equality: self.blast(formula, &[law], shape, LINEAR_STEPS).ok()? })
    }

    fn link_to_halves(&mut self, product: Term) -> Option<Merge> {
        let theorem = self.solver.derive(self.terms, Rule::Halves, &[], &[product])?;
        let formula = *self.solver.clause(theorem).first()?;
        let to = *self.terms.operands(formula).iter().find(|side| **side != product)?;
        self.state().links.insert(product, Merge { to, equality: Claim::proved(formula, theorem) })
    }

    /// A pair of which one is all the digits of a quotient, extended to be the quotient itself.
    pub(super) fn with_whole_quotient(
        &mut self,
        simulation: &Simulation,
        pair: [Term; 2],
    ) -> Option<[Term; 2]> {
        let is_quotient =
            |(word, low): &(Term, u32)| *low == 0 && *self.terms.op(*word) == Op::Quotient;
        let (quotient, _) =
            pair.map(|side| unsliced(self.terms, side)).into_iter().find(is_quotient)?;
        let (digits, width) = (self.terms.width(pair[0]) as usize, self.terms.width(quotient));
        let fits = |sample| simulation.number(quotient, sample).bit_len() <= digits;
        (0..simulation.samples().len()).all(fits).then(|| {
            pair.map(|side| {
                if whole(self.terms, side) == quotient {
                    quotient
                } else {
                    self.terms.resize(side, width)
                }
            })
        })
    }

    /// Keeps what was proved of slices of two words, if one is a quotient.
    pub(super) fn link_to_quotient(&mut self, words: [Term; 2], equality: Claim) {
        let [from, to] =
            if *self.terms.op(words[0]) == Op::Quotient { [words[1], words[0]] } else { words };
        if *self.terms.op(to) == Op::Quotient && self.conditions(equality).is_empty() {
            self.state().links.entry(from).or_insert(Merge { to, equality });
        }
    }

    /// That the top bits of a quotient by a constant are clear.
    pub(super) fn quotient_bound(&mut self, quotient: Term) -> Option<Claim> {
        let (Op::Quotient, &[_, divisor]) =
            (self.terms.op(quotient), self.terms.operands(quotient))
        else {
            return None;
        };
        let clear = (self.terms.value(divisor)?.bit_len() as u32)
            .checked_sub(1)
            .filter(|clear| *clear > 0)?;
        let top = self.terms.slice(quotient, self.terms.width(quotient).checked_sub(clear)?, clear);
        let formula = self.terms.is_zero(top);
        if !self.state().attempts.contains_key(&formula) {
            let claim = self.for_any_dividend(formula, quotient);
            self.state().attempts.insert(formula, claim.ok_or(Pass::Final));
        }
        self.state().attempts[&formula].ok()
    }
}
