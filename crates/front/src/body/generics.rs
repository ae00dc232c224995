//! Inferring the generic arguments of functions and structs.

use super::Builder;
use crate::failure::{Res, counted, error, pending, refuse};
use crate::inference::Undecided;
use crate::modules::Definition;
use crate::syntax::ast::{self, ExprKind, Item, ItemKind, Operator, TypeKind};
use crate::types::{Generic, Length, Ty};
use cycloid_ir::Span;
use dashu_int::IBig;
use std::rc::Rc;

const MAX_ALIASES: usize = 16;

/// What is known so far of an item's generic and `const` parameters.
pub struct Slots<'a> {
    pub item: &'a Item,
    names: Vec<&'a str>,
    pub values: Vec<Option<Generic>>,
    /// How many aliases were expanded to get here.
    depth: usize,
}

impl<'a> Slots<'a> {
    fn empty(item: &'a Item, depth: usize) -> Self {
        let names: Vec<&str> =
            item.generic_parameters().iter().map(|(name, _)| &*name.text).collect();
        Self { item, values: vec![None; names.len()], names, depth }
    }

    fn position(&self, name: Option<&str>) -> Option<usize> {
        self.names.iter().position(|known| Some(*known) == name)
    }

    fn count(&self, length: &ast::Expr) -> Option<u64> {
        match (
            &length.kind,
            self.position(length.as_name()).and_then(|at| self.values[at].as_ref()),
        ) {
            (ExprKind::Integer(count, _), _) | (_, Some(Generic::Constant(_, count))) => {
                count.try_into().ok().filter(|count| *count <= crate::types::MAX_SIZE)
            }
            _ => None,
        }
    }

    /// Solves `length = count`, where a parameter has constants added to it or multiplying it.
    fn solve(&mut self, length: &ast::Expr, count: u64) -> Option<()> {
        let ExprKind::Binary(operator, left, right) = &length.kind else {
            let at = self.position(length.as_name())?;
            self.values[at].get_or_insert(Generic::Constant(Ty::Usize, count.into()));
            return Some(());
        };
        let (unknown, known) = match (self.count(left), self.count(right)) {
            (None, Some(known)) => (left, known),
            (Some(known), None) if *operator != Operator::Subtract => (right, known),
            _ => return None,
        };
        let count = match operator {
            Operator::Add => count.checked_sub(known),
            Operator::Subtract => count.checked_add(known),
            Operator::Multiply => count.checked_div(known),
            _ => None,
        };
        self.solve(unknown, count?)
    }

    pub fn lacks_constant(&self) -> bool {
        self.values.iter().any(Option::is_none)
    }
}

