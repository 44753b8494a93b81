"""Written by kiln package export. What is checked before a call leaves Python."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex


def grid(cubes: SupportsIndex | Sequence[SupportsIndex]) -> list[int]:
    counts = list(map(operator.index, cubes if isinstance(cubes, Sequence) else [cubes]))
    if not 1 <= len(counts) <= 3:
        raise ValueError(f"cubes: give one to three counts, not {len(counts)}")
    return [*counts, 1, 1][:3]


def output(name: str, tensor: Any) -> Any:  # noqa: ANN401
    if not getattr(getattr(tensor, "flags", None), "writeable", True):
        raise ValueError(f"{name}: the kernel writes to it, and it is read-only")
    return tensor


def integer(name: str, number: SupportsIndex, least: int, most: int) -> int:
    """As the 64 signed bits that cross to C++."""
    value = operator.index(number)
    if not least <= value <= most:
        raise ValueError(f"{name}: {value} is not from {least} to {most}")
    return value - (value >> 63 << 64) if value > 0 else value
