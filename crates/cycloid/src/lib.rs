//! The `cycloid` command as a library: from a source file to checked, tested or proved code.
#![deny(unsafe_op_in_unsafe_fn)]

pub mod archive;
pub mod audit;
pub mod bench;
mod cache;
mod call;
pub mod cpu;
pub mod delivery;
mod error;
mod explanation;
pub mod files;
pub mod formatting;
pub mod library;
pub mod native;
pub mod pipeline;
pub mod render;
pub mod report;
pub mod running;
mod session;
mod stacks;
pub mod testing;
pub mod tune;
pub mod words;

pub use error::Error;
pub use session::Session;
pub use stacks::with_large_stacks;
