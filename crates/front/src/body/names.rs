//! What the names of values mean.

use super::{Binding, Builder, Form, Location, Value};
use crate::failure::{Failure, Res, error, refuse, suggest};
use crate::modules::Definition;
use crate::syntax::ast::{Item, ItemKind, Name, Path};
use crate::types::Ty;
use cycloid_ir::{Root, Span};

impl<'a> Builder<'_, 'a> {
    pub(super) fn bind_name(&mut self, name: &'a Name, value: Value) {
        self.scope.names.push((
            &name.text,
            name.span,
            Binding::Value(Value { borrow: None, ..value }),
        ));
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&(&'a str, Span, Binding)> {
        self.scope.names.iter().rev().find(|(known, ..)| *known == name)
    }

    pub(super) fn find_item(&self, path: &[Name]) -> Res<Option<&'a Item>> {
        match self.world.modules.resolve(self.scope.module, path)? {
            Some(Definition::Item(item)) => Ok(Some(item)),
            _ => Ok(None),
        }
    }

    pub(super) fn not_found(&self, what: &str, path: &[Name], others: &[&str]) -> Failure {
        let Name { text, span } = &path[0];
        if path.len() > 1 {
            return error(format!("cannot find `{text}`"), *span, "not a module or a type here")
                .help(format!("a module is loaded with `use {text};`"));
        }
        let failure =
            error(format!("cannot find {what} `{text}`"), *span, "not found in this scope");
        let locals = self.scope.names.iter().map(|(name, ..)| *name);
        let items = self.world.modules.names(self.scope.module);
        suggest(failure, text, locals.chain(items).chain(others.iter().copied()))
    }

    pub(super) fn path_value(&mut self, path: &'a Path) -> Res<Value> {
        let span = path.span;
        if let Some((_, _, Binding::Value(value))) =
            path.as_name().and_then(|name| self.lookup(name))
        {
            self.may_read(value, span)?;
            return Ok(if self.mode.old { self.on_entry(value.clone()) } else { value.clone() });
        }
        if let Some(slots) = self.associated_item(&path.segments, path.all_arguments(), span)? {
            let generics = self.decide(&slots, span)?;
            return self.world.constant(slots.item, &generics, span);
        }
        if let Some(ty) = self.owning_type(path)? {
            return self.associated_constant(&ty, path.last());
        }
        match self.find_item(&path.segments)? {
            Some(item @ Item { kind: ItemKind::Constant(..), .. }) => {
                self.world.constant(item, &[], span)
            }
            Some(item) => error(format!("`{}` is not a value", item.name.text), span, "")
                .label(item.name.span, "it is defined here")
                .fail(),
            None if path.as_name() == Some("result") => {
                error("cannot find value `result`", span, "")
                    .note("`result` is known in the `ensures` of a function that returns a value")
                    .fail()
            }
            None => self.not_found("value", &path.segments, &[]).fail(),
        }
    }

    /// What a parameter, or a view of one, was when the function was entered.
    fn on_entry(&self, value: Value) -> Value {
        let Form::Place(location) = &value.form else { return value };
        let id = location.variable();
        let Some(variable) = self.variables.get(id.0 as usize) else { return value };
        if let Some(original) = self.copied.get(&id).filter(|original| original.ty == value.ty) {
            return original.clone();
        }
        if !variable.role.is_mutable() && self.in_place.iter().all(|(_, other)| *other != id) {
            return value;
        }
        Value::at(
            Location { root: Root::Old(id), is_mutable: false, ..location.clone() },
            value.span,
        )
    }

    fn associated_constant(&self, ty: &Ty, name: &Name) -> Res<Value> {
        let (ty, number) = match (name.text.as_str(), ty) {
            ("MODULUS", Ty::Element(field)) => (Ty::Int, field.ring.modulus.clone().into()),
            ("BITS", Ty::Element(field)) => (Ty::unsigned(32), field.ring.bits().into()),
            ("MIN", _) if ty.is_word() => (ty.clone(), ty.limits().0),
            ("MAX", _) if ty.is_word() => (ty.clone(), ty.limits().1),
            ("BITS", _) if ty.is_word() => (Ty::unsigned(32), ty.bits().into()),
            (other, _) => {
                return refuse(format!("`{ty}` has no constant `{other}`"), name.span);
            }
        };
        Ok(Value::literal(&ty, &number, name.span))
    }
}
