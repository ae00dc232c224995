//! States the claims about a source and an object, and checks their proofs.

mod header;

pub use header::header;
