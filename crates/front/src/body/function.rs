//! Whole functions: signatures, contracts and bodies.

use super::{Binding, Builder, Location, Mode, Value};
use crate::failure::{Res, error, refuse};
use crate::inspect::{has_integers, reads};
use crate::make;
use crate::syntax::ast::{self, Item, ItemKind, PatternKind, TypeKind};
use crate::types::{Generic, Length, Ty};
use crate::world::{ITSELF, Instance, Need, Parameter};
use cycloid_ir::*;
use std::rc::Rc;

/// A parameter as it is written, and as it is elaborated.
type Declared<'a> = (&'a ast::Parameter, Parameter);

impl<'a> Builder<'_, 'a> {
    /// A function with one body and nothing else. It takes the variables.
    pub(super) fn plain_function(
        &mut self,
        name: &str,
        kind: FunctionKind,
        block: Block,
        span: Span,
    ) -> Function {
        Function {
            name: name.into(),
            docs: Vec::new(),
            span,
            kind,
            variables: std::mem::take(&mut self.variables),
            parameter_count: 0,
            result: None,
            in_place: Vec::new(),
            requires: Vec::new(),
            ensures: Vec::new(),
            has_contract: false,
            contract_only: false,
            is_opaque: false,
            decreases: None,
            bodies: vec![Body { cpus: vec![Features::NONE], block, span }],
            inline: Inline::Free,
            wipes: false,
            linkage: None,
            calls_out: false,
        }
    }

    pub fn test(&mut self, item: &Item, body: &'a ast::Block) -> Res<Function> {
        self.mode = Mode { ghost: true, in_test: true, may_return: true, ..Mode::default() };
        let (block, ()) = self.capture(|this| this.body(body))?;
        Ok(self.plain_function(&item.name.text, FunctionKind::Test, block, item.name.span))
    }

    pub fn function(
        &mut self,
        item: &'a Item,
        source: &'a ast::Function,
        generics: &[Generic],
    ) -> Res<(Function, Instance)> {
        let declared = self.parameters(source)?;
        let parameter_count = self.variables.len();
        let mut instance = Instance {
            id: ITSELF,
            name: item.instance_name(generics),
            parameters: declared.iter().map(|(_, parameter)| parameter.clone()).collect(),
            result: self.result_type(source)?,
            kind: kind_of(source, &declared)?,
            contract_only: source.attributes.has("contract_only"),
            calls_out: source.kind == ast::FunctionKind::Extern,
            needs: Vec::new(),
            ghostly: Vec::new(),
        };
        let linkage = crate::interface::linkage_of(item, source, &instance)?;
        let requires = self.requires(source, &instance.parameters)?;
        let decreases = self.measure(&source.contract)?;
        let ensures = self.ensures(source, &instance.parameters)?;
        if decreases.is_some() {
            self.itself = Some((item.name.span, generics.to_vec(), Rc::new(instance.clone())));
        }
        let is_ghost = instance.kind != FunctionKind::Code;
        self.mode = Mode {
            ghost: is_ghost,
            contract: is_ghost && linkage.is_none(),
            may_return: true,
            ..Mode::default()
        };
        let bodies = self.bodies(item, source, &declared, &mut instance.needs)?;
        instance.calls_out |= self.calls_out;
        let mut interface = self.variables[..parameter_count].iter().chain(self.result_variable());
        if let Some(variable) =
            interface.find(|v| matches!(v.ty.bare(), Type::Int)).filter(|_| !is_ghost)
        {
            self.ghostly = vec![(variable.span, "this is an `int`".into())];
        }
        if !self.ghostly.is_empty() {
            (instance.kind, instance.ghostly) =
                (FunctionKind::Spec, std::mem::take(&mut self.ghostly));
        }
        let function = Function {
            docs: item.docs.clone(),
            parameter_count,
            result: self.result_variable().and(self.result.as_ref()).map(Location::variable),
            in_place: self.in_place.clone(),
            requires,
            ensures,
            has_contract: !source.contract.ensures.is_empty(),
            contract_only: instance.contract_only,
            is_opaque: source.attributes.has("opaque"),
            decreases,
            bodies,
            linkage,
            calls_out: instance.calls_out,
            inline: source.attributes.inline.unwrap_or(Inline::Free),
            wipes: source.attributes.has("wipe"),
            ..self.plain_function(&instance.name, instance.kind, Vec::new(), source.signature)
        };
        Ok((function, instance))
    }

    fn result_variable(&self) -> Option<&Variable> {
        let result = self.result.as_ref().filter(|result| result.ty.size() != Some(0))?;
        self.variables.get(result.variable().0 as usize)
    }

    fn result_type(&mut self, source: &'a ast::Function) -> Res<Ty> {
        let Some(written) = &source.result else { return Ok(Ty::unit()) };
        let ty = self.fixed_type(written)?;
        self.storable(&ty, written.span)?;
        self.result = Some(self.variable("result", &ty, Role::Value, written.span));
        Ok(ty)
    }

    /// Declares the parameters. Lengths may name those that come later, so types come in rounds.
    fn parameters(&mut self, source: &'a ast::Function) -> Res<Vec<Declared<'a>>> {
        let mut declared = Vec::new();
        for written in source.parameters.iter().filter(|parameter| !parameter.constant) {
            let (name, span) = (written.pattern.as_name().unwrap_or("_"), written.pattern.span);
            let (role, is_slice) = match &written.ty.kind {
                TypeKind::Reference { mutable: true, to } => (Role::Mutable, is_slice(to)),
                TypeKind::Reference { to, .. } => (Role::Shared, is_slice(to)),
                _ => (Role::Value, false),
            };
            let variable = self.variable(name, &Ty::Any, role, span).variable();
            if is_slice {
                self.variable(&format!("{name}_len"), &Ty::Usize, Role::ImpliedLength, span);
            }
            let span = Span { end: written.ty.span.end, ..span };
            declared.push((written, Parameter { variable, ty: Ty::Any, role, is_slice, span }));
        }
        self.apply_attributes(&source.attributes, &mut declared)?;
        let count = self.variables.len();
        let mut waiting: Vec<&mut Declared> = declared.iter_mut().collect();
        // Values come first, so that they hide constants of the same names from every length.
        waiting.sort_by_key(|(_, parameter)| parameter.role.is_reference());
        while !waiting.is_empty() {
            let (before, mut failure) = (waiting.len(), None);
            waiting.retain_mut(|(written, parameter)| {
                let outcome = self.type_parameter(written, parameter);
                outcome.map_err(|why| failure = failure.take().or(Some(why))).is_err()
            });
            if let Some(failure) = failure.filter(|_| waiting.len() == before) {
                return Err(failure);
            }
        }
        self.variables.truncate(count);
        self.in_place.iter().try_for_each(|pair| check_partners(&declared, *pair))?;
        Ok(declared)
    }

    fn type_parameter(
        &mut self,
        written: &'a ast::Parameter,
        parameter: &mut Parameter,
    ) -> Res<()> {
        let (id, span) = (parameter.variable, written.pattern.span);
        let mut ty = match &written.ty.kind {
            TypeKind::Reference { to, .. } => self.referenced_type(to)?,
            _ => self
                .fixed_type(&written.ty)
                .and_then(|ty| self.storable(&ty, parameter.span).map(|()| ty))?,
        };
        if let (true, Ty::Array(element, _)) = (parameter.is_slice, ty.bare()) {
            let length = Location::whole(Root::Variable(VariableId(id.0 + 1)), Ty::Usize, span);
            let text = format!("{}.len()", self.text(span));
            let length = Length::run_time(make::to_integer(length.load(span), false), text);
            ty = Ty::Array(element.clone(), length).inside(&ty);
        }
        let is_reference = |id: VariableId| {
            self.variables.get(id.0 as usize).is_some_and(|v| v.role.is_reference())
        };
        if ty.contains(&|ty| match ty {
            Ty::Array(_, Length::RunTime(count)) => reads(&count.value, &is_reference),
            Ty::Array(_, Length::Any) => true,
            _ => false,
        }) {
            return refuse(
                "a length may depend only on parameters passed by value",
                written.ty.span,
            );
        }
        // No expression has zero bits, so an empty value is lent instead.
        if ty.size() == Some(0) && !parameter.role.is_reference() {
            parameter.role = Role::Shared;
        }
        if parameter.role.is_reference() {
            self.changing.insert(id);
        }
        let variable = &mut self.variables[id.0 as usize];
        (variable.ty, variable.role, parameter.ty) = (ty.lower(), parameter.role, ty);
        self.bind_views(&written.pattern, Value::at(parameter.location(), span))
    }

    fn apply_attributes(
        &mut self,
        attributes: &ast::Attributes,
        declared: &mut [Declared<'a>],
    ) -> Res<()> {
        let find = |declared: &[Declared], name: &ast::Name, must_be_mutable: bool| {
            let at = declared
                .iter()
                .position(|(written, _)| written.pattern.as_name() == Some(&name.text));
            let at = at.ok_or_else(|| {
                error(format!("there is no parameter `{}`", name.text), name.span, "")
            })?;
            let role = declared[at].1.role;
            match role.is_mutable() || (role.is_reference() && !must_be_mutable) {
                true => Ok(at),
                false => {
                    let what = if must_be_mutable { "a `&mut` parameter" } else { "a reference" };
                    refuse(format!("`{}` must be {what}", name.text), name.span)
                }
            }
        };
        for (names, role) in
            [(&attributes.outputs, Role::Output), (&attributes.scratch, Role::Scratch)]
        {
            for name in names {
                declared[find(declared, name, true)?].1.role = role;
            }
        }
        for names in &attributes.in_place {
            for name in &names[1..] {
                let [a, b] = [find(declared, &names[0], true)?, find(declared, name, false)?];
                self.in_place.push((declared[a].1.variable, declared[b].1.variable));
            }
        }
        Ok(())
    }

    fn requires(
        &mut self,
        source: &'a ast::Function,
        parameters: &[Parameter],
    ) -> Res<Vec<Computed>> {
        let mut clauses = Vec::new();
        for parameter in
            parameters.iter().filter(|p| !matches!(p.role, Role::Output | Role::Scratch))
        {
            clauses.extend(self.all_invariants(&parameter.location(), parameter.span)?);
        }
        clauses.extend(self.clauses(&source.contract.requires)?);
        clauses.iter().try_for_each(|clause| self.refuse_varying("a precondition", clause))?;
        Ok(clauses)
    }

    fn ensures(
        &mut self,
        source: &'a ast::Function,
        parameters: &[Parameter],
    ) -> Res<Vec<Computed>> {
        let outputs = parameters.iter().filter(|p| matches!(p.role, Role::Output | Role::Mutable));
        let result = self.result.clone().filter(|result| result.ty.size() != Some(0));
        let mut clauses = Vec::new();
        for output in outputs.map(Parameter::location).chain(result.clone()) {
            clauses.extend(self.all_invariants(&output, source.signature)?);
        }
        clauses.extend(self.scoped(|this| {
            let result = result.map(|result| Binding::Value(Value::at(result, source.signature)));
            this.scope.names.extend(result.map(|result| ("result", source.signature, result)));
            this.clauses(&source.contract.ensures)
        })?);
        Ok(clauses)
    }

    fn bodies(
        &mut self,
        item: &'a Item,
        source: &'a ast::Function,
        declared: &[Declared<'a>],
        unmet: &mut Vec<Need>,
    ) -> Res<Vec<Body>> {
        let mut written: Vec<_> =
            source.body.iter().map(|body| (vec![Features::NONE], body, source.signature)).collect();
        for other in self.world.modules.items(item.module()) {
            if let (ItemKind::Variant(variant), true) =
                (&other.kind, other.name.text == item.name.text)
            {
                if source.kind != ast::FunctionKind::Plain {
                    return refuse("only an ordinary function has variants", variant.head);
                }
                if other
                    .generics
                    .iter()
                    .zip(&item.generics)
                    .any(|(a, b)| a.name.text != b.name.text)
                {
                    let message =
                        "a variant's `impl` must name its generics as its function's does";
                    return refuse(message, variant.head);
                }
                written.push((variant.cpus.clone(), &variant.body, variant.head));
            }
        }
        let (mut bodies, mut needs) = (Vec::new(), Vec::new());
        for (cpus, body, span) in written {
            let (block, ()) = self.capture(|this| {
                this.scoped(|this| this.enter(declared).and_then(|()| this.body(body)))
            })?;
            needs.push(std::mem::take(&mut self.needs));
            bodies.push(Body { cpus, block, span });
        }
        for (index, needs) in needs.iter().enumerate().rev() {
            unmet.extend(super::needs::settle(&mut bodies, index, needs)?);
        }
        Ok(bodies)
    }

    /// Claims that a length is the same when it is computed on words.
    pub(super) fn check_length_fits(&mut self, length: &Length, span: Span) {
        let count = length.count(span);
        let holds = make::equal(make::to_integer(make::narrow(&count), false), count.clone());
        let text = format!("{length} does not wrap");
        self.check(CheckKind::Wrap, holds, text, &[("the length", &count)], span);
    }

    /// Copies `mut` parameters, and claims that lengths can be computed on words.
    fn enter(&mut self, declared: &[Declared<'a>]) -> Res<()> {
        for (written, parameter) in declared {
            let mut ty = parameter.ty.bare();
            while let Ty::Array(element, length) = ty {
                if has_integers(&make::wrap(length.count(parameter.span), 64)) {
                    self.check_length_fits(length, parameter.span);
                }
                ty = element.bare();
            }
            let value = Value::at(parameter.location(), written.pattern.span);
            let is_lent = matches!(written.ty.kind, TypeKind::Reference { .. });
            match written.pattern.kind {
                PatternKind::Name { mutable: true, .. } if is_lent => {
                    return error(
                        "a reference cannot be made to point elsewhere",
                        parameter.span,
                        "remove `mut`",
                    )
                    .note("what it points to can be assigned if its type is `&mut`")
                    .fail();
                }
                PatternKind::Name { mutable: false, .. } | PatternKind::Wildcard => continue,
                _ if is_lent => continue,
                _ => self.bind(&written.pattern, value.clone(), &parameter.ty, Placement::Free)?,
            }
            if written.pattern.as_name().is_some() {
                self.copied.insert(VariableId(self.variables.len() as u32 - 1), value);
            }
        }
        Ok(())
    }

    fn body(&mut self, body: &'a ast::Block) -> Res<()> {
        let expected = self.result.as_ref().map_or(Ty::unit(), |result| result.ty.unlabelled());
        self.ordered(body, |this| {
            let value = this.statements(body, &expected)?;
            this.give(value).map_err(|failure| match (&body.tail, body.statements.last()) {
                (None, Some(ast::Statement::Expr(_))) => {
                    failure.help("the last expression is the result only if no `;` follows it")
                }
                _ => failure,
            })
        })
    }

    /// Stores the function's result.
    pub(super) fn give(&mut self, value: Value) -> Res<()> {
        match self.result.clone() {
            Some(result) => self.store(&result, value.span, value),
            None => self.coerce(value, &Ty::unit()).map(drop),
        }
    }
}

impl Parameter {
    fn location(&self) -> Location {
        let whole = Location::whole(Root::Variable(self.variable), self.ty.clone(), self.span);
        Location { is_mutable: self.role.is_mutable(), ..whole }
    }
}

/// Two parameters that `#[in_place]` lets start together.
fn check_partners(declared: &[Declared], (a, b): (VariableId, VariableId)) -> Res<()> {
    let find = |id| declared.iter().find(|(_, x)| x.variable == id).expect("it is a parameter");
    let ((first, a), (second, b)) = (find(a), find(b));
    let message = if a.ty.lower().is_public() != b.ty.lower().is_public() {
        "parameters that may overlap must have the same secrecy"
    } else if (a.ty.has_elements() || b.ty.has_elements()) && a.ty.lane() != b.ty.lane() {
        "field elements may overlap only their own type"
    } else {
        return Ok(());
    };
    error(message, first.pattern.span, "")
        .label(second.pattern.span, "`#[in_place]` lets it start where this does")
        .fail()
}

fn is_slice(ty: &ast::Type) -> bool {
    match &ty.kind {
        TypeKind::Public(inner) => is_slice(inner),
        kind => matches!(kind, TypeKind::Array(_, None)),
    }
}

fn kind_of(source: &ast::Function, declared: &[Declared]) -> Res<FunctionKind> {
    let kind = match (source.kind, &source.contract.decreases) {
        (ast::FunctionKind::Spec, _) => FunctionKind::Spec,
        (ast::FunctionKind::Lemma, _) => FunctionKind::Lemma,
        (_, Some(measure)) => {
            return error(
                "only a `spec fn`, a `lemma` or a loop has a `decreases`",
                measure.span,
                "",
            )
            .note("there is no recursion at run time")
            .fail();
        }
        (ast::FunctionKind::Axiom, _) => FunctionKind::Axiom,
        (ast::FunctionKind::Extern, _) => return Ok(FunctionKind::Extern),
        (ast::FunctionKind::Plain, _) => return Ok(FunctionKind::Code),
    };
    match declared.iter().find(|(_, parameter)| parameter.role.is_mutable()) {
        Some((_, parameter)) => refuse("code for proofs has no `&mut` parameters", parameter.span),
        None => Ok(kind),
    }
}
