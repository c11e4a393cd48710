//! Imports run one way: no files form a circle, and modules keep the order that the docs give.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use common::{Project, repo};
use proc_macro2::{TokenStream, TokenTree};

/// The segments of a path. A module's own path starts behind `crate`.
type Segments = Vec<String>;
/// Each module with the modules that define what it names.
type Graph = BTreeMap<Segments, BTreeSet<Segments>>;

/// The names in one file, apart from its unit tests.
#[derive(Default)]
struct File {
    defines: BTreeSet<String>,
    /// What each name from a `use` stands for.
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    paths: Vec<Segments>,
}

const ITEMS: [&str; 7] = ["struct", "enum", "fn", "const", "static", "type", "trait"];

impl File {
    /// Reads tokens and not a syntax tree, so that it also sees the paths in a macro's arguments.
    fn read(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        while let [first, others @ ..] = rest {
            rest = others;
            let word = match first {
                TokenTree::Group(group) => {
                    self.read(group.stream());
                    continue;
                }
                TokenTree::Ident(word) => word.to_string(),
                _ => continue,
            };
            match (word.as_str(), rest) {
                ("mod", [TokenTree::Ident(name), _, others @ ..]) if name == "tests" => {
                    rest = others;
                }
                ("use", [TokenTree::Ident(_), ..]) => {
                    let end = rest.iter().position(|token| is(token, ';')).unwrap();
                    let tree = syn::parse2(rest[..end].iter().cloned().collect()).unwrap();
                    self.import(Vec::new(), &tree);
                    rest = &rest[end..];
                }
                (item, [TokenTree::Ident(name), ..]) if ITEMS.contains(&item) => {
                    self.defines.insert(name.to_string());
                }
                _ => {
                    let mut path = vec![word];
                    while let [a, b, TokenTree::Ident(next), others @ ..] = rest
                        && is(a, ':')
                        && is(b, ':')
                    {
                        path.push(next.to_string());
                        rest = others;
                    }
                    self.paths.extend((path.len() > 1).then_some(path));
                }
            }
        }
    }

    fn import(&mut self, mut path: Segments, tree: &syn::UseTree) {
        let (last, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree));
            }
            syn::UseTree::Glob(_) => {
                self.paths.push([&path[..], &["*".to_owned()]].concat());
                return self.globs.push(path);
            }
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(name) => (&name.ident, Some(name.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        self.imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        self.paths.push(path);
    }
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// Where a path leads.
enum Found {
    Module(Segments),
    ItemOf(Segments),
}

#[derive(Default)]
struct Sources(BTreeMap<Segments, File>);

impl Sources {
    fn read(&mut self, folder: &Path, parent: &[String]) {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            let module = match name.as_str() {
                "mod" | "lib" => parent.to_vec(),
                _ => [parent, &[name]].concat(),
            };
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let tokens = std::fs::read_to_string(&path).unwrap().parse().unwrap();
                self.0.entry(module).or_default().read(tokens);
            }
        }
    }

    /// Follows a path through re-exports. None for what another crate defines.
    fn resolve(&self, from: &Segments, path: &[String], wants_module: bool) -> Option<Found> {
        let mut module = from.clone();
        for (index, name) in path.iter().enumerate() {
            // A module and a function may share a name, and only the module can be looked into.
            let wants_module = wants_module || index + 1 < path.len();
            let file = &self.0[&module];
            let child = [&module[..], std::slice::from_ref(name)].concat();
            let has_child = self.0.contains_key(&child);
            let import = file.imports.get(name).filter(|target| target[0] != *name || has_child);
            let found = match (name.as_str(), import) {
                ("crate" | "layoutprobe", _) => Found::Module(Vec::new()),
                ("self", _) => Found::Module(module),
                ("super", _) => Found::Module(module[..module.len() - 1].to_vec()),
                _ if has_child && (wants_module || import.is_none()) => Found::Module(child),
                (_, Some(target)) => self.resolve(&module, target, wants_module)?,
                _ if index == 0 => return None,
                _ => Found::ItemOf(self.behind_glob(&module, name).unwrap_or(module)),
            };
            match found {
                Found::Module(next) => module = next,
                item => return Some(item),
            }
        }
        Some(Found::Module(module))
    }

    fn behind_glob(&self, module: &Segments, name: &str) -> Option<Segments> {
        self.0[module].globs.iter().find_map(|glob| match self.resolve(module, glob, true)? {
            Found::Module(source) if self.0[&source].defines.contains(name) => Some(source),
            _ => None,
        })
    }
}

