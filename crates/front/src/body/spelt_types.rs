//! The types that the source spells.

use super::members::Arguments;
use super::{Binding, Builder};
use crate::failure::{Res, error, refuse};
use crate::syntax::ast::{self, Item, ItemKind, Name, Path, TypeKind};
use crate::types::{Length, Ty};
use crate::{inference::Undecided, make};
use cycloid_ir::{self as ir, Root, Span};
use std::rc::Rc;

const MAX_LANES: u64 = 1024;
const MAX_ELEMENT_LANES: u64 = 16;

impl<'a> Builder<'_, 'a> {
    /// For `T::name`, the type `T`.
    pub(super) fn owning_type(&mut self, path: &'a Path) -> Res<Option<Ty>> {
        match &path.segments[..] {
            [] | [_] => Ok(None),
            [owner @ .., _] => {
                let arguments = (&path.owner_arguments[..], &[][..]);
                Ok(self.find_type(owner, arguments, path.span)?.map(|ty| ty.unlabelled()))
            }
        }
    }

    pub(super) fn generic_type(&self, name: &str) -> Option<Ty> {
        let mut generics = self.scope.names.iter().rev().filter(|(known, ..)| *known == name);
        generics.find_map(|(.., binding)| match binding {
            Binding::Type(ty) => Some(ty.clone()),
            Binding::Value(_) => None,
        })
    }

    pub(super) fn find_type(
        &mut self,
        path: &'a [Name],
        both @ (earlier, last): Arguments<'a>,
        span: Span,
    ) -> Res<Option<Ty>> {
        let arguments = if last.is_empty() { earlier } else { last };
        let name = if path.len() == 1 { path[0].text.as_str() } else { "" };
        if let Some(ty) = self.generic_type(name).or_else(|| Ty::primitive(name)) {
            return match arguments {
                [] => Ok(Some(ty)),
                _ => refuse(format!("`{name}` takes no generic arguments"), span),
            };
        }
        if let Some(slots) = self.associated_item(path, both, span)? {
            let generics = self.decide(&slots, span)?;
            return self.world.named_type(slots.item, &generics, span).map(Some);
        }
        match self.find_item(path)? {
            Some(item @ Item { kind: ItemKind::Alias(_) | ItemKind::Struct(_), .. }) => {
                let slots = self.slots(item, arguments, span)?;
                let generics = self.decide(&slots, span)?;
                self.world.named_type(item, &generics, span).map(Some)
            }
            None if name == "vec" => self.vector_type(arguments, span).map(Some),
            _ => Ok(None),
        }
    }

    fn vector_type(&mut self, arguments: &'a [ast::GenericArgument], span: Span) -> Res<Ty> {
        let [
            ast::GenericArgument { ty: Some(lane), .. },
            ast::GenericArgument { value: Some(count), .. },
        ] = arguments
        else {
            return error("`vec` takes a word type and a number", span, "as in `vec<u32, 8>`")
                .fail();
        };
        let (lane, count) = (self.fixed_type(lane)?, self.constant_count(count)?);
        self.vector_of(&lane, count, span)
    }

    pub(super) fn vector_of(&self, lane: &Ty, count: u64, span: Span) -> Res<Ty> {
        let most = match lane.bare() {
            Ty::Element(field) if field.lanes.is_none() => MAX_ELEMENT_LANES,
            ty if matches!(ty, Ty::Word { .. }) || self.is_undecided(lane) => MAX_LANES,
            _ => {
                let label = "they are words, or elements of a field";
                return error(format!("a vector's lanes cannot be `{lane}`"), span, label).fail();
            }
        };
        if !(1..=most).contains(&count) {
            return refuse(format!("a vector has 1 to {most} lanes, not {count}"), span);
        }
        Ok(Ty::vector(lane.bare().clone(), count as u32).inside(lane))
    }

    /// A type whose lengths are all constants.
    pub fn fixed_type(&mut self, ty: &'a ast::Type) -> Res<Ty> {
        let resolved = match &ty.kind {
            TypeKind::Named(path) => {
                match self.find_type(&path.segments, path.all_arguments(), path.span)? {
                    Some(found) => found,
                    None if self.find_item(&path.segments)?.is_some() => {
                        return refuse(format!("`{}` is not a type", path.last().text), ty.span);
                    }
                    None => {
                        return self.not_found("type", &path.segments, &["usize", "bool"]).fail();
                    }
                }
            }
            TypeKind::Array(element, Some(length)) => {
                Ty::array(self.member_type(element)?, self.constant_count(length)?)
            }
            TypeKind::Array(_, None) => {
                return error("an array with no length must be behind a reference", ty.span, "")
                    .help("write `&[T]` as a parameter's whole type, or give a length: `[T; 16]`")
                    .fail();
            }
            TypeKind::Tuple(parts) => {
                Ty::Tuple(parts.iter().map(|part| self.fixed_type(part)).collect::<Res<_>>()?)
            }
            TypeKind::Field(name, arguments) => self.field_type(&name.text, arguments, ty.span)?,
            TypeKind::Public(inner) => Ty::Public(Rc::new(self.fixed_type(inner)?.bare().clone())),
            TypeKind::Reference { .. } => {
                return error("a reference cannot stand here", ty.span, "")
                    .note("references are parameters and local views; they are not stored or returned")
                    .fail();
            }
            TypeKind::Inferred => self.inference.at((self.copy, ty.span, 0), Undecided::Anything),
        };
        resolved.bounded(ty.span)
    }

    /// The type of an array's elements or of a struct's field.
    pub(super) fn member_type(&mut self, ty: &'a ast::Type) -> Res<Ty> {
        let member = self.fixed_type(ty)?;
        self.storable(&Ty::array(member.clone(), 1), ty.span).map(|()| member)
    }

    /// A type behind a reference, whose lengths may be known only at run time.
    pub(super) fn referenced_type(&mut self, ty: &'a ast::Type) -> Res<Ty> {
        match &ty.kind {
            TypeKind::Public(inner) => Ok(Ty::Public(Rc::new(self.referenced_type(inner)?))),
            TypeKind::Array(element, length) => {
                let element = match element.kind {
                    TypeKind::Array(_, Some(_)) | TypeKind::Public(_) => {
                        self.referenced_type(element)?
                    }
                    _ => self.member_type(element)?,
                };
                let length = length.as_ref().map(|length| self.length(length)).transpose()?;
                Ty::Array(Rc::new(element), length.unwrap_or(Length::Any)).bounded(ty.span)
            }
            _ => self.member_type(ty),
        }
    }

    fn length(&mut self, expr: &'a ast::Expr) -> Res<Length> {
        let (first, span) = (self.variables.len(), expr.span);
        let mode = super::Mode { sees_ghosts: false, ..self.contract_mode() };
        let (setup, count) =
            self.capture(|b| b.in_mode(mode, |b| b.expect_bits(expr, &Ty::Int)))?;
        if self.outer_reads(first, &setup, &count).is_empty() || make::value_of(&count).is_some() {
            return self.constant_count(expr).map(Length::Fixed);
        }
        if setup.iter().any(|stmt| !matches!(stmt.kind, ir::StmtKind::Check(_))) {
            return error("this length is not simple enough", span, "")
                .note("a run-time length is arithmetic on other parameters, with no calls or `if`")
                .fail();
        }
        // The checks are dropped, so none may be what keeps a load in range.
        let is_indexed = count.any_part(&mut |part| {
            matches!(&part.kind, ir::ExprKind::Load(at) if make::value_of(&at.offset).is_none())
        });
        if is_indexed {
            return error("a length cannot index an array at run time", span, "")
                .help("give the length a parameter or a `let` of its own")
                .fail();
        }
        // A caller puts its arguments in a length, and has nothing to put for these.
        let is_old = count.any_part(&mut |part| {
            matches!(&part.kind, ir::ExprKind::Load(at) if matches!(at.root, Root::Old(_)))
        });
        if is_old {
            return refuse("a length cannot use `old`", span);
        }
        for stmt in &setup {
            if let ir::StmtKind::Check(check) = &stmt.kind
                && make::small_value(&check.holds) == Some(0)
            {
                return refuse(format!("`{}` is false", check.text), stmt.span);
            }
        }
        Ok(Length::run_time(count, self.text(span)))
    }
}
