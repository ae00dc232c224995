//! Operations on whole arrays. At a run-time length they call the prelude.

use super::{Builder, Form, Location, Value};
use crate::failure::{Res, error, refuse};
use crate::make;
use crate::types::{Length, Ty};
use cycloid_ir::*;
use std::rc::Rc;

/// In bytes. The prelude's contracts are too hard to prove of larger entries.
const MAX_ENTRY_BY_CONTRACT: u64 = 64;

impl Location {
    /// The same place as `count` elements of another type, `public` if all of it was.
    pub fn recast(&self, element: &Ty, count: &Expr, text: String) -> Location {
        let length = Length::run_time(make::to_integer(count.clone(), false), text);
        let ty = Ty::Array(Rc::new(element.clone()), length);
        let ty = if self.ty.lower().is_public() { Ty::Public(Rc::new(ty)) } else { ty };
        Location { ty, is_fresh: false, ..self.clone() }
    }
}

/// The outermost type inside an array that has a fixed size.
fn fixed_element(ty: &Ty) -> &Ty {
    match ty.sequence() {
        Some((element, _)) if ty.size().is_none() => fixed_element(element),
        _ => ty.bare(),
    }
}

/// How many of those it has, as a word.
fn element_count(ty: &Ty, span: Span) -> Expr {
    match ty.sequence() {
        Some((element, length)) if ty.size().is_none() => make::scalar(
            BinaryOp::Mul,
            make::narrow(&length.count(span)),
            element_count(element, span),
        ),
        _ => make::word(1, span),
    }
}

fn is_wide(entry: &Ty) -> bool {
    entry.size().is_some_and(|size| size > MAX_ENTRY_BY_CONTRACT)
}

/// The offsets of such entries are no shifts, and the prover loses its way among their bytes.
fn is_uneven(entry: &Ty) -> bool {
    entry.size().is_some_and(|size| size > 16 && !size.is_power_of_two())
}

fn lend(location: &Location, element: &Ty, count: &Expr, mutable: bool) -> Value {
    Value::at(location.recast(element, count, "_".into()), count.span).borrowed(mutable)
}

fn length(count: &Expr) -> Value {
    Value::of(Ty::Usize, count.clone())
}

fn lend_all(places: &[&Location], outputs: usize, element: &Ty, count: &Expr) -> Vec<Value> {
    let lent =
        places.iter().enumerate().map(|(at, place)| lend(place, element, count, at < outputs));
    lent.chain([length(count)]).collect()
}

impl Builder<'_, '_> {
    /// Calls a prelude function on places, the first `outputs` of them `&mut`, and then their length.
    /// Plain data is handled as bytes; anything else, by the function named `…_each`.
    fn over_arrays(
        &mut self,
        name: &str,
        places: &[&Location],
        outputs: usize,
        span: Span,
    ) -> Res<Value> {
        let ty = places[0].ty.unlabelled();
        if ty.lane().is_word() || name.ends_with("_bytes") {
            let values = lend_all(places, outputs, &Ty::U8, &ty.size_at_run_time(span));
            let is_short =
                |place: &&Location| place.array.as_ref().is_some_and(|x| x.end - x.start < 32);
            let widest = Ty::array(Ty::U8, if places.iter().any(is_short) { 8 } else { 32 });
            let generics = Vec::from_iter((name == "copy").then_some(&widest));
            return self.call_prelude(name, &generics, values, span);
        }
        self.over_each(
            name,
            places,
            outputs,
            fixed_element(&ty),
            Expr { span, ..element_count(&ty, span) },
        )
    }

    pub(super) fn over_each(
        &mut self,
        name: &str,
        places: &[&Location],
        outputs: usize,
        element: &Ty,
        count: Expr,
    ) -> Res<Value> {
        let values = lend_all(places, outputs, element, &count);
        let name = match name {
            "equal" if is_wide(element) || element.has_elements() => {
                if self.mode.contract { "all_equal" } else { "wide_equal" }.into()
            }
            _ if is_wide(element) => format!("wide_{name}"),
            _ => format!("{name}_each"),
        };
        self.call_prelude(&name, &[element], values, count.span)
    }

    pub(super) fn combine(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        span: Span,
    ) -> Res<Value> {
        let ty = left.ty.clone();
        let (first, mut rest, last) = match (left.form, right.form) {
            (Form::Place(first), Form::Place(last)) => (first, Vec::new(), last),
            (Form::Combined(first, rest), Form::Place(last))
            | (Form::Place(last), Form::Combined(first, rest)) => (first, rest, last),
            _ => return too_complex(span),
        };
        rest.push((op, last));
        Ok(Value::new(ty, Form::Combined(first, rest), span))
    }

