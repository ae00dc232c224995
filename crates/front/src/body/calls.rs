//! Calls of functions that are written in Cycloid.

use super::generics::Slots;
use super::{Builder, Form, Mode, Value};
use crate::failure::{Res, counted, error};
use crate::inspect::substitute;
use crate::make;
use crate::syntax::ast::{self, Item, ItemKind, Path};
use crate::types::{Generic, Length, Ty};
use crate::world::{Instance, Need, Parameter};
use cycloid_ir::*;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// For each parameter passed by value, its argument's bytes and where that is written.
type Passed = FxHashMap<VariableId, (Expr, Span)>;

impl<'a> Builder<'_, 'a> {
    pub(super) fn call(
        &mut self,
        path: &'a Path,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let Some(slots) = self.find_function(path)? else {
            return self.built_in(path, arguments, expected, span);
        };
        let item = slots.item;
        let ItemKind::Function(source) = &item.kind else {
            return error(format!("`{}` is not a function", item.name.text), path.span, "")
                .label(item.name.span, "it is defined here")
                .fail();
        };
        if arguments.len() != source.parameters.len() {
            let takes = counted(source.parameters.len(), "argument");
            let label = format!("called with {}", arguments.len());
            return error(format!("`{}` takes {takes}", item.name.text), span, label)
                .label(source.signature, "defined here")
                .fail();
        }
        let run = |this: &mut Self| this.call_item(slots, source, path, arguments, expected, span);
        if !matches!(source.kind, ast::FunctionKind::Lemma | ast::FunctionKind::Axiom) {
            return run(self);
        }
        let mode = self.contract_mode();
        let (block, value) = self.capture(|this| this.in_mode(mode, run))?;
        self.emit(StmtKind::Ghost(block), span);
        Ok(value)
    }

    fn find_function(&mut self, path: &'a Path) -> Res<Option<Slots<'a>>> {
        match self.find_written(path)? {
            Some(Slots { item: item @ Item { kind: ItemKind::Instance(target), .. }, .. }) => {
                let find = |builder: &mut Builder<'_, 'a>| Ok(builder.instance_target(target)?.0);
                self.world.solve(&item.scope(&[]), target.span, find).map(Some)
            }
            found => Ok(found),
        }
    }

    /// What `fn name = path;` names: a function, with all its generic arguments.
    pub fn instance_target(&mut self, path: &'a Path) -> Res<(Slots<'a>, Vec<Generic>)> {
        let Some(slots) = self.find_written(path)? else {
            return self.not_found("function", &path.segments, &[]).fail();
        };
        if !matches!(slots.item.kind, ItemKind::Function(_)) {
            return error("expected a function that has a signature of its own", path.span, "")
                .label(slots.item.name.span, "this is defined here")
                .fail();
        }
        let generics = self.decide(&slots, path.span)?;
        Ok((slots, generics))
    }

    fn find_written(&mut self, path: &'a Path) -> Res<Option<Slots<'a>>> {
        let member = self.associated_item(&path.segments, path.all_arguments(), path.span)?;
        if member.is_some() || self.owning_type(path)?.is_some() {
            return Ok(member);
        }
        let item = self.find_item(&path.segments)?;
        item.map(|item| self.slots(item, &path.arguments, path.span)).transpose()
    }

    /// The function at this path, and those of the arguments that are not for `const` parameters.
    pub fn instance_named(
        &mut self,
        path: &'a Path,
        arguments: &'a [ast::Expr],
    ) -> Res<(Rc<Instance>, Vec<&'a ast::Expr>)> {
        let found = self.find_function(path)?.map(|slots| (slots.item, slots));
        let Some((item @ Item { kind: ItemKind::Function(source), .. }, mut slots)) = found else {
            return self.not_found("function", &path.segments, &[]).fail();
        };
        let arguments = self.take_constants(&mut slots, source, arguments)?;
        let generics = self.decide(&slots, path.span)?;
        Ok((self.world.function(item, &generics, path.span)?, arguments))
    }

    fn take_constants(
        &mut self,
        slots: &mut Slots<'a>,
        source: &'a ast::Function,
        arguments: &'a [ast::Expr],
    ) -> Res<Vec<&'a ast::Expr>> {
        let (mut next, mut rest) = (slots.item.generics.len(), Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            let Some(parameter) = source.parameters.get(index).filter(|p| p.constant) else {
                rest.push(argument);
                continue;
            };
            let generic = self.constant_argument(slots, &parameter.ty, argument)?;
            if let Generic::Constant(ty, _) = &generic {
                self.learn(slots, &parameter.ty, ty);
            }
            slots.values[next] = Some(generic);
            next += 1;
        }
        Ok(rest)
    }

    fn call_item(
        &mut self,
        mut slots: Slots<'a>,
        source: &'a ast::Function,
        path: &'a Path,
        arguments: &'a [ast::Expr],
        expected: &Ty,
        span: Span,
    ) -> Res<Value> {
        let item = slots.item;
        let arguments = self.take_constants(&mut slots, source, arguments)?;
        let early = self.decide(&slots, path.span).ok();
        let early = early.map(|generics| self.instance(item, generics, span)).transpose()?;
        let declared = source.parameters.iter().filter(|parameter| !parameter.constant);
        let values =
            self.in_order(declared.zip(arguments), |this, (parameter, argument), before| {
                let expected = match &early {
                    Some(instance) => instance.parameters[before.len()].ty.expectation(),
                    None => this.sketch(&slots, &parameter.ty),
                };
                let value = this.expr(argument, &expected)?;
                this.learn(&mut slots, &parameter.ty, &value.ty);
                let is_lent = matches!(parameter.ty.kind, ast::TypeKind::Reference { .. });
                Ok(Value { borrow: value.borrow.or(is_lent.then_some(false)), ..value })
            })?;
        let mut result = Ty::unit();
        if let (None, Some(declared)) = (&early, &source.result) {
            if let Ty::Struct(_) = expected.bare() {
                self.learn(&mut slots, declared, expected);
            }
            result = match slots.lacks_constant() {
                true => self.wanted(expected, span),
                false => self.sketch(&slots, declared),
            };
            self.learn(&mut slots, declared, &result);
        }
        let instance = match (early, self.decide(&slots, path.span)) {
            (Some(instance), _) => instance,
            (None, Ok(generics)) => self.instance(item, generics, span)?,
            (None, Err(failure)) => {
                if !failure.is_pending {
                    self.inference.skip(failure);
                }
                return Ok(Value::placeholder(
                    if result.is_vague() { Ty::Any } else { result },
                    span,
                ));
            }
        };
        self.invoke(&instance, values, span)
    }

    fn instance(
        &mut self,
        item: &'a Item,
        generics: Vec<Generic>,
        span: Span,
    ) -> Res<Rc<Instance>> {
        match &self.itself {
            Some((name, own, itself)) if (*name, own) == (item.name.span, &generics) => {
                Ok(itself.clone())
            }
            _ => self.world.function(item, &generics, span),
        }
    }

    pub(super) fn call_prelude(
        &mut self,
        name: &str,
        types: &[&Ty],
        values: Vec<Value>,
        span: Span,
    ) -> Res<Value> {
        let modules = self.world.modules;
        let item =
            modules.declared(modules.prelude(), name).expect("the prelude has this function");
        let generics: Vec<Generic> =
            types.iter().map(|ty| Generic::Type(self.resolve(ty))).collect();
        if !types.iter().all(|ty| self.resolve(ty).is_complete()) {
            return Ok(Value::placeholder(Ty::Any, span));
        }
        let instance = self.world.function(item, &generics, span)?;
        let mode = Mode { pure: false, ..self.mode };
        self.in_mode(mode, |this| this.invoke(&instance, values, span))
    }

    fn invoke(&mut self, instance: &Instance, mut values: Vec<Value>, span: Span) -> Res<Value> {
        self.admit(instance, span)?;
        let mut passed = Passed::default();
        for (parameter, value) in instance.parameters.iter().zip(&mut values) {
            let at = value.span;
            *value = self.conform(parameter, value.clone())?;
            if !parameter.role.is_reference() {
                // Equal elements are then the same argument to the prover.
                let bytes = match instance.kind {
                    FunctionKind::Spec => self.reduced(value.clone())?,
                    _ => self.bytes(value.clone())?,
                };
                passed.insert(parameter.variable, (bytes, at));
            } else if let (true, Some((_, length))) = (parameter.is_slice, value.ty.sequence()) {
                let variable = VariableId(parameter.variable.0 + 1);
                passed.insert(variable, (make::narrow(&length.count(at)), Span::default()));
            }
        }
        let mut arguments = Vec::new();
        for (parameter, value) in instance.parameters.iter().zip(values) {
            let mut next = parameter.variable;
            if parameter.role.is_reference() {
                let (at, mut ty) = (value.span, self.at_call(&parameter.ty, &passed));
                if let (true, Ty::Array(_, length)) = (parameter.is_slice, &mut ty) {
                    *length = Length::Any;
                }
                let value = self
                    .coerce(value, &ty)
                    .map_err(|f| f.label(parameter.span, "declared here"))?;
                arguments.push(Argument::Reference(self.locate(value)?.place(at)));
                next.0 += u32::from(parameter.is_slice);
            }
            arguments.extend(passed.get(&next).map(|(bytes, _)| Argument::Value(bytes.clone())));
        }
        let ty = instance.result.unlabelled();
        let result = (ty.size() != Some(0)).then(|| self.temporary(&ty, span)).transpose()?;
        let place = result.as_ref().map(|result| result.place(span));
        let call = Call { callee: instance.id, arguments, result: place, unfolds: false };
        self.emit(StmtKind::Call(call), span);
        Ok(Value::new(ty, result.map_or(Form::Nothing, Form::Place), span))
    }

    /// Checks an argument against all of its parameter but the run-time lengths.
    fn conform(&mut self, parameter: &Parameter, value: Value) -> Res<Value> {
        let (span, is_mutable) = (value.span, parameter.role.is_mutable());
        let failure = match value.borrow {
            Some(false) | None if is_mutable => {
                error("this argument must be lent with `&mut`", span, "")
                    .help(format!("write `&mut {}`", self.text(span).trim_start_matches('&')))
            }
            Some(true) if !parameter.role.is_reference() => {
                error("this argument is passed by value", span, "remove `&mut`")
            }
            _ => match self.coerce(value, &parameter.ty.expectation()) {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            },
        };
        failure.label(parameter.span, "the parameter is declared here").fail()
    }

    /// A parameter's type, in the caller's terms.
    fn at_call(&self, ty: &Ty, passed: &Passed) -> Ty {
        match ty.bare().map(&mut |inner| self.at_call(inner, passed)) {
            Ty::Array(element, Length::RunTime(count)) => {
                let value =
                    substitute(&count.value, &|id| passed.get(&id).map(|(bytes, _)| bytes.clone()));
                let written = match make::as_word(&count.value).map(|word| word.kind) {
                    Some(ExprKind::Load(place)) => {
                        passed.iter().find(|(id, _)| Root::Variable(**id) == place.root)
                    }
                    _ => None,
                };
                let text =
                    written.map(|(_, (_, span))| self.text(*span)).filter(|text| !text.is_empty());
                Ty::Array(
                    element,
                    Length::run_time(value, text.unwrap_or_else(|| count.text.clone())),
                )
            }
            other => other,
        }
    }

    /// Checks that this code may call the function, and notes what that asks of its own callers.
    fn admit(&mut self, callee: &Instance, span: Span) -> Res<()> {
        let name = &callee.name;
        let Mode { pure, contract, in_test, is_forced, ghost, .. } = self.mode;
        let barred = |why| error(format!("a contract cannot call `{name}`"), span, why);
        if pure && callee.parameters.iter().any(|parameter| parameter.role.is_mutable()) {
            return barred("it has a `&mut` parameter").fail();
        }
        if callee.contract_only && contract && !in_test {
            let failure = barred("it is `#[contract_only]`");
            return failure.note("its bodies may give different results").fail();
        }
        let is_extern = callee.kind == FunctionKind::Extern;
        let why = if is_extern { "it is `extern`" } else { "it calls an `extern fn`" };
        if callee.calls_out && (pure || contract && !in_test) {
            return barred(why).note("it may give another result each time").fail();
        }
        if callee.calls_out && is_forced && ghost && !in_test {
            return error("this must be known while compiling", span, why).fail();
        }
        self.calls_out |= callee.calls_out && !ghost;
        if ghost {
            return Ok(());
        }
        callee.needs.iter().for_each(|need| self.need(need.clone()));
        let is_code = matches!(callee.kind, FunctionKind::Code | FunctionKind::Extern);
        if !is_code && self.ghostly.is_empty() {
            self.ghostly = callee.ghostly.iter().take(3).cloned().collect();
            let why = if self.ghostly.is_empty() { "is a `spec fn`" } else { "is called here" };
            self.ghostly.push((span, format!("`{name}` {why}")));
        }
        Ok(())
    }

    pub(super) fn need(&mut self, need: Need) {
        if self.needs.iter().all(|known| (known.on, known.features) != (need.on, need.features)) {
            self.needs.push(need);
        }
    }
}
