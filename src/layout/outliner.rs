//! Turns the declarations of the wanted types into an outline.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::alignment::{Alignments, Scalars};
use super::member::{of_type, placed};
use super::outline::{Base, Dynamic, Field, Outline, Reach, Root, Subject, VirtualFunction};
use crate::decls::{
    self, Ancestry, Declarations, Filling, Hierarchy, Listing, Record, Spelling, TypeId,
};
use crate::limits;
use crate::model::{Abi, Language, Layout, Member, Reason, TypeKind};

/// libstdc++ keeps an object in these as bytes.
const BUFFERS: [&str; 2] = ["__aligned_membuf<", "__aligned_buffer<"];

/// A type to report.
#[derive(Debug, Clone)]
pub(crate) struct Wanted {
    /// Its name and place in the source.
    pub heading: Layout,
    pub id: TypeId,
    /// How a probe names it.
    pub spelling: Option<Spelling>,
    pub expands: bool,
    /// What to report if this name does not compile: g++ shows a use of an alias template as a
    /// plain typedef.
    pub otherwise: Option<Box<Wanted>>,
}

impl Wanted {
    /// `file` is what reports call the listing's file.
    pub fn new(
        declarations: &Declarations,
        listing: Listing,
        file: Option<String>,
        language: Language,
        expands: bool,
    ) -> Wanted {
        let heading = Layout {
            type_key: declarations.key(listing.id).filter(|key| *key != listing.name),
            enumerators: declarations.enumerators(listing.id).map(<[_]>::to_vec),
            name: listing.name,
            spelling: listing.spelling.map(|spelling| spelling.text),
            line: listing.line.filter(|_| file.is_some()),
            file,
            language,
            ..Layout::default()
        };
        Wanted { heading, id: listing.id, spelling: None, expands, otherwise: None }
    }
}

/// `is_altered` says that the answers will need holding against the debug info.
pub(crate) fn outline(
    declarations: &Declarations,
    wanted: &[&Wanted],
    abi: Abi,
    scalars: Scalars,
    is_altered: bool,
) -> Outline {
    let mut outliner = Outliner {
        declarations,
        pointer_size: scalars.pointer_size,
        expands: wanted.iter().any(|root| root.expands),
        outline: Outline {
            is_msvc: abi == Abi::Msvc,
            is_cxx: declarations.is_cxx,
            is_altered,
            ..Outline::default()
        },
        hierarchy: Hierarchy::new(declarations),
        filling: Filling::new(declarations, scalars.pointer_size),
        alignments: is_altered.then(|| Alignments::new(declarations, scalars)),
        subjects: FxHashMap::default(),
        of_types: FxHashMap::default(),
        data_sizes: FxHashMap::default(),
    };
    for Wanted { heading, id, spelling, expands, .. } in wanted {
        outliner.add_subject(*id, spelling.clone().map_or(Reach::Nowhere, Reach::Name));
        outliner.outline.roots.push(Root {
            heading: heading.clone(),
            expands: *expands,
            refusal: None,
            alignof: None,
        });
    }
    // A subject adds those that it needs to the end of the list.
    let mut index = 0;
    while index < outliner.outline.subjects.len() {
        if let Err(reason) = outliner.fill(index) {
            outliner.outline.subjects[index].problem = Some(reason);
        }
        index += 1;
    }
    outliner.outline
}

struct Outliner<'a> {
    declarations: &'a Declarations,
    pointer_size: u64,
    expands: bool,
    outline: Outline,
    hierarchy: Hierarchy<'a>,
    filling: Filling<'a>,
    alignments: Option<Alignments<'a>>,
    subjects: FxHashMap<TypeId, usize>,
    /// Describing a type is the slow part, and most fields share theirs.
    of_types: FxHashMap<TypeId, Member>,
    data_sizes: FxHashMap<TypeId, Option<u64>>,
}

