//! What Cycloid itself takes to build and verify each example, and the library.

use crate::{Result, tools};
use cycloid::files::name_of;
use serde::Serialize;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use wait4::{ResourceUsage, Wait4};

pub const FAMILY: &str = "tool";

#[derive(Serialize)]
pub struct Cost {
    pub name: String,
    /// With an empty cache.
    pub build_s: f64,
    /// The same, summed over the cores.
    pub build_cpu_s: f64,
    pub peak_mib: u64,
    /// With the cache that the first build left.
    pub rebuild_s: f64,
    pub verify_s: f64,
    pub object_bytes: u64,
}

/// The parts of the library that have a budget of their own, each with the CPUs that it is for.
const MODULES: [(&str, &str); 5] = [
    ("std::bignum", "all"),
    ("std::rsa", "all"),
    ("std::ed25519", "native"),
    ("std::s2n", "all"),
    ("std", "all"),
];

/// Of the sources whose paths contain the filter.
pub fn measure(filter: &str) -> Result<Vec<Cost>> {
    let examples = tools::files_in("examples", "cyc")?.into_iter().map(|path| (path, "all"));
    let sources = examples.chain(MODULES.map(|(name, cpu)| (PathBuf::from(name), cpu)));
    let chosen = sources.filter(|(source, _)| filter == FAMILY || label(source).contains(filter));
    chosen.map(|(source, cpu)| cost(&source, cpu)).collect()
}

fn label(source: &Path) -> String {
    source.file_name().unwrap_or_default().to_string_lossy().into()
}

pub fn cost(source: &Path, cpu: &str) -> Result<Cost> {
    let directory = tools::directory("costs")?;
    fs::remove_dir_all(&directory)?;
    let file = |extension| directory.join(name_of(source)).with_extension(extension);
    let mut build = tools::cycloid()?;
    build.arg("build").arg(source).args(["--cpu", cpu, "-o"]).arg(&directory);
    build.env("CYCLOID_CACHE", directory.join("cache"));
    let ((build_s, usage), (rebuild_s, _)) = (timed(&mut build)?, timed(&mut build)?);
    let (build_cpu_s, peak_mib) = ((usage.utime + usage.stime).as_secs_f64(), usage.maxrss >> 20);
    let mut verify = tools::cycloid()?;
    verify.arg("verify").arg(source).arg(file("o")).arg("--proof").arg(file("proof"));
    let (verify_s, object_bytes) = (timed(&mut verify)?.0, fs::metadata(file("o"))?.len());
    let name = label(source);
    Ok(Cost { name, build_s, build_cpu_s, peak_mib, rebuild_s, verify_s, object_bytes })
}

/// Seconds, and what else it used.
fn timed(command: &mut Command) -> Result<(f64, ResourceUsage)> {
    let start = Instant::now();
    let ended = command.stdout(Stdio::null()).spawn()?.wait4()?;
    match ended.status.success() {
        true => Ok((start.elapsed().as_millis() as f64 / 1000.0, ended.rusage)),
        false => Err(format!("{command:?} ended with {}", ended.status).into()),
    }
}
