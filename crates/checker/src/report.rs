//! What a verdict says: what was proved of each symbol, and what was assumed.

use cycloid_ir::*;
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub target: Target,
    pub rows: Vec<Row>,
    pub assumptions: Vec<Assumption>,
}

/// One export on one CPU. All six claims hold of it, the contract only if there is one.
#[derive(Clone, Debug)]
pub struct Row {
    /// The export's symbol.
    pub name: String,
    /// Where the code for this CPU starts.
    pub symbol: String,
    pub cpu: Features,
    pub has_contract: bool,
    pub code_bytes: u64,
    /// How far below the caller's stack pointer it may go, the return address included.
    pub stack_bytes: u64,
    /// Whether it may call an `extern fn`, or ask the system for the CPU's features. The callee's
    /// own use of the stack is not counted.
    pub calls_out: bool,
    /// Whether it is also proved to leave no secret in dead stack or scratch registers.
    pub wipes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// The axiom, the `extern fn`, or the function that declassifies.
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssumptionKind {
    Axiom,
    Declassify,
    Extern,
}

/// Every axiom and `extern fn` that a proof uses, and every `declassify` that an export can reach.
pub fn assumptions(program: &Program) -> Vec<Assumption> {
    let mut reached: BTreeSet<FunctionId> = program.exports.iter().map(|(_, id)| *id).collect();
    let mut found = BTreeSet::new();
    for (index, function) in program.functions.iter().enumerate().rev() {
        let (is_reached, called) = (reached.contains(&FunctionId(index as u32)), callees(function));
        for callee in called.iter().map(|id| program.function(*id)) {
            let kind = match callee.kind {
                FunctionKind::Axiom => AssumptionKind::Axiom,
                FunctionKind::Extern => AssumptionKind::Extern,
                _ => continue,
            };
            found.insert(Assumption { kind, name: callee.name.clone(), span: callee.span });
        }
        if is_reached && function.kind != FunctionKind::Extern {
            reached.extend(called);
            walk_function(function, &mut |node| {
                if let Node::Stmt(Stmt { kind: StmtKind::Declassify(..), span, .. }) = node {
                    found.insert(Assumption {
                        kind: AssumptionKind::Declassify,
                        name: function.name.clone(),
                        span: *span,
                    });
                }
            });
        }
    }
    found.into_iter().collect()
}
