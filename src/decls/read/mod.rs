//! A reader for each format of debug info. All give [`Declarations`](super::Declarations).

pub(crate) mod btf;
pub(crate) mod codeview;
mod damage;
pub(crate) mod dwarf;

pub(crate) use damage::Damage;
