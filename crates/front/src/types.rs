//! Types as the elaborator sees them, their layout, and their core form.

use crate::failure::{Res, error, refuse};
use cycloid_ir::{self as ir, Expr, Span, Width};
use dashu_int::IBig;
use std::fmt::{Display, Formatter};
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

/// The most bytes that a type of fixed size may have.
pub const MAX_SIZE: u64 = 1 << 24;
const MAX_PARTS: u64 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Word {
        bits: u32,
        signed: bool,
    },
    Usize,
    Int,
    /// Of a field, or of the integers modulo an odd number; or a vector of such.
    Element(Arc<ir::FieldType>),
    Vector(Rc<Ty>, u32),
    Array(Rc<Ty>, Length),
    Tuple(Rc<[Ty]>),
    Struct(Rc<Struct>),
    /// Only in the types of places; those of values have no labels.
    Public(Rc<Ty>),
    /// Of an expression that jumps away.
    Never,
    /// Still to be inferred. Until then it is laid out as a `usize`.
    Variable(usize),
    /// In an expectation, anything.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    RunTime(Rc<Count>),
    /// In an expectation, any length.
    Any,
}

#[derive(Debug)]
pub struct Count {
    /// An integer.
    pub value: Expr,
    pub text: String,
}

/// What a generic or `const` parameter stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Generic {
    Type(Ty),
    /// An integer, or bits read as an unsigned number.
    Constant(Ty, IBig),
}

/// One instance of a struct.
#[derive(Debug)]
pub struct Struct {
    /// Tells instances apart.
    pub serial: usize,
    /// The name in its declaration.
    pub declared: Span,
    pub generics: Vec<Generic>,
    pub fields: Vec<Field>,
    pub has_invariant: bool,
    pub parts: u64,
    pub core: Arc<ir::Struct>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: Ty,
}

macro_rules! identified_by {
    ($type:ty, $field:ident) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.$field == other.$field
            }
        }
        impl Eq for $type {}
        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.$field.hash(state);
            }
        }
    };
}
identified_by!(Struct, serial);
identified_by!(Count, text);

/// C's layout: the fields, the size and the alignment.
pub fn lay_out(members: impl Iterator<Item = (String, Ty)>) -> (Vec<Field>, u64, u64) {
    let (mut size, mut align) = (0u64, 1);
    let fields = members.map(|(name, ty)| {
        let offset = size.next_multiple_of(ty.align());
        (size, align) = (offset + ty.size().unwrap_or(0), align.max(ty.align()));
        Field { name, offset, ty }
    });
    (fields.collect(), size.next_multiple_of(align), align)
}

fn lay_out_tuple(parts: &[Ty]) -> (Vec<Field>, u64, u64) {
    lay_out(parts.iter().enumerate().map(|(index, ty)| (index.to_string(), ty.clone())))
}

/// The core form of an anonymous struct with this layout.
pub fn lower_layout(fields: &[Field], size: u64, align: u64) -> ir::Struct {
    let lower = |f: &Field| ir::Field { name: f.name.clone(), offset: f.offset, ty: f.ty.lower() };
    let (name, docs, invariants) = Default::default();
    let fields = fields.iter().map(lower).collect();
    ir::Struct { name, docs, opaque: false, fields, size, align, invariants }
}

impl Ty {
    pub const U8: Ty = Ty::unsigned(8);

    pub const fn unsigned(bits: u32) -> Ty {
        Ty::Word { bits, signed: false }
    }

    pub fn unit() -> Ty {
        Ty::Tuple(Rc::new([]))
    }

    pub fn array(element: Ty, count: u64) -> Ty {
        Ty::Array(Rc::new(element), Length::Fixed(count))
    }

    pub fn vector(lane: Ty, count: u32) -> Ty {
        match lane {
            Ty::Element(field) => Ty::Element(Arc::new(field.with_lanes(Some(count)))),
            word => Ty::Vector(Rc::new(word), count),
        }
    }

    pub fn any_array(element: Ty) -> Ty {
        Ty::Array(Rc::new(element), Length::Any)
    }

    /// `bool`, `u32`, `i16x8` and the like.
    pub fn primitive(name: &str) -> Option<Ty> {
        if let Some((lane, count)) = name.split_once('x') {
            let lane = Ty::primitive(lane).filter(|lane| matches!(lane, Ty::Word { .. }))?;
            let count = count.parse().ok().filter(|n| (1..=1024).contains(n))?;
            return Some(Ty::Vector(Rc::new(lane), count));
        }
        match (name, name.split_at_checked(1)?) {
            ("bool", _) => Some(Ty::Bool),
            ("usize", _) => Some(Ty::Usize),
            ("int", _) => Some(Ty::Int),
            (_, (sign @ ("u" | "i"), bits @ ("8" | "16" | "32" | "64" | "128"))) => {
                Some(Ty::Word { bits: bits.parse().ok()?, signed: sign == "i" })
            }
            _ => None,
        }
    }

