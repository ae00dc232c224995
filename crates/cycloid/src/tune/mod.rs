//! `cycloid tune`: searches the compiler's choices for faster code, and records them.

mod format;
mod judge;
mod recorded;
mod report;
mod search;
mod version;

pub use format::{Section, TuneFile, topics};
pub use recorded::Recorded;
pub use report::Outcome;

use crate::{Error, Session, cpu, files, native, pipeline};
use cycloid_compiler::tuning::{Tuning, Yardstick, core_names};
use cycloid_compiler::{Cpus, Options};
use cycloid_ir::Program;
use judge::{Gap, Judge};
use report::Row;
use search::Search;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use version::Version;

/// At most this share of the time goes on whole compilations.
const SHARE_OF_ANSWERS: f64 = 0.3;
/// At how many places in memory the result is measured.
const LAST_PLACES: usize = 48;

pub struct Request {
    /// For the search. The proofs before and after it are extra.
    pub time: Duration,
    /// All, if there are none.
    pub exports: Vec<String>,
    /// Rising.
    pub lengths: Vec<u64>,
    /// The values of scalar parameters that have these names.
    pub fixed: Vec<(String, u64)>,
    /// The core whose model takes the clock's place.
    pub model: Option<String>,
}

/// Trial code runs unproved, but only once its source is known to be safe.
pub fn tune(
    file: &Path,
    mut options: Options,
    request: &Request,
    session: &Session,
) -> Result<Outcome, Error> {
    let (by, program) = (yardstick(&options, request)?, &files::load(file)?);
    let recorded = Recorded::load(file, program)?;
    let path = writable(&recorded, file)?;
    request.check_names(program).map_err(Error::Usage)?;
    options.tuning = recorded.tuning(&options);
    let built = pipeline::build(program, &options, session)?;
    let (mut notes, mut faults) = (recorded.notes(&options, &built), built.warnings.len());
    if !built.is_tuned {
        notes.push("the recorded tuning could not be proved, and was dropped".into());
        (options.tuning, faults) = (Tuning::default(), faults - 1);
    }
    let is_proved = |tuning| {
        let built = pipeline::build(program, &Options { tuning, ..options.clone() }, session);
        built.is_ok_and(|built| built.is_tuned && built.warnings.len() <= faults)
    };

    session.begin("choosing inputs");
    let first = Version::new(program, &options, by)?;
    let (calls, not_tuned) = version::calls(program, &first.draft, (request, by));
    let first = first.profiled(&calls).expect("the calls were chosen for it");
    let (gains, judge) =
        (vec![0.0; calls.len()], Judge { calls, by, random: fastrand::Rng::new() });
    let (options, best) = (&options, first.clone());
    let mut search = Search { program, options, session, judge, best, gains, trials: 0 };
    if search.wanted().is_empty() {
        return Err(Error::Usage(format!("no export can be tuned:\n  {}", not_tuned.join("\n  "))));
    }

    session.begin("trying representations, unrolling and inlining");
    let start = Instant::now();
    search.try_answers(start + request.time.mul_f64(SHARE_OF_ANSWERS));
    let left = request.time.saturating_sub(start.elapsed());
    if search.best.tuning() != first.tuning() && !is_proved(search.best.tuning()) {
        notes.push("some faster answers could not be proved, and were dropped".into());
        (search.best, search.gains) = (first.clone(), vec![0.0; search.gains.len()]);
    }
    search.try_changes(Instant::now() + left);

    session.begin("measuring the result");
    let (mut tuning, mut gaps) = confirmed(&mut search, &first);
    if tuning != first.tuning() && !is_proved(tuning.clone()) {
        notes.push("the fastest code could not be proved, and was dropped".into());
        (tuning, gaps) = (first.tuning(), vec![None; gaps.len()]);
    }
    files::write(&path, recorded.replaced(options, tuning).into_bytes())?;
    let rows =
        search.wanted().into_iter().map(|index| row(&mut search.judge, index, &first, gaps[index]));
    let (rows, unit) = (rows.collect(), if by == Yardstick::Clock { "ns" } else { "cycles" });
    let (file, trials) = (path.display().to_string(), search.trials);
    Ok(Outcome { file, unit, trials, rows, not_tuned, notes })
}

