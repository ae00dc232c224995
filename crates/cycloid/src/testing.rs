//! `cycloid test`: each test in the interpreter, and again with its calls made to machine code.

use crate::native::{self, Image};
use crate::words::Words;
use crate::{Error, Session, cpu};
use cycloid_checker::fields::Reach;
use cycloid_compiler::{Cpus, Options, compile, secrecy};
use cycloid_ir::interp::{Input, Interpreter, Outcome};
use cycloid_ir::{
    Architecture, Diagnostic, Features, FunctionId, FunctionKind, Program, SourceFile, Type,
};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

const SYMBOL: &str = "under_test";

pub struct Results {
    /// What the failures point into.
    pub files: Vec<SourceFile>,
    pub tests: Vec<Test>,
    /// The variants that this machine cannot run. They were only interpreted.
    pub not_run: Vec<Features>,
}

pub struct Test {
    pub name: String,
    pub runs: Vec<Run>,
}

pub struct Run {
    pub cpu: Features,
    /// Whether any call was made to machine code.
    pub native: bool,
    pub failure: Option<Diagnostic>,
}

pub fn test(
    program: &Program,
    on: Architecture,
    cpus: Cpus,
    session: &Session,
) -> Result<Results, Error> {
    secrecy::check(program).map_err(|errors| Error::refused(program, errors))?;
    let options = Options { target: cpu::HOST, cpus, ..Options::default() };
    let words = Words::new(program, Reach::Tests, &options)?.program;
    let variants = variants(&words, on, cpus);
    let runs_here = |cpu: &Features| native::AVAILABLE && cpu::host().contains(*cpu);
    let mut rounds = vec![(variants[0], false)];
    rounds.extend(variants.iter().map(|cpu| (*cpu, runs_here(cpu))));
    rounds.dedup();
    let rounds = rounds.par_iter().map(|&(cpu, native)| {
        let program = if native { &words } else { program };
        let mut code =
            native.then(|| Code { program, cpu, images: BTreeMap::new(), errors: Vec::new() });
        let runs = tests_of(program).map(|id| {
            session.begin(&format!("testing \"{}\" for {cpu}", program.function(id).name));
            run(program, id, cpu, code.as_mut())
        });
        let runs: Vec<Run> = runs.collect();
        match code.filter(|code| !code.errors.is_empty()) {
            Some(code) => Err(Error::refused(program, code.errors)),
            None => Ok(runs),
        }
    });
    let named = |id: FunctionId| Test { name: program.function(id).name.clone(), runs: Vec::new() };
    let mut tests: Vec<Test> = tests_of(program).map(named).collect();
    for round in rounds.collect::<Vec<_>>() {
        tests.iter_mut().zip(round?).for_each(|(test, run)| test.runs.push(run));
    }
    let not_run = variants.into_iter().filter(|cpu| !runs_here(cpu)).collect();
    Ok(Results { files: words.files, tests, not_run })
}

fn tests_of(program: &Program) -> impl Iterator<Item = FunctionId> {
    program.function_ids().filter(|id| program.function(*id).kind == FunctionKind::Test)
}

/// The baseline, each CPU that a variant names, and this machine's, for which the compiler may
/// use more than any variant asks for. For another architecture than this machine's, only its CPUs.
fn variants(program: &Program, on: Architecture, cpus: Cpus) -> Vec<Features> {
    if let Cpus::Exactly(features) = cpus {
        return vec![features];
    }
    let bodies = program.functions.iter().flat_map(|function| &function.bodies);
    let named = bodies.flat_map(|body| &body.cpus).copied().chain([Features::NONE, cpu::host()]);
    let complete = |needs: Features| {
        let others = Architecture::ALL.into_iter().filter(|_| on == cpu::HOST.architecture());
        let mut all = [on].into_iter().chain(others);
        all.find(|each| each.admits(needs)).map(|each| each.complete(needs))
    };
    let mut variants = Vec::from_iter(BTreeSet::from_iter(named.filter_map(complete)));
    variants.sort_by_key(|cpu| Architecture::of(*cpu) != on);
    variants
}

