//! Why a command did not succeed.

use crate::render::{self, Severity};
use cycloid_ir::{Diagnostic, Program, SourceFile};
use std::fmt;

pub enum Error {
    /// Wrong usage, or a file that cannot be read or written.
    Usage(String),
    /// The call that `run` was asked for does not fit the program.
    BadCall { files: Vec<SourceFile>, diagnostics: Vec<Diagnostic> },
    /// The program or the object is at fault.
    Refused { files: Vec<SourceFile>, diagnostics: Vec<Diagnostic> },
}

impl Error {
    pub fn refused(program: &Program, diagnostics: Vec<Diagnostic>) -> Self {
        Self::Refused { files: program.files.clone(), diagnostics }
    }

    pub fn of_checker(program: &Program) -> impl Fn(cycloid_checker::Refusal) -> Self {
        |refusal| Self::refused(program, vec![*refusal.diagnostic])
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused { .. } => 1,
            Self::Usage(_) | Self::BadCall { .. } => 2,
        }
    }

    pub fn render(&self, colour: bool) -> String {
        self.each(|files, error| render::text(files, error, Severity::Error, colour)).concat()
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "errors": self.each(render::json) })
    }

    fn each<T>(&self, show: impl Fn(&[SourceFile], &Diagnostic) -> T) -> Vec<T> {
        match self {
            Self::Usage(message) => vec![show(&[], &Diagnostic::new(message))],
            Self::Refused { files, diagnostics } | Self::BadCall { files, diagnostics } => {
                diagnostics.iter().map(|error| show(files, error)).collect()
            }
        }
    }
}

impl From<cycloid_front::Refusal> for Error {
    fn from(refusal: cycloid_front::Refusal) -> Self {
        Self::Refused { files: refusal.files, diagnostics: refusal.diagnostics }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
