//! Turns Cycloid's core language into machine code.
