//! Loops: unrolled while their conditions are constants, or else cut at the head.

use super::induction::falls;
use super::{Carried, Changed, Executor, Purpose, SourceLoop, State, Step};
use crate::{Contents, Duty, Path, Refusal};
use cycloid_ir::*;
use cycloid_kernel::{BOOL, Term, Terms};
use std::rc::Rc;

pub(super) struct Jumps {
    id: StmtId,
    predicates: usize,
    breaks: Vec<State>,
    pub continues: Vec<State>,
}

impl<'a> Executor<'a> {
    pub(super) fn repeat(&mut self, stmt: &'a Stmt, repeat: &'a Loop) -> Step {
        let (id, predicates) = (stmt.id, self.predicates.len());
        let jumps = Jumps { id, predicates, breaks: Vec::new(), continues: Vec::new() };
        self.frame_mut().loops.push(jumps);
        let planned = self.scope().and_then(|scope| scope.cut.get(&id).copied());
        let copies = planned.or(self.plan.always_cut.contains(&id).then_some(1));
        let grouped = self.scope().and_then(|scope| scope.grouped.get(&id).copied());
        if let Some(size) = grouped.filter(|_| self.is_compiled() && !self.muted) {
            self.in_groups(stmt, repeat, size.max(1))?;
        } else if self.is_compiled() {
            self.test_at_bottom(stmt, repeat, copies)?;
        } else {
            self.test_at_top(stmt, repeat, copies.is_some())?;
        }
        let jumps = self.frame_mut().loops.pop().expect("pushed above");
        self.arrive(jumps.breaks);
        Ok(())
    }

    pub(super) fn jump(&mut self, target: StmtId, is_break: bool, span: Span) -> Step {
        let (state, predicates) = (self.leave(), self.predicates.len());
        let loops = &mut self.frame_mut().loops;
        let Some(jumps) = loops.iter_mut().find(|x| x.id == target && x.predicates == predicates)
        else {
            let error = Diagnostic::new("the certificate runs both arms of an `if` around a jump");
            return Err(error.label(span, "this jump").into());
        };
        if is_break { &mut jumps.breaks } else { &mut jumps.continues }.push(state);
        Ok(())
    }

    /// The shape that machine code has.
    fn test_at_bottom(&mut self, stmt: &'a Stmt, repeat: &'a Loop, copies: Option<u32>) -> Step {
        let (mut is_constant, mut done) = (self.test(repeat)?, 0);
        while copies.is_none() && is_constant && !self.state.path.is_dead() {
            is_constant = self.iterate(stmt, repeat, done, true)?;
            done += 1;
        }
        self.cut(stmt, 0, |this| {
            let is_speculative = this.live() != Term::TRUE;
            for copy in 0..copies.unwrap_or(1).max(1) {
                this.iterate(stmt, repeat, done + copy, true)?;
            }
            Ok(is_speculative)
        })
    }

    /// The shape that invariants speak of.
    fn test_at_top(&mut self, stmt: &'a Stmt, repeat: &'a Loop, is_cut: bool) -> Step {
        let (entry, mut done) = (self.state.path.clone(), 0);
        let is_endless = matches!(repeat.condition.value.kind, ExprKind::Literal(_));
        self.demand_invariants(repeat, Duty::InvariantOnEntry)?;
        while !is_cut && !self.state.path.is_dead() && (!is_endless || self.state.path == entry) {
            let before = self.state.clone();
            let condition = self.mutely(|this| this.compute(&repeat.condition))?;
            self.state = before;
            if self.terms.value(condition).is_none() {
                break;
            }
            self.test(repeat)?;
            self.iterate(stmt, repeat, done, false)?;
            self.demand_invariants(repeat, Duty::InvariantKept)?;
            done += 1;
        }
        let is_proving = self.purpose == Purpose::Prove && !self.muted;
        self.cut(stmt, 0, |this| {
            if is_proving {
                this.assume_all(&repeat.invariants)?;
            }
            this.test(repeat)?;
            let decreases = repeat.decreases.as_ref().filter(|_| is_proving);
            let before = decreases.map(|measure| this.claim(measure)).transpose()?;
            this.iterate(stmt, repeat, done, false)?;
            this.demand_invariants(repeat, Duty::InvariantKept)?;
            if let Some((measure, before)) = decreases.zip(before) {
                let after = this.claim(measure)?;
                let goal = falls(this.terms, before, after);
                this.demand(Duty::LoopEnds, goal, measure.value.span, "");
            }
            Ok(is_proving && decreases.is_none())
        })
    }

    fn demand_invariants(&mut self, repeat: &'a Loop, duty: Duty) -> Step {
        if self.purpose != Purpose::Prove {
            return Ok(());
        }
        self.demand_all(&repeat.invariants, duty)
    }

    /// Leaves the loop unless its condition holds, and says whether that is a constant.
    pub(super) fn test(&mut self, repeat: &'a Loop) -> Step<bool> {
        let condition = self.compute(&repeat.condition)?;
        let unless = self.terms.not(condition);
        let exit = self.state.path.and(self.terms, unless);
        if !exit.is_dead() {
            let exit = State { path: exit, slots: self.state.slots.clone() };
            self.jumps().breaks.push(exit);
        }
        self.state.path = self.state.path.and(self.terms, condition);
        Ok(self.terms.value(condition).is_some())
    }

