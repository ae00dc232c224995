//! Operations on one word or lane that every machine spells alike.

use cycloid_kernel::{Ring, RingOp, Term, Terms};
use dashu_int::UBig;

pub type Unary = fn(&mut Terms, Term) -> Term;
pub type Binary = fn(&mut Terms, Term, Term) -> Term;

pub const SIGNED: bool = true;
pub const UNSIGNED: bool = false;
pub const HIGH: bool = true;
pub const LOW: bool = false;

pub fn extend(terms: &mut Terms, a: Term, width: u32, signed: bool) -> Term {
    if signed { terms.sign_extend(a, width) } else { terms.resize(a, width) }
}

pub fn half(terms: &mut Terms, a: Term, high: bool) -> Term {
    let width = terms.width(a) / 2;
    terms.slice(a, if high { width } else { 0 }, width)
}

pub fn and_not(terms: &mut Terms, a: Term, b: Term) -> Term {
    let others = terms.not(a);
    terms.and(others, b)
}

pub fn less(terms: &mut Terms, a: Term, b: Term, signed: bool) -> Term {
    if signed { terms.signed_below(a, b) } else { terms.below(a, b) }
}

pub fn equal_mask(terms: &mut Terms, a: Term, b: Term) -> Term {
    let holds = terms.equal(a, b);
    terms.mask(holds, terms.width(a))
}

pub fn above_mask<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let holds = less(terms, b, a, IS_SIGNED);
    terms.mask(holds, terms.width(a))
}

pub fn minimum<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let rising = less(terms, a, b, IS_SIGNED);
    terms.select(rising, a, b)
}

pub fn maximum<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let rising = less(terms, a, b, IS_SIGNED);
    terms.select(rising, b, a)
}

/// The nearest number of `width` bits to a wider, signed one.
pub fn saturate(terms: &mut Terms, wide: Term, width: u32, signed: bool) -> Term {
    let least = if signed { -1i64 << (width - 1) } else { 0 };
    let [least, greatest] =
        [least, least + (1 << width) - 1].map(|k| terms.bits(terms.width(wide), k));
    let raised = maximum::<SIGNED>(terms, wide, least);
    let lowered = minimum::<SIGNED>(terms, raised, greatest);
    terms.slice(lowered, 0, width)
}

/// An operation on both operands at twice their width.
pub fn widened(terms: &mut Terms, operation: Binary, a: Term, b: Term, signed: bool) -> Term {
    let [a, b] = [a, b].map(|word| extend(terms, word, 2 * terms.width(word), signed));
    operation(terms, a, b)
}

pub fn add_saturating<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let sum = widened(terms, Terms::add, a, b, IS_SIGNED);
    saturate(terms, sum, terms.width(a), IS_SIGNED)
}

pub fn sub_saturating<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    let difference = widened(terms, Terms::sub, a, b, IS_SIGNED);
    saturate(terms, difference, terms.width(a), IS_SIGNED)
}

pub fn average(terms: &mut Terms, a: Term, b: Term) -> Term {
    let sum = widened(terms, Terms::add, a, b, UNSIGNED);
    let rounded = terms.add_constant(sum, 1);
    terms.slice(rounded, 1, terms.width(a))
}

pub fn magnitude(terms: &mut Terms, a: Term) -> Term {
    let (negative, negated) = (terms.sign(a), terms.neg(a));
    terms.select(negative, negated, a)
}

pub fn high_product<const IS_SIGNED: bool>(terms: &mut Terms, a: Term, b: Term) -> Term {
    if !IS_SIGNED {
        return terms.wide_product(a, b).1;
    }
    let product = widened(terms, Terms::mul, a, b, IS_SIGNED);
    half(terms, product, HIGH)
}

/// The lane that the low bits of `index` name, of a power of two of them.
pub fn pick(terms: &mut Terms, lanes: &[Term], index: Term) -> Term {
    if let Some(index) = terms.small_value(index) {
        return lanes[index as usize % lanes.len()];
    }
    if let [only] = lanes {
        return *only;
    }
    let (low, high) = lanes.split_at(lanes.len() / 2);
    let upper = terms.slice(index, low.len().ilog2(), 1);
    let (low, high) = (pick(terms, low, index), pick(terms, high, index));
    terms.select(upper, high, low)
}

/// At twice the width.
pub fn carryless(terms: &mut Terms, a: Term, b: Term) -> Term {
    // The product's degree is below that of the modulus, so reducing it changes nothing.
    let modulus = UBig::ONE << (2 * terms.width(a) as usize);
    terms.in_ring(&Ring { binary: true, modulus }, RingOp::Mul, a, b)
}

pub fn map_lanes(
    terms: &mut Terms,
    a: Term,
    lane: u32,
    each: impl Fn(&mut Terms, Term) -> Term,
) -> Term {
    terms.lanewise(lane, a, a, |terms, lane, _| each(terms, lane))
}
