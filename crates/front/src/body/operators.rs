//! Binary operators, and the checks that they need.

use super::numbers::is_bare_number;
use super::{Builder, Value};
use crate::failure::{Res, error, refuse};
use crate::inference::Undecided;
use crate::inspect::bounds;
use crate::make::{self, integer, to_integer};
use crate::syntax::ast::{self, Operator, Operator::*};
use crate::types::Ty;
use cycloid_ir::{BinaryOp, CheckKind, Expr, IntegerOp, ShiftOp, Span, Width};
use dashu_int::IBig;
use dashu_int::ops::BitTest;

fn integer_operation(operator: Operator) -> Option<IntegerOp> {
    match operator {
        Add => Some(IntegerOp::Add),
        Subtract => Some(IntegerOp::Sub),
        Multiply => Some(IntegerOp::Mul),
        Divide => Some(IntegerOp::Div),
        Remainder => Some(IntegerOp::Rem),
        _ => None,
    }
}

fn bitwise_operation(operator: Operator) -> BinaryOp {
    match operator {
        BitAnd | And => BinaryOp::And,
        BitXor => BinaryOp::Xor,
        _ => BinaryOp::Or,
    }
}

fn unsupported<T>(operator: Operator, ty: &Ty, span: Span) -> Res<T> {
    refuse(format!("cannot apply `{}` to `{ty}`", operator.symbol()), span)
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        match operator {
            And | Or | Implies => self.short_circuit(operator, left, right, span),
            Power => self.power(left, right, expected, span),
            _ => {
                let expected = if operator.is_comparison() { &Ty::Any } else { expected };
                let (left, right) = self.both_sides(operator, left, right, expected)?;
                self.apply(operator, left, right, span)
            }
        }
    }

    pub(super) fn right_expectation(&self, operator: Operator, left: &Ty) -> Ty {
        match (operator, left) {
            (ShiftLeft | ShiftRight, _) | (_, Ty::Never) => Ty::Any,
            (_, Ty::Usize) if self.mode.contract && !operator.is_bitwise() => Ty::Int,
            _ => left.clone(),
        }
    }

    pub(super) fn both_sides(
        &mut self,
        operator: Operator,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        expected: &Ty,
    ) -> Res<(Value, Value)> {
        let left = Value { borrow: None, ..self.expr(left, expected)? };
        if matches!(operator, ShiftLeft | ShiftRight) {
            return self.then(left, |this| this.any_integer(right));
        }
        let expected = self.right_expectation(operator, &left.ty);
        let (left, right) = self.then(left, |this| this.expr(right, &expected))?;
        self.agree(left, right)
    }

    fn short_circuit(
        &mut self,
        operator: Operator,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<Value> {
        let first = self.expect_bits(left, &Ty::Bool)?;
        // What the left side is when the right side decides, and what the whole is otherwise.
        let (goes_on, otherwise) = (operator != Or, operator != And);
        let otherwise = Value::of(Ty::Bool, make::truth(otherwise, span));
        match make::small_value(&first) {
            Some(known) if (known == 1) == goes_on => return self.expect(right, &Ty::Bool),
            Some(_) => return Ok(otherwise),
            None => {}
        }
        let (setup, second) = self.capture(|this| this.expect_bits(right, &Ty::Bool))?;
        if setup.is_empty() {
            let first = if operator == Implies { make::not(first) } else { first };
            return Ok(Value::of(
                Ty::Bool,
                make::binary(bitwise_operation(operator), 1, first, second, span),
            ));
        }
        let (decides, skips) = ((setup, Value::of(Ty::Bool, second)), (Vec::new(), otherwise));
        if goes_on {
            self.branch(first, decides, skips, span)
        } else {
            self.branch(first, skips, decides, span)
        }
    }

    /// Any operator that evaluates both of its operands once.
    pub(super) fn apply(
        &mut self,
        operator: Operator,
        left: Value,
        right: Value,
        span: Span,
    ) -> Res<Value> {
        if matches!(operator, ShiftLeft | ShiftRight) {
            return self.shift(operator, left, right, span);
        }
        let (mut left, mut right) = self.agree(left, right)?;
        if self.mode.contract && left.ty == Ty::Usize && integer_operation(operator).is_some() {
            (left, right) = (self.coerce(left, &Ty::Int)?, self.coerce(right, &Ty::Int)?);
        }
        let ty = self.resolve(&left.ty);
        if ty.contains(&|part| matches!(part, Ty::Variable(_) | Ty::Any)) {
            return Ok(Value::placeholder(
                if operator.is_comparison() { Ty::Bool } else { ty },
                span,
            ));
        }
        match integer_operation(operator) {
            Some(op) => self.arithmetic(operator, op, left, right, span),
            None if operator.is_comparison() => {
                Ok(Value::of(Ty::Bool, self.compare(operator, left, right, span)?))
            }
            None if !operator.is_bitwise() => unsupported(operator, &ty, span),
            None if ty == Ty::Int => self.integer_bitwise(operator, left, right, span),
            None if !ty.lane().is_word() && *ty.lane() != Ty::Bool => {
                unsupported(operator, &ty, span)
            }
            None if ty.size().is_none() => {
                self.combine(bitwise_operation(operator), left, right, span)
            }
            None if ty.size() == Some(0) => Ok(left),
            None => {
                let lane = if ty == Ty::Bool { 1 } else { ty.lane().bits() };
                let (a, b) = (self.bits(left)?, self.bits(right)?);
                Ok(Value::of(ty, make::binary(bitwise_operation(operator), lane, a, b, span)))
            }
        }
    }

    fn compare(&mut self, operator: Operator, left: Value, right: Value, span: Span) -> Res<Expr> {
        let (ty, signed) = (left.ty.clone(), left.ty.is_signed());
        if matches!(operator, Equal | NotEqual) {
            let equal = Expr { span, ..self.equal(left, right, span)? };
            return Ok(if operator == Equal { equal } else { make::not(equal) });
        }
        if !ty.is_integer() {
            return unsupported(operator, &ty, span);
        }
        let (a, b) = (self.bits(left)?, self.bits(right)?);
        Ok(match operator {
            Less => make::less(a, b, signed),
            Greater => make::less(b, a, signed),
            LessOrEqual => make::at_most(a, b, signed),
            _ => make::at_most(b, a, signed),
        })
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        op: IntegerOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Res<Value> {
        let (ty, divides) = (left.ty.clone(), matches!(operator, Divide | Remainder));
        if let (Ty::Element(field), false) = (&ty, operator == Remainder) {
            return self.field_arithmetic(field, operator, (left, right), span);
        }
        if !ty.is_integer() && (divides || !matches!(ty, Ty::Vector(..))) {
            return unsupported(operator, &ty, span);
        }
        let spans = (left.span, right.span);
        let (mut a, mut b) = (self.bits(left)?, self.bits(right)?);
        if divides {
            b = self.share(&ty, b)?;
            let holds = make::not(make::equal(b.clone(), make::literal(0, b.width, span)));
            let text = format!("{} != 0", self.text(spans.1));
            self.check(CheckKind::Divisor, holds, text, &[("the divisor", &b)], span);
        } else if ty == Ty::Usize {
            (a, b) = (self.share(&ty, a)?, self.share(&ty, b)?);
            let (holds, text) = if operator == Subtract {
                (
                    make::at_most(b.clone(), a.clone(), false),
                    format!("{} >= {}", self.text(spans.0), self.text(spans.1)),
                )
            } else {
                let exact = integer(op, to_integer(a.clone(), false), to_integer(b.clone(), false));
                (fits_usize(exact), format!("{} <= usize::MAX", self.text(span)))
            };
            self.check(
                CheckKind::Wrap,
                holds,
                text,
                &[("the left side", &a), ("the right side", &b)],
                span,
            );
        }
        let signed = ty.is_signed();
        let bits = match op {
            _ if ty == Ty::Int => integer(op, a, b),
            _ if divides && ty.bits() == 128 => return self.divide_wide(op, ty, a, b, span),
            IntegerOp::Div => make::scalar(BinaryOp::Div { signed }, a, b),
            IntegerOp::Rem => make::scalar(BinaryOp::Rem { signed }, a, b),
            _ => make::binary(make::word_operation(op), ty.lane().bits(), a, b, span),
        };
        Ok(Value::of(ty, bits))
    }

    fn divide_wide(&mut self, op: IntegerOp, ty: Ty, a: Expr, b: Expr, span: Span) -> Res<Value> {
        if let (Some(x), Some(y)) =
            (make::value_of(&a), make::value_of(&b).filter(|y| !y.is_zero()))
            && !ty.is_signed()
        {
            return Ok(Value::literal(
                &ty,
                &if op == IntegerOp::Div { x / y } else { x % y },
                span,
            ));
        }
        if let Some(divisor) = make::value_of(&b).filter(|_| !ty.is_signed())
            && let Some(count) = exact_logarithm(divisor)
        {
            let (operator, by) = match op {
                IntegerOp::Div => (ShiftRight, count.into()),
                _ => (BitAnd, divisor - IBig::ONE),
            };
            let by = Value::literal(&ty, &by, span);
            return self.apply(operator, Value::of(ty, a), by, span);
        }
        let name = if ty.is_signed() { "divide_i128" } else { "divide_u128" };
        let both =
            self.call_prelude(name, &[], vec![Value::of(ty.clone(), a), Value::of(ty, b)], span)?;
        Ok(self.field(both, usize::from(op == IntegerOp::Rem), span))
    }

    /// Constants, masks of low bits, and in contracts whatever fits a `usize`.
    fn integer_bitwise(
        &mut self,
        operator: Operator,
        left: Value,
        right: Value,
        span: Span,
    ) -> Res<Value> {
        let is_word = |value: &Value| matches!(&value.form, super::Form::Bits(bits) if make::as_word(bits).is_some());
        let modulus = right.as_literal().map(|mask| mask + IBig::ONE);
        let modulus = modulus.filter(|modulus| exact_logarithm(modulus).is_some());
        let number = match (left.as_literal(), right.as_literal(), operator, modulus) {
            (Some(a), Some(b), BitAnd, _) => make::int(a & b, span),
            (Some(a), Some(b), BitOr, _) => make::int(a | b, span),
            (Some(a), Some(b), ..) => make::int(a ^ b, span),
            (.., BitAnd, Some(modulus)) if !(is_word(&left) && is_word(&right)) => {
                integer(IntegerOp::Rem, self.bits(left)?, make::int(modulus, span))
            }
            _ if self.mode.contract => {
                let (left, right) =
                    (self.coerce(left, &Ty::Usize)?, self.coerce(right, &Ty::Usize)?);
                return self.apply(operator, left, right, span);
            }
            _ => {
                return error(
                    format!("`{}` on `int` takes constants", operator.symbol()),
                    span,
                    "",
                )
                .note("`&` also takes a mask of low bits, such as `x & 0xff`")
                .fail();
            }
        };
        Ok(Value::of(Ty::Int, number))
    }

    fn shift(&mut self, operator: Operator, value: Value, count: Value, span: Span) -> Res<Value> {
        let ty = self.resolve(&value.ty);
        if self.is_undecided(&ty) {
            return Ok(Value::placeholder(ty, span));
        }
        if ty == Ty::Int || (ty == Ty::Usize && self.mode.contract && operator == ShiftLeft) {
            let scale = integer(IntegerOp::Pow, make::int(2, span), self.exponent(count)?);
            let op = if operator == ShiftLeft { IntegerOp::Mul } else { IntegerOp::Div };
            return Ok(Value::of(Ty::Int, integer(op, self.number(value)?, scale)));
        }
        if !ty.is_word() && !matches!(ty, Ty::Vector(..)) {
            return unsupported(operator, &ty, span);
        }
        let (lane, mut bits) = (ty.lane().bits(), self.bits(value)?);
        let count = self.shift_count(count, Some(lane), span)?;
        if ty == Ty::Usize && operator == ShiftLeft {
            bits = self.share(&ty, bits)?;
            let room = make::shift(
                ShiftOp::Right { signed: false },
                64,
                make::word(u64::MAX, span),
                count.clone(),
                span,
            );
            let (holds, text) = (
                make::at_most(bits.clone(), room, false),
                format!("{} <= usize::MAX", self.text(span)),
            );
            self.check(
                CheckKind::Wrap,
                holds,
                text,
                &[("the value", &bits), ("the count", &count)],
                span,
            );
        }
        let op = if operator == ShiftLeft {
            ShiftOp::Left
        } else {
            ShiftOp::Right { signed: ty.is_signed() }
        };
        Ok(Value::of(ty, make::shift(op, lane, bits, count, span)))
    }

    /// A count as a word of at most 64 bits, checked to be below the limit if there is one.
    pub(super) fn shift_count(
        &mut self,
        count: Value,
        limit: Option<u32>,
        span: Span,
    ) -> Res<Expr> {
        let (ty, at) = (self.resolve(&count.ty), count.span);
        if !ty.is_integer() && !self.is_undecided(&ty) {
            return error(
                "mismatched types",
                at,
                format!("expected one integer as the count, found `{ty}`"),
            )
            .fail();
        }
        let bits = self.bits(count)?;
        let bits = self.share(&ty, bits)?;
        if let Some(limit) = limit {
            let number = to_integer(bits.clone(), ty.is_signed());
            let below = make::less(bits.clone(), make::literal(limit, bits.width, at), false);
            // As a word, a negative count is a large one.
            let may_be_negative =
                bits.width == Width::Int && bounds(&number).is_none_or(|(low, _)| low < IBig::ZERO);
            let natural = || make::at_most(make::int(0, at), bits.clone(), true);
            let holds =
                if may_be_negative { make::scalar(BinaryOp::And, natural(), below) } else { below };
            let text = format!("{} < {limit}", self.text(at));
            self.check(CheckKind::ShiftCount, holds, text, &[("the count", &number)], span);
        }
        Ok(match bits.width {
            Width::Int => make::wrap(bits, 64),
            Width::Bits(width) => make::resize(bits, width.min(64), false),
        })
    }

    fn exponent(&mut self, value: Value) -> Res<Expr> {
        let (span, number) = (value.span, self.number(value)?);
        self.check_not_negative(&number, "the exponent", span);
        Ok(number)
    }

    pub(super) fn power(
        &mut self,
        base: &'a ast::Expr,
        exponent: &'a ast::Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let value = self.expr(base, expected)?;
        if is_bare_number(base) {
            self.inference.lean(&value.ty, Undecided::Unbounded);
        }
        let ty = self.resolve(&value.ty);
        if self.is_undecided(&ty) {
            return self.any_integer(exponent).map(|_| Value::placeholder(ty, span));
        }
        if ty == Ty::Int || (ty == Ty::Usize && self.mode.contract) {
            let (value, exponent) = self.then(value, |this| this.any_integer(exponent))?;
            let (base, exponent) = (self.number(value)?, self.exponent(exponent)?);
            return Ok(Value::of(Ty::Int, integer(IntegerOp::Pow, base, exponent)));
        }
        if let Ty::Element(field) = &ty {
            return self.field_power(field, value, exponent, span);
        }
        if !ty.is_word() && !matches!(ty, Ty::Vector(..)) {
            return unsupported(Power, &ty, span);
        }
        let count = self.evaluate(exponent.span, |this| {
            let count = this.any_integer(exponent)?;
            Ok(Value::of(Ty::Int, this.exponent(count)?))
        })?;
        let count = count.as_literal().cloned().unwrap_or_default();
        self.world.spend(count.bit_len() as u64, span)?;
        let base = self.bits(value)?;
        let base = Value::of(ty.clone(), self.share(&ty, base)?);
        let mut power =
            if count.is_zero() { self.integer(IBig::ONE, "", &ty, span)? } else { base.clone() };
        for bit in (0..count.bit_len().saturating_sub(1)).rev() {
            let bits = self.bits(power)?;
            let root = Value::of(ty.clone(), self.share(&ty, bits)?);
            power = self.apply(Multiply, root.clone(), root, span)?;
            if count.bit(bit) {
                power = self.apply(Multiply, power, base.clone(), span)?;
            }
        }
        Ok(power)
    }
}

fn fits_usize(number: Expr) -> Expr {
    let span = number.span;
    match bounds(&number) {
        Some((_, high)) if high <= u64::MAX.into() => make::truth(true, span),
        _ => make::at_most(number, make::int(u64::MAX, span), true),
    }
}

/// Which power of two this is, if it is one.
fn exact_logarithm(number: &IBig) -> Option<usize> {
    number.trailing_zeros().filter(|zeros| *number == IBig::ONE << *zeros)
}
