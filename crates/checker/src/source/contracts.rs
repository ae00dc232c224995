//! Contracts, and the definitions by which pure functions are known.

use super::calls::{Passed, parameters};
use super::induction::falls;
use super::places::{Binding, sort_of};
use super::{Changes, Executor, Purpose, Step};
use crate::{Contents, Duty};
use cycloid_ir::*;
use cycloid_kernel::{Definition, INDEX, Sort, Term};

impl<'a> Executor<'a> {
    pub(super) fn as_ghost<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was = std::mem::replace(&mut self.ghost, true);
        let result = work(self);
        self.ghost = was;
        result
    }

    pub(super) fn mutely<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was = std::mem::replace(&mut self.muted, true);
        let result = work(self);
        self.muted = was;
        result
    }

    /// The value of a clause of a contract.
    pub(super) fn claim(&mut self, clause: &'a Computed) -> Step<Term> {
        self.as_ghost(|this| this.compute(clause))
    }

    pub(crate) fn demand_all(&mut self, clauses: &'a [Computed], duty: Duty) -> Step {
        for clause in clauses {
            if !self.muted && !self.state.path.is_dead() {
                let holds = self.claim(clause)?;
                self.demand(duty, holds, clause.value.span, "");
            }
        }
        Ok(())
    }

    /// Learns clauses that are proved, and proved safe, elsewhere.
    pub(crate) fn assume_all(&mut self, clauses: &'a [Computed]) -> Step {
        for clause in clauses {
            if !self.muted {
                let holds = self.mutely(|this| this.claim(clause))?;
                self.learn(holds);
            }
        }
        Ok(())
    }

    /// Makes the result what the contract says that it equals.
    pub(super) fn take_stated(&mut self, setup: &'a [Stmt], word: &'a Expr) -> Step {
        let word = self.mutely(|this| this.as_ghost(|this| this.eval_after(setup, word)))?;
        self.set_result(word);
        Ok(())
    }

    /// Learns that the result of the call just made is what the body gives, unless that comes out
    /// of a run-time loop.
    pub(super) fn unfold(&mut self) -> Step {
        let Some(named) = self.result() else { return Ok(()) };
        let (before, limit) = (self.state.clone(), self.run.symbols_end);
        let zero = self.terms.literal(self.terms.sort(named), 0.into());
        self.set_result(zero);
        self.mutely(|this| this.body(0))?;
        let body = self.result().filter(|x| self.terms.symbols_end(*x) <= limit);
        self.state = before;
        if let Some(body) = body {
            let same = self.terms.equal(named, body);
            self.learn(same);
        }
        Ok(())
    }

    /// Learns clauses, and demands that each is safe to evaluate given those before it.
    pub(crate) fn suppose_all(&mut self, clauses: &'a [Computed]) -> Step {
        for clause in clauses {
            let holds = self.claim(clause)?;
            self.learn(holds);
        }
        Ok(())
    }

    /// The `requires` of the call just entered.
    pub(super) fn demand_requires(&mut self, is_safe: bool) -> Step {
        for clause in &self.frame().function.requires {
            let holds =
                if is_safe { self.mutely(|this| this.claim(clause)) } else { self.claim(clause) }?;
            self.demand(Duty::Requires, holds, clause.value.span, "");
        }
        Ok(())
    }

    /// That the call just entered, if it is to the outermost function, has a smaller measure.
    pub(super) fn demand_progress(&mut self) -> Step {
        let (function, span) = (self.frame().function, self.frame().call);
        if !std::ptr::eq(function, self.frames[0].function) {
            return Ok(());
        }
        let mut goal = Term::FALSE;
        if let Some((measure, before)) = function.decreases.as_ref().zip(self.measure) {
            let after = self.mutely(|this| this.claim(measure))?;
            goal = falls(self.terms, before, after);
        }
        self.demand(Duty::RecursionEnds, goal, span, "");
        Ok(())
    }

    /// The current function applied to its arguments. A reference of run-time length stands for two
    /// of them: an array, and an index into it.
    pub(super) fn application(&mut self, id: FunctionId) -> Step<Term> {
        let (function, mut arguments) = (self.frame().function, Vec::new());
        for (id, parameter) in parameters(function) {
            let binding = self.binding(Root::Variable(id));
            if let Some(sort) = sort_of(&parameter.ty) {
                arguments.push(self.load(&binding, sort));
            } else if parameter.ty.size().is_none() {
                let (contents, at) = (self.contents(binding.target), self.address(&binding));
                let (array, index) = contents.array(self.terms, &at).unwrap_or_else(|| {
                    let nothing = self.terms.bits(8, 0);
                    (self.terms.array(nothing), at.offset)
                });
                arguments.extend([array, index]);
            }
        }
        let number = number_in_terms(self.program, id);
        if self.terms.definition(number).is_none() {
            // While a function is being proved, its own definition cannot be relied on.
            let is_established =
                self.purpose != Purpose::Prove || !std::ptr::eq(function, self.frames[0].function);
            let (plan, changes) = (Plan::default(), Changes::new());
            Executor::new(self.terms, self.program, Purpose::Define, &plan, &changes)
                .register(id, is_established)?;
        }
        Ok(self.terms.apply(number, result_sort(function), &arguments))
    }

    fn register(&mut self, id: FunctionId, is_established: bool) -> Step {
        let (function, number) = (self.program.function(id), number_in_terms(self.program, id));
        let (mut symbols, mut passed, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
        for (id, parameter) in parameters(function) {
            let sort =
                sort_of(&parameter.ty).or(parameter.ty.size().is_none().then_some(Sort::Bytes));
            let value = sort.map(|sort| self.fresh(sort));
            symbols.extend(value);
            if !parameter.role.is_reference() {
                passed.push(Passed::Value(value));
                continue;
            }
            let contents = value.map(|value| Contents::of(self.terms, value)).unwrap_or_default();
            let mut binding: Binding = self.push_slot(id, &parameter.ty, contents);
            if sort == Some(Sort::Bytes) {
                binding.offset = self.fresh(INDEX);
                symbols.push(binding.offset);
                arrays.extend(value.map(|array| (array, &parameter.ty)));
            }
            passed.push(Passed::Reference(binding));
        }
        let (name, result, limit) =
            (function.name.clone(), result_sort(function), self.run.symbols_end);
        let (requires, ensures, extents) = (Term::FALSE, Term::TRUE, Vec::new());
        let mut definition = Definition {
            name,
            parameters: symbols,
            result,
            body: None,
            requires,
            ensures,
            extents,
        };
        self.terms.define(number, definition.clone());
        if !is_established || function.kind == FunctionKind::Code && !function.has_contract {
            return Ok(());
        }
        self.enter(function, function.span, passed);
        let mut requires = self.sizes_are_sane();
        for clause in &function.requires {
            requires.push(self.claim(clause)?);
        }
        if function.kind == FunctionKind::Spec {
            // Its own proof shows that it reads nothing outside its arguments.
            definition.extents =
                arrays.into_iter().map(|(array, ty)| (array, self.size(ty))).collect();
        }
        if function.kind == FunctionKind::Spec && !function.is_opaque {
            let before = self.state.clone();
            self.body(0)?;
            definition.body = self.result().filter(|x| self.terms.symbols_end(*x) <= limit);
            self.state = before;
        }
        let named = self.terms.apply(number, result, &definition.parameters);
        self.set_result(named);
        let mut ensures = Vec::new();
        for clause in &function.ensures {
            ensures.push(self.claim(clause)?);
        }
        ensures.retain(|clause| self.terms.symbols_end(*clause) <= limit);
        (definition.requires, definition.ensures) =
            (self.terms.all(&requires), self.terms.all(&ensures));
        if self.terms.symbols_end(definition.requires) <= limit {
            self.terms.define(number, definition);
        }
        Ok(())
    }
}

