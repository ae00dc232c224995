//! Quick questions about what is inside a term. A witness counts as a symbol.

use cycloid_kernel::{Op, Term, Terms};

/// A term with so many operations, not counting slices and reads, is large.
const LARGE: usize = 64;

/// The root and all inside it, operands first.
pub fn parts(terms: &Terms, root: Term) -> Vec<Term> {
    let mut witnesses = Vec::new();
    let mut parts = terms.subterms(&[root], |term| {
        let is_witness = *terms.op(term) == Op::Witness;
        witnesses.extend(is_witness.then_some(term));
        !is_witness
    });
    parts.extend(witnesses);
    parts.sort_unstable();
    parts
}

/// Stops at the first part that passes the test.
pub fn has_part(terms: &Terms, root: Term, mut test: impl FnMut(Term) -> bool) -> bool {
    let mut found = false;
    terms.subterms(&[root], |term| {
        found = found || test(term);
        !found && *terms.op(term) != Op::Witness
    });
    found
}

pub fn is_large(terms: &Terms, root: Term) -> bool {
    let mut count = 0;
    has_part(terms, root, |term| {
        count +=
            usize::from(!matches!(terms.op(term), Op::Slice { .. } | Op::Literal(_) | Op::Byte));
        count >= LARGE
    })
}

/// Whether it is large even without its selections and the arithmetic of its indices. An
/// application brings a definition with it, so it counts for more.
pub fn is_long(terms: &Terms, root: Term) -> bool {
    let mut count = 0;
    terms.subterms(&[root], |term| {
        count += match terms.op(term) {
            Op::Slice { .. } | Op::Literal(_) | Op::Byte | Op::Select => 0,
            Op::Apply(_) if terms.width(term) > 64 => LARGE / 4,
            Op::Apply(_) => LARGE / 8,
            _ => 1,
        };
        count < LARGE && !matches!(terms.op(term), Op::Byte | Op::Witness)
    });
    count >= LARGE
}

/// A formula without its negation, and whether it had none.
pub fn polarity(terms: &mut Terms, formula: Term) -> (Term, bool) {
    if terms.is_negation(formula) { (terms.not(formula), false) } else { (formula, true) }
}

pub fn is_gate(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::And | Op::Or | Op::Xor | Op::Select)
}

/// Whether a term is a gate on more than a truth value.
pub fn is_bitwise(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::And | Op::Or | Op::Xor) && terms.width(term) > 1
}

/// Whether a term rests on the contents of arrays or on gates, and not only on lengths and indices.
pub fn has_data(terms: &Terms, root: Term) -> bool {
    has_part(terms, root, |term| {
        matches!(terms.op(term), Op::Byte | Op::Apply(_)) || is_bitwise(terms, term)
    })
}

/// Whether some function in a term gives more than a word.
pub fn has_wide_results(terms: &Terms, root: Term) -> bool {
    let is_wide_result = |x: &Term| matches!(terms.op(*x), Op::Apply(_)) && terms.width(*x) > 64;
    terms.subterms(&[root], |_| true).iter().any(is_wide_result)
}

pub fn has_gates(terms: &Terms, root: Term) -> bool {
    has_part(terms, root, |term| is_bitwise(terms, term))
}
