#!/usr/bin/env python3
"""Runs the map ten times alone and ten times beside a compiler, and prints how well it repeats.

    benches/repeat_map.py target/release/layoutprobe

Needs Linux, GNU time and g++.
"""

import json
import os
import statistics
import subprocess
import sys
import threading
import time

RUNS = 10
SLOW_TO_COMPILE = "#include <regex>\nbool f(char *a, char *b) { return std::regex_match(a, std::regex(b)); }\n"


def run(program: str) -> dict:
    command = ["/usr/bin/time", "-f", "%M", program, "bench", "--format", "json"]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    wall = time.perf_counter() - start
    return json.loads(done.stdout) | {"wall": wall, "megabytes": int(done.stderr.split()[-1]) * 1024 / 1e6}


def keep_compiling(stop: threading.Event) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    command = ["g++", "-O2", "-xc++", "-c", "-", "-o", os.devnull]
    while not stop.is_set():
        subprocess.run(command, input=SLOW_TO_COMPILE, text=True, check=True)


def line_penalties(result: dict) -> set[tuple[str, int]]:
    return {(each["test"], each["width"]) for each in result["penalties"] if each["boundary"] == result["line_size"]}


def summarise(title: str, runs: list[dict], reference: list[dict]) -> None:
    """`reference` decides which cells have no penalty, and which tests pay across a line."""
    walls = [result["wall"] for result in runs]
    precise = [result for result in runs if result["quality"] == "precise"]
    print(f"{title}: {runs[0]['cpu']}, {len(runs[0]['cells'])} cells")
    print(f"  seconds: median {statistics.median(walls):.2f}, most {max(walls):.2f}")
    print(f"  peak memory: {max(result['megabytes'] for result in runs):.1f} MB")
    print(f"  precise: {len(precise)} of {len(runs)}")
    for key in ["cycles", "ratio"] if precise else []:
        cells = [[cell[key] for cell in same] for same in zip(*(result["cells"] for result in precise))]
        print(f"  {key} within 2%, highest over lowest: {sum(max(c) <= 1.02 * min(c) for c in cells) / len(cells):.2%}")
    usual = [statistics.median(cell["ratio"] for cell in same) for same in zip(*(each["cells"] for each in reference))]
    worst = max(cell["ratio"] for result in runs for cell, ratio in zip(result["cells"], usual) if ratio < 1.02)
    print(f"  largest false penalty: {worst - 1:.1%}")
    expected = set.union(*map(line_penalties, reference))
    whole = sum(expected <= line_penalties(each) for each in runs)
    print(f"  found all {len(expected)} cache-line penalties: {whole} of {len(runs)}")


def main(program: str) -> None:
    alone = [run(program) for _ in range(RUNS)]
    stop = threading.Event()
    threading.Thread(target=keep_compiling, args=[stop]).start()
    try:
        beside = [run(program) for _ in range(RUNS)]
    finally:
        stop.set()
    summarise("Alone", alone, alone)
    summarise("Beside a compiler", beside, alone)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
