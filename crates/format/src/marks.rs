//! What only the parser can tell about tokens, such as whether a `<` compares. Places are offsets.

use cycloid_front::syntax::ast::*;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// That of a function, a test or a loop.
    Body,
    /// Its contents have lines of their own.
    Tall,
    /// One expression, which may share a line with its braces.
    Short,
}

#[derive(Default)]
pub struct Marks {
    /// The end of the left operand of each binary operator.
    pub operands: BTreeSet<u32>,
    pub blocks: BTreeMap<u32, BlockKind>,
    /// The start of the expression of each `requires`, `ensures`, `invariant` and `decreases`.
    pub clauses: BTreeSet<u32>,
    /// The end of each item or statement that needs no `;`.
    pub ends: BTreeSet<u32>,
    /// The start and the end of each `if`, loop and `forall`, with any parentheses round it.
    pub constructs: Vec<(u32, u32)>,
}

impl Marks {
    pub fn of(items: &[Item]) -> Self {
        let mut marks = Self::default();
        items.iter().for_each(|item| marks.item(item));
        marks
    }

    fn item(&mut self, item: &Item) {
        item.generics.iter().flat_map(|generic| &generic.ty).for_each(|ty| self.ty(ty));
        match &item.kind {
            ItemKind::Use(_) => {}
            ItemKind::Constant(ty, value) => {
                self.ty(ty);
                self.expr(value);
            }
            ItemKind::Alias(ty) => self.ty(ty),
            ItemKind::Struct(Struct { invariants, fields, .. }) => {
                invariants.iter().for_each(|invariant| self.clause(invariant));
                fields.iter().for_each(|(_, ty)| self.ty(ty));
            }
            ItemKind::Function(function) => {
                for Parameter { pattern, ty, .. } in &function.parameters {
                    self.pattern(pattern);
                    self.ty(ty);
                }
                function.result.iter().for_each(|ty| self.ty(ty));
                self.contract(&function.contract);
                function.body.iter().for_each(|body| self.body(body));
            }
            ItemKind::Instance(path) => self.path(path),
            ItemKind::Variant(Variant { body, .. }) | ItemKind::Test(body) => self.body(body),
        }
    }

    fn body(&mut self, body: &Block) {
        self.ends.insert(body.span.end);
        self.block(body, BlockKind::Body);
    }

    fn contract(&mut self, Clauses { requires, ensures, invariants, decreases }: &Clauses) {
        let all = requires.iter().chain(ensures).chain(invariants).chain(decreases);
        all.for_each(|expr| self.clause(expr));
    }

    fn clause(&mut self, expr: &Expr) {
        self.clauses.insert(expr.span.start);
        self.expr(expr);
    }

    fn block(&mut self, block: &Block, kind: BlockKind) {
        let grows = kind == BlockKind::Short && !block.statements.is_empty();
        self.blocks.insert(block.span.start, if grows { BlockKind::Tall } else { kind });
        block.statements.iter().for_each(|statement| self.statement(statement));
        block.tail.iter().for_each(|tail| self.expr(tail));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(binding) => {
                self.pattern(&binding.pattern);
                binding.ty.iter().for_each(|ty| self.ty(ty));
                self.expr(&binding.value);
            }
            Statement::Constant(_, ty, value) => {
                self.ty(ty);
                self.expr(value);
            }
            Statement::Braced(expr @ Expr { span, .. })
            | Statement::Expr(
                expr @ Expr {
                    kind: ExprKind::Block(_) | ExprKind::If(..) | ExprKind::Loop(_),
                    span,
                },
            ) => {
                self.ends.insert(span.end);
                self.expr_with(expr, BlockKind::Tall);
            }
            Statement::Assert(value)
            | Statement::AssertConstant(value)
            | Statement::Unfold(value)
            | Statement::Expr(value)
            | Statement::Ghost(Ghost { value, .. }) => self.expr(value),
        }
    }

    fn exprs<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) {
        all.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr) {
        self.expr_with(expr, BlockKind::Short);
    }

    fn expr_with(&mut self, expr: &Expr, blocks: BlockKind) {
        use ExprKind::*;
        if matches!(expr.kind, If(..) | Loop(_) | Forall(..)) {
            self.constructs.push((expr.span.start, expr.span.end));
        }
        match &expr.kind {
            Integer(..) | Bool(_) | Bytes(_) | Wildcard | Continue(_) => {}
            Path(path) => self.path(path),
            Negate(of) | Not(of) | Borrow { of, .. } | Field(of, _) => self.expr(of),
            Binary(_, left, right) => {
                self.operands.insert(left.span.end);
                self.exprs([&**left, right]);
            }
            Assign(_, a, b) | Index(a, b) | Repeat(a, b) => self.exprs([&**a, b]),
            Cast(of, ty) => {
                self.expr(of);
                self.ty(ty);
            }
            Call(path, arguments) | Method(path, arguments) => {
                self.path(path);
                self.exprs(arguments);
            }
            Range(range) => self.range(range),
            Tuple(parts) | Array(parts) => self.exprs(parts),
            Struct { path, fields, base } => {
                self.path(path);
                self.exprs(fields.iter().map(|(_, value)| value).chain(base.as_deref()));
            }
            Block(block) => self.block(block, blocks),
            If(condition, then, otherwise) => {
                self.expr(condition);
                self.block(then, if otherwise.is_some() { blocks } else { BlockKind::Tall });
                otherwise.iter().for_each(|otherwise| self.expr_with(otherwise, blocks));
            }
            Loop(repeat) => self.repetition(repeat),
            Break(_, value) | Return(value) => self.exprs(value.as_deref()),
            Forall(_, range, body) => {
                self.range(range);
                self.expr(body);
            }
        }
    }

    fn repetition(&mut self, Loop { head, clauses, body, .. }: &Loop) {
        match head {
            LoopHead::Forever => {}
            LoopHead::While(condition) => self.expr(condition),
            LoopHead::For(pattern, over) => {
                self.pattern(pattern);
                self.expr(over);
            }
        }
        self.contract(clauses);
        self.block(body, BlockKind::Body);
    }

    fn range(&mut self, range: &Range) {
        self.exprs(range.from.as_deref().into_iter().chain(range.to.as_deref()));
    }

    fn ty(&mut self, ty: &Type) {
        match &ty.kind {
            TypeKind::Named(path) => self.path(path),
            TypeKind::Array(element, length) => {
                self.ty(element);
                self.exprs(length.as_deref());
            }
            TypeKind::Tuple(parts) => parts.iter().for_each(|part| self.ty(part)),
            TypeKind::Field(_, arguments) => self.exprs(arguments),
            TypeKind::Public(inner) | TypeKind::Reference { to: inner, .. } => self.ty(inner),
            TypeKind::Inferred => {}
        }
    }

    fn path(&mut self, path: &Path) {
        for GenericArgument { ty, value, .. } in path.owner_arguments.iter().chain(&path.arguments)
        {
            ty.iter().for_each(|ty| self.ty(ty));
            self.exprs(value);
        }
    }

    fn pattern(&mut self, pattern: &Pattern) {
        match &pattern.kind {
            PatternKind::Name { .. } | PatternKind::Wildcard => {}
            PatternKind::Tuple(parts) | PatternKind::Array(parts) => {
                parts.iter().for_each(|part| self.pattern(part))
            }
            PatternKind::Struct(path, fields) => {
                self.path(path);
                fields.iter().for_each(|(_, part)| self.pattern(part));
            }
        }
    }
}
