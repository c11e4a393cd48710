//! Stored tables of layouts, and the findings of a check against them.
