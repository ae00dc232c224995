//! Compiled code that a search can change a little at a time. A change takes one routine through
//! the last stages again, and its callers only if they would notice.

mod orders;
mod vary;

use super::allocate::{Location, Step};
use super::assemble::assemble_with;
use super::cores::{Core, cores_of};
use super::frame::Summary;
use super::pool::Pool;
use super::select::Selected;
use super::simulate::cycles;
use super::stages::{Course, Placed, Stages};
use super::wipe::Wipe;
use crate::output::flat::{self, Unlinked};
use crate::ssa::{Callee, Module, Op};
use crate::tuning::{Digest, Profile, Profiler, RoutineChoices};
use crate::{Options, arm::Arm, optimised_module, x86::X86};
use cycloid_ir::{Architecture, Diagnostic, Features, Program};
use fastrand::Rng;
use rustc_hash::FxHasher;
use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// What a draft is to be measured by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Yardstick {
    /// It gives [`Draft::code`], which must be for x86.
    Clock,
    /// It gives [`Draft::cycles`]: on the core of this name, or else on all that could run it.
    Model(Option<&'static str>),
}

/// Copies share all that they have in common.
#[derive(Clone)]
pub struct Draft {
    shared: Rc<Shared>,
    routines: Vec<Rc<Made>>,
}

struct Shared {
    module: Module,
    profiler: Profiler,
    pool: RefCell<Pool>,
    yardstick: Yardstick,
    /// Whether any routine does.
    wipes: bool,
}

struct Made {
    /// The `Selected` of the module's machine.
    selected: Rc<dyn Any>,
    course: Course,
    summary: Summary,
    code: Unlinked,
    blocks: Vec<Tally>,
    /// Of its allocation, to tell when a change has made no difference.
    fingerprint: u64,
}

struct Tally {
    instructions: usize,
    cycles: f64,
    /// The numbers of the instructions for which a value had to be moved, or read from memory.
    troubled: Vec<u32>,
}

impl Draft {
    pub fn new(
        program: &Program,
        options: &Options,
        yardstick: Yardstick,
    ) -> Result<Self, Vec<Diagnostic>> {
        let module = optimised_module(program, options)?;
        let (profiler, pool) = (Profiler::new(&module), Pool::new(module.data.clone()).into());
        let wipes = module.routines.iter().any(|routine| routine.wipes);
        let shared = Rc::new(Shared { module, profiler, pool, yardstick, wipes });
        let mut draft = Draft { shared, routines: Vec::new() };
        for index in 0..draft.shared.module.routines.len() {
            let made = match options.target.architecture() {
                Architecture::X86 => draft.first::<X86>(index, options),
                Architecture::Arm => draft.first::<Arm>(index, options),
            };
            draft.routines.push(Rc::new(made.map_err(|error| vec![error])?));
        }
        Ok(draft)
    }

    /// The CPUs for which an export is compiled. A dispatcher takes the last that it can.
    pub fn variants(&self, export: usize) -> Vec<Features> {
        self.entries(export).map(|entry| self.shared.module.routines[entry].cpu).collect()
    }

    /// Of a call with these arguments. `None` if there is no such variant, or if the call takes
    /// more than `fuel` operations.
    pub fn profile(&self, variant: (usize, Features), words: &[u64], fuel: u64) -> Option<Profile> {
        let Shared { module, profiler, .. } = &*self.shared;
        let entry = self.entries(variant.0).find(|at| module.routines[*at].cpu == variant.1)?;
        profiler.run(module, entry, words, fuel)
    }

    /// All that a call needs, with its entry first. `None` if it calls another object.
    pub fn code(&self, profile: &Profile) -> Option<Vec<u8>> {
        let routines = Vec::from_iter(self.routines.iter().map(|made| &made.code));
        flat::link(&routines, profile.entry, &self.shared.pool.borrow().data)
    }

    pub fn cycles(&self, profile: &Profile) -> f64 {
        profile.counts.iter().map(|(at, count)| self.tally(*at).cycles * *count as f64).sum()
    }

