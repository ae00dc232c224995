//! Builds core expressions, folding those whose operands are literals.

use cycloid_ir::*;
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

/// Longer repetitions of a literal stay repetitions.
const MAX_FOLDED_REPEAT: u32 = 4096;

pub fn literal(value: impl Into<IBig>, width: Width, span: Span) -> Expr {
    let mut value = value.into();
    if let Width::Bits(bits) = width
        && (value < IBig::ZERO || value.bit_len() > bits as usize)
    {
        value &= IBig::from((UBig::ONE << bits as usize) - UBig::ONE);
    }
    Expr { kind: ExprKind::Literal(value), width, span }
}

pub fn word(value: u64, span: Span) -> Expr {
    literal(value, Width::Bits(64), span)
}

pub fn int(value: impl Into<IBig>, span: Span) -> Expr {
    literal(value, Width::Int, span)
}

pub fn truth(value: bool, span: Span) -> Expr {
    literal(value, Width::Bits(1), span)
}

pub fn from_bytes(bytes: &[u8], span: Span) -> Expr {
    literal(UBig::from_le_bytes(bytes), Width::Bits(bytes.len() as u32 * 8), span)
}

pub fn to_bytes(bits: &IBig, size: u64) -> Vec<u8> {
    let mut bytes = bits.to_le_bytes().into_vec();
    bytes.resize(size as usize, 0);
    bytes
}

pub fn value_of(expr: &Expr) -> Option<&IBig> {
    if let ExprKind::Literal(value) = &expr.kind { Some(value) } else { None }
}

pub fn small_value(expr: &Expr) -> Option<u64> {
    value_of(expr).and_then(|value| value.try_into().ok())
}

pub fn node(kind: ExprKind, width: Width, span: Span) -> Expr {
    let expr = Expr { kind, width, span };
    let is_constant = expr.operands().iter().all(|operand| value_of(operand).is_some());
    match is_constant.then(|| interp::evaluate(&expr)).flatten() {
        Some(value) => literal(value, width, span),
        None => expr,
    }
}

/// Bits `low..low + bits`, which must exist.
pub fn slice(of: Expr, low: u32, bits: u32) -> Expr {
    let (span, width) = (of.span, Width::Bits(bits));
    match of.kind {
        _ if low == 0 && bits == of.bits() => of,
        ExprKind::Extend { of, .. } if low == 0 && bits == of.bits() => *of,
        kind => node(ExprKind::Slice { of: Box::new(Expr { kind, ..of }), low }, width, span),
    }
}

/// Keeps the low bits of a word, or widens it.
pub fn resize(of: Expr, bits: u32, signed: bool) -> Expr {
    if bits <= of.bits() {
        return slice(of, 0, bits);
    }
    let span = of.span;
    node(ExprKind::Extend { of: Box::new(of), signed }, Width::Bits(bits), span)
}

pub fn join(mut parts: Vec<Expr>, span: Span) -> Expr {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let width = Width::Bits(parts.iter().map(Expr::bits).sum());
    node(ExprKind::Join(parts), width, span)
}

pub fn repeat(of: Expr, bits: u32) -> Expr {
    let (span, width) = (of.span, Width::Bits(bits));
    match small_value(&of) {
        _ if bits == of.bits() => of,
        _ if bits > MAX_FOLDED_REPEAT => Expr { kind: ExprKind::Repeat(Box::new(of)), width, span },
        Some(0) => literal(0, width, span),
        _ => node(ExprKind::Repeat(Box::new(of)), width, span),
    }
}

pub fn not(of: Expr) -> Expr {
    let (width, span) = (of.width, of.span);
    match of.kind {
        ExprKind::Not(inner) => *inner,
        kind => node(ExprKind::Not(Box::new(Expr { kind, width, span })), width, span),
    }
}

pub fn binary(op: BinaryOp, lane: u32, left: Expr, right: Expr, span: Span) -> Expr {
    let width = left.width;
    let neutral = match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or => Some(0),
        BinaryOp::Mul if lane == left.bits() => Some(1),
        BinaryOp::And if lane == 1 => Some(1),
        _ => None,
    };
    if neutral.is_some() && small_value(&right) == neutral {
        return left;
    }
    if neutral.is_some() && small_value(&left) == neutral && op != BinaryOp::Sub {
        return right;
    }
    node(ExprKind::Binary { op, lane, left: Box::new(left), right: Box::new(right) }, width, span)
}

/// An operation on whole words or on truth values.
pub fn scalar(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let span = left.span;
    binary(op, left.bits(), left, right, span)
}

pub fn shift(op: ShiftOp, lane: u32, of: Expr, count: Expr, span: Span) -> Expr {
    let width = of.width;
    node(ExprKind::Shift { op, lane, of: Box::new(of), count: Box::new(count) }, width, span)
}

pub fn swap_bytes(lane: u32, of: Expr) -> Expr {
    let (width, span) = (of.width, of.span);
    if lane == 8 { of } else { node(ExprKind::SwapBytes { lane, of: Box::new(of) }, width, span) }
}

pub fn shuffle(lane: u32, of: Expr, pattern: Vec<u32>, span: Span) -> Expr {
    let width = Width::Bits(lane * pattern.len() as u32);
    if width == of.width && pattern.iter().copied().eq(0..pattern.len() as u32) {
        return of;
    }
    node(ExprKind::Shuffle { lane, of: Box::new(of), pattern }, width, span)
}

