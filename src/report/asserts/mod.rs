//! Static assertions that hold code to measured layouts, guarded per target.

mod c;
mod guards;
mod rust;
mod shared;

pub use c::c;
pub use rust::rust;
