//! Goals that say that two computations on words agree, by way of functions. Those are for the
//! equivalence engine: by their shape, or else with the long definitions written out.

use crate::definitions::{applied_body, applied_requires, body, recurses};
use crate::rings::has_conversions;
use crate::shapes::{has_data, has_gates, has_wide_results, is_long};
use crate::{Effort, Solver, equivalence, tables};
use cycloid_kernel::{Op, Rule, Sort, Term, Terms, Theorem};

const MAX_UNFOLDED: usize = 64;

/// A clause of `goal` and the negations of some of `facts`, if it is such a goal and holds.
pub fn prove(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    if !has_data(terms, goal) {
        return without_data(solver, terms, facts, goal);
    }
    if let Some(theorem) = tables::prove(solver, terms, facts, goal) {
        return Some(theorem);
    }
    if has_ring_operations(terms, goal) && has_conversions(terms, goal) {
        return by_algebra(solver, terms, facts, goal);
    }
    let is_word = |term: &Term| {
        terms.sort(*term) != Sort::Int && !matches!(terms.op(*term), Op::Forall { .. })
    };
    let outside_reads =
        terms.subterms(&[goal], |x| !matches!(terms.op(x), Op::Byte | Op::Apply(_)));
    let is_quantified = matches!(terms.op(goal), Op::Forall { .. });
    if is_computation(terms, goal)
        && outside_reads.iter().all(is_word)
        && !solver.has_rings(terms, goal)
    {
        by_writing_out(solver, terms, facts, goal)
    } else if !is_quantified && has_wide_results(terms, goal) {
        // Layered specifications often match with few of their definitions, or none.
        let by_congruence = solver.prove_briefly(terms, facts, goal);
        by_congruence.or_else(|| equivalence::prove_by_shape(solver, terms, facts, goal))
    } else {
        None
    }
}

/// Algebra seldom needs to know how bits make an element, and looking at those is dear.
fn by_algebra(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    solver.memory.rings.folds_conversions = true;
    let theorem = solver.prove(terms, facts, goal, Effort::Moderate).ok();
    solver.memory.rings.folds_conversions = false;
    theorem
}

/// What is known of wide results seldom bears on lengths, and slows arithmetic down.
fn without_data(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    let numbers =
        Vec::from_iter(facts.iter().copied().filter(|fact| !has_wide_results(terms, *fact)));
    (numbers.len() < facts.len())
        .then(|| solver.prove(terms, &numbers, goal, Effort::Moderate).ok())?
}

fn has_ring_operations(terms: &Terms, root: Term) -> bool {
    terms.subterms(&[root], |_| true).iter().any(|x| terms.ring_of(*x).is_some())
}

fn by_writing_out(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
) -> Option<Theorem> {
    let (mut steps, mut definitions, mut roots) = (Vec::new(), Vec::new(), vec![goal]);
    while let Some(root) = roots.pop().filter(|_| definitions.len() < MAX_UNFOLDED) {
        for application in terms.subterms(&[root], |_| true) {
            if is_long_definition(terms, application)
                && definitions.iter().all(|(x, _)| *x != application)
            {
                let body = unfold(solver, terms, facts, application, &mut steps)?;
                definitions.push((application, body));
                roots.push(body);
            }
        }
    }
    steps.push(equivalence::prove_given(solver, terms, (facts, &definitions), goal)?);
    let mentioned = Vec::from_iter(steps.iter().flat_map(|step| solver.clause(*step)).copied());
    let denials = Vec::from_iter(facts.iter().map(|fact| terms.not(*fact)));
    let clause = denials.into_iter().filter(|denial| mentioned.contains(denial)).chain([goal]);
    solver.derive(terms, Rule::Resolve, &steps, &Vec::from_iter(clause))
}

/// Whether there are many operations outside any application, and gates among them.
fn is_computation(terms: &Terms, goal: Term) -> bool {
    let outside = terms.subterms(&[goal], |term| !matches!(terms.op(term), Op::Apply(_)));
    let is_operation =
        |term: &&Term| matches!(terms.op(**term), Op::Xor | Op::And | Op::Or | Op::Sum);
    let words = outside.iter().filter(is_operation).filter(|term| terms.width(**term) > 1);
    words.count() > MAX_UNFOLDED && has_gates(terms, goal)
}

/// Whether a term applies a function whose body is large, and does not recurse.
fn is_long_definition(terms: &Terms, term: Term) -> bool {
    body(terms, term).is_some_and(|body| is_long(terms, body)) && !recurses(terms, term)
}

/// Gives the body, and adds the theorems from which the application equals it.
fn unfold(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    application: Term,
    steps: &mut Vec<Theorem>,
) -> Option<Term> {
    let requires = applied_requires(terms, application)?;
    if requires != Term::TRUE {
        steps.push(solver.prove(terms, facts, requires, Effort::Moderate).ok()?);
    }
    steps.push(solver.axiom(terms, Rule::Unfold { body: true }, &[application])?);
    applied_body(terms, application)
}
