//! Objects written by hand for an export `f`, with the hints that a compiler would give.

use cycloid_checker::{Duty, ObjectCertificate, Refusal, check_object};
use cycloid_hints::*;
use cycloid_ir::variant_symbol;
use cycloid_ir::*;
use cycloid_prover::{Settings, prove_object};
use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;

pub const BEST_EFFORT: Settings =
    Settings { host: None, ignores_counterexamples: true, leaves_gaps: true };

/// Of a section, in ELF.
pub const HEADER_BYTES: usize = 64;
/// Types of section.
pub const SYMTAB: u8 = 2;
pub const RELA: u8 = 4;

pub fn program(source: &str) -> Program {
    cycloid_front::from_text(source).unwrap_or_else(|refusal| panic!("{:?}", refusal.diagnostics))
}

/// Whether objects for other targets can be assembled. If not, it says so, and fails in CI.
pub fn has_clang() -> bool {
    let is_found = Command::new("clang").arg("--version").output().is_ok();
    if !is_found {
        std::io::stderr().write_all(b"NOT RUN: a hand-made object needs clang\n").unwrap();
        assert!(std::env::var_os("CI").is_none());
    }
    is_found
}

/// With `;` between lines, and on x86-64 in Intel's syntax.
fn assemble_for(target: Target, text: &str) -> Vec<u8> {
    let (program, triple) = match target {
        Target::X86Linux => ("cc", None),
        Target::ArmLinux => ("clang", Some("--target=aarch64-linux-gnu")),
        Target::X86MacOs => ("clang", Some("--target=x86_64-apple-macos11")),
        Target::ArmMacOs => ("clang", Some("--target=arm64-apple-macos11")),
        Target::X86Windows => ("clang", Some("--target=x86_64-pc-windows-msvc")),
    };
    let syntax =
        if target.architecture() == Architecture::X86 { ".intel_syntax noprefix" } else { "" };
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("f.s"), format!("{syntax};{text};").replace(';', "\n"))
        .unwrap();
    let mut command = Command::new(program);
    command.args(triple).args(["-c", "f.s", "-o", "f.o"]).current_dir(&directory);
    let output = command.output().expect("these tests need a C compiler");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    std::fs::read(directory.path().join("f.o")).unwrap()
}

pub fn assemble_exactly(text: &str) -> Vec<u8> {
    assemble_for(Target::X86Linux, text)
}

pub fn function(name: &str, code: &str) -> String {
    function_for(Target::X86Linux, name, code)
}

pub fn function_for(target: Target, name: &str, code: &str) -> String {
    let align = if target.architecture() == Architecture::Arm { ".p2align 2;" } else { "" };
    let head = match target.system() {
        System::Linux => format!(".globl {name}; .type {name}, @function; {name}:"),
        System::MacOs => format!(".globl _{name}; _{name}:"),
        System::Windows => format!(".globl {name}; .def {name}; .scl 2; .type 32; .endef; {name}:"),
    };
    format!(".text; {align} {head} {code};")
}

pub fn assemble(text: &str) -> Vec<u8> {
    whole_object(Target::X86Linux, text)
}

pub fn whole_object(target: Target, text: &str) -> Vec<u8> {
    let preamble = match target.system() {
        System::Linux => ".section .note.GNU-stack, \"\", @progbits",
        System::MacOs => ".subsections_via_symbols",
        System::Windows => "",
    };
    assemble_for(target, &format!("{preamble}; {text}"))
}

pub struct Handmade {
    pub program: Program,
    pub object: Vec<u8>,
    pub hints: Hints,
}

impl Handmade {
    pub fn new(source: &str, code: &str) -> Self {
        Self::with_registers(source, code, &[])
    }

    pub fn on(target: Target, source: &str, code: &str) -> Self {
        Self::in_full(target, source, code, &[])
    }

    /// The source's loop, if any, is paired with the one at `head:`, and its `declassify` with the
    /// instruction at `public:`, before which the value is in `al`. `carried` says which register
    /// holds each 64-bit variable that the loop changes.
    pub fn with_registers(source: &str, code: &str, carried: &[(&str, u8)]) -> Self {
        Self::in_full(Target::X86Linux, source, code, carried)
    }

