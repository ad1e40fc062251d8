#!/usr/bin/python3
"""grids.py [FIRST END]: seeded sweeps, stencils, pivots and pixels keep their results at -O3."""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
sys.dont_write_bytecode = True
import loops

STRATEGIES = ["along a wavefront", "is a stencil", "saves its pivots"]


def make_nest(ranges, statements, depth=1):
    lines = [f"{'    ' * (depth + n)}for {r}:" for n, r in enumerate(ranges)]
    return "\n".join(lines + ["    " * (depth + len(ranges)) + s for s in statements]) + "\n"


def make_mixed_expression(element, terms):
    """Keeps the values bounded, and lets each term and their order show in the result."""
    return (
        f"({' + '.join(terms)}) * {0.9 / len(terms):.3f}"
        if element[0] == "f"
        else " - ".join(terms)
    )


def generate_access(rng, array, point, reach):
    steps = [rng.randint(-reach, reach) for _ in point]
    return f"{array}[{', '.join(f'{x} + {2 + step}' for x, step in zip(point, steps))}]"


def make_sweep(rng, element):
    point = [rng.choice([x, x, f"{size} - 1 - {x}"]) for x, size in ("iM", "jN")]
    left = f"A[{point[0]} + 2, {point[1]} + {1 if point[1] == 'j' else 3}]"
    above = f"A[{point[0]} + {1 if point[0] == 'i' else 3}, {point[1]} + 2]"
    others = [generate_access(rng, rng.choice("AAB"), point, 2) for _ in range(rng.randint(0, 3))]
    others += ["A[0, j]"] * (rng.random() < 0.2)
    body = [
        f"{generate_access(rng, 'A', point, 0)} = {make_mixed_expression(element, [left, above, 'R[j]', *others])}"
    ]
    if rng.random() < 0.3:
        terms = [generate_access(rng, array, point, 1) for array in "AB"]
        body.append(
            f"{generate_access(rng, 'B', point, 0)} = {make_mixed_expression(element, terms)}"
        )
    columns = rng.choice(["range(N)", "range(N)", "range(i, N)"])
    return make_nest(
        ["t in range(T)"] * rng.randint(0, 1) + ["i in range(M)", f"j in {columns}"], body
    )


def make_stencil(rng, element):
    text = make_nest(["t in range(T)"], [])
    for source, target in ("AB", "BA"):
        terms = [
            generate_access(rng, source, "ij", rng.randint(1, 2)) for _ in range(rng.randint(2, 5))
        ]
        update = (
            f"{generate_access(rng, target, 'ij', 0)} = {make_mixed_expression(element, terms)}"
        )
        text += make_nest([f"i in range({rng.randint(0, 1)}, M)", "j in range(N)"], [update], 2)
    return text


def make_pivots(rng, element):
    left, right = rng.choice(
        [("A[i, k]", "A[k, j]")] * 2 + [("B[i, k]", "A[k, j]"), ("A[i, k]", "B[k, j]")]
    )
    rows = [f"{x} in range({rng.choice(['0', '0', '3', 'k'])}, M)" for x in rng.sample("ij", 2)]
    return make_nest(
        ["k in range(M)", *rows],
        [f"A[i, j] = {make_mixed_expression(element, ['A[i, j]', left, right])}"],
    )


def make_pixels(rng, element, count):
    """P has channels in its last dimension, and the rows of A and B hold them interleaved."""

    def channel(array, c):
        return f"P[i, j, {c}]" if array == "P" else f"{array}[i, {count} * j + {c}]"

    target, source = rng.sample("ABP", 2)
    terms = [channel(rng.choice([source, source, target]), rng.randrange(count)) for _ in range(2)]
    ranges, channels = ["i in range(M)", "j in range(Q)"], rng.sample(range(count), count)
    if rng.random() < 0.5:
        ranges, channels = [*ranges, f"c in range({count})"], ["c"]
    body = [
        f"{channel(target, c)} = {make_mixed_expression(element, [channel(source, c), *terms])}"
        for c in channels[: rng.choice([count, count, 1])]
    ]
    return make_nest(ranges, body)


FAMILIES = (make_sweep, make_stencil, make_pivots, make_pixels)


def check_program(seed):
    """The strategies that -O3 chose."""
    rng = random.Random(seed)
    family, element = FAMILIES[seed % len(FAMILIES)], rng.choice(["f64", "f32", "i32", "i8"])
    count = rng.randint(2, 4)
    rows = rng.randint(130, 170) if family is make_pivots else rng.randint(33, 150)
    columns = rows if family is make_pivots else rng.randint(33, 400)
    source = (
        f"@sizes(T={rng.randint(4, 40)}, M={rows}, N={columns}, Q={columns // 4})\n"
        f"def kernel(A: {element}[M + 4, N + 4], B: {element}[M + 4, N + 4], R: {element}[N], "
        f"P: {element}[M, Q, {count}]):\n"
        + (make_pixels(rng, element, count) if family is make_pixels else family(rng, element))
    )
    is_dynamic = rng.random() < 0.3
    options = (
        f"--weft-optimize=cores={rng.choice([1, 2, 3])} vector-bytes={rng.choice([16, 32, 64])} "
        f"l2-bytes={rng.choice([16384, 1 << 20])}"
    )
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "k.loops").write_text(source)
        (kernel,) = loops.read_kernels(Path(directory, "k.loops"), 1)
        Path(directory, "k.mlir").write_text(loops.to_mlir(kernel, is_dynamic))
        sizes = [str(size) for size in kernel.sizes.values() if is_dynamic]
        flags = ["--jit", "--inputs", "1", "--no-overlap", "--no-cache", "--remarks"]
        command = ["weft", "diff", f"{directory}/k.mlir", options, *sizes, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"seed {seed}, {options}\n{source}{done.stdout}{done.stderr}"
    return [strategy for strategy in STRATEGIES if strategy in done.stderr]


seeds = range(*map(int, sys.argv[1:])) if sys.argv[1:] else range(12)
chosen = Counter(strategy for seed in seeds for strategy in check_program(seed))
print(dict(chosen))
assert len(chosen) == len(STRATEGIES)
