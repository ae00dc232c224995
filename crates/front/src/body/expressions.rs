//! The one entry for every kind of expression, and arrays and tuples written out.

use super::{Builder, Form, Value};
use crate::failure::{Res, refuse};
use crate::inference::Undecided;
use crate::make;
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::Ty;
use cycloid_ir::Span;

impl<'a> Builder<'_, 'a> {
    /// `expected` guides inference; it is the caller that insists on it.
    pub(super) fn expr(&mut self, expr: &'a Expr, expected: &Ty) -> Res<Value> {
        let span = expr.span;
        self.world.spend(1, span)?;
        self.world.descend(span)?;
        let expected = self.resolve(expected).unlabelled();
        let value = self.dispatch(expr, &expected);
        self.world.ascend();
        let Value { ty, mut form, borrow, .. } = value?;
        if let Form::Bits(bits) = &mut form {
            bits.span = span;
            self.world.spend(u64::from(bits.bits()) / 4096, span)?;
        }
        Ok(Value { ty: self.resolve(&ty), form, span, borrow })
    }

    fn dispatch(&mut self, expr: &'a Expr, expected: &Ty) -> Res<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Integer(number, suffix) => {
                self.integer(number.clone(), suffix, expected, span)
            }
            ExprKind::Bool(truth) => Ok(Value::of(Ty::Bool, make::truth(*truth, span))),
            ExprKind::Bytes(bytes) => {
                let ty = Ty::array(Ty::U8, bytes.len() as u64);
                Ok(Value::literal(&ty, &dashu_int::UBig::from_le_bytes(bytes).into(), span))
            }
            ExprKind::Path(path) => self.path_value(path),
            ExprKind::Wildcard => refuse("`_` has no value", span),
            ExprKind::Range(_) => refuse("a range stands only in `for`, `forall` and `[…]`", span),
            ExprKind::Negate(of) => self.negate(of, expected, span),
            ExprKind::Not(of) => self.complement(of, expected, span),
            ExprKind::Borrow { mutable, of } => self.borrow(of, *mutable, expected),
            ExprKind::Binary(operator, left, right) => {
                self.binary(*operator, left, right, expected, span)
            }
            ExprKind::Assign(operator, left, right) => {
                self.assignment(*operator, left, right, span).map(|()| Value::unit(span))
            }
            ExprKind::Cast(of, ty) => self.cast(of, ty, span),
            ExprKind::Call(path, arguments) => self.call(path, arguments, expected, span),
            ExprKind::Method(path, arguments) => self.method(path, arguments, expected, span),
            ExprKind::Field(of, name) => {
                let value = self.expr(of, &Ty::Any)?;
                let index = self.field_named(&self.decided(&value.ty, of.span)?, name)?;
                Ok(self.field(value, index, span))
            }
            ExprKind::Index(base, index) => self.index(base, index, expected, span),
            ExprKind::Tuple(parts) => self.tuple(parts, expected, span),
            ExprKind::Array(elements) => self.array(elements, expected, span),
            ExprKind::Repeat(element, count) => self.repeat(element, count, expected, span),
            ExprKind::Struct { path, fields, base } => {
                self.struct_literal((path, fields, base.as_deref()), expected, span)
            }
            ExprKind::Block(block) => self.block_value(block, expected),
            ExprKind::If(condition, then, otherwise) => {
                self.conditional((condition, then, otherwise.as_deref()), expected, span)
            }
            ExprKind::Loop(source) => self.repetition(source, expected, span),
            ExprKind::Break(label, value) => {
                self.break_loop(label.as_ref(), value.as_deref(), span)
            }
            ExprKind::Continue(label) => self.continue_loop(label.as_ref(), span),
            ExprKind::Return(value) => self.return_value(value.as_deref(), span),
            ExprKind::Forall(name, range, body) => self.forall(name, range, body, span),
        }
    }

    fn tuple(&mut self, parts: &'a [Expr], expected: &Ty, span: Span) -> Res<Value> {
        let types = if let Ty::Tuple(types) = expected { &types[..] } else { &[] };
        let values = self.in_order(parts, |b, part, before| {
            b.expr(part, types.get(before.len()).unwrap_or(&Ty::Any))
        })?;
        let value = Value::tuple(values, span);
        value.ty.clone().bounded(span).map(|_| value)
    }

    /// One element of an array, whose type is not left to be an `int`.
    fn element(&mut self, expr: &'a Expr, expected: &Ty) -> Res<Value> {
        let value = self.expect(expr, expected)?;
        self.inference.lean(&value.ty, Undecided::Stored);
        let is_count = value.ty == Ty::Int && self.mode.contract;
        let value = if is_count { self.coerce(value, &Ty::Usize)? } else { value };
        self.storable(&Ty::array(value.ty.clone(), 1), expr.span)?;
        Ok(Value { borrow: None, ..value })
    }

    fn array(&mut self, elements: &'a [Expr], expected: &Ty, span: Span) -> Res<Value> {
        let mut element =
            if let Ty::Array(element, _) = expected { (**element).clone() } else { Ty::Any };
        if elements.is_empty() {
            element = self.wanted(&element, span);
        }
        let values = self.in_order(elements, |this, expr, _| {
            let value = this.element(expr, &element)?;
            element = value.ty.clone();
            Ok(value)
        })?;
        let ty = Ty::array(self.resolve(&element), elements.len() as u64).bounded(span)?;
        if ty.size() == Some(0) {
            return Ok(Value::new(ty, Form::Nothing, span));
        }
        let parts = values.into_iter().map(|value| self.bytes(value)).collect::<Res<_>>()?;
        Ok(Value::of(ty, make::join(parts, span)))
    }

    fn repeat(
        &mut self,
        element: &'a Expr,
        count: &'a Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let value = self.element(
            element,
            if let Ty::Array(element, _) = expected { element } else { &Ty::Any },
        )?;
        let ty = Ty::array(value.ty.clone(), self.constant_count(count)?).bounded(span)?;
        if ty.size() == Some(0) {
            return Ok(Value::new(ty, Form::Nothing, span));
        }
        Ok(Value::of(ty.clone(), make::repeat(self.bytes(value)?, ty.bits())))
    }
}
