//! Fields, elements and views, and which of them may be written.

use super::{Builder, Form, Location, Value};
use crate::failure::{Res, error, refuse, suggest};
use crate::inspect::{bounds, constant_difference};
use crate::make;
use crate::syntax::ast::{self, RangeEnd};
use crate::types::{Length, MAX_SIZE, Ty};
use cycloid_ir::*;
use dashu_int::IBig;
use std::rc::Rc;

impl Ty {
    /// The size in bytes, as a word.
    pub fn size_at_run_time(&self, span: Span) -> Expr {
        match (self.size(), self.sequence()) {
            (None, Some((element, length))) => make::scalar(
                BinaryOp::Mul,
                make::narrow(&length.count(span)),
                element.size_at_run_time(span),
            ),
            (size, _) => make::word(size.unwrap_or(0), span),
        }
    }
}

impl Location {
    pub fn element(&self, index: Expr) -> Location {
        let element = self.ty.sequence().map_or(&Ty::Any, |(element, _)| element);
        let size = element.size_at_run_time(index.span);
        self.part(make::scalar(BinaryOp::Mul, index, size), element)
    }
}

/// The variable or constant that a place starts from.
fn base_of(expr: &ast::Expr) -> Option<&ast::Path> {
    match &expr.kind {
        ast::ExprKind::Path(path) => Some(path),
        ast::ExprKind::Field(of, _)
        | ast::ExprKind::Index(of, _)
        | ast::ExprKind::Borrow { of, .. } => base_of(of),
        _ => None,
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn field_named(&self, ty: &Ty, name: &ast::Name) -> Res<usize> {
        let fields = ty.fields().unwrap_or_default();
        fields.iter().position(|field| field.name == name.text).ok_or_else(|| {
            let failure = error(format!("`{ty}` has no field `{}`", name.text), name.span, "");
            suggest(failure, &name.text, fields.iter().map(|field| field.name.as_str()))
        })
    }

    pub(super) fn field(&mut self, value: Value, index: usize, span: Span) -> Value {
        let Some(field) =
            self.resolve(&value.ty).fields().and_then(|all| all.into_iter().nth(index))
        else {
            return Value::placeholder(Ty::Any, span);
        };
        let ty = field.ty.unlabelled();
        match value.form {
            Form::Tuple(mut parts) => parts.swap_remove(index),
            Form::Place(location) => {
                let labelled = location.ty.fields().map_or(field.ty, |all| all[index].ty.clone());
                Value::at(
                    location.part(make::word(field.offset, span), &self.resolve(&labelled)),
                    span,
                )
            }
            Form::Bits(bits) if ty.bits() > 0 => {
                Value::from_bytes(ty.clone(), make::slice(bits, field.offset as u32 * 8, ty.bits()))
            }
            _ => Value::new(ty, Form::Nothing, span),
        }
    }

    /// An index or a view's bound, as an integer.
    fn position(&mut self, expr: &'a ast::Expr) -> Res<Value> {
        let ty = if self.mode.contract { Ty::Int } else { Ty::Usize };
        let value = self.expect(expr, &ty)?;
        let bits = self.bits(value)?;
        Ok(Value::of(ty.clone(), Expr { span: expr.span, ..self.share(&ty, bits)? }))
    }

    pub(super) fn check_not_negative(&mut self, number: &Expr, name: &str, span: Span) {
        if bounds(number).is_none_or(|(low, _)| low < IBig::ZERO) {
            let holds = make::at_most(make::int(0, span), number.clone(), true);
            let text = format!("{} >= 0", self.text(span));
            self.check(CheckKind::Range, holds, text, &[(name, number)], span);
        }
    }

    pub(super) fn index(
        &mut self,
        base: &'a ast::Expr,
        index: &'a ast::Expr,
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let is_literal = matches!(base.kind, ast::ExprKind::Array(_));
        let is_element =
            is_literal && !matches!(index.kind, ast::ExprKind::Range(_)) && *expected != Ty::Int;
        let array =
            self.expr(base, &if is_element { Ty::any_array(expected.clone()) } else { Ty::Any })?;
        let array = self.in_lanes(array)?;
        let ty = self.decided(&array.ty, base.span)?;
        if ty.sequence().is_none() {
            return error(
                format!("cannot index `{ty}`"),
                base.span,
                "this is not an array or a vector",
            )
            .fail();
        }
        let borrow = matches!(array.form, Form::Place(_)).then_some(false);
        let array = Value { ty, borrow, ..array };
        if let ast::ExprKind::Range(range) = &index.kind {
            return self.view(array, range, span);
        }
        self.element_at(array, index, span)
    }

    pub(super) fn element_at(
        &mut self,
        array: Value,
        index: &'a ast::Expr,
        span: Span,
    ) -> Res<Value> {
        let (array, position) = self.then(array, |this| this.position(index))?;
        let position = self.number(position)?;
        let (element, length) =
            array.ty.sequence().map(|(ty, n)| (ty.clone(), n)).expect("it was checked");
        let count = length.count(span);
        self.check_not_negative(&position, "the index", index.span);
        let (holds, text) =
            (make::less(position.clone(), count.clone(), true), self.text(index.span));
        let shown = [("the index", &position), ("the length", &count)];
        self.check(CheckKind::Range, holds, format!("{text} < {length}"), &shown, span);
        let position = make::wrap(position, 64);
        if matches!(array.ty, Ty::Vector(..)) {
            self.prefer_constant(&position);
        }
        self.part_from(array, position, element, span)
    }

    /// Unrolls the loops that a lane's number depends on, if that surely makes it a constant.
    fn prefer_constant(&mut self, position: &Expr) {
        let variables = self.outer_reads(usize::MAX, &Vec::new(), position).into_keys();
        let sites = variables
            .map(|id| self.origins.get(&id).filter(|(_, sure)| *sure).map(|(site, _)| *site));
        for site in sites.collect::<Option<Vec<Span>>>().unwrap_or_default() {
            self.demand_constant(site, position.span);
        }
    }

    /// The value of type `ty` that starts at an element of an array or a vector.
    fn part_from(&mut self, array: Value, index: Expr, ty: Ty, span: Span) -> Res<Value> {
        let stride = array.ty.sequence().map_or(0, |(element, _)| u64::from(element.bits()));
        let low = make::small_value(&index).and_then(|index| index.checked_mul(stride));
        if let (Form::Bits(bits), Some(low)) = (&array.form, low)
            && ty.bits() > 0
            && low.saturating_add(ty.bits().into()) <= bits.bits().into()
        {
            return Ok(Value::from_bytes(
                ty.clone(),
                make::slice(bits.clone(), low as u32, ty.bits()),
            ));
        }
        let is_element = array.ty.sequence().is_some_and(|(element, _)| *element == ty);
        let whole = self.locate(array)?;
        let mut location = whole.element(index);
        if let (false, Ty::Array(_, length), Some((element, _))) =
            (is_element, ty, whole.ty.sequence())
        {
            location.ty = Ty::Array(Rc::new(element.clone()), length).inside(&whole.ty);
        }
        Ok(Value::at(location, span))
    }

    fn view(&mut self, array: Value, range: &'a ast::Range, span: Span) -> Res<Value> {
        let ends = range.from.iter().chain(&range.to);
        let (array, ends) = self.then(array, |b| b.in_order(ends, |b, end, _| b.position(end)))?;
        let mut ends =
            ends.into_iter().map(|end| self.number(end)).collect::<Res<Vec<_>>>()?.into_iter();
        let (element, whole) =
            array.ty.sequence().map(|(ty, n)| (ty.clone(), n)).expect("it was checked");
        let count = whole.count(span);
        let from = range.from.as_ref().and_then(|_| ends.next()).unwrap_or(make::int(0, span));
        let text = |end: &Option<Box<ast::Expr>>, or: String| {
            end.as_ref().map_or(or, |end| self.text(end.span))
        };
        let (from_text, last_text) =
            (text(&range.from, "0".into()), text(&range.to, whole.to_string()));
        let given = ends.next().unwrap_or(count.clone());
        let (to, to_text) = match range.end {
            RangeEnd::Exclusive => (given.clone(), last_text.clone()),
            RangeEnd::Inclusive => (
                make::integer(IntegerOp::Add, given.clone(), make::int(1, span)),
                format!("{last_text} + 1"),
            ),
            RangeEnd::Length => (
                make::integer(IntegerOp::Add, from.clone(), given.clone()),
                format!("{from_text} + {last_text}"),
            ),
        };
        let shown = [("the start", &from), ("the end", &to), ("the length", &count)];
        if let Some(written) = &range.from {
            self.check_not_negative(&from, "the start", written.span);
        }
        let start = make::wrap(from.clone(), 64);
        let (length, length_text) = if let (RangeEnd::Length, Some(written)) =
            (range.end, &range.to)
        {
            self.check_not_negative(&given, "the view's length", written.span);
            (given, last_text)
        } else if make::small_value(&from) == Some(0) {
            if let Some(written) = &range.to {
                self.check_not_negative(&to, "the end", written.span);
            }
            (to.clone(), to_text.clone())
        } else {
            let holds = make::at_most(from.clone(), to.clone(), true);
            self.check(CheckKind::Range, holds, format!("{from_text} <= {to_text}"), &shown, span);
            let end =
                if self.mode.contract { make::wrap(to.clone(), 64) } else { make::narrow(&to) };
            let length = match constant_difference(&end, &start) {
                Some(length) => make::word(length, span),
                None => make::scalar(BinaryOp::Sub, end, start.clone()),
            };
            let is_simple = !from_text.contains(' ');
            let text = if is_simple {
                format!("{to_text} - {from_text}")
            } else {
                format!("{to_text} - ({from_text})")
            };
            (make::to_integer(length, false), text)
        };
        if range.to.is_some() {
            let holds = make::at_most(to.clone(), count.clone(), true);
            self.check(CheckKind::Range, holds, format!("{to_text} <= {whole}"), &shown, span);
        }
        let fits =
            |count: &u64| count.saturating_mul(element.size().unwrap_or(1).max(1)) <= MAX_SIZE;
        let length = match make::small_value(&length).filter(fits) {
            Some(count) => Length::Fixed(count),
            None => Length::run_time(length, length_text),
        };
        // Whatever takes the view computes its length on words.
        let number = length.count(span);
        let may_differ = !make::narrow(&number).is_plainly(&make::wrap(number.clone(), 64));
        if self.mode.contract && range.to.is_some() && may_differ {
            self.check_length_fits(&length, span);
        }
        self.part_from(array, start, Ty::Array(Rc::new(element), length), span)
    }

    pub(super) fn borrow(&mut self, of: &'a ast::Expr, mutable: bool, expected: &Ty) -> Res<Value> {
        if !mutable {
            return Ok(self.expr(of, expected)?.borrowed(false));
        }
        if base_of(of).is_some() {
            return Ok(Value::at(self.mutable_place(of)?, of.span).borrowed(true));
        }
        let value = self.expr(of, expected)?;
        let copy = self.copy_of(value)?;
        self.changing.insert(copy.variable());
        Ok(Value::at(Location { is_mutable: true, is_fresh: false, ..copy }, of.span)
            .borrowed(true))
    }

    pub(super) fn mutable_place(&mut self, expr: &'a ast::Expr) -> Res<Location> {
        let Some(base) = base_of(expr) else {
            return error(
                "this cannot be assigned to",
                expr.span,
                "it is not a variable, or part of one",
            )
            .fail();
        };
        let (value, name) = (self.expr(expr, &Ty::Any)?, self.text(base.span));
        if let Form::Place(location @ Location { is_mutable: true, .. }) = &value.form {
            if (location.variable().0 as usize) < self.mode.first_writable {
                return refuse(
                    format!("a contract or a constant cannot change `{name}`"),
                    expr.span,
                );
            }
            return self.locate(value);
        }
        if let ast::ExprKind::Index(vector, _) = &expr.kind
            && self.expr(vector, &Ty::Any)?.ty.element_lanes().is_some()
        {
            return error("a lane of a vector of elements cannot be changed alone", expr.span, "")
                .help("change the array that `.lanes()` gives, and make a vector `from` it")
                .fail();
        }
        let failure = error(format!("`{name}` is not mutable"), expr.span, "this would change it");
        let Some((_, declared, _)) = base.as_name().and_then(|name| self.lookup(name)) else {
            return failure.note("it is a constant").fail();
        };
        let variable = match &value.form {
            Form::Place(location) => self.variables.get(location.variable().0 as usize),
            _ => None,
        };
        let help = match variable {
            Some(variable) if variable.span != *declared && !variable.name.is_empty() => {
                "take the view with `&mut`".into()
            }
            Some(variable) if variable.role.is_reference() => "give it a `&mut` type".into(),
            _ => format!("declare it as `mut {name}`"),
        };
        failure.label(*declared, "declared here").help(help).fail()
    }
}
