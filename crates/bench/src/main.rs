//! The program behind `bench/run`. It runs at the top of the repository.

mod chart;
mod costs;
mod growth;
mod objects;
mod report;
mod rows;
mod tools;

use clap::Parser;
use report::Report;
use rows::RowFile;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Times the library and the examples against their peers, and Cycloid itself.
///
/// It needs x86-64 Linux with ADX, gcc, and the static libraries of OpenSSL and GMP (Debian:
/// libssl-dev, libgmp-dev). The other peers are fetched as crates.
#[derive(Parser)]
#[command(bin_name = "bench/run")]
struct Arguments {
    /// Part of a row's name, or a family: ciphers, fields, curves, bignums, or tool or growth for Cycloid's own costs
    #[arg(default_value = "")]
    filter: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Time the same code without proving it, and leave out the sizes and Cycloid's own costs
    #[arg(long)]
    unproved: bool,
    /// Put the tables into docs/performance.md, and draw its chart
    #[arg(long)]
    docs: bool,
    /// Only see that the rows' C compiles
    #[arg(long, exclusive = true)]
    check: bool,
}

fn run(Arguments { filter, json, unproved, docs, check }: Arguments) -> Result {
    let is_whole = ["", costs::FAMILY].contains(&filter.as_str());
    if docs && !is_whole {
        return Err("--docs rewrites whole tables: give no filter, or `tool`".into());
    }
    let mut report = Report::new();
    // These come first: a child's peak memory starts at this process's, which the rows raise.
    if !check && !unproved {
        report.tool = costs::measure(&filter)?;
        if is_whole || filter == growth::FAMILY {
            report.growth = growth::measure()?;
        }
    }
    for file in RowFile::all()? {
        let names = file.chosen(&filter);
        if check {
            file.check()?;
        } else if !names.is_empty() {
            let (rows, sizes) = file.run(&names, !unproved)?;
            report.rows.extend(rows);
            report.sizes.extend(sizes);
        }
    }
    if check {
        return Ok(());
    }
    if report.rows.is_empty() && report.tool.is_empty() && report.growth.is_empty() {
        return Err(format!("no row's name contains `{filter}`, and no family has it").into());
    }
    match json {
        true => println!("{}", serde_json::to_string_pretty(&report)?),
        false => print!("{report}"),
    }
    if docs { report.write_docs() } else { Ok(()) }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match cycloid::with_large_stacks(|| run(arguments)).unwrap_or_else(|error| Err(error.into())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bench/run: {error}");
            ExitCode::from(2)
        }
    }
}
