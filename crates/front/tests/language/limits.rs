//! Odd, damaged and oversized source gets an answer, never a panic or a hang.

use crate::programs::faults;
use crate::with_large_stack;
use cycloid_front::{from_text, load};

#[test]
fn oversized_programs_are_refused() {
    let body = |text: String| format!("fn f(x: u8) {{ {text}; }}");
    let cases = [
        (body(format!("{}x{}", "(".repeat(10_000), ")".repeat(10_000))), "nested too deeply"),
        (body(format!("x{}", " + x".repeat(10_000))), "nested too deeply"),
        (body(format!("{}x", "!".repeat(10_000))), "nested too deeply"),
        (body(format!("{}{{}}", "if x == 0 {} else ".repeat(10_000))), "nested too deeply"),
        (body("let x = (x, x);".repeat(100)), "too many parts"),
        (body("let x = [x];".repeat(1000)), "nests too deeply"),
        (body("1".repeat(200_000)), "at most 100000 digits"),
        (body("for i in 0..1 << 40 { [x; i]; }".into()), "too long to unroll"),
        (body("for i in 0..9999 { for j in 0..9999 { [x; i + j]; } }".into()), "too large once"),
    ];
    with_large_stack(move || {
        for (text, wanted) in cases {
            let found = faults(from_text(&text));
            assert!(
                matches!(&found[..], [(_, why)] if why.contains(wanted)),
                "{wanted}: {found:?}"
            );
        }
    });
}

#[test]
fn line_endings_marks_and_accents_are_accepted() {
    let main = "\u{feff}use clé;\r\ntest \"é\" {\r\n\tassert clé::É == hex\"01\r\n02\"; // é\r\n}";
    let read = |path: &str| match path {
        "a b/main.cyc" => Ok(main.into()),
        "a b/clé.cyc" => Ok("use std::two; pub const É: [u8; 2] = [1, two::TWO];".into()),
        "std::two" => Ok("/* a /* b */ */ pub const TWO: u8 = 2;".into()),
        _ => Err("no such file".into()),
    };
    assert_eq!(faults(load("a b/main.cyc", &read)), []);
}

#[test]
fn only_public_items_leave_a_module() {
    let read = |path: &str| Ok(if path == "a.cyc" { "use b::f;" } else { "fn f() {}" }.into());
    assert!(faults(load("a.cyc", &read))[0].1.contains("`f` is private"));
}
