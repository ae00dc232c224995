//! Published test vectors, from the directory that `CYCLOID_VECTORS` names.

use crate::support::{needs, repository};
use std::collections::BTreeMap;
use std::fs;

pub fn read_vectors(name: &str) -> Option<String> {
    let directory = std::env::var_os("CYCLOID_VECTORS").unwrap_or("../shared/vectors".into());
    let path = repository("").join(directory).join(name);
    let what = format!("{} (set CYCLOID_VECTORS)", path.display());
    needs(path.exists(), &what).then(|| fs::read_to_string(path).unwrap())
}

/// Paragraphs of `NAME = value` lines.
pub fn records(text: &str) -> Vec<BTreeMap<&str, &str>> {
    let lines: Vec<&str> = text.lines().collect();
    let paragraphs = lines.split(|line| line.is_empty());
    let records =
        paragraphs.map(|lines| lines.iter().filter_map(|line| line.split_once(" = ")).collect());
    records.filter(|record: &BTreeMap<_, _>| !record.is_empty()).collect()
}

pub fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}
