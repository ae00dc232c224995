//! What each accepted instruction form means, leaks and needs.
#![forbid(unsafe_code)]

mod machine;
pub mod x86;

pub use machine::*;
