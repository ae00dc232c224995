//! `=`, and operators such as `+=`.

use super::{Builder, Location, Value};
use crate::failure::{Res, counted, error, refuse};
use crate::syntax::ast::{self, ExprKind, Operator};
use crate::types::{Length, Ty};
use cycloid_ir::{Block, Span};

/// One place on the left of `=`, with the statements that find it. `None` stands for `_`.
type Target = Option<(Block, Location, Span)>;

impl<'a> Builder<'_, 'a> {
    /// As in Rust, the value is found first, and then each place in turn.
    pub(super) fn assignment(
        &mut self,
        operator: Option<Operator>,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<()> {
        let mut targets = Vec::new();
        let ty = self.targets(left, &mut targets)?;
        let Some(operator) = operator else {
            let value = self.expr(right, &ty)?;
            let mut parts = Vec::new();
            self.distribute(left, value, &mut parts)?;
            return self.assign_all(targets, parts);
        };
        let (Some(Some((finding, target, at))), None) = (targets.pop(), targets.pop()) else {
            return refuse(format!("`{}=` assigns to one place", operator.symbol()), left.span);
        };
        let expected = self.right_expectation(operator, &ty);
        let value = self.expr(right, &expected)?;
        let (value, ()) = self.then(value, |this| {
            this.block.extend(finding);
            Ok(())
        })?;
        let value = self.apply(operator, Value::at(target.clone(), at), value, span)?;
        self.store(&target, at, value)
    }

    fn targets(&mut self, left: &'a ast::Expr, targets: &mut Vec<Target>) -> Res<Ty> {
        match &left.kind {
            ExprKind::Wildcard => targets.push(None),
            ExprKind::Tuple(parts) => {
                return Ok(Ty::Tuple(
                    parts.iter().map(|part| self.targets(part, targets)).collect::<Res<_>>()?,
                ));
            }
            ExprKind::Array(parts) => {
                let types = parts
                    .iter()
                    .map(|part| self.targets(part, targets))
                    .collect::<Res<Vec<_>>>()?;
                return Ok(Ty::array(
                    types.into_iter().next().unwrap_or(Ty::Any),
                    parts.len() as u64,
                ));
            }
            _ => {
                let (finding, location) = self.capture(|this| this.mutable_place(left))?;
                let ty = location.ty.unlabelled();
                targets.push(Some((finding, location, left.span)));
                return Ok(ty);
            }
        }
        Ok(Ty::Any)
    }

    fn distribute(&mut self, left: &ast::Expr, value: Value, values: &mut Vec<Value>) -> Res<()> {
        let (ExprKind::Tuple(parts) | ExprKind::Array(parts)) = &left.kind else {
            values.push(Value { borrow: None, ..value });
            return Ok(());
        };
        let ty = self.decided(&value.ty, value.span)?;
        match (&left.kind, &ty) {
            (ExprKind::Tuple(_), Ty::Tuple(types)) if types.len() == parts.len() => {}
            (ExprKind::Array(_), Ty::Array(_, Length::Fixed(n))) if *n == parts.len() as u64 => {}
            _ => {
                return error("mismatched types", value.span, format!("this is `{ty}`"))
                    .label(left.span, format!("this has {}", counted(parts.len(), "part")))
                    .fail();
            }
        }
        let value = self.settle(Value { ty, ..value })?;
        for (index, part) in parts.iter().enumerate() {
            let member = self.member(&value, index);
            self.distribute(part, member, values)?;
        }
        Ok(())
    }

    fn assign_all(&mut self, targets: Vec<Target>, values: Vec<Value>) -> Res<()> {
        let (mut roots, mut pairs) = (rustc_hash::FxHashSet::default(), Vec::new());
        for (target, value) in targets.into_iter().zip(values) {
            let Some((finding, location, span)) = target else { continue };
            if !pairs.is_empty() && value.ty.size().is_none() && value.ty != Ty::Int {
                return refuse("an array of run-time length is assigned on its own", value.span);
            }
            roots.extend(self.effects(&finding));
            let value = self.save_from(value, &roots)?;
            roots.insert(location.root);
            pairs.push((finding, location, span, value));
        }
        for (finding, location, span, value) in pairs {
            self.block.extend(finding);
            self.store(&location, span, value)?;
        }
        Ok(())
    }
}
