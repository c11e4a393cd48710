//! Writes the source of discovery and of the probe, and traces the compiler's errors back to what
//! was asked.

use std::collections::BTreeMap;

use askama::Template;

use super::code::{Code, Fold, Lines, Owner, Style};
use super::plan::Plan;
use super::table::{self, Positions};
use crate::decls::Spelling;
use crate::toolchain::Toolchain;

/// The start of the file name under which generated lines stand. The number of their owner follows.
pub(crate) const MARKER: &str = "layoutprobe-question-";

const READERS_IN_GROUP: usize = 64;

/// The words of our own templates that a source could have defined as macros.
const KEYWORDS: &str = "aligned alignof bool case char class const constructor delete dllexport \
    enum extern false for \
                        full if inline int long namespace new noinline no_instrument_function \
                        no_sanitize noexcept operator return sizeof \
                        static struct switch T Tag template throw typedef union unroll unsigned \
                        used virtual void";

/// A type that is declared after the user's source.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Addition {
    pub declarations: String,
    pub expression: String,
}

#[derive(Template)]
#[template(path = "source.c", escape = "none")]
struct Opening<'a> {
    condition: &'a str,
    triple: &'a str,
    preamble: &'a [String],
}

/// The proof of the target, then the lines that bring in the user's source.
pub(crate) fn opening(toolchain: &Toolchain, preamble: &[String]) -> String {
    Opening { condition: &toolchain.condition, triple: &toolchain.triple, preamble }.to_string()
}

#[derive(Template)]
#[template(path = "additions.c", escape = "none")]
struct Additions<'a> {
    additions: &'a [Addition],
    is_cxx: bool,
}

/// Declares addition `n` as `layoutprobe_asked_n`.
pub(crate) fn additions(additions: &[Addition], is_cxx: bool) -> String {
    Additions { additions, is_cxx }.to_string()
}

#[derive(Template)]
#[template(path = "questions.c", escape = "none")]
struct Questions {
    style: Style,
    has_sanitizer: bool,
    undefine: String,
    declarations: String,
    chunks: Vec<String>,
    readers: Vec<String>,
    images: String,
    image_tag: String,
    folds: String,
    helpers: String,
}

/// The questions of `plan`. Their owners count on from `first_owner`, after the additions. With
/// none, the lines bear no markers, which compiles faster and leaves errors unexplained.
pub(crate) fn questions(
    plan: &Plan,
    code: &Code,
    style: Style,
    toolchain: &Toolchain,
    first_owner: Option<usize>,
) -> String {
    let marked = |lines: &Lines| {
        mark(lines.lines.iter().map(|(owner, line)| (*owner, line.as_str())), first_owner)
    };
    let positions = Positions::of(plan, style.pointer_size);
    let fold = |(number, (owner, fold)): (usize, &(Owner, Fold))| -> (Option<Owner>, String) {
        let call = match fold {
            Fold::Bits { window, arguments } => {
                let words =
                    [1, 2, 3].map(|word| positions.in_code(positions.window(*window) + word));
                format!("layoutprobe_fold_bits({number}, {arguments}, {})", words.join(", "))
            }
            Fold::Vbptr { value, arguments } => {
                format!(
                    "layoutprobe_fold_vbptr({number}, {arguments}, {})",
                    positions.in_code(positions.value(*value))
                )
            }
        };
        (Some(*owner), call)
    };
    let chunks = table::rows(plan, code, style);
    Questions {
        style,
        has_sanitizer: toolchain.words().1.iter().any(|flag| flag.starts_with("-fsanitize=")),
        undefine: undefine(code.identifiers.iter().map(String::as_str), style.is_cxx),
        declarations: marked(&code.declarations),
        chunks: chunks
            .iter()
            .map(|rows| mark(rows.iter().map(|(owner, row)| (*owner, &**row)), first_owner))
            .collect(),
        readers: code
            .readers
            .lines
            .chunks(READERS_IN_GROUP)
            .map(|group| marked(&Lines { lines: group.to_vec() }))
            .collect(),
        images: marked(&code.images),
        image_tag: table::image_tag(plan).map(|byte| byte.to_string()).join(", "),
        folds: marked(&Lines { lines: code.folds.iter().enumerate().map(fold).collect() }),
        helpers: marked(&code.helpers),
    }
    .to_string()
}

