//! Campaigns that test Cycloid: random programs for the compiler, mutated objects for the checker.

pub mod generate;
