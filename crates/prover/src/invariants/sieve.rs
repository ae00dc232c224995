//! Most guesses are false, and each costs a search. So they are tried with few facts.

use super::guesses::is_plain;
use cycloid_checker::Obligation;
use cycloid_checker::source::Run;
use cycloid_kernel::{Term, Terms};
use cycloid_solver::limbs::has_numerals;
use cycloid_solver::relevance::{facts_for_guess, may_bear_on, weighs_on};
use rustc_hash::FxHashMap;

/// Remembers its answers, since every guess meets the same facts.
#[derive(Default)]
pub struct Sieve {
    is_plain: FxHashMap<Term, bool>,
    has_numerals: FxHashMap<Term, bool>,
}

impl Sieve {
    /// Those of the facts that are worth their cost. `None` if the guess itself is not.
    pub fn for_guess(
        &mut self,
        terms: &Terms,
        run: &Run,
        Obligation { goal, path, .. }: &Obligation,
        mut facts: Vec<Term>,
    ) -> Option<Vec<Term>> {
        let mut has_numerals =
            |x: Term| *self.has_numerals.entry(x).or_insert_with(|| has_numerals(terms, x));
        if facts.iter().any(|fact| has_numerals(*fact)) {
            facts = facts_for_guess(terms, &facts, *goal)?;
        }
        let mut is_plain = |x: Term| *self.is_plain.entry(x).or_insert_with(|| is_plain(terms, x));
        // What is known of counters follows from plain facts.
        if is_plain(*goal) {
            facts.retain(|fact| is_plain(*fact));
        }
        // However long, a test on the way here or a fact about a loop's own values may bound them.
        let may_bound = |fact: &Term| path.0.contains(fact) || is_about_a_loop(terms, run, *fact);
        facts.retain(|fact| {
            may_bear_on(terms, *fact, *goal) && (!weighs_on(terms, *fact, *goal) || may_bound(fact))
        });
        Some(facts)
    }
}

fn is_about_a_loop(terms: &Terms, run: &Run, formula: Term) -> bool {
    let is_carried =
        |term: &Term| run.loops.iter().flat_map(|each| &each.carried).any(|x| x.symbol == *term);
    terms.subterms(&[formula], |_| true).iter().any(is_carried)
}
