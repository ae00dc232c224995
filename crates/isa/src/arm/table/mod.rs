//! The accepted forms. A form fixes every bit that is not in one of its operands, so a word with a
//! reserved or ignored bit set matches none. Each width and arrangement is a form of its own.

mod memory;
mod moves;
mod scalar;
mod vector;

use super::field::Field;
use super::instruction::RelativeField;
use super::memory::Transfer;
use super::operand::Kind;
use super::scalar::Scalar;
use super::vector::Vector;
use cycloid_ir::Features;
use std::sync::LazyLock;

/// The accepted mnemonics that are not known to be among Arm's data-independent-time instructions, in
/// DDI 0487 issue M. They leak what they read. That list holds while `PSTATE.DIT` is set, and also
/// covers the data of every load and store.
#[rustfmt::skip]
const UNLISTED: &[&str] = &[
    "udiv", "sdiv", "fmov", "sqadd", "uqadd", "sqsub", "uqsub", "srshr", "urshr", "urhadd",
    "rshrn", "rshrn2",
];

/// Bit 30 of a vector form: the registers have 128 bits and not 64.
const FULL: u32 = 1 << 30;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Scalar(Scalar),
    Vector(Vector),
    Memory(Transfer),
}

pub struct Form {
    mnemonic: String,
    constant_time: bool,
    pub(super) opcode: u32,
    pub(super) mask: u32,
    pub(super) fields: Vec<Field>,
    pub(super) meaning: Meaning,
    pub(super) needs: Features,
    pub(super) relative_field: Option<RelativeField>,
}

/// By mnemonic.
static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let mut table = Table(Vec::new());
    table.general();
    table.control();
    table.loads_and_stores();
    table.vector_arithmetic();
    table.vector_moves();
    table.cryptography();
    table.0.sort_by(|a, b| a.mnemonic.cmp(&b.mnemonic));
    table.0
});

/// Every accepted form.
pub fn forms() -> &'static [Form] {
    &FORMS
}

pub(super) fn forms_named(mnemonic: &str) -> impl Iterator<Item = &'static Form> {
    let first = FORMS.partition_point(|form| form.mnemonic() < mnemonic);
    FORMS[first..].iter().take_while(move |form| form.mnemonic == mnemonic)
}

impl Form {
    pub fn mnemonic(&self) -> &str {
        &self.mnemonic
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.fields.iter().map(|field| field.kind)
    }

    /// The bits that are fixed, and their value.
    pub fn pattern(&self) -> (u32, u32) {
        (self.mask, self.opcode)
    }

    /// Whether it may work on secrets. Addresses and the conditions of branches leak even so.
    pub fn is_constant_time(&self) -> bool {
        self.constant_time
    }
}

struct Table(Vec<Form>);

impl Table {
    fn add(
        &mut self,
        mnemonic: &str,
        opcode: u32,
        fields: &[Field],
        meaning: Meaning,
    ) -> &mut Form {
        let free = fields.iter().fold(0, |free, field| free | field.mask());
        assert_eq!(opcode & free, 0, "{mnemonic}");
        self.0.push(Form {
            mnemonic: mnemonic.into(),
            constant_time: !UNLISTED.contains(&mnemonic),
            opcode,
            mask: !free,
            fields: fields.into(),
            meaning,
            needs: Features::NONE,
            relative_field: None,
        });
        self.0.last_mut().expect("just pushed")
    }
}

/// The `size` field for lanes of this many bits.
fn size(lane: u32) -> u32 {
    lane.ilog2() - 3
}

/// The lane and register widths for these lanes, and the bit that chooses the latter.
fn arrangements(lanes: &[u32]) -> impl Iterator<Item = (u32, u32, u32)> {
    lanes.iter().flat_map(|&lane| [(lane, 64, 0), (lane, 128, FULL)])
}
