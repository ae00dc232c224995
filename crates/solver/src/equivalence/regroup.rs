//! Finds in a flat sum the partial sums that it was made from, where other terms use them too.

use cycloid_kernel::{Linear, Op, Term, Terms};
use dashu_int::IBig;
use rustc_hash::{FxHashMap, FxHashSet};

/// Sums are looked for among this many terms at the top of a formula.
const MAX_TERMS: usize = 400;
const MAX_SUMS: usize = 24;

/// Other operands for some of the sums near the roots, made of older ones of those sums.
pub fn spellings(terms: &mut Terms, roots: &[Term]) -> FxHashMap<Term, Vec<Term>> {
    let (mut near, mut seen, mut next) = (roots.to_vec(), FxHashSet::default(), 0);
    while next < near.len() && near.len() < MAX_TERMS {
        near.extend(terms.operands(near[next]).iter().filter(|operand| seen.insert(**operand)));
        next += 1;
    }
    near.retain(|term| *terms.op(*term) == Op::Sum && terms.width(*term) > 0);
    near.truncate(MAX_SUMS);
    near.sort_by_key(|sum| std::cmp::Reverse(terms.operands(*sum).len()));
    let spelt = |sum: &Term| {
        let is_part = |part: &Term| part < sum && terms.sort(*part) == terms.sort(*sum);
        let parts: Vec<Term> = near.iter().copied().filter(is_part).collect();
        Some((*sum, spelling(terms, *sum, &parts)?))
    };
    near.iter().filter_map(spelt).collect()
}

fn spelling(terms: &mut Terms, sum: Term, parts: &[Term]) -> Option<Vec<Term>> {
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
    (terms.build(&Op::Sum, sort, &operands) == Some(sum)).then_some(operands)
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
