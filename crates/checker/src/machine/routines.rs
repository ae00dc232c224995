//! Routines that are known by their interfaces: what each must do, and what a call of one does.

use super::entry::Compared;
use super::{Advisor, Location, MachineState, Region, Runner, Step};
use crate::object::{Object, Site};
use crate::source::{Given, OpaqueCall, Run};
use crate::{Address, Contents, Duty};
use cycloid_ir::Function;
use cycloid_isa::{Interface, Machine, Passing, Register};
use cycloid_kernel::{Term, Terms};
use std::ops::Range;
use std::rc::Rc;

/// Adds to a routine's run the obligations that the code at `entry` does the same, and keeps to
/// an interface that fits the function.
pub fn compare_routine<'a>(
    terms: &'a mut Terms,
    object: &'a Object<'a>,
    (function, entry, interface): (&Function, Site, &Interface),
    run: &'a mut Run,
    advisor: &'a mut dyn Advisor,
) -> Step<Compared> {
    let mut runner = Runner::new(terms, object, entry, interface.cpu, run, advisor);
    // Its callers answer for probing all the stack that it may use.
    runner.state.touched = u32::MAX.into();
    runner.layout.entry_alignment = interface.alignment.into();
    if interface.unwiped_bytes < interface.stack_bytes {
        runner.watch_for_secrets(|_| false);
    }
    let result_region = runner.receive(function, interface);
    let (on_entry, return_address) = runner.expect_return();
    runner.run_routine(entry)?;
    runner.demand_return(on_entry.registers[&runner.stack_register()], return_address);
    runner.demand_unspoilt(&on_entry, interface);
    runner.demand_no_more_calls();
    runner.demand_ports(function, interface, result_region);
    runner.demand_wiped_stack(
        runner.abi.return_address_bytes() as i64 - i64::from(interface.unwiped_bytes),
    );
    if runner.stack_bytes() > interface.stack_bytes.into() {
        runner.demand_on(&Default::default(), Duty::StackBound, Term::FALSE, "");
    }
    Ok(runner.finish())
}

