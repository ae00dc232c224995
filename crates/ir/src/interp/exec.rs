//! Memory, and the effects of statements.

use super::value::Value;
use super::{Assignment, Interpreter, Reason, Step, Stop, byte_count, format};
use crate::*;
use dashu_int::IBig;
use rustc_hash::FxHashMap;

const MAX_STACK_BYTES: usize = 1 << 30;

/// Some bytes of the stack or of a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub constant: Option<ConstantId>,
    pub start: usize,
    pub size: usize,
}

/// One call of a function.
#[derive(Default)]
pub struct Frame {
    /// The function, and the call that entered it.
    pub entered: Option<(FunctionId, Span)>,
    /// By variable.
    pub regions: Vec<Region>,
    /// By parameter, if the function reads any.
    pub old: Vec<Region>,
    pub integers: FxHashMap<VariableId, IBig>,
    pub measure: Option<IBig>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Break(StmtId),
    Continue(StmtId),
    Return,
}

impl<'a> Interpreter<'a> {
    pub(super) fn stop(&self, reason: Reason, span: Span) -> Box<Stop> {
        let frames = self.callers.iter().chain([&self.frame]);
        let stack = frames.filter_map(|frame| frame.entered).collect();
        Box::new(Stop { reason, span, shown: Vec::new(), stack })
    }

    pub(super) fn function(&self) -> (FunctionId, &'a Function) {
        let (id, _) = self.frame.entered.expect("statements run only in functions");
        (id, self.program.function(id))
    }

    pub(super) fn allocate(&mut self, size: usize) -> Step<Region> {
        let start = self.stack.len();
        if size > MAX_STACK_BYTES - start || self.stack.try_reserve(size).is_err() {
            let reason =
                Reason::TooLarge("evaluation needs more memory than 1 GiB, or than is free");
            return Err(self.stop(reason, self.function().1.span));
        }
        self.steps += size as u64 / 64;
        self.stack.resize(start + size, 0);
        Ok(Region { constant: None, start, size })
    }

    pub(super) fn declare(&mut self, id: VariableId) -> Step<()> {
        match self.function().1.variable(id).ty.size() {
            Some(size) => self.frame.regions[id.0 as usize] = self.allocate(size as usize)?,
            None => drop(self.frame.integers.insert(id, IBig::ZERO)),
        }
        Ok(())
    }

    /// From the start of a place to the end of its root.
    pub(super) fn locate(&mut self, place: &Place, size: usize) -> Step<Region> {
        let offset = self.eval(&place.offset)?.word() as usize;
        let root = match place.root {
            Root::Variable(id) => self.frame.regions.get(id.0 as usize).copied(),
            Root::Old(id) => self.frame.old.get(id.0 as usize).copied(),
            Root::Constant(id) => (self.program.constants.get(id.0 as usize)).map(|constant| {
                Region { constant: Some(id), start: 0, size: constant.bytes.len() }
            }),
        };
        match root {
            Some(root) if offset <= root.size && size <= root.size - offset => {
                Ok(Region { start: root.start + offset, size: root.size - offset, ..root })
            }
            _ => Err(self.stop(Reason::OutOfBounds, place.span)),
        }
    }

    pub(super) fn load(&mut self, place: &Place, width: Width) -> Step<Value> {
        if let (Width::Int, Root::Variable(id)) = (width, place.root) {
            let value = self.frame.integers.get(&id).cloned().map(Value::Int);
            return value.ok_or_else(|| self.stop(Reason::OutOfBounds, place.span));
        }
        let size = byte_count(width);
        let region = self.locate(place, size)?;
        Ok(Value::from_bytes(self.bytes(Region { size, ..region })))
    }

    pub(super) fn write(&mut self, start: usize, size: usize, value: &Value) {
        let target = &mut self.stack[start..start + size];
        match value {
            Value::Wide(bytes) => target.copy_from_slice(bytes),
            narrow => target.copy_from_slice(&narrow.word().to_le_bytes()[..size]),
        }
    }

