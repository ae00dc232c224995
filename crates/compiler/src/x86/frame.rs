//! Prologues, epilogues and wiping.
//!
//! Windows can describe only a prologue that pushes, makes room, sets the frame pointer and saves
//! vectors, in that order. Elsewhere the frame pointer is set at once, to make a frame record.

use super::form::{Argument, Memory, name};
use super::{Writer, X86};
use crate::backend::emit::Spell;
use crate::backend::frame::Frame;
use crate::backend::machine::{Class, Condition, Register};
use crate::backend::wipe::{STRIDE, Wipe, ZEROS};
use crate::output::Unwind;
use cycloid_ir::System;
use iced_x86::Mnemonic::*;
use iced_x86::Register::{self as Name, EAX, R11, R11D, RAX, RBP, RSP};
use std::ops::Range;

/// More probes than this are made in a loop.
const MOST_WRITTEN_PROBES: u64 = 4;

fn pushed(frame: &Frame) -> impl DoubleEndedIterator<Item = Register> {
    let frame_pointer = frame.has_frame_pointer.then_some(X86::FRAME_POINTER);
    frame_pointer.into_iter().chain(frame.saved_of(Class::General))
}

fn pushed_bytes(frame: &Frame) -> u64 {
    8 * pushed(frame).count() as u64
}

/// Vectors lie below the pushes and the return address, at a multiple of 16.
pub fn saved_bytes(frame: &Frame) -> u64 {
    match frame.saved_of(Class::Vector).count() as u64 {
        0 => pushed_bytes(frame),
        vectors => (pushed_bytes(frame) | 8) + 16 * vectors,
    }
}

fn memory(base: Name, offset: i64, size: u8) -> Argument {
    Argument::Memory(Memory::at(base, offset, size))
}

/// Each saved vector, and its place from the frame pointer, or else from the stack pointer.
fn vectors(frame: &Frame) -> impl Iterator<Item = (Register, u64)> {
    let first = if frame.has_frame_pointer { 0 } else { frame.bytes };
    frame.saved_of(Class::Vector).zip((first..).step_by(16))
}

impl Writer {
    /// How far the frame pointer lies below the return address.
    fn frame_pointer_depth(&self, frame: &Frame) -> u64 {
        if self.target.system() == System::Windows { saved_bytes(frame) } else { 8 }
    }

    /// What lay `offset` bytes above the stack pointer on entry.
    pub fn argument(&self, frame: &Frame, offset: u32, size: u8) -> Memory {
        let (base, depth) = match frame.realigns {
            true => (RBP, self.frame_pointer_depth(frame)),
            false => (RSP, frame.bytes + saved_bytes(frame)),
        };
        Memory::at(base, depth as i64 + i64::from(offset), size)
    }

    pub fn prologue(&mut self, frame: &Frame) {
        self.probe(frame.probes);
        let (anchor, mut depth) =
            (frame.has_frame_pointer.then(|| self.frame_pointer_depth(frame)), 0);
        for register in pushed(frame) {
            self.with_registers(Push, &[name(register, 8)]);
            self.unwind(Unwind::Push(register.number()));
            depth += 8;
            self.set_frame_pointer(anchor == Some(depth));
        }
        let fixed = saved_bytes(frame) + if frame.has_frame_pointer { 0 } else { frame.bytes };
        if fixed > depth {
            X86::lower_stack(self, fixed - depth);
            self.unwind(Unwind::Depth(fixed));
            self.set_frame_pointer(anchor == Some(fixed));
        }
        for (register, offset) in vectors(frame) {
            let whole = Argument::Register(name(register, 16));
            self.push(Movaps, &[memory(RSP, offset as i64, 16), whole]);
            self.unwind(Unwind::Save { register: register.in_model(), offset });
        }
        if frame.realigns {
            self.with_constant(And, RSP, -(frame.summary.align as i64));
        }
        if frame.has_frame_pointer && frame.bytes > 0 {
            X86::lower_stack(self, frame.bytes);
        }
    }

