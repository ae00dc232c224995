//! `std::x25519` and `std::ed25519`.

use super::{random_array, random_bytes};
use crate::variants::{Argument::*, Variant, on_each_variant};
use crate::vectors::{bytes, read_vectors, records};
use cycloid::{cpu, files, pipeline, with_large_stacks};
use cycloid_compiler::Options;
use cycloid_ir::Target;
use dashu_int::UBig;
use fastrand::Rng;
use object::{Object, ObjectSection, SectionKind};

fn little_endian(number: UBig) -> Vec<u8> {
    super::bignum::bytes(&number, 4)
}

fn above_modulus(by: u8) -> Vec<u8> {
    little_endian((UBig::ONE << 255) - 19u8 + by)
}

fn shared(variant: &mut Variant, private: &[u8], peer: &[u8]) -> (Vec<u8>, bool) {
    let mut secret = vec![0xa5; 32];
    let result = variant.call("x25519", [Out(&mut secret), In(private), In(peer)]);
    (secret, result == 1)
}

#[test]
fn x25519_meets_rfc_7748() {
    let Some(text) = read_vectors("x25519/rfc7748.txt") else { return };
    let mut cases = records(&text);
    cases.retain(|case| case["ITERATIONS"] != "1000000");
    assert!(cases.len() >= 4);
    on_each_variant("x25519", |variant| {
        for case in &cases {
            let (mut private, mut peer) = (bytes(case["SCALAR"]), bytes(case["U"]));
            for _ in 0..case["ITERATIONS"].parse().unwrap() {
                let secret = shared(variant, &private, &peer).0;
                peer = std::mem::replace(&mut private, secret);
            }
            assert_eq!(private, bytes(case["OUTPUT"]));
        }
    });
}

#[test]
fn x25519_keys_from_the_table_are_the_ladders() {
    on_each_variant("x25519", |variant| {
        let random = &mut Rng::with_seed(0);
        for private in (0..40).map(|_| random_array(random)).chain([[0; 32], [0xff; 32]]) {
            let mut key = vec![0; 32];
            variant.call("x25519_public_key", [Out(&mut key), In(&private)]);
            assert_eq!((key, true), shared(variant, &private, &little_endian(9u8.into())));
        }
    });
}

#[test]
fn x25519_reduces_coordinates_and_reports_small_orders() {
    on_each_variant("x25519", |variant| {
        for peer in [vec![0; 32], little_endian(UBig::ONE), above_modulus(0), above_modulus(1)] {
            assert_eq!(shared(variant, &[7; 32], &peer), (vec![0; 32], false));
        }
        let (mut peer, nine) = (above_modulus(9), little_endian(9u8.into()));
        peer[31] |= 0x80;
        assert_eq!(shared(variant, &[7; 32], &peer), shared(variant, &[7; 32], &nine));
    });
}

/// The public key and the signature.
fn sign(variant: &mut Variant, private: &[u8], message: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (mut key, mut public, mut signature) =
        (variant.context("ed25519_init"), vec![0; 32], vec![0; 64]);
    variant.call("ed25519_init", [Out(&mut key), In(private)]);
    variant.call("ed25519_public_key", [Out(&mut public), In(&key)]);
    variant.call("ed25519_sign", [Out(&mut signature), InSlice(message), In(&key)]);
    (public, signature)
}

fn verify(variant: &mut Variant, signature: &[u8], message: &[u8], key: &[u8]) -> bool {
    variant.call("ed25519_verify", [In(signature), InSlice(message), In(key)]) == 1
}

#[test]
fn ed25519_meets_its_designers_vectors() {
    let Some(text) = read_vectors("ed25519/sign.first128.input") else { return };
    assert_eq!(text.lines().count(), 128);
    on_each_variant("ed25519", |variant| {
        for line in text.lines() {
            let parts = Vec::from_iter(line.split(':').map(bytes));
            let (key, signature) = sign(variant, &parts[0][..32], &parts[2]);
            assert_eq!((&key, &signature[..]), (&parts[1], &parts[3][..64]));
            assert!(verify(variant, &signature, &parts[2], &key));
        }
    });
}

#[test]
fn ed25519_refuses_what_is_changed() {
    let order = (UBig::ONE << 252) + 27742317777372353535851937790883648493u128;
    on_each_variant("ed25519", |variant| {
        let random = &mut Rng::with_seed(0);
        for case in 0..30 {
            let message = random_bytes(random, 1 + 20 * case);
            let (key, signature) = sign(variant, &random_bytes(random, 32), &message);
            assert!(verify(variant, &signature, &message, &key));
            let raised = little_endian(UBig::from_le_bytes(&signature[32..]) + &order);
            assert!(!verify(variant, &[&signature[..32], &raised].concat(), &message, &key));
            let mut parts = [signature, message, key];
            let at = random.usize(..parts[case % 3].len());
            parts[case % 3][at] ^= 1 << random.u8(..8);
            assert!(!verify(variant, &parts[0], &parts[1], &parts[2]));
        }
    });
}

/// Under the neutral key, the neutral R and a zero S sign every message.
#[test]
fn ed25519_takes_small_orders_but_only_canonical_encodings() {
    let neutral = little_endian(UBig::ONE);
    let signature = |r: &[u8]| [r, &[0; 32]].concat();
    let (negative_zero, off_curve) =
        (little_endian((UBig::ONE << 255) + 1u8), little_endian(2u8.into()));
    on_each_variant("ed25519", |variant| {
        assert!(verify(variant, &signature(&neutral), b"any", &neutral));
        for other in [&above_modulus(1), &negative_zero, &off_curve] {
            assert!(!verify(variant, &signature(&neutral), b"any", other));
            assert!(!verify(variant, &signature(other), b"any", &neutral));
        }
    });
}

#[test]
fn ed25519_for_one_cpu_has_at_most_64_kb_of_code() {
    let check = || {
        let source = files::load("std::ed25519".as_ref()).unwrap();
        let x86 = ["baseline", "avx2,bmi2,adx"].map(|name| (Target::X86Linux, name));
        for (target, name) in x86.into_iter().chain([(Target::ArmLinux, "baseline")]) {
            let cpus = cpu::parse(name, target.architecture()).unwrap();
            let options = Options { target, cpus, ..Options::default() };
            let bytes = pipeline::unproved(&source, &options).unwrap().object;
            let file = object::File::parse(&bytes[..]).unwrap();
            let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
            let size: u64 = code.map(|section| section.size()).sum();
            assert!((10_000..=64 << 10).contains(&size), "{size} bytes for {target}, {name}");
        }
    };
    with_large_stacks(check).unwrap();
}
