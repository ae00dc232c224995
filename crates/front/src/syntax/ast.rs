//! Syntax trees.

use cycloid_ir::{Features, Inline, Placement, Span, Unroll};
use dashu_int::IBig;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Item {
    pub name: Name,
    pub public: bool,
    pub export: bool,
    pub docs: Vec<String>,
    pub generics: Vec<Generic>,
    /// In an `impl`: its struct, and how many of the generics are the struct's.
    pub owner: Option<(Name, usize)>,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Use(Vec<Name>),
    Constant(Type, Expr),
    Alias(Type),
    Struct(Struct),
    Function(Box<Function>),
    /// `fn name = generic::<…>;`
    Instance(Path),
    Variant(Variant),
    Test(Block),
}

/// A type parameter, or a constant one if it has a type.
pub struct Generic {
    pub name: Name,
    pub ty: Option<Type>,
}

pub struct Struct {
    pub opaque: bool,
    pub invariants: Vec<Expr>,
    pub fields: Vec<(Name, Type)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Plain,
    Spec,
    Lemma,
    Axiom,
    Extern,
}

pub struct Function {
    pub kind: FunctionKind,
    pub signature: Span,
    pub attributes: Attributes,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub contract: Clauses,
    pub body: Option<Block>,
}

pub struct Parameter {
    pub pattern: Pattern,
    pub constant: bool,
    pub ty: Type,
}

pub struct Variant {
    pub cpus: Vec<Features>,
    pub head: Span,
    pub body: Block,
}

/// Those of a function or of a loop.
#[derive(Default)]
pub struct Clauses {
    pub requires: Vec<Expr>,
    pub ensures: Vec<Expr>,
    pub invariants: Vec<Expr>,
    pub decreases: Option<Expr>,
}

#[derive(Default)]
pub struct Attributes {
    /// The name of each, as written.
    pub names: Vec<Name>,
    pub inline: Option<Inline>,
    pub placement: Option<Placement>,
    pub unroll: Option<Unroll>,
    pub in_place: Vec<Vec<Name>>,
    pub outputs: Vec<Name>,
    pub scratch: Vec<Name>,
    pub link_name: Option<Name>,
}

impl Attributes {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known.text == name)
    }
}

pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

pub enum TypeKind {
    Named(Path),
    /// With no length, `[T]`.
    Array(Box<Type>, Option<Box<Expr>>),
    Tuple(Vec<Type>),
    /// `GF`, `Mod` or `GF2`, and its arguments.
    Field(Name, Vec<Expr>),
    Public(Box<Type>),
    /// `public &T` is parsed as `&public T`.
    Reference {
        mutable: bool,
        to: Box<Type>,
    },
    Inferred,
}

pub struct Path {
    pub segments: Vec<Name>,
    /// Those of an earlier segment, as in `T::<A>::item`.
    pub owner_arguments: Vec<GenericArgument>,
    /// Those of the last segment.
    pub arguments: Vec<GenericArgument>,
    pub span: Span,
}

/// A plain name could be either a type or a constant, and so is both.
pub struct GenericArgument {
    pub ty: Option<Type>,
    pub value: Option<Expr>,
    pub span: Span,
}

pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

pub enum PatternKind {
    Name { name: Name, mutable: bool },
    Wildcard,
    Tuple(Vec<Pattern>),
    Array(Vec<Pattern>),
    Struct(Path, Vec<(Name, Pattern)>),
}

pub struct Block {
    pub statements: Vec<Statement>,
    pub tail: Option<Box<Expr>>,
    pub in_order: bool,
    pub span: Span,
}

pub enum Statement {
    Let(Box<Let>),
    Constant(Name, Type, Expr),
    Assert(Expr),
    Ghost(Ghost),
    AssertConstant(Expr),
    Unfold(Expr),
    Expr(Expr),
    /// A block, an `if` or a loop, with no `;` after it.
    Braced(Expr),
}

pub struct Ghost {
    pub name: Name,
    /// Whether it is a `let`, and not an assignment.
    pub declares: bool,
    pub is_mutable: bool,
    pub value: Expr,
}

pub struct Let {
    pub pattern: Pattern,
    pub ty: Option<Type>,
    pub value: Expr,
    pub placement: Placement,
}

