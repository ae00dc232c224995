//! Proves that a source is safe, ends, and meets its contracts.

use crate::cache::Key;
use crate::session::{Search, Settings, Stuck};
use crate::testing::{Budget, Tester};
use crate::trace::trace_stage;
use crate::{changes, explain, invariants, plans};
use cycloid_checker::source::{Changes, Inferred, Run, overlaps};
use cycloid_checker::*;
use cycloid_ir::interp::Input;
use cycloid_ir::{CheckKind, Diagnostic, FunctionId, Plan, Program};
use cycloid_kernel::{Proof, Term, Terms};
use cycloid_solver::{Effort, store_terms};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::time::Instant;

type Proved = (Task, (Plan, RunCertificate));

pub fn prove_source(program: &Program) -> Result<SourceCertificate, Vec<Diagnostic>> {
    prove_source_with(program, &Settings::default())
}

pub fn prove_source_with(
    program: &Program,
    settings: &Settings,
) -> Result<SourceCertificate, Vec<Diagnostic>> {
    let goals = goals(program).map_err(|refusal| vec![*refusal.diagnostic])?;
    let required =
        standalone(program).into_par_iter().filter(|id| !program.function(*id).requires.is_empty());
    let witnesses = gather(required.map(|id| Ok((id, witness(program, id)?))).collect())?;
    settings.expect(goals.len());
    let reached = goals.par_iter().with_max_len(1).map(|goal| {
        let name = &program.function(goal.ways[0][0].function).name;
        reach(program, goal, settings).inspect(|_| settings.finish(name))
    });
    let tasks = gather(reached.collect())?;
    Ok(SourceCertificate {
        tasks: tasks.into_iter().flatten().collect(),
        witnesses: witnesses.into_iter().collect(),
    })
}

/// Every success, or else one error for each place in the source.
fn gather<T>(outcomes: Vec<Result<T, Diagnostic>>) -> Result<Vec<T>, Vec<Diagnostic>> {
    let (mut successes, mut errors, mut places) = (Vec::new(), Vec::new(), BTreeSet::new());
    for outcome in outcomes {
        match outcome {
            Ok(success) => successes.push(success),
            Err(error) if places.insert(error.labels.first().map(|(span, _)| *span)) => {
                errors.push(error)
            }
            Err(_) => {}
        }
    }
    if errors.is_empty() { Ok(successes) } else { Err(errors) }
}

fn witness(program: &Program, id: FunctionId) -> Result<Vec<Input>, Diagnostic> {
    let function = program.function(id);
    let overlap = overlaps(function).map_err(|refusal| *refusal.diagnostic)?.remove(0);
    let task = Task { function: id, overlap, kind: TaskKind::Body(0) };
    let mut tester = Tester::new(program, &task);
    let cheap = [Budget::Brief, Budget::Trivial];
    if let Some(inputs) = cheap.into_iter().find_map(|budget| tester.find_admitted(None, budget)) {
        return Ok(inputs);
    }
    let terms = &mut Terms::new();
    let plan = plans::cutting(program, id, |_| true);
    let run = task
        .state(terms, program, &plan, &Changes::new())
        .map_err(|refusal| *refusal.diagnostic)?;
    let assumed = &run.claims.facts[..run.assumed];
    let model = match Search::default().prove(terms, assumed, Term::FALSE, Effort::Full) {
        Ok(_) => return Err(explain::unsatisfiable(function, true)),
        Err(model) => model.map(|model| tester.suggestion(terms, &run, &model)),
    };
    if let Some(inputs) = tester.find_admitted(model.as_ref(), Budget::Thorough) {
        return Ok(inputs);
    }
    // Trivial values meet most clauses, so a model of the first few may be all that they lack.
    let meeting_first = |count: usize| {
        let first = &assumed[..count];
        let model = Search::default().prove(terms, first, Term::FALSE, Effort::Full).err()??;
        let suggestion = tester.suggestion(terms, &run, &model);
        tester.find_admitted(Some(&suggestion), Budget::Trivial)
    };
    (1..=assumed.len())
        .find_map(meeting_first)
        .ok_or_else(|| explain::unsatisfiable(function, false))
}

/// Carries out the first way that works, or says why the last does not.
fn reach(program: &Program, goal: &Goal, settings: &Settings) -> Result<Vec<Proved>, Diagnostic> {
    let follow = |way: &[Task], is_last| -> Result<_, Option<Diagnostic>> {
        let prover = |task| Prover { program, task, settings };
        way.iter().map(|task| Ok((task.clone(), prover(task).carry_out(is_last)?))).collect()
    };
    let (last, others) = goal.ways.split_last().expect("a goal has a way");
    match others.iter().find_map(|way| follow(way, false).ok()) {
        Some(proved) => Ok(proved),
        None => follow(last, true).map_err(|why| why.expect("the last failure is explained")),
    }
}

struct Prover<'a> {
    program: &'a Program,
    task: &'a Task,
    settings: &'a Settings,
}

/// A run, and the plan and changes that gave it.
struct Stated {
    plan: Plan,
    run: Run,
    changes: Changes,
}

/// Only a failure that leaves nothing else to try is explained.
type Attempt = Result<(Plan, RunCertificate), Option<Diagnostic>>;

