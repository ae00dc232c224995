//! Equations about arrays of run-time length, which the general search proves for this engine:
//! one step of a recursion, that a function cannot tell two arrays apart, and that two loads are the
//! same word.

use super::numerals::is_numeral;
use crate::definitions::{applied_body, definition, recurses};
use crate::relevance::about_lengths;
use crate::shapes::has_data;
use crate::{Effort, Solver};
use cycloid_kernel::{Op, Rule, Sort, Term, Terms, Theorem};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::iter::successors;

/// How many steps of one recursion are taken.
const MAX_STEPS: u32 = 8;
/// How many formulas the general search is given, and with how many others a term is compared.
const MAX_ATTEMPTS: usize = 4_000;
const MAX_COMPARED: usize = 24;

/// A formula that follows from the facts.
pub struct Bridge {
    /// What it defines, if it is such an equation.
    pub term: Option<Term>,
    pub formula: Term,
    /// The formula, and the negations of some facts.
    pub theorem: Theorem,
}

pub(super) struct Builder<'a> {
    solver: &'a mut Solver,
    pub terms: &'a mut Terms,
    pub facts: &'a [Term],
    /// Those of them that are about lengths alone.
    lengths: Vec<Term>,
    /// Those that may show bytes to be the same.
    frames: Vec<Term>,
    pub bridges: Vec<Bridge>,
    attempts: usize,
}

/// The subterms that pass a test, but for those in arrays and under quantifiers.
pub(super) fn gather(
    terms: &Terms,
    roots: &[Term],
    test: impl Fn(&Terms, Term) -> bool,
) -> Vec<Term> {
    let is_open =
        |term| terms.sort(term) != Sort::Bytes && !matches!(terms.op(term), Op::Forall { .. });
    terms.subterms(roots, is_open).into_iter().filter(|term| test(terms, *term)).collect()
}