    pub fn bare(&self) -> &Ty {
        if let Ty::Public(inner) = self { inner.bare() } else { self }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Ty::Tuple(parts) if parts.is_empty())
    }

    /// Whether this is a word or a `usize`.
    pub fn is_word(&self) -> bool {
        matches!(self, Ty::Word { .. } | Ty::Usize)
    }

    pub fn is_integer(&self) -> bool {
        self.is_word() || *self == Ty::Int
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.lane(), Ty::Word { signed: true, .. })
    }

    /// What a vector or an array is made of in the end, or else the type itself.
    pub fn lane(&self) -> &Ty {
        match self {
            Ty::Vector(inner, _) | Ty::Array(inner, _) | Ty::Public(inner) => inner.lane(),
            other => other,
        }
    }

    /// The element and the length of an array or a vector.
    pub fn sequence(&self) -> Option<(&Ty, Length)> {
        match self.bare() {
            Ty::Array(element, length) => Some((element, length.clone())),
            Ty::Vector(lane, count) => Some((lane, Length::Fixed((*count).into()))),
            _ => None,
        }
    }

    pub fn fields(&self) -> Option<Vec<Field>> {
        match self.bare() {
            Ty::Struct(layout) => Some(layout.fields.clone()),
            Ty::Tuple(parts) => Some(lay_out_tuple(parts).0),
            _ => None,
        }
    }

    /// The least and the greatest value of a word.
    pub fn limits(&self) -> (IBig, IBig) {
        let top = IBig::ONE << (self.bits() - u32::from(self.is_signed())) as usize;
        (if self.is_signed() { -&top } else { IBig::ZERO }, top - IBig::ONE)
    }

    /// In bytes, unless it holds an `int` or has a run-time length.
    pub fn size(&self) -> Option<u64> {
        match self {
            Ty::Bool => Some(1),
            Ty::Word { bits, .. } => Some(u64::from(bits / 8)),
            Ty::Usize | Ty::Variable(_) | Ty::Any => Some(8),
            Ty::Element(field) => Some(8 * u64::from(field.words())),
            Ty::Never => Some(0),
            Ty::Int | Ty::Array(_, Length::RunTime(_) | Length::Any) => None,
            Ty::Vector(lane, count) => Some(lane.size()? * u64::from(*count)),
            Ty::Array(element, Length::Fixed(count)) => {
                Some(element.size()?.saturating_mul(*count))
            }
            Ty::Tuple(parts) => {
                let end = |at: u64, ty: &Ty| Some(at.next_multiple_of(ty.align()) + ty.size()?);
                Some(parts.iter().try_fold(0, end)?.next_multiple_of(self.align()))
            }
            Ty::Struct(layout) => Some(layout.core.size),
            Ty::Public(inner) => inner.size(),
        }
    }

    pub fn align(&self) -> u64 {
        match self.lane() {
            Ty::Tuple(parts) => parts.iter().map(Ty::align).max().unwrap_or(1),
            Ty::Struct(layout) => layout.core.align,
            Ty::Element(_) => 8,
            scalar => scalar.size().unwrap_or(1).max(1),
        }
    }

    /// The width of its bytes in memory.
    pub fn bits(&self) -> u32 {
        self.size().map_or(0, |size| size.min(16 * MAX_SIZE) as u32 * 8)
    }

    /// The width of its values, which for a `bool` is one bit.
    pub fn width(&self) -> Width {
        match self.bare() {
            Ty::Bool => Width::Bits(1),
            Ty::Int => Width::Int,
            other => Width::Bits(other.bits()),
        }
    }

    fn inner(&self) -> &[Ty] {
        match self {
            Ty::Vector(inner, _) | Ty::Array(inner, _) | Ty::Public(inner) => {
                std::slice::from_ref(inner)
            }
            Ty::Tuple(parts) => parts,
            _ => &[],
        }
    }

    /// Whether it or any type inside it passes the test. It does not look into structs.
    pub fn contains(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.inner().iter().any(|inner| inner.contains(test))
    }

    /// The same type, with a change to each that is directly inside it.
    pub fn map(&self, change: &mut impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            Ty::Vector(lane, count) => Ty::vector(change(lane), *count),
            Ty::Array(element, length) => Ty::Array(Rc::new(change(element)), length.clone()),
            Ty::Public(inner) => Ty::Public(Rc::new(change(inner))),
            Ty::Tuple(parts) => Ty::Tuple(parts.iter().map(change).collect()),
            other => other.clone(),
        }
    }

    pub fn unlabelled(&self) -> Ty {
        self.bare().map(&mut Ty::unlabelled)
    }

    /// What to expect of an argument for a parameter of this type.
    pub fn expectation(&self) -> Ty {
        match self.bare().map(&mut Ty::expectation) {
            Ty::Array(element, Length::RunTime(_)) => Ty::Array(element, Length::Any),
            other => other,
        }
    }

    pub fn has_label(&self) -> bool {
        self.contains(&|ty| matches!(ty, Ty::Public(_)))
    }

    /// This type, as a part of `whole`: `public` if that is.
    pub fn inside(&self, whole: &Ty) -> Ty {
        match (self, whole) {
            (Ty::Public(_), _) => self.clone(),
            (_, Ty::Public(_)) => Ty::Public(Rc::new(self.clone())),
            _ => self.clone(),
        }
    }

    /// Whether nothing in it is still to be inferred, or known only at run time.
    pub fn is_complete(&self) -> bool {
        !self.contains(&|ty| matches!(ty, Ty::Variable(_))) && !self.is_vague()
    }

    pub fn is_vague(&self) -> bool {
        self.contains(&|ty| matches!(ty, Ty::Any | Ty::Array(_, Length::Any | Length::RunTime(_))))
    }

    pub fn has_elements(&self) -> bool {
        self.lower().has_elements()
    }

    pub fn has_invariant(&self) -> bool {
        self.contains(&|ty| matches!(ty, Ty::Struct(layout) if layout.has_invariant))
    }

    /// How many types it takes to spell this one out. Inner ones count for more.
    pub fn parts(&self) -> u64 {
        match self {
            Ty::Struct(layout) => layout.parts,
            other => other.inner().iter().fold(1, |sum, inner| sum + inner.parts() * 9 / 8),
        }
    }

    /// The type itself, if it is within the limits.
    pub fn bounded(self, span: Span) -> Res<Ty> {
        if self.parts() > MAX_PARTS {
            return refuse("this type has too many parts, or nests too deeply", span);
        }
        let too_long = matches!(self, Ty::Array(_, Length::Fixed(count)) if count > MAX_SIZE);
        if too_long || self.size().is_some_and(|size| size > MAX_SIZE) {
            return error(format!("`{self}` is too large"), span, "the limit is 16 MiB").fail();
        }
        Ok(self)
    }

    /// The bits of its bytes that carry its value: not padding, nor most of a `bool`.
    pub fn significant_bits(&self) -> Vec<u8> {
        let size = self.size().unwrap_or(0) as usize;
        match (self.bare(), self.fields()) {
            (Ty::Bool, _) => vec![1],
            (Ty::Array(element, Length::Fixed(n)), _) => {
                element.significant_bits().repeat(*n as usize)
            }
            (_, Some(fields)) => {
                let mut mask = Vec::new();
                for field in fields {
                    mask.resize(field.offset as usize, 0);
                    mask.extend(field.ty.significant_bits());
                }
                mask.resize(size, 0);
                mask
            }
            _ => vec![0xff; size],
        }
    }

    pub fn lower(&self) -> ir::Type {
        let shared = |ty: &Ty| Arc::new(ty.lower());
        match self {
            Ty::Bool => ir::Type::Bool,
            Ty::Word { bits, signed } => ir::Type::Word { bits: *bits, signed: *signed },
            Ty::Usize | Ty::Variable(_) | Ty::Any => ir::Type::Usize,
            Ty::Int => ir::Type::Int,
            Ty::Element(field) => ir::Type::Field(field.clone()),
            Ty::Vector(lane, lanes) => ir::Type::Vector { lane: shared(lane), lanes: *lanes },
            Ty::Array(element, length) => {
                let length = match length {
                    Length::Fixed(count) => ir::Length::Fixed(*count),
                    Length::Any => ir::Length::Fixed(0),
                    Length::RunTime(count) => ir::Length::RunTime {
                        count: Arc::new(count.value.clone()),
                        text: count.text.clone(),
                    },
                };
                ir::Type::Array { element: shared(element), length }
            }
            Ty::Tuple(_) | Ty::Never => {
                let (fields, size, align) = lay_out_tuple(self.inner());
                ir::Type::Struct(Arc::new(lower_layout(&fields, size, align)))
            }
            Ty::Struct(layout) => ir::Type::Struct(layout.core.clone()),
            Ty::Public(inner) => ir::Type::Public(shared(inner)),
        }
    }
}

