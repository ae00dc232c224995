//! The trusted crates stand alone.

use crate::support::{execute, repository};
use std::fs;

const TRUSTED: [&str; 5] = ["kernel", "ir", "front", "isa", "checker"];

#[test]
fn no_trusted_crate_depends_on_an_untrusted_one() {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let metadata = execute(&repository(""), env!("CARGO"), &arguments).json();
    let is_trusted = |package: &serde_json::Value| {
        TRUSTED.iter().any(|name| package["name"] == format!("cycloid-{name}"))
    };
    let trusted: Vec<_> =
        metadata["packages"].as_array().unwrap().iter().filter(|p| is_trusted(p)).collect();
    assert_eq!(trusted.len(), TRUSTED.len());
    for package in trusted {
        for used in package["dependencies"].as_array().unwrap() {
            let is_linked = used["path"].is_string() && used["kind"] != "dev";
            assert!(!is_linked || is_trusted(used), "{} uses {}", package["name"], used["name"]);
        }
    }
}

#[test]
fn trusted_crates_forbid_unsafe_code() {
    for name in TRUSTED {
        let root = fs::read_to_string(repository(&format!("crates/{name}/src/lib.rs"))).unwrap();
        assert!(root.lines().any(|line| line == "#![forbid(unsafe_code)]"), "{name} allows it");
    }
}
