//! The images of a PDB, of a program that names one, and of object files with CodeView.

mod images;
mod locate;
mod vbtables;

pub(super) use images::{of_object, of_pdb};
