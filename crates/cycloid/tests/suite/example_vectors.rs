//! The examples' proved objects, on published vectors.

use crate::support::{built_example, can_run};
use crate::vectors::{bytes, read_vectors, records};
use cycloid::native::Image;
use std::fs;

const VECTOR_CPUS: &[&str] = &["all", "baseline", "ssse3", "avx2"];
const SCALAR_CPUS: &[&str] = &["all", "baseline"];

fn images(name: &str, cpus: &[&str]) -> Vec<Image> {
    let cpus = cpus.iter().copied().filter(|cpu| can_run(cpu));
    let object = |cpu| fs::read(built_example(name, cpu).join(format!("{name}.o"))).unwrap();
    cpus.map(|cpu| Image::load(&object(cpu)).unwrap()).collect()
}

#[test]
fn chacha20_meets_rfc_8439() {
    for (file, count) in [("rfc8439-block.txt", 5), ("rfc8439-encrypt.txt", 3)] {
        let Some(text) = read_vectors(&format!("chacha20/{file}")) else { return };
        let (records, images) = (records(&text), images("chacha20", VECTOR_CPUS));
        assert_eq!(records.len(), count);
        for record in records {
            let expected = bytes(record.get("CIPHERTEXT").or(record.get("KEYSTREAM")).unwrap());
            let input = record.get("PLAINTEXT").map_or(vec![0; expected.len()], |hex| bytes(hex));
            let (key, nonce) = (bytes(record["KEY"]), bytes(record["NONCE"]));
            let [input_at, key_at, nonce_at] =
                [&input, &key, &nonce].map(|bytes| bytes.as_ptr() as u64);
            let counter = record["COUNTER"].parse().unwrap();
            for image in &images {
                let mut out = vec![0u8; input.len()];
                let words = [
                    out.as_mut_ptr() as u64,
                    input_at,
                    input.len() as u64,
                    key_at,
                    nonce_at,
                    counter,
                ];
                image.call_with_words("chacha20_xor", &words).unwrap();
                assert_eq!(out, expected, "{file}, case {}", record["COUNT"]);
            }
        }
    }
}

#[test]
fn gimli_meets_its_designers_vector() {
    let Some(text) = read_vectors("gimli/test.exp") else { return };
    let words: Vec<u32> =
        text.split_whitespace().filter_map(|word| u32::from_str_radix(word, 16).ok()).collect();
    for image in images("gimli", VECTOR_CPUS) {
        let mut state = words[..12].to_vec();
        image.call_with_words("gimli", &[state.as_mut_ptr() as u64]).unwrap();
        assert_eq!(state, words[12..]);
    }
}

#[test]
fn x25519_meets_rfc_7748() {
    let Some(text) = read_vectors("x25519/rfc7748.txt") else { return };
    let mut records = records(&text);
    records.retain(|record| record["ITERATIONS"].parse::<u32>().unwrap() <= 1000);
    assert!(records.len() >= 4);
    for image in images("x25519", SCALAR_CPUS) {
        for record in &records {
            let (mut scalar, mut point) = (bytes(record["SCALAR"]), bytes(record["U"]));
            for _ in 0..record["ITERATIONS"].parse().unwrap() {
                let mut out = vec![0u8; 32];
                let words =
                    [out.as_mut_ptr() as u64, scalar.as_ptr() as u64, point.as_ptr() as u64];
                image.call_with_words("x25519", &words).unwrap();
                point = std::mem::replace(&mut scalar, out);
            }
            assert_eq!(scalar, bytes(record["OUTPUT"]), "case {}", record["COUNT"]);
        }
    }
}

#[test]
fn poly1305_meets_rfc_8439() {
    let Some(text) = read_vectors("poly1305/rfc8439-mac.txt") else { return };
    let records = records(&text);
    assert_eq!(records.len(), 11);
    for image in images("poly1305", SCALAR_CPUS) {
        for record in &records {
            let (mut tag, message, key) =
                (vec![0u8; 16], bytes(record["MSG"]), bytes(record["KEY"]));
            let words = [
                tag.as_mut_ptr() as u64,
                message.as_ptr() as u64,
                message.len() as u64,
                key.as_ptr() as u64,
            ];
            image.call_with_words("poly1305", &words).unwrap();
            assert_eq!(tag, bytes(record["TAG"]), "case {}", record["COUNT"]);
        }
    }
}
