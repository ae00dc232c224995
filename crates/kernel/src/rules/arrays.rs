//! The bytes of arrays.

use crate::{INDEX, Op, Sort, Term, Terms};

pub fn read(terms: &mut Terms, operands: &[Term], inside: bool) -> Option<Vec<Term>> {
    let &[array, index] = operands else { return None };
    if terms.sort(index) != INDEX {
        return None;
    }
    let (offset, count, found) = match (terms.op(array), terms.operands(array)) {
        (Op::Write, &[under, at, count, source]) => {
            let offset = terms.sub(index, at);
            let (holder, place) = if inside { (source, offset) } else { (under, index) };
            (offset, count, terms.byte(holder, place))
        }
        (Op::Array, &[bits]) => {
            let found = match (inside, terms.op(bits)) {
                (false, _) => terms.bits(8, 0),
                (true, Op::Prefix) => terms.byte(terms.operands(bits)[0], index),
                _ => return None,
            };
            (index, terms.bits(64, terms.width(bits) / 8), found)
        }
        _ => return None,
    };
    let (within, byte) = (terms.below(offset, count), terms.byte(array, index));
    Some(vec![if inside { terms.not(within) } else { within }, terms.equal(byte, found)])
}

pub fn window(terms: &mut Terms, operands: &[Term], from: u32, bytes: u32) -> Option<Vec<Term>> {
    let &[bits, index] = operands else { return None };
    let (width, end) = (terms.width(bits), from.checked_add(bytes)?);
    if terms.sort(index) != INDEX || !width.is_multiple_of(8) || bytes == 0 || end > width / 8 {
        return None;
    }
    let (slice, offset) = (terms.slice(bits, 8 * from, 8 * bytes), -i64::from(from));
    let (whole, part) = (terms.array(bits), terms.array(slice));
    let (offset, count) = (terms.add_constant(index, offset), terms.bits(64, bytes));
    let (byte, same) = (terms.byte(whole, index), terms.byte(part, offset));
    let within = terms.below(offset, count);
    Some(vec![terms.not(within), terms.equal(byte, same)])
}

pub fn extensionality(terms: &mut Terms, operands: &[Term]) -> Option<Vec<Term>> {
    let &[a, b] = operands else { return None };
    if terms.sort(a) != Sort::Bytes || terms.sort(b) != Sort::Bytes {
        return None;
    }
    let unused = terms.symbols_end(a).max(terms.symbols_end(b));
    if unused == u32::MAX {
        return None;
    }
    let index = terms.symbol(unused, INDEX);
    let (left, right) = (terms.byte(a, index), terms.byte(b, index));
    let same = terms.equal(left, right);
    let everywhere = terms.forall(index, same)?;
    Some(vec![terms.not(everywhere), terms.equal(a, b)])
}
