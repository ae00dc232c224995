//! Runs source programs on symbols.
//!
//! A run is a set of terms over symbols. The inputs are symbols, and so is whatever a loop changes:
//! inside the loop such a symbol is the value at the head of any one iteration, and after the loop,
//! at the head of the last. Symbols are numbered in the order of the run.

mod audited;
mod calls;
mod contracts;
mod control;
mod expr;
mod externs;
mod groups;
mod induction;
mod inputs;
mod loops;
mod places;
mod routines;
mod twins;

pub(crate) use audited::{Ending, around_code};
pub(crate) use externs::{Dependence, Given, Lent, OpaqueCall, promoted};
pub use induction::{Carried, Changed, Changes, Inferred, SourceLoop};
pub use inputs::{Overlap, Parameter, overlaps};

use crate::{Claims, Contents, Duty, Merge, Obligation, Origin, Path, Refusal};
use cycloid_ir::*;
use cycloid_isa::Interface;
use cycloid_kernel::{Sort, Term, Terms};
use places::Binding;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// How many statements a run may execute.
const MAX_STATEMENTS: u64 = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// States a function's own obligations. Callees are known by their contracts.
    Prove,
    /// Finds the term that a definition stands for.
    Define,
    /// Runs a proved function for comparison with another of its bodies.
    Compare,
    /// Runs a proved function for comparison with its code for this CPU.
    Compile(Features),
}

/// A variable that exists, or the target of one of the outermost function's references.
#[derive(Clone, Debug)]
pub struct Slot {
    pub contents: Rc<Contents>,
    pub scope: Option<ScopeId>,
    pub variable: VariableId,
    pub ty: Type,
    pub writable: bool,
    pub predicated: bool,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub path: Path,
    /// Oldest first.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub struct Declassified {
    pub scope: Option<ScopeId>,
    pub statement: StmtId,
    pub value: Term,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub claims: Claims,
    pub parameters: Vec<Parameter>,
    pub start: State,
    /// How many facts the parameters' types and `requires` give.
    pub assumed: usize,
    pub end: State,
    pub result: Option<Term>,
    pub(crate) result_slot: Option<usize>,
    /// In the order in which they are entered.
    pub loops: Vec<SourceLoop>,
    pub declassified: Vec<Declassified>,
    /// In the order in which they are made.
    pub(crate) opaque_calls: Vec<OpaqueCall>,
    /// The symbols of public inputs, declassified values, and public outputs of opaque calls.
    pub public_symbols: Vec<Term>,
    /// What public arrays of outputs hold on entry. It is secret, but may be left where it is.
    pub stale_symbols: Vec<Term>,
    pub symbols_end: u32,
}

struct Frame<'a> {
    function: &'a Function,
    call: Span,
    bindings: FxHashMap<Root, Binding>,
    /// The slot of its [`ALIVE`] flag.
    alive: usize,
    returns: Vec<State>,
    loops: Vec<loops::Jumps>,
}

/// A reason why what runs now may not really be happening.
#[derive(Clone, Copy)]
enum Predicate {
    /// An arm of a flat `if`, entered when there were this many slots.
    Arm { condition: Term, older: usize },
    /// The slot of a call's flag.
    Alive(usize),
}

/// Where in the plan, and in the tree of calls and iterations, the run is.
#[derive(Clone, Copy)]
struct Position {
    scope: Option<ScopeId>,
    site: u64,
}

pub(crate) struct Executor<'a> {
    pub terms: &'a mut Terms,
    program: &'a Program,
    purpose: Purpose,
    plan: &'a Plan,
    changes: &'a Changes,
    /// The routines whose calls are opaque, and the one whose run this is.
    pub callees: &'a [&'a Interface],
    own_interface: Option<&'a Interface>,
    pub run: Run,
    pub state: State,
    frames: Vec<Frame<'a>>,
    predicates: Vec<Predicate>,
    position: Position,
    open_loop: Option<usize>,
    first_body_loops: usize,
    /// The `decreases` of the outermost function, on entry.
    measure: Option<Term>,
    /// Set in code whose safety is proved elsewhere: it then neither claims nor teaches anything.
    muted: bool,
    ghost: bool,
    learnt: FxHashSet<Term>,
    symbols: Vec<Term>,
    constants: FxHashMap<ConstantId, Rc<Contents>>,
    statements: u64,
}

