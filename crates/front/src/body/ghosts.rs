//! Variables that only proofs see.

use super::{Builder, Form, Location, Value};
use crate::failure::{Res, error, refuse};
use crate::syntax::ast::{self, Name};
use crate::types::Ty;
use cycloid_ir::{Role, Span, StmtKind};

impl<'a> Builder<'_, 'a> {
    pub(super) fn ghost(&mut self, ghost: &'a ast::Ghost) -> Res<()> {
        let ast::Ghost { name, declares, is_mutable, value } = ghost;
        if self.mode.ghost {
            return refuse("this code is not compiled, so it needs no `ghost`", name.span);
        }
        let target = match declares {
            true => self.declare_ghost(name, *is_mutable),
            false => self.mutable_ghost(name)?,
        };
        let assign = |this: &mut Self| {
            let number = this.expect_bits(value, &Ty::Int)?;
            this.emit(StmtKind::Store(target.place(name.span), number), name.span);
            Ok(())
        };
        let mode = self.contract_mode();
        let (body, ()) = self.capture(|this| this.in_mode(mode, assign))?;
        self.emit(StmtKind::Ghost(body), value.span);
        if *declares {
            self.bind_name(name, Value::at(target, name.span));
        }
        Ok(())
    }

    fn declare_ghost(&mut self, name: &Name, is_mutable: bool) -> Location {
        let location = self.variable(&name.text, &Ty::Int, Role::Ghost, name.span);
        self.emit(StmtKind::Declare(location.variable()), name.span);
        self.changing.extend(is_mutable.then_some(location.variable()));
        Location { is_mutable, ..location }
    }

    fn mutable_ghost(&self, name: &Name) -> Res<Location> {
        let found = match self.lookup(&name.text) {
            Some((.., super::Binding::Value(value))) => self.ghost_place(value),
            _ => None,
        };
        found.filter(|location| location.is_mutable).cloned().ok_or_else(|| {
            error(format!("`{}` is not a mutable ghost", name.text), name.span, "")
                .help(format!("declare it with `ghost let mut {}`", name.text))
        })
    }

    fn ghost_place<'v>(&self, value: &'v Value) -> Option<&'v Location> {
        let Form::Place(location) = &value.form else { return None };
        let variable = self.variables.get(location.variable().0 as usize)?;
        (variable.role == Role::Ghost).then_some(location)
    }

    /// Refuses a name that stands for a ghost, unless a proof is reading it.
    pub(super) fn may_read(&self, value: &Value, span: Span) -> Res<()> {
        if self.mode.sees_ghosts || self.ghost_place(value).is_none() {
            return Ok(());
        }
        error(format!("`{}` is a ghost", self.text(span)), span, "it has no value at run time")
            .note("ghosts are for assertions, invariants, other ghosts and lemmas' arguments")
            .fail()
    }
}
