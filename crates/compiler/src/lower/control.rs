//! Branches, the forward jumps that leave them, and the blocks where those meet.

use super::*;
use crate::builder::UNKNOWN;
use crate::ssa::{BlockId, Edge, LoopHead, Terminator};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Break(StmtId),
    Continue(StmtId),
    Return,
    EndIf,
}

/// Somewhere further on, and the edges that go there so far.
pub(super) struct Target {
    label: Label,
    cells: usize,
    pub arrivals: Vec<Arrival>,
}

/// The last edge of a block, which has no target yet.
pub(super) struct Arrival {
    from: BlockId,
    state: State,
}

impl Lowering<'_, '_> {
    pub(super) fn edge_to_next(&self) -> Edge {
        Edge { target: BlockId(self.builder.routine.blocks.len() as u32), arguments: Vec::new() }
    }

    /// Runs `lower`, which may jump to `label`, and goes on from all that gets there.
    pub(super) fn with_target(
        &mut self,
        label: Label,
        lower: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        self.targets.push(Target { label, cells: self.cells.len(), arrivals: Vec::new() });
        lower(self)?;
        if self.reachable && self.targets.last().is_some_and(|target| !target.arrivals.is_empty()) {
            self.jump(label);
        }
        let arrivals = self.targets.pop().map_or(Vec::new(), |target| target.arrivals);
        self.meet(arrivals);
        Ok(())
    }

    pub(super) fn jump(&mut self, label: Label) {
        self.builder.terminate(Terminator::Jump(self.edge_to_next()));
        self.arrive(label);
        self.reachable = false;
    }

    /// Notes that the current block's last edge goes to `label`.
    pub(super) fn arrive(&mut self, label: Label) {
        let target = self.targets.iter_mut().rfind(|target| target.label == label);
        let target = target.expect("a jump has a statement around it to leave");
        let state = self.state[..target.cells].to_vec();
        target.arrivals.push(Arrival { from: self.builder.current(), state });
    }

    /// Goes on in a new block if `condition` holds, leaving the other edge without a target.
    fn branch(&mut self, condition: Value) -> BlockId {
        let (then, otherwise) = (self.edge_to_next(), self.edge_to_next());
        self.builder.terminate(Terminator::Branch { condition, then, otherwise });
        self.builder.current()
    }

    pub(super) fn leave_unless(&mut self, condition: Value, label: Label) {
        match self.builder.known(condition) {
            Some(0) => self.jump(label),
            Some(_) => {}
            None => {
                let from = self.branch(condition);
                self.arrive(label);
                self.builder.start_block(&[from]);
            }
        }
    }

    pub(super) fn start_loop(&mut self, arguments: Vec<Value>, head: LoopHead) -> BlockId {
        self.builder.terminate(Terminator::Jump(Edge { arguments, ..self.edge_to_next() }));
        let block = self.builder.start_block(&[self.builder.current()]);
        self.builder.block(block).head = Some(head);
        block
    }

    fn meet(&mut self, arrivals: Vec<Arrival>) {
        let Some(first) = arrivals.first() else { return };
        let last = self.builder.current();
        self.state.clone_from(&first.state);
        self.reachable = true;
        if first.from == last && matches!(self.builder.block(last).terminator, Terminator::Jump(_))
        {
            return;
        }
        let differences = self.differences(&arrivals);
        let target = self.edge_to_next().target;
        let mut origins = vec![0; differences.len()];
        for Arrival { from, state } in &arrivals {
            self.builder.move_to(*from);
            let gather = |(cell, at, ty): &(CellId, u32, Type)| {
                self.builder.gather_at(&state[cell.0], *at, *ty)
            };
            let arguments: Vec<Value> = differences.iter().map(gather).collect();
            for (origins, argument) in origins.iter_mut().zip(&arguments) {
                *origins |= self.builder.origins(*argument);
            }
            if let Some(edge) = self.builder.block(*from).terminator.edges_mut().last() {
                *edge = Edge { target, arguments };
            }
        }
        self.builder.start_block(&arrivals.iter().map(|arrival| arrival.from).collect::<Vec<_>>());
        // Which edge was taken matters too, and may depend on anything.
        let origins =
            origins.into_iter().map(|origins| if origins == 0 { UNKNOWN } else { origins });
        let parameters = differences
            .iter()
            .zip(origins)
            .map(|(part, origins)| self.builder.parameter(part.2, origins));
        let parameters: Vec<Value> = parameters.collect();
        self.assign(&differences, &parameters);
    }

