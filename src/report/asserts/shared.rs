//! What the assertions of both languages are made from.

use crate::model::{Evidence, Layout, Member, MemberKind, TargetReport};

/// The named fields that a type declares itself, whose offsets a probe confirmed.
pub fn own_fields<'a>(
    members: &'a [Member],
    through_anonymous: bool,
) -> Vec<(&'a str, &'a Member)> {
    let fields = members.iter().filter(|member| member.kind == MemberKind::Field);
    let named = |member: &'a Member| match member.name.as_deref() {
        Some(name) if is_identifier(name) && member.evidence != Some(Evidence::DebugInfo) => {
            vec![(name, member)]
        }
        None if through_anonymous => own_fields(&member.members, true),
        _ => Vec::new(),
    };
    fields.flat_map(named).collect()
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
}

/// Text for a `//` comment. A backslash, or its trigraph, would carry the comment into the next
/// line.
fn comment(text: &str) -> String {
    format!(
        "// {}",
        text.replace(char::is_control, " ").replace("??/", "?? /").trim_end_matches(['\\', ' '])
    )
}

pub fn left_out(layout: &Layout, reason: &str) -> String {
    comment(&format!("Left out: {}, {reason}.", layout.name))
}

/// A blank line, then a comment that says how each target was measured.
pub fn provenance(targets: &[&TargetReport]) -> String {
    let line = |TargetReport { target, compiler: it, .. }: &&TargetReport| {
        comment(&format!("{target}: {} {} {}", it.family, it.version, it.flags.join(" "))) + "\n"
    };
    format!("\n{}", String::from_iter(targets.iter().map(line)))
}
