//! `audit`, `build --with`, and `verify` of either. Only the checker accepts.

mod lines;
mod report;

pub use report::{Audit, Row, Verified, table};

use crate::pipeline::{self, Built, Expected};
use crate::report::{Assumptions, Report};
use crate::{Error, Session, files};
use cycloid_checker::audit::{FunctionCertificate, Policy, check, subjects};
use cycloid_checker::object::Foreign;
use cycloid_checker::{AssumptionKind, Certificate, ObjectCertificate, Refusal, check_source};
use cycloid_compiler::Cpus;
use cycloid_ir::{Program, Target};
use object::{Architecture, BinaryFormat, Object};
use rayon::prelude::*;
use std::path::PathBuf;

/// The files to audit, and the instructions that the user takes to be constant-time.
#[derive(Clone, Default)]
pub struct Objects {
    pub files: Vec<Vec<u8>>,
    pub timing: Vec<String>,
}

/// A program, and the objects as the checker reads them.
struct Auditing<'a> {
    program: &'a Program,
    foreign: Foreign<'a>,
    policy: Policy,
}

/// The rows, and what is still assumed.
type Found = (Vec<Row>, Assumptions);

impl Objects {
    pub fn read(paths: &[PathBuf], timing: Vec<String>) -> Result<Self, Error> {
        let timing = timing.iter().map(|mnemonic| mnemonic.trim().to_lowercase()).collect();
        Ok(Objects {
            files: paths.iter().map(|path| files::read(path)).collect::<Result<_, _>>()?,
            timing,
        })
    }

    /// That of the first object.
    pub fn target(&self) -> Option<Target> {
        let bytes = &self.files.first()?[..];
        let file = object::File::parse(bytes).ok().or_else(|| {
            let members = object::read::archive::ArchiveFile::parse(bytes).ok()?.members();
            members
                .map_while(Result::ok)
                .find_map(|x| object::File::parse(x.data(bytes).ok()?).ok())
        })?;
        Some(match (file.architecture(), file.format()) {
            (Architecture::X86_64, BinaryFormat::Elf) => Target::X86Linux,
            (Architecture::X86_64, BinaryFormat::MachO) => Target::X86MacOs,
            (Architecture::X86_64, BinaryFormat::Coff) => Target::X86Windows,
            (Architecture::Aarch64, BinaryFormat::Elf) => Target::ArmLinux,
            (Architecture::Aarch64, BinaryFormat::MachO) => Target::ArmMacOs,
            _ => return None,
        })
    }