impl Prover<'_> {
    fn carry_out(&self, is_last: bool) -> Attempt {
        let (terms, id) = (&mut Terms::new(), self.task.function);
        let cut = self.state(terms, plans::cutting(self.program, id, |_| true))?;
        let is_body = matches!(self.task.kind, TaskKind::Body(_));
        let unrolled = plans::cutting(self.program, id, |x| is_body && !x.invariants.is_empty());
        let unrolled = plans::sparing_long_loops(unrolled, terms, &cut.run);
        let is_safety = |duty| {
            matches!(duty, Duty::Check(kind) if kind != CheckKind::Assertion)
                || matches!(duty, Duty::Overlap | Duty::SourceFrame)
        };
        if cut.run.loops.iter().all(|each| unrolled.always_cut.contains(&each.statement)) {
            return self.attempt(terms, cut, Effort::Full, is_last);
        } else if !cut.run.claims.obligations.iter().all(|x| is_safety(x.duty)) {
            let unrolled = self.state(terms, unrolled)?;
            return self.attempt(terms, unrolled, Effort::Full, is_last);
        }
        // Each attempt has its own terms, so that none depends on a search that may be recalled.
        let all_cut = cut.plan.clone();
        self.attempt(terms, cut, Effort::Quick, false).or_else(|_| {
            *terms = Terms::new();
            let stated = self.state(terms, unrolled).or_else(|_| self.state(terms, all_cut))?;
            self.attempt(terms, stated, Effort::Full, is_last)
        })
    }

    fn state(&self, terms: &mut Terms, plan: Plan) -> Result<Stated, Diagnostic> {
        let state = |terms: &mut Terms, x: &Changes| self.task.state(terms, self.program, &plan, x);
        let (run, changes) = changes::settle(terms, state).map_err(|why| *why.diagnostic)?;
        Ok(Stated { plan, run, changes })
    }

    fn attempt(&self, terms: &mut Terms, stated: Stated, effort: Effort, is_last: bool) -> Attempt {
        let (Prover { program, task, settings }, Stated { plan, run, changes }) = (self, stated);
        let describe = |(terms, run): &(&mut Terms, Run), key: &mut Key| {
            key.add_run(terms, run);
            key.add(effort == Effort::Full);
        };
        let search = |(terms, run): &mut (&mut Terms, Run)| {
            let (start, search) = (Instant::now(), &mut Search::new(settings));
            let mut tester = Tester::new(program, task);
            // A few runs find most mistakes, and spare a long search for a proof.
            let fault = (effort == Effort::Full).then(|| tester.find_fault(None, Budget::Brief));
            let fault = fault.flatten();
            let effort = if fault.is_some() { Effort::Quick } else { effort };
            let outcome = prove_run(search, terms, run, effort);
            trace_stage(
                || format!("{} {:?}", program.function(task.function).name, task.kind),
                start,
            );
            let mut explainer = explain::Explainer { program, task, terms, search, run };
            outcome.map_err(|stuck| is_last.then(|| explainer.explain(stuck, &mut tester, fault)))
        };
        let found = settings.recall(&mut (terms, run), (describe, !is_last), search);
        Ok((plan, RunCertificate { changes, ..found.map_err(Option::flatten)? }))
    }
}

fn prove_run(
    search: &mut Search,
    terms: &mut Terms,
    run: &mut Run,
    effort: Effort,
) -> Result<RunCertificate, Stuck> {
    let inferred = invariants::infer(search, terms, run, effort)?;
    let known = nameable(terms, run);
    run.strengthen(terms, &inferred)?;
    let proof = search.prove_all(terms, &run.claims, effort)?;
    Ok(package(terms, &known, (&inferred, &MachineAdvice::default()), proof))
}

/// Terms that the checker will have built by the time that it reads a run's advice.
pub fn nameable(terms: &mut Terms, run: &Run) -> Vec<Term> {
    let mut known = run.claims.facts.clone();
    for slot in run.loops.iter().flat_map(|each| &each.head.slots) {
        match &*slot.contents {
            Contents::Whole(value) => known.push(*value),
            Contents::Chunks(chunks) => known.extend(chunks.values()),
        }
    }
    known.extend(run.loops.iter().flat_map(|each| &each.carried).map(|carried| carried.on_entry));
    known.retain(|term| terms.value(*term).is_none());
    known
}

/// The certificate lacks its `changes`, which name statements and so are not to be cached.
pub fn package(
    terms: &Terms,
    known: &[Term],
    (inferred, machine): (&[Inferred], &MachineAdvice),
    proof: Proof,
) -> RunCertificate {
    let mut wanted = Vec::new();
    let number = &mut |term| {
        wanted.push(term);
        Some(wanted.len() - 1)
    };
    let inferred: Vec<_> = inferred.iter().filter_map(|each| each.rename(number)).collect();
    let machine = machine.rename(number).unwrap_or_default();
    let (table, stored) = store_terms(terms, &wanted, known);
    let name = &mut |index: usize| Some(stored[index]);
    let inferred = inferred.iter().filter_map(|each| each.rename(name)).collect();
    RunCertificate {
        changes: Changes::new(),
        terms: table,
        inferred,
        machine: machine.rename(name).unwrap_or_default(),
        proof,
    }
}
