//! What instructions do to one word or lane. A count that is an immediate has the lane's width.

pub use crate::lanes::*;
use cycloid_kernel::{Term, Terms};

pub fn same(_: &mut Terms, a: Term) -> Term {
    a
}

pub fn clear(terms: &mut Terms, a: Term, b: Term) -> Term {
    and_not(terms, b, a)
}

pub fn or_not(terms: &mut Terms, a: Term, b: Term) -> Term {
    let others = terms.not(b);
    terms.or(a, others)
}

pub fn xor_not(terms: &mut Terms, a: Term, b: Term) -> Term {
    let others = terms.not(b);
    terms.xor(a, others)
}

/// `set` where the mask has ones, and `otherwise` elsewhere.
pub fn blend(terms: &mut Terms, mask: Term, set: Term, otherwise: Term) -> Term {
    let (set, otherwise) = (terms.and(mask, set), and_not(terms, mask, otherwise));
    terms.or(set, otherwise)
}

pub fn at_least_mask<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let below = less(terms, a, b, IS_SIGNED);
    let holds = terms.not(below);
    terms.mask(holds, terms.width(a))
}

pub fn overlap_mask(terms: &mut Terms, a: Term, b: Term) -> Term {
    let shared = terms.and(a, b);
    let none = terms.is_zero(shared);
    let holds = terms.not(none);
    terms.mask(holds, terms.width(a))
}

/// Truncated. As with `Terms::quotient`, a divisor of zero gives zero.
pub fn signed_quotient(terms: &mut Terms, a: Term, b: Term) -> Term {
    let [size_a, size_b] = [a, b].map(|word| magnitude(terms, word));
    let [sign_a, sign_b] = [a, b].map(|word| terms.sign(word));
    let (size, negative) = (terms.quotient(size_a, size_b), terms.xor(sign_a, sign_b));
    let negated = terms.neg(size);
    terms.select(negative, negated, size)
}

pub fn reverse_bits(terms: &mut Terms, a: Term) -> Term {
    let mut bits = terms.lanes(a, 1);
    bits.reverse();
    terms.join(&bits)
}

/// Spelt as the source's `count_ones` is: by sums of ever wider fields.
pub fn count_ones(terms: &mut Terms, a: Term) -> Term {
    let width = terms.width(a);
    let masked = |terms: &mut Terms, word, count, divisor: u64| {
        let (moved, mask) =
            (terms.shift_right_by(word, count), terms.bits(width, u64::MAX / divisor));
        terms.and(moved, mask)
    };
    let fold = |terms: &mut Terms, word, count| {
        let moved = terms.shift_right_by(word, count);
        terms.add(word, moved)
    };
    let odd = masked(terms, a, 1, 3);
    let pairs = terms.sub(a, odd);
    let (low, high) = (masked(terms, pairs, 0, 5), masked(terms, pairs, 2, 5));
    let nibbles = terms.add(low, high);
    let bytes = fold(terms, nibbles, 4);
    let bytes = masked(terms, bytes, 0, 17);
    let sum = (3..width.ilog2()).fold(bytes, |sum, step| fold(terms, sum, 1 << step));
    let count = terms.slice(sum, 0, 8);
    terms.resize(count, width)
}

pub fn leading_zeros(terms: &mut Terms, a: Term) -> Term {
    let smeared = (0..terms.width(a).ilog2()).fold(a, |word, step| {
        let moved = terms.shift_right_by(word, 1 << step);
        terms.or(word, moved)
    });
    let above = terms.not(smeared);
    count_ones(terms, above)
}

fn number(terms: &Terms, count: Term) -> u32 {
    terms.small_value(count).expect("an immediate") as u32
}

/// `a` shifted left, with the bits of `old` in the gap.
pub fn insert_left(terms: &mut Terms, old: Term, a: Term, count: Term) -> Term {
    let count = number(terms, count);
    let kept = terms.slice(a, 0, terms.width(a) - count);
    super::step::replace(terms, old, count, kept)
}

pub fn insert_right(terms: &mut Terms, old: Term, a: Term, count: Term) -> Term {
    let (count, width) = (number(terms, count), terms.width(a));
    if count == width {
        return old;
    }
    let kept = terms.slice(a, count, width - count);
    super::step::replace(terms, old, 0, kept)
}

pub fn shift_rounding<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, count: Term) -> Term {
    let (count, width) = (number(terms, count), terms.width(a));
    let wide = extend(terms, a, 2 * width, IS_SIGNED);
    let rounded = terms.add_constant(wide, 1u64 << (count - 1));
    terms.slice(rounded, count, width)
}

/// Left by the signed number in the count's low byte.
pub fn shift_either_way<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, count: Term) -> Term {
    let count = terms.slice(count, 0, 8);
    let (negative, opposite) = (terms.sign(count), terms.neg(count));
    let shift_right = if IS_SIGNED { Terms::shift_right_signed } else { Terms::shift_right };
    let (right, left) = (shift_right(terms, a, opposite), terms.shift_left(a, count));
    terms.select(negative, right, left)
}

/// Half the result of an operation that does not overflow.
pub fn halved(terms: &mut Terms, operation: Binary, a: Term, b: Term, signed: bool) -> Term {
    let whole = widened(terms, operation, a, b, signed);
    terms.slice(whole, 1, terms.width(a))
}

pub fn high_half_of(terms: &mut Terms, operation: Binary, a: Term, b: Term) -> Term {
    let whole = operation(terms, a, b);
    half(terms, whole, HIGH)
}

/// The high half of twice the signed product, saturated.
pub fn doubled_product<const ROUNDS: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let (width, product) = (terms.width(a), widened(terms, Terms::mul, a, b, SIGNED));
    let rounded = terms.add_constant(product, u64::from(ROUNDS) << (width - 2));
    let high = terms.slice(rounded, width - 1, width + 1);
    saturate(terms, high, width, SIGNED)
}

/// Of two lanes that have been widened already.
pub fn carryless_long(terms: &mut Terms, a: Term, b: Term) -> Term {
    let [a, b] = [a, b].map(|lane| half(terms, lane, LOW));
    carryless(terms, a, b)
}
