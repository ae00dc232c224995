//! Completes an internal routine's interface, once its registers and frame are settled.

use super::frame::Summary;
use super::machine::{Class, Register};
use crate::ssa;
use cycloid_ir::Features;
use cycloid_isa::{self as isa, Abi, Interface, Passing};

/// `registers` are in the order in which values are given to them.
pub fn complete(
    routine: &ssa::Routine,
    abi: &Abi,
    registers: &[Register],
    summary: &Summary,
) -> Option<Interface> {
    let mut interface = routine.interface.clone()?;
    let ports = interface.parameters.iter_mut().map(|port| &mut port.passing);
    match &mut interface.result.passing {
        pointer @ Passing::Pointer(_) => assign(ports.chain([pointer]), registers),
        results => {
            assign(ports, registers);
            assign([results].into_iter(), registers);
        }
    }
    let linking = abi.veneer.iter().copied().chain(abi.link).map(Register::general);
    let bits = |register: Register| match register.class() {
        Class::General => 64,
        Class::Vector if routine.cpu.contains(Features::AVX2) => 256,
        Class::Vector => 128,
    };
    let spoilt = summary.changes.with(linking.collect()).iter();
    interface.spoilt = spoilt.map(|register| (register.in_model(), bits(register))).collect();
    (interface.stack_bytes, interface.alignment) = (summary.depth as u32, summary.align as u16);
    interface.unwiped_bytes = summary.unwiped as u32;
    Some(Interface { symbol: routine.symbol.clone(), ..interface })
}

fn assign<'a>(ports: impl Iterator<Item = &'a mut Passing>, registers: &[Register]) {
    let mut by_class = Class::ALL.map(|class| registers.iter().filter(move |x| x.class() == class));
    let mut next =
        |is_vector| *by_class[usize::from(is_vector)].next().expect("they are few enough");
    for passing in ports {
        match passing {
            Passing::Pointer(number) => *number = next(false).number(),
            Passing::Registers(parts) => parts.iter_mut().for_each(|(register, _)| {
                *register = next(matches!(register, isa::Register::Vector(_))).in_model()
            }),
        }
    }
}
