//! Making and rearranging vectors, and named instructions.

use super::element_vectors::{from_lanes, lane_of, shuffled};
use super::elements::element;
use super::numbers::is_bare_number;
use super::{Builder, Value};
use crate::failure::{Res, error, refuse};
use crate::inference::Undecided;
use crate::make;
use crate::syntax::ast;
use crate::types::{Length, Ty};
use crate::world::Need;
use cycloid_ir::*;
use cycloid_isa::{NamedOperand, Shape, named_with_result};
use std::sync::Arc;

impl<'a> Builder<'_, 'a> {
    /// The vector type that is wanted here, unless it is not known yet.
    fn wanted_vector(&mut self, expected: &Ty, span: Span) -> Res<Result<Ty, Value>> {
        match self.wanted(expected, span) {
            ty if self.is_undecided(&ty) || !ty.is_complete() => {
                Ok(Err(Value::placeholder(ty, span)))
            }
            ty @ Ty::Vector(..) => Ok(Ok(ty)),
            ty => {
                error("mismatched types", span, format!("expected `{ty}`, found a vector")).fail()
            }
        }
    }

    pub(super) fn splat(&mut self, lane: &'a ast::Expr, expected: &Ty, span: Span) -> Res<Value> {
        if let Some((field, count)) = self.wanted(expected, span).element_lanes() {
            let lane = self.expect_bits(lane, &lane_of(field))?;
            return Ok(from_lanes(field, lane, &vec![0; count as usize], span));
        }
        match self.wanted_vector(expected, span)? {
            Ok(ty) => Ok(Value::of(
                ty.clone(),
                make::repeat(self.expect_bits(lane, ty.lane())?, ty.bits()),
            )),
            Err(placeholder) => Ok(placeholder),
        }
    }

    pub(super) fn iota(&mut self, expected: &Ty, span: Span) -> Res<Value> {
        if let Some((field, count)) = self.wanted(expected, span).element_lanes() {
            let numbers =
                make::join((0..count).map(|x| make::word(x.into(), span)).collect(), span);
            return Ok(element(field, FieldOp::FromNumber, vec![numbers], span));
        }
        Ok(self.wanted_vector(expected, span)?.map_or_else(
            |placeholder| placeholder,
            |ty| {
                let lanes = (0..ty.bits() / ty.lane().bits())
                    .map(|at| make::literal(at, ty.lane().width(), span));
                Value::of(ty.clone(), make::join(lanes.collect(), span))
            },
        ))
    }

    pub(super) fn shuffle(
        &mut self,
        vectors: &'a [ast::Expr],
        pattern: &'a ast::Expr,
        span: Span,
    ) -> Res<Value> {
        let values = self.in_order(vectors, |this, vector, before| match before.first() {
            Some((first, _)) => this.expect(vector, &first.ty),
            None => this.expr(vector, &Ty::Any),
        })?;
        let ty = self.resolve(&values[0].ty);
        let (lane, each) = match &ty {
            Ty::Vector(lane, count) => ((**lane).clone(), *count),
            _ if let Some((field, count)) = ty.element_lanes() => (lane_of(field), count),
            _ if self.is_undecided(&ty) => return Ok(Value::placeholder(ty, span)),
            _ => {
                return error(
                    format!("cannot shuffle `{ty}`"),
                    values[0].span,
                    "expected a vector",
                )
                .fail();
            }
        };
        let (indices, count) = (self.lane_numbers(pattern)?, u64::from(each) * values.len() as u64);
        if let Some(wrong) = indices.iter().find(|index| **index >= count) {
            return error(
                format!("there is no lane {wrong}"),
                pattern.span,
                format!("the lanes are 0 to {}", count - 1),
            )
            .fail();
        }
        let result = self.vector_of(&lane, indices.len() as u64, pattern.span)?;
        let parts = values.into_iter().map(|value| self.bits(value)).collect::<Res<_>>()?;
        let (all, indices) =
            (make::join(parts, span), Vec::from_iter(indices.iter().map(|x| *x as u32)));
        Ok(Value::of(
            result,
            match &ty {
                Ty::Element(field) => shuffled(field, each, all, &indices),
                _ => make::shuffle(lane.bits(), all, indices, span),
            },
        ))
    }

    /// A constant array of any words.
    fn lane_numbers(&mut self, pattern: &'a ast::Expr) -> Res<Vec<u64>> {
        let is_plain =
            matches!(&pattern.kind, ast::ExprKind::Array(all) if all.iter().all(is_bare_number));
        let value =
            self.constant(pattern, &Ty::any_array(if is_plain { Ty::Usize } else { Ty::Any }))?;
        let (Some((element, _)), Some(bits)) =
            (value.ty.sequence().filter(|(ty, _)| ty.is_word()), value.as_literal())
        else {
            return error(
                "expected an array of lane numbers",
                pattern.span,
                format!("this is `{}`", value.ty),
            )
            .fail();
        };
        let bytes = make::to_bytes(bits, value.ty.size().unwrap_or(0));
        let number = |bytes: &[u8]| {
            make::small_value(&make::from_bytes(bytes, pattern.span)).unwrap_or(u64::MAX)
        };
        Ok(bytes.chunks(element.bits() as usize / 8).map(number).collect())
    }

    pub(super) fn transpose(&mut self, matrix: &'a ast::Expr, span: Span) -> Res<Value> {
        let value = self.expr(matrix, &Ty::Any)?;
        let ty = self.resolve(&value.ty);
        if self.is_undecided(ty.lane()) {
            return Ok(Value::placeholder(Ty::Any, span));
        }
        let row =
            ty.sequence().and_then(|(row, _)| row.sequence()).filter(|(lane, _)| lane.is_word());
        let (Ty::Array(_, Length::Fixed(rows @ 1..)), Some((lane, Length::Fixed(columns @ 1..)))) =
            (&ty, row)
        else {
            return error(
                format!("cannot transpose `{ty}`"),
                matrix.span,
                "expected `[vec<T, N>; M]`",
            )
            .fail();
        };
        let bits = make::transpose(lane.bits(), self.bits(value)?, *rows as u32);
        Ok(Value::of(Ty::array(Ty::array(lane.clone(), *rows), columns), bits))
    }

    pub(super) fn instruction(
        &mut self,
        name: (Architecture, &ast::Name),
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let mut values = self.in_order(arguments, |this, argument, _| {
            this.expr(argument, if is_bare_number(argument) { &Ty::Int } else { &Ty::Any })
        })?;
        // An operand that could be anything is like the first vector, or else like the result.
        let mut types = values.iter().map(|value| &value.ty).chain(std::iter::once(expected));
        if let Some(vector) = types.find(|ty| matches!(ty, Ty::Vector(..))) {
            for Value { ty, .. } in &values {
                if self.inference.undecided(ty) == Some(Undecided::Anything) {
                    self.inference.unify(ty, vector);
                }
            }
        }
        if values
            .iter()
            .any(|value| !self.resolve(&value.ty).is_complete() && value.ty.size().is_some())
        {
            return Ok(Value::placeholder(Ty::Any, span));
        }
        let wanted = (expected.is_complete() && expected.bits() > 0).then(|| expected.bits());
        let (named, shape) = self.choose_form(name, arguments, &mut values, wanted, span)?;
        let first = values.iter().map(|value| &value.ty).find(|ty| matches!(ty, Ty::Vector(..)));
        let lane = first.map_or(Ty::U8, |ty| ty.lane().clone());
        let ty = match shape {
            Shape::Word(bits) => Ty::unsigned(bits),
            Shape::Vector { bits, lane: Some(width) } if width != lane.bits() => self.vector_of(
                &Ty::Word { bits: width, signed: lane.is_signed() },
                (bits / width).into(),
                span,
            )?,
            Shape::Vector { bits, .. } => {
                self.vector_of(&lane, (bits / lane.bits()).into(), span)?
            }
        };
        // A register has no lanes of its own, so the result may be read as any vector of its size.
        let is_alike = expected.is_complete()
            && expected.bits() == ty.bits()
            && std::mem::discriminant(expected) == std::mem::discriminant(&ty);
        let ty = if is_alike { expected.clone() } else { ty };
        if !self.mode.ghost {
            for on in Architecture::ALL {
                self.need(Need { on, features: named.needs, instruction: span });
            }
        }
        let operands = values.into_iter().map(|value| self.bits(value)).collect::<Res<_>>()?;
        let kind = ExprKind::Instruction { named: Arc::new(named), operands };
        Ok(Value::of(ty.clone(), Expr { kind, width: ty.width(), span }))
    }

    /// Finds the form that takes these operands, and removes the last one or two if they are immediates.
    fn choose_form(
        &mut self,
        (architecture, name): (Architecture, &ast::Name),
        arguments: &'a [ast::Expr],
        values: &mut Vec<Value>,
        wanted: Option<u32>,
        span: Span,
    ) -> Res<(NamedInstruction, Shape)> {
        let word = values.iter().map(|value| self.resolve(&value.ty)).find(Ty::is_word);
        let mut operands = Vec::new();
        for value in values.iter() {
            operands.push(match self.resolve(&value.ty) {
                ty @ Ty::Vector(..) => {
                    NamedOperand::Vector { bits: ty.bits(), lane: ty.lane().bits() }
                }
                ty if ty.is_word() => NamedOperand::Word(ty.bits()),
                Ty::Int => NamedOperand::Word(word.as_ref().map_or(32, Ty::bits)),
                ty => {
                    return refuse(
                        format!("an instruction takes words and vectors, not `{ty}`"),
                        value.span,
                    );
                }
            });
        }
        let find = |operands: &[NamedOperand]| {
            named_with_result(architecture, &name.text, operands, wanted)
        };
        let ending_with = |numbers: &[u64]| {
            let immediates = numbers.iter().map(|number| NamedOperand::Immediate(*number));
            let rest = operands[..operands.len() - numbers.len()].iter().copied();
            find(&Vec::from_iter(rest.chain(immediates)))
        };
        let words =
            operands.iter().rev().take_while(|x| matches!(x, NamedOperand::Word(_))).count();
        let takes =
            |count: &usize| [0, 1, 8].iter().any(|x| ending_with(&vec![*x; *count]).is_ok());
        let is_constant = values.last().is_some_and(|value| value.as_literal().is_some());
        let mut found = find(&operands);
        if let Some(count) =
            (1..=words.min(2)).find(takes).filter(|_| is_constant || found.is_err())
        {
            let last = arguments[arguments.len() - count..].iter().map(|x| self.immediate(x, span));
            let chosen = ending_with(&last.collect::<Res<Vec<_>>>()?);
            if chosen.is_ok() || found.is_err() {
                found = chosen;
                values.truncate(values.len() - count);
            }
        }
        for (value, operand) in values.iter_mut().zip(&operands) {
            if let (Ty::Int, NamedOperand::Word(bits)) = (&value.ty, operand) {
                *value = self.convert(value.clone(), Ty::unsigned(*bits), span)?;
            }
        }
        found.or_else(|why| refuse(why, span))
    }

    fn immediate(&mut self, argument: &'a ast::Expr, span: Span) -> Res<u64> {
        let number =
            |b: &mut Builder<'_, 'a>| b.any_integer(argument).and_then(|n| b.int_of(n, span));
        let number = self.evaluate(argument.span, number)?;
        let number = self.bits(number)?;
        let is_too_large = |x| u64::try_from(x).is_err() && i64::try_from(x).is_err();
        if make::value_of(&number).is_none_or(is_too_large) {
            return refuse("this constant is too large for any instruction", argument.span);
        }
        Ok(make::small_value(&make::wrap(number, 64)).unwrap_or(0))
    }
}
