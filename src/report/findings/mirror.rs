//! The account of Rust declarations held against C.

use std::collections::BTreeMap;

use super::annotation::{Annotated, Annotation, Annotations, Category, on_targets};
use super::fold;
use crate::mirror::{Mirror, Mismatch, MismatchKind, Pair, TargetMirror};
use crate::words::{and_more, counted, distinct, joined};

const DIFFERS: Category = Category {
    id: "binding-differs",
    description: "A Rust declaration is laid out otherwise than its C type",
};

/// How many names a note lists.
const SHOWN: usize = 10;

/// Each mismatch under its type, then what was not compared.
pub fn mirror_text(mirror: &Mirror) -> String {
    mirror.annotations().text()
}

impl Annotated for Mirror {
    fn annotations(&self) -> Annotations<'_> {
        let mut by_type: BTreeMap<_, Vec<(&str, &Pair)>> = BTreeMap::new();
        for target in &self.targets {
            for pair in &target.pairs {
                let key = (&pair.place.file, pair.place.line, &pair.rust_name, &pair.c_name);
                by_type.entry(key).or_default().push((&target.target, pair));
            }
        }
        let mut list = Vec::new();
        let mut differing: usize = 0;
        for pairs in by_type.values() {
            let Pair { c_name, rust_name, place, .. } = pairs[0].1;
            let accounts = pairs.iter().map(|(target, pair)| {
                (*target, pair.mismatches.iter().map(describe).collect::<Vec<String>>())
            });
            let groups = fold(accounts.filter(|(_, lines)| !lines.is_empty()));
            differing += usize::from(!groups.is_empty());
            for (targets, lines) in groups {
                let title = format!(
                    "{rust_name} differs from {c_name} {}",
                    on_targets(&targets, self.targets.len())
                );
                list.push(Annotation { rule: &DIFFERS, place: place.clone(), title, lines });
            }
        }
        let notes = distinct(self.targets.iter().flat_map(notes));
        Annotations {
            list,
            notes,
            errors: &self.errors,
            summary: summary(self, by_type.len(), differing),
        }
    }
}

fn summary(mirror: &Mirror, compared: usize, differing: usize) -> String {
    let side = |it: &TargetMirror| {
        format!(
            "{} ({} {}, rustc {})",
            it.target, it.compiler.family, it.compiler.version, it.rustc
        )
    };
    let on = joined(mirror.targets.iter().map(side), ", ");
    match differing {
        _ if compared == 0 => "Nothing was compared.".to_owned(),
        0 => format!("No mismatch in {} on {on}.", counted(compared as u64, "type")),
        _ => format!("A mismatch in {differing} of {} on {on}.", counted(compared as u64, "type")),
    }
}

fn describe(Mismatch { kind, member, c, rust }: &Mismatch) -> String {
    let both = |fact: &str| format!("{fact} {c} in C, {rust} in Rust");
    let what = match kind {
        MismatchKind::Size => both("size"),
        MismatchKind::Align => both("alignment"),
        MismatchKind::Offset => both("offset"),
        MismatchKind::Type => format!("{c} in C, {rust} in Rust"),
        MismatchKind::OnlyInRust => format!("only in Rust, {rust}"),
        MismatchKind::OnlyInC => format!("only in C, {c}"),
        MismatchKind::Repr => "no #[repr(C)], so rustc may order the fields as it likes".to_owned(),
    };
    member.as_ref().map(|member| format!("{member}: ")).unwrap_or_default() + &what
}

fn notes(target: &TargetMirror) -> Vec<String> {
    let listed = |what: &str, names: &[String]| {
        let (shown, rest) = names.split_at(names.len().min(SHOWN));
        let more =
            if rest.is_empty() { String::new() } else { format!(" {}", and_more(rest.len())) };
        (!names.is_empty()).then(|| format!("{what}: {}{more}", shown.join(", ")))
    };
    let of_pairs = target
        .pairs
        .iter()
        .flat_map(|pair| pair.notes.iter().map(|note| format!("{}: {note}", pair.c_name)));
    (target.notes.iter().cloned().chain(of_pairs))
        .chain(
            target.skipped.iter().map(|it| format!("{} is not compared: {}", it.name, it.reason)),
        )
        .chain(listed("only in C", &target.only_in_c))
        .chain(listed("only in Rust", &target.only_in_rust))
        .collect()
}
