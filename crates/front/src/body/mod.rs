//! Types and elaborates one function, constant or type.

mod arrays;
mod assignment;
mod builtins;
mod calls;
mod coercion;
mod constants;
mod contracts;
mod counting;
mod element_bytes;
mod element_vectors;
mod elements;
mod expressions;
mod field_types;
mod function;
mod generics;
mod ghosts;
mod loops;
mod members;
mod names;
mod needs;
mod numbers;
mod operators;
mod patterns;
mod places;
mod spelt_types;
mod statements;
mod structs;
mod unrolling;
mod values;
mod vectors;
mod words;

pub use values::{Form, Location, Value};

use crate::failure::{Res, pending};
use crate::inference::{CopyId, Inference, Undecided};
use crate::inspect::has_integers;
use crate::make;
use crate::modules::ModuleId;
use crate::syntax::{Token, tokens};
use crate::types::{Generic, Ty};
use crate::world::{Instance, Need, World};
use cycloid_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Clone)]
pub enum Binding {
    Value(Value),
    Type(Ty),
}

#[derive(Clone)]
pub struct Scope<'a> {
    pub module: ModuleId,
    /// Innermost last, each with where it is declared.
    pub names: Vec<(&'a str, Span, Binding)>,
}

/// What the code being elaborated may do, and how it is read.
#[derive(Clone, Copy, Default)]
struct Mode {
    /// It is not compiled.
    ghost: bool,
    /// `usize` arithmetic is on integers.
    contract: bool,
    /// It may call no function that has a `&mut` parameter.
    pure: bool,
    /// Parameters are read as they were on entry.
    old: bool,
    sees_ghosts: bool,
    /// It was written as code, and its value turns out to be needed while compiling.
    is_forced: bool,
    in_test: bool,
    may_return: bool,
    /// Variables before this one are read-only.
    first_writable: usize,
    /// No jump reaches the loops before this one.
    first_loop: usize,
}

pub struct Builder<'w, 'a> {
    world: &'w mut World<'a>,
    inference: &'w mut Inference,
    scope: Scope<'a>,
    mode: Mode,
    copy: CopyId,
    variables: Vec<Variable>,
    /// The statements so far of the innermost block.
    block: Block,
    loops: Vec<loops::Enclosing<'a>>,
    /// The variables that may change after they are first given a value.
    changing: FxHashSet<VariableId>,
    /// For a variable that could be made a constant: its loop or `let`, and whether it surely can.
    origins: FxHashMap<VariableId, (Span, bool)>,
    /// For each local copy of a `mut` parameter, what it started as.
    copied: FxHashMap<VariableId, Value>,
    in_place: Vec<(VariableId, VariableId)>,
    result: Option<Location>,
    /// The function itself, where it may call itself.
    itself: Option<(Span, Vec<Generic>, Rc<Instance>)>,
    /// The structs whose invariants are being elaborated.
    expanding: Vec<usize>,
    needs: Vec<Need>,
    calls_out: bool,
    ghostly: Vec<(Span, String)>,
}

impl<'w, 'a> Builder<'w, 'a> {
    pub fn new(world: &'w mut World<'a>, inference: &'w mut Inference, scope: Scope<'a>) -> Self {
        let (mode, copy, variables, block, loops, changing, origins) = Default::default();
        let (copied, in_place, result, itself, expanding, needs, ghostly) = Default::default();
        Self {
            world,
            inference,
            scope,
            mode,
            copy,
            variables,
            block,
            loops,
            changing,
            origins,
            copied,
            in_place,
            result,
            itself,
            expanding,
            needs,
            calls_out: false,
            ghostly,
        }
    }

