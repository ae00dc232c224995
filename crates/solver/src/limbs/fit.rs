//! How well a goal suits this engine.

use super::lemmas;
use super::numerals::{has_numerals, is_numeral};
use crate::definitions::body;
use crate::shapes::has_part;
use cycloid_kernel::{Op, Sort, Term, Terms};

/// A goal about integers with this many operations on words in it suits this engine best.
const MANY_OPERATIONS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Poor,
    Fair,
    Good,
}

pub fn fit(terms: &mut Terms, facts: &[Term], goal: Term) -> Fit {
    if lemmas::extent(terms, goal).is_some() {
        let inside = terms.subterms(&[goal], |_| true);
        let has_words =
            inside.iter().any(|x| terms.origin(*x).is_some() || *terms.op(*x) == Op::Power);
        return if has_words { Fit::Fair } else { Fit::Poor };
    }
    let is_scalar =
        |term| !matches!(terms.op(term), Op::Forall { .. }) && terms.sort(term) != Sort::Bytes;
    let inside = terms.subterms(&[goal], is_scalar);
    let has_integers = inside.iter().any(|term| terms.sort(*term) == Sort::Int);
    let is_defined = |term: &Term| body(terms, *term).is_some();
    if inside.iter().any(|term| is_numeral(terms, *term)) {
        return Fit::Good;
    } else if !inside.is_empty() && facts.iter().any(|fact| has_numerals(terms, *fact)) {
        return Fit::Fair;
    } else if !has_integers && inside.iter().any(is_defined) {
        return Fit::Poor;
    }
    let multiplies = |term: Term| matches!(terms.op(term), Op::Product | Op::Power);
    let is_product = |term: &Term| match body(terms, *term) {
        Some(body) => terms.sort(body) == Sort::Int && has_part(terms, body, multiplies),
        None => multiplies(*term),
    };
    match inside.iter().filter(|term| terms.origin(**term).is_some()).count() {
        MANY_OPERATIONS.. if has_integers => Fit::Good,
        0 if !inside.iter().any(is_product) => Fit::Poor,
        _ => Fit::Fair,
    }
}
