//! What expressions elaborate to, and moving those between expressions and memory.

use super::Builder;
use crate::failure::{Res, error};
use crate::inspect::{is_larger_than, reads, written};
use crate::make;
use crate::types::{Count, Length, Ty};
use cycloid_ir::*;
use dashu_int::IBig;
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::rc::Rc;

/// What placeholders load. No pass that makes one is kept.
pub const PLACEHOLDER: VariableId = VariableId(u32::MAX);
/// A larger expression gets a variable rather than being written twice.
const MAX_REPEATED_NODES: usize = 40;

#[derive(Clone)]
pub struct Value {
    pub ty: Ty,
    pub form: Form,
    pub span: Span,
    /// If it is a reference, whether it is a mutable one.
    pub borrow: Option<bool>,
}

#[derive(Clone)]
pub enum Form {
    /// As wide as [`Ty::width`] says.
    Bits(Expr),
    Place(Location),
    Tuple(Vec<Value>),
    /// Arrays of run-time length with bitwise operators between them, which only `=` can use.
    Combined(Location, Vec<(BinaryOp, Location)>),
    /// It has no bytes.
    Nothing,
}

#[derive(Clone)]
pub struct Location {
    pub root: Root,
    pub offset: Expr,
    pub array: Option<Range<u64>>,
    /// With its labels.
    pub ty: Ty,
    pub is_mutable: bool,
    /// Whether the root has a fixed size.
    pub is_bounded: bool,
    /// Whether it is the whole of a temporary that nothing else knows.
    pub is_fresh: bool,
}

impl Value {
    pub fn new(ty: Ty, form: Form, span: Span) -> Self {
        Self { ty, form, span, borrow: None }
    }

    pub fn of(ty: Ty, bits: Expr) -> Self {
        let span = bits.span;
        Self::new(ty, Form::Bits(bits), span)
    }

    pub fn at(location: Location, span: Span) -> Self {
        Self::new(location.ty.unlabelled(), Form::Place(location), span)
    }

    pub fn unit(span: Span) -> Self {
        Self::new(Ty::unit(), Form::Nothing, span)
    }

    pub fn never(span: Span) -> Self {
        Self::new(Ty::Never, Form::Nothing, span)
    }

    pub fn tuple(parts: Vec<Value>, span: Span) -> Self {
        Self::new(
            Ty::Tuple(parts.iter().map(|part| part.ty.clone()).collect()),
            Form::Tuple(parts),
            span,
        )
    }

    pub fn literal(ty: &Ty, bits: &IBig, span: Span) -> Self {
        match ty.width() {
            Width::Bits(0) => Self::new(ty.clone(), Form::Nothing, span),
            width => Self::of(ty.clone(), make::literal(bits.clone(), width, span)),
        }
    }

    /// From the bytes that hold it in memory.
    pub fn from_bytes(ty: Ty, bytes: Expr) -> Self {
        let bits = if ty == Ty::Bool { make::slice(bytes, 0, 1) } else { bytes };
        Self::of(ty, bits)
    }

    pub fn placeholder(ty: Ty, span: Span) -> Self {
        let location = Location::whole(Root::Variable(PLACEHOLDER), ty, span);
        Self::at(Location { is_mutable: true, ..location }, span)
    }

    pub fn borrowed(self, mutable: bool) -> Self {
        Self { borrow: Some(mutable), ..self }
    }

    pub fn as_literal(&self) -> Option<&IBig> {
        if let Form::Bits(bits) = &self.form { make::value_of(bits) } else { None }
    }

    fn is_held_by_address(&self) -> bool {
        self.borrow.is_some() || matches!(self.ty, Ty::Array(..) if self.ty.size().is_none())
    }

    /// Whether it would change if a variable that passes the test did.
    pub fn depends_on(&self, test: &impl Fn(VariableId) -> bool) -> bool {
        match &self.form {
            Form::Bits(bits) => reads(bits, test),
            Form::Place(location) => {
                let is_read = matches!(location.root, Root::Variable(id) if test(id));
                location.moves_with(test) || (is_read && !self.is_held_by_address())
            }
            Form::Tuple(parts) => parts.iter().any(|part| part.depends_on(test)),
            Form::Combined(first, rest) => {
                first.moves_with(test) || rest.iter().any(|(_, other)| other.moves_with(test))
            }
            Form::Nothing => false,
        }
    }
}

impl Location {
    pub fn whole(root: Root, ty: Ty, span: Span) -> Self {
        let (offset, is_bounded) = (make::word(0, span), ty.size().is_some());
        let array = ty.sequence().and(ty.size()).map(|size| 0..size);
        Self { root, offset, array, ty, is_mutable: false, is_bounded, is_fresh: false }
    }

