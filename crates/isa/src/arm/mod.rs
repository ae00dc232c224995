//! AArch64, little-endian. [`decode`] accepts only the forms that `table` lists, and
//! [`Instruction::execute`] gives their meaning. `Register::General(31)` is the stack pointer, and
//! the carry flag is Arm's own: a subtraction sets it when there is no borrow. No accepted form
//! reads `FPSR`, so the bit that saturation sets there is left out.

mod cpu;
mod crypto;
mod field;
mod instruction;
mod lanes;
mod memory;
mod named;
mod operand;
mod scalar;
mod step;
mod table;
mod text;
mod vector;

pub use crate::named::{NamedOperand, Shape, Slot};
pub use cpu::{AT_HWCAP, REPORTS};
pub use instruction::{Instruction, RelativeField, decode, encode};
pub use named::{NamedForm, named, named_form, named_with_result};
pub use operand::{CONDITIONS, Indexing, Kind, Operand, STACK, Shift, ZERO};
pub use table::{Form, forms};
