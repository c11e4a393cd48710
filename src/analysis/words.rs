//! Small pieces of English that reasons and reports share.

/// `1 byte`, `2 bytes`.
pub(crate) fn counted<N: std::fmt::Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// A length in bytes where it is whole ones, else in bits.
pub(crate) fn length(bits: u64) -> String {
    if bits.is_multiple_of(8) { counted(bits / 8, "byte") } else { counted(bits, "bit") }
}

/// The first `most` names, and how many more there are.
pub(crate) fn some_of(names: &[String], most: usize) -> String {
    if names.len() <= most + 1 {
        names.join(", ")
    } else {
        format!("{} and {} more", names[..most].join(", "), names.len() - most)
    }
}
