//! The types and variables of generated programs.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    pub bits: u32,
    pub signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Word(Word),
    Vector(Word, usize),
    Array(Word, usize),
    /// An array of the run-time length `n`.
    Buffer(Word),
}

#[derive(Clone)]
pub struct Structure {
    pub name: String,
    pub fields: Vec<Type>,
}

/// A variable, a view, or a field of a structure.
#[derive(Clone)]
pub struct Variable {
    pub place: String,
    /// Places with different roots never overlap.
    pub root: String,
    pub ty: Type,
    pub public: bool,
    pub mutable: bool,
}

impl Word {
    pub const fn unsigned(bits: u32) -> Self {
        Word { bits, signed: false }
    }
}

impl Type {
    pub fn bytes(self) -> Option<usize> {
        match self {
            Type::Bool => Some(1),
            Type::Word(word) => Some(word.bits as usize / 8),
            Type::Vector(word, count) | Type::Array(word, count) => {
                Some(word.bits as usize / 8 * count)
            }
            Type::Buffer(_) => None,
        }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Type::Bool | Type::Word(_))
    }
}

impl Variable {
    pub fn new(name: &str, ty: Type, public: bool, mutable: bool) -> Self {
        Variable { place: name.into(), root: name.into(), ty, public, mutable }
    }
}

impl Structure {
    /// The fields of a variable of this type.
    pub fn places(&self, name: &str, mutable: bool) -> Vec<Variable> {
        let field = |(index, ty): (usize, &Type)| Variable {
            place: format!("{name}.m{index}"),
            ..Variable::new(name, *ty, false, mutable)
        };
        self.fields.iter().enumerate().map(field).collect()
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => write!(f, "bool"),
            Type::Word(word) => write!(f, "{word}"),
            Type::Vector(lane, lanes) => write!(f, "{lane}x{lanes}"),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Buffer(element) => write!(f, "[{element}; n]"),
        }
    }
}