/// The words that are loaded whole, also where they have been widened.
fn loads(terms: &mut Terms, roots: &[Term]) -> Vec<Term> {
    let mut words = Vec::new();
    for term in gather(terms, roots, |terms, x| matches!(terms.op(x), Op::Join | Op::Unsigned)) {
        let bits = if terms.width(term) > 0 { term } else { terms.operands(term)[0] };
        let word = terms.without_leading_zeros(bits);
        if terms.pieces(word).iter().all(|piece| *terms.op(*piece) == Op::Byte) {
            words.push(word);
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

fn is_opaque_in_arrays(terms: &Terms, term: Term) -> bool {
    terms.sort(term) == Sort::Int
        && definition(terms, term).is_some_and(|x| x.body.is_none() && !x.extents.is_empty())
}

/// Whether two applications are the same but for writes to the first one's arrays.
fn differs_by_writes(terms: &Terms, later: Term, earlier: Term) -> bool {
    let before = |x: &Term| (*terms.op(*x) == Op::Write).then(|| terms.operands(*x)[0]);
    let mut pairs = terms.operands(later).iter().zip(terms.operands(earlier));
    later != earlier
        && terms.op(later) == terms.op(earlier)
        && pairs.all(|(own, theirs)| successors(Some(*own), before).any(|x| x == *theirs))
}

/// The parts of each conjunction, if there are numerals: some may be about lengths alone.
pub fn conjuncts(solver: &mut Solver, terms: &mut Terms, facts: &[Term]) -> Vec<Bridge> {
    let (mut parts, is_wanted) = (Vec::new(), facts.iter().any(|x| super::has_numerals(terms, *x)));
    for &fact in facts.iter().filter(|_| is_wanted) {
        let is_conjunction = *terms.op(fact) == Op::And;
        for formula in Vec::from(terms.operands(fact)).into_iter().filter(|_| is_conjunction) {
            let denial = terms.not(formula);
            let theorem = solver.axiom(terms, Rule::Gate, &[fact, denial]);
            parts.extend(theorem.map(|theorem| Bridge { term: None, formula, theorem }));
        }
    }
    parts
}

/// With `bounds`, they also say how large each array's number may be.
pub fn bridges(
    solver: &mut Solver,
    terms: &mut Terms,
    (facts, goal): (&[Term], Term),
    bounds: bool,
) -> Vec<Bridge> {
    let (lengths, frames, bridges) = (about_lengths(terms, facts), facts.to_vec(), Vec::new());
    let attempts = MAX_ATTEMPTS;
    let mut builder = Builder { solver, terms, facts, lengths, frames, bridges, attempts };
    let is_other = |terms: &Terms, x| recurses(terms, x) && !is_numeral(terms, x);
    let known = gather(builder.terms, facts, is_other);
    for application in gather(builder.terms, &[goal], is_other) {
        let steps = builder.steps_in(application);
        builder.connect(application, &known, steps);
    }
    let has_plain_arguments = |x: &Term| !super::has_numerals(builder.terms, *x);
    let plain = Vec::from_iter(known.iter().rev().copied().filter(has_plain_arguments));
    for (index, application) in plain.iter().enumerate().take(MAX_COMPARED) {
        builder.connect(*application, &plain[index + 1..], 0);
    }
    let (read, steps) = (loads(builder.terms, &[goal]), builder.formulas(&[]));
    for word in loads(builder.terms, &steps).into_iter().filter(|word| !read.contains(word)) {
        read.iter().find_map(|other| builder.same_load(word, *other));
    }
    let given = [facts, &[goal]].concat();
    builder.see_past_writes(&given);
    builder.frames = builder.lengths.clone();
    for numeral in builder.spell_numerals(&builder.formulas(&given), goal) {
        bounds.then(|| builder.bound_numeral(numeral));
    }
    builder.relate_powers(&builder.formulas(&given), bounds);
    builder.bridges
}

impl Builder<'_> {
    pub(super) fn formulas(&self, given: &[Term]) -> Vec<Term> {
        self.bridges.iter().map(|bridge| bridge.formula).chain(given.iter().copied()).collect()
    }

    /// Proves a formula from the facts.
    fn prove(&mut self, formula: Term) -> Option<Theorem> {
        let is_quantified = matches!(self.terms.op(formula), Op::Forall { .. });
        let is_of_bytes = !gather(self.terms, &[formula], |x, t| *x.op(t) == Op::Byte).is_empty();
        let (facts, effort) = match has_data(self.terms, formula) {
            _ if is_quantified || is_of_bytes => (&self.frames[..], Effort::Moderate),
            true => (self.facts, Effort::Quick),
            false => (&self.lengths[..], Effort::Quick),
        };
        let key = (formula, FxBuildHasher.hash_one((facts, self.solver.memory.is_bridging)));
        if let Some(known) = self.solver.memory.bridges.get(&key) {
            return *known;
        }
        self.attempts = self.attempts.checked_sub(1)?;
        let theorem = match super::has_numerals(self.terms, formula) {
            true => self.about_numerals(formula),
            false => self.solver.prove(self.terms, facts, formula, effort).ok(),
        };
        self.solver.memory.bridges.insert(key, theorem);
        if *super::TRACES && theorem.is_none() && effort == Effort::Moderate {
            eprintln!("    [bridge] not proved: {}", crate::show(self.terms, formula, 200));
        }
        theorem
    }

    /// The same bridges would be wanted again, so this goes only one level deep.
    fn about_numerals(&mut self, formula: Term) -> Option<Theorem> {
        if std::mem::replace(&mut self.solver.memory.is_bridging, true) {
            return None;
        }
        let theorem = super::prove(self.solver, self.terms, self.facts, formula, Effort::Moderate);
        self.solver.memory.is_bridging = false;
        theorem.ok()
    }

    /// Does some work in which one more fact may show bytes to be the same.
    pub(super) fn given<T>(&mut self, fact: Term, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frames.push(fact);
        let outcome = work(self);
        self.frames.pop();
        outcome
    }

    pub(super) fn truth(&mut self, formula: Term) -> Option<bool> {
        let denial = self.terms.not(formula);
        let is_given = |x: &bool| self.facts.contains(if *x { &formula } else { &denial });
        [true, false].into_iter().find(is_given)
    }

    pub(super) fn is_at_most(&mut self, a: Term, b: Term) -> bool {
        let formula = self.terms.at_most(a, b);
        formula != Term::FALSE && self.prove(formula).is_some()
    }

    pub(super) fn is_equal(&mut self, a: Term, b: Term) -> bool {
        self.is_at_most(a, b) && self.is_at_most(b, a)
    }

    /// Takes the `ensures` of an application, which either defines a term or says more of it.
    pub(super) fn take_law(&mut self, law: Term, term: Term, defines: bool) -> Option<()> {
        let rule = Rule::Unfold { body: false };
        let step = self.solver.axiom(self.terms, rule.clone(), &[law])?;
        let mut clause = self.solver.clause(step).iter().copied();
        let formula = clause.find(|x| gather(self.terms, &[*x], is_numeral).contains(&term))?;
        let theorem = self.conclude(rule, &[law], formula)?;
        self.bridges.push(Bridge { term: defines.then_some(term), formula, theorem });
        Some(())
    }

    pub(super) fn add_fact(&mut self, formula: Term, rule: Rule, operands: &[Term]) -> Option<()> {
        let theorem = self.conclude(rule, operands, formula)?;
        self.bridges.push(Bridge { term: None, formula, theorem });
        Some(())
    }

    /// Takes what a rule says of a term with no condition.
    pub(super) fn take_rule(&mut self, rule: Rule, term: Term) -> Option<()> {
        let theorem = self.solver.axiom(self.terms, rule, &[term])?;
        let &[formula] = self.solver.clause(theorem) else { return None };
        self.bridges.push(Bridge { term: None, formula, theorem });
        Some(())
    }

    /// Refutes the other formulas of a rule's clause, those with no quantifier first.
    fn conclude(&mut self, rule: Rule, operands: &[Term], formula: Term) -> Option<Theorem> {
        let step = self.solver.axiom(self.terms, rule, operands)?;
        let others = self.solver.clause(step).to_vec().into_iter().filter(|each| *each != formula);
        let mut conditions: Vec<Term> = others.map(|other| self.terms.not(other)).collect();
        conditions.sort_by_key(|each| matches!(self.terms.op(*each), Op::Forall { .. }));
        let (mut steps, mut clause) = (Vec::new(), vec![formula]);
        for condition in conditions {
            let theorem = self.prove(condition)?;
            clause.extend(self.solver.clause(theorem).iter().filter(|each| **each != condition));
            steps.push(theorem);
        }
        steps.push(step);
        self.solver.derive(self.terms, Rule::Resolve, &steps, &clause)
    }

    pub(super) fn add(
        &mut self,
        term: Term,
        value: Term,
        rule: Rule,
        operands: &[Term],
    ) -> Option<()> {
        let formula = self.terms.equal(term, value);
        let theorem = self.conclude(rule, operands, formula)?;
        if *super::TRACES {
            eprintln!("    [bridge] {}", crate::show(self.terms, formula, 200));
        }
        self.bridges.push(Bridge { term: Some(term), formula, theorem });
        Some(())
    }

    /// An argument such as `i + 2` suggests two steps.
    fn steps_in(&mut self, application: Term) -> u32 {
        let arguments = self.terms.operands(application).to_vec();
        let sums = arguments.into_iter().filter(|x| *self.terms.op(*x) == Op::Sum);
        let constants = sums.filter_map(|sum| self.terms.small_value(self.terms.operands(sum)[0]));
        constants.filter(|steps| *steps <= MAX_STEPS.into()).max().unwrap_or(0).max(1) as u32
    }

    /// Unfolds an application until it is one that the facts speak of.
    fn connect(&mut self, application: Term, known: &[Term], steps: u32) -> Option<()> {
        if known.contains(&application) || self.bridges.iter().any(|x| x.term == Some(application))
        {
            return Some(());
        }
        let op = self.terms.op(application).clone();
        for &other in known.iter().rev().take(MAX_COMPARED) {
            let operands = [application, other];
            if *self.terms.op(other) == op
                && self.add(application, other, Rule::Frame, &operands).is_some()
            {
                return Some(());
            }
        }
        let (steps, arm) = (steps.checked_sub(1)?, self.unfold(application)?);
        for inner in gather(self.terms, &[arm], |x, t| recurses(x, t) && !is_numeral(x, t)) {
            self.connect(inner, known, steps);
        }
        Some(())
    }

    /// Finds the numbers that opaque functions give alike before and after a write.
    fn see_past_writes(&mut self, formulas: &[Term]) {
        let mut applications = gather(self.terms, formulas, is_opaque_in_arrays);
        applications.sort_unstable();
        for &later in &applications {
            let mut earlier = applications.clone();
            earlier.retain(|earlier| differs_by_writes(self.terms, later, *earlier));
            earlier.into_iter().rev().find_map(|x| self.add(later, x, Rule::Frame, &[later, x]));
        }
    }

    /// Takes one step of a recursion, and gives the arm of its `if` that the facts choose.
    pub(super) fn unfold(&mut self, application: Term) -> Option<Term> {
        let body = applied_body(self.terms, application)?;
        let (&Op::Select, &[condition, then, otherwise]) =
            (self.terms.op(body), self.terms.operands(body))
        else {
            return None;
        };
        let outcomes = [(Term::FALSE, otherwise), (Term::TRUE, then)];
        let (chosen, arm) = outcomes.into_iter().find_map(|(outcome, arm)| {
            let (operands, formula) = ([body, condition, outcome], self.terms.equal(body, arm));
            Some((
                Bridge {
                    term: Some(body),
                    formula,
                    theorem: self.conclude(Rule::Rewrite, &operands, formula)?,
                },
                arm,
            ))
        })?;
        self.add(application, body, Rule::Unfold { body: true }, &[application])?;
        self.bridges.push(chosen);
        Some(arm)
    }

    fn same_load(&mut self, word: Term, other: Term) -> Option<()> {
        let [a, b] = [word, other]
            .map(|x| (self.terms.width(x), self.terms.operands(self.terms.pieces(x)[0])[1]));
        (a == b).then(|| self.same_word(word, other))?
    }

    pub(super) fn same_word(&mut self, word: Term, other: Term) -> Option<()> {
        let [own, theirs] = [word, other].map(|each| self.terms.lanes(each, 8));
        let pairs = own.into_iter().zip(theirs).flat_map(<[Term; 2]>::from);
        let operands = Vec::from_iter([word].into_iter().chain(pairs));
        self.add(word, other, Rule::Rewrite, &operands)
    }
}
