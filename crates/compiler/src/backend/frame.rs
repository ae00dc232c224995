//! Stack frames. From the stack pointer up: arguments for C, spill slots, variables, and saved
//! registers.
//!
//! Only an export saves registers, realigns the stack or probes it, and it does so for its callees
//! too. But a callee saves the frame pointer, if the export could be using it.

use super::allocate::{Allocation, Location, Step};
use super::machine::{Class, Register, Registers};
use super::wipe::{Wipe, ZEROS};
use crate::ssa::{self, Convention};
use cycloid_ir::Diagnostic;
use cycloid_isa::{Abi, STACK_ALIGNMENT};

/// As much as the checker allows an export and its callees.
const MOST_STACK_BYTES: u64 = 1 << 23;

/// What a routine's callers need to know of it.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// The registers that it or its callees change.
    pub changes: Registers,
    /// The vectors of which a C function that it calls keeps only as much as an export must.
    pub disturbs: Registers,
    /// Whether it or its callees use the upper halves of 256-bit registers.
    pub is_wide: bool,
    /// What the stack pointer must be a multiple of, before a call.
    pub align: u64,
    /// How many bytes below that stack pointer it and its callees may use.
    pub depth: u64,
    /// In how many they may leave secrets.
    pub unwiped: u64,
}

/// What a routine's calls need of its frame.
#[derive(Clone, Copy, Default)]
pub struct Calls {
    pub exist: bool,
    /// The most that any needs. It is wide if the routine itself is.
    pub callees: Summary,
    pub outgoing_bytes: u64,
}

#[derive(Default)]
pub struct Frame {
    /// From the stack pointer to the saved registers, or to where it was realigned.
    pub bytes: u64,
    pub spill_offset: u64,
    pub slot_offsets: Vec<u64>,
    /// General registers first, and without the frame pointer if that is set up.
    pub saved: Vec<Register>,
    pub has_frame_pointer: bool,
    pub realigns: bool,
    pub clears_upper_halves: bool,
    /// How many bytes apart, and how often, the stack is touched before it is used.
    pub probes: (u64, u64),
    /// How far below the stack pointer its callees may leave secrets.
    pub unwiped_below: u64,
    pub summary: Summary,
}

impl Calls {
    pub fn add(&mut self, callee: Summary) {
        let all = &mut self.callees;
        (all.changes, all.is_wide) =
            (all.changes.with(callee.changes), all.is_wide | callee.is_wide);
        (all.align, all.depth) = (all.align.max(callee.align), all.depth.max(callee.depth));
        all.unwiped = all.unwiped.max(callee.unwiped);
        (all.disturbs, self.exist) = (all.disturbs.with(callee.disturbs), true);
    }

    /// A link register is saved in a frame record, and wiping moves the stack pointer over the
    /// callees' frames.
    pub fn need_frame_pointer(&self, routine: &ssa::Routine, abi: &Abi) -> bool {
        self.exist && (abi.link.is_some() || routine.wipes)
    }
}

impl Frame {
    /// With `guards_frame_pointer`, a caller may be relying on that register.
    pub fn new<M: Wipe>(
        routine: &ssa::Routine,
        abi: &Abi,
        (calls, allocation): (&Calls, &Allocation),
        guards_frame_pointer: bool,
    ) -> Result<Self, Diagnostic> {
        let is_export = routine.convention != Convention::Internal;
        let mut frame = Self { summary: calls.callees, ..Self::default() };
        let mut align = frame.place_slots(routine, calls, allocation);
        frame.summary.changes = frame.summary.changes.with(written(allocation));
        if routine.wipes {
            let own = M::SCRATCH.iter().copied().chain([ZEROS]).collect();
            let more = if is_export { frame.summary.disturbs } else { own };
            frame.summary.changes = frame.summary.changes.with(more);
        }
        frame.save(|one| match is_export {
            true => one.is_saved(abi),
            false => one == M::FRAME_POINTER && guards_frame_pointer,
        });
        if abi.link.is_some() || frame.saved_of(Class::Vector).next().is_some() {
            align = align.max(STACK_ALIGNMENT);
        }
        frame.realigns = is_export && align > STACK_ALIGNMENT;
        frame.has_frame_pointer = frame.realigns || calls.need_frame_pointer(routine, abi);
        frame.clears_upper_halves = is_export && calls.callees.is_wide;
        let pushed = abi.return_address_bytes() + M::saved_bytes(&frame);
        let (counted, slack) = if frame.realigns { (0, align) } else { (pushed, 0) };
        frame.bytes = (frame.bytes + counted).next_multiple_of(align) - counted;
        frame.summary.align = align.max(STACK_ALIGNMENT);
        let own = pushed + slack + frame.bytes;
        // Wiping stores whole vectors, which are fastest aligned.
        let step = if routine.wipes { frame.summary.align } else { STACK_ALIGNMENT };
        frame.unwiped_below = calls.callees.unwiped.next_multiple_of(step);
        let below = calls.callees.depth.next_multiple_of(STACK_ALIGNMENT).max(frame.unwiped_below);
        frame.summary.depth = own + below;
        frame.summary.unwiped = if routine.wipes { pushed } else { own + frame.unwiped_below };
        let below_entry = frame.summary.depth - abi.return_address_bytes();
        if let Some(step) = abi.probe_bytes.filter(|_| is_export) {
            frame.probes = (step, below_entry.saturating_sub(1) / step);
        }
        if below_entry > MOST_STACK_BYTES { Err(too_deep(routine)) } else { Ok(frame) }
    }

