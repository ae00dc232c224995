//! Certificates that are damaged, swapped, or make false claims.

use crate::handmade::*;
use cycloid_checker::fields::{Implementation, Reach, Storage};
use cycloid_checker::machine::Location;
use cycloid_checker::{Certificate, Duty, Refusal, SourceCertificate, check_source};
use cycloid_ir::interp::Input;
use cycloid_ir::{Node, Stmt, StmtKind, walk_function};
use cycloid_isa::Register;
use cycloid_kernel::{Op, Ring, Sort, StoredTerm, TermEntry};
use cycloid_prover::prove_source;

const COUNT: &str =
    "export fn f(n: usize) requires n > 5 { let mut i = 0usize; while i < n { i += 1; } }";

fn tampering(tamper: impl FnOnce(&mut SourceCertificate)) -> Result<(), Refusal> {
    let program = program(COUNT);
    let mut certificate = prove_source(&program).unwrap();
    check_source(&program, &certificate).unwrap();
    tamper(&mut certificate);
    check_source(&program, &certificate)
}

/// Claims that the loop's symbol with this number is always `value`.
fn claiming(symbol: u32, value: u8) -> Result<(), Refusal> {
    tampering(|certificate| {
        let (_, run) = certificate.tasks.values_mut().next().unwrap();
        let [first, second, third] = [0, 1, 2].map(|x| StoredTerm(run.terms.0.len() as u32 + x));
        let built =
            |op, width, operands| TermEntry::Built { op, sort: Sort::Bits(width), operands };
        run.terms.0.extend([
            built(Op::Symbol(symbol), 64, vec![]),
            built(Op::Literal(value.into()), 64, vec![]),
        ]);
        run.terms.0.push(built(Op::Equal, 1, vec![first, second]));
        run.inferred[0].invariants.push(third);
    })
}

#[test]
fn false_inferred_invariants() {
    expect_failure(claiming(1, 1), Duty::InferredOnEntry);
    expect_failure(claiming(1, 0), Duty::InferredKept);
    expect_malformed(claiming(2, 0), "do not fit");
}

#[test]
fn a_missing_measure() {
    let forget = |x: &mut SourceCertificate| {
        x.tasks.values_mut().for_each(|(_, run)| run.inferred[0].measure = None)
    };
    expect_failure(tampering(forget), Duty::LoopEnds);
}

#[test]
fn a_missing_or_false_witness() {
    expect_failure(tampering(|x| x.witnesses.clear()), Duty::Satisfiable);
    let five = |x: &mut SourceCertificate| {
        x.witnesses.values_mut().for_each(|x| *x = vec![Input::Int(5.into())])
    };
    expect_failure(tampering(five), Duty::Satisfiable);
}

#[test]
fn a_missing_task_or_step() {
    expect_malformed(tampering(|x| x.tasks.clear()), "another source");
    let shorten = |x: &mut SourceCertificate| {
        x.tasks.values_mut().for_each(|(_, run)| _ = run.proof.steps.pop())
    };
    assert!(tampering(shorten).unwrap_err().duty.is_some());
}

#[test]
fn a_missing_export_variant_or_overlap() {
    let made = Handmade::new("export fn f() {}", "ret");
    let mut certificate = made.certificate();
    certificate.exports[0].variants[0].code.runs.clear();
    expect_malformed(made.verdict(&certificate), "another source");
    certificate.exports[0].variants.clear();
    expect_malformed(made.verdict(&certificate), "what `f` runs on");
    certificate.exports.clear();
    expect_malformed(made.verdict(&certificate), "another source");
}

#[test]
fn the_proof_of_another_source() {
    let other = program(&COUNT.replace("i += 1", "i += 0"));
    assert!(check_source(&other, &prove_source(&program(COUNT)).unwrap()).is_err());
}

#[test]
fn damaged_bytes() {
    let source = prove_source(&program(COUNT)).unwrap();
    let bytes = Certificate { source, ..Certificate::default() }.to_bytes();
    assert_eq!(Certificate::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        let is_harmless = |read: Certificate| read.to_bytes() == bytes;
        assert!(Certificate::from_bytes(&flipped).map_or(true, is_harmless), "byte {at}");
        assert!(Certificate::from_bytes(&bytes[..at]).is_err(), "{at} bytes");
    }
}

#[test]
fn another_version_of_the_format() {
    let mut bytes = Certificate::default().to_bytes();
    bytes["cycloid proof\n".len()] += 1;
    expect_malformed(Certificate::from_bytes(&bytes).map(drop), "format version");
}

#[test]
fn restating_a_register_as_what_it_cannot_be() {
    let made = Handmade::new("export fn f() {}", "ret");
    let restating = |op, width| {
        let mut certificate = made.certificate();
        let run = &mut certificate.exports[0].variants[0].code.runs[0];
        let al = Location::Register { register: Register::General(0), bits: 0..8 };
        run.machine.restated.insert(1, vec![(al, StoredTerm(run.terms.0.len() as u32))]);
        run.terms.0.push(TermEntry::Built { op, sort: Sort::Bits(width), operands: vec![] });
        made.verdict(&certificate)
    };
    expect_malformed(restating(Op::Symbol(99), 8), "does not exist yet");
    expect_malformed(restating(Op::Literal(0.into()), 16), "of another size");
}

#[test]
fn a_plan_that_runs_both_arms_around_a_jump() {
    let source = "export fn f(n: usize) { for i in 0..n { if i == 3 { break; } } }";
    let made = Handmade::new(source, "ret");
    let mut certificate = made.certificate();
    let root = &mut certificate.exports[0].variants[0].code.plan.scopes[0];
    walk_function(made.program.function(made.program.exports[0].1), &mut |node| match node {
        Node::Stmt(Stmt { id, kind: StmtKind::If { .. }, .. }) => _ = root.flat.insert(*id),
        Node::Stmt(Stmt { id, kind: StmtKind::Loop(_), .. }) => {
            root.children.insert((*id, 0), Default::default());
        }
        _ => {}
    });
    expect_malformed(made.verdict(&certificate), "both arms");
}

#[test]
fn a_source_cannot_pose_as_the_certificates_field_arithmetic() {
    let mut program = program("export fn f() {}");
    program.files[0].path = "<fields>/contracts.cyc".into();
    let ring = Ring { binary: false, modulus: 101u8.into() };
    let storage = Storage { factor: 1u8.into(), bound: ring.size(), spread: None };
    let given = Implementation { storage: [(ring, storage)].into(), ..Implementation::default() };
    expect_malformed(given.link(&program, Reach::Exports).map(drop), "no source may lie");
}
