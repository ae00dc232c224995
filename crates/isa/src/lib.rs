//! What each accepted instruction form means, leaks and needs.
#![forbid(unsafe_code)]

mod machine;

pub use machine::*;
