//! Executable memory, and the jump into it.

use std::io;
use std::ops::Range;

pub const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    Execute,
}

/// Six go in registers, and an even number on the stack keeps it aligned.
pub fn padded(arguments: &[u64]) -> Vec<u64> {
    let mut words = arguments.to_vec();
    words.resize(arguments.len().next_multiple_of(2).max(6), 0);
    words
}

pub struct Pages {
    /// Kept as a number, so that threads can share the pages.
    pub start: usize,
    length: usize,
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
impl Pages {
    /// A copy of `bytes`, with each part, which must be whole pages, protected as it says.
    pub fn new(bytes: &[u8], parts: &[(Range<usize>, Access)]) -> io::Result<Self> {
        use libc::{MAP_ANONYMOUS, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
        let (length, flags) = (bytes.len().max(PAGE), MAP_PRIVATE | MAP_ANONYMOUS);
        // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
        let start = unsafe {
            libc::mmap(std::ptr::null_mut(), length, PROT_READ | PROT_WRITE, flags, -1, 0)
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let pages = Self { start: start as usize, length };
        // SAFETY: the mapping is writable, long enough, and no one else's.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), start.cast(), bytes.len()) };
        for (part, access) in parts {
            assert!(part.end <= length);
            let protection = match access {
                Access::Read => PROT_READ,
                Access::Write => PROT_READ | PROT_WRITE,
                Access::Execute => PROT_READ | PROT_EXEC,
            };
            // SAFETY: the part lies in the mapping.
            if unsafe { libc::mprotect(start.add(part.start), part.len(), protection) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(pages)
    }

    /// Calls the code at `offset` so many times, by the System V convention, with any number of
    /// arguments that have been [`padded`]. If it `WAITS`, each call ends before the next
    /// begins. Gives the last result.
    pub fn call<const WAITS: u8>(&self, offset: usize, words: &[u64], times: u64) -> u64 {
        assert!(offset < self.length && words.len() >= 6 && words.len().is_multiple_of(2));
        assert!(times > 0);
        let result;
        // SAFETY: the stack pointer is restored. That the callee keeps to the convention and to
        // its arguments' memory is what the checker proves of it.
        unsafe {
            std::arch::asm!(
                "mov r12, rsp",
                "jmp 3f",
                "2:",
                "push qword ptr [r13 + 8 * rcx + 40]",
                "dec rcx",
                "3:",
                "test rcx, rcx",
                "jnz 2b",
                // Short code is timed in this loop, so it does as little as it can.
                ".p2align 6",
                "4:",
                "mov rdi, [r13]", "mov rsi, [r13 + 8]", "mov rdx, [r13 + 16]",
                "mov rcx, [r13 + 24]", "mov r8, [r13 + 32]", "mov r9, [r13 + 40]",
                "call r14",
                ".if {waits}", "lfence", ".endif",
                "dec r15",
                "jnz 4b",
                "mov rsp, r12",
                waits = const WAITS,
                out("rax") result,
                in("rcx") words.len() - 6,
                out("r12") _,
                in("r13") words.as_ptr(),
                in("r14") self.start + offset,
                inout("r15") times => _,
                clobber_abi("sysv64"),
            );
        }
        result
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and nothing is running in it.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.length) };
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
impl Pages {
    pub fn new(_: &[u8], _: &[(Range<usize>, Access)]) -> io::Result<Self> {
        Err(io::Error::other("this machine cannot run x86-64 Linux code"))
    }

    pub fn call<const WAITS: u8>(&self, _: usize, _: &[u64], _: u64) -> u64 {
        unreachable!("no pages at {:#x}+{} can exist on this machine", self.start, self.length)
    }
}
