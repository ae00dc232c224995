//! Tests of the x86-64 model.

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod against_cpu;
mod calling;
mod decoding;
mod model;
mod named;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod native;
mod samples;
mod terms;

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
#[test]
fn the_comparison_with_a_cpu_needs_x86_64_linux() {
    use std::io::Write;
    writeln!(std::io::stderr(), "NOT RUN: the comparison of x86-64 forms with a CPU").unwrap();
    assert!(std::env::var_os("CI").is_none());
}
