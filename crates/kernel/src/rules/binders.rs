//! Quantifiers and defined functions.

use crate::{BOOL, INDEX, Op, Term, Terms};

pub fn instance(terms: &mut Terms, operands: &[Term]) -> Option<Vec<Term>> {
    let &[forall, value] = operands else { return None };
    let body = terms.instance(forall, value)?;
    Some(vec![terms.not(forall), body])
}

pub fn witness(terms: &mut Terms, operands: &[Term]) -> Option<Vec<Term>> {
    let &[forall] = operands else { return None };
    let witness = terms.witness(forall)?;
    let body = terms.instance(forall, witness)?;
    Some(vec![forall, terms.not(body)])
}

pub fn exhaust(terms: &mut Terms, operands: &[Term], count: u16) -> Option<Vec<Term>> {
    let &[formula, symbol, value] = operands else { return None };
    let sorts = [formula, symbol, value].map(|operand| terms.sort(operand));
    let Op::Symbol(id) = *terms.op(symbol) else { return None };
    if sorts != [BOOL, INDEX, INDEX] || id == u32::MAX {
        return None;
    }
    let at = |terms: &mut Terms, value: Term| {
        let may_have_symbol = |terms: &Terms, term: Term| terms.symbols_end(term) > id;
        terms.transform(
            formula,
            may_have_symbol,
            |old, new| if old == symbol { value } else { new },
        )
    };
    let end = terms.bits(64, count);
    let mut assumed = vec![terms.below(value, end)];
    for case in 0..count {
        let case = Some(terms.bits(64, case)).filter(|_| !terms.is_full())?;
        assumed.push(at(terms, case));
    }
    let mut clause: Vec<Term> = assumed.into_iter().map(|each| terms.not(each)).collect();
    clause.push(at(terms, value));
    Some(clause)
}

pub fn unfold(terms: &mut Terms, operands: &[Term], body: bool) -> Option<Vec<Term>> {
    let &[application] = operands else { return None };
    let Op::Apply(function) = *terms.op(application) else { return None };
    let definition = terms.definition(function)?.clone();
    let arguments = terms.operands(application).iter().copied();
    let bindings: Vec<(Term, Term)> = definition.parameters.into_iter().zip(arguments).collect();
    let known = if body {
        let value = terms.substitute(definition.body?, &bindings);
        terms.equal(application, value)
    } else {
        terms.substitute(definition.ensures, &bindings)
    };
    let requires = terms.substitute(definition.requires, &bindings);
    Some(vec![terms.not(requires), known])
}
