//! Elaborates every item of the file being built, and keeps what those need.

use crate::failure::{Failure, Res, counted, error, refuse};
use crate::interface::check_export;
use crate::modules::{Definition, ROOT};
use crate::renumbering::Renumbering;
use crate::syntax::ast::{Item, ItemKind, Path};
use crate::world::{Instance, World};
use cycloid_ir::*;
use std::rc::Rc;

const MAX_ERRORS: usize = 20;

/// A function of the file being built, and whether it is kept even if only constants use it.
pub type Roots = Vec<(FunctionId, bool)>;

impl<'a> World<'a> {
    pub fn elaborate_root(&mut self) -> Result<Roots, Vec<Failure>> {
        let (mut roots, mut failures) = (Vec::new(), Vec::<Failure>::new());
        for item in self.modules.all_items() {
            match self.item(item) {
                Ok(function) => roots.extend(function.map(|id| (id, item.public))),
                Err(failure) => {
                    let place = |of: &Failure| of.diagnostic.labels.first().map(|(span, _)| *span);
                    if failures.iter().all(|known| place(known) != place(&failure)) {
                        failures.push(failure);
                    }
                }
            }
            if self.is_exhausted() || failures.len() >= MAX_ERRORS {
                break;
            }
        }
        if failures.is_empty() { Ok(roots) } else { Err(failures) }
    }

    fn item(&mut self, item: &'a Item) -> Res<Option<FunctionId>> {
        let (name, span) = (&item.name.text, item.name.span);
        let is_root = item.module() == ROOT;
        if let Some((owner, count)) = &item.owner {
            match self.modules.declared(item.module(), &owner.text) {
                Some(Item { kind: ItemKind::Struct(_), generics, .. })
                    if generics.len() == *count => {}
                _ => {
                    let what = format!(
                        "struct `{}` with {}",
                        owner.text,
                        counted(*count, "generic parameter")
                    );
                    return refuse(format!("this file has no {what}"), owner.span);
                }
            }
        }
        match &item.kind {
            ItemKind::Variant(_) => match self.modules.declared(item.module(), name) {
                Some(Item { kind: ItemKind::Function(_), .. }) => {}
                _ => return refuse(format!("this file has no function `{name}`"), span),
            },
            ItemKind::Use(_) | ItemKind::Function(_) | ItemKind::Instance(_)
                if item.export && is_root =>
            {
                return self.export(item).map(Some);
            }
            ItemKind::Use(_) => {
                self.modules.resolve(item.module(), std::slice::from_ref(&item.name))?;
            }
            _ if !is_root || !item.generic_parameters().is_empty() => {}
            ItemKind::Constant(..) => drop(self.constant(item, &[], span)?),
            ItemKind::Alias(_) | ItemKind::Struct(_) => {
                let ty = self.named_type(item, &[], span)?;
                self.solve(&item.scope(&[]), span, |builder| builder.try_invariants(&ty, span))?;
            }
            ItemKind::Function(_) => return Ok(Some(self.function(item, &[], span)?.id)),
            ItemKind::Instance(path) => return Ok(Some(self.instance(item, path)?.id)),
            ItemKind::Test(body) => {
                let test =
                    self.solve(&item.scope(&[]), span, |builder| builder.test(item, body))?;
                self.program.functions.push(test);
                return Ok(Some(FunctionId(self.program.functions.len() as u32 - 1)));
            }
        }
        Ok(None)
    }

    fn export(&mut self, item: &'a Item) -> Res<FunctionId> {
        let span = item.name.span;
        let instance = match self.modules.resolve(ROOT, std::slice::from_ref(&item.name))? {
            Some(Definition::Item(target @ Item { kind: ItemKind::Instance(path), .. })) => {
                self.instance(target, path)?
            }
            Some(Definition::Item(target @ Item { kind: ItemKind::Function(_), .. })) => {
                if !target.generic_parameters().is_empty() {
                    let message = "an export cannot be generic, or have `const` parameters";
                    return error(message, span, "")
                        .help("export an instance, as in `export fn f_u8 = f::<u8>;`")
                        .fail();
                }
                self.function(target, &[], span)?
            }
            _ => return refuse("only a function can be exported", span),
        };
        if !item.name.text.is_ascii() {
            return error("the name of an export must be ASCII", span, "it is a C symbol").fail();
        }
        check_export(&instance, span)?;
        self.program.exports.push((item.name.text.clone(), instance.id));
        Ok(instance.id)
    }

    fn instance(&mut self, item: &'a Item, path: &'a Path) -> Res<Rc<Instance>> {
        let (slots, generics) =
            self.solve(&item.scope(&[]), path.span, |builder| builder.instance_target(path))?;
        self.function(slots.item, &generics, path.span)
    }

    /// Whether each function is one of these, or is called by one.
    fn reachable(&self, from: impl Iterator<Item = FunctionId>) -> Vec<bool> {
        let mut reached = vec![false; self.program.functions.len()];
        from.for_each(|id| reached[id.0 as usize] = true);
        for (index, function) in self.program.functions.iter().enumerate().rev() {
            if reached[index] {
                callees(function).into_iter().for_each(|id| reached[id.0 as usize] = true);
            }
        }
        reached
    }

    /// Drops what only constants or abandoned passes used. `wanted` are kept, and renumbered.
    pub fn finish(self, roots: Roots, wanted: &mut [FunctionId]) -> Res<Program> {
        let evaluated = self.reachable(self.evaluated.iter().copied());
        // A contract speaks of all inputs, so it is proved even if constants need only some.
        let roots = roots.into_iter().filter(|(id, keep)| {
            *keep || !evaluated[id.0 as usize] || self.program.function(*id).has_contract
        });
        let kept = self.reachable(roots.map(|(id, _)| id).chain(wanted.iter().copied()));
        let numbers: Vec<FunctionId> = (kept.iter())
            .scan(0, |next, keep| {
                Some(FunctionId(std::mem::replace(next, *next + u32::from(*keep))))
            })
            .collect();
        let callee = &mut |id: FunctionId| numbers[id.0 as usize];
        let Program { functions, constants: tables, mut exports, .. } = self.program;
        exports.iter_mut().map(|(_, id)| id).chain(wanted).for_each(|id| *id = callee(*id));

        let (mut constants, mut places) = (Vec::new(), vec![None; tables.len()]);
        let constant = &mut |id: ConstantId| {
            *places[id.0 as usize].get_or_insert_with(|| {
                constants.push(tables[id.0 as usize].clone());
                ConstantId(constants.len() as u32 - 1)
            })
        };
        let mut functions: Vec<Function> =
            functions.into_iter().zip(kept).filter_map(|(f, keep)| keep.then_some(f)).collect();
        let mut renumbering = Renumbering { callee, constant };
        functions.iter_mut().for_each(|function| renumbering.function(function));
        let program = Program { files: self.modules.files.clone(), functions, constants, exports };
        validate(&program)?;
        Ok(program)
    }
}