    /// How many run in a call.
    pub fn instructions(&self, profile: &Profile) -> u64 {
        profile.counts.iter().map(|(at, count)| self.tally(*at).instructions as u64 * count).sum()
    }

    /// How many instructions there are.
    pub fn size(&self) -> usize {
        self.routines.iter().flat_map(|made| &made.blocks).map(|block| block.instructions).sum()
    }

    /// The entries that make a build give this code.
    pub fn choices(&self) -> BTreeMap<Digest, RoutineChoices> {
        let courses = self.routines.iter().rev().map(|made| &made.course);
        let tuned = courses.filter(|course| course.choices != RoutineChoices::default());
        tuned.map(|course| (course.digest, course.choices.clone())).collect()
    }

    /// Of the routines that run in a call.
    pub fn digests(&self, profile: &Profile) -> impl Iterator<Item = Digest> {
        profile.counts.iter().map(|((routine, _), _)| self.routines[*routine].course.digest)
    }

    /// The same with one random change, in a block that is the likelier the more of a call it is.
    /// Also gives how often that block runs. `None` if the change was impossible, or did nothing.
    pub fn varied(&self, profile: &Profile, random: &mut Rng) -> Option<(Draft, u64)> {
        let mut rest = random.u64(..self.instructions(profile).max(1));
        let &(at, count) = profile.counts.iter().find(|(at, count)| {
            let share = self.tally(*at).instructions as u64 * count;
            rest.checked_sub(share).map(|less| rest = less).is_none()
        })?;
        let draft = match self.shared.module.target.architecture() {
            Architecture::X86 => self.varied_at::<X86>(at, random),
            Architecture::Arm => self.varied_at::<Arm>(at, random),
        };
        Some((draft?, count))
    }

    fn entries(&self, export: usize) -> impl Iterator<Item = usize> {
        self.shared.module.exports[export].variants.iter().map(|variant| variant.routine.index())
    }

    fn tally(&self, (routine, block): (usize, usize)) -> &Tally {
        &self.routines[routine].blocks[block]
    }

    fn with_stages<T>(&self, index: usize, work: impl FnOnce(&mut Stages) -> T) -> T {
        let (module, pool) = (&self.shared.module, &mut *self.shared.pool.borrow_mut());
        let summaries = &Vec::from_iter(self.routines[..index].iter().map(|made| made.summary));
        work(&mut Stages { module, routine: &module.routines[index], pool, summaries })
    }

    fn first<M: Wipe>(&self, index: usize, options: &Options) -> Result<Made, Diagnostic> {
        self.with_stages(index, |stages| {
            let (selected, course) = stages.plan::<M>(&options.tuning);
            let placed = stages.place::<M>(&selected, &course)?;
            Ok(self.finish::<M>(stages, Rc::new(selected), course, &placed))
        })
    }

    fn varied_at<M: Wipe>(&self, (index, block): (usize, usize), random: &mut Rng) -> Option<Self> {
        let old = &self.routines[index];
        let made = self.with_stages(index, |stages| {
            let selected = old.selected.clone().downcast().ok()?;
            let troubled = &old.blocks[block].troubled;
            let course = old.course.clone();
            let mut change =
                vary::Change::<M> { stages, selected, course, block, troubled, random };
            change.make()?;
            let vary::Change { selected, course, .. } = change;
            let placed = stages.place::<M>(&selected, &course).ok()?;
            (fingerprint(&placed) != old.fingerprint)
                .then(|| self.finish::<M>(stages, selected, course, &placed))
        })?;
        let (mut draft, made) = (self.clone(), Rc::new(made));
        draft.routines[index] = made.clone();
        for (other, before) in self.routines.iter().enumerate() {
            // A build gives an entry to every routine that has its digest.
            let is_twin = before.course.digest == made.course.digest;
            if is_twin && other != index || draft.has_other_callees(self, other) {
                let course = if is_twin { &made.course } else { &before.course };
                draft.routines[other] = Rc::new(draft.again::<M>(other, course.clone())?);
            }
        }
        Some(draft)
    }

