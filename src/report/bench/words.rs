//! The figures and phrases that every format shares.

use crate::access::{Cell, Comparison, Conditions, Quality};
use crate::words::joined;

/// About three digits, which is all that a timing holds.
pub fn number(value: f64) -> String {
    let decimals: usize = if value < 9.995 { 2 } else { usize::from(value < 99.95) };
    format!("{value:.decimals$}")
}

pub fn times(ratio: f64) -> String {
    format!("{}x", number(ratio))
}

/// A cell's cycles, marked if they are approximate.
pub fn cycles(cell: &Cell) -> String {
    mark(cell.quality).to_owned() + &number(cell.cycles)
}

/// What goes before an approximate figure.
pub fn mark(quality: Quality) -> &'static str {
    if quality == Quality::Approximate { "~" } else { "" }
}

/// A ratio, or `same` where the samples do not show a difference.
pub fn ratio(comparison: &Comparison) -> String {
    let figure = if comparison.differs() { times(comparison.ratio) } else { "same".to_owned() };
    format!("{}{figure}", mark(comparison.quality))
}

/// How a comparison turned out, as the end of a sentence.
pub fn outcome(comparison: &Comparison) -> String {
    match comparison.ratio {
        _ if !comparison.differs() && comparison.quality == Quality::Precise => {
            "shows no difference".to_owned()
        }
        _ if !comparison.differs() => "shows no difference through the noise".to_owned(),
        ratio if ratio < 1.0 => format!("takes {:.0}% less time", 100.0 * (1.0 - ratio)),
        ratio if ratio < 2.0 => format!("takes {:.0}% more time", 100.0 * (ratio - 1.0)),
        ratio => format!("takes {} times as long", number(ratio)),
    }
}

pub fn percent(share: f64) -> String {
    let decimals: usize =
        if share > 0.0 && share < 0.01 { 2 } else { usize::from(share > 0.0 && share < 1.0) };
    let is_tiny = share > 0.0 && share < 0.00005;
    if is_tiny { "<0.01%".to_owned() } else { format!("{:.decimals$}%", 100.0 * share) }
}

pub fn size(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{} KiB", bytes >> 10)
    }
}

/// What follows "across".
pub fn boundary(bytes: u64, conditions: &Conditions) -> String {
    match bytes {
        _ if bytes == conditions.page_size => "a page".to_owned(),
        _ if bytes == conditions.line_size => format!("a {bytes}-byte line"),
        _ => format!("{bytes} bytes"),
    }
}

/// Rising offsets, with runs as `1-3`.
pub fn offsets(offsets: &[u64]) -> String {
    let run = |run: &[u64]| crate::report::words::span(run[0], run[run.len() - 1]);
    joined(offsets.chunk_by(|a, b| b.wrapping_sub(*a) == 1).map(run), ", ")
}

pub fn increments(atomic: bool) -> &'static str {
    if atomic { "atomic" } else { "plain" }
}
