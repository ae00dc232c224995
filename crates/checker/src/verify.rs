//! The verdict.

use crate::certificate::Recorded;
use crate::machine::{check_dispatcher, feature_oracle};
use crate::object::{Object, Site};
use crate::source::{Run, overlaps};
use crate::*;
use cycloid_ir::interp::Interpreter;
use cycloid_ir::{Features, Function, Program, variant_symbol};
use cycloid_isa::{Abi, Interface};
use cycloid_kernel::Terms;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// How long the interpreter may take over a witness.
const WITNESS_STEPS: u64 = 200_000_000;

/// Checks every claim about a source and its object.
pub fn verify(
    program: &Program,
    object: &[u8],
    certificate: &Certificate,
) -> Result<Report, Refusal> {
    let (source, rows) = rayon::join(
        || check_source(program, &certificate.source),
        || {
            let words = certificate.fields.check(program, &certificate.routines)?;
            check_object(&words, object, &certificate.object)
        },
    );
    source?;
    Ok(Report { target: certificate.object.target, rows: rows?, assumptions: assumptions(program) })
}

/// Checks that a source is safe, ends, and meets its contracts.
pub fn check_source(program: &Program, certificate: &SourceCertificate) -> Result<(), Refusal> {
    for id in standalone(program) {
        let (function, mut interpreter) =
            (program.function(id), Interpreter::new(program, Features::NONE));
        interpreter.step_limit = WITNESS_STEPS;
        let is_met =
            certificate.witnesses.get(&id).is_some_and(|inputs| interpreter.admits(id, inputs));
        if !is_met && !function.requires.is_empty() {
            return Err(Duty::Satisfiable
                .refusal(&Origin { spans: vec![function.span], text: String::new() }));
        }
    }
    let mut tasks = Vec::new();
    for Goal { ways } in goals(program)? {
        let way = ways
            .into_iter()
            .find(|way| way.iter().all(|task| certificate.tasks.contains_key(task)));
        tasks.extend(
            way.ok_or_else(|| Refusal::malformed("the certificate is for another source"))?,
        );
    }
    let checked = tasks.par_iter().map(|task| {
        let ((plan, given), terms) = (&certificate.tasks[task], &mut Terms::new());
        let mut run = task.state(terms, program, plan, &given.changes)?;
        take_advice(terms, &mut run, given)?;
        run.claims.check(terms, &given.proof)
    });
    in_order(checked).map(drop)
}

/// Every result, or else the refusal that comes first in the list, so that threads have no say.
pub(crate) fn in_order<T: Send>(
    checks: impl ParallelIterator<Item = Result<T, Refusal>>,
) -> Result<Vec<T>, Refusal> {
    checks.collect::<Vec<_>>().into_iter().collect()
}

pub(crate) fn take_advice(
    terms: &mut Terms,
    run: &mut Run,
    given: &RunCertificate,
) -> Result<Recorded, Refusal> {
    let (inferred, recorded) = given.advice(&given.terms.load(terms))?;
    run.strengthen(terms, &inferred)?;
    Ok(recorded)
}

/// Checks an object against a source that [`check_source`] accepts.
pub fn check_object(
    program: &Program,
    object: &[u8],
    certificate: &ObjectCertificate,
) -> Result<Vec<Row>, Refusal> {
    let object = Object::read(object, certificate.target)?;
    if certificate.exports.len() != program.exports.len() {
        return Err(Refusal::malformed("the certificate is for another source"));
    }
    check_imports(program, &object)?;
    let judge = Judge { program, object: &object, routines: &certificate.routines };
    let sizes = judge.routines()?;
    let exports = program.exports.par_iter().zip(&certificate.exports);
    let checked = exports.map(|((name, id), given)| {
        let symbol = format!("{}{name}", certificate.prefix);
        judge.export(&symbol, program.function(*id), given, &sizes)
    });
    let rows = in_order(checked)?.concat();
    let symbols: BTreeSet<&String> = rows.iter().flat_map(|row| [&row.name, &row.symbol]).collect();
    match object.globals.keys().find(|symbol| !symbols.contains(symbol)) {
        Some(extra) => Err(Refusal::malformed(format!(
            "the object's symbol `{extra}` is no export of the source"
        ))),
        None => Ok(rows),
    }
}

fn check_imports(program: &Program, object: &Object) -> Result<(), Refusal> {
    let linkages = program.functions.iter().filter_map(|function| function.linkage.as_ref());
    let mut externs = BTreeSet::from_iter(linkages.map(|linkage| linkage.symbol.as_str()));
    externs.extend(feature_oracle(object.target));
    match object.imports.values().find(|symbol| !externs.contains(symbol.as_str())) {
        Some(extra) => Err(Refusal::malformed(format!(
            "the object needs `{extra}`, which is no `extern fn` of the source"
        ))),
        None => Ok(()),
    }
}

struct Judge<'a> {
    program: &'a Program,
    object: &'a Object<'a>,
    routines: &'a [(Interface, CodeCertificate)],
}

