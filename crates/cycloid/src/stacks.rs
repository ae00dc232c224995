//! Threads whose stacks are deep enough.

use crate::Error;

/// Terms and syntax trees are walked recursively, and may be very deep.
const STACK_BYTES: usize = 512 << 20;

/// Runs `work`, and all that it does in parallel, on threads with large stacks.
pub fn with_large_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    let pool = pool.num_threads(affordable_threads().unwrap_or(0)).build();
    let pool = pool.map_err(|error| Error::Usage(format!("cannot start threads: {error}")))?;
    Ok(pool.install(work))
}

/// Stacks count in full towards a limit on memory, and may have a quarter of it. `None` if every
/// core can have a thread.
fn affordable_threads() -> Option<usize> {
    let most = (memory_limit()? / 4 / STACK_BYTES).max(1);
    (most < std::thread::available_parallelism().ok()?.get()).then_some(most)
}

#[cfg(unix)]
fn memory_limit() -> Option<usize> {
    let of = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it writes only `limit`.
        (unsafe { libc::getrlimit(resource, &mut limit) } == 0).then_some(limit.rlim_cur as usize)
    };
    Some(of(libc::RLIMIT_AS)?.min(of(libc::RLIMIT_DATA)?))
}

#[cfg(not(unix))]
fn memory_limit() -> Option<usize> {
    None
}
