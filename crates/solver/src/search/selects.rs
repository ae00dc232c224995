//! Case splits on selections. A word is selected byte by byte, and split here all at once.

use super::Query;
use super::clauses::Need;
use crate::shapes::is_bitwise;
use cycloid_kernel::{BOOL, Op, Rule, Term, Terms};

/// The condition of a selection that a term is, is joined or sliced from, or has as an input.
pub fn first_condition(terms: &Terms, term: Term) -> Option<Term> {
    let operands = terms.operands(term);
    match terms.op(term) {
        Op::Select if terms.sort(term) != BOOL => Some(operands[0]),
        Op::Join | Op::Slice { .. } => operands.iter().find_map(|x| first_condition(terms, *x)),
        _ if is_bitwise(terms, term) => {
            let selection = operands.iter().find(|input| *terms.op(**input) == Op::Select)?;
            Some(terms.operands(*selection)[0])
        }
        _ => None,
    }
}

impl Query<'_> {
    /// Adds what `outer` is either way, if `inner`, its first operand or itself, is a selection.
    pub(super) fn split_selection(&mut self, outer: Term, inner: Term) -> bool {
        let Some(condition) = first_condition(self.terms, inner) else { return false };
        if self.introduced.insert(outer) {
            self.split_cases(outer, inner, condition);
        }
        true
    }

    /// Adds what `outer` is if the condition holds in `inner` and if it does not.
    pub(super) fn split_cases(&mut self, outer: Term, inner: Term, condition: Term) {
        let (terms, mut kept) = (&*self.terms, Vec::new());
        terms.subterms(&[outer], |term| {
            let has_condition = terms.operands(term).contains(&condition);
            let is_entered = term != condition
                && match terms.op(term) {
                    _ if term == outer || term == inner => true,
                    Op::Join | Op::Slice { .. } | Op::Array => true,
                    Op::Select => has_condition,
                    _ if is_bitwise(terms, term) => first_condition(terms, term) == Some(condition),
                    _ => has_condition && terms.sort(term) == BOOL,
                };
            // What is older than the condition cannot contain it.
            if !is_entered && term > condition && !terms.operands(term).is_empty() {
                kept.extend([term, term]);
            }
            is_entered
        });
        self.split_on(condition);
        for value in [Term::TRUE, Term::FALSE] {
            let operands = [&[outer, condition, value], &kept[..]].concat();
            if let Some(theorem) = self.axiom(Rule::Rewrite, &operands) {
                self.add_theorem(theorem, Need::Always);
            }
        }
    }
}