    pub(super) fn assign_arrays(&mut self, target: Location, value: Value, span: Span) -> Res<()> {
        let span = Span { end: span.end.max(value.span.end), ..span };
        let (mut source, mut rest) = match value.form {
            Form::Combined(first, rest) => (first, rest),
            _ => return self.locate(value).and_then(|source| self.copy(&target, &source, span)),
        };
        // The first operation writes the target, so no later operand may be there.
        if let Some(at) = rest
            .iter()
            .rposition(|(_, other)| self.may_alias(other.root, target.root))
            .filter(|at| *at > 0)
        {
            let is_free = |other: &Location| !self.may_alias(other.root, target.root);
            let others_are_free =
                is_free(&source) && rest[..at].iter().all(|(_, other)| is_free(other));
            if !others_are_free || rest.iter().any(|(op, _)| *op != rest[0].0) {
                return too_complex(span);
            }
            std::mem::swap(&mut source, &mut rest[at].1);
        }
        // It may also change what the later places were found from.
        let target = if rest.len() > 1 { self.pin(target)? } else { target };
        for (_, other) in rest.iter_mut().skip(1) {
            *other = self.pin(other.clone())?;
        }
        for (op, other) in rest {
            let name = match op {
                BinaryOp::And => "and_bytes",
                BinaryOp::Or => "or_bytes",
                _ => "xor_bytes",
            };
            self.over_arrays(name, &[&target, &source, &other], 1, span)?;
            source = target.clone();
        }
        Ok(())
    }

    fn copy(&mut self, target: &Location, source: &Location, span: Span) -> Res<()> {
        let may_overlap = self.may_alias(target.root, source.root) && target.array == source.array;
        if !may_overlap || target.offset.is_plainly(&source.offset) {
            return self.over_arrays("copy", &[target, source], 1, span).map(drop);
        }
        let base = make::word(target.array.as_ref().map_or(0, |array| array.start), span);
        let size = target.ty.size_at_run_time(span);
        let mut values = Vec::new();
        for (location, mutable) in [(target, true), (source, false)] {
            let at = make::scalar(BinaryOp::Sub, location.offset.clone(), base.clone());
            let whole = Location { offset: base.clone(), ..location.clone() };
            let end = make::scalar(BinaryOp::Add, at.clone(), size.clone());
            values.extend([lend(&whole, &Ty::U8, &end, mutable), length(&at)]);
        }
        values.push(length(&size));
        self.call_prelude("copy_within", &[], values, span).map(drop)
    }

    /// Whether two values of one type are equal, padding aside.
    pub(super) fn equal(&mut self, left: Value, right: Value, span: Span) -> Res<Expr> {
        let ty = left.ty.clone();
        if let (Form::Tuple(firsts), Form::Tuple(seconds)) = (&left.form, &right.form) {
            return firsts.iter().zip(seconds).try_fold(make::truth(true, span), |all, (a, b)| {
                Ok(make::scalar(BinaryOp::And, all, self.equal(a.clone(), b.clone(), span)?))
            });
        }
        if matches!(ty, Ty::Array(..)) && ty.size().is_none() {
            let (left, right) = (self.locate(left)?, self.locate(right)?);
            let answer = self.over_arrays("equal", &[&left, &right], 0, span)?;
            return self.bits(answer);
        }
        if ty.has_elements() && ty.size() != Some(0) {
            return self.equal_by_parts(left, right, span);
        }
        self.identical(left, right, span)
    }

    /// Whether two values of one type of fixed size are stored alike, padding aside.
    pub(super) fn identical(&mut self, left: Value, right: Value, span: Span) -> Res<Expr> {
        let ty = left.ty.clone();
        if ty.size() == Some(0) {
            return Ok(make::truth(true, span));
        }
        let (a, b) = (self.bits(left)?, self.bits(right)?);
        if ty.lane().is_integer()
            || ty == Ty::Bool
            || ty.significant_bits().iter().all(|byte| *byte == 0xff)
        {
            return Ok(make::equal(a, b));
        }
        let mask = make::from_bytes(&ty.significant_bits(), span);
        let masked = |bits| make::binary(BinaryOp::And, 8, bits, mask.clone(), span);
        Ok(make::equal(masked(a), masked(b)))
    }

    pub(super) fn fill(&mut self, target: Location, value: Value, span: Span) -> Res<Value> {
        let (ty, is_zero) =
            (target.ty.unlabelled(), value.as_literal().is_some_and(|bits| bits.is_zero()));
        let element = value.ty.clone();
        self.storable(&element, value.span)?;
        if ty.size() == Some(0) || element.size() == Some(0) {
            return Ok(Value::unit(span));
        }
        if ty.size().is_some() {
            let bits = make::repeat(self.bytes(value)?, ty.bits());
            return self.store(&target, span, Value::of(ty, bits)).map(|()| Value::unit(span));
        }
        if element == Ty::U8 || (is_zero && element.lane().is_word()) {
            let (size, byte) = (ty.size_at_run_time(span), make::slice(self.bytes(value)?, 0, 8));
            let values =
                vec![lend(&target, &Ty::U8, &size, true), length(&size), Value::of(Ty::U8, byte)];
            return self.call_prelude("fill", &[], values, span);
        }
        let (_, entries) = ty.sequence().expect("only an array has no size");
        let count = make::narrow(&entries.count(span));
        let values = vec![lend(&target, &element, &count, true), length(&count), value];
        let name = if is_wide(&element) { "wide_fill" } else { "fill_each" };
        self.call_prelude(name, &[&element], values, span)
    }

