//! Literals, unary operators and `as`.

use super::elements::constant_element;
use super::{Builder, Value};
use crate::failure::{Res, error, refuse};
use crate::inference::Undecided;
use crate::make;
use crate::syntax::ast::{self, ExprKind as Source, Operator};
use crate::types::{Length, Ty};
use cycloid_ir::*;
use dashu_int::IBig;
use dashu_int::ops::BitTest;

impl<'a> Builder<'_, 'a> {
    pub(super) fn integer(
        &mut self,
        number: IBig,
        suffix: &str,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let ty = if !suffix.is_empty() {
            let ty = Ty::primitive(suffix).filter(Ty::is_word);
            ty.ok_or_else(|| error(format!("unknown suffix `{suffix}`"), span, ""))?
        } else if expected.is_integer()
            || matches!(expected, Ty::Element(_))
            || matches!(expected, Ty::Vector(..) if expected.is_complete())
        {
            expected.clone()
        } else {
            let is_unbounded = self.mode.contract || number.bit_len() > 64;
            let kind = if is_unbounded { Undecided::Unbounded } else { Undecided::Number };
            self.inference.at((self.copy, span, 0), kind)
        };
        if !ty.is_complete() {
            return Ok(Value::placeholder(ty, span));
        }
        if ty == Ty::Int {
            return Ok(Value::literal(&ty, &number, span));
        }
        if let Ty::Element(field) = &ty {
            return Ok(constant_element(field, &number, span));
        }
        let (lane, (least, greatest)) = (ty.lane(), ty.lane().limits());
        if number < least || number > greatest {
            let failure = error(format!("this number does not fit in `{lane}`"), span, "")
                .note(format!("`{lane}` holds {least} to {greatest}"));
            return failure.help(format!("`{} as {lane}` wraps", self.text(span))).fail();
        }
        Ok(Value::of(
            ty.clone(),
            make::repeat(make::literal(number, lane.width(), span), ty.bits()),
        ))
    }

    /// An expression of whatever integer type it likes. A bare literal is an `int`.
    pub(super) fn any_integer(&mut self, expr: &'a ast::Expr) -> Res<Value> {
        let value = self.expr(expr, if is_bare_number(expr) { &Ty::Int } else { &Ty::Any })?;
        if value.ty.is_integer() || self.is_undecided(&value.ty) {
            return Ok(value);
        }
        error("mismatched types", expr.span, format!("expected an integer, found `{}`", value.ty))
            .fail()
    }

    pub(super) fn negate(&mut self, of: &'a ast::Expr, expected: &Ty, span: Span) -> Res<Value> {
        if let Source::Integer(number, suffix) = &of.kind {
            return self.integer(-number, suffix, expected, span);
        }
        let value = self.expr(of, expected)?;
        self.negated(value, span)
    }

    pub(super) fn negated(&mut self, value: Value, span: Span) -> Res<Value> {
        if self.is_undecided(&value.ty) {
            return Ok(value);
        }
        if !value.ty.is_integer() && !matches!(value.ty, Ty::Vector(..) | Ty::Element(_)) {
            return refuse(format!("cannot negate `{}`", value.ty), span);
        }
        if value.ty == Ty::Usize && !self.mode.contract {
            return error("cannot negate a `usize`", span, "it never wraps")
                .help("convert it first: `as u64`")
                .fail();
        }
        self.apply(Operator::Subtract, Value::literal(&value.ty, &IBig::ZERO, span), value, span)
    }

    pub(super) fn complement(
        &mut self,
        of: &'a ast::Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let is_index = self.mode.contract && *expected == Ty::Int;
        let value = self.expr(of, if is_index { &Ty::Usize } else { expected })?;
        let ty = value.ty.clone();
        if self.is_undecided(ty.lane()) || ty.size() == Some(0) {
            return Ok(value);
        }
        if ty == Ty::Int {
            return self.apply(
                Operator::Subtract,
                Value::literal(&ty, &IBig::NEG_ONE, span),
                value,
                span,
            );
        }
        if !ty.lane().is_word() && *ty.lane() != Ty::Bool {
            return refuse(format!("cannot apply `!` to `{ty}`"), span);
        }
        let bits = self.bits(value)?;
        if *ty.lane() == Ty::Bool && ty != Ty::Bool {
            // To C, a `bool` with any other bit set is not false.
            let ones = make::repeat(make::literal(1, Width::Bits(8), span), ty.bits());
            return Ok(Value::of(ty, make::binary(BinaryOp::Xor, 8, bits, ones, span)));
        }
        Ok(Value::of(ty, make::not(bits)))
    }

    pub(super) fn cast(&mut self, of: &'a ast::Expr, to: &'a ast::Type, span: Span) -> Res<Value> {
        let to = self.fixed_type(to)?.unlabelled();
        // Literals alone would be a `usize`, which may neither wrap nor depend on a secret.
        let expected = match to {
            _ if is_bare_number(of) => Ty::Int,
            Ty::Array(..) | Ty::Int if is_untyped(of) => Ty::Int,
            Ty::Word { bits, signed } if is_untyped(of) => Ty::Word { bits: bits.max(64), signed },
            _ => Ty::Any,
        };
        let value = self.expr(of, &expected)?;
        self.convert(value, to, span)
    }

    pub(super) fn convert(&mut self, value: Value, to: Ty, span: Span) -> Res<Value> {
        let from = self.resolve(&value.ty);
        if !from.is_complete() && from.size().is_some() || !to.is_complete() {
            return Ok(Value::placeholder(to, span));
        }
        let bits = match (&from, &to) {
            _ if from == to => return Ok(Value { borrow: None, ..value }),
            (Ty::Word { .. } | Ty::Usize | Ty::Bool, Ty::Int) => self.number(value)?,
            (Ty::Word { .. } | Ty::Usize | Ty::Bool, Ty::Word { .. } | Ty::Usize) => {
                make::resize(self.bits(value)?, to.bits(), from.is_signed())
            }
            (Ty::Int, Ty::Word { .. } | Ty::Usize) => make::wrap(self.bits(value)?, to.bits()),
            (Ty::Int, Ty::Array(word, Length::Fixed(1..))) if word.is_word() => {
                self.limbs(value, &to)?
            }
            (Ty::Vector(a, m), Ty::Vector(b, n)) if m == n => {
                if a.bits() == b.bits() {
                    return Ok(Value::of(to, self.bits(value)?));
                }
                let location = self.locate(value)?;
                let lanes =
                    (0..*m).map(|lane| location.element(make::word(lane.into(), span)).load(span));
                make::join(
                    lanes.map(|lane| make::resize(lane, b.bits(), a.is_signed())).collect(),
                    span,
                )
            }
            _ => {
                let failure =
                    error(format!("cannot convert `{from}` to `{to}` with `as`"), span, "");
                return match to {
                    Ty::Bool => failure.help("compare it: `… != 0`").fail(),
                    Ty::Element(_) => {
                        failure.help("`F::from(…)` takes a word, and `from_le(…)` bytes").fail()
                    }
                    _ if from.has_elements() => {
                        failure.help("`to_le(…)` gives an element's number, as bytes").fail()
                    }
                    _ if from.size() == to.size() => {
                        failure.help("`from_le(to_le(…))` keeps the bytes").fail()
                    }
                    _ => failure.fail(),
                };
            }
        };
        Ok(Value::of(to, bits))
    }

    /// An integer as a little-endian array, which it must fit.
    fn limbs(&mut self, value: Value, ty: &Ty) -> Res<Expr> {
        let (span, number) = (value.span, self.bits(value)?);
        let limbs = make::wrap(number.clone(), ty.bits());
        let fits = make::equal(make::to_integer(limbs.clone(), false), number);
        if make::small_value(&fits) == Some(0) {
            return refuse(format!("this number does not fit in `{ty}`"), span);
        }
        self.check(CheckKind::Range, fits, format!("{} fits in {ty}", self.text(span)), &[], span);
        Ok(limbs)
    }
}

pub fn is_bare_number(expr: &ast::Expr) -> bool {
    match &expr.kind {
        Source::Integer(_, suffix) => suffix.is_empty(),
        Source::Negate(of) => is_bare_number(of),
        _ => false,
    }
}

/// Whether nothing but bare literals could give it a type.
pub fn is_untyped(expr: &ast::Expr) -> bool {
    let ends_untyped = |block: &ast::Block| block.tail.as_deref().is_some_and(is_untyped);
    match &expr.kind {
        Source::Binary(Operator::ShiftLeft | Operator::ShiftRight, left, _) => is_untyped(left),
        // A power of literals is an `int` already.
        Source::Binary(Operator::Power, ..) => false,
        Source::Binary(operator, left, right) => {
            !operator.is_comparison() && is_untyped(left) && is_untyped(right)
        }
        Source::Not(of) => is_untyped(of),
        Source::Block(block) => ends_untyped(block),
        Source::If(_, then, Some(otherwise)) => ends_untyped(then) && is_untyped(otherwise),
        _ => is_bare_number(expr),
    }
}
