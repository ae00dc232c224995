//! Questions about core expressions and statements, and substitution in expressions.

use crate::make::{node, slice, small_value, value_of};
use cycloid_ir::*;
use dashu_int::IBig;
use rustc_hash::FxHashSet;

pub fn has_integers(expr: &Expr) -> bool {
    expr.any_part(&mut |part| part.width == Width::Int)
}

pub fn is_larger_than(expr: &Expr, mut nodes: usize) -> bool {
    expr.any_part(&mut |_| nodes.checked_sub(1).map(|left| nodes = left).is_none())
}

pub fn reads(expr: &Expr, test: &impl Fn(VariableId) -> bool) -> bool {
    expr.any_part(&mut |part| match &part.kind {
        ExprKind::Load(place) => matches!(place.root, Root::Variable(id) if test(id)),
        _ => false,
    })
}

/// The variables that these statements may write.
pub fn written(block: &[Stmt], is_mutable: impl Fn(FunctionId, usize) -> bool) -> FxHashSet<Root> {
    let mut roots = FxHashSet::default();
    walk_block(block, &mut |node| match node {
        Node::Stmt(Stmt { kind: StmtKind::Store(to, _) | StmtKind::Declassify(to, _), .. }) => {
            roots.insert(to.root);
        }
        Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) => {
            roots.extend(call.result.iter().map(|place| place.root));
            for (index, argument) in call.arguments.iter().enumerate() {
                if let (Argument::Reference(to), true) = (argument, is_mutable(call.callee, index))
                {
                    roots.insert(to.root);
                }
            }
        }
        _ => {}
    });
    roots
}

/// `to - from` on 64-bit words, if all else in it cancels.
pub fn constant_difference(to: &Expr, from: &Expr) -> Option<u64> {
    let (mut constant, mut terms) = (0u64, Vec::<(&Expr, u64)>::new());
    let mut pending = vec![(to, 1u64), (from, u64::MAX)];
    while let Some((expr, factor)) = pending.pop() {
        match &expr.kind {
            ExprKind::Literal(_) => {
                constant = constant.wrapping_add(factor.wrapping_mul(small_value(expr)?));
            }
            ExprKind::Binary {
                op: op @ (BinaryOp::Add | BinaryOp::Sub),
                lane: 64,
                left,
                right,
            } => {
                let signed = if *op == BinaryOp::Add { factor } else { factor.wrapping_neg() };
                pending.extend([(&**left, factor), (&**right, signed)]);
            }
            ExprKind::Binary { op: BinaryOp::Mul, lane: 64, left, right }
                if value_of(left).or(value_of(right)).is_some() =>
            {
                let (by, of) = if value_of(left).is_some() { (left, right) } else { (right, left) };
                pending.push((of, factor.wrapping_mul(small_value(by)?)));
            }
            _ => match terms.iter_mut().find(|(term, _)| term.is_plainly(expr)) {
                Some((_, sum)) => *sum = sum.wrapping_add(factor),
                None => terms.push((expr, factor)),
            },
        }
    }
    terms.iter().all(|(_, factor)| *factor == 0).then_some(constant)
}

/// The least and the greatest value that an integer can plainly have.
pub fn bounds(number: &Expr) -> Option<(IBig, IBig)> {
    match &number.kind {
        ExprKind::Literal(value) => Some((value.clone(), value.clone())),
        ExprKind::ToInteger { of, signed: false } => {
            Some((IBig::ZERO, (IBig::ONE << of.bits() as usize) - IBig::ONE))
        }
        ExprKind::Integer { op, left, right } => {
            let ((a, b), (c, d)) = (bounds(left)?, bounds(right)?);
            match op {
                IntegerOp::Add => Some((a + c, b + d)),
                IntegerOp::Sub => Some((a - d, b - c)),
                IntegerOp::Mul if a >= IBig::ZERO && c >= IBig::ZERO => Some((a * c, b * d)),
                IntegerOp::Div if a >= IBig::ZERO && c > IBig::ZERO => Some((a / d, b / c)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Replaces loads of variables, at literal offsets, with the bytes that are given for them.
pub fn substitute(expr: &Expr, bytes_of: &impl Fn(VariableId) -> Option<Expr>) -> Expr {
    if let ExprKind::Load(place) = &expr.kind
        && let (Root::Variable(id), Some(offset)) = (place.root, small_value(&place.offset))
        && let Some(bytes) = bytes_of(id)
    {
        return if bytes.bits() == 0 {
            bytes
        } else {
            slice(bytes, offset as u32 * 8, expr.bits())
        };
    }
    let mut copy = expr.clone();
    copy.operands_mut().into_iter().for_each(|part| *part = substitute(part, bytes_of));
    if matches!(copy.kind, ExprKind::Load(_)) {
        copy
    } else {
        node(copy.kind, copy.width, copy.span)
    }
}
