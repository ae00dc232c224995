//! Elements of fields, and arrays of them, to and from bytes.

use super::elements::{Field, operate, parts_of};
use super::{Builder, Value};
use crate::failure::{Res, error, refuse};
use crate::make;
use crate::types::Ty;
use cycloid_ir::{Expr, FieldOp, Span};

/// The fewest bytes that hold every element.
pub fn encoded_size(field: &Field) -> u64 {
    field.ring.bits().div_ceil(8).into()
}

impl Builder<'_, '_> {
    pub(super) fn encode_elements(
        &mut self,
        field: &Field,
        value: Value,
        is_big: bool,
        span: Span,
    ) -> Res<Value> {
        let ty = self.resolve(&value.ty);
        let bytes = Ty::array(Ty::U8, count_in(field, &ty, span)? * encoded_size(field));
        if bytes.bits() == 0 {
            return Ok(Value::literal(&bytes, &0.into(), span));
        }
        self.world.spend(1, span)?;
        if ty.sequence().is_some() {
            let mut encoded = Vec::new();
            for part in parts_of(&self.locate(value)?, span) {
                let part = self.encode_elements(field, part, is_big, span)?;
                encoded.push(self.bits(part)?);
            }
            return Ok(Value::of(bytes, make::join(encoded, span)));
        }
        let number = operate(field, FieldOp::ToNumber, vec![self.bits(value)?], span);
        let (each, one) = (64 * field.limbs(), Ty::array(Ty::U8, encoded_size(field)));
        let mut numbers = make::transpose(64, number, field.limbs());
        if field.lanes.is_some() {
            numbers = self.share(&Ty::array(Ty::U8, (numbers.bits() / 8).into()), numbers)?;
        }
        let mut encoded = Vec::new();
        for low in (0..numbers.bits()).step_by(each as usize) {
            let little = make::slice(numbers.clone(), low, one.bits());
            encoded.push(if is_big {
                self.reversed(Value::of(one.clone(), little))?
            } else {
                little
            });
        }
        Ok(Value::of(bytes, make::join(encoded, span)))
    }

    /// The elements of an array take equal shares of the bytes.
    pub(super) fn decode_elements(
        &mut self,
        (field, ty): (&Field, &Ty),
        bytes: Value,
        is_big: bool,
        span: Span,
    ) -> Res<Value> {
        let count = count_in(field, ty, span)?;
        let size = match bytes.ty.size() {
            Some(size) if size.is_multiple_of(count) => size,
            Some(size) => {
                let message = format!("{size} bytes do not divide among {count} elements");
                return refuse(message, bytes.span);
            }
            None if ty.sequence().is_some() || field.lanes.is_some() => {
                return needs_constant_length(span);
            }
            None => {
                let name = if is_big { "element_from_be" } else { "element_from_le" };
                return self.call_prelude(name, &[ty], vec![bytes.borrowed(false)], span);
            }
        };
        if count == 0 {
            return Ok(Value::literal(ty, &0.into(), span));
        }
        self.world.spend(count + size / 8, span)?;
        let (share, whole) = (size / count, self.locate(bytes)?);
        let mut numbers = Vec::new();
        for index in 0..count {
            let own = whole.part(make::word(index * share, span), &Ty::array(Ty::U8, share));
            let own = Value::at(own, span);
            numbers.push(match (share, is_big) {
                (0, _) => make::word(0, span),
                (_, true) => self.reversed(own)?,
                (_, false) => self.bits(own)?,
            });
        }
        let elements = numbers.chunks(field.lanes.unwrap_or(1) as usize).map(|numbers| {
            let limbs = |x: &Expr| make::resize(x.clone(), x.bits().next_multiple_of(64), false);
            let rows = |lanes| {
                make::transpose(64, make::join(numbers.iter().map(limbs).collect(), span), lanes)
            };
            let operand = field.lanes.map_or_else(|| numbers[0].clone(), rows);
            operate(field, FieldOp::FromNumber, vec![operand], span)
        });
        Ok(Value::of(ty.clone(), make::join(elements.collect(), span)))
    }

    /// An array of bytes backwards, taken in the widest words that fit.
    fn reversed(&mut self, bytes: Value) -> Res<Expr> {
        let (span, size) = (bytes.span, bytes.ty.size().unwrap_or(0));
        let (whole, mut at, mut words) = (self.locate(bytes)?, 0, Vec::new());
        while at < size {
            let width = 1 << (size - at).min(8).ilog2();
            let word = whole.part(make::word(at, span), &Ty::array(Ty::U8, width));
            words.push(make::swap_bytes(8 * width as u32, self.bits(Value::at(word, span))?));
            at += width;
        }
        words.reverse();
        Ok(make::join(words, span))
    }
}

/// How many elements an element, a vector or an array of either holds.
fn count_in(field: &Field, ty: &Ty, span: Span) -> Res<u64> {
    let each = 8 * u64::from(field.rows());
    ty.size().map_or_else(|| needs_constant_length(span), |size| Ok(size / each))
}

fn needs_constant_length<T>(span: Span) -> Res<T> {
    error("converting an array of elements needs a constant length", span, "")
        .help("convert one element at a time, in a loop")
        .fail()
}