impl Request {
    fn check_names(&self, program: &Program) -> Result<(), String> {
        if let Some(name) = self.exports.iter().find(|x| program.exports.iter().all(|y| y.0 != **x))
        {
            return Err(format!("there is no export `{name}`"));
        }
        let parameters =
            program.exports.iter().flat_map(|(_, id)| program.function(*id).parameters());
        let scalars =
            BTreeSet::from_iter(parameters.filter(|x| !x.role.is_reference()).map(|x| &*x.name));
        match self.fixed.iter().find(|(name, _)| !scalars.contains(&**name)) {
            Some((name, _)) => {
                let known = Vec::from_iter(scalars).join(", ");
                Err(format!("no export takes a number called `{name}`; they take: {known}"))
            }
            None => Ok(()),
        }
    }
}

fn yardstick(options: &Options, request: &Request) -> Result<Yardstick, Error> {
    let Some(name) = &request.model else {
        let has_cpu = !matches!(options.cpus, Cpus::Exactly(cpu) if !cpu::host().contains(cpu));
        let can_run = native::AVAILABLE && options.target == cpu::HOST && has_cpu;
        return Ok(if can_run { Yardstick::Clock } else { Yardstick::Model(None) });
    };
    let (architecture, known) =
        (options.target.architecture(), core_names(options.target.architecture()));
    let found = known.iter().find(|known| *known == name).map(|x| Yardstick::Model(Some(x)));
    found.ok_or_else(|| {
        Error::Usage(format!(
            "no model is called `{name}`; those of {architecture} are: {}",
            known.join(", ")
        ))
    })
}

/// Where the result goes. It is better to find out before the search that it cannot.
fn writable(recorded: &Recorded, source: &Path) -> Result<PathBuf, Error> {
    let Some(path) = recorded.path.clone() else {
        return Err(Error::Usage(
            "the library's tuning is part of this program; to tune some of it here, tune a file \
             that has a line such as `export use std::sha2::sha512;`"
                .into(),
        ));
    };
    if path == source {
        return Err(Error::Usage(
            "a source may not be called `.tune`, as its tuning would be".into(),
        ));
    }
    files::check_writable(&path)?;
    Ok(path)
}

/// Measures afresh what a build would make of the best choices. Where a call is slower than at
/// first, its routines go back to how they were; and if that does not help, everything does.
fn confirmed(search: &mut Search, first: &Version) -> (Tuning, Vec<Option<Gap>>) {
    let (mut tuning, original, calls) = (search.best.tuning(), first.tuning(), search.gains.len());
    while let Some(last) = search.compiled(tuning.clone()) {
        let mut study = |call| search.judge.study(call, [first, &last], LAST_PLACES);
        let is_slower = |gap: &Option<Gap>| gap.is_some_and(|gap| gap.is_worse_than(0.0));
        let gaps = Vec::from_iter((0..calls).map(|call| match study(call) {
            gap if is_slower(&gap) => study(call),
            gap => gap,
        }));
        let (before, slower) = (tuning.clone(), (0..calls).filter(|call| is_slower(&gaps[*call])));
        for digest in slower.flat_map(|call| last.draft.digests(&last.profiles[call])) {
            tuning.routines.remove(&digest);
            tuning.routines.extend(original.routines.get(&digest).map(|old| (digest, old.clone())));
        }
        let total: f64 = search.wanted().iter().filter_map(|x| gaps[*x]).map(|gap| gap.log).sum();
        if total < 0.0 && !gaps.iter().any(is_slower) {
            return (last.tuning(), gaps);
        } else if tuning == before {
            break;
        }
    }
    (original, vec![None; calls])
}

fn row(judge: &mut Judge, index: usize, first: &Version, gap: Option<Gap>) -> Row {
    let gap = gap.unwrap_or_else(|| Gap { first: judge.time(index, first), ..Gap::default() });
    let (call, before) = (&judge.calls[index], gap.first);
    let (name, cpu) = (call.name.into(), call.variant.1.to_string());
    Row { name, cpu, length: call.length, alone: call.waits, before, after: before * gap.log.exp() }
}
