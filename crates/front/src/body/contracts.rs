//! Clauses, assertions, `forall`, and the invariants of structs.

use super::{Builder, Form, Location, Mode, Value};
use crate::failure::{Res, error, refuse};
use crate::inference::{CopyId, Undecided};
use crate::inspect::bounds;
use crate::make;
use crate::syntax::ast::{self, ItemKind, Operator, RangeEnd};
use crate::types::Ty;
use cycloid_ir::*;
use dashu_int::IBig;

impl<'a> Builder<'_, 'a> {
    fn clause(
        &mut self,
        expr: &'a ast::Expr,
        run: impl FnOnce(&mut Self) -> Res<Expr>,
    ) -> Res<Option<Computed>> {
        let mode = self.contract_mode();
        let made = self.capture(|this| this.in_mode(mode, run));
        let computed =
            |(setup, value)| Computed { setup, value: Expr { span: expr.span, ..value } };
        Ok(self.tolerate(made)?.map(computed))
    }

    pub(super) fn clauses(&mut self, all: &'a [ast::Expr]) -> Res<Vec<Computed>> {
        let clause = |expr| self.clause(expr, |this| this.expect_bits(expr, &Ty::Bool)).transpose();
        all.iter().filter_map(clause).collect()
    }

    pub(super) fn measure(&mut self, clauses: &'a ast::Clauses) -> Res<Option<Computed>> {
        let Some(expr) = &clauses.decreases else { return Ok(None) };
        self.clause(expr, |this| this.any_integer(expr).and_then(|value| this.number(value)))
    }

    /// Proves a clause here.
    pub(super) fn claim(&mut self, clause: Computed, kind: CheckKind, span: Span) -> Res<()> {
        let Computed { mut setup, value } = clause;
        let text = self.text(value.span);
        self.extend(&mut setup, |this| {
            this.check(kind, value, text, &[], span);
            Ok(())
        })?;
        if !setup.is_empty() {
            self.emit(StmtKind::Ghost(setup), span);
        }
        Ok(())
    }

    pub(super) fn assertion(&mut self, expr: &'a ast::Expr) -> Res<()> {
        let in_test = self.mode.in_test && !self.mode.pure;
        let mode =
            if in_test { Mode { contract: true, ..self.mode } } else { self.contract_mode() };
        let (body, ()) = self.capture(|this| this.in_mode(mode, |this| this.assert(expr)))?;
        if !body.is_empty() {
            let kind = if in_test {
                StmtKind::Block { body, in_order: false }
            } else {
                StmtKind::Ghost(body)
            };
            self.emit(kind, expr.span);
        }
        Ok(())
    }

    /// `assert const e`: the interpreter decides it, and proofs then know it.
    pub(super) fn constant_assertion(&mut self, expr: &'a ast::Expr) -> Res<()> {
        let first = self.variables.len();
        let Some(clause) = self.clauses(std::slice::from_ref(expr))?.pop() else { return Ok(()) };
        let outer = self.outer_reads(first, &clause.setup, &clause.value);
        if !outer.is_empty() {
            return Err(self.force(outer, expr.span));
        }
        self.refuse_varying("`assert const`", &clause)?;
        let byte = make::resize(clause.value.clone(), 8, false);
        if self.interpret(&Ty::Bool, clause.setup.clone(), byte)? != IBig::ONE {
            return error("an assertion is false", expr.span, "this is false").fail();
        }
        self.claim(clause, CheckKind::Evaluated, expr.span)
    }

    /// The interpreter vouches for this clause, so it may reach nothing of which its run is only one.
    pub(super) fn refuse_varying(&self, what: &str, clause: &Computed) -> Res<()> {
        let mut called = Vec::new();
        walk_block(&clause.setup, &mut |node| called.extend(node.callee()));
        let varies = |function: &Function| {
            function.contract_only || function.parameters().iter().any(|x| x.role == Role::Scratch)
        };
        let Some(function) = self.world.program.find_reached(called, varies) else { return Ok(()) };
        error(format!("{what} cannot rest on `{}`", function.name), clause.value.span, "")
            .note(
                "a `#[contract_only]` function, or `#[scratch]`, may give another CPU other values",
            )
            .fail()
    }

    /// `unfold f(…)`
    pub(super) fn unfolding(&mut self, expr: &'a ast::Expr) -> Res<()> {
        let mode = self.contract_mode();
        let (mut block, _) = self.capture(|b| b.in_mode(mode, |b| b.expr(expr, &Ty::Any)))?;
        let is_opaque = |id: FunctionId| {
            self.world.program.functions.get(id.0 as usize).is_some_and(|x| x.is_opaque)
        };
        match block.last_mut() {
            Some(Stmt { kind: StmtKind::Call(call), span, .. })
                if *span == expr.span && is_opaque(call.callee) =>
            {
                call.unfolds = true
            }
            _ if self.inference.pass.is_provisional => {}
            _ => {
                let message = "`unfold` takes a call of an `#[opaque]` `spec fn`";
                return refuse(message, expr.span);
            }
        }
        self.emit(StmtKind::Ghost(block), expr.span);
        Ok(())
    }

    fn assert(&mut self, expr: &'a ast::Expr) -> Res<()> {
        let mut shown = Vec::new();
        let holds = match &expr.kind {
            ast::ExprKind::Binary(operator, left, right) if operator.is_comparison() => {
                let (left, right) = self.both_sides(*operator, left, right, &Ty::Any)?;
                let left = self.show("the left side", left, &mut shown)?;
                let right = self.show("the right side", right, &mut shown)?;
                self.apply(*operator, left, right, expr.span)?
            }
            _ => self.expect(expr, &Ty::Bool)?,
        };
        let holds = self.bits(holds)?;
        let shown: Vec<(&str, &Expr)> = shown.iter().map(|(name, value)| (*name, value)).collect();
        self.check(CheckKind::Assertion, holds, self.text(expr.span), &shown, expr.span);
        Ok(())
    }

    /// A load is shown by its type, so in a test each side is put in memory.
    fn show(
        &mut self,
        name: &'static str,
        value: Value,
        shown: &mut Vec<(&str, Expr)>,
    ) -> Res<Value> {
        let span = value.span;
        if self.mode.in_test && value.ty.size().is_some_and(|size| size > 0) {
            let location = self.locate(value)?;
            shown.push((name, location.load(span)));
            return Ok(Value::at(location, span));
        }
        if value.ty.is_integer() || matches!(&value.ty, Ty::Element(x) if x.lanes.is_none()) {
            shown.push((name, self.number(value.clone())?));
        } else if value.ty.size().is_some_and(|size| size > 0) {
            shown.push((name, self.bits(value.clone())?));
        }
        Ok(value)
    }

    pub(super) fn old(&mut self, expr: &'a ast::Expr, expected: &Ty, span: Span) -> Res<Value> {
        if !self.mode.contract {
            return refuse("`old` is for contracts and assertions only", span);
        }
        self.in_mode(Mode { old: true, ..self.mode }, |this| this.expr(expr, expected))
    }

    pub(super) fn forall(
        &mut self,
        name: &'a ast::Name,
        range: &'a ast::Range,
        body: &'a ast::Expr,
        span: Span,
    ) -> Res<Value> {
        let (Some(from), Some(to)) = (&range.from, &range.to) else {
            unreachable!("the parser needs both")
        };
        let (from, to) = self.both_sides(Operator::Less, from, to, &Ty::Any)?;
        self.inference.lean(&from.ty, Undecided::Unbounded);
        let mut ty = self.resolve(&from.ty);
        if !ty.is_integer() && !self.is_undecided(&ty) {
            return refuse(format!("cannot count with `{ty}`"), from.span);
        }
        let (from, to) = (self.number(from)?, self.number(to)?);
        let to = match range.end {
            RangeEnd::Exclusive => to,
            RangeEnd::Inclusive => make::integer(IntegerOp::Add, to, make::int(1, span)),
            RangeEnd::Length => make::integer(IntegerOp::Add, from.clone(), to),
        };
        if matches!(ty, Ty::Int | Ty::Usize) || range.end == RangeEnd::Length {
            let is_index = |((low, _), (_, high)): ((IBig, IBig), (IBig, IBig))| {
                low >= IBig::ZERO && high <= IBig::ONE << 64
            };
            ty = if bounds(&from).zip(bounds(&to)).is_some_and(is_index) {
                Ty::Usize
            } else {
                Ty::Int
            };
        }
        let counter = self.variable(&name.text, &ty, Role::Value, name.span);
        let clause = self.scoped(|this| {
            this.bind_name(name, Value::at(counter.clone(), name.span));
            this.clauses(std::slice::from_ref(body))
        })?;
        let Some(body) = clause.into_iter().next() else {
            return Ok(Value::placeholder(Ty::Bool, span));
        };
        self.quantify(&counter, from, to, body, span)
    }

    fn quantify(
        &mut self,
        counter: &Location,
        from: Expr,
        to: Expr,
        body: Computed,
        span: Span,
    ) -> Res<Value> {
        let into = self.temporary(&Ty::Bool, span)?;
        let forall = Forall { counter: counter.variable(), from, to, body, into: into.variable() };
        self.emit(StmtKind::Forall(Box::new(forall)), span);
        Ok(Value::at(into, span))
    }

    /// The invariants of the struct at this place, but not those of its fields.
    fn own_invariants(&mut self, location: &Location, span: Span) -> Res<Vec<Computed>> {
        let Ty::Struct(layout) = location.ty.bare() else { return Ok(Vec::new()) };
        let item = self.world.modules.declaration(layout.declared);
        let ItemKind::Struct(source) = &item.kind else { return Ok(Vec::new()) };
        let outer = std::mem::replace(&mut self.scope, item.scope(&layout.generics));
        for (index, (name, _)) in source.fields.iter().enumerate() {
            let field = self.field(Value::at(location.clone(), span), index, name.span);
            self.bind_name(name, field);
        }
        let copy = self.inference.copy(CopyId::default(), layout.declared, layout.serial);
        let mode = Mode { old: false, ..self.mode };
        let clauses = match self.expanding.contains(&layout.serial) {
            true => refuse(format!("the invariant of `{}` depends on itself", location.ty), span),
            false => {
                self.expanding.push(layout.serial);
                let clauses =
                    self.in_copy(copy, |b| b.in_mode(mode, |b| b.clauses(&source.invariants)));
                self.expanding.pop();
                clauses
            }
        };
        self.scope = outer;
        clauses
    }

    /// The invariants of every struct at or inside this place.
    pub(super) fn all_invariants(&mut self, location: &Location, span: Span) -> Res<Vec<Computed>> {
        // The prelude only moves bytes about, so it neither assumes invariants nor keeps them.
        if !location.ty.has_invariant() || self.scope.module == self.world.modules.prelude() {
            return Ok(Vec::new());
        }
        self.world.spend(1, span)?;
        let mut clauses = Vec::new();
        for field in location.ty.fields().unwrap_or_default() {
            clauses.extend(
                self.all_invariants(
                    &location.part(make::word(field.offset, span), &field.ty),
                    span,
                )?,
            );
        }
        if let Some((_, length)) = location.ty.sequence() {
            let counter = self.variable("i", &Ty::Usize, Role::Value, span);
            let mode = self.contract_mode();
            for body in self.all_invariants(&location.element(counter.load(span)), span)? {
                let (from, to, span) = (make::int(0, span), length.count(span), body.value.span);
                let quantify = |b: &mut Self| {
                    b.quantify(&counter, from, to, body, span).and_then(|v| b.bits(v))
                };
                let (setup, value) = self.capture(|this| this.in_mode(mode, quantify))?;
                clauses.push(Computed { setup, value });
            }
        }
        clauses.extend(self.own_invariants(location, span)?);
        Ok(clauses)
    }

    pub(super) fn check_own_invariants(&mut self, value: Value) -> Res<Value> {
        let has_own = matches!(&value.ty, Ty::Struct(layout) if !layout.core.invariants.is_empty());
        if has_own { self.check_invariants(value, Self::own_invariants) } else { Ok(value) }
    }

    pub(super) fn check_all_invariants(&mut self, value: Value) -> Res<Value> {
        if value.ty.has_invariant() {
            self.check_invariants(value, Self::all_invariants)
        } else {
            Ok(value)
        }
    }

    fn check_invariants(
        &mut self,
        value: Value,
        which: fn(&mut Self, &Location, Span) -> Res<Vec<Computed>>,
    ) -> Res<Value> {
        let location = self.locate(value.clone())?;
        for clause in which(self, &location, value.span)? {
            self.claim(clause, CheckKind::StructInvariant, value.span)?;
        }
        Ok(Value { form: Form::Place(location), ..value })
    }

    /// Reports the errors in a type's invariants, even if nothing uses the type.
    pub fn try_invariants(&mut self, ty: &Ty, span: Span) -> Res<()> {
        let location = self.variable("", ty, Role::Value, span);
        self.all_invariants(&location, span).map(drop)
    }
}
