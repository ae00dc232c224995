//! Changes which functions and constants a function refers to.

use cycloid_ir::*;

pub struct Renumbering<'r> {
    pub callee: &'r mut dyn FnMut(FunctionId) -> FunctionId,
    pub constant: &'r mut dyn FnMut(ConstantId) -> ConstantId,
}

impl Renumbering<'_> {
    pub fn function(&mut self, function: &mut Function) {
        let clauses = function.requires.iter_mut().chain(&mut function.ensures);
        clauses.chain(&mut function.decreases).for_each(|clause| self.computed(clause));
        function.bodies.iter_mut().for_each(|body| self.block(&mut body.block));
    }

    fn computed(&mut self, computed: &mut Computed) {
        self.block(&mut computed.setup);
        self.expr(&mut computed.value);
    }

    fn block(&mut self, block: &mut Block) {
        block.iter_mut().for_each(|stmt| self.stmt(&mut stmt.kind));
    }

    fn stmt(&mut self, stmt: &mut StmtKind) {
        match stmt {
            StmtKind::Declare(_)
            | StmtKind::Break(_)
            | StmtKind::Continue(_)
            | StmtKind::Return => {}
            StmtKind::Store(place, value) | StmtKind::Declassify(place, value) => {
                self.place(place);
                self.expr(value);
            }
            StmtKind::Check(check) => {
                self.expr(&mut check.holds);
                check.shown.iter_mut().for_each(|(_, value)| self.expr(value));
            }
            StmtKind::If { condition, then, otherwise } => {
                self.expr(condition);
                self.block(then);
                self.block(otherwise);
            }
            StmtKind::Loop(repeat) => {
                let claims = repeat.invariants.iter_mut().chain(&mut repeat.decreases);
                claims.chain([&mut repeat.condition]).for_each(|part| self.computed(part));
                self.block(&mut repeat.body);
                self.block(&mut repeat.step);
            }
            StmtKind::Call(call) => {
                call.callee = (self.callee)(call.callee);
                call.result.iter_mut().for_each(|place| self.place(place));
                call.arguments.iter_mut().for_each(|argument| match argument {
                    Argument::Value(value) => self.expr(value),
                    Argument::Reference(place) => self.place(place),
                });
            }
            StmtKind::Block { body, .. } | StmtKind::Ghost(body) => self.block(body),
            StmtKind::Forall(forall) => {
                self.expr(&mut forall.from);
                self.expr(&mut forall.to);
                self.computed(&mut forall.body);
            }
        }
    }

    fn place(&mut self, place: &mut Place) {
        if let Root::Constant(id) = &mut place.root {
            *id = (self.constant)(*id);
        }
        self.expr(&mut place.offset);
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Load(place) => self.place(place),
            _ => expr.operands_mut().into_iter().for_each(|operand| self.expr(operand)),
        }
    }
}
