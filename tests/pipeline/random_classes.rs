//! Random class hierarchies, held against objects that were really constructed.

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;
use layoutprobe::Layout;
use layoutprobe::model::MemberKind::{Vbptr, Vptr, Vtordisp};

use crate::common::{Project, Ran};

pub struct Hierarchy {
    pub source: String,
    /// Each class's direct bases, and whether each is virtual.
    bases: Vec<Vec<(usize, bool)>>,
}

impl Hierarchy {
    pub fn random(seed: u64, count: usize) -> Hierarchy {
        let mut rng = Rng::with_seed(seed);
        let mut hierarchy =
            Hierarchy { source: "void constructed(int, void *);\n".to_owned(), bases: Vec::new() };
        let mut has_shared: Vec<bool> = Vec::new();
        for number in 0..count {
            // Small families keep the classes small.
            let family = number / 10 * 10..number;
            let picked: BTreeSet<usize> =
                (0..rng.usize(..4)).filter_map(|_| rng.choice(family.clone())).collect();
            let bases: Vec<(usize, bool)> =
                picked.into_iter().map(|base| (base, rng.u32(..5) < 2)).collect();
            let list = bases.iter().map(|(base, is_virtual)| {
                format!(
                    "{} {} C{base}",
                    if *is_virtual { "virtual" } else { "" },
                    if *is_virtual || rng.bool() { "public" } else { "private" }
                )
            });
            let list = list.collect::<Vec<_>>().join(", ");
            // Whoever inherits `shared` overrides it, so that it has one final overrider.
            has_shared.push(bases.iter().any(|(base, _)| has_shared[*base]) || rng.u32(..5) == 0);
            let mut body: String = (0..rng.u32(..3))
                .map(|field| {
                    format!("{} f{field}; ", ["char", "short", "int", "double"][rng.usize(..4)])
                })
                .collect();
            body += if has_shared[number] { "virtual void shared() {} " } else { "" };
            body += &if rng.u32(..4) == 0 {
                format!("virtual void own{number}() {{}} ")
            } else {
                String::new()
            };
            body += &if rng.bool() {
                format!("C{number}() {{ constructed({number}, this); }} ")
            } else {
                String::new()
            };
            hierarchy.source += &format!(
                "struct C{number} {} {list} {{ {body}}};\n",
                if bases.is_empty() { "" } else { ":" }
            );
            hierarchy.bases.push(bases);
        }
        hierarchy
    }

    /// How many subobjects of `class` are a `base`.
    fn count(&self, class: usize, base: usize) -> usize {
        fn walk(all: &Hierarchy, class: usize, base: usize, seen: &mut BTreeSet<usize>) -> usize {
            let inside = |(next, is_virtual): &(usize, bool)| {
                if *is_virtual && !seen.insert(*next) { 0 } else { walk(all, *next, base, seen) }
            };
            usize::from(class == base) + all.bases[class].iter().map(inside).sum::<usize>()
        }
        walk(self, class, base, &mut BTreeSet::new())
    }

    /// Conditions under which a constructor of class `id` may run at `offset`: also for bases that no cast reaches.
    fn places(members: &[layoutprobe::Member]) -> String {
        let bases = members.iter().filter(|member| member.kind.is_base());
        let place = |base: &layoutprobe::Member| {
            format!(
                "|| (id == {} && offset == {}) {}",
                &base.label()[1..],
                base.offset,
                Self::places(&base.members)
            )
        };
        bases.map(place).collect()
    }

