//! An outline becomes questions, questions become source, and the probe's table becomes answers.

mod blame;
mod dump;
mod macros;
mod planner;
mod printed;
mod program;
mod question;
mod source;
mod table;
mod vtables;

pub(crate) use blame::{Blame, MARKER, Owner, blame};
pub(crate) use dump::{add_dump, needs_dump};
pub(crate) use macros::{identifiers, undefine};
pub(crate) use planner::{Refusals, plan};
pub(crate) use printed::{Line, Printed};
pub(crate) use program::{Program, RUNTIME};
pub(crate) use question::{Questions, Style, Topic, Typedef};
pub(crate) use source::{Addition, additions, heap_table, opening, questions};
pub(crate) use table::Plan;
pub(crate) use vtables::read_vtables;
