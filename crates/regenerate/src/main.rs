//! Makes, or checks, `crates/crypto/generated`: an archive for each target, and one set of bindings.

use clap::Parser;
use cycloid::archive::archive;
use cycloid::tune::Recorded;
use cycloid::{Error, Session, cpu, files, pipeline, with_large_stacks};
use cycloid_bindings::Needs;
use cycloid_compiler::Options;
use cycloid_ir::{Program, Target};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const NAME: &str = "cycloid_crypto";
const PREFIX: &str = "cycloid_crypto_";
/// For each symbol, the most stack that the checker found it to use on any target.
const STACKS: &str = "stacks.json";

type Files = Vec<(String, Vec<u8>)>;

/// Builds and proves the code that cycloid-crypto ships.
#[derive(Parser)]
struct Arguments {
    /// The targets to ship [default: those that are shipped now]
    #[arg(value_parser = cpu::parse_target)]
    targets: Vec<Target>,
    /// Write nothing, and fail unless what is shipped is what the source gives
    #[arg(long)]
    check: bool,
    /// Compare what the compiler gives, without proving it again
    #[arg(long, requires = "check")]
    unproved: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match with_large_stacks(|| perform(arguments)).flatten() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprint!("{error}");
            ExitCode::from(error.exit_code())
        }
    }
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("crypto").join(path)
}

fn perform(Arguments { mut targets, check, unproved }: Arguments) -> Result<(), Error> {
    let (program, directory) = (files::load(&in_crate("library.cyc"))?, in_crate("generated"));
    let mut shipped = Vec::from(Target::ALL);
    shipped.retain(|target| directory.join(target.name()).exists());
    if targets.is_empty() {
        targets.clone_from(&shipped);
    }
    if targets.is_empty() {
        return Err(Error::Usage("no target is shipped; name some".into()));
    }
    let made = if unproved { compiled(&program, &targets) } else { proved(&program, &targets) }?;
    if check {
        return compare(&directory, &made);
    }
    files::write_all(&directory, &made)?;
    shipped.retain(|target| !targets.contains(target));
    let remove = |target: &Target| fs::remove_dir_all(directory.join(target.name()));
    shipped.iter().try_for_each(remove).map_err(|why| Error::Usage(why.to_string()))
}

/// What `cycloid build` would use.
fn options(program: &Program, target: Target) -> Result<Options, Error> {
    let options = Options { target, prefix: PREFIX.into(), ..Options::default() };
    let tuning = Recorded::load(program.files[0].path.as_ref(), program)?.tuning(&options);
    Ok(Options { tuning, ..options })
}

fn proved(program: &Program, targets: &[Target]) -> Result<Files, Error> {
    let (mut objects, mut stacks) = (Vec::new(), BTreeMap::new());
    for target in targets {
        eprintln!("Proving the code for {target}");
        let session = Session::of_user();
        let built = pipeline::build(program, &options(program, *target)?, &session)?;
        session.end();
        // Only code that needs no fallback can be compared without its proofs.
        if !built.warnings.is_empty() {
            return Err(Error::refused(&built.words.program, built.warnings));
        }
        for (symbol, needs) in cycloid_bindings::needs(&built.verdict) {
            let most = stacks.entry(symbol).or_default();
            *most = needs.stack_bytes.max(*most);
        }
        objects.push((*target, built.artifacts.object));
    }
    Ok(assembled(program, objects, stacks))
}

fn compiled(program: &Program, targets: &[Target]) -> Result<Files, Error> {
    let object = |target: &Target| {
        Ok((*target, pipeline::unproved(program, &options(program, *target)?)?.object))
    };
    let objects = targets.par_iter().map(object).collect::<Result<_, Error>>()?;
    let stacks = serde_json::from_slice(&files::read(&in_crate("generated").join(STACKS))?);
    let mut stacks: BTreeMap<_, _> =
        stacks.map_err(|why| Error::Usage(format!("{STACKS}: {why}")))?;
    for (name, _) in &program.exports {
        stacks.entry(format!("{PREFIX}{name}")).or_default();
    }
    Ok(assembled(program, objects, stacks))
}

fn assembled(
    program: &Program,
    objects: Vec<(Target, Vec<u8>)>,
    stacks: BTreeMap<String, u64>,
) -> Files {
    let listed = format!("{:#}\n", serde_json::json!(stacks));
    let needs = |(symbol, stack_bytes)| (symbol, Needs { stack_bytes, ..Needs::default() });
    let needs = stacks.into_iter().map(needs).collect();
    let bindings = cycloid_bindings::bindings(program, "library", PREFIX, &needs);
    let archives = objects.into_iter().map(|(target, object)| {
        (format!("{target}/lib{NAME}.a"), archive(&format!("{NAME}.o"), &object, target.system()))
    });
    archives
        .chain([("library.rs".into(), bindings.into()), (STACKS.into(), listed.into())])
        .collect()
}

fn compare(directory: &Path, made: &Files) -> Result<(), Error> {
    let differs = |(name, bytes): &&(String, Vec<u8>)| {
        fs::read(directory.join(name)).ok().as_ref() != Some(bytes)
    };
    let stale = Vec::from_iter(made.iter().filter(differs).map(|(name, _)| name.as_str()));
    if stale.is_empty() {
        return Ok(());
    }
    let error =
        cycloid_ir::Diagnostic::new(format!("the source no longer gives {}", stale.join(", ")))
            .help("run `cargo run --release --bin regenerate`");
    Err(Error::refused(&Program::default(), vec![error]))
}
