//! `let`, and giving names to the parts of a value.

use super::{Builder, Form, Location, Mode, Value};
use crate::failure::{Res, error};
use crate::inference::Undecided;
use crate::make;
use crate::syntax::ast::{self, Pattern, PatternKind, TypeKind};
use crate::types::{Length, Ty};
use cycloid_ir::{Placement, Root};

impl<'a> Builder<'_, 'a> {
    pub(super) fn binding(&mut self, binding: &'a ast::Let) -> Res<()> {
        let ast::Let { pattern, ty, value: expr, placement } = binding;
        let (ty, is_view) = match ty {
            Some(ast::Type { kind: TypeKind::Reference { to, .. }, .. }) => {
                (self.referenced_type(to)?, true)
            }
            Some(ty) => (self.fixed_type(ty)?, false),
            None => (Ty::Any, false),
        };
        let mut value = match self.inference.forced.contains_key(&expr.span) {
            true => {
                self.in_mode(Mode { is_forced: true, ..self.mode }, |b| b.constant(expr, &ty))?
            }
            false => self.expect(expr, &ty)?,
        };
        if let Some(ast::Type { kind: TypeKind::Reference { mutable, .. }, .. }) = &binding.ty {
            if *mutable && value.borrow != Some(true) {
                return error("expected a `&mut` view", expr.span, "write `&mut` before this")
                    .fail();
            }
            value = value.borrowed(*mutable);
        }
        let labelled = if is_view { Ty::Any } else { self.resolve(&ty) };
        let first = self.scope.names.len();
        self.bind(pattern, value, &labelled, *placement)?;
        for (.., binding) in &self.scope.names[first..] {
            if let super::Binding::Value(Value { form: Form::Place(location), .. }) = binding
                && !self.changing.contains(&location.variable())
                && self.variables.get(location.variable().0 as usize).is_some_and(|variable| {
                    *placement == Placement::Free
                        && pattern.names().iter().any(|n| n.span == variable.span)
                })
            {
                self.origins.insert(location.variable(), (expr.span, false));
            }
        }
        Ok(())
    }

    /// The parts of a pattern, each with its part of the value.
    fn destructure(
        &mut self,
        pattern: &'a Pattern,
        value: Value,
    ) -> Res<Vec<(&'a Pattern, usize, Value)>> {
        let (ty, span) = (self.decided(&value.ty, value.span)?, value.span);
        let parts: Vec<(&Pattern, usize)> = match (&pattern.kind, &ty) {
            (PatternKind::Tuple(parts), Ty::Tuple(types)) if parts.len() == types.len() => {
                parts.iter().zip(0..).collect()
            }
            (PatternKind::Array(parts), Ty::Array(_, Length::Fixed(n)))
                if parts.len() as u64 == *n =>
            {
                parts.iter().zip(0..).collect()
            }
            (PatternKind::Struct(path, fields), Ty::Struct(layout))
                if self
                    .find_item(&path.segments)?
                    .is_some_and(|item| item.name.span == layout.declared) =>
            {
                fields
                    .iter()
                    .map(|(name, part)| Ok((part, self.field_named(&ty, name)?)))
                    .collect::<Res<_>>()?
            }
            _ => {
                return error("this pattern does not fit its value", pattern.span, "")
                    .label(span, format!("this is `{ty}`"))
                    .fail();
            }
        };
        let value = self.settle(Value { ty, ..value })?;
        Ok(parts
            .into_iter()
            .map(|(part, index)| (part, index, self.member(&value, index)))
            .collect())
    }

    /// The same value, in a form whose parts can be taken without repeating its work.
    pub(super) fn settle(&mut self, value: Value) -> Res<Value> {
        match value.form {
            Form::Bits(_) | Form::Nothing => {
                Ok(Value { form: Form::Place(self.locate(value.clone())?), ..value })
            }
            _ => Ok(value),
        }
    }

    /// A field or an element of a settled value.
    pub(super) fn member(&mut self, value: &Value, index: usize) -> Value {
        let part = match (&value.form, &value.ty) {
            (Form::Place(location), Ty::Array(..)) => {
                Value::at(location.element(make::word(index as u64, value.span)), value.span)
            }
            _ => self.field(value.clone(), index, value.span),
        };
        Value { borrow: part.borrow.or(value.borrow), ..part }
    }

    /// Names the parts of a place, copying nothing.
    pub(super) fn bind_views(&mut self, pattern: &'a Pattern, value: Value) -> Res<()> {
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Name { name, .. } => self.bind_name(name, value),
            _ => {
                for (part, _, value) in self.destructure(pattern, value)? {
                    self.bind_views(part, value)?;
                }
            }
        }
        Ok(())
    }

    /// `labelled` is the type as it was written, if it was.
    pub(super) fn bind(
        &mut self,
        pattern: &'a Pattern,
        value: Value,
        labelled: &Ty,
        placement: Placement,
    ) -> Res<()> {
        match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Name { name, mutable } => {
                let ty =
                    if labelled.has_label() { labelled.clone() } else { self.resolve(&value.ty) };
                let local = match value.borrow {
                    Some(_) if *mutable => {
                        return error(
                            "a view cannot be made to point elsewhere",
                            pattern.span,
                            "remove `mut`",
                        )
                        .note("what it points to can be assigned if it is taken with `&mut`")
                        .fail();
                    }
                    Some(is_mutable) => {
                        let location = self.locate(value)?;
                        Value::at(Location { is_mutable, ..self.pin(location)? }, name.span)
                    }
                    None => self.local(name, *mutable, value, &ty, placement)?,
                };
                self.bind_name(name, local);
            }
            _ => {
                for (part, index, value) in self.destructure(pattern, value)? {
                    let ty = match labelled.bare() {
                        Ty::Tuple(types) => &types[index],
                        Ty::Array(element, _) => element,
                        _ => &value.ty,
                    };
                    let ty = ty.inside(labelled);
                    self.bind(part, value, &ty, placement)?;
                }
            }
        }
        Ok(())
    }

    fn local(
        &mut self,
        name: &ast::Name,
        is_mutable: bool,
        mut value: Value,
        ty: &Ty,
        placement: Placement,
    ) -> Res<Value> {
        if !self.mode.contract && self.inference.undecided(ty) == Some(Undecided::Number) {
            self.inference.lean(ty, Undecided::Stored);
        }
        if !is_mutable
            && placement == Placement::Free
            && ty.size().is_some_and(|size| size > 0)
            && let Form::Place(Location { root: Root::Constant(_), offset, .. }) = &value.form
            && make::value_of(offset).is_some()
        {
            value = Value::of(value.ty.clone(), self.bits(value)?);
        }
        if !is_mutable && placement == Placement::Free && value.as_literal().is_some() {
            return Ok(self.tabulate(&name.text, value));
        }
        let location = match &value.form {
            Form::Place(fresh @ Location { is_fresh: true, .. }) if !ty.has_label() => {
                fresh.clone()
            }
            _ => {
                let location = self.declare("", ty, value.span)?;
                self.store(&location, name.span, value)?;
                location
            }
        };
        let variable = &mut self.variables[location.variable().0 as usize];
        (variable.name, variable.span, variable.placement) =
            (name.text.clone(), name.span, placement);
        if is_mutable {
            self.changing.insert(location.variable());
        }
        Ok(Value::at(Location { is_mutable, is_fresh: false, ..location }, name.span))
    }
}
