//! What is known at one point of a function.

use super::taint::{Taint, Trail};
use cycloid_ir::VariableId;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct State {
    pub reachable: bool,
    /// Those in scope.
    pub variables: BTreeMap<VariableId, Slot>,
    /// A secret condition under which all the rest of the function stands: the caller's, or that
    /// of a `return`.
    pub under: Option<Trail>,
}

#[derive(Clone, Default)]
pub struct Slot {
    pub taint: Taint,
    /// How many of its function's secret `if`s were around its declaration.
    pub depth: usize,
    /// A condition like [`State::under`] that began after the variable was made.
    pub guard: Option<Trail>,
}

impl State {
    /// Merges in another way of getting here, and says whether that changed anything.
    pub fn join(&mut self, other: &State) -> bool {
        if !self.reachable {
            *self = other.clone();
            return other.reachable;
        }
        if !other.reachable {
            return false;
        }
        let mut grew = join_trail(&mut self.under, &other.under);
        self.variables.retain(|id, slot| {
            let Some(theirs) = other.variables.get(id) else { return false };
            grew |= slot.taint.join(&theirs.taint) | join_trail(&mut slot.guard, &theirs.guard);
            slot.depth = slot.depth.max(theirs.depth);
            true
        });
        grew
    }

    /// Puts all that follows under a secret condition.
    pub fn fall_under(&mut self, condition: &Trail) {
        let guards = self.variables.values_mut().map(|slot| &mut slot.guard);
        for guard in guards.chain([&mut self.under]) {
            guard.get_or_insert_with(|| condition.clone());
        }
    }
}

fn join_trail(ours: &mut Option<Trail>, theirs: &Option<Trail>) -> bool {
    let grew = ours.is_none() && theirs.is_some();
    if grew {
        ours.clone_from(theirs);
    }
    grew
}
