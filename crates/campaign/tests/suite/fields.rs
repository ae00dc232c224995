//! Field arithmetic: many moduli, random formulas, and carries left out.

use crate::programs::{each_passes, passes};
use cycloid_campaign::generate::formulas;
use cycloid_campaign::programs::{self, Proofs};
use cycloid_campaign::{carries, log, moduli};
use cycloid_ir::Target;

#[test]
fn a_sample_of_fields_is_proved_and_agrees_with_big_integers() {
    let sample = [0, 7, 15, 23, 24, 27, 31, 33, moduli::COUNT - 2];
    each_passes(&sample, |number| moduli::trial(*number, Proofs::Required));
}

#[test]
fn every_standard_field_agrees_with_big_integers() {
    passes(0..38, |number| moduli::trial(number, Proofs::Skipped));
}

#[test]
fn random_formulas_are_proved_and_agree_with_the_interpreter() {
    passes(0..7, |seed| {
        programs::trial(formulas::program, seed, Target::X86Linux, Proofs::Required)
    });
    passes(7..60, |seed| {
        programs::trial(formulas::program, seed, Target::X86Linux, Proofs::Skipped)
    });
}

#[test]
fn equations_of_long_elements_are_proved() {
    each_passes(&[7, 31, 42, 67], |seed| {
        programs::trial(formulas::program, *seed, Target::X86Linux, Proofs::Required)
    });
}

#[test]
fn an_addition_with_any_carry_left_out_is_refused() {
    let campaign = || {
        let campaign = carries::Campaign::new(&carries::SOURCES[..1]).unwrap();
        log::run(0..campaign.count(), None, |number| campaign.trial(number)).unwrap()
    };
    let verdicts = cycloid::with_large_stacks(campaign).unwrap();
    let summary = log::summary(&verdicts);
    assert!(carries::all_are_refused(&verdicts), "\n{summary}");
    assert!(["source", "object", "missed"].iter().all(|x| summary.contains(x)), "\n{summary}");
}
