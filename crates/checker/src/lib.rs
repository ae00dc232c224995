//! States the claims about a source and an object, and checks their proofs.
//!
//! [`verify`] establishes, for each export, all inputs that meet its `requires`, and each overlap
//! that it permits: the code gives the source's results, in constant time, within its memory and
//! its ABI; it ends; and the source meets its contract. Each [`Duty`] is one part of that.
#![forbid(unsafe_code)]

pub mod audit;
mod certificate;
mod claims;
mod code;
mod duty;
pub mod fields;
mod header;
pub mod machine;
mod memory;
pub mod object;
mod path;
mod public;
mod report;
pub mod source;
mod tasks;
mod verify;

pub use certificate::*;
pub use claims::*;
pub use code::Code;
pub use duty::*;
pub use header::header;
pub use memory::*;
pub use path::*;
pub use report::*;
pub use tasks::*;
pub use verify::*;
