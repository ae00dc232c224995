//! Blocks, their statements, and `if`.

use super::{Builder, Form, Value};
use crate::failure::{Res, error, refuse};
use crate::make;
use crate::syntax::ast::{self, ExprKind, Operator, Statement};
use crate::types::Ty;
use cycloid_ir::{Block, Span, StmtKind};

impl<'a> Builder<'_, 'a> {
    /// Emits a block's statements into the current one. What follows a jump is dropped.
    pub(super) fn statements(&mut self, block: &'a ast::Block, expected: &Ty) -> Res<Value> {
        self.scoped(|this| {
            for statement in &block.statements {
                let outcome = this.statement(statement);
                match (this.tolerate(outcome)?, statement) {
                    (Some(Ty::Never), _) => return Ok(Value::never(block.span)),
                    (None, Statement::Let(binding)) => {
                        this.bind_placeholders(binding.pattern.names())
                    }
                    (None, Statement::Ghost(ghost)) if ghost.declares => {
                        this.bind_placeholders(vec![&ghost.name])
                    }
                    (None, Statement::Constant(name, ..)) => this.bind_placeholders(vec![name]),
                    _ => {}
                }
            }
            let Some(tail) = &block.tail else {
                return Ok(Value::unit(Span { start: block.span.end - 1, ..block.span }));
            };
            let value = this.expr(tail, expected);
            Ok(this.tolerate(value)?.unwrap_or_else(|| Value::placeholder(Ty::Any, tail.span)))
        })
    }

    pub(super) fn bind_placeholders(&mut self, names: Vec<&'a ast::Name>) {
        names
            .into_iter()
            .for_each(|name| self.bind_name(name, Value::placeholder(Ty::Any, name.span)));
    }

    /// Emits what `run` does, keeping its order if the block asks for that.
    pub(super) fn ordered<T>(
        &mut self,
        block: &ast::Block,
        run: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<T> {
        if !block.in_order {
            return run(self);
        }
        let (body, outcome) = self.capture(run)?;
        self.emit(StmtKind::Block { body, in_order: true }, block.span);
        Ok(outcome)
    }

    pub(super) fn block_value(&mut self, block: &'a ast::Block, expected: &Ty) -> Res<Value> {
        let (mut body, mut value) = self.capture(|this| this.statements(block, expected))?;
        if value.ty.size() != Some(0) && !block.in_order {
            self.block.append(&mut body);
            return Ok(value);
        }
        if value.ty.size() == Some(0) {
            value.form = Form::Nothing;
        } else {
            let result = self.temporary(&value.ty, block.span)?;
            self.extend(&mut body, |this| this.store(&result, block.span, value))?;
            value = Value::at(result, block.span);
        }
        if !body.is_empty() {
            self.emit(StmtKind::Block { body, in_order: block.in_order }, block.span);
        }
        Ok(value)
    }

    fn statement(&mut self, statement: &'a Statement) -> Res<Ty> {
        match statement {
            Statement::Let(binding) => self.binding(binding)?,
            Statement::Ghost(ghost) => self.ghost(ghost)?,
            Statement::Assert(claim) => self.assertion(claim)?,
            Statement::AssertConstant(claim) => self.constant_assertion(claim)?,
            Statement::Unfold(call) => self.unfolding(call)?,
            Statement::Constant(name, ty, value) => {
                let value = self.named_constant(name, ty, value)?;
                self.bind_name(name, value);
            }
            Statement::Braced(expr) => {
                let ty = self.expr(expr, &Ty::Any)?.ty;
                if ty.size() != Some(0) && !self.inference.pass.is_provisional {
                    return error("this value is lost", expr.span, "a statement ends with its `}`")
                        .help("put it in parentheses to use it, or `;` after it to drop it")
                        .fail();
                }
                return Ok(ty);
            }
            Statement::Expr(expr) => {
                let value = self.expr(expr, &Ty::Any)?;
                if matches!(expr.kind, ExprKind::Binary(Operator::Equal, ..)) {
                    return error("this comparison has no effect", expr.span, "")
                        .help("write `=` to assign, or `assert` before it to claim it")
                        .fail();
                }
                return Ok(value.ty);
            }
        }
        Ok(Ty::unit())
    }

    pub(super) fn conditional(
        &mut self,
        (condition, then, otherwise): (&'a ast::Expr, &'a ast::Block, Option<&'a ast::Expr>),
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let condition = self.expect_bits(condition, &Ty::Bool);
        let condition = match self.tolerate(condition)? {
            Some(condition) => condition,
            None => self.bits(Value::placeholder(Ty::Bool, span))?,
        };
        let first = match (make::small_value(&condition), otherwise) {
            (Some(0), Some(otherwise)) => return self.expr(otherwise, expected),
            (Some(0), None) => return Ok(Value::unit(span)),
            (Some(_), _) => return self.block_value(then, expected),
            _ => self.capture(|this| this.statements(then, expected))?,
        };
        let is_open = self.is_undecided(expected) && first.1.ty != Ty::Never;
        let expected = if is_open { &first.1.ty } else { expected };
        let second = self.capture(|this| match otherwise {
            Some(ast::Expr { kind: ExprKind::Block(block), .. }) => {
                this.statements(block, expected)
            }
            Some(other) => this.expr(other, expected),
            None if first.1.ty.size() == Some(0) || first.1.ty == Ty::Any => Ok(Value::unit(span)),
            None => error("this `if` has a value, but no `else`", span, "")
                .label(first.1.span, format!("this is {}", this.describe(&first.1.ty)))
                .fail(),
        })?;
        self.branch(condition, first, second, span)
    }

    /// An `if` whose arms are elaborated already.
    pub(super) fn branch(
        &mut self,
        condition: cycloid_ir::Expr,
        (mut then, first): (Block, Value),
        (mut otherwise, second): (Block, Value),
        span: Span,
    ) -> Res<Value> {
        if first.borrow == Some(true) || second.borrow == Some(true) {
            return refuse("an `if` cannot choose between `&mut` views", span);
        }
        let ty = match (self.resolve(&first.ty), self.resolve(&second.ty)) {
            (Ty::Never | Ty::Any, ty) => ty,
            (Ty::Usize, Ty::Int) => Ty::Int,
            (ty, other) => ty.with_lengths_of(&other),
        };
        let value = if ty.size() == Some(0) {
            self.extend(&mut then, |this| this.coerce(first, &ty))?;
            self.extend(&mut otherwise, |this| this.coerce(second, &ty))?;
            Value::new(ty, Form::Nothing, span)
        } else {
            let result = self.temporary(&ty, span)?;
            self.extend(&mut then, |this| this.store(&result, first.span, first))?;
            self.extend(&mut otherwise, |this| this.store(&result, second.span, second))?;
            Value::at(result, span)
        };
        self.emit(StmtKind::If { condition, then, otherwise }, span);
        Ok(value)
    }
}
