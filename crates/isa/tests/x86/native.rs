//! Runs one instruction on this CPU, from a given state to the next.

use crate::samples::JUMP;
use iced_x86::{Code, Encoder, Instruction, MemoryOperand, Register};
use std::mem::offset_of;

const PAGE: usize = 4096;
/// Code and data have their own pages, as writing near running code is slow.
const STATE_AT: usize = 2 * PAGE;
const INSTRUCTION_AT: usize = PAGE;
const SAVED: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct State {
    pub memory: [[u8; 32]; 4],
    pub vectors: [[u8; 32]; 16],
    pub general: [u64; 16],
    pub flags: u64,
    /// Whether control went to the jump's target.
    pub jumped: u64,
    caller_stack: u64,
}

pub struct Cpu {
    pages: *mut u8,
    /// 16 without AVX, or 32.
    pub vector_bytes: usize,
}

impl Cpu {
    pub fn new() -> Self {
        let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a fresh mapping, wherever the system likes.
        let pages = unsafe { libc::mmap(std::ptr::null_mut(), 3 * PAGE, access, kind, -1, 0) };
        assert_ne!(pages, libc::MAP_FAILED);
        let vector_bytes = if is_x86_feature_detected!("avx") { 32 } else { 16 };
        let cpu = Cpu { pages: pages.cast(), vector_bytes };
        cpu.place(0, &cpu.entry());
        cpu.place(INSTRUCTION_AT + JUMP as usize, &cpu.exit());
        cpu
    }

    pub fn memory_address(&self) -> u64 {
        self.pages as u64 + STATE_AT as u64
    }

    pub fn instruction_address(&self) -> u64 {
        self.pages as u64 + INSTRUCTION_AT as u64
    }

    /// The instruction must not fault, and may touch only the state's memory.
    pub fn run(&self, instruction: &[u8], before: &State) -> State {
        let mut code = instruction.to_vec();
        let mut clear = Encoder::new(64);
        let not_jumped =
            Instruction::with2(Code::Mov_rm64_imm32, field(offset_of!(State, jumped)), 0);
        clear.encode(&not_jumped.unwrap(), (INSTRUCTION_AT + code.len()) as u64).unwrap();
        code.extend(clear.take_buffer());
        code.resize(JUMP as usize, 0x90);
        self.place(INSTRUCTION_AT, &code);
        // SAFETY: the state's page is ours, and the code at the start keeps the C convention.
        unsafe {
            let state = self.pages.add(STATE_AT).cast::<State>();
            state.write(State { jumped: 1, ..*before });
            std::mem::transmute::<*mut u8, extern "C" fn()>(self.pages)();
            state.read()
        }
    }

    fn place(&self, at: usize, code: &[u8]) {
        assert!(at + code.len() <= STATE_AT);
        // SAFETY: inside the pages for code.
        unsafe { self.pages.add(at).copy_from(code.as_ptr(), code.len()) }
    }

    fn entry(&self) -> Vec<u8> {
        let mut code: Vec<_> = SAVED.map(|saved| Instruction::with1(Code::Push_r64, saved)).into();
        let stack = field(offset_of!(State, caller_stack));
        code.push(Instruction::with2(Code::Mov_rm64_r64, stack, Register::RSP));
        code.push(Instruction::with1(Code::Push_rm64, field(offset_of!(State, flags))));
        code.push(Ok(Instruction::with(Code::Popfq)));
        for number in 0..16 {
            let (vector, general) = fields(number);
            code.push(match self.vector_bytes {
                32 => Instruction::with2(
                    Code::VEX_Vmovdqu_ymm_ymmm256,
                    Register::YMM0 + number,
                    vector,
                ),
                _ => Instruction::with2(Code::Movdqu_xmm_xmmm128, Register::XMM0 + number, vector),
            });
            code.push(Instruction::with2(Code::Mov_r64_rm64, Register::RAX + number, general));
        }
        code.push(Instruction::with_branch(Code::Jmp_rel32_64, INSTRUCTION_AT as u64));
        assemble(code, 0)
    }

    fn exit(&self) -> Vec<u8> {
        let mut code = Vec::new();
        for number in 0..16 {
            let (vector, general) = fields(number);
            code.push(match self.vector_bytes {
                32 => Instruction::with2(
                    Code::VEX_Vmovdqu_ymmm256_ymm,
                    vector,
                    Register::YMM0 + number,
                ),
                _ => Instruction::with2(Code::Movdqu_xmmm128_xmm, vector, Register::XMM0 + number),
            });
            code.push(Instruction::with2(Code::Mov_rm64_r64, general, Register::RAX + number));
        }
        let stack = field(offset_of!(State, caller_stack));
        code.push(Instruction::with2(Code::Mov_r64_rm64, Register::RSP, stack));
        code.push(Ok(Instruction::with(Code::Pushfq)));
        code.push(Instruction::with1(Code::Pop_rm64, field(offset_of!(State, flags))));
        code.extend(SAVED.iter().rev().map(|saved| Instruction::with1(Code::Pop_r64, *saved)));
        if self.vector_bytes == 32 {
            code.push(Ok(Instruction::with(Code::VEX_Vzeroupper)));
        }
        code.push(Ok(Instruction::with(Code::Retnq)));
        assemble(code, INSTRUCTION_AT as u64 + JUMP)
    }
}

fn field(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(Register::RIP, (STATE_AT + offset) as i64)
}

/// Where the vector and the general register of this number are kept.
fn fields(number: u32) -> (MemoryOperand, MemoryOperand) {
    let number = number as usize;
    (
        field(offset_of!(State, vectors) + 32 * number),
        field(offset_of!(State, general) + 8 * number),
    )
}

fn assemble(code: Vec<Result<Instruction, iced_x86::IcedError>>, mut at: u64) -> Vec<u8> {
    let mut encoder = Encoder::new(64);
    for instruction in code {
        at += encoder.encode(&instruction.unwrap(), at).unwrap() as u64;
    }
    encoder.take_buffer()
}
