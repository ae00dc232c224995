//! `for` loops: what they count over, and how.

use super::loops::Enclosing;
use super::{Builder, Location, Mode, Value};
use crate::failure::{Res, error, refuse};
use crate::inference::Undecided;
use crate::make::{self, integer};
use crate::syntax::ast::{self, ExprKind as Source, Operator, Pattern, RangeEnd};
use crate::types::Ty;
use cycloid_ir::*;

/// The values `from`, `from + step`, … below `end`, in that order or the opposite one.
pub struct Counting {
    /// The type of the counter that the source sees.
    pub visible: Ty,
    /// The type of the expressions below: the same, or wide enough to pass the last value.
    pub ty: Ty,
    pub from: Expr,
    pub end: Expr,
    pub step: Expr,
    pub is_reversed: bool,
    /// The array that the counter indexes, if the loop is over one.
    elements: Option<Value>,
    /// Whether the source sees the index beside each element.
    is_enumerated: bool,
    pub span: Span,
}

impl Counting {
    fn literal(&self, value: u8) -> Expr {
        make::literal(value, self.ty.width(), self.span)
    }

    fn compute(&self, op: IntegerOp, left: &Expr, right: &Expr) -> Expr {
        match self.ty {
            Ty::Int => integer(op, left.clone(), right.clone()),
            _ => make::scalar(make::word_operation(op), left.clone(), right.clone()),
        }
    }

    pub fn number(&self, of: &Expr) -> Expr {
        make::to_integer(of.clone(), self.ty.is_signed())
    }

    fn less(&self, left: &Expr, right: &Expr) -> Expr {
        make::less(left.clone(), right.clone(), self.ty.is_signed())
    }

    /// Makes room to count past the last value of a narrow word.
    fn widen(&mut self) {
        if let Ty::Word { bits: ..64, signed } = self.ty {
            self.ty = Ty::Word { bits: 64, signed };
            for part in [&mut self.from, &mut self.end, &mut self.step] {
                *part = make::resize(part.clone(), 64, signed);
            }
        }
    }

    /// The last value, if there are any.
    fn last(&self) -> Expr {
        let top = self.compute(IntegerOp::Sub, &self.end, &self.literal(1));
        let length = self.compute(IntegerOp::Sub, &top, &self.from);
        match make::small_value(&self.step) {
            Some(1) => top,
            _ => self.compute(
                IntegerOp::Sub,
                &top,
                &self.compute(IntegerOp::Rem, &length, &self.step),
            ),
        }
    }

    fn is_constant(&self) -> bool {
        [&self.from, &self.end, &self.step].iter().all(|part| make::value_of(part).is_some())
    }

