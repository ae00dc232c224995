//! Published test vectors, from the directory that `CYCLOID_VECTORS` names.

use crate::support::{built_example, can_run, needs, repository};
use cycloid::native::Image;
use std::collections::BTreeMap;
use std::fs;

fn read_vectors(name: &str) -> Option<String> {
    let directory = std::env::var_os("CYCLOID_VECTORS").unwrap_or("../shared/vectors".into());
    let path = repository("").join(directory).join(name);
    let what = format!("{} (set CYCLOID_VECTORS)", path.display());
    needs(path.exists(), &what).then(|| fs::read_to_string(path).unwrap())
}

fn images(name: &str) -> Vec<Image> {
    let cpus = ["all", "baseline", "ssse3", "avx2"].into_iter().filter(|cpu| can_run(cpu));
    let object = |cpu| fs::read(built_example(name, cpu).join(format!("{name}.o"))).unwrap();
    cpus.map(|cpu| Image::load(&object(cpu)).unwrap()).collect()
}

/// Paragraphs of `NAME = value` lines.
fn records(text: &str) -> Vec<BTreeMap<&str, &str>> {
    let lines: Vec<&str> = text.lines().collect();
    let paragraphs = lines.split(|line| line.is_empty());
    let records =
        paragraphs.map(|lines| lines.iter().filter_map(|line| line.split_once(" = ")).collect());
    records.filter(|record: &BTreeMap<_, _>| !record.is_empty()).collect()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn chacha20_meets_rfc_8439() {
    for (file, count) in [("rfc8439-block.txt", 5), ("rfc8439-encrypt.txt", 3)] {
        let Some(text) = read_vectors(&format!("chacha20/{file}")) else { return };
        let (records, images) = (records(&text), images("chacha20"));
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
    for image in images("gimli") {
        let mut state = words[..12].to_vec();
        image.call_with_words("gimli", &[state.as_mut_ptr() as u64]).unwrap();
        assert_eq!(state, words[12..]);
    }
}
