//! Puts calls of circuits in the place of field operations.

use super::grouping::{Group, Grouper};
use super::{Formula, Implementation, wrong};
use crate::Refusal;
use cycloid_ir::*;
use rustc_hash::FxHashSet;

/// Which functions are to be compiled, beside those that they call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Exports,
    /// The exports, and what tests call.
    Tests,
}

/// The distinct formulas of a program, each with a place where it stands.
pub fn formulas(program: &Program, reach: Reach) -> Vec<(Formula, Span)> {
    rewrite(&mut program.clone(), reach, &[])
}

/// `functions` are those of the circuits.
pub(super) fn link(
    mut program: Program,
    reach: Reach,
    given: &Implementation,
    functions: &[FunctionId],
) -> Result<Program, Refusal> {
    let formulas = rewrite(&mut program, reach, functions);
    let computes = |((formula, _), circuit): (&(Formula, Span), &super::Circuit)| {
        circuit.computes(formula, &given.storage_of(&formula.field), &given.routines).is_some()
    };
    if formulas.len() != functions.len() || !formulas.iter().zip(&given.circuits).all(computes) {
        return Err(wrong("does not compute the source's formulas"));
    }
    // Code that shared a function with the source might now call itself, and have no end.
    let is_code = |id: &FunctionId| program.function(*id).kind == FunctionKind::Code;
    let calls_back =
        |id: FunctionId| is_code(&id) && callees(program.function(id)).last() >= Some(&id);
    if !functions.iter().all(is_code) || program.function_ids().any(calls_back) {
        return Err(wrong("has code that cannot be compiled"));
    }
    Ok(program)
}

fn rewrite(program: &mut Program, reach: Reach, functions: &[FunctionId]) -> Vec<(Formula, Span)> {
    let (mut formulas, mut next_id, mut seen) =
        (Vec::<(Formula, Span)>::new(), 0, FxHashSet::default());
    let mut pending = Vec::from_iter(program.exports.iter().map(|(_, id)| *id));
    for function in &program.functions {
        walk_function(function, &mut |node| {
            if let Node::Stmt(stmt) = node {
                next_id = next_id.max(stmt.id.0);
            }
        });
        if reach == Reach::Tests && function.kind == FunctionKind::Test {
            pending.extend(callees(function));
        }
    }
    while let Some(id) = pending.pop() {
        if !seen.insert(id) || program.function(id).kind != FunctionKind::Code {
            continue;
        }
        let mut function = program.function(id).clone();
        let first_compiled = function.body_for(Features::NONE);
        let mut bodies = std::mem::take(&mut function.bodies);
        let mut grouper = Grouper {
            function: &mut function,
            next_id: &mut next_id,
            groups: Vec::new(),
            callees: Vec::new(),
        };
        bodies[first_compiled..].iter_mut().for_each(|body| grouper.block(&mut body.block, None));
        pending.append(&mut grouper.callees);
        if grouper.groups.is_empty() {
            continue;
        }
        let read = grouper.drop_unread(&mut bodies);
        for mut group in std::mem::take(&mut grouper.groups) {
            let outputs = group.outputs.iter().copied().zip(group.formula.outputs.iter().copied());
            (group.outputs, group.formula.outputs) =
                outputs.filter(|(id, _)| read.contains(&Root::Variable(*id))).unzip();
            if group.outputs.is_empty() {
                continue;
            }
            let index = formulas
                .iter()
                .position(|(known, _)| *known == group.formula)
                .unwrap_or_else(|| {
                    formulas.push((group.formula.clone(), group.span));
                    formulas.len() - 1
                });
            if let Some(callee) = functions.get(index) {
                let (anchor, mut call) = (group.anchor, grouper.call(group, *callee));
                each_block(&mut bodies, &mut |block| {
                    if let Some(at) = block.iter().position(|stmt| stmt.id == anchor) {
                        block.splice(at..=at, std::mem::take(&mut call));
                    }
                });
            }
        }
        program.functions[id.0 as usize] = Function { bodies, ..function };
    }
    formulas
}

