//! The parser's cursor, and the grammar of types, paths and patterns.

use super::ast::*;
use super::lexer::{Kind, Token, tokens};
use crate::failure::{Res, error, refuse};
use cycloid_ir::Span;

/// Brackets and blocks count `LEVEL` towards the depth, and each link of a chain counts one.
pub const LEVEL: usize = 8;
const MAX_LEVELS: usize = 256;

const MAX_SEGMENTS: usize = 32;

pub const RESERVED: [&str; 21] = [
    "as", "break", "const", "continue", "else", "export", "extern", "false", "fn", "for", "forall",
    "if", "in", "let", "loop", "mut", "pub", "return", "struct", "true", "while",
];

pub fn parse_file(file: u32, source: &str) -> Res<Vec<Item>> {
    let mut parser = Parser::new(file, source)?;
    let mut items = Vec::new();
    while parser.token().kind != Kind::End {
        parser.item(&mut items)?;
    }
    Ok(items)
}

pub fn parse_expression(file: u32, source: &str) -> Res<Expr> {
    let mut parser = Parser::new(file, source)?;
    let expr = parser.expression()?;
    if parser.token().kind == Kind::End { Ok(expr) } else { parser.expected("an operator") }
}

pub struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    pub(super) position: usize,
    /// The last token taken.
    pub previous: Span,
    pub depth: usize,
    /// False in a condition, where `{` opens the body.
    pub struct_literals: bool,
    /// Inside an `impl`: its struct, and its generic parameters.
    pub(super) within: Option<(Name, Vec<Name>)>,
}

impl<'t> Parser<'t> {
    fn new(file: u32, source: &'t str) -> Res<Self> {
        let (tokens, previous) = (tokens(file, source)?, Span { file, start: 0, end: 0 });
        Ok(Self { tokens, position: 0, previous, depth: 0, struct_literals: true, within: None })
    }

