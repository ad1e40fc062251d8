#!/usr/bin/python3
"""Compares random variants of the benchmark kernels before and after -O3's loop optimizer.

The variants keep enough of their shape to reach its contractions, blocks, stencils and pipelines,
and break enough to need each of their legality checks. Small caches make small sizes count as large.
"""

import argparse
import ast
import copy
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1] / "bench"
sys.path.insert(0, str(BENCH))
sys.dont_write_bytecode = True
import loops

MAX_ITERATIONS = 2e7
STRATEGIES = {
    "threads": "is parallelized",
    "contraction": "is a contraction",
    "blocked reduction": "blocked reduction: in tiles",
    "block wavefront": "wavefront of \\d",
    "column tiles": "has temporal tiles",
    "stencil": "is a stencil",
    "wavefront vectorization": "along a wavefront",
    "outer vectorization": "outer loop vectorized",
    "vector reduction": "vectorized reduction",
    "split": "split around",
    "tiles": "keeps intermediate values in cache",
    "overlapped tiling": "overlapped tiling",
    "stream": "read from memory once",
    "gave up": "exceeds a limit",
}


def parse_expression(text):
    return ast.parse(text, mode="eval").body


def pad_kernel(size):
    """Room for shifted subscripts. A fixed size, such as a pixel's channels, stays as it is."""
    return size if isinstance(size, ast.Constant) else parse_expression(f"{ast.unparse(size)} + 5")


def list_mutation_sites(block, counters=()):
    """Each statement with its block and the counters of the loops around it."""
    for statement in block:
        yield statement, block, counters
        if isinstance(statement, ast.For):
            yield from list_mutation_sites(statement.body, (*counters, statement.target.id))


def mutate_loop(rng, loop, counters):
    low, high = map(ast.unparse, loops.bounds(loop))
    outer = rng.choice(counters) if counters else "2"
    choices = [(outer, high), (f"{outer} + 1", high), (low, outer), (low, f"{outer} + 1")]
    choices += [(f"{low} + 1", high), (low, f"{high} - 1")]
    loop.iter.args = list(map(parse_expression, rng.choice(choices)))
    inner = loop.body[0]
    if rng.random() < 0.3 and len(loop.body) == 1 and isinstance(inner, ast.For):
        named = {n.id for n in ast.walk(inner.iter) if isinstance(n, ast.Name)}
        if loop.target.id not in named:
            loop.target, inner.target = inner.target, loop.target


def mutate_access(rng, kernel, statement, counters):
    accesses = [n for n in ast.walk(statement) if isinstance(n, ast.Subscript)]
    if not accesses or not counters:
        return
    access = rng.choice(accesses)
    subscripts = list(loops.subscripts(access))
    own = kernel.variable(access.value.id)
    n, kind = rng.randrange(len(subscripts)), rng.randrange(5)
    if kind == 0:
        subscripts[n] = parse_expression(f"{ast.unparse(subscripts[n])} + {rng.choice([1, 2])}")
    elif kind == 1:
        subscripts[n] = parse_expression(rng.choice([*counters, "1"]))
    elif kind == 2:
        rng.shuffle(subscripts)
    else:
        alike = [v for v in kernel.params + kernel.temporaries if v.element == own.element]
        access.value = ast.Name(rng.choice([v for v in alike if len(v.dims) == len(own.dims)]).name)
    access.slice = ast.Tuple(subscripts) if len(subscripts) > 1 else subscripts[0]


def mutate_kernel(rng, kernel):
    statement, block, counters = rng.choice(list(list_mutation_sites(kernel.body)))
    if rng.random() < 0.15:
        block.remove(statement)
        block.insert(rng.randint(0, len(block)), statement)
    elif isinstance(statement, ast.For):
        mutate_loop(rng, statement, counters)
    else:
        mutate_access(rng, kernel, statement, counters)


def uses_only_ring_ops(kernel):
    text = "\n".join(map(ast.unparse, kernel.body))
    return not re.search(r"/|sqrt|exp|\d\.\d|[=(] ?-|i32", text)


