//! The types of variables: their layout, and which of their bytes are public.

use crate::{Expr, FieldType};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Type {
    /// One byte in memory, of which only the lowest bit is read.
    Bool,
    Word {
        bits: u32,
        signed: bool,
    },
    /// 64 bits, always public.
    Usize,
    /// Unbounded. It has no layout, so it is only ever the whole type of a variable.
    Int,
    Field(Arc<FieldType>),
    Vector {
        lane: Arc<Type>,
        lanes: u32,
    },
    Array {
        element: Arc<Type>,
        length: Length,
    },
    /// Tuples too.
    Struct(Arc<Struct>),
    Public(Arc<Type>),
}

#[derive(Clone, Debug)]
pub enum Length {
    Fixed(u64),
    /// In a parameter's type, `count` is an integer expression over the by-value parameters.
    RunTime {
        count: Arc<Expr>,
        text: String,
    },
}

#[derive(Clone, Debug)]
pub struct Struct {
    /// Empty for a tuple.
    pub name: String,
    pub docs: Vec<String>,
    pub opaque: bool,
    pub fields: Vec<Field>,
    pub size: u64,
    pub align: u64,
    /// The source text of its invariants, for the header.
    pub invariants: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: Type,
}

impl Type {
    /// The type under any `public` labels.
    pub fn bare(&self) -> &Type {
        match self {
            Type::Public(inner) => inner.bare(),
            other => other,
        }
    }

    /// The size in bytes, unless this is `int` or has a run-time length.
    pub fn size(&self) -> Option<u64> {
        match self {
            Type::Bool => Some(1),
            Type::Word { bits, .. } => Some(u64::from(bits / 8)),
            Type::Usize => Some(8),
            Type::Field(field) => Some(8 * u64::from(field.words())),
            Type::Int | Type::Array { length: Length::RunTime { .. }, .. } => None,
            Type::Vector { lane, lanes } => Some(lane.size()? * u64::from(*lanes)),
            Type::Array { element, length: Length::Fixed(n) } => element.size()?.checked_mul(*n),
            Type::Struct(layout) => Some(layout.size),
            Type::Public(inner) => inner.size(),
        }
    }

    /// A vector is aligned as its lanes are.
    pub fn align(&self) -> u64 {
        match self {
            Type::Vector { lane: inner, .. }
            | Type::Array { element: inner, .. }
            | Type::Public(inner) => inner.align(),
            Type::Struct(layout) => layout.align,
            Type::Field(_) => 8,
            scalar => scalar.size().unwrap_or(1),
        }
    }

    /// Whether the type labels every byte of its values public, padding aside.
    pub fn is_public(&self) -> bool {
        match self {
            Type::Usize | Type::Public(_) => true,
            Type::Array { element, .. } => element.is_public(),
            Type::Struct(layout) => layout.fields.iter().all(|field| field.ty.is_public()),
            _ => false,
        }
    }

    /// Whether the type labels any byte of its values public.
    pub fn has_public_part(&self) -> bool {
        match self {
            Type::Array { element, .. } => element.has_public_part(),
            Type::Struct(layout) => layout.fields.iter().any(|field| field.ty.has_public_part()),
            other => other.is_public(),
        }
    }

    /// Whether its values hold elements of a field.
    pub fn has_elements(&self) -> bool {
        match self.bare() {
            Type::Array { element, .. } => element.has_elements(),
            Type::Struct(layout) => layout.fields.iter().any(|field| field.ty.has_elements()),
            other => matches!(other, Type::Field(_)),
        }
    }

    /// The bytes that the type labels public, in order. Empty if it has no fixed size.
    pub fn public_ranges(&self) -> Vec<Range<u64>> {
        let shifted = |ty: &Type, by: u64| {
            ty.public_ranges().into_iter().map(move |range| range.start + by..range.end + by)
        };
        match (self, self.size()) {
            (Type::Struct(layout), _) => {
                layout.fields.iter().flat_map(|field| shifted(&field.ty, field.offset)).collect()
            }
            (_, Some(size @ 1..)) if self.is_public() => std::iter::once(0..size).collect(),
            (Type::Array { element, length: Length::Fixed(n) }, Some(size @ 1..))
                if element.has_public_part() =>
            {
                (0..*n).flat_map(|index| shifted(element, index * (size / n))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The bytes of each array or vector in this type that lies in no other.
    pub fn outermost_arrays(&self) -> Vec<Range<u64>> {
        match self.bare() {
            Type::Array { .. } | Type::Vector { .. } => {
                self.size().map(|size| 0..size).into_iter().collect()
            }
            Type::Struct(layout) => (layout.fields.iter())
                .flat_map(|field| {
                    let arrays = field.ty.outermost_arrays().into_iter();
                    arrays.map(|range| range.start + field.offset..range.end + field.offset)
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// In source syntax.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => write!(f, "bool"),
            Type::Word { bits, signed } => write!(f, "{}{bits}", if *signed { 'i' } else { 'u' }),
            Type::Usize => write!(f, "usize"),
            Type::Int => write!(f, "int"),
            Type::Field(field) => write!(f, "{field}"),
            Type::Vector { lane, lanes } => write!(f, "{lane}x{lanes}"),
            Type::Array { element, length: Length::Fixed(n) } => write!(f, "[{element}; {n}]"),
            Type::Array { element, length: Length::RunTime { text, .. } } => {
                write!(f, "[{element}; {text}]")
            }
            Type::Struct(layout) if layout.name.is_empty() => {
                let fields = layout.fields.iter().map(|field| field.ty.to_string());
                write!(f, "({})", Vec::from_iter(fields).join(", "))
            }
            Type::Struct(layout) => write!(f, "{}", layout.name),
            Type::Public(inner) => write!(f, "public {inner}"),
        }
    }
}
