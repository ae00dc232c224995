//! What each command prints and writes, and how it exits.

use crate::support::{Scratch, can_run};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use serde_json::json;

const SOURCE: &str = "\
export fn add(a: u32, b: u32) -> u32
    ensures result == b + a
{
    a + b
}

variant add for ssse3 | neon {
    b + a
}

export fn is_zero(x: u8) -> public bool {
    declassify(x == 0)
}

fn scale(out: &mut [i8; 2], input: &[i8], by: i8) -> bool {
    for i in 0..min(2, input.len()) {
        out[i] = input[i] * by;
    }
    by < 0
}

test \"sums\" {
    assert add(2, 3) == 5;
}
";

fn project() -> Scratch {
    Scratch::with_source(SOURCE)
}

fn built(options: &str) -> Scratch {
    let scratch = project();
    scratch.command(&format!("build main.cyc -o out {options}")).quietly();
    scratch
}

#[test]
fn help_shows_examples() {
    for command in " check run test build audit fmt completions bench tune verify".split(' ') {
        let help = Scratch::new().command(&format!("{command} --help")).quietly();
        assert!(
            help.contains(&format!("\n  cycloid {command}")) && help.contains("Example"),
            "{help}"
        );
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let scratch = Scratch::new();
    scratch.write("script", scratch.command("completions bash").quietly());
    let ask = ". ./script; COMP_WORDS=(cycloid build --dep); COMP_CWORD=2; \
        _cycloid cycloid --dep build; echo ${COMPREPLY[@]}";
    assert_eq!(scratch.execute("bash", &["-c", ask]).quietly(), "--depfile\n");
}

#[test]
fn wrong_usage_exits_with_2() {
    for (line, saying) in [
        ("", "Usage"),
        ("compile main.cyc", "unrecognized subcommand"),
        ("build main.cyc", "--output"),
        ("build main.cyc -o out --target aarch64-linux --cpu avx2", "not a feature of AArch64"),
        ("build main.cyc -o out --target vax", "no such target"),
        ("build main.cyc -o out --cpu avx2,neon", "`neon` is not a feature of x86-64"),
        ("build main.cyc -o out --prefix a-b", "C name"),
        ("build main.cyc -o main.cyc", "cannot write to `main.cyc`"),
        ("build main.cyc -o out --depfile ..", "cannot write to `..`: it names no file"),
        ("check missing.cyc", "cannot read `missing.cyc`"),
        ("check .", "cannot read `.`"),
        ("check std::md5", "the library's modules are"),
        ("verify main.cyc missing.o --proof main.cyc", "cannot read `missing.o`"),
        ("run main.cyc subtract 1 2", "subtract"),
        ("run main.cyc add 1", "argument"),
        ("run main.cyc add 1 true", "bool"),
    ] {
        let scratch = project();
        assert_eq!(scratch.command(line).fails(2, saying).stdout, "");
        assert_eq!(scratch.list(""), ["main.cyc"]);
    }
}

#[test]
fn check_lists_assumptions_and_writes_nothing() {
    let scratch = project();
    assert!(scratch.command("check main.cyc").quietly().contains("main.cyc:12"));
    assert_eq!(scratch.list(""), ["main.cyc"]);
}

#[test]
fn an_error_goes_to_standard_error_with_its_position() {
    let scratch = Scratch::with_source("export fn f() -> u8 {\n    missing\n}\n");
    assert_eq!(scratch.command("check main.cyc").fails(1, "main.cyc:2:5").stdout, "");
    let json = scratch.command("check main.cyc --json").fails(1, "missing").json();
    assert_eq!(json["errors"][0]["at"], "main.cyc:2:5");
    let span = json!({"file": "main.cyc", "line": 2, "column": 5, "end_line": 2, "end_column": 12});
    assert_eq!(json["errors"][0]["span"], span);
}

#[test]
fn run_prints_outputs_and_the_result() {
    let scratch = project();
    assert_eq!(scratch.command("run main.cyc add 2*3 0x10").quietly(), "result = 22\n");
    assert_eq!(
        scratch.command("run main.cyc scale _ [1,2] -3").quietly(),
        "out = [-3, -6]\nresult = true\n"
    );
    assert_eq!(
        scratch.command("run main.cyc add 1 2 --json").json(),
        json!({"outputs": {"result": "3"}})
    );
}

#[test]
fn run_finds_the_lengths_that_are_left_out() {
    let scratch = Scratch::with_source(
        "fn f(z: &mut [u8; m], x: &[u8; 2 * n], y: &[u8; n + m], n: usize, m: usize) { z.fill(n as u8); }",
    );
    let run = |arguments| scratch.command(&format!("run main.cyc f {arguments}"));
    assert_eq!(run("_ [0;6] [0;5] _ _").quietly(), "z = hex\"0303\"\n");
    run("_ [0;5] _ _ _").fails(2, "the argument for `x` has the wrong length");
    run("_ _ _ 1<<50 _").fails(2, "negative or too large");
}

#[test]
fn run_traces_assignments() {
    let trace = project().command("run main.cyc scale _ [1,2] 3 --trace").quietly();
    assert!(trace.contains("main.cyc:17: out[1] = 6\n"), "{trace}");
}

#[test]
fn run_stops_at_a_fault_with_its_values() {
    let scratch = Scratch::with_source("fn get(a: &[u8; 2], i: usize) -> u8 { a[i] }");
    scratch.command("run main.cyc get [1,2] 7").fails(1, "out of range").fails(1, "is 7");
}

#[test]
fn test_runs_each_variant_and_names_those_it_cannot() {
    let report = project().command("test main.cyc").quietly();
    assert!(
        report.contains("this CPU cannot: neon (AArch64)")
            && report.ends_with("1 passed, 0 failed\n"),
        "{report}"
    );
    assert!(!can_run("ssse3") || report.contains("ok (interpreter; baseline; ssse3"), "{report}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn test_for_another_architecture_runs_nothing_of_this_ones() {
    let report = project().command("test main.cyc --target aarch64-linux").quietly();
    assert!(report.contains("ok (interpreter)\n") && report.contains("neon (AArch64)"), "{report}");
}

#[test]
fn test_finds_a_fault_in_one_variant() {
    let source =
        "export fn f() -> u8 { 1 } variant f for ssse3 { 2 } test \"one\" { assert f() == 1; }";
    let finished =
        Scratch::with_source(source).command("test main.cyc --json").fails(1, "for ssse3");
    let test = &finished.json()["tests"][0];
    assert_eq!((&test["passed"], &test["runs"][0]["passed"]), (&json!(false), &json!(true)));
}

#[test]
fn build_writes_six_files() {
    assert_eq!(
        built("").list("out"),
        ["libmain.a", "main.S", "main.h", "main.o", "main.proof", "main.rs"]
    );
}

#[test]
fn build_and_verify_give_the_same_report() {
    let scratch = project();
    let report = scratch.command("build main.cyc -o out --json").json();
    assert_eq!(
        report,
        scratch.command("verify main.cyc out/main.o --proof out/main.proof --json").json()
    );
    let rows = report["functions"].as_array().unwrap();
    for (name, cpu, contract) in
        [("add", "baseline", "proved"), ("add", "ssse3", "proved"), ("is_zero", "baseline", "none")]
    {
        let row = rows.iter().find(|row| row["name"] == name && row["cpu"] == cpu).expect(name);
        assert!(
            row["contract"] == contract
                && row["code_bytes"].as_u64() > Some(0)
                && row["stack_bytes"].is_u64()
        );
    }
    assert_eq!(
        report["assumptions"],
        json!([{"kind": "declassify", "name": "is_zero", "at": "main.cyc:12"}])
    );
}

#[test]
fn an_axiom_is_reported() {
    let source = "axiom small(x: u8) ensures x < 4;\nexport fn f(a: &[u8; 4], x: public u8) -> u8 { small(x); a[x as usize] }";
    let report = Scratch::with_source(source).command("build main.cyc -o out --json").json();
    assert_eq!(
        report["assumptions"],
        json!([{"kind": "axiom", "name": "small", "at": "main.cyc:1"}])
    );
}

#[test]
fn a_refused_build_writes_nothing() {
    let scratch = built("");
    let before = scratch.read("out/main.o");
    scratch.write("main.cyc", SOURCE.replace("    a + b", "    a - b"));
    scratch.command("build main.cyc -o out").fails(1, "ensures");
    scratch.command("build main.cyc -o other").fails(1, "ensures");
    assert_eq!(scratch.list(""), ["main.cyc", "out"]);
    assert!(scratch.read("out/main.o") == before);
}

#[test]
fn one_cpu_and_a_prefix_give_just_those_symbols_and_no_writable_data() {
    let scratch = built("--cpu avx2,bmi2 --prefix my_ --target x86_64-linux");
    let bytes = scratch.read("out/main.o");
    let file = object::File::parse(&*bytes).unwrap();
    let globals: Vec<_> =
        file.symbols().filter(|s| s.is_global()).map(|s| s.name().unwrap()).collect();
    assert_eq!(globals, ["my_add", "my_is_zero"]);
    let is_writable = |kind| matches!(kind, SectionKind::Data | SectionKind::UninitializedData);
    assert!(file.sections().all(|section| !is_writable(section.kind()) || section.size() == 0));
    let verify = |options| {
        scratch.command(&format!("verify main.cyc out/main.o --proof out/main.proof {options}"))
    };
    verify("").quietly();
    verify("--cpu avx2,bmi2 --prefix my_").quietly();
    verify("--cpu ssse3").fails(1, "needs more of a CPU");
    verify("--prefix your_").fails(1, "prefix");
}

#[test]
fn verify_refuses_another_source() {
    let scratch = built("");
    scratch.write("main.cyc", SOURCE.replace("x == 0", "x == 1"));
    scratch.command("verify main.cyc out/main.o --proof out/main.proof").fails(1, "error");
}

#[test]
fn verify_refuses_files_that_are_cut_short_or_swapped() {
    let scratch = built("");
    scratch.write("short.o", &scratch.read("out/main.o")[..100]);
    scratch.write("short.proof", &scratch.read("out/main.proof")[..12]);
    scratch.write("empty", "");
    for (object, proof) in [
        ("short.o", "out/main.proof"),
        ("empty", "out/main.proof"),
        ("out/main.o", "short.proof"),
        ("out/main.o", "empty"),
        ("out/main.proof", "out/main.o"),
    ] {
        let finished = scratch.cycloid(&["verify", "main.cyc", object, "--proof", proof]);
        assert_eq!(finished.fails(1, "error").stdout, "");
    }
}
