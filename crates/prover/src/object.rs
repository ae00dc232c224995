//! Proves that an object does what its source does.

use crate::advisor::Guide;
use crate::atlas::Atlas;
use crate::cache::Key;
use crate::routines::{self, Routine};
use crate::session::{Search, Settings, Stuck};
use crate::source::{nameable, package};
use crate::trace::trace_stage;
use crate::{changes, explain, invariants};
use cycloid_checker::object::Object;
use cycloid_checker::source::{Overlap, Run, overlaps};
use cycloid_checker::*;
use cycloid_hints::{Entry, Hints};
use cycloid_ir::{Diagnostic, Plan, Program, ScopeId};
use cycloid_isa::Interface;
use cycloid_kernel::{Op, Proof, Term, Terms};
use cycloid_solver::Effort;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::time::Instant;

/// Each run of the machine code can reveal what one more level of loops spoils.
const MAX_RUNS: usize = 24;

#[derive(Clone, Debug)]
pub struct Failure {
    /// An index into the program's exports.
    pub export: usize,
    pub diagnostic: Diagnostic,
    /// If not, the compiler or the prover is.
    pub source_at_fault: bool,
}

struct Prover<'a> {
    program: &'a Program,
    object: Object<'a>,
    atlas: Atlas<'a>,
    settings: &'a Settings,
    /// Those whose calls are opaque.
    routines: Vec<Routine<'a>>,
}

pub fn prove_object(
    program: &Program,
    object: &[u8],
    hints: &Hints,
    prefix: &str,
    settings: &Settings,
) -> Result<ObjectCertificate, Vec<Failure>> {
    let object =
        Object::read(object, hints.target).map_err(|refusal| vec![failure(0, refusal.into())])?;
    let (atlas, routines) =
        (Atlas::new(program, &object, hints), routines::worth_proving(program, &object, hints));
    let mut prover = Prover { program, atlas, object, settings, routines };
    settings.expect(prover.routines.len() + hints.entries.len());
    let routines = prover.prove_routines();
    let outcomes =
        program.exports.par_iter().with_max_len(1).enumerate().map(|(export, (name, _))| {
            let entries: Vec<&Entry> =
                hints.entries.iter().filter(|entry| entry.export == export).collect();
            prover
                .export(&format!("{prefix}{name}"), &entries)
                .map_err(|stuck| failure(export, stuck.expect("the last failure is explained")))
        });
    let (mut exports, mut failures) = (Vec::new(), Vec::new());
    for outcome in outcomes.collect::<Vec<_>>() {
        outcome.map_or_else(|failure| failures.push(failure), |export| exports.push(export));
    }
    if failures.is_empty() {
        Ok(ObjectCertificate { target: hints.target, prefix: prefix.into(), exports, routines })
    } else {
        Err(failures)
    }
}

fn failure(export: usize, stuck: Stuck) -> Failure {
    let (diagnostic, source_at_fault) = match stuck {
        Stuck::Refused(refusal) => (*refusal.diagnostic, false),
        Stuck::Open(open) => match (open.obligation.duty, &open.obligation.origin) {
            (duty @ (Duty::Check(_) | Duty::LoopEnds), origin) => {
                (explain::unsafe_either_way(duty, origin), true)
            }
            (duty, origin) => (*duty.refusal(origin).diagnostic, false),
        },
    };
    Failure { export, diagnostic, source_at_fault }
}

/// A failure that is recalled has no reason. Only those that leave something else to try are kept.
type Attempt<T> = Result<T, Option<Stuck>>;

