//! Parses, types and elaborates Cycloid source.
