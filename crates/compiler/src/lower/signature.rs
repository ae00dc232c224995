//! How a function that is compiled once takes its parameters and gives its result.

use crate::builder::Builder;
use crate::ssa::{Convention, Type};
use cycloid_ir as ir;
use cycloid_isa::{self as isa, Interface, Port, Register};

pub(super) enum Passing {
    /// Each register's position in the value, and its type.
    Registers(Vec<(u32, Type)>),
    /// A pointer to what a reference means, or to a value in the caller's scratch space.
    Pointer,
}

/// A result's pointer comes after the parameters.
pub(super) struct Signature {
    pub parameters: Vec<Passing>,
    pub result: Passing,
}

impl Signature {
    /// None if there are too many parameters for the registers.
    pub fn of(function: &ir::Function, builder: &Builder) -> Option<Self> {
        // A short number that nothing can change meanwhile is as well passed as pointed to.
        let only_reads = !function.calls_out
            && !function.parameters().iter().any(|parameter| parameter.role.is_mutable());
        let in_registers = |variable: &ir::Variable, most: usize| {
            let size = variable.ty.size().filter(|size| *size <= 32 * most as u64);
            match size
                .filter(|_| !variable.role.is_reference() || only_reads && is_limbs(&variable.ty))
            {
                Some(size) => match builder.layout(&variable.ty, 0..size as u32 * 8) {
                    layout if layout.len() <= most => Passing::Registers(layout),
                    _ => Passing::Pointer,
                },
                None => Passing::Pointer,
            }
        };
        let result = function.result.map_or(Passing::Registers(Vec::new()), |result| {
            match in_registers(function.variable(result), Convention::MOST_LIMBS) {
                Passing::Registers(layout)
                    if layout.iter().all(|(_, ty)| *ty == Type::Word(64)) =>
                {
                    Passing::Registers(layout)
                }
                _ => in_registers(function.variable(result), Convention::MOST_RESULTS),
            }
        });
        let needed = function.parameter_count + usize::from(matches!(result, Passing::Pointer));
        let mut spare = Convention::MOST_PARAMETERS.checked_sub(needed)?;
        let parameters = function.parameters().iter().map(|parameter| {
            let passing = in_registers(parameter, Convention::MOST_RESULTS.min(spare + 1));
            if let Passing::Registers(layout) = &passing {
                spare -= layout.len().saturating_sub(1);
            }
            passing
        });
        Some(Self { parameters: parameters.collect(), result })
    }

    /// With the first register of each class in place of all, and nothing public.
    pub fn interface(
        &self,
        function: ir::FunctionId,
        cpu: ir::Features,
        scope: ir::ScopeId,
    ) -> Interface {
        Interface {
            symbol: String::new(),
            function,
            cpu,
            scope,
            is_total: false,
            parameters: self.parameters.iter().map(Passing::port).collect(),
            result: self.result.port(),
            spoilt: Vec::new(),
            stack_bytes: 0,
            unwiped_bytes: 0,
            alignment: 0,
        }
    }
}

impl Passing {
    fn port(&self) -> Port {
        let part = |(at, ty): &(u32, Type)| {
            let register = if ty.is_vector() { Register::Vector(0) } else { Register::General(0) };
            (register, *at..at + ty.bits())
        };
        let passing = match self {
            Passing::Registers(layout) => {
                isa::Passing::Registers(layout.iter().map(part).collect())
            }
            Passing::Pointer => isa::Passing::Pointer(0),
        };
        Port { passing, public_before: Vec::new(), public_after: Vec::new() }
    }
}

fn is_limbs(ty: &ir::Type) -> bool {
    let ir::Type::Array { element, .. } = ty.bare() else { return false };
    matches!(element.bare(), ir::Type::Word { bits: 64, .. })
}
