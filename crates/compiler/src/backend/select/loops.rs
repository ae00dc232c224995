//! Keeps carries in the flags while a loop of one block, that counts its rounds down, goes round.
//!
//! Flags belong to one block, so marks hand them over: `KeepFlag` ends the block before the loop and
//! the loop itself, and `Enter` begins the loop and the block after it.

use super::{Select, Selector, marker};
use crate::backend::machine::{Effect, Flag, KeptCarry, Op};
use crate::ssa::{self, BinaryOp, Terminator};

/// A parameter of a loop that starts a chain of carries, and takes its end.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub position: usize,
    pub is_borrow: bool,
}

impl<'a, M: Select> Selector<'a, M> {
    /// What a block passes to itself, if it is a loop that counts its rounds down.
    fn back_edge(&self, block: usize) -> Option<&'a ssa::Edge> {
        let code = self.source.blocks.get(block)?;
        let Terminator::Branch { then, .. } = &code.terminator else { return None };
        (code.counts_rounds() && then.target.index() == block).then_some(then)
    }

    /// If this block is such a loop: its rounds at the head, and at the end.
    pub(super) fn rounds(&self) -> Option<[ssa::Value; 2]> {
        let fewer = *self.back_edge(self.block)?.arguments.last()?;
        match *self.nearby(fewer)? {
            ssa::Op::Binary { op: BinaryOp::Add, left, .. } => Some([left, fewer]),
            _ => None,
        }
    }

    /// By block.
    pub(super) fn choose_kept_carries(&mut self) -> Vec<Vec<KeptCarry>> {
        let blocks = 0..self.source.blocks.len();
        let of_block = |block| {
            self.block = block;
            let Some(back) = self.back_edge(block) else { return Vec::new() };
            let parameters = self.source.blocks[block].parameters.iter().zip(&back.arguments);
            let candidates = parameters.enumerate().filter_map(|(position, (parameter, next))| {
                let &ssa::Op::Carry { subtract, .. } = self.nearby(*next)? else { return None };
                let earlier = |carry: &ssa::Value| match *self.nearby(*carry)? {
                    ssa::Op::Carry { left, carry, .. } if self.size(left) >= 4 => Some(carry),
                    _ => None,
                };
                let start = std::iter::successors(Some(*next), earlier).last();
                (start == Some(*parameter)).then_some(Candidate { position, is_borrow: subtract })
            });
            M::keep_carries(self, &Vec::from_iter(candidates))
        };
        blocks.map(of_block).collect()
    }

    /// The parameters of this block that are in flags.
    pub fn kept_parameters(
        &self,
    ) -> impl Iterator<Item = (KeptCarry, ssa::Value)> + use<'_, 'a, M> {
        let parameters = &self.source.blocks[self.block].parameters;
        self.kept[self.block].iter().map(|kept| (*kept, parameters[kept.position]))
    }

    /// Those of a block's parameters, or of the arguments for them, that are not in flags.
    pub(super) fn in_registers(&self, block: usize, values: &[ssa::Value]) -> Vec<ssa::Value> {
        let is_kept = |at: &usize| self.kept[block].iter().any(|kept| kept.position == *at);
        (0..values.len()).filter(|at| !is_kept(at)).map(|at| values[at]).collect()
    }

    /// The arguments of an edge that go in flags.
    fn kept_arguments(&self, edge: &ssa::Edge) -> Vec<(KeptCarry, ssa::Value)> {
        let kept = self.kept[edge.target.index()].iter();
        kept.map(|kept| (*kept, edge.arguments[kept.position])).collect()
    }

    /// Names the flags with which a loop, or the block after it, begins.
    pub(super) fn receive_flags(&mut self) {
        let mut received = Vec::from_iter(self.kept_parameters());
        if let Some(back) = self.back_edge(self.block - 1) {
            received.extend(self.kept_arguments(back));
        }
        if received.is_empty() {
            return;
        }
        self.push(marker(Op::Enter, Effect::First));
        let flags = Vec::from_iter(received.iter().map(|(kept, _)| self.carry_out(kept.home)));
        for ((kept, carry), flag) in received.into_iter().zip(flags) {
            self.carries.insert(carry, flag);
            self.mapped[carry.index()] = Some(M::read_kept(self, kept, flag));
        }
    }

    /// Ends a block with the flags that its edge to a loop needs. Says whether there are any.
    pub(super) fn hand_over_flags(&mut self, edge: &ssa::Edge) -> bool {
        let kept = self.kept_arguments(edge);
        let flags: Vec<Flag> = match edge.target.index() == self.block {
            _ if kept.is_empty() => return false,
            true => kept.iter().map(|(_, carry)| self.carries[carry]).collect(),
            false => M::set_kept(self, &kept),
        };
        self.together(|this| {
            for flag in flags {
                this.push(marker(Op::KeepFlag, Effect::Last));
                this.latest().reads_flag = Some(flag);
            }
        });
        true
    }

    pub(super) fn go_round(&mut self, back: &ssa::Edge, rounds: [ssa::Value; 2]) {
        self.glue = self.hand_over_flags(back);
        let mut branch = marker(Op::Return, Effect::Last);
        self.mapped[rounds[1].index()] = Some(M::count_down(self, rounds, &mut branch));
        self.push(branch);
    }
}
