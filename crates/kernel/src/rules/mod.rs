//! The rules of proof. Each is a pure function from premises and operands to a clause.

mod logic;

use crate::{Term, Terms};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rule {
    /// The operands are a clause, if denying them and propagating units through the premises, in
    /// order, ends in a conflict.
    Resolve,
    /// For operands `t, a1, b1, a2, b2, …`: unless some `a` differs from its `b`, `t` equals what it
    /// becomes when rebuilt from the leaves up with each `a` that turns up replaced by its `b`.
    Rewrite,
}

impl Rule {
    pub(crate) fn conclude(
        &self,
        terms: &mut Terms,
        premises: &[&[Term]],
        operands: &[Term],
    ) -> Option<Vec<Term>> {
        match self {
            Rule::Resolve => logic::resolve(terms, premises, operands),
            Rule::Rewrite => logic::rewrite(terms, operands),
        }
    }
}

pub use logic::rewritten;
