//! Brings the sides of an equation together where they apply different functions.

use super::Engine;
use super::scope::Merge;
use super::structure::Context;
use crate::Effort;
use crate::definitions::body;
use crate::shapes::has_data;
use cycloid_kernel::{Op, Rule, Term};
use std::collections::BTreeSet;

impl Engine<'_> {
    /// Merges two applications that differ only in numbers, or else opens the grandest one.
    pub(super) fn reconcile(&mut self, context: &Context, goal: Term) -> Option<(Term, Merge)> {
        let &[a, b] = self.terms.operands(goal) else { return None };
        if let Some(pinned) = self.finished_counter(context, goal) {
            return Some(pinned);
        }
        let [own, theirs] = [a, b].map(|side| {
            let inside = self.terms.subterms(&[side], |x| has_data(self.terms, x)).into_iter();
            BTreeSet::from_iter(inside.filter(|x| matches!(self.terms.op(*x), Op::Apply(_))))
        });
        for &left in own.difference(&theirs) {
            for &right in theirs.difference(&own) {
                let [to, from] = [left.min(right), left.max(right)];
                if let Some(merge) = self.by_equal_numbers(context, from, to) {
                    return Some((from, merge));
                }
            }
        }
        let unshared = own.symmetric_difference(&theirs).copied();
        let grandest = unshared.max_by_key(|x| (self.functions_behind(*x), *x))?;
        Some((grandest, self.definition_of(context, grandest)?))
    }

    /// A symbol of the goal that has reached its bound, as a counter has after its loop.
    fn finished_counter(&mut self, context: &Context, goal: Term) -> Option<(Term, Merge)> {
        let inside = self.terms.subterms(&[goal], |term| *self.terms.op(term) != Op::Witness);
        context.scope.facts.iter().find_map(|fact| {
            let denied = self.terms.not(fact.formula);
            let (Op::Below, &[from, to]) = (self.terms.op(denied), self.terms.operands(denied))
            else {
                return None;
            };
            let is_counter = matches!(self.terms.op(from), Op::Symbol(_))
                && self.terms.value(to).is_none()
                && self.terms.symbols_end(to) < self.terms.symbols_end(from);
            (is_counter && inside.contains(&from)).then_some(())?;
            let same = self.terms.equal(from, to);
            let equality = self.by_arithmetic(&context.scope.facts, same, Effort::Quick)?;
            Some((from, Merge { to, equality }))
        })
    }

    fn by_equal_numbers(&mut self, context: &Context, from: Term, to: Term) -> Option<Merge> {
        (self.terms.op(from) == self.terms.op(to)).then_some(())?;
        let pairs = self.terms.operands(from).iter().zip(self.terms.operands(to));
        let pairs = Vec::from_iter(pairs.map(|(a, b)| [*a, *b]).filter(|[a, b]| a != b));
        let mut claims = Vec::new();
        for &[a, b] in &pairs {
            let same = Some(self.terms.equal(a, b)).filter(|same| !has_data(self.terms, *same))?;
            claims.push(self.by_arithmetic(&context.scope.facts, same, Effort::Quick)?);
        }
        let operands = [&[from], pairs.as_flattened()].concat();
        let theorem = self.solver.axiom(self.terms, Rule::Rewrite, &operands)?;
        let same = self.terms.equal(from, to);
        self.solver.clause(theorem).contains(&same).then_some(())?;
        Some(Merge { to, equality: self.discharge(same, theorem, &claims)? })
    }

    /// How many functions an application's definition leads to, its own included.
    fn functions_behind(&self, application: Term) -> usize {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![application]);
        while let Some(term) = pending.pop() {
            if let Op::Apply(function) = *self.terms.op(term)
                && seen.insert(function)
            {
                let body = body(self.terms, term);
                pending.extend(self.terms.subterms(body.as_slice(), |_| true));
            }
        }
        seen.len()
    }
}