impl Outliner<'_> {
    /// The subject for a record that another needs. `reach` is only used if it is new.
    fn subject(&mut self, id: TypeId, reach: impl FnOnce() -> Reach) -> usize {
        let id = self.declarations.resolve(id);
        self.subjects.get(&id).copied().unwrap_or_else(|| self.add_subject(id, reach()))
    }

    fn named_subject(&mut self, id: TypeId) -> usize {
        let declarations = self.declarations;
        self.subject(id, || {
            declarations.spelling(declarations.resolve(id)).map_or(Reach::Nowhere, Reach::Name)
        })
    }

    fn add_subject(&mut self, id: TypeId, reach: Reach) -> usize {
        let (declarations, index) = (self.declarations, self.outline.subjects.len());
        let subject = Subject {
            id,
            reach,
            name: declarations
                .name(declarations.resolve(id))
                .unwrap_or_else(|| declarations.describe(id)),
            kind: declarations.kind(id),
            debug_size: declarations.size(id, self.pointer_size),
            possible_align: self.possible_align(id),
            ..Subject::default()
        };
        self.outline.subjects.push(subject);
        self.subjects.entry(id).or_insert(index);
        index
    }

    fn possible_align(&mut self, id: TypeId) -> Option<RangeInclusive<u64>> {
        Some(self.alignments.as_mut()?.of(id, 0))
    }

    fn fill(&mut self, index: usize) -> Result<(), Reason> {
        let Subject { id, kind, .. } = self.outline.subjects[index];
        match self.declarations.record(id) {
            _ if kind != TypeKind::Enum
                && self.declarations[self.declarations.resolve(id)].is_incomplete =>
            {
                Err(Reason::Undescribed)
            }
            Some(record) if record.lacks_members => Err(Reason::MembersOmitted),
            Some(record) => {
                self.outline.subjects[index].fields = self.fields(index, record, 0, 0)?;
                if self.outline.is_cxx { self.fill_class(index, id, record) } else { Ok(()) }
            }
            None if kind != TypeKind::Enum && self.expands => {
                let mut whole = self.field(&decls::Field { of: id, ..Default::default() }, 0);
                (whole.has_size, whole.inside) = (true, self.inside(index, &whole));
                self.outline.subjects[index].fields = vec![whole];
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// The fields of `record`, which lies `origin` bytes and `depth` anonymous members into the
    /// subject.
    fn fields(
        &mut self,
        subject: usize,
        record: &Record,
        origin: u64,
        depth: usize,
    ) -> Result<Vec<Field>, Reason> {
        if depth > limits::NESTING {
            return Err(Reason::TooDeep);
        }
        let mut fields = Vec::with_capacity(record.fields.len());
        for declared in
            record.fields.iter().filter(|field| field.bits.is_none_or(|(_, width)| width > 0))
        {
            let mut field = self.field(declared, origin);
            match (&declared.name, self.declarations.record(declared.of)) {
                (Some(_), _) => field.inside = self.inside(subject, &field),
                (None, Some(inner)) => {
                    field.fields = self.fields(subject, inner, field.expected.offset, depth + 1)?
                }
                (None, None) => {}
            }
            fields.push(field);
        }
        Ok(fields)
    }

    fn field(&mut self, field: &decls::Field, origin: u64) -> Field {
        let (declarations, pointer_size, of) = (self.declarations, self.pointer_size, field.of);
        let of_type = self.of_types.entry(of).or_insert_with(|| {
            let values =
                declarations.enumerators(declarations.element(of).0).filter(|_| self.expands);
            Member {
                enumerators: values.map(<[_]>::to_vec),
                filled_size: self.filling.of_records(of),
                ..of_type(declarations, of, pointer_size)
            }
        });
        let mut expected = placed(of_type.clone(), field);
        if self.outline.is_cxx && field.name.is_some() && expected.count.is_none() {
            expected.data_size =
                self.data_size(declarations.resolve(of), 0).filter(|used| *used < expected.size);
        }
        if field.bits.is_some() || expected.count == Some(0) {
            expected.type_size = declarations.size(declarations.element(of).0, pointer_size);
        }
        expected.shift(origin);
        let has_size = field.bits.is_some() || declarations.size(of, pointer_size).is_some();
        Field {
            of,
            expected,
            has_size,
            possible_align: self.possible_align(of),
            ..Field::default()
        }
    }

    /// The subject for the record that a field holds, if that may be shown.
    fn inside(&mut self, subject: usize, field: &Field) -> Option<(usize, bool)> {
        let declarations = self.declarations;
        let (element, dimensions) = declarations.element(field.of);
        let (id, is_atomic) = (declarations.resolve(element), declarations.is_atomic(element));
        let record = declarations.record(id)?;
        // The inside of a type that has no name can be seen nowhere else.
        let is_unnamed = declarations[id].name.is_none() && declarations[id].alias.is_none();
        let is_shown = is_unnamed && !is_atomic && field.expected.count != Some(0);
        let is_buffer = declarations[id]
            .name
            .as_ref()
            .is_some_and(|name| BUFFERS.iter().any(|start| name.starts_with(start)));
        let inside = match record
            .argument
            .filter(|held| is_buffer && declarations.record(*held).is_some())
        {
            _ if !is_shown && !self.expands => return None,
            Some(held) => self.named_subject(held),
            // Code cannot name the members of an atomic object.
            None if is_atomic => self.named_subject(id),
            None => self.subject(id, || {
                Reach::Inside(subject, field.expected.name.clone(), dimensions.len())
            }),
        };
        Some((inside, is_shown))
    }

    /// Where a record's last member ends, which is all of it that `[[no_unique_address]]` keeps
    /// from others.
    fn data_size(&mut self, id: TypeId, depth: usize) -> Option<u64> {
        let record = self.declarations.record(id).filter(|_| depth < limits::NESTING)?;
        if let Some(known) = self.data_sizes.get(&id) {
            return *known;
        }
        let mut ends = vec![Some(if record.has_own_vptr { self.pointer_size } else { 0 })];
        for base in &record.bases {
            let used = self.data_size(self.declarations.resolve(base.of), depth + 1);
            ends.push(
                used.zip(base.offset)
                    .map(|(used, at)| if used == 0 { 0 } else { at.saturating_add(used) }),
            );
        }
        ends.extend(record.fields.iter().map(|field| match field.bits {
            Some((first, width)) => Some(first.saturating_add(width).div_ceil(8)),
            None => field.offset.checked_add(self.declarations.size(field.of, self.pointer_size)?),
        }));
        let end = ends.into_iter().try_fold(0, |last, end| Some(end?.max(last)));
        self.data_sizes.insert(id, end);
        end
    }

    fn fill_class(&mut self, index: usize, id: TypeId, record: &Record) -> Result<(), Reason> {
        let ancestry = self.hierarchy.of(id)?;
        for base in record.bases.iter().filter(|base| base.offset.is_some()) {
            let base = self.base(id, &[self.declarations.resolve(base.of)], base.offset)?;
            self.outline.subjects[index].bases.push(base);
        }
        for (shared, path) in &ancestry.virtual_bases {
            let known = record.virtual_base_offsets.iter().find(|(base, _)| base == shared);
            let base = self.base(id, path, known.map(|(_, offset)| *offset))?;
            self.outline.subjects[index].virtual_bases.push(base);
        }
        if ancestry.is_dynamic() {
            self.outline.subjects[index].dynamic = Some(Box::new(self.dynamic(record, &ancestry)?));
        }
        Ok(())
    }

    /// The base at the end of `path`, with the fewest casts that lead there.
    fn base(
        &mut self,
        mut from: TypeId,
        mut path: &[TypeId],
        debug_offset: Option<u64>,
    ) -> Result<Base, Reason> {
        let subject = self.named_subject(path.last().copied().unwrap_or(from));
        let mut casts = Vec::new();
        loop {
            let ancestry = self.hierarchy.of(from)?;
            let Some(step) = path.iter().rposition(|base| ancestry.can_cast_to(*base)) else {
                break;
            };
            (from, path) = (path[step], &path[step + 1..]);
            casts.push(self.named_subject(from));
        }
        Ok(Base { subject, offset: None, debug_offset, casts: path.is_empty().then_some(casts) })
    }

    fn dynamic(&mut self, record: &Record, ancestry: &Ancestry) -> Result<Dynamic, Reason> {
        let (mut inherits_vptr, mut inherits_vbptr) = (false, false);
        for base in record.bases.iter().filter(|base| base.offset.is_some()) {
            let inherited = self.hierarchy.of(base.of)?;
            inherits_vbptr |= !inherited.virtual_bases.is_empty();
            inherits_vptr |= inherited.is_dynamic();
        }
        let is_msvc = self.outline.is_msvc;
        let functions =
            record.virtual_functions.iter().filter(|function| !function.name.starts_with('~'));
        let function = |declared: &decls::VirtualFunction| {
            Some(VirtualFunction {
                slot: declared.slot?,
                name: declared.name.clone(),
                symbol: declared.symbol.clone(),
            })
        };
        Ok(Dynamic {
            // On the Itanium ABI every dynamic class starts with a vptr: its primary base's, or
            // else its own.
            has_own_vptr: if is_msvc { record.has_own_vptr } else { !inherits_vptr },
            has_virtual_functions: ancestry.has_virtual_functions,
            has_virtual_destructor: ancestry.has_virtual_destructor,
            vbptr: (is_msvc && !ancestry.virtual_bases.is_empty() && !inherits_vbptr)
                .then(Vec::new),
            dumped_vbptr: record.vbptr_offset,
            functions: functions.filter_map(function).collect(),
            ..Dynamic::default()
        })
    }
}
