//! How the body of a `forall` uses its variable, and so which instances bear on which terms.

use crate::values::nearest;
use cycloid_kernel::{Linear, Op, Sort, Term, Terms};
use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid, RemEuclid};
use rustc_hash::FxHashSet;

/// Stands for the bound variable. No program has so many symbols.
pub const PLACEHOLDER: u32 = u32::MAX - 1;

/// What the body of a `forall` does with its variable.
#[derive(Default)]
pub struct Patterns {
    pub uses: Vec<Use>,
    /// Integers that the variable is said to be at least, and to be less than.
    pub starts: Vec<Term>,
    pub ends: Vec<Term>,
}

/// An operand of a read or an application that is `stride * variable + offset`.
pub struct Use {
    user: Term,
    place: usize,
    stride: IBig,
    offset: Term,
}

pub fn find_patterns(terms: &mut Terms, forall: Term) -> Option<Patterns> {
    let Op::Forall { over, .. } = *terms.op(forall) else { return None };
    let variable = terms.symbol(PLACEHOLDER, over);
    let body = terms.instance(forall, variable)?;
    let depends = |terms: &Terms, term: Term| terms.symbols_end(term) > PLACEHOLDER;
    let mut patterns = Patterns::default();
    for user in terms.subterms(&[body], |term| depends(terms, term)) {
        if !matches!(terms.op(user), Op::Byte | Op::Apply(_) | Op::NonNegative) {
            continue;
        }
        for (place, operand) in terms.operands(user).to_vec().into_iter().enumerate() {
            let Some((stride, offset)) = as_multiple(terms, operand, variable) else { continue };
            if *terms.op(user) != Op::NonNegative {
                patterns.uses.push(Use { user, place, stride, offset });
            } else if stride.is_one() {
                let bound = terms.neg(offset);
                patterns.note_bound(terms, body, user, bound, true);
            } else if stride == IBig::NEG_ONE {
                let bound = terms.add_constant(offset, 1);
                patterns.note_bound(terms, body, user, bound, false);
            }
        }
    }
    Some(patterns)
}

impl Patterns {
    /// `comparison` says that the variable is at least `bound`, or else that it is less.
    fn note_bound(
        &mut self,
        terms: &mut Terms,
        body: Term,
        comparison: Term,
        bound: Term,
        at_least: bool,
    ) {
        let denial = terms.not(comparison);
        let mut guards = terms.operands(body).to_vec();
        guards.push(body);
        for guard in guards {
            let outside = terms.not(guard);
            let is_all = *terms.op(outside) == Op::And;
            let inside =
                if is_all { terms.operands(outside) } else { std::slice::from_ref(&outside) };
            for (formula, is_start) in [(comparison, at_least), (denial, !at_least)] {
                if inside.contains(&formula) {
                    if is_start { &mut self.starts } else { &mut self.ends }.push(bound);
                }
            }
        }
    }
}

/// A term as `stride * variable + offset`, whatever the variable was converted to.
fn as_multiple(terms: &mut Terms, term: Term, variable: Term) -> Option<(IBig, Term)> {
    let sort = terms.sort(term);
    if sort == Sort::Bytes || terms.symbols_end(term) <= PLACEHOLDER {
        return None;
    }
    let Linear { constant, multiples } = terms.linear(term);
    let (own, others): (Vec<_>, Vec<_>) =
        multiples.into_iter().partition(|(summand, _)| terms.symbols_end(*summand) > PLACEHOLDER);
    let [(summand, stride)] = &own[..] else { return None };
    let mut inner = *summand;
    while inner != variable {
        let operands = terms.operands(inner);
        inner = match terms.op(inner) {
            Op::Unsigned | Op::Wrap | Op::Slice { low: 0 } => operands[0],
            Op::Join if operands.len() == 2 && terms.small_value(operands[1]) == Some(0) => {
                operands[0]
            }
            _ => return None,
        };
    }
    let offset = terms.sum(sort, Linear { constant, multiples: others });
    terms.is_closed(offset).then(|| (nearest(stride, sort), offset))
}

/// The value of the variable at which a pattern has the operand that a ground term has.
pub fn solve_for_variable(
    terms: &mut Terms,
    forall: Term,
    pattern: &Use,
    ground: Term,
) -> Option<Term> {
    let Op::Forall { over, .. } = *terms.op(forall) else { return None };
    if terms.op(pattern.user) != terms.op(ground)
        || *terms.op(ground) == Op::Byte
            && !is_made_from(terms, terms.operands(pattern.user)[0], terms.operands(ground)[0])
    {
        return None;
    }
    // Every byte of an element leads to the same instance: count from the element's edge.
    let (sort, stride) = (terms.sort(pattern.offset), &pattern.stride.clone().abs());
    let within = nearest(&terms.linear(pattern.offset).constant, sort).rem_euclid(stride);
    let start = terms.add_constant(pattern.offset, -IBig::from(within));
    let mut distance = terms.sub(terms.operands(ground)[pattern.place], start);
    if pattern.stride < IBig::ZERO {
        let last = terms.literal(sort, stride - IBig::ONE);
        distance = terms.sub(last, distance);
    }
    let Linear { constant, multiples } = terms.linear(distance);
    let quotient = if multiples.iter().all(|(_, k)| (nearest(k, sort) % stride).is_zero()) {
        let multiples =
            multiples.into_iter().map(|(x, k)| (x, nearest(&k, sort) / stride)).collect();
        terms.sum(sort, Linear { constant: nearest(&constant, sort).div_euclid(stride), multiples })
    } else {
        let stride = terms.literal(sort, stride.clone());
        terms.quotient(distance, stride)
    };
    convert(terms, quotient, over)
}

/// Whether an array is another, or that one with some writes.
fn is_made_from(terms: &Terms, array: Term, origin: Term) -> bool {
    let (mut pending, mut seen) = (vec![array], FxHashSet::default());
    while let Some(part) = pending.pop() {
        match (terms.op(part), terms.operands(part)) {
            _ if !seen.insert(part) => {}
            (Op::Write, &[under, ..]) => pending.push(under),
            (Op::Select, &[_, then, otherwise]) => pending.extend([then, otherwise]),
            _ => {}
        }
    }
    seen.contains(&origin)
}

pub fn convert(terms: &mut Terms, value: Term, sort: Sort) -> Option<Term> {
    match (terms.sort(value), sort) {
        (Sort::Bytes, _) | (_, Sort::Bytes) => None,
        (Sort::Int, Sort::Int) => Some(value),
        (Sort::Int, Sort::Bits(width)) => Some(terms.wrap(value, width)),
        (Sort::Bits(_), Sort::Int) => Some(terms.unsigned(value)),
        (Sort::Bits(_), Sort::Bits(width)) => Some(terms.resize(value, width)),
    }
}
