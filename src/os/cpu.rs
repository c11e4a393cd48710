//! The CPUs and memory of this machine.
