//! The last resort, for what arithmetic cannot see: the bits of the formulas on the trail.

use super::Query;
use super::clauses::Need;
use super::numbers::System;
use super::shapes::is_large;
use crate::{Effort, equivalence, sat};
use cycloid_kernel::{Op, Shape, Term, has_circuit};

const SAT_STEPS: u64 = 3_000_000;
/// Formulas with more terms go to the equivalence engine.
const MAX_BLASTED: usize = 600;
const MAX_MULTIPLIED_BITS: u32 = 12;
/// What one attempt takes from the steps of the search.
const COST: u64 = 100_000;

impl Query<'_> {
    pub(super) fn look_at_bits(&mut self, system: &System) -> bool {
        let mut wrong = system.subjects.clone();
        wrong.retain(|subject| {
            let is_blind = matches!(
                self.terms.op(*subject),
                Op::And | Op::Or | Op::Xor | Op::ShiftLeft | Op::ShiftRight
            );
            is_blind && self.terms.width(*subject) > 1 && self.is_miscomputed(*subject)
        });
        if wrong.is_empty() {
            return false;
        }
        if !std::mem::replace(&mut self.doubts_bytes, true) {
            return true;
        }
        if self.effort != Effort::Full {
            return false;
        }
        // The bits of two reads are unrelated unless an equation on the trail relates them.
        if self.equate_like_terms(system, true) {
            return true;
        }
        self.limits.steps = self.limits.steps.saturating_sub(COST);
        let mut held = self.clauses.held();
        held.retain(|formula| self.is_about_bits(*formula));
        let mut scanned = 0;
        let terms = &*self.terms;
        let inside = terms.subterms(&held, |term| {
            scanned += 1;
            has_circuit(terms, term) && scanned <= MAX_BLASTED
        });
        if scanned > MAX_BLASTED { self.sweep(&held) } else { self.blast(held, inside) }
    }

    fn is_about_bits(&mut self, formula: Term) -> bool {
        let atom = if self.terms.is_negation(formula) { self.terms.not(formula) } else { formula };
        has_circuit(self.terms, atom)
            && !matches!(self.terms.op(atom), Op::And | Op::Or | Op::Xor | Op::Select)
    }

    /// Refutes the formulas, or as few of them as will do.
    fn blast(&mut self, held: Vec<Term>, mut frontier: Vec<Term>) -> bool {
        frontier.retain(|term| {
            matches!(self.terms.op(*term), Op::Product | Op::Quotient)
                && self.terms.width(*term) > MAX_MULTIPLIED_BITS
        });
        let mut clause: Vec<Term> = held.iter().map(|formula| self.terms.not(*formula)).collect();
        let attempt = |query: &mut Self, clause: &[Term], steps| {
            let shape = Shape { frontier: &frontier, ..Shape::default() };
            let request = sat::Query { clause, premises: &[], shape, steps };
            match sat::prove_clause(query.solver, query.terms, request) {
                sat::Outcome::Proved(theorem) => Some(theorem),
                _ => None,
            }
        };
        let Some(mut theorem) = attempt(self, &clause, SAT_STEPS) else { return false };
        let mut chunk = clause.len() / 2;
        while chunk > 0 {
            let mut start = 0;
            while start < clause.len() {
                let shorter =
                    [&clause[..start], &clause[clause.len().min(start + chunk)..]].concat();
                match attempt(self, &shorter, SAT_STEPS / 16) {
                    Some(stronger) => (theorem, clause) = (stronger, shorter),
                    None => start += chunk,
                }
            }
            chunk = if clause.len() > 4 * chunk { 0 } else { chunk / 2 };
        }
        self.add_theorem(theorem, Need::Never)
    }

    /// Hands the first large equation that is denied to the equivalence engine.
    fn sweep(&mut self, held: &[Term]) -> bool {
        let mut facts = Vec::new();
        let mut goal = None;
        for &formula in held {
            let opposite = self.terms.not(formula);
            if *self.terms.op(opposite) == Op::Equal && is_large(self.terms, opposite) {
                goal.get_or_insert(opposite);
            } else if *self.terms.op(formula) == Op::Equal || !is_large(self.terms, formula) {
                facts.push(formula);
            }
        }
        let theorem =
            goal.and_then(|goal| equivalence::prove(self.solver, self.terms, &facts, goal));
        theorem.is_some_and(|theorem| self.add_theorem(theorem, Need::Never))
    }
}
