//! Gives mutated objects to the checker, and runs them to see which it must refuse.

use crate::log::Verdicts;
use crate::mutation::{KINDS, Mutator};
use crate::oracle::{Effort, Oracle};
use crate::{Failure, log};
use cycloid::{Error, pipeline};
use cycloid_checker::fields::Implementation;
use cycloid_checker::{Certificate, ObjectCertificate, check_object};
use cycloid_compiler::Options;
use cycloid_hints::Hints;
use cycloid_ir::{Program, Target};
use cycloid_prover::{Settings, prove_object};
use fastrand::Rng;

pub const EXAMPLES: [&str; 5] = [
    include_str!("../../../examples/chacha20.cyc"),
    include_str!("../../../examples/gimli.cyc"),
    include_str!("../../../examples/unpad.cyc"),
    include_str!("../../../examples/poly1305.cyc"),
    "type F = GF(2**256 - 2**224 + 2**192 + 2**96 - 1, montgomery);
     export fn f(z: &mut F, x: &F, y: &F) { z = x * y - x; }",
];

/// Long enough for several rounds of the widest loop, and a tail.
const EFFORT: Effort = Effort { cases: 200, longest: 1100 };

pub(crate) const HARMLESS: &str = "runs right";
pub(crate) const HARMFUL: &str = "misbehaves";
pub(crate) const ACCEPTED: &str = "accepted";

/// A program whose source and object the checker has accepted.
pub struct Subject {
    pub source: Program,
    pub fields: Implementation,
    /// The source with its fields in words.
    program: Program,
    pub object: Vec<u8>,
    pub hints: Hints,
    certificate: ObjectCertificate,
    pub mutator: Mutator,
    pub oracle: Oracle,
}

impl Subject {
    pub fn build(source: &str, target: Target) -> Result<Self, Failure> {
        let program = cycloid_front::from_text(source).map_err(Error::from)?;
        let built = pipeline::build(
            &program,
            &Options { target, ..Options::default() },
            &Default::default(),
        )?;
        let certificate = Certificate::from_bytes(&built.proof).map_err(|why| why.to_string())?;
        let (object, hints) = (built.artifacts.object, built.artifacts.hints);
        let oracle = Oracle::new(&program, &hints, EFFORT)?;
        oracle.judge(&program, &object)?;
        let mutator =
            Mutator::new(&object, target.architecture()).map_err(|why| why.to_string())?;
        let Certificate { fields, object: certificate, .. } = certificate;
        Ok(Subject {
            source: program,
            fields,
            program: built.words.program,
            object,
            hints,
            certificate,
            mutator,
            oracle,
        })
    }

    /// The source's proofs do not depend on the object, so they are not checked again.
    fn check(&self, object: &[u8], certificate: &ObjectCertificate) -> String {
        match check_object(&self.program, object, certificate) {
            Ok(_) => ACCEPTED.into(),
            Err(refusal) => format!("refused ({})", refusal.claim),
        }
    }

    /// With the original certificate, or with one that the prover makes afresh.
    pub fn is_ever_accepted(&self, object: &[u8]) -> bool {
        self.check(object, &self.certificate) == ACCEPTED || self.prove_afresh(object) == ACCEPTED
    }

    fn prove_afresh(&self, object: &[u8]) -> String {
        let settings = Settings { host: None, ignores_counterexamples: true, leaves_gaps: true };
        match prove_object(&self.program, object, &self.hints, "", &settings) {
            Ok(certificate) => self.check(object, &certificate),
            Err(_) => "not proved".into(),
        }
    }
}

/// On the first line, how the mutant with this number runs and what the checker says of it.
/// Subjects and kinds of change take turns.
pub fn trial(subjects: &[Subject], number: u64, afresh: bool) -> String {
    let (turn, subject) =
        (number as usize / subjects.len(), &subjects[number as usize % subjects.len()]);
    let mut random = Rng::with_seed(number);
    let mut kinds = KINDS.iter().cycle().skip(turn % KINDS.len()).take(KINDS.len());
    let mutant = kinds.find_map(|kind| subject.mutator.mutate(&mut random, *kind));
    let mutant = mutant.expect("any instruction can be deleted");
    let behaviour = subject.oracle.judge(&subject.source, &mutant.object);
    let mut verdict = format!(
        "{}; with the original certificate: {}",
        if behaviour.is_ok() { HARMLESS } else { HARMFUL },
        subject.check(&mutant.object, &subject.certificate)
    );
    if afresh {
        verdict += &format!("; afresh: {}", subject.prove_afresh(&mutant.object));
    }
    format!("{verdict}\n{}\n{}", mutant.description, behaviour.err().unwrap_or_default())
}

/// Passes if no mutant that misbehaves is accepted, and `needed` harmless ones are: a checker that
/// refuses every change would have shown nothing. Gives the totals either way.
pub fn assess(verdicts: &Verdicts, needed: usize) -> Result<String, String> {
    let count = |behaviour: &str, outcome: &str| {
        log::count(verdicts, |x| x.starts_with(behaviour) && x.contains(outcome))
    };
    let (harmful, harmless) = (count(HARMFUL, ""), count(HARMLESS, ""));
    let (wrongly, rightly) = (count(HARMFUL, ACCEPTED), count(HARMLESS, ACCEPTED));
    let broken = count("", "") - harmful - harmless;
    let totals = format!(
        "Accepted: {wrongly} of {harmful} that misbehave (none may be), and {rightly} of {harmless} \
         that run right (at least {needed} must be). With no verdict: {broken}."
    );
    if wrongly == 0 && broken == 0 && rightly >= needed { Ok(totals) } else { Err(totals) }
}
