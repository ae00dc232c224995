//! Runs machine code on symbols with no source beside it: only an `extern fn`'s signature says what
//! it may touch. The registers, the stack and the obligations about them are the [`Runner`]'s.

mod flow;
mod graph;
mod guide;
mod library;
mod loops;
mod memory;
mod values;

pub use guide::{Change, Cut, Guide, View};

use super::{Region, Runner, Step};
use crate::audit::{Case, Manner, Policy, Subject};
use crate::certificate::Recorded;
use crate::object::{Foreign, Site};
use crate::source::{Ending, Run, promoted};
use crate::{Contents, Duty};
use cycloid_ir::{Features, Function, Role, Type};
use cycloid_isa::Machine;
use cycloid_kernel::{Op, Term, Terms, power_of_two};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// What a run shows beside its claims.
#[derive(Default)]
pub struct Findings {
    /// The length of each that ran.
    pub instructions: FxHashMap<Site, u64>,
    pub needs: Features,
    pub stack_bytes: u64,
    pub library: BTreeSet<String>,
    pub timing: BTreeSet<String>,
    /// The most that a place on the stack was rounded to in vain.
    pub stack_alignment: u64,
    /// Where each obligation about the code arose.
    pub sites: Vec<Site>,
    /// The head of each of the run's loops that is the code's.
    pub heads: BTreeMap<usize, Site>,
}

/// Where some memory starts and ends, as integers.
type Extent = [Term; 2];

struct Auditor<'a> {
    runner: Runner<'a>,
    foreign: &'a Foreign<'a>,
    guide: &'a mut dyn Guide,
    findings: &'a mut Findings,
    manner: Manner,
    checks_leaks: bool,
    policy: &'a Policy,
    graphs: BTreeMap<Site, Rc<graph::Graph>>,
    /// The calls that lead here, outermost first.
    calls: Vec<Site>,
    /// How many calls and loops the run is inside.
    depth: usize,
    /// The addresses that have been loaded from the global offset table.
    addresses: BTreeMap<Site, Term>,
    /// A function of the C library that is running owns the stack below this.
    floor: i64,
}

/// Adds to a run that has just started the obligations about the code.
pub(crate) fn run_code(
    (terms, run): (&mut Terms, &mut Run),
    (subject, case): (&Subject, &Case),
    manner: Manner,
    guide: &mut dyn Guide,
    findings: &mut Findings,
) -> Step<Ending> {
    let (&Subject { foreign, entry, policy, .. }, function) = (subject, subject.function());
    let is_constant_time = function.linkage.as_ref().is_some_and(|x| x.constant_time);
    if !is_constant_time {
        publish_inputs(terms, run, function);
    }
    let architecture = foreign.object.target.architecture();
    let cpu = architecture.complete(policy.cpu.unwrap_or(architecture.features()));
    let mut no_advice = Recorded::default();
    let mut runner = Runner::new(terms, &foreign.object, entry, cpu, run, &mut no_advice);
    (runner.layout.entry_alignment, runner.layout.entry_residue) = (case.alignment, case.residue);
    runner.layout.stack_end += runner.abi.shadow_bytes as i64;
    runner.pass_arguments(function, 8)?;
    let (on_entry, return_address) = runner.expect_return();
    let (graphs, calls, addresses) = Default::default();
    let checks_leaks = is_constant_time || policy.is_for_caller;
    let mut auditor = Auditor {
        runner,
        foreign,
        guide,
        findings,
        manner,
        checks_leaks,
        policy,
        graphs,
        calls,
        depth: 0,
        addresses,
        floor: i64::MIN,
    };
    let stack_fact = auditor.place_arguments();
    auditor.run_routine(entry, return_address)?;
    auditor.runner.demand_saved(&on_entry);
    let ending = auditor.ending(function)?;
    auditor.note_sites();

    let Auditor { mut runner, findings, .. } = auditor;
    // The caller provides the stack that the report names.
    let base = runner.base(Region::Stack);
    let (used, top) = (runner.terms.int(runner.layout.stack_bytes), runner.terms.unsigned(base));
    runner.run.claims.facts[stack_fact] = runner.terms.at_most(used, top);
    (findings.stack_bytes, runner.run.symbols_end) = (runner.stack_bytes(), runner.next_symbol);
    Ok(ending)
}