    fn link<'a>(
        &'a self,
        program: &'a Program,
        (target, cpus): (Target, Cpus),
        is_for_caller: bool,
    ) -> Result<Auditing<'a>, Error> {
        let files = Vec::from_iter(self.files.iter().map(Vec::as_slice));
        let foreign = Foreign::read(&files, target).map_err(Error::of_checker(program))?;
        let cpu = if let Cpus::Exactly(features) = cpus { Some(features) } else { None };
        Ok(Auditing {
            program,
            foreign,
            policy: Policy { cpu, timing: self.timing.clone(), is_for_caller },
        })
    }

    /// Proves each `extern fn`, and has the checker judge the certificate, whose bytes it gives.
    pub fn audit(
        &self,
        program: &Program,
        wanted: (Target, Cpus),
        session: &Session,
    ) -> Result<(Audit, Vec<u8>), Error> {
        let auditing = self.link(program, wanted, false)?;
        let propose = |session: &Session| {
            session.begin("proving the source's safety and contracts");
            let source = cycloid_prover::prove_source_with(program, &session.settings());
            let source = source.map_err(|errors| Error::refused(program, errors))?;
            let object = ObjectCertificate { target: wanted.0, ..ObjectCertificate::default() };
            Ok(Certificate {
                source,
                object,
                audits: auditing.prove(session)?,
                ..Certificate::default()
            }
            .to_bytes())
        };
        session.judged(propose, |proof| {
            let certificate =
                Certificate::from_bytes(&proof).map_err(Error::of_checker(program))?;
            Ok((auditing.verdict(&certificate)?, proof))
        })
    }

    /// Audits what a build calls, if there are any objects.
    pub fn add_to(
        &self,
        built: &mut Built,
        program: &Program,
        cpus: Cpus,
        session: &Session,
    ) -> Result<(), Error> {
        if self.files.is_empty() {
            return Ok(());
        }
        let auditing = self.link(program, (built.verdict.target, cpus), true)?;
        let (found, audits) = session.judged(
            |session| auditing.prove(session),
            |audits| Ok((auditing.judge_calls(&built.artifacts.object, &audits)?, audits)),
        )?;
        (built.report.audited, built.report.assumptions) = found;
        let certificate =
            Certificate::from_bytes(&built.proof).map_err(Error::of_checker(program))?;
        built.proof = Certificate { audits, ..certificate }.to_bytes();
        Ok(())
    }

    /// Checks a certificate of either kind. These objects are those beside `object`.
    pub fn verify(
        mut self,
        program: &Program,
        object: Vec<u8>,
        proof: &[u8],
        expected: &Expected,
    ) -> Result<Verified, Error> {
        let certificate = Certificate::from_bytes(proof).map_err(Error::of_checker(program))?;
        let wanted = (certificate.object.target, expected.cpus);
        if certificate.audits.is_empty() || !certificate.object.exports.is_empty() {
            let verdict = pipeline::verdict(program, &object, &certificate, expected)?;
            let mut report = Report::new(program, &verdict);
            if !self.files.is_empty() {
                (report.audited, report.assumptions) =
                    self.link(program, wanted, true)?.judge_calls(&object, &certificate.audits)?;
            }
            return Ok(Verified::Build(report));
        }
        expected.admit(&certificate.object).map_err(Error::of_checker(program))?;
        self.files.insert(0, object);
        let auditing = self.link(program, wanted, false)?;
        // Otherwise such a certificate could pass for that of a build.
        let prefix = expected.prefix.as_deref().unwrap_or_default();
        let mut symbols = program.exports.iter().map(|(name, _)| format!("{prefix}{name}"));
        if let Some(symbol) = symbols.find(|x| auditing.foreign.object.named.contains_key(x)) {
            let why = format!(
                "the certificate is that of an audit, and says nothing of the export `{symbol}`"
            );
            return Err(Error::of_checker(program)(Refusal::malformed(why)));
        }
        auditing.verdict(&certificate).map(Verified::Audit)
    }
}

impl Auditing<'_> {
    fn prove(&self, session: &Session) -> Result<Vec<FunctionCertificate>, Error> {
        session.begin("auditing");
        let subjects = subjects(self.program, &self.foreign, &self.policy)
            .map_err(Error::of_checker(self.program))?;
        let (settings, lines) = (session.settings(), |site| lines::of(&self.foreign, site));
        let outcomes = subjects
            .par_iter()
            .with_max_len(1)
            .map(|x| cycloid_prover::audit::prove(x, &settings, &lines));
        let (certificates, errors): (Vec<_>, Vec<_>) =
            outcomes.partition_map(|outcome| match outcome {
                Ok(certificate) => rayon::iter::Either::Left(certificate),
                Err(error) => rayon::iter::Either::Right(error),
            });
        if errors.is_empty() { Ok(certificates) } else { Err(Error::refused(self.program, errors)) }
    }

    fn judge(&self, audits: &[FunctionCertificate]) -> Result<Found, Error> {
        let Auditing { program, foreign, policy } = self;
        let rows = check(program, foreign, policy, audits).map_err(Error::of_checker(program))?;
        let mut assumed = cycloid_checker::assumptions(program);
        assumed.retain(|assumption| match assumption.kind {
            AssumptionKind::Extern => {
                rows.iter().all(|row| program.function(row.function).span != assumption.span)
            }
            AssumptionKind::Declassify => policy.is_for_caller,
            AssumptionKind::Axiom => true,
        });
        let mut assumptions = Assumptions::new(program, &assumed);
        let is_cpu_open = policy.is_for_caller && policy.cpu.is_none();
        assumptions
            .0
            .extend(rows.iter().flat_map(|row| report::assumptions(program, row, is_cpu_open)));
        Ok((rows.iter().map(|row| Row::new(program, row)).collect(), assumptions))
    }

    fn verdict(&self, certificate: &Certificate) -> Result<Audit, Error> {
        check_source(self.program, &certificate.source).map_err(Error::of_checker(self.program))?;
        let (functions, assumptions) = self.judge(&certificate.audits)?;
        Ok(Audit { target: certificate.object.target.name(), functions, assumptions })
    }

    /// Of what this object calls. The checker has accepted its source.
    fn judge_calls(&self, object: &[u8], audits: &[FunctionCertificate]) -> Result<Found, Error> {
        self.foreign.admit(object).map_err(Error::of_checker(self.program))?;
        self.judge(audits)
    }
}
