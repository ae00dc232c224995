//! The facts and obligations of one symbolic run, and whether a theory discharges them.

use crate::{Claim, Duty, Path};
use cycloid_ir::{Diagnostic, Span};
use cycloid_kernel::{Proof, Term, Terms};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Claims {
    /// In the order in which the source learns them.
    pub facts: Vec<Term>,
    pub obligations: Vec<Obligation>,
}

/// That `goal` follows from `path` and the first `known` facts.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub duty: Duty,
    pub known: usize,
    pub path: Path,
    pub goal: Term,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The place in the source, then the calls that lead there, innermost first.
    pub spans: Vec<Span>,
    /// A condition in source syntax, or a place in the object.
    pub text: String,
}

/// Why the checker does not accept.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub claim: Claim,
    /// The obligation that has no proof, if it got that far.
    pub duty: Option<Duty>,
    pub diagnostic: Box<Diagnostic>,
}

impl Refusal {
    pub fn malformed(message: impl Into<String>) -> Self {
        Diagnostic::new(message).into()
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Refusal { claim: Claim::WellFormed, duty: None, diagnostic: Box::new(diagnostic) }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.diagnostic.message)?;
        self.diagnostic.notes.iter().try_for_each(|note| write!(f, "; {note}"))
    }
}

impl Duty {
    pub fn refusal(self, origin: &Origin) -> Refusal {
        let (claim, statement) = (self.claim(), self.statement());
        let mut diagnostic = Diagnostic::new(format!("{claim}: not proved that {statement}"));
        for (depth, span) in origin.spans.iter().enumerate() {
            diagnostic = diagnostic.label(*span, if depth == 0 { "here" } else { "in this call" });
        }
        diagnostic.notes.extend(Some(origin.text.clone()).filter(|text| !text.is_empty()));
        Refusal { claim, duty: Some(self), diagnostic: Box::new(diagnostic) }
    }
}

impl Claims {
    pub fn add(&mut self, obligation: Obligation) {
        if obligation.goal != Term::TRUE && !obligation.path.is_dead() {
            self.obligations.push(obligation);
        }
    }

    pub fn hypotheses(&self, obligation: &Obligation) -> Vec<Term> {
        [&self.facts[..obligation.known], &obligation.path.0].concat()
    }

    /// Replays the proof, and refuses unless each obligation is one of its theorems.
    pub fn check(&self, terms: &mut Terms, proof: &Proof) -> Result<(), Refusal> {
        let open = self.unproved(terms, proof);
        // A plain fault is the likeliest cause of whatever else is open.
        let fault = open.iter().find(|obligation| obligation.goal == Term::FALSE);
        fault.or(open.first()).map_or(Ok(()), |first| Err(first.duty.refusal(&first.origin)))
    }

    fn unproved(&self, terms: &mut Terms, proof: &Proof) -> Vec<&Obligation> {
        let theory = proof.replay(terms);
        let mut by_formula: FxHashMap<Term, Vec<&[Term]>> = FxHashMap::default();
        for clause in theory.clauses() {
            for formula in clause.iter().chain([&Term::FALSE]) {
                by_formula.entry(*formula).or_default().push(clause);
            }
        }
        let learnt: FxHashMap<Term, usize> =
            self.facts.iter().enumerate().rev().map(|(index, fact)| (*fact, index)).collect();
        let mut is_proved = |obligation: &Obligation| {
            let is_known = |formula: Term| {
                learnt.get(&formula).is_some_and(|index| *index < obligation.known)
                    || obligation.path.0.contains(&formula)
            };
            let mut settles = |clause: &&[Term]| {
                clause.iter().all(|&each| each == obligation.goal || is_known(terms.not(each)))
            };
            by_formula.get(&obligation.goal).is_some_and(|clauses| clauses.iter().any(&mut settles))
        };
        self.obligations.iter().filter(|obligation| !is_proved(obligation)).collect()
    }
}
