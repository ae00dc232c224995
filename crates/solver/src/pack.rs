//! Turns the steps that were taken into a proof that can be stored.

use crate::Solver;
use cycloid_kernel::{Proof, Step, StoredTerm, Term, TermEntry, TermTable, Terms, Theorem};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

impl Solver {
    /// The steps that `wanted` rest on. Whoever replays them must have built `known` first.
    pub fn pack(&self, terms: &Terms, wanted: &[Theorem], known: &[Term]) -> Proof {
        let (mut needed, mut pending) = (BTreeSet::new(), wanted.to_vec());
        while let Some(theorem) = pending.pop() {
            if needed.insert(theorem) {
                pending.extend(&self.step(theorem).premises);
            }
        }
        let places: FxHashMap<Theorem, Theorem> =
            needed.iter().copied().zip((0..).map(Theorem)).collect();
        let steps = || needed.iter().map(|theorem| self.step(*theorem));
        let operands: Vec<Term> = steps().flat_map(|step| step.operands.iter().copied()).collect();
        let (table, stored) = store_terms(terms, &operands, known);
        let mut stored = stored.into_iter();
        let steps = steps().map(|step| Step {
            rule: step.rule.clone(),
            premises: step.premises.iter().map(|premise| places[premise]).collect(),
            operands: stored.by_ref().take(step.operands.len()).collect(),
        });
        Proof { terms: table, steps: steps.collect() }
    }
}

/// A table with each of `wanted` in it, and their places. Subterms of `known` are only named.
pub fn store_terms(terms: &Terms, wanted: &[Term], known: &[Term]) -> (TermTable, Vec<StoredTerm>) {
    let known: FxHashSet<Term> = terms.subterms(known, |_| true).into_iter().collect();
    let mut named = Vec::new();
    let built = terms.subterms(wanted, |term| {
        // A small literal is shorter than its name.
        let is_named = known.contains(&term) && terms.small_value(term).is_none();
        if is_named {
            named.push(term);
        }
        !is_named
    });
    let places: FxHashMap<Term, StoredTerm> =
        named.iter().chain(&built).copied().zip((0..).map(StoredTerm)).collect();
    let place_all = |all: &[Term]| all.iter().map(|term| places[term]).collect();
    let names = named.iter().map(|term| TermEntry::Known(terms.fingerprint(*term).to_le_bytes()));
    let descriptions = built.iter().map(|&term| TermEntry::Built {
        op: terms.op(term).clone(),
        sort: terms.sort(term),
        operands: place_all(terms.operands(term)),
    });
    (TermTable(names.chain(descriptions).collect()), place_all(wanted))
}
