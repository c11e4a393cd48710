//! The changes to a source that let a probe see more, or compile sooner. Each can change a layout,
//! as through a template's test, so every answer from an altered source is held against the debug
//! info.

use std::process::Command;

use rustc_hash::FxHashSet;

use super::compilation::Compilation;
use crate::context::Output;
use crate::decls::{Declarations, Hierarchy, Token, tokens};
use crate::error::Result;
use crate::model::own_name;
use crate::probe;

/// From the quickest to the safest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Alterations {
    /// In C++, access control is off and `final` is defined away. The source may also be cut short.
    Broad,
    /// Access control is off, and classes with a vptr lose their `final`, so that a helper class
    /// can derive from them. That needs the preprocessed text.
    Narrow,
    None,
}

impl Alterations {
    pub fn first(compilation: &Compilation, is_shortened: bool) -> Alterations {
        if compilation.is_cxx() || is_shortened { Alterations::Broad } else { Alterations::None }
    }

    pub fn fewer(self, compilation: &Compilation) -> Option<Alterations> {
        match self {
            Alterations::Broad if compilation.is_cxx() => Some(Alterations::Narrow),
            Alterations::Broad | Alterations::Narrow => Some(Alterations::None),
            Alterations::None => None,
        }
    }

    pub fn flag(self, compilation: &Compilation) -> Option<&'static str> {
        (self != Alterations::None && compilation.is_cxx()).then_some("-fno-access-control")
    }

    /// Our source up to the end of the user's.
    pub fn opening(self, compilation: &Compilation, shortened: Option<&str>) -> String {
        let definition =
            if self == Alterations::Broad && compilation.is_cxx() { "#define final\n" } else { "" };
        match shortened
            .filter(|_| self == Alterations::Broad)
            .zip(compilation.preamble.split_last())
        {
            Some((text, (_, includes))) => {
                [definition, &probe::opening(&compilation.toolchain, includes, false), text]
                    .concat()
            }
            None => [definition, &compilation.opening()].concat(),
        }
    }

    /// Compiles `source` to `NAME.o`, with a command that `compiler` makes.
    pub fn compile(
        self,
        compilation: &Compilation,
        declarations: &Declarations,
        compiler: impl Fn() -> Command,
        name: &str,
        source: &str,
    ) -> Result<Output> {
        if self != Alterations::Narrow {
            return compilation.compile(compiler(), name, source);
        }
        let output = compilation.preprocess(compiler(), name, source)?;
        if !output.succeeded() {
            return Ok(output);
        }
        compilation.compile_preprocessed(
            compiler(),
            name,
            &without_final(&output.stdout, declarations),
        )
    }
}

fn without_final(text: &str, declarations: &Declarations) -> String {
    let mut hierarchy = Hierarchy::new(declarations);
    let is_dynamic = |id: &_| hierarchy.of(*id).is_ok_and(|ancestry| ancestry.is_dynamic());
    let dynamic =
        declarations.ids().filter(|id| declarations.keyword(*id).is_some()).filter(is_dynamic);
    let names: FxHashSet<&str> =
        dynamic.filter_map(|id| Some(own_name(declarations[id].name.as_ref()?))).collect();
    let (tokens, mut changed) = (tokens(text), text.to_owned());
    for (at, pair) in tokens.windows(2).enumerate() {
        let Token { start, text: word, .. } = pair[0];
        if ["final", "__final", "sealed"].contains(&word)
            && ["{", ":"].contains(&pair[1].text)
            && class_name(&tokens[..at]).is_some_and(|name| names.contains(name))
        {
            changed.replace_range(start..start + word.len(), &" ".repeat(word.len()));
        }
    }
    changed
}

/// The last name in `tokens`, before any template arguments.
fn class_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let mut depth = 0_isize;
    let is_outside = |token: &&Token<'_>| {
        depth += isize::from(token.text == ">") - isize::from(token.text == "<");
        depth == 0 && token.text != "<"
    };
    tokens.iter().rev().find(is_outside).map(|token| token.text)
}