    pub(super) fn swap(&mut self, first: Value, second: Value, span: Span) -> Res<Value> {
        if let Some(unlent) = [&first, &second].into_iter().find(|value| value.borrow != Some(true))
        {
            return refuse("this argument must be lent with `&mut`", unlent.span);
        }
        let (first, second) = self.agree(first, second)?;
        let (a, b) = (self.locate(first)?, self.locate(second)?);
        if a.ty.size().is_none() && *a.ty.bare() != Ty::Int {
            return self.over_arrays("swap", &[&a, &b], 2, span);
        }
        let (a, b) = (self.pin(a)?, self.pin(b)?);
        let is_whole = a.ty.sequence().is_none() || !self.may_alias(a.root, b.root);
        if !is_whole {
            self.check_same_or_apart(&a, &b, span);
        }
        let saved = self.copy_of(Value::at(a.clone(), span))?;
        self.store(&a, span, Value::at(b.clone(), span))?;
        self.store(&b, span, Value::at(saved, span))?;
        Ok(Value::unit(span))
    }

    fn check_same_or_apart(&mut self, a: &Location, b: &Location, span: Span) {
        let start = |of: &Location| make::to_integer(of.offset.clone(), false);
        let size = make::int(a.ty.size().unwrap_or(0), span);
        let before = |x, y| {
            make::at_most(make::integer(IntegerOp::Add, start(x), size.clone()), start(y), true)
        };
        let apart = make::scalar(BinaryOp::Or, before(a, b), before(b, a));
        let holds = make::scalar(BinaryOp::Or, make::equal(start(a), start(b)), apart);
        let shown = [("the first offset", &a.offset), ("the second offset", &b.offset)];
        self.check(CheckKind::Range, holds, "the views are the same or apart".into(), &shown, span);
    }

    pub(super) fn lookup_entry(&mut self, table: Value, index: Value, span: Span) -> Res<Value> {
        let (ty, index_ty) = (self.decided(&table.ty, table.span)?, self.resolve(&index.ty));
        let Some((element, count)) =
            ty.sequence().filter(|(element, _)| element.size().is_some_and(|size| size > 0))
        else {
            return error(
                format!("`{ty}` is not a table"),
                table.span,
                "expected an array of entries of a fixed size",
            )
            .fail();
        };
        if (!index_ty.is_word() || index_ty.is_signed()) && !self.is_undecided(&index_ty) {
            return error(
                "mismatched types",
                index.span,
                format!("expected an unsigned word, found `{index_ty}`"),
            )
            .fail();
        }
        if !element.is_complete() {
            return Ok(Value::placeholder(element.clone(), span));
        }
        let bits = self.bits(index)?;
        let mut low = make::resize(bits.clone(), 64, false);
        if bits.bits() > 64 {
            let is_small = make::equal(make::slice(bits, 64, 64), make::word(0, span));
            low = make::select(is_small, low, make::word(u64::MAX, span), span);
        }
        let (location, count) = (self.locate(table)?, make::narrow(&count.count(span)));
        let values = vec![
            lend(&location, element, &count, false),
            length(&count),
            Value::of(Ty::unsigned(64), low),
        ];
        self.call_prelude(
            if is_wide(element) || is_uneven(element) { "wide_lookup" } else { "lookup" },
            &[element],
            values,
            span,
        )
    }

    /// `int(x)`
    pub(super) fn int_of(&mut self, value: Value, span: Span) -> Res<Value> {
        let ty = self.resolve(&value.ty);
        if self.is_undecided(ty.lane()) {
            return Ok(Value::placeholder(Ty::Int, span));
        }
        let is_element = matches!(&ty, Ty::Element(field) if field.lanes.is_none());
        if !ty.lane().is_integer() && ty != Ty::Bool && !is_element {
            return error(
                format!("`{ty}` is not a number"),
                value.span,
                "expected a word, a `bool`, an element or an array of words",
            )
            .fail();
        }
        match ty.size() {
            Some(0) => Ok(Value::of(Ty::Int, make::int(0, span))),
            None if ty != Ty::Int => {
                let word = Ty::unsigned(ty.lane().bits());
                let words = make::word(fixed_element(&ty).size().unwrap_or(0) / word.align(), span);
                let count = make::scalar(BinaryOp::Mul, element_count(&ty, span), words);
                let location = self.locate(value)?;
                let values = || vec![lend(&location, &word, &count, false), length(&count)];
                self.call_prelude("has_laws", &[&word], values(), span)?;
                self.call_prelude("little_endian", &[&word], values(), span)
            }
            _ => Ok(Value::of(Ty::Int, self.number(value)?)),
        }
    }
}

fn too_complex<T>(span: Span) -> Res<T> {
    error("this is too much for one assignment at a run-time length", span, "")
        .note("there is nowhere to keep a part of the result")
        .help("apply one operator at a time, as in `out = a ^ b; out &= c;`")
        .fail()
}
