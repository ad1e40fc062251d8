#!/usr/bin/env python3
"""Seeded integer arithmetic, digits and views keep their results when raised, folded or lowered."""

import subprocess
import sys
from math import prod
from random import Random

BINARY = ["addi", "addi", "subi", "muli", "minsi", "maxsi"]
BY_CONSTANT = [
    "muli",
    "divsi",
    "divui",
    "remsi",
    "remui",
    "floordivsi",
    "ceildivsi",
    "ceildivui",
    "andi",
]
SHIFTS = ["shli", "shrsi", "shrui"]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
PIPELINES = [
    ["--affine-raise-from-memref"],
    ["--affine-raise-from-memref", "--fold-memref-alias-ops", "--affine-simplify-structures"],
    ["--fold-memref-alias-ops", "--canonicalize"],
    ["--canonicalize", "--affine-raise-from-memref", "--canonicalize", "--lower-affine"],
]


class Body:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.lines: list[str] = []

    def value(self, text: str, count: int = 1) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}:{count} = {text}")
        return name

    def constant(self, n: int, kind: str = "index") -> str:
        return self.value(f"arith.constant {n} : {kind}")

    def integer(self, kind: str, depth: int) -> str:
        rng = self.rng
        if depth == 0:
            leaf = rng.choice(["%i", "%i", "%j", "%n", self.constant(rng.randint(-9, 9))])
            return (
                leaf
                if kind == "index"
                else self.value(f"arith.index_cast {leaf} : index to {kind}")
            )
        left = self.integer(kind, depth - 1)
        op = rng.choice(BINARY + BY_CONSTANT + SHIFTS)
        if op in BINARY and rng.random() < 0.7:
            right = self.integer(kind, rng.randrange(depth))
        else:
            right = self.constant(
                rng.randint(0, 3) if op in SHIFTS else rng.choice([1, 3, 4, 7, 50]), kind
            )
        return self.value(f"arith.{op} {left}, {right} : {kind}")

    def digits(self) -> str:
        rng = self.rng
        basis = [rng.randint(1, 4) for _ in range(rng.randint(1, 3))]
        count = len(basis) + 1
        split = self.value(
            f"affine.delinearize_index {self.integer('index', 1)} into ({str(basis)[1:-1]}) : "
            + ", ".join(["index"] * count),
            count,
        )
        first = rng.randrange(count - 1)
        taken = range(first, rng.randint(first + 2, count))
        sizes = [basis[k - 1] + (rng.random() < 0.2) for k in taken[1:]]
        listed = ", ".join(f"{split}#{k}" for k in taken)
        return self.value(f"affine.linearize_index [{listed}] by ({str(sizes)[1:-1]}) : index")

    def index(self, size: int) -> str:
        kind = self.rng.choice(["index", "index", "i8", "i32", "digits"])
        value = self.digits() if kind == "digits" else self.integer(kind, self.rng.randint(0, 3))
        if kind in ("i8", "i32"):
            cast = self.rng.choice(["index_cast", "index_castui"])
            value = self.value(f"arith.{cast} {value} : {kind} to index")
        return self.value(f"affine.apply affine_map<(d) -> (d mod {size})>({value})")

    def condition(self, depth: int) -> str:
        if depth and self.rng.random() < 0.4:
            op = self.rng.choice(["andi", "ori"])
            return self.value(
                f"arith.{op} {self.condition(depth - 1)}, {self.condition(depth - 1)} : i1"
            )
        kind = self.rng.choice(["index", "i8"])
        sides = f"{self.integer(kind, 1)}, {self.integer(kind, 0)}"
        return self.value(f"arith.cmpi {self.rng.choice(PREDICATES)}, {sides} : {kind}")

    def store(self) -> None:
        """Stores through a chain of reshapes, and maybe a subview."""
        memref, shape = "%m", [48]
        for _ in range(self.rng.randint(0, 3)):
            dim = self.rng.randrange(len(shape))
            factor = self.rng.choice([f for f in (1, 2, 3, 4) if shape[dim] % f == 0])
            expands = dim == len(shape) - 1 or self.rng.random() < 0.5
            parts = [factor, shape[dim] // factor] if expands else [prod(shape[dim : dim + 2])]
            made = shape[:dim] + parts + shape[dim + (1 if expands else 2) :]
            rank = max(len(made), len(shape))
            groups = [[k, k + 1] if k == dim else [k] for k in range(rank) if k != dim + 1]
            op = (
                f"expand_shape {memref} {groups} output_shape {made}"
                if expands
                else f"collapse_shape {memref} {groups}"
            )
            memref, shape = (
                self.value(f"memref.{op} : {memref_type(shape)} into {memref_type(made)}"),
                made,
            )
        kind = memref_type(shape)
        if self.rng.random() < 0.5:
            offsets = [self.rng.randrange(size) for size in shape]
            steps = [2 * prod(shape[k + 1 :]) for k in range(len(shape))]
            shape = [(size - offset + 1) // 2 for size, offset in zip(shape, offsets, strict=True)]
            view = memref_type(shape, f", strided<{steps}, offset: ?>")
            starts = ", ".join(map(self.constant, offsets))
            memref = self.value(
                f"memref.subview {memref}[{starts}] {shape} {[2] * len(shape)} : {kind} to {view}"
            )
            kind = view
        indices = ", ".join(map(self.index, shape))
        old = self.value(f"memref.load {memref}[{indices}] : {kind}")
        new = self.value(f"arith.subi {self.integer('index', 0)}, {old} : index")
        self.lines.append(f"memref.store {new}, {memref}[{indices}] : {kind}")


def memref_type(shape: list[int], layout: str = "") -> str:
    return f"memref<{''.join(f'{size}x' for size in shape)}index{layout}>"


def function(seed: int) -> str:
    body = Body(Random(seed))
    for counter in ("%i", "%j"):
        first, end, step = (
            body.constant(body.rng.choice(c)) for c in ([-5, 0, 0, 2], [7], [1, 1, 3])
        )
        body.lines.append(f"scf.for {counter} = {first} to {end} step {step} {{")
    body.lines.append(f"scf.if {body.condition(2)} {{")
    body.store()
    body.lines.append("} else {")
    body.store()
    return (
        f"func.func @f{seed}(%m: memref<48xindex>, %n: index) {{\n"
        + "\n".join(body.lines)
        + "\n}}}\nreturn\n}\n"
    )


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 40
    for first in range(0, count, 40):
        source = "".join(map(function, range(first, first + 40)))
        for pipeline in PIPELINES:
            subprocess.run(["weft", "diff", "-", *pipeline], input=source, text=True, check=True)


main()
