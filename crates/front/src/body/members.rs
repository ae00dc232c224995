//! Paths that name an item of an `impl`: `Struct::item`, or `T::item` for a generic `T`.

use super::Builder;
use super::generics::Slots;
use crate::failure::{Res, error, suggest};
use crate::syntax::ast::{GenericArgument, Item, ItemKind, Name, Path};
use crate::types::Ty;
use cycloid_ir::Span;

/// Those of a path's earlier segments, and those of its last.
pub type Arguments<'a> = (&'a [GenericArgument], &'a [GenericArgument]);

impl Path {
    pub fn all_arguments(&self) -> Arguments<'_> {
        (&self.owner_arguments, &self.arguments)
    }
}

impl<'a> Builder<'_, 'a> {
    /// The item, and what the path says of its generics. `None` if the path's owner is no struct.
    pub(super) fn associated_item(
        &mut self,
        path: &'a [Name],
        (for_owner, own): Arguments<'a>,
        span: Span,
    ) -> Res<Option<Slots<'a>>> {
        let Some((name, owner @ [first, ..])) = path.split_last() else { return Ok(None) };
        let is_generic = self.generic_type(&first.text).is_some();
        let written = if is_generic { None } else { self.find_item(owner).ok().flatten() };
        let (structure, inherited) = match written {
            Some(item @ Item { kind: ItemKind::Struct(_), .. }) if for_owner.is_empty() => {
                (item, Vec::new())
            }
            None if owner.len() == 1 && !is_generic => return Ok(None),
            _ => {
                let found =
                    self.find_type(owner, (for_owner, &[]), span)?.map(|ty| ty.unlabelled());
                let Some(Ty::Struct(layout)) = found else { return Ok(None) };
                (self.world.modules.declaration(layout.declared), layout.generics.clone())
            }
        };
        self.slots_after(self.member_of(structure, name)?, inherited, own, span).map(Some)
    }

    fn member_of(&self, structure: &Item, name: &Name) -> Res<&'a Item> {
        let (module, prefix) = (structure.module(), format!("{}::", structure.name.text));
        match self.world.modules.declared(module, &format!("{prefix}{}", name.text)) {
            Some(item) if item.public || module == self.scope.module => Ok(item),
            Some(item) => error(format!("`{}` is private", item.name.text), name.span, "")
                .label(item.name.span, "not marked `pub`")
                .fail(),
            None => {
                let message = format!("`{}` has no item `{}`", structure.name.text, name.text);
                let known =
                    self.world.modules.names(module).filter_map(|x| x.strip_prefix(&prefix));
                suggest(error(message, name.span, ""), &name.text, known).fail()
            }
        }
    }
}
