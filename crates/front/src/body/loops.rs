//! Loops and jumps.

use super::{Builder, Location, Value};
use crate::failure::{Res, refuse};
use crate::make;
use crate::syntax::ast::{self, LoopHead};
use crate::types::Ty;
use cycloid_ir::*;

/// A loop around the code being elaborated.
pub struct Enclosing<'a> {
    source: &'a ast::Loop,
    id: StmtId,
    /// In an unrolled loop, what `continue` breaks out of.
    iteration: Option<StmtId>,
    pub is_broken: bool,
    pub is_continued: bool,
    /// What a `break` gives.
    value: Option<Location>,
    expected: Ty,
}

impl<'a> Enclosing<'a> {
    pub fn new(source: &'a ast::Loop, id: StmtId, iteration: Option<StmtId>) -> Self {
        Self {
            source,
            id,
            iteration,
            is_broken: false,
            is_continued: false,
            value: None,
            expected: Ty::Any,
        }
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn repetition(
        &mut self,
        source: &'a ast::Loop,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let mode = self.sealed();
        let (setup, value) = match &source.head {
            LoopHead::For(pattern, over) => {
                let (body, ()) = self.capture(|this| this.for_loop(source, pattern, over))?;
                self.emit(StmtKind::Block { body, in_order: false }, span);
                return Ok(Value::unit(span));
            }
            LoopHead::Forever => (Vec::new(), make::truth(true, source.head_span)),
            LoopHead::While(test) => {
                let test = self.capture(|b| b.in_mode(mode, |b| b.expect_bits(test, &Ty::Bool)));
                self.tolerate(test)?.unwrap_or((Vec::new(), make::truth(true, span)))
            }
        };
        let (invariants, decreases) =
            (self.clauses(&source.clauses.invariants)?, self.measure(&source.clauses)?);
        let id = self.statement_id();
        let enclosing =
            Enclosing { expected: expected.clone(), ..Enclosing::new(source, id, None) };
        let (body, (enclosing, _)) = self.capture(|this| this.loop_body(enclosing))?;
        if let Some(value) = &enclosing.value {
            self.emit(StmtKind::Declare(value.variable()), span);
        }
        let (condition, step, unroll) = (Computed { setup, value }, Vec::new(), source.unroll);
        let repeat = Loop { condition, body, step, invariants, decreases, unroll };
        self.emit_as(id, StmtKind::Loop(Box::new(repeat)), source.head_span);
        Ok(match enclosing.value {
            Some(value) => Value::at(value, span),
            None if matches!(source.head, LoopHead::Forever) && !enclosing.is_broken => {
                Value::never(span)
            }
            None => Value::unit(span),
        })
    }

    /// Emits a loop's body. Gives what jumps it has, and whether it always ends in one.
    pub(super) fn loop_body(&mut self, enclosing: Enclosing<'a>) -> Res<(Enclosing<'a>, bool)> {
        let body = &enclosing.source.body;
        self.loops.push(enclosing);
        let value = self.ordered(body, |this| this.statements(body, &Ty::unit()));
        let enclosing = self.loops.pop().expect("it was pushed above");
        let value = value?;
        let jumps = value.ty == Ty::Never;
        self.coerce(value, &Ty::unit())?;
        Ok((enclosing, jumps))
    }

    /// Emits statements that a `Break` with this id can leave.
    pub(super) fn emit_breakable(&mut self, id: StmtId, mut body: Block, span: Span) {
        body.push(Stmt { id: self.statement_id(), kind: StmtKind::Break(id), span });
        let condition = Computed { setup: Vec::new(), value: make::truth(true, span) };
        let (step, invariants) = (Vec::new(), Vec::new());
        let once =
            Loop { condition, body, step, invariants, decreases: None, unroll: Unroll::Fully };
        self.emit_as(id, StmtKind::Loop(Box::new(once)), span);
    }

    fn enclosing(&self, label: Option<&ast::Name>, span: Span) -> Res<usize> {
        let is_named = |of: &Enclosing| match (label, &of.source.label) {
            (Some(wanted), Some(own)) => wanted.text == own.text,
            (wanted, _) => wanted.is_none(),
        };
        match (self.loops.iter().rposition(is_named), label) {
            (Some(index), _) if index >= self.mode.first_loop => Ok(index),
            (Some(_), _) => refuse("no jump may leave a condition, a contract or a constant", span),
            (None, Some(label)) => {
                refuse(format!("no loop around this is `{}`", label.text), label.span)
            }
            (None, None) => refuse("this is not inside a loop", span),
        }
    }

    pub(super) fn break_loop(
        &mut self,
        label: Option<&ast::Name>,
        value: Option<&'a ast::Expr>,
        span: Span,
    ) -> Res<Value> {
        let index = self.enclosing(label, span)?;
        if value.is_some() && !matches!(self.loops[index].source.head, LoopHead::Forever) {
            return refuse("only a `loop` can be left with a value", span);
        }
        let expected = self.loops[index].expected.clone();
        let value = value.map_or(Ok(Value::unit(span)), |value| self.expr(value, &expected))?;
        if value.ty == Ty::Never {
            return Ok(value);
        }
        if !self.loops[index].is_broken && !value.ty.is_unit() {
            self.storable(&value.ty, value.span)?;
            self.loops[index].value = Some(self.variable("", &value.ty, Role::Value, span));
            self.loops[index].expected = value.ty.clone();
        }
        self.loops[index].is_broken = true;
        match self.loops[index].value.clone() {
            Some(result) => self.store(&result, span, value)?,
            None => drop(self.coerce(value, &Ty::unit())?),
        }
        self.emit(StmtKind::Break(self.loops[index].id), span);
        Ok(Value::never(span))
    }

    pub(super) fn continue_loop(&mut self, label: Option<&ast::Name>, span: Span) -> Res<Value> {
        let index = self.enclosing(label, span)?;
        let enclosing = &mut self.loops[index];
        enclosing.is_continued = true;
        let jump = enclosing.iteration.map_or(StmtKind::Continue(enclosing.id), StmtKind::Break);
        self.emit(jump, span);
        Ok(Value::never(span))
    }

    pub(super) fn return_value(&mut self, value: Option<&'a ast::Expr>, span: Span) -> Res<Value> {
        if !self.mode.may_return {
            return refuse("no jump may leave a condition, a contract or a constant", span);
        }
        let expected = self.result.as_ref().map_or(Ty::unit(), |result| result.ty.unlabelled());
        let given = value.map_or(Ok(Value::unit(span)), |value| self.expr(value, &expected));
        let given = given.and_then(|value| self.give(value));
        self.tolerate(given)?;
        self.emit(StmtKind::Return, span);
        Ok(Value::never(span))
    }
}
