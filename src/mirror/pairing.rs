//! Decides which Rust type declares which C type.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::ItemKind;
use super::members::{self, OwnTypes};
use super::names::{guesses, keys, plain};
use super::result::{Pair, TargetMirror, Unpaired};
use super::rustc::RustLayout;
use crate::error::{Error, Result, did_you_mean};
use crate::model::{Layout, TargetReport};
use crate::tables::Place;

type Paired<'a> = (&'a Layout, &'a RustLayout);

/// The C type of each Rust type, and the Rust types that have none. A name that fits two C types
/// fits neither.
pub fn pair<'a>(
    c: &'a [Layout],
    rust: &'a [RustLayout],
    stated: &[(String, String)],
) -> Result<(Vec<Paired<'a>>, Vec<&'a RustLayout>)> {
    let mut by_guess: [FxHashMap<String, Vec<&Layout>>; 3] = Default::default();
    for layout in c {
        by_guess
            .iter_mut()
            .zip(guesses(&layout.name))
            .for_each(|(map, guess)| map.entry(guess).or_default().push(layout));
    }
    let mut paired_types = Vec::new();
    for (c_name, rust_name) in stated {
        let unknown = |side: &str, name: &str, close: String| {
            Error::Input(format!("--pair: no {side} type is named `{name}`{close}"))
        };
        let layout = (c.iter().find(|layout| layout.name == *c_name)).ok_or_else(|| {
            unknown("C", c_name, did_you_mean(c_name, c.iter().map(|layout| layout.name.as_str())))
        })?;
        let mirror = (rust.iter().find(|mirror| mirror.name == *rust_name)).ok_or_else(|| {
            unknown(
                "Rust",
                rust_name,
                did_you_mean(rust_name, rust.iter().map(|mirror| mirror.name.as_str())),
            )
        })?;
        paired_types.push((layout, mirror));
    }
    let mut open: Vec<&RustLayout> =
        rust.iter().filter(|mirror| stated.iter().all(|(_, name)| *name != mirror.name)).collect();
    // Types that are meant for C choose first, so that a safe wrapper of the same name is left
    // alone.
    for (is_for_c, rank) in
        [true, false].into_iter().flat_map(|is_for_c| (0..3).map(move |rank| (is_for_c, rank)))
    {
        let taken: FxHashSet<&str> =
            paired_types.iter().map(|(layout, _)| layout.name.as_str()).collect();
        open.retain(|mirror| {
            let aliases =
                mirror.aliases.iter().filter(|_| rank == 0).map(|alias| guesses(alias)[0].clone());
            let found = aliases
                .chain([keys(&mirror.name)[rank].clone()])
                .find_map(|key| by_guess[rank].get(&key));
            let fits = |layouts: &&Vec<&Layout>| {
                let is_free = (is_for_c && rank == 0) || !taken.contains(layouts[0].name.as_str());
                let is_certain = layouts.iter().all(|other| other.name == layouts[0].name);
                mirror.is_for_c == is_for_c
                    && is_free
                    && is_certain
                    && (is_for_c || resembles(layouts[0], mirror))
            };
            let Some(layouts) = found.filter(fits) else { return true };
            // Sources that are compiled apart may each declare the name: take the one that is most
            // like it.
            let distance =
                |layout: &&&Layout| members::compare(layout, mirror, &OwnTypes::default()).0.len();
            let closest = layouts.iter().min_by_key(distance);
            paired_types.extend(closest.map(|layout| (*layout, *mirror)));
            false
        });
    }
    paired_types.sort_by_key(|(_, mirror)| mirror.id);
    Ok((paired_types, open))
}

/// Whether a type without `repr(C)` is nonetheless meant to declare the C one.
fn resembles(layout: &Layout, mirror: &RustLayout) -> bool {
    let names: FxHashSet<String> =
        layout.leaves().iter().filter_map(|member| member.name.as_deref()).map(plain).collect();
    let shared = mirror.fields.iter().filter(|field| names.contains(&plain(&field.name))).count();
    match mirror.kind {
        ItemKind::Record => shared * 2 > mirror.fields.len(),
        ItemKind::Alias => {
            !layout.kind.is_record()
                || guesses(&layout.name)[0] == mirror.name
                || mirror.fields.iter().any(|field| field.own_type.is_some())
        }
        ItemKind::Enum => false,
    }
}

