//! The grammar of items and attributes.

use super::ast::*;
use super::lexer::Kind;
use super::parser::{Parser, distinct};
use crate::failure::{Res, error, refuse, suggest};
use cycloid_ir::{Features, Inline, Placement, Span, Unroll};

const ON_FUNCTIONS: [&str; 8] =
    ["inline", "noinline", "in_place", "output", "scratch", "in_order", "contract_only", "wipe"];
const ON_EXTERNS: [&str; 5] = ["link_name", "constant_time", "in_place", "output", "scratch"];
const ON_STATEMENTS: [&str; 3] = ["reg", "stack", "unroll"];
const MAX_UNROLL: u32 = 4096;

impl Attributes {
    pub(super) fn allow(&self, allowed: &[&str], what: &str) -> Res<()> {
        let Some(name) = self.names.iter().find(|name| !allowed.contains(&name.text.as_str()))
        else {
            return Ok(());
        };
        refuse(format!("`#[{}]` does not apply to {what}", name.text), name.span)
    }
}

type Parts = (Name, Vec<Generic>, ItemKind);

impl Parser<'_> {
    pub fn item(&mut self, items: &mut Vec<Item>) -> Res<()> {
        if self.within.is_none() && self.eat("impl") {
            return self.implementation(items);
        }
        let mut docs = self.token().docs.clone();
        let attributes = self.attributes()?;
        if !attributes.names.is_empty() {
            docs.extend(&self.token().docs);
        }
        let start = self.token().span;
        let (public, export) = (self.eat("pub"), self.eat("export"));
        let keyword = self.token().text;
        if attributes.has("wipe") && !export && !public && !attributes.has("noinline") {
            return refuse(
                "`#[wipe]` needs a function that is `export`, `pub` or `#[noinline]`",
                start,
            );
        }
        if export && !["fn", "use"].contains(&keyword) {
            return self.expected("`fn` or `use` after `export`");
        }
        let parts = match keyword {
            "fn" if self.ahead(2).text == "=" => vec![self.instance(attributes)?],
            "extern" | "fn" | "spec" | "lemma" | "axiom" => vec![self.function(start, attributes)?],
            "variant" => vec![self.variant(attributes)?],
            _ => {
                attributes.allow(&[], "this item")?;
                if self.eat("use") { self.imports()? } else { vec![self.plain_item()?] }
            }
        };
        for (name, generics, kind) in parts {
            let docs = docs.iter().map(|line| line.to_string()).collect();
            items.push(Item {
                name,
                public: public || export,
                export,
                docs,
                generics,
                owner: None,
                kind,
            });
        }
        Ok(())
    }

    fn plain_item(&mut self) -> Res<Parts> {
        if self.eat("const") {
            if self.at("fn") {
                return error("there is no `const fn`", self.previous, "remove this")
                    .note("a constant may call any function")
                    .fail();
            }
            let (name, ty, value) = self.constant()?;
            self.expect(";")?;
            Ok((name, Vec::new(), ItemKind::Constant(ty, value)))
        } else if self.eat("type") {
            let (name, generics) = (self.name()?, self.generics()?);
            self.expect("=")?;
            let ty = self.ty()?;
            self.expect(";")?;
            Ok((name, generics, ItemKind::Alias(ty)))
        } else if self.at("struct") || self.at("opaque") {
            self.structure()
        } else if self.eat("test") {
            if !self.token().text.starts_with('"') {
                return self.expected("the test's title, in quotes");
            }
            let title = self.take();
            let text = String::from_utf8_lossy(&title.bytes()?).into();
            Ok((Name { text, span: title.span }, Vec::new(), ItemKind::Test(self.block()?)))
        } else {
            self.expected("an item, such as `fn`, `const` or `struct`")
        }
    }

    fn instance(&mut self, attributes: Attributes) -> Res<Parts> {
        attributes.allow(&[], "a name for an instance")?;
        self.expect("fn")?;
        let name = self.name()?;
        self.expect("=")?;
        let path = self.path(false)?;
        self.expect(";")?;
        Ok((name, Vec::new(), ItemKind::Instance(path)))
    }

    fn imports(&mut self) -> Res<Vec<Parts>> {
        let import = |this: &mut Self, path: Vec<Name>| {
            let name = if this.eat("as") { this.name()? } else { path[path.len() - 1].clone() };
            Ok((name, Vec::new(), ItemKind::Use(path)))
        };
        let mut path = vec![self.name()?];
        let imports = loop {
            if !self.eat("::") {
                break vec![import(self, path)?];
            } else if self.eat("{") {
                break self.list("}", |this| {
                    let last = this.name()?;
                    import(this, path.iter().cloned().chain([last]).collect())
                })?;
            }
            path.push(self.name()?);
        };
        self.expect(";")?;
        Ok(imports)
    }

    pub(super) fn generics(&mut self) -> Res<Vec<Generic>> {
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        let generics = self.list(">", |this| {
            let (constant, name) = (this.eat("const"), this.name()?);
            if !constant && this.at(":") {
                return error("generic parameters take no bounds", this.token().span, "")
                    .help(format!("a constant one is written `const {}: usize`", name.text))
                    .fail();
            }
            let ty = constant.then(|| this.expect(":").and_then(|()| this.ty())).transpose()?;
            Ok(Generic { name, ty })
        })?;
        distinct(generics.iter().map(|generic| &generic.name))?;
        Ok(generics)
    }

    fn structure(&mut self) -> Res<Parts> {
        let opaque = self.eat("opaque");
        self.expect("struct")?;
        let (name, generics) = (self.name()?, self.generics()?);
        let invariants = self.clauses(&["invariant"])?.invariants;
        self.expect("{")?;
        let fields = self.list("}", |this| {
            this.eat("pub");
            let name = this.name()?;
            this.expect(":")?;
            Ok((name, this.ty()?))
        })?;
        distinct(fields.iter().map(|(name, _)| name))?;
        Ok((name, generics, ItemKind::Struct(Struct { opaque, invariants, fields })))
    }

    fn function(&mut self, start: Span, attributes: Attributes) -> Res<Parts> {
        match self.at("extern") {
            true => attributes.allow(&ON_EXTERNS, "an `extern fn`")?,
            false if self.at("spec") && attributes.has("opaque") => {
                attributes.allow(&["opaque"], "an opaque `spec fn`")?
            }
            false => attributes.allow(&ON_FUNCTIONS, "a function")?,
        }
        let kind = match self.take().text {
            "spec" => self.expect("fn").map(|()| FunctionKind::Spec)?,
            "extern" => self.expect("fn").map(|()| FunctionKind::Extern)?,
            "lemma" => FunctionKind::Lemma,
            "axiom" => FunctionKind::Axiom,
            _ => FunctionKind::Plain,
        };
        let (name, generics) = (self.name()?, self.generics()?);
        self.expect("(")?;
        let parameters = self.list(")", |this| {
            if (0..3).any(|at| this.ahead(at).text == "self" && this.ahead(at + 1).text != ":") {
                return error("there are no methods", this.token().span, "")
                    .help(
                        "give the parameter a name and a type, and call it as `Type::function(…)`",
                    )
                    .fail();
            }
            let (constant, pattern) = (this.eat("const"), this.pattern()?);
            if constant && pattern.as_name().is_none() {
                return refuse("a `const` parameter is one name", pattern.span);
            }
            this.expect(":")?;
            Ok(Parameter { pattern, constant, ty: this.ty()? })
        })?;
        let names = parameters.iter().flat_map(|parameter| parameter.pattern.names());
        distinct(generics.iter().map(|generic| &generic.name).chain(names))?;
        let may_return = !matches!(kind, FunctionKind::Lemma | FunctionKind::Axiom);
        let result = (may_return && self.eat("->")).then(|| self.ty()).transpose()?;
        let signature = self.since(start);
        let contract = self.clauses(&["requires", "ensures", "decreases"])?;
        let body = match kind {
            FunctionKind::Axiom => self.expect(";").map(|()| None)?,
            FunctionKind::Extern if !self.at("{") => self.expect(";").map(|()| None)?,
            _ => Some(Block { in_order: attributes.has("in_order"), ..self.block()? }),
        };
        let function = Function { kind, signature, attributes, parameters, result, contract, body };
        Ok((name, generics, ItemKind::Function(Box::new(function))))
    }

    fn variant(&mut self, attributes: Attributes) -> Res<Parts> {
        attributes.allow(&["in_order"], "a variant, which has its function's attributes")?;
        let start = self.take().span;
        let name = self.name()?;
        self.expect("for")?;
        let mut cpus = Vec::new();
        let mut cpu = if self.eat("all") { Features::NONE } else { self.feature()? };
        while cpu != Features::NONE && (self.at("+") || self.at("|")) {
            if self.take().text == "|" {
                cpus.push(std::mem::take(&mut cpu));
            }
            cpu = cpu.with(self.feature()?);
        }
        cpus.push(cpu);
        let head = self.since(start);
        let body = Block { in_order: attributes.has("in_order"), ..self.block()? };
        Ok((name, Vec::new(), ItemKind::Variant(Variant { cpus, head, body })))
    }

    fn feature(&mut self) -> Res<Features> {
        let name = self.name()?;
        Features::named(&name.text).ok_or_else(|| {
            let known = Features::NAMED.map(|(name, _)| name).join(", ");
            error(format!("unknown CPU feature `{}`", name.text), name.span, "")
                .note(format!("the features are {known}"))
        })
    }

    pub fn attributes(&mut self) -> Res<Attributes> {
        let mut attributes = Attributes::default();
        while self.eat("#") {
            self.expect("[")?;
            let name = self.name()?;
            self.attribute(&name, &mut attributes)?;
            attributes.names.push(name);
            self.expect("]")?;
        }
        distinct(attributes.outputs.iter().chain(&attributes.scratch))?;
        Ok(attributes)
    }

    fn attribute(&mut self, name: &Name, all: &mut Attributes) -> Res<()> {
        let mut names = || self.expect("(").and_then(|()| self.list(")", Self::name));
        let mut repeated = false;
        match name.text.as_str() {
            "inline" => repeated = all.inline.replace(Inline::Always).is_some(),
            "noinline" => repeated = all.inline.replace(Inline::Never).is_some(),
            "reg" => repeated = all.placement.replace(Placement::Register).is_some(),
            "stack" => repeated = all.placement.replace(Placement::Stack).is_some(),
            "in_place" => match names()? {
                names if names.len() < 2 => {
                    return refuse("`#[in_place]` names an output and then its inputs", name.span);
                }
                names => distinct(&names).map(|()| all.in_place.push(names.clone()))?,
            },
            "output" => all.outputs.extend(names()?),
            "scratch" => all.scratch.extend(names()?),
            "unroll" => repeated = all.unroll.replace(self.unroll()?).is_some(),
            "link_name" => repeated = all.link_name.replace(self.link_name()?).is_some(),
            "in_order" | "contract_only" | "constant_time" | "wipe" | "opaque" => {}
            other => {
                let unknown = error(format!("unknown attribute `{other}`"), name.span, "");
                return suggest(
                    unknown,
                    other,
                    ON_FUNCTIONS.into_iter().chain(ON_EXTERNS).chain(ON_STATEMENTS),
                )
                .fail();
            }
        }
        if repeated {
            return refuse("an earlier attribute has already decided this", name.span);
        }
        Ok(())
    }

    fn link_name(&mut self) -> Res<Name> {
        self.expect("=")?;
        if !self.token().text.starts_with('"') {
            return self.expected("the symbol, in quotes");
        }
        let symbol = self.take();
        Ok(Name { text: String::from_utf8_lossy(&symbol.bytes()?).into(), span: symbol.span })
    }

    fn unroll(&mut self) -> Res<Unroll> {
        if !self.eat("(") {
            return Ok(Unroll::Fully);
        }
        let count = (self.token().kind == Kind::Integer).then(|| self.token().integer());
        let Some(Ok(count @ 1..=MAX_UNROLL)) = count.transpose()?.map(|(n, _)| n.try_into()) else {
            return self.expected(&format!("a number from 1 to {MAX_UNROLL}"));
        };
        self.take();
        self.expect(")").map(|()| Unroll::By(count))
    }
}
