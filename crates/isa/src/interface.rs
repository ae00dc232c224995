//! The calling convention of a routine that only its own object calls.

use crate::{Abi, Register, STACK_ALIGNMENT};
use cycloid_ir::{Features, Function, FunctionId, FunctionKind, ScopeId, Type};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What a routine is proved to keep to, and so all that its callers know of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub symbol: String,
    pub function: FunctionId,
    pub cpu: Features,
    /// That of each of its calls, in the plans.
    pub scope: ScopeId,
    /// Whether it may be called whichever way a secret goes. It is then safe for all arguments.
    pub is_total: bool,
    pub parameters: Vec<Port>,
    pub result: Port,
    /// The registers that it may change besides the flags, and how many of their low bits.
    pub spoilt: Vec<(Register, u32)>,
    /// How far below its caller's stack pointer it may go.
    pub stack_bytes: u32,
    /// How far below it it may leave secrets.
    pub unwiped_bytes: u32,
    /// What its caller's stack pointer is a multiple of.
    pub alignment: u16,
}

/// A parameter or a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Port {
    pub passing: Passing,
    /// The bytes that are public on entry. Of a run-time length, any range stands for all.
    pub public_before: Vec<Range<u64>>,
    /// The same on return.
    pub public_after: Vec<Range<u64>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Passing {
    /// Some bits of the value, at the low end of each. The rest of a general register is zero.
    Registers(Vec<(Register, Range<u32>)>),
    /// A general register holds its address on entry.
    Pointer(u8),
}

impl Interface {
    /// Whether it makes sense for this function and machine.
    pub fn fits(&self, function: &Function, abi: &Abi) -> bool {
        let holds = |register: Register, bits: u32| {
            register != Register::General(abi.stack_pointer)
                && abi
                    .registers()
                    .any(|(own, width)| own == register && (1..=width).contains(&bits))
        };
        let suits = |port: &Port, ty: &Type, is_written: bool| {
            let size = ty.size().unwrap_or(u64::MAX);
            let mut labels = port.public_before.iter().chain(&port.public_after);
            labels.all(|x| x.start < x.end && x.end <= size)
                && (!self.is_total || !is_written && ty.size().is_some())
                && match &port.passing {
                    Passing::Pointer(number) => holds(Register::General(*number), 64),
                    Passing::Registers(parts) => {
                        let lies_in = |x: &Range<u32>| u64::from(x.end.div_ceil(8)) <= size;
                        !is_written
                            && ty.size().is_some()
                            && parts.iter().all(|(at, x)| holds(*at, x.len() as u32) && lies_in(x))
                    }
                }
        };
        let nothing =
            Type::Array { element: Type::Bool.into(), length: cycloid_ir::Length::Fixed(0) };
        let result = function.result.map_or(&nothing, |id| &function.variable(id).ty);
        let mut parameters = self.parameters.iter().zip(function.parameters());
        function.kind == FunctionKind::Code
            && !function.calls_out
            && self.parameters.len() == function.parameter_count
            && parameters.all(|(port, x)| {
                (x.role.is_reference() || x.ty.size().is_some())
                    && suits(port, &x.ty, x.role.is_mutable())
            })
            && result.size().is_some()
            && suits(&self.result, result, false)
            && self.spoilt.iter().all(|(register, bits)| holds(*register, *bits))
            && self.alignment.is_power_of_two()
            && u64::from(self.alignment) >= STACK_ALIGNMENT
    }
}