    fn set_frame_pointer(&mut self, is_due: bool) {
        if is_due {
            self.with_registers(Mov, &[RBP, RSP]);
            self.unwind(Unwind::Frame { register: X86::FRAME_POINTER.number(), offset: 0 });
        }
    }

    /// Reads a word of each page below the stack pointer, the nearest first.
    fn probe(&mut self, (step, count): (u64, u64)) {
        let (step, any) = (step as i64, Argument::Register(EAX));
        if count <= MOST_WRITTEN_PROBES {
            let pages = 1..=count as i64;
            return pages.for_each(|page| self.push(Test, &[memory(RSP, -page * step, 4), any]));
        }
        self.with_registers(Xor, &[EAX, EAX]);
        self.repeat(Condition::NotEqual, |out| {
            out.with_constant(Sub, RAX, step);
            out.push(
                Test,
                &[Argument::Memory(Memory { index: RAX, ..Memory::at(RSP, 0, 4) }), any],
            );
            out.with_constant(Cmp, RAX, -(count as i64) * step);
        });
    }

    pub fn epilogue(&mut self, frame: &Frame) {
        if frame.clears_upper_halves {
            self.push(Vzeroupper, &[]);
        }
        for (register, offset) in vectors(frame) {
            let place = memory(if frame.has_frame_pointer { RBP } else { RSP }, offset as i64, 16);
            self.push(Movaps, &[Argument::Register(name(register, 16)), place]);
            self.unwind(Unwind::Restore(register.in_model()));
        }
        let (kept, depth) = (pushed_bytes(frame), saved_bytes(frame) + frame.bytes);
        if frame.has_frame_pointer {
            let pushes = memory(RBP, self.frame_pointer_depth(frame) as i64 - kept as i64, 0);
            self.push(Lea, &[Argument::Register(RSP), pushes]);
            self.unwind(Unwind::Depth(kept));
        } else if depth > kept {
            self.with_constant(Add, RSP, (depth - kept) as i64);
            self.unwind(Unwind::Depth(kept));
        }
        for register in pushed(frame).rev() {
            self.with_registers(Pop, &[name(register, 8)]);
            self.unwind(Unwind::Pop(register.number()));
        }
    }

    fn store_zeros(&mut self, index: Name, mut bytes: Range<i64>, frame: &Frame) {
        let widest = if frame.summary.is_wide { 32 } else { 16 };
        while !bytes.is_empty() {
            let size = 1 << (bytes.end - bytes.start).min(widest).ilog2();
            let place = Argument::Memory(Memory { index, ..Memory::at(RSP, bytes.start, size) });
            bytes.start += i64::from(size);
            let zeros = Argument::Register(name(ZEROS, size.max(16)));
            self.push(if size < 16 { Movq } else { Movups }, &[place, zeros]);
        }
    }
}

impl Wipe for X86 {
    const SCRATCH: &[Register] = &[Register::general(11)];

    fn lower_stack(out: &mut Writer, bytes: u64) {
        out.with_constant(Sub, RSP, bytes as i64);
    }

    fn clear_bytes(out: &mut Writer, bytes: Range<u64>, frame: &Frame) {
        out.store_zeros(Name::None, bytes.start as i64..bytes.end as i64, frame);
    }

    fn clear_in_loop(out: &mut Writer, bytes: u64, frame: &Frame) {
        let stride = STRIDE as i64;
        out.with_constant(Mov, R11D, bytes as i64);
        out.repeat(Condition::NotEqual, |out| {
            out.store_zeros(R11, -stride..0, frame);
            out.with_constant(Sub, R11, stride);
        });
    }

    fn clear_register(out: &mut Writer, register: Register) {
        match register.class() {
            Class::General => out.with_registers(Xor, &[name(register, 4); 2]),
            Class::Vector => out.clear_vector(register),
        }
    }

    /// Clearing a general register has done that.
    fn clear_flags(_: &mut Writer) {}
}