pub fn compare(
    c: &TargetReport,
    rust: &[RustLayout],
    stated: &[(String, String)],
    rustc: String,
    rust_target: String,
    notes: Vec<String>,
) -> Result<TargetMirror> {
    let (paired_types, open) = pair(&c.types, rust, stated)?;
    let own_types: OwnTypes<'_> = rust.iter().map(|mirror| (mirror.id, mirror)).collect();
    let (mut pairs, mut skipped) = (Vec::new(), Vec::new());
    for &(layout, mirror) in &paired_types {
        let is_handle = mirror.size == 0
            && layout.size > 0
            && mirror.fields.iter().all(|field| field.name.starts_with(['_', '0']));
        if let Some(reason) = mirror
            .obstacle
            .as_deref()
            .or(is_handle.then_some("Rust declares it as an opaque type of no size"))
        {
            skipped.push(Unpaired { name: layout.name.clone(), reason: reason.to_owned() });
            continue;
        }
        let (mismatches, notes) = members::compare(layout, mirror, &own_types);
        let place = mirror.place.clone().or_else(|| Place::of(layout)).unwrap_or_default();
        let (c_name, rust_name) = (layout.name.clone(), mirror.name.clone());
        pairs.push(Pair { c_name, rust_name, place, evidence: layout.evidence, mismatches, notes });
    }
    let unmeasured: FxHashMap<String, &crate::model::Reason> =
        c.skipped.iter().map(|it| (guesses(&it.name)[1].clone(), &it.reason)).collect();
    let inner: FxHashSet<usize> =
        rust.iter().flat_map(|mirror| &mirror.fields).filter_map(|field| field.own_type).collect();
    let mut only_in_rust = Vec::new();
    for mirror in open.iter().filter(|mirror| mirror.is_for_c) {
        match unmeasured.get(&plain(&mirror.name)) {
            Some(reason) => skipped
                .push(Unpaired { name: mirror.name.clone(), reason: format!("in C: {reason}") }),
            // An inner type is compared where it lies, and bindgen has many helpers of its own.
            None if mirror.place.is_none() || inner.contains(&mirror.id) => {}
            None => only_in_rust.push(mirror.name.clone()),
        }
    }
    let paired: FxHashSet<(&Option<String>, Option<u64>, u64)> =
        paired_types.iter().map(|(it, _)| (&it.file, it.line, it.size)).collect();
    let named: FxHashSet<&str> =
        paired_types.iter().map(|(layout, _)| layout.name.as_str()).collect();
    // A type that was paired under a typedef's name is also here under its own.
    let is_covered = |it: &Layout| {
        named.contains(it.name.as_str())
            || (it.line.is_some() && paired.contains(&(&it.file, it.line, it.size)))
    };
    let only_in_c: Vec<String> = c
        .types
        .iter()
        .filter(|layout| !is_covered(layout))
        .map(|layout| layout.name.clone())
        .collect();
    let (target, compiler) = (c.target.clone(), c.compiler.clone());
    Ok(TargetMirror {
        target,
        compiler,
        rust_target,
        rustc,
        pairs,
        only_in_c,
        only_in_rust,
        skipped,
        notes,
    })
}

pub fn nothing_paired(result: &TargetMirror) -> Error {
    let some = |names: &[String]| match names {
        [] => "none".to_owned(),
        _ => names[..names.len().min(8)].join(", ") + if names.len() > 8 { ", ..." } else { "" },
    };
    let skipped: String = result
        .skipped
        .iter()
        .take(8)
        .map(|it| format!("\n  skipped {}: {}", it.name, it.reason))
        .collect();
    Error::Input(format!(
        "no Rust type could be paired with a C type\n  C types: {}\n  repr(C) types: {}{skipped}\n\
         hint: pair types of different names with --pair C_NAME=RUST_NAME",
        some(&result.only_in_c),
        some(&result.only_in_rust)
    ))
}
