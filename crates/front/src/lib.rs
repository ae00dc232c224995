//! Parses, types and elaborates Cycloid source. It does no I/O.
#![forbid(unsafe_code)]

use cycloid_ir::interp::Input;
use cycloid_ir::{Diagnostic, FunctionId, Program, SourceFile};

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
    let message = read(path).err().unwrap_or("the front end is not built yet".into());
    Err(Refusal { files: Vec::new(), diagnostics: vec![Diagnostic::new(message)] })
}

/// Elaborates one file, named `main.cyc`, that uses no other.
pub fn from_text(text: &str) -> Result<Program, Refusal> {
    load("main.cyc", &|_| Ok(text.into()))
}

/// Elaborates a file, finds `function` in it, and evaluates each argument in the file's scope.
pub fn load_call(
    path: &str,
    read: Reader,
    _function: &str,
    _arguments: &[String],
) -> Result<Invocation, Refusal> {
    load(path, read).map(|program| Invocation {
        program,
        function: FunctionId(0),
        inputs: Vec::new(),
    })
}
