//! `for` loops whose counters are needed as constants, which are elaborated once for each value.

use super::counting::Counting;
use super::loops::Enclosing;
use super::{Builder, Value};
use crate::failure::{Res, error};
use crate::make;
use crate::syntax::ast::{self, Pattern};
use crate::types::Ty;
use cycloid_ir::{CheckKind, Expr, StmtId, StmtKind};

const MAX_UNROLLED: usize = 65_536;

impl<'a> Builder<'_, 'a> {
    pub(super) fn unroll(
        &mut self,
        source: &'a ast::Loop,
        pattern: &'a Pattern,
        counting: &Counting,
    ) -> Res<()> {
        let span = counting.span;
        let number = |part: &Expr| make::value_of(&counting.number(part)).cloned();
        let (Some(from), Some(end), Some(step)) =
            (number(&counting.from), number(&counting.end), number(&counting.step))
        else {
            return error(
                "this loop must have constant bounds",
                span,
                "its counter is needed as a constant",
            )
            .fail();
        };
        let all = std::iter::successors(Some(from.clone()), |at| Some(at + &step));
        let mut values: Vec<_> = all.take_while(|at| *at < end).take(MAX_UNROLLED + 1).collect();
        if values.len() > MAX_UNROLLED {
            return error(
                "this loop is too long to unroll",
                span,
                "its counter is needed as a constant",
            )
            .note(format!("the limit is {MAX_UNROLLED} iterations"))
            .fail();
        }
        let mut past = values.last().map_or(from.clone(), |last| last + &step);
        if counting.is_reversed {
            values.reverse();
            past = from - step;
        }
        let (id, mut is_broken, mut block) = (self.statement_id(), false, Vec::new());
        let count = values.len();
        for (number, value) in values.into_iter().chain([past]).enumerate() {
            let copy = self.inference.copy(self.copy, span, number);
            let is_integer = counting.is_reversed || counting.ty != counting.visible;
            let position =
                Value::literal(if is_integer { &Ty::Int } else { &counting.ty }, &value, span);
            let counter = (number < count).then(|| Value::literal(&counting.visible, &value, span));
            let iterate =
                |b: &mut Self| b.iteration(source, pattern, counting, (id, position, counter));
            let (breaks, ends) = self.extend(&mut block, |this| this.in_copy(copy, iterate))?;
            is_broken |= breaks;
            if ends {
                break;
            }
        }
        match is_broken {
            true => self.emit_breakable(id, block, source.head_span),
            false => self.block.extend(block),
        }
        Ok(())
    }

    /// One copy of an unrolled loop. Gives whether it may `break`, and whether no other can follow.
    fn iteration(
        &mut self,
        source: &'a ast::Loop,
        pattern: &'a Pattern,
        counting: &Counting,
        (id, position, counter): (StmtId, Value, Option<Value>),
    ) -> Res<(bool, bool)> {
        self.world.spend(1, counting.span)?;
        for invariant in self.loop_clauses(source, pattern, counting, position)?.0 {
            let span = invariant.value.span;
            self.claim(invariant, CheckKind::Assertion, span)?;
        }
        let Some(counter) = counter else { return Ok((false, true)) };
        let own = self.statement_id();
        let (body, (jumps, always_jumps)) = self.capture(|this| {
            this.scoped(|this| {
                this.bind_counter(pattern, counting, counter)?;
                this.loop_body(Enclosing::new(source, id, Some(own)))
            })
        })?;
        match jumps.is_continued {
            true => self.emit_breakable(own, body, source.body.span),
            false => self.emit(StmtKind::Block { body, in_order: false }, source.body.span),
        }
        Ok((jumps.is_broken, always_jumps && !jumps.is_continued))
    }
}
