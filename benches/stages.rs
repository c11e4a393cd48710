//! Criterion benchmarks of the library's own stages, on the Linux user-space API.
#![allow(missing_docs)] // Criterion's macros declare a public function.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use layoutprobe::report::layouts::{self, Options};
use layoutprobe::{Report, Request, Source, measure};

fn stages(criterion: &mut Criterion) {
    let source = Source::file(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/inputs/linux_uapi.h"));
    let request = Request { all: true, ..Request::new(source) };
    let report = measure(&request).expect("the input needs gcc and the Linux headers");
    let (json, options) = (layoutprobe::report::json(&report), Options::default());
    let mut group = criterion.benchmark_group("linux_uapi");
    group
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2));
    let cold = Request { cache: false, ..request.clone() };
    for (name, request) in [
        ("measure", cold.clone()),
        ("measure without heap figures", Request { heap: false, ..cold.clone() }),
        ("measure without running", Request { no_run: true, ..cold }),
        ("measure from the cache", request),
    ] {
        group.bench_function(name, |bencher| bencher.iter(|| measure(&request)));
    }
    group.bench_function("text", |bencher| bencher.iter(|| layouts::text(&report, &options)));
    group.bench_function("csv", |bencher| bencher.iter(|| layouts::csv(&report, &options)));
    group.bench_function("html", |bencher| bencher.iter(|| layouts::html(&report, &options)));
    group.bench_function("write json", |bencher| {
        bencher.iter(|| layoutprobe::report::json(&report))
    });
    group
        .bench_function("read json", |bencher| bencher.iter(|| Report::from_json(&json, "report")));
    group.finish();
}

criterion_group!(benches, stages);
criterion_main!(benches);
