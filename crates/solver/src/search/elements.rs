//! Simplifies formulas about elements of rings. A lemma says that each equals its simpler form,
//! and from then on only that form is looked at.

use super::clauses::Need;
use super::ideals::is_congruence;
use super::outlines::Outline;
use super::{End, Query};
use crate::Effort;
use crate::definitions::{applied_body, applied_requires, body};
use crate::rings::{Expansion, Merges, Presence, is_conversion, replace};
use crate::shapes::{is_gate, is_large, polarity};
use cycloid_kernel::{Op, Rule, Term, Theorem};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// What one search leaves for the next.
#[derive(Default)]
pub struct Lasting {
    pub presence: Presence,
    merges: Merges,
    /// While this is set, a function that only makes an element of some bits is not unfolded.
    pub folds_conversions: bool,
}

#[derive(Default)]
pub struct Elements {
    /// In products of monomials.
    pub fuel: u64,
    unfoldings: u32,
    /// By formula; `None` for one that has a simpler form.
    outlines: FxHashMap<Term, Option<Rc<Outline>>>,
    /// The formulas on the trail that have no simpler form, and their outline.
    pub live: Vec<Term>,
    pub outline: Outline,
    pub expansions: Vec<Expansion>,
    /// The equations and results that have been compared, and whether with completion.
    pub compared: FxHashSet<(Vec<[Term; 2]>, Vec<Term>, bool)>,
    /// The equations, and the lists of operands, whose bits have been looked at.
    pub examined: FxHashSet<Vec<Term>>,
    /// Facts that lemmas rest on.
    pub wanted: FxHashSet<Term>,
    pub attempts_to_refute: u32,
    pub insight: Insight,
}

/// How much arithmetic is told of an operation in a ring.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Insight {
    #[default]
    Range,
    Operands,
    Remainder,
}

impl Elements {
    pub fn new(effort: Effort) -> Self {
        let (fuel, unfoldings) = match effort {
            Effort::Quick => (40_000, 64),
            Effort::Moderate => (200_000, 256),
            Effort::Full => (4_000_000, 8192),
        };
        Elements { fuel, unfoldings, ..Elements::default() }
    }
}

