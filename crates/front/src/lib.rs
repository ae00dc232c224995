//! Parses, types and elaborates Cycloid source. It does no I/O, and needs a stack of 256 MiB.
#![forbid(unsafe_code)]

mod body;
mod failure;
mod inference;
mod inspect;
mod invocation;
mod make;
mod modules;
mod syntax;
mod types;
mod whole;
mod world;

use cycloid_ir::interp::Input;
use cycloid_ir::{Diagnostic, FunctionId, Program, SourceFile};
use failure::Failure;
use modules::Modules;
use world::World;

/// Why a program was refused, and the files that the diagnostics point into.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    pub files: Vec<SourceFile>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Gives the text at a path, or of a module named `std::NAME`, or else says why it cannot.
pub type Reader<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// A call that is ready for the interpreter.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: Program,
    pub function: FunctionId,
    pub inputs: Vec<Input>,
}

/// Elaborates the file at `path`, and what it uses.
pub fn load(path: &str, read: Reader) -> Result<Program, Refusal> {
    let mut modules = Modules::default();
    modules.load(path, read).map_err(|failure| modules.refuse(vec![failure]))?;
    let mut world = World::new(&modules);
    let roots = world.elaborate_root().map_err(|failures| modules.refuse(failures))?;
    world.finish(roots, None).map_err(|failure| modules.refuse(vec![failure]))
}

/// Elaborates one file, named `main.cyc`, that uses no other.
pub fn from_text(text: &str) -> Result<Program, Refusal> {
    load("main.cyc", &|path| match path {
        "main.cyc" => Ok(text.into()),
        _ => Err("there is no such file".into()),
    })
}

/// Elaborates a file, finds `function` in it, and evaluates each argument in the file's scope.
/// `_` stands for zeros, or for a length that the other arguments imply.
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
    let (mut function, inputs) = request.evaluate(&mut world).map_err(refuse)?;
    let program = world.finish(roots, Some(&mut function)).map_err(refuse)?;
    Ok(Invocation { program, function, inputs })
}

impl Modules {
    fn refuse(&self, failures: Vec<Failure>) -> Refusal {
        let diagnostics = failures.into_iter().map(|failure| *failure.diagnostic).collect();
        Refusal { files: self.files.clone(), diagnostics }
    }
}
