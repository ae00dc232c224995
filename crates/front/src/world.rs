//! What a whole program shares: instances of functions and structs, and constants, each made once.

use crate::body::{Binding, Builder, Scope, Value};
use crate::failure::{Res, error, refuse};
use crate::inference::Inference;
use crate::modules::Modules;
use crate::renumbering::Renumbering;
use crate::syntax::ast::{self, Item, ItemKind};
use crate::types::{Generic, Ty, commas};
use cycloid_ir::*;
use rustc_hash::FxHashMap;
use std::rc::Rc;

const MAX_DEPTH: usize = 512;
const MAX_NESTING: usize = 4096;
const MAX_WORK: u64 = 4_000_000;
const MAX_LABELS: usize = 4;

/// Stands for a function inside itself, until it has its place.
pub const ITSELF: FunctionId = FunctionId(u32::MAX);

/// A function, with its generics decided.
#[derive(Clone)]
pub struct Instance {
    pub id: FunctionId,
    pub name: String,
    /// Those of the source that are not `const`.
    pub parameters: Vec<Parameter>,
    pub result: Ty,
    pub kind: FunctionKind,
    pub contract_only: bool,
    /// Whether it is an `extern fn`, or may call one.
    pub calls_out: bool,
    /// What its callers must supply.
    pub needs: Vec<Need>,
    /// If a plain function cannot be compiled, the places that say why, innermost first.
    pub ghostly: Vec<(Span, String)>,
}

#[derive(Clone)]
pub struct Parameter {
    pub variable: VariableId,
    pub ty: Ty,
    pub role: Role,
    /// Whether the next variable is its length.
    pub is_slice: bool,
    pub span: Span,
}

/// What a named instruction needs of one architecture's CPUs, which may be more than any has.
#[derive(Clone)]
pub struct Need {
    pub on: Architecture,
    pub features: Features,
    pub instruction: Span,
}

#[derive(Clone)]
enum Made {
    Function(Rc<Instance>),
    Type(Ty),
    Constant(Value),
}

pub struct World<'a> {
    pub modules: &'a Modules,
    pub program: Program,
    /// The factor of each ring's free layout, where it is not 1.
    pub factors: crate::Factors,
    /// Whether each ring that has been tested is a field.
    pub fields: FxHashMap<cycloid_kernel::Ring, bool>,
    /// The functions that constants have called.
    pub evaluated: Vec<FunctionId>,
    /// By the name in the declaration; `None` while it is being made.
    made: FxHashMap<(Span, Vec<Generic>), Option<Res<Made>>>,
    tables: FxHashMap<(Ty, Vec<u8>), ConstantId>,
    depth: usize,
    nesting: usize,
    work: u64,
    serial: u32,
}

impl Item {
    /// The names and types of its generic parameters, and then of its `const` parameters.
    pub fn generic_parameters(&self) -> Vec<(&ast::Name, Option<&ast::Type>)> {
        let mut all: Vec<_> = self.generics.iter().map(|g| (&g.name, g.ty.as_ref())).collect();
        if let ItemKind::Function(function) = &self.kind {
            for parameter in function.parameters.iter().filter(|parameter| parameter.constant) {
                all.push((parameter.pattern.names()[0], Some(&parameter.ty)));
            }
        }
        all
    }

    pub fn instance_name(&self, generics: &[Generic]) -> String {
        let separator = if matches!(self.kind, ItemKind::Function(_)) { "::" } else { "" };
        match generics {
            [] => self.name.text.clone(),
            _ => format!("{}{separator}<{}>", self.name.text, commas(generics)),
        }
    }

    /// The scope inside one of its instances.
    pub fn scope(&self, generics: &[Generic]) -> Scope<'_> {
        let names =
            self.generic_parameters().into_iter().zip(generics).map(|((name, _), generic)| {
                let binding = match generic {
                    Generic::Type(ty) => Binding::Type(ty.clone()),
                    Generic::Constant(ty, bits) => {
                        Binding::Value(Value::literal(ty, bits, name.span))
                    }
                };
                (name.text.as_str(), name.span, binding)
            });
        Scope { module: self.module(), names: names.collect() }
    }
}

impl<'a> World<'a> {
    pub fn new(modules: &'a Modules) -> Self {
        let (program, factors, fields, evaluated, made, tables) = Default::default();
        Self {
            modules,
            program,
            factors,
            fields,
            evaluated,
            made,
            tables,
            depth: 0,
            nesting: 0,
            work: 0,
            serial: 0,
        }
    }

