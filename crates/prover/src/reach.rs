//! The code that a run of one function can come to.

use cycloid_ir::{FunctionId, Node, Program, Stmt, StmtKind, walk_function};
use std::collections::BTreeSet;

/// Visits a function, and once each those that it or its contract calls at any depth.
pub fn walk_reached(program: &Program, root: FunctionId, mut visit: impl FnMut(Node)) {
    let (mut seen, mut pending) = (BTreeSet::from([root]), vec![root]);
    while let Some(id) = pending.pop() {
        walk_function(program.function(id), &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) = node {
                pending.extend(seen.insert(call.callee).then_some(call.callee));
            }
            visit(node);
        });
    }
}
