//! Every `cycloid` block in the documentation builds, and every `cycloid,refused` one does not.

use crate::support::{Scratch, check_all, files_in, repository};
use std::fs;

struct Example {
    at: String,
    refused: bool,
    source: String,
}

fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    for path in [repository(""), repository("docs")].iter().flat_map(|at| files_in(at, "md")) {
        let page = fs::read_to_string(&path).unwrap();
        let mut lines = page.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some(kind) = line.trim().strip_prefix("```cycloid") else { continue };
            let at = format!("{}:{number}", path.display());
            assert!(["", ",refused"].contains(&kind), "{at}: an unknown kind of block");
            let block = lines.by_ref().take_while(|(line, _)| line.trim() != "```");
            let source = block.flat_map(|(line, _)| [line, "\n"]).collect();
            examples.push(Example { at, refused: !kind.is_empty(), source });
        }
    }
    examples
}

#[test]
fn examples_in_the_documentation_do_as_it_says() {
    let examples = examples();
    assert!(!examples.is_empty());
    check_all(examples, |Example { at, refused, source }| {
        let scratch = Scratch::with_source(source);
        let mut finished = scratch.command("build main.cyc -o out");
        if finished.is_quiet() && !refused {
            finished = scratch.command("test main.cyc");
        }
        let right = if refused { finished.code == Some(1) } else { finished.is_quiet() };
        if right { Ok(()) } else { Err(format!("{at}: {:?}\n{}", finished.code, finished.stderr)) }
    });
}
