//! Runs the programs in `passes/` and the examples, and refuses those in `refused/`.

use crate::with_large_stack;
use cycloid_front::{Refusal, load};
use cycloid_ir::interp::Interpreter;
use cycloid_ir::{Diagnostic, Features, FunctionKind, Program, SourceFile};
use std::path::{Path, PathBuf};

fn programs_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cyc"));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

fn read(path: &str) -> Result<String, String> {
    std::fs::read_to_string(path).map_err(|why| why.to_string())
}

/// The line of a diagnostic, and all that it says.
fn describe(diagnostic: &Diagnostic, files: &[SourceFile]) -> (usize, String) {
    let line = diagnostic.labels.first().map_or(0, |(span, _)| {
        files[span.file as usize].text[..span.start as usize].matches('\n').count() + 1
    });
    let labels = diagnostic.labels.iter().map(|(_, text)| text);
    let parts = [&diagnostic.message]
        .into_iter()
        .chain(labels)
        .chain(&diagnostic.notes)
        .chain(&diagnostic.help);
    (line, parts.cloned().collect::<Vec<_>>().join(" | "))
}

/// What is wrong with a program: why it is refused, or how its tests fail on each CPU.
pub fn faults(loaded: Result<Program, Refusal>) -> Vec<(usize, String)> {
    let program = match loaded {
        Ok(program) => program,
        Err(refusal) => {
            return refusal.diagnostics.iter().map(|d| describe(d, &refusal.files)).collect();
        }
    };
    let bodies = program.functions.iter().flat_map(|function| &function.bodies);
    let cpus: std::collections::BTreeSet<Features> = bodies.map(|body| body.cpus[0]).collect();
    let mut faults = Vec::new();
    for id in program.function_ids().filter(|id| program.function(*id).kind == FunctionKind::Test) {
        let stop =
            cpus.iter().find_map(|cpu| Interpreter::new(&program, *cpu).call(id, Vec::new()).err());
        faults.extend(stop.map(|stop| describe(&stop.diagnostic(&program), &program.files)));
    }
    faults
}

#[test]
fn tests_pass_in_the_interpreter() {
    with_large_stack(|| {
        let mut problems = Vec::new();
        for path in programs_in("tests/passes").into_iter().chain(programs_in("../../examples")) {
            for (line, text) in faults(load(path.to_str().unwrap(), &read)) {
                problems.push(format!("{}:{line}: {text}", path.display()));
            }
        }
        assert!(problems.is_empty(), "\n{}", problems.join("\n"));
    });
}

/// Each paragraph is a program of its own, with `//~` and some of its error on the line at fault.
#[test]
fn faults_are_reported_on_their_lines() {
    with_large_stack(|| {
        let mut problems = Vec::new();
        for path in programs_in("tests/refused") {
            let path = path.to_str().unwrap();
            for case in read(path).unwrap().split("\n\n") {
                let expected = case
                    .lines()
                    .zip(1..)
                    .find_map(|(text, line)| Some((line, text.split_once("//~ ")?.1)));
                let (line, wanted) = expected.expect("each case names its error");
                let found = faults(load(path, &|file| {
                    if file == path { Ok(case.into()) } else { read(file) }
                }));
                if !matches!(&found[..], [(at, text)] if *at == line && text.contains(wanted)) {
                    problems.push(format!("{case}\n    gave {found:?}"));
                }
            }
        }
        assert!(problems.is_empty(), "\n{}", problems.join("\n\n"));
    });
}
