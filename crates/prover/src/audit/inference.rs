//! Proves an audit's claims. Each loop first gets one invariant for each of its tests. Only the
//! loops behind a claim that then fails get all the guesses that hold together.

use super::{elements, guesses};
use crate::session::{Search, Settings, Stuck, is_trivial};
use crate::trace::trace;
use cycloid_checker::audit::Findings;
use cycloid_checker::object::Site;
use cycloid_checker::source::{Inferred, Run};
use cycloid_checker::{Claim, Duty, Obligation};
use cycloid_kernel::{Op, Proof, Term, Terms, Theorem};
use cycloid_solver::{Effort, Model};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Instant;

/// An obligation with no proof.
pub struct Open {
    pub obligation: Obligation,
    /// Its number among the run's own.
    pub index: Option<usize>,
    pub site: Option<Site>,
    pub hypotheses: Vec<Term>,
    pub model: Option<Model>,
    pub follows_loop: bool,
}

pub struct Inference<'a> {
    pub terms: &'a mut Terms,
    search: Search,
    run: &'a Run,
    findings: &'a Findings,
    /// The run's, with the invariants so far.
    facts: Vec<Term>,
    /// The loop that each of some facts is about.
    owners: FxHashMap<usize, usize>,
    inferred: Vec<Inferred>,
    /// The loops that have had every guess.
    exhausted: BTreeSet<usize>,
    symbols: FxHashMap<Term, Rc<[u32]>>,
    inputs_end: u32,
    /// For what is not a contract.
    effort: Effort,
}

impl<'a> Inference<'a> {
    pub fn new(
        terms: &'a mut Terms,
        run: &'a Run,
        findings: &'a Findings,
        (settings, effort): (&Settings, Effort),
    ) -> Self {
        let inputs =
            Vec::from_iter(run.start.slots.iter().filter_map(|slot| slot.contents.all(terms)));
        let inputs_end = inputs.iter().map(|input| terms.symbols_end(*input)).max().unwrap_or(0);
        let ends = |index: &usize| {
            [run.loops[*index].facts.start, run.loops[*index].facts.end].map(|x| (x, *index))
        };
        let mut inference = Inference {
            terms,
            search: Search::new(settings),
            run,
            findings,
            facts: run.claims.facts.clone(),
            owners: findings.heads.keys().flat_map(ends).collect(),
            inferred: vec![Inferred { invariants: Vec::new(), measure: None }; run.loops.len()],
            exhausted: BTreeSet::new(),
            symbols: FxHashMap::default(),
            inputs_end,
            effort,
        };
        inference.search.solver.reads_idioms = true;
        for index in inference.in_order(findings.heads.keys().copied()) {
            for family in guesses::of_tests(inference.terms, &run.loops[index]) {
                family.into_iter().any(|guess| inference.adopts(index, guess));
            }
        }
        inference
    }

    /// As they are entered.
    fn in_order(&self, loops: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut loops = Vec::from_iter(loops);
        loops.sort_by_key(|index| self.run.loops[*index].facts.start);
        loops
    }

    fn suppose(&mut self, index: usize, invariants: Vec<Term>) {
        let (each, all) = (&self.run.loops[index], self.terms.all(&invariants));
        self.facts[each.facts.start] = each.head.path.implies(self.terms, all);
        self.inferred[index].invariants = invariants;
    }

    fn holds_on_entry(&mut self, index: usize, guess: Term) -> bool {
        let obligation = self.run.loops[index].entry_obligation(self.terms, guess);
        self.holds(&obligation)
    }

    fn is_kept(&mut self, index: usize, guess: Term) -> bool {
        let obligation = self.run.loops[index].kept_obligation(self.terms, guess);
        self.holds(&obligation)
    }

    fn adopts(&mut self, index: usize, guess: Term) -> bool {
        let before = self.inferred[index].invariants.clone();
        if !self.holds_on_entry(index, guess) {
            return false;
        }
        self.suppose(index, guesses::unique([&before[..], &[guess]].concat()));
        let is_kept = self.is_kept(index, guess);
        if !is_kept {
            self.suppose(index, before);
        }
        is_kept
    }

