//! Prologues, epilogues and wiping. A routine that calls another keeps a frame record.

use super::emit::BASE;
use super::encode::SCRATCH;
use super::op::{QUAD, Transfer, X, immediate};
use super::{Arm, Writer};
use crate::backend::emit::Spell;
use crate::backend::frame::Frame;
use crate::backend::machine::{Class, Condition, Register};
use crate::backend::wipe::{STRIDE, Wipe, ZEROS};
use crate::output::Unwind;
use cycloid_isa::arm::{Indexing, Kind, STACK, ZERO};
use std::ops::Range;

const FRAME_POINTER: i64 = 29;
const LINK: Register = Register::general(30);
/// Counts what a wiping loop has left.
const COUNTER: i64 = 17;

/// The registers that are saved, by ones or twos, from the lowest address up. Each group has 16
/// bytes, and a vector keeps its low 8.
fn groups(frame: &Frame) -> Vec<Vec<Register>> {
    let record = frame.has_frame_pointer.then(|| vec![Arm::FRAME_POINTER, LINK]);
    let by_class = frame.saved.chunk_by(|a, b| a.class() == b.class());
    record.into_iter().chain(by_class.flat_map(|all| all.chunks(2)).map(Vec::from)).collect()
}

pub fn saved_bytes(frame: &Frame) -> u64 {
    16 * groups(frame).len() as u64
}

impl Writer {
    fn transfer_saved(&mut self, loads: bool, group: &[Register], base: Kind, offset: i64) {
        let kind = if group[0].class() == Class::General { X } else { Kind::Scalar(64) };
        let mut operands = Vec::from_iter(group.iter().map(|one| kind.of(one.number().into())));
        let form = if group.len() == 2 { "p" } else { "r" };
        operands.extend([base.of(STACK), immediate(offset)]);
        self.push(&Transfer { loads, size: 8 }.mnemonic(form, operands[0]), &operands);
    }

    /// Moves the stack pointer from one depth to another, in steps that one instruction can take.
    fn change_depth(&mut self, frame: &Frame, mut depth: u64, end: u64) {
        let whole = end as i64 - depth as i64;
        for step in [whole / 4096 * 4096, whole % 4096].into_iter().filter(|step| *step != 0) {
            self.add_constant(STACK, STACK, -step);
            depth = depth.wrapping_add_signed(step);
            if !frame.has_frame_pointer {
                self.unwind(Unwind::Depth(depth));
            }
        }
    }

    pub fn prologue(&mut self, frame: &Frame) {
        let saved = saved_bytes(frame);
        for (group, offset) in groups(frame).iter().zip((0..).step_by(16)) {
            if offset == 0 {
                self.transfer_saved(false, group, Kind::Base(Indexing::Before), -(saved as i64));
                self.unwind(Unwind::Depth(saved));
            } else {
                self.transfer_saved(false, group, BASE, offset as i64);
            }
            for (register, offset) in group.iter().zip([offset, offset + 8]) {
                self.unwind(Unwind::Save { register: register.in_model(), offset });
            }
            if group[0] == Arm::FRAME_POINTER {
                self.add_constant(FRAME_POINTER, STACK, 0);
                self.unwind(Unwind::Frame { register: FRAME_POINTER as u8, offset: 0 });
            }
        }
        self.change_depth(frame, saved, saved + frame.bytes);
    }

    pub fn epilogue(&mut self, frame: &Frame) {
        let saved = saved_bytes(frame);
        if !frame.has_frame_pointer {
            self.change_depth(frame, saved + frame.bytes, saved);
        } else if frame.bytes + frame.unwiped_below > 0 {
            self.add_constant(STACK, FRAME_POINTER, 0);
            self.unwind(Unwind::Depth(saved));
        }
        for (index, group) in groups(frame).iter().enumerate().rev() {
            if index == 0 {
                self.transfer_saved(true, group, Kind::Base(Indexing::After), saved as i64);
                self.unwind(Unwind::Depth(0));
            } else {
                self.transfer_saved(true, group, BASE, 16 * index as i64);
            }
            group.iter().for_each(|register| self.unwind(Unwind::Restore(register.in_model())));
        }
    }
}

impl Wipe for Arm {
    const SCRATCH: &[Register] =
        &[Register::general(SCRATCH as u8), Register::general(COUNTER as u8)];

    fn lower_stack(out: &mut Writer, bytes: u64) {
        out.add_constant(STACK, STACK, -(bytes as i64));
    }

    fn clear_bytes(out: &mut Writer, bytes: Range<u64>, _: &Frame) {
        for offset in bytes.step_by(16) {
            let store = Transfer { loads: false, size: 16 };
            out.access(store, &[QUAD.of(ZEROS.number().into())], (STACK, offset as i64));
        }
    }

    fn clear_in_loop(out: &mut Writer, bytes: u64, _: &Frame) {
        let (zeros, next) =
            (QUAD.of(ZEROS.number().into()), Kind::Base(Indexing::After).of(SCRATCH));
        out.add_constant(SCRATCH, STACK, 0);
        out.load_constant(COUNTER, bytes);
        out.repeat(Condition::NotEqual, |out| {
            (0..STRIDE / 32).for_each(|_| out.push("stp", &[zeros, zeros, next, immediate(32)]));
            out.push("subs", &[X.of(COUNTER), X.of(COUNTER), immediate(STRIDE as i64)]);
        });
    }

    fn clear_register(out: &mut Writer, register: Register) {
        out.set(register, 0);
    }

    fn clear_flags(out: &mut Writer) {
        out.push("subs", &[X.of(ZERO); 3]);
    }
}