impl<'a> Builder<'_, 'a> {
    /// Starts from the arguments that are written, if any.
    pub(super) fn slots(
        &mut self,
        item: &'a Item,
        arguments: &'a [ast::GenericArgument],
        span: Span,
    ) -> Res<Slots<'a>> {
        self.slots_after(item, Vec::new(), arguments, span)
    }

    /// For an item of an `impl`, `known` may hold its struct's arguments.
    pub(super) fn slots_after(
        &mut self,
        item: &'a Item,
        known: Vec<Generic>,
        arguments: &'a [ast::GenericArgument],
        span: Span,
    ) -> Res<Slots<'a>> {
        let inherited = item.owner.as_ref().map_or(0, |(_, count)| *count);
        if !arguments.is_empty() && arguments.len() != item.generics.len() - inherited {
            let takes = counted(item.generics.len() - inherited, "generic argument");
            let label = format!("given {}", arguments.len());
            return error(format!("`{}` takes {takes}", item.name.text), span, label)
                .label(item.name.span, "defined here")
                .fail();
        }
        let mut slots = Slots::empty(item, 0);
        let unknown = item.generics.iter().enumerate().skip(known.len());
        slots.values.iter_mut().zip(known).for_each(|(slot, value)| *slot = Some(value));
        for (index, ast::Generic { name, ty }) in unknown {
            let is_written = |argument: &&ast::GenericArgument| {
                !matches!(argument.ty, Some(ast::Type { kind: TypeKind::Inferred, .. }))
            };
            let given = index.checked_sub(inherited).and_then(|own| arguments.get(own));
            slots.values[index] = match (given.filter(is_written), ty) {
                (None, Some(_)) => None,
                (None, None) => {
                    let site = (self.copy, span, index + 1);
                    Some(Generic::Type(self.inference.at(site, Undecided::Anything)))
                }
                (Some(ast::GenericArgument { ty: Some(given), .. }), None) => {
                    Some(Generic::Type(self.fixed_type(given)?))
                }
                (Some(ast::GenericArgument { value: Some(given), .. }), Some(ty)) => {
                    Some(self.constant_argument(&slots, ty, given)?)
                }
                (Some(given), _) => {
                    let what = if ty.is_some() { "a constant" } else { "a type" };
                    return refuse(format!("expected {what} for `{}`", name.text), given.span);
                }
            };
        }
        Ok(slots)
    }

    pub(super) fn constant_argument(
        &mut self,
        slots: &Slots<'a>,
        ty: &'a ast::Type,
        given: &'a ast::Expr,
    ) -> Res<Generic> {
        let expected = self.sketch(slots, ty);
        let value = self.constant(given, &expected)?;
        Ok(Generic::Constant(value.ty.clone(), value.as_literal().cloned().unwrap_or_default()))
    }

    /// That each generic argument of the item being elaborated is what its parameter declares.
    pub fn check_generics(&mut self, item: &'a Item, generics: &[Generic]) -> Res<()> {
        for ((name, declared), generic) in item.generic_parameters().into_iter().zip(generics) {
            let is_right = match (declared, generic) {
                (None, Generic::Type(_)) => true,
                (Some(declared), Generic::Constant(ty, _)) => {
                    self.fixed_type(declared)?.bare() == ty.bare()
                }
                _ => false,
            };
            if !is_right {
                return error(
                    format!("`{generic}` does not have the type of `{}`", name.text),
                    name.span,
                    "",
                )
                .help("give a number its type, as in `7u8`")
                .fail();
            }
        }
        Ok(())
    }

    /// The generic arguments, all of which must be known by now.
    pub(super) fn decide(&mut self, slots: &Slots<'a>, span: Span) -> Res<Vec<Generic>> {
        let decide = |(name, value): (&&str, &Option<Generic>)| match value {
            Some(Generic::Type(ty)) if self.resolve(ty).is_complete() => {
                Ok(Generic::Type(self.resolve(ty)))
            }
            Some(Generic::Type(_)) => Err(pending(span)),
            Some(constant) => Ok(constant.clone()),
            None => error(format!("cannot infer `{name}`"), span, "")
                .help(format!("give it, as in `{}::<…>`", slots.item.name.text))
                .fail(),
        };
        slots.names.iter().zip(&slots.values).map(decide).collect()
    }

    /// As much of a type in the item's declaration as is plain so far.
    pub(super) fn sketch(&mut self, slots: &Slots<'a>, ty: &'a ast::Type) -> Ty {
        match &ty.kind {
            TypeKind::Public(inner) | TypeKind::Reference { to: inner, .. } => {
                self.sketch(slots, inner)
            }
            TypeKind::Array(element, length) => {
                let count = length.as_ref().and_then(|length| slots.count(length));
                Ty::Array(
                    Rc::new(self.sketch(slots, element)),
                    count.map_or(Length::Any, Length::Fixed),
                )
            }
            TypeKind::Tuple(parts) => {
                Ty::Tuple(parts.iter().map(|p| self.sketch(slots, p)).collect())
            }
            TypeKind::Named(path) => self.sketch_named(slots, path).unwrap_or(Ty::Any).unlabelled(),
            TypeKind::Field(..) | TypeKind::Inferred => Ty::Any,
        }
    }

    fn sketch_named(&mut self, slots: &Slots<'a>, path: &'a ast::Path) -> Option<Ty> {
        if let Some(at) = slots.position(path.as_name()) {
            let Some(Generic::Type(ty)) = &slots.values[at] else { return None };
            return Some(self.resolve(ty));
        }
        match (self.item_named(slots, path), &path.arguments[..]) {
            (None, [lane, count]) => {
                let count = slots.count(count.value.as_ref()?)?;
                let lane = self.sketch(slots, lane.ty.as_ref()?);
                self.vector_of(&lane, count, path.span).ok()
            }
            (None, _) => Ty::primitive(path.as_name()?),
            (Some(item), _) if item.generics.is_empty() => {
                self.world.named_type(item, &[], path.span).ok()
            }
            _ => None,
        }
    }

    fn item_named(&self, slots: &Slots<'a>, path: &ast::Path) -> Option<&'a Item> {
        match self.world.modules.resolve(slots.item.module(), &path.segments).ok()?? {
            Definition::Item(
                item @ Item { kind: ItemKind::Alias(_) | ItemKind::Struct(_), .. },
            ) => Some(item),
            _ => None,
        }
    }

    /// Learns what it can from a declared type's being this one. A mismatch is reported later.
    pub(super) fn learn(&mut self, slots: &mut Slots<'a>, declared: &'a ast::Type, actual: &Ty) {
        let actual = self.resolve(actual).unlabelled();
        match (&declared.kind, &actual) {
            (TypeKind::Public(inner) | TypeKind::Reference { to: inner, .. }, _) => {
                self.learn(slots, inner, &actual);
            }
            (TypeKind::Array(element, length), Ty::Array(inner, count)) => {
                if let (Some(length), Length::Fixed(count)) = (length, count) {
                    slots.solve(length, *count);
                }
                self.learn(slots, element, inner);
            }
            (TypeKind::Tuple(parts), Ty::Tuple(types)) => {
                parts.iter().zip(types.iter()).for_each(|(part, ty)| self.learn(slots, part, ty));
            }
            (TypeKind::Field(_, arguments), Ty::Element(field)) if !field.ring.binary => {
                if let Some(at) = slots.position(arguments.first().and_then(ast::Expr::as_name)) {
                    let declared = slots.item.generic_parameters()[at].1;
                    let ty = declared.map_or(Ty::Any, |ty| self.sketch(slots, ty));
                    let modulus = IBig::from(field.ring.modulus.clone());
                    if ty == Ty::Int || (ty.is_word() && modulus <= ty.limits().1) {
                        slots.values[at].get_or_insert(Generic::Constant(ty, modulus));
                    }
                }
            }
            (TypeKind::Named(path), _) if !path.arguments.is_empty() => {
                for (argument, generic) in
                    path.arguments.iter().zip(self.arguments_of(slots, path, &actual))
                {
                    match (generic, &argument.ty, &argument.value) {
                        (Some(Generic::Type(ty)), Some(declared), _) => {
                            self.learn(slots, declared, &ty)
                        }
                        (Some(Generic::Constant(ty, bits)), _, Some(value)) => {
                            match (slots.position(value.as_name()), u64::try_from(&bits)) {
                                (Some(at), _) => drop(
                                    slots.values[at].get_or_insert(Generic::Constant(ty, bits)),
                                ),
                                (None, Ok(count)) => drop(slots.solve(value, count)),
                                _ => {}
                            }
                        }
                        _ => {}
                    }
                }
            }
            (TypeKind::Named(path), _) => {
                if let Some(at) = slots.position(path.as_name()) {
                    match slots.values[at].get_or_insert(Generic::Type(actual.clone())) {
                        Generic::Type(ty) => drop(self.inference.unify(ty, &actual)),
                        Generic::Constant(..) => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// The generic arguments with which a vector, a struct or an alias gives this type.
    fn arguments_of(
        &mut self,
        slots: &Slots<'a>,
        path: &ast::Path,
        actual: &Ty,
    ) -> Vec<Option<Generic>> {
        match (self.item_named(slots, path), actual) {
            (None, Ty::Vector(lane, count)) => {
                vec![
                    Some(Generic::Type((**lane).clone())),
                    Some(Generic::Constant(Ty::Usize, (*count).into())),
                ]
            }
            (None, _) if let Some((field, count)) = actual.element_lanes() => {
                let count = Generic::Constant(Ty::Usize, count.into());
                vec![Some(Generic::Type(super::element_vectors::lane_of(field))), Some(count)]
            }
            (Some(item @ Item { kind: ItemKind::Alias(body), .. }), _)
                if slots.depth < MAX_ALIASES =>
            {
                let mut inner = Slots::empty(item, slots.depth + 1);
                self.learn(&mut inner, body, actual);
                inner.values
            }
            (Some(item), Ty::Struct(layout)) if item.name.span == layout.declared => {
                layout.generics.iter().cloned().map(Some).collect()
            }
            _ => Vec::new(),
        }
    }
}
