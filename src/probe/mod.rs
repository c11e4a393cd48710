//! Declarations become questions, questions become source, and the probe's table becomes answers
//! and layouts.

mod assemble;
mod bits;
mod code;
mod demangle;
mod dump;
mod expected;
mod overlap;
mod plan;
mod planner;
mod printed;
mod program;
mod source;
mod table;
mod vptrs;
mod vtables;

pub(crate) use assemble::{Assembler, Problem};
pub(crate) use bits::set_mask;
pub(crate) use code::{Style, Topic};
pub(crate) use dump::{add_dump, needs_dump};
pub(crate) use expected::expected_member;
pub(crate) use plan::Plan;
pub(crate) use planner::{Planner, Refusals, Wanted};
pub(crate) use printed::{Line, Printed};
pub(crate) use program::{Program, RUNTIME};
pub(crate) use source::{
    Addition, Blame, MARKER, additions, blame, identifiers, opening, questions, typedef, undefine,
};
pub(crate) use table::{Answers, heap_table};
pub(crate) use vtables::read_vtables;
