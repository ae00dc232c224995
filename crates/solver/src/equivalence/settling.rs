//! The replacements that a proof by shape makes without being asked: conditions that the numbers
//! decide, symbols that an equation defines, and short definitions that do not recurse.

use super::Engine;
use super::claims::Claim;
use super::scope::{Merge, Scope};
use super::structure::Context;
use crate::Effort;
use crate::definitions::{applied, applied_body, applied_requires, body, has_no_body, recurses};
use crate::shapes::{has_data, is_long};
use crate::wiring::{seams, whole};
use cycloid_kernel::{BOOL, Op, Rule, Term};

/// Definitions lead to others, but not for long.
const MAX_ROUNDS: usize = 16;

impl Engine<'_> {
    /// Adds merges for some of what is inside a term, and says whether there were any.
    pub(super) fn learn_merges(&mut self, context: &mut Context, root: Term) -> Option<bool> {
        let inside =
            self.terms.subterms(&[root], |x| self.terms.is_closed(x) && has_data(self.terms, x));
        self.spend(inside.len() as u64)?;
        let mut conditions = Vec::new();
        for &term in &inside {
            let is_gate = matches!(self.terms.op(term), Op::Select | Op::Or | Op::And);
            let inputs = self
                .terms
                .operands(term)
                .iter()
                .filter(|x| is_gate && self.terms.sort(**x) == BOOL);
            conditions.extend(inputs.filter(|x| !has_data(self.terms, **x)));
        }
        let mut has_learnt = false;
        for condition in conditions {
            has_learnt |= self.decide(context, condition);
        }
        // What stands in an arm that is not taken may not meet its `requires`.
        for application in inside.into_iter().filter(|_| !has_learnt).collect::<Vec<_>>() {
            if self.opens_freely(application)
                && context.settled.insert(application)
                && let Some(merge) = self.definition_of(context, application)
            {
                context.scope.merges.insert(application, merge);
                return Some(true);
            }
        }
        Some(has_learnt)
    }

    fn decide(&mut self, context: &mut Context, condition: Term) -> bool {
        if self.terms.value(condition).is_some() || !context.settled.insert(condition) {
            return false;
        }
        let cases = [(condition, Term::TRUE), (self.terms.not(condition), Term::FALSE)];
        cases.into_iter().any(|(case, to)| {
            let facts = &context.scope.facts;
            let claim = self
                .known(&context.scope, case)
                .or_else(|| self.by_arithmetic(facts, case, Effort::Quick));
            claim
                .map(|equality| context.scope.merges.insert(condition, Merge { to, equality }))
                .is_some()
        })
    }

    fn opens_freely(&self, term: Term) -> bool {
        let is_short = |body| !is_long(self.terms, body) && !recurses(self.terms, term);
        matches!(self.terms.op(term), Op::Apply(_)) && body(self.terms, term).is_none_or(is_short)
    }

    /// A `spec fn`'s body, or what another function's `ensures` says that its result is.
    pub(super) fn definition_of(&mut self, context: &Context, application: Term) -> Option<Merge> {
        let value = applied_body(self.terms, application);
        let statement = match value {
            Some(value) => self.terms.equal(application, value),
            None => applied(self.terms, application, |definition| Some(definition.ensures))?,
        };
        let to = self.other_side(statement, application)?;
        let requires = applied_requires(self.terms, application)?;
        let is_met = match requires {
            Term::TRUE => Claim::assumed(requires),
            _ => self.by_arithmetic(&context.scope.facts, requires, Effort::Moderate)?,
        };
        let rule = Rule::Unfold { body: value.is_some() };
        let theorem = self.solver.axiom(self.terms, rule, &[application])?;
        Some(Merge { to, equality: self.discharge(statement, theorem, &[is_met])? })
    }

    /// What an equation says that one of its sides is, if that side is not inside the other.
    pub(super) fn other_side(&self, equation: Term, side: Term) -> Option<Term> {
        let (Op::Equal, &[a, b]) = (self.terms.op(equation), self.terms.operands(equation)) else {
            return None;
        };
        let other = [(a, b), (b, a)].into_iter().find(|(own, _)| *own == side)?.1;
        (!self.terms.subterms(&[other], |term| term >= side).contains(&side)).then_some(other)
    }

    /// Rewrites the equations until each is as simple as the merges make it, and is in one piece.
    pub(super) fn settle_equations(&mut self, context: &mut Context) {
        for _ in 0..MAX_ROUNDS {
            let (mut settled, mut has_changed) = (Scope::default(), false);
            for fact in std::mem::take(&mut context.equations) {
                has_changed |= self.learn_merges(context, fact.formula) == Some(true);
                let simpler = self
                    .rewrite(&context.scope, fact.formula, &[])
                    .or_else(|| self.in_pieces(fact.formula));
                let simpler =
                    simpler.and_then(|(result, same)| self.entail(result, &[fact, same], None));
                has_changed |= simpler.is_some();
                self.add_fact(&mut settled, simpler.unwrap_or(fact));
            }
            for fact in settled.facts {
                if self.define_symbol(context, fact) {
                    has_changed = true;
                } else if has_data(self.terms, fact.formula) {
                    context.equations.push(fact);
                } else {
                    context.scope.facts.push(fact);
                }
            }
            if !has_changed {
                return;
            }
        }
    }

    /// An equation cut at the seams that its sides share, or at all those of a row of symbols.
    fn in_pieces(&mut self, equation: Term) -> Option<(Term, Claim)> {
        let (Op::Equal, &[a, b]) = (self.terms.op(equation), self.terms.operands(equation)) else {
            return None;
        };
        let is_row = |side: &Term| {
            *self.terms.op(*side) == Op::Join
                && self.terms.operands(*side).iter().any(|x| self.is_unknown(*x))
        };
        match [a, b].into_iter().find(is_row) {
            Some(row) => self.cut_at(a, b, seams(self.terms, row)),
            None => self.piecewise(a, b),
        }
    }

    /// Whether a term is a symbol, or part of a symbol or of a result that has no definition.
    fn is_unknown(&self, term: Term) -> bool {
        let all = whole(self.terms, term);
        matches!(self.terms.op(all), Op::Symbol(_)) || all != term && has_no_body(self.terms, all)
    }

    /// Only a symbol for data gives way, since the facts about numbers are never rewritten.
    fn define_symbol(&mut self, context: &mut Context, equality: Claim) -> bool {
        let sides = self.terms.operands(equality.formula).to_vec();
        let is_newest = |x: &Term| self.is_unknown(*x) && !context.scope.merges.contains_key(x);
        let found = sides
            .into_iter()
            .filter(is_newest)
            .find_map(|symbol| Some((symbol, self.other_side(equality.formula, symbol)?)));
        let found = found.filter(|(_, to)| has_data(self.terms, *to));
        found
            .map(|(symbol, to)| context.scope.merges.insert(symbol, Merge { to, equality }))
            .is_some()
    }
}
