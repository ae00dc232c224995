//! Finds the certificate for code that Cycloid did not compile.
//!
//! The checker's run is made with better and better guesses of what each loop changes, until it
//! needs no other. Invariants and proofs are then found for the claims of that run.

mod changes;
mod elements;
mod explain;
mod guesses;
mod inference;
mod scout;

use crate::session::Settings;
use crate::source::package;
use crate::trace::trace_stage;
use cycloid_checker::audit::*;
use cycloid_checker::object::Site;
use cycloid_checker::{Claim, Duty, MachineAdvice, Refusal};
use cycloid_ir::Diagnostic;
use cycloid_isa::STACK_ALIGNMENT;
use cycloid_kernel::Terms;
use cycloid_solver::Effort;
use inference::Inference;
use scout::Scout;
use std::time::Instant;

/// Each round but the last has shown some guess to be wrong.
const MAX_ROUNDS: usize = 12;

/// The file and line that a place in the code was made from, if that is known.
pub type Lines<'a> = &'a (dyn Fn(Site) -> Option<String> + Sync);

#[derive(Clone, Copy)]
struct Mode {
    manner: Manner,
    /// Whether loops with constant bounds are run to their ends.
    unrolls: bool,
}

enum Setback {
    /// The code rounds a place on the stack to this.
    Alignment(u64),
    Refused(Refusal),
    NotProved {
        diagnostic: Box<Diagnostic>,
        duty: Duty,
        has_cut_constant_loop: bool,
    },
}

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Setback::Refused(refusal)
    }
}

struct Prover<'a> {
    subject: &'a Subject<'a>,
    settings: &'a Settings,
    lines: Lines<'a>,
}

pub fn prove(
    subject: &Subject,
    settings: &Settings,
    lines: Lines,
) -> Result<FunctionCertificate, Diagnostic> {
    let (prover, function) = (Prover { subject, settings, lines }, subject.function());
    let mut stack_alignment = STACK_ALIGNMENT;
    settings.expect(1);
    let outcome = loop {
        let cases = subject.cases(stack_alignment).map_err(|refusal| *refusal.diagnostic)?;
        match cases.iter().map(|case| prover.case(case)).collect() {
            Ok(cases) => break Ok(FunctionCertificate { stack_alignment, cases }),
            Err(Setback::Alignment(wanted)) => stack_alignment = wanted,
            Err(
                Setback::Refused(Refusal { diagnostic, .. })
                | Setback::NotProved { diagnostic, .. },
            ) => {
                break Err(match diagnostic.labels.is_empty() {
                    true => diagnostic.label(function.span, "in the code of this"),
                    false => *diagnostic,
                });
            }
        }
    };
    settings.finish(&function.name);
    outcome
}

impl Prover<'_> {
    /// Safety seldom depends on secrets or on unrolling, and a contract nearly always does.
    fn case(&self, case: &Case) -> Result<CaseCertificate, Setback> {
        let function = self.subject.function();
        let writes_elements =
            function.parameters().iter().any(|x| x.role.is_mutable() && x.ty.has_elements());
        let is_exact =
            writes_elements || !function.ensures.is_empty() || !function.bodies.is_empty();
        let mode = |forgets, merges, unrolls| Mode { manner: Manner { forgets, merges }, unrolls };
        let mut setback = match self.attempt(case, mode(!is_exact, true, is_exact)) {
            Ok(certificate) => return Ok(certificate),
            Err(setback) => setback,
        };
        let others = match setback {
            Setback::Refused(_) if is_exact => vec![mode(true, true, false)],
            Setback::NotProved { duty, has_cut_constant_loop, .. }
                if duty != Duty::PublicOperand =>
            {
                let apart =
                    matches!(duty.claim(), Claim::MemorySafety | Claim::Abi | Claim::Termination);
                let apart = apart.then_some(mode(!is_exact, false, is_exact));
                let unrolled =
                    (has_cut_constant_loop && !is_exact).then_some(mode(true, true, true));
                apart.into_iter().chain(unrolled).collect()
            }
            _ => Vec::new(),
        };
        for mode in others {
            match (self.attempt(case, mode), &setback) {
                // What a more precise run finds is the likelier fault.
                (Err(later @ Setback::NotProved { .. }), Setback::NotProved { .. }) => {
                    setback = later
                }
                (Err(Setback::NotProved { .. } | Setback::Refused(_)), _) => {}
                (outcome, _) => return outcome,
            }
        }
        Err(setback)
    }

    fn attempt(&self, case: &Case, mode: Mode) -> Result<CaseCertificate, Setback> {
        let (mut scout, name) =
            (Scout::new(self.subject, case, mode.unrolls), &self.subject.function().name);
        for _ in 0..MAX_ROUNDS {
            let (start, terms) = (Instant::now(), &mut Terms::new());
            scout.restart();
            let (run, findings) = self.subject.state(terms, case, mode.manner, &mut scout)?;
            trace_stage(|| format!("{name} stated, in {} terms", terms.count()), start);
            if (case.alignment + 1..=MAX_STACK_ALIGNMENT).contains(&findings.stack_alignment) {
                return Err(Setback::Alignment(findings.stack_alignment));
            }
            if scout.has_regretted && scout.open_stores.is_empty() {
                continue;
            }
            // Where merged paths make a claim hard, taking them apart is quicker than searching on.
            let effort = if mode.manner.merges { Effort::Moderate } else { Effort::Full };
            let mut inference = Inference::new(terms, &run, &findings, (self.settings, effort));
            if !scout.open_stores.is_empty() {
                scout.find_windows(&mut inference);
                continue;
            }
            let outcome = inference.prove_all();
            trace_stage(|| format!("{name} searched"), start);
            let (inferred, known, proof) = outcome.map_err(|open| {
                let story = explain::Story { prover: self, case, run: &run, trail: &scout.trail };
                let (duty, has_cut_constant_loop) =
                    (open.obligation.duty, scout.has_cut_constant_loop);
                Setback::NotProved {
                    diagnostic: story.tell(terms, &open).into(),
                    duty,
                    has_cut_constant_loop,
                }
            })?;
            let run = package(terms, &known, (&inferred, &MachineAdvice::default()), proof);
            let Scout { cuts, windows, .. } = scout;
            return Ok(CaseCertificate { manner: mode.manner, cuts, windows, run });
        }
        Err(Refusal::malformed("not proved: what its loops change was not found").into())
    }
}
