//! What may be assumed, and the merges that rest on it.

use super::claims::Claim;
use super::{Engine, State};
use cycloid_kernel::{BOOL, Op, Term};
use rustc_hash::FxHashMap;

/// What replaces some term.
#[derive(Clone, Copy)]
pub struct Merge {
    pub to: Term,
    pub equality: Claim,
}

/// Where the guard holds, a fact gives a symbol the value of a term made of older ones.
#[derive(Clone, Copy)]
pub struct Definition {
    pub symbol: Term,
    pub guard: Term,
    pub value: Term,
}

#[derive(Clone, Default)]
pub struct Scope {
    /// None is a conjunction.
    pub facts: Vec<Claim>,
    pub merges: FxHashMap<Term, Merge>,
    /// The guards of the symbols that are defined only under one.
    pub guards: FxHashMap<Term, Term>,
    /// How many case splits lead here.
    pub depth: usize,
}

impl Scope {
    pub fn merge(&self, state: &State, from: Term) -> Option<Merge> {
        self.merges.get(&from).or_else(|| state.merges.get(&from)).copied()
    }
}

impl Engine<'_> {
    pub(super) fn add_fact(&mut self, scope: &mut Scope, fact: Claim) {
        let denied = self.terms.is_negation(fact.formula).then(|| self.terms.not(fact.formula));
        let gate = denied.unwrap_or(fact.formula);
        if *self.terms.op(gate) != if denied.is_some() { Op::Or } else { Op::And } {
            return scope.facts.extend(Some(fact).filter(|_| fact.formula != Term::TRUE));
        }
        for input in self.terms.operands(gate).to_vec() {
            let part = if denied.is_some() { self.terms.not(input) } else { input };
            if let Some(part) = self.entail(part, &[fact], Some(gate)) {
                self.add_fact(scope, part);
            }
        }
    }

    pub(super) fn add_merge(&mut self, scope: &mut Scope, from: Term, to: Term, equality: Claim) {
        let lasts = self.conditions(equality).is_empty();
        let is_flat = matches!(self.terms.op(from), Op::Sum | Op::And | Op::Or | Op::Xor);
        if lasts && is_flat && self.terms.operands(equality.formula).contains(&from) {
            let inputs =
                self.terms.operands(from).iter().filter(|x| self.terms.value(**x).is_none());
            let youngest = inputs.max().copied().unwrap_or(from);
            self.state().merged_parts.entry(youngest).or_default().push(from);
        }
        let merges = if lasts { &mut self.state().merges } else { &mut scope.merges };
        merges.insert(from, Merge { to, equality });
    }

    /// The goal, if it is true or a fact, or if a fact is false.
    pub(super) fn known(&mut self, scope: &Scope, goal: Term) -> Option<Claim> {
        if goal == Term::TRUE {
            return Some(Claim::assumed(goal));
        }
        let fact = *scope.facts.iter().find(|fact| [goal, Term::FALSE].contains(&fact.formula))?;
        if fact.formula == goal { Some(fact) } else { self.entail(goal, &[fact], None) }
    }

    /// The definition that a fact is, if it is one.
    pub(super) fn definition(&mut self, fact: Term) -> Option<Definition> {
        let mut options = match self.terms.op(fact) {
            Op::Or => self.terms.operands(fact).to_vec(),
            _ => vec![fact],
        };
        options.sort_by_key(|option| self.terms.symbols_end(*option));
        let equation = options.pop()?;
        let (end, operands) =
            (self.terms.symbols_end(equation), self.terms.operands(equation).to_vec());
        let (newest, older): (Vec<Term>, Vec<Term>) =
            operands.iter().partition(|x| self.terms.symbols_end(**x) == end);
        let &[symbol] = &newest[..] else { return None };
        let is_new = options.iter().all(|option| self.terms.symbols_end(*option) < end);
        let value = match self.terms.op(equation) {
            _ if !is_new || !matches!(self.terms.op(symbol), Op::Symbol(_)) => return None,
            Op::Equal => older[0],
            Op::Xor => older.iter().fold(Term::TRUE, |total, next| self.terms.xor(total, *next)),
            _ => return None,
        };
        let unless = self.terms.any(&options);
        Some(Definition { symbol, guard: self.terms.not(unless), value })
    }

    /// Replaces the symbols that facts define with no guard, and notes the guards of the others.
    pub(super) fn use_definitions(&mut self, scope: &mut Scope) {
        scope.guards.clear();
        for fact in scope.facts.clone() {
            match self.definition(fact.formula) {
                Some(Definition { symbol, guard: Term::TRUE, value }) => {
                    self.merge_by_fact(scope, symbol, value, fact)
                }
                Some(Definition { symbol, guard, .. }) => drop(scope.guards.insert(symbol, guard)),
                None => {}
            }
        }
    }

    /// Replaces each fact by its truth value, and one side of each equation by the other.
    pub(super) fn use_facts(&mut self, scope: &mut Scope) {
        self.merge_facts(scope);
        self.simplify_facts(scope);
        self.merge_facts(scope);
    }

    fn merge_facts(&mut self, scope: &mut Scope) {
        self.use_definitions(scope);
        for fact in scope.facts.clone() {
            let denial = self.terms.not(fact.formula);
            self.merge_by_fact(scope, fact.formula, Term::TRUE, fact);
            self.merge_by_fact(scope, denial, Term::FALSE, fact);
            if let (Op::Equal, &[a, b]) =
                (self.terms.op(fact.formula), self.terms.operands(fact.formula))
            {
                let age = |term: Term| {
                    (self.terms.value(term).is_none(), self.terms.symbols_end(term), term)
                };
                let (from, to) = if age(a) > age(b) { (a, b) } else { (b, a) };
                self.merge_by_fact(scope, from, to, fact);
            }
        }
    }

    fn merge_by_fact(&mut self, scope: &mut Scope, from: Term, to: Term, equality: Claim) {
        if self.terms.value(from).is_none() && self.terms.equal(from, to) == equality.formula {
            scope.merges.entry(from).or_insert(Merge { to, equality });
        }
    }

    /// Rewrites each fact by all merges but those that it gave itself.
    pub(super) fn simplify_facts(&mut self, scope: &mut Scope) {
        let changed = self.touched_by_merges(scope);
        for fact in std::mem::take(&mut scope.facts) {
            let mut own = vec![fact.formula, self.terms.not(fact.formula)];
            own.extend(
                self.terms.operands(fact.formula).iter().filter(|x| self.terms.sort(**x) != BOOL),
            );
            own.retain(|from| {
                scope.merges.get(from).is_some_and(|merge| merge.equality.formula == fact.formula)
            });
            let is_touched = self.terms.operands(fact.formula).iter().any(|x| changed.contains(x))
                || scope.merge(&self.solver.equivalence, fact.formula).is_some()
                    && !own.contains(&fact.formula);
            let rewritten = is_touched.then(|| self.rewrite(scope, fact.formula, &own)).flatten();
            let simpler = rewritten
                .and_then(|(result, equality)| self.entail(result, &[fact, equality], None));
            self.add_fact(scope, simpler.unwrap_or(fact));
        }
    }

    /// The subterms of facts that have a merge somewhere inside.
    fn touched_by_merges(&self, scope: &Scope) -> rustc_hash::FxHashSet<Term> {
        let formulas: Vec<Term> = scope.facts.iter().map(|fact| fact.formula).collect();
        let mut touched = rustc_hash::FxHashSet::default();
        for term in self.terms.subterms(&formulas, |_| true) {
            let inside = self.terms.operands(term).iter().any(|operand| touched.contains(operand));
            if inside || scope.merge(&self.solver.equivalence, term).is_some() {
                touched.insert(term);
            }
        }
        touched
    }
}
