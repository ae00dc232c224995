//! Campaigns that test Cycloid: random programs for the compiler, mutated objects for the checker.

mod cases;
pub mod generate;
pub mod log;
pub mod mutation;
pub mod oracle;
pub mod programs;
mod sandbox;
