//! Two bodies whose loops go round in step.
//!
//! When bodies are compared, a loop of the second that carries the same kinds of value as the loop
//! in the same place of the first is its twin, and shares its symbols. It must then start from the
//! same values, compute the same next ones, and stop at the same time.

use super::{Carried, Executor, SourceLoop};
use crate::Duty;
use cycloid_ir::Span;
use cycloid_kernel::Term;

impl Executor<'_> {
    /// The loops so far are the first body's, and those from here on the second's.
    pub(crate) fn start_second_body(&mut self) {
        self.first_body_loops = self.run.loops.len();
    }

    /// The twin of the loop that is about to be recorded.
    pub(super) fn twin(&self, carried: &[Carried]) -> Option<usize> {
        let index = self.run.loops.len() - self.first_body_loops;
        let twin = self.run.loops[..self.first_body_loops].get(index)?;
        let parent = self.open_loop.map(|open| self.run.loops[open].twin);
        let sorts =
            |carried: &[Carried]| Vec::from_iter(carried.iter().map(|x| self.terms.sort(x.symbol)));
        let is_alike = parent == twin.parent.map(Some) && sorts(&twin.carried) == sorts(carried);
        (is_alike && !self.muted).then_some(index)
    }

    /// How many facts hold here, if inside a twin: none that rest on the other's having ended.
    pub(super) fn facts_of_twin(&self) -> Option<usize> {
        let open = std::iter::successors(self.open_loop, |inner| self.run.loops[*inner].parent);
        open.filter_map(|index| self.run.loops[index].twin)
            .map(|twin| self.run.loops[twin].facts.end)
            .next()
    }

    pub(super) fn demand_same_start(&mut self, twin: usize, carried: &[Carried], span: Span) {
        let twin = self.run.loops[twin].clone();
        let mut parts = self.equal_values(&twin.carried, carried, |x| x.on_entry);
        parts.push(twin.head.path.beyond(self.terms, &self.state.path));
        let goal = self.terms.all(&parts);
        self.demand(Duty::VariantsAgree, goal, span, "");
    }

    /// The current state is the one that goes round.
    pub(super) fn demand_same_step(&mut self, record: &SourceLoop, span: Span) {
        let Some(twin) = record.twin.map(|twin| self.run.loops[twin].clone()) else { return };
        let parts = self.equal_values(&twin.carried, &record.carried, |x| x.next);
        let goal = self.terms.all(&parts);
        self.demand(Duty::VariantsAgree, goal, span, "");
        let back = std::mem::replace(&mut self.state.path, record.head.path.clone());
        let own = back.beyond(self.terms, &record.head.path);
        let other = twin.back.path.beyond(self.terms, &twin.head.path);
        let goal = self.terms.equal(own, other);
        self.demand(Duty::VariantsAgree, goal, span, "");
        self.state.path = back;
    }

    fn equal_values(
        &mut self,
        a: &[Carried],
        b: &[Carried],
        value: fn(&Carried) -> Term,
    ) -> Vec<Term> {
        a.iter().zip(b).map(|(a, b)| self.terms.equal(value(a), value(b))).collect()
    }
}