    fn shown(&self, counter: Expr) -> Value {
        let bits = if self.ty == self.visible {
            counter
        } else {
            make::resize(counter, self.visible.bits(), false)
        };
        Value::of(self.visible.clone(), bits)
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn for_loop(
        &mut self,
        source: &'a ast::Loop,
        pattern: &'a Pattern,
        over: &'a ast::Expr,
    ) -> Res<()> {
        let is_forced = self.inference.forced.contains_key(&over.span);
        let mode = Mode { is_forced: is_forced || self.mode.is_forced, ..self.mode };
        let counting = self.in_mode(mode, |this| this.counting(over, is_forced))?;
        match is_forced {
            true => self.unroll(source, pattern, &counting),
            false => self.count(source, pattern, &counting, over.span),
        }
    }

    fn counting(&mut self, over: &'a ast::Expr, is_forced: bool) -> Res<Counting> {
        let (name, arguments) = match &over.kind {
            Source::Range(range) => return self.over_range(range, is_forced, over.span),
            Source::Method(path, arguments) => (path.as_name().unwrap_or(""), &arguments[..]),
            _ => ("", &[][..]),
        };
        match (name, arguments) {
            ("iter" | "into_iter", [array]) => {
                self.over_array(array.span, |b| b.borrow(array, false, &Ty::Any))
            }
            ("iter_mut", [array]) => {
                self.over_array(array.span, |b| b.borrow(array, true, &Ty::Any))
            }
            ("copied", [inner]) => self.counting(inner, is_forced),
            ("rev", [inner]) => {
                let counting = self.counting(inner, is_forced)?;
                Ok(Counting { is_reversed: !counting.is_reversed, ..counting })
            }
            ("enumerate", [inner]) => match self.counting(inner, is_forced)? {
                counting @ Counting {
                    elements: Some(_),
                    is_reversed: false,
                    is_enumerated: false,
                    ..
                } if make::small_value(&counting.step) == Some(1) => {
                    Ok(Counting { is_enumerated: true, ..counting })
                }
                _ => refuse("`.enumerate()` comes directly after an array's `.iter()`", over.span),
            },
            ("step_by", [inner, step]) => {
                let counting = self.counting(inner, is_forced)?;
                self.stepped(counting, step, is_forced)
            }
            _ => self.over_array(over.span, |this| this.expr(over, &Ty::Any)),
        }
    }

    fn bound(&mut self, value: Value, is_forced: bool) -> Res<Expr> {
        let (ty, bits) = (value.ty.clone(), self.bits(value)?);
        if is_forced { Ok(bits) } else { self.hold(&ty, bits) }
    }

    fn over_range(&mut self, range: &'a ast::Range, is_forced: bool, span: Span) -> Res<Counting> {
        let (Some(from), Some(to)) = (&range.from, &range.to) else {
            return refuse("a loop's range needs both ends", span);
        };
        let end = |this: &mut Self, expr: &'a ast::Expr, expected: &Ty| {
            let run = |this: &mut Self| {
                let value = this.expr(expr, expected)?;
                this.inference.lean(&value.ty, Undecided::Stored);
                Ok(value)
            };
            if is_forced { this.evaluate(expr.span, run) } else { run(this) }
        };
        let first = end(self, from, &Ty::Any)?;
        let expected = first.ty.clone();
        let (first, second) = self.then(first, |this| end(this, to, &expected))?;
        let (first, second) = self.agree(first, second)?;
        let ty = self.resolve(&first.ty);
        if !ty.is_integer() && !self.is_undecided(&ty) {
            return refuse(format!("cannot count with `{ty}`"), span);
        }
        let second = match range.end {
            RangeEnd::Length => self
                .apply(Operator::Add, first.clone(), second, span)
                .and_then(|end| self.coerce(end, &ty))?,
            _ => second,
        };
        let (from, end) = (self.bound(first, is_forced)?, self.bound(second, is_forced)?);
        let step = make::literal(1, ty.width(), span);
        let (visible, is_reversed, is_enumerated) = (ty.clone(), false, false);
        let mut counting = Counting {
            visible,
            ty,
            from,
            end,
            step,
            is_reversed,
            elements: None,
            is_enumerated,
            span,
        };
        if range.end == RangeEnd::Inclusive {
            counting.widen();
            counting.end = self.advance(&counting, &counting.end, &counting.literal(1), None);
        }
        Ok(counting)
    }

    fn over_array(
        &mut self,
        span: Span,
        array: impl FnOnce(&mut Self) -> Res<Value>,
    ) -> Res<Counting> {
        let array = array(self)?;
        let Ty::Array(_, length) = self.decided(&array.ty, span)? else {
            return error(format!("cannot loop over `{}`", array.ty), span, "")
                .note("`for` takes a range, such as `0..n`, or an array")
                .fail();
        };
        let borrow = array.borrow;
        let is_copied = borrow.is_none() && array.ty.size().is_some();
        let may_change = |id: VariableId| {
            self.changing.contains(&id) && self.variables[id.0 as usize].role != Role::Shared
        };
        let location = match is_copied && array.depends_on(&may_change) {
            true => self.copy_of(array)?,
            false => self.locate(array)?,
        };
        let location = self.pin(location)?;
        let length = location.ty.sequence().map_or(length, |(_, length)| length);
        Ok(Counting {
            visible: Ty::Usize,
            ty: Ty::Usize,
            from: make::word(0, span),
            end: make::narrow(&length.count(span)),
            step: make::word(1, span),
            is_reversed: false,
            elements: Some(Value { borrow, ..Value::at(location, span) }),
            is_enumerated: false,
            span,
        })
    }

