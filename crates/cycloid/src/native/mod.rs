//! Runs compiled objects in this process, with no linker.
//!
//! The code runs as it is. An object that has not been proved may crash the process.

mod memory;

pub use memory::padded;

use cycloid_ir::interp::{Input, Outcome, Output};
use cycloid_ir::{Function, Type};
use memory::{Access, PAGE, Pages};
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, elf,
};
use std::collections::BTreeMap;
use std::error::Error;

/// Whether this machine can run x86-64 Linux objects at all.
pub const AVAILABLE: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));

/// An object, loaded and ready to call.
pub struct Image {
    pages: Pages,
    symbols: BTreeMap<String, usize>,
}

impl Image {
    pub fn load(object: &[u8]) -> Result<Self, String> {
        Self::link(object).map_err(|error| format!("cannot load the object: {error}"))
    }

    /// Of code that is linked already, and starts with its entry. It gets a random place in a page.
    pub fn of_code(code: &[u8], random: &mut fastrand::Rng) -> Self {
        let step = cycloid_compiler::ROUTINE_ALIGNMENT as usize;
        let start = step * random.usize(..PAGE / step);
        let mut bytes = [&vec![0; start], code].concat();
        bytes.resize(bytes.len().next_multiple_of(PAGE), 0);
        let pages = Pages::new(&bytes, &[(0..bytes.len(), Access::Execute)]);
        let symbols = BTreeMap::from([(String::new(), start)]);
        Self { pages: pages.expect("the system lends a few pages to run"), symbols }
    }

    /// What calls such code with [`padded`] words, so many times. Unless it `waits`, the CPU may
    /// overlap the calls.
    pub fn entry(&self, waits: bool) -> impl Fn(&[u64], u64) {
        let offset = self.symbols[""];
        let call = if waits { Pages::call::<1> } else { Pages::call::<0> };
        move |words: &[u64], times| _ = call(&self.pages, offset, words, times)
    }

    fn link(object: &[u8]) -> Result<Self, Box<dyn Error>> {
        let file = object::File::parse(object)?;
        let (mut bytes, mut starts, mut parts) = (Vec::new(), BTreeMap::new(), Vec::new());
        for section in file.sections() {
            let access = match section.kind() {
                SectionKind::Text => Access::Execute,
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => Access::Read,
                SectionKind::Data | SectionKind::UninitializedData => Access::Write,
                _ => continue,
            };
            let start = bytes.len();
            bytes.extend(section.data()?);
            bytes.resize(start + (section.size() as usize + 1).next_multiple_of(PAGE), 0);
            starts.insert(section.index().0, start);
            parts.push((start..bytes.len(), access));
        }
        let offset_of = |symbol: object::Symbol| {
            Some(starts.get(&symbol.section_index()?.0)? + symbol.address() as usize)
        };
        for (index, start) in &starts {
            for (offset, entry) in
                file.section_by_index(object::SectionIndex(*index))?.relocations()
            {
                let (
                    RelocationFlags::Elf { r_type: elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 },
                    RelocationTarget::Symbol(symbol),
                ) = (entry.flags(), entry.target())
                else {
                    return Err("a relocation is not relative to the instruction pointer".into());
                };
                let target =
                    offset_of(file.symbol_by_index(symbol)?).ok_or("a symbol is undefined")?;
                let at = start + offset as usize;
                let distance = i32::try_from(target as i64 + entry.addend() - at as i64)?;
                let field = bytes.get_mut(at..at + 4).ok_or("a relocation is out of range")?;
                field.copy_from_slice(&distance.to_le_bytes());
            }
        }
        let named = |symbol: object::Symbol| Some((symbol.name().ok()?.into(), offset_of(symbol)?));
        let symbols = file.symbols().filter_map(named).collect();
        Ok(Self { pages: Pages::new(&bytes, &parts)?, symbols })
    }

    /// What calls a symbol with [`padded`] words as its arguments, and gives `rax`.
    pub fn caller(&self, symbol: &str) -> Option<impl Fn(&[u64]) -> u64> {
        let offset = *self.symbols.get(symbol)?;
        Some(move |words: &[u64]| self.pages.call::<0>(offset, words, 1))
    }

    /// Calls a symbol with these words as its arguments, and gives `rax`.
    /// `None` if there is no such symbol.
    pub fn call_with_words(&self, symbol: &str, arguments: &[u64]) -> Option<u64> {
        Some(self.caller(symbol)?(&padded(arguments)))
    }

    /// Calls the code of a function that [`is_callable`], as the interpreter would call its source.
    pub fn call(&self, symbol: &str, function: &Function, inputs: &[Input]) -> Option<Outcome> {
        let parameters = function.parameters();
        let mut references = vec![Vec::new(); inputs.len()];
        for (index, input) in inputs.iter().enumerate() {
            if let (Input::Bytes(bytes), true) = (input, parameters[index].role.is_reference()) {
                references[index].clone_from(bytes);
            }
        }
        let addresses: Vec<u64> =
            references.iter_mut().map(|bytes| bytes.as_mut_ptr() as u64).collect();
        let word = |(index, input): (usize, &Input)| match input {
            Input::SameAs(other) => addresses[*other],
            _ if parameters[index].role.is_reference() => addresses[index],
            Input::Bytes(bytes) => word_of(bytes),
            Input::Int(number) => number & u64::MAX,
        };
        let words: Vec<u64> = inputs.iter().enumerate().map(word).collect();
        let returned = self.call_with_words(symbol, &words)?.to_le_bytes();
        for (index, input) in inputs.iter().enumerate() {
            if let Input::SameAs(other) = input {
                references[index] = references[*other].clone();
            }
        }
        let size = function.result.and_then(|result| function.variable(result).ty.size());
        let result = size.map(|size| Output::Bytes(returned[..size as usize].to_vec()));
        Some(Outcome { references, result })
    }
}

/// The register that holds a scalar.
pub(crate) fn word_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, low| high << 8 | u64::from(*low))
}

/// Whether C could call a function: each argument, and the result, fits a general register.
pub fn is_callable(function: &Function) -> bool {
    let is_scalar =
        |ty: &Type| matches!(ty.bare(), Type::Bool | Type::Usize | Type::Word { bits: ..=64, .. });
    function.parameters().iter().all(|p| p.role.is_reference() || is_scalar(&p.ty))
        && function.result.is_none_or(|result| is_scalar(&function.variable(result).ty))
}
