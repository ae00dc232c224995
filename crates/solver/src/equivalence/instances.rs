//! What the facts say about the reads and results in a goal about records.

use super::Engine;
use super::claims::Claim;
use super::records::{MAX_LISTED, MIN_RECORD_BITS, guarded};
use super::scope::{Merge, Scope};
use super::structure::Context;
use crate::Effort;
use crate::definitions::has_no_body;
use crate::shapes::has_data;
use crate::wiring::{unsliced, whole};
use cycloid_kernel::{INDEX, Op, Rule, Term};

impl Engine<'_> {
    /// Puts each part of a fact with those about numbers, or with the others.
    pub(super) fn sort_fact(&mut self, context: &mut Context, fact: Claim) {
        let mut parts = Scope::default();
        self.add_fact(&mut parts, fact);
        for part in parts.facts {
            let is_wide = |side: &Term| self.terms.width(*side) >= MIN_RECORD_BITS;
            let sides = self.terms.operands(part.formula);
            if has_data(self.terms, part.formula) || sides.iter().any(is_wide) {
                context.equations.push(part);
            } else {
                context.scope.facts.push(part);
            }
        }
    }

    /// Drops the guards that the numbers rule out, and replaces what the facts then define.
    pub(super) fn release_facts(&mut self, context: &mut Context) {
        for fact in std::mem::take(&mut context.equations) {
            let released = self.without_guards(context, fact);
            self.sort_fact(context, released.unwrap_or(fact));
        }
        for fact in std::mem::take(&mut context.equations) {
            match self.defined(fact) {
                Some((from, merge)) if !context.scope.merges.contains_key(&from) => {
                    context.scope.merges.insert(from, merge);
                }
                _ => context.equations.push(fact),
            }
        }
    }

    fn without_guards(&mut self, context: &Context, fact: Claim) -> Option<Claim> {
        let (guards, rest) = guarded(self.terms, fact.formula)?;
        let mut claims = vec![fact];
        for guard in guards {
            let denial = self.terms.not(guard);
            let known = self.known(&context.scope, denial);
            let facts = &context.scope.facts;
            claims.push(known.or_else(|| self.by_arithmetic(facts, denial, Effort::Quick))?);
        }
        if rest == fact.formula {
            Some(fact)
        } else {
            self.entail(rest, &claims, Some(fact.formula))
        }
    }

    fn instance(&mut self, all: Claim, index: Term) -> Option<Claim> {
        let formula = self.terms.instance(all.formula, index)?;
        let theorem = self.solver.axiom(self.terms, Rule::Instance, &[all.formula, index])?;
        self.discharge(formula, theorem, &[all])
    }

    /// A symbol or a result that an equation gives, or that a `forall` gives part by part.
    fn defined(&mut self, fact: Claim) -> Option<(Term, Merge)> {
        let mut parts = vec![fact];
        if matches!(self.terms.op(fact.formula), Op::Forall { .. }) {
            let listed = (0..MAX_LISTED).map_while(|index| {
                let index = self.terms.bits(64, index);
                self.instance(fact, index).filter(|x| *self.terms.op(x.formula) == Op::Equal)
            });
            parts = listed.collect();
        }
        let first = parts.first().filter(|x| *self.terms.op(x.formula) == Op::Equal)?;
        let wholes = self.terms.operands(first.formula).iter().map(|side| whole(self.terms, *side));
        let is_unknown =
            |x: &Term| matches!(self.terms.op(*x), Op::Symbol(_)) || has_no_body(self.terms, *x);
        let from = wholes.filter(is_unknown).max()?;
        let (mut values, mut cuts) = (Vec::new(), vec![0]);
        for part in &parts {
            let &[a, b] = self.terms.operands(part.formula) else { return None };
            let at = *cuts.last()?;
            let is_next = |[own, _]: &[Term; 2]| unsliced(self.terms, *own) == (from, at);
            let [_, value] = [[a, b], [b, a]].into_iter().find(is_next)?;
            (self.terms.width(value) > 0).then_some(())?;
            values.push(value);
            cuts.push(at + self.terms.width(value));
        }
        let to = Some(self.terms.join(&values))
            .filter(|_| cuts.pop() == Some(self.terms.width(from)))?;
        (!self.terms.subterms(&[to], |term| term >= from).contains(&from)).then_some(())?;
        let Some((all, same)) = self.cut_at(from, to, cuts.split_off(1)) else {
            return Some((from, Merge { to, equality: parts[0] }));
        };
        let (all, whole) = (self.entail(all, &parts, Some(all))?, self.terms.equal(from, to));
        Some((from, Merge { to, equality: self.entail(whole, &[all, same], None)? }))
    }

    /// A goal that some `forall` has at this index.
    pub(super) fn as_instance(
        &mut self,
        context: &Context,
        goal: Term,
        index: Term,
    ) -> Option<Claim> {
        self.foralls(context).into_iter().find_map(|all| {
            let formula = self.terms.instance(all.formula, index)?;
            guarded(self.terms, formula).filter(|(_, claim)| *claim == goal)?;
            let instance = self.instance(all, index)?;
            self.without_guards(context, instance)
        })
    }

    fn foralls(&self, context: &Context) -> Vec<Claim> {
        let is_forall =
            |fact: &&Claim| matches!(self.terms.op(fact.formula), Op::Forall { over: INDEX, .. });
        context.equations.iter().filter(is_forall).copied().collect()
    }

    /// Replaces the reads that miss a write, or else those of bytes that are as they once were.
    pub(super) fn look_through_reads(&mut self, context: &mut Context, inside: &[Term]) -> bool {
        let reads = Vec::from_iter(inside.iter().filter(|x| *self.terms.op(**x) == Op::Byte));
        [Self::past_write, Self::in_older_array].into_iter().any(|look| {
            let found =
                reads.iter().filter_map(|read| Some((**read, look(self, context, **read)?)));
            let found = Vec::from_iter(found);
            context.scope.merges.extend(found.iter().copied());
            !found.is_empty()
        })
    }

    fn past_write(&mut self, context: &Context, read: Term) -> Option<Merge> {
        let &[array, index] = self.terms.operands(read) else { return None };
        let (Op::Write, &[under, at, count, _]) =
            (self.terms.op(array), self.terms.operands(array))
        else {
            return None;
        };
        let offset = self.terms.sub(index, at);
        let within = self.terms.below(offset, count);
        let outside = self.terms.not(within);
        let misses = self.by_arithmetic(&context.scope.facts, outside, Effort::Quick)?;
        let theorem =
            self.solver.axiom(self.terms, Rule::Read { inside: false }, &[array, index])?;
        let to = self.terms.byte(under, index);
        let same = self.terms.equal(read, to);
        Some(Merge { to, equality: self.discharge(same, theorem, &[misses])? })
    }

    fn in_older_array(&mut self, context: &Context, read: Term) -> Option<Merge> {
        let &[array, index] = self.terms.operands(read) else { return None };
        matches!(self.terms.op(array), Op::Symbol(_)).then_some(())?;
        self.foralls(context).into_iter().find_map(|all| {
            let (_, same) = guarded(self.terms, self.terms.operands(all.formula)[0])?;
            let is_own = |side: &Term| self.terms.operands(*side).first() == Some(&array);
            self.terms.operands(same).iter().any(is_own).then_some(())?;
            let instance = self.instance(all, index)?;
            let (_, same) = guarded(self.terms, instance.formula)?;
            let to = self.other_side(same, read)?;
            let older =
                *self.terms.operands(to).first().filter(|_| *self.terms.op(to) == Op::Byte)?;
            (self.terms.symbols_end(older) < self.terms.symbols_end(array)).then_some(())?;
            Some(Merge { to, equality: self.without_guards(context, instance)? })
        })
    }
}
