//! Runs the campaigns.

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Prints the random program with this seed.
    Show { seed: u64 },
}

fn main() {
    match Command::parse() {
        Command::Show { seed } => print!("{}", cycloid_campaign::generate::program(seed)),
    }
}
