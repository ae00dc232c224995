//! Which facts are worth their cost for a goal.

use crate::definitions::is_uninterpreted;
use crate::equivalence;
use crate::shapes::{has_data, has_wide_results, is_large};
use cycloid_kernel::{Op, Term, Terms};

/// The facts that are about lengths and indices alone.
pub fn about_lengths(terms: &Terms, facts: &[Term]) -> Vec<Term> {
    facts.iter().copied().filter(|fact| !has_data(terms, *fact)).collect()
}

/// Whether a goal speaks of an opaque function, so that only what its author states can prove it.
pub fn is_abstract(terms: &Terms, goal: Term) -> bool {
    terms.subterms(&[goal], |_| true).into_iter().any(|term| is_uninterpreted(terms, term))
}

/// Whether a fact is worth its cost where a goal is only a guess.
pub fn may_bear_on(terms: &Terms, fact: Term, goal: Term) -> bool {
    if !has_data(terms, goal) {
        return !has_wide_results(terms, fact);
    }
    equivalence::is_about_records(terms, goal) || !equivalence::is_about_records(terms, fact)
}

/// Whether a fact is a long computation on data, which would slow a goal about lengths down.
pub fn weighs_on(terms: &Terms, fact: Term, goal: Term) -> bool {
    !has_data(terms, goal) && has_data(terms, fact) && is_large(terms, fact)
}

/// Where arrays stand for numbers, only lengths and frames are guessed, and without the algebra.
pub fn facts_for_guess(terms: &Terms, facts: &[Term], goal: Term) -> Option<Vec<Term>> {
    let is_algebra = |root: Term| {
        let inside = terms.subterms(&[root], |_| true);
        inside.iter().any(|term| matches!(terms.op(*term), Op::Apply(_) | Op::Power))
    };
    let is_frame = matches!(terms.op(goal), Op::Forall { .. });
    let bears = |x: &Term| {
        if is_frame {
            !crate::limbs::has_numerals(terms, *x)
        } else {
            !has_data(terms, *x) && !is_algebra(*x)
        }
    };
    (is_frame || bears(&goal)).then(|| facts.iter().copied().filter(bears).collect())
}
