//! Loads a file and those that it uses, and finds items by name.

use crate::Reader;
use crate::failure::{Res, error, refuse, suggest};
use crate::syntax::ast::{Item, ItemKind, Name};
use crate::syntax::parse_file;
use cycloid_ir::{Diagnostic, SourceFile, Span};
use std::collections::BTreeMap;
use std::path::Path;

const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 1000;
const MAX_IMPORT_CHAIN: usize = 64;

const PRELUDE: &str = concat!(include_str!("prelude.cyc"), include_str!("prelude_fields.cyc"));

/// The modules of the library that the prelude uses. They are proved in each program that needs
/// them, and their axioms are reported, as for any other module.
pub const PRELUDE_MODULES: [(&str, &str); 4] = [
    ("divsteps", include_str!("../std/divsteps.cyc")),
    ("fermat", include_str!("../std/fermat.cyc")),
    ("inversion", include_str!("../std/inversion.cyc")),
    ("jumps", include_str!("../std/jumps.cyc")),
];

/// An index into the files too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleId(pub usize);

pub const ROOT: ModuleId = ModuleId(0);

#[derive(Default)]
struct Module {
    items: Vec<Item>,
    names: BTreeMap<String, usize>,
    /// For each `use`, by its index: the module, and how many segments name it.
    imports: BTreeMap<usize, (ModuleId, usize)>,
}

#[derive(Default)]
pub struct Modules {
    pub files: Vec<SourceFile>,
    modules: Vec<Module>,
    prelude: usize,
}

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Module(ModuleId),
    Item(&'a Item),
}

impl Item {
    pub fn module(&self) -> ModuleId {
        ModuleId(self.name.span.file as usize)
    }
}

impl Modules {
    pub fn load(&mut self, path: &str, read: Reader) -> Res<()> {
        self.load_with_imports(path, read)?;
        self.prelude = self.modules.len();
        self.load_prelude()
    }

    pub fn load_with_imports(&mut self, path: &str, read: Reader) -> Res<ModuleId> {
        let unreadable = |why| Diagnostic::new(format!("cannot read `{path}`: {why}"));
        let first = self.add(path, read(path).map_err(unreadable)?)?;
        let mut next = first.0;
        while next < self.modules.len() {
            for index in 0..self.modules[next].items.len() {
                if let ItemKind::Use(path) = &self.modules[next].items[index].kind {
                    let import = self.import(ModuleId(next), path.clone(), read)?;
                    self.modules[next].imports.insert(index, import);
                }
            }
            next += 1;
        }
        Ok(first)
    }

    fn load_prelude(&mut self) -> Res<()> {
        let read = |path: &str| {
            let module = PRELUDE_MODULES.iter().find(|(name, _)| path == format!("std::{name}"));
            Ok(module.map_or(PRELUDE, |(_, text)| text).into())
        };
        self.load_with_imports("<builtin>", &read).map(drop)
    }

    fn import(&mut self, from: ModuleId, path: Vec<Name>, read: Reader) -> Res<(ModuleId, usize)> {
        let importer = &self.files[from.0].path;
        let length = if path[0].text == "std" && path.len() > 1 { 2 } else { 1 };
        let name = &path[length - 1];
        let file = match length == 2 || importer.starts_with("std::") {
            true => format!("std::{}", name.text),
            false => Path::new(importer)
                .with_file_name(format!("{}.cyc", name.text))
                .display()
                .to_string(),
        };
        if let Some(known) = self.files.iter().position(|known| known.path == file) {
            return Ok((ModuleId(known), length));
        }
        // What is loaded from the prelude on is not the user's.
        if self.prelude == 0 && self.files.len() >= MAX_FILES {
            return refuse(format!("a program may have at most {MAX_FILES} files"), name.span);
        }
        let text =
            read(&file).map_err(|why| error(format!("cannot read `{file}`"), name.span, why))?;
        Ok((self.add(&file, text)?, length))
    }

