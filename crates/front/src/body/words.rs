//! Built-ins on words: rotations, bit counts, carries, and conversion to and from bytes.

use super::element_bytes::encoded_size;
use super::{Builder, Form, Location, Value};
use crate::failure::{Res, error, refuse};
use crate::make;
use crate::syntax::ast::{self, Operator};
use crate::types::{Length, Ty};
use cycloid_ir::*;
use std::rc::Rc;

impl<'a> Builder<'_, 'a> {
    pub(super) fn word_method(
        &mut self,
        name: &str,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let counts = matches!(name, "leading_zeros" | "trailing_zeros" | "count_ones");
        let value = self.expr(
            &arguments[0],
            if counts || *expected == Ty::Int { &Ty::Any } else { expected },
        )?;
        let (value, count) =
            self.then(value, |b| arguments.get(1).map(|count| b.any_integer(count)).transpose())?;
        let ty = self.resolve(&value.ty);
        if self.is_undecided(&ty) {
            return Ok(Value::placeholder(if counts { Ty::unsigned(32) } else { ty }, span));
        }
        let is_lane_wise = count.is_some() || name == "swap_bytes" || name == "reverse_bits";
        if !(ty.is_word() || is_lane_wise && matches!(ty, Ty::Vector(..))) {
            return refuse(format!("`{ty}` has no method `{name}`"), span);
        }
        let (lane, bits) = (ty.lane().bits(), self.bits(value)?);
        let bits = match (name, count) {
            (_, Some(count)) => {
                let op = if matches!(name, "rotl" | "rotate_left") {
                    ShiftOp::RotateLeft
                } else {
                    ShiftOp::RotateRight
                };
                make::shift(op, lane, bits, self.shift_count(count, None, span)?, span)
            }
            ("swap_bytes", _) => make::swap_bytes(lane, bits),
            ("abs", _) => {
                let (bits, zero) = (self.share(&ty, bits)?, make::literal(0, ty.width(), span));
                let negated = make::scalar(BinaryOp::Sub, zero.clone(), bits.clone());
                make::select(make::less(bits.clone(), zero, ty.is_signed()), negated, bits, span)
            }
            _ => {
                let word = Ty::unsigned(lane);
                let unsigned =
                    if ty.is_word() { word.clone() } else { ty.map(&mut |_| word.clone()) };
                let types = if counts { vec![&word] } else { vec![&unsigned, &word] };
                let value =
                    self.call_prelude(name, &types, vec![Value::of(unsigned.clone(), bits)], span)?;
                return if counts { Ok(value) } else { Ok(Value::of(ty, self.bits(value)?)) };
            }
        };
        Ok(Value::of(ty, bits))
    }

    pub(super) fn extreme(
        &mut self,
        is_min: bool,
        a: &'a ast::Expr,
        b: &'a ast::Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let (a, b) = self.both_sides(Operator::Less, a, b, expected)?;
        let ty = self.resolve(&a.ty);
        if self.is_undecided(&ty) {
            return Ok(Value::placeholder(ty, span));
        }
        if !ty.is_integer() {
            return refuse(format!("`min` and `max` take integers, not `{ty}`"), span);
        }
        let (mut a, mut b) = (self.bits(a)?, self.bits(b)?);
        let words = make::as_word(&a)
            .zip(make::as_word(&b))
            .filter(|_| ty == Ty::Int && self.mode.contract);
        let ty = if words.is_some() { Ty::Usize } else { ty };
        (a, b) = words.unwrap_or((a, b));
        let (a, b) = (self.share(&ty, a)?, self.share(&ty, b)?);
        let is_less = make::less(a.clone(), b.clone(), ty.is_signed());
        let (then, otherwise) = if is_min { (a, b) } else { (b, a) };
        Ok(Value::of(ty, make::select(is_less, then, otherwise, span)))
    }

    /// `addc`, `subb`, `mul_wide` and `clmul`, which give a word and more.
    pub(super) fn double_word(
        &mut self,
        name: &str,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let first = if let Ty::Tuple(parts) = expected {
            parts.first().unwrap_or(&Ty::Any)
        } else {
            &Ty::Any
        };
        let values = self.in_order(arguments, |this, argument, before| match before {
            [] => this.expr(argument, first),
            [(left, _)] => this.expect(argument, &left.ty),
            _ => this.expect(argument, &Ty::Bool),
        })?;
        let ty = self.resolve(&values[1].ty);
        let second = if values.len() == 3 { Ty::Bool } else { ty.clone() };
        if self.is_undecided(&ty) {
            return Ok(Value::placeholder(Ty::Tuple(Rc::new([ty, second])), span));
        }
        let Ty::Word { bits: bits @ ..=64, signed: false } = ty else {
            return error(
                format!("`{name}` takes unsigned words of at most 64 bits"),
                span,
                format!("these are `{ty}`"),
            )
            .fail();
        };
        let mut operands = Vec::new();
        for value in values {
            let (ty, operand) = (self.resolve(&value.ty), self.bits(value)?);
            operands.push(Box::new(self.share(&ty, operand)?));
        }
        let (left, right) = (operands.remove(0), operands.remove(0));
        let whole = match operands.pop() {
            Some(carry) => make::node(
                ExprKind::Carry { subtract: name == "subb", left, right, carry },
                Width::Bits(bits + 1),
                span,
            ),
            None if name == "mul_wide" => {
                make::node(ExprKind::WideProduct(left, right), Width::Bits(2 * bits), span)
            }
            None => {
                let values = vec![Value::of(ty.clone(), *left), Value::of(ty.clone(), *right)];
                return self.call_prelude("carryless_product", &[&ty], values, span);
            }
        };
        let high = make::slice(whole.clone(), bits, whole.bits() - bits);
        Ok(Value::tuple(
            vec![Value::of(ty, make::slice(whole, 0, bits)), Value::of(second, high)],
            span,
        ))
    }

    fn check_encodable(&self, ty: &Ty, span: Span) -> Res<()> {
        if ty.lane().is_word() {
            return Ok(());
        }
        error(format!("`{ty}` does not convert to or from bytes"), span, "")
            .note("words, vectors, elements and arrays of them do")
            .fail()
    }

    /// `to_le` and `to_be`.
    pub(super) fn encode(&mut self, expr: &'a ast::Expr, is_big: bool, span: Span) -> Res<Value> {
        let value = self.expr(expr, &Ty::Any)?;
        let ty = self.resolve(&value.ty);
        if self.is_undecided(ty.lane()) {
            return Ok(Value::placeholder(Ty::Any, span));
        }
        if let Ty::Element(field) = ty.lane() {
            return self.encode_elements(field, value, is_big, span);
        }
        self.check_encodable(&ty, expr.span)?;
        let bytes = match ty.size() {
            Some(size) => Ty::array(Ty::U8, size),
            None => {
                let size = make::to_integer(ty.size_at_run_time(span), false);
                Ty::Array(
                    Rc::new(Ty::U8),
                    Length::run_time(size, format!("{}.len()", self.text(span))),
                )
            }
        };
        self.reinterpret(value, bytes, if is_big { ty.lane().bits() } else { 8 }, span)
    }

    /// `from_le` and `from_be`.
    pub(super) fn decode(
        &mut self,
        expr: &'a ast::Expr,
        is_big: bool,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let value = self.expect(expr, &Ty::any_array(Ty::U8))?;
        let Some((_, length)) = value.ty.sequence().filter(|(_, length)| *length != Length::Any)
        else {
            return Ok(Value::placeholder(self.wanted(expected, span), span));
        };
        let ty = match (self.resolve(expected), &length) {
            (ty @ Ty::Array(_, Length::RunTime(_)), Length::RunTime(_))
                if !self.is_undecided(ty.lane()) =>
            {
                ty
            }
            (Ty::Array(element, Length::Any | Length::RunTime(_)), _)
                if element.is_complete() && element.bits() > 0 =>
            {
                let size = match (element.size().unwrap_or(1), element.lane()) {
                    (size, one @ Ty::Element(field)) => {
                        let lanes = u64::from(field.lanes.unwrap_or(1));
                        size / one.size().unwrap_or(1) * lanes * encoded_size(field)
                    }
                    (size, _) => size,
                };
                let count =
                    make::integer(IntegerOp::Div, length.count(span), make::int(size, span));
                let text = format!("{length} / {size}");
                let length =
                    make::small_value(&count).map_or(Length::run_time(count, text), Length::Fixed);
                Ty::Array(element, length)
            }
            _ => self.wanted(expected, span),
        };
        if self.is_undecided(ty.lane()) {
            return Ok(Value::placeholder(ty, span));
        }
        if let Ty::Element(field) = ty.lane() {
            return self.decode_elements((field, &ty), value, is_big, span);
        }
        self.check_encodable(&ty, span)?;
        let needed = match ty.size() {
            Some(size) => Length::Fixed(size),
            None => Length::run_time(self.exact_size(&ty, span), format!("the size of {ty}")),
        };
        let value = self.coerce(value, &Ty::Array(Rc::new(Ty::U8), needed));
        let value =
            value.map_err(|failure| failure.note(format!("the bytes are read as `{ty}`")))?;
        let lane = if is_big { ty.lane().bits() } else { 8 };
        self.reinterpret(value, ty, lane, span)
    }

    /// The size in bytes, as an integer, of a type whose lengths may be anything.
    fn exact_size(&mut self, ty: &Ty, span: Span) -> Expr {
        let (None, Some((element, length))) = (ty.size(), ty.sequence()) else {
            return make::int(ty.size().unwrap_or(0), span);
        };
        if make::as_word(&length.count(span)).is_none() {
            self.check_length_fits(&length, span);
        }
        make::integer(IntegerOp::Mul, length.count(span), self.exact_size(element, span))
    }

    /// The same bytes as another type, reversed within each lane.
    fn reinterpret(&mut self, value: Value, ty: Ty, lane: u32, span: Span) -> Res<Value> {
        match ty.size() {
            Some(0) => Ok(Value::new(ty, Form::Nothing, span)),
            Some(_) => Ok(Value::of(ty, make::swap_bytes(lane, self.bits(value)?))),
            None if lane == 8 => {
                let location = self.locate(value)?;
                let ty = if location.ty.lower().is_public() { Ty::Public(Rc::new(ty)) } else { ty };
                Ok(Value::at(Location { ty, is_mutable: false, is_fresh: false, ..location }, span))
            }
            None => error("a big-endian conversion needs a constant length", span, "")
                .help("convert one word at a time, in a loop")
                .fail(),
        }
    }
}
