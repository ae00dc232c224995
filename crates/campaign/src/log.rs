//! Runs numbered trials in parallel, and keeps their verdicts in a file so that it can resume.

use indicatif::ProgressBar;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;

/// For each verdict, the trials that had it.
pub type Verdicts = BTreeMap<String, Vec<u64>>;

/// Runs the trials that the log does not have yet. A verdict is the first line of what a trial
/// says, or of its panic.
pub fn run(
    numbers: Range<u64>,
    log: Option<&Path>,
    trial: impl Fn(u64) -> String + Sync,
) -> io::Result<Verdicts> {
    let file =
        log.map(|path| OpenOptions::new().create(true).append(true).open(path)).transpose()?;
    let text = log.map(fs::read_to_string).transpose()?.unwrap_or_default();
    let whole_lines = text.rfind('\n').map_or(0, |end| end + 1);
    let entry = |line: &str| {
        let (number, verdict) = line.split_once('\t')?;
        Some((number.parse().ok()?, verdict.to_string()))
    };
    let known: Option<BTreeMap<u64, String>> = text[..whole_lines].lines().map(entry).collect();
    let known = known.ok_or_else(|| io::Error::other("this is not a campaign's log"))?;
    // An interrupted run may have left part of a line.
    file.as_ref().map(|file| file.set_len(whole_lines as u64)).transpose()?;
    let pending: Vec<u64> = numbers.clone().filter(|number| !known.contains_key(number)).collect();
    let (progress, known) = (ProgressBar::new(pending.len() as u64), Mutex::new(known));
    pending.into_iter().par_bridge().try_for_each(|number| -> io::Result<()> {
        let said = catch_unwind(AssertUnwindSafe(|| trial(number))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            format!("panic: {}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("?"))
        });
        let verdict = said.lines().next().unwrap_or_default();
        if let Some(mut file) = file.as_ref() {
            file.write_all(format!("{number}\t{verdict}\n").as_bytes())?;
        }
        known.lock().expect("no holder panics").insert(number, verdict.into());
        progress.inc(1);
        Ok(())
    })?;
    progress.finish_and_clear();
    let mut verdicts = Verdicts::new();
    for (number, verdict) in known.into_inner().expect("no holder panics") {
        if numbers.contains(&number) {
            verdicts.entry(verdict).or_default().push(number);
        }
    }
    Ok(verdicts)
}

/// How many trials had a verdict that passes a test.
pub fn count(verdicts: &Verdicts, is_wanted: impl Fn(&str) -> bool) -> usize {
    let wanted = verdicts.iter().filter(|(verdict, _)| is_wanted(verdict));
    wanted.map(|(_, numbers)| numbers.len()).sum()
}

/// One line for each verdict, the commonest first: how many had it, and the first few.
pub fn summary(verdicts: &Verdicts) -> String {
    let mut rows: Vec<_> = verdicts.iter().collect();
    rows.sort_by_key(|(_, numbers)| std::cmp::Reverse(numbers.len()));
    let row = |(verdict, numbers): (&String, &Vec<u64>)| {
        format!("{:6}  {verdict}  {:?}\n", numbers.len(), &numbers[..numbers.len().min(6)])
    };
    rows.into_iter().map(row).collect()
}
