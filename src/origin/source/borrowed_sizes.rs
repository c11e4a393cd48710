//! Finds the types that take a size from a stand-in library, as `char room[sizeof(std::mutex)]`
//! does. The source is compiled again with every such size changed, and a type that changes with
//! them is not the target's. The text only proposes places; the compiler tells what depends on
//! them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::compilation::Compilation;
use super::trust::Trust;
use crate::decls::{self, Declarations, Digests, Token, TypeId, tokens};
use crate::error::Result;
use crate::model::own_name;
use crate::objfile;

/// One above and one below any real figure, so that a comparison with it comes out both ways.
const WRONG_SIZES: [&str; 2] = ["4096", "1"];
const OPERATORS: [&str; 6] =
    ["sizeof", "alignof", "_Alignof", "__alignof", "__alignof__", "__builtin_offsetof"];
const SPECIFIERS: [&str; 2] = ["alignas", "_Alignas"];

/// Those of `ids` that may depend on the folders in `borrowed`. `source` is discovery's.
pub(super) fn dependent_types(
    compilation: &Compilation,
    source: &str,
    borrowed: &[PathBuf],
    declarations: &Declarations,
    mut ids: Vec<TypeId>,
) -> Result<Vec<TypeId>> {
    let mut command = compilation.compiler();
    command.args([
        "-DLAYOUTPROBE_MARK_CONSTANTS",
        "-Dstatic_assert(...)=",
        "-D_Static_assert(...)=",
    ]);
    let text = compilation.preprocess(command, "sizes", source)?.stdout;
    let mut own = tokens(&text);
    own.retain(|token| !borrowed.iter().any(|folder| Path::new(token.file).starts_with(folder)));
    let names = doubtful_names(
        declarations,
        Trust::new(declarations, borrowed, &compilation.toolchain),
        &own,
    );
    let mut originals = Digests::new(declarations);
    let mut unchanged = vec![true; ids.len()];
    for size in WRONG_SIZES {
        let Some(changed) = with_size(&text, &own, &names, size) else { return Ok(Vec::new()) };
        if !compilation
            .compile_preprocessed(compilation.describer(), "sizes", &changed)?
            .succeeded()
        {
            return Ok(ids);
        }
        let others =
            decls::read(&objfile::read(&compilation.object_path("sizes"))?, compilation.is_cxx())?;
        let mut digests = Digests::new(&others);
        let known: FxHashSet<u64> = others.ids().map(|id| digests.of(id)).collect();
        for (id, is_unchanged) in ids.iter().zip(&mut unchanged) {
            *is_unchanged &= known.contains(&originals.of(*id));
        }
    }
    let mut unchanged = unchanged.into_iter();
    ids.retain(|_| unchanged.next() == Some(false));
    Ok(ids)
}

/// The names of the types that are not the target's, and of what may have such a type.
fn doubtful_names<'a>(
    declarations: &'a Declarations,
    mut trust: Trust<'a>,
    own: &[Token<'a>],
) -> FxHashSet<&'a str> {
    let types =
        declarations.ids().filter_map(|id| Some((own_name(declarations[id].name.as_ref()?), id)));
    let variables = declarations.variables.iter().map(|variable| (&*variable.name, variable.of));
    let fields = declarations
        .ids()
        .filter_map(|id| declarations.record(id))
        .flat_map(|record| &record.fields);
    let fields = fields.filter_map(|field| Some((field.name.as_deref()?, field.of)));
    let mut names: FxHashSet<&str> = (types.chain(variables).chain(fields))
        .filter(|(_, id)| trust.doubt(*id, 0).is_some())
        .map(|(name, _)| name)
        .collect();
    // Once one of them is an argument of the user's own template, any parameter may stand for it.
    let passes_one = |at: usize| {
        let mut arguments =
            own[at + 2..].iter().take_while(|token| !["<", ">", ";"].contains(&token.text));
        own[at + 1].text == "<"
            && own[at].text.starts_with(char::is_alphabetic)
            && !names.contains(own[at].text)
            && arguments.any(|token| names.contains(token.text))
    };
    if (0..own.len().saturating_sub(2)).any(passes_one) {
        let is_parameter = |three: &&[Token<'_>]| {
            ["<", ","].contains(&three[0].text) && ["class", "typename"].contains(&three[1].text)
        };
        names.extend(own.windows(3).filter(is_parameter).map(|three| three[2].text));
    }
    names
}

/// `text`, with `size` wherever it measures one of `names`. None if it does so nowhere.
fn with_size(text: &str, own: &[Token<'_>], names: &FxHashSet<&str>, size: &str) -> Option<String> {
    let (mut changed, mut copied) = (String::new(), 0);
    for (at, token) in own.iter().enumerate() {
        let is_specifier = SPECIFIERS.contains(&token.text);
        let measured = match token.text {
            _ if token.start < copied => continue,
            "layoutprobe_constant" => &own[at..=at],
            word if is_specifier || OPERATORS.contains(&word) => {
                let measured = &own[at..=at + operand_length(&own[at + 1..])];
                if !measured.iter().any(|token| names.contains(token.text)) {
                    continue;
                }
                measured
            }
            _ => continue,
        };
        changed.push_str(&text[copied..token.start]);
        // An alignment below the natural one is an error.
        changed.push_str(&if is_specifier {
            format!("{}(4096)", token.text)
        } else {
            format!("((__typeof__(sizeof 0)){size})")
        });
        copied = measured.last().map_or(copied, |last| last.start + last.text.len());
    }
    (copied > 0).then(|| changed + &text[copied..])
}

/// The tokens in brackets, or else in a path such as `a.b->c`.
fn operand_length(tokens: &[Token<'_>]) -> usize {
    let mut depth = 0_usize;
    let is_past = |(at, token): (usize, &Token<'_>)| {
        let was_closed = depth == 0;
        depth =
            (depth + usize::from(token.text == "(")).saturating_sub(usize::from(token.text == ")"));
        let is_in_path = token.text.starts_with(|c: char| c.is_alphabetic() || "_.:".contains(c));
        was_closed && at > 0 && (tokens[0].text == "(" || !is_in_path)
    };
    tokens.iter().enumerate().position(is_past).unwrap_or(tokens.len())
}