pub fn commas(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> std::fmt::Result {
        match self {
            Ty::Variable(_) | Ty::Any => write!(f, "_"),
            Ty::Never => write!(f, "!"),
            Ty::Vector(lane, count) if !lane.is_word() => write!(f, "vec<{lane}, {count}>"),
            Ty::Array(element, length) => write!(f, "[{element}; {length}]"),
            Ty::Tuple(parts) => write!(f, "({})", commas(parts.iter())),
            other => other.lower().fmt(f),
        }
    }
}

impl Display for Length {
    fn fmt(&self, f: &mut Formatter<'_>) -> std::fmt::Result {
        match self {
            Length::Fixed(count) => write!(f, "{count}"),
            Length::RunTime(count) => write!(f, "{}", count.text),
            Length::Any => write!(f, "_"),
        }
    }
}

impl Display for Generic {
    fn fmt(&self, f: &mut Formatter<'_>) -> std::fmt::Result {
        match self {
            Generic::Type(ty) => ty.fmt(f),
            Generic::Constant(Ty::Int, number) => number.fmt(f),
            Generic::Constant(ty, bits) => {
                let bytes = crate::make::to_bytes(bits, ty.size().unwrap_or(0));
                f.write_str(&ir::interp::format_value(&ty.lower(), &bytes))
            }
        }
    }
}