impl Runner<'_> {
    /// Gives the region of a result that goes to memory.
    fn receive(&mut self, function: &Function, interface: &Interface) -> Option<Region> {
        let ports = function.parameters().iter().zip(&interface.parameters);
        for ((variable, port), parameter) in ports.zip(self.run.parameters.clone()) {
            let contents = self.run.start.slots[parameter.slot].contents.clone();
            match &port.passing {
                Passing::Pointer(number) => {
                    let base = self.admit(parameter, contents, variable.role.is_mutable());
                    self.write(Register::General(*number), base);
                }
                Passing::Registers(parts) => {
                    // It may share its slot with an array of run-time length.
                    let start = Address { offset: self.terms.bits(64, 0), window: 0..0 };
                    let size = variable.ty.size().filter(|size| *size > 0);
                    let value = size.and_then(|x| contents.load(self.terms, &start, x as u32));
                    self.write_parts(parts, value);
                }
            }
        }
        let Passing::Pointer(number) = interface.result.passing else { return None };
        let (bits, slot) = (self.terms.width(self.run.result?), self.run.result_slot?);
        let (junk, size) = (self.undefined(bits), self.terms.int(bits / 8));
        let contents = Rc::new(Contents::of(self.terms, junk));
        let base = self.admit(crate::source::Parameter { slot, size }, contents, true);
        self.write(Register::General(number), base);
        Some(Region::Argument(slot))
    }

    /// Where the parts of a value go, and what each place then holds.
    fn placed(
        &mut self,
        parts: &[(Register, Range<u32>)],
        value: Option<Term>,
    ) -> Vec<(Location, Term)> {
        let mut placed = Vec::new();
        for ((register, bits), value) in parts.iter().filter_map(|part| Some((part, value?))) {
            self.demand_usable(*register);
            let width = if let Register::General(_) = register { 64 } else { bits.len() as u32 };
            let part = self.terms.slice(value, bits.start, bits.len() as u32);
            let location = Location::Register { register: *register, bits: 0..width };
            placed.push((location, self.terms.resize(part, width)));
        }
        placed
    }

    fn write_parts(&mut self, parts: &[(Register, Range<u32>)], value: Option<Term>) {
        for (location, part) in self.placed(parts, value) {
            self.state.write(self.terms, &location, part);
        }
    }

    fn demand_parts(&mut self, duty: Duty, parts: &[(Register, Range<u32>)], value: Option<Term>) {
        for (location, part) in self.placed(parts, value) {
            let goal = self.state.holds(self.terms, &location, part);
            self.demand(duty, goal);
        }
    }

    fn demand_unspoilt(&mut self, on_entry: &MachineState, interface: &Interface) {
        for (register, width) in self.abi.registers() {
            let spoilt = interface.spoilt.iter().find(|(own, _)| *own == register);
            let location = Location::Register { register, bits: spoilt.map_or(0, |x| x.1)..width };
            if let Some(before) = on_entry.read(self.terms, &location)
                && !matches!(register, Register::Flag(_))
            {
                let goal = self.state.holds(self.terms, &location, before);
                self.demand(Duty::SavedRegister, goal);
            }
        }
    }

    fn demand_ports(&mut self, function: &Function, interface: &Interface, result: Option<Region>) {
        let ports = function.parameters().iter().zip(&interface.parameters);
        for ((variable, port), parameter) in ports.zip(self.run.parameters.clone()) {
            if variable.role.is_mutable() {
                let expected = self.run.end.slots[parameter.slot].contents.clone();
                let actual = &self.state.memory[&Region::Argument(parameter.slot)];
                let goal = expected.equal(self.terms, actual);
                self.demand(Duty::Output, goal);
                self.demand_labels(&port.public_after, &expected);
            }
        }
        let Some(value) = self.run.result else { return };
        let expected = Contents::of(self.terms, value);
        if let Passing::Registers(parts) = &interface.result.passing {
            self.demand_parts(Duty::Result, parts, Some(value));
        }
        if let Some(region) = result {
            let goal = expected.equal(self.terms, &self.state.memory[&region]);
            self.demand(Duty::Result, goal);
        }
        self.demand_labels(&interface.result.public_after, &expected);
    }

    /// The source's next opaque call, if it is of the routine at this place.
    pub(super) fn known_routine(&self, callee: Site) -> Option<Rc<Interface>> {
        let interface = self.run.opaque_calls.get(self.calls_made)?.interface.clone()?;
        (self.object.named.get(&interface.symbol) == Some(&callee)).then_some(interface)
    }

    pub(super) fn call_routine(&mut self, interface: &Interface) -> Step {
        let Some((call, (region, top))) = self.next_call(&interface.symbol, true) else {
            return Ok(());
        };
        if let Some(link) = self.abi.link {
            let return_address = self.fresh_public(64);
            self.write(Register::General(link), return_address);
        }
        // No argument can be shown to hold this junk, so none lies where the result is to go.
        let room = self.result_pointer(&call, interface).map(|(pointer, bits)| {
            let (junk, touched) = (self.undefined(bits), self.state.touched);
            self.store(pointer, junk, 1);
            // The machine makes no such store, so it is no probe.
            self.state.touched = touched;
            (pointer, junk)
        });
        self.give_up_stack((region, top), 0, interface.alignment.into());
        self.note_depth(region, top - i64::from(interface.stack_bytes));
        let unwiped = top - i64::from(interface.unwiped_bytes)..top;
        if !unwiped.is_empty() {
            let offset = self.terms.bits(64, unwiped.start as u64);
            self.note_store(region, &Address { offset, window: unwiped }, None);
        }
        if let Some((pointer, junk)) = room {
            let held = self.load(pointer, self.terms.width(junk) / 8, 1);
            let is_above_frame = self.terms.equal(held, junk);
            self.demand(Duty::CallOverlap, is_above_frame);
        }
        let mut pointers = Vec::new();
        for (argument, port) in call.arguments.iter().zip(&interface.parameters) {
            match (&port.passing, argument) {
                (Passing::Pointer(at), _) => {
                    pointers.push((argument, self.read(Register::General(*at))))
                }
                (Passing::Registers(parts), Given::Value(value, _)) => {
                    self.demand_parts(Duty::CallArguments, parts, Some(*value))
                }
                _ => {}
            }
        }
        self.exchange(pointers)?;
        let flags = self.abi.registers().filter(|(x, _)| matches!(x, Register::Flag(_)));
        for (register, bits) in interface.spoilt.iter().copied().chain(flags) {
            let junk = self.undefined(bits);
            self.state.write(self.terms, &Location::Register { register, bits: 0..bits }, junk);
        }
        if let Passing::Registers(parts) = &interface.result.passing {
            self.write_parts(parts, call.result);
        }
        if let Some(((pointer, _), result)) = room.zip(call.result) {
            self.store(pointer, result, 1);
        }
        Ok(())
    }

    /// With the result's width.
    fn result_pointer(&mut self, call: &OpaqueCall, interface: &Interface) -> Option<(Term, u32)> {
        let Passing::Pointer(number) = interface.result.passing else { return None };
        Some((self.read(Register::General(number)), self.terms.width(call.result?)))
    }
}
