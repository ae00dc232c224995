//! Reads the facts that say that a stretch of one array is a stretch of an older one.

use crate::shapes::{has_data, is_gate};
use cycloid_kernel::{INDEX, Linear, Op, Term, Terms, comparison};

/// Between its ends, `array` has the bytes that `source` has `distance` further on.
#[derive(Clone, Copy)]
pub struct Link {
    pub fact: Term,
    pub array: Term,
    pub ends: [Option<Term>; 2],
    pub source: Term,
    pub distance: Term,
}

/// Only a guess: a quantifier is read whatever its conditions.
pub fn links(terms: &mut Terms, facts: &[Term]) -> Vec<Link> {
    let mut found = Vec::new();
    for &fact in facts {
        let mut quantifiers = Vec::new();
        terms.subterms(&[fact], |term| {
            quantifiers.extend(matches!(terms.op(term), Op::Forall { .. }).then_some(term));
            is_gate(terms, term)
        });
        found.extend(quantifiers.into_iter().filter_map(|forall| link(terms, fact, forall)));
    }
    found
}

fn link(terms: &mut Terms, fact: Term, forall: Term) -> Option<Link> {
    let counter = terms.symbol(terms.symbols_end(forall), INDEX);
    let body = terms.instance(forall, counter)?;
    let (data, guards): (Vec<_>, Vec<_>) =
        alternatives(terms, body).into_iter().partition(|x| has_data(terms, *x));
    let &[claim] = &data[..] else { return None };
    let mut reads = Vec::new();
    let others = terms.subterms(&[claim], |term| {
        reads.extend((*terms.op(term) == Op::Byte).then_some(term));
        *terms.op(term) != Op::Byte
    });
    let is_plain = |x: &Term| matches!(terms.op(*x), Op::And | Op::Equal | Op::Join);
    others.iter().all(is_plain).then_some(())?;
    let mut reads =
        Vec::from_iter(reads.iter().map(|x| (terms.operands(*x)[0], terms.operands(*x)[1])));
    reads.sort_by_cached_key(|(array, index)| {
        (*array, u64::try_from(terms.linear(*index).constant).unwrap_or(0) as i64)
    });
    reads.dedup_by_key(|(array, _)| *array);
    let [(source, from), (mut array, mut to)] = reads[..] else { return None };
    // What a callee's contract says of its output is said of the caller's whole array.
    if let (Op::Write, &[_, at, _, written]) = (terms.op(array), terms.operands(array)) {
        (array, to) = (written, terms.sub(to, at));
    }
    let mut ends = [None; 2];
    for (is_upper, count) in
        Vec::from_iter(guards.into_iter().filter_map(|x| end(terms, x, counter)))
    {
        ends[usize::from(is_upper)] = Some(terms.substitute(to, &[(counter, count)]));
    }
    let distance = terms.sub(from, to);
    let is_even = terms.symbols_end(distance) < terms.symbols_end(counter);
    is_even.then_some(Link { fact, array, ends, source, distance })
}

/// The formulas of which one holds.
fn alternatives(terms: &mut Terms, formula: Term) -> Vec<Term> {
    let opposite = terms.not(formula);
    let parts = match (terms.op(formula), terms.op(opposite)) {
        (Op::Or, _) => terms.operands(formula).to_vec(),
        (_, Op::And) if !has_data(terms, formula) => {
            terms.operands(opposite).to_vec().into_iter().map(|x| terms.not(x)).collect()
        }
        _ => return vec![formula],
    };
    parts.into_iter().flat_map(|part| alternatives(terms, part)).collect()
}

/// Where the counter starts, or else stops, if this says that it is out of range.
fn end(terms: &mut Terms, outside: Term, counter: Term) -> Option<(bool, Term)> {
    let (inside, number) = (terms.not(outside), terms.unsigned(counter));
    let Linear { constant, mut multiples } = comparison(terms, inside)?.value;
    let (_, sign) = multiples.remove(multiples.iter().position(|(term, _)| *term == number)?);
    let rest = terms.sum(cycloid_kernel::Sort::Int, Linear { constant, multiples });
    let (is_upper, end) = match i8::try_from(sign).ok()? {
        1 => (false, terms.neg(rest)),
        -1 => (true, terms.add_constant(rest, 1)),
        _ => return None,
    };
    Some((is_upper, terms.wrap(end, 64)))
}
