//! Campaigns that test Cycloid: random programs for the compiler, mutated objects for the checker.

pub mod carries;
pub mod cases;
pub mod generate;
pub mod log;
pub mod moduli;
pub mod mutants;
pub mod mutation;
pub mod oracle;
pub mod programs;
pub mod s2n;
pub mod sandbox;
mod tunings;

/// Why a campaign could not be run.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
