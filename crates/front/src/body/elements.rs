//! Arithmetic on elements of fields, and comparing them.
//!
//! Compiled code may store any representative of an element, so its limbs are only ever moved, or
//! given to a field operation. Whatever looks at an element reduces it first.

use super::numbers::is_untyped;
use super::{Builder, Location, Value};
use crate::failure::{Res, error, refuse};
use crate::inspect::bounds;
use crate::make;
use crate::syntax::ast::{self, Operator};
use crate::types::{Length, Ty};
use cycloid_ir::*;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use std::sync::Arc;

const MAX_EXPONENT_BITS: usize = 4096;
/// Code compares longer arrays in a loop.
const MAX_COMPARED_IN_LINE: u64 = 16;

pub type Field = Arc<FieldType>;

pub fn operate(field: &Field, op: FieldOp, operands: Vec<Expr>, span: Span) -> Expr {
    let width = Width::Bits(field.result_bits(&op));
    make::node(ExprKind::Field { op, field: field.clone(), operands }, width, span)
}

pub fn element(field: &Field, op: FieldOp, operands: Vec<Expr>, span: Span) -> Value {
    Value::of(Ty::Element(field.clone()), operate(field, op, operands, span))
}

pub fn constant_element(field: &Field, number: &IBig, span: Span) -> Value {
    let mut stored =
        field.evaluate(&FieldOp::FromNumber, &[field.in_each_lane(&number.unsigned_abs())]);
    if number.sign() == Sign::Negative {
        stored = field.evaluate(&FieldOp::Sub, &[UBig::ZERO, stored]);
    }
    Value::literal(&Ty::Element(field.clone()), &stored.into(), span)
}

