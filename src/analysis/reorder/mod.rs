//! Smaller member orders, proved by compiling.
