//! Walks one body, statement by statement.

use super::calls::Analysis;
use super::leak::{Leak, Sink};
use super::state::{Slot, State};
use super::taint::{Taint, Trail};
use cycloid_ir::{Expr, ExprKind, Function, Loop, Place, Root, Span, Stmt, StmtId, StmtKind, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

pub struct Walker<'a, 'p> {
    pub analysis: &'a mut Analysis<'p>,
    pub function: &'p Function,
    pub state: State,
    pub flat: BTreeSet<StmtId>,
    pub calls: BTreeMap<StmtId, usize>,
    pub leaks: Vec<Leak>,
    /// The secret `if`s around this point.
    conditions: Vec<Trail>,
    /// A `for` goes on counting after a secret `return`, so its counter stays public.
    in_step: bool,
    loops: BTreeMap<StmtId, LoopStates>,
    returned: State,
}

/// These outlive one visit, so that an inner loop does not start afresh in each outer pass.
#[derive(Default)]
struct LoopStates {
    head: State,
    step: State,
    exit: State,
}

impl<'a, 'p> Walker<'a, 'p> {
    pub fn new(analysis: &'a mut Analysis<'p>, function: &'p Function) -> Self {
        Self {
            analysis,
            function,
            state: State::default(),
            flat: BTreeSet::new(),
            calls: BTreeMap::new(),
            leaks: Vec::new(),
            conditions: Vec::new(),
            in_step: false,
            loops: BTreeMap::new(),
            returned: State::default(),
        }
    }

    /// The state in which a body ends.
    pub fn body(&mut self, body: &[Stmt], entry: &State) -> State {
        self.state = entry.clone();
        self.block(body);
        let mut exit = mem::take(&mut self.returned);
        exit.join(&self.state);
        exit
    }

    pub fn report(&mut self, sink: Sink, span: Span, secret: Option<Trail>) {
        let known = self.leaks.iter().any(|leak| leak.span == span && leak.sink == sink);
        if let Some(trail) = secret.filter(|_| !known) {
            self.leaks.push(Leak { sink, span, trail });
        }
    }

    /// The secret condition under which this point stands.
    pub fn under(&self) -> Option<Trail> {
        self.conditions.last().or(self.state.under.as_ref()).cloned()
    }

    /// The secret condition on which a write here to this root would depend.
    pub fn guard(&self, root: Root) -> Option<Trail> {
        let Root::Variable(id) = root else { return None };
        let slot = self.state.variables.get(&id).filter(|_| !self.in_step)?;
        self.conditions.get(slot.depth).or(slot.guard.as_ref()).cloned()
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
        self.leave(block);
    }

    fn leave(&mut self, block: &[Stmt]) {
        for statement in block {
            if let StmtKind::Declare(id) = &statement.kind {
                self.state.variables.remove(id);
            }
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Declare(id) => {
                let slot = Slot { depth: self.conditions.len(), ..Slot::default() };
                self.state.variables.insert(*id, slot);
            }
            StmtKind::Store(place, value) => {
                let taint = self.value(value);
                self.assign(place, value.bits().into(), taint, value.span);
            }
            StmtKind::Declassify(place, value) => {
                self.value(value);
                self.report(Sink::Declassify, span, self.under());
                let reach = self.reach(place, Some(value.bits().into()), Sink::Write);
                self.write(place.root, &reach, Taint::default());
            }
            StmtKind::If { condition, then, otherwise } => {
                self.branch(statement.id, condition, then, otherwise);
            }
            StmtKind::Loop(repeated) => self.repeat(statement.id, repeated),
            StmtKind::Break(id) => self.jump(Sink::Break, span, *id, |states| &mut states.exit),
            StmtKind::Continue(id) => {
                self.jump(Sink::Continue, span, *id, |states| &mut states.step);
            }
            StmtKind::Return => self.finish(span),
            StmtKind::Call(call) => self.call(statement.id, call, span),
            StmtKind::Block { body, .. } => self.block(body),
            StmtKind::Check(_) | StmtKind::Ghost(_) | StmtKind::Forall(_) => {}
        }
    }

    /// Stores `bits` bits of a value that was computed at `span`.
    pub fn assign(&mut self, place: &Place, bits: u64, mut taint: Taint, span: Span) {
        let reach = self.reach(place, Some(bits), Sink::Write);
        let Root::Variable(id) = place.root else { return };
        let is_result = self.function.result == Some(id);
        let name = &self.function.variable(id).name;
        let guard = self.guard(place.root);
        let sink = match place.ty.bare() {
            _ if is_result => Sink::PublicResult,
            Type::Usize => Sink::Usize,
            _ => Sink::PublicPlace,
        };
        if place.ty.has_public_part() && guard.is_some() {
            match is_result {
                true => self.report(Sink::GuardedResult, span, guard.clone()),
                false => self.report(Sink::GuardedPlace, place.span, guard.clone()),
            }
            taint = taint.unlabelled(&place.ty);
        }
        self.report(sink, span, taint.against(&place.ty));
        taint.join(&Taint::over(0..bits, guard).unlabelled(&place.ty));
        if !name.is_empty() && !is_result && taint.any().is_some() {
            let text = format!("so `{name}` holds a secret");
            taint = taint.map(|trail| trail.then(place.span, &text));
        }
        self.write(place.root, &reach, taint);
    }

    fn branch(&mut self, id: StmtId, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let depth = self.conditions.len();
        if let Some(trail) = self.value(condition).any() {
            self.flat.insert(id);
            self.conditions.push(trail.then(condition.span, "this condition is secret"));
        }
        let before = self.state.clone();
        self.block(then);
        let after_then = mem::replace(&mut self.state, before);
        self.block(otherwise);
        self.state.join(&after_then);
        self.conditions.truncate(depth);
    }

    fn repeat(&mut self, id: StmtId, repeated: &Loop) {
        self.states(id, |states| &mut states.head, Flow::Into);
        loop {
            self.states(id, |states| &mut states.head, Flow::OutOf);
            let condition = &repeated.condition;
            condition.setup.iter().for_each(|statement| self.statement(statement));
            let secret = self.value(&condition.value).any();
            self.report(Sink::LoopCondition, condition.value.span, secret);
            self.leave(&condition.setup);
            if !matches!(&condition.value.kind, ExprKind::Literal(n) if n.is_one()) {
                self.states(id, |states| &mut states.exit, Flow::Into);
            }
            self.block(&repeated.body);
            self.states(id, |states| &mut states.step, Flow::OutOf);
            let outer = mem::replace(&mut self.in_step, true);
            self.block(&repeated.step);
            self.in_step = outer;
            if !self.states(id, |states| &mut states.head, Flow::Into) {
                break;
            }
        }
        self.state.reachable = false;
        self.states(id, |states| &mut states.exit, Flow::OutOf);
    }

    /// Joins the present state with one of a loop's, and says whether the receiver changed.
    fn states(&mut self, id: StmtId, which: Which, flow: Flow) -> bool {
        let kept = which(self.loops.entry(id).or_default());
        match flow {
            Flow::Into => kept.join(&self.state),
            Flow::OutOf => kept.reachable && self.state.join(kept),
        }
    }

    fn jump(&mut self, sink: Sink, span: Span, id: StmtId, target: Which) {
        self.report(sink, span, self.under());
        self.states(id, target, Flow::Into);
        self.state.reachable = false;
    }

    /// A `return` under a secret `if` does not jump: the rest runs, with no effect.
    fn finish(&mut self, span: Span) {
        if let Some(condition) = self.conditions.last() {
            let text = "all that runs after this `return` is under that condition";
            self.state.fall_under(&condition.then(span, text));
        } else {
            self.returned.join(&self.state);
            self.state.reachable = false;
        }
    }
}

type Which = fn(&mut LoopStates) -> &mut State;

enum Flow {
    Into,
    OutOf,
}