    /// Constructors write nothing but hidden pointers, so the bytes that they change must be just those.
    fn check(&self, number: usize, layout: &Layout) -> String {
        let hidden =
            layout.leaves().into_iter().filter(|leaf| matches!(leaf.kind, Vptr | Vbptr | Vtordisp));
        let mut tests: Vec<String> = vec![format!("sizeof(C{number}) == {}", layout.size)];
        let is_hidden: String = hidden
            .map(|leaf| format!("|| (i >= {} && i < {})", leaf.offset, leaf.offset + leaf.size))
            .collect();
        for member in &layout.members {
            let (name, offset) = (member.label(), member.offset);
            if member.kind.is_base() && self.count(number, name[1..].parse().unwrap()) == 1 {
                tests.push(format!("(char *)({name} *)object - room[1] == {offset}"));
            } else if name.starts_with('f') {
                tests.push(format!("(char *)&object->{name} - room[1] == {offset}"));
            }
        }
        let places = Self::places(&layout.members);
        format!(
            "{{ is_placed = [](int id, int offset) {{ return id == {number} {places}; }};
                fill(); new (room[0]) C{number}; C{number} *volatile object = new (room[1]) C{number};
                if (is_misplaced || !({})) return {number} + 1;
                for (int i = 0; i < (int)sizeof(C{number}); i++)
                    if ((room[0][i] != 0x55 || room[1][i] != 0x33) != (false {is_hidden})) return {number} + 101; }}\n",
            tests.join(" && ")
        )
    }
}

pub fn confirm(target: &str, build_and_run: &str, seed: u64) {
    let hierarchy = Hierarchy::random(seed, 100);
    let project = Project::with("a.hpp", &hierarchy.source);
    let report = project.measure(&["a.hpp", "--no-cache", "--target", target]);
    let mut checks = String::new();
    for number in 0..100 {
        let layout = crate::layout(&report, &format!("C{number}"));
        assert!(
            layout.notes.iter().all(|note| note.to_string().contains("dump")),
            "C{number}: {:?}",
            layout.notes
        );
        checks += &hierarchy.check(number, layout);
    }
    let support = "alignas(16) char room[2][8192];
                   void *operator new(__SIZE_TYPE__, void *at) noexcept { return at; }
                   bool (*is_placed)(int, int), is_misplaced;
                   void constructed(int id, void *at) { is_misplaced |= !is_placed(id, ((char *)at - room[0]) % 8192); }
                   void fill() { for (int i = 0; i < 8192; i++) room[0][i] = 0x55, room[1][i] = 0x33; }";
    project.write(
        "check.cpp",
        format!("#include \"a.hpp\"\n{support}\nint main() {{\n{checks}return 0; }}\n"),
    );
    let cache = project
        .command(&[])
        .get_envs()
        .find(|(name, _)| *name == "LAYOUTPROBE_CACHE_DIR")
        .and_then(|(_, value)| Some(value?.to_owned()));
    let mut command = Command::new("sh");
    command
        .args(["-c", build_and_run])
        .current_dir(project.path(""))
        .envs(cache.map(|folder| ("LAYOUTPROBE_CACHE_DIR", folder)));
    let ran = Ran::of(&mut command);
    assert_eq!(
        ran.status,
        Some(0),
        "the status is 1 or 101 plus the class's number, with seed {seed}: {}",
        ran.stderr
    );
}

#[test]
fn constructed_objects_confirm_gcc() {
    (1..=2)
        .for_each(|seed| confirm("host", "g++ -w -fno-access-control check.cpp && ./a.out", seed));
}

#[test]
#[ignore = "needs clang"]
fn constructed_objects_confirm_clang() {
    (3..=4).for_each(|seed| {
        confirm("host@clang++-19", "clang++-19 -w -fno-access-control check.cpp && ./a.out", seed)
    });
}

#[test]
#[ignore = "needs clang, lld and wine"]
fn constructed_objects_confirm_the_msvc_abi() {
    let script = "clang++-19 --target=x86_64-pc-windows-msvc -w -fno-access-control -fno-rtti -mno-stack-arg-probe -c check.cpp &&
                  lld-link-19 -nodefaultlib -entry:main -subsystem:console check.o &&
                  WINEPREFIX=$LAYOUTPROBE_CACHE_DIR/layoutprobe-wine WINEDEBUG=-all wine check.exe > wine.log 2>&1";
    (5..=7).for_each(|seed| confirm("x86_64-pc-windows-msvc", script, seed));
}
