//! Vectors of elements. To the rest of the elaborator one is an element, whose limbs nothing sees.

use super::elements::{Field, element, operate, parts_of};
use super::{Builder, Value};
use crate::failure::Res;
use crate::make;
use crate::types::Ty;
use cycloid_ir::{Expr, FieldOp, Span};
use std::sync::Arc;

impl Ty {
    /// The field of a vector of elements, and how many lanes it has.
    pub fn element_lanes(&self) -> Option<(&Field, u32)> {
        if let Ty::Element(field) = self.bare() { Some((field, field.lanes?)) } else { None }
    }
}

pub fn lane_of(field: &Field) -> Ty {
    Ty::Element(Arc::new(field.with_lanes(None)))
}

/// The vector whose lanes are these elements of an array.
pub fn from_lanes(field: &Field, array: Expr, picks: &[u32], span: Span) -> Value {
    let limbs = field.limbs();
    let pattern = (0..limbs).flat_map(|limb| picks.iter().map(move |pick| pick * limbs + limb));
    let rows = make::shuffle(64, array, pattern.collect(), span);
    element(field, FieldOp::FromLanes, vec![rows], span)
}

/// The vector of the chosen lanes of some vectors.
pub fn shuffled(field: &Field, lanes: u32, vectors: Expr, picks: &[u32]) -> Expr {
    let (span, rows) = (vectors.span, field.rows());
    let word = |row, pick: &u32| (pick / lanes * rows + row) * lanes + pick % lanes;
    let pattern = (0..rows).flat_map(|row| picks.iter().map(move |pick| word(row, pick)));
    make::shuffle(64, vectors, pattern.collect(), span)
}

impl Builder<'_, '_> {
    /// A vector of elements as an array of them, and any other value as it is.
    pub(super) fn in_lanes(&mut self, value: Value) -> Res<Value> {
        let (ty, span) = (self.resolve(&value.ty), value.span);
        let Some((field, lanes)) = ty.element_lanes() else { return Ok(value) };
        let rows = operate(field, FieldOp::ToLanes, vec![self.bits(value)?], span);
        Ok(Value::of(
            Ty::array(lane_of(field), lanes.into()),
            make::transpose(64, rows, field.limbs()),
        ))
    }

    pub(super) fn inverse_of_each(
        &mut self,
        field: &Field,
        vector: Value,
        span: Span,
    ) -> Res<Value> {
        let (array, scalar) = (self.in_lanes(vector)?, Arc::new(field.with_lanes(None)));
        let mut inverses = Vec::new();
        for lane in parts_of(&self.locate(array)?, span) {
            let inverse = self.inverse(&scalar, lane, span)?;
            inverses.push(self.bits(inverse)?);
        }
        let picks = Vec::from_iter(0..inverses.len() as u32);
        Ok(from_lanes(field, make::join(inverses, span), &picks, span))
    }
}
