//! Quotients by constants, and the products with reciprocals that have the same digits.
//!
//! Each of those words is merged with a join that shows its digits, so that whatever slices are
//! taken of them become the same terms.

use super::Engine;
use super::claims::Claim;
use super::scope::Scope;
use crate::wiring::whole;
use cycloid_kernel::{Op, Shape, Term, Terms, power_of_two};
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashMap;

const PRODUCT_WIDTHS: [u32; 3] = [32, 64, 128];
/// Enough for a query that only moves bits about.
const WIRING_STEPS: u64 = 400_000;

/// A way to divide: multiply by `factor` in `width` bits, and drop `shift` bits.
struct Reciprocal {
    factor: IBig,
    width: u32,
    shift: u32,
    /// Whether the factor has a further bit, just above half the width.
    is_long: bool,
}

impl Reciprocal {
    /// `None` unless the factor's error is too small to show for dividends of this many bits.
    fn new(factor: &IBig, width: u32, is_long: bool, divisor: &IBig, bits: u32) -> Option<Self> {
        let total = (factor + power_of_two(width / 2) * IBig::from(is_long)) * divisor;
        let shift = (total.bit_len() as u32).checked_sub(1)?;
        let error = total - power_of_two(shift);
        let fits = if is_long { shift > width / 2 && bits <= width / 2 } else { shift < width };
        (fits && error * (power_of_two(bits) - IBig::ONE) < power_of_two(shift))
            .then(|| Reciprocal { factor: factor.clone(), width, shift, is_long })
    }

    /// The word that has the quotient at its top, and where that starts.
    fn apply(&self, terms: &mut Terms, dividend: Term) -> (Term, u32) {
        let (wide, half) = (terms.resize(dividend, self.width), self.width / 2);
        let product = terms.scale(wide, &self.factor);
        if !self.is_long {
            return (product, self.shift);
        }
        let (word, high) = (terms.resize(dividend, half), terms.slice(product, half, half));
        let gap = terms.sub(word, high);
        let halved = terms.shift_right_by(gap, 1);
        (terms.add(halved, high), self.shift - half - 1)
    }
}

