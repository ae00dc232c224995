//! Proves that a source is safe, ends, and meets its contracts.

use crate::session::{Search, Settings, Stuck, trace_stage};
use crate::testing::{Budget, Tester};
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
    let tasks = gather(
        goals.par_iter().with_max_len(1).map(|goal| reach(program, goal, settings)).collect(),
    )?;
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
    if let Some(inputs) = tester.find_admitted(None, Budget::Brief) {
        return Ok(inputs);
    }
    let terms = &mut Terms::new();
    let plan = plans::cutting(program, |_| true);
    let run = task
        .state(terms, program, &plan, &Changes::new())
        .map_err(|refusal| *refusal.diagnostic)?;
    let assumed = &run.claims.facts[..run.assumed];
    let model = match Search::default().prove(terms, assumed, Term::FALSE, Effort::Full) {
        Ok(_) => return Err(explain::unsatisfiable(function, true)),
        Err(model) => model.map(|model| tester.suggestion(terms, &run, &model)),
    };
    tester
        .find_admitted(model.as_ref(), Budget::Thorough)
        .ok_or_else(|| explain::unsatisfiable(function, false))
}

/// Carries out the first way that works, or says why the last does not.
fn reach(program: &Program, goal: &Goal, settings: &Settings) -> Result<Vec<Proved>, Diagnostic> {
    let mut ways = goal.ways.iter().map(|way| {
        way.iter().map(|task| Ok((task.clone(), carry_out(program, task, settings)?))).collect()
    });
    let first: Result<_, Diagnostic> = ways.next().expect("a goal has a way");
    first.or_else(|error| ways.next().unwrap_or(Err(error)))
}

fn carry_out(
    program: &Program,
    task: &Task,
    settings: &Settings,
) -> Result<(Plan, RunCertificate), Diagnostic> {
    let (start, terms, search) = (Instant::now(), &mut Terms::new(), &mut Search::new(settings));
    let mut tester = Tester::new(program, task);
    // A few runs find most mistakes, and spare a long search for a proof.
    let fault = tester.find_fault(None, Budget::Brief);
    let settle = |terms: &mut Terms, plan: &Plan| {
        changes::settle(terms, |terms, changes| task.state(terms, program, plan, changes))
    };
    let all_cut = plans::cutting(program, |_| true);
    let (first_run, first_changes) =
        settle(terms, &all_cut).map_err(|refusal| *refusal.diagnostic)?;
    let is_body = matches!(task.kind, TaskKind::Body(_));
    let unrolled = plans::cutting(program, |repeat| is_body && !repeat.invariants.is_empty());
    let unrolled = plans::sparing_long_loops(unrolled, terms, &first_run);
    let can_unroll =
        first_run.loops.iter().any(|each| !unrolled.always_cut.contains(&each.statement));
    let is_safety = |duty| {
        matches!(duty, Duty::Check(kind) if kind != CheckKind::Assertion)
            || matches!(duty, Duty::Overlap | Duty::SourceFrame)
    };
    let only_safety = first_run.claims.obligations.iter().all(|x| is_safety(x.duty));
    let effort = if fault.is_some() { Effort::Quick } else { Effort::Full };
    let attempts = match (can_unroll, only_safety) {
        (false, _) => vec![(all_cut.clone(), effort)],
        (true, true) => vec![(all_cut.clone(), Effort::Quick), (unrolled, effort)],
        (true, false) => vec![(unrolled, effort)],
    };
    let mut last = None;
    for (plan, effort) in attempts {
        let settled = if plan.always_cut == all_cut.always_cut {
            Ok((first_run.clone(), first_changes.clone()))
        } else {
            settle(terms, &plan)
        };
        let (mut run, changes) = match settled {
            Ok(settled) => settled,
            Err(refusal) if last.is_none() => return Err(*refusal.diagnostic),
            Err(_) => break,
        };
        match prove_run(search, terms, &mut run, changes, effort) {
            Ok(certificate) => {
                trace_stage(
                    || format!("{} {:?}", program.function(task.function).name, task.kind),
                    start,
                );
                return Ok((plan, certificate));
            }
            Err(stuck) => last = Some((run, stuck)),
        }
    }
    let (run, stuck) = last.expect("there was an attempt");
    Err(explain::Explainer { program, task, terms, search, run: &run }.explain(
        stuck,
        &mut tester,
        fault,
    ))
}

fn prove_run(
    search: &mut Search,
    terms: &mut Terms,
    run: &mut Run,
    changes: Changes,
    effort: Effort,
) -> Result<RunCertificate, Stuck> {
    let inferred = invariants::infer(search, terms, run, effort)?;
    let known = nameable(terms, run);
    run.strengthen(terms, &inferred)?;
    let proof = search.prove_all(terms, &run.claims, effort)?;
    Ok(package(terms, &known, changes, (&inferred, &MachineAdvice::default()), proof))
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

pub fn package(
    terms: &Terms,
    known: &[Term],
    changes: Changes,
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
        changes,
        terms: table,
        inferred,
        machine: machine.rename(name).unwrap_or_default(),
        proof,
    }
}
