//! Checks what the definition of the form promises: types, dominance and the shape of loops.

use super::*;

impl Routine {
    /// Describes the first broken promise.
    pub fn validate(&self) -> Result<(), String> {
        let dominators = Dominators::of(self);
        let mut defined = vec![None; self.values.len()];
        for (id, block) in (0..).map(BlockId).zip(&self.blocks) {
            let available = |defined: &[Option<BlockId>], value: &Value| {
                self.constant(*value).is_some()
                    || defined[value.index()].is_some_and(|at| dominators.dominates(at, id))
            };
            let fault = |what: &str| Err(format!("{}, b{}: {what}", self.symbol, id.0));
            block.parameters.iter().for_each(|value| defined[value.index()] = Some(id));
            for Instruction { op, results, .. } in &block.instructions {
                if !op.operands().iter().all(|value| available(&defined, value)) {
                    return fault(&format!("{op:?} uses a value that is not defined there"));
                }
                if !self.well_typed(op, results) {
                    return fault(&format!("{op:?} is ill-typed"));
                }
                if results.iter().any(|value| defined[value.index()].replace(id).is_some()) {
                    return fault(&format!("{op:?} defines a value again"));
                }
            }
            let arguments = block.terminator.edges().flat_map(|edge| &edge.arguments);
            if !arguments.chain(block.terminator.operands()).all(|value| available(&defined, value))
            {
                return fault("the terminator uses a value that is not defined there");
            }
            if let Some(what) = self.control_fault(id, block) {
                return fault(what);
            }
        }
        Ok(())
    }

    fn control_fault(&self, id: BlockId, block: &Block) -> Option<&'static str> {
        let types = |values: &[Value]| values.iter().map(|v| self.ty(*v)).collect::<Vec<_>>();
        let returns = matches!(block.terminator, Terminator::Return(_));
        if returns != (id.index() + 1 == self.blocks.len()) {
            return Some("the last block, and no other, returns");
        }
        if let Some(LoopHead::Source { carried, .. }) = &block.head
            && carried.len() != block.parameters.len()
        {
            return Some("a loop's parameter has no variable");
        }
        block.terminator.edges().find_map(|edge| {
            let target = &self.blocks[edge.target.index()];
            let enters =
                matches!(block.terminator, Terminator::Jump(_)) && edge.target.0 == id.0 + 1;
            if types(&edge.arguments) != types(&target.parameters) {
                Some("an edge's arguments do not match its target")
            } else if (edge.target <= id) != (target.head.is_some() && !enters) {
                Some("an edge goes back to a plain block, or enters a loop from afar")
            } else {
                None
            }
        })
    }

    fn well_typed(&self, op: &Op, results: &[Value]) -> bool {
        use Type::{Bool, Vector, Word};
        let operands: Vec<Type> = op.operands().iter().map(|value| self.ty(*value)).collect();
        let results: Vec<Type> = results.iter().map(|value| self.ty(*value)).collect();
        let has_lanes = |ty: Type, lane: u32| lane <= 64 && (ty.is_vector() || lane == ty.bits());
        if results.contains(&Vector(256)) && !self.cpu.contains(Features::AVX2) {
            return false;
        }
        match (op, &operands[..], &results[..]) {
            (Op::Binary { op, lane, .. }, &[a, b], &[r]) => {
                a == r && b == r && has_lanes(r, *lane) && (r != Bool || op.is_bitwise())
            }
            (Op::Not(_) | Op::Declassify { .. }, [a], [r]) => a == r,
            (Op::Shift { lane, .. }, &[a, Word(_)], &[r]) => a == r && has_lanes(r, *lane),
            (Op::SwapBytes(_), [Word(a @ 16..)], [Word(r)]) => a == r,
            (Op::Compare { .. }, [Word(a), Word(b)], [Bool]) => a == b,
            (Op::Compare { op: CompareOp::Equal, .. }, [Vector(a), Vector(b)], [Bool]) => a == b,
            (Op::Select { .. }, &[Bool, a, b], &[r]) => a == r && b == r && r != Bool,
            (Op::Extend { .. }, [a], [Word(r)]) => a.bits() < *r,
            (Op::Truncate(_), [Word(a)], [r]) => r.bits() < *a,
            (Op::Carry { .. }, [Word(a), Word(b), Bool], [Word(r), Bool]) => a == r && b == r,
            (Op::WideProduct(..), [Word(64), Word(64)], [Word(64), Word(64)]) => true,
            (Op::Splat(_), [Word(_)], [Vector(_)]) => true,
            (Op::Extract { index, .. }, [Vector(a)], [Word(r)]) => index * r < *a,
            (Op::Insert { index, .. }, [Vector(a), Word(b)], [Vector(r)]) => {
                a == r && index * b < *a
            }
            (Op::Half { .. }, [Vector(256)], [Vector(128)]) => true,
            (Op::Concat { .. }, [Vector(128), Vector(128)], [Vector(256)]) => true,
            (Op::Shuffle { pattern, .. }, [Vector(a), Vector(b)], [Vector(r)]) => {
                a == r && b == r && pattern.len() as u32 * 8 == *r
            }
            (Op::Load(_), _, [Word(_) | Vector(_)]) | (Op::AddressOf(_), _, [Word(64)]) => true,
            (Op::Store(address, _), [.., Word(_) | Vector(_)], []) => {
                address.region != Region::ReadOnly
            }
            (Op::Named { .. }, _, [_]) | (Op::Call { .. }, _, _) => true,
            _ => false,
        }
    }
}
