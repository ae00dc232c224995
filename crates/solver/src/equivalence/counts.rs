//! The trailing zeros of a word are the leading zeros of its mirror image. The two counts share no
//! step, and most of their bits are zero in every sample, so simulation would only mislead.

use super::Engine;
use super::claims::{Claim, Rewriting};
use super::scope::Scope;
use crate::wiring::{sources, unsliced};
use cycloid_kernel::{Op, Shape, Term, Terms};
use rustc_hash::FxHashMap;

const COUNT_BITS: u32 = 8;
const STEPS: u64 = 25_000_000;

#[derive(Default)]
pub struct Mirrored {
    /// How many terms have been looked at.
    scanned: usize,
    /// Words, by the sum that ends the count of their mirror image's leading zeros.
    words: FxHashMap<Term, Term>,
}

impl Engine<'_> {
    /// Rewrites each count of a mirror image's leading zeros as one of trailing zeros.
    pub(super) fn unmirror_counts(&mut self, scope: &mut Scope, goal: &mut Rewriting) {
        self.find_mirrored();
        if self.state().mirrored.words.is_empty() {
            return;
        }
        let mut inside = self.terms.subterms(&[goal.current], |_| true);
        inside.retain(|term| self.solver.equivalence.mirrored.words.contains_key(term));
        for &sum in &inside {
            if !self.state().merges.contains_key(&sum) {
                self.merge_count(scope, sum);
            }
        }
        // A rewriting does not look into what it puts in, and one count may be of another.
        inside.iter().all(|_| self.simplify_once(scope, goal));
    }

    /// A mirror image is cut up at once, so it is in the table of terms and not in the goal.
    fn find_mirrored(&mut self) {
        let (start, end) = (self.state().mirrored.scanned, self.terms.count());
        let found = Vec::from_iter(self.terms.iter().skip(start).filter(|x| self.descends(*x)));
        for descending in found {
            let ascending = mirror(self.terms, descending);
            for (image, word) in [(descending, ascending), (ascending, descending)] {
                // Only a count that has been made has left its first steps in the table.
                let is_counted = self.terms.shift_right_by(image, 1).index() < end
                    && smear(self.terms, image, 0).index() < end;
                if is_counted {
                    let sum = leading_zeros(self.terms, image);
                    self.state().mirrored.words.insert(sum, word);
                }
            }
        }
        self.state().mirrored.scanned = self.terms.count();
    }

    /// Whether a word has two bits of another in the opposite order.
    fn descends(&self, term: Term) -> bool {
        let are_swapped = |pair: &[Term]| {
            let [(a, a_low), (b, b_low)] = [pair[0], pair[1]].map(|bit| unsliced(self.terms, bit));
            a == b && a_low == b_low + 1 && pair.iter().all(|bit| self.terms.width(*bit) == 1)
        };
        *self.terms.op(term) == Op::Join
            && matches!(self.terms.width(term), 32 | 64)
            && self.terms.is_closed(term)
            && self.terms.operands(term).windows(2).any(are_swapped)
    }

    fn merge_count(&mut self, scope: &mut Scope, sum: Term) -> Option<()> {
        let word = self.state().mirrored.words[&sum];
        let (formula, other) = (counts_agree(self.terms, word), trailing_zeros(self.terms, word));
        let symbol = self.terms.symbol(0, self.terms.sort(word));
        let body = counts_agree(self.terms, symbol);
        let general = self.terms.forall(symbol, body)?;
        // An instance is spelt otherwise if constant bits have cut the word's bytes.
        let claim = match self.terms.instance(general, word)? == formula {
            true => self.instance_by(general, word, Self::by_circuits),
            false => self.by_circuits(formula, word),
        };
        self.trace(format_args!("counts agree: {}", claim.is_some()), word);
        let count = self.terms.slice(other, 0, COUNT_BITS);
        let rest = self.terms.shift_right_by(sum, COUNT_BITS.into());
        let rest = self.terms.resize(rest, self.terms.width(sum) - COUNT_BITS);
        let to = self.terms.join(&[count, rest]);
        self.merge_by_wiring(scope, [sum, to], &[claim?], &[sum, other])
    }

    /// Proves that the counts of a word agree, without looking into the word.
    fn by_circuits(&mut self, formula: Term, word: Term) -> Option<Claim> {
        let frontier = sources(self.terms, &[word]);
        let [minus_one, one] = [-1, 1].map(|value| self.terms.bits(self.terms.width(word), value));
        let less = self.terms.add(word, minus_one);
        let is_flat = *self.terms.op(less) == Op::Sum && !frontier.contains(&less);
        let spellings = Vec::from_iter(is_flat.then(|| vec![less, minus_one, one, word]));
        self.blast(formula, &[], Shape { frontier: &frontier, spellings: &spellings }, STEPS).ok()
    }
}

fn counts_agree(terms: &mut Terms, word: Term) -> Term {
    let image = mirror(terms, word);
    let sums = [leading_zeros(terms, image), trailing_zeros(terms, word)];
    let [leading, trailing] = sums.map(|sum| terms.slice(sum, 0, COUNT_BITS));
    terms.equal(leading, trailing)
}

fn mirror(terms: &mut Terms, word: Term) -> Term {
    let mut bits = terms.lanes(word, 1);
    bits.reverse();
    terms.join(&bits)
}

fn smear(terms: &mut Terms, word: Term, step: u32) -> Term {
    let moved = terms.shift_right_by(word, 1 << step);
    terms.or(word, moved)
}

fn leading_zeros(terms: &mut Terms, word: Term) -> Term {
    let smeared = (0..terms.width(word).ilog2()).fold(word, |word, step| smear(terms, word, step));
    let above = terms.not(smeared);
    ones(terms, above)
}

fn trailing_zeros(terms: &mut Terms, word: Term) -> Term {
    let (flipped, less) = (terms.not(word), terms.add_constant(word, -1));
    let below = terms.and(flipped, less);
    ones(terms, below)
}

/// A sum of ever wider fields, with the number of a word's ones in its low byte.
fn ones(terms: &mut Terms, word: Term) -> Term {
    let width = terms.width(word);
    let fields = |terms: &mut Terms, word, count, divisor: u64| {
        let moved = terms.shift_right_by(word, count);
        let mask = terms.bits(width, u64::MAX / divisor);
        terms.and(moved, mask)
    };
    let fold = |terms: &mut Terms, word, step: u32| {
        let moved = terms.shift_right_by(word, 1 << step);
        terms.add(word, moved)
    };
    let odd = fields(terms, word, 1, 3);
    let pairs = terms.sub(word, odd);
    let [low, high] = [0, 2].map(|count| fields(terms, pairs, count, 5));
    let nibbles = terms.add(low, high);
    let bytes = fold(terms, nibbles, 2);
    let bytes = fields(terms, bytes, 0, 17);
    (3..width.ilog2()).fold(bytes, |sum, step| fold(terms, sum, step))
}
