//! The bundled library.

mod aes;
mod axioms;
mod bignum;
mod bignum_beside_gmp;
mod binary_curves;
mod chacha20;
mod curve25519;
mod gimli;
mod gmp;
mod hashes;
mod hmac;
mod numbers;
mod poly1305;
mod rsa;
mod s2n;
mod s2n_points;
mod sec1;

use crate::support::{Scratch, cycloid, repository};
use crate::variants::{Argument::*, Variant};
use cycloid::{files, library};
use cycloid_checker::{Assumption, AssumptionKind};
use fastrand::Rng;
use std::collections::BTreeSet;
use std::fs;

fn random_bytes(random: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.u8(..)).collect()
}

fn random_array<const N: usize>(random: &mut Rng) -> [u8; N] {
    std::array::from_fn(|_| random.u8(..))
}

/// Messages of every short length, of those around each multiple of 64, and of some long ones.
/// One in eight is all ones, which is hard on carries.
fn messages(random: &mut Rng) -> Vec<Vec<u8>> {
    let edges =
        (320..=1280).step_by(64).chain([2048, 2304, 8192]).flat_map(|edge| edge - 1..=edge + 1);
    let long = Vec::from_iter((0..20).map(|_| random.usize(..5000)));
    let message = |length| match random.u8(..8) {
        0 => vec![0xff; length],
        _ => random_bytes(random, length),
    };
    (0..300).chain(edges).chain(long).map(message).collect()
}

/// Gives a message to `NAME_update`, cut at random. Some pieces are empty.
fn stream(
    variant: &mut Variant,
    name: &str,
    context: &mut [u8],
    mut rest: &[u8],
    random: &mut Rng,
) {
    while !rest.is_empty() {
        let longest = if random.bool() { rest.len() } else { rest.len().min(20) };
        let piece = rest.split_off(..random.usize(..=longest)).unwrap();
        variant.call(&format!("{name}_update"), [Out(context), InSlice(piece)]);
    }
}

const AXIOMS: [&str; 6] = [
    "modulus_is_prime",
    "modulus_is_irreducible",
    "Curve::addition_is_associative",
    "Curve::order_of_every_point",
    "divsteps_reach_the_gcd",
    "divsteps_find_the_gcd",
];

const JUDGES: [&str; 8] = [
    "_open",
    "open_in_turn",
    "open_stitched",
    "_verify",
    "apply_public",
    "private_power",
    "release",
    "Nonces::generate",
];

fn is_allowed(assumption: &Assumption) -> bool {
    let name = assumption.name.split("::<").next().unwrap();
    match assumption.kind {
        AssumptionKind::Axiom => AXIOMS.contains(&name),
        AssumptionKind::Declassify => JUDGES.iter().any(|judge| name.contains(judge)),
        AssumptionKind::Extern => false,
    }
}

#[test]
fn each_axiom_is_in_the_manual() {
    let manual = fs::read_to_string(repository("docs/trust.md")).unwrap();
    let names = AXIOMS.map(|name| format!("`{}`", name.trim_start_matches("Curve::")));
    assert_eq!(names.iter().find(|name| !manual.contains(*name)), None);
}

fn exports(module: &str) -> BTreeSet<String> {
    let program = cycloid::with_large_stacks(|| files::load(module.as_ref())).unwrap().unwrap();
    assert!(program.exports.iter().all(|(_, id)| program.function(*id).has_contract));
    assert_eq!(cycloid_checker::assumptions(&program).into_iter().find(|x| !is_allowed(x)), None);
    program.exports.into_iter().map(|(name, _)| name).collect()
}

#[test]
fn the_whole_is_every_module_and_each_export_has_a_contract() {
    let modules =
        library::names().filter(|name| *name != library::WHOLE && !library::stands_in(name));
    let each = BTreeSet::from_iter(modules.flat_map(|name| exports(&format!("std::{name}"))));
    assert_eq!(exports("std"), each);
    let manual = fs::read_to_string(repository("docs/library.md")).unwrap();
    let is_listed = |name: &&String| manual.contains(&format!("`{name}("));
    assert_eq!(each.iter().find(|name| !is_listed(name)), None);
}

#[test]
fn modules_pass_their_tests() {
    for name in library::names().filter(|x| library::source(x).unwrap().contains("\ntest ")) {
        cycloid(&repository(""), &["test", &format!("std::{name}")]).quietly();
    }
}

#[test]
fn a_users_file_exports_a_function_of_the_library() {
    let scratch = Scratch::with_source("export use std::gimli::gimli as permute;");
    let report = scratch.command("build main.cyc -o out --json").json();
    assert_eq!(report["functions"][0]["name"], "permute");
    assert_eq!(report["functions"][0]["contract"], "proved");
}