    /// A number that has not been given before.
    pub fn serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > MAX_WORK
    }

    pub fn spend(&mut self, work: u64, span: Span) -> Res<()> {
        self.work += work;
        if !self.is_exhausted() {
            return Ok(());
        }
        error("the program is too large once generics and loops are expanded", span, "stopped here")
            .note(format!("the limit is {MAX_WORK} expressions"))
            .fail()
    }

    /// Enters an expression, which may lie in a callee of a callee.
    pub fn descend(&mut self, span: Span) -> Res<()> {
        if self.nesting >= MAX_NESTING {
            return refuse("expressions and the functions that they call nest too deeply", span);
        }
        self.nesting += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.nesting -= 1;
    }

    /// Runs an elaboration again and again, until it has inferred all that it needs.
    pub fn solve<T>(
        &mut self,
        scope: &Scope<'a>,
        whole: Span,
        mut run: impl FnMut(&mut Builder<'_, 'a>) -> Res<T>,
    ) -> Res<T> {
        let mut inference = Inference::default();
        loop {
            let outcome = run(&mut Builder::new(self, &mut inference, scope.clone()));
            if !inference.pass.is_provisional || (outcome.is_err() && self.is_exhausted()) {
                return outcome;
            }
            if let Err(failure) = outcome {
                inference.skip(failure);
            }
            inference.prepare_next_pass(whole)?;
        }
    }

    fn make(&mut self, item: &'a Item, generics: &[Generic], used: Span) -> Res<Made> {
        let key = (item.name.span, generics.to_vec());
        let name = || item.instance_name(generics);
        let made = match self.made.get(&key) {
            Some(Some(made)) => made.clone(),
            Some(None) => return cycle(item, &name(), used),
            None if self.depth >= MAX_DEPTH => {
                let message =
                    format!("definitions depend on each other more than {MAX_DEPTH} deep");
                return error(message, used, format!("this needs `{}`", name())).fail();
            }
            None => {
                self.spend(32, used)?;
                self.made.insert(key.clone(), None);
                self.depth += 1;
                let made = self.elaborate(item, generics);
                self.depth -= 1;
                self.made.insert(key, Some(made.clone()));
                made
            }
        };
        made.map_err(|failure| {
            let labels = &failure.diagnostic.labels;
            let is_new = labels.len() < MAX_LABELS && labels.iter().all(|(span, _)| *span != used);
            match is_new && !generics.is_empty() {
                true => failure.label(used, format!("in this use of `{}`", name())),
                false => failure,
            }
        })
    }

    fn elaborate(&mut self, item: &'a Item, generics: &[Generic]) -> Res<Made> {
        let (scope, span) = (item.scope(generics), item.name.span);
        self.solve(&scope, span, |b| b.check_generics(item, generics))?;
        match &item.kind {
            ItemKind::Constant(ty, value) => self.solve(&scope, span, |b| {
                b.named_constant(&item.name, ty, value).map(Made::Constant)
            }),
            ItemKind::Alias(ty) => self.solve(&scope, span, |b| b.fixed_type(ty).map(Made::Type)),
            ItemKind::Struct(declaration) => self
                .solve(&scope, span, |b| b.structure(item, declaration, generics).map(Made::Type)),
            ItemKind::Function(declaration) => {
                let (mut function, instance) =
                    self.solve(&scope, span, |b| b.function(item, declaration, generics))?;
                let id = FunctionId(self.program.functions.len() as u32);
                let callee = &mut |callee| if callee == ITSELF { id } else { callee };
                Renumbering { callee, constant: &mut |id| id }.function(&mut function);
                self.program.functions.push(function);
                Ok(Made::Function(Rc::new(Instance { id, ..instance })))
            }
            _ => unreachable!("no name resolves to a `use`, a variant or a test"),
        }
    }

    pub fn function(
        &mut self,
        item: &'a Item,
        generics: &[Generic],
        used: Span,
    ) -> Res<Rc<Instance>> {
        match self.make(item, generics, used)? {
            Made::Function(instance) => Ok(instance),
            _ => refuse(format!("`{}` is not a function", item.name.text), used),
        }
    }

    pub fn named_type(&mut self, item: &'a Item, generics: &[Generic], used: Span) -> Res<Ty> {
        match self.make(item, generics, used)? {
            Made::Type(ty) => Ok(ty),
            _ => refuse(format!("`{}` is not a type", item.name.text), used),
        }
    }

    pub fn constant(&mut self, item: &'a Item, generics: &[Generic], used: Span) -> Res<Value> {
        match self.make(item, generics, used)? {
            Made::Constant(value) => Ok(value),
            _ => refuse(format!("`{}` is not a constant", item.name.text), used),
        }
    }

    pub fn table(&mut self, name: &str, ty: &Ty, bytes: Vec<u8>) -> ConstantId {
        self.work += bytes.len() as u64 / 256;
        let constants = &mut self.program.constants;
        *self.tables.entry((ty.clone(), bytes)).or_insert_with_key(|(ty, bytes)| {
            constants.push(Constant { name: name.into(), ty: ty.lower(), bytes: bytes.clone() });
            ConstantId(constants.len() as u32 - 1)
        })
    }
}

fn cycle<T>(item: &Item, name: &str, used: Span) -> Res<T> {
    let failure = error(format!("`{name}` depends on itself"), used, "it is needed again here")
        .label(item.name.span, "while this is being defined");
    match item.kind {
        ItemKind::Function(_) => failure
            .note("a function may call itself only with a smaller const generic")
            .note("a `spec fn` or a `lemma` may call itself from its body if it has a `decreases`")
            .fail(),
        _ => failure.fail(),
    }
}
