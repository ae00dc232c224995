//! Programs that are refused.
//!
//! Each error is written by hand on its line, as `//~` and some of its text, so that making the
//! `.stderr` snapshots afresh (with `CYCLOID_BLESS=1`) cannot hide one that was lost.

use crate::support::{check_all, cycloid, data, files_in};
use serde_json::Value;
use std::fs;
use std::path::Path;

#[test]
fn leaks_are_explained() {
    check_all(files_in(&data("ui/secrecy"), "cyc"), |path| is_refused(&path));
}

#[test]
fn unsafe_programs_are_explained() {
    check_all(files_in(&data("ui/safety"), "cyc"), |path| is_refused(&path));
}

#[test]
fn broken_contracts_are_explained() {
    check_all(files_in(&data("ui/contracts"), "cyc"), |path| is_refused(&path));
}

fn is_refused(path: &Path) -> Result<(), String> {
    let name = path.file_name().unwrap().to_str().unwrap();
    let finished = cycloid(path.parent().unwrap(), &["check", name, "--json"]);
    let complain = |what: &str| Err(format!("{name}: {what}\n{}", finished.stderr));
    if finished.code != Some(1) {
        return complain(&format!("exit status {:?}", finished.code));
    }
    let mut errors = finished.json()["errors"].as_array().unwrap().clone();
    for (line, number) in fs::read_to_string(path).unwrap().lines().zip(1..) {
        for wanted in line.split("//~").skip(1).map(str::trim) {
            let is_wanted = |error: &Value| {
                let at = error["at"].as_str().unwrap_or_default();
                at.starts_with(&format!("{name}:{number}:")) && error.to_string().contains(wanted)
            };
            match errors.iter().position(is_wanted) {
                Some(index) => errors.remove(index),
                None => return complain(&format!("no error on line {number} says \"{wanted}\"")),
            };
        }
    }
    if !errors.is_empty() {
        return complain("there are more errors than expected");
    }
    let snapshot = path.with_extension("stderr");
    if std::env::var_os("CYCLOID_BLESS").is_some() {
        fs::write(&snapshot, &finished.stderr).unwrap();
    }
    match fs::read_to_string(&snapshot).is_ok_and(|known| known == finished.stderr) {
        true => Ok(()),
        false => complain("the snapshot differs; if this is right, run again with CYCLOID_BLESS=1"),
    }
}