    /// Whether a routine must be made again. The depth of the stack matters only to wiping.
    fn has_other_callees(&self, old: &Draft, index: usize) -> bool {
        let needs = |draft: &Draft, callee: usize| {
            let Summary { changes, disturbs, is_wide, align, unwiped, .. } =
                draft.routines[callee].summary;
            (changes, disturbs, is_wide, align, self.shared.wipes.then_some(unwiped))
        };
        let differs = |callee: usize| needs(self, callee) != needs(old, callee);
        let blocks = &self.shared.module.routines[index].blocks;
        (0..index).any(differs)
            && blocks.iter().flat_map(|block| &block.instructions).any(|one| {
                matches!(one.op, Op::Call { callee: Callee::Routine(id), .. } if differs(id.index()))
            })
    }

    fn again<M: Wipe>(&self, index: usize, course: Course) -> Option<Made> {
        self.with_stages(index, |stages| {
            let selected = stages.select::<M>(&course.choices);
            let placed = stages.place::<M>(&selected, &course).ok()?;
            Some(self.finish::<M>(stages, Rc::new(selected), course, &placed))
        })
    }

    fn finish<M: Wipe>(
        &self,
        stages: &mut Stages,
        selected: Rc<Selected<M::Op>>,
        course: Course,
        placed: &Placed<M::Op>,
    ) -> Made {
        let (mut code, mut cores) = (Unlinked::default(), Vec::<&Core>::new());
        match self.shared.yardstick {
            Yardstick::Clock => {
                let (lines, hint) = (stages.emit::<M>(placed), &mut Default::default());
                code = Unlinked::new(assemble_with(lines, hint, M::encode_without_text));
            }
            Yardstick::Model(None) => cores = stages.processor::<M>().cores,
            Yardstick::Model(Some(name)) => {
                cores = cores_of(stages.module.target.architecture());
                cores.retain(|core| core.name == name);
            }
        }
        let mut blocks =
            Vec::from_iter((0..placed.code.blocks.len()).map(|x| tally(placed, x, &cores)));
        blocks[0].instructions += 2 * placed.frame.saved.len();
        blocks[0].cycles += placed.frame.saved.len() as f64 / 2.0;
        let (summary, fingerprint) = (placed.frame.summary, fingerprint(placed));
        Made { selected, course, summary, code, blocks, fingerprint }
    }
}

fn tally<O>(placed: &Placed<O>, block: usize, cores: &[&Core]) -> Tally {
    let (code, allocated) =
        (&placed.code.blocks[block].instructions, &placed.allocation.blocks[block]);
    let (mut troubled, mut has_moved) = (Vec::new(), false);
    for step in &allocated.steps {
        if let Step::Run { index, uses, .. } = step {
            let reads_memory = uses.iter().any(|at| !matches!(at, Location::Register(_)));
            troubled.extend(code[*index].number.filter(|_| has_moved || reads_memory));
        }
        has_moved = matches!(step, Step::Move(_));
    }
    let cycles = cores.iter().map(|core| cycles(code, allocated, core) / cores.len() as f64).sum();
    let instructions = allocated.steps.len() + allocated.edges.first().map_or(0, Vec::len);
    Tally { instructions, cycles, troubled }
}

fn fingerprint<O>(placed: &Placed<O>) -> u64 {
    let mut hasher = FxHasher::default();
    for (block, allocated) in placed.code.blocks.iter().zip(&placed.allocation.blocks) {
        for step in &allocated.steps {
            match step {
                Step::Move(one) => (one.from, one.to).hash(&mut hasher),
                Step::Run { index, uses, definitions } => {
                    let one = &block.instructions[*index];
                    (one.origin, one.spoils_flags, uses, definitions).hash(&mut hasher)
                }
            }
        }
    }
    hasher.finish()
}
