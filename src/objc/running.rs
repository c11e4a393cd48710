//! Asks a real runtime: GNUstep's, or Apple's on a Mac.

use askama::Template;

use super::classes::Described;
use super::layouts::{ClassFacts, Facts, IvarFacts};
use crate::error::Result;
use crate::model::Evidence;
use crate::probe::{self, Printed};
use crate::toolchain::{System, Toolchain};

/// The functions by which clang and gcc register classes with the GNU runtime.
pub(crate) const START_UP: &[&str] = &[".objc_load_function", "__objc_gnu_init"];

#[derive(Template)]
#[template(path = "classes.m", escape = "none")]
struct Questions<'a> {
    classes: &'a [Described<'a>],
    is_cxx: bool,
    is_apple: bool,
}

pub(crate) fn questions(classes: &[Described<'_>], toolchain: &Toolchain) -> String {
    let is_cxx = toolchain.language.is_cxx();
    let names = classes.iter().flat_map(|class| &class.ivars).map(|(_, ivar)| ivar.label());
    let template = include_str!("../../probes/classes.m");
    let undefine =
        probe::undefine(names.chain(classes.iter().map(|class| class.name)), template, is_cxx);
    format!(
        "{undefine}{}",
        Questions { classes, is_cxx, is_apple: toolchain.system() == System::Apple }
    )
}

pub(crate) fn libraries(toolchain: &Toolchain) -> Vec<String> {
    let runtime: &[&str] = if toolchain.system() == System::Apple {
        &["-framework", "Foundation"]
    } else {
        &["-Wl,--wrap=__objc_exec_class", "-lgnustep-base", "-lobjc", "-lm"]
    };
    runtime
        .iter()
        .copied()
        .chain(toolchain.language.is_cxx().then_some("-lstdc++"))
        .map(str::to_owned)
        .collect()
}

pub(crate) fn read_output(printed: &Printed<'_>) -> Result<Facts> {
    let mut facts = Facts::default();
    for mut line in printed.lines("class") {
        let (number, size) = (line.number()? as usize, line.number()?);
        let (request, usable) = match line.numbers()[..] {
            [requested, header] => (Some((requested, header)), None),
            [usable] => (None, Some(usable)),
            _ => (None, None),
        };
        facts.classes.insert(number, ClassFacts { size, evidence: Evidence::Run, request, usable });
    }
    for mut line in printed.lines("ivar") {
        let (number, offset, size, align) =
            (line.number()? as usize, line.number()?, line.number()?, line.number()?);
        let bits: Option<(u64, u64)> =
            Some((line.number()?, line.number()?)).filter(|(_, width)| *width > 0);
        facts.ivars.insert(
            number,
            IvarFacts {
                offset,
                size,
                align: (align > 0).then_some(align),
                bits,
                evidence: Evidence::Run,
            },
        );
    }
    Ok(facts)
}