def make_variant(seed, kernels):
    rng = random.Random(seed)
    kernel = copy.deepcopy(rng.choice(kernels))
    depth = max(len(counters) for _, _, counters in list_mutation_sites(kernel.body))
    # Those with temporaries may have to be interpreted.
    iterations = MAX_ITERATIONS / (20 if kernel.temporaries else 1)
    largest = min(int(iterations ** (1 / max(depth, 2))), 700)
    size = rng.randint(largest // 4 + 4, largest + 1)
    kernel.sizes = {n: 9 if n == "STEPS" else size - rng.choice([0, 0, 1, 3]) for n in kernel.sizes}
    # Integers keep every difference, where floats may overflow.
    as_integers = uses_only_ring_ops(kernel) and rng.random() < 0.6
    for variable in kernel.params + kernel.temporaries:
        variable.dims = list(map(pad_kernel, variable.dims))
        variable.element = "i32" if as_integers else variable.element
    # A temporary may now be read before it is written.
    for temporary in kernel.temporaries:
        counters = [f"z{n}" for n in range(len(temporary.dims))]
        fill = f"{temporary.name}{f'[{chr(44).join(counters)}]' if counters else ''} = 1"
        for counter, dim in reversed(list(zip(counters, temporary.dims))):
            fill = f"for {counter} in range({ast.unparse(dim)}):\n " + fill.replace("\n", "\n ")
        if rng.random() < 0.3:
            kernel.body.insert(0, ast.parse(fill).body[0])
    plain = loops.to_mlir(kernel)
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        mutate_kernel(rng, kernel)
    is_dynamic = rng.random() < 0.3
    text = loops.to_mlir(kernel, is_dynamic)
    arguments = list(map(str, kernel.sizes.values())) if is_dynamic else []
    options = f"l2-bytes={rng.choice([8, 32, 512]) << 10} cores={rng.choice([1, 2, 3])}"
    options += f" vector-bytes={rng.choice([16, 32, 32, 64])}"
    flags = [f"--weft-optimize={options}", "--size", str(2 * size + 8), *arguments]
    may_read_garbage = kernel.temporaries and plain != loops.to_mlir(kernel)
    return text, flags, "--interpret" if may_read_garbage else "--jit"


def check_variant(seed, kernels, args):
    """The outcome, and the strategies that were used."""
    text, flags, engine = make_variant(seed, kernels)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"mutant-{seed}.mlir")
        path.write_text(text)
        flags += ["--inputs", "1", "--no-overlap", "--no-cache", "--remarks", engine]
        command = [args.weft, "diff", str(path), *flags, "-o", f"{directory}/reproducer"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2 and "nothing could be compared" in done.stdout + done.stderr:
        return "undefined", []
    if done.returncode:
        args.failures.mkdir(parents=True, exist_ok=True)
        saved = args.failures / path.name
        saved.write_text(text)
        print(f"exit {done.returncode}:", args.weft, "diff", saved, *map(repr, flags), flush=True)
        return "failed", []
    return "same", [name for name, sign in STRATEGIES.items() if re.search(sign, done.stderr)]


def main():
    os.environ["WEFT_VERIFY_SCHEDULES"] = "1"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--failures", type=Path, default=Path("build/failures"))
    args = parser.parse_args()
    kernels = [k for path in sorted(BENCH.glob("*.loops")) for k in loops.read_kernels(path)]
    outcomes, used = Counter(), Counter()
    with ThreadPoolExecutor(args.jobs) as pool:
        seeds = range(args.seed, args.seed + args.count)
        for outcome, strategies in pool.map(lambda seed: check_variant(seed, kernels, args), seeds):
            outcomes[outcome] += 1
            used.update(strategies)
    print(", ".join(f"{name} {used[name]}" for name in STRATEGIES))
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    sys.exit(bool(outcomes["failed"]) or not outcomes["same"])


if __name__ == "__main__":
    main()
