//! What holds for every saved report, however odd its numbers.

use layoutprobe::model::{
    AllocatorSweep, HeapBlock, HeapReport, MemberKind, SizeClass, Slot, TargetReport, TargetSweep,
    TypeClass, TypeKind,
};
use layoutprobe::report::heap;
use layoutprobe::report::layouts::{self, Options};
use layoutprobe::{Layout, Member, Report};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest::{collection, option, sample};

/// `base` with these fields set, since results have no literals outside the library.
macro_rules! with {
    (@value $field:ident) => { $field };
    (@value $field:ident, $value:expr) => { $value };
    ($base:expr; $($field:ident $(: $value:expr)?),+) => {{
        let mut made = $base;
        $(made.$field = with!(@value $field $(, $value)?);)+
        made
    }};
}

fn absurd() -> BoxedStrategy<u64> {
    prop_oneof![4 => 0..200u64, 1 => any::<u64>(), 1 => u64::MAX - 9.., 1 => u64::MAX / 8 - 9..u64::MAX / 8 + 9].boxed()
}

fn name() -> impl Strategy<Value = String> + Clone {
    sample::select(vec![
        "",
        "x",
        "名前",
        "<b>|\n\x1b[0m",
        "a_name_that_is_far_too_long_for_any_cell_of_a_grid",
    ])
    .prop_map_into()
}

fn members(number: BoxedStrategy<u64>) -> impl Strategy<Value = Vec<Member>> {
    use MemberKind::*;
    let kind = sample::select(vec![
        Field,
        Field,
        Field,
        BitField,
        Base,
        VirtualBase,
        Vptr,
        Vbptr,
        Vtordisp,
    ]);
    let class = option::of(sample::select(vec![
        TypeClass::Signed,
        TypeClass::Enum,
        TypeClass::Float,
        TypeClass::Union,
    ]));
    let optional = proptest::array::uniform6(option::weighted(0.25, number.clone()));
    let leaf = (kind, class, option::of(name()), number.clone(), number, optional).prop_map(
        |(
            kind,
            class,
            name,
            offset,
            size,
            [align, count, type_size, data_size, bit_offset, bit_size],
        )| {
            let slot = with!(Slot::default(); function: name.clone().unwrap_or_default(), thunk: name.clone());
            let (slots, type_name) = (vec![slot; usize::from(kind == Vptr) * 30], name.clone());
            let sized = with!(Member::default(); offset, size, align, count, type_size, data_size, bit_offset, bit_size);
            with!(sized; kind, class, name, type_name, slots)
        },
    );
    let outer = leaf.clone();
    let member = leaf.prop_recursive(3, 12, 4, move |inner| {
        (outer.clone(), collection::vec(inner, 0..4))
            .prop_map(|(member, members)| with!(member; members))
    });
    collection::vec(member, 0..6)
}

fn report(layout: Layout) -> Report {
    with!(Report::default(); targets: vec![with!(TargetReport::default(); types: vec![layout])])
}

/// The bits that a picture's shapes of one class cover, read back from their rectangles.
fn drawn_bits(svg: &str, class: &str) -> u64 {
    let attribute = |tag: &str, name: &str| -> u64 {
        tag.split_once(&format!(" {name}=\""))
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let shapes = svg.split("<g class=\"").filter(|shape| shape.starts_with(class));
    let rectangles =
        shapes.flat_map(|shape| shape.split("</g>").next().unwrap().split("<rect").skip(1));
    // A row is 512 pixels for 64 bits; the low rectangles only join two rows.
    rectangles
        .filter(|tag| attribute(tag, "height") > 16)
        .map(|tag| (attribute(tag, "width") + 2) / 8)
        .sum()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_layout_can_be_shown(
        members in members(absurd()), size in absurd(), padding in absurd(), name in name(), explain: bool,
        bytes in option::of(collection::vec(0..2u8, 0..300)),
        kind in sample::select(vec![TypeKind::Struct, TypeKind::Union, TypeKind::Scalar]),
    ) {
        let heap = vec![with!(HeapBlock::default(); allocator: name.clone(), usable: size)];
        let bytes = bytes.map(hex::encode);
        let report = report(with!(Layout::default(); name, kind, size, padding, members, bytes, heap));
        let mut documents = vec![layouts::svg(&report, &Options { explain, ..Options::default() }).unwrap()];
        for options in [Options { explain, ..Options::default() }, Options { summary: true, ..Options::default() }] {
            documents.extend([layouts::text, layouts::markdown, layouts::html].map(|show| show(&report, &options)));
        }
        for document in documents {
            prop_assert!(document.len() < 500_000 && !document.contains('\x1b'));
        }
    }

    #[test]
    fn every_gap_has_exactly_one_row(members in members((0..40u64).boxed()), size in 0..100u64) {
        let layout = with!(Layout::default(); size, members);
        let gaps: Vec<_> = layout.gaps().iter().map(|gap| (gap.offset(), gap.size())).collect();
        let table = layouts::csv(&report(layout), &Options::default());
        let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes())
            .into_records()
            .map(Result::unwrap)
            .filter(|row| ["hole", "tail_padding", "spare_bits"].contains(&&row[2]))
            .map(|row| (row[6].parse().unwrap(), row[7].parse().unwrap()))
            .collect();
        prop_assert_eq!(rows, gaps);
    }

    #[test]
    fn a_picture_is_drawn_to_scale(runs in collection::vec((0..20u64, 1..40u64), 12..20)) {
        let mut end = 0;
        let members = runs.iter().map(|(skipped, width)| {
            let start = end + skipped;
            end = start + width;
            let bits = with!(Member::default(); bit_offset: Some(start), bit_size: Some(*width));
            with!(bits; kind: MemberKind::BitField, offset: start / 8, size: end.div_ceil(8) - start / 8)
        });
        let members: Vec<_> = members.collect();
        let size = end.div_ceil(8);
        prop_assume!(size > 32, "a smaller type has shorter rows");
        let svg = layouts::svg(&report(with!(Layout::default(); size, members)), &Options::default()).unwrap();
        let used: u64 = runs.iter().map(|(_, width)| width).sum();
        prop_assert_eq!((drawn_bits(&svg, "bits"), drawn_bits(&svg, "gap")), (used, size * 8 - used));
    }

    #[test]
    fn any_sweep_can_be_shown(
        sweeps in collection::vec(collection::vec((absurd(), absurd(), option::of(absurd()), option::of(absurd())), 0..5), 0..3),
    ) {
        let class = |(from, to, usable, footprint)| with!(SizeClass::default(); from, to, usable, footprint);
        let sweep = |classes: Vec<_>| with!(AllocatorSweep::default(); classes: classes.into_iter().map(class).collect());
        let target = with!(TargetSweep::default(); allocators: sweeps.into_iter().map(sweep).collect());
        let report = with!(HeapReport::default(); targets: vec![target]);
        for document in [heap::text, heap::markdown, heap::csv, heap::html].map(|show| show(&report)) {
            prop_assert!(document.len() < 50_000 && !document.contains("NaN"));
        }
    }
}
