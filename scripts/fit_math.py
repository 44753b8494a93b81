#!/usr/bin/env python3
"""Derives the constants of kiln's math expansions. Needs mpmath.

Usage: scripts/fit_math.py > codegen/expansions/math/constants.cpp
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

from mpmath import mp

Real: TypeAlias = mp.mpf
Curve: TypeAlias = Callable[[Real], Real]

mp.prec = 320
GRID_POINTS = 1200  # Even, so that no point falls on the middle of a symmetric interval.
TURN_WORDS = 20


@dataclass(frozen=True)
class Fit:
    """Asks for the polynomial p that minimises the largest |weight * (p - target)| between two bounds."""

    target: Curve
    weight: Curve
    low: Real
    high: Real


@dataclass(frozen=True)
class Format:
    name: str
    digits: int
    exponent_bits: int
    erf_limit: float  # Past this, erf rounds to 1.
    erfc_limit: float  # Past this, erfc rounds to 0.
    terms: dict[str, int]


TERMS = {  # For f32, and for f64. A format with 0 terms does not use that polynomial.
    "exp": (5, 10),
    "exp2m1": (6, 12),
    "erf": (8, 25),
    "log": (7, 0),
    "atanh": (3, 7),
    "sin": (3, 6),
    "cos": (3, 6),
    "tan": (6, 14),
    "atan": (8, 20),
    "asin": (5, 12),
    "log2": (10, 21),
    "erfc": (10, 23),
}
FORMATS = (
    Format("F32", 24, 8, 4.0, 10.5, {name: terms[0] for name, terms in TERMS.items()}),
    Format("F64", 53, 11, 6.0, 27.5, {name: terms[1] for name, terms in TERMS.items()}),
)


def binade(value: Real) -> Real:
    """The power of two that the value's ULP is proportional to."""
    return mp.ldexp(1, mp.frexp(value)[1])


def fits(form: Format) -> dict[str, Fit]:
    """The fields of `MathConstants` say what each polynomial stands for. Weights turn its error into the result's."""
    slack = mp.mpf("1.01")  # A reduction by a rounded reciprocal overshoots its interval.
    half_ln2 = slack * mp.ln2 / 2
    eighth_turn = slack * mp.pi / 4
    root2 = mp.sqrt(2)

    def odd(function: Curve, high: Real) -> Fit:
        """function(x) = x + x^3 p(x^2)."""
        return Fit(
            lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
            0,
            high**2,
        )

    def twice_atanh(s: Real) -> Real:
        return 2 * mp.atanh(s / 2)

    def scaled_erfc(t: Real) -> Real:
        a = 3 * (1 + t) / (1 - t)
        return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a)

    atanh = odd(twice_atanh, slack * 2 * (root2 - 1) / (root2 + 1))
    return {
        "exp": Fit(lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / abs(mp.expm1(r)), -half_ln2, half_ln2),
        "exp2m1": Fit(lambda r: mp.expm1(r * mp.ln2) / r, lambda r: r / mp.expm1(r * mp.ln2), -0.5, 0.5),
        "erf": Fit(
            lambda a: mp.log(mp.erfc(a), 2) / a,
            lambda a: a * mp.erfc(a) / binade(mp.erf(a)),
            0,
            form.erf_limit,
        ),
        "log": Fit(lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / binade(mp.log1p(f)), 1 / root2 - 1, root2 - 1),
        "atanh": Fit(lambda z: (atanh.target(z) - mp.mpf(1) / 12) / z, lambda z: z * atanh.weight(z), 0, atanh.high),
        "sin": odd(mp.sin, eighth_turn),
        "cos": Fit(lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z, 0, eighth_turn**2),
        "tan": odd(mp.tan, eighth_turn),
        "atan": odd(mp.atan, mp.mpf(1)),
        "asin": odd(mp.asin, mp.mpf(1) / 2),
        "log2": Fit(lambda f: mp.log(1 + f, 2) / f, lambda f: f / mp.log(1 + f, 2), 1 / root2 - 1, root2 - 1),
        "erfc": Fit(
            lambda t: (scaled_erfc(t) - 1) / (1 + t),
            lambda t: (1 + t) / scaled_erfc(t),
            -1,
            mp.mpf(form.erfc_limit - 3) / (form.erfc_limit + 3),
        ),
    }


