//! Control flow. Instructions run in the order of their addresses, and states that reach the same
//! one are merged. A jump backward must go to the head of a loop that is running.

use super::{Decoded, MachineState, Runner, Step};
use crate::object::Site;
use crate::{Duty, Path, merge};
use cycloid_ir::Architecture;
use cycloid_isa::{Control, Field, Flow, Instruction, Machine, Register};
use cycloid_kernel::Term;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const MAX_INSTRUCTIONS: u64 = 20_000_000;
const MAX_NESTING: usize = 200;

/// States by where they go next.
pub(super) type Waiting = BTreeMap<Site, Vec<MachineState>>;

pub(super) struct Routine {
    pub entry: Site,
    /// The last instruction that jumps back to each head.
    loops: Rc<BTreeMap<Site, Site>>,
    /// For the routine and each loop that is running: its head, and the states waiting in it.
    pub levels: Vec<(Option<Site>, Waiting)>,
    /// States at a `ret`.
    pub returns: Vec<MachineState>,
}

impl Runner<'_> {
    /// Runs the routine at `entry`, and leaves the state in which it executes `ret`.
    pub(super) fn run_routine(&mut self, entry: Site) -> Step {
        let path = self.state.path.clone();
        if !self.loops_of.contains_key(&entry) {
            let loops = self.explore(entry)?;
            self.loops_of.insert(entry, Rc::new(loops));
        }
        let loops = self.loops_of[&entry].clone();
        self.routines.push(Routine {
            entry,
            loops,
            levels: vec![(None, Waiting::new())],
            returns: Vec::new(),
        });
        self.go_to(entry);
        self.run_level(None)?;
        let returns = self.routines.pop().expect("pushed above").returns;
        if let Some(state) = merge(self.terms, returns) {
            // Every path that entered has come here, or is one whose fault is to be disproved.
            self.state = MachineState { path, ..state };
        }
        Ok(())
    }

    /// Decodes all that a routine can reach, and finds its loops.
    fn explore(&mut self, entry: Site) -> Step<BTreeMap<Site, Site>> {
        let (mut loops, mut seen, mut pending) = (BTreeMap::new(), BTreeSet::new(), vec![entry]);
        self.land(entry)?;
        while let Some(site) = pending.pop() {
            if self.variant_at(site).is_some() || !seen.insert(site) {
                continue;
            }
            let control = self.decode(site)?.instruction.control();
            if let Control::Branch { distance } | Control::Jump { distance } = control {
                let target = self.target(site, distance);
                self.land(target)?;
                pending.push(target);
                if target <= site && self.variant_at(target).is_none() {
                    loops
                        .entry(target)
                        .and_modify(|end: &mut Site| *end = site.max(*end))
                        .or_insert(site);
                }
            }
            if !matches!(control, Control::Jump { .. } | Control::Return) {
                pending.push(self.after(site));
            }
        }
        Ok(loops)
    }

    pub(super) fn land(&self, target: Site) -> Step {
        if self.object.splits_pair(target) {
            return self.refuse("control goes between two instructions that a linker may fuse");
        }
        Ok(())
    }

    pub(super) fn decode(&mut self, site: Site) -> Step<Decoded> {
        if let Some(decoded) = self.decoded.get(&site) {
            return Ok(*decoded);
        }
        self.at = site;
        let code = self.object.code.get(&site.section).zip(usize::try_from(site.offset).ok());
        let Some(bytes) =
            code.and_then(|(code, offset)| code.get(offset..)).filter(|x| !x.is_empty())
        else {
            return self.refuse("control leaves the object's code");
        };
        let decoded = Instruction::decode(self.abi.architecture, bytes);
        let mut instruction = decoded.or_else(|why| self.refuse(why))?;
        if self.abi.architecture == Architecture::Arm && site.offset % 4 != 0 {
            return self.refuse("control goes to the middle of an instruction");
        }
        let (end, mut relocated) = (site.plus(instruction.length() as i64), None);
        let own = instruction.relative_field().map(|(at, field)| (site.plus(at as i64), field));
        for (patched, (field, target)) in
            self.object.relocations.range(site.plus(1 - Field::BYTES)..end)
        {
            if Some((*patched, *field)) != own {
                return self.refuse("a relocation changes more of an instruction than an address");
            }
            let to_end = if *field == Field::Distance { end.offset - patched.offset } else { 0 };
            (instruction, relocated) = (instruction.relocated(), Some(target.plus(to_end)));
        }
        self.decoded.insert(site, Decoded { instruction, relocated });
        Ok(self.decoded[&site])
    }

    pub(super) fn after(&self, site: Site) -> Site {
        site.plus(self.decoded[&site].instruction.length() as i64)
    }

    pub(super) fn target(&self, site: Site, distance: i64) -> Site {
        self.decoded[&site].relocated.unwrap_or(self.after(site).plus(distance))
    }

    pub(super) fn routine(&mut self) -> &mut Routine {
        self.routines.last_mut().expect("a routine is running")
    }

    pub(super) fn waiting(&mut self) -> &mut Waiting {
        &mut self.routine().levels.last_mut().expect("the routine's own level stays").1
    }

    /// The current state, which then goes no further.
    pub(super) fn leave(&mut self) -> MachineState {
        let path = std::mem::replace(&mut self.state.path, Path::dead());
        MachineState { path, ..self.state.clone() }
    }

    fn go_to(&mut self, target: Site) {
        if let Some(needs) = self.variant_at(target) {
            self.enter_variant(needs);
        }
        let state = self.leave();
        if !state.path.is_dead() {
            self.waiting().entry(target).or_default().push(state);
        }
    }

    fn jump(&mut self, target: Site) -> Step {
        let is_head = self.routine().levels.iter().any(|(head, _)| *head == Some(target));
        if target <= self.at
            && !is_head
            && self.variant_at(target).is_none()
            && !self.state.path.is_dead()
        {
            return self.refuse("it jumps back to the head of a loop that was entered by the side");
        }
        if self.variant_at(target).is_none() {
            self.pass_veneer();
        }
        self.go_to(target);
        Ok(())
    }

    /// What a linker may do on the way of a jump or call that has a relocation.
    pub(super) fn pass_veneer(&mut self) {
        let abi = self.abi;
        if abi.veneer.is_empty() || self.decoded[&self.at].relocated.is_none() {
            return;
        }
        let is_spoilt = |(register, _): &(Register, u32)| match register {
            Register::General(number) => abi.veneer.contains(number),
            other => matches!(other, Register::Flag(_)),
        };
        for (register, width) in abi.registers().filter(is_spoilt) {
            self.spoil(register, 0..width);
        }
    }

    /// Runs a routine, or a loop's iteration from just after its head, until no state waits in it.
    pub(super) fn run_level(&mut self, head: Option<Site>) -> Step {
        use std::ops::Bound::{Excluded, Included, Unbounded};
        if self.routines.iter().map(|routine| routine.levels.len()).sum::<usize>() > MAX_NESTING {
            return self.refuse("calls and loops nest too deeply");
        }
        let loops = &self.routine().loops;
        let range = head.map_or((Unbounded, Unbounded), |x| (Excluded(x), Included(loops[&x])));
        while let Some(site) = self.waiting().range(range).next().map(|(site, _)| *site) {
            let states = self.waiting().remove(&site).expect("just found");
            let Some(state) = merge(self.terms, states) else { continue };
            (self.state, self.at) = (state, site);
            if self.routine().loops.contains_key(&site) {
                self.run_loop()?
            } else {
                self.run_straight()?
            }
        }
        Ok(())
    }

    /// Runs from the current instruction for as long as no other state can join.
    pub(super) fn run_straight(&mut self) -> Step {
        loop {
            let (site, next) = (self.at, self.after(self.at));
            let is_plain = self.step()?;
            self.at = site;
            let joins =
                self.waiting().range(site..=next).next_back().is_some_and(|(at, _)| *at > site);
            if !is_plain
                || joins
                || self.routine().loops.contains_key(&next)
                || self.variant_at(next).is_some()
            {
                self.go_to(next);
                return Ok(());
            }
            self.at = next;
        }
    }

    /// Runs one instruction, and says whether it only passes on to the next.
    fn step(&mut self) -> Step<bool> {
        self.instructions_run += 1;
        if self.instructions_run > MAX_INSTRUCTIONS
            || self.terms.is_full()
            || self.state.path.is_too_long()
        {
            return self.refuse("the code is too large to check, or never returns");
        }
        if self.advisor.restates(self.at, self.instructions_run) {
            self.restate()?;
        }
        let (site, instruction) = (self.at, self.decoded[&self.at].instruction);
        if !self.cpu.contains(instruction.needs()) {
            self.fault(Duty::CpuFeature);
        }
        match instruction.execute(self) {
            Flow::Next => return Ok(true),
            Flow::AlignStack(alignment) => self.align_stack(alignment),
            Flow::Jump { distance } => self.jump(self.target(site, distance))?,
            Flow::Branch { taken, distance } => {
                self.demand_public(Duty::PublicBranch, taken);
                let unless = self.terms.not(taken);
                let untaken = self.state.path.and(self.terms, unless);
                self.state.path = self.state.path.and(self.terms, taken);
                self.jump(self.target(site, distance))?;
                self.state.path = untaken;
            }
            Flow::Call { distance } => self.call(self.target(site, distance))?,
            Flow::Return => {
                let state = self.leave();
                self.routine().returns.push(state);
            }
        }
        Ok(false)
    }

    fn call(&mut self, callee: Site) -> Step {
        if let Some(symbol) = self.object.imports.get(&callee) {
            return self.call_out(symbol);
        }
        if self.variant_at(callee).is_some() {
            return self.refuse("a dispatcher must jump to a variant, not call it");
        }
        // On x86-64 it would push nothing on a shadow stack, so its `ret` would fault.
        if callee == self.after(self.at) {
            return self.refuse("it calls the next instruction");
        }
        self.pass_veneer();
        if let Some(interface) = self.known_routine(callee) {
            return self.call_routine(&interface);
        }
        let (caller, before) = (self.activation(), self.read(self.stack_register()));
        let (pushed, return_address) = self.leave_return_address();
        self.callers.push(caller);
        self.run_routine(callee)?;
        self.callers.pop();
        self.demand_return(pushed, return_address);
        self.write(self.stack_register(), before);
        Ok(())
    }

    /// What a call instruction does before it jumps. Gives the new stack pointer, and the address.
    pub(super) fn leave_return_address(&mut self) -> (Term, Term) {
        let (before, return_address) = (self.read(self.stack_register()), self.fresh_public(64));
        let pushed = self.terms.add_constant(before, -(self.abi.return_address_bytes() as i64));
        self.write(self.stack_register(), pushed);
        match self.abi.link {
            Some(link) => self.write(Register::General(link), return_address),
            None => self.store(pushed, return_address, 1),
        }
        (pushed, return_address)
    }

    /// That the current state, at a `ret`, goes back to the caller.
    pub(super) fn demand_return(&mut self, stack_pointer: Term, return_address: Term) {
        let current = self.read(self.stack_register());
        let is_restored = self.terms.equal(current, stack_pointer);
        self.demand(Duty::StackPointer, is_restored);
        let destination = match self.abi.link {
            Some(link) => self.read(Register::General(link)),
            None => self.load(stack_pointer, self.abi.return_address_bytes() as u32, 1),
        };
        let is_intact = self.terms.equal(destination, return_address);
        self.demand(Duty::ReturnAddress, is_intact);
    }
}