fn graph(folder: &Path) -> Graph {
    let mut sources = Sources::default();
    sources.read(folder, &[]);
    let uses = |(module, file): (&Segments, &File)| {
        let used =
            file.paths.iter().filter_map(|path| match sources.resolve(module, path, false)? {
                Found::ItemOf(owner) if owner != *module => Some(owner),
                _ => None,
            });
        (module.clone(), used.collect())
    };
    sources.0.iter().map(uses).collect()
}

/// The shortest circle through each module that lies on one, each circle once.
fn circles(graph: &Graph) -> Vec<String> {
    let shortest = |start| {
        let (mut trails, mut seen) = (vec![vec![start]], BTreeSet::new());
        let mut next = 0;
        while let Some(trail) = trails.get(next).cloned() {
            let used = &graph[trail[trail.len() - 1]];
            if used.contains(start) {
                return Some(trail);
            }
            let unseen = used.iter().filter(|module| seen.insert(*module));
            trails.extend(unseen.map(|module| [&trail[..], &[module]].concat()));
            next += 1;
        }
        None
    };
    let describe = |mut circle: Vec<&Segments>| {
        let first = (0..circle.len()).min_by_key(|index| circle[*index]).unwrap();
        circle.rotate_left(first);
        Vec::from_iter(circle.iter().map(|module| module.join("::"))).join(" -> ")
    };
    Vec::from_iter(BTreeSet::from_iter(graph.keys().filter_map(shortest).map(describe)))
}

/// The imports that go down a table of modules, and the modules that it lacks.
fn against_order(graph: &Graph, page: &str) -> Vec<String> {
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let mut ranks = BTreeMap::new();
    for (rank, row) in rows.filter(|row| row.starts_with("src/")).enumerate() {
        for path in row.split('`').step_by(2) {
            ranks.insert(path.trim_start_matches("src/").split(['/', '.']).next().unwrap(), rank);
        }
    }
    let rank = |module: &Segments| ranks.get(module.first()?.as_str());
    let mut faults = BTreeSet::new();
    for (module, used) in graph.iter().filter(|(module, _)| !module.is_empty()) {
        if rank(module).is_some() {
            let below = used.iter().filter(|other| rank(other) > rank(module));
            faults.extend(below.map(|other| format!("{} uses {}", module.join("::"), other[0])));
        } else if module[0] != "main" {
            faults.insert(format!("{} is not in the table", module[0]));
        }
    }
    Vec::from_iter(faults)
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(&graph(&repo("src")));
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let page = std::fs::read_to_string(repo("docs/architecture.md")).unwrap();
    let faults = against_order(&graph(&repo("src")), &page);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn faults_are_found_through_re_exports_parents_and_macros() {
    let project = Project::with("src/lib.rs", "mod a; mod b; mod c; pub use b::run;");
    project.write("src/a/mod.rs", "mod x; mod y; mod z; pub use x::*; use y::Y; struct Own;");
    project.write("src/a/x.rs", "pub struct X; fn f() { println!(\"{}\", crate::run()); }");
    project.write("src/a/y.rs", "use super::{Own, X}; pub struct Y;");
    project.write("src/a/z.rs", "pub struct Z; mod tests { use crate::c::C; }");
    project.write("src/b/mod.rs", "mod run; pub use run::run;");
    project.write("src/b/run.rs", "use crate::a::{self as first}; pub fn run(_: first::X) {}");
    project.write("src/c.rs", "use std::fmt; pub struct C(crate::a::z::Z, fmt::Error);");
    let graph = graph(&project.path("src"));
    assert_eq!(circles(&graph), ["a -> a::y", "a::x -> b::run"]);
    assert_eq!(
        against_order(&graph, "| `src/a/` | first |\n| `src/b/`, `d.rs` | second |"),
        ["a::x uses b", "c is not in the table"]
    );
}
