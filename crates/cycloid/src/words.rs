//! A program with its field operations replaced by arithmetic on words.

use crate::explanation::Explanation;
use crate::{Error, Session};
use cycloid_checker::SourceCertificate;
use cycloid_checker::fields::{Implementation, Reach};
use cycloid_compiler::tuning::{self, DEFAULT, Digest, Question};
use cycloid_compiler::{Cpus, Options};
use cycloid_ir::Program;

pub struct Words {
    /// What the compiler compiles.
    pub program: Program,
    pub implementation: Implementation,
    pub explanation: Explanation,
    /// All that tuning may settle before instructions are chosen.
    pub questions: Vec<Question>,
}

impl Words {
    pub fn new(source: &Program, reach: Reach, options: &Options) -> Result<Self, Error> {
        Self::implemented(source, reach, options, false)
    }

    /// For when the faster arithmetic is not proved.
    pub fn plain(source: &Program, options: &Options) -> Result<Self, Error> {
        Self::implemented(source, Reach::Exports, options, true)
    }

    fn implemented(
        source: &Program,
        reach: Reach,
        options: &Options,
        is_plain: bool,
    ) -> Result<Self, Error> {
        let cpu = if let Cpus::Exactly(cpu) = options.cpus { Some(cpu) } else { None };
        let mut questions = Vec::new();
        let mut ask = |topic, name: &str, details: &str| {
            let subject = Digest::of(&format!("{name} {details}"));
            let question = Question { topic, subject, name: name.into() };
            let answer = if is_plain { DEFAULT } else { options.tuning.answer(&question) };
            questions.push(question);
            answer
        };
        let (implementation, choices) = cycloid_fields::implement(
            source,
            reach,
            (options.target.architecture(), cpu),
            is_plain,
            &mut ask,
        );
        if std::env::var_os("CYCLOID_TRACE_FIELDS").is_some() {
            eprint!("{}", implementation.code);
        }
        let program = implementation.link(source, reach).map_err(Error::of_checker(source))?;
        questions.extend(tuning::questions(&program));
        let explanation = Explanation::new(source, choices);
        Ok(Words { program, implementation, explanation, questions })
    }

    /// Proves that each routine meets its contract.
    pub fn prove_routines(&self, session: &Session) -> Result<SourceCertificate, Error> {
        if self.implementation.routines.is_empty() {
            return Ok(SourceCertificate::default());
        }
        let routines =
            self.implementation.routines_program().map_err(Error::of_checker(&self.program))?;
        cycloid_prover::prove_source_with(&routines, &session.settings()).map_err(|errors| {
            let help = "this arithmetic was generated for a field; \
                this is a fault in Cycloid, worth reporting";
            Error::refused(&routines, errors.into_iter().map(|error| error.help(help)).collect())
        })
    }
}
