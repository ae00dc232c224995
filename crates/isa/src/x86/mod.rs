//! x86-64. [`decode`] accepts only the forms that `table.rs` lists, and [`Instruction::execute`]
//! gives their meaning. A flag that the manuals define may still be undefined here, which only
//! means that code cannot rely on it.

mod arithmetic;
mod bits;
mod cpu;
mod crypto;
mod decode;
mod lanes;
mod named;
mod scalar;
mod step;
mod strings;
mod table;
mod vector;

pub use crate::named::{Shape, Slot};
pub use cpu::has_feature;
pub use decode::{Indirect, Instruction, RelativeField, decode, decode_indirect};
pub use named::{NamedForm, NamedOperand, named, named_form, named_with_result};
pub use table::{forms, is_constant_time, needs};
