#!/usr/bin/env python3
"""The loop passes keep the results of random nests. Takes a number of seeds, and the first one."""

import random
import subprocess
import sys
from collections import Counter

PIPELINES = [
    "affine-loop-fusion",
    "affine-loop-fusion{maximal},affine-scalrep",
    "affine-loop-tile{tile-size=2}",
    "affine-loop-tile{tile-sizes=3,2 separate}",
    "affine-loop-stripmine{size=3 separate},affine-loop-fusion",
    "affine-loop-skew,affine-loop-interchange",
    "affine-loop-distribute,affine-loop-interchange",
    "affine-loop-shift",
    "affine-scalrep",
    "affine-loop-invariant-code-motion",
]
TYPE = "memref<16x16xi32>"
ARRAYS = ["%a", "%b", "%c", "%t", "%u"]
FUNCTIONS_PER_SEED = 3


class Function:
    """Nests over three arguments and two temporaries. Counters stay in 0..5, so indices fit."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.count = 0
        self.written = "%t"

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def subscript(self, counters: list[str], dim: int) -> str:
        usual, other = counters[min(dim, len(counters) - 1)], self.rng.choice(counters)
        rare = [other, f"{usual} + 1", f"5 - {usual}", f"{usual} * 2", f"{usual} floordiv 2", "1"]
        return self.rng.choice([usual] * 12 + rare + [f"{usual} + {other}"])

    def element(self, array: str, counters: list[str]) -> str:
        return f"{array}[{self.subscript(counters, 0)}, {self.subscript(counters, 1)}]"

    def statement(self, counters: list[str]) -> str:
        x, y, product, total = (self.name() for _ in range(4))
        first = self.element(self.rng.choice([self.written, *ARRAYS[:2]]), counters)
        second = self.element(self.rng.choice([self.written, *ARRAYS]), counters)
        self.written = self.rng.choice(ARRAYS + ARRAYS[2:])
        shift = self.rng.choice(["", "", "{weft.shift = 1}"])
        return f"""{x} = affine.load {first} : {TYPE}
          {y} = affine.load {second} : {TYPE}
          {product} = arith.muli {x}, %k : i32
          {total} = arith.addi {product}, {y} : i32
          affine.store {total}, {self.element(self.written, counters)} {shift} : {TYPE}\n"""

    def loop(self, counters: list[str], depth: int) -> str:
        outer = f"affine_map<(d) -> (d)>({counters[-1] if counters else '%n'})"
        rare = ["1 to 5", "0 to 3", "1 to 6 step 2", "0 to %n", f"0 to {outer}", f"{outer} to 6"]
        bounds = self.rng.choice(["0 to 6"] * 14 + rare + ["2 to 2"])
        counters = [*counters, self.name()]
        body = "".join(self.item(counters, depth - 1) for _ in range(self.rng.choice([1, 1, 1, 2])))
        return f"affine.for {counters[-1]} = {bounds} {{\n{body}}}\n"

    def item(self, counters: list[str], depth: int) -> str:
        if depth and self.rng.random() < 0.9:
            return self.loop(counters, depth)
        if self.rng.random() < 0.05:
            condition = f"affine_set<(d) : (d - 2 >= 0)>({counters[-1]})"
            return f"affine.if {condition} {{\n{self.statement(counters)}}}\n"
        return self.statement(counters)

    def text(self, name: str) -> str:
        depth = self.rng.choice([1, 2, 2, 2, 3])
        nests = "".join(self.loop([], depth) for _ in range(self.rng.randint(2, 4)))
        fill = f"affine.for %i = 0 to 16 {{ affine.for %j = 0 to 16 {{\n%x = affine.load %b[%i, %j] : {TYPE}"
        return f"""func.func @{name}(%a: {TYPE}, %b: {TYPE}, %c: {TYPE}, %k: i32, %any: index) {{
          %size = affine.apply affine_map<()[s] -> (s mod 4 + 3)>()[%any]
          %n = arith.maxsi %size, %size : index
          %t = memref.alloc() : {TYPE}
          %u = memref.alloca() : {TYPE}
          memref.copy %a, %u : {TYPE} to {TYPE}
          {fill}
          affine.store %x, %t[%i, %j] : {TYPE} }} }}
          {nests}memref.dealloc %t : {TYPE}
          return\n}}\n"""


def weft(text: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["weft", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def main(count: int = 1, first: int = 0) -> int:
    totals: Counter[str] = Counter()
    for seed in range(first, first + count):
        rng = random.Random(seed)
        text = "".join(Function(rng).text(f"f{n}") for n in range(FUNCTIONS_PER_SEED))
        for pipeline in PIPELINES:
            flag = f"--pass-pipeline={pipeline}"
            done = weft(text, "diff", "-", "--inputs=3", flag)
            if done.returncode:
                print(f"{text}// seed {seed}, {pipeline}: {done.stdout}{done.stderr}")
                return 1
            for line in weft(text, "opt", flag, "--mlir-pass-statistics").stderr.splitlines():
                number, _, what = line.strip().partition("  ")
                totals[what] += int(number) if number.isdigit() else 0
    print(dict(+totals))
    return not totals["nests fused"]


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
