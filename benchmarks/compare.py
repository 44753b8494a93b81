"""Times kiln beside the OpenCL CPU runtimes, and prints one table."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

PEER_PACKAGES = {"Intel": "intel-opencl-rt", "PoCL": "pocl-cpu"}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
REPETITIONS = 3
REPETITION_SECONDS = 0.04


@dataclass
class Contestant:
    name: str
    command: list[str]
    environment: dict[str, str]
    description: str = ""
    samples: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def run(self, *options: str, **environment: str) -> str:
        result = subprocess.run(
            [*self.command, *options],
            env=os.environ | self.environment | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            sys.exit(f"{self.name} failed with status {result.returncode}: {result.stderr.strip()}")
        return result.stdout

    def measure(self, names: list[str]) -> None:
        """Checks and times these benchmarks in a process of their own, where no other runtime's threads spin."""
        report = json.loads(
            self.run(
                f"--benchmark_filter=^({'|'.join(names)})/",
                f"--benchmark_repetitions={REPETITIONS}",
                f"--benchmark_min_time={REPETITION_SECONDS}",
                "--benchmark_format=json",
                **({"KILN_CACHE": "off", "POCL_KERNEL_CACHE": "0"} if is_latency(names[0]) else {}),
            )
        )
        self.description = report["context"]["device"]
        for run in report["benchmarks"]:
            if run["run_type"] == "iteration":
                self.samples[plain_name(run["name"])].append(run["real_time"] * SECONDS[run["time_unit"]])

    def seconds(self, name: str) -> float:
        return statistics.median(self.samples[name])

    def spread(self, name: str) -> float:
        """The median distance of a sample from the median, as a share of it."""
        middle = self.seconds(name)
        return statistics.median(abs(sample - middle) for sample in self.samples[name]) / middle


def plain_name(name: str) -> str:
    """Without what Google Benchmark appends."""
    return re.sub(r"/(iterations:|repeats:|real_time).*", "", name)


def is_latency(name: str) -> bool:
    return name.startswith(("compile/", "launch/"))


def find_peers(programs: Path, prefixes: Path, scratch: str) -> list[Contestant]:
    program = programs / "opencl_benchmarks"
    peers = []
    for name, package in PEER_PACKAGES.items():
        prefix = prefixes / package
        vendors = prefix / "etc/OpenCL/vendors"
        if not program.exists() or not vendors.is_dir():
            print(f"{name} is left out: {vendors if program.exists() else program} is missing", file=sys.stderr)
            continue
        environment = {
            "OCL_ICD_VENDORS": str(vendors),
            # These runtimes need a newer C++ library than the system's, and the program loads one before them.
            "LD_LIBRARY_PATH": str(prefix / "lib"),
            "POCL_CACHE_DIR": scratch,
        }
        peers.append(Contestant(name, [str(program)], environment))
    return peers


def format_time(seconds: float) -> str:
    unit = next((unit for unit, scale in SECONDS.items() if seconds >= scale), "ns")
    value = seconds / SECONDS[unit]
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_table(names: list[str], kiln: Contestant, peers: list[Contestant]) -> None:
    contestants = [kiln, *peers]
    ratios = {name: min(peer.seconds(name) for peer in peers) / kiln.seconds(name) for name in names if peers}

    def row(name: str) -> list[str]:
        times = [f"{format_time(each.seconds(name))} ±{each.spread(name):3.0%}" for each in contestants]
        return [name, *times, *([f"{ratios[name]:.2f}"] if peers else [])]

    workloads = [name for name in names if not is_latency(name)]
    rows = [["Workload", *(each.name for each in contestants), *(["Ratio"] if peers else [])], *map(row, workloads)]
    if peers and workloads:
        compared = [ratios[name] for name in workloads]
        blanks = [""] * len(contestants)
        rows.append(["Geometric mean", *blanks, f"{statistics.geometric_mean(compared):.2f}"])
        rows.append(["Minimum", *blanks, f"{min(compared):.2f}"])
    rows += [row(name) for name in names if is_latency(name)]

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *rest in rows:
        cells = [first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))]
        print(f"| {' | '.join(cells)} |")
    print("\nA time is a launch and its wait: the median, ± the median deviation.")
    if peers:
        print("Ratio is the faster peer's time over kiln's, so above 1 kiln is faster.")
    for each in contestants:
        print(f"{each.name}: {each.description}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression, such as 'matmul|compile'")
    parser.add_argument("--device", default="cpu", help="kiln's device (default: cpu)")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each runtime takes (default: 3)")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    kiln = Contestant("kiln", [str(arguments.programs / "kiln_benchmarks"), f"--device={arguments.device}"], {})
    known = [plain_name(name) for name in kiln.run("--benchmark_list_tests").split()]
    try:
        names = [name for name in known if re.search(arguments.filter, name)]
    except re.error as error:
        parser.error(f"the filter is no regular expression: {error}")
    if not names:
        parser.error(f"the filter matches none of {', '.join(known)}")

    # The latencies share a process, since a later compile needs a first one before it.
    groups = [[name] for name in names if not is_latency(name)]
    if any(map(is_latency, names)):
        groups.append([name for name in known if is_latency(name)])

    with tempfile.TemporaryDirectory() as scratch:
        peers = find_peers(arguments.programs, arguments.peers, scratch)
        contestants = [kiln, *peers]
        for turn in range(arguments.rounds):
            print(f"Round {turn + 1} of {arguments.rounds}", file=sys.stderr)
            first = turn % len(contestants)
            for group in groups:
                for each in contestants[first:] + contestants[:first]:
                    each.measure(group)
    print_table(names, kiln, peers)


if __name__ == "__main__":
    main()
