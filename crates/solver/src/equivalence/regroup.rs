//! Finds in flat sums and gates the parts that they were made from, where other terms use those too.

use super::State;
use crate::wiring::is_layout;
use cycloid_kernel::{Linear, Op, Term, Terms};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};

/// Parts are looked for among this many terms at the top of a formula.
const MAX_TERMS: usize = 500;
const MAX_SUMS: usize = 24;
/// No more inputs of gates are looked up for one formula.
const MAX_LOOKUPS: usize = 1_000_000;

/// Other operands for some of the flat terms near the top, made of others of those terms.
/// It does not look inside those that are `shared`.
pub fn spellings(
    terms: &mut Terms,
    state: &State,
    formula: Term,
    shared: &FxHashSet<Term>,
) -> FxHashMap<Term, Vec<Term>> {
    let (mut near, mut seen, mut next) = (vec![formula], FxHashSet::default(), 0);
    while next < near.len() && near.len() < MAX_TERMS {
        let term = near[next];
        if !shared.contains(&term) || is_layout(terms, term) {
            near.extend(terms.operands(term).iter().filter(|operand| seen.insert(**operand)));
        }
        next += 1;
    }
    let merged = near.iter().filter_map(|term| state.merged_parts.get(term)).flatten();
    let merged: Vec<Term> =
        merged.copied().filter(|part| seen.insert(*part)).take(MAX_TERMS).collect();
    near.extend(merged);
    let is_sum = |term: &Term| *terms.op(*term) == Op::Sum && terms.width(*term) > 0;
    let mut sums: Vec<Term> = near.iter().copied().filter(is_sum).take(MAX_SUMS).collect();
    near.retain(|term| matches!(terms.op(*term), Op::And | Op::Or | Op::Xor));
    for flat in [&mut sums, &mut near] {
        flat.sort_by_key(|term| std::cmp::Reverse(terms.operands(*term).len()));
    }
    let mut found = FxHashMap::default();
    let is_open = |term: &&Term| !state.merges.contains_key(term);
    for &sum in sums.iter().filter(is_open) {
        let is_older = |part: &Term| *part < sum || *part != sum && state.merges.contains_key(part);
        let is_part = |part: &Term| is_older(part) && terms.sort(*part) == terms.sort(sum);
        let parts: Vec<Term> = sums.iter().copied().filter(is_part).collect();
        found.extend(spell_sum(terms, sum, &parts).map(|operands| (sum, operands)));
    }
    let youngest = |gate: &Term| Some((*gate, *terms.operands(*gate).iter().max()?));
    let (gates, mut lookups) = (Vec::from_iter(near.iter().filter_map(youngest)), MAX_LOOKUPS);
    for &gate in near.iter().filter(is_open) {
        let spelling = spell_gate(terms, state, gate, &gates, &mut lookups);
        found.extend(spelling.map(|operands| (gate, operands)));
    }
    found.retain(|term, operands| {
        terms.build(&terms.op(*term).clone(), terms.sort(*term), operands) == Some(*term)
    });
    found
}

/// `gates` come with their youngest inputs. `None` also if it would take more than the `lookups` that are left.
fn spell_gate(
    terms: &Terms,
    state: &State,
    gate: Term,
    gates: &[(Term, Term)],
    lookups: &mut usize,
) -> Option<Vec<Term>> {
    let mut spend = |count: usize| lookups.checked_sub(count).map(|left| *lookups = left);
    spend(terms.operands(gate).len() + gates.len())?;
    let (mut rest, mut used) = (terms.operands(gate).to_vec(), Vec::new());
    let mut left: FxHashSet<Term> = rest.iter().copied().collect();
    for &(part, youngest) in gates {
        if part == gate || terms.op(part) != terms.op(gate) || !left.contains(&youngest) {
            continue;
        }
        let inputs = terms.operands(part);
        spend(inputs.len())?;
        let missing: Vec<Term> =
            inputs.iter().copied().filter(|input| !left.contains(input)).collect();
        let may_have_cancelled = *terms.op(gate) == Op::Xor && state.merges.contains_key(&part);
        if missing.is_empty() || may_have_cancelled && 2 * missing.len() < inputs.len() {
            spend(rest.len())?;
            inputs.iter().for_each(|input| _ = left.remove(input));
            rest.retain(|input| left.contains(input));
            left.extend(&missing);
            rest.extend(missing);
            used.push(part);
        }
    }
    (!used.is_empty()).then(|| [used, rest].concat())
}

fn spell_sum(terms: &mut Terms, sum: Term, parts: &[Term]) -> Option<Vec<Term>> {
    let (rest, mut used) =
        of_two_parts(terms, sum, parts).unwrap_or_else(|| greedily(terms, sum, parts));
    if used.is_empty() {
        return None;
    }
    let Linear { constant, multiples } = terms.linear(rest);
    used.extend(multiples);
    let sort = terms.sort(sum);
    let mut operands = vec![terms.literal(sort, constant)];
    for (term, factor) in used {
        operands.extend([terms.literal(sort, factor), term]);
    }
    Some(operands)
}

/// What is left of a sum, and the multiples of parts that were taken from it.
type Regrouped = (Term, Vec<(Term, IBig)>);

/// Also where their summands have merged or cancelled.
fn of_two_parts(terms: &mut Terms, sum: Term, parts: &[Term]) -> Option<Regrouped> {
    let size = terms.operands(sum).len();
    for (first, second) in parts.iter().flat_map(|a| parts.iter().map(move |b| (*a, *b))) {
        let (a, b) = (terms.operands(first), terms.operands(second));
        let overlap = a[1..].chunks(2).any(|x| b[1..].chunks(2).any(|y| x[1] == y[1]));
        if first == second || !overlap || a.len() + b.len() < size {
            continue;
        }
        let partial = terms.sub(sum, first);
        for (rest, sign) in [(terms.sub(partial, second), 1), (terms.add(partial, second), -1)] {
            if terms.small_value(rest) == Some(0) {
                return Some((rest, vec![(first, IBig::ONE), (second, sign.into())]));
            }
        }
    }
    None
}

/// Takes each part of which the rest has one multiple of every summand.
fn greedily(terms: &mut Terms, sum: Term, parts: &[Term]) -> Regrouped {
    let (mut rest, mut used) = (sum, Vec::new());
    for &part in parts {
        let (mut left, wanted) = (terms.linear(rest), terms.linear(part));
        let coefficient =
            |term: Term| left.multiples.iter().find(|each| each.0 == term).map(|each| &each.1);
        if wanted.multiples.iter().any(|(term, _)| coefficient(*term).is_none()) {
            continue;
        }
        let unit = wanted.multiples.iter().find(|(_, k)| k.is_one());
        let factors = match unit.and_then(|(term, _)| coefficient(*term)) {
            Some(factor) => vec![factor.clone()],
            None => vec![IBig::ONE, IBig::NEG_ONE],
        };
        let expected = left.multiples.len() - wanted.multiples.len();
        for factor in factors {
            left = terms.linear(rest);
            left.add(&-&factor, wanted.clone());
            let smaller = terms.sum(terms.sort(sum), left);
            if terms.linear(smaller).multiples.len() == expected {
                used.push((part, factor));
                rest = smaller;
                break;
            }
        }
    }
    (rest, used)
}
