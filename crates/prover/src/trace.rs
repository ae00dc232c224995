//! What `CYCLOID_TRACE` shows. A large value is the length to which formulas are shown.

use cycloid_checker::Obligation;
use cycloid_kernel::{Term, Terms};
use cycloid_solver::show;
use std::sync::LazyLock;
use std::time::Instant;

static TRACE: LazyLock<Option<usize>> = LazyLock::new(|| {
    std::env::var("CYCLOID_TRACE").ok().map(|size| size.parse().unwrap_or(0).max(120))
});

pub fn trace_next(obligation: &Obligation) {
    if TRACE.is_some() {
        eprintln!("next {:?} {}", obligation.duty, obligation.origin.text);
    }
}

pub fn trace(terms: &Terms, what: &str, goal: Term, is_proved: bool, start: Instant) {
    if let Some(size) = *TRACE {
        let outcome = if is_proved { "ok  " } else { "FAIL" };
        eprintln!("{outcome} {:>8.1?} {what}: {}", start.elapsed(), show(terms, goal, size));
    }
}

pub fn trace_stage(what: impl FnOnce() -> String, start: Instant) {
    if TRACE.is_some() {
        eprintln!("==== {:>8.1?} {}", start.elapsed(), what());
    }
}