    /// What lies `offset` bytes in.
    pub fn part(&self, offset: Expr, ty: &Ty) -> Self {
        let offset = make::scalar(BinaryOp::Add, self.offset.clone(), offset);
        let own = make::small_value(&offset).zip(ty.sequence().and(ty.size()));
        let own =
            own.filter(|_| self.is_bounded).map(|(start, size)| start..start.saturating_add(size));
        let (array, ty) = (self.array.clone().or(own), ty.inside(&self.ty));
        Self { offset, array, ty, is_fresh: false, ..self.clone() }
    }

    pub fn place(&self, span: Span) -> Place {
        let (root, offset, array) = (self.root, self.offset.clone(), self.array.clone());
        Place { root, offset, array, ty: self.ty.lower(), span }
    }

    pub fn load(&self, span: Span) -> Expr {
        let width =
            if *self.ty.bare() == Ty::Int { Width::Int } else { Width::Bits(self.ty.bits()) };
        Expr { kind: ExprKind::Load(Box::new(self.place(span))), width, span }
    }

    pub fn variable(&self) -> VariableId {
        if let Root::Variable(id) | Root::Old(id) = self.root { id } else { PLACEHOLDER }
    }

    fn moves_with(&self, test: &impl Fn(VariableId) -> bool) -> bool {
        let counts =
            |ty: &Ty| matches!(ty, Ty::Array(_, Length::RunTime(n)) if reads(&n.value, test));
        reads(&self.offset, test) || self.ty.contains(&counts)
    }
}

impl Builder<'_, '_> {
    pub(super) fn variable(&mut self, name: &str, ty: &Ty, role: Role, span: Span) -> Location {
        let id = VariableId(self.variables.len() as u32);
        let placement = Placement::Free;
        self.variables.push(Variable { name: name.into(), ty: ty.lower(), role, placement, span });
        Location::whole(Root::Variable(id), ty.clone(), span)
    }

    /// Refuses a type that no variable can have.
    pub(super) fn storable(&self, ty: &Ty, span: Span) -> Res<()> {
        if ty.size().is_some() || *ty.bare() == Ty::Int {
            Ok(())
        } else if ty.contains(&|inner| *inner == Ty::Int) {
            error(format!("`{ty}` has no layout in memory"), span, "it holds an `int`")
                .note(
                    "an `int` is unbounded, so it cannot be part of an array, a tuple or a struct",
                )
                .fail()
        } else {
            error(
                "an array of run-time length cannot be copied here",
                span,
                format!("this is `{ty}`"),
            )
            .note("local arrays have constant lengths, so that the stack has a known bound")
            .help("take a view with `&`, or assign it to part of another array")
            .fail()
        }
    }

    pub(super) fn declare(&mut self, name: &str, ty: &Ty, span: Span) -> Res<Location> {
        let ty = self.resolve(ty);
        self.storable(&ty, span)?;
        let location = self.variable(name, &ty, Role::Value, span);
        self.emit(StmtKind::Declare(location.variable()), span);
        Ok(location)
    }

    pub(super) fn temporary(&mut self, ty: &Ty, span: Span) -> Res<Location> {
        Ok(Location { is_fresh: true, ..self.declare("", ty, span)? })
    }

    /// The value as an expression. It must have some bits.
    pub(super) fn bits(&mut self, value: Value) -> Res<Expr> {
        let Value { ty, form, span, .. } = value;
        self.storable(&ty, span)?;
        match form {
            Form::Bits(bits) => Ok(bits),
            Form::Place(location) if ty.size() != Some(0) => {
                let bytes = self.load(&location, span);
                Ok(if ty == Ty::Bool { make::slice(bytes, 0, 1) } else { bytes })
            }
            Form::Tuple(parts) if ty.size() != Some(0) => self.pack(&ty, parts, span),
            _ => error(format!("expected a value, found `{ty}`"), span, "this is empty").fail(),
        }
    }

    /// The bytes that hold the value in memory, or an integer.
    pub(super) fn bytes(&mut self, value: Value) -> Res<Expr> {
        if value.borrow == Some(true) {
            return error("a `&mut` view cannot be stored", value.span, "this would copy it")
                .fail();
        }
        let bits = self.bits(value)?;
        Ok(if bits.bits() == 1 { make::resize(bits, 8, false) } else { bits })
    }

