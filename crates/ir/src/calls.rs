//! Which functions call which.

use crate::*;
use std::collections::BTreeSet;

/// The functions that a function calls, from its contract too.
pub fn callees(function: &Function) -> BTreeSet<FunctionId> {
    let mut found = BTreeSet::new();
    walk_function(function, &mut |node| found.extend(node.callee()));
    found
}

impl Node<'_> {
    /// What it calls, if it is a call.
    pub fn callee(self) -> Option<FunctionId> {
        let Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) = self else { return None };
        Some(call.callee)
    }
}

impl Program {
    /// A function that is wanted, among these and those that they call at any depth.
    pub fn find_reached(
        &self,
        mut pending: Vec<FunctionId>,
        is_wanted: impl Fn(&Function) -> bool,
    ) -> Option<&Function> {
        let mut seen = BTreeSet::new();
        while let Some(id) = pending.pop() {
            // A function that is still being elaborated has no place yet.
            match self.functions.get(id.0 as usize).filter(|_| seen.insert(id)) {
                Some(function) if is_wanted(function) => return Some(function),
                // Its variants give what its first body does, however they go about it.
                Some(function) if function.body_for(Features::NONE) > 0 => {
                    walk_block(&function.bodies[0].block, &mut |x| pending.extend(x.callee()))
                }
                Some(function) => pending.extend(callees(function)),
                None => {}
            }
        }
        None
    }
}
