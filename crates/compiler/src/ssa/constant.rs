//! The bits of a value.

/// Little-endian bytes, zero beyond the width of the type. A truth value is 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Constant(pub [u8; 32]);

impl Constant {
    pub const ZERO: Self = Self([0; 32]);

    pub fn from_word(word: u64) -> Self {
        Self::from_bytes(&word.to_le_bytes())
    }

    /// From at most 32 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut all = [0; 32];
        all[..bytes.len()].copy_from_slice(bytes);
        Self(all)
    }

    pub fn ones(bits: u32) -> Self {
        if bits == 1 {
            Self::from_word(1)
        } else {
            Self::from_bytes(&[0xff; 32][..bits as usize / 8])
        }
    }

    /// The low 64 bits.
    pub fn word(self) -> u64 {
        self.lane(64, 0)
    }

    /// A lane of at most 64 bits.
    pub fn lane(self, lane: u32, index: u32) -> u64 {
        let size = lane.div_ceil(8) as usize;
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.0[size * index as usize..][..size]);
        u64::from_le_bytes(bytes)
    }

    /// Fills `bits` bits with lanes, each cut to its width.
    pub fn from_lanes(bits: u32, lane: u32, mut word: impl FnMut(u32) -> u64) -> Self {
        let size = lane.div_ceil(8) as usize;
        let mut all = [0; 32];
        for index in 0..bits / lane {
            let bytes = (word(index) & low_bits(lane)).to_le_bytes();
            all[size * index as usize..][..size].copy_from_slice(&bytes[..size]);
        }
        Self(all)
    }
}

/// A word whose lowest `count` bits are set.
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}
