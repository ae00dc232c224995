//! Words that are constants in disguise, which make much that is above them agree by accident.

use super::Engine;
use super::scope::Scope;
use super::sweep::{PATIENCE, Pass, STEPS_PER_TERM};
use cycloid_kernel::{Op, Term};
use rustc_hash::FxHashMap;

impl Engine<'_> {
    /// Merges those that a glance shows to be constant, on either side. `None` once the fuel is gone.
    pub(super) fn merge_constants(&mut self, scope: &mut Scope, goal: Term) -> Option<()> {
        let mut inside = self.terms.subterms(&[goal], |_| true);
        inside.retain(|term| self.is_mergeable(*term));
        self.spend(STEPS_PER_TERM * inside.len() as u64)?;
        let samples = self.samples(inside.len(), Pass::Glance as u64);
        let mut simulation = self.simulation(scope, samples);
        let (mut images, reserve) = (FxHashMap::default(), self.fuel.saturating_sub(PATIENCE));
        for old in inside {
            let rebuilt = self.rebuilt(old, &images);
            let is_work = !matches!(self.terms.op(rebuilt), Op::Join | Op::Slice { .. } | Op::Byte)
                && !self.terms.operands(rebuilt).is_empty();
            if is_work && self.terms.width(rebuilt) > 1 && self.fuel > reserve {
                simulation.run(self.terms, &[rebuilt]);
                let sort = self.terms.sort(rebuilt);
                if let Some(to) = simulation.constant(rebuilt).map(|x| self.terms.literal(sort, x))
                    && let Some(equality) =
                        self.prove_pair(scope, &mut simulation, [rebuilt, to], Pass::Glance)
                {
                    self.add_merge(scope, rebuilt, to, equality);
                }
            }
            images.insert(old, self.image(scope, old, rebuilt).unwrap_or(rebuilt));
        }
        self.spend(0)
    }
}
