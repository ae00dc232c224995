//! Audits the real s2n-bignum, taking each export of `std::s2n` for an `extern fn`.
//!
//! That its contracts are safe and can be met is left to the build of `std::s2n`.

pub mod mutants;

use crate::{Failure, log};
use cycloid::{Error, files};
use cycloid_checker::audit::{Policy, Row, Subject};
use cycloid_checker::object::Foreign;
use cycloid_ir::*;
use std::path::Path;
use std::time::Instant;

/// What it gives secrets to on x86-64, though Intel does not list them.
const UNLISTED: [&str; 4] = ["bsf", "bsr", "cmc", "rcr"];
/// The contracts of functions with these in their names rest on loops, or on number theory.
const DEEP: [&str; 4] = ["inv", "sqrt", "kmul", "ksqr"];

const PROVED: &str = "proved";
const PERCENT_SAFE: usize = 90;
const FEWEST_CONTRACTS: usize = 60;

/// How much of a function's declaration is audited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Safety,
    /// With no overlaps.
    Apart,
    Contract,
}

pub struct Library<'a> {
    /// `std::s2n`, and then an `extern fn` for each export at each depth.
    program: Program,
    own_functions: usize,
    foreign: Foreign<'a>,
    policy: Policy,
}

fn declared(export: &Function, symbol: &str, depth: Depth) -> Function {
    let linkage = Some(Linkage { symbol: symbol.into(), constant_time: true });
    let (name, kind) = (symbol.into(), FunctionKind::Extern);
    let mut function = Function { name, kind, linkage, bodies: Vec::new(), ..export.clone() };
    if depth == Depth::Apart {
        function.in_place.clear();
    }
    if depth == Depth::Safety {
        (function.ensures, function.has_contract) = Default::default();
        // To write an element is to promise that it is reduced.
        for variable in
            function.variables.iter_mut().filter(|x| x.role.is_mutable() && x.ty.has_elements())
        {
            let length = Length::Fixed(variable.ty.size().expect("a fixed size") / 8);
            variable.ty =
                Type::Array { element: Type::Word { bits: 64, signed: false }.into(), length };
        }
    }
    function
}

impl<'a> Library<'a> {
    pub fn new(archive: &'a [u8], target: Target) -> Result<Self, Failure> {
        let foreign = Foreign::read(&[archive], target).map_err(|why| why.to_string())?;
        let mut program = files::load("std::s2n".as_ref())?;
        let own_functions = program.functions.len();
        for (symbol, id) in program.exports.clone() {
            let depths = [Depth::Safety, Depth::Apart, Depth::Contract];
            program
                .functions
                .extend(depths.map(|depth| declared(program.function(id), &symbol, depth)));
        }
        let policy = Policy { timing: UNLISTED.map(String::from).into(), ..Policy::default() };
        Ok(Library { program, own_functions, foreign, policy })
    }

    /// Proves an export of some object, and has the checker judge that.
    fn audit(&self, foreign: &Foreign, export: usize, depth: Depth) -> Result<Row, Diagnostic> {
        let id = FunctionId((self.own_functions + 3 * export + depth as usize) as u32);
        let entry = foreign.object.globals[&self.program.exports[export].0];
        let subject = Subject { program: &self.program, id, foreign, entry, policy: &self.policy };
        let certificate = cycloid_prover::audit::prove(&subject, &Default::default(), &|_| None)?;
        Ok(subject
            .check(&certificate)
            .unwrap_or_else(|why| panic!("the checker refuses a proof: {why}")))
    }

    fn verdict(&self, export: usize, depth: Depth) -> String {
        match self.audit(&self.foreign, export, depth) {
            Ok(row) if row.timing.is_empty() => PROVED.into(),
            Ok(row) => format!(
                "{PROVED}, assuming the timing of {}",
                Vec::from_iter(row.timing).join(" and ")
            ),
            // The real functions permit fewer overlaps than ours.
            Err(why)
                if depth == Depth::Contract
                    && why.notes.iter().any(|x| x.contains("starts where")) =>
            {
                self.verdict(export, Depth::Apart).replacen(PROVED, "proved with no overlap", 1)
            }
            Err(why) => format!(
                "refused: {}\n{}",
                why.message.clone(),
                Error::refused(&self.program, vec![why])
            ),
        }
    }

    /// Prints a verdict on each function, and says whether enough are proved.
    pub fn survey(
        &self,
        contracts: bool,
        names: &[String],
        log: Option<&Path>,
    ) -> std::io::Result<bool> {
        let is_chosen = |export: &usize| {
            let (name, id) = &self.program.exports[*export];
            let is_fixed =
                self.program.function(*id).parameters().iter().all(|x| x.ty.size().is_some());
            let is_shallow =
                is_fixed && name.starts_with("bignum_") && !DEEP.iter().any(|x| name.contains(x));
            self.foreign.object.globals.contains_key(name)
                && (is_shallow || !contracts)
                && (names.is_empty() || names.iter().any(|part| format!("{name}$").contains(part)))
        };
        let chosen = Vec::from_iter((0..self.program.exports.len()).filter(is_chosen));
        let name = |number: u64| &*self.program.exports[chosen[number as usize]].0;
        let verdicts = log::run(0..chosen.len() as u64, log, |number| {
            let (start, depth) =
                (Instant::now(), if contracts { Depth::Contract } else { Depth::Safety });
            let said = self.verdict(chosen[number as usize], depth);
            let shown =
                if names.is_empty() { said.lines().next().unwrap_or_default() } else { &said };
            println!("{:6.2} s  {}: {shown}", start.elapsed().as_secs_f64(), name(number));
            said
        })?;
        print!("{}", log::summary(&verdicts));
        let count = |start: &str| log::count(&verdicts, |verdict| verdict.starts_with(start));
        println!("Proved: {} of {}.", count(PROVED), chosen.len());
        let needed = match contracts {
            _ if !names.is_empty() => chosen.len(),
            true => FEWEST_CONTRACTS,
            false => (PERCENT_SAFE * chosen.len()).div_ceil(100),
        };
        Ok(count(PROVED) >= needed.max(1) && count("panic") == 0)
    }
}
