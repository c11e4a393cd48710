//! The kernels of `layoutprobe bench` under criterion: aligned against misaligned.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput};
use layoutprobe::access::{Kernels, Pages, Test};

/// Enough that the call and its closing fence do not count.
const ROUNDS: u64 = 100;

fn main() {
    let brief = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400));
    let mut criterion = brief.nresamples(10_000).configure_from_args();
    let mut pages = Pages::new();
    let places: [(&str, u64); 4] = [
        ("aligned", 0),
        ("off_by_one", 1),
        ("across_64_bytes", 63),
        ("across_a_page", pages.page_size() - 1),
    ];
    for test in Test::ALL {
        let mut group = criterion.benchmark_group(test.name());
        group.throughput(Throughput::Elements(ROUNDS * Kernels::accesses_per_round()));
        // One byte cannot be misaligned.
        for kernels in Kernels::available().filter(|kernels| kernels.width() > 1) {
            for (place, offset) in places {
                group.bench_function(BenchmarkId::new(place, kernels.width()), |bencher| {
                    bencher.iter(|| kernels.run(test, &mut pages, offset, ROUNDS));
                });
            }
        }
        group.finish();
    }
    criterion.final_summary();
}