/// Its span identifies it.
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    /// With its suffix, which may be empty.
    Integer(IBig, String),
    Bool(bool),
    Bytes(Vec<u8>),
    Path(Path),
    Wildcard,
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Borrow {
        mutable: bool,
        of: Box<Expr>,
    },
    Binary(Operator, Box<Expr>, Box<Expr>),
    Assign(Option<Operator>, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Type),
    Call(Path, Vec<Expr>),
    /// The receiver is the first argument.
    Method(Path, Vec<Expr>),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Range(Range),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    Struct {
        path: Path,
        fields: Vec<(Name, Expr)>,
        base: Option<Box<Expr>>,
    },
    Block(Block),
    If(Box<Expr>, Block, Option<Box<Expr>>),
    Loop(Box<Loop>),
    Break(Option<Name>, Option<Box<Expr>>),
    Continue(Option<Name>),
    Return(Option<Box<Expr>>),
    Forall(Name, Range, Box<Expr>),
}

pub struct Range {
    pub from: Option<Box<Expr>>,
    pub to: Option<Box<Expr>>,
    pub end: RangeEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RangeEnd {
    Exclusive,
    Inclusive,
    /// `from..+length`
    Length,
}

pub struct Loop {
    pub label: Option<Name>,
    pub head: LoopHead,
    pub head_span: Span,
    pub clauses: Clauses,
    pub unroll: Unroll,
    pub body: Block,
}

pub enum LoopHead {
    Forever,
    While(Expr),
    For(Pattern, Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Implies,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

/// Each operator's symbol, and how tightly it binds.
pub const OPERATORS: [(&str, Operator, u8); 20] = [
    ("==>", Operator::Implies, 1),
    ("||", Operator::Or, 2),
    ("&&", Operator::And, 3),
    ("==", Operator::Equal, 4),
    ("!=", Operator::NotEqual, 4),
    ("<", Operator::Less, 4),
    ("<=", Operator::LessOrEqual, 4),
    (">", Operator::Greater, 4),
    (">=", Operator::GreaterOrEqual, 4),
    ("|", Operator::BitOr, 5),
    ("^", Operator::BitXor, 6),
    ("&", Operator::BitAnd, 7),
    ("<<", Operator::ShiftLeft, 8),
    (">>", Operator::ShiftRight, 8),
    ("+", Operator::Add, 9),
    ("-", Operator::Subtract, 9),
    ("*", Operator::Multiply, 10),
    ("/", Operator::Divide, 10),
    ("%", Operator::Remainder, 10),
    ("**", Operator::Power, 11),
];

impl Operator {
    pub fn symbol(self) -> &'static str {
        OPERATORS[self as usize].0
    }

    pub fn is_comparison(self) -> bool {
        OPERATORS[self as usize].2 == 4
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Operator::BitAnd | Operator::BitOr | Operator::BitXor)
    }
}

impl Path {
    pub fn of(name: Name) -> Self {
        let (owner_arguments, arguments, span) = (Vec::new(), Vec::new(), name.span);
        Path { segments: vec![name], owner_arguments, arguments, span }
    }

    /// The name, if this is one name and nothing more.
    pub fn as_name(&self) -> Option<&str> {
        match &self.segments[..] {
            [name] if self.arguments.is_empty() => Some(&name.text),
            _ => None,
        }
    }

    pub fn last(&self) -> &Name {
        &self.segments[self.segments.len() - 1]
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        if let ExprKind::Path(path) = &self.kind { path.as_name() } else { None }
    }
}

impl Pattern {
    pub fn as_name(&self) -> Option<&str> {
        if let PatternKind::Name { name, .. } = &self.kind { Some(&name.text) } else { None }
    }

    /// Every name that it binds.
    pub fn names(&self) -> Vec<&Name> {
        match &self.kind {
            PatternKind::Name { name, .. } => vec![name],
            PatternKind::Wildcard => Vec::new(),
            PatternKind::Tuple(parts) | PatternKind::Array(parts) => {
                parts.iter().flat_map(Pattern::names).collect()
            }
            PatternKind::Struct(_, fields) => fields.iter().flat_map(|(_, p)| p.names()).collect(),
        }
    }
}
