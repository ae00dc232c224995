//! The dominator tree, built a block at a time. Back edges never change it.

use super::{BlockId, Routine};

#[derive(Clone, Debug, Default)]
pub struct Dominators(Vec<Node>);

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: BlockId,
    /// A further ancestor, spaced so that a search takes logarithmic time.
    skip: BlockId,
    depth: u32,
}

impl Dominators {
    pub fn of(routine: &Routine) -> Self {
        let mut tree = Self::default();
        routine.forward_predecessors().iter().for_each(|predecessors| tree.push(predecessors));
        tree
    }

    /// Adds the next block. One that nothing reaches hangs from the first.
    pub fn push(&mut self, predecessors: &[BlockId]) {
        let first = BlockId(0);
        if self.0.is_empty() {
            return self.0.push(Node { parent: first, skip: first, depth: 0 });
        }
        let parent = predecessors.iter().copied().reduce(|a, b| self.common(a, b)).unwrap_or(first);
        let near = self.0[parent.index()];
        let far = self.0[near.skip.index()];
        let even = near.depth - far.depth == far.depth - self.0[far.skip.index()].depth;
        let skip = if even { far.skip } else { parent };
        self.0.push(Node { parent, skip, depth: near.depth + 1 });
    }

    pub fn truncate(&mut self, blocks: usize) {
        self.0.truncate(blocks);
    }

    pub fn dominates(&self, above: BlockId, mut below: BlockId) -> bool {
        while below > above {
            let node = self.0[below.index()];
            below = if node.skip >= above { node.skip } else { node.parent };
        }
        below == above
    }

    fn common(&self, mut candidate: BlockId, other: BlockId) -> BlockId {
        while !self.dominates(candidate, other) {
            candidate = self.0[candidate.index()].parent;
        }
        candidate
    }
}

impl Routine {
    /// For each block, the earlier blocks that lead to it.
    pub fn forward_predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (id, block) in (0..).map(BlockId).zip(&self.blocks) {
            for edge in block.terminator.edges().filter(|edge| edge.target > id) {
                predecessors[edge.target.index()].push(id);
            }
        }
        predecessors
    }
}