    pub fn token(&self) -> &Token<'t> {
        self.ahead(0)
    }

    pub fn ahead(&self, count: usize) -> &Token<'t> {
        &self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    pub fn at(&self, text: &str) -> bool {
        self.token().text == text
    }

    pub fn take(&mut self) -> Token<'t> {
        let token = self.token().clone();
        self.previous = token.span;
        self.position += 1;
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.at(text) && self.take().kind != Kind::End
    }

    pub fn expect(&mut self, text: &str) -> Res<()> {
        if self.eat(text) {
            return Ok(());
        }
        if text == ";" {
            let label = format!("add `;` after this; next comes {}", self.found());
            return error("expected `;`", self.previous, label).fail();
        }
        self.expected(&format!("`{text}`"))
    }

    fn found(&self) -> String {
        match self.token().kind {
            Kind::End => "the end of the file".into(),
            Kind::Text => "a text".into(),
            _ => format!("`{}`", self.token().text),
        }
    }

    pub fn expected<T>(&self, what: &str) -> Res<T> {
        let message = format!("expected {what}, found {}", self.found());
        error(message, self.token().span, format!("expected {what}")).fail()
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        Span { end: self.previous.end, ..start }
    }

    pub fn deepen(&mut self, by: usize) -> Res<()> {
        self.depth += by;
        if self.depth <= MAX_LEVELS * LEVEL {
            return Ok(());
        }
        let chain = MAX_LEVELS * LEVEL;
        error("this is nested too deeply", self.token().span, "")
            .note(format!("the limit is {MAX_LEVELS} levels, or a chain of {chain} operators"))
            .fail()
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let depth = self.depth;
        self.deepen(LEVEL)?;
        let parsed = parse(self)?;
        self.depth = depth;
        Ok(parsed)
    }

    pub fn with_struct_literals<T>(&mut self, on: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.struct_literals, on);
        let parsed = parse(self);
        self.struct_literals = outer;
        parsed
    }

    pub fn at_name(&self) -> bool {
        self.token().kind == Kind::Word && !RESERVED.contains(&self.token().text) && !self.at("_")
    }

    pub fn name(&mut self) -> Res<Name> {
        if self.at_name() { Ok(self.take_name()) } else { self.expected("a name") }
    }

    pub fn take_name(&mut self) -> Name {
        let token = self.take();
        Name { text: token.text.into(), span: token.span }
    }

    /// Takes a closing bracket, which for `>` may be the start of a longer token.
    fn eat_closing(&mut self, close: &str) -> bool {
        if close == ">" && self.token().text.starts_with('>') && !self.at(">") {
            let token = &mut self.tokens[self.position];
            self.previous = Span { end: token.span.start + 1, ..token.span };
            token.text = &token.text[1..];
            token.span.start += 1;
            return true;
        }
        self.eat(close)
    }

    /// Parts with commas between, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut part: impl FnMut(&mut Self) -> Res<T>,
    ) -> Res<Vec<T>> {
        let mut parts = Vec::new();
        while !self.eat_closing(close) {
            parts.push(self.with_struct_literals(true, &mut part)?);
            if self.eat_closing(close) {
                break;
            }
            if !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(parts)
    }

    /// After `(`: one part in parentheses, or else the parts of a tuple.
    pub fn parenthesised<T>(&mut self, part: fn(&mut Self) -> Res<T>) -> Res<Result<T, Vec<T>>> {
        let mut parts = self.list(")", part)?;
        let is_tuple = parts.len() != 1 || self.tokens[self.position - 2].text == ",";
        Ok(if is_tuple { Err(parts) } else { Ok(parts.remove(0)) })
    }

    pub fn ty(&mut self) -> Res<Type> {
        self.nested(|this| this.type_with(true))
    }

    /// After `as`, a `<` is a comparison unless the type is `vec`.
    pub fn type_with(&mut self, angle_brackets: bool) -> Res<Type> {
        let start = self.token().span;
        let kind = if self.eat("public") {
            let public = |ty: Box<Type>| Type { span: ty.span, kind: TypeKind::Public(ty) };
            match self.ty()? {
                Type { kind: TypeKind::Reference { mutable, to }, .. } => {
                    TypeKind::Reference { mutable, to: Box::new(public(to)) }
                }
                other => TypeKind::Public(Box::new(other)),
            }
        } else if self.eat("&") {
            TypeKind::Reference { mutable: self.eat("mut"), to: Box::new(self.ty()?) }
        } else if self.eat("[") {
            let element = Box::new(self.ty()?);
            let length = self.eat(";").then(|| self.bracketed_expression()).transpose()?;
            self.expect("]")?;
            TypeKind::Array(element, length.map(Box::new))
        } else if self.eat("(") {
            self.parenthesised(Self::ty)?.map_or_else(TypeKind::Tuple, |ty| ty.kind)
        } else if self.eat("_") {
            TypeKind::Inferred
        } else if self.at_field_type() {
            let name = self.take_name();
            self.expect("(")?;
            TypeKind::Field(name, self.list(")", Self::expression)?)
        } else if self.at_name() {
            TypeKind::Named(self.path(angle_brackets)?)
        } else {
            return self.expected("a type");
        };
        Ok(Type { kind, span: self.since(start) })
    }

    fn at_field_type(&self) -> bool {
        ["GF", "GF2", "Mod"].iter().any(|name| self.at(name)) && self.ahead(1).text == "("
    }

    /// With `angle_brackets`, arguments need no `::` before them.
    pub fn path(&mut self, angle_brackets: bool) -> Res<Path> {
        let start = self.token().span;
        let angle_brackets = angle_brackets || (self.at("vec") && self.ahead(3).text == ",");
        let mut path = Path::of(self.name()?);
        loop {
            let separated = self.eat("::");
            if (separated || angle_brackets) && path.arguments.is_empty() && self.eat("<") {
                path.arguments = self.list(">", Self::generic_argument)?;
            } else if !separated {
                return Ok(self.without_self(Path { span: self.since(start), ..path }));
            } else if path.segments.len() < MAX_SEGMENTS {
                path.owner_arguments.append(&mut path.arguments);
                path.segments.push(self.name()?);
            } else {
                let message = format!("a path has at most {MAX_SEGMENTS} parts");
                return refuse(message, self.since(start));
            }
        }
    }

    fn generic_argument(&mut self) -> Res<GenericArgument> {
        let (start, position) = (self.token().span, self.position);
        let length = self.length_of_first_term();
        let after = self.ahead(length).text;
        let is_whole = after == "," || after.starts_with('>');
        let is_name = self.at_name();
        let is_type = ["[", "_", "public"].iter().any(|text| self.at(text))
            || self.at_field_type()
            || (self.at("(") && is_whole)
            || (is_name && (is_whole || after == "<" || after == "::"));
        let value =
            (!is_type || (is_name && is_whole)).then(|| self.nested(Self::sum)).transpose()?;
        if is_type {
            self.position = position;
        }
        let ty = is_type.then(|| self.ty()).transpose()?;
        Ok(GenericArgument { ty, value, span: self.since(start) })
    }

    /// How many tokens the path or the parentheses at the cursor take.
    fn length_of_first_term(&self) -> usize {
        let (mut count, mut open) = (1, usize::from(self.at("(")));
        while open > 0 && self.ahead(count).kind != Kind::End {
            let text = self.ahead(count).text;
            open = open + usize::from(text == "(") - usize::from(text == ")");
            count += 1;
        }
        while self.ahead(count).text == "::" && self.ahead(count + 1).kind == Kind::Word {
            count += 2;
        }
        count
    }

    pub fn pattern(&mut self) -> Res<Pattern> {
        let start = self.token().span;
        let kind = self.nested(|this| {
            Ok(if this.eat("_") {
                PatternKind::Wildcard
            } else if this.eat("(") {
                this.parenthesised(Self::pattern)?.map_or_else(PatternKind::Tuple, |one| one.kind)
            } else if this.eat("[") {
                PatternKind::Array(this.list("]", Self::pattern)?)
            } else if this.at_name() && ["{", "::"].contains(&this.ahead(1).text) {
                let path = this.path(false)?;
                this.expect("{")?;
                let fields = this.list("}", Self::field_pattern)?;
                PatternKind::Struct(path, fields.into_iter().flatten().collect())
            } else {
                PatternKind::Name { mutable: this.eat("mut"), name: this.binder()? }
            })
        })?;
        let pattern = Pattern { kind, span: self.since(start) };
        distinct(pattern.names())?;
        Ok(pattern)
    }

    fn field_pattern(&mut self) -> Res<Option<(Name, Pattern)>> {
        if self.eat("..") {
            return Ok(None);
        }
        let mutable = self.eat("mut");
        let name = self.name()?;
        if !self.at(":") {
            self.may_bind(&name)?;
        }
        let pattern = match self.eat(":") {
            true => self.pattern()?,
            false => {
                Pattern { span: name.span, kind: PatternKind::Name { name: name.clone(), mutable } }
            }
        };
        Ok(Some((name, pattern)))
    }
}

pub fn distinct<'n>(names: impl IntoIterator<Item = &'n Name>) -> Res<()> {
    let mut seen = rustc_hash::FxHashMap::default();
    for name in names {
        if let Some(first) = seen.insert(&name.text, name.span) {
            return error(format!("`{}` is named twice", name.text), name.span, "again here")
                .label(first, "first here")
                .fail();
        }
    }
    Ok(())
}
