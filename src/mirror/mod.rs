//! Holds Rust declarations, as rustc lays them out, against measured C types.

mod declarations;
#[cfg(feature = "bindgen")]
mod generated;
mod members;
pub(crate) mod names;
mod pairing;
mod result;
mod rustc;

use std::path::PathBuf;

pub use result::{Mirror, Mismatch, MismatchKind, Pair, TargetMirror, Unpaired};

use self::declarations::Crate;
use crate::config::{ExtraType, Request};
use crate::context::Workspace;
use crate::error::{Error, Result};
use crate::model::{Failure, Layout, Report, TargetReport};
use crate::toolchain::platforms::Platform;

/// The Rust side of a comparison.
#[derive(Debug, Clone, Default)]
pub struct Bindings {
    /// A Rust file, which is compiled as the root of a crate. With none, bindgen generates one from
    /// the C sources.
    pub file: Option<PathBuf>,
    /// C and Rust names of types that belong together although they are not named alike.
    pub pairs: Vec<(String, String)>,
    /// More flags for rustc, such as `--cfg` and `--extern`.
    pub rustc_flags: Vec<String>,
    /// rustc's name for the target, where that is not a built-in one.
    pub rust_target: Option<String>,
}

/// Measures `request`, has rustc lay out the bindings for the same targets, and compares the two.
/// None of the Rust code runs. A target that fails while others succeed is listed in
/// [`Mirror::errors`].
pub fn mirror(request: &Request, bindings: &Bindings) -> Result<Mirror> {
    let handwritten = bindings.file.as_deref().map(Crate::open).transpose()?;
    if handwritten.is_none() {
        #[cfg(feature = "bindgen")]
        generated::load_libclang()?;
        #[cfg(not(feature = "bindgen"))]
        return Err(Error::Input(
            "--bindgen needs a layoutprobe that was built with the `bindgen` feature: install \
             one, or generate the bindings yourself and give them with --rust"
                .to_owned(),
        ));
    }
    for file in handwritten.iter().flat_map(|krate| &krate.files) {
        request.observer.tell(crate::config::Event::Read(&file.path));
    }
    let targets = request.targets_or_host();
    let mut result = Mirror { targets: Vec::new(), errors: Vec::new() };
    for target in &targets {
        let request =
            Request { targets: vec![target.clone()], heap: false, expand: true, ..request.clone() };
        match mirror_target(&request, bindings, handwritten.as_ref()) {
            Ok(compared) => result.targets.push(compared),
            Err(error) if targets.len() == 1 => return Err(error),
            Err(error) => result
                .errors
                .push(Failure { target: target.to_string(), message: error.to_string() }),
        }
    }
    Ok(result)
}

/// Measures a request that has one target.
fn measure_one(request: &Request) -> Result<TargetReport> {
    let Report { mut targets, errors, .. } = crate::measure(request)?;
    targets
        .pop()
        .ok_or_else(|| Error::Probe(errors.into_iter().map(|failure| failure.message).collect()))
}

fn mirror_target(
    request: &Request,
    bindings: &Bindings,
    handwritten: Option<&Crate>,
) -> Result<TargetMirror> {
    let mut c = measure_one(request)?;
    let built_in = || Platform::named(&c.triple).map(|platform| platform.rust.to_owned());
    let rust_target = bindings.rust_target.clone().or_else(built_in).ok_or_else(|| {
        Error::Toolchain(format!(
            "rustc's name for the target {} is not known: give it with --rust-target",
            c.triple
        ))
    })?;
    let workspace = Workspace::new(request)?;
    let compiler = rustc::Rustc::new(&workspace, &rust_target, &bindings.rustc_flags)?;
    let wanted = names::Wanted::new(&c, &bindings.pairs);
    let mut notes = Vec::new();
    let rust = match handwritten {
        Some(krate) => compiler.lay_out(krate, &wanted, &c, &mut notes)?,
        #[cfg(not(feature = "bindgen"))]
        None => unreachable!("`mirror` has refused bindings without a file"),
        #[cfg(feature = "bindgen")]
        None => generated::lay_out(request, &c, &compiler, &wanted, &mut notes)?,
    };
    if handwritten.is_some() && request.types.is_empty() {
        let (_, unpaired) = pairing::pair(&c.types, &rust, &[])?;
        let rust_only = unpaired
            .into_iter()
            .filter(|layout| layout.is_for_c)
            .map(|layout| layout.name.as_str());
        let asked = bindings
            .pairs
            .iter()
            .map(|(name, _)| name.as_str())
            .filter(|name| c.layout(name).is_none());
        let more = by_other_names(request, rust_only.chain(asked).collect(), &c)?;
        c.types.extend(more);
    }
    let result =
        pairing::compare(&c, &rust, &bindings.pairs, compiler.version, rust_target.clone(), notes)?;
    if result.pairs.is_empty() {
        return Err(pairing::nothing_paired(&result));
    }
    Ok(result)
}

/// The C types that these names mean as typedefs or in included headers, which a measurement does
/// not list.
fn by_other_names(request: &Request, names: Vec<&str>, c: &TargetReport) -> Result<Vec<Layout>> {
    let extra = |name: &str, keyword: &str| ExtraType {
        name: name.to_owned(),
        declarations: String::new(),
        expression: format!("{keyword}{name}"),
    };
    let is_new = |name: &&str| !c.skipped.iter().any(|skipped| skipped.name == *name);
    let extra_types: Vec<ExtraType> = names
        .into_iter()
        .filter(is_new)
        .flat_map(|name| ["", "struct ", "union "].map(|keyword| extra(name, keyword)))
        .collect();
    if extra_types.is_empty() {
        return Ok(Vec::new());
    }
    // Names that mean nothing in C are skipped, and are then listed as unpaired.
    let mut found = measure_one(&Request { extra_types, ..request.clone() })?.types;
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found.dedup_by(|a, b| a.name == b.name);
    Ok(found)
}
