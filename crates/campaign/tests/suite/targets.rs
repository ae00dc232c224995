//! Real programs, proved and run for each target.

use crate::programs::each_passes;
use cycloid_campaign::oracle::{Effort, Oracle};
use cycloid_campaign::programs::{self, Proofs};
use cycloid_campaign::sandbox::Engine;
use cycloid_compiler::Options;
use cycloid_ir::Target;
use std::path::Path;

const EFFORT: Effort = Effort { cases: 6, longest: 600 };
/// These take long, and their code differs little between the systems of one architecture.
const DEAR: [&str; 3] = ["curves.cyc", "x25519.cyc", "binary_fields.cyc"];

fn sources(folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths = Vec::from_iter(folder.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.is_file() && is_wanted(path.file_name().unwrap().to_str().unwrap()));
    paths.sort();
    paths.into_iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn all_pass(target: Target, is_wanted: fn(&str) -> bool) {
    let folders = ["../../examples", "../cycloid/tests/programs"];
    let all = folders.map(|folder| sources(folder, is_wanted)).concat();
    let options = Options { target, ..Options::default() };
    each_passes(&all, |source| programs::verdict(source, &options, Proofs::Required, EFFORT));
}

#[test]
fn on_aarch64_linux() {
    all_pass(Target::ArmLinux, |_| true);
}

#[test]
fn on_macos_and_windows() {
    for target in [Target::X86MacOs, Target::ArmMacOs, Target::X86Windows] {
        all_pass(target, |name| !DEAR.contains(&name));
    }
}

#[test]
fn in_the_model() {
    let run = |source: &str, target| {
        let program = cycloid_front::from_text(source).unwrap();
        let options = Options { target, ..Options::default() };
        let made = programs::build(&program, &options, Proofs::Skipped).unwrap();
        let mut oracle = Oracle::new(&program, &made.hints, EFFORT).unwrap();
        oracle.engine = Engine::Model;
        assert_eq!(oracle.judge(&program, &made.object), Ok(()), "{target}");
    };
    for source in sources("../../examples", |name| ["chacha20.cyc", "poly1305.cyc"].contains(&name))
    {
        cycloid::with_large_stacks(|| Target::ALL.map(|target| run(&source, target))).unwrap();
    }
}
