//! The verdict on code that Cycloid did not compile.
//!
//! For each `extern fn` that the objects define, all inputs that meet its `requires`, and each
//! overlap that it permits: the code stays within its memory and its ABI, ends, meets the `ensures`,
//! agrees with the body, and if it is `#[constant_time]`, leaks no secret.

pub use crate::machine::audit::{Change, Cut, Findings, Guide, View};
pub use crate::public::Public;

use crate::machine::Region;
use crate::machine::audit::run_code;
use crate::object::{Foreign, Site};
use crate::source::{Overlap, Run, around_code, overlaps};
use crate::{Refusal, RunCertificate, in_order, take_advice};
use cycloid_ir::{Diagnostic, Features, Function, FunctionId, Program};
use cycloid_isa::STACK_ALIGNMENT;
use cycloid_kernel::{Term, Terms};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;

/// The most that code may round a place on the stack to.
pub const MAX_STACK_ALIGNMENT: u64 = 256;

/// What the user asks for and allows. A certificate has no say in it.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The features that the code may use; by default, any.
    pub cpu: Option<Features>,
    /// Mnemonics that are taken to be constant-time, though their vendor does not say so.
    pub timing: Vec<String>,
    /// Set if the functions are audited for a program that calls them. Those that the objects do
    /// not define are then left out, and one that is not `#[constant_time]` may leak only its inputs.
    pub is_for_caller: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionCertificate {
    pub stack_alignment: u64,
    /// One for each of [`Subject::cases`].
    pub cases: Vec<CaseCertificate>,
}

/// Ways to run the code, any of which is sound.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Manner {
    /// Whether nothing is known of a value that is computed from secrets.
    pub forgets: bool,
    /// Whether paths that meet go on as one.
    pub merges: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseCertificate {
    pub manner: Manner,
    /// The answers of a [`Guide`], in order.
    pub cuts: Vec<Option<Cut>>,
    pub windows: Vec<Option<Range<i64>>>,
    pub run: RunCertificate,
}

/// One function that is proved.
#[derive(Clone, Debug)]
pub struct Row {
    pub function: FunctionId,
    pub cpu: Features,
    pub code_bytes: u64,
    /// Without that of the C library's functions.
    pub stack_bytes: u64,
    /// The C library's functions that it calls, which are taken to do as the standard says.
    pub library: BTreeSet<String>,
    /// The mnemonics of [`Policy::timing`] that it gives secrets to.
    pub timing: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program,
    pub id: FunctionId,
    pub foreign: &'a Foreign<'a>,
    pub entry: Site,
    pub policy: &'a Policy,
}

/// The caller's stack pointer is `residue` more than a multiple of `alignment`.
#[derive(Clone, Debug)]
pub struct Case {
    pub overlap: Overlap,
    pub alignment: u64,
    pub residue: u64,
}

/// The functions to audit. There is at least one.
pub fn subjects<'a>(
    program: &'a Program,
    foreign: &'a Foreign<'a>,
    policy: &'a Policy,
) -> Result<Vec<Subject<'a>>, Refusal> {
    let mut subjects = Vec::new();
    for (id, function) in program.function_ids().zip(&program.functions) {
        let Some(symbol) = function.linkage.as_ref().map(|x| &x.symbol) else { continue };
        let refuse = |message| Err(Diagnostic::new(message).label(function.span, "").into());
        if let Some(&entry) = foreign.object.globals.get(symbol) {
            subjects.push(Subject { program, id, foreign, entry, policy });
        } else if foreign.unclear.contains(symbol) {
            return refuse(format!(
                "`{symbol}` is weak, defined twice, or not plain code, so the linker may take other code for it"
            ));
        } else if !policy.is_for_caller && function.span.file == 0 {
            return refuse(format!("the object has no global function `{symbol}`"));
        }
    }
    if subjects.is_empty() {
        let error = Diagnostic::new("there is nothing to audit")
            .help("write an `extern fn` for each function of the object");
        return Err(error.into());
    }
    Ok(subjects)
}

/// Checks each of the [`subjects`], given a source that [`crate::check_source`] accepts.
pub fn check(
    program: &Program,
    foreign: &Foreign,
    policy: &Policy,
    certificates: &[FunctionCertificate],
) -> Result<Vec<Row>, Refusal> {
    let subjects = subjects(program, foreign, policy)?;
    if subjects.len() != certificates.len() {
        return Err(mismatch());
    }
    let pairs = subjects.par_iter().zip(certificates).with_max_len(1);
    in_order(pairs.map(|(subject, given)| subject.check(given)))
}

fn mismatch() -> Refusal {
    Refusal::malformed("the certificate is for another source or object")
}

impl<'a> Subject<'a> {
    pub fn function(&self) -> &'a Function {
        self.program.function(self.id)
    }

    /// Every overlap, with every place of the stack that this alignment tells apart.
    pub fn cases(&self, alignment: u64) -> Result<Vec<Case>, Refusal> {
        if !alignment.is_power_of_two()
            || !(STACK_ALIGNMENT..=MAX_STACK_ALIGNMENT).contains(&alignment)
        {
            return Err(mismatch());
        }
        let placed = |overlap: Overlap| {
            let residues = (0..alignment).step_by(STACK_ALIGNMENT as usize);
            residues.map(move |residue| Case { overlap: overlap.clone(), alignment, residue })
        };
        Ok(overlaps(self.function())?.into_iter().flat_map(placed).collect())
    }

    /// The claims of one case, but for its loops' invariants.
    pub fn state(
        &self,
        terms: &mut Terms,
        case: &Case,
        manner: Manner,
        guide: &mut dyn Guide,
    ) -> Result<(Run, Findings), Refusal> {
        let mut findings = Findings::default();
        let run =
            around_code(terms, (self.program, self.function()), &case.overlap, |terms, run| {
                run_code((terms, run), (self, case), manner, guide, &mut findings)
            })?;
        Ok((run, findings))
    }

    pub fn check(&self, given: &FunctionCertificate) -> Result<Row, Refusal> {
        let cases = self.cases(given.stack_alignment)?;
        if cases.len() != given.cases.len() {
            return Err(mismatch());
        }
        let (cpu, library, timing) = Default::default();
        let mut row =
            Row { function: self.id, cpu, code_bytes: 0, stack_bytes: 0, library, timing };
        for (case, given) in cases.iter().zip(&given.cases) {
            let terms = &mut Terms::new();
            let mut replay = Replay { cuts: given.cuts.iter(), windows: given.windows.iter() };
            let (mut run, found) = self.state(terms, case, given.manner, &mut replay)?;
            take_advice(terms, &mut run, &given.run)?;
            run.claims.check(terms, &given.run.proof)?;
            row.cpu = row.cpu.with(found.needs);
            row.code_bytes = row.code_bytes.max(found.instructions.values().sum());
            row.stack_bytes = row.stack_bytes.max(found.stack_bytes);
            row.library.extend(found.library);
            row.timing.extend(found.timing);
        }
        Ok(row)
    }
}

/// Answers from a certificate.
struct Replay<'a> {
    cuts: std::slice::Iter<'a, Option<Cut>>,
    windows: std::slice::Iter<'a, Option<Range<i64>>>,
}

impl Guide for Replay<'_> {
    fn cut(&mut self, _: View) -> Result<Option<Cut>, Refusal> {
        self.cuts.next().cloned().ok_or_else(mismatch)
    }

    fn window(&mut self, _: View, _: (Region, Range<i64>), _: [Term; 2]) -> Option<Range<i64>> {
        self.windows.next()?.clone()
    }
}