impl Judge<'_> {
    /// Checks each routine, and gives its bytes of code.
    fn routines(&self) -> Result<Vec<u64>, Refusal> {
        let Judge { program, object, routines } = *self;
        let fits = |interface: &Interface| {
            let function = program.functions.get(interface.function.0 as usize);
            function.is_some_and(|function| interface.fits(function, Abi::of(object.target)))
        };
        if !routines.iter().all(|(interface, _)| fits(interface)) {
            return Err(Refusal::malformed("the certificate has an interface that cannot be kept"));
        }
        // A function calls only those before it, so no routine's proof rests on itself.
        in_order(routines.par_iter().with_max_len(1).map(|(own, given)| {
            let missing =
                || Refusal::malformed(format!("the object has no routine `{}`", own.symbol));
            let entry = *object.named.get(&own.symbol).ok_or_else(missing)?;
            Ok(self.code((program.function(own.function), entry, own.cpu), Some(own), given)?.0)
        }))
    }

    /// The routines that some code, which has been checked, calls at any depth.
    fn reached(&self, code: &CodeCertificate) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), code.callees.clone());
        while let Some(callee) = pending.pop() {
            if reached.insert(callee) {
                pending.extend(&self.routines[callee].1.callees);
            }
        }
        reached
    }

    /// `sizes` has the bytes of code of each routine.
    fn export(
        &self,
        name: &str,
        function: &Function,
        given: &ExportCertificate,
        sizes: &[u64],
    ) -> Result<Vec<Row>, Refusal> {
        let object = self.object;
        let checked = given.variants.par_iter().map(|variant| {
            let cpu = object.target.architecture().complete(variant.cpu);
            let symbol =
                if given.dispatcher.is_some() { variant_symbol(name, cpu) } else { name.into() };
            let (own_bytes, stack_bytes) =
                self.code((function, site_of(object, &symbol)?, cpu), None, &variant.code)?;
            let reached = self.reached(&variant.code);
            let code_bytes = own_bytes + reached.iter().map(|callee| sizes[*callee]).sum::<u64>();
            Ok(Row {
                name: name.into(),
                symbol,
                cpu,
                has_contract: function.has_contract,
                code_bytes,
                stack_bytes,
                calls_out: function.calls_out
                    || given.dispatcher.is_some() && feature_oracle(object.target).is_some(),
                wipes: function.wipes,
            })
        });
        let mut rows = in_order(checked)?;
        if let Some(proof) = &given.dispatcher {
            let terms = &mut Terms::new();
            let cpus: Vec<Features> = rows.iter().map(|row| row.cpu).collect();
            let (claims, stack_bytes) = dispatcher_claims(terms, object, (function, name), &cpus)?;
            claims.check(terms, proof)?;
            rows.iter_mut().for_each(|row| row.stack_bytes = row.stack_bytes.max(stack_bytes));
        }
        if rows.is_empty() || rows.len() > 1 && given.dispatcher.is_none() {
            return Err(Refusal::malformed(format!(
                "the certificate does not say what `{name}` runs on"
            )));
        }
        Ok(rows)
    }

    /// Gives the bytes of code and of stack that it uses.
    fn code(
        &self,
        (function, entry, cpu): (&Function, Site, Features),
        interface: Option<&Interface>,
        given: &CodeCertificate,
    ) -> Result<(u64, u64), Refusal> {
        let (overlaps, architecture) = (overlaps(function)?, self.object.target.architecture());
        let callees = given.callees.iter().map(|index| Some(&self.routines.get(*index)?.0));
        let suits = overlaps.len() == given.runs.len() && architecture.admits(cpu);
        let Some(callees) = callees.collect::<Option<_>>().filter(|_| suits) else {
            return Err(Refusal::malformed("the certificate is for another source or target"));
        };
        let code = Code { function, entry, cpu, plan: &given.plan, interface, callees };
        overlaps.iter().zip(&given.runs).try_fold((0, 0), |most, (overlap, given)| {
            let terms = &mut Terms::new();
            let mut run = Run::of_code(terms, self.program, &code, overlap, &given.changes)?;
            let mut recorded = take_advice(terms, &mut run, given)?;
            let compared = code.compare(terms, self.object, &mut run, &mut recorded)?;
            run.claims.check(terms, &given.proof)?;
            Ok((compared.code_bytes.max(most.0), compared.stack_bytes.max(most.1)))
        })
    }
}

/// What must be proved of an export's dispatcher, and its stack bound.
pub fn dispatcher_claims(
    terms: &mut Terms,
    object: &Object,
    (function, name): (&Function, &str),
    cpus: &[Features],
) -> Result<(Claims, u64), Refusal> {
    let variants = cpus.iter().map(|cpu| Ok((site_of(object, &variant_symbol(name, *cpu))?, *cpu)));
    let (variants, mut run) = (variants.collect::<Result<_, Refusal>>()?, Run::default());
    let compared = check_dispatcher(
        terms,
        object,
        (function, site_of(object, name)?),
        variants,
        &mut run,
        &mut Recorded::default(),
    )?;
    Ok((run.claims, compared.stack_bytes))
}

pub fn site_of(object: &Object, symbol: &str) -> Result<Site, Refusal> {
    let missing = || Refusal::malformed(format!("the object has no function `{symbol}`"));
    object.globals.get(symbol).copied().ok_or_else(missing)
}
