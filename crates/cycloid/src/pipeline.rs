//! From a program to a verdict. The compiler and the prover propose; only the checker accepts.

use crate::archive::archive;
use crate::report::{Assumptions, Report};
use crate::words::Words;
use crate::{Error, Session};
use cycloid_checker::fields::Reach;
use cycloid_checker::{
    Certificate, ObjectCertificate, Refusal, SourceCertificate, VariantCertificate, check_object,
    check_source,
};
use cycloid_compiler::{Artifacts, Cpus, Options, compile, secrecy};
use cycloid_ir::{Diagnostic, Placement, Program, Target};
use cycloid_prover::{Failure, prove_object, prove_source_with};

/// What a build makes, once the checker has accepted it.
pub struct Built {
    pub artifacts: Artifacts,
    /// The certificate's bytes.
    pub proof: Vec<u8>,
    pub verdict: cycloid_checker::Report,
    pub report: Report,
    pub words: Words,
    /// One for each export that had to be compiled more plainly.
    pub warnings: Vec<Diagnostic>,
    /// False if the tuning had to be left out.
    pub is_tuned: bool,
}

/// What the user says an object was built for. The certificate says too, and the report shows it.
#[derive(Default)]
pub struct Expected {
    pub target: Option<Target>,
    /// If it is one CPU, each export must have code that it can run.
    pub cpus: Cpus,
    pub prefix: Option<String>,
}

/// Checks secrecy, safety and contracts.
pub fn check(program: &Program, target: Target, session: &Session) -> Result<Assumptions, Error> {
    session.judged(
        |session| source_certificate(program, session),
        |certificate| check_source(program, &certificate).map_err(Error::of_checker(program)),
    )?;
    // Both sides of a secret condition run, and only compiled code shows whether both are safe.
    let options = Options { target, ..Options::default() };
    let words = Words::new(program, Reach::Exports, &options)?.program;
    let mut branchless = words.clone();
    let mut sources = program.exports.iter().map(|(_, export)| *export);
    branchless
        .exports
        .retain(|_| sources.next().is_some_and(|id| secrecy::has_secret_condition(program, id)));
    if !branchless.exports.is_empty() {
        let variables =
            branchless.functions.iter_mut().flat_map(|function| &mut function.variables);
        let in_registers = variables.filter(|variable| variable.placement == Placement::Register);
        in_registers.for_each(|variable| variable.placement = Placement::Free);
        session.judged(
            |session| proved_object(&branchless, &options, session),
            |(made, certificate, _)| {
                check_object(&branchless, &made.object, &certificate)
                    .map_err(Error::of_checker(&words))
            },
        )?;
    }
    Ok(Assumptions::new(program, &cycloid_checker::assumptions(program)))
}

/// Compiles and proves, and has the checker judge the bytes that are to be written.
pub fn build(program: &Program, options: &Options, session: &Session) -> Result<Built, Error> {
    let expected = Expected {
        target: Some(options.target),
        cpus: options.cpus,
        prefix: Some(options.prefix.clone()),
    };
    let judge = |Proposal { artifacts, proof, words, warnings, is_tuned }| {
        let certificate = Certificate::from_bytes(&proof).map_err(Error::of_checker(program))?;
        let verdict = verdict(program, &artifacts.object, &certificate, &expected)?;
        let report = Report::new(program, &verdict);
        Ok(Built { artifacts, proof, verdict, report, words, warnings, is_tuned })
    };
    session.judged(|session| propose(program, options, session), judge)
}

/// A build that the checker has yet to see.
struct Proposal {
    artifacts: Artifacts,
    proof: Vec<u8>,
    words: Words,
    warnings: Vec<Diagnostic>,
    is_tuned: bool,
}

fn propose(program: &Program, options: &Options, session: &Session) -> Result<Proposal, Error> {
    let source = source_certificate(program, session)?;
    if program.exports.is_empty() {
        let error = Diagnostic::new("there is nothing to build")
            .help("write `export fn` for each function that C is to call");
        return Err(Error::refused(program, vec![error]));
    }
    let tuned = propose_code(program, source.clone(), options, session);
    let faults = tuned.as_ref().map_or(usize::MAX, |proposal| proposal.warnings.len());
    if faults == 0 || options.tuning.is_empty() {
        return tuned;
    }
    let options = Options { tuning: Default::default(), ..options.clone() };
    let mut untuned = propose_code(program, source, &options, session)?;
    if untuned.warnings.len() >= faults {
        return tuned;
    }
    untuned.warnings.push(
        Diagnostic::new("the tuned code could not be proved, so the tuning was left out")
            .help("delete the `.tune` file, and run `cycloid tune` again"),
    );
    Ok(Proposal { is_tuned: false, ..untuned })
}

fn propose_code(
    program: &Program,
    source: SourceCertificate,
    options: &Options,
    session: &Session,
) -> Result<Proposal, Error> {
    let (words, routines, warning) = proved_arithmetic(program, options, session)?;
    let (artifacts, object, mut warnings) = proved_object(&words.program, options, session)?;
    warnings.extend(warning);
    let proof = Certificate {
        source,
        fields: words.implementation.clone(),
        routines,
        object,
        audits: Vec::new(),
    }
    .to_bytes();
    Ok(Proposal { artifacts, proof, words, warnings, is_tuned: true })
}

/// Checks an object against its source, with trusted code alone.
pub(crate) fn verdict(
    program: &Program,
    object: &[u8],
    certificate: &Certificate,
    expected: &Expected,
) -> Result<cycloid_checker::Report, Error> {
    let admitted = expected.admit(&certificate.object);
    let verdict = admitted.and_then(|()| cycloid_checker::verify(program, object, certificate));
    verdict.map_err(Error::of_checker(program))
}