    fn load(&self, location: &Location, span: Span) -> Expr {
        if let (Root::Constant(id), Some(at)) = (location.root, make::small_value(&location.offset))
            && let Some(rest) = self.world.program.constant(id).bytes.get(at as usize..)
            && let Some(bytes) = rest.get(..location.ty.bits() as usize / 8)
        {
            return make::from_bytes(bytes, span);
        }
        location.load(span)
    }

    /// The bytes of a struct or a tuple, with zeros for padding.
    pub(super) fn pack(&mut self, ty: &Ty, parts: Vec<Value>, span: Span) -> Res<Expr> {
        let (mut pieces, mut end) = (Vec::new(), 0);
        let padding = |bits: u32| (bits > 0).then(|| make::literal(0, Width::Bits(bits), span));
        for (field, part) in ty.fields().unwrap_or_default().iter().zip(parts) {
            if field.ty.bits() > 0 {
                pieces.extend(padding(field.offset as u32 * 8 - end));
                pieces.push(self.bytes(part)?);
                end = field.offset as u32 * 8 + field.ty.bits();
            }
        }
        pieces.extend(padding(ty.bits() - end));
        Ok(make::join(pieces, span))
    }

    /// Somewhere that holds the value: where it is already, a table, or a new temporary.
    pub(super) fn locate(&mut self, value: Value) -> Res<Location> {
        let span = value.span;
        match (&value.form, value.as_literal(), value.ty.size()) {
            (Form::Place(location), ..) => {
                Ok(Location { ty: self.resolve(&location.ty), ..location.clone() })
            }
            (_, Some(bits), Some(size)) => {
                let table = self.world.table("literal", &value.ty, make::to_bytes(bits, size));
                Ok(Location::whole(Root::Constant(table), value.ty, span))
            }
            _ => self.copy_of(value),
        }
    }

    pub(super) fn copy_of(&mut self, value: Value) -> Res<Location> {
        let location = self.temporary(&value.ty, value.span)?;
        self.store(&location, value.span, value)?;
        Ok(location)
    }

    pub(super) fn store(&mut self, target: &Location, span: Span, value: Value) -> Res<()> {
        if value.ty == Ty::Never {
            return Ok(());
        }
        let value = self.coerce(value, &target.ty)?;
        let target = Location { ty: target.ty.with_lengths_of(&value.ty), ..target.clone() };
        match value.ty.size() {
            None if matches!(value.ty, Ty::Array(..)) => self.assign_arrays(target, value, span)?,
            Some(0) => {}
            _ if self.redirect_call(&target, &value, span) => {}
            _ => {
                let bytes = self.bytes(value)?;
                self.emit(StmtKind::Store(target.place(span), bytes), span);
            }
        }
        Ok(())
    }

    /// If the value is the result of the call just made, makes that store to the target instead.
    fn redirect_call(&mut self, target: &Location, value: &Value, span: Span) -> bool {
        let Form::Place(source @ Location { is_fresh: true, .. }) = &value.form else {
            return false;
        };
        let [.., declare, Stmt { kind: StmtKind::Call(call), .. }] = &mut self.block[..] else {
            return false;
        };
        if !matches!(declare.kind, StmtKind::Declare(id) if id == source.variable()) {
            return false;
        }
        let Some(result) = call.result.as_mut().filter(|place| place.root == source.root) else {
            return false;
        };
        *result = target.place(span);
        self.block.remove(self.block.len() - 2);
        true
    }

    /// The same word or truth value, cheap enough to write more than once.
    pub(super) fn share(&mut self, ty: &Ty, bits: Expr) -> Res<Expr> {
        if is_larger_than(&bits, MAX_REPEATED_NODES) { self.spill(ty, bits) } else { Ok(bits) }
    }

    /// As [`Self::share`], and no later assignment changes it.
    pub(super) fn hold(&mut self, ty: &Ty, bits: Expr) -> Res<Expr> {
        let may_change = reads(&bits, &|id| self.changing.contains(&id));
        if may_change { self.spill(ty, bits) } else { self.share(ty, bits) }
    }

    fn spill(&mut self, ty: &Ty, bits: Expr) -> Res<Expr> {
        let span = bits.span;
        let location = self.copy_of(Value::of(ty.clone(), bits))?;
        self.bits(Value::at(location, span))
    }

    /// The same bytes, whatever is assigned later.
    pub(super) fn pin(&mut self, location: Location) -> Res<Location> {
        let ty = self.pin_lengths(&location.ty)?;
        let offset = self.hold(&Ty::Usize, location.offset)?;
        Ok(Location { offset, ty, is_fresh: false, ..location })
    }

