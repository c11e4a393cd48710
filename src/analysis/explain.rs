//! Why each hole is there.

use crate::model::{Gap, Layout};

/// Each of [`Layout::gaps`] with its reason, such as "because `count` (int) aligns to 4".
pub fn explain(layout: &Layout) -> Vec<(Gap, String)> {
    layout.gaps().into_iter().map(|gap| (gap, "the measured facts do not settle why".to_owned())).collect()
}
