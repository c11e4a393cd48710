//! Which classes to measure, and their ivars as the debug info names them.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::environment::{FRAMEWORK_CLASSES, USE_APPLE};
use super::scan::{self, Class};
use crate::config::Request;
use crate::decls::{Declarations, Filling, Shape, TypeId};
use crate::error::{Error, Result};
use crate::layout::expected_member;
use crate::limits;
use crate::model::{Member, Reason, Skipped};

/// The classes of one source. A source in another language has none.
#[derive(Default)]
pub(crate) struct Classes {
    all: Vec<Class>,
    numbers: FxHashMap<String, usize>,
    /// Those to report, then their superclasses.
    needed: Vec<usize>,
    reported: usize,
    pub refused: Vec<Skipped>,
    is_apple: bool,
    runs: bool,
}

/// A class to ask about.
pub(crate) struct Described<'a> {
    pub name: &'a str,
    /// Its place in the same list.
    pub superclass: Option<usize>,
    pub file: &'a Path,
    pub line: u64,
    pub is_reported: bool,
    /// Whether its implementation is elsewhere, and could add ivars.
    pub is_only_declared: bool,
    /// Its own ivars, each under a number that is unique in the list.
    pub ivars: Vec<(usize, Member)>,
}

impl Classes {
    /// Finds the classes in preprocessed source, and picks those that `request` asks for.
    pub fn select(
        preprocessed: &str,
        request: &Request,
        is_own: impl Fn(&Path) -> bool,
        is_apple: bool,
        runs: bool,
    ) -> Classes {
        let all = scan::classes(preprocessed);
        let numbers: FxHashMap<String, usize> =
            all.iter().enumerate().map(|(number, class)| (class.name.clone(), number)).collect();
        let mut classes = Classes { all, numbers, is_apple, runs, ..Classes::default() };
        let is_shown =
            |class: &Class| is_own(&class.file) || (request.all && !(is_apple && class.is_library));
        let is_asked = |class: &Class| {
            let asks = |text: &String| {
                *text == class.name
                    || (is_shown(class) && WildMatch::new(text).matches(&class.name))
            };
            request.extra_types.is_empty()
                && if request.types.is_empty() {
                    is_shown(class)
                } else {
                    request.types.iter().any(asks)
                }
        };
        for number in (0..classes.all.len()).filter(|number| is_asked(&classes.all[*number])) {
            match classes.obstacle(number) {
                Some(reason) => {
                    classes.refused.push(Skipped { name: classes.all[number].name.clone(), reason })
                }
                None => classes.needed.push(number),
            }
        }
        classes.reported = classes.needed.len();
        let mut seen: FxHashSet<usize> = classes.needed.iter().copied().collect();
        let ancestors: Vec<usize> = classes
            .needed
            .iter()
            .flat_map(|number| classes.lineage(*number))
            .filter(|number| seen.insert(*number))
            .collect();
        classes.needed.extend(ancestors);
        classes
    }

    /// A class, then its superclasses.
    fn lineage(&self, number: usize) -> impl Iterator<Item = usize> {
        let superclass =
            |number: &usize| self.numbers.get(self.all[*number].superclass.as_ref()?).copied();
        std::iter::successors(Some(number), superclass).take(limits::NESTING + 1)
    }

    fn obstacle(&self, number: usize) -> Option<Reason> {
        // Apple's frameworks keep their ivars out of their headers. A snippet may declare such a
        // class itself.
        let is_opaque = |class: &&Class| {
            let is_framework = FRAMEWORK_CLASSES.split_whitespace().any(|name| name == class.name)
                && !class.is_implemented;
            class.name != "NSObject"
                && if class.is_library { self.is_apple && !self.runs } else { is_framework }
        };
        match self.lineage(number).map(|number| &self.all[number]).find(is_opaque) {
            Some(class) if class.name == self.all[number].name => Some(Reason::FrameworkClass),
            Some(class) => Some(Reason::FrameworkSuperclass(class.name.clone())),
            None if self.lineage(number).count() > limits::NESTING => Some(Reason::TooDeep),
            None => (!self.is_apple && !self.runs).then_some(Reason::NeedsRuntime),
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.numbers.contains_key(name)
    }

    /// The names of all classes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|class| class.name.as_str())
    }

