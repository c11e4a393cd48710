//! Finds the types that Rust source declares. syn gives their names, and only rustc gives their
//! layouts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Generics, Ident, Item, ItemMod};

use crate::config::read_text;
use crate::error::{Error, Result};
use crate::limits;

/// A root file and its modules.
#[derive(Default)]
pub struct Crate {
    pub files: Vec<SourceFile>,
    pub declarations: Vec<Declaration>,
}

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// What must change in a copy that is compiled elsewhere.
    pub edits: Vec<(Range<usize>, Edit)>,
}

pub enum Edit {
    /// Point a `mod name;` at the copy of this file.
    Module(usize),
    /// Replace the relative path of an `include!`.
    Text(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum ItemKind {
    Record,
    Enum,
    Alias,
}

pub struct Declaration {
    pub name: String,
    /// Its name as code, with any lifetimes left to inference.
    pub path: String,
    /// The names in `#[doc(alias = "...")]`.
    pub aliases: Vec<String>,
    pub kind: ItemKind,
    /// Whether it has `repr(C)`, `repr(transparent)` or an integer `repr`.
    pub is_for_c: bool,
    /// Why rustc cannot be asked for its layout.
    pub obstacle: Option<&'static str>,
    pub conditions: String,
    /// `impl<'a> Name<'a>`, in two parts around the place of a trait.
    pub generics: (String, String),
    pub fields: Vec<Field>,
    pub file: usize,
    pub line: u64,
    /// The byte after the declaration, where private fields are in reach.
    pub end: usize,
}

pub struct Field {
    pub name: String,
    /// Its name as code, such as `r#type` or `0`.
    pub member: String,
    pub type_code: String,
    pub conditions: String,
}

impl Crate {
    pub fn open(path: &Path) -> Result<Crate> {
        Crate::parse(path, read_text(path, limits::SOURCE_BYTES)?)
    }

    pub fn parse(path: &Path, text: String) -> Result<Crate> {
        let mut krate = Crate::default();
        krate.add_file(path, text, path.parent().unwrap_or(path), 0)?;
        Ok(krate)
    }

    /// `folder` is where the file's own modules lie.
    fn add_file(
        &mut self,
        path: &Path,
        mut text: String,
        folder: &Path,
        depth: usize,
    ) -> Result<usize> {
        if depth > 32 {
            return Err(Error::Limit(format!(
                "the modules of {} include each other",
                path.display()
            )));
        }
        if text.starts_with("#!/") {
            text.replace_range(..2, "//");
        }
        let invalid = |line: usize, cause: String| {
            Error::Input(format!("{}:{line}: not valid Rust: {cause}", path.display()))
        };
        let tokens: TokenStream = (text.parse()).map_err(|cause: proc_macro2::LexError| {
            invalid(cause.span().start().line, "a bracket or quote is open".into())
        })?;
        let index = self.files.len();
        let mut edits = Vec::new();
        let beside = path.parent().unwrap_or(path);
        anchor_includes(tokens.clone(), beside, &mut edits, 0)
            .map_err(|line| invalid(line, "it nests too deeply".into()))?;
        let file: syn::File = syn::parse2(tokens)
            .map_err(|cause| invalid(cause.span().start().line, cause.to_string()))?;
        self.files.push(SourceFile { path: path.to_owned(), text, edits });
        self.add_items(&file.items, index, (folder, beside), depth)?;
        Ok(index)
    }

    /// `folders` are where modules lie by default, and from where a `#[path]` counts.
    fn add_items(
        &mut self,
        items: &[Item],
        file: usize,
        folders: (&Path, &Path),
        depth: usize,
    ) -> Result<()> {
        for item in items {
            let declaration = match item {
                Item::Struct(it) => declare(
                    &it.ident,
                    &it.attrs,
                    &it.generics,
                    ItemKind::Record,
                    it.fields.iter().collect(),
                ),
                Item::Union(it) => declare(
                    &it.ident,
                    &it.attrs,
                    &it.generics,
                    ItemKind::Record,
                    it.fields.named.iter().collect(),
                ),
                Item::Enum(it) => {
                    declare(&it.ident, &it.attrs, &it.generics, ItemKind::Enum, Vec::new())
                }
                Item::Type(it) => {
                    declare(&it.ident, &it.attrs, &it.generics, ItemKind::Alias, Vec::new())
                }
                Item::Mod(module) => {
                    self.add_module(module, file, folders, depth)?;
                    continue;
                }
                _ => continue,
            };
            let end = item
                .to_token_stream()
                .into_iter()
                .last()
                .map_or(0, |token| token.span().byte_range().end);
            self.declarations.push(Declaration { file, end, ..declaration });
        }
        Ok(())
    }

    fn add_module(
        &mut self,
        module: &ItemMod,
        file: usize,
        (folder, beside): (&Path, &Path),
        depth: usize,
    ) -> Result<()> {
        // Only rustc knows which file such a module means, and the default one must not stand in
        // for it.
        let is_conditional = |attribute: &Attribute| {
            attribute.path().is_ident("cfg_attr") && code(attribute).contains("path =")
        };
        if module.attrs.iter().any(is_conditional) {
            return Ok(());
        }
        let stated = module
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("path"))
            .and_then(|attribute| strings(attribute.meta.to_token_stream()).pop());
        let inner = stated.as_ref().map_or_else(
            || folder.join(module.ident.unraw().to_string()),
            |path| beside.join(path),
        );
        if let Some((_, items)) = &module.content {
            return self.add_items(items, file, (&inner, &inner), depth);
        }
        let candidates = if stated.is_some() {
            vec![inner.clone()]
        } else {
            vec![inner.with_extension("rs"), inner.join("mod.rs")]
        };
        // A missing module may be switched off by a `cfg`; if it is not, rustc says so.
        let Some(path) = candidates.into_iter().find(|path| path.is_file()) else { return Ok(()) };
        let folder = if stated.is_some() { path.parent().unwrap_or(&path) } else { &inner };
        let copy =
            self.add_file(&path, read_text(&path, limits::SOURCE_BYTES)?, folder, depth + 1)?;
        // Of two `#[path]` attributes, rustc takes the first.
        let start = module
            .to_token_stream()
            .into_iter()
            .next()
            .map_or(0, |token| token.span().byte_range().start);
        self.files[file].edits.push((start..start, Edit::Module(copy)));
        Ok(())
    }
}

fn declare(
    name: &Ident,
    attributes: &[Attribute],
    generics: &Generics,
    kind: ItemKind,
    fields: Vec<&syn::Field>,
) -> Declaration {
    let is_generic = generics.params.len() > generics.lifetimes().count();
    let is_unsized = |field: &&syn::Field| {
        matches!(field.ty, syn::Type::Slice(_) | syn::Type::TraitObject(_))
            || code(&field.ty) == "str"
    };
    let obstacle = (is_generic.then_some("it is generic: name an instance with `type`")).or(fields
        .last()
        .is_some_and(is_unsized)
        .then_some("it has no fixed size: end it with `[T; 0]`"));
    let field = |(at, field): (usize, &syn::Field)| Field {
        name: field.ident.as_ref().map_or(at.to_string(), |name| name.unraw().to_string()),
        member: field.ident.as_ref().map_or(at.to_string(), Ident::to_string),
        type_code: code(&field.ty),
        conditions: conditions(&field.attrs),
    };
    let lists = |key: &'static str| {
        attributes.iter().filter(move |attribute| attribute.path().is_ident(key))
    };
    let aliases = lists("doc")
        .filter_map(|doc| doc.meta.require_list().ok())
        .filter(|list| code(&list.tokens).starts_with("alias"));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let lifetimes = "'static,".repeat(generics.lifetimes().count());
    Declaration {
        name: name.unraw().to_string(),
        path: format!("{name}<{lifetimes}>"),
        aliases: aliases.flat_map(|list| strings(list.tokens.clone())).collect(),
        kind,
        is_for_c: lists("repr")
            .chain(lists("cfg_attr"))
            .any(|attribute| fixes_layout(&code(&attribute.meta))),
        obstacle,
        conditions: conditions(attributes),
        generics: (code(&parameters), format!("{name}{} {}", code(&arguments), code(&bounds))),
        fields: fields.into_iter().enumerate().map(field).collect(),
        file: 0,
        line: name.span().start().line as u64,
        end: 0,
    }
}

