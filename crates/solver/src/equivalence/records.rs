//! Proves that every record of an array, such as a cipher's block, is some function of others.
//! The records that were just written are taken one by one, and the rest are known from a `forall`.

use super::Engine;
use super::claims::{Claim, Rewriting};
use super::scope::Merge;
use super::structure::Context;
use crate::Effort;
use crate::shapes::has_data;
use cycloid_kernel::{INDEX, Linear, Op, Rule, Term, Terms, rewritten};
use dashu_int::IBig;

/// No more records are taken one by one.
pub(super) const MAX_LISTED: u64 = 64;
/// Anything narrower is a word, which the general search serves better.
pub(super) const MIN_RECORD_BITS: u32 = 65;
const MAX_CASES: usize = 8;
const MAX_OPENED: usize = 8;

/// The ways in which a formula holds that are about numbers alone, and the only other one.
pub(super) fn guarded(terms: &Terms, formula: Term) -> Option<(Vec<Term>, Term)> {
    let is_choice = *terms.op(formula) == Op::Or;
    let ways = if is_choice { terms.operands(formula).to_vec() } else { vec![formula] };
    let (claims, guards): (Vec<Term>, _) = ways.into_iter().partition(|x| has_data(terms, *x));
    let [claim] = claims[..] else { return None };
    Some((guards, claim))
}

/// Whether a goal is about records, or compares two of them where the facts are.
pub fn suits(terms: &Terms, facts: &[Term], goal: Term) -> bool {
    let telling = if compares_records(terms, goal) { facts } else { &[goal] };
    telling.iter().any(|formula| is_about_records(terms, *formula))
}

/// Whether a formula is a `forall` of equations between records, under any guards.
pub fn is_about_records(terms: &Terms, goal: Term) -> bool {
    let all = guarded(terms, goal).filter(|(_, all)| matches!(terms.op(*all), Op::Forall { .. }));
    let body = all.and_then(|(_, all)| guarded(terms, terms.operands(all)[0]));
    body.is_some_and(|(_, same)| compares_records(terms, same))
}

fn compares_records(terms: &Terms, formula: Term) -> bool {
    let is_record = |x: &Term| terms.width(*x) >= MIN_RECORD_BITS && terms.ring_of(*x).is_none();
    *terms.op(formula) == Op::Equal && terms.operands(formula).iter().all(is_record)
}

