//! The first stage: a compiler, a scratch folder and a runner for one source in one language.

use std::path::PathBuf;

use super::compilation::Compilation;
use super::diagnostics;
use super::module_unit::ModuleUnit;
use super::stand_ins::StandIns;
use super::unit::{Placed, Unit};
use crate::config::Request;
use crate::context::{Context, Workspace};
use crate::error::Result;
use crate::model::{Compiler, Language, NotRun, Note, Target, TargetReport};
use crate::objc;
use crate::toolchain::{Execution, System, Toolchain};

pub(super) struct Prepared {
    pub compilation: Compilation,
    pub execution: Execution,
    pub stand_ins: StandIns,
}

/// The flags for one source on one target.
pub(super) fn flags(request: &Request, unit: &Unit<'_>, target: &Target) -> Vec<String> {
    [unit.source.map_or(&[][..], |source| &source.flags), &target.flags, &request.flags].concat()
}

pub(super) fn prepare(
    context: &Context,
    request: &Request,
    unit: &Unit<'_>,
    target: &Target,
    language: Language,
) -> Result<Prepared> {
    let workspace = Workspace::new(request)?;
    let takes_any = target.triple == "host" && target.compiler.is_empty();
    let of_build =
        unit.source.map(|source| &source.compiler).filter(|words| takes_any && !words.is_empty());
    let of_build = of_build.map(|compiler| Target {
        triple: String::new(),
        compiler: compiler.clone(),
        ..target.clone()
    });
    let find = |more: &[String]| {
        let flags = [&flags(request, unit, target), more].concat();
        Toolchain::find(of_build.as_ref().unwrap_or(target), language, &flags, context)
    };
    let mut toolchain = find(&[])?;
    let module = ModuleUnit::of(&unit.text).filter(|_| language.is_cxx());
    if module.is_some() {
        toolchain = find(&toolchain.lacking_module_flags())?;
    }
    toolchain.map_modules(module.as_ref().and_then(|unit| unit.makes.as_deref()), &workspace)?;
    if of_build.is_some() {
        toolchain.label = target.name.clone().unwrap_or_else(|| toolchain.triple.clone());
    }
    let execution = match request.no_probe {
        true => Execution::Read(NotRun::NoProbe),
        false => Execution::choose(&toolchain, target, request, context)?,
    };
    let Placed { path, mut preamble, flags } = unit.place(&workspace)?;
    toolchain.add_flags(flags);
    if let (Some(module), Some(path), Some(own)) = (&module, &path, preamble.last_mut()) {
        *own = module.lines(path);
        toolchain.add_flags(["-iquote".to_owned(), unit.folder.display().to_string()]);
    }
    // The caller's own types may copy private members.
    let copies_members = language.is_cxx() && !request.extra_types.is_empty();
    toolchain.add_flags(copies_members.then(|| "-fno-access-control".to_owned()));
    let forced = toolchain.forced_includes().iter();
    preamble.splice(0..0, forced.map(|header| format!("#include \"{header}\"")));
    if language.is_objc() {
        preamble.splice(0..0, objc::prepare(&mut toolchain, &workspace, &unit.text)?);
    }
    let has_code = unit.source.is_some_and(|source| !source.is_header());
    let compilation = Compilation {
        describes_imports: toolchain.abilities().describes_imports,
        keeps_header_links: toolchain.abilities().keeps_header_links,
        skips_code: if has_code && !language.is_objc() {
            toolchain.abilities().skips_code
        } else {
            &[]
        },
        skips_optimiser: toolchain.identity.defines("__OPTIMIZE__"),
        toolchain,
        workspace,
        path,
        preamble,
        is_module: module.is_some(),
    };
    Ok(Prepared { compilation, execution, stand_ins: StandIns::default() })
}

impl Prepared {
    /// Changes what may have kept the source from compiling, and tells whether there was anything.
    pub fn recover(&mut self, diagnostics: &str, context: &Context) -> Result<bool> {
        let compilation = &mut self.compilation;
        Ok(match diagnostics::missing_header(diagnostics) {
            Some(header) => {
                self.stand_ins.supply(header, compilation, context)?
                    || compilation.keeps_header_links.take().is_some()
            }
            // Some inline assembly compiles only once the optimiser has made its operands constant.
            // A gcc may have been built without its link-time optimiser.
            // A clang that describes imports may lose the names that a module does not export.
            None => {
                std::mem::take(&mut compilation.skips_optimiser)
                    | !std::mem::take(&mut compilation.skips_code).is_empty()
                    || !std::mem::take(&mut compilation.describes_imports).is_empty()
            }
        })
    }

    /// A report with its provenance and no types. `files` are those that the source includes.
    pub fn empty_report(
        &self,
        request: &Request,
        unit: &Unit<'_>,
        files: &[PathBuf],
    ) -> TargetReport {
        let (toolchain, is_borrowed) =
            (&self.compilation.toolchain, !self.stand_ins.borrowed.is_empty());
        let notes = [
            self.execution.why_not_run().cloned().map(|reason| match reason {
                NotRun::NoProbe => Note::DebugInfoOnly,
                reason => Note::NotRun(reason),
            }),
            (toolchain.system() == System::Msvc).then_some(Note::ClangsMsvcAbi),
            is_borrowed.then_some(Note::BorrowedHeaders),
        ];
        let library = |file: &PathBuf| -> Option<String> {
            let version = file.to_str()?.split_once("/c++/")?.1.split('/').next()?;
            Some(match version {
                _ if is_borrowed => "libstdc++, as a stand-in".to_owned(),
                "v1" => "libc++".to_owned(),
                _ if version.starts_with(|c: char| c.is_ascii_digit()) => {
                    format!("libstdc++ {version}")
                }
                _ => "libstdc++".to_owned(),
            })
        };
        let of_system =
            files.iter().filter(|file| is_borrowed || file.iter().any(|part| part == "include"));
        let source = unit.source.filter(|source| source.contents.is_none());
        TargetReport {
            target: toolchain.label.clone(),
            triple: toolchain.triple.clone(),
            abi: toolchain.identity.abi(),
            no_probe: request.no_probe,
            sources: source.map(|_| unit.name.clone()).into_iter().collect(),

            includes: request.includes.clone(),
            compiler: Compiler {
                cxx_library: of_system.filter_map(library).next(),
                ..toolchain.describe()
            },
            runner: self.execution.runner(),
            notes: notes.into_iter().flatten().chain(toolchain.notes()).collect(),
            ..TargetReport::default()
        }
    }
}
