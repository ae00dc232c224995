//! A language and compiler for cryptography that proves the machine code it makes.
