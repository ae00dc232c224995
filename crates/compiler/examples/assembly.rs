//! Prints the assembly of a source file, unproved: `cargo run --example assembly FILE [FEATURE...]`.

use cycloid_compiler::{Cpus, Options, compile};
use cycloid_ir::Features;

fn main() {
    let mut arguments = std::env::args().skip(1);
    let text = std::fs::read_to_string(arguments.next().expect("a source file"));
    let program = cycloid_front::from_text(&text.expect("a readable file"));
    let features = arguments.map(|name| Features::named(&name).expect("a feature"));
    let cpus = features.reduce(Features::with).map_or(Cpus::All, Cpus::Exactly);
    let artifacts =
        compile(&program.expect("a valid program"), &Options { cpus, ..Options::default() });
    print!("{}", artifacts.expect("it compiles").assembly);
}