    fn differences(&self, arrivals: &[Arrival]) -> Vec<(CellId, u32, Type)> {
        let mut differences = Vec::new();
        for (index, first) in arrivals[0].state.iter().enumerate() {
            if arrivals.iter().any(|other| !Rc::ptr_eq(first, &other.state[index])) {
                let versions: Vec<&Bits> =
                    arrivals.iter().map(|other| &*other.state[index]).collect();
                let chunks = self.builder.differences(&self.cells[index].variable.ty, &versions);
                differences.extend(chunks.into_iter().map(|(at, ty)| (CellId(index), at, ty)));
            }
        }
        differences
    }

    /// Puts values in parts of cells, which come in order.
    pub(super) fn assign(&mut self, parts: &[(CellId, u32, Type)], values: &[Value]) {
        let all: Vec<_> =
            parts.iter().zip(values).map(|(part, value)| (part.0, part.1, *value)).collect();
        for group in all.chunk_by(|a, b| a.0 == b.0) {
            let cell = group[0].0;
            group.iter().for_each(|(_, _, value)| self.pin(cell, *value));
            let values = group.iter().map(|(_, at, value)| (*at, *value));
            self.state[cell.0] = Rc::new(self.builder.overlay(&self.state[cell.0], values));
        }
    }

    pub(super) fn public_if(
        &mut self,
        condition: Value,
        then: &[ir::Stmt],
        otherwise: &[ir::Stmt],
    ) -> Step {
        self.wish(condition);
        self.with_target(Label::EndIf, |this| {
            let (from, state) = (this.branch(condition), this.state.clone());
            if otherwise.is_empty() {
                this.arrive(Label::EndIf);
            }
            this.builder.start_block(&[from]);
            this.block(then)?;
            if otherwise.is_empty() {
                return Ok(());
            }
            if this.reachable {
                this.jump(Label::EndIf);
            }
            let edge = this.edge_to_next();
            if let Terminator::Branch { otherwise, .. } = &mut this.builder.block(from).terminator {
                *otherwise = edge;
            }
            this.builder.start_block(&[from]);
            (this.state, this.reachable) = (state, true);
            this.block(otherwise)
        })
    }

    pub(super) fn flat_if(
        &mut self,
        condition: Value,
        then: &[ir::Stmt],
        otherwise: &[ir::Stmt],
    ) -> Step {
        let before = self.state.clone();
        self.flat_arm(condition, then)?;
        let after_then = std::mem::replace(&mut self.state, before);
        let opposite = self.builder.not(condition);
        self.flat_arm(opposite, otherwise)?;
        for (index, then) in after_then.iter().enumerate() {
            let otherwise = self.state[index].clone();
            if self.reachable && !Rc::ptr_eq(then, &otherwise) {
                let ty = &self.cells[index].variable.ty;
                self.state[index] = Rc::new(self.choose(ty, condition, then, &otherwise));
            }
        }
        Ok(())
    }

    fn flat_arm(&mut self, condition: Value, arm: &[ir::Stmt]) -> Step {
        self.arms.push(condition);
        self.block(arm)?;
        self.arms.pop();
        Ok(())
    }

    /// Notes that the code would be better if this value were a constant.
    pub(super) fn wish(&mut self, value: Value) {
        let origins = self.builder.origins(value);
        if origins != 0 && origins & UNKNOWN == 0 {
            self.wishes.push(Wish { origins, otherwise_in_memory: None });
        }
    }
}
