//! Finds certificates, invariants and counterexamples. Nothing here is trusted.
//!
//! The prover drives the checker's own symbolic runs, with better and better advice, and hands the
//! obligations of the last run to the solver. Setting `CYCLOID_TRACE` prints each one's outcome.

mod advisor;
mod atlas;
pub mod audit;
mod cache;
mod changes;
mod explain;
mod invariants;
mod object;
mod plans;
mod reach;
mod routines;
mod session;
mod source;
mod testing;
mod trace;

pub use cache::Host;
pub use object::{Failure, prove_object};
pub use session::Settings;
pub use source::{prove_source, prove_source_with};