/// Exchanges the rows and the columns of a matrix of lanes.
pub fn transpose(lane: u32, of: Expr, rows: u32) -> Expr {
    let (span, columns) = (of.span, of.bits() / lane / rows);
    let pattern = (0..rows * columns).map(|at| at % rows * columns + at / rows);
    shuffle(lane, of, pattern.collect(), span)
}

pub fn select(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
    if let Some(known) = small_value(&condition) {
        return if known == 1 { then } else { otherwise };
    }
    let width = then.width;
    let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
    node(ExprKind::Select { condition, then, otherwise }, width, span)
}

/// The 64-bit word whose number this integer plainly is.
pub fn as_word(number: &Expr) -> Option<Expr> {
    match &number.kind {
        ExprKind::ToInteger { of, signed: false } if of.bits() == 64 => Some((**of).clone()),
        _ => small_value(number).map(|value| word(value, number.span)),
    }
}

/// Integers that are plainly words are compared as words.
fn compare(op: CompareOp, left: Expr, right: Expr) -> Expr {
    let span = left.span;
    let words = (left.width == Width::Int).then(|| as_word(&left).zip(as_word(&right))).flatten();
    let (op, (left, right)) = match (op, words) {
        (CompareOp::Less { .. }, Some(words)) => (CompareOp::Less { signed: false }, words),
        (_, words) => (op, words.unwrap_or((left, right))),
    };
    let (left, right) = (Box::new(left), Box::new(right));
    node(ExprKind::Compare { op, left, right }, Width::Bits(1), span)
}

pub fn equal(left: Expr, right: Expr) -> Expr {
    compare(CompareOp::Equal, left, right)
}

pub fn less(left: Expr, right: Expr, signed: bool) -> Expr {
    compare(CompareOp::Less { signed: signed || left.width == Width::Int }, left, right)
}

pub fn at_most(left: Expr, right: Expr, signed: bool) -> Expr {
    not(less(right, left, signed))
}

pub fn to_integer(of: Expr, signed: bool) -> Expr {
    let span = of.span;
    match of.width {
        Width::Int => of,
        _ => node(ExprKind::ToInteger { of: Box::new(of), signed }, Width::Int, span),
    }
}

/// Division of what are plainly words is done on words, as code would do it.
pub fn integer(op: IntegerOp, left: Expr, right: Expr) -> Expr {
    let span = left.span;
    match (op, small_value(&left), small_value(&right)) {
        (IntegerOp::Add | IntegerOp::Sub, _, Some(0)) | (IntegerOp::Mul, _, Some(1)) => {
            return left;
        }
        (IntegerOp::Add, Some(0), _) | (IntegerOp::Mul, Some(1), _) => return right,
        _ => {}
    }
    if let (IntegerOp::Div | IntegerOp::Rem, Some(a), Some(b)) =
        (op, as_word(&left), as_word(&right))
    {
        return to_integer(scalar(word_operation(op), a, b), false);
    }
    node(ExprKind::Integer { op, left: Box::new(left), right: Box::new(right) }, Width::Int, span)
}

pub fn word_operation(op: IntegerOp) -> BinaryOp {
    match op {
        IntegerOp::Add => BinaryOp::Add,
        IntegerOp::Sub => BinaryOp::Sub,
        IntegerOp::Mul | IntegerOp::Pow => BinaryOp::Mul,
        IntegerOp::Div => BinaryOp::Div { signed: false },
        IntegerOp::Rem => BinaryOp::Rem { signed: false },
    }
}

/// An integer modulo two to the power of `bits`. Sums and products are done on words.
pub fn wrap(number: Expr, bits: u32) -> Expr {
    let span = number.span;
    match number.kind {
        ExprKind::ToInteger { of, signed } if of.bits() <= 128 => resize(*of, bits, signed),
        ExprKind::Integer {
            op: op @ (IntegerOp::Add | IntegerOp::Sub | IntegerOp::Mul),
            left,
            right,
        } if bits == 64 => scalar(word_operation(op), wrap(*left, bits), wrap(*right, bits)),
        kind => {
            let of = Box::new(Expr { kind, width: Width::Int, span });
            node(ExprKind::Wrap(of), Width::Bits(bits), span)
        }
    }
}

/// A length, computed on 64-bit words throughout. That is the length itself if [`wrap`] needs no
/// integers for it; otherwise only if no step on the way wraps.
pub fn narrow(number: &Expr) -> Expr {
    let span = number.span;
    match &number.kind {
        ExprKind::Integer { op: IntegerOp::Pow, left, right } if small_value(left) == Some(2) => {
            shift(ShiftOp::Left, 64, word(1, span), narrow(right), span)
        }
        ExprKind::Integer { op, left, right } if *op != IntegerOp::Pow => {
            scalar(word_operation(*op), narrow(left), narrow(right))
        }
        ExprKind::Select { condition, then, otherwise } => {
            select(narrow(condition), narrow(then), narrow(otherwise), span)
        }
        ExprKind::Compare { op, left, right } if left.width == Width::Int => match op {
            CompareOp::Equal => equal(narrow(left), narrow(right)),
            CompareOp::Less { .. } => less(narrow(left), narrow(right), false),
        },
        _ if number.width == Width::Int => wrap(number.clone(), 64),
        _ => number.clone(),
    }
}
