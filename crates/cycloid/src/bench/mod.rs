//! `cycloid bench`: how long each variant takes, and whether that varies with its secrets.

pub(crate) mod arguments;
pub(crate) mod inputs;
pub(crate) mod statistics;

use crate::native::{self, Image};
use crate::{Error, Session, cpu, pipeline};
use arguments::Arguments;
use cycloid_compiler::Options;
use cycloid_hints::Entry;
use cycloid_ir::Program;
use fastrand::Rng;
use inputs::{Maker, Secrets};
use serde::Serialize;
use statistics::{FLAGGED, difference, fastest};
use std::fmt;
use std::hint::black_box;

/// What each length is, for an export that takes any.
pub const LENGTHS: [u64; 3] = [64, 1024, 16384];

#[derive(Serialize)]
pub struct Results {
    pub rows: Vec<Row>,
    /// The same test, of a comparison that stops at the first difference.
    pub control: Variation,
    /// Exports and variants, each with the reason.
    pub not_run: Vec<String>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub cpu: String,
    pub length: Option<u64>,
    pub ns: f64,
    /// Of the longest argument.
    pub ns_per_byte: Option<f64>,
    /// For the first length, if there are secrets.
    pub variation: Option<Variation>,
}

/// Welch's t between the times for two kinds of secret.
#[derive(Serialize)]
pub struct Variation {
    pub fixed_against_random: f64,
    pub sparse_against_dense: f64,
    pub flagged: bool,
}

/// Only proved code is run, so that nothing crashes.
pub fn bench(program: &Program, options: &Options, session: &Session) -> Result<Results, Error> {
    if !native::AVAILABLE || options.target != cpu::HOST {
        return Err(Error::Usage(
            "`bench` runs only code for x86_64-linux, on such a machine".into(),
        ));
    }
    let mut alone = program.clone();
    let outward =
        Vec::from_iter(alone.exports.extract_if(.., |(_, id)| program.function(*id).calls_out));
    let mut not_run =
        Vec::from_iter(outward.iter().map(|(name, _)| format!("{name}: it calls an `extern fn`")));
    let mut rows = Vec::new();
    if !alone.exports.is_empty() || outward.is_empty() {
        let made = pipeline::build(&alone, options, session)?.artifacts;
        let image = Image::load(&made.object).map_err(Error::Usage)?;
        for entry in &made.hints.entries {
            let label = format!("{}, {}", alone.exports[entry.export].0, entry.cpu);
            session.begin(&format!("timing {label}"));
            match time_variant(&alone, entry, &image) {
                Ok(more) => rows.extend(more),
                Err(why) => not_run.push(format!("{label}: {why}")),
            }
        }
    }
    Ok(Results { rows, control: control(), not_run })
}

fn time_variant(program: &Program, entry: &Entry, image: &Image) -> Result<Vec<Row>, &'static str> {
    let (name, id) = &program.exports[entry.export];
    if !cpu::host().contains(entry.cpu) {
        return Err("this CPU cannot run it");
    } else if !native::is_callable(program.function(*id)) {
        return Err("it passes 128 bits by value");
    }
    let mut maker = Maker::new(program, *id);
    let bases = maker.bases(&LENGTHS)?;
    let call = image.caller(&entry.symbol).expect("the checker has found this symbol");
    let rows = bases.iter().enumerate().map(|(index, (length, base))| {
        let mut arguments = Arguments::new(program.function(*id), base);
        let restoring = fastest(|| arguments.restore(base));
        let ns = (fastest(|| _ = call(arguments.restored(base))) - restoring).max(0.0);
        let kinds = Secrets::ALL.map(|kind| if index == 0 { maker.pool(base, kind) } else { None });
        let variation = kinds.iter().cloned().collect::<Option<Vec<_>>>().map(|pools| {
            Variation::of(|kind, random| {
                arguments.load(random.choice(&pools[kind]).expect("a pool is never empty"));
                statistics::time(|| _ = call(arguments.words()))
            })
        });
        let ns_per_byte = length.and(arguments.longest()).map(|bytes| ns / bytes as f64);
        Row {
            name: name.clone(),
            cpu: entry.cpu.to_string(),
            length: *length,
            ns,
            ns_per_byte,
            variation,
        }
    });
    Ok(rows.collect())
}

fn control() -> Variation {
    let (known, mut guess) = ([0u8; 512], [0u8; 512]);
    Variation::of(|kind, random| {
        guess.fill_with(|| Secrets::ALL[kind].byte(random));
        let agreeing = || known.iter().zip(&guess).take_while(|(a, b)| black_box(a) == b).count();
        statistics::time(|| _ = black_box(agreeing()))
    })
}

impl Variation {
    /// `sample` times one call on the kind of secret that has this index in [`Secrets::ALL`].
    fn of(mut sample: impl FnMut(usize, &mut Rng) -> f64) -> Self {
        let [first, second] =
            [0, 2].map(|base| difference(|side, random| sample(base + side, random)));
        let flagged = first.max(second) > FLAGGED;
        Variation { fixed_against_random: first, sparse_against_dense: second, flagged }
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.flagged { "VARIES" } else { "steady" };
        write!(
            f,
            "{verdict} (t = {:.1}, {:.1})",
            self.fixed_against_random, self.sparse_against_dense
        )
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |cell: fn(&Row) -> &String| {
            self.rows.iter().map(|row| cell(row).len()).fold(6, usize::max)
        };
        let (names, cpus) = (widest(|row| &row.name), widest(|row| &row.cpu));
        writeln!(
            f,
            "{:names$}  {:cpus$}  length     ns/call  ns/byte  with secrets",
            "export", "cpu"
        )?;
        for Row { name, cpu, length, ns, ns_per_byte, variation } in &self.rows {
            let length = length.map(|length| length.to_string()).unwrap_or_default();
            let per_byte = ns_per_byte.map(|ns| format!("{ns:.3}")).unwrap_or_default();
            let variation = variation.as_ref().map(Variation::to_string).unwrap_or_default();
            let line = format!(
                "{name:names$}  {cpu:cpus$}  {length:>6}  {ns:10.1}  {per_byte:>7}  {variation}"
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        self.not_run.iter().try_for_each(|why| writeln!(f, "not run: {why}"))?;
        writeln!(
            f,
            "\nt compares fixed secrets with random ones, then those with few bits set with those with many."
        )?;
        writeln!(f, "A control that is meant to leak: {}.", self.control)
    }
}
