//! Slices and joins, which only move bits about.

use cycloid_kernel::{Op, Term, Terms};

pub fn is_layout(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Op::Join | Op::Slice { .. })
}

/// The term that this one is a slice of, or itself, and where it starts.
pub fn unsliced(terms: &Terms, term: Term) -> (Term, u32) {
    match terms.op(term) {
        Op::Slice { low } => (terms.operands(term)[0], *low),
        _ => (term, 0),
    }
}

/// What a term is a slice of, or else itself.
pub fn whole(terms: &Terms, piece: Term) -> Term {
    unsliced(terms, piece).0
}

/// What some words are sliced and joined from, but for constants.
pub fn sources(terms: &Terms, words: &[Term]) -> Vec<Term> {
    let pieces = words.iter().flat_map(|word| terms.pieces(*word));
    pieces.map(|piece| whole(terms, piece)).filter(|x| terms.value(*x).is_none()).collect()
}

/// Where each piece of a join but the first starts.
pub fn seams(terms: &Terms, term: Term) -> Vec<u32> {
    let ends = terms.pieces(term).into_iter().scan(0, |end, piece| {
        *end += terms.width(piece);
        Some(*end)
    });
    ends.filter(|end| *end < terms.width(term)).collect()
}

/// The [`whole`] of a piece, with other bits in that piece's place.
pub fn with_part(terms: &mut Terms, piece: Term, part: Term) -> Term {
    let Op::Slice { low } = *terms.op(piece) else { return part };
    let (all, high) = (whole(terms, piece), low + terms.width(piece));
    let above = terms.width(all) - high;
    let lower = (low > 0).then(|| terms.slice(all, 0, low));
    let upper = (above > 0).then(|| terms.slice(all, high, above));
    let pieces: Vec<Term> = [lower, Some(part), upper].into_iter().flatten().collect();
    terms.join(&pieces)
}