    fn stepped(
        &mut self,
        mut counting: Counting,
        step: &'a ast::Expr,
        is_forced: bool,
    ) -> Res<Counting> {
        if make::small_value(&counting.step) != Some(1) {
            return refuse("a loop has one `.step_by`", step.span);
        }
        let value = if is_forced {
            self.constant(step, &Ty::Usize)?
        } else {
            self.expect(step, &Ty::Usize)?
        };
        let (bits, span) = (self.bound(value, is_forced)?, step.span);
        if make::small_value(&bits) == Some(0) {
            return refuse("a step of zero never ends", span);
        }
        counting.widen();
        let holds = make::less(make::word(0, span), bits.clone(), counting.ty.is_signed());
        self.check(
            CheckKind::Range,
            holds,
            format!("{} > 0", self.text(span)),
            &[("the step", &bits)],
            span,
        );
        counting.step = match counting.ty {
            Ty::Int => make::to_integer(bits, false),
            _ => make::resize(bits, counting.ty.bits(), false),
        };
        if counting.is_reversed {
            // The steps are taken from the top, so the values start wherever those end.
            let top = counting.compute(IntegerOp::Sub, &counting.end, &counting.literal(1));
            let skipped = counting.compute(IntegerOp::Sub, &top, &counting.last());
            let from = counting.compute(IntegerOp::Add, &counting.from, &skipped);
            let from = make::select(
                counting.less(&counting.from, &counting.end),
                from,
                counting.from.clone(),
                span,
            );
            counting.from = self.share(&counting.ty, from)?;
        }
        Ok(counting)
    }

    /// `at + by`, checked not to wrap unless `at` is known to be below a constant that leaves room.
    fn advance(&mut self, counting: &Counting, at: &Expr, by: &Expr, below: Option<&Expr>) -> Expr {
        let span = counting.span;
        let is_widened =
            counting.ty != counting.visible && make::small_value(by).is_some_and(|by| by < 1 << 32);
        if counting.ty.is_word() && !is_widened {
            let fits = |at: Expr| {
                let sum = integer(IntegerOp::Add, at, counting.number(by));
                make::at_most(sum, make::int(counting.ty.limits().1, span), true)
            };
            let highest =
                below.map(|end| integer(IntegerOp::Sub, counting.number(end), make::int(1, span)));
            let is_safe = highest.is_some_and(|highest| {
                make::small_value(by) == Some(1) || make::small_value(&fits(highest)) == Some(1)
            });
            if !is_safe {
                let text = format!("the counter's next value <= {}::MAX", counting.ty);
                self.check(
                    CheckKind::Wrap,
                    fits(counting.number(at)),
                    text,
                    &[("the counter", at)],
                    span,
                );
            }
        }
        counting.compute(IntegerOp::Add, at, by)
    }

    pub(super) fn bind_counter(
        &mut self,
        pattern: &'a Pattern,
        counting: &Counting,
        counter: Value,
    ) -> Res<()> {
        let span = counting.span;
        let Some(array) = &counting.elements else {
            return match pattern.kind {
                ast::PatternKind::Name { mutable: true, .. } => {
                    self.bind(pattern, counter, &Ty::Any, Placement::Free)
                }
                _ => self.bind_views(pattern, counter),
            };
        };
        let index = self.bits(counter.clone())?;
        // It cannot fail, but checks are all that the object's proof knows of a counter.
        let holds = counting.less(&index, &counting.end);
        self.check(CheckKind::Range, holds, "the index < the length".into(), &[], span);
        let element = Value::at(self.locate(array.clone())?.element(index), span);
        let is_view = array.borrow == Some(true) || element.ty.size().is_none();
        let element = Value { borrow: is_view.then_some(array.borrow == Some(true)), ..element };
        match &pattern.kind {
            ast::PatternKind::Tuple(parts) if counting.is_enumerated && parts.len() == 2 => {
                self.bind_views(&parts[0], counter)?;
                self.bind(&parts[1], element, &Ty::Any, Placement::Free)
            }
            _ if counting.is_enumerated => {
                refuse("expected a pattern such as `(i, x)`", pattern.span)
            }
            _ => self.bind(pattern, element, &Ty::Any, Placement::Free),
        }
    }

