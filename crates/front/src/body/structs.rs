//! The instances of structs, and their values written out.

use super::{Builder, Value};
use crate::failure::{Res, refuse};
use crate::syntax::ast::{self, Item, ItemKind};
use crate::types::{Generic, Struct, Ty, lay_out, lower_layout};
use cycloid_ir::{self as ir, Span};
use std::rc::Rc;
use std::sync::Arc;

/// Of a struct with its generic arguments.
const MAX_NAME_BYTES: usize = 1 << 14;

impl<'a> Builder<'_, 'a> {
    pub fn structure(
        &mut self,
        item: &Item,
        source: &'a ast::Struct,
        generics: &[Generic],
    ) -> Res<Ty> {
        let members =
            source.fields.iter().map(|(name, ty)| Ok((name.text.clone(), self.member_type(ty)?)));
        let (fields, size, align) = lay_out(members.collect::<Res<Vec<_>>>()?.into_iter());
        let name = item.instance_name(generics);
        if name.len() > MAX_NAME_BYTES {
            return refuse("this struct's generic arguments nest too deeply", item.name.span);
        }
        let core = ir::Struct {
            name,
            docs: item.docs.clone(),
            opaque: source.opaque,
            invariants: source.invariants.iter().map(|clause| self.text(clause.span)).collect(),
            ..lower_layout(&fields, size, align)
        };
        let layout = Struct {
            serial: self.world.serial() as usize,
            declared: item.name.span,
            generics: generics.to_vec(),
            has_invariant: !core.invariants.is_empty()
                || fields.iter().any(|f| f.ty.has_invariant()),
            parts: fields.iter().map(|field| field.ty.parts() * 9 / 8).sum::<u64>() + 1,
            fields,
            core: Arc::new(core),
        };
        Ty::Struct(Rc::new(layout)).bounded(item.name.span)
    }

    pub(super) fn struct_literal(
        &mut self,
        (path, given, base): (&'a ast::Path, &'a [(ast::Name, ast::Expr)], Option<&'a ast::Expr>),
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let item = self.find_item(&path.segments)?;
        let item = item.ok_or_else(|| self.not_found("struct", &path.segments, &[]))?;
        let mut slots = self.slots(item, &path.arguments, path.span)?;
        let is_inferred = path.arguments.len() < item.generics.len();
        let expected = if is_inferred { self.wanted(expected, span) } else { Ty::Any };
        if let Ty::Struct(layout) = &expected
            && layout.declared == item.name.span
        {
            for (slot, generic) in slots.values.iter_mut().zip(&layout.generics) {
                if let (Some(Generic::Type(open)), Generic::Type(ty)) = (&*slot, generic) {
                    self.inference.unify(open, ty);
                }
                *slot = Some(generic.clone());
            }
        }
        let known = self.decide(&slots, path.span).ok();
        let known =
            known.map(|generics| self.world.named_type(item, &generics, path.span)).transpose()?;
        let known = known.and_then(|ty| ty.fields()).unwrap_or_default();
        let declared =
            if let ItemKind::Struct(source) = &item.kind { &source.fields[..] } else { &[] };
        let parts =
            given.iter().map(|(name, expr)| (&*name.text, expr)).chain(base.map(|base| ("", base)));
        let values = self.in_order(parts, |this, (name, expr), _| {
            if let Some(field) = known.iter().find(|field| field.name == name) {
                return this.expr(expr, &field.ty);
            }
            let Some((_, ty)) = declared.iter().find(|(field, _)| field.text == name) else {
                return this.expr(expr, &Ty::Any);
            };
            let expected = this.sketch(&slots, ty);
            let value = this.expr(expr, &expected)?;
            this.learn(&mut slots, ty, &value.ty);
            Ok(value)
        })?;
        let generics = match self.decide(&slots, path.span) {
            Err(failure) if failure.is_pending => return Ok(Value::placeholder(expected, span)),
            decided => decided?,
        };
        let ty = self.world.named_type(item, &generics, path.span)?.unlabelled();
        self.inference.unify(&expected, &ty);
        self.assemble(ty, given.iter().map(|(name, _)| name).collect(), values, span)
    }

    /// A struct from its fields' values, in the order written; one more value is the base.
    fn assemble(
        &mut self,
        ty: Ty,
        names: Vec<&ast::Name>,
        values: Vec<Value>,
        span: Span,
    ) -> Res<Value> {
        let Ty::Struct(layout) = &ty else {
            return refuse(format!("`{ty}` is not a struct"), span);
        };
        for name in &names {
            self.field_named(&ty, name)?;
        }
        let base =
            values.get(names.len()).map(|base| self.coerce(base.clone(), &ty)).transpose()?;
        let base = base.map(|base| self.locate(base).map(|at| Value::at(at, span))).transpose()?;
        let mut parts = Vec::new();
        for (index, field) in layout.fields.iter().enumerate() {
            parts.push(match (names.iter().position(|name| name.text == field.name), &base) {
                (Some(at), _) => self.coerce(values[at].clone(), &field.ty)?,
                (None, Some(base)) => self.field(base.clone(), index, span),
                (None, None) => {
                    return refuse(format!("missing field `{}` of `{ty}`", field.name), span);
                }
            });
        }
        let value = match ty.size() {
            Some(0) => Value::literal(&ty, &0.into(), span),
            _ => Value::of(ty.clone(), self.pack(&ty, parts, span)?),
        };
        self.check_own_invariants(Value { span, ..value })
    }
}
