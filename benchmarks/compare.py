"""Times kiln beside the same kernels in a device's usual language, and prints one table."""

import argparse
import functools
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

from chart import draw_shares

PEER_PACKAGES = {"Intel": "intel-opencl-rt", "PoCL": "pocl-cpu"}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
REPETITIONS = 3
REPETITION_SECONDS = 0.04
HAND_WRITTEN = {"vulkan": ("GLSL", "glsl_benchmarks"), "cuda": ("CUDA", "cuda_benchmarks")}

AVX2_SETTINGS = {
    "KILN_CPU_ARCH": "x86-64-v3",
    "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2",
    "POCL_LLVM_CPU_NAME": "haswell",
    "POCL_KERNELLIB_NAME": "avx2",
}


@dataclass
class Contestant:
    name: str
    command: list[str]
    environment: dict[str, str]
    language: str = ""  # Of a peer. kiln is compared with the fastest peer of each language.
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

    @functools.cached_property
    def offered(self) -> list[str]:
        return [plain_name(name) for name in self.run("--benchmark_list_tests").split()]

    def measure(self, names: list[str], batch: int) -> None:
        """Checks and times these benchmarks in a process of their own, where no other runtime's threads spin."""
        if not set(names) & set(self.offered):
            return
        report = json.loads(
            self.run(
                f"--benchmark_filter=^({'|'.join(names)})/",
                f"--batch={batch}",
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

    def best(self, name: str) -> float:
        return min(self.samples[name])

    def spread(self, name: str) -> float:
        """The median distance of a sample from the median, as a share of it."""
        middle = self.seconds(name)
        return statistics.median(abs(sample - middle) for sample in self.samples[name]) / middle


def plain_name(name: str) -> str:
    """Without what Google Benchmark appends."""
    return re.sub(r"/(iterations:|repeats:|real_time).*", "", name)


def is_latency(name: str) -> bool:
    return name.startswith(("compile/", "launch/"))


def find_opencl_peers(arguments: argparse.Namespace, scratch: str) -> list[Contestant]:
    program = arguments.programs / "opencl_benchmarks"
    peers = []
    for name, package in PEER_PACKAGES.items():
        prefix = arguments.peers / package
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
        peers.append(Contestant(name, [str(program)], environment, "OpenCL"))
    return peers


def find_host_peers(arguments: argparse.Namespace) -> list[Contestant]:
    """The applications as C++ with OpenMP, and as ISPC. Both use the widest vectors that there are."""
    program = arguments.programs / "host_benchmarks"
    if not arguments.applications or arguments.avx2 or not program.exists():
        return []
    peers = [Contestant("C++", [str(program), "--device=openmp"], {}, "C++")]
    if arguments.other_build:
        other = arguments.other_build / "benchmarks" / program.name
        peers.append(Contestant("Other C++", [str(other), "--device=openmp"], {}, "C++"))
    return [*peers, Contestant("ISPC", [str(program), "--device=ispc"], {}, "ISPC")]


def find_contestants(arguments: argparse.Namespace, scratch: str) -> tuple[list[Contestant], list[Contestant]]:
    """kiln in each of its settings, and its peers."""
    kind, _, index = arguments.device.partition(":")
    command = [str(arguments.programs / "kiln_benchmarks"), f"--device={arguments.device}"]
    kiln = Contestant("kiln", command, {})
    if kind != "opencl" and kind not in HAND_WRITTEN:
        return [kiln], find_opencl_peers(arguments, scratch) + find_host_peers(arguments) if kind == "cpu" else []
    kilns = [kiln, Contestant("kiln unchecked", [*command, "--unchecked"], {})]
    if kind == "opencl":
        peers = [each for each in find_opencl_peers(arguments, scratch) if each.name == arguments.runtime]
        if not peers:
            sys.exit(f"kiln is timed on the runtime of its peer, and {arguments.runtime} is missing")
        for each in kilns:
            each.environment = peers[0].environment
        return kilns, peers
    language, program = HAND_WRITTEN[kind]
    if not (arguments.programs / program).exists():
        print(f"{language} is left out: {arguments.programs / program} is missing", file=sys.stderr)
        return kilns, []
    return kilns, [Contestant(language, [str(arguments.programs / program), f"--device={index or 0}"], {})]


def find_limits(arguments: argparse.Namespace) -> list[Contestant]:
    """What times the processor's memory and its arithmetic. It uses the widest vectors that there are."""
    program = arguments.programs / "limit_benchmarks"
    if arguments.device != "cpu" or arguments.avx2 or arguments.applications or not program.exists():
        return []
    return [Contestant(kind, [str(program), f"--device={kind}"], {}) for kind in ("memory", "arithmetic")]


def binding_limit(name: str, limits: list[Contestant]) -> Contestant:
    return max(limits, key=lambda limit: limit.best(name))


def share_of_limit(name: str, each: Contestant, limits: list[Contestant]) -> float:
    return binding_limit(name, limits).best(name) / each.seconds(name)


def format_time(seconds: float) -> str:
    unit = next((unit for unit, scale in SECONDS.items() if seconds >= scale), "ns")
    value = seconds / SECONDS[unit]
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_table(
    names: list[str], kilns: list[Contestant], peers: list[Contestant], limits: list[Contestant], batch: int
) -> None:
    contestants = [*kilns, *peers]

    languages = list(dict.fromkeys(peer.language for peer in peers))
    judged = [(kiln, language) for kiln in kilns for language in languages]

    def ratio(name: str, kiln: Contestant, language: str) -> float | None:
        times = [peer.seconds(name) for peer in peers if peer.language == language and name in peer.offered]
        return min(times) / kiln.seconds(name) if times else None

    def cell(name: str, each: Contestant) -> str:
        return f"{format_time(each.seconds(name))} ±{each.spread(name):3.0%}" if name in each.offered else ""

    def row(name: str) -> list[str]:
        ratios = [ratio(name, *pair) for pair in judged]
        cells = [name, *(cell(name, each) for each in contestants), *(f"{it:.2f}" if it else "" for it in ratios)]
        if limits and not is_latency(name):
            cells.append(f"{share_of_limit(name, kilns[0], limits):.0%} of {binding_limit(name, limits).name}")
        return cells

    heads = [each.name for each in contestants]
    heads += [kiln.name.replace("kiln", f"To {language}" if languages[1:] else "Ratio") for kiln, language in judged]
    rows = [["Workload", *heads, *(["Share of the limit"] if limits else [])]]
    for folder in ("", "further", "applications", "held_out"):
        workloads = [name for name in names if name.rpartition("/")[0] == folder]
        rows += map(row, workloads)
        compared = [[it for name in workloads if (it := ratio(name, *pair))] for pair in judged]
        if compared and compared[0]:
            for title, summary in (("Geometric mean", statistics.geometric_mean), ("Minimum", min)):
                figures = (f"{summary(each):.2f}" if each else "" for each in compared)
                rows.append([title, *[""] * len(contestants), *figures])
    rows += [row(name) for name in names if is_latency(name)]
    rows = [cells + [""] * (len(rows[0]) - len(cells)) for cells in rows]

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *rest in rows:
        cells = [first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))]
        print(f"| {' | '.join(cells)} |")
    print(f"\nA time is one launch's, with a wait after every {batch}: the median, ± the median deviation.")
    if peers:
        print("A ratio is the faster peer's time over kiln's, so above 1 kiln is faster.")
    for each in contestants:
        print(f"{each.name}: {each.description}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression, such as 'matmul|compile'")
    parser.add_argument("--device", default="cpu", help="kiln's device (default: cpu)")
    parser.add_argument(
        "--runtime", choices=PEER_PACKAGES, default="Intel", help="for --device opencl (default: Intel)"
    )
    parser.add_argument("--rounds", type=int, default=3, help="turns that each runtime takes (default: 3)")
    parser.add_argument("--batch", type=int, default=1, help="launches for each wait: try 50 on a GPU (default: 1)")
    parser.add_argument("--avx2", action="store_true", help="hold kiln and the OpenCL runtimes to AVX2")
    parser.add_argument("--applications", action="store_true", help="time the applications, beside C++ and ISPC too")
    parser.add_argument(
        "--other-build", type=Path, metavar="DIR", help="a build by another compiler, whose C++ is timed too"
    )
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw each one's share of the processor's limit")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.avx2:
        os.environ.update(AVX2_SETTINGS)
    limits = find_limits(arguments)
    if arguments.chart and not limits:
        parser.error("--chart needs the cpu device, no --avx2 or --applications, and a build with OpenMP")

    with tempfile.TemporaryDirectory() as scratch:
        kilns, peers = find_contestants(arguments, scratch)
        for each in [*kilns, *peers] if arguments.applications else []:
            each.command.append("--applications")
        known = kilns[0].offered
        try:
            names = [name for name in known if re.search(arguments.filter, name)]
        except re.error as error:
            parser.error(f"the filter is no regular expression: {error}")
        if not names:
            parser.error(f"the filter matches none of {', '.join(known)}")

        # The latencies share a process, since a later compile needs a first one before it.
        groups = [[name] for name in names if not is_latency(name)]
        if arguments.chart and not groups:
            parser.error("--chart needs a workload, and the filter matches only latencies")
        if any(map(is_latency, names)):
            groups.append([name for name in known if is_latency(name)])

        contestants = [*kilns, *peers]
        for turn in range(arguments.rounds):
            print(f"Round {turn + 1} of {arguments.rounds}", file=sys.stderr)
            first = turn % len(contestants)
            for group in groups:
                for each in contestants[first:] + contestants[:first] + limits:
                    each.measure(group, arguments.batch)
    print_table(names, kilns, peers, limits, arguments.batch)
    if arguments.chart:
        workloads = [name for name in names if not is_latency(name)]
        shares = {name: [share_of_limit(name, each, limits) for each in contestants] for name in workloads}
        title = "Share of the machine's limit: longer is faster"
        arguments.chart.write_text(draw_shares(title, [each.name for each in contestants], shares), encoding="utf-8")


if __name__ == "__main__":
    main()
