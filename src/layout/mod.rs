//! Declarations become an outline, and an outline with any answers becomes layouts.

mod alignment;
mod answers;
mod assemble;
mod bits;
mod checks;
pub(crate) mod demangle;
mod member;
pub(crate) mod outline;
mod outliner;
mod overlap;
mod unprobed;
mod vptrs;

pub(crate) use alignment::Scalars;
pub(crate) use answers::{Answers, Window};
pub(crate) use assemble::{Assembled, Standing, assemble};
pub(crate) use bits::{WINDOW_BYTES, set_mask};
pub(crate) use checks::check;
pub(crate) use member::expected_member;
pub(crate) use outline::Outline;
pub(crate) use outliner::{Wanted, outline};
pub(crate) use unprobed::{assemble_unprobed, unprobed};
