"""Runs clang-tidy on those of the given files that the build compiles, and remembers which passed.

It checks what the build compiles as one unit, which is usually a folder, so that the headers are parsed once for all
its files. A unit is checked again when its command, a file that it reads, the settings or clang-tidy has changed.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
ROOT = Path(__file__).resolve().parent.parent
SETTINGS = ROOT / ".clang-tidy"
PRECOMPILED = re.compile(r" (-Xclang )?-include(-pch)? (-Xclang )?\S*cmake_pch\S*")


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def included_files(database: Path) -> dict[Path, set[Path]]:
    """What each source reads. One that does not preprocess is left out, for clang-tidy to report."""
    scan = subprocess.run(
        [SCAN_DEPS, f"-compilation-database={database}", "-format=experimental-full"], capture_output=True, check=False
    )
    units = json.loads(scan.stdout)["translation-units"] if scan.stdout else []
    return {
        Path(command["input-file"]).resolve(): {Path(path) for path in command["file-deps"]}
        for unit in units
        for command in unit["commands"]
    }


def cache_key(version: str, command: str, reads: set[Path]) -> str:
    # Without the checkout's own path, so that all checkouts share the cache.
    contents = sorted(digest(path) for path in reads | {SETTINGS})
    return hashlib.sha256("\n".join([version, command.replace(str(ROOT), ""), *contents]).encode()).hexdigest()


def sources_of(unit: Path) -> set[Path]:
    """The files that CMake has joined into this one, or else the file itself."""
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(path).resolve() for path in re.findall(r'^#include "(.*)"', unit.read_text(), re.MULTILINE)}


def choose_units(database: Path, wanted: set[Path]) -> dict[Path, dict[str, str]]:
    """One command for each wanted file, however many targets compile it."""
    units = {}
    left = set(wanted)
    for entry in json.loads(database.read_text()):
        unit = Path(entry["file"]).resolve()
        if sources := sources_of(unit) & left:
            left -= sources
            units[unit] = entry
    return units


def write_database(path: Path, entries: Iterable[dict[str, str]], *, keeps_precompiled: bool) -> None:
    """Only the headers that clang has precompiled can be kept, since it cannot read those of g++."""

    def adapted(entry: dict[str, str]) -> dict[str, str]:
        is_kept = keeps_precompiled and "-include-pch" in entry["command"]
        return entry if is_kept else entry | {"command": PRECOMPILED.sub("", entry["command"])}

    path.write_text(json.dumps(list(map(adapted, entries))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="the folder that remembers what passed")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    entries = choose_units(arguments.build / "compile_commands.json", {path.resolve() for path in arguments.files})
    if not entries:
        sys.exit(f"{arguments.build} compiles none of these files")
    version = subprocess.run([CLANG_TIDY, "--version"], capture_output=True, text=True, check=True).stdout
    arguments.cache.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "compile_commands.json"
        write_database(database, entries.values(), keeps_precompiled=False)
        stamps = {
            source: arguments.cache / cache_key(version, entries[source]["command"], reads)
            for source, reads in included_files(database).items()
        }
        write_database(database, entries.values(), keeps_precompiled=True)
        stale = [source for source in entries if source not in stamps or not stamps[source].exists()]
        print(f"clang-tidy: {len(stale)} of {len(entries)} units to check", flush=True)

        def passes(source: Path) -> bool:
            # The compiler's own warnings are the build's business.
            command = [CLANG_TIDY, "--quiet", f"--config-file={SETTINGS}", "-p", folder, "--extra-arg=-w", str(source)]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout + result.stderr, end="", flush=True)
            elif source in stamps:
                stamps[source].touch()
            return result.returncode == 0

        with ThreadPoolExecutor(arguments.jobs) as pool:
            results = list(pool.map(passes, stale))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
