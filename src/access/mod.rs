//! The benchmark of aligned against misaligned access.
