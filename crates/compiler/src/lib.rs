//! Turns Cycloid's core language into machine code.

mod arm;
mod backend;
mod builder;
mod cpus;
mod lower;
mod output;
mod passes;
pub mod secrecy;
pub mod ssa;
pub mod tuning;
mod x86;

pub use output::ROUTINE_ALIGNMENT;

use cycloid_hints::Hints;
use cycloid_ir::{Diagnostic, Features, Program, Target};
use lower::Unit;
use ssa::{Export, Module};
use std::collections::{BTreeMap, BTreeSet};
use tuning::{Digest, Tuning};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    pub cpus: Cpus,
    /// Goes before every symbol.
    pub prefix: String,
    /// The exports, by index, to compile with no optional optimisation.
    pub plain: BTreeSet<usize>,
    pub tuning: Tuning,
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
    /// The tuning's entries for routines that were followed.
    pub tuned: BTreeSet<Digest>,
}

/// Compiles every export of a program.
pub fn compile(program: &Program, options: &Options) -> Result<Artifacts, Vec<Diagnostic>> {
    backend::emit(&optimised_module(program, options)?, &options.tuning, &program.files)
}

/// Everything up to the choice of instructions.
pub fn optimised_module(program: &Program, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    let program = &*tuning::with_attributes(program, &options.tuning);
    let mut module = Module { target: options.target, ..Module::default() };
    let (architecture, mut units) = (options.target.architecture(), BTreeMap::new());
    for (index, (name, function)) in program.exports.iter().enumerate() {
        let (symbol, plain) = (format!("{}{name}", options.prefix), options.plain.contains(&index));
        let mut cpus = match options.cpus {
            Cpus::All => cpus::written_for(program, *function, architecture),
            Cpus::Exactly(cpu) => vec![architecture.complete(cpu)],
        };
        let mut variants = Vec::new();
        while let Some(&cpu) = cpus.get(variants.len()) {
            let unit = units.entry((cpu, plain)).or_insert_with(|| Unit::new(program, cpu, plain));
            let first_new = module.routines.len();
            let variant = unit.export(&mut module, *function, symbol.clone())?;
            module.routines[first_new..].iter_mut().for_each(passes::optimise);
            let is_alone = options.cpus == Cpus::All && cpus.len() == 1 && !plain;
            if is_alone && cpus::gains_from_modern(&module.routines, variant.routine.index()) {
                cpus.push(cpus::modern(architecture));
            }
            if variants.is_empty() && options.cpus == Cpus::All && !plain {
                cpus::widen(&mut cpus, &module.routines, variant.routine.index());
            }
            if cpus.len() > 1 {
                module.routines[variant.routine.index()].symbol =
                    cycloid_ir::variant_symbol(&symbol, cpu);
            }
            variants.push(variant);
        }
        module.exports.push(Export { index, function: *function, symbol, variants });
    }
    units.values().for_each(|unit| unit.label(&mut module));
    Ok(module)
}