    pub(super) fn set(&mut self, id: VariableId, value: Value) {
        let region = self.frame.regions[id.0 as usize];
        match value {
            Value::Int(number) => drop(self.frame.integers.insert(id, number)),
            bits => self.write(region.start, region.size, &bits),
        }
    }

    pub(super) fn store(&mut self, place: &Place, size: usize, value: Value) -> Step<()> {
        if self.trace.is_some() && self.ghost_depth == 0 {
            let offset = self.eval(&place.offset)?.word() as u64;
            let (function, depth) = (self.function().0, self.callers.len());
            let value = value.clone().into_output(size);
            if let Some(trace) = &mut self.trace {
                trace(&Assignment { function, depth, place, offset, value });
            }
        }
        if let (Value::Int(_), Root::Variable(id)) = (&value, place.root) {
            self.set(id, value);
        } else {
            let region = self.locate(place, size)?;
            self.write(region.start, size, &value);
        }
        Ok(())
    }

    pub(super) fn run_block(&mut self, block: &[Stmt]) -> Step<Flow> {
        let height = self.stack.len();
        let flow = self.run_all(block)?;
        self.stack.truncate(height);
        Ok(flow)
    }

    fn run_all(&mut self, block: &[Stmt]) -> Step<Flow> {
        for stmt in block {
            let flow = self.run(stmt)?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn compute(&mut self, computed: &Computed) -> Step<Value> {
        let height = self.stack.len();
        self.run_all(&computed.setup)?;
        let value = self.eval(&computed.value)?;
        self.stack.truncate(height);
        Ok(value)
    }

    pub(super) fn compute_ghost(&mut self, computed: &Computed) -> Step<Value> {
        self.ghost_depth += 1;
        let value = self.compute(computed)?;
        self.ghost_depth -= 1;
        Ok(value)
    }

    pub(super) fn claim(&mut self, claims: &[Computed], reason: Reason) -> Step<()> {
        for claim in claims {
            let is_skipped = reason != Reason::OwnRequires
                && self.is_left_to_proofs(&claim.setup, Some(&claim.value));
            if !is_skipped && self.compute_ghost(claim)?.word() != 1 {
                return Err(self.stop(reason, claim.value.span));
            }
        }
        Ok(())
    }

    /// Whether ghost code rests on an opaque function, which may take for ever to evaluate, or on a
    /// ghost that was set from one. Tests and axioms have no proofs.
    fn is_left_to_proofs(&mut self, block: &Block, value: Option<&Expr>) -> bool {
        if matches!(self.function().1.kind, FunctionKind::Test | FunctionKind::Axiom) {
            return false;
        }
        let mut found = false;
        let visit = &mut |node| found = found || self.is_unknown(node);
        walk_block(block, visit);
        value.into_iter().for_each(|value| walk_expr(value, visit));
        found
    }

    fn is_unknown(&mut self, node: Node) -> bool {
        if let Node::Expr(Expr { kind: ExprKind::Load(place), .. }) = node {
            return self.ghost_at(place).is_some_and(|id| !self.frame.integers.contains_key(&id));
        }
        node.callee().is_some_and(|callee| {
            let search = || self.program.find_reached(vec![callee], |x| x.is_opaque).is_some();
            *self.reaches_opaque.entry(callee).or_insert_with(search)
        })
    }

    fn ghost_at(&self, place: &Place) -> Option<VariableId> {
        let Root::Variable(id) = place.root else { return None };
        (self.function().1.variables.get(id.0 as usize)?.role == Role::Ghost).then_some(id)
    }

    /// The ghosts that code would have set have no value if it is skipped.
    fn forget_ghosts(&mut self, skipped: &Block) {
        walk_block(skipped, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Store(place, _), .. }) = node
                && let Some(id) = self.ghost_at(place)
            {
                self.frame.integers.remove(&id);
            }
        });
    }

    fn count_step(&mut self, span: Span) -> Step<()> {
        self.steps += 1;
        if self.steps > self.step_limit { Err(self.stop(Reason::OutOfSteps, span)) } else { Ok(()) }
    }

    fn run(&mut self, stmt: &Stmt) -> Step<Flow> {
        self.count_step(stmt.span)?;
        match &stmt.kind {
            StmtKind::Declare(id) => self.declare(*id)?,
            StmtKind::Store(place, expr) | StmtKind::Declassify(place, expr) => {
                let value = self.eval(expr)?;
                self.store(place, byte_count(expr.width), value)?;
            }
            StmtKind::Check(check) => {
                if !self.truth(&check.holds)? {
                    return Err(self.failed_check(check, stmt.span));
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                let arm = if self.truth(condition)? { then } else { otherwise };
                return self.run_block(arm);
            }
            StmtKind::Loop(repeat) => return self.run_loop(stmt, repeat),
            StmtKind::Break(id) => return Ok(Flow::Break(*id)),
            StmtKind::Continue(id) => return Ok(Flow::Continue(*id)),
            StmtKind::Return => return Ok(Flow::Return),
            StmtKind::Call(call) => self.run_call(call, stmt.span)?,
            StmtKind::Block { body, .. } => return self.run_block(body),
            StmtKind::Ghost(body) => {
                if !self.contracts {
                    return Ok(Flow::Next);
                } else if self.is_left_to_proofs(body, None) {
                    self.forget_ghosts(body);
                    return Ok(Flow::Next);
                }
                self.ghost_depth += 1;
                self.run_block(body)?;
                self.ghost_depth -= 1;
            }
            StmtKind::Forall(forall) => self.run_forall(forall, stmt.span)?,
        }
        Ok(Flow::Next)
    }

    fn failed_check(&mut self, check: &Check, span: Span) -> Box<Stop> {
        let mut stop =
            self.stop(Reason::Check { kind: check.kind, text: check.text.clone() }, span);
        for (name, expr) in &check.shown {
            if let Ok(value) = self.eval(expr) {
                stop.shown.push((name.clone(), format::format_shown(expr, value)));
            }
        }
        stop
    }

    fn run_loop(&mut self, stmt: &Stmt, repeat: &Loop) -> Step<Flow> {
        let mut last_measure: Option<IBig> = None;
        loop {
            self.count_step(stmt.span)?;
            if self.contracts {
                self.claim(&repeat.invariants, Reason::Invariant)?;
                if let Some(decreases) = &repeat.decreases
                    && !self.is_left_to_proofs(&decreases.setup, Some(&decreases.value))
                {
                    let measure = self.compute_ghost(decreases)?.into_number();
                    if last_measure.is_some_and(|last| last < IBig::ZERO || measure >= last) {
                        return Err(self.stop(Reason::Decreases, decreases.value.span));
                    }
                    last_measure = Some(measure);
                }
            }
            if self.compute(&repeat.condition)?.word() != 1 {
                return Ok(Flow::Next);
            }
            match self.run_block(&repeat.body)? {
                Flow::Break(id) if id == stmt.id => return Ok(Flow::Next),
                Flow::Continue(id) if id == stmt.id => {}
                Flow::Next => {}
                outward => return Ok(outward),
            }
            self.run_block(&repeat.step)?;
        }
    }

    fn run_forall(&mut self, forall: &Forall, span: Span) -> Step<()> {
        let height = self.stack.len();
        let mut at = self.eval(&forall.from)?.into_number();
        let mut end = self.eval(&forall.to)?.into_number();
        let ty = &self.function().1.variable(forall.counter).ty;
        let width = ty.size().map_or(Width::Int, |size| Width::Bits(size as u32 * 8));
        if let Width::Bits(bits) = width {
            let signed = matches!(ty.bare(), Type::Word { signed: true, .. });
            let limit = IBig::ONE << (bits as usize - usize::from(signed));
            at = at.max(if signed { -&limit } else { IBig::ZERO });
            end = end.min(limit);
        }
        self.declare(forall.counter)?;
        let mut holds = true;
        while holds && at < end {
            self.count_step(span)?;
            self.set(forall.counter, Value::from_number(&at, width));
            holds = self.compute_ghost(&forall.body)?.word() == 1;
            at += IBig::ONE;
        }
        self.stack.truncate(height);
        self.set(forall.into, Value::Narrow(holds.into()));
        Ok(())
    }
}