    /// Whether `--type text` picked a class.
    pub fn answers(&self, text: &str) -> bool {
        let picked = self.needed[..self.reported]
            .iter()
            .map(|number| &self.all[*number].name)
            .chain(self.refused.iter().map(|class| &class.name));
        picked.into_iter().any(|name| WildMatch::new(text).matches(name))
    }

    /// What follows the source: an implementation for each class that has none, and a use that gets
    /// it into the debug info. A library brings its own implementations to a probe that runs.
    pub fn completion(&self) -> String {
        let complete = |class: &Class| -> String {
            let name = &class.name;
            let has_one = class.is_implemented || (class.is_library && self.runs);
            let implementation =
                if has_one { String::new() } else { format!("@implementation {name}\n@end\n") };
            format!("{implementation}{name} *layoutprobe_use_of_{name};\n")
        };
        self.all
            .iter()
            .enumerate()
            .filter(|(number, _)| self.needed.contains(number))
            .map(|(_, class)| complete(class))
            .collect()
    }

    /// The classes to ask about. Where GNUstep would give a property no storage, that is an error.
    pub fn describe(
        &self,
        declarations: &Declarations,
        pointer_size: u64,
    ) -> Result<Vec<Described<'_>>> {
        let records =
            declarations.ids().filter(|id| matches!(declarations[*id].shape, Shape::Record(_)));
        let records: FxHashMap<&str, TypeId> = records
            .filter(|id| !declarations[*id].is_incomplete)
            .filter_map(|id| Some((declarations[id].name.as_deref()?, id)))
            .collect();
        let (mut numbers, mut filling) = (0.., Filling::new(declarations, pointer_size));
        let mut described = Vec::new();
        for (position, class) in self.needed.iter().map(|number| &self.all[*number]).enumerate() {
            let record = records.get(class.name.as_str()).and_then(|id| declarations.record(*id));
            let record = record.ok_or_else(|| {
                Error::Probe(format!("the debug info does not describe the class {}", class.name))
            })?;
            // gcc lists the superclass as a member with no name.
            let named = record.fields.iter().filter(|field| field.name.is_some());
            let ivars: Vec<(usize, Member)> = named
                .map(|field| {
                    (
                        numbers.next().unwrap_or(0),
                        Member {
                            filled_size: filling.of_records(field.of),
                            ..expected_member(declarations, field, pointer_size)
                        },
                    )
                })
                .collect();
            if let Some(property) =
                unbacked_property(class, &ivars).filter(|_| !self.is_apple && !class.is_library)
            {
                return Err(Error::Input(format!(
                    "GNUstep's runtime does not synthesize storage for the property `{property}` \
                     of {}: {USE_APPLE}",
                    class.name
                )));
            }
            let superclass = class.superclass.as_ref().and_then(|name| self.numbers.get(name));
            described.push(Described {
                name: &class.name,
                superclass: superclass.and_then(|superclass| {
                    self.needed.iter().position(|number| number == superclass)
                }),
                file: &class.file,
                line: class.line,
                is_reported: position < self.reported,
                is_only_declared: self.is_apple && !class.is_implemented && !class.is_library,
                ivars,
            });
        }
        Ok(described)
    }
}

/// A property that has neither an ivar nor accessors, so that only Apple's compiler flags would
/// give it room.
fn unbacked_property<'a>(class: &'a Class, ivars: &[(usize, Member)]) -> Option<&'a String> {
    let is_backed = |(name, is_read_only): &&(String, bool)| {
        let has_ivar = ivars.iter().any(|(_, ivar)| ivar.label().trim_start_matches('_') == name);
        has_ivar
            || (class.provided.contains(name)
                && (*is_read_only || class.provided.contains(&scan::setter(name))))
    };
    class.properties.iter().find(|property| !is_backed(property)).map(|(name, _)| name)
}