fn code(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

fn fixes_layout(attribute: &str) -> bool {
    let words = attribute
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .skip_while(|word| *word != "repr");
    let is_integer = |word: &str| {
        word.strip_prefix(['u', 'i'])
            .is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
    };
    words.into_iter().any(|word| word == "C" || word == "transparent" || is_integer(word))
}

/// The `#[cfg]` attributes, which the questions about an item must share.
fn conditions(attributes: &[Attribute]) -> String {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).map(code).collect()
}

fn strings(tokens: TokenStream) -> Vec<String> {
    let values = |token: TokenTree| match token {
        TokenTree::Group(group) => strings(group.stream()),
        other => {
            syn::parse2::<syn::LitStr>(other.into()).map(|text| text.value()).into_iter().collect()
        }
    };
    tokens.into_iter().flat_map(values).collect()
}

/// Finds each `include!("relative")` and its kin. It fails with a line if brackets nest deeper than
/// a parser may recurse.
fn anchor_includes(
    tokens: TokenStream,
    beside: &Path,
    edits: &mut Vec<(Range<usize>, Edit)>,
    depth: usize,
) -> Result<(), usize> {
    let mut after_include = false;
    for token in tokens {
        match &token {
            TokenTree::Ident(name) => {
                after_include =
                    ["include", "include_str", "include_bytes"].iter().any(|word| name == word)
            }
            TokenTree::Punct(mark) => after_include &= mark.as_char() == '!',
            TokenTree::Group(group) if depth >= limits::NESTING / 2 => {
                return Err(group.span().start().line);
            }
            TokenTree::Group(group) => {
                if std::mem::take(&mut after_include)
                    && let Ok(relative) = syn::parse2::<syn::LitStr>(group.stream())
                    && let Ok(path) = std::path::absolute(beside.join(relative.value()))
                {
                    edits.push((
                        relative.span().byte_range(),
                        Edit::Text(format!("{:?}", path.to_string_lossy())),
                    ));
                }
                anchor_includes(group.stream(), beside, edits, depth + 1)?;
            }
            TokenTree::Literal(_) => after_include = false,
        }
    }
    Ok(())
}
