//! Terms, their values, and the rules of proof.
#![forbid(unsafe_code)]

#[derive(Clone, Copy, Debug)]
pub struct Term;
pub struct Terms;