impl Engine<'_> {
    pub(super) fn by_records(&mut self, facts: &[Term], goal: Term) -> Option<Claim> {
        let mut context = Context::default();
        facts.iter().for_each(|fact| self.sort_fact(&mut context, Claim::assumed(*fact)));
        if *self.terms.op(goal) == Op::Equal {
            return self.prove_record(context, goal, Term::FALSE);
        }
        let all = self.assume_guards(&mut context, goal)?;
        let index = self.terms.witness(all).filter(|index| self.terms.sort(*index) == INDEX)?;
        let body = self.terms.instance(all, index)?;
        let same = self.assume_guards(&mut context, body)?;
        let claim = self.prove_record(context, same, index)?;

        let (mut steps, mut clause) = (Vec::new(), self.clause_under(goal, &[claim]));
        for choice in [goal, body] {
            if choice == body {
                steps.push(self.solver.axiom(self.terms, Rule::Witness, &[all])?);
            }
            if *self.terms.op(choice) == Op::Or {
                for way in self.terms.operands(choice).to_vec() {
                    steps.push(self.solver.axiom(self.terms, Rule::Gate, &[choice, way])?);
                    clause.retain(|formula| *formula != way);
                }
            }
        }
        steps.push(self.theorem(claim)?);
        Some(Claim::proved(goal, self.solver.derive(self.terms, Rule::Resolve, &steps, &clause)?))
    }

    fn assume_guards(&mut self, context: &mut Context, formula: Term) -> Option<Term> {
        let (guards, claim) = guarded(self.terms, formula)?;
        for guard in guards {
            let denial = Claim::assumed(self.terms.not(guard));
            self.add_fact(&mut context.scope, denial);
        }
        Some(claim)
    }

    /// `index` is the record's, or `FALSE` if the goal has none.
    fn prove_record(&mut self, mut context: Context, goal: Term, index: Term) -> Option<Claim> {
        if let Some(absurd) = self.by_arithmetic(&context.scope.facts, Term::FALSE, Effort::Quick) {
            return self.entail(goal, &[absurd], None);
        }
        self.release_facts(&mut context);
        let mut goal = Rewriting::of(goal);
        let claim = loop {
            while self.simplify_once(&context.scope, &mut goal) {}
            let now = goal.current;
            self.trace(format_args!("record"), now);
            if let Some(claim) = self.known(&context.scope, now) {
                break claim;
            } else if let Some(claim) = self.as_instance(&context, now, index) {
                break claim;
            }
            let inside = self.terms.subterms(&[now], |x| has_data(self.terms, x));
            if let Some(condition) = self.first_condition(&inside) {
                break self.in_cases(&context, now, index, condition)?;
            } else if !context.settled.contains(&index)
                && let Some((first, count)) = self.written_records(&inside, index)
            {
                context.settled.insert(index);
                break self.one_by_one(&context, now, [index, first], 0..count + 1)?;
            } else if !self.look_through_reads(&mut context, &inside) {
                context.steps = Some(context.steps + 1).filter(|steps| *steps <= MAX_OPENED)?;
                let Some((from, merge)) = self.reconcile(&context, now) else {
                    break self.by_arithmetic(&context.scope.facts, now, Effort::Moderate)?;
                };
                context.scope.merges.insert(from, merge);
            }
        };
        self.unwind(goal, claim)
    }

    fn first_condition(&self, inside: &[Term]) -> Option<Term> {
        let selections = inside.iter().filter(|term| *self.terms.op(**term) == Op::Select);
        let mut conditions = selections.map(|term| self.terms.operands(*term)[0]);
        conditions.find(|x| !has_data(self.terms, *x))
    }

    fn in_cases(&mut self, context: &Context, goal: Term, index: Term, on: Term) -> Option<Claim> {
        (context.scope.depth < MAX_CASES).then_some(())?;
        self.in_each_case(goal, on, |engine, case| {
            let (mut inner, equality) = (context.clone(), Claim::assumed(case));
            inner.scope.depth += 1;
            let to = if case == on { Term::TRUE } else { Term::FALSE };
            inner.scope.merges.insert(on, Merge { to, equality });
            engine.add_fact(&mut inner.scope, equality);
            engine.prove_record(inner, goal, index)
        })
    }

    /// The lowest index at which a read meets a write or an array of constant size, and how many
    /// records that has.
    fn written_records(&mut self, inside: &[Term], index: Term) -> Option<(Term, u64)> {
        let found = inside.iter().filter_map(|read| {
            let (Op::Byte, &[array, place]) = (self.terms.op(*read), self.terms.operands(*read))
            else {
                return None;
            };
            let (distance, size) = match (self.terms.op(array), self.terms.operands(array)) {
                (Op::Array, &[bits]) => (place, u64::from(self.terms.width(bits) / 8)),
                (Op::Write, &[_, at, count, _]) => {
                    (self.terms.sub(place, at), self.terms.small_value(count)?)
                }
                _ => return None,
            };
            let (first, stride) = solve(self.terms, distance, index)?;
            Some((first, size.div_ceil(stride))).filter(|(_, count)| *count <= MAX_LISTED)
        });
        let lowest = Vec::from_iter(found).into_iter().min_by_key(|(x, _)| x.constant.clone());
        lowest.map(|(first, count)| (self.terms.sum(INDEX, first), count))
    }

    /// The index is below `first`, or one of those that follow it, or past them.
    fn one_by_one(
        &mut self,
        context: &Context,
        goal: Term,
        [index, first]: [Term; 2],
        mut steps: std::ops::Range<u64>,
    ) -> Option<Claim> {
        let Some(step) = steps.next() else {
            return self.prove_record(context.clone(), goal, index);
        };
        let [number, start] = [index, first].map(|x| self.terms.unsigned(x));
        let end = self.terms.add_constant(start, step);
        let is_below = self.terms.less(number, end);
        self.in_each_case(goal, is_below, |engine, case| {
            let mut inner = context.clone();
            engine.add_fact(&mut inner.scope, Claim::assumed(case));
            if case != is_below {
                return engine.one_by_one(&inner, goal, [index, first], steps.clone());
            } else if step == 0 {
                return engine.prove_record(inner, goal, index);
            }
            let value = engine.terms.add_constant(first, step - 1);
            engine.at_index(inner, goal, [index, value])
        })
    }

    fn at_index(
        &mut self,
        context: Context,
        goal: Term,
        [index, value]: [Term; 2],
    ) -> Option<Claim> {
        let is_there = self.terms.equal(index, value);
        let is_there = self.by_arithmetic(&context.scope.facts, is_there, Effort::Quick)?;
        let instance = rewritten(self.terms, goal, &[(index, value)].into_iter().collect());
        let theorem = self.solver.axiom(self.terms, Rule::Rewrite, &[goal, index, value])?;
        let same = self.terms.equal(goal, instance);
        let same = self.discharge(same, theorem, &[is_there])?;
        let claim = self.prove_record(context, instance, index)?;
        self.entail(goal, &[claim, same], None)
    }
}

/// The index at which a distance lies within the first stride, and that stride.
fn solve(terms: &mut Terms, distance: Term, index: Term) -> Option<(Linear, u64)> {
    let signed = |value: &IBig| i64::from_le_bytes(u64::try_from(value).unwrap_or(0).to_le_bytes());
    let Linear { constant, mut multiples } = terms.linear(distance);
    let stride = signed(&multiples.remove(multiples.iter().position(|(x, _)| *x == index)?).1);
    (stride > 0 && multiples.iter().all(|(_, k)| signed(k) % stride == 0)).then_some(())?;
    let multiples = multiples.iter().map(|(x, k)| (*x, -IBig::from(signed(k) / stride))).collect();
    let constant = -IBig::from(signed(&constant).div_euclid(stride));
    Some((Linear { constant, multiples }, stride.unsigned_abs()))
}
