//! The grammar of blocks, statements, loops and clauses.

use super::ast::*;
use super::lexer::Kind;
use super::parser::Parser;
use crate::failure::{Res, error, refuse};
use cycloid_ir::{Placement, Unroll};

impl Parser<'_> {
    pub fn block(&mut self) -> Res<Block> {
        let start = self.token().span;
        self.expect("{")?;
        let (mut statements, mut tail) = (Vec::new(), None);
        while !self.eat("}") {
            if self.token().kind == Kind::End {
                return refuse("this `{` is never closed", start);
            }
            if self.eat(";") {
                continue;
            }
            let (statement, needs_semicolon) =
                self.with_struct_literals(true, |this| this.nested(Self::statement))?;
            match statement {
                Statement::Expr(expr) if self.at("}") => tail = Some(Box::new(expr)),
                Statement::Expr(expr) if !needs_semicolon && !self.at(";") => {
                    statements.push(Statement::Braced(expr))
                }
                other => {
                    if needs_semicolon && !(matches!(other, Statement::Assert(_)) && self.at("}")) {
                        self.expect(";")?;
                    }
                    statements.push(other);
                }
            }
        }
        Ok(Block { statements, tail, in_order: false, span: self.since(start) })
    }

    /// A statement, and whether a `;` must follow it.
    fn statement(&mut self) -> Res<(Statement, bool)> {
        let attributes = self.attributes()?;
        if self.eat("let") {
            return Ok((self.binding(attributes)?, true));
        }
        if self.at_block_like() {
            return Ok((Statement::Expr(self.attributed_block_like(attributes)?), false));
        }
        attributes.allow(&[], "this statement")?;
        let statement = if self.eat("const") {
            let (name, ty, value) = self.constant()?;
            Statement::Constant(name, ty, value)
        } else if self.eat("assert") {
            if self.at("!") && self.token().span.start == self.previous.end {
                let span = self.token().span;
                return error("there are no macros", span, "").help("write `assert e;`").fail();
            }
            match self.eat("const") {
                true => Statement::AssertConstant(self.expression()?),
                false => Statement::Assert(self.expression()?),
            }
        } else if self.starts_with_word("ghost") {
            self.ghost()?
        } else if self.starts_with_word("unfold") {
            self.take();
            Statement::Unfold(self.expression()?)
        } else {
            Statement::Expr(self.expression()?)
        };
        Ok((statement, true))
    }

    fn ghost(&mut self) -> Res<Statement> {
        self.take();
        let declares = self.eat("let");
        let is_mutable = declares && self.eat("mut");
        let name = self.binder()?;
        self.expect("=")?;
        Ok(Statement::Ghost(Ghost { name, declares, is_mutable, value: self.expression()? }))
    }

    /// Whether this word begins a statement here, and is not the name of a variable.
    fn starts_with_word(&self, word: &str) -> bool {
        self.at(word) && self.ahead(1).kind == Kind::Word && self.ahead(1).text != "as"
    }

    fn binding(&mut self, attributes: Attributes) -> Res<Statement> {
        attributes.allow(&["reg", "stack"], "a `let`")?;
        let pattern = self.pattern()?;
        let ty = self.eat(":").then(|| self.ty()).transpose()?;
        if self.at(";") {
            return error("a `let` needs a value", pattern.span, "add `= …`").fail();
        }
        self.expect("=")?;
        let placement = attributes.placement.unwrap_or(Placement::Free);
        Ok(Statement::Let(Box::new(Let { pattern, ty, value: self.expression()?, placement })))
    }

    pub fn constant(&mut self) -> Res<(Name, Type, Expr)> {
        let name = self.binder()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.expect("=")?;
        Ok((name, ty, self.expression()?))
    }

    pub fn at_block_like(&self) -> bool {
        ["{", "if", "while", "loop", "for", "#"].iter().any(|text| self.at(text))
            || self.token().kind == Kind::Label
    }

    pub fn block_like(&mut self) -> Res<Expr> {
        let attributes = self.attributes()?;
        self.attributed_block_like(attributes)
    }

    fn attributed_block_like(&mut self, attributes: Attributes) -> Res<Expr> {
        let start = self.token().span;
        let kind = if self.at("{") {
            attributes.allow(&["in_order"], "a block")?;
            ExprKind::Block(Block { in_order: attributes.has("in_order"), ..self.block()? })
        } else if self.at("if") {
            attributes.allow(&[], "an `if`")?;
            return self.conditional();
        } else {
            attributes.allow(&["unroll", "in_order"], "a loop")?;
            ExprKind::Loop(Box::new(self.repetition(&attributes)?))
        };
        Ok(self.node(start, kind))
    }

    fn conditional(&mut self) -> Res<Expr> {
        let (start, depth) = (self.take().span, self.depth);
        let (condition, then) = (self.condition()?, self.block()?);
        self.deepen(2)?;
        let otherwise = match self.eat("else") {
            true if self.at("if") => Some(self.conditional()?),
            true => Some(self.block().map(|b| self.node(b.span, ExprKind::Block(b)))?),
            false => None,
        };
        self.depth = depth;
        Ok(self.node(start, ExprKind::If(Box::new(condition), then, otherwise.map(Box::new))))
    }

    fn repetition(&mut self, attributes: &Attributes) -> Res<Loop> {
        let label = (self.token().kind == Kind::Label).then(|| self.take_name());
        if label.is_some() {
            self.expect(":")?;
        }
        let start = self.token().span;
        let head = if self.eat("loop") {
            LoopHead::Forever
        } else if self.eat("while") {
            LoopHead::While(self.condition()?)
        } else if self.eat("for") {
            self.eat("&");
            let pattern = self.pattern()?;
            self.expect("in")?;
            LoopHead::For(pattern, self.condition()?)
        } else {
            return self.expected("`for`, `while` or `loop`");
        };
        let head_span = self.since(start);
        let clauses = self.clauses(&["invariant", "decreases"])?;
        let body = Block { in_order: attributes.has("in_order"), ..self.block()? };
        let unroll = attributes.unroll.unwrap_or(Unroll::Free);
        Ok(Loop { label, head, head_span, clauses, unroll, body })
    }

    pub fn clauses(&mut self, keywords: &[&str]) -> Res<Clauses> {
        let mut clauses = Clauses::default();
        while keywords.contains(&self.token().text) {
            let keyword = self.take();
            let expr = self.condition()?;
            match keyword.text {
                "requires" => clauses.requires.push(expr),
                "ensures" => clauses.ensures.push(expr),
                "invariant" => clauses.invariants.push(expr),
                _ if clauses.decreases.is_none() => clauses.decreases = Some(expr),
                _ => return refuse("there may be only one `decreases`", keyword.span),
            }
            self.eat(",");
        }
        Ok(clauses)
    }
}
