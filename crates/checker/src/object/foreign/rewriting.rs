//! What a linker may change for each type of relocation. Distances are in bytes: before the
//! relocation's place, and from it on.
//!
//! The psABIs give the width of each field. Linkers also rewrite whole sequences of instructions,
//! above all those that find thread-local data, and do not always check what they write over.

use object::elf::*;

/// No relocation bears on a byte that is further away. The longest sequence is that of
/// `R_AARCH64_TLSGD_MOVW_G1`.
pub const FURTHEST: i64 = 20;

/// How far a linker may write without having checked that the section goes on.
pub fn reach(is_arm: bool, kind: u32) -> (i64, i64) {
    match (is_arm, kind) {
        (true, R_AARCH64_NONE) | (false, R_X86_64_NONE) => (0, 0),
        (true, R_AARCH64_ABS64 | R_AARCH64_PREL64 | R_AARCH64_GOTREL64) => (0, 8),
        (true, R_AARCH64_TLSGD_MOVW_G1) => (0, FURTHEST),
        (true, R_AARCH64_TLSGD_ADR_PREL21..=R_AARCH64_TLSLD_LD_PREL19) => (0, 12),
        (true, R_AARCH64_TLSDESC_LD_PREL19) => (0, 12),
        (true, R_AARCH64_ABS32..=R_AARCH64_TLSLD_LDST128_DTPREL_LO12_NC) => (0, 4),
        (true, R_AARCH64_TLS_DTPMOD | R_AARCH64_TLS_DTPREL) => (0, 8),
        (false, R_X86_64_64 | R_X86_64_PC64 | R_X86_64_DTPOFF64 | R_X86_64_GOTOFF64) => (0, 8),
        (false, R_X86_64_GOT64..=R_X86_64_PLTOFF64) => (0, 8),
        (false, R_X86_64_32 | R_X86_64_32S | R_X86_64_PC32 | R_X86_64_PLT32) => (0, 4),
        (false, R_X86_64_DTPOFF32 | R_X86_64_TPOFF32) => (0, 4),
        (false, R_X86_64_GOTPCREL | R_X86_64_GOTPC32) => (0, 4),
        (false, R_X86_64_GOTPCRELX) => (2, 4),
        (false, R_X86_64_REX_GOTPCRELX | R_X86_64_GOTTPOFF) => (3, 4),
        (false, R_X86_64_GOTPC32_TLSDESC) => (3, 6),
        (false, R_X86_64_TLSDESC_CALL) => (0, 2),
        (false, R_X86_64_TLSLD) => (3, 10),
        (false, R_X86_64_TLSGD) => (4, 12),
        _ => (FURTHEST, FURTHEST),
    }
}

/// How far the bytes may differ from the file's, around a relocation that is not followed.
pub fn unsettled(is_arm: bool, kind: u32) -> (i64, i64) {
    match (is_arm, kind) {
        // The next instruction may be fused with it.
        (true, R_AARCH64_ADR_PREL_PG_HI21) => (0, 8),
        (true, R_AARCH64_ABS64..=R_AARCH64_LDST128_ABS_LO12_NC)
        | (false, R_X86_64_64 | R_X86_64_32 | R_X86_64_32S | R_X86_64_PC32 | R_X86_64_PLT32) => {
            reach(is_arm, kind)
        }
        _ => (FURTHEST, FURTHEST),
    }
}

/// How many of the relocations that follow in the table a linker may drop or change, wherever they
/// lie. It takes them for the rest of a sequence.
pub fn swallows(is_arm: bool, kind: u32) -> usize {
    match (is_arm, kind) {
        (true, R_AARCH64_TLSGD_MOVW_G1 | R_AARCH64_TLSDESC_LD_PREL19) => 2,
        (true, R_AARCH64_TLSGD_ADR_PREL21..=R_AARCH64_TLSLD_LD_PREL19) => 1,
        (false, R_X86_64_TLSGD | R_X86_64_TLSLD | R_X86_64_GOTPC32_TLSDESC) => 1,
        _ => 0,
    }
}
