//! The last resort, for what arithmetic cannot see: the bits of the formulas on the trail.

use super::Query;
use super::clauses::Need;
use super::system::System;
use crate::shapes::{is_gate, is_large, polarity};
use crate::{Effort, equivalence, sat};
use cycloid_kernel::{Linear, Op, Shape, Sort, Term, has_circuit};
use dashu_int::ops::{Abs, BitTest};

const SAT_STEPS: u64 = 3_000_000;
/// Formulas with more terms go to the equivalence engine.
const MAX_BLASTED: usize = 600;
const MAX_SPELT_BITS: u32 = 136;
const MAX_MULTIPLIED_BITS: u32 = 12;
/// What one attempt takes from the steps of the search.
const COST: u64 = 100_000;
const PATIENCE: u64 = 300_000;

impl Query<'_> {
    pub(super) fn look_at_bits(&mut self, system: &System) -> bool {
        let is_wrong = |subject: &Term| {
            use Op::*;
            let is_blind = matches!(
                self.terms.op(*subject),
                And | Or | Xor | ShiftLeft | ShiftRight | Product | Quotient
            );
            is_blind && self.terms.width(*subject) != 1 && self.is_miscomputed(*subject)
        };
        if system.is_exact && !system.is_partial && !system.subjects.iter().any(is_wrong) {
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
        self.try_bits(true)
    }

    /// Where arithmetic is slow to get anywhere, bits may be quick.
    pub(super) fn interrupt_for_bits(&mut self, system: &System) -> bool {
        let is_narrow = |x: &Term| self.terms.width(*x) <= MAX_MULTIPLIED_BITS;
        let is_product = |x: &Term| *self.terms.op(*x) == Op::Product;
        let suits_bits =
            system.subjects.iter().all(is_narrow) && system.numbers.iter().any(is_product);
        let patience =
            if suits_bits { PATIENCE / 64 } else { PATIENCE } << (2 * self.failures_at_bits);
        if self.effort != Effort::Full || self.steps_at_bits - self.limits.steps < patience {
            return false;
        }
        let progress = self.try_bits(false);
        self.failures_at_bits += u32::from(!progress);
        progress
    }

    fn try_bits(&mut self, is_last_resort: bool) -> bool {
        self.limits.steps = self.limits.steps.saturating_sub(COST);
        self.steps_at_bits = self.limits.steps;
        let mut held = self.clauses.held();
        let integers = held.clone();
        held.retain(|formula| self.is_about_bits(*formula));
        let mut scanned = 0;
        let terms = &*self.terms;
        terms.subterms(&held, |term| {
            scanned += 1;
            has_circuit(terms, term) && scanned <= MAX_BLASTED
        });
        if scanned > MAX_BLASTED {
            return is_last_resort && self.sweep(&held);
        }
        if self.blast(&held) {
            return true;
        }
        let count = held.len();
        for formula in integers {
            if is_last_resort && !is_large(self.terms, formula) {
                held.extend(self.spell_in_bits(formula));
            }
        }
        held.len() > count && self.blast(&held)
    }

    /// A formula about bits that follows from one that compares sums of the numbers in some, as a
    /// lemma now says.
    fn spell_in_bits(&mut self, formula: Term) -> Option<Term> {
        let (atom, _) = polarity(self.terms, formula);
        let value = match (self.terms.op(atom), self.terms.operands(atom)) {
            (Op::NonNegative, &[of]) => of,
            (Op::Equal, &[a, b]) if self.terms.sort(a) == Sort::Int => self.terms.sub(a, b),
            _ => return None,
        };
        let mut facts = vec![formula];
        let Linear { constant, multiples } = self.without_selections(value, &mut facts)?;
        let mut most = (&constant).abs();
        for (number, factor) in &multiples {
            let bits = self
                .terms
                .operands(*number)
                .first()
                .filter(|_| *self.terms.op(*number) == Op::Unsigned)?;
            most += factor.abs() << self.terms.width(*bits) as usize;
        }
        let width =
            u32::try_from(most.bit_len() + 1).ok().filter(|width| *width <= MAX_SPELT_BITS)?;
        let value = self.terms.sum(Sort::Int, Linear { constant, multiples });
        let wrapped = self.terms.wrap(value, width);
        let is_equation = *self.terms.op(atom) == Op::Equal;
        let test = if is_equation { self.terms.is_zero(wrapped) } else { self.terms.sign(wrapped) };
        let spelt = if is_equation == (atom == formula) { test } else { self.terms.not(test) };
        let key = (facts, spelt);
        if !self.solver.memory.spellings.contains_key(&key) {
            let theorem = self.solver.prove(self.terms, &key.0, spelt, Effort::Quick).ok();
            self.limits.steps = self.limits.steps.saturating_sub(COST / 16);
            self.solver.memory.spellings.insert(key.clone(), theorem);
        }
        self.add_theorem(self.solver.memory.spellings[&key]?, Need::Never);
        Some(spelt)
    }

    /// An integer with each selection in it made as the trail has it. Adds the conditions to `facts`.
    fn without_selections(&mut self, value: Term, facts: &mut Vec<Term>) -> Option<Linear> {
        let Linear { constant, multiples } = self.terms.linear(value);
        let mut total = Linear { constant, multiples: Vec::new() };
        for (number, factor) in multiples {
            if let (Op::Select, &[condition, then, otherwise]) =
                (self.terms.op(number), self.terms.operands(number))
            {
                let holds = self.clauses.truth(condition)?;
                facts.push(if holds { condition } else { self.terms.not(condition) });
                total.add(
                    &factor,
                    self.without_selections(if holds { then } else { otherwise }, facts)?,
                );
            } else {
                total.multiples.push((number, factor));
            }
        }
        Some(total)
    }

    fn is_about_bits(&mut self, formula: Term) -> bool {
        let (atom, _) = polarity(self.terms, formula);
        has_circuit(self.terms, atom) && !is_gate(self.terms, atom)
    }

    /// Refutes the formulas, or as few of them as will do.
    fn blast(&mut self, held: &[Term]) -> bool {
        let mut frontier = self.terms.subterms(held, |term| has_circuit(self.terms, term));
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
