//! What `table check` and `mirror` found, and the tables across targets.

mod across;
mod annotation;
mod check;
mod github;
mod mirror;
mod sarif;

pub use across::{Overview, csv, markdown};
pub use annotation::{Annotated, Annotations};
pub use check::check_text;
pub use github::github;
pub use mirror::mirror_text;
pub use sarif::sarif;

/// Gathers the names that have equal values, in the order in which each value first comes.
pub(super) fn fold<N, V: PartialEq>(items: impl IntoIterator<Item = (N, V)>) -> Vec<(Vec<N>, V)> {
    let mut groups: Vec<(Vec<N>, V)> = Vec::new();
    for (name, value) in items {
        match groups.iter_mut().find(|(_, known)| *known == value) {
            Some((names, _)) => names.push(name),
            None => groups.push((vec![name], value)),
        }
    }
    groups
}