impl Prover<'_> {
    /// Drops each routine that cannot be proved alone, and proves again those that called it.
    fn prove_routines(&mut self) -> Vec<(Interface, CodeCertificate)> {
        let mut proved: Vec<Option<CodeCertificate>> = vec![None; self.routines.len()];
        loop {
            let attempts = proved.par_iter_mut().zip(&self.routines).with_max_len(1);
            attempts.filter(|(known, _)| known.is_none()).for_each(|(known, routine)| {
                let Routine { interface, plan, entry } = *routine;
                let function = self.program.function(interface.function);
                let (cpu, interface, callees) = (interface.cpu, Some(interface), Vec::new());
                *known =
                    self.code(Code { function, entry, cpu, plan, interface, callees }, true).ok();
                self.settings.finish(&function.name);
            });
            let kept = Vec::from_iter((0..proved.len()).filter(|index| proved[*index].is_some()));
            if kept.len() == proved.len() {
                let interfaces = self.routines.iter().map(|routine| routine.interface.clone());
                return interfaces.zip(proved.into_iter().flatten()).collect();
            }
            self.routines = kept.iter().map(|index| self.routines[*index]).collect();
            let renumbered = proved.into_iter().flatten().map(|given| {
                let callees = given.callees.iter().map(|callee| kept.binary_search(callee).ok());
                Some(CodeCertificate { callees: callees.collect::<Option<_>>()?, ..given })
            });
            proved = renumbered.collect();
            self.settings.expect(proved.iter().filter(|known| known.is_none()).count());
        }
    }

    /// Without `uses_interfaces`, every call is followed.
    fn code(&self, code: Code, uses_interfaces: bool) -> Attempt<CodeCertificate> {
        let known = if uses_interfaces { &self.routines[..] } else { &[] };
        let root = code.interface.map_or(ScopeId(0), |interface| interface.scope);
        let (plan, callees): (Plan, _) = routines::own_part(code.plan, (root, code.cpu), known);
        let interfaces = callees.iter().map(|index| known[*index].interface).collect();
        let own = Code { plan: &plan, callees: interfaces, ..code };
        let overlaps = overlaps(code.function).map_err(Stuck::from)?;
        let runs = overlaps.par_iter().map(|overlap| self.run(&own, overlap));
        match runs.collect::<Vec<_>>().into_iter().collect() {
            Ok(runs) => Ok(CodeCertificate { plan, callees, runs }),
            // A caller may need more of a routine than its interface says.
            Err(_) if !callees.is_empty() => self.code(Code { callees: Vec::new(), ..code }, false),
            Err(stuck) => Err(stuck),
        }
    }

    fn export(&self, symbol: &str, entries: &[&Entry]) -> Attempt<ExportCertificate> {
        let variants = entries.par_iter().with_max_len(1).map(|entry| {
            let (function, cpu, plan) =
                (self.program.function(entry.function), entry.cpu, &entry.plan);
            let site = site_of(&self.object, &entry.symbol).map_err(Stuck::from)?;
            let callees = Vec::new();
            let code = Code { function, entry: site, cpu, plan, interface: None, callees };
            let code = self.code(code, !entry.is_plain)?;
            self.settings.finish(symbol);
            Ok(VariantCertificate { cpu, code })
        });
        let variants = variants.collect::<Vec<_>>().into_iter().collect::<Attempt<_>>()?;
        let is_dispatched = entries.iter().any(|entry| entry.symbol != symbol);
        let dispatcher = is_dispatched.then(|| self.dispatcher(symbol, entries)).transpose()?;
        Ok(ExportCertificate { dispatcher, variants })
    }

    fn dispatcher(&self, symbol: &str, entries: &[&Entry]) -> Attempt<Proof> {
        let (mut terms, function) = (Terms::new(), self.program.function(entries[0].function));
        let cpus = Vec::from_iter(entries.iter().map(|entry| entry.cpu));
        let (claims, _) = dispatcher_claims(&mut terms, &self.object, (function, symbol), &cpus)
            .map_err(Stuck::from)?;
        let describe = |terms: &Terms, key: &mut Key| key.add_claims(terms, &claims);
        self.settings.recall(&mut terms, (describe, false), |terms| {
            Search::new(self.settings).prove_all(terms, &claims, Effort::Full)
        })
    }

    fn run(&self, code: &Code, overlap: &Overlap) -> Attempt<RunCertificate> {
        let mut terms = Terms::new();
        let (run, changes) = changes::settle(&mut terms, |terms, changes| {
            Run::of_code(terms, self.program, code, overlap, changes)
        })
        .map_err(Stuck::from)?;
        let describe = |(terms, run): &(Terms, Run), key: &mut Key| {
            key.add_run(terms, run);
            self.describe(code, key);
        };
        let has_fallback = code.interface.is_some() || !code.callees.is_empty();
        let search = |(terms, run): &mut (Terms, Run)| self.search(code, terms, run);
        let found = self.settings.recall(&mut (terms, run), (describe, has_fallback), search)?;
        Ok(RunCertificate { changes, ..found })
    }

    /// All that a search sees besides the source's run.
    fn describe(&self, code: &Code, key: &mut Key) {
        key.add((code.cpu, code.interface.is_some()));
        code.function.parameters().iter().for_each(|x| key.add(x.ty.outermost_arrays()));
        code.interface.iter().chain(&code.callees).for_each(|x| key.add_interface(x));
        let opaque = code.callees.iter().filter_map(|x| self.object.named.get(&x.symbol));
        for section in key.add_code(&self.object, code.entry, &Vec::from_iter(opaque.copied())) {
            self.atlas.describe(section, key);
        }
    }

    fn search(
        &self,
        code: &Code,
        terms: &mut Terms,
        run: &mut Run,
    ) -> Result<RunCertificate, Stuck> {
        let (start, search) = (Instant::now(), &mut Search::new(self.settings));
        search.set_aside = about_specifications(terms, run);
        let (inferred, known) =
            (invariants::infer(search, terms, run, Effort::Full)?, nameable(terms, run));
        run.strengthen(terms, &inferred)?;
        let (mut guide, of_source) =
            (Guide::new(&self.atlas, code.function, search), run.claims.obligations.len());
        for _ in 0..MAX_RUNS {
            guide.restart();
            run.claims.obligations.truncate(of_source);
            let compared = code.compare(terms, &self.object, run, &mut guide)?;
            if !guide.learn(terms, &compared) {
                break;
            }
        }
        trace_stage(|| format!("{} stated", self.object.name(code.entry)), start);
        let proof = guide.search.prove_all(terms, &run.claims, Effort::Full)?;
        trace_stage(|| format!("{} proved", self.object.name(code.entry)), start);
        Ok(package(terms, &known, (&inferred, &guide.advice), proof))
    }
}

/// What a `requires` says by way of a function does not bear on whether code matches its source,
/// and is costly to simulate. A run that has obligations of its own may need it.
fn about_specifications(terms: &Terms, run: &Run) -> FxHashSet<Term> {
    let applies = |fact: &Term| {
        terms.subterms(&[*fact], |_| true).iter().any(|x| matches!(terms.op(*x), Op::Apply(_)))
    };
    let is_needed = run.claims.obligations.iter().any(|x| matches!(x.duty, Duty::Check(_)))
        || run.loops.iter().any(|each| each.needs_measure);
    run.claims.facts.iter().copied().filter(|fact| !is_needed && applies(fact)).collect()
}
