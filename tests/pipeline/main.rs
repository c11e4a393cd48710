//! The pipeline, end to end, with real compilers, emulators and allocators.

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod binaries;
mod binary_formats;
mod c_types;
mod cache;
mod classes;
mod compilers;
mod damaged_binaries;
mod files;
mod heap;
mod limits;
mod live;
mod machines;
mod meaning;
mod objc;
mod pdb_btf;
mod random_binaries;
mod random_classes;
mod random_records;
mod random_templates;
mod safety;
mod targets;

use layoutprobe::{Layout, Report};

/// The layout of this name on the report's first target.
#[track_caller]
fn layout<'a>(report: &'a Report, name: &str) -> &'a Layout {
    let target = &report.targets[0];
    target
        .layout(name)
        .unwrap_or_else(|| panic!("no {name} in {:?}, skipped {:?}", names(report), target.skipped))
}

fn names(report: &Report) -> Vec<&str> {
    report.targets[0].types.iter().map(|layout| layout.name.as_str()).collect()
}

/// The members that take room, as `name@offset:size`, or in bits as `name@first+width`.
fn map(layout: &Layout) -> String {
    let row = |member: &layoutprobe::Member| match member.bit_size {
        Some(width) => format!("{}@{}+{width}", member.label(), member.bits().start),
        None => format!("{}@{}:{}", member.label(), member.offset, member.size),
    };
    layout.leaves().into_iter().map(row).collect::<Vec<_>>().join(" ")
}

/// Writes an executable shell script.
fn script(project: &common::Project, name: &str, body: &str) -> String {
    // A child writes it, because a file that this process had open cannot be run while a fork of it lives.
    let (text, path) =
        (project.write(&format!("{name}.txt"), format!("#!/bin/sh\n{body}\n")), project.path(name));
    common::Ran::of(std::process::Command::new("install").arg(text).arg(&path)).ok();
    path.display().to_string()
}
