//! What the secrecy analysis tells the compiler.

use cycloid_compiler::secrecy::{analyse, check};
use cycloid_ir::Features;

/// The name of each context's function, and how many of its `if`s are flat.
#[track_caller]
fn assert_contexts(source: &str, cpu: Features, expected: &[(&str, usize)]) {
    let program = cycloid_front::from_text(source).map_err(cycloid::Error::from).unwrap();
    let secrecy = analyse(&program, program.exports[0].1, cpu.with(Features::X86)).unwrap();
    let found: Vec<_> = (secrecy.contexts.iter())
        .map(|context| (program.function(context.function).name.as_str(), context.flat.len()))
        .collect();
    assert_eq!(found, expected);
    assert_eq!(secrecy.root, found.len() - 1);
}

const CLAMP: &str = "fn clamp(x: u8) -> u8 { if x > 9 { 9 } else { x } }";

#[test]
fn an_if_is_flat_only_in_calls_that_make_it_secret() {
    let export = "export fn f(s: u8, p: public u8) -> u8 { clamp(p) + clamp(s) + clamp(s + p) }";
    let expected = [("clamp", 0), ("clamp", 1), ("f", 0)];
    assert_contexts(&format!("{CLAMP} {export}"), Features::NONE, &expected);
}

#[test]
fn calls_that_need_the_same_code_share_a_context() {
    let source =
        "fn g(x: u8) -> u8 { x + 1 } export fn f(s: u8, p: public u8) -> u8 { g(p) ^ g(s) }";
    assert_contexts(source, Features::NONE, &[("g", 0), ("f", 0)]);
}

#[test]
fn only_a_loops_fixed_point_counts() {
    let export =
        "export fn f(s: u8) -> u8 { let mut x = 0u8; for _ in 0..9 { x = clamp(x) + s; } x }";
    assert_contexts(&format!("{CLAMP} {export}"), Features::NONE, &[("clamp", 1), ("f", 0)]);
}

#[test]
fn the_cpu_chooses_the_body() {
    let source = "export fn f(s: u8) -> u8 { s } variant f for avx2 { if s == 0 { 0 } else { s } }";
    assert_contexts(source, Features::SSSE3, &[("f", 0)]);
    assert_contexts(source, Features::AVX2, &[("f", 1)]);
}

#[test]
fn deep_loops_and_calls_take_no_exponential_time() {
    let call = |level: usize| {
        format!("fn g{}(x: u8) -> u8 {{ g{level}(x) + g{level}(x + 1) }}\n", level + 1)
    };
    let calls: String = (0..40).map(call).collect();
    let (open, close) = ("for _ in 0..n { let mut y = 0u8; ".repeat(30), "y = s; }".repeat(30));
    let source = format!(
        "fn g0(x: u8) -> u8 {{ x }} {calls} export fn f(s: u8, n: usize) {{ {open} y = g40(s); {close} }}"
    );
    let program = cycloid_front::from_text(&source).map_err(cycloid::Error::from).unwrap();
    assert_eq!(analyse(&program, program.exports[0].1, Features::X86).unwrap().contexts.len(), 42);
}

#[test]
fn what_is_public_stays_public() {
    for body in [
        "for i in (0..n).step_by(3) { if data[i] == 0 { return 1; } } 0",
        "for i in (0..p).rev() { if s == i { return 1; } } 0",
        "if s > 1 { data.fill(1); data.lookup(s) % 7 } else { 0 }",
        "let mut t = (s, p); t = (t.0 + 1, t.1 + 1); data[t.1 as usize]",
        "let t = if p > 1 { (s, p) } else { (s, 0) }; data[t.1 as usize]",
        "if s == 0 { return 0; } let i = if n > 4 { 4 } else { 0 }; data[i]",
        "(s == 0 && n > 4 && data[4] == 0) as u8",
        "for i in 0..n { rows[i].key = s; let row = rows[i]; rows[i].total = row.total + 1; } 0",
        "assert data[s as usize] == data[s as usize]; 0",
    ] {
        let source = format!(
            "struct Row {{ key: u8, total: public u64 }}
            export fn f(data: &mut [u8; n], rows: &mut [Row; n], n: usize, s: u8, p: public u8)
                -> u8 {{ {body} }}"
        );
        let program = cycloid_front::from_text(&source).map_err(cycloid::Error::from).unwrap();
        assert_eq!(check(&program), Ok(()), "{body}");
    }
}