    fn in_full(target: Target, source: &str, code: &str, carried: &[(&str, u8)]) -> Self {
        let (program, scope) = (program(source), ScopeId(0));
        let function = program.function(program.exports[0].1);
        let position =
            |label| code.split(';').position(|line| line.contains(label)).map(|x| x as u32);
        let carried = carried.iter().map(|(name, register)| {
            let variable = function.variables.iter().position(|x| x.name == *name).unwrap();
            let name = Name { scope, variable: VariableId(variable as u32) };
            Carried { name, offset: 0, bits: 64, location: Location::General(*register) }
        });
        let (mut routine, mut root) = (Routine::default(), Scope::default());
        root.predicated.extend((0..function.parameter_count as u32).map(VariableId));
        root.predicated.retain(|id| function.variable(*id).role.is_reference());
        walk_function(function, &mut |node| match node {
            Node::Stmt(Stmt { id, kind: StmtKind::Loop(_), .. }) => {
                root.cut.insert(*id, 1);
                let hint = cycloid_hints::Loop {
                    scope,
                    statement: *id,
                    carried: carried.clone().collect(),
                    pointers: Vec::new(),
                    rounds: None,
                };
                routine.loops.extend(position("head:").map(|at| (at, hint)));
            }
            Node::Stmt(Stmt { id, kind: StmtKind::Declassify(..), .. }) => {
                let (statement, location) = (*id, Location::General(0));
                let hint = |position| Declassified {
                    position,
                    scope,
                    statement,
                    offset: 0,
                    bits: 8,
                    location,
                };
                routine.declassified.extend(position("public:").map(hint));
            }
            _ => {}
        });
        let plan = Plan { scopes: vec![root], ..Plan::default() };
        let entry = Entry {
            export: 0,
            function: program.exports[0].1,
            symbol: "f".into(),
            cpu: target.architecture().baseline(),
            plan,
            is_plain: false,
        };
        let hints = Hints {
            target,
            entries: vec![entry],
            routines: BTreeMap::from([("f".into(), routine)]),
            interfaces: Vec::new(),
        };
        Handmade { object: whole_object(target, &function_for(target, "f", code)), program, hints }
    }

    /// A dispatcher for two variants that do nothing, at `slow` and `fast`, with its word at `cpus`.
    pub fn dispatcher(code: &str) -> Self {
        let code = format!("{code}; .bss; .p2align 2; cpus: .zero 4");
        Self::dispatcher_on(Target::X86Linux, "export fn f(x: u64) {}", &code)
    }

    /// The fast variant is for SSSE3 on x86-64, and for AES on AArch64.
    pub fn dispatcher_on(target: Target, source: &str, code: &str) -> Self {
        let (mut made, architecture) = (Self::on(target, source, "ret"), target.architecture());
        let (mut text, entry) = (function_for(target, "f", code), made.hints.entries.remove(0));
        let (body, feature) = match architecture {
            Architecture::X86 => ("ret", Features::SSSE3),
            Architecture::Arm => ("mov x0, #0; ret", Features::AES),
        };
        for (label, cpu) in [("slow", entry.cpu), ("fast", architecture.complete(feature))] {
            let symbol = variant_symbol("f", cpu);
            text += &function_for(target, &symbol, &format!("{label}: {body}"));
            made.hints.entries.push(Entry { symbol, cpu, ..entry.clone() });
        }
        Handmade { object: whole_object(target, &text), ..made }
    }

    pub fn certificate(&self) -> ObjectCertificate {
        let proved = prove_object(&self.program, &self.object, &self.hints, "", &BEST_EFFORT);
        proved.unwrap_or_else(|failures| panic!("{:?}", failures[0].diagnostic))
    }

    pub fn verdict(&self, certificate: &ObjectCertificate) -> Result<(), Refusal> {
        check_object(&self.program, &self.object, certificate).map(drop)
    }

    #[track_caller]
    pub fn is_accepted(&self) {
        self.verdict(&self.certificate()).unwrap_or_else(|refusal| panic!("{refusal}"));
    }

    #[track_caller]
    pub fn gets(&self, failure: Option<Duty>) {
        match failure {
            Some(duty) => self.fails(duty),
            None => self.is_accepted(),
        }
    }

    #[track_caller]
    pub fn fails(&self, duty: Duty) {
        expect_failure(self.verdict(&self.certificate()), duty);
    }
}

#[track_caller]
pub fn expect_failure(verdict: Result<(), Refusal>, duty: Duty) {
    let refusal = verdict.expect_err("it was accepted");
    assert_eq!(refusal.duty, Some(duty), "{refusal}");
}

#[track_caller]
pub fn expect_malformed(verdict: Result<(), Refusal>, saying: &str) {
    let refusal = verdict.expect_err("it was accepted");
    assert!(refusal.duty.is_none() && refusal.to_string().contains(saying), "{refusal}");
}

/// Where the header of the first ELF section of some type starts, and where its contents lie.
pub fn section_of_type(object: &[u8], kind: u8) -> (usize, std::ops::Range<usize>) {
    let word = |at: usize| usize::from_le_bytes(*object[at..].first_chunk().unwrap());
    let header = (word(40)..).step_by(HEADER_BYTES).find(|at| object[at + 4] == kind).unwrap();
    (header, word(header + 24)..word(header + 24) + word(header + 32))
}

/// Gives a symbol another name of the same length.
pub fn rename(object: &mut [u8], old: &str, new: &[u8]) {
    let at = memchr::memmem::find(object, format!("{old}\0").as_bytes()).unwrap();
    object[at..at + old.len()].copy_from_slice(new);
}