    /// Gives the loops behind an obligation every guess. False if they have had them.
    fn try_harder(&mut self, obligation: &Obligation) -> bool {
        let behind = self
            .relevant(obligation)
            .into_iter()
            .filter_map(|fact| self.owners.get(&fact).copied());
        let behind = BTreeSet::from_iter(behind);
        let fresh = self.in_order(behind.difference(&self.exhausted).copied());
        let settled =
            Vec::from_iter(fresh.iter().map(|index| self.inferred[*index].invariants.clone()));
        for (&index, settled) in fresh.iter().zip(&settled) {
            let mut more = guesses::others(self.terms, self.run, &self.run.loops[index]);
            more.retain(|guess| !settled.contains(guess) && self.holds_on_entry(index, *guess));
            self.suppose(index, [&settled[..], &more].concat());
            self.prune(index, settled);
        }
        while fresh
            .iter()
            .zip(&settled)
            .fold(false, |any, (x, settled)| self.prune(*x, settled) | any)
        {}
        self.exhausted.extend(&fresh);
        !fresh.is_empty()
    }

    /// Drops the guesses that fail, and says whether any did.
    fn prune(&mut self, index: usize, settled: &[Term]) -> bool {
        let before = self.inferred[index].invariants.clone();
        let mut kept = before.clone();
        kept.retain(|x| {
            settled.contains(x) || self.holds_on_entry(index, *x) && self.is_kept(index, *x)
        });
        let has_dropped = kept.len() < before.len();
        self.suppose(index, kept);
        has_dropped
    }

    fn symbols_in(&mut self, formula: Term) -> Rc<[u32]> {
        let terms = &*self.terms;
        let number = |x: Term| if let Op::Symbol(id) = terms.op(x) { Some(*id) } else { None };
        let all = || terms.subterms(&[formula], |_| true).into_iter().filter_map(number).collect();
        self.symbols.entry(formula).or_insert_with(all).clone()
    }

    /// The facts about the inputs, and about whatever else an obligation depends on.
    fn relevant(&mut self, obligation: &Obligation) -> Vec<usize> {
        let (mut wanted, mut chosen) = (BTreeSet::new(), Vec::new());
        for formula in obligation.path.0.iter().chain([&obligation.goal]) {
            wanted.extend(self.symbols_in(*formula).iter().copied());
        }
        for index in (0..obligation.known).rev() {
            let (fact, end) = (self.facts[index], self.terms.symbols_end(self.facts[index]));
            let is_wanted = match self.owners.get(&index).map(|owner| &self.run.loops[*owner]) {
                Some(each) if obligation.known <= each.facts.end => true,
                Some(each) => {
                    wanted.range(each.symbols.start..each.body_symbols_end).next().is_some()
                }
                None => {
                    end <= self.inputs_end || wanted.contains(&(end - 1)) || self.is_of_body(index)
                }
            };
            if is_wanted {
                wanted.extend(self.symbols_in(fact).iter().copied());
                chosen.push(index);
            }
        }
        chosen.reverse();
        chosen
    }

    /// What a function's body has shown comes after all that is known of the code.
    fn is_of_body(&self, fact: usize) -> bool {
        let of_code = self.findings.sites.len();
        self.run.claims.obligations.get(of_code).is_some_and(|first| fact >= first.known)
    }

    fn hypotheses(&mut self, obligation: &Obligation) -> Vec<Term> {
        let facts = self.relevant(obligation).into_iter().map(|index| self.facts[index]);
        guesses::unique(facts.chain(obligation.path.0.iter().copied()).collect())
    }

    fn attempt(&mut self, obligation: &Obligation, effort: Effort) -> Option<Theorem> {
        let (start, hypotheses) = (Instant::now(), self.hypotheses(obligation));
        let theorem = self.search.prove(self.terms, &hypotheses, obligation.goal, effort).ok();
        let what = format!("  try {:?} {}", obligation.duty, obligation.origin.text);
        trace(self.terms, &what, obligation.goal, theorem.is_some(), start);
        theorem
    }

    pub fn holds(&mut self, obligation: &Obligation) -> bool {
        is_trivial(obligation) || self.attempt(obligation, Effort::Quick).is_some()
    }

    pub fn holds_somehow(&mut self, obligation: &Obligation) -> bool {
        self.holds(obligation)
            || self.try_harder(obligation) && self.holds(obligation)
            || self.attempt(obligation, Effort::Moderate).is_some()
    }

