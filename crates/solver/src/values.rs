//! The values of operations on numbers.

use cycloid_kernel::{Op, Sort, Term, Terms, power_of_two};
use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivEuclid, UnsignedAbs};

/// `None` for what is not such an operation, and for a power, which may be too large to work out.
pub fn operate(terms: &Terms, term: Term, inputs: &[IBig]) -> Option<IBig> {
    let width = terms.width(term) as usize;
    let shift = |count: &IBig| usize::try_from(count).map_or(width, |count| count.min(width));
    let value = match (terms.op(term), inputs) {
        (Op::Slice { low }, [of]) => of >> *low as usize,
        (Op::Join, _) => join(terms, terms.operands(term), inputs).0,
        (Op::And, _) => inputs.iter().fold(IBig::NEG_ONE, |total, input| total & input),
        (Op::Or, _) => inputs.iter().fold(IBig::ZERO, |total, input| total | input),
        (Op::Xor, _) => inputs.iter().fold(IBig::ZERO, |total, input| total ^ input),
        (Op::Sum, [constant, multiples @ ..]) => {
            multiples.chunks(2).fold(constant.clone(), |total, pair| total + &pair[0] * &pair[1])
        }
        (Op::Product, _) => inputs.iter().product(),
        (Op::Quotient, [_, divisor]) if divisor.is_zero() => IBig::ZERO,
        (Op::Quotient, [dividend, divisor]) => dividend.div_euclid(divisor),
        (Op::ShiftLeft, [of, count]) => of << shift(count),
        (Op::ShiftRight, [of, count]) => of >> shift(count),
        (Op::Equal, [a, b]) => (a == b).into(),
        (Op::Below, [a, b]) => (a < b).into(),
        (Op::NonNegative, [of]) => (*of >= IBig::ZERO).into(),
        (Op::Ring(op, ring), [a, b]) => {
            ring.apply(*op, &a.unsigned_abs(), &b.unsigned_abs()).into()
        }
        (Op::Unsigned | Op::Wrap, [of]) => of.clone(),
        _ => return None,
    };
    Some(reduce(terms.sort(term), value))
}

pub fn reduce(sort: Sort, value: IBig) -> IBig {
    match sort {
        Sort::Bits(width) if value < IBig::ZERO || value.bit_len() > width as usize => {
            value & (power_of_two(width) - IBig::ONE)
        }
        _ => value,
    }
}

/// The number nearest zero that wraps to the same.
pub fn nearest(value: &IBig, sort: Sort) -> IBig {
    match sort {
        Sort::Bits(width) if value >> (width as usize - 1) != IBig::ZERO => {
            value - power_of_two(width)
        }
        _ => value.clone(),
    }
}

/// The value and the width. By halves, so that a long join takes no quadratic time.
fn join(terms: &Terms, pieces: &[Term], values: &[IBig]) -> (IBig, usize) {
    if let ([piece], [value]) = (pieces, values) {
        return (value.clone(), terms.width(*piece) as usize);
    }
    let half = pieces.len() / 2;
    let (low, low_width) = join(terms, &pieces[..half], &values[..half]);
    let (high, high_width) = join(terms, &pieces[half..], &values[half..]);
    (low | (high << low_width), low_width + high_width)
}
