//! Prints the optimised SSA of a source file: `cargo run --example ssa FILE [FEATURE...]`.

use cycloid_compiler::{Cpus, Options, optimised_module};
use cycloid_ir::Features;

fn main() {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().expect("a source file");
    let program =
        cycloid_front::from_text(&std::fs::read_to_string(path).expect("a readable file"));
    let features = arguments.map(|name| Features::named(&name).expect("a feature"));
    let options = Options {
        cpus: features.reduce(Features::with).map_or(Cpus::All, Cpus::Exactly),
        ..Options::default()
    };
    print!(
        "{}",
        optimised_module(&program.expect("a valid program"), &options).expect("it compiles")
    );
}