fn run(program: &Program, test: FunctionId, cpu: Features, code: Option<&mut Code>) -> Run {
    let mut native = false;
    let mut interpreter = Interpreter::new(program, cpu);
    if let Some(code) = code {
        interpreter.hook = Some(Box::new(|function, inputs| {
            code.call(function, inputs).inspect(|_| native = true)
        }));
    }
    let stop = interpreter.call(test, Vec::new()).err();
    drop(interpreter);
    let mut run = Run { cpu, native, failure: None };
    let context = format!("in the test \"{}\", {run}", program.function(test).name);
    run.failure = stop.map(|stop| stop.diagnostic(program).note(context));
    run
}

/// Machine code for one CPU, compiled as it is first called.
struct Code<'p> {
    program: &'p Program,
    cpu: Features,
    images: BTreeMap<FunctionId, Option<Image>>,
    errors: Vec<Diagnostic>,
}

impl Code<'_> {
    fn call(&mut self, id: FunctionId, inputs: &[Input]) -> Option<Outcome> {
        let function =
            Some(self.program.function(id)).filter(|f| native::is_callable(f) && !f.calls_out)?;
        if !self.images.contains_key(&id) {
            let image = self.compile(id);
            self.images.insert(id, image);
        }
        self.images[&id].as_ref()?.call(SYMBOL, function, inputs)
    }

    /// A helper need not compile on its own, as when it names instructions that only its callers'
    /// variants have. It is then interpreted.
    fn compile(&mut self, id: FunctionId) -> Option<Image> {
        let is_export = self.program.exports.iter().any(|(_, export)| *export == id);
        let mut alone = Program { exports: vec![(SYMBOL.into(), id)], ..self.program.clone() };
        if !is_export {
            // Only calls say which of a helper's parameters are secret, and a test has no secrets.
            let function = &mut alone.functions[id.0 as usize];
            for parameter in &mut function.variables[..function.parameter_count] {
                parameter.ty = Type::Public(Arc::new(parameter.ty.bare().clone()));
            }
        }
        let options = Options { cpus: Cpus::Exactly(self.cpu), ..Options::default() };
        let image = compile(&alone, &options)
            .and_then(|made| Image::load(&made.object).map_err(|why| vec![Diagnostic::new(why)]));
        image.map_err(|errors| self.errors.extend(errors.into_iter().filter(|_| is_export))).ok()
    }
}

impl Test {
    pub fn failure(&self) -> Option<&Diagnostic> {
        self.runs.iter().find_map(|run| run.failure.as_ref())
    }

    /// The ways in which it passed, or else those in which it failed.
    fn summary(&self) -> String {
        let failed = self.failure().is_some();
        let mut ways: Vec<String> = Vec::new();
        for run in self.runs.iter().filter(|run| run.failure.is_some() == failed) {
            let way = match run.native {
                true if run.cpu == cpu::host() => "native".into(),
                true => run.cpu.to_string(),
                false => "interpreter".into(),
            };
            if !ways.contains(&way) {
                ways.push(way);
            }
        }
        format!("{} ({})", if failed { "FAILED" } else { "ok" }, ways.join("; "))
    }
}

impl Results {
    /// The first failure of each test that failed.
    pub fn failures(&self) -> Vec<Diagnostic> {
        self.tests.iter().filter_map(Test::failure).cloned().collect()
    }

    pub fn to_json(&self) -> Value {
        let run = |Run { cpu, native, failure }: &Run| json!({"cpu": cpu.to_string(), "native": native, "passed": failure.is_none()});
        let test = |test: &Test| {
            let runs: Vec<Value> = test.runs.iter().map(run).collect();
            json!({"name": test.name, "passed": test.failure().is_none(), "runs": runs})
        };
        json!({
            "tests": self.tests.iter().map(test).collect::<Vec<_>>(),
            "not_run": self.not_run.iter().map(|cpu| name(*cpu)).collect::<Vec<_>>(),
        })
    }
}

/// Tells Arm's features from those of x86-64 that have the same name.
fn name(cpu: Features) -> String {
    match Architecture::of(cpu) {
        own if own == cpu::HOST.architecture() => cpu.to_string(),
        other => format!("{} ({other})", cpu.without(Features::ARM)),
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = if self.native { "run as machine code" } else { "interpreted" };
        write!(f, "{how} for {}", name(self.cpu))
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for test in &self.tests {
            writeln!(f, "test \"{}\": {}", test.name, test.summary())?;
        }
        for cpu in &self.not_run {
            writeln!(f, "not run as machine code, as this CPU cannot: {}", name(*cpu))?;
        }
        let failed = self.failures().len();
        writeln!(f, "{} passed, {failed} failed", self.tests.len() - failed)
    }
}
