//! Builds random programs, and compares their code with the interpreter.

use crate::oracle::{Effort, Oracle};
use crate::sandbox::Engine;
use crate::tunings;
use cycloid::words::Words;
use cycloid::{Error, pipeline};
use cycloid_checker::fields::Reach;
use cycloid_compiler::{Artifacts, Options, compile, secrecy};
use cycloid_ir::{Architecture, FieldLayout, Program, Target, Type};
use cycloid_isa::Abi;

pub const PASSED: &str = "passed";
pub const PASSED_IN_PART: &str = "passed, but this CPU cannot run every variant";
pub const PASSED_IN_MODEL: &str = "passed, but ran only in the model, for want of a CPU or QEMU";
pub const LEFT_OUT: &str = "left out, as the target cannot pass 128 bits by value";

/// Values of `--cpu`, which seeds take in turn.
const X86_CPUS: [&str; 6] = ["all", "baseline", "avx2,bmi2,adx", "all", "ssse3", "avx2"];
const ARM_CPUS: [&str; 6] = ["all", "baseline", "sha3", "all", "baseline", "aes,clmul,sha3"];
const EFFORT: Effort = Effort { cases: 16, longest: 70 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proofs {
    Required,
    /// Tests the compiler alone, which is much quicker.
    Skipped,
}

/// The value of `--cpu` with which a seed's program is built.
pub fn cpu(seed: u64, target: Target) -> &'static str {
    let cpus = if target.architecture() == Architecture::X86 { X86_CPUS } else { ARM_CPUS };
    cpus[(seed % cpus.len() as u64) as usize]
}

/// A campaign of no trials has shown nothing.
pub fn all_passed(verdicts: &crate::log::Verdicts) -> bool {
    !verdicts.is_empty()
        && verdicts.keys().all(|verdict| verdict.starts_with(PASSED) || verdict == LEFT_OUT)
}

/// One of the verdicts above, or else what went wrong: its kind on the first line.
pub fn trial(generate: fn(u64) -> String, seed: u64, target: Target, proofs: Proofs) -> String {
    verdict(&generate(seed), &options_for(seed, target), proofs, EFFORT)
}

/// The same with a random tuning.
pub fn tuned_trial(
    generate: fn(u64) -> String,
    seed: u64,
    target: Target,
    proofs: Proofs,
) -> String {
    let (source, mut options) = (generate(seed), options_for(seed, target));
    let program = cycloid_front::from_text(&source).ok().filter(|x| is_passable(x, target));
    match program.map(|program| tunings::at_random(&program, &options, seed)).transpose() {
        Ok(tuning) => options.tuning = tuning.unwrap_or_default(),
        Err(why) => return why,
    }
    verdict(&source, &options, proofs, EFFORT)
}

fn options_for(seed: u64, target: Target) -> Options {
    let cpus = cycloid::cpu::parse(cpu(seed, target), target.architecture()).expect("it is listed");
    Options { target, cpus, ..Options::default() }
}

/// The verdict on any source. One that the interpreter cannot stand beside is proved, and not run.
pub fn verdict(source: &str, options: &Options, proofs: Proofs, effort: Effort) -> String {
    let attempt = || {
        let program = cycloid_front::from_text(source).map_err(Error::from);
        let program = program.map_err(|error| error.to_string())?;
        if !is_passable(&program, options.target) {
            return Ok(LEFT_OUT.to_string());
        }
        let artifacts = build(&program, options, proofs)?;
        if !is_comparable(&program) {
            return Ok(PASSED.to_string());
        }
        let oracle = Oracle::new(&program, &artifacts.hints, effort)?;
        oracle.judge(&program, &artifacts.object)?;
        Ok(String::from(match oracle.engine {
            Engine::Model => PASSED_IN_MODEL,
            _ if oracle.not_run.is_empty() => PASSED,
            _ => PASSED_IN_PART,
        }))
    };
    attempt().unwrap_or_else(|why: String| why)
}

/// Whether each export calls no `extern fn`, and shows no element in the compiler's own layout.
fn is_comparable(program: &Program) -> bool {
    fn is_pinned(ty: &Type) -> bool {
        match ty.bare() {
            Type::Field(field) => field.layout != FieldLayout::Free,
            Type::Array { element, .. } => is_pinned(element),
            Type::Struct(layout) => layout.fields.iter().all(|field| is_pinned(&field.ty)),
            _ => true,
        }
    }
    let mut exports = program.exports.iter().map(|(_, id)| program.function(*id));
    exports.all(|export| !export.calls_out && export.parameters().iter().all(|x| is_pinned(&x.ty)))
}

/// Whether the target's convention has room for each scalar that an export takes or gives.
fn is_passable(program: &Program, target: Target) -> bool {
    program.exports.iter().map(|(_, id)| program.function(*id)).all(|export| {
        let scalars = export.parameters().iter().filter(|x| !x.role.is_reference());
        let sizes =
            scalars.chain(export.result.map(|id| export.variable(id))).flat_map(|x| x.ty.size());
        8 * sizes.max().unwrap_or(0) <= u64::from(Abi::of(target).widest())
    })
}

pub fn build(program: &Program, options: &Options, proofs: Proofs) -> Result<Artifacts, String> {
    if proofs == Proofs::Skipped {
        secrecy::check(program).map_err(|errors| Error::refused(program, errors).to_string())?;
        let words =
            Words::new(program, Reach::Exports, options).map_err(|x| x.to_string())?.program;
        return compile(&words, options)
            .map_err(|errors| Error::refused(&words, errors).to_string());
    }
    let built = pipeline::build(program, options, &Default::default())
        .map_err(|error| error.to_string())?;
    match built.warnings.first() {
        Some(warning) => Err(format!("fallback: {}", warning.notes.join("\n"))),
        None => Ok(built.artifacts),
    }
}
