//! The states in which an exported symbol is entered and must return.

use super::cpu::Dispatch;
use super::regions::Layout;
use super::{Advisor, MachineState, Region, Runner, Step};
use crate::object::{Object, Site};
use crate::public::Public;
use crate::source::{Parameter, Run, promoted};
use crate::{Contents, Duty};
use cycloid_ir::{Features, Function, Type};
use cycloid_isa::{Abi, Machine, Place, Register};
use cycloid_kernel::{Term, Terms};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

#[derive(Default)]
pub struct Compared {
    pub code_bytes: u64,
    /// Below the caller's stack pointer.
    pub stack_bytes: u64,
    /// For each loop that was reached, if it was paired: its head, and the state that goes round.
    pub loops: Vec<Option<(MachineState, MachineState)>>,
}

/// Adds to a source's run the obligations that the code at `entry` does the same.
pub fn compare_export<'a>(
    terms: &'a mut Terms,
    object: &'a Object<'a>,
    (function, entry, cpu): (&Function, Site, Features),
    run: &'a mut Run,
    advisor: &'a mut dyn Advisor,
) -> Step<Compared> {
    let mut runner = Runner::new(terms, object, entry, cpu, run, advisor);
    if function.wipes {
        runner.watch_for_secrets(|_| true);
    }
    let abi = runner.abi;
    runner.layout.stack_end += abi.shadow_bytes as i64;
    runner.pass_arguments(function, 1)?;
    let (on_entry, return_address) = runner.expect_return();
    runner.run_routine(entry)?;
    runner.demand_return(on_entry.registers[&runner.stack_register()], return_address);
    runner.demand_saved(&on_entry);
    runner.demand_no_more_calls();
    let result_bits = runner.demand_result(function)?;
    runner.demand_wiped_stack(i64::MAX);
    runner.demand_wiped_registers(|register| {
        let place = abi.results.iter().position(|number| Register::General(*number) == register);
        place.map_or(0, |word| result_bits.saturating_sub(64 * word as u32))
    });
    runner.public = Public::of(runner.terms, runner.run, &runner.run.stale_symbols);
    runner.demand_outputs(function);
    Ok(runner.finish())
}

/// States in `run` that the code at `entry` only jumps to a variant that the CPU can run.
pub(crate) fn check_dispatcher<'a>(
    terms: &'a mut Terms,
    object: &'a Object<'a>,
    (function, entry): (&Function, Site),
    variants: BTreeMap<Site, Features>,
    run: &'a mut Run,
    advisor: &'a mut dyn Advisor,
) -> Step<Compared> {
    let baseline = object.target.architecture().baseline();
    let mut runner = Runner::new(terms, object, entry, baseline, run, advisor);
    if function.wipes {
        let arguments = runner.abi.arguments;
        runner.watch_for_secrets(|x| arguments.iter().all(|own| x != Register::General(*own)));
    }
    let (steady, enabled) =
        ([32; 4].map(|bits| runner.fresh_public(bits)), runner.fresh_public(64));
    runner.layout.stack_end = 0;
    runner.dispatch = Some(Dispatch { variants, on_entry: runner.state.clone(), steady, enabled });
    runner.run_routine(entry)?;
    // What is left is a state that returns without reaching a variant.
    runner.fault(Duty::DispatchTarget);
    Ok(runner.finish())
}

impl<'a> Runner<'a> {
    /// A machine whose registers and stack hold arbitrary secrets.
    pub(super) fn new(
        terms: &'a mut Terms,
        object: &'a Object<'a>,
        entry: Site,
        cpu: Features,
        run: &'a mut Run,
        advisor: &'a mut dyn Advisor,
    ) -> Self {
        let mut runner = Runner {
            public: Public::of(terms, run, &[]),
            next_symbol: run.symbols_end,
            terms,
            object,
            abi: Abi::of(object.target),
            advisor,
            run,
            cpu,
            layout: Layout::new(Abi::of(object.target)),
            dispatch: None,
            wipe: None,
            state: MachineState::default(),
            at: entry,
            decoded: BTreeMap::new(),
            loops_of: BTreeMap::new(),
            routines: Vec::new(),
            callers: Vec::new(),
            open_loops: Vec::new(),
            horizon: 0,
            calls_made: 0,
            instructions_run: 0,
            loops_run: Vec::new(),
        };
        for (register, width) in runner.abi.registers() {
            let value = if register == runner.stack_register() {
                runner.base(Region::Stack)
            } else {
                runner.undefined(width)
            };
            runner.state.registers.insert(register, value);
        }
        runner
            .state
            .memory
            .extend([Region::Stack, Region::AlignedStack].map(|x| (x, Default::default())));
        runner
    }

    /// Puts the return address in its place. Gives the state on entry, and that address.
    pub(super) fn expect_return(&mut self) -> (MachineState, Term) {
        let address = self.fresh_public(64);
        match self.abi.link {
            Some(link) => self.write(Register::General(link), address),
            None => self.state.region_mut(Region::Stack).write(self.terms, 0, address),
        }
        (self.state.clone(), address)
    }

    pub(super) fn stack_bytes(&self) -> u64 {
        self.layout.stack_bytes + self.abi.return_address_bytes()
    }

    pub(super) fn finish(self) -> Compared {
        let code_bytes = self.decoded.values().map(|x| x.instruction.length() as u64).sum();
        Compared { code_bytes, stack_bytes: self.stack_bytes(), loops: self.loops_run }
    }

