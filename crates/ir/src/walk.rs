//! Visiting the parts of expressions and statements.

use crate::*;
use smallvec::{SmallVec, smallvec};

impl Expr {
    /// The expressions directly inside this one, a load's offset included.
    pub fn operands(&self) -> SmallVec<[&Expr; 3]> {
        use ExprKind::*;
        match &self.kind {
            Literal(_) => smallvec![],
            Load(place) => smallvec![&place.offset],
            Repeat(of) | Not(of) | Wrap(of) => smallvec![&**of],
            Slice { of, .. } | Extend { of, .. } | SwapBytes { of, .. } => smallvec![&**of],
            Shuffle { of, .. } | ToInteger { of, .. } => smallvec![&**of],
            Join(operands) | Instruction { operands, .. } | Field { operands, .. } => {
                operands.iter().collect()
            }
            Binary { left, right, .. }
            | Compare { left, right, .. }
            | Integer { left, right, .. }
            | Shift { of: left, count: right, .. }
            | WideProduct(left, right) => smallvec![&**left, &**right],
            Select { condition, then, otherwise } => smallvec![&**condition, &**then, &**otherwise],
            Carry { left, right, carry, .. } => smallvec![&**left, &**right, &**carry],
        }
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Expr; 3]> {
        use ExprKind::*;
        match &mut self.kind {
            Literal(_) => smallvec![],
            Load(place) => smallvec![&mut place.offset],
            Repeat(of) | Not(of) | Wrap(of) => smallvec![&mut **of],
            Slice { of, .. } | Extend { of, .. } | SwapBytes { of, .. } => smallvec![&mut **of],
            Shuffle { of, .. } | ToInteger { of, .. } => smallvec![&mut **of],
            Join(operands) | Instruction { operands, .. } | Field { operands, .. } => {
                operands.iter_mut().collect()
            }
            Binary { left, right, .. }
            | Compare { left, right, .. }
            | Integer { left, right, .. }
            | Shift { of: left, count: right, .. }
            | WideProduct(left, right) => smallvec![&mut **left, &mut **right],
            Select { condition: a, then: b, otherwise: c }
            | Carry { left: a, right: b, carry: c, .. } => smallvec![&mut **a, &mut **b, &mut **c],
        }
    }

    /// Whether two expressions are plainly the same. It may say no when they are.
    pub fn is_plainly(&self, other: &Expr) -> bool {
        use ExprKind::*;
        let alike = match (&self.kind, &other.kind) {
            (Literal(x), Literal(y)) => x == y,
            (Load(x), Load(y)) => x.root == y.root,
            (Slice { low: x, .. }, Slice { low: y, .. }) => x == y,
            (Extend { signed: x, .. }, Extend { signed: y, .. })
            | (ToInteger { signed: x, .. }, ToInteger { signed: y, .. }) => x == y,
            (Binary { op: x, lane: m, .. }, Binary { op: y, lane: n, .. }) => (x, m) == (y, n),
            (Shift { op: x, lane: m, .. }, Shift { op: y, lane: n, .. }) => (x, m) == (y, n),
            (Compare { op: x, .. }, Compare { op: y, .. }) => x == y,
            (Integer { op: x, .. }, Integer { op: y, .. }) => x == y,
            (Not(_), Not(_)) | (Wrap(_), Wrap(_)) | (Select { .. }, Select { .. }) => true,
            _ => false,
        };
        alike
            && self.width == other.width
            && self.operands().iter().zip(other.operands()).all(|(x, y)| x.is_plainly(y))
    }

    /// Whether this expression or any inside it passes the test.
    pub fn any_part(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any_part(test))
    }
}

/// What [`walk_block`] meets.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
    Place(&'a Place),
}

/// Visits every statement, expression and place in a block, ghost code included.
pub fn walk_block<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(Node<'a>)) {
    for stmt in block {
        visit(Node::Stmt(stmt));
        match &stmt.kind {
            StmtKind::Declare(_)
            | StmtKind::Break(_)
            | StmtKind::Continue(_)
            | StmtKind::Return => {}
            StmtKind::Store(place, value) | StmtKind::Declassify(place, value) => {
                walk_expr(value, visit);
                walk_place(place, visit);
            }
            StmtKind::Check(check) => {
                walk_expr(&check.holds, visit);
                check.shown.iter().for_each(|(_, value)| walk_expr(value, visit));
            }
            StmtKind::If { condition, then, otherwise } => {
                walk_expr(condition, visit);
                walk_block(then, visit);
                walk_block(otherwise, visit);
            }
            StmtKind::Loop(repeat) => {
                let claims = repeat.invariants.iter().chain(&repeat.decreases);
                claims.chain([&repeat.condition]).for_each(|part| walk_computed(part, visit));
                walk_block(&repeat.body, visit);
                walk_block(&repeat.step, visit);
            }
            StmtKind::Call(call) => {
                for argument in &call.arguments {
                    match argument {
                        Argument::Value(value) => walk_expr(value, visit),
                        Argument::Reference(place) => walk_place(place, visit),
                    }
                }
                call.result.iter().for_each(|place| walk_place(place, visit));
            }
            StmtKind::Block { body, .. } | StmtKind::Ghost(body) => walk_block(body, visit),
            StmtKind::Forall(forall) => {
                walk_expr(&forall.from, visit);
                walk_expr(&forall.to, visit);
                walk_computed(&forall.body, visit);
            }
        }
    }
}

pub fn walk_computed<'a>(computed: &'a Computed, visit: &mut dyn FnMut(Node<'a>)) {
    walk_block(&computed.setup, visit);
    walk_expr(&computed.value, visit);
}

/// Visits a function's contract and all of its bodies.
pub fn walk_function<'a>(function: &'a Function, visit: &mut dyn FnMut(Node<'a>)) {
    for clause in function.requires.iter().chain(&function.ensures).chain(&function.decreases) {
        walk_computed(clause, visit);
    }
    function.bodies.iter().for_each(|body| walk_block(&body.block, visit));
}

pub fn walk_expr<'a>(expr: &'a Expr, visit: &mut dyn FnMut(Node<'a>)) {
    visit(Node::Expr(expr));
    if let ExprKind::Load(place) = &expr.kind {
        visit(Node::Place(place));
    }
    expr.operands().into_iter().for_each(|operand| walk_expr(operand, visit));
}

fn walk_place<'a>(place: &'a Place, visit: &mut dyn FnMut(Node<'a>)) {
    visit(Node::Place(place));
    walk_expr(&place.offset, visit);
}
