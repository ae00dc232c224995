//! The grammar of expressions.

use super::ast::*;
use super::lexer::Kind;
use super::parser::{Parser, distinct};
use crate::failure::{Res, error, refuse};
use cycloid_ir::Span;

impl Parser<'_> {
    pub fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    pub fn expression(&mut self) -> Res<Expr> {
        self.nested(Self::assignment)
    }

    pub fn bracketed_expression(&mut self) -> Res<Expr> {
        self.with_struct_literals(true, Self::expression)
    }

    /// An expression that a `{` ends.
    pub fn condition(&mut self) -> Res<Expr> {
        self.with_struct_literals(false, Self::expression)
    }

    /// An expression that a `>` or a `>>` ends.
    pub fn sum(&mut self) -> Res<Expr> {
        self.binary(OPERATORS[Operator::Add as usize].2)
    }

    fn assignment(&mut self) -> Res<Expr> {
        let start = self.token().span;
        let target = self.range()?;
        let operator = match self.token().text.strip_suffix('=') {
            Some("") => None,
            Some(symbol) => match OPERATORS.iter().find(|(known, ..)| *known == symbol) {
                Some((_, operator, _)) => Some(*operator),
                None => return Ok(target),
            },
            None => return Ok(target),
        };
        self.take();
        let value = self.expression()?;
        Ok(self.node(start, ExprKind::Assign(operator, Box::new(target), Box::new(value))))
    }

    fn range(&mut self) -> Res<Expr> {
        let start = self.token().span;
        let at_dots = |this: &Self| this.at("..") || this.at("..=");
        let from = if at_dots(self) { None } else { Some(self.binary(0)?) };
        let from = match from {
            Some(expr) if !at_dots(self) => return Ok(expr),
            other => other.map(Box::new),
        };
        let end = match self.take().text {
            "..=" => RangeEnd::Inclusive,
            _ if self.eat("+") => RangeEnd::Length,
            _ => RangeEnd::Exclusive,
        };
        let is_open = end == RangeEnd::Exclusive && ["]", ")", "{"].iter().any(|t| self.at(t));
        let to = if is_open { None } else { Some(Box::new(self.binary(0)?)) };
        Ok(self.node(start, ExprKind::Range(Range { from, to, end })))
    }

    fn binary(&mut self, loosest: u8) -> Res<Expr> {
        let (start, depth) = (self.token().span, self.depth);
        let mut left = self.unary()?;
        while self.eat("as") {
            self.deepen(1)?;
            let ty = self.type_with(false)?;
            left = self.node(start, ExprKind::Cast(Box::new(left), ty));
        }
        let mut compared = false;
        while let Some(&(_, operator, level)) = OPERATORS.iter().find(|entry| self.at(entry.0)) {
            if level < loosest {
                break;
            }
            let symbol = self.take().span;
            if std::mem::replace(&mut compared, operator.is_comparison()) && compared {
                return error("comparisons cannot be chained", symbol, "")
                    .help("write `a < b && b < c`, or for generic arguments `f::<T>(…)`")
                    .fail();
            }
            self.deepen(1)?;
            let right = self.binary(level + u8::from(operator != Operator::Implies))?;
            left = self.node(start, ExprKind::Binary(operator, Box::new(left), Box::new(right)));
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Res<Expr> {
        let start = self.token().span;
        let operand = |this: &mut Self| this.nested(Self::unary).map(Box::new);
        let kind = if self.eat("-") {
            ExprKind::Negate(operand(self)?)
        } else if self.eat("!") {
            ExprKind::Not(operand(self)?)
        } else if self.eat("&") {
            ExprKind::Borrow { mutable: self.eat("mut"), of: operand(self)? }
        } else if self.at("*") {
            return error("there is no `*` to follow a reference", start, "remove this")
                .note("a reference's name means the place itself")
                .fail();
        } else {
            let base = self.postfix()?;
            if !self.eat("**") {
                return Ok(base);
            }
            ExprKind::Binary(Operator::Power, Box::new(base), operand(self)?)
        };
        Ok(self.node(start, kind))
    }

    fn postfix(&mut self) -> Res<Expr> {
        let (start, depth) = (self.token().span, self.depth);
        let mut expr = self.primary()?;
        loop {
            let kind = if self.eat("[") {
                let index = self.bracketed_expression()?;
                self.expect("]")?;
                ExprKind::Index(Box::new(expr), Box::new(index))
            } else if !self.eat(".") {
                self.depth = depth;
                return Ok(expr);
            } else if self.token().kind == Kind::Integer {
                ExprKind::Field(Box::new(expr), self.take_name())
            } else if ["(", "::"].contains(&self.ahead(1).text) {
                let path = self.path(false)?;
                self.expect("(")?;
                let mut arguments = self.list(")", Self::expression)?;
                arguments.insert(0, expr);
                ExprKind::Method(path, arguments)
            } else {
                ExprKind::Field(Box::new(expr), self.name()?)
            };
            self.deepen(1)?;
            expr = self.node(start, kind);
        }
    }

    fn primary(&mut self) -> Res<Expr> {
        if self.at_block_like() {
            return self.block_like();
        }
        let start = self.token().span;
        let kind = match (self.token().kind, self.token().text) {
            (Kind::Integer | Kind::Byte | Kind::Text, _) => self.literal()?,
            (_, "true" | "false") => ExprKind::Bool(self.take().text == "true"),
            (_, "break" | "continue" | "return") => self.jump()?,
            (_, "match") if self.ahead(1).kind == Kind::Word && self.ahead(1).text != "as" => {
                return error("there is no `match`", start, "")
                    .help("use `if` and `else if`")
                    .fail();
            }
            _ if self.eat("_") => ExprKind::Wildcard,
            _ if self.eat("forall") => self.forall()?,
            _ if self.eat("[") => self.array()?,
            _ if self.eat("(") => {
                self.parenthesised(Self::expression)?.map_or_else(ExprKind::Tuple, |one| one.kind)
            }
            _ if self.at_name() => self.named()?,
            _ => return self.expected("an expression"),
        };
        Ok(self.node(start, kind))
    }

    fn literal(&mut self) -> Res<ExprKind> {
        let token = self.take();
        if token.kind == Kind::Integer {
            return token.integer().map(|(value, suffix)| ExprKind::Integer(value, suffix));
        }
        match (token.kind, &token.bytes()?[..]) {
            (Kind::Byte, [byte]) => Ok(ExprKind::Integer((*byte).into(), "u8".into())),
            (Kind::Byte, _) => refuse("this is not one byte", token.span),
            _ if token.text.starts_with('"') => error("there are no strings", token.span, "")
                .help("`b\"text\"` is an array of bytes")
                .fail(),
            (_, bytes) => Ok(ExprKind::Bytes(bytes.into())),
        }
    }

    fn jump(&mut self) -> Res<ExprKind> {
        let keyword = self.take().text;
        let has_label = keyword != "return" && self.token().kind == Kind::Label;
        let label = has_label.then(|| self.take_name());
        if keyword == "continue" {
            return Ok(ExprKind::Continue(label));
        }
        let is_bare = [";", "}", ")", ","].iter().any(|text| self.at(text));
        let value = if is_bare { None } else { Some(Box::new(self.expression()?)) };
        Ok(if keyword == "break" { ExprKind::Break(label, value) } else { ExprKind::Return(value) })
    }

    fn forall(&mut self) -> Res<ExprKind> {
        let counter = self.binder()?;
        self.expect("in")?;
        let range = self.condition()?;
        let ExprKind::Range(range @ Range { from: Some(_), to: Some(_), .. }) = range.kind else {
            return refuse("expected a range, such as `0..n`", range.span);
        };
        self.expect(":")?;
        Ok(ExprKind::Forall(counter, range, Box::new(self.expression()?)))
    }

    fn array(&mut self) -> Res<ExprKind> {
        if self.eat("]") {
            return Ok(ExprKind::Array(Vec::new()));
        }
        let first = self.bracketed_expression()?;
        if self.eat(";") {
            let count = self.bracketed_expression()?;
            self.expect("]")?;
            return Ok(ExprKind::Repeat(Box::new(first), Box::new(count)));
        }
        if !self.eat(",") && !self.at("]") {
            return self.expected("`,`, `;` or `]`");
        }
        let mut elements = self.list("]", Self::expression)?;
        elements.insert(0, first);
        Ok(ExprKind::Array(elements))
    }

    fn named(&mut self) -> Res<ExprKind> {
        let path = self.path(false)?;
        if self.at("!") && ["(", "["].contains(&self.ahead(1).text) {
            return refuse("there are no macros", self.token().span);
        }
        if self.eat("(") {
            return Ok(ExprKind::Call(path, self.list(")", Self::expression)?));
        }
        if !(self.struct_literals && self.eat("{")) {
            return Ok(ExprKind::Path(path));
        }
        let mut base = None;
        let fields = self.list("}", |this| {
            if this.eat("..") {
                base = Some(Box::new(this.expression()?));
                return if this.at("}") { Ok(None) } else { this.expected("`}`") };
            }
            let name = this.name()?;
            if this.eat(":") {
                return Ok(Some((name, this.expression()?)));
            }
            let path = Path::of(name.clone());
            Ok(Some((name, this.node(path.span, ExprKind::Path(path)))))
        })?;
        let fields: Vec<(Name, Expr)> = fields.into_iter().flatten().collect();
        distinct(fields.iter().map(|(name, _)| name))?;
        Ok(ExprKind::Struct { path, fields, base })
    }
}