    /// Lets the code at an argument's memory, and gives its address.
    pub(super) fn admit(&mut self, at: Parameter, contents: Rc<Contents>, writable: bool) -> Term {
        self.layout.extents.entry(at.slot).or_default().push((at.size, writable));
        self.state.memory.insert(Region::Argument(at.slot), contents);
        self.base(Region::Argument(at.slot))
    }

    /// The code may rely on `bool_bits` of a `bool`.
    pub(super) fn pass_arguments(&mut self, function: &Function, bool_bits: u32) -> Step {
        let mut values = Vec::new();
        for (variable, parameter) in function.parameters().iter().zip(self.run.parameters.clone()) {
            let contents = self.run.start.slots[parameter.slot].contents.clone();
            if variable.role.is_reference() {
                values.push(self.admit(parameter, contents, variable.role.is_mutable()));
            } else {
                let value = contents.all(self.terms).expect("an export takes scalars by value");
                let is_bool = matches!(variable.ty.bare(), Type::Bool);
                values.push(if is_bool { self.terms.slice(value, 0, bool_bits) } else { value });
            }
        }
        let widths: Vec<u32> = values.iter().map(|value| self.terms.width(*value)).collect();
        for (value, places) in values.into_iter().zip(self.places(&widths)?) {
            let width = self.terms.width(value).min(64);
            for (word, place) in self.terms.lanes(value, width).into_iter().zip(places) {
                self.pass(word, place);
            }
        }
        Ok(())
    }

    /// The rest of the register, or of the stack's 8 bytes, is arbitrary, and may hold copies of
    /// the value's sign. Offsets never fall.
    fn pass(&mut self, value: Term, place: Place) {
        let (width, mut whole) = (self.terms.width(value), value);
        let room = if let Place::Register(_) = place { 64 } else { width.next_multiple_of(8) };
        if width < room {
            let spare = self.fresh_like(value, room - width);
            whole = self.terms.join(&[value, spare]);
        }
        match place {
            Place::Register(number) => self.write(Register::General(number), whole),
            Place::Stack(offset) => {
                while self.layout.stack_end <= offset as i64 {
                    let (slot, junk) = (self.layout.stack_end, self.fresh_like(value, 64));
                    self.state.region_mut(Region::Stack).write(self.terms, slot, junk);
                    self.layout.stack_end += 8;
                }
                self.state.region_mut(Region::Stack).write(self.terms, offset as i64, whole);
            }
        }
    }

    pub(super) fn places(&self, widths: &[u32]) -> Step<Vec<Vec<Place>>> {
        match widths.iter().find(|width| **width > self.abi.widest()) {
            Some(width) => {
                self.refuse(format!("{} has no integer of {width} bits", self.object.target))
            }
            None => Ok(self.abi.places(widths)),
        }
    }

    pub(super) fn demand_saved(&mut self, on_entry: &MachineState) {
        let (abi, path) = (self.abi, self.state.path.clone());
        for (register, _) in abi.registers().filter(|(x, _)| abi.saved_bits(*x) > 0) {
            let [now, before] = [&self.state, on_entry].map(|state| {
                self.terms.slice(state.registers[&register], 0, abi.saved_bits(register))
            });
            let goal = self.terms.equal(now, before);
            self.demand_on(&path, Duty::SavedRegister, goal, &format!("`{}`", abi.name(register)));
        }
    }

    /// The low bits of the registers that hold a result.
    pub(super) fn returned(&mut self, width: u32) -> Step<Term> {
        self.places(&[width])?;
        let words = self.abi.results.map(|number| self.read(Register::General(number)));
        let whole = self.terms.join(&words);
        Ok(self.terms.slice(whole, 0, width))
    }

    /// Gives how many bits of the registers are the result's.
    fn demand_result(&mut self, function: &Function) -> Step<u32> {
        let Some((value, result)) = self.run.result.zip(function.result) else { return Ok(0) };
        let ty = &function.variable(result).ty;
        let expected =
            if self.abi.extends_results { promoted(self.terms, ty, value) } else { value };
        let width = self.terms.width(expected);
        let actual = self.returned(width)?;
        let goal = self.terms.equal(actual, expected);
        self.demand(Duty::Result, goal);
        self.demand_labels(&ty.public_ranges(), &Contents::of(self.terms, value));
        Ok(width)
    }

    fn demand_outputs(&mut self, function: &Function) {
        for slot in self.run.output_slots(function) {
            let expected = self.run.end.slots[slot].contents.clone();
            let goal = expected.equal(self.terms, &self.state.memory[&Region::Argument(slot)]);
            let sharers = function.parameters().iter().zip(self.run.parameters.clone());
            let written =
                sharers.filter(|(x, parameter)| parameter.slot == slot && x.role.is_mutable());
            for (variable, _) in written {
                self.demand_on(
                    &self.state.path.clone(),
                    Duty::Output,
                    goal,
                    &format!("`{}`", variable.name),
                );
                let public = match *expected {
                    Contents::Whole(_) => {
                        Vec::from_iter(variable.ty.has_public_part().then_some(0..1))
                    }
                    Contents::Chunks(_) => variable.ty.public_ranges(),
                };
                self.demand_labels(&public, &expected);
            }
        }
    }

    /// That some bytes are public. Of a run-time length, any stand for all.
    pub(super) fn demand_labels(&mut self, public: &[Range<u64>], contents: &Contents) {
        let parts = Vec::from_iter(public.iter().filter_map(|x| match contents {
            Contents::Whole(array) => Some(*array),
            chunks => chunks.read(self.terms, x.start as i64..x.end as i64),
        }));
        parts.into_iter().for_each(|part| self.demand_public(Duty::PublicOutput, part));
    }
}
