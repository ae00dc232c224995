//! Built-in functions and methods: which there are, and their arguments.

use super::element_vectors::{from_lanes, lane_of};
use super::{Builder, Value};
use crate::failure::{Res, counted, error, refuse, suggest};
use crate::make;
use crate::syntax::ast::{self, Operator, Path};
use crate::types::Ty;
use cycloid_ir::{Architecture, Span, StmtKind};

/// Each name, with how many arguments it takes.
const FUNCTIONS: [(&str, usize); 19] = [
    ("min", 2),
    ("max", 2),
    ("addc", 3),
    ("subb", 3),
    ("mul_wide", 2),
    ("clmul", 2),
    ("from_le", 1),
    ("from_be", 1),
    ("to_le", 1),
    ("to_be", 1),
    ("swap", 2),
    ("splat", 1),
    ("iota", 0),
    ("shuffle", 3),
    ("transpose", 1),
    ("declassify", 1),
    ("int", 1),
    ("old", 1),
    ("size_of", 0),
];

/// Only the prelude may call these. `identical` compares limbs, and is for its contracts alone.
const PRELUDE_FUNCTIONS: [(&str, usize); 3] = [("identical", 2), ("select", 3), ("zeroed", 0)];

/// The receiver is not counted.
const METHODS: [(&str, usize); 29] = [
    ("len", 0),
    ("is_empty", 0),
    ("rotl", 1),
    ("rotr", 1),
    ("rotate_left", 1),
    ("rotate_right", 1),
    ("swap_bytes", 0),
    ("reverse_bits", 0),
    ("leading_zeros", 0),
    ("trailing_zeros", 0),
    ("count_ones", 0),
    ("min", 1),
    ("max", 1),
    ("abs", 0),
    ("pow", 1),
    ("inv", 0),
    ("sqrt", 0),
    ("wrapping_add", 1),
    ("wrapping_sub", 1),
    ("wrapping_mul", 1),
    ("wrapping_neg", 0),
    ("to_le_bytes", 0),
    ("to_be_bytes", 0),
    ("fill", 1),
    ("copy_from_slice", 1),
    ("swap", 2),
    ("lookup", 1),
    ("lanes", 0),
    ("shuffle", 1),
];

const ASSOCIATED: [(&str, usize); 5] =
    [("from", 1), ("splat", 1), ("iota", 0), ("from_le_bytes", 1), ("from_be_bytes", 1)];

