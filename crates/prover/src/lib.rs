//! Finds certificates, invariants and counterexamples.
