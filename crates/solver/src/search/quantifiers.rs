//! Instances of `forall`, and the unfolding of definitions. Both are counted in generations, so
//! that what feeds itself comes to an end.

use super::Query;
use super::clauses::{Literal, Need};
use super::patterns::{Patterns, convert, find_patterns, solve_for_variable};
use super::system::System;
use crate::definitions::{body, recurses};
use crate::shapes::{is_long, parts};
use cycloid_kernel::{Op, Rule, Sort, Term};
use dashu_int::IBig;
use std::sync::Arc;

const MAX_GENERATION: u32 = 3;
const MAX_UNFOLDING_GENERATION: u32 = 2;
/// No more values of a range are tried in one model.
const MAX_LISTED: u32 = 256;
/// No more instances of one `forall` are added for one model.
const MAX_AT_ONCE: u32 = 2;

/// What it takes to unfold a definition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Short,
    Recursive,
    Long,
}

impl Query<'_> {
    pub(super) fn name_witness(&mut self, forall: Term, denial: Literal) {
        if let Some(theorem) = self.axiom(Rule::Witness, &[forall]) {
            self.add_theorem(theorem, Need::When(denial));
        }
    }

    pub(super) fn held_foralls(&self) -> Vec<Term> {
        let mut held = self.clauses.held();
        held.retain(|formula| matches!(self.terms.op(*formula), Op::Forall { .. }));
        held
    }

    /// Notes the generation of the reads and applications that are new, and gives all with theirs.
    fn ground_terms(&mut self, system: &System) -> Vec<(Term, u32)> {
        let newest = self.generation;
        let uses = system
            .subjects
            .iter()
            .filter(|x| matches!(self.terms.op(**x), Op::Byte | Op::Apply(_)));
        uses.map(|term| (*term, *self.generations.entry(*term).or_insert(newest))).collect()
    }

    /// Terms first met after this are of the next generation.
    fn begin_generation(&mut self, parent: u32) {
        self.generation = parent + 1;
    }

    pub(super) fn instantiate_by_patterns(&mut self, system: &System) -> bool {
        let (foralls, ground) = (self.held_foralls(), self.ground_terms(system));
        for generation in (0..MAX_GENERATION).filter(|_| !foralls.is_empty()) {
            let mut progress = false;
            for &forall in &foralls {
                let (patterns, before) = (self.patterns(forall), self.limits.instances);
                for &(term, _) in ground.iter().filter(|(_, own)| *own == generation) {
                    for pattern in &patterns.uses {
                        if before - self.limits.instances < MAX_AT_ONCE
                            && let Some(value) =
                                solve_for_variable(self.terms, forall, pattern, term)
                        {
                            progress |= self.instantiate(forall, value);
                        }
                    }
                }
            }
            if progress {
                self.begin_generation(generation);
                return true;
            }
        }
        false
    }

    /// Tries the witnesses, the ends of each range, and the values in it that break the body.
    pub(super) fn instantiate_by_model(&mut self, system: &System) -> bool {
        if !system.has_reads {
            return false;
        }
        let mut progress = false;
        for forall in self.held_foralls() {
            let (patterns, before) = (self.patterns(forall), self.limits.instances);
            let Op::Forall { over, .. } = *self.terms.op(forall) else { continue };
            let witnesses = system.subjects.iter().filter(|x| *self.terms.op(**x) == Op::Witness);
            let mut values: Vec<Term> = witnesses.copied().collect();
            values.extend(&patterns.starts);
            values.extend(patterns.ends.iter().map(|end| self.terms.add_constant(*end, -1)));
            for value in values {
                if let Some(value) = convert(self.terms, value, over) {
                    self.instantiate(forall, value);
                }
            }
            if self.limits.instances == before {
                self.list_range(forall, over, &patterns);
            }
            progress |= self.limits.instances < before;
        }
        if progress {
            self.begin_generation(MAX_GENERATION - 2);
        }
        progress
    }

    /// Only a range with constant ends is listed: any other could grow with each instance.
    fn list_range(&mut self, forall: Term, over: Sort, patterns: &Patterns) {
        let constants = |all: &[Term]| -> Vec<IBig> {
            all.iter().filter_map(|bound| self.terms.value(*bound).cloned()).collect()
        };
        let start = constants(&patterns.starts).into_iter().min().unwrap_or_default();
        let Some(end) = constants(&patterns.ends).into_iter().max() else { return };
        if &end - &start > IBig::from(MAX_LISTED) {
            return;
        }
        for value in (0..MAX_LISTED).map(|step| &start + step).take_while(|value| *value < end) {
            let value = self.terms.literal(over, value);
            self.instantiate(forall, value);
        }
    }

    /// An instance that holds in the model is left out.
    fn instantiate(&mut self, forall: Term, value: Term) -> bool {
        let Some(theorem) = self.axiom(Rule::Instance, &[forall, value]) else { return false };
        if self.limits.instances == 0 || self.lemmas.contains(&theorem) {
            return false;
        }
        let denial = self.terms.not(forall);
        let body = self.solver.clause(theorem).iter().find(|x| **x != denial).copied();
        let literal = self.clauses.literal(self.terms, forall);
        let is_new = !body.is_some_and(|body| self.is_borne_out(body))
            && self.add_theorem(theorem, Need::When(literal));
        self.limits.instances -= u32::from(is_new);
        is_new
    }

    fn patterns(&mut self, forall: Term) -> Arc<Patterns> {
        let terms = &mut *self.terms;
        let known = self.solver.memory.patterns.entry(forall);
        known.or_insert_with(|| Arc::new(find_patterns(terms, forall).unwrap_or_default())).clone()
    }

    /// Unfolds the applications of the earliest generation that has any left, and powers likewise.
    /// Bodies wait until those that are cheaper have nothing more to say.
    pub(super) fn unfold(&mut self, system: &System) -> bool {
        let dearest = if self.may_unfold_long { Cost::Long } else { Cost::Recursive };
        let costs = [Cost::Short, Cost::Recursive, Cost::Long].into_iter();
        costs.filter(|cost| *cost <= dearest).any(|cost| self.unfold_earliest(system, cost))
    }

    fn unfold_earliest(&mut self, system: &System, most: Cost) -> bool {
        let mut ground = self.ground_terms(system);
        let newest = self.generation;
        for &power in system.subjects.iter().filter(|x| *self.terms.op(**x) == Op::Power) {
            ground.push((power, *self.generations.entry(power).or_insert(newest)));
        }
        ground.retain(|(term, _)| *self.terms.op(*term) != Op::Byte);
        ground.sort_by_key(|(_, generation)| *generation);
        for like in ground.chunk_by(|a, b| a.1 == b.1) {
            let (mut progress, waiting) = (false, self.callees_of_folded(like));
            for &(term, generation) in like {
                if self.limits.unfoldings > 0
                    && !waiting.contains(self.terms.op(term))
                    && (generation <= MAX_UNFOLDING_GENERATION || self.counts_down(term))
                    && self.unfold_one(term, most)
                {
                    self.limits.unfoldings -= 1;
                    progress = true;
                }
            }
            if progress {
                self.begin_generation(like[0].1);
                return true;
            }
        }
        false
    }

    /// The functions with wide results that are used by a body yet to be unfolded. They wait for it,
    /// since its applications of them may match those at hand with no look inside.
    fn callees_of_folded(&self, applications: &[(Term, u32)]) -> Vec<Op> {
        let mut callees = Vec::new();
        for &(caller, generation) in applications {
            let body = body(self.terms, caller);
            let Some(body) = body.filter(|_| generation == 0 && !self.unfolded.contains(&caller))
            else {
                continue;
            };
            if self.may_unfold_long || !is_long(self.terms, body) {
                let is_wide = |x: &Term| self.terms.width(*x) > 64;
                let used = parts(self.terms, body).into_iter().filter(is_wide);
                let used = used.map(|x| self.terms.op(x)).filter(|x| matches!(x, Op::Apply(_)));
                callees.extend(used.filter(|op| *op != self.terms.op(caller)).cloned());
            }
        }
        callees
    }

    /// Whether an application has a small constant among its arguments, as a recursion that ends has.
    fn counts_down(&self, application: Term) -> bool {
        let is_small =
            |x: &Term| self.terms.small_value(*x).is_some_and(|k| k <= MAX_LISTED.into());
        let is_unknown_word = |x: &Term| {
            let is_counter = matches!(self.terms.sort(*x), Sort::Int | Sort::Bits(64));
            is_counter && *self.terms.op(*x) == Op::Sum
        };
        let arguments = self.terms.operands(application);
        arguments.iter().any(is_small) && !arguments.iter().any(is_unknown_word)
    }

    fn unfold_one(&mut self, term: Term, most: Cost) -> bool {
        if *self.terms.op(term) == Op::Power {
            let laws = self.laws(term);
            return laws.iter().filter(|law| self.add_theorem(**law, Need::Always)).count() > 0;
        }
        if !matches!(self.terms.op(term), Op::Apply(_)) {
            return false;
        }
        let body = body(self.terms, term).filter(|_| !self.stays_folded(term));
        let is_affordable = body.is_some_and(|body| match is_long(self.terms, body) {
            true => most == Cost::Long,
            false => most > Cost::Short || !recurses(self.terms, term),
        });
        self.unfolded.extend(is_affordable.then_some(term));
        self.lemma(Rule::Unfold { body: false }, &[term])
            | (is_affordable && self.lemma(Rule::Unfold { body: true }, &[term]))
    }
}