    fn pin_lengths(&mut self, ty: &Ty) -> Res<Ty> {
        Ok(match ty {
            Ty::Public(inner) => Ty::Public(Rc::new(self.pin_lengths(inner)?)),
            Ty::Array(element, Length::RunTime(count))
                if reads(&count.value, &|id| self.changing.contains(&id)) =>
            {
                let value =
                    make::to_integer(self.hold(&Ty::Usize, make::narrow(&count.value))?, false);
                let count = Count { value, text: count.text.clone() };
                Ty::Array(Rc::new(self.pin_lengths(element)?), Length::RunTime(Rc::new(count)))
            }
            Ty::Array(element, length) => {
                Ty::Array(Rc::new(self.pin_lengths(element)?), length.clone())
            }
            other => other.clone(),
        })
    }

    /// The value as it is now, whatever is assigned later to the variables that pass the test.
    fn save(&mut self, value: Value, test: &impl Fn(VariableId) -> bool) -> Res<Value> {
        if !value.depends_on(test) {
            return Ok(value);
        }
        let form = match value.form.clone() {
            Form::Place(location) if value.is_held_by_address() => Form::Place(self.pin(location)?),
            Form::Tuple(parts) => {
                let parts = parts.into_iter().map(|part| self.save(part, test));
                let saved = Value::tuple(parts.collect::<Res<_>>()?, value.span);
                return Ok(Value { borrow: value.borrow, ..saved });
            }
            Form::Combined(first, rest) => {
                let first = self.pin(first)?;
                let rest = rest.into_iter().map(|(op, other)| Ok((op, self.pin(other)?)));
                Form::Combined(first, rest.collect::<Res<_>>()?)
            }
            _ => Form::Place(self.copy_of(value.clone())?),
        };
        let ty = match &form {
            Form::Place(location) | Form::Combined(location, _) => location.ty.unlabelled(),
            _ => value.ty,
        };
        Ok(Value { form, ty, ..value })
    }

    pub(super) fn may_alias(&self, a: Root, b: Root) -> bool {
        let (Root::Variable(a), Root::Variable(b)) = (a, b) else { return a == b };
        a == b || self.in_place.contains(&(a, b)) || self.in_place.contains(&(b, a))
    }

    /// The variables that these statements may write.
    pub(super) fn effects(&self, statements: &[Stmt]) -> FxHashSet<Root> {
        let functions = &self.world.program.functions;
        written(statements, |callee, index| {
            functions.get(callee.0 as usize).is_some_and(|f| f.variables[index].role.is_mutable())
        })
    }

    /// The value as it is now, whatever is later stored to these roots.
    pub(super) fn save_from(&mut self, value: Value, roots: &FxHashSet<Root>) -> Res<Value> {
        let is_root = |id| roots.contains(&Root::Variable(id));
        let pairs = self.in_place.iter().flat_map(|(a, b)| [(*a, *b), (*b, *a)]);
        let aliases: Vec<VariableId> = pairs.filter(|(a, _)| is_root(*a)).map(|(_, b)| b).collect();
        self.save(value, &|id| is_root(id) || aliases.contains(&id))
    }

    /// Saves each value, if need be, from the statements that came after it. Each is given with the
    /// length that the block had when it was made.
    fn protect(&mut self, made: Vec<(Value, usize)>) -> Res<Vec<Value>> {
        let (mut later, mut values, mut roots) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (value, mark) in made.into_iter().rev() {
            let statements = self.block.split_off(mark);
            roots.extend(self.effects(&statements));
            values.push(self.save_from(value, &roots)?);
            later.push((self.block.split_off(mark), statements));
        }
        for (saves, statements) in later.into_iter().rev() {
            self.block.extend(saves.into_iter().chain(statements));
        }
        values.reverse();
        Ok(values)
    }

    /// Elaborates things in order; each may look at those before it.
    pub(super) fn in_order<T>(
        &mut self,
        things: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T, &[(Value, usize)]) -> Res<Value>,
    ) -> Res<Vec<Value>> {
        let mut made = Vec::new();
        for thing in things {
            let value = each(self, thing, &made)?;
            made.push((value, self.block.len()));
        }
        self.protect(made)
    }

    /// Elaborates one more thing after a value, and gives both.
    pub(super) fn then<T>(
        &mut self,
        first: Value,
        next: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<(Value, T)> {
        let mark = self.block.len();
        let second = next(self)?;
        if mark == self.block.len() {
            return Ok((first, second));
        }
        Ok((self.protect(vec![(first, mark)])?.remove(0), second))
    }
}
