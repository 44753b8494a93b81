"""Checks the measuring tools: `kiln bench` beside Google Benchmark, and what KILN_TRACE adds to a launch."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compare import SECONDS

WORKLOADS = ("saxpy", "black_scholes", "matmul_tiled")
CACHED_LAUNCHES = 200_000  # As in overheads.cpp.


def run(*command: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=True)


def by_google_benchmark(program: Path, name: str, **settings: str) -> float:
    options = (f"--benchmark_filter=^{name}/", "--benchmark_format=json", "--benchmark_min_time=0.1")
    report = json.loads(run(program, *options, "--benchmark_repetitions=3", **settings).stdout)
    (median,) = (row for row in report["benchmarks"] if row.get("aggregate_name") == "median")
    return float(median["real_time"] * SECONDS[median["time_unit"]])


def by_kiln_bench(kiln: Path, recording: Path) -> float:
    report = json.loads(run(kiln, "bench", recording, "--time", "0.3", "--json").stdout)
    return float(report["results"][0]["median_seconds"])


def in_turns(rounds: int, *ways: Callable[[], float]) -> list[tuple[float, float]]:
    """Each way's median and spread. They take turns, so that a slow spell of the machine meets them all."""
    samples = zip(*([way() for way in ways] for _ in range(rounds)), strict=True)
    quartiles = (statistics.quantiles(times, method="inclusive") for times in samples)
    return [(median, (high - low) / 2) for low, median, high in quartiles]


def show_agreement(build: Path, rounds: int) -> None:
    program = build / "benchmarks/kiln_benchmarks"
    print("| Workload | Google Benchmark, ms | `kiln bench`, ms | Difference |\n|---|---|---|---|")
    for name in WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            by_google_benchmark(program, name, KILN_RECORD=folder)
            (recording,) = Path(folder).iterdir()
            ways = partial(by_google_benchmark, program, name), partial(by_kiln_bench, build / "tools/kiln", recording)
            theirs, ours = in_turns(rounds, *ways)
        cells = " | ".join(f"{median * 1e3:.3f} ± {spread * 1e3:.3f}" for median, spread in (theirs, ours))
        print(f"| {name} | {cells} | {ours[0] / theirs[0] - 1:+.1%} |", flush=True)


def instructions_in_launch(program: Path, **settings: str) -> str:
    """Of the benchmark's loop alone: callgrind is on only between the start and the end of its timing."""
    if not shutil.which("valgrind"):
        return "needs valgrind"
    toggles = (
        "--zero-before=benchmark::State::StartKeepRunning*",
        "--dump-before=benchmark::State::FinishKeepRunning*",
    )
    with tempfile.TemporaryDirectory() as folder:
        output = f"--callgrind-out-file={folder}/counts"
        run("valgrind", "--tool=callgrind", output, *toggles, program, "--benchmark_filter=^cached_launch/", **settings)
        total = re.findall(r"^totals: (\d+)", Path(folder, "counts.1").read_text(), re.MULTILINE)[0]
    return f"{int(total) / CACHED_LAUNCHES:.0f}"


def show_cost_of_tracing(build: Path, rounds: int) -> None:
    program = build / "benchmarks/kiln_overheads"
    cases = {"Nothing set": {}, "`KILN_LOG`": {"KILN_LOG": "1"}, "`KILN_TRACE`": {"KILN_TRACE": os.devnull}}
    times = in_turns(rounds, *(partial(by_google_benchmark, program, "cached_launch", **on) for on in cases.values()))
    print("| A cached launch | ns | Instructions |\n|---|---|---|")
    for (title, settings), (median, spread) in zip(cases.items(), times, strict=True):
        print(f"| {title} | {median * 1e9:.0f} ± {spread * 1e9:.0f} | {instructions_in_launch(program, **settings)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, such as build/release")
    parser.add_argument("--rounds", type=int, default=9, choices=range(2, 100), metavar="N")
    options = parser.parse_args()
    show_agreement(options.build, options.rounds)
    print()
    show_cost_of_tracing(options.build, options.rounds)


if __name__ == "__main__":
    main()
