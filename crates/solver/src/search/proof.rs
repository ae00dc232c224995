//! Gives the kernel the steps behind a refutation. Clauses that it did not use cost no step.

use super::Query;
use super::clauses::{ClauseId, Literal};
use crate::linear::{Certificate, Source};
use cycloid_kernel::{Rule, Term, Theorem};
use std::collections::{BTreeMap, BTreeSet};

/// How a clause can be proved.
#[derive(Clone)]
pub enum Warrant {
    Proved(Theorem),
    /// A formula or its negation. It never propagates or fails, and only asks for a decision.
    ExcludedMiddle,
    /// The operands of [`Rule::Gate`].
    Gate(Vec<Term>),
    Resolved(Vec<ClauseId>),
    /// The certificate's given rows are these.
    Linear(Certificate, BTreeMap<usize, Origin>),
}

/// Why a row of arithmetic holds.
#[derive(Clone, Copy)]
pub enum Origin {
    Held(Term),
    Proved(Theorem),
    Range { bits: Term, upper: bool },
}

impl Query<'_> {
    /// Proves `wanted` from literals that fail under the assumptions, and the clause that they are.
    pub(super) fn conclude(
        &mut self,
        failed: &[Literal],
        conflict: Option<ClauseId>,
        mut wanted: Vec<Term>,
    ) -> Option<Theorem> {
        let (denied, mut premises) = self.clauses.explain(failed, 0);
        premises.extend(conflict);
        wanted.extend(denied.iter().map(|literal| self.clauses.formula(*literal)));
        let (mut needed, mut pending) = (BTreeSet::new(), premises.clone());
        while let Some(clause) = pending.pop() {
            if let (true, Warrant::Resolved(earlier)) =
                (needed.insert(clause), &self.clauses.get(clause).warrant)
            {
                pending.extend(earlier);
            }
        }
        let mut theorems = BTreeMap::new();
        for clause in needed {
            let theorem = self.justify(clause, &theorems)?;
            theorems.insert(clause, theorem);
        }
        let premises: Vec<Theorem> = premises.iter().map(|clause| theorems[clause]).collect();
        wanted.sort_unstable();
        wanted.dedup();
        self.resolve(&premises, &wanted)
    }

    fn resolve(&mut self, premises: &[Theorem], clause: &[Term]) -> Option<Theorem> {
        let theorem = self.solver.derive(self.terms, Rule::Resolve, premises, clause);
        debug_assert!(theorem.is_some(), "the kernel refused a resolution");
        theorem
    }

    fn justify(&mut self, id: ClauseId, known: &BTreeMap<ClauseId, Theorem>) -> Option<Theorem> {
        let clause = self.clauses.get(id);
        let formulas: Vec<Term> =
            clause.literals.iter().map(|x| self.clauses.formula(*x)).collect();
        match clause.warrant.clone() {
            Warrant::Proved(theorem) => Some(theorem),
            Warrant::ExcludedMiddle => self.resolve(&[], &formulas),
            Warrant::Gate(operands) => self.axiom(Rule::Gate, &operands),
            Warrant::Resolved(premises) => {
                let premises: Vec<Theorem> = premises.iter().map(|each| known[each]).collect();
                self.resolve(&premises, &formulas)
            }
            Warrant::Linear(certificate, origins) => self.combine(certificate, &origins, &formulas),
        }
    }

    fn combine(
        &mut self,
        certificate: Certificate,
        origins: &BTreeMap<usize, Origin>,
        clause: &[Term],
    ) -> Option<Theorem> {
        let (mut steps, mut cuts) = (Vec::new(), Vec::<Origin>::new());
        for combination in certificate {
            let (mut proved, mut held) = (Vec::new(), Vec::new());
            for (source, factor) in combination {
                let origin = match source {
                    Source::Given(index) => origins[&index],
                    Source::Cut(index) => cuts[index],
                };
                match origin {
                    Origin::Held(formula) => held.push((formula, factor)),
                    Origin::Proved(theorem) => proved.push((theorem, factor)),
                    Origin::Range { bits, upper } => {
                        proved.push((self.axiom(Rule::Range { upper }, &[bits])?, factor));
                    }
                }
            }
            let (premises, mut factors): (Vec<Theorem>, Vec<_>) = proved.into_iter().unzip();
            let (operands, more): (Vec<Term>, Vec<_>) = held.into_iter().unzip();
            factors.extend(more);
            let step =
                self.solver.derive(self.terms, Rule::Combine(factors), &premises, &operands)?;
            steps.push(step);
            let denied: Vec<Term> = operands.iter().map(|each| self.terms.not(*each)).collect();
            match self.solver.clause(step).iter().find(|formula| !denied.contains(formula)) {
                Some(_) if operands.is_empty() => cuts.push(Origin::Proved(step)),
                Some(cut) => cuts.push(Origin::Held(*cut)),
                None if self.solver.clause(step).iter().all(|x| clause.contains(x)) => {
                    return Some(step);
                }
                None => break,
            }
        }
        self.resolve(&steps, clause)
    }
}
