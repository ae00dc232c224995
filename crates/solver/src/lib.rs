//! Finds kernel proofs of formulas.
