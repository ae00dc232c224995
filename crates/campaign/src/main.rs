//! Runs the campaigns.

use clap::Parser;
use cycloid_campaign::programs::{self, Proofs};
use cycloid_campaign::{generate, log};
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Prints the random program with this seed.
    Show { seed: u64 },
    /// Builds random programs, and compares their code with the interpreter.
    Programs {
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// The first seed to leave out. If there is only one seed, its failure is shown in full.
        #[arg(long)]
        to: u64,
        /// Keeps verdicts in this file, and skips the seeds that it already has.
        #[arg(long)]
        log: Option<PathBuf>,
        /// Skips the proofs, to test the compiler alone.
        #[arg(long)]
        unproved: bool,
    },
}

/// Whether the campaign passed.
fn run(command: Command) -> Result<bool, Box<dyn Error + Send + Sync>> {
    match command {
        Command::Show { seed } => {
            print!("// Built with --cpu {}\n\n{}", programs::cpu(seed), generate::program(seed));
            Ok(true)
        }
        Command::Programs { from, to, log, unproved } => {
            let proofs = if unproved { Proofs::Skipped } else { Proofs::Required };
            let verdicts = log::run(from..to, log.as_deref(), |seed| {
                let said = programs::trial(seed, proofs);
                if to - from == 1 {
                    eprintln!("{said}");
                }
                said
            })?;
            print!("{}", log::summary(&verdicts));
            Ok(verdicts.keys().all(|verdict| verdict.starts_with(programs::PASSED)))
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    match cycloid::with_large_stacks(|| run(command)).unwrap_or_else(|error| Err(error.into())) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
