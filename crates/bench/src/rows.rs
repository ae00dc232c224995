//! The files in `bench/rows`. Each becomes a program of its own, with only the objects that it needs.

use crate::objects::{Size, Source, UNWIPED};
use crate::{Result, tools};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

#[derive(Deserialize, Serialize)]
pub struct Row {
    pub name: String,
    pub family: String,
    pub bytes: u64,
    pub ns: f64,
    /// The time with no `#[wipe]`, if there is any to leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unwiped_ns: Option<f64>,
    pub peer: String,
    pub peer_ns: f64,
    pub ratio: f64,
}

pub struct RowFile {
    path: PathBuf,
    /// Those that Cycloid makes.
    headers: Vec<String>,
    /// With its macros expanded, and each row as `@"family" "name"@`.
    expanded: String,
}

impl RowFile {
    pub fn all() -> Result<Vec<Self>> {
        tools::files_in("bench/rows", "c")?.into_iter().map(Self::read).collect()
    }

    fn read(path: PathBuf) -> Result<Self> {
        let (text, stubs) = (fs::read_to_string(&path)?, tools::directory("stubs")?);
        let included =
            text.lines().filter_map(|x| x.strip_prefix("#include \"")?.strip_suffix('"'));
        let headers = Vec::from_iter(included.filter(|x| !x.starts_with("..")).map(String::from));
        for stub in headers.iter().map(|header| stubs.join(header)) {
            fs::create_dir_all(stub.parent().expect("it is in a directory"))?;
            fs::write(stub, "")?;
        }
        let mut gcc = Command::new("gcc");
        let expanded =
            tools::output(gcc.args(["-E", "-P", "-DLIST_ROWS", "-I"]).args([&stubs, &path]))?;
        Ok(RowFile { path, headers, expanded })
    }

    pub fn chosen(&self, filter: &str) -> Vec<String> {
        chosen(&self.expanded, filter)
    }

    fn calls(&self, symbol: &str) -> bool {
        self.expanded.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == symbol)
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let sources = self.headers.iter().map(|header| Source::of_header(header));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        sources.iter().try_for_each(Source::write_header)?;
        Ok(sources)
    }

    pub fn check(&self) -> Result {
        self.sources()?;
        let harness = tools::files_in("bench", "c")?;
        tools::output(gcc()?.arg("-fsyntax-only").arg(&self.path).args(harness)).map(drop)
    }

    /// The rows that have these names, and the sizes of the exports that the file calls.
    pub fn run(&self, names: &[String], is_proved: bool) -> Result<(Vec<Row>, Vec<Size>)> {
        let (mut objects, mut sizes, mut wiped) = (Vec::new(), Vec::new(), BTreeSet::new());
        for source in self.sources()? {
            objects.extend(source.objects()?);
            wiped.extend(source.wiped_symbols().filter(|symbol| self.calls(symbol)));
            if is_proved {
                sizes.extend(source.prove()?.into_iter().filter(|size| self.calls(&size.name)));
            }
        }
        let lines = tools::output(Command::new(self.link(&objects, &wiped)?).args(names))?;
        let row = |line| -> Result<Row> {
            let row: Row = serde_json::from_str(line)?;
            Ok(Row { unwiped_ns: row.unwiped_ns.filter(|_| !wiped.is_empty()), ..row })
        };
        Ok((lines.lines().map(row).collect::<Result<_>>()?, sizes))
    }

    fn link(&self, objects: &[PathBuf], wiped: &BTreeSet<String>) -> Result<PathBuf> {
        let program = tools::directory("rows")?.join(self.path.file_stem().expect("it is a file"));
        let again = program.with_extension("o");
        let renames = wiped.iter().map(|symbol| format!("-D{symbol}={UNWIPED}{symbol}"));
        let mut unwiped = gcc()?;
        unwiped.args(["-c", "-DROWS=UNWIPED_ROWS"]).args(renames).arg(&self.path);
        tools::output(unwiped.arg("-o").arg(&again))?;
        let mut link = gcc()?;
        link.args(tools::files_in("bench", "c")?).args([&self.path, &again]).args(objects);
        tools::output(link.args(tools::peers()?).arg("-o").arg(&program))?;
        Ok(program)
    }
}

fn gcc() -> Result<Command> {
    let mut gcc = Command::new("gcc");
    gcc.args([
        "-O3",
        "-march=native",
        "-mno-avx512f",
        "-Wall",
        "-Wextra",
        "-Wno-missing-field-initializers",
    ]);
    gcc.args(["-Werror", "-I"]).arg(tools::directory("ours")?);
    Ok(gcc)
}

/// The names of the rows that are of this family, or whose names contain it.
fn chosen(expanded: &str, filter: &str) -> Vec<String> {
    let row = |text: &str| {
        let mut strings = text.split('"').skip(1).step_by(2);
        let (family, name) = (strings.next()?, String::from_iter(strings));
        (family == filter || name.contains(filter)).then_some(name)
    };
    expanded.split('@').skip(1).step_by(2).filter_map(row).collect()
}

#[test]
fn a_filter_is_a_family_or_part_of_a_name() {
    let expanded = r#"f("x"); {@"ciphers" "sha256" "/64"@, @"fields" "p256" "/" "mul" ""@, {0}}"#;
    assert_eq!(chosen(expanded, "256/"), ["sha256/64", "p256/mul"]);
    assert_eq!(chosen(expanded, "fields"), ["p256/mul"]);
    assert!(chosen(expanded, "cipher").is_empty());
}
