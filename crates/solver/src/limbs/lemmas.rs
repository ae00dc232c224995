//! Spells out predicates, and quantifiers over a few constants.

use super::facts::Reason;
use super::{Outcome, Prover};
use crate::definitions::{applied_body, applied_requires, recurses};
use crate::shapes::is_gate;
use crate::wiring::whole;
use crate::{Effort, Solver, Unproved};
use cycloid_kernel::{INDEX, Op, Rule, Term, Terms, Theorem};
use rustc_hash::FxHashSet;

/// A quantifier is spelt out if its range ends by here.
const MAX_INSTANCES: u16 = 64;
const MAX_LEMMAS: usize = 2_000;

/// What a rule gives, once a formula is known.
#[derive(Clone)]
pub struct Lemma {
    pub formula: Term,
    given: Term,
    rule: Rule,
    operands: Vec<Term>,
    pub is_aim: bool,
}

/// How many values from zero on a quantifier says something about, if they are few.
pub fn extent(terms: &mut Terms, forall: Term) -> Option<u16> {
    let mut is_empty_at = |value: u16| {
        let value = terms.bits(64, value);
        terms.instance(forall, value).map(|instance| instance == Term::TRUE)
    };
    is_empty_at(MAX_INSTANCES).filter(|is_empty| *is_empty)?;
    let last = (0..MAX_INSTANCES).rfind(|value| is_empty_at(*value) == Some(false));
    Some(last.map_or(MAX_INSTANCES, |last| last + 1))
}

/// The body of an application, unless it leads on to a recursion that may not end.
pub fn unfolded(terms: &mut Terms, application: Term) -> Option<Term> {
    let is_defined = applied_requires(terms, application)? == Term::TRUE;
    let value = applied_body(terms, application).filter(|_| is_defined)?;
    let is_open = terms.pieces(value).iter().any(|piece| *terms.op(*piece) == Op::Select);
    (!is_open || !recurses(terms, application)).then_some(value)
}

/// What a formula that applies a predicate says.
pub fn meaning(terms: &mut Terms, formula: Term) -> Option<Term> {
    let application = whole(terms, formula);
    let value = unfolded(terms, application)?;
    Some(terms.substitute(formula, &[(application, value)]))
}

pub fn lemmas(terms: &mut Terms, facts: &[Term], goal: Term) -> Vec<Lemma> {
    let mut pending: Vec<(Term, bool)> = facts.iter().map(|fact| (*fact, false)).collect();
    pending.push((goal, true));
    let (mut lemmas, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((term, is_aim)) = pending.pop().filter(|_| lemmas.len() < MAX_LEMMAS) {
        if !seen.insert(term) {
            continue;
        }
        let inner = whole(terms, term);
        if is_gate(terms, term) {
            pending.extend(terms.operands(term).iter().map(|input| (*input, is_aim)));
        } else if let Op::Forall { .. } = terms.op(term) {
            for value in 0..extent(terms, term).unwrap_or(0) {
                let operands = vec![term, terms.bits(64, value)];
                let Some(formula) = terms.instance(term, operands[1]) else { continue };
                lemmas.push(Lemma {
                    formula,
                    given: term,
                    rule: Rule::Instance,
                    operands,
                    is_aim: false,
                });
                pending.push((formula, false));
            }
        } else if let Some(value) = unfolded(terms, inner) {
            let meaning = terms.substitute(term, &[(inner, value)]);
            let (given, same) = (terms.equal(inner, value), terms.equal(term, meaning));
            let (rule, operands) = (Rule::Unfold { body: true }, vec![inner]);
            lemmas.push(Lemma {
                formula: given,
                given: Term::TRUE,
                rule,
                operands,
                is_aim: inner == term && is_aim,
            });
            let operands = vec![term, inner, value];
            lemmas.push(Lemma { formula: same, given, rule: Rule::Rewrite, operands, is_aim });
            pending.push((meaning, is_aim));
        }
    }
    lemmas
}

impl Prover<'_> {
    /// Admits the lemmas that were waiting for a formula.
    pub(super) fn admit_lemmas(&mut self, given: Term, fact: usize) -> Outcome {
        let waiting = self.lemmas.iter().filter(|lemma| lemma.given == given);
        for Lemma { formula, rule, operands, is_aim, .. } in waiting.cloned().collect::<Vec<_>>() {
            let lemma = self.stated(formula, Reason::Rule(rule, operands, vec![fact]));
            self.admit(lemma, is_aim)?;
        }
        Ok(())
    }

    /// Whether a sample bears out the lemmas.
    pub(super) fn meets_lemmas(&mut self, values: &[dashu_int::IBig]) -> bool {
        let lemmas = self.lemmas.clone();
        lemmas.iter().all(|x| !self.holds(x.given, values) || self.holds(x.formula, values))
    }
}

/// Proves a quantifier from its first `count` instances, which `each` proves.
pub fn by_instances(
    solver: &mut Solver,
    terms: &mut Terms,
    (forall, count): (Term, u16),
    mut each: impl FnMut(&mut Solver, &mut Terms, Term) -> Result<Theorem, Unproved>,
) -> Result<Theorem, Unproved> {
    let symbol = terms.symbol(terms.symbols_end(forall), INDEX);
    let witness = terms.witness(forall).ok_or_else(Unproved::default)?;
    let mut at = |value| terms.instance(forall, value).ok_or_else(Unproved::default);
    let (general, failing) = (at(symbol)?, at(witness)?);
    let (mut steps, mut clause) = (Vec::new(), vec![forall]);
    for value in 0..count {
        let value = terms.bits(64, value);
        let instance = terms.substitute(general, &[(symbol, value)]);
        steps.push(each(solver, terms, instance)?);
        clause.extend(solver.clause(steps[steps.len() - 1]).iter().filter(|x| **x != instance));
    }
    let end = terms.bits(64, count);
    let within = terms.below(witness, end);
    let beyond = terms.not(within);
    steps.extend(solver.axiom(terms, Rule::Witness, &[forall]));
    steps.push(
        solver
            .prove(terms, &[beyond], failing, Effort::Moderate)
            .map_err(|_| Unproved::default())?,
    );
    steps.extend(solver.axiom(terms, Rule::Exhaust(count), &[general, symbol, witness]));
    solver.derive(terms, Rule::Resolve, &steps, &clause).ok_or_else(Unproved::default)
}
