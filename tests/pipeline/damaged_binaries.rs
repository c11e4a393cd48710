//! A cut or damaged binary gives an error or some layouts, and never a panic or a hang.

use fastrand::Rng;
use layoutprobe::report::layouts;
use layoutprobe::{ErrorKind, Request, Source};
use object::{Object, ObjectSection};

use crate::binaries::{build, engine, library};

/// Whether it could be read.
fn survives(bytes: Vec<u8>, expand: bool) -> bool {
    let request = Request { all: true, expand, ..Request::new(Source::text("damaged", bytes)) };
    match layoutprobe::measure(&request) {
        Ok(report) => !layouts::text(&report, &Default::default()).is_empty(),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Input, "{error}");
            assert!(error.to_string().contains("damaged"), "{error}");
            false
        }
    }
}

/// `LAYOUTPROBE_FUZZ_ROUNDS` makes a longer run of it.
#[test]
fn seeded_damage_is_survived() {
    let rounds = std::env::var("LAYOUTPROBE_FUZZ_ROUNDS").map_or(150, |text| text.parse().unwrap());
    let (c, cxx) = (library(), engine());
    cxx.write("v.cpp", "struct T { int t; }; struct V : virtual T { union { long v; }; } v;");
    let link = "g++ -g -shared -fPIC car.cpp engine.cpp v.cpp -o out";
    let builds = [
        (&c, "gcc -g -gdwarf-2 -c a.c b.c; ar rc out a.o b.o".to_owned()),
        (&c, "gcc -g -gz a.c b.c -o out".to_owned()),
        (&cxx, link.to_owned()),
        (&cxx, format!("{link} -gdwarf-4 -fdebug-types-section")),
    ];
    for (seed, (project, script)) in (1..).zip(builds) {
        build(project, &script);
        let whole = std::fs::read(project.path("out")).unwrap();
        // Most of a small binary is padding, so most of the damage is aimed at the debug info.
        let file = object::File::parse(&*whole).ok();
        let sections = file.iter().flat_map(|file| file.sections());
        let debug = sections.filter(|own| own.name().is_ok_and(|name| name.starts_with(".debug_")));
        let mut places = Vec::from_iter(debug.filter_map(|own| own.file_range()));
        places.push((8, whole.len() as u64 - 8));
        let mut rng = Rng::with_seed(seed);
        let round = |round: &u32| {
            let mut bytes = whole.clone();
            for _ in 0..rng.u32(1..5) {
                let (start, length) = *rng.choice(&places).unwrap();
                let at = rng.u64(start..start + length) as usize;
                bytes[at] = [0, 0xff, rng.u8(..), bytes[at] ^ 1 << rng.u8(..8)][rng.usize(..4)];
            }
            survives(bytes, round.is_multiple_of(2))
        };
        let read = (0..rounds).filter(round).count();
        assert!(0 < read && read < rounds as usize, "{script}: {read} were read");
        if file.is_some() {
            let mut lengths = (4..whole.len()).step_by(whole.len() / 20);
            assert!(lengths.all(|length| !survives(whole[..length].to_vec(), false)));
        }
    }
}