fn mark<'a>(
    lines: impl Iterator<Item = (Option<Owner>, &'a str)> + Clone,
    first_owner: Option<usize>,
) -> String {
    let mut text = String::with_capacity(lines.clone().map(|(_, line)| line.len() + 1).sum());
    let mut current = None;
    for (owner, line) in lines {
        if let Some((number, first_owner)) = owner.filter(|_| owner != current).zip(first_owner) {
            text.push_str(&format!("#line 1 \"{MARKER}{}\"\n", first_owner + number));
            current = owner;
        }
        text.extend([line, "\n"]);
    }
    text
}

/// Declares `name` as the type that `spelling` names.
pub(crate) fn typedef(spelling: &Spelling, name: &str) -> String {
    let Some((namespaces, inner)) = &spelling.reopened else {
        return format!("typedef {} {name};", spelling.text);
    };
    let open: String = namespaces
        .iter()
        .map(|name| format!("namespace {} {{ ", name.as_deref().unwrap_or("")))
        .collect();
    let path: String = namespaces.iter().flatten().map(|name| format!("{name}::")).collect();
    let close = "} ".repeat(namespaces.len());
    format!("{open}typedef {inner} {name}_inside; {close}typedef {path}{name}_inside {name};")
}

/// Removes any macros that hide `names` or the words of our templates.
pub(crate) fn undefine<'a>(names: impl IntoIterator<Item = &'a str>, is_cxx: bool) -> String {
    let mut names: Vec<&str> = names
        .into_iter()
        .chain(KEYWORDS.split(' '))
        .filter(|name| !is_reserved(name, is_cxx))
        .collect();
    names.sort_unstable();
    names.into_iter().flat_map(|name| ["#undef ", name, "\n"]).collect()
}

/// Names that `#undef` refuses.
fn is_reserved(name: &str, is_cxx: bool) -> bool {
    const OPERATORS: [&str; 11] = [
        "and", "and_eq", "bitand", "bitor", "compl", "not", "not_eq", "or", "or_eq", "xor",
        "xor_eq",
    ];
    name == "defined" || name.starts_with("layoutprobe_") || (is_cxx && OPERATORS.contains(&name))
}

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii() && !(c.is_ascii_alphanumeric() || c == '_' || c == '$'))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// What a compiler's errors lead back to.
#[derive(Default)]
pub(crate) struct Blame {
    /// Each owner with its first message.
    pub owners: BTreeMap<usize, String>,
    /// Whether some error lies in the source, and no line of ours led there.
    pub includes_source: bool,
}

/// gcc names the line that needed a template before the errors inside it, and clang after each.
pub(crate) fn blame(diagnostics: &str) -> Blame {
    let mut blame = Blame::default();
    let (mut context, mut unexplained) = (None, None);
    let mut is_ours = false;
    for line in diagnostics.lines() {
        let owner = line.strip_prefix(MARKER).and_then(|rest| rest.split(':').next()?.parse().ok());
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
        let mut explanation = None;
        if let Some((_, message)) =
            line.split_once(" error: ").or_else(|| line.split_once(" sorry, "))
        {
            blame.includes_source |= unexplained.replace(message).is_some() && !is_ours;
            is_ours = line.starts_with("layoutprobe-");
            explanation = owner.or(context);
        } else if mentions(&["requested here", "required here", "in expansion of macro"]) {
            explanation = owner;
        } else if mentions(&["required from"]) {
            context = owner.or(context);
        } else if mentions(&[": In ", ": At "]) {
            context = None;
        }
        if let Some((owner, message)) =
            explanation.and_then(|owner| Some((owner, unexplained.take()?)))
        {
            blame.owners.entry(owner).or_insert_with(|| without_our_names(message));
        }
    }
    Blame { includes_source: blame.includes_source || (unexplained.is_some() && !is_ours), ..blame }
}

/// A message as it reads to someone who has not seen the probe.
fn without_our_names(message: &str) -> String {
    let ours: Vec<&str> =
        identifiers(message).filter(|name| name.starts_with("layoutprobe_")).collect();
    let message = message.split("; did you mean").next().unwrap_or(message).to_owned();
    ours.iter().fold(message, |message, name| {
        message.replacen(name, if name.contains("helper") { "Derived" } else { "T" }, 1)
    })
}
