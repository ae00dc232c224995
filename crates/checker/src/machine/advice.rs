//! The choices that a run of machine code asks for. Every answer is checked.

use super::{Location, MachineState, Region};
use crate::object::Site;
use crate::source::Run;
use cycloid_kernel::{Term, Terms};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// That a machine loop goes round in step with one of the source's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pairing<T = Term> {
    pub source_loop: usize,
    /// What the loop changes that is of no more use.
    pub spoilt: Vec<Location>,
    /// What else it changes, in terms of the symbols of the source loop's head.
    pub related: Vec<(Location, T)>,
    /// Words, such as pointers, that move as far from where they start as such a term does.
    pub moving: Vec<(Location, T)>,
}

/// A routine that is running, and its stack pointer.
#[derive(Clone, Copy, Debug)]
pub struct Activation {
    pub entry: Site,
    pub stack: Option<(Region, i64)>,
}

/// Where the run is.
pub struct Moment<'a> {
    pub terms: &'a mut Terms,
    pub source: &'a Run,
    pub state: &'a MachineState,
    /// The regions whose addresses have been taken, in that order.
    pub regions: &'a [Region],
    pub at: Site,
    pub instructions_run: u64,
    /// Outermost first.
    pub routines: Vec<Activation>,
    /// The facts that hold here.
    pub facts: &'a [Term],
}

pub trait Advisor {
    /// Asked each time that a loop is reached. A loop with no pairing is run to its end.
    fn pairing(&mut self, moment: Moment) -> Option<Pairing>;

    /// Whether anything is to be restated before this instruction.
    fn restates(&mut self, at: Site, instructions_run: u64) -> bool;

    /// Other terms for what some locations hold: that is how a value becomes public.
    fn restate(&mut self, moment: Moment) -> Vec<(Location, Term)>;

    /// The array that an access at a run-time offset stays inside.
    fn window(
        &mut self,
        moment: Moment,
        region: Region,
        offset: Term,
        bytes: u32,
    ) -> Option<Range<i64>>;
}

impl super::Runner<'_> {
    pub(super) fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Advisor, Moment) -> T) -> T {
        let (mut routines, known) = (self.callers.clone(), self.known());
        routines.push(self.activation());
        let moment = Moment {
            terms: self.terms,
            source: self.run,
            state: &self.state,
            regions: &self.layout.met,
            at: self.at,
            instructions_run: self.instructions_run,
            routines,
            facts: &self.run.claims.facts[..known],
        };
        question(self.advisor, moment)
    }

    pub(super) fn activation(&mut self) -> Activation {
        let entry = self.routines.last().expect("a routine is running").entry;
        Activation { entry, stack: self.stack_pointer() }
    }
}
