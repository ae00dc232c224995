//! Whole programs: functions, their contracts, and constants.

use crate::{Block, Computed, Features, SourceFile, Span, Type};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FunctionId(pub u32);

/// An index into the enclosing function's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VariableId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstantId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub files: Vec<SourceFile>,
    /// One for each instance of a generic. A function calls only those before it, except that a
    /// `Spec` or `Lemma` with `decreases` may call itself from its body.
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    /// The C symbols of the file being built, without any prefix.
    pub exports: Vec<(String, FunctionId)>,
}

/// A table that is indexed or lent. Other constants become literals.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub ty: Type,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// As a person would write it, such as `xor_stream::<8>`. A test has its title.
    pub name: String,
    pub docs: Vec<String>,
    /// The signature.
    pub span: Span,
    pub kind: FunctionKind,
    /// The parameters come first. Those passed by value are never written.
    pub variables: Vec<Variable>,
    pub parameter_count: usize,
    /// Zero on entry, with no `Declare`.
    pub result: Option<VariableId>,
    /// Pairs of a `&mut` parameter and another reference that may start at the same address.
    pub in_place: Vec<(VariableId, VariableId)>,
    /// Ghost code, with the invariants of the parameters' types first.
    pub requires: Vec<Computed>,
    /// Ghost code, with the invariants of the outputs' types first.
    pub ensures: Vec<Computed>,
    /// Whether the source has an `ensures`. Callers then know the function by its contract.
    pub has_contract: bool,
    /// Whether its bodies may differ within the contract.
    pub contract_only: bool,
    /// Whether proofs know a `Spec`'s body only at the calls that unfold it.
    pub is_opaque: bool,
    /// Ghost code: an integer that falls at each call to itself, from zero or above.
    pub decreases: Option<Computed>,
    /// The first body, then the variants as written. An axiom has none.
    pub bodies: Vec<Body>,
    pub inline: Inline,
    /// Whether, as an export, it leaves no secret in dead stack or scratch registers. One that
    /// is never inlined also clears its stack for its callers.
    pub wipes: bool,
    /// Set for an `Extern`.
    pub linkage: Option<Linkage>,
    /// Whether it is an `Extern`, or may call one. Its arguments then do not settle its results.
    pub calls_out: bool,
}

#[derive(Clone, Debug)]
pub struct Linkage {
    pub symbol: String,
    /// Whether it may be given secrets.
    pub constant_time: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Code,
    /// Has no `&mut` parameter, and is called only from ghost code, tests and constants.
    Spec,
    Lemma,
    Axiom,
    /// Code from elsewhere, known by its contract. A body, if it has one, is only ever interpreted.
    Extern,
    /// Evaluated, never proved or compiled.
    Test,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inline {
    Free,
    Always,
    Never,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// A CPU can run this body if it has one of these sets. The first body's one set is empty,
    /// and so is that of a variant for all.
    pub cpus: Vec<Features>,
    pub block: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty for a temporary.
    pub name: String,
    pub ty: Type,
    pub role: Role,
    pub placement: Placement,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A local, a result, or a parameter passed by value.
    Value,
    /// The length that follows a `&[T]` parameter.
    ImpliedLength,
    /// A local `int` that only `Ghost` statements and the clauses of loops can name.
    Ghost,
    Shared,
    Mutable,
    /// `&mut`, holding arbitrary bytes on entry.
    Output,
    /// `&mut`, holding arbitrary bytes on entry and on exit.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Free,
    Register,
    Stack,
}

impl Role {
    pub fn is_reference(self) -> bool {
        !matches!(self, Role::Value | Role::ImpliedLength | Role::Ghost)
    }

    pub fn is_mutable(self) -> bool {
        self.is_reference() && self != Role::Shared
    }
}

impl Program {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    pub fn constant(&self, id: ConstantId) -> &Constant {
        &self.constants[id.0 as usize]
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }
}

impl Function {
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0 as usize]
    }

    pub fn parameters(&self) -> &[Variable] {
        &self.variables[..self.parameter_count]
    }

    /// The index of the last body that a CPU with these features can run.
    pub fn body_for(&self, cpu: Features) -> usize {
        let runs = |body: &Body| body.cpus.iter().any(|needs| cpu.closed().contains(*needs));
        self.bodies.iter().rposition(runs).unwrap_or(0)
    }

    /// The body that the interpreter runs. A variant for all CPUs is only ever compiled.
    pub fn interpreted_body(&self, cpu: Features) -> usize {
        Some(self.body_for(cpu)).filter(|at| *at != self.body_for(Features::NONE)).unwrap_or(0)
    }

    pub fn may_share(&self, a: VariableId, b: VariableId) -> bool {
        self.in_place.contains(&(a, b)) || self.in_place.contains(&(b, a))
    }
}
