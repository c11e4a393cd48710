//! A reader for each format of debug info. All give [`Declarations`](super::Declarations).

pub(crate) mod dwarf;
