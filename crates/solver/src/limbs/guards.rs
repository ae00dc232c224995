//! Which of an array's numerals exist, and what they hold, can hang on a condition. Such a
//! condition is taken both ways before anything else is done.

use super::bridges::gather;
use super::numerals::{has_numerals, is_numeral};
use crate::relevance::about_lengths;
use crate::shapes::has_data;
use crate::{Effort, Solver, Unproved};
use cycloid_kernel::{Op, Rule, Sort, Term, Terms, Theorem};

pub const MAX_GUARDS: u32 = 6;

pub fn by_cases(
    solver: &mut Solver,
    terms: &mut Terms,
    (facts, goal): (&[Term], Term),
    (effort, guards): (Effort, u32),
) -> Result<Theorem, Unproved> {
    let mut facts = facts.to_vec();
    let given = facts.clone();
    facts.retain(|fact| !alternatives(terms, *fact).iter().any(|each| given.contains(each)));
    let Some(guard) = open_guard(terms, &facts, goal).filter(|_| guards > 0) else {
        return super::goals::prove_case(solver, terms, &facts, goal, effort);
    };
    let (mut steps, mut clause, ways) = (Vec::new(), vec![goal], [guard, terms.not(guard)]);
    for way in ways {
        let facts = [&facts[..], &[way]].concat();
        let lengths = [about_lengths(terms, &facts), vec![way]].concat();
        let theorem = match solver.prove(terms, &lengths, Term::FALSE, Effort::Quick) {
            Ok(impossible) => impossible,
            _ if alternatives(terms, goal).contains(&way) => {
                solver.prove(terms, &[way], goal, Effort::Quick)?
            }
            _ => by_cases(solver, terms, (&facts, goal), (effort, guards - 1))?,
        };
        clause.extend(solver.clause(theorem).iter().filter(|x| **x != goal && !ways.contains(x)));
        steps.push(theorem);
    }
    solver.derive(terms, Rule::Resolve, &steps, &clause).ok_or_else(Unproved::default)
}

fn alternatives(terms: &Terms, formula: Term) -> &[Term] {
    if *terms.op(formula) == Op::Or { terms.operands(formula) } else { &[] }
}

fn open_guard(terms: &mut Terms, facts: &[Term], goal: Term) -> Option<Term> {
    let (mut guards, formulas) = (Vec::new(), [facts, &[goal]].concat());
    let has_powers =
        |x: Term| !gather(terms, &[x], |terms, x| *terms.op(x) == Op::Power).is_empty();
    for formula in formulas.iter().filter(|x| has_numerals(terms, **x) || has_powers(**x)) {
        let is_plain = |x: &&Term| !has_data(terms, **x) && !has_powers(**x);
        guards.extend(alternatives(terms, *formula).iter().filter(is_plain));
    }
    let arrays = gather(terms, &formulas, is_numeral).into_iter().map(|x| terms.operands(x)[0]);
    let is_array = |term: Term| terms.sort(term) == Sort::Bytes;
    for array in terms.subterms(&Vec::from_iter(arrays), is_array) {
        if is_array(array) && *terms.op(array) == Op::Select {
            guards.push(terms.operands(array)[0]);
        }
    }
    guards.into_iter().find(|guard| !facts.contains(guard) && !facts.contains(&terms.not(*guard)))
}