impl Query<'_> {
    /// What can be done before arithmetic is asked. False if there is nothing to add.
    pub(super) fn reason_in_rings(&mut self) -> Result<bool, End> {
        let (mut progress, mut live, mut whole) = (false, Vec::new(), Outline::default());
        for formula in self.clauses.held() {
            let (atom, holds) = polarity(self.terms, formula);
            let is_quantified = matches!(self.terms.op(atom), Op::Forall { .. });
            if is_gate(self.terms, atom) || is_quantified || !self.has_rings(atom) {
                continue;
            }
            if !self.elements.outlines.contains_key(&formula) {
                let simpler = self.unfold_applications(atom).or_else(|| self.merge(atom));
                progress |= simpler.is_some_and(|lemma| self.add_theorem(lemma, Need::Always));
                let presence = &mut self.solver.memory.rings.presence;
                let outline = || Rc::new(Outline::of(self.terms, presence, atom, holds));
                self.elements.outlines.insert(formula, simpler.is_none().then(outline));
            }
            let Some(outline) = self.elements.outlines[&formula].clone() else { continue };
            if let Some(lemma) = self.follow_conditions(atom, &outline) {
                progress |= self.add_theorem(lemma, Need::Always);
            } else {
                live.push(formula);
                whole.add(self.terms, &outline);
            }
        }
        self.spend(whole.variables.len())?;
        (self.elements.live, self.elements.outline) = (live, whole);
        Ok(progress
            || !self.elements.live.is_empty()
                && (self.compare_parities()
                    || self.lift_remainders()
                    || self.admit_facts_about_rings()?
                    || self.compare_elements(false)
                    || self.live_rings().iter().any(|ring| self.lift_gates(ring))))
    }

    /// What is left to try once the definitions and the instances are in.
    pub(super) fn insist_in_rings(&mut self) -> Result<bool, End> {
        if self.elements.live.is_empty() {
            return Ok(false);
        } else if self.effort == Effort::Full && self.has_counterexample() {
            return Err(End::Stuck);
        }
        let mut conditions = self.elements.outline.conditions.clone().into_iter();
        Ok(conditions.any(|condition| self.split_on(condition))
            || self.effort == Effort::Full && self.follow_reads()
            || self.effort != Effort::Quick && self.compare_elements(true))
    }

    pub(super) fn look_into_rings(&mut self) -> bool {
        if self.elements.outlines.is_empty() || self.effort == Effort::Quick {
            return false;
        }
        let before = self.elements.insight;
        let goes_on = before > Insight::Range && self.mixes_with_numbers();
        self.elements.insight = if goes_on { Insight::Remainder } else { Insight::Operands };
        self.elements.insight > before
    }

    /// Whether what is assumed takes the number in an element, or makes an element of a computed one.
    fn mixes_with_numbers(&self) -> bool {
        let terms = &*self.terms;
        let is_element = |x: &Term| terms.ring_of(*x).is_some();
        let is_computed = |piece: Term| match terms.op(piece) {
            Op::Slice { .. } => {
                !matches!(terms.op(terms.operands(piece)[0]), Op::Symbol(_) | Op::Apply(_))
            }
            Op::Symbol(_) | Op::Apply(_) | Op::Literal(_) | Op::Byte | Op::Ring(..) => false,
            _ => true,
        };
        let mut pieces = self.elements.outline.variables.iter().flat_map(|x| terms.pieces(*x));
        pieces.any(is_computed)
            || terms.subterms(&self.assumed, |_| true).into_iter().any(|term| {
                matches!(terms.op(term), Op::Unsigned | Op::Slice { .. } | Op::Below)
                    && terms.operands(term).iter().any(is_element)
            })
    }

    pub(super) fn has_rings(&mut self, term: Term) -> bool {
        self.solver.has_rings(self.terms, term)
    }

    /// The model knows too little of rings to say which of these matter.
    fn admit_facts_about_rings(&mut self) -> Result<bool, End> {
        let (mut progress, rings) = (false, self.live_rings());
        for place in 0..self.waiting.len() {
            let fact = self.waiting[place];
            let is_wanted = self.elements.wanted.contains(&fact)
                || rings.iter().any(|ring| is_congruence(self.terms, ring, fact));
            if fact != Term::TRUE && (self.has_rings(fact) || is_wanted) {
                self.waiting[place] = Term::TRUE;
                self.assume(fact)?;
                progress = true;
            }
        }
        Ok(progress)
    }

    fn merge(&mut self, atom: Term) -> Option<Theorem> {
        let mut rings = std::mem::take(&mut self.solver.memory.rings);
        let fuel = &mut self.elements.fuel;
        let found = rings.merges.find(self.solver, self.terms, &mut rings.presence, atom, fuel);
        self.solver.memory.rings = rings;
        (!found.is_empty()).then(|| replace(self.solver, self.terms, atom, &found))?
    }

    /// Makes each selection between elements whose condition is on the trail.
    fn follow_conditions(&mut self, atom: Term, outline: &Outline) -> Option<Theorem> {
        let mut operands = vec![atom];
        for &condition in outline.conditions.iter().filter(|condition| **condition != atom) {
            if let Some(holds) = self.clauses.truth(condition) {
                operands.extend([condition, if holds { Term::TRUE } else { Term::FALSE }]);
            }
        }
        (operands.len() > 1).then(|| self.axiom(Rule::Rewrite, &operands))?
    }

    /// Puts bodies in the place of applications, so that merging sees through them.
    fn unfold_applications(&mut self, atom: Term) -> Option<Theorem> {
        let (terms, presence) = (&*self.terms, &mut self.solver.memory.rings.presence);
        let is_open = |term| presence.has_rings(terms, term) && *terms.op(term) != Op::Witness;
        let mut replacements = Vec::new();
        for term in terms.subterms(&[atom], is_open) {
            if self.elements.unfoldings > 0
                && let Some(body) = self.plain_body(term)
                && let Some(theorem) = self.axiom(Rule::Unfold { body: true }, &[term])
            {
                self.elements.unfoldings -= 1;
                replacements.push(([term, body], theorem));
            }
        }
        (!replacements.is_empty()).then(|| replace(self.solver, self.terms, atom, &replacements))?
    }

    pub(super) fn stays_folded(&self, application: Term) -> bool {
        self.solver.memory.rings.folds_conversions
            && self.terms.symbols_end(application) > 0
            && is_conversion(self.terms, application)
    }

    /// What an application equals, if that rests on nothing and any recursion in it counts down.
    fn plain_body(&mut self, application: Term) -> Option<Term> {
        let Op::Apply(function) = *self.terms.op(application) else { return None };
        (!self.stays_folded(application)).then_some(())?;
        let presence = &mut self.solver.memory.rings.presence;
        body(self.terms, application).filter(|body| {
            presence.has_rings(self.terms, *body)
                && self.terms.is_closed(application)
                && (self.effort == Effort::Full || !is_large(self.terms, *body))
        })?;
        let arguments = self.terms.operands(application).to_vec();
        applied_requires(self.terms, application).filter(|requires| *requires == Term::TRUE)?;
        let body = applied_body(self.terms, application)?;
        let terms = &*self.terms;
        let is_nearer = |inner: Term| {
            let pairs = terms.operands(inner).iter().zip(&arguments);
            pairs.filter_map(|(a, b)| terms.value(*a).zip(terms.value(*b))).any(|(a, b)| a < b)
        };
        let inside = terms.subterms(&[body], |term| !arguments.contains(&term));
        let mut recursions = inside.into_iter().filter(|x| *terms.op(*x) == Op::Apply(function));
        recursions.all(is_nearer).then_some(body)
    }
}
