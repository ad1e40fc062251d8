#!/usr/bin/env python3
"""Prints ir/scalar/elementary/coefficients.h or, with the argument `erf`, erf_table.h. Needs mpmath.

Each polynomial is a weighted least-squares fit at Chebyshev nodes, of the least degree that meets
its tolerance. Coefficients are rounded from the lowest power up, and the others are fitted again
after each, so that they absorb its rounding error.
"""

import sys

from mpmath import atan, atanh, cos, erf, erfc, exp, expm1, log, mp, mpf, pi, sin, sqrt

mp.dps = 120
NODE_COUNT = 120
PRECISIONS = {"f32": 24, "f64": 53}


def round_to(value, precision):
    with mp.workprec(precision):
        return +value


def fit_polynomial(samples, count, precision, pair_count):
    """`samples` holds (x, value, weight). The first `pair_count` coefficients are double-word."""
    moments = [mp.fsum(w**2 * x**n for x, _, w in samples) for n in range(2 * count)]
    rows = [
        [*moments[i : i + count], mp.fsum(w**2 * y * x**i for x, y, w in samples)]
        for i in range(count)
    ]
    # Eliminating from the highest power down leaves row i with the coefficients up to i.
    for i in reversed(range(count)):
        for j in range(i):
            factor = rows[j][i] / rows[i][i]
            rows[j] = [a - factor * b for a, b in zip(rows[j], rows[i])]
    coefficients = []
    for i, row in enumerate(rows):
        exact = (row[-1] - mp.fdot(row[:i], coefficients)) / row[i]
        coefficients.append(round_to(exact, precision * (2 if i < pair_count else 1)))
    return coefficients


def find_polynomial(function, weight, low, high, precision, tolerance=0.05, pair_count=0):
    """`weight` turns an error of the polynomial into a relative error of the result, and
    `tolerance` bounds that in units of 2^-precision."""
    angles = (pi * (i + mpf(0.5)) / NODE_COUNT for i in range(NODE_COUNT))
    nodes = [low + (high - mpf(low)) * (1 + cos(angle)) / 2 for angle in angles]
    samples = [(x, function(x), abs(weight(x))) for x in nodes]
    for count in range(2, 33):
        coefficients = fit_polynomial(samples, count, precision, pair_count)
        error = max(w * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, w in samples)
        if error * 2**precision <= tolerance:
            return coefficients
    raise ValueError(f"no polynomial on [{low}, {high}] has an error below {tolerance}")


def find_odd_rational(function, limit, numerator_count, denominator_count):
    """Returns P and Q, with Q(0) = 1, such that x P(x^2) / Q(x^2) is near `function` up to `limit`.
    Each linear fit is weighted by the Q of the one before (Sanathanan and Koerner)."""
    nodes = [limit * cos(pi * (i + mpf(0.5)) / (2 * NODE_COUNT)) for i in range(NODE_COUNT)]
    denominator = [1]
    for _ in range(6):
        rows, targets = [], []
        for x in nodes:
            weight = 1 / mp.polyval(denominator[::-1], x * x)
            rows.append(
                [weight * x ** (2 * n + 1) / function(x) for n in range(numerator_count)]
                + [-weight * x ** (2 * n) for n in range(1, denominator_count)]
            )
            targets.append(weight)
        solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix(targets)))
        denominator = [mpf(1), *solution[numerator_count:]]
    return solution[:numerator_count], denominator


def find_fast_tables():
    """For f32 under fast-math."""
    tables = {}
    for name, *arguments in (("erf", erf, 4, 6, 6), ("tanh", mp.tanh, 9.1, 5, 5)):
        for part, values in zip(("numerator", "denominator"), find_odd_rational(*arguments)):
            tables[f"fast_{name}_{part}"] = [round_to(value, 24) for value in values]
    return tables


def of_square(function):
    return lambda z: function(sqrt(z))


