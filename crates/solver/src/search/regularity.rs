//! Finds one term for all the bytes of an array, so that its indices need not be listed.

use super::patterns::PLACEHOLDER;
use cycloid_kernel::{INDEX, Op, Term, Terms};

/// The most bytes of an array, and terms of a byte, in which a pattern is looked for.
const MAX_BYTES: u32 = 4096;
const MAX_TEMPLATE: usize = 32;

/// A formula that says what a byte of an array of bits is, and the symbol in it for its place.
pub fn regularity(terms: &mut Terms, array: Term) -> Option<(Term, Term)> {
    let bits = terms.operands(array)[0];
    if !(2..=MAX_BYTES).contains(&(terms.width(bits) / 8)) {
        return None;
    }
    let (bytes, place) = (terms.lanes(bits, 8), terms.symbol(PLACEHOLDER, INDEX));
    let template =
        all_alike(terms, &bytes, place).or_else(|| masked_reads(terms, &bytes, place))?;
    let read = terms.byte(array, place);
    Some((terms.equal(read, template), place))
}

/// The array and the index of a byte that is read, or is cut out of an input of a fixed size.
fn as_read(terms: &mut Terms, byte: Term) -> Option<[Term; 2]> {
    match (terms.op(byte).clone(), terms.operands(byte)) {
        (Op::Byte, &[array, index]) => Some([array, index]),
        (Op::Slice { low }, &[whole]) if matches!(terms.op(whole), Op::Symbol(_)) => {
            let is_aligned = (low | terms.width(whole)).is_multiple_of(8);
            is_aligned.then(|| [terms.array(whole), terms.bits(64, low / 8)])
        }
        _ => None,
    }
}

/// The read that is so far past another.
fn moved(terms: &mut Terms, [array, index]: [Term; 2], distance: Term) -> Term {
    let index = terms.add(index, distance);
    terms.byte(array, index)
}

/// Each byte is made as the first is, from reads that move along with it.
fn all_alike(terms: &mut Terms, bytes: &[Term], place: Term) -> Option<Term> {
    let (mut reads, mut scanned) = (Vec::new(), 0);
    terms.subterms(&bytes[..1], |term| {
        let is_read = *terms.op(term) == Op::Byte;
        reads.extend(is_read.then_some(term));
        scanned += 1;
        !is_read && scanned < MAX_TEMPLATE
    });
    if scanned >= MAX_TEMPLATE {
        return None;
    }
    let moving = |read: Term| as_read(terms, read).map(|x| (read, moved(terms, x, place)));
    let replacements: Vec<_> = reads.into_iter().filter_map(moving).collect();
    let template = terms.substitute(bytes[0], &replacements);
    let is_regular = bytes.iter().zip(0u32..).all(|(byte, number)| {
        let number = terms.bits(64, number);
        terms.substitute(template, &[(place, number)]) == *byte
    });
    is_regular.then_some(template)
}

/// Each byte is the exclusive or of a read that moves along with it, and a byte of another array.
fn masked_reads(terms: &mut Terms, bytes: &[Term], place: Term) -> Option<Term> {
    let inputs = terms.operands(bytes[0]).to_vec();
    inputs.into_iter().find_map(|first| {
        let first = as_read(terms, first)?;
        let masks = bytes.iter().zip(0u32..).map(|(&byte, number)| {
            let number = terms.bits(64, number);
            let read = moved(terms, first, number);
            let is_masked = *terms.op(byte) == Op::Xor && terms.operands(byte).contains(&read);
            is_masked.then(|| terms.xor(byte, read))
        });
        let masks: Vec<Term> = masks.collect::<Option<_>>()?;
        let joined = terms.join(&masks);
        let array = terms.array(joined);
        let (mask, read) = (terms.byte(array, place), moved(terms, first, place));
        Some(terms.xor(read, mask))
    })
}
