"""Runs clang-tidy on those of the given files that the build compiles, and remembers which passed.

A file is checked again when its compile command, its text, any header that it includes, the settings or clang-tidy
itself has changed. Headers are checked through the files that include them.
"""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
ROOT = Path(__file__).resolve().parent.parent


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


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


def cache_key(version: str, source: Path, command: str, reads: set[Path]) -> str:
    settings = {path for folder in source.parents if (path := folder / ".clang-tidy").exists()}
    contents = sorted(digest(path) for path in reads | settings)
    # Without the checkout's own path, so that all checkouts share the cache.
    return hashlib.sha256("\n".join([version, command.replace(str(ROOT), ""), *contents]).encode()).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="the folder that remembers what passed")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    wanted = {path.resolve() for path in arguments.files}
    # One command for each file, however many targets compile it.
    entries = {
        source: entry
        for entry in json.loads((arguments.build / "compile_commands.json").read_text())
        if (source := Path(entry["file"]).resolve()) in wanted
    }
    if not entries:
        sys.exit(f"{arguments.build} compiles none of these files")
    version = subprocess.run([CLANG_TIDY, "--version"], capture_output=True, text=True, check=True).stdout
    arguments.cache.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder) / "compile_commands.json"
        database.write_text(json.dumps(list(entries.values())))
        stamps = {
            source: arguments.cache / cache_key(version, source, entries[source]["command"], reads)
            for source, reads in included_files(database).items()
        }
        stale = [source for source in entries if source not in stamps or not stamps[source].exists()]
        print(f"clang-tidy: {len(stale)} of {len(entries)} files to check", flush=True)

        def passes(source: Path) -> bool:
            # The compiler's own warnings are the build's business.
            command = [CLANG_TIDY, "--quiet", "-p", folder, "--extra-arg=-w", str(source)]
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
