//! The `cycloid` command.

mod arguments;
mod console;

use arguments::{Arguments, Command};
use clap::Parser;
use console::Console;
use cycloid::{Error, cpu, files, running, testing, with_large_stacks};
use cycloid_compiler::Cpus;
use cycloid_front::Invocation;
use serde_json::{Map, json};
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let console = Console::new(arguments.json);
    match with_large_stacks(|| perform(arguments.command, &console)).flatten() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console.fail(&error);
            ExitCode::from(error.exit_code())
        }
    }
}

fn perform(command: Command, console: &Console) -> Result<(), Error> {
    match command {
        Command::Run { file, function, arguments, trace, cpu } => {
            run(&files::load_call(&file, &function, &arguments)?, cpu, trace, console)
        }
        Command::Test { file, cpu } => test(&file, cpu.cpu, console),
    }
}

fn run(invocation: &Invocation, cpus: Cpus, trace: bool, console: &Console) -> Result<(), Error> {
    let cpu = match cpus {
        Cpus::All => cpu::complete(cpu::host()),
        Cpus::Exactly(features) => features,
    };
    let show = |line: &str| console.trace(line);
    let outputs = running::run(invocation, cpu, trace.then_some(&show))?;
    let text: String = outputs.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let values: Map<_, _> = outputs.into_iter().map(|(name, value)| (name, value.into())).collect();
    console.report(&text, json!({ "outputs": values }))
}

fn test(file: &Path, cpus: Cpus, console: &Console) -> Result<(), Error> {
    let program = files::load(file)?;
    let results = testing::test(&program, cpus, &|doing| console.progress(doing))?;
    console.report(&results, results.to_json())?;
    let failures = results.failures();
    if failures.is_empty() { Ok(()) } else { Err(Error::refused(&program, failures)) }
}
