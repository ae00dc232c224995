//! Resolution, gates, and replacing equals by equals.

use crate::{BOOL, Op, Term, Terms};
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
    let mut changed = replacements.clone();
    // Formulas that are equally false may fail for different values, so a witness is left whole.
    let is_open =
        |inner: Term| !replacements.contains_key(&inner) && *terms.op(inner) != Op::Witness;
    for old in terms.subterms(&[term], is_open) {
        let operands = terms.operands(old).iter().map(|x| *changed.get(x).unwrap_or(x));
        let rebuilt = terms.with_operands(old, &operands.collect::<Vec<_>>());
        let new = *replacements.get(&rebuilt).unwrap_or(&rebuilt);
        if new != old {
            changed.insert(old, new);
        }
    }
    *changed.get(&term).unwrap_or(&term)
}

pub fn gate(terms: &mut Terms, operands: &[Term]) -> Option<Vec<Term>> {
    if operands.iter().any(|formula| terms.sort(*formula) != BOOL) {
        return None;
    }
    let (&gate, assumed) = operands.split_first()?;
    let mut clause: Vec<Term> = assumed.iter().map(|formula| terms.not(*formula)).collect();
    let values = assumed.iter().map(|x| (*x, true)).chain(clause.iter().map(|x| (*x, false)));
    let values: FxHashMap<Term, bool> = values.chain([(Term::TRUE, true)]).collect();
    let inputs: Vec<_> = terms.operands(gate).iter().map(|x| values.get(x).copied()).collect();
    let value = match terms.op(gate) {
        Op::And if inputs.contains(&Some(false)) => false,
        Op::Or if inputs.contains(&Some(true)) => true,
        Op::And | Op::Or if !inputs.contains(&None) => *terms.op(gate) == Op::And,
        Op::Xor => inputs.iter().try_fold(false, |parity, input| Some(parity != (*input)?))?,
        Op::Select => inputs[if inputs[0]? { 1 } else { 2 }]?,
        _ => return None,
    };
    clause.push(if value { gate } else { terms.not(gate) });
    Some(clause)
}
