//! Resolution, and replacing equals by equals.

use crate::{BOOL, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn resolve(terms: &mut Terms, premises: &[&[Term]], clause: &[Term]) -> Option<Vec<Term>> {
    if clause.iter().any(|formula| terms.sort(*formula) != BOOL) {
        return None;
    }
    let mut denied: FxHashSet<Term> = clause.iter().copied().chain([Term::FALSE]).collect();
    if clause.iter().any(|formula| denied.contains(&terms.not(*formula))) {
        return Some(clause.to_vec());
    }
    for premise in premises {
        let mut open = premise.iter().filter(|formula| !denied.contains(formula));
        match (open.next(), open.next()) {
            (None, _) => return Some(clause.to_vec()),
            (Some(&unit), None) => denied.insert(terms.not(unit)),
            _ => return None,
        };
    }
    None
}

pub fn rewrite(terms: &mut Terms, operands: &[Term]) -> Option<Vec<Term>> {
    let (&term, pairs) = operands.split_first()?;
    let (mut clause, mut replacements) = (Vec::new(), FxHashMap::default());
    for pair in pairs.chunks(2) {
        let &[from, to] = pair else { return None };
        if terms.sort(from) != terms.sort(to) {
            return None;
        }
        replacements.insert(from, to);
        let same = terms.equal(from, to);
        clause.push(terms.not(same));
    }
    let result = rewritten(terms, term, &replacements);
    clause.push(terms.equal(term, result));
    Some(clause)
}

/// What [`Rule::Rewrite`](crate::Rule::Rewrite) makes of a term. A subterm is looked up as it was,
/// and failing that as rebuilt.
pub fn rewritten(terms: &mut Terms, term: Term, replacements: &FxHashMap<Term, Term>) -> Term {
    let replace = |old, new| *replacements.get(&old).or(replacements.get(&new)).unwrap_or(&new);
    terms.transform(term, |_, _| true, replace)
}
