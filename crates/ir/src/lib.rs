//! Cycloid's core language and its meaning.
//!
//! A variable is a run of bytes with C's layout; an expression is a string of bits of any width,
//! or an unbounded integer. Every operation is total: whatever can go wrong in the source is an
//! explicit [`Check`]. Generics, views, method calls and struct invariants are gone.
#![forbid(unsafe_code)]

mod calls;
mod diagnostic;
mod expr;
mod features;
mod field;
pub mod interp;
mod plan;
mod program;
mod stmt;
mod target;
mod types;
mod validate;
mod walk;

pub use calls::*;
pub use diagnostic::*;
pub use expr::*;
pub use features::*;
pub use field::*;
pub use plan::*;
pub use program::*;
pub use stmt::*;
pub use target::*;
pub use types::*;
pub use validate::validate;
pub use walk::*;
