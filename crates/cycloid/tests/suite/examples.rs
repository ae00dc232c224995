//! The examples, from source to a running C program.

use crate::support::{
    Scratch, built_example, can_run, cycloid, data, files_in, has_tool, repository, text,
};
use cycloid::files::{self, name_of};
use cycloid::{cpu, pipeline, with_large_stacks};
use cycloid_compiler::Options;
use cycloid_ir::Target;
use std::fs;

fn examples() -> Vec<String> {
    files_in(&repository("examples"), "cyc").iter().map(|path| name_of(path)).collect()
}

#[test]
fn examples_pass_their_tests() {
    for name in examples() {
        cycloid(&repository("examples"), &["test", &format!("{name}.cyc")]).quietly();
    }
}

#[test]
fn examples_build_and_verify() {
    for name in examples() {
        let source = repository(&format!("examples/{name}.cyc"));
        let (object, proof) = (format!("{name}.o"), format!("{name}.proof"));
        cycloid(
            &built_example(&name, "all"),
            &["verify", text(&source), &object, "--proof", &proof],
        )
        .quietly();
    }
}

#[test]
fn assembly_that_gnu_as_assembles_verifies() {
    for name in examples().iter().filter(|_| has_tool("as")) {
        let (scratch, built) = (Scratch::new(), built_example(name, "all").join(name));
        let source = repository(&format!("examples/{name}.cyc"));
        let (assembly, proof) = (built.with_extension("S"), built.with_extension("proof"));
        scratch.execute("as", &[text(&assembly), "-o", "again.o"]).quietly();
        scratch.cycloid(&["verify", text(&source), "again.o", "--proof", text(&proof)]).quietly();
    }
}

#[test]
fn a_build_elsewhere_gives_the_same_bytes() {
    for name in ["chacha20", "unpad"] {
        let (scratch, source) = (Scratch::new(), format!("{name}.cyc"));
        scratch.write(&source, fs::read(repository("examples").join(&source)).unwrap());
        scratch.cycloid(&["build", &source, "-o", "out"]).quietly();
        for file in scratch.list("out") {
            let first = fs::read(built_example(name, "all").join(&file)).unwrap();
            assert!(first == scratch.read(&format!("out/{file}")), "{file} differs");
        }
    }
}

#[test]
fn x25519_for_one_cpu_has_at_most_16_kb_of_object() {
    let size = || {
        let source = files::load(&repository("examples/x25519.cyc")).unwrap();
        let cpus = cpu::parse("avx2,bmi2,adx", Target::X86Linux.architecture()).unwrap();
        let options = Options { target: Target::X86Linux, cpus, ..Options::default() };
        pipeline::unproved(&source, &options).unwrap().object.len()
    };
    let size = with_large_stacks(size).unwrap();
    assert!(size <= 16 << 10, "{size} bytes");
}

#[test]
fn chacha20_is_right_from_c_at_every_length_between_guard_pages() {
    for cpu in ["all", "baseline", "ssse3", "avx2"] {
        if !has_tool("cc") || !can_run(cpu) {
            continue;
        }
        let (scratch, built, source) =
            (Scratch::new(), built_example("chacha20", cpu), data("c/chacha20.c"));
        let options =
            ["-O2", "-Wall", "-Wextra", "-o", "test", "-I", text(&built), "-L", text(&built)];
        scratch.execute("cc", &[&options[..], &[text(&source), "-lchacha20"]].concat()).quietly();
        assert_eq!(
            scratch.execute(text(&scratch.path("test")), &[]).quietly(),
            "12606 calls were right\n"
        );
    }
}