    /// Gives the alignment that they, and the callees, need.
    fn place_slots(
        &mut self,
        routine: &ssa::Routine,
        calls: &Calls,
        allocation: &Allocation,
    ) -> u64 {
        let widest = if calls.callees.is_wide { 32 } else { STACK_ALIGNMENT };
        let mut align = allocation.slots.align.max(calls.callees.align);
        self.spill_offset = calls.outgoing_bytes.next_multiple_of(allocation.slots.align);
        self.bytes = self.spill_offset + allocation.slots.bytes;
        self.slot_offsets = vec![0; routine.slots.len()];
        let mut by_size: Vec<_> = routine.slots.iter().enumerate().collect();
        by_size.sort_by_key(|(_, slot)| slot.size);
        for (index, slot) in by_size.into_iter().filter(|(_, slot)| slot.size > 0) {
            let own = slot.align.clamp(8, widest);
            self.slot_offsets[index] = self.bytes.next_multiple_of(own);
            (self.bytes, align) = (self.slot_offsets[index] + slot.size, align.max(own));
        }
        align
    }

    fn save(&mut self, must_keep: impl Fn(Register) -> bool) {
        self.saved = self.summary.changes.iter().filter(|one| must_keep(*one)).collect();
        self.saved.iter().for_each(|one| self.summary.changes.remove(*one));
    }

    pub fn saved_of(&self, class: Class) -> impl DoubleEndedIterator<Item = Register> + Clone {
        self.saved.iter().copied().filter(move |register| register.class() == class)
    }

    /// With no loops or declassified values yet.
    pub fn hint(&self, routine: &ssa::Routine) -> cycloid_hints::Routine {
        let mut hint = cycloid_hints::Routine { frame_bytes: self.bytes, ..Default::default() };
        let slots = routine.slots.iter().zip(&self.slot_offsets);
        for (slot, offset) in slots.filter(|(slot, _)| slot.size > 0) {
            hint.homes.extend(slot.holds.iter().map(|name| (*name, *offset)));
            hint.arrays
                .extend(slot.arrays.iter().map(|array| offset + array.start..offset + array.end));
        }
        hint
    }
}

fn too_deep(routine: &ssa::Routine) -> Diagnostic {
    Diagnostic::new(format!("a function needs over {} MiB of stack", MOST_STACK_BYTES >> 20))
        .label(routine.span, "its variables, and those of what it calls, are too large")
        .help("have the caller lend the memory, as a `&mut` parameter")
}

fn written(allocation: &Allocation) -> Registers {
    let mut registers = Registers::NONE;
    let mut note = |location| {
        if let Location::Register(register) = location {
            registers.insert(register);
        }
    };
    for block in &allocation.blocks {
        block.edges.iter().flatten().for_each(|one| note(one.to));
        for step in &block.steps {
            match step {
                Step::Move(one) => note(one.to),
                Step::Run { definitions, .. } => {
                    definitions.iter().for_each(|register| note(Location::Register(*register)));
                }
            }
        }
    }
    registers
}
