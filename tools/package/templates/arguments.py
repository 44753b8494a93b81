"""Written by kiln package export. What is checked before a call leaves Python."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, SupportsFloat, SupportsIndex

import tvm_ffi


def _wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name}: it must be {wanted}, not {type(value).__name__}")


def grid(cubes: SupportsIndex | Sequence[SupportsIndex]) -> list[int]:
    counts = cubes if isinstance(cubes, Sequence) else [cubes]
    if not 1 <= len(counts) <= 3:
        raise ValueError(f"cubes: give one to three counts, not {len(counts)}")
    return [*(integer("cubes", count, 0, 0xFFFFFFFF) for count in counts), 1, 1][:3]


def tensor(name: str, value: Any, *, is_written: bool) -> object:  # noqa: ANN401
    if not hasattr(value, "__dlpack__"):
        raise _wrong_type(name, "a tensor", value)
    writeable = getattr(getattr(value, "flags", None), "writeable", None)
    if writeable is None:  # Not NumPy's. tvm-ffi takes the framework's stream from it.
        return value
    if is_written and not writeable:
        raise ValueError(f"{name}: the kernel writes to it, and it is read-only")
    try:
        # Only DLPack 1 can carry a read-only array, and tvm-ffi asks for the one before.
        return tvm_ffi.from_dlpack(value if writeable else value.__dlpack__(max_version=(1, 0)))
    except BufferError as error:
        raise TypeError(f"{name}: {error}") from None


def integer(name: str, number: SupportsIndex, least: int, most: int) -> int:
    """As the 64 signed bits that cross to C++."""
    try:
        value = operator.index(number)
    except TypeError:
        raise _wrong_type(name, "an int", number) from None
    if not least <= value <= most:
        raise ValueError(f"{name}: {value} is not from {least} to {most}")
    return value - (value >> 63 << 64) if value > 0 else value


def dense_stride(name: str, number: SupportsIndex) -> int:
    if integer(name, number, 0, 2**64 - 1) != 1:
        raise ValueError(f"{name}: the kernel was compiled for a stride of 1 in this dimension, not {number}")
    return 1


def real(name: str, number: SupportsFloat) -> float:
    try:
        return number.__float__()  # float() would also read a string.
    except (AttributeError, TypeError):
        raise _wrong_type(name, "a float", number) from None


def boolean(name: str, value: object) -> bool:
    truths: dict[object, bool] = {0: False, 1: True}
    try:
        return truths[value]
    except (KeyError, TypeError):
        raise _wrong_type(name, "a bool", value) from None