    fn add(&mut self, path: &str, mut text: String) -> Res<ModuleId> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Diagnostic::new(format!("`{path}` is larger than 16 MiB")).into());
        }
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let id = self.files.len();
        self.files.push(SourceFile { path: path.into(), text });
        let items = parse_file(id as u32, &self.files[id].text)?;
        let mut names = BTreeMap::new();
        for (index, Item { name, kind, .. }) in items.iter().enumerate() {
            if matches!(kind, ItemKind::Variant(_) | ItemKind::Test(_)) {
                continue;
            }
            if let Some(first) = names.insert(name.text.clone(), index) {
                return error(format!("`{}` is defined twice", name.text), name.span, "again here")
                    .label(items[first].name.span, "first here")
                    .fail();
            }
        }
        self.modules.push(Module { items, names, imports: BTreeMap::new() });
        Ok(ModuleId(id))
    }

    pub fn prelude(&self) -> ModuleId {
        ModuleId(self.prelude)
    }

    pub fn items(&self, module: ModuleId) -> &[Item] {
        &self.modules[module.0].items
    }

    pub fn all_items(&self) -> impl Iterator<Item = &Item> {
        self.modules.iter().flat_map(|module| &module.items)
    }

    pub fn names(&self, module: ModuleId) -> impl Iterator<Item = &str> {
        self.modules[module.0].names.keys().map(String::as_str)
    }

    /// The item that a module itself declares under a name.
    pub fn declared(&self, module: ModuleId, name: &str) -> Option<&Item> {
        self.modules[module.0].names.get(name).map(|index| &self.items(module)[*index])
    }

    /// The item whose name stands here.
    pub fn declaration(&self, name: Span) -> &Item {
        let mut items = self.items(ModuleId(name.file as usize)).iter();
        items.find(|item| item.name.span == name).expect("an item's name stands there")
    }

    /// What a path names; `None` if the module does not know its first segment.
    pub fn resolve(&self, module: ModuleId, path: &[Name]) -> Res<Option<Definition<'_>>> {
        if let [library, name, rest @ ..] = path
            && library.text == "std"
            && self.declared(module, "std").is_none()
            && let wanted = format!("std::{}", name.text)
            && let Some(file) = self.files.iter().position(|file| file.path == wanted)
        {
            return self.descend(Definition::Module(ModuleId(file)), rest, 0).map(Some);
        }
        let Some(first) = self.declared(module, &path[0].text) else { return Ok(None) };
        self.descend(self.follow(first, 0)?, &path[1..], 0).map(Some)
    }

    /// The item itself, or what a `use` leads to.
    fn follow<'a>(&'a self, item: &'a Item, chain: usize) -> Res<Definition<'a>> {
        let ItemKind::Use(path) = &item.kind else { return Ok(Definition::Item(item)) };
        if chain > MAX_IMPORT_CHAIN {
            return refuse("this `use` leads back to itself", item.name.span);
        }
        let own = &self.modules[item.module().0];
        let (module, length) = own.imports[&own.names[&item.name.text]];
        self.descend(Definition::Module(module), &path[length..], chain + 1)
    }

    fn descend<'a>(
        &'a self,
        mut at: Definition<'a>,
        path: &[Name],
        chain: usize,
    ) -> Res<Definition<'a>> {
        for Name { text, span } in path {
            let Definition::Module(module) = at else {
                return error(format!("cannot find `{text}`"), *span, "only a module has items")
                    .fail();
            };
            let Some(item) = self.declared(module, text) else {
                let message = format!("cannot find `{text}` in `{}`", self.files[module.0].path);
                return suggest(error(message, *span, ""), text, self.names(module)).fail();
            };
            if !item.public {
                return error(format!("`{text}` is private"), *span, "")
                    .label(item.name.span, "not marked `pub`")
                    .fail();
            }
            at = self.follow(item, chain)?;
        }
        Ok(at)
    }
}