impl Grouper<'_> {
    /// Drops the stores to variables that nothing reads any more, and gives the rest.
    fn drop_unread(&self, bodies: &mut [Body]) -> FxHashSet<Root> {
        let outward =
            (0..self.function.parameter_count as u32).map(VariableId).chain(self.function.result);
        let mut read: FxHashSet<Root> = outward.map(Root::Variable).collect();
        let mut note = |node: Node| match node {
            Node::Expr(Expr { kind: ExprKind::Load(place), .. }) => _ = read.insert(place.root),
            Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) => {
                read.extend(call.arguments.iter().filter_map(|argument| match argument {
                    Argument::Reference(place) => Some(place.root),
                    Argument::Value(_) => None,
                }))
            }
            _ => {}
        };
        bodies.iter().for_each(|body| walk_block(&body.block, &mut note));
        self.groups.iter().flat_map(|group| &group.inputs).for_each(|x| walk_expr(x, &mut note));
        let mut dropped = false;
        each_block(bodies, &mut |block| {
            let is_unread = |stmt: &mut Stmt| matches!(&stmt.kind, StmtKind::Store(to, _) if !read.contains(&to.root));
            dropped |= block.extract_if(.., is_unread).count() > 0;
        });
        if dropped { self.drop_unread(bodies) } else { read }
    }

    /// The statements that compute a group's outputs.
    fn call(&mut self, group: Group, callee: FunctionId) -> Block {
        let span = group.span;
        let (mut kinds, mut arguments) = (Vec::new(), Vec::new());
        for input in group.inputs {
            let bits = input.bits().next_multiple_of(64);
            let kind = match input.kind {
                _ if bits != input.bits() => {
                    ExprKind::Extend { of: Box::new(input), signed: false }
                }
                ExprKind::Load(place) => {
                    arguments.push(Argument::Reference(*place));
                    continue;
                }
                other => other,
            };
            let (id, place) = self.variable(bits / 64, span);
            let value = Expr { kind, width: Width::Bits(bits), span };
            kinds.extend([StmtKind::Declare(id), StmtKind::Store(place.clone(), value)]);
            arguments.push(Argument::Reference(place));
        }
        let size = |id: &VariableId| self.function.variable(*id).ty.size().unwrap_or(0) as u32;
        let sizes = Vec::from_iter(group.outputs.iter().map(size));
        let (id, whole) = self.variable(sizes.iter().sum::<u32>() / 8, span);
        let call = Call { callee, arguments, result: Some(whole.clone()), unfolds: false };
        kinds.extend([StmtKind::Declare(id), StmtKind::Call(call)]);
        for (index, output) in group.outputs.into_iter().enumerate() {
            let (mut part, place) = (whole.clone(), self.place(output));
            (part.offset.kind, part.ty) =
                (ExprKind::Literal(sizes[..index].iter().sum::<u32>().into()), place.ty.clone());
            let value = Expr {
                kind: ExprKind::Load(Box::new(part)),
                width: Width::Bits(8 * sizes[index]),
                span,
            };
            kinds.extend([StmtKind::Declare(output), StmtKind::Store(place, value)]);
        }
        kinds.into_iter().map(|kind| self.stmt(kind, span)).collect()
    }
}

fn each_block(bodies: &mut [Body], change: &mut dyn FnMut(&mut Block)) {
    let mut pending = Vec::from_iter(bodies.iter_mut().map(|body| &mut body.block));
    while let Some(block) = pending.pop() {
        change(block);
        for stmt in block {
            match &mut stmt.kind {
                StmtKind::If { then, otherwise, .. } => pending.extend([then, otherwise]),
                StmtKind::Block { body, .. } => pending.push(body),
                StmtKind::Loop(repeat) => {
                    let Loop { condition, body, step, .. } = &mut **repeat;
                    pending.extend([&mut condition.setup, body, step]);
                }
                _ => {}
            }
        }
    }
}