    pub(super) fn iterate(
        &mut self,
        stmt: &Stmt,
        repeat: &'a Loop,
        number: u32,
        then_test: bool,
    ) -> Step<bool> {
        self.spend(stmt.span)?;
        let inner = self.child(stmt.id, number);
        let outer = std::mem::replace(&mut self.position, inner);
        self.block(&repeat.body)?;
        let continues = std::mem::take(&mut self.jumps().continues);
        self.arrive(continues);
        self.block(&repeat.step)?;
        let is_constant = then_test && self.test(repeat)?;
        self.position = outer;
        Ok(is_constant)
    }

    pub(super) fn jumps(&mut self) -> &mut Jumps {
        self.frame_mut().loops.last_mut().expect("inside a loop")
    }

    /// Runs one iteration from an arbitrary head. It says whether the loop still needs a measure.
    /// `stage` tells apart the loops that one statement becomes.
    pub(super) fn cut(
        &mut self,
        stmt: &Stmt,
        stage: u32,
        iteration: impl FnOnce(&mut Self) -> Step<bool>,
    ) -> Step {
        if self.state.path.is_dead() {
            return Ok(());
        }
        let (site, first_symbol) =
            (self.child(stmt.id, u32::MAX - stage).site, self.run.symbols_end);
        let mut carried = self.forget_changed(site)?;
        let twin = self.twin(&carried);
        if let Some(twin) = twin {
            self.demand_same_start(twin, &carried, stmt.span);
            for (own, other) in carried.iter_mut().zip(&self.run.loops[twin].carried) {
                own.symbol = other.symbol;
                own.changed.write(self.terms, &mut self.state, own.symbol);
            }
        }
        let (index, parent) = (self.run.loops.len(), self.open_loop);
        let first_fact = self.run.claims.facts.len();
        self.run.claims.facts.push(Term::TRUE);
        self.run.loops.push(SourceLoop {
            site,
            scope: self.position.scope,
            statement: stmt.id,
            origin: self.origin(stmt.span, ""),
            parent,
            twin,
            carried,
            symbols: first_symbol..self.run.symbols_end,
            body_symbols_end: 0,
            facts: first_fact..first_fact,
            head: self.state.clone(),
            back: State::default(),
            needs_measure: false,
            rounds: None,
        });
        self.open_loop = Some(index);
        let needs_measure = iteration(self)?;
        self.close(index, needs_measure, stmt.span);
        self.open_loop = parent;
        Ok(())
    }

    /// Gives a new symbol to all that the loop at this site changes.
    fn forget_changed(&mut self, site: u64) -> Step<Vec<Carried>> {
        let listed = self.changes.get(&site).cloned().unwrap_or_else(|| {
            let writable = self.state.slots.iter().enumerate().filter(|(_, slot)| slot.writable);
            let filled = writable.filter(|(_, slot)| *slot.contents != Contents::default());
            filled.map(|(slot, _)| Changed { slot, bytes: None, is_bit: false }).collect()
        });
        let (entry, mut carried) = (self.state.clone(), Vec::new());
        for changed in listed {
            let is_bit = |terms: &mut Terms, x| {
                terms.width(x) == 8 && {
                    let low = terms.without_leading_zeros(x);
                    terms.sort(low) == BOOL
                }
            };
            let whole = changed
                .whole(self.terms, &entry)
                .filter(|x| !changed.is_bit || is_bit(self.terms, *x));
            let on_entry = whole.and(changed.read(self.terms, &entry)).ok_or_else(|| {
                Refusal::malformed("the certificate names a variable that a loop does not have")
            })?;
            let symbol = self.fresh(self.terms.sort(on_entry));
            changed.write(self.terms, &mut self.state, symbol);
            carried.push(Carried { changed, symbol, on_entry, next: symbol });
        }
        Ok(carried)
    }

    /// Records how an iteration ends, and goes on from the last one.
    fn close(&mut self, index: usize, needs_measure: bool, span: Span) {
        let mut record = self.run.loops[index].clone();
        let mut expected = record.head.clone();
        for carried in &mut record.carried {
            // A gap, left by a store out of range, fails the comparison below.
            carried.next = carried.changed.read(self.terms, &self.state).unwrap_or(carried.symbol);
            carried.changed.write(self.terms, &mut expected, carried.next);
        }
        let slots = expected.slots.iter().zip(&self.state.slots);
        let touched = slots.filter(|(a, b)| !Rc::ptr_eq(&a.contents, &b.contents));
        let same: Vec<Term> =
            touched.map(|(a, b)| a.contents.equal(self.terms, &b.contents)).collect();
        let unchanged = self.terms.all(&same);
        // Even muted code must not be summed up wrongly.
        let muted = std::mem::replace(&mut self.muted, false);
        self.demand(Duty::SourceFrame, unchanged, span, "");
        self.demand_same_step(&record, span);
        self.muted = muted;
        record.facts.end = self.run.claims.facts.len();
        record.body_symbols_end = self.run.symbols_end;
        record.needs_measure = needs_measure && !self.state.path.is_dead();
        record.back = self.state.clone();
        self.learn(Term::FALSE);
        self.state.path = Path::dead();
        let frame = self.frames.last_mut().expect("the outermost frame stays");
        let jumps =
            frame.loops.iter_mut().flat_map(|x| x.breaks.iter_mut().chain(&mut x.continues));
        if record.back.path != record.head.path {
            for state in jumps.chain(&mut frame.returns) {
                state.path.forget_fork(self.terms, &record.back.path);
            }
        }
        self.run.loops[index] = record;
    }
}