    /// `None` if the invariants have changed instead.
    fn discharge(&mut self, obligation: &Obligation) -> Result<Option<Theorem>, Box<Open>> {
        let follows_loop =
            self.relevant(obligation).iter().any(|fact| self.owners.contains_key(fact));
        let is_contract =
            matches!(obligation.duty, Duty::Ensures | Duty::Reduced | Duty::BodyAgrees);
        if follows_loop || !is_contract {
            let theorem = self.attempt(obligation, Effort::Quick);
            if theorem.is_some() || self.try_harder(obligation) {
                return Ok(theorem);
            }
        }
        let (hypotheses, mut own) = (self.hypotheses(obligation), obligation.clone());
        if own.duty == Duty::BodyAgrees {
            own.duty = Duty::Output;
        }
        let effort = match own.duty.claim() {
            Claim::Contract => Effort::Full,
            Claim::ConstantTime => Effort::Moderate,
            _ => self.effort,
        };
        let (search, terms) = (&mut self.search, &mut *self.terms);
        let restated = elements::restated(search, terms, &hypotheses, own.goal);
        own.goal = restated.as_ref().map_or(own.goal, |x| x.goal);
        let outcome = match (search.discharge(terms, &own, hypotheses.clone(), effort), restated) {
            (Ok(theorem), Some(restated)) => {
                restated.conclude(search, terms, theorem, obligation.goal).ok_or(None)
            }
            (Ok(theorem), None) => Ok(theorem),
            (Err(Stuck::Open(open)), _) => Err(open.model),
            (Err(Stuck::Refused(_)), _) => Err(None),
        };
        outcome.map(Some).map_err(|model| {
            let (obligation, index, site) = (obligation.clone(), None, None);
            Open { obligation, index, site, hypotheses, model, follows_loop }.into()
        })
    }

    fn find_measure(&mut self, index: usize) {
        let each = &self.run.loops[index];
        let measures = guesses::measures(self.terms, each);
        let falling = measures.iter().find(|measure| {
            let obligation = each.ending_obligation(self.terms, Some(**measure));
            self.holds(&obligation)
        });
        self.inferred[index].measure = falling.or(measures.first()).copied();
    }

    /// Plain faults come first, since one of those explains any others.
    fn obligations(&mut self) -> Vec<(Obligation, Option<usize>, Option<Site>)> {
        let own = self.run.claims.obligations.iter().enumerate();
        let mut all = Vec::from_iter(
            own.map(|(at, x)| (x.clone(), Some(at), self.findings.sites.get(at).copied())),
        );
        for (&index, &head) in &self.findings.heads {
            let each = &self.run.loops[index];
            if each.needs_measure {
                self.find_measure(index);
                all.push((
                    each.ending_obligation(self.terms, self.inferred[index].measure),
                    None,
                    Some(head),
                ));
            }
            for &invariant in &self.inferred[index].invariants {
                all.push((each.entry_obligation(self.terms, invariant), None, Some(head)));
                all.push((each.kept_obligation(self.terms, invariant), None, Some(head)));
            }
        }
        all.retain(|(obligation, ..)| !is_trivial(obligation));
        all.sort_by_key(|(own, _, site)| {
            (site.is_none(), own.goal != Term::FALSE, own.duty == Duty::PublicOperand)
        });
        all
    }

    /// The invariants, the terms that the checker has built before it reads them, and the proof.
    pub fn prove_all(&mut self) -> Result<(Vec<Inferred>, Vec<Term>, Proof), Box<Open>> {
        'afresh: loop {
            let (mut theorems, mut stated) = (Vec::new(), self.facts.clone());
            for (obligation, index, site) in self.obligations() {
                match self.discharge(&obligation) {
                    Ok(Some(theorem)) => theorems.push(theorem),
                    Ok(None) => continue 'afresh,
                    Err(open) => return Err(Open { index, site, ..*open }.into()),
                }
                stated.extend(obligation.path.0.iter().chain([&obligation.goal]));
            }
            let mut known = self.run.claims.facts.clone();
            known.extend(
                self.run
                    .loops
                    .iter()
                    .flat_map(|each| &each.carried)
                    .flat_map(|x| [x.on_entry, x.next]),
            );
            known.retain(|term| self.terms.value(*term).is_none());
            let proof = self.search.solver.pack(self.terms, &theorems, &stated);
            return Ok((self.inferred.clone(), known, proof));
        }
    }
}