    /// The source text, on one line and with no comments.
    fn text(&self, span: Span) -> String {
        let file = &self.world.modules.files[span.file as usize].text;
        let source = file.get(span.start as usize..span.end as usize).unwrap_or("");
        let (mut code, mut end) = (String::new(), 0);
        for Token { text, span, .. } in tokens(span.file, source).unwrap_or_default() {
            code.extend([if span.start > end { " " } else { "" }, text]);
            end = span.end;
        }
        code.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn statement_id(&mut self) -> StmtId {
        StmtId(self.world.serial())
    }

    fn emit(&mut self, kind: StmtKind, span: Span) {
        let id = self.statement_id();
        self.emit_as(id, kind, span);
    }

    fn emit_as(&mut self, id: StmtId, kind: StmtKind, span: Span) {
        if !self.mode.ghost && self.ghostly.is_empty() && self.uses_integers(&kind) {
            self.ghostly.push((span, "this computes with `int`".into()));
        }
        self.block.push(Stmt { id, kind, span });
    }

    fn uses_integers(&self, stmt: &StmtKind) -> bool {
        match stmt {
            StmtKind::Declare(id) => {
                let Variable { ty, role, .. } = &self.variables[id.0 as usize];
                matches!(ty.bare(), Type::Int) && *role != Role::Ghost
            }
            StmtKind::Store(place, value) | StmtKind::Declassify(place, value) => {
                has_integers(value) || has_integers(&place.offset)
            }
            StmtKind::If { condition, .. } => has_integers(condition),
            StmtKind::Loop(repeat) => has_integers(&repeat.condition.value),
            StmtKind::Call(call) => call.arguments.iter().any(|argument| match argument {
                Argument::Value(value) => has_integers(value),
                Argument::Reference(place) => has_integers(&place.offset),
            }),
            StmtKind::Forall(_) => true,
            _ => false,
        }
    }

    /// Emits a check, unless it is constantly true.
    fn check(
        &mut self,
        kind: CheckKind,
        holds: Expr,
        text: String,
        shown: &[(&str, &Expr)],
        span: Span,
    ) {
        if make::small_value(&holds) != Some(1) {
            let shown = shown.iter().map(|(name, value)| (name.to_string(), (*value).clone()));
            let check = Check { kind, holds: Expr { span, ..holds }, shown: shown.collect(), text };
            self.emit(StmtKind::Check(check), span);
        }
    }

    /// Adds to a block that is not the current one.
    fn extend<T>(&mut self, block: &mut Block, run: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        std::mem::swap(&mut self.block, block);
        let outcome = run(self);
        std::mem::swap(&mut self.block, block);
        outcome
    }

    fn capture<T>(&mut self, run: impl FnOnce(&mut Self) -> Res<T>) -> Res<(Block, T)> {
        let mut block = Vec::new();
        let value = self.extend(&mut block, run)?;
        Ok((block, value))
    }

    fn scoped<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let height = self.scope.names.len();
        let outcome = run(self);
        self.scope.names.truncate(height);
        outcome
    }

    fn in_mode<T>(&mut self, mode: Mode, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let outcome = run(self);
        self.mode = outer;
        outcome
    }

    fn in_copy<T>(&mut self, copy: CopyId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.copy, copy);
        let outcome = run(self);
        self.copy = outer;
        outcome
    }

    /// The mode of code that no jump may leave.
    fn sealed(&self) -> Mode {
        Mode { may_return: false, first_loop: self.loops.len(), ..self.mode }
    }

    /// The mode of code that is not compiled, and changes nothing outside itself.
    fn aside(&self) -> Mode {
        let first_writable = self.variables.len();
        Mode { ghost: true, sees_ghosts: false, first_writable, ..self.sealed() }
    }

    fn contract_mode(&self) -> Mode {
        Mode { contract: true, pure: true, sees_ghosts: true, ..self.aside() }
    }

    /// In a provisional pass, an error may be a placeholder's fault, so the pass goes on.
    fn tolerate<T>(&mut self, outcome: Res<T>) -> Res<Option<T>> {
        match outcome {
            Err(failure) if self.inference.pass.is_provisional && !self.world.is_exhausted() => {
                self.inference.skip(failure);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn resolve(&self, ty: &Ty) -> Ty {
        self.inference.resolve(ty)
    }

    fn is_undecided(&self, ty: &Ty) -> bool {
        self.inference.undecided(ty).is_some()
    }

    /// The type, whose outermost part must be known by now.
    fn decided(&self, ty: &Ty, span: Span) -> Res<Ty> {
        if self.is_undecided(ty) { Err(pending(span)) } else { Ok(self.resolve(ty)) }
    }

    /// The type of an expression that only its uses decide.
    fn wanted(&mut self, expected: &Ty, span: Span) -> Ty {
        let expected = self.resolve(expected).unlabelled();
        if expected.is_complete() {
            return expected;
        }
        let ty = self.inference.at((self.copy, span, 0), Undecided::Anything);
        self.inference.unify(&ty, &expected);
        self.resolve(&ty)
    }
}