impl Engine<'_> {
    /// Makes the merges for all that is in some formulas, from the leaves up. False if they
    /// have no quotient.
    pub(super) fn merge_divisions(&mut self, scope: &mut Scope, formulas: &[Term]) -> bool {
        let mut inside = self.terms.subterms(formulas, |_| true);
        if !inside.iter().any(|term| self.division(*term).is_some()) {
            return false;
        }
        inside.retain(|term| self.is_mergeable(*term));
        let mut images = FxHashMap::default();
        for old in inside {
            let rebuilt = self.rebuilt(old, &images);
            self.merge_division(scope, rebuilt);
            images.insert(old, self.image(scope, old, rebuilt).unwrap_or(rebuilt));
        }
        true
    }

    /// Merges a quotient, or the word that a product with a reciprocal leads to.
    pub(super) fn merge_division(&mut self, scope: &mut Scope, term: Term) {
        self.merge_quotient(scope, term);
        self.merge_reciprocal(scope, term);
    }

    /// The dividend and divisor of a quotient of words by a constant.
    fn division(&self, term: Term) -> Option<(Term, IBig)> {
        match (self.terms.op(term), self.terms.operands(term)) {
            (Op::Quotient, &[dividend, divisor]) if self.terms.width(term) > 0 => {
                Some((dividend, self.terms.value(divisor)?.clone()))
            }
            _ => None,
        }
    }

    /// Shows the leading zeros of a quotient, and notes what a product with its dividend would have.
    fn merge_quotient(&mut self, scope: &mut Scope, quotient: Term) -> Option<()> {
        let (dividend, divisor) = self.division(quotient)?;
        let bits = self.terms.width(quotient);
        if self.state().merges.contains_key(&quotient) {
            return None;
        }
        let mut older = Vec::new();
        for width in PRODUCT_WIDTHS.into_iter().filter(|width| *width > bits) {
            let wide = self.terms.resize(dividend, width);
            if let [(summand, factor)] = &self.terms.linear(wide).multiples[..] {
                let known = self.state().quotients.entry(*summand).or_default();
                known.insert((quotient, factor.clone()));
                let products = self.state().multiples.get(summand).cloned().unwrap_or_default();
                older.extend(
                    products.into_iter().filter_map(|x| self.reciprocal(x, quotient, factor)),
                );
            }
        }
        if older.iter().any(|way| self.merge_with_older(scope, quotient, way).is_some()) {
            return Some(());
        }
        let digits = ((power_of_two(bits) - IBig::ONE) / &divisor).bit_len().max(1) as u32;
        let shown = |terms: &mut Terms, quotient: Term| {
            let digits = terms.slice(quotient, 0, digits);
            terms.resize(digits, bits)
        };
        let claim = self.for_any(dividend, |terms, dividend| {
            let quotient = divided(terms, dividend, &divisor);
            let to = shown(terms, quotient);
            terms.equal(quotient, to)
        })?;
        let to = shown(self.terms, quotient);
        (self.terms.equal(quotient, to) == claim.formula).then(|| {
            self.add_merge(scope, quotient, to, claim);
            self.state().shown.insert(quotient);
        })
    }

    /// If a term multiplies a known dividend by a reciprocal, merges the word that it leads to.
    fn merge_reciprocal(&mut self, scope: &mut Scope, product: Term) -> Option<()> {
        let (Op::Sum, &[_, _, summand]) = (self.terms.op(product), self.terms.operands(product))
        else {
            return None;
        };
        self.state().multiples.entry(summand).or_default().insert(product);
        for (quotient, scale) in self.state().quotients.get(&summand)?.clone() {
            if let Some(way) = self.reciprocal(product, quotient, &scale) {
                self.merge_digits(scope, quotient, &way);
            }
        }
        Some(())
    }

    /// How a multiple of a term gives a quotient whose dividend has `scale` times that term.
    fn reciprocal(&self, product: Term, quotient: Term, scale: &IBig) -> Option<Reciprocal> {
        let factor = self.terms.value(self.terms.operands(product)[1])? / scale;
        let [width, bits] = [product, quotient].map(|term| self.terms.width(term));
        let (_, divisor) = self.division(quotient)?;
        [false, true]
            .into_iter()
            .find_map(|long| Reciprocal::new(&factor, width, long, &divisor, bits))
    }

    /// The word that has a quotient at its top, where that starts, and the equation that says so.
    fn digits(&mut self, quotient: Term, way: &Reciprocal) -> Option<(Term, u32, Claim)> {
        let (dividend, divisor) = self.division(quotient)?;
        let (word, low) = way.apply(self.terms, dividend);
        let room = self.terms.width(word).checked_sub(low).filter(|room| *room > 0 && low > 0)?;
        if self.state().merges.contains_key(&word) || *self.terms.op(word) != Op::Sum {
            return None;
        }
        let common = room.max(self.terms.width(quotient));
        let same = self.for_any(dividend, |terms, dividend| {
            let (word, _) = way.apply(terms, dividend);
            let sides = [terms.slice(word, low, room), divided(terms, dividend, &divisor)];
            let [top, quotient] = sides.map(|side| terms.resize(side, common));
            terms.equal(top, quotient)
        })?;
        Some((word, low, same))
    }

    /// Where the product came first, it is the quotient that gives way.
    fn merge_with_older(
        &mut self,
        scope: &mut Scope,
        quotient: Term,
        way: &Reciprocal,
    ) -> Option<()> {
        let (word, low, same) = self.digits(quotient, way)?;
        let top = self.terms.shift_right_by(word, low.into());
        let to = self.terms.resize(top, self.terms.width(quotient));
        self.merge_by_wiring(scope, [quotient, to], &[same], &[word, quotient])
    }

    fn merge_digits(&mut self, scope: &mut Scope, quotient: Term, way: &Reciprocal) -> Option<()> {
        let shown = *self.state().merges.get(&quotient)?;
        if whole(self.terms, self.terms.pieces(shown.to)[0]) != quotient {
            return None;
        }
        let (word, low, same) = self.digits(quotient, way)?;
        let room = self.terms.width(word) - low;
        let parts = [self.terms.slice(word, 0, low), self.terms.resize(shown.to, room)];
        let to = self.terms.join(&parts);
        self.merge_by_wiring(scope, [word, to], &[same, shown.equality], &[word, quotient])?;
        self.state().shown.insert(word);
        Some(())
    }

    pub(super) fn merge_by_wiring(
        &mut self,
        scope: &mut Scope,
        [from, to]: [Term; 2],
        claims: &[Claim],
        frontier: &[Term],
    ) -> Option<()> {
        let (formula, shape) = (self.terms.equal(from, to), Shape { frontier, spellings: &[] });
        let claim = self.blast(formula, claims, shape, WIRING_STEPS).ok()?;
        self.add_merge(scope, from, to, claim);
        Some(())
    }
}

fn divided(terms: &mut Terms, dividend: Term, divisor: &IBig) -> Term {
    let divisor = terms.literal(terms.sort(dividend), divisor.clone());
    terms.quotient(dividend, divisor)
}
