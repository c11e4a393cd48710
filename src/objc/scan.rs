//! Lists the classes in preprocessed source. Debug info omits a class until code uses it, so its
//! name has to come from somewhere else. No number is taken from here.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::decls::tokens;

#[derive(Debug, Default)]
pub(super) struct Class {
    pub name: String,
    pub superclass: Option<String>,
    pub file: PathBuf,
    pub line: u64,
    /// Whether a system header declares it.
    pub is_library: bool,
    pub is_implemented: bool,
    /// Each property, and whether it is read-only.
    pub properties: Vec<(String, bool)>,
    /// The names in its `@synthesize` and `@dynamic` lines, and the first words of its methods'
    /// names.
    pub provided: Vec<String>,
}

/// The index after the bracket that closes the one at `at`; `at` itself if there is no `open`
/// there.
fn skip(words: &[&str], at: usize, open: &str, close: &str) -> usize {
    let mut depth: usize = 0;
    let ends = |word: &&str| {
        depth = (depth + usize::from(*word == open)).saturating_sub(usize::from(*word == close));
        depth == 0
    };
    if words.get(at) == Some(&open) {
        words[at..].iter().position(ends).map_or(words.len(), |end| at + end + 1)
    } else {
        at
    }
}

pub(super) fn classes(preprocessed: &str) -> Vec<Class> {
    let tokens = tokens(preprocessed);
    let words: Vec<&str> = tokens.iter().map(|token| token.text).collect();
    let word = |at: usize| words.get(at).copied().unwrap_or_default();
    let mut classes = Vec::new();
    let mut numbers = FxHashMap::default();
    let (mut current, mut is_in_implementation) = (None, false);
    for (at, token) in tokens.iter().enumerate() {
        let statement = || {
            &words[at + 1..][..words[at + 1..].iter().position(|word| *word == ";").unwrap_or(0)]
        };
        match (token.text, current) {
            ("@interface" | "@implementation", _) => {
                let (name, after) = (word(at + 1), skip(&words, at + 2, "<", ">"));
                is_in_implementation = token.text == "@implementation";
                if word(after) != "(" && !numbers.contains_key(name) {
                    numbers.insert(name, classes.len());
                    let file: PathBuf =
                        token.file.replace("\\\"", "\"").replace("\\\\", "\\").into();
                    let superclass = (word(after) == ":").then(|| word(after + 1).to_owned());
                    classes.push(Class {
                        name: name.to_owned(),
                        superclass,
                        file,
                        line: token.line,
                        is_library: token.is_system,
                        ..Class::default()
                    });
                }
                // A named category adds no storage.
                current = numbers
                    .get(name)
                    .copied()
                    .filter(|_| word(after) != "(" || word(after + 1) == ")");
                current
                    .into_iter()
                    .for_each(|class| classes[class].is_implemented |= is_in_implementation);
            }
            ("@end", _) => current = None,
            ("@property", Some(class)) => classes[class].properties.extend(property(statement())),
            ("@synthesize" | "@dynamic", Some(class)) => {
                for name in statement() {
                    classes[class].provided.extend([name.to_string(), setter(name)]);
                }
            }
            ("-", Some(class)) if is_in_implementation && word(at + 1) == "(" => {
                classes[class].provided.push(word(skip(&words, at + 1, "(", ")")).to_owned());
            }
            _ => {}
        }
    }
    classes
}

pub(super) fn setter(property: &str) -> String {
    let mut letters = property.chars();
    format!("set{}{}", letters.next().unwrap_or_default().to_uppercase(), letters.as_str())
}

/// The name in `(attributes) TYPE NAME`, or in a block's or function pointer's `(^NAME)`.
fn property(words: &[&str]) -> Option<(String, bool)> {
    let (attributes, declaration) = words.split_at(skip(words, 0, "(", ")"));
    let declaration = declaration.split(|word| *word == "__attribute__").next()?;
    let name: &str = declaration.split(|word| *word == ")").next()?.last()?;
    let has_own_accessors: bool = attributes.contains(&"class");
    (!has_own_accessors).then(|| (name.to_owned(), attributes.contains(&"readonly")))
}
