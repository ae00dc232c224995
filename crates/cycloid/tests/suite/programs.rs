//! Programs that compilers have got wrong. Each is proved with no warning, and passes its tests.

use crate::support::{Scratch, check_all, data, files_in, text};

fn succeed_with(command: &[&str]) {
    check_all(files_in(&data("programs"), "cyc"), |path| {
        let finished = Scratch::new().cycloid(&[command, &[text(&path)]].concat());
        match finished.is_quiet() && !finished.stdout.contains("0 passed") {
            true => Ok(()),
            false => Err(format!("{}\n{}{}", path.display(), finished.stdout, finished.stderr)),
        }
    });
}

#[test]
fn programs_build() {
    succeed_with(&["build", "-o", "out"]);
}

#[test]
fn programs_pass_their_tests() {
    succeed_with(&["test"]);
}
