//! Finds kernel proofs of formulas. Nothing here is trusted: each step goes through the kernel.

pub mod computations;
mod definitions;
pub mod equivalence;
pub mod limbs;
mod linear;
mod model;
mod pack;
mod print;
pub mod relevance;
mod rings;
mod sat;
mod search;
mod shapes;
pub mod simulate;
mod solver;
mod tables;
mod values;
mod wiring;

pub use model::{Model, Value};
pub use pack::store_terms;
pub use print::show;
pub use solver::{Effort, Solver, Unproved};
