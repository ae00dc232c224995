//! Quantifiers and defined functions.

use crate::{Op, Term, Terms};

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
