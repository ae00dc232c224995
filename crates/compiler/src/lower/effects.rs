//! What statements may call, write and mention, by their syntax alone.

use cycloid_ir::*;
use std::collections::BTreeSet;
use std::slice::from_ref;

/// The callee of each compiled call in the body that `cpu` runs, or else in every body.
pub fn callees(program: &Program, caller: FunctionId, cpu: Option<Features>) -> Vec<FunctionId> {
    let function = program.function(caller);
    let bodies = match cpu {
        Some(cpu) => from_ref(&function.bodies[function.body_for(cpu)]),
        None => &function.bodies,
    };
    let mut callees = Vec::new();
    for body in bodies {
        visit_compiled(&body.block, &mut |stmt| {
            if let StmtKind::Call(call) = &stmt.kind {
                callees.push(call.callee);
            }
        });
    }
    callees.retain(|callee| program.function(*callee).kind == FunctionKind::Code);
    callees
}

/// These functions and all that they call.
pub fn reachable(
    program: &Program,
    from: impl IntoIterator<Item = FunctionId>,
    cpu: Option<Features>,
) -> BTreeSet<FunctionId> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(from));
    while let Some(function) = pending.pop() {
        if reached.insert(function) {
            pending.extend(callees(program, function, cpu));
        }
    }
    reached
}

fn visit_compiled<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        let inner = match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
            StmtKind::Loop(repeat) => vec![&repeat.condition.setup, &repeat.body, &repeat.step],
            StmtKind::Block { body, .. } => vec![body],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|block| visit_compiled(block, visit));
    }
}

/// Whether these statements are all for proofs.
pub(super) fn is_silent(block: &[Stmt]) -> bool {
    block.iter().all(|stmt| match &stmt.kind {
        StmtKind::Check(_) | StmtKind::Ghost(_) | StmtKind::Forall(_) => true,
        StmtKind::If { then, otherwise, .. } => is_silent(then) && is_silent(otherwise),
        StmtKind::Block { body, .. } => is_silent(body),
        _ => false,
    })
}

#[derive(Default)]
pub(super) struct Writes<'a> {
    pub places: Vec<&'a Place>,
    /// Those of the places that take a choice between arrays, one of them at a varying index.
    pub selected: Vec<&'a Place>,
    pub declared: BTreeSet<VariableId>,
    pub returns: bool,
}

pub(super) fn writes<'a>(program: &Program, stmt: &'a Stmt) -> Writes<'a> {
    let mut writes = Writes::default();
    visit_compiled(from_ref(stmt), &mut |stmt| match &stmt.kind {
        StmtKind::Declare(variable) => writes.declared.extend([variable]),
        StmtKind::Store(place, value) | StmtKind::Declassify(place, value) => {
            writes.places.push(place);
            writes.selected.extend(selects_from_table(value).then_some(place));
        }
        StmtKind::Return => writes.returns = true,
        StmtKind::Call(call) => {
            let parameters = program.function(call.callee).parameters();
            for (argument, parameter) in call.arguments.iter().zip(parameters) {
                if let (Argument::Reference(place), true) = (argument, parameter.role.is_mutable())
                {
                    writes.places.push(place);
                }
            }
            writes.places.extend(&call.result);
        }
        _ => {}
    });
    writes
}

fn selects_from_table(value: &Expr) -> bool {
    let ExprKind::Select { then, otherwise, .. } = &value.kind else { return false };
    let is_entry = |arm: &&Expr| matches!(&arm.kind, ExprKind::Load(place) if !matches!(place.offset.kind, ExprKind::Literal(_)));
    value.bits() > 128 && [&**then, &**otherwise].iter().any(is_entry)
}

/// Whether the first thing that these statements do with a variable is to write all of it.
pub(super) fn overwrites_first(block: &[Stmt], variable: VariableId, size: Option<u64>) -> bool {
    let is_it = |place: &Place| place.root == Root::Variable(variable);
    for stmt in block {
        let (mut mentions, mut returns) = (0, false);
        walk_block(from_ref(stmt), &mut |node| match node {
            Node::Place(place) if is_it(place) => mentions += 1,
            Node::Stmt(Stmt { kind: StmtKind::Return, .. }) => returns = true,
            _ => {}
        });
        match &stmt.kind {
            _ if mentions == 0 && !returns => {}
            StmtKind::Store(place, _) | StmtKind::Call(Call { result: Some(place), .. }) => {
                return mentions == 1 && is_it(place) && place.ty.size() == size;
            }
            StmtKind::Block { body, .. } => return overwrites_first(body, variable, size),
            _ => return false,
        }
    }
    false
}
