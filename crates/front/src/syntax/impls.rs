//! `impl` blocks. Each item in one becomes an item of the file, named `Owner::item`, whose generic
//! parameters start with the owner's.

use super::ast::*;
use super::parser::{Parser, distinct};
use crate::failure::{Res, error, refuse};

impl Parser<'_> {
    /// From just after `impl`.
    pub(super) fn implementation(&mut self, items: &mut Vec<Item>) -> Res<()> {
        let generics_start = self.position;
        let generics = Vec::from_iter(self.generics()?.into_iter().map(|generic| generic.name));
        let Path { segments, arguments, span, .. } = self.path(true)?;
        let given =
            arguments.iter().map(|argument| argument.value.as_ref().and_then(Expr::as_name));
        let [owner] = &segments[..] else {
            return refuse("an `impl` is for a struct of the same file", span);
        };
        if !given.eq(generics.iter().map(|name| Some(name.text.as_str()))) {
            return error("an `impl` is for every instance of its struct", span, "")
                .help("name each generic parameter, as in `impl<T> Pair<T>`")
                .fail();
        }
        self.expect("{")?;
        self.within = Some((owner.clone(), generics));
        while !self.eat("}") {
            let mut own = Vec::new();
            self.item(&mut own)?;
            for item in own {
                items.push(self.adopt(item, owner, generics_start)?);
            }
        }
        self.within = None;
        Ok(())
    }

    fn adopt(&mut self, mut item: Item, owner: &Name, generics_start: usize) -> Res<Item> {
        let may_belong = match &item.kind {
            ItemKind::Function(function) => function.kind != FunctionKind::Extern && !item.export,
            kind => {
                matches!(kind, ItemKind::Constant(..) | ItemKind::Alias(_) | ItemKind::Variant(_))
            }
        };
        if !may_belong {
            return error("this cannot stand in an `impl`", item.name.span, "")
                .note(
                    "an `impl` holds constants, types, variants, and functions that C does not see",
                )
                .fail();
        }
        let resume = std::mem::replace(&mut self.position, generics_start);
        let inherited = self.generics()?;
        self.position = resume;
        item.owner = Some((owner.clone(), inherited.len()));
        item.generics.splice(0..0, inherited);
        distinct(item.generic_parameters().into_iter().map(|(name, _)| name).chain([owner]))?;
        item.name.text = format!("{}::{}", owner.text, item.name.text);
        Ok(item)
    }

    /// A name that is being given to a value.
    pub(super) fn binder(&mut self) -> Res<Name> {
        let name = self.name()?;
        self.may_bind(&name).map(|()| name)
    }

    /// `Self` is spelt with the `impl`'s generic parameters, so nothing may hide one.
    pub(super) fn may_bind(&self, name: &Name) -> Res<()> {
        distinct(self.within.iter().flat_map(|(_, generics)| generics).chain([name]))
    }

    /// Spells out a path that starts with `Self`.
    pub(super) fn without_self(&self, mut path: Path) -> Path {
        let (Some((owner, generics)), "Self") = (&self.within, &*path.segments[0].text) else {
            return path;
        };
        let span = path.segments[0].span;
        let named = |name: &Name| Path::of(Name { span, ..name.clone() });
        let argument = |name| GenericArgument {
            ty: Some(Type { kind: TypeKind::Named(named(name)), span }),
            value: Some(Expr { kind: ExprKind::Path(named(name)), span }),
            span,
        };
        path.segments[0].text.clone_from(&owner.text);
        let own =
            if path.segments.len() == 1 { &mut path.arguments } else { &mut path.owner_arguments };
        own.splice(0..0, generics.iter().map(argument));
        path
    }
}
