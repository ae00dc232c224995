//! Brings a goal to what the engine can take: with no quantifier or guard, and with bridges.

use super::bridges::{self, Bridge};
use super::{guards, lemmas, numerals, prove_with};
use crate::{Effort, Solver, Unproved};
use cycloid_kernel::{Op, Rule, Term, Terms, Theorem};

/// A clause of `goal` and the negations of some of `facts`. A model, if there is one, has been
/// checked to meet the facts and break the goal.
pub fn prove(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
    effort: Effort,
) -> Result<Theorem, Unproved> {
    if let Some(count) = lemmas::extent(terms, goal) {
        return lemmas::by_instances(solver, terms, (goal, count), |solver, terms, instance| {
            let quick = solver.prove(terms, facts, instance, Effort::Quick);
            quick.or_else(|_| prove(solver, terms, facts, instance, effort))
        });
    }
    if let Some(meaning) =
        lemmas::meaning(terms, goal).filter(|x| lemmas::extent(terms, *x).is_some())
    {
        let meant = prove(solver, terms, facts, meaning, effort)?;
        let link = prove_with(solver, terms, (&[meaning], &[]), goal, effort)?;
        let others = solver.clause(meant).iter().filter(|formula| **formula != meaning);
        let clause: Vec<Term> = others.copied().chain([goal]).collect();
        return solver
            .derive(terms, Rule::Resolve, &[meant, link], &clause)
            .ok_or_else(Unproved::default);
    }
    let parts = bridges::conjuncts(solver, terms, facts);
    let mut plain = facts.to_vec();
    plain.retain(|fact| parts.is_empty() || *terms.op(*fact) != Op::And);
    plain.extend(parts.iter().map(|part| part.formula));
    let theorem = guards::by_cases(solver, terms, (&plain, goal), (effort, guards::MAX_GUARDS))?;
    without_bridges(solver, terms, theorem, parts)
}

/// An equation seldom needs to know how large the arrays' numbers are.
pub fn prove_case(
    solver: &mut Solver,
    terms: &mut Terms,
    facts: &[Term],
    goal: Term,
    effort: Effort,
) -> Result<Theorem, Unproved> {
    if *terms.op(goal) == Op::Equal && numerals::has_numerals(terms, goal) {
        let bridges = bridges::bridges(solver, terms, (facts, goal), false);
        let outcome = prove_over(solver, terms, (facts, bridges), goal, Effort::Quick);
        if !matches!(outcome, Err(Unproved { model: None })) {
            return outcome;
        }
    }
    let bridges = bridges::bridges(solver, terms, (facts, goal), true);
    prove_over(solver, terms, (facts, bridges), goal, effort)
}

fn prove_over(
    solver: &mut Solver,
    terms: &mut Terms,
    (facts, bridges): (&[Term], Vec<Bridge>),
    goal: Term,
    effort: Effort,
) -> Result<Theorem, Unproved> {
    let others = bridges.iter().filter(|bridge| bridge.term.is_none()).map(|bridge| bridge.formula);
    let facts = Vec::from_iter(facts.iter().copied().chain(others));
    let theorem = match prove_with(solver, terms, (&facts, &bridges), goal, effort) {
        // The general search knows more of divisibility, and of gates.
        Err(Unproved { model: None }) if effort != Effort::Quick && !bridges.is_empty() => {
            let all = facts.iter().copied().chain(bridges.iter().map(|bridge| bridge.formula));
            let theorem = solver.prove(terms, &Vec::from_iter(all), goal, Effort::Quick);
            theorem.map_err(|_| Unproved::default())?
        }
        outcome => outcome?,
    };
    without_bridges(solver, terms, theorem, bridges)
}

/// The same theorem, resting on what the bridges rest on.
fn without_bridges(
    solver: &mut Solver,
    terms: &mut Terms,
    theorem: Theorem,
    bridges: Vec<Bridge>,
) -> Result<Theorem, Unproved> {
    let (mut clause, mut steps) = (solver.clause(theorem).to_vec(), Vec::new());
    for bridge in bridges {
        let denial = terms.not(bridge.formula);
        if clause.contains(&denial) {
            clause.retain(|formula| *formula != denial);
            clause.extend(solver.clause(bridge.theorem).iter().filter(|x| **x != bridge.formula));
            steps.push(bridge.theorem);
        }
    }
    steps.push(theorem);
    solver.derive(terms, Rule::Resolve, &steps, &clause).ok_or_else(Unproved::default)
}