/// The fields of a struct or a tuple, or the elements of an array of fixed length.
pub fn parts_of(location: &Location, span: Span) -> Vec<Value> {
    let parts = match (location.ty.sequence(), location.ty.fields().unwrap_or_default()) {
        (Some((_, Length::Fixed(count))), _) => {
            Vec::from_iter((0..count).map(|index| location.element(make::word(index, span))))
        }
        (_, all) => all.iter().map(|x| location.part(make::word(x.offset, span), &x.ty)).collect(),
    };
    parts.into_iter().map(|part| Value::at(part, span)).collect()
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn field_arithmetic(
        &mut self,
        field: &Field,
        operator: Operator,
        (left, mut right): (Value, Value),
        span: Span,
    ) -> Res<Value> {
        if operator == Operator::Divide {
            right = self.inverse(field, right, span)?;
            if left.as_literal() == constant_element(field, &IBig::ONE, span).as_literal() {
                return Ok(right);
            }
        }
        let op = match operator {
            Operator::Add => FieldOp::Add,
            Operator::Subtract => FieldOp::Sub,
            _ => FieldOp::Mul,
        };
        Ok(element(field, op, vec![self.bits(left)?, self.bits(right)?], span))
    }

    pub(super) fn field_power(
        &mut self,
        field: &Field,
        mut base: Value,
        exponent: &'a ast::Expr,
        span: Span,
    ) -> Res<Value> {
        let count = self.constant_integer(exponent)?;
        if count.bit_len() > MAX_EXPONENT_BITS {
            let message = format!("an exponent has at most {MAX_EXPONENT_BITS} bits");
            return refuse(message, exponent.span);
        }
        self.world.spend(count.bit_len() as u64, span)?;
        if count.sign() == Sign::Negative {
            base = self.inverse(field, base, span)?;
        }
        Ok(match count.unsigned_abs() {
            count if count.is_zero() => constant_element(field, &IBig::ONE, span),
            count if count.is_one() => Value { borrow: None, ..base },
            count => element(field, FieldOp::Pow(count), vec![self.bits(base)?], span),
        })
    }

    pub(super) fn inverse(&mut self, field: &Field, value: Value, span: Span) -> Res<Value> {
        if field.lanes.is_some() {
            return self.inverse_of_each(field, value, span);
        }
        let (ty, stored) = (Ty::Element(field.clone()), self.bits(value)?);
        let is_constant = make::value_of(&stored).is_some();
        let name = match (field.ring.binary, field.is_field) {
            (true, _) => "invert_polynomial",
            (false, true) if is_constant => "invert_constant",
            (false, true) => "invert",
            (false, false) => "invert_by_gcd",
        };
        let call =
            |b: &mut Self| b.call_prelude(name, &[&ty], vec![Value::of(ty.clone(), stored)], span);
        if is_constant { self.evaluate(span, call) } else { call(self) }
    }

    /// `inv` and `sqrt`.
    pub(super) fn field_method(
        &mut self,
        name: &str,
        receiver: &'a ast::Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let is_root = name == "sqrt";
        let value = self.expr(receiver, if is_root { &Ty::Any } else { expected })?;
        match self.resolve(&value.ty) {
            ty if self.is_undecided(&ty) => {
                let result = if is_root { Ty::Tuple([ty, Ty::Bool].into()) } else { ty };
                Ok(Value::placeholder(result, span))
            }
            Ty::Element(field) if !is_root => self.inverse(&field, value, span),
            ref ty @ Ty::Element(ref field)
                if field.is_field && !field.ring.binary && field.lanes.is_none() =>
            {
                self.call_prelude("square_root", &[ty], vec![Value { borrow: None, ..value }], span)
            }
            ty => {
                let owners = if is_root { "`GF(p)`" } else { "`GF`, `Mod` and `GF2`" };
                error(format!("`{ty}` has no method `{name}`"), span, "")
                    .note(format!("it is for elements of {owners}"))
                    .fail()
            }
        }
    }

    /// `F::from(expr)`
    pub(super) fn element_from(
        &mut self,
        field: &Field,
        expr: &'a ast::Expr,
        span: Span,
    ) -> Res<Value> {
        let own = Ty::Element(field.clone());
        let expected = match expr.kind {
            ast::ExprKind::If(..) if is_untyped(expr) => &own,
            _ if is_untyped(expr) => &Ty::Int,
            _ => &Ty::Any,
        };
        let value = Value { borrow: None, ..self.expr(expr, expected)? };
        let from = |bits| operate(field, FieldOp::FromNumber, vec![bits], span);
        match self.resolve(&value.ty) {
            ty if self.is_undecided(&ty) => Ok(Value::placeholder(own, span)),
            ty if ty == own => Ok(value),
            Ty::Int => self.number(value).and_then(|number| element_of_int(field, number, span)),
            ty @ Ty::Word { bits, signed: true } if !field.ring.binary => {
                let word = self.bits(value).and_then(|word| self.share(&ty, word))?;
                let sign = make::resize(make::slice(word.clone(), bits - 1, 1), 8, false);
                let excess = make::join(vec![make::literal(0, word.width, span), sign], span);
                Ok(element(field, FieldOp::Sub, vec![from(word), from(excess)], span))
            }
            Ty::Word { signed: false, .. } | Ty::Usize | Ty::Bool => {
                Ok(Value::of(own, from(self.bytes(value)?)))
            }
            ty => {
                let takes = if field.ring.binary { "an unsigned word" } else { "a word" };
                error(format!("cannot make `{own}` from `{ty}`"), expr.span, "")
                    .note(format!("`from` takes {takes} or a constant; `from_le` takes bytes"))
                    .fail()
            }
        }
    }

    /// Whether two values of one type of fixed size, which holds elements, are equal.
    pub(super) fn equal_by_parts(&mut self, left: Value, right: Value, span: Span) -> Res<Expr> {
        if let Ty::Element(_) = left.ty {
            return Ok(make::equal(self.reduced(left)?, self.reduced(right)?));
        }
        let (left, right) = (self.locate(left)?, self.locate(right)?);
        if let Some((entry, Length::Fixed(count))) = left.ty.unlabelled().sequence()
            && count > MAX_COMPARED_IN_LINE
            && !self.mode.contract
        {
            let places = [&left, &right];
            let answer = self.over_each("equal", &places, 0, entry, make::word(count, span))?;
            return self.bits(answer);
        }
        let mut pairs = parts_of(&left, span).into_iter().zip(parts_of(&right, span));
        pairs.try_fold(make::truth(true, span), |all, (a, b)| {
            self.world.spend(1, span)?;
            Ok(make::scalar(BinaryOp::And, all, self.equal(a, b, span)?))
        })
    }

    /// The bytes of a value, with each element in it stored in the one way that tells no more.
    pub(super) fn reduced(&mut self, value: Value) -> Res<Expr> {
        let (ty, span) = (self.resolve(&value.ty), value.span);
        self.world.spend(1, span)?;
        if let Ty::Element(field) = &ty {
            return Ok(operate(field, FieldOp::Reduce, vec![self.bits(value)?], span));
        }
        if !ty.has_elements() || ty.size().is_none() {
            return self.bytes(value);
        }
        let mut parts = parts_of(&self.locate(value)?, span);
        for part in parts.iter_mut().filter(|part| part.ty.has_elements() && part.ty.bits() > 0) {
            *part = Value::of(part.ty.clone(), self.reduced(part.clone())?);
        }
        if ty.sequence().is_none() {
            return self.pack(&ty, parts, span);
        }
        Ok(make::join(parts.into_iter().map(|part| self.bytes(part)).collect::<Res<_>>()?, span))
    }
}

fn element_of_int(field: &Field, number: Expr, span: Span) -> Res<Value> {
    let (least, greatest) = bounds(&number).unzip();
    let is_natural = least.is_some_and(|least| least >= IBig::ZERO);
    let bits = match (make::value_of(&number), greatest) {
        (Some(number), _) => return Ok(constant_element(field, number, span)),
        (_, Some(greatest)) if is_natural => make::wrap(number, greatest.bit_len().max(1) as u32),
        _ if field.ring.binary => {
            return error("this `int` is not a constant, and has no plain bounds", span, "")
                .help("convert it to a word first")
                .fail();
        }
        _ => {
            let modulus = make::int(field.ring.modulus.clone(), span);
            make::wrap(make::integer(IntegerOp::Rem, number, modulus), 64 * field.limbs())
        }
    };
    Ok(element(field, FieldOp::FromNumber, vec![bits], span))
}
