//! The checker's refusals. Each wrong program or object is given the best certificate that the
//! prover can make, and must be refused for the one duty that it fails. So no obligation can be
//! left out of the checker without a test failing.

mod arm;
mod arm_dispatchers;
mod audits;
mod certificates;
mod dispatchers;
mod externs;
mod formats;
mod groups;
mod handmade;
mod linking;
mod loops;
mod routines;
mod sources;
mod straight_line;
mod windows;
mod wiping;
