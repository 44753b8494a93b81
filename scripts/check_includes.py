"""Checks the rules for headers that no compiler does."""

import re
import sys
from pathlib import Path

# What each top folder may include, besides itself.
BELOW: dict[str, set[str]] = {
    "support": set(),
    "ir": {"support"},
    "codegen": {"support", "ir", "targets"},
    "runtime": {"support", "ir", "codegen", "targets"},
    "frontend": {"support", "ir", "runtime"},
    "library": {"support", "ir", "frontend", "runtime"},
    "bindings": {"support", "ir", "codegen", "runtime", "frontend"},
    "tools": {"support", "ir", "codegen", "targets", "runtime", "frontend", "package"},
}
OWN_HEADER = re.compile(r'#include (?:"|<kiln/)(\w+)/')
SYSTEM_HEADER = re.compile(
    r"#include <(sys/|linux/|asm/|(dirent|dlfcn|elf|fcntl|link|malloc|poll|pthread|pwd|sched|signal|spawn|unistd)\.h)"
)
NARROW_ENUM = re.compile(r"\s*enum class \w+ : (std::u?int(8|16)_t|[iu](8|16)|bool)\b")


def fault_in(path: Path, line: str) -> str | None:
    part = path.parts[0]
    if SYSTEM_HEADER.match(line) and path.parts[:2] != ("support", "os"):
        return "only support/os may include a system's header"
    if NARROW_ENUM.match(line) and "include" in path.parts:
        # A program that is built with one would pass wrong values to a kiln that is built with the other.
        return "an installed enum must be as wide as int, since g++ and clang pass a narrower one differently"
    if (own := OWN_HEADER.match(line)) and own[1] not in BELOW[part] | {part}:
        return f"{part} must not depend on {own[1]}"
    return None


def main() -> int:
    faults = [
        f"{path}:{number}: {fault}"
        for path in map(Path, sys.argv[1:])
        if path.parts[0] in BELOW
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (fault := fault_in(path, line))
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
