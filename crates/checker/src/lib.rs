//! States the claims about a source and an object, and checks their proofs.