def remez(xs: Sequence[Real], targets: Sequence[Real], weights: Sequence[Real], terms: int) -> list[Real]:
    """The minimax polynomial over a grid, lowest power first."""
    reference = [(2 * i + 1) * len(xs) // (2 * terms + 2) for i in range(terms + 1)]
    while True:
        rows = [[xs[i] ** k for k in range(terms)] + [(-1) ** row / weights[i]] for row, i in enumerate(reference)]
        *coefficients, _ = mp.lu_solve(rows, [targets[i] for i in reference])
        errors = [w * (mp.polyval(coefficients[::-1], x) - t) for x, t, w in zip(xs, targets, weights, strict=True)]
        runs = groupby(range(len(xs)), key=lambda i: errors[i] > 0)
        peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
        while len(peaks) > terms + 1:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        if peaks == reference:
            return list(coefficients)
        reference = peaks


def rounded(value: Real, digits: int, mode: str = "n") -> Real:
    return mp.fadd(value, 0, prec=digits, rounding=mode)


def polynomial(fit: Fit, terms: int, digits: int) -> tuple[list[Real], Real]:
    """Coefficients of `digits` bits, and their worst weighted error."""
    middle, radius = mp.mpf(fit.high + fit.low) / 2, mp.mpf(fit.high - fit.low) / 2
    xs = [middle - radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID_POINTS)) for i in range(GRID_POINTS)]
    targets, weights = [fit.target(x) for x in xs], [fit.weight(x) for x in xs]
    coefficients = remez(xs, targets, weights, terms)

    # Round from the lowest power up. The higher powers take up each rounding error, by least squares.
    moments = [mp.fsum(w * w * x**k for x, w in zip(xs, weights, strict=True)) for k in range(2 * terms)]
    for k in range(terms):
        lost = coefficients[k] - rounded(coefficients[k], digits)
        coefficients[k] -= lost
        if free := range(k + 1, terms):
            shares = mp.lu_solve([[moments[i + j] for j in free] for i in free], [moments[i + k] for i in free])
            for i, share in zip(free, shares, strict=True):
                coefficients[i] += lost * share
    return coefficients, max(
        abs(w * (mp.polyval(coefficients[::-1], x) - t)) for x, t, w in zip(xs, targets, weights, strict=True)
    )


def split(value: Real, *digits: int, mode: str = "n") -> list[Real]:
    """Numbers of those widths whose sum is nearly the value."""
    parts: list[Real] = []
    for width in digits:
        parts.append(rounded(value - mp.fsum(parts), width, mode))
    return parts


def literal(value: Real) -> str:
    mantissa, exponent = float(value).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}"


def listing(items: Sequence[str], indent: int) -> str:
    """A braced list, four to a line."""
    lines = (", ".join(items[start : start + 4]) for start in range(0, len(items), 4))
    return "{" + (",\n" + " " * (indent + 1)).join(lines) + "}"


def field(name: str, values: Sequence[Real]) -> str:
    start = f"    .{name} = "
    return start + listing([literal(value) for value in values], len(start)) + ","


def definition(form: Format) -> Iterator[str]:
    yield f"constexpr MathConstants k{form.name}Constants{{"
    yield field("ln2", split(mp.ln2, form.digits - form.exponent_bits, form.digits))
    yield field("pi", split(mp.pi, form.digits, form.digits, form.digits, mode="d"))
    yield field("twelfth", split(mp.mpf(1) / 12, form.digits, form.digits))
    yield field("log10e", split(1 / mp.ln10, form.digits, form.digits))
    yield f"    .erf_limit = {form.erf_limit},"
    yield f"    .erfc_limit = {form.erfc_limit},"
    for name, fit in fits(form).items():
        if form.terms[name] == 0:
            continue
        coefficients, error = polynomial(fit, form.terms[name], form.digits)
        yield f"    // Weighted error 2^{float(mp.log(error, 2)):.1f}."
        yield field(name, coefficients)
    yield "};\n"


def turn_words() -> list[str]:
    with mp.workprec(64 * (TURN_WORDS + 1)):
        bits = int(mp.ldexp(1 / (2 * mp.pi), 64 * (TURN_WORDS - 1)))
    return [f"0x{bits >> 64 * i & 2**64 - 1:016x}" for i in reversed(range(TURN_WORDS))]


def main() -> None:
    print("// Written by scripts/fit_math.py.")
    print('#include "codegen/expansions/math/constants.hpp"\n')
    print("namespace kiln::ir::math {\n")
    print("// clang-format off")
    for form in FORMATS:
        print(*definition(form), sep="\n")
    print(f"constexpr std::array<std::uint64_t, {TURN_WORDS}> kTurnsPerRadian\n    {listing(turn_words(), 4)};")
    print("// clang-format on\n")
    print("}  // namespace kiln::ir::math")


if __name__ == "__main__":
    main()