/// Callers give a function that is not `#[constant_time]` nothing secret to read.
fn publish_inputs(terms: &mut Terms, run: &mut Run, function: &Function) {
    for (variable, own) in function.parameters().iter().zip(&run.parameters) {
        let is_whole = run.parameters.iter().all(|x| x.slot != own.slot || x.size == own.size);
        let is_read = !matches!(variable.role, Role::Output | Role::Scratch);
        // Its labels say all: callers may leave secrets in its padding.
        let is_labelled = variable.ty.is_public() && variable.ty.size().is_some();
        let value = run.start.slots[own.slot].contents.all(terms);
        let value = value.filter(|_| is_read && is_whole && !is_labelled);
        let inside = terms.subterms(value.as_slice(), |_| true).into_iter();
        run.public_symbols.extend(inside.filter(|x| matches!(terms.op(*x), Op::Symbol(_))));
    }
}

impl Auditor<'_> {
    /// Learns where the arguments and the stack may lie, and keeps a place for one more fact.
    fn place_arguments(&mut self) -> usize {
        let mut placed: Vec<(usize, Extent, bool)> = Vec::new();
        for (slot, extents) in self.runner.layout.extents.clone() {
            for (size, is_written) in extents {
                let own = self.place(Region::Argument(slot), size);
                // What is written overlaps only the arguments that share its slot.
                for (_, other, _) in placed.iter().filter(|x| x.0 != slot && (is_written || x.2)) {
                    let terms = &mut *self.runner.terms;
                    let ways = [(own, *other), (*other, own)].map(|([start, end], [next, _])| {
                        [terms.at_most(end, next), terms.equal(start, end)]
                    });
                    self.runner.run.claims.facts.push(terms.any(ways.as_flattened()));
                }
                placed.push((slot, own, is_written));
            }
        }
        let size = self.runner.terms.int(self.runner.layout.stack_end);
        self.place(Region::Stack, size);
        self.runner.run.claims.facts.push(Term::TRUE);
        self.runner.run.claims.facts.len() - 1
    }

    /// As in C, memory that exists is not at address zero, and its end has an address.
    fn place(&mut self, region: Region, size: Term) -> Extent {
        let base = self.runner.base(region);
        let terms = &mut *self.runner.terms;
        let (start, limit) = (terms.unsigned(base), terms.int(power_of_two(64)));
        let (end, is_null, is_empty) =
            (terms.add(start, size), terms.is_zero(base), terms.is_zero(size));
        let facts = [terms.less(end, limit), terms.implies(is_null, is_empty)];
        self.runner.run.claims.facts.extend(facts);
        [start, end]
    }

    /// What the code has left, once it has returned.
    fn ending(&mut self, function: &Function) -> Step<Ending> {
        let mut slots = BTreeMap::new();
        for (variable, parameter) in
            function.parameters().iter().zip(self.runner.run.parameters.clone())
        {
            if !variable.role.is_mutable() {
                continue;
            }
            let contents = self.runner.contents(Region::Argument(parameter.slot));
            if variable.role != Role::Scratch {
                self.demand_labels(&variable.ty, &contents);
            }
            slots.insert(parameter.slot, contents);
        }
        let result =
            function.result.map(|id| self.result(&function.variable(id).ty)).transpose()?;
        Ok(Ending { slots, result })
    }

    fn result(&mut self, ty: &Type) -> Step<Term> {
        let (runner, width) = (&mut self.runner, 8 * ty.size().expect("a scalar") as u32);
        let passed = if runner.abi.extends_results { width.max(32) } else { width };
        let (value, actual) = (runner.returned(width)?, runner.returned(passed)?);
        let extended = promoted(runner.terms, ty, value);
        let expected = runner.terms.slice(extended, 0, passed);
        let goal = runner.terms.equal(actual, expected);
        runner.demand(Duty::ProperResult, goal);
        self.demand_labels(ty, &Contents::of(self.runner.terms, value));
        Ok(value)
    }

    fn demand_labels(&mut self, ty: &Type, contents: &Contents) {
        let parts = match contents {
            Contents::Whole(array) => Vec::from_iter(ty.has_public_part().then_some(*array)),
            chunks => Vec::from_iter(ty.public_ranges().into_iter().map(|x| {
                let part = chunks.read(self.runner.terms, x.start as i64..x.end as i64);
                part.unwrap_or_else(|| self.runner.undefined(1))
            })),
        };
        parts.into_iter().for_each(|part| self.demand_public(Duty::PublicOutput, part));
    }

    fn is_public(&mut self, value: Term) -> bool {
        self.runner.public.contains(self.runner.terms, value)
    }

    fn demand_public(&mut self, duty: Duty, value: Term) {
        if self.checks_leaks && !self.is_public(value) {
            self.guide.leaks(self.runner.run.claims.obligations.len(), value);
            self.runner.fault(duty);
        }
    }

    /// Puts the newest obligations down to the current instruction.
    fn note_sites(&mut self) {
        self.findings.sites.resize(self.runner.run.claims.obligations.len(), self.runner.at);
    }
}
