//! Runs the campaigns.

use clap::{Parser, Subcommand};
use cycloid_campaign::mutants::{self, EXAMPLES, Subject};
use cycloid_campaign::programs::{self, Proofs};
use cycloid_campaign::{Failure, carries, generate, log, moduli, s2n};
use cycloid_ir::Target;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

/// Fifty of 2,000 mutants must be harmless and accepted.
const MUTANTS_PER_ACCEPTANCE: u64 = 40;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// What programs and mutants are built for.
    #[arg(long, global = true, default_value = "x86_64-linux", value_parser = cycloid::cpu::parse_target)]
    target: Target,
}

#[derive(Subcommand)]
enum Command {
    /// Prints the random program with this seed.
    Show {
        seed: u64,
        /// Takes the programs that compute in fields.
        #[arg(long)]
        fields: bool,
    },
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
        /// Takes the programs that compute in fields.
        #[arg(long)]
        fields: bool,
        /// Gives each a random tuning.
        #[arg(long)]
        tuned: bool,
    },
    /// Builds the arithmetic of standard and random fields, and compares it with big integers.
    Moduli {
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// The first to leave out. If there is only one, its source and failure are shown.
        #[arg(long, default_value_t = moduli::COUNT)]
        to: u64,
        /// Keeps verdicts in this file, and skips the fields that it already has.
        #[arg(long)]
        log: Option<PathBuf>,
        /// Skips the proofs.
        #[arg(long)]
        unproved: bool,
    },
    /// Leaves out each carry of some field arithmetic in turn, in source and in object code.
    Carries {
        /// Describes this one omission, and tries no other.
        #[arg(long)]
        only: Option<u64>,
        /// Keeps verdicts in this file, and skips the omissions that it already has.
        #[arg(long)]
        log: Option<PathBuf>,
    },
    /// Audits the real s2n-bignum against the signatures or contracts of `std::s2n`.
    S2n {
        /// An archive of its objects, as .ci/audit makes.
        archive: PathBuf,
        /// Takes only the functions that have one of these in their names, and shows each failure.
        names: Vec<String>,
        /// Proves the contracts too, of the functions on a fixed number of limbs.
        #[arg(long, conflicts_with = "mutants")]
        contracts: bool,
        /// Audits and runs this many mutants of some functions instead.
        #[arg(long)]
        mutants: Option<u64>,
        /// Keeps verdicts in this file, and skips the trials that it already has.
        #[arg(long)]
        log: Option<PathBuf>,
    },
    /// Mutates the examples' objects, and gives each mutant to the checker.
    Mutants {
        /// Source files, each of which uses no other, to take instead of the examples.
        files: Vec<PathBuf>,
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// If it is 1, the mutant is described in full.
        #[arg(long, default_value_t = 2000)]
        count: u64,
        /// For how many of them the prover also tries afresh.
        #[arg(long, default_value_t = 200)]
        afresh: u64,
        /// Keeps verdicts in this file, and skips the mutants that it already has.
        #[arg(long)]
        log: Option<PathBuf>,
    },
}

/// Whether the campaign passed.
fn run(Arguments { command, target }: Arguments) -> Result<bool, Failure> {
    match command {
        Command::Show { seed, fields } => {
            print!(
                "// Built with --cpu {}\n\n{}",
                programs::cpu(seed, target),
                generator(fields)(seed)
            );
            Ok(true)
        }
        Command::Programs { from, to, log, unproved, fields, tuned } => {
            let trial = if tuned { programs::tuned_trial } else { programs::trial };
            let trial = |seed| trial(generator(fields), seed, target, proofs(unproved));
            Ok(programs::all_passed(&report(from..to, log, trial)?))
        }
        Command::Moduli { .. } | Command::Carries { .. } if target != Target::X86Linux => {
            Err(format!("this campaign is only for {}", Target::X86Linux).into())
        }
        Command::Moduli { from, to, log, unproved } => {
            if to.checked_sub(from) == Some(1) {
                println!("{}", moduli::Field::numbered(from).source());
            }
            let trial = |number| moduli::trial(number, proofs(unproved));
            Ok(programs::all_passed(&report(from..to, log, trial)?))
        }
        Command::Carries { only, log } => {
            let campaign = carries::Campaign::new(&carries::SOURCES)?;
            let end =
                only.map_or(u64::MAX, |number| number.saturating_add(1)).min(campaign.count());
            let verdicts = report(only.unwrap_or(0)..end, log, |number| campaign.trial(number))?;
            Ok(carries::all_are_refused(&verdicts))
        }
        Command::S2n { archive, names, contracts, mutants, log } => {
            let archive = fs::read(archive)?;
            let library = s2n::Library::new(&archive, target)?;
            let Some(count) = mutants else {
                return Ok(library.survey(contracts, &names, log.as_deref())?);
            };
            let subjects = s2n::mutants::subjects(&library)?;
            let verdicts = report(0..count, log, |number| s2n::mutants::trial(&subjects, number))?;
            Ok(assessed(&verdicts, count))
        }
        Command::Mutants { files, from, count, afresh, log } => {
            let mut sources =
                files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
            if sources.is_empty() {
                sources.extend(EXAMPLES.map(String::from));
            }
            let subjects = sources.iter().map(|source| Subject::build(source, target));
            let subjects = subjects.collect::<Result<Vec<_>, _>>()?;
            for cpu in subjects.iter().flat_map(|subject| &subject.oracle.not_run) {
                println!("Not run, as this CPU cannot: a variant for {cpu}");
            }
            let trial = |number| mutants::trial(&subjects, number, number - from < afresh);
            let verdicts = report(from..from.saturating_add(count), log, trial)?;
            Ok(assessed(&verdicts, count))
        }
    }
}

/// Prints the totals of some mutants, and says whether they pass.
fn assessed(verdicts: &log::Verdicts, count: u64) -> bool {
    let assessment = mutants::assess(verdicts, (count / MUTANTS_PER_ACCEPTANCE) as usize);
    let (Ok(totals) | Err(totals)) = &assessment;
    println!("{totals}");
    assessment.is_ok()
}

fn generator(fields: bool) -> fn(u64) -> String {
    if fields { generate::formulas::program } else { generate::program }
}

fn proofs(unproved: bool) -> Proofs {
    if unproved { Proofs::Skipped } else { Proofs::Required }
}

/// Runs trials and prints their summary, and all that a lone trial says.
fn report(
    numbers: Range<u64>,
    log: Option<PathBuf>,
    trial: impl Fn(u64) -> String + Sync,
) -> io::Result<log::Verdicts> {
    let is_alone = numbers.end.checked_sub(numbers.start) == Some(1);
    let verdicts = log::run(numbers, log.as_deref(), |number| {
        let said = trial(number);
        if is_alone {
            println!("{said}");
        }
        said
    })?;
    print!("{}", log::summary(&verdicts));
    Ok(verdicts)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match cycloid::with_large_stacks(|| run(arguments)).unwrap_or_else(|error| Err(error.into())) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
