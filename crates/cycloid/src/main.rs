//! The `cycloid` command.

mod arguments;
mod console;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use console::Console;
use cycloid::audit::Objects;
use cycloid::delivery::Delivery;
use cycloid::formatting::{self, Formatted};
use cycloid::pipeline::{self, Expected};
use cycloid::tune::{self, Recorded};
use cycloid::{Error, bench, cpu, files, library, running, testing, with_large_stacks};
use cycloid_compiler::{Cpus, Options};
use cycloid_front::Invocation;
use cycloid_ir::{Diagnostic, Features, Program, Target};
use serde_json::{Map, json};
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let console = Console::new(arguments.json);
    if option_env!("CYCLOID_UNCHECKED_ARITHMETIC").is_some() {
        let warning = Diagnostic::new("this command was built without checks of overflow")
            .note("the checker counts on them to stop, should its own arithmetic wrap")
            .help("install it again with CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS=true");
        console.warn(&Program::default(), &warning);
    }
    match with_large_stacks(|| perform(arguments.command, arguments.target, &console)).flatten() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.fail(&error);
            ExitCode::from(error.exit_code())
        }
    }
}

fn perform(command: Command, given: Option<Target>, console: &Console) -> Result<(), Error> {
    let target = given.unwrap_or(cpu::HOST);
    match command {
        Command::Check { file } => check(&file, target, console),
        Command::Run { file, function, arguments, trace, cpu } => {
            let cpu = match parse_cpu(&cpu, target)? {
                Cpus::All => target.architecture().features(),
                Cpus::Exactly(features) => features,
            };
            run(&files::load_call(&file, &function, &arguments)?, cpu, trace, console)
        }
        Command::Test { file, cpu } => test(&file, target, parse_cpu(&cpu.cpu, target)?, console),
        Command::Build { file, mut delivery, cpu, prefix, explain, untuned, foreign } => {
            let cpus = parse_cpu(&cpu.cpu, target)?;
            let prefix = prefix.unwrap_or_else(|| library::prefix_for(&file).into());
            let options = Options { target, cpus, prefix, ..Options::default() };
            delivery.objects.clone_from(&foreign.with);
            let foreign = Objects::read(&foreign.with, foreign.timing.assume_timing)?;
            build(&file, &delivery, (options, foreign), [explain, untuned], console)
        }
        Command::Audit { file, objects, proof, cpu, timing } => {
            let objects = Objects::read(&objects, timing.assume_timing)?;
            let target = given.or_else(|| objects.target()).unwrap_or(target);
            let wanted = (target, parse_cpu(&cpu, target)?);
            let (report, bytes) = objects.audit(&files::load(&file)?, wanted, &console.session)?;
            proof.map_or(Ok(()), |path| files::write(&path, bytes))?;
            console.report(&report, json!(report))
        }
        Command::Fmt { files, check } => {
            let Formatted { changed, text } = formatting::format(&files, check)?;
            console
                .report(&text.as_deref().unwrap_or(""), json!({ "changed": changed, "text": text }))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "cycloid", &mut script);
            let script = String::from_utf8_lossy(&script);
            console.report(&script, json!({ "script": script }))
        }
        Command::Bench { file, cpu, untuned } => {
            let mut options =
                Options { target, cpus: parse_cpu(&cpu.cpu, target)?, ..Options::default() };
            let program = files::load(&file)?;
            if !untuned {
                options.tuning = Recorded::load(&file, &program)?.tuning(&options);
            }
            let results = bench::bench(&program, &options, &console.session)?;
            console.report(&results, json!(results))
        }
        Command::Tune {
            file,
            time,
            cpu,
            export: exports,
            length: mut lengths,
            set: fixed,
            model,
        } => {
            let cpus = parse_cpu(&cpu.cpu, target)?;
            lengths.sort_unstable();
            lengths.dedup();
            let options = Options { target, cpus, ..Options::default() };
            let request = tune::Request { time, exports, lengths, fixed, model };
            let outcome = tune::tune(&file, options, &request, &console.session)?;
            outcome.notes.iter().for_each(|note| console.note(note));
            console.report(&outcome, json!(outcome))
        }
        Command::Verify { file, object, proof, cpu, prefix, foreign } => {
            let (object, proof) = (files::read(&object)?, files::read(&proof)?);
            console.session.begin("verifying");
            let named = given.or_else(|| pipeline::target_of(&proof)).unwrap_or(target);
            let expected = Expected { target: given, cpus: parse_cpu(&cpu.cpu, named)?, prefix };
            let others = Objects::read(&foreign.with, foreign.timing.assume_timing)?;
            let report = others.verify(&files::load(&file)?, object, &proof, &expected)?;
            console.report(&report, json!(report))
        }
    }
}

fn parse_cpu(text: &str, target: Target) -> Result<Cpus, Error> {
    cpu::parse(text, target.architecture())
        .map_err(|why| Error::Usage(format!("invalid value '{text}' for '--cpu': {why}")))
}

fn check(file: &Path, target: Target, console: &Console) -> Result<(), Error> {
    let program = files::load(file)?;
    let assumptions = pipeline::check(&program, target, &console.session)?;
    let text =
        format!("{}: types, secrecy, safety and contracts hold\n{assumptions}", file.display());
    console.report(&text, json!({ "assumptions": assumptions }))
}

fn build(
    file: &Path,
    delivery: &Delivery,
    (mut options, foreign): (Options, Objects),
    [explain, untuned]: [bool; 2],
    console: &Console,
) -> Result<(), Error> {
    let (program, name) = (files::load(file)?, files::name_of(file));
    delivery.admit(&name)?;
    let recorded = (!untuned).then(|| Recorded::load(file, &program)).transpose()?;
    options.tuning = recorded.as_ref().map(|x| x.tuning(&options)).unwrap_or_default();
    let mut built = pipeline::build(&program, &options, &console.session)?;
    foreign.add_to(&mut built, &program, options.cpus, &console.session)?;
    recorded.iter().flat_map(|x| x.notes(&options, &built)).for_each(|note| console.note(&note));
    built.warnings.iter().for_each(|warning| console.warn(&built.words.program, warning));
    delivery.write(&program, built.files(&program, &name, &options.prefix))?;
    let (mut text, mut json) = (built.report.to_string(), json!(built.report));
    if explain {
        text.insert_str(0, &built.words.explanation.to_string());
        json["fields"] = json!(built.words.explanation);
    }
    console.report(&text, json)
}

fn run(
    invocation: &Invocation,
    cpu: Features,
    trace: bool,
    console: &Console,
) -> Result<(), Error> {
    let show = |line: &str| console.trace(line);
    let outputs = running::run(invocation, cpu, trace.then_some(&show))?;
    let text: String = outputs.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let values: Map<_, _> = outputs.into_iter().map(|(name, value)| (name, value.into())).collect();
    console.report(&text, json!({ "outputs": values }))
}

fn test(file: &Path, target: Target, cpus: Cpus, console: &Console) -> Result<(), Error> {
    let program = files::load(file)?;
    let results = testing::test(&program, target.architecture(), cpus, &console.session)?;
    console.report(&results, results.to_json())?;
    let (diagnostics, files) = (results.failures(), results.files);
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::Refused { files, diagnostics }) }
}
