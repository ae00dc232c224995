//! Turns Cycloid's core language into machine code.

pub mod ssa;

use cycloid_hints::Hints;
use cycloid_ir::{Diagnostic, Features, Program};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub cpus: Cpus,
    /// Goes before every symbol.
    pub prefix: String,
    /// The exports, by index, to compile with no optional optimisation.
    pub plain: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cpus {
    /// The baseline and every variant worth having, chosen at run time.
    #[default]
    All,
    Exactly(Features),
}

#[derive(Clone, Debug, Default)]
pub struct Artifacts {
    pub object: Vec<u8>,
    pub assembly: String,
    pub hints: Hints,
}

/// Compiles every export of a program.
pub fn compile(_program: &Program, _options: &Options) -> Result<Artifacts, Vec<Diagnostic>> {
    Err(vec![Diagnostic::new("code generation is not supported yet")])
}

pub mod secrecy;
