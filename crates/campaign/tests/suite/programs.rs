//! Random programs.

use cycloid_campaign::programs::{self, Proofs};
use cycloid_campaign::{generate, log};
use cycloid_ir::Target;
use std::io::Write;
use std::ops::Range;

pub fn passes(numbers: Range<u64>, trial: impl Fn(u64) -> String + Send + Sync) {
    let campaign = || log::run(numbers, None, trial);
    let verdicts = cycloid::with_large_stacks(campaign).unwrap().unwrap();
    let summary = log::summary(&verdicts);
    assert!(programs::all_passed(&verdicts), "\n{summary}");
    if verdicts.contains_key(programs::PASSED_IN_PART) {
        // Unlike `eprintln!`, this is shown when the test passes.
        std::io::stderr().write_all(b"NOT RUN: variants that this CPU lacks\n").unwrap();
    }
    if verdicts.contains_key(programs::PASSED_IN_MODEL) {
        let note = b"NOT RUN on a CPU or under QEMU, for want of tools: the `isa` model ran it\n";
        std::io::stderr().write_all(note).unwrap();
        assert!(std::env::var_os("CI").is_none());
    }
}

/// A failure is shown by its index.
pub fn each_passes<T: Sync>(items: &[T], trial: impl Fn(&T) -> String + Send + Sync) {
    passes(0..items.len() as u64, |index| trial(&items[index as usize]));
}

#[test]
fn a_campaign_fails_on_a_wrong_result_or_if_it_has_no_trials() {
    let passes = |rows: &[&str]| {
        programs::all_passed(&rows.iter().map(|row| (row.to_string(), vec![0])).collect())
    };
    assert!(passes(&[programs::PASSED, programs::LEFT_OUT]));
    assert!(!passes(&[programs::PASSED, "the result is wrong"]));
    assert!(!passes(&[]));
}

#[test]
fn a_sample_is_proved_and_agrees_with_the_interpreter() {
    passes(0..48, |seed| {
        programs::trial(generate::program, seed, Target::X86Linux, Proofs::Required)
    });
}

#[test]
fn programs_that_mislead_the_search_are_proved() {
    let x86: &[u64] = &[444, 1085, 1532, 2631, 4233, 4542];
    let arm: &[u64] = &[111, 118, 1174, 2100, 2722, 2887, 3330, 4511, 4722];
    for (target, seeds) in [(Target::X86Linux, x86), (Target::ArmLinux, arm)] {
        each_passes(seeds, |seed| {
            programs::trial(generate::program, *seed, target, Proofs::Required)
        });
    }
}

#[test]
fn so_are_counts_of_trailing_zeros_that_feed_each_other() {
    let words = ["x + 1", "(x + b) << 5", "x | 0x100", "x as u8 as u32", "x.reverse_bits()"];
    let options = cycloid_compiler::Options { target: Target::ArmLinux, ..Default::default() };
    let effort = cycloid_campaign::oracle::Effort { cases: 16, longest: 0 };
    each_passes(&words, |word| {
        let source = format!(
            "export fn f(a: u64, b: u64) -> u64 {{
                let mut x = a;
                for _ in 0..3 {{ x = x * 3 + b + ({word}).trailing_zeros() as u64; }}
                x
            }}"
        );
        programs::verdict(&source, &options, Proofs::Required, effort)
    });
}

#[test]
fn so_is_a_sample_for_each_other_target() {
    for (start, target) in (0..).step_by(24).zip(&Target::ALL[1..]) {
        passes(start..start + 24, |seed| {
            programs::trial(generate::program, seed, *target, Proofs::Required)
        });
    }
}

#[test]
fn so_is_a_sample_with_random_tunings() {
    for target in [Target::X86Linux, Target::ArmLinux] {
        passes(0..12, |seed| {
            programs::tuned_trial(generate::program, seed, target, Proofs::Required)
        });
    }
}

#[test]
fn a_larger_sample_agrees_with_the_interpreter() {
    passes(48..348, |seed| {
        programs::trial(generate::program, seed, Target::X86Linux, Proofs::Skipped)
    });
}

#[test]
fn the_samples_use_the_whole_language() {
    let text: String = (0..348).map(generate::program).collect();
    let words = "u128 i8 rotl addc mul_wide .rev() step_by while break continue #[unroll] \
        declassify( in_place struct lookup shuffle transpose noinline #[wipe] variant n] view TABLE";
    for word in words.split(' ') {
        assert!(text.contains(word), "{word}");
    }
    assert_eq!(generate::program(1), generate::program(1));
}
