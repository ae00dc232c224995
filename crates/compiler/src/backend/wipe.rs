//! Clears what a routine may have left of its secrets, in the stack and in registers.

use super::emit::Spell;
use super::frame::Frame;
use super::lines::Writer;
use super::machine::{Register, Registers};
use std::ops::Range;

/// How many bytes each iteration of a loop clears, and from how many a loop is used.
pub const STRIDE: u64 = 64;
const LOOP_FROM: u64 = 8 * STRIDE;

/// No convention saves it or returns a word in it.
pub const ZEROS: Register = Register::vector(0);

/// How a machine clears things. Ranges count from the stack pointer, and [`ZEROS`] is zero.
pub trait Wipe: Spell {
    /// What its own sequences may change, which no allocation shows.
    const SCRATCH: &[Register];

    fn lower_stack(out: &mut Writer<Self>, bytes: u64);
    /// Of some multiple of 8 bytes.
    fn clear_bytes(out: &mut Writer<Self>, bytes: Range<u64>, frame: &Frame);
    /// Of the first so many bytes, which are a multiple of [`STRIDE`].
    fn clear_in_loop(out: &mut Writer<Self>, bytes: u64, frame: &Frame);
    fn clear_register(out: &mut Writer<Self>, register: Register);
    /// Comes after general registers have been cleared.
    fn clear_flags(out: &mut Writer<Self>);
}

/// Whole frames are cleared on every path, so that how much is written says nothing.
pub fn wipe_stack<M: Wipe>(out: &mut Writer<M>, frame: &Frame) {
    let bytes = wiped_bytes(frame);
    if frame.unwiped_below > 0 {
        M::lower_stack(out, frame.unwiped_below);
    }
    if bytes > 0 {
        let looped = if bytes < LOOP_FROM { 0 } else { bytes - bytes % STRIDE };
        M::clear_register(out, ZEROS);
        M::clear_bytes(out, looped..bytes, frame);
        if looped > 0 {
            M::clear_in_loop(out, looped, frame);
        }
    }
}

fn wiped_bytes(frame: &Frame) -> u64 {
    frame.unwiped_below + frame.bytes
}

/// Comes after [`wipe_stack`], and before the epilogue, which brings back the saved registers.
pub fn wipe_registers<M: Wipe>(out: &mut Writer<M>, frame: &Frame, results: usize) {
    let abi = out.abi();
    let mut registers = frame.summary.changes.with(M::SCRATCH.iter().copied().collect());
    if wiped_bytes(frame) > 0 {
        registers.remove(ZEROS);
    }
    let arguments: Registers = abi.arguments.iter().copied().map(Register::general).collect();
    registers = registers.with(arguments);
    abi.results[..results].iter().for_each(|result| registers.remove(Register::general(*result)));
    registers.iter().for_each(|register| M::clear_register(out, register));
    M::clear_flags(out);
}
