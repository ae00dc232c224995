//! Parameters, results and calls.
//!
//! Internal routines take and return values in the first registers of each class, and save none.

use super::{Select, Selector, marker};
use crate::backend::frame::Summary;
use crate::backend::machine::*;
use crate::output::Referent;
use crate::ssa::{self, Convention, Foreign, RoutineId, Type};
use cycloid_isa::{Place, STACK_ALIGNMENT};

impl<M: Select> Selector<'_, M> {
    fn internal_registers(&self, values: &[ssa::Value]) -> Vec<Register> {
        let all = self.around.registers.iter().copied();
        let mut by_class = Class::ALL.map(|class| all.clone().filter(move |x| x.class() == class));
        let next =
            |value: &ssa::Value| by_class[usize::from(self.source.ty(*value).is_vector())].next();
        values.iter().map(next).map(|register| register.expect("they are few enough")).collect()
    }

    fn define_all(&mut self, instruction: &mut Instruction<M::Op>, values: &[ssa::Value]) {
        for (value, register) in values.iter().zip(self.internal_registers(values)) {
            let defined =
                self.define(instruction, self.size(*value), DefinitionRule::Fixed(register));
            self.mapped[value.index()] = Some(defined);
        }
    }

    fn use_all(
        &mut self,
        instruction: &mut Instruction<M::Op>,
        values: &[ssa::Value],
        registers: Vec<Register>,
    ) {
        for (value, register) in values.iter().zip(registers) {
            instruction.add_use(self.value(*value), UseRule::Fixed(register));
        }
    }

    pub(super) fn enter(&mut self) {
        let (parameters, mut enter) = (self.source.parameters(), marker(Op::Enter, Effect::First));
        let Convention::C { pairs } = &self.source.convention else {
            self.define_all(&mut enter, parameters);
            return self.push(enter);
        };
        let firsts =
            (0..parameters.len()).filter(|index| *index == 0 || !pairs.contains(&(index - 1)));
        let width = |at| self.source.ty(parameters[at]).bits() << u32::from(pairs.contains(&at));
        let places = self.around.abi.places(&Vec::from_iter(firsts.map(width))).concat();
        let arrive = |place| match place {
            Place::Register(number) => {
                (self.define(&mut enter, 8, DefinitionRule::Fixed(Register::general(number))), 0)
            }
            Place::Stack(offset) => {
                (self.with_source(Source::Argument(offset as u32 / 8 * 8), 8), offset as u32 % 8)
            }
        };
        let arrived = Vec::from_iter(places.into_iter().map(arrive));
        self.push(enter);
        for (value, (word, byte)) in parameters.iter().zip(arrived) {
            self.take_from_c(*value, word, byte);
        }
    }

    pub(super) fn leave(&mut self, results: &[ssa::Value]) {
        let registers = match self.source.convention {
            Convention::C { .. } => self.around.abi.results.map(Register::general).to_vec(),
            Convention::Internal => self.internal_registers(results),
        };
        let mut leave = marker(Op::Return, Effect::Last);
        self.use_all(&mut leave, results, registers);
        self.push(leave);
    }

    fn call_of(&mut self, to: Referent, mut callee: Summary) -> Instruction<M::Op> {
        let veneer = self.around.abi.veneer.iter().copied().map(Register::general);
        callee.changes = callee.changes.with(veneer.collect());
        self.calls.add(callee);
        let call = marker(Op::Call(to), Effect::Call);
        Instruction {
            clobbers: callee.changes.with(callee.disturbs),
            spoils_flags: M::ALL_FLAGS,
            ..call
        }
    }

    pub(super) fn call(
        &mut self,
        routine: RoutineId,
        arguments: &[ssa::Value],
        results: &[ssa::Value],
    ) {
        let callee = self.around.summaries[routine.index()];
        let mut call = self.call_of(Referent::Routine(routine.index()), callee);
        self.use_all(&mut call, arguments, self.internal_registers(arguments));
        self.define_all(&mut call, results);
        self.push(call);
    }

    pub(super) fn call_out(
        &mut self,
        foreign: &Foreign,
        arguments: &[ssa::Value],
        results: &[ssa::Value],
    ) {
        let (abi, all) = (self.around.abi, self.around.registers.iter().copied());
        let callee = Summary {
            changes: all.clone().filter(|one| !one.is_saved(abi)).collect(),
            disturbs: all.filter(|one| one.class() == Class::Vector).collect(),
            is_wide: false,
            align: STACK_ALIGNMENT,
            depth: abi.return_address_bytes(),
            unwiped: abi.return_address_bytes(),
        };
        let mut call = self.call_of(Referent::Import(foreign.symbol.clone()), callee);
        self.calls.outgoing_bytes = self.calls.outgoing_bytes.max(abi.shadow_bytes);
        for (place, argument) in foreign.places.iter().zip(arguments) {
            let word = self.value(*argument);
            match *place {
                Place::Register(at) => {
                    _ = call.add_use(word, UseRule::Fixed(Register::general(at)))
                }
                Place::Stack(on_entry) => self.pass(word, on_entry - callee.depth),
            }
        }
        let places = abi.results.into_iter().take(results.len()).map(Register::general);
        let words =
            Vec::from_iter(places.map(|at| self.define(&mut call, 8, DefinitionRule::Fixed(at))));
        self.push(call);
        results.iter().zip(words).for_each(|(result, word)| self.take_from_c(*result, word, 0));
    }

    fn pass(&mut self, word: Value, offset: u64) {
        self.calls.outgoing_bytes = self.calls.outgoing_bytes.max(offset + 8);
        let mut store = marker(Op::Pass(offset), Effect::Ordered);
        store.add_use(word, UseRule::Register);
        self.push(store);
    }

    /// C leaves anything in the bits around a narrow value.
    fn take_from_c(&mut self, value: ssa::Value, word: Value, byte: u32) {
        let clean = match self.source.ty(value) {
            Type::POINTER => word,
            ty => M::unpack(self, word, byte, ty),
        };
        self.mapped[value.index()] = Some(clean);
    }
}