def find_tables(precision):
    """Returns the coefficients by name. The algorithms' comments give the formulas."""
    is_f64 = precision == 53

    def find(*arguments, **options):
        return find_polynomial(*arguments, precision, **options)

    def find_even(function, weight, limit, **options):
        return find(of_square(function), of_square(weight), 0, limit**2, **options)

    def erfc_exponent(t):
        x = 2 / (t + 0.5) - 2
        return log(erfc(x) / (t + 0.5)) + x * x

    max_exponent, erfc_limit = (750, 27.25) if is_f64 else (105, 10.125)
    erfc_table = find(
        erfc_exponent, lambda t: 1, 2 / (2 + erfc_limit) - 0.5, 0.5, tolerance=0.1, pair_count=2
    )
    tables = {
        "exp": find(lambda r: (expm1(r) - r) / r**2, lambda r: r**2 / exp(r), -0.347, 0.347),
        "exp2": find(lambda r: (2**r - 1) / r, lambda r: r / 2**r, -0.5, 0.5, tolerance=0.15),
        "expm1": find(
            lambda r: (expm1(r) - r - r**2 / 2) / r**3, lambda r: r**3 / expm1(r), -0.347, 0.347
        ),
        "log": find_even(lambda s: 2 * (atanh(s) - s) / s**3, lambda s: s**2 / 2, 0.1716),
        "pow": find_even(
            lambda s: 2 * (atanh(s) - s - s**3 / 3) / s**5,
            lambda s: max_exponent * s**4 / 2,
            0.1716,
        ),
        # A first approximation, to 2^-9.
        "cbrt": find_polynomial(lambda x: 1 / mp.cbrt(x), mp.cbrt, 0.35, 2.83, 24, 2**15),
        "sin": find_even(lambda r: (sin(r) - r) / r**3, lambda r: r**3 / sin(r), 0.8),
        "cos": find_even(lambda r: (cos(r) - 1 + r**2 / 2) / r**4, lambda r: r**4 / cos(r), 0.8),
        "atan": find_even(lambda t: (atan(t) - t) / t**3, lambda t: t**2, 0.4143),
        "erfc_head": [
            part
            for value in erfc_table[:2]
            for part in (round_to(value, precision), value - round_to(value, precision))
        ],
        "erfc_tail": erfc_table[2:],
    }
    if is_f64:
        return tables
    tables["erf_near"] = find_even(
        lambda x: erf(x) / x - 1, lambda x: x / erf(x), 0.875, tolerance=0.1
    )
    tables["erf_far"] = find(
        lambda u: log(erfc(u + 0.875) * 32 / 7),
        lambda u: erfc(u + 0.875) + mpf(2) ** -precision,
        0,
        4 - 0.875,
    )
    return tables | find_fast_tables()


def compute_erf_table():
    """For r = 0, 1/64, ..., 6: erf(r) as a double-word number, erf'(r), and H_6(r) / 7!."""
    values = []
    for row in range(6 * 64 + 1):
        r = mpf(row) / 64
        high = round_to(erf(r), 53)
        low, c6 = round_to(erf(r) - high, 24), round_to(mp.hermite(6, r) / 5040, 24)
        values += [high, low, 2 / sqrt(pi) * exp(-r * r), c6]
    return values


def print_array(name, values):
    print(f"static const double {name}[] = {{")
    texts = [float(value).hex().replace("0000000p", "p") for value in values]
    for first in range(0, len(texts), 4):
        print("  " + " ".join(f"{text}," for text in texts[first : first + 4]))
    print("};")


def main():
    print("// Generated by tests/generator/coefficients.py.\n#pragma once\n\n// clang-format off")
    if sys.argv[1:] == ["erf"]:
        print_array("erf_table", compute_erf_table())
    else:
        for suffix, precision in PRECISIONS.items():
            for name, coefficients in find_tables(precision).items():
                print_array(f"{name}_{suffix}", coefficients)
    print("// clang-format on")


if __name__ == "__main__":
    main()