    /// The loop's clauses, in which the counter is `position`.
    pub(super) fn loop_clauses(
        &mut self,
        source: &'a ast::Loop,
        pattern: &'a Pattern,
        counting: &Counting,
        position: Value,
    ) -> Res<(Vec<Computed>, Option<Computed>)> {
        self.scoped(|this| {
            match &pattern.kind {
                ast::PatternKind::Tuple(parts) if counting.is_enumerated && !parts.is_empty() => {
                    this.bind_views(&parts[0], position)?;
                }
                _ if counting.elements.is_none() => this.bind_views(pattern, position)?,
                _ => {}
            }
            Ok((this.clauses(&source.clauses.invariants)?, this.measure(&source.clauses)?))
        })
    }

    /// Going down, the variable is a step above the counter, so that it ends at `from` and never wraps.
    fn count(
        &mut self,
        source: &'a ast::Loop,
        pattern: &'a Pattern,
        counting: &Counting,
        site: Span,
    ) -> Res<()> {
        let span = counting.span;
        let is_plain =
            !counting.is_reversed && counting.ty == counting.visible && counting.elements.is_none();
        let name = pattern.as_name().filter(|_| is_plain).unwrap_or("");
        let variable = self.declare(name, &counting.ty, pattern.span)?;
        self.origins.insert(variable.variable(), (site, counting.is_constant()));
        let at = variable.load(pattern.span);
        let (start, test, counter, position) = if counting.is_reversed {
            let counter = counting.compute(IntegerOp::Sub, &at, &counting.step);
            let position =
                integer(IntegerOp::Sub, counting.number(&at), counting.number(&counting.step));
            (self.past_the_top(counting), counting.less(&counting.from, &at), counter, position)
        } else {
            (
                counting.from.clone(),
                counting.less(&at, &counting.end),
                at.clone(),
                counting.number(&at),
            )
        };
        self.store(&variable, span, Value::of(counting.ty.clone(), start))?;
        let counter =
            if is_plain { Value::at(variable.clone(), span) } else { counting.shown(counter) };
        let is_integer = counting.is_reversed || counting.ty != counting.visible;
        let position = if is_integer { Value::of(Ty::Int, position) } else { counter.clone() };
        let (invariants, decreases) = self.loop_clauses(source, pattern, counting, position)?;
        let id = self.statement_id();
        let (body, _) = self.capture(|this| {
            this.scoped(|this| {
                let first = this.variables.len() as u32;
                this.bind_counter(pattern, counting, counter)?;
                let bound = (first..this.variables.len() as u32).map(VariableId);
                let fixed = bound.filter(|id| !this.changing.contains(id));
                this.origins.extend(fixed.map(|id| (id, (site, false))));
                this.loop_body(Enclosing::new(source, id, None))
            })
        })?;
        let (step, ()) = self.capture(|this| this.step(counting, &variable))?;
        let condition = Computed { setup: Vec::new(), value: Expr { span, ..test } };
        let repeat = Loop { condition, body, step, invariants, decreases, unroll: source.unroll };
        self.emit_as(id, StmtKind::Loop(Box::new(repeat)), source.head_span);
        Ok(())
    }

    /// One step above the last value, or no more than `from` if there are no values.
    fn past_the_top(&mut self, counting: &Counting) -> Expr {
        if make::small_value(&counting.step) == Some(1) {
            return counting.end.clone();
        }
        let (any, span) = (counting.less(&counting.from, &counting.end), counting.span);
        let last = make::select(any.clone(), counting.last(), counting.from.clone(), span);
        make::select(
            any,
            self.advance(counting, &last, &counting.step, None),
            counting.from.clone(),
            span,
        )
    }

    fn step(&mut self, counting: &Counting, variable: &Location) -> Res<()> {
        let (span, at) = (counting.span, variable.load(counting.span));
        let next = match counting.is_reversed {
            true => counting.compute(IntegerOp::Sub, &at, &counting.step),
            false => self.advance(counting, &at, &counting.step, Some(&counting.end)),
        };
        self.store(variable, span, Value::of(counting.ty.clone(), next))
    }
}
