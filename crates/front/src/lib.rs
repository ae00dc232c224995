//! Parses, types and elaborates Cycloid source. It does no I/O, and needs a stack of 256 MiB.
#![forbid(unsafe_code)]

mod body;
mod failure;
mod inference;
mod inspect;
mod interface;
mod invocation;
mod make;
mod modules;
mod moduli;
mod renumbering;
pub mod syntax;
mod types;
mod whole;
mod world;

use cycloid_ir::{Diagnostic, FunctionId, Program, SourceFile};
use failure::Failure;
use modules::Modules;
use world::World;

pub use inspect::substitute;
pub use invocation::Given;
pub use modules::PRELUDE_MODULES;

/// Why a program was refused, and the files that the diagnostics point into.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    pub files: Vec<SourceFile>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Gives the text at a path, or of a module named `std::NAME`, or else says why it cannot.
pub type Reader<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// For some rings, the multiple of an element that a free layout stores, and the radix of vectors.
pub type Factors = std::collections::BTreeMap<cycloid_kernel::Ring, (dashu_int::UBig, u32)>;

/// A call, as the command line gives it.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: Program,
    pub function: FunctionId,
    pub given: Given,
}

/// Elaborates the file at `path`, and what it uses.
pub fn load(path: &str, read: Reader) -> Result<Program, Refusal> {
    let mut modules = Modules::default();
    modules.load(path, read).map_err(|failure| modules.refuse(vec![failure]))?;
    let mut world = World::new(&modules);
    let roots = world.elaborate_root().map_err(|failures| modules.refuse(failures))?;
    world.finish(roots, &mut []).map_err(|failure| modules.refuse(vec![failure]))
}

/// Elaborates the first of these files, which hold all that it uses.
pub fn from_files(files: &[SourceFile]) -> Result<Program, Refusal> {
    load(&files[0].path, &|path| text_in(files, path))
}

/// Elaborates a program anew, with other factors. The public functions of the first file of a
/// `library` come before its own, and their ids are given in the order written.
pub fn with_library(
    program: &Program,
    factors: &Factors,
    library: &[SourceFile],
) -> Result<(Program, Vec<FunctionId>), Refusal> {
    let mut modules = Modules::default();
    let loaded = modules.load(&program.files[0].path, &|x| text_in(&program.files, x));
    let first = loaded
        .and_then(|()| modules.load_with_imports(&library[0].path, &|path| text_in(library, path)))
        .map_err(|failure| modules.refuse(vec![failure]))?;
    let refuse = |failure| modules.refuse(vec![failure]);
    let mut world = World::new(&modules);
    world.factors = factors.clone();
    let public = modules.items(first).iter().filter(|item| item.public);
    let ids = public.map(|item| Ok(world.function(item, &[], item.name.span)?.id));
    let mut ids = ids.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
    let roots = world.elaborate_root().map_err(|failures| modules.refuse(failures))?;
    Ok((world.finish(roots, &mut ids).map_err(refuse)?, ids))
}

fn text_in(files: &[SourceFile], path: &str) -> Result<String, String> {
    let file = files.iter().find(|file| file.path == path);
    file.map(|file| file.text.clone()).ok_or_else(|| "there is no such file".into())
}

/// Elaborates one file, named `main.cyc`, that uses no other.
pub fn from_text(text: &str) -> Result<Program, Refusal> {
    from_files(&[SourceFile { path: "main.cyc".into(), text: text.into() }])
}

/// Elaborates a file, finds `function` in it, and evaluates each argument in the file's scope.
pub fn load_call(
    path: &str,
    read: Reader,
    function: &str,
    arguments: &[String],
) -> Result<Invocation, Refusal> {
    let mut modules = Modules::default();
    let request = (modules.load(path, read))
        .and_then(|()| invocation::Request::parse(&mut modules, function, arguments))
        .map_err(|failure| modules.refuse(vec![failure]))?;
    let refuse = |failure| modules.refuse(vec![failure]);
    let mut world = World::new(&modules);
    let roots = world.elaborate_root().map_err(|failures| modules.refuse(failures))?;
    let (mut function, given) = request.evaluate(&mut world).map_err(refuse)?;
    let program = world.finish(roots, std::slice::from_mut(&mut function)).map_err(refuse)?;
    Ok(Invocation { program, function, given })
}

impl Modules {
    fn refuse(&self, failures: Vec<Failure>) -> Refusal {
        let diagnostics = failures.into_iter().map(|failure| *failure.diagnostic).collect();
        Refusal { files: self.files.clone(), diagnostics }
    }
}