/// The `e` of an `#[inline]` function whose result is a word, and whose contract is `result == e`.
pub(super) fn stated_word(function: &Function) -> Option<(&[Stmt], &Expr)> {
    let ([Computed { setup, value }], result) = (&function.ensures[..], function.result?) else {
        return None;
    };
    let ExprKind::Compare { op: CompareOp::Equal, left, right } = &value.kind else { return None };
    let (ExprKind::Load(place), ty) = (&left.kind, &function.variable(result).ty) else {
        return None;
    };
    let is_whole = place.root == Root::Variable(result) && place.ty.size() == ty.size();
    (is_whole && function.inline == Inline::Always && matches!(ty.bare(), Type::Word { .. }))
        .then_some((setup, right))
}

fn result_sort(function: &Function) -> Sort {
    function.result.and_then(|id| sort_of(&function.variable(id).ty)).expect("it is pure")
}

/// No two functions have the same. It goes by the name, so that a function's terms, and so the
/// search for its proofs, stay the same as other functions come and go.
fn number_in_terms(program: &Program, id: FunctionId) -> u32 {
    use std::hash::BuildHasher;
    let hash = |x: &Function| (rustc_hash::FxBuildHasher.hash_one(&x.name) as u32 | 1 << 19) << 12;
    let own = hash(program.function(id));
    match program.functions[..id.0 as usize].iter().filter(|x| hash(x) == own).count() {
        rank @ ..4096 => own | rank as u32,
        _ => id.0,
    }
}
