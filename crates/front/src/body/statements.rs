//! Blocks, `let`, assignment and `if`.

use super::{Builder, Form, Location, Mode, Value};
use crate::failure::{Res, counted, error};
use crate::inference::Undecided;
use crate::make;
use crate::syntax::ast::{self, ExprKind, Operator, Pattern, PatternKind, Statement, TypeKind};
use crate::types::{Length, Ty};
use cycloid_ir::{Block, Placement, Root, Span, StmtKind};

/// One place on the left of `=`, with the statements that find it. `None` stands for `_`.
type Target = Option<(Block, Location, Span)>;

impl<'a> Builder<'_, 'a> {
    /// Emits a block's statements into the current one. What follows a jump is dropped.
    pub(super) fn statements(&mut self, block: &'a ast::Block, expected: &Ty) -> Res<Value> {
        self.scoped(|this| {
            for statement in &block.statements {
                let outcome = this.statement(statement);
                match (this.tolerate(outcome)?, statement) {
                    (Some(Ty::Never), _) => return Ok(Value::never(block.span)),
                    (None, Statement::Let(binding)) => {
                        this.bind_placeholders(binding.pattern.names())
                    }
                    (None, Statement::Ghost(ghost)) if ghost.declares => {
                        this.bind_placeholders(vec![&ghost.name])
                    }
                    (None, Statement::Constant(name, ..)) => this.bind_placeholders(vec![name]),
                    _ => {}
                }
            }
            let Some(tail) = &block.tail else {
                return Ok(Value::unit(Span { start: block.span.end - 1, ..block.span }));
            };
            let value = this.expr(tail, expected);
            Ok(this.tolerate(value)?.unwrap_or_else(|| Value::placeholder(Ty::Any, tail.span)))
        })
    }

    pub(super) fn bind_placeholders(&mut self, names: Vec<&'a ast::Name>) {
        names
            .into_iter()
            .for_each(|name| self.bind_name(name, Value::placeholder(Ty::Any, name.span)));
    }

    /// Emits what `run` does, keeping its order if the block asks for that.
    pub(super) fn ordered<T>(
        &mut self,
        block: &ast::Block,
        run: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<T> {
        if !block.in_order {
            return run(self);
        }
        let (body, outcome) = self.capture(run)?;
        self.emit(StmtKind::Block { body, in_order: true }, block.span);
        Ok(outcome)
    }

    pub(super) fn block_value(&mut self, block: &'a ast::Block, expected: &Ty) -> Res<Value> {
        let (mut body, mut value) = self.capture(|this| this.statements(block, expected))?;
        if value.ty.size() != Some(0) && !block.in_order {
            self.block.append(&mut body);
            return Ok(value);
        }
        if value.ty.size() == Some(0) {
            value.form = Form::Nothing;
        } else {
            let result = self.temporary(&value.ty, block.span)?;
            self.extend(&mut body, |this| this.store(&result, block.span, value))?;
            value = Value::at(result, block.span);
        }
        if !body.is_empty() {
            self.emit(StmtKind::Block { body, in_order: block.in_order }, block.span);
        }
        Ok(value)
    }

    fn statement(&mut self, statement: &'a Statement) -> Res<Ty> {
        match statement {
            Statement::Let(binding) => self.binding(binding)?,
            Statement::Ghost(ghost) => self.ghost(ghost)?,
            Statement::Assert(claim) => self.assertion(claim)?,
            Statement::AssertConstant(claim) => self.constant_assertion(claim)?,
            Statement::Unfold(call) => self.unfolding(call)?,
            Statement::Constant(name, ty, value) => {
                let value = self.named_constant(name, ty, value)?;
                self.bind_name(name, value);
            }
            Statement::Braced(expr) => {
                let ty = self.expr(expr, &Ty::Any)?.ty;
                if ty.size() != Some(0) && !self.inference.pass.is_provisional {
                    return error("this value is lost", expr.span, "a statement ends with its `}`")
                        .help("put it in parentheses to use it, or `;` after it to drop it")
                        .fail();
                }
                return Ok(ty);
            }
            Statement::Expr(expr) => {
                let value = self.expr(expr, &Ty::Any)?;
                if matches!(expr.kind, ExprKind::Binary(Operator::Equal, ..)) {
                    return error("this comparison has no effect", expr.span, "")
                        .help("write `=` to assign, or `assert` before it to claim it")
                        .fail();
                }
                return Ok(value.ty);
            }
        }
        Ok(Ty::unit())
    }

    fn binding(&mut self, binding: &'a ast::Let) -> Res<()> {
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
    fn settle(&mut self, value: Value) -> Res<Value> {
        match value.form {
            Form::Bits(_) | Form::Nothing => {
                Ok(Value { form: Form::Place(self.locate(value.clone())?), ..value })
            }
            _ => Ok(value),
        }
    }

    /// A field or an element of a settled value.
    fn member(&mut self, value: &Value, index: usize) -> Value {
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

    /// As in Rust, the value is found first, and then each place in turn.
    pub(super) fn assignment(
        &mut self,
        operator: Option<Operator>,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<()> {
        let mut targets = Vec::new();
        let ty = self.targets(left, &mut targets)?;
        let Some(operator) = operator else {
            let value = self.expr(right, &ty)?;
            let mut parts = Vec::new();
            self.distribute(left, value, &mut parts)?;
            return self.assign_all(targets, parts);
        };
        let (Some(Some((finding, target, at))), None) = (targets.pop(), targets.pop()) else {
            return error(format!("`{}=` assigns to one place", operator.symbol()), left.span, "")
                .fail();
        };
        let expected = self.right_expectation(operator, &ty);
        let value = self.expr(right, &expected)?;
        let (value, ()) = self.then(value, |this| {
            this.block.extend(finding);
            Ok(())
        })?;
        let value = self.apply(operator, Value::at(target.clone(), at), value, span)?;
        self.store(&target, at, value)
    }

    fn targets(&mut self, left: &'a ast::Expr, targets: &mut Vec<Target>) -> Res<Ty> {
        match &left.kind {
            ExprKind::Wildcard => targets.push(None),
            ExprKind::Tuple(parts) => {
                return Ok(Ty::Tuple(
                    parts.iter().map(|part| self.targets(part, targets)).collect::<Res<_>>()?,
                ));
            }
            ExprKind::Array(parts) => {
                let types = parts
                    .iter()
                    .map(|part| self.targets(part, targets))
                    .collect::<Res<Vec<_>>>()?;
                return Ok(Ty::array(
                    types.into_iter().next().unwrap_or(Ty::Any),
                    parts.len() as u64,
                ));
            }
            _ => {
                let (finding, location) = self.capture(|this| this.mutable_place(left))?;
                let ty = location.ty.unlabelled();
                targets.push(Some((finding, location, left.span)));
                return Ok(ty);
            }
        }
        Ok(Ty::Any)
    }

    fn distribute(&mut self, left: &ast::Expr, value: Value, values: &mut Vec<Value>) -> Res<()> {
        let (ExprKind::Tuple(parts) | ExprKind::Array(parts)) = &left.kind else {
            values.push(Value { borrow: None, ..value });
            return Ok(());
        };
        let ty = self.decided(&value.ty, value.span)?;
        match (&left.kind, &ty) {
            (ExprKind::Tuple(_), Ty::Tuple(types)) if types.len() == parts.len() => {}
            (ExprKind::Array(_), Ty::Array(_, Length::Fixed(n))) if *n == parts.len() as u64 => {}
            _ => {
                return error("mismatched types", value.span, format!("this is `{ty}`"))
                    .label(left.span, format!("this has {}", counted(parts.len(), "part")))
                    .fail();
            }
        }
        let value = self.settle(Value { ty, ..value })?;
        for (index, part) in parts.iter().enumerate() {
            let member = self.member(&value, index);
            self.distribute(part, member, values)?;
        }
        Ok(())
    }

    fn assign_all(&mut self, targets: Vec<Target>, values: Vec<Value>) -> Res<()> {
        let (mut roots, mut pairs) = (rustc_hash::FxHashSet::default(), Vec::new());
        for (target, value) in targets.into_iter().zip(values) {
            let Some((finding, location, span)) = target else { continue };
            if !pairs.is_empty() && value.ty.size().is_none() && value.ty != Ty::Int {
                return error("an array of run-time length is assigned on its own", value.span, "")
                    .fail();
            }
            roots.extend(self.effects(&finding));
            let value = self.save_from(value, &roots)?;
            roots.insert(location.root);
            pairs.push((finding, location, span, value));
        }
        for (finding, location, span, value) in pairs {
            self.block.extend(finding);
            self.store(&location, span, value)?;
        }
        Ok(())
    }

    pub(super) fn conditional(
        &mut self,
        (condition, then, otherwise): (&'a ast::Expr, &'a ast::Block, Option<&'a ast::Expr>),
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let condition = self.expect_bits(condition, &Ty::Bool);
        let condition = match self.tolerate(condition)? {
            Some(condition) => condition,
            None => self.bits(Value::placeholder(Ty::Bool, span))?,
        };
        let first = match (make::small_value(&condition), otherwise) {
            (Some(0), Some(otherwise)) => return self.expr(otherwise, expected),
            (Some(0), None) => return Ok(Value::unit(span)),
            (Some(_), _) => return self.block_value(then, expected),
            _ => self.capture(|this| this.statements(then, expected))?,
        };
        let is_open = self.is_undecided(expected) && first.1.ty != Ty::Never;
        let expected = if is_open { &first.1.ty } else { expected };
        let second = self.capture(|this| match otherwise {
            Some(ast::Expr { kind: ExprKind::Block(block), .. }) => {
                this.statements(block, expected)
            }
            Some(other) => this.expr(other, expected),
            None if first.1.ty.size() == Some(0) || first.1.ty == Ty::Any => Ok(Value::unit(span)),
            None => error("this `if` has a value, but no `else`", span, "")
                .label(first.1.span, format!("this is {}", this.describe(&first.1.ty)))
                .fail(),
        })?;
        self.branch(condition, first, second, span)
    }

    /// An `if` whose arms are elaborated already.
    pub(super) fn branch(
        &mut self,
        condition: cycloid_ir::Expr,
        (mut then, first): (Block, Value),
        (mut otherwise, second): (Block, Value),
        span: Span,
    ) -> Res<Value> {
        if first.borrow == Some(true) || second.borrow == Some(true) {
            return error("an `if` cannot choose between `&mut` views", span, "").fail();
        }
        let ty = match (self.resolve(&first.ty), self.resolve(&second.ty)) {
            (Ty::Never | Ty::Any, ty) => ty,
            (Ty::Usize, Ty::Int) => Ty::Int,
            (ty, other) => ty.with_lengths_of(&other),
        };
        let value = if ty.size() == Some(0) {
            self.extend(&mut then, |this| this.coerce(first, &ty))?;
            self.extend(&mut otherwise, |this| this.coerce(second, &ty))?;
            Value::new(ty, Form::Nothing, span)
        } else {
            let result = self.temporary(&ty, span)?;
            self.extend(&mut then, |this| this.store(&result, first.span, first))?;
            self.extend(&mut otherwise, |this| this.store(&result, second.span, second))?;
            Value::at(result, span)
        };
        self.emit(StmtKind::If { condition, then, otherwise }, span);
        Ok(value)
    }
}
