//! The theorems proved so far.

use crate::{BOOL, Rule, Term, Terms};
use serde::{Deserialize, Serialize};

/// A place in a [`Theory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Theorem(pub u32);

/// One use of a rule. `T` is how terms are named.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step<T = Term> {
    pub rule: Rule,
    pub premises: Vec<Theorem>,
    pub operands: Vec<T>,
}

/// Clauses: lists of closed formulas of which, whatever the symbols stand for, one is true.
#[derive(Default)]
pub struct Theory {
    clauses: Vec<Vec<Term>>,
}

impl Theory {
    /// Adds the step's conclusion, unless the rule does not apply.
    pub fn derive(&mut self, terms: &mut Terms, step: &Step) -> Option<Theorem> {
        let premise = |theorem: &Theorem| self.clauses.get(theorem.0 as usize).map(Vec::as_slice);
        let premises: Vec<&[Term]> = step.premises.iter().map(premise).collect::<Option<_>>()?;
        if terms.is_full() || !step.operands.iter().all(|operand| terms.is_closed(*operand)) {
            return None;
        }
        let mut clause = step.rule.conclude(terms, &premises, &step.operands)?;
        if !clause.iter().all(|formula| terms.sort(*formula) == BOOL && terms.is_closed(*formula)) {
            return None;
        }
        clause.retain(|formula| *formula != Term::FALSE);
        clause.sort_by_key(|formula| terms.fingerprint(*formula));
        clause.dedup();
        self.clauses.push(clause);
        Some(Theorem(self.clauses.len() as u32 - 1))
    }

    /// Keeps a place in the numbering for a step that failed, with a clause that says nothing.
    pub(crate) fn skip(&mut self) {
        self.clauses.push(vec![Term::TRUE]);
    }

    pub fn clause(&self, theorem: Theorem) -> &[Term] {
        &self.clauses[theorem.0 as usize]
    }

    pub fn clauses(&self) -> &[Vec<Term>] {
        &self.clauses
    }
}