/// The code that a build makes if it needs no fallback. Nothing is proved of it.
pub fn unproved(program: &Program, options: &Options) -> Result<Artifacts, Error> {
    let words = Words::new(program, Reach::Exports, options)?.program;
    compile(&words, options).map_err(|errors| Error::refused(&words, errors))
}

/// The target that a certificate names, if it can be read.
pub fn target_of(proof: &[u8]) -> Option<Target> {
    Some(Certificate::from_bytes(proof).ok()?.object.target)
}

fn source_certificate(program: &Program, session: &Session) -> Result<SourceCertificate, Error> {
    session.begin("following secrets");
    secrecy::check(program).map_err(|errors| Error::refused(program, errors))?;
    session.begin("proving safety and contracts");
    prove_source_with(program, &session.settings())
        .map_err(|errors| Error::refused(program, errors))
}

/// Field arithmetic that is not proved is written again plainly, with a warning.
fn proved_arithmetic(
    program: &Program,
    options: &Options,
    session: &Session,
) -> Result<(Words, SourceCertificate, Option<Diagnostic>), Error> {
    session.begin("proving the field arithmetic");
    let words = Words::new(program, Reach::Exports, options)?;
    let failure = match words.prove_routines(session) {
        Ok(routines) => return Ok((words, routines, None)),
        Err(failure) => failure,
    };
    let warning = Diagnostic::new("field arithmetic was compiled without optimisation")
        .note(format!("its optimised routines could not be proved\n{failure}"))
        .help("the plainer code is proved, but slower");
    let words = Words::plain(program, options)?;
    let routines = words.prove_routines(session)?;
    Ok((words, routines, Some(warning)))
}

/// An export whose optimised code is not proved is compiled again plainly, with a warning.
fn proved_object(
    program: &Program,
    options: &Options,
    session: &Session,
) -> Result<(Artifacts, ObjectCertificate, Vec<Diagnostic>), Error> {
    let (mut options, mut warnings) = (options.clone(), Vec::new());
    loop {
        session.begin("compiling");
        let made = compile(program, &options).map_err(|errors| Error::refused(program, errors))?;
        session.begin("proving the machine code");
        let settings = session.settings();
        let failures =
            match prove_object(program, &made.object, &made.hints, &options.prefix, &settings) {
                Ok(certificate) => return Ok((made, certificate, warnings)),
                Err(failures) => failures,
            };
        let is_final =
            |failure: &&Failure| failure.source_at_fault || options.plain.contains(&failure.export);
        let mut errors: Vec<_> =
            failures.iter().filter(is_final).map(|f| f.diagnostic.clone()).collect();
        if !errors.is_empty() || failures.is_empty() {
            errors.dedup();
            return Err(Error::refused(program, errors));
        }
        let first_of_each = failures.iter().filter(|failure| options.plain.insert(failure.export));
        warnings.extend(first_of_each.map(|failure| fallback_warning(program, failure)));
    }
}

fn fallback_warning(program: &Program, failure: &Failure) -> Diagnostic {
    let (name, function) = &program.exports[failure.export];
    let mut warning = Diagnostic::new(format!("`{name}` was compiled without optimisation"))
        .label(program.function(*function).span, "its optimised code could not be proved")
        .note(&failure.diagnostic.message)
        .help(
            "the plainer code is proved, but slower; this is a fault in Cycloid, worth reporting",
        );
    warning.notes.extend_from_slice(&failure.diagnostic.notes);
    warning
}

impl Expected {
    pub(crate) fn admit(&self, certificate: &ObjectCertificate) -> Result<(), Refusal> {
        if let Some(target) = self.target.filter(|target| *target != certificate.target) {
            return Err(Refusal::malformed(format!(
                "the certificate is for {}, not {target}",
                certificate.target
            )));
        }
        let given = &certificate.prefix;
        if let Some(prefix) = self.prefix.as_ref().filter(|prefix| *prefix != given) {
            return Err(Refusal::malformed(format!(
                "the certificate is for the prefix {given:?}, not {prefix:?}"
            )));
        }
        let Cpus::Exactly(cpu) = self.cpus else { return Ok(()) };
        let runs = |variant: &VariantCertificate| cpu.contains(variant.cpu);
        match certificate.exports.iter().all(|export| export.variants.iter().any(runs)) {
            true => Ok(()),
            false => Err(Refusal::malformed(format!("the object needs more of a CPU than {cpu}"))),
        }
    }
}

impl Built {
    /// The names and contents of the files for a source called `name`.
    pub fn files(&self, program: &Program, name: &str, prefix: &str) -> Vec<(String, Vec<u8>)> {
        let Artifacts { object, assembly, .. } = &self.artifacts;
        let header = cycloid_checker::header(program, name, prefix, &self.verdict);
        let needs = cycloid_bindings::needs(&self.verdict);
        let bindings = cycloid_bindings::bindings(program, name, prefix, &needs);
        let system = self.verdict.target.system();
        vec![
            (format!("{name}.o"), object.clone()),
            (format!("lib{name}.a"), archive(&format!("{name}.o"), object, system)),
            (format!("{name}.S"), assembly.clone().into_bytes()),
            (format!("{name}.h"), header.into_bytes()),
            (format!("{name}.rs"), bindings.into_bytes()),
            (format!("{name}.proof"), self.proof.clone()),
        ]
    }
}
