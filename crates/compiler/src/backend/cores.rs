//! Models of processor cores: how long each kind of instruction takes, and where it runs.

use super::select::Select;
use crate::{arm::Arm, x86::X86};
use cycloid_ir::{Architecture, Features};

/// Instructions of one kind take the same time as each other on every core that has a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cost {
    Free,
    /// From one register to another.
    Copy,
    Integer,
    /// An addition or subtraction through the flags.
    Carry,
    Select,
    Shift,
    DoubleShift,
    Multiply,
    WideMultiply,
    Divide,
    Load,
    Store,
    VectorLoad,
    VectorStore,
    Vector,
    VectorShift,
    ShiftAndAdd,
    Shuffle,
    /// Between the halves of a vector.
    Crossing,
    /// From anywhere in a vector.
    Permute,
    /// Between a vector and a general register.
    ToVector,
    FromVector,
    VectorMultiply,
    /// Of lanes that are as wide as their products.
    LaneMultiply,
    Aes,
    Carryless,
    HashRounds,
    HashStep,
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub latency: u32,
    /// The execution ports that can run it, as bits. None if renaming does all the work.
    pub ports: u16,
    /// For how many cycles it takes a port.
    pub busy: u32,
}

pub struct Core {
    pub name: &'static str,
    /// It runs no variant that needs any of these.
    pub lacks: Features,
    /// How many instructions start in a cycle.
    pub width: u32,
    /// How far past a waiting instruction it finds other work.
    pub lookahead: usize,
    pub timing: fn(Cost) -> Timing,
}

/// By class.
pub const LOAD: [Cost; 2] = [Cost::Load, Cost::VectorLoad];
pub const STORE: [Cost; 2] = [Cost::Store, Cost::VectorStore];

impl Timing {
    pub const NONE: Self = Self::of(0, 0);

    pub const fn of(latency: u32, ports: u16) -> Self {
        Timing { latency, ports, busy: 1 }
    }

    pub const fn taking(self, busy: u32) -> Self {
        Timing { busy, ..self }
    }
}

pub fn cores_of(architecture: Architecture) -> Vec<&'static Core> {
    match architecture {
        Architecture::X86 => X86::processor().cores,
        Architecture::Arm => Arm::processor().cores,
    }
}

pub fn core_names(architecture: Architecture) -> Vec<&'static str> {
    cores_of(architecture).into_iter().map(|core| core.name).collect()
}