type Step<T = ()> = Result<T, Refusal>;

impl<'a> Executor<'a> {
    pub fn new(
        terms: &'a mut Terms,
        program: &'a Program,
        purpose: Purpose,
        plan: &'a Plan,
        changes: &'a Changes,
    ) -> Self {
        Executor {
            terms,
            program,
            purpose,
            plan,
            changes,
            callees: &[],
            own_interface: None,
            run: Run::default(),
            state: State::default(),
            frames: Vec::new(),
            predicates: Vec::new(),
            position: Position { scope: Some(ScopeId(0)), site: 0 },
            open_loop: None,
            first_body_loops: 0,
            measure: None,
            muted: purpose == Purpose::Define,
            ghost: purpose == Purpose::Define,
            learnt: FxHashSet::default(),
            symbols: Vec::new(),
            constants: FxHashMap::default(),
            statements: 0,
        }
    }

    pub fn finish(mut self) -> Run {
        self.run.result = self.result();
        if let Some(result) = self.frame().function.result
            && let places::Target::Slot(slot) = self.binding(Root::Variable(result)).target
        {
            self.run.result_slot = Some(slot);
        }
        self.run.end = self.state;
        self.run
    }

    fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("the outermost frame stays")
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the outermost frame stays")
    }

    fn scope(&self) -> Option<&'a Scope> {
        self.plan.scopes.get(self.position.scope?.0 as usize)
    }

    /// The position of a call, or of an iteration or copy of a loop.
    fn child(&self, statement: StmtId, number: u32) -> Position {
        use std::hash::BuildHasher;
        let scope = self.scope().and_then(|scope| scope.children.get(&(statement, number)));
        let site = rustc_hash::FxBuildHasher.hash_one((self.position.site, statement.0, number, 1));
        Position { scope: scope.copied(), site }
    }

    fn fresh(&mut self, sort: Sort) -> Term {
        let symbol = self.terms.symbol(self.run.symbols_end, sort);
        self.run.symbols_end += 1;
        self.symbols.push(symbol);
        symbol
    }

    /// Takes a formula to hold from here on, on this path.
    fn learn(&mut self, formula: Term) {
        let fact = self.state.path.implies(self.terms, formula);
        if !self.muted && fact != Term::TRUE && self.learnt.insert(fact) {
            self.run.claims.facts.push(fact);
        }
    }

    /// Demands a proof of a formula on this path, and then knows it.
    pub fn demand(&mut self, duty: Duty, goal: Term, span: Span, text: &str) {
        let fact = self.state.path.implies(self.terms, goal);
        let limit = self.facts_of_twin();
        if self.muted || fact == Term::TRUE || limit.is_none() && self.learnt.contains(&fact) {
            return;
        }
        let (known, path) = (limit.unwrap_or(self.run.claims.facts.len()), self.state.path.clone());
        let origin = self.origin(span, text);
        self.run.claims.obligations.push(Obligation { duty, known, path, goal, origin });
        self.learn(goal);
    }

    fn origin(&self, span: Span, text: &str) -> Origin {
        let calls = self.frames.iter().skip(1).rev().map(|frame| frame.call);
        Origin { spans: [span].into_iter().chain(calls).collect(), text: text.into() }
    }

    fn spend(&mut self, span: Span) -> Step {
        self.statements += 1;
        if self.statements > MAX_STATEMENTS || self.terms.is_full() || self.state.path.is_too_long()
        {
            let help = "give long loops an `invariant`, or large callees an `ensures`";
            let error = Diagnostic::new("this function is too large to prove").help(help);
            return Err(error.label(span, "the limit was reached here").into());
        }
        Ok(())
    }
}

impl Merge for State {
    fn path(&mut self) -> &mut Path {
        &mut self.path
    }

    fn select(mut self, terms: &mut Terms, condition: Term, other: Self) -> Self {
        for (slot, other) in self.slots.iter_mut().zip(other.slots) {
            if !Rc::ptr_eq(&slot.contents, &other.contents) {
                slot.contents = Rc::new(slot.contents.select(terms, condition, &other.contents));
            }
        }
        self
    }
}