/// Whether the table has the name; an error if it does but the count is wrong.
fn is_listed(table: &[(&str, usize)], name: &ast::Name, given: usize, span: Span) -> Res<bool> {
    match table.iter().find(|(known, _)| *known == name.text) {
        Some((name, takes)) if *takes != given => error(
            format!("`{name}` takes {}", counted(*takes, "argument")),
            span,
            format!("called with {given}"),
        )
        .fail(),
        found => Ok(found.is_some()),
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn built_in(
        &mut self,
        path: &'a Path,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let name = path.last();
        if let Some(ty) = self.owning_type(path)? {
            if !is_listed(&ASSOCIATED, name, arguments.len(), span)? {
                let failure =
                    error(format!("`{ty}` has no function `{}`", name.text), name.span, "");
                return suggest(failure, &name.text, ASSOCIATED.iter().map(|(name, _)| *name))
                    .fail();
            }
            return self.associated(&name.text, ty, arguments, span);
        }
        match &path.segments[..] {
            [module, _] if module.text == "x86" => {
                return self.instruction((Architecture::X86, name), arguments, expected, span);
            }
            [module, _] if module.text == "arm" => {
                return self.instruction((Architecture::Arm, name), arguments, expected, span);
            }
            [_] if is_listed(&FUNCTIONS, name, arguments.len(), span)? => {}
            [_] if self.scope.module == self.world.modules.prelude()
                && is_listed(&PRELUDE_FUNCTIONS, name, arguments.len(), span)? => {}
            [_] if METHODS.iter().any(|(method, _)| *method == name.text) => {
                return error(format!("cannot find function `{}`", name.text), name.span, "")
                    .help(format!("it is a method: `x.{}(…)`", name.text))
                    .fail();
            }
            segments => {
                return self
                    .not_found("function", segments, &FUNCTIONS.map(|(name, _)| name))
                    .fail();
            }
        }
        let given = self.given_type(path)?;
        if name.text == "size_of" {
            let size = given.and_then(|ty| ty.size());
            let size = size
                .ok_or_else(|| error("`size_of::<T>()` takes a type that has a size", span, ""))?;
            return Ok(Value::of(Ty::Usize, make::word(size, span)));
        }
        let value = self.built_in_function(
            &name.text,
            arguments,
            given.as_ref().unwrap_or(expected),
            span,
        )?;
        self.coerce(value, &given.unwrap_or(Ty::Any))
    }

    /// The type in `name::<T>`, which is that of the result.
    fn given_type(&mut self, path: &'a Path) -> Res<Option<Ty>> {
        match &path.arguments[..] {
            [] => Ok(None),
            [ast::GenericArgument { ty: Some(ty), .. }] => {
                Ok(Some(self.fixed_type(ty)?.unlabelled()))
            }
            _ => {
                refuse("a built-in function takes at most one type, that of its result", path.span)
            }
        }
    }

    fn built_in_function(
        &mut self,
        name: &str,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        match (name, arguments) {
            ("min" | "max", [a, b]) => self.extreme(name == "min", a, b, expected, span),
            ("addc" | "subb" | "mul_wide" | "clmul", _) => {
                self.double_word(name, arguments, expected, span)
            }
            ("from_le" | "from_be", [bytes]) => {
                self.decode(bytes, name == "from_be", expected, span)
            }
            ("to_le" | "to_be", [value]) => self.encode(value, name == "to_be", span),
            ("swap", _) => {
                let mut places =
                    self.in_order(arguments, |this, place, _| this.expr(place, &Ty::Any))?;
                self.swap(places.remove(0), places.remove(0), span)
            }
            ("splat", [lane]) => self.splat(lane, expected, span),
            ("iota", _) => self.iota(expected, span),
            ("shuffle", [vectors @ .., pattern]) => self.shuffle(vectors, pattern, span),
            ("transpose", [matrix]) => self.transpose(matrix, span),
            ("declassify", [secret]) => self.declassify(secret, expected, span),
            ("int", [number]) if super::numbers::is_bare_number(number) => {
                self.expr(number, &Ty::Int)
            }
            ("int", [number]) => {
                self.expr(number, &Ty::Any).and_then(|value| self.int_of(value, span))
            }
            ("old", [inner]) => self.old(inner, expected, span),
            ("identical", [a, b]) => {
                let (a, b) = self.both_sides(Operator::Equal, a, b, &Ty::Any)?;
                Ok(Value::of(Ty::Bool, self.identical(a, b, span)?))
            }
            ("select", [condition, then, otherwise]) => {
                let (condition, then) =
                    (self.expect_bits(condition, &Ty::Bool)?, self.expr(then, expected)?);
                let otherwise = self.expect_bits(otherwise, &then.ty)?;
                Ok(Value::of(
                    then.ty.clone(),
                    make::select(condition, self.bits(then)?, otherwise, span),
                ))
            }
            ("zeroed", _) => Ok(Value::literal(expected, &0.into(), span)),
            _ => unreachable!("the tables list no other, and its arguments have been counted"),
        }
    }

    fn associated(
        &mut self,
        name: &str,
        ty: Ty,
        arguments: &'a [ast::Expr],
        span: Span,
    ) -> Res<Value> {
        match (name, &ty) {
            ("from", Ty::Vector(lane, count)) => {
                let lanes =
                    self.expect_bits(&arguments[0], &Ty::array((**lane).clone(), (*count).into()))?;
                Ok(Value::of(ty, lanes))
            }
            ("from", _) if let Some((field, count)) = ty.element_lanes() => {
                let array =
                    self.expect_bits(&arguments[0], &Ty::array(lane_of(field), count.into()))?;
                Ok(from_lanes(field, array, &Vec::from_iter(0..count), span))
            }
            ("from", Ty::Element(field)) => self.element_from(field, &arguments[0], span),
            ("from", _) => {
                let is_bare = super::numbers::is_bare_number(&arguments[0]);
                let value = self.expr(&arguments[0], if is_bare { &ty } else { &Ty::Any })?;
                let exceeds = |(low, high), (least, greatest)| low < least || high > greatest;
                if value.ty.is_word() && ty.is_word() && exceeds(value.ty.limits(), ty.limits()) {
                    return error(format!("`{ty}` does not hold every `{}`", value.ty), span, "")
                        .help(format!("`as {ty}` wraps"))
                        .fail();
                }
                self.convert(value, ty, span)
            }
            _ => self.built_in_function(name.trim_end_matches("_bytes"), arguments, &ty, span),
        }
    }

    fn declassify(&mut self, secret: &'a ast::Expr, expected: &Ty, span: Span) -> Res<Value> {
        let value = Value { borrow: None, ..self.expr(secret, expected)? };
        if self.mode.ghost || value.ty.size() == Some(0) {
            return Ok(value);
        }
        let (public, bytes) = (self.temporary(&value.ty, span)?, self.reduced(value)?);
        self.emit(StmtKind::Declassify(public.place(span), bytes), span);
        Ok(Value::at(public, span))
    }

    pub(super) fn method(
        &mut self,
        path: &'a Path,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let name = path.last();
        if path.as_name().is_none() || !is_listed(&METHODS, name, arguments.len() - 1, span)? {
            let failure = error(format!("there is no method `{}`", name.text), name.span, "");
            return match name.text.as_str() {
                "rev" | "step_by" | "iter" | "iter_mut" | "enumerate" => {
                    failure.note("it stands only in the head of a `for`").fail()
                }
                other if FUNCTIONS.iter().any(|(known, _)| *known == other) => {
                    failure.help(format!("it is a function: `{other}(x)`")).fail()
                }
                other => suggest(failure, other, METHODS.iter().map(|(name, _)| *name)).fail(),
            };
        }
        match (name.text.as_str(), arguments) {
            (name @ ("min" | "max"), [a, b]) => self.extreme(name == "min", a, b, expected, span),
            ("pow", [base, exponent]) => self.power(base, exponent, expected, span),
            (name @ ("inv" | "sqrt"), [x]) => self.field_method(name, x, expected, span),
            ("wrapping_add", [a, b]) => self.binary(Operator::Add, a, b, expected, span),
            ("wrapping_sub", [a, b]) => self.binary(Operator::Subtract, a, b, expected, span),
            ("wrapping_mul", [a, b]) => self.binary(Operator::Multiply, a, b, expected, span),
            ("wrapping_neg", [a]) => {
                self.expr(a, expected).and_then(|value| self.negated(value, span))
            }
            (name @ ("to_le_bytes" | "to_be_bytes"), [value]) => {
                self.encode(value, name == "to_be_bytes", span)
            }
            ("copy_from_slice", [to, from]) => {
                self.assignment(None, to, from, span).map(|()| Value::unit(span))
            }
            ("shuffle", [vectors @ .., pattern]) => self.shuffle(vectors, pattern, span),
            (name @ ("len" | "is_empty" | "fill" | "swap" | "lookup" | "lanes"), _) => {
                self.array_method(name, arguments, span)
            }
            (name, _) => self.word_method(name, arguments, expected, span),
        }
    }

    fn array_method(&mut self, name: &str, arguments: &'a [ast::Expr], span: Span) -> Res<Value> {
        let receiver = &arguments[0];
        let array = self.borrow(receiver, matches!(name, "fill" | "swap"), &Ty::Any)?;
        let ty = self.decided(&array.ty, receiver.span)?;
        if name == "lanes" && ty.element_lanes().is_some() {
            return self.in_lanes(array);
        }
        let Some((element, length)) =
            ty.sequence().filter(|_| name != "lanes" || matches!(ty, Ty::Vector(..)))
        else {
            return refuse(format!("`{ty}` has no method `{name}`"), span);
        };
        let count = length.count(span);
        match (name, &arguments[1..]) {
            ("len", _) if self.mode.contract && make::as_word(&count).is_none() => {
                Ok(Value::of(Ty::Int, count))
            }
            ("len", _) => Ok(Value::of(Ty::Usize, make::narrow(&count))),
            ("is_empty", _) => {
                Ok(Value::of(Ty::Bool, make::equal(make::narrow(&count), make::word(0, span))))
            }
            ("fill", [value]) => {
                let (array, value) = self.then(array, |this| this.expect(value, element))?;
                self.locate(array).and_then(|target| self.fill(target, value, span))
            }
            ("swap", indices) => {
                let location = self.locate(array)?;
                let array = Value::at(self.pin(location)?, receiver.span).borrowed(true);
                let mut places = self.in_order(indices, |b, index, _| {
                    Ok(b.element_at(array.clone(), index, span)?.borrowed(true))
                })?;
                self.swap(places.remove(0), places.remove(0), span)
            }
            ("lookup", [index]) => {
                let (array, mut index) = self.then(array, |this| this.expr(index, &Ty::Any))?;
                if index.ty == Ty::Int {
                    index = self.coerce(index, &Ty::Usize)?;
                }
                self.lookup_entry(array, index, span)
            }
            _ => Ok(Value::of(Ty::Array(element.clone().into(), length), self.bits(array)?)),
        }
    }
}
