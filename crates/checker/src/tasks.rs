//! What has to be proved of a source program, whatever is compiled from it.

use crate::source::{Changes, Executor, Overlap, Purpose, Run, overlaps};
use crate::{Contents, Duty, Refusal};
use cycloid_ir::*;
use cycloid_kernel::{Term, Terms};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Task {
    pub function: FunctionId,
    pub overlap: Overlap,
    pub kind: TaskKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TaskKind {
    /// This body is safe, ends, and meets the contract. Of an axiom or an `extern fn`: its
    /// statement is safe.
    Body(usize),
    /// The contract leaves one answer, so all bodies that meet it agree.
    OneAnswer,
    /// This body gives the results of the first.
    Agrees(usize),
}

/// The functions that are proved on their own. Every other is proved inside each of its callers.
pub fn standalone(program: &Program) -> Vec<FunctionId> {
    let proved = program.functions.iter().filter(|function| function.kind != FunctionKind::Test);
    let called: BTreeSet<FunctionId> = proved.flat_map(callees).collect();
    let is_standalone = |id: &FunctionId| match program.function(*id) {
        Function { kind: FunctionKind::Test, .. } => false,
        Function {
            kind: FunctionKind::Code,
            has_contract: false,
            contract_only: false,
            bodies,
            ..
        } => {
            let is_exported = program.exports.iter().any(|(_, export)| export == id);
            is_exported || bodies.len() > 1 || !called.contains(id)
        }
        _ => true,
    };
    program.function_ids().filter(is_standalone).collect()
}

/// One of the ways must be carried out, in full.
pub struct Goal {
    pub ways: Vec<Vec<Task>>,
}

pub fn goals(program: &Program) -> Result<Vec<Goal>, Refusal> {
    let mut goals = Vec::new();
    for id in standalone(program) {
        let function = program.function(id);
        let bodies = function.bodies.len();
        for overlap in overlaps(function)? {
            let task = |kind| Task { function: id, overlap: overlap.clone(), kind };
            let each_body = (0..bodies.max(1)).map(|body| task(TaskKind::Body(body)));
            goals.extend(each_body.map(|task| Goal { ways: vec![vec![task]] }));
            if bodies > 1 && !function.contract_only {
                let mut ways = vec![(1..bodies).map(|body| task(TaskKind::Agrees(body))).collect()];
                if function.has_contract {
                    ways.insert(0, vec![task(TaskKind::OneAnswer)]);
                }
                goals.push(Goal { ways });
            }
        }
    }
    Ok(goals)
}

impl Task {
    /// The claims of a task that [`goals`] gave.
    pub fn state(
        &self,
        terms: &mut Terms,
        program: &Program,
        plan: &Plan,
        changes: &Changes,
    ) -> Result<Run, Refusal> {
        let function = program.function(self.function);
        let purpose =
            if let TaskKind::Body(_) = self.kind { Purpose::Prove } else { Purpose::Compare };
        let mut executor = Executor::new(terms, program, purpose, plan, changes);
        executor.start(function, &self.overlap)?;
        match self.kind {
            TaskKind::Body(_)
                if matches!(function.kind, FunctionKind::Axiom | FunctionKind::Extern) =>
            {
                executor.forget_outputs(None)?;
                executor.suppose_all(&function.ensures)?;
            }
            TaskKind::Body(body) => {
                executor.body(body)?;
                executor.demand_all(&function.ensures, Duty::Ensures)?;
            }
            TaskKind::OneAnswer => {
                compare(&mut executor, function, function.span, |executor, _| {
                    executor.forget_outputs(None)?;
                    executor.assume_all(&function.ensures)
                })?
            }
            TaskKind::Agrees(body) => {
                compare(&mut executor, function, function.bodies[body].span, |executor, second| {
                    executor.body(if second { body } else { 0 })
                })?
            }
        }
        Ok(executor.finish())
    }
}

/// Demands that two runs from the same inputs leave the same outputs.
fn compare<'a>(
    executor: &mut Executor<'a>,
    function: &Function,
    span: Span,
    mut run: impl FnMut(&mut Executor<'a>, bool) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let mut outputs = Vec::new();
    for second in [false, true] {
        executor.state = executor.run.start.clone();
        if second {
            executor.start_second_body();
        }
        run(executor, second)?;
        let result = executor.result().map(|result| Contents::of(executor.terms, result));
        let slots = executor.run.output_slots(function).into_iter();
        let written = slots.map(|slot| (*executor.state.slots[slot].contents).clone());
        outputs.push(written.chain(result).collect::<Vec<_>>());
    }
    let pairs = outputs[0].iter().zip(&outputs[1]);
    let same: Vec<Term> = pairs.map(|(a, b)| a.equal(executor.terms, b)).collect();
    let goal = executor.terms.all(&same);
    executor.demand(Duty::VariantsAgree, goal, span, "");
    Ok(())
}

impl Run {
    /// The slots whose final contents the caller may rely on.
    pub fn output_slots(&self, function: &Function) -> BTreeSet<usize> {
        let parameters = function.parameters().iter().zip(&self.parameters);
        let outputs = parameters.filter(|(x, _)| matches!(x.role, Role::Mutable | Role::Output));
        outputs.map(|(_, parameter)| parameter.slot).collect()
    }
}
