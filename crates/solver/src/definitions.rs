//! What is known of the function that a term applies.

use crate::shapes::has_part;
use cycloid_kernel::{Definition, Op, Term, Terms};

pub fn definition(terms: &Terms, application: Term) -> Option<&Definition> {
    let Op::Apply(function) = terms.op(application) else { return None };
    terms.definition(*function)
}

/// Over the function's own parameters.
pub fn body(terms: &Terms, application: Term) -> Option<Term> {
    definition(terms, application)?.body
}

/// A part of the function's definition, for the arguments of an application.
pub fn applied(
    terms: &mut Terms,
    application: Term,
    part: fn(&Definition) -> Option<Term>,
) -> Option<Term> {
    let definition = definition(terms, application)?;
    let arguments = terms.operands(application).iter().copied();
    let bindings = Vec::from_iter(definition.parameters.iter().copied().zip(arguments));
    part(definition).map(|part| terms.substitute(part, &bindings))
}

pub fn applied_body(terms: &mut Terms, application: Term) -> Option<Term> {
    applied(terms, application, |definition| definition.body)
}

pub fn applied_requires(terms: &mut Terms, application: Term) -> Option<Term> {
    applied(terms, application, |definition| Some(definition.requires))
}

/// Whether a term applies a function whose body applies it again.
pub fn recurses(terms: &Terms, term: Term) -> bool {
    body(terms, term).is_some_and(|body| has_part(terms, body, |x| terms.op(x) == terms.op(term)))
}

/// Whether a term applies a function that is known by its contract alone.
pub fn has_no_body(terms: &Terms, term: Term) -> bool {
    definition(terms, term).is_some_and(|x| x.body.is_none())
}

/// Whether a term applies a function of which nothing is known but that it is one.
pub fn is_uninterpreted(terms: &Terms, term: Term) -> bool {
    definition(terms, term).is_some_and(|x| x.body.is_none() && x.ensures == Term::TRUE)
}
