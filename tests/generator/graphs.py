#!/usr/bin/python3
"""Checks --compile-tensor-graphs on seeded random graphs of linalg and tensor ops.

The interpreter runs each graph before and after the pass, and so also finds accesses that are out
of bounds or read undefined memory. With --compiled, the result of the pass runs as machine code.
"""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import programs

SIZES = [1, 1, 2, 3, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 33, 70]
MAX_ELEMENTS, MAX_ITERATIONS = 2500, 30000
PROGRAMS_PER_MODULE = 20
# Stands for a dynamic leading size of `multiple` times the batch size, as -multiple.
BATCH = -1


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        sizes = "".join(f"{'?' if size < 0 else size}x" for size in self.shape)
        return f"tensor<{sizes}{self.element}>"

    @property
    def is_batched(self):
        return bool(self.shape) and self.shape[0] < 0


def count_elements(shape):
    return math.prod(-4 * size if size < 0 else size for size in shape)


def format_operands(tensors):
    return f"{', '.join(x.name for x in tensors)} : {', '.join(x.type for x in tensors)}"


class GraphWriter:
    """Each `apply_` method returns a new tensor, or None if it does not suit `x`."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.lines, self.parameters, self.tensors = [], [], []
        self.element = self.random.choice(["f32"] * 5 + ["f64", "f16", "i32", "i8"])
        self.suffix = self.element[0]
        self.input = None

    def emit(self, shape, text):
        result = Tensor(f"%t{len(self.lines)}", tuple(shape), self.element)
        self.lines.append(f"{result.name} = {text.replace('$type', result.type)}")
        return result

    def emit_index(self, text):
        self.lines.append(f"%i{len(self.lines)} = {text}")
        return f"%i{len(self.lines) - 1}"

    def draw_size(self):
        return self.random.choice(SIZES)

    def draw_literal(self):
        return str(self.random.randint(-9, 9) / (7 if self.suffix == "f" else 1)).removesuffix(
            ".0" if self.suffix == "i" else " "
        )

    def emit_scalar(self):
        return self.emit_index(f"arith.constant {self.draw_literal()} : {self.element}")

    def emit_batch_size(self, multiple):
        zero = self.emit_index("arith.constant 0 : index")
        source = self.random.choice([x for x in self.tensors if x.shape[:1] == (BATCH,)])
        size = self.emit_index(f"tensor.dim {source.name}, {zero} : {source.type}")
        if multiple == 1:
            return size
        factor = self.emit_index(f"arith.constant {multiple} : index")
        return self.emit_index(f"arith.muli {size}, {factor} : index")

    def emit_empty(self, shape):
        size = self.emit_batch_size(-shape[0]) if shape and shape[0] < 0 else ""
        return self.emit(shape, f"tensor.empty({size}) : $type")

    def emit_fill(self, shape):
        scalar = "%scalar" if self.random.random() < 0.2 else self.emit_scalar()
        empty = self.emit_empty(shape)
        return self.emit(
            shape, f"linalg.fill ins({scalar} : {self.element}) outs({empty.name} : $type) -> $type"
        )

    def add_parameter(self, shape):
        self.parameters.append(Tensor(f"%p{len(self.parameters)}", tuple(shape), self.element))
        return self.parameters[-1]

    def find_operand(self, shape):
        """An earlier tensor, a constant, a function of one, or a parameter."""
        shape, choice = tuple(shape), self.random.random()
        if (earlier := [x for x in self.tensors if x.shape == shape]) and choice < 0.7:
            return self.random.choice(earlier)
        if shape and shape[0] < 0:
            return self.emit_fill(shape)
        if choice > 0.85:
            return self.add_parameter(shape)

        def format_elements(sizes):
            if not sizes:
                return self.draw_literal()
            return f"[{', '.join(format_elements(sizes[1:]) for _ in range(sizes[0]))}]"

        constant = self.emit(shape, f"arith.constant dense<{format_elements(shape)}> : $type")
        if choice < 0.15:
            return self.emit(
                shape, f"arith.mul{self.suffix} {constant.name}, {constant.name} : $type"
            )
        return constant

    def emit_generic(self, sizes, operands, result, body):
        """`operands` are (tensor, subscripts), and `result` lists its loops. `body` defines %r from
        %a0, %a1 and %acc."""
        shape = [sizes[loop] for loop in result]
        reduces = len(result) < len(sizes)
        if reduces or "%acc" in body:
            init = self.random.choice([self.emit_fill, self.find_operand])(shape)
        else:
            init = self.emit_empty(shape)
        loops = ", ".join(f"d{loop}" for loop in range(len(sizes)))
        maps = ", ".join(
            f"affine_map<({loops}) -> ({', '.join(s if isinstance(s, str) else f'd{s}' for s in subscripts)})>"
            for _, subscripts in [*operands, (init, result)]
        )
        kinds = ", ".join(
            '"parallel"' if loop in result else '"reduction"' for loop in range(len(sizes))
        )
        inputs = f"ins({format_operands([x for x, _ in operands])})" if operands else ""
        arguments = "".join(f"%a{i}: $T, " for i in range(len(operands)))
        text = (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {inputs} "
            f"outs({init.name} : $type) {{\n^bb0({arguments}%acc: $T):\n{body}\n"
            "linalg.yield %r : $T\n} -> $type"
        )
        return self.emit(shape, text.replace("$T", self.element).replace("$s", self.suffix))

    def permute(self, loops, sizes):
        """A batch loop stays first."""
        fixed = int(bool(loops) and sizes[loops[0]] < 0)
        rest = loops[fixed:]
        return (
            loops[:fixed] + self.random.sample(rest, len(rest))
            if self.random.random() < 0.5
            else loops
        )

    def draw_combiner(self):
        return self.random.choice(
            ["addf", "addf", "mulf", "subf", "maximumf", "minnumf"]
            if self.suffix == "f"
            else ["addi", "addi", "muli", "subi", "maxsi", "xori"]
        )

    def apply_elementwise(self, x):
        loops = list(range(len(x.shape)))
        kept = self.permute([loop for loop in loops if self.random.random() < 0.7], x.shape)
        other = self.find_operand([x.shape[loop] for loop in kept])
        limit, predicate = self.emit_scalar(), "ugt" if self.suffix == "f" else "sgt"
        body = self.random.choice(
            [f"%r = arith.{self.draw_combiner()} %a0, %a1 : $T"] * 4
            + [
                "%p = arith.mul$s %a0, %a1 : $T\n%r = arith.add$s %p, %acc : $T",
                (
                    f"%c = arith.cmp$s {predicate}, %a0, {limit} : $T\n"
                    f"%r = arith.select %c, %a0, {limit} : $T"
                ),
                "%r = math.tanh %a0 : $T" if self.suffix == "f" else "%r = math.absi %a0 : $T",
            ]
        )
        return self.emit_generic(
            x.shape, [(x, loops), (other, kept)], self.permute(loops, x.shape), body
        )

    def apply_broadcast(self, x):
        sizes, loops = [*x.shape, self.draw_size()], list(range(len(x.shape)))
        if count_elements(sizes) > MAX_ELEMENTS or len(sizes) > 5:
            return None
        cast = "arith.sitofp" if self.suffix == "f" else "arith.trunci"
        body = self.random.choice(
            [
                "%r = arith.add$s %a0, %a0 : $T",
                (
                    f"%i = linalg.index {len(loops)} : index\n%w = arith.index_cast %i : index to i64\n"
                    f"%v = {cast} %w : i64 to $T\n%r = arith.add$s %a0, %v : $T"
                ),
            ]
        )
        return self.emit_generic(
            sizes, [(x, loops)], self.permute([*loops, len(loops)], sizes), body
        )

    def apply_reduction(self, x):
        loops = list(range(len(x.shape)))
        kept = [loop for loop in loops if x.shape[loop] < 0 or self.random.random() < 0.6]
        body = f"%r = arith.{self.draw_combiner()} %acc, %a0 : $T"
        return self.emit_generic(x.shape, [(x, loops)], self.permute(kept, x.shape), body)

    def apply_contraction(self, x):
        """Each dimension of `x` is a row, a batch, a reduction or a sliding window."""
        sizes, subscripts, result, weight = [], [], [], []
        for size in x.shape:
            loop = len(sizes)
            role = self.random.choice(["row", "batch", "sum", "sum", "window", "window"])
            window, stride, dilation = (
                self.random.choice([1, 2, 3, 3]),
                *self.random.choices([1, 1, 2], k=2),
            )
            if role == "window" and size > (window - 1) * dilation:
                sizes += [(size - (window - 1) * dilation - 1) // stride + 1, window]
                subscripts.append(f"d{loop} * {stride} + d{loop + 1} * {dilation}")
                result.append(loop)
                weight.append(loop + 1)
                continue
            sizes.append(size)
            subscripts.append(loop)
            result += [loop] * (role != "sum" or size < 0)
            weight += [loop] * (role != "row" and size > 0)
        if self.random.random() < 0.7:
            result.append(len(sizes))
            weight.append(len(sizes))
            sizes.append(self.draw_size())
        if (
            count_elements(sizes) > MAX_ITERATIONS
            or len(result) > 5
            or max(count_elements([sizes[loop] for loop in loops]) for loops in (result, weight))
            > MAX_ELEMENTS
        ):
            return None
        weight = self.permute(weight, sizes)
        operands = [(x, subscripts), (self.find_operand([sizes[loop] for loop in weight]), weight)]
        body = self.random.choice(
            ["%p = arith.mul$s %a0, %a1 : $T\n%r = arith.add$s %acc, %p : $T"] * 4
            + [f"%r = arith.{self.draw_combiner()} %acc, %a0 : $T"]
        )
        if self.element == "i32" and self.random.random() < 0.6:
            body = "".join(
                f"%n{i} = arith.trunci %a{i} : i32 to {narrow}\n"
                f"%e{i} = arith.ext{self.random.choice('su')}i %n{i} : {narrow} to i32\n"
                for i, narrow in enumerate(self.random.choices(["i8", "i8", "i16"], k=2))
            )
            body += "%p = arith.muli %e0, %e1 : i32\n%r = arith.addi %acc, %p : i32"
        return self.emit_generic(sizes, operands, self.permute(result, sizes), body)

    def apply_gather(self, x):
        if not x.shape or x.is_batched or count_elements(x.shape) * 2 > MAX_ELEMENTS:
            return None
        axis, loops = self.random.randrange(len(x.shape)), list(range(len(x.shape)))
        body = "".join(f"%x{loop} = linalg.index {loop} : index\n" for loop in loops)
        indices = ", ".join("%half" if loop == axis else f"%x{loop}" for loop in loops)
        body += (
            f"%two = arith.constant 2 : index\n%half = arith.divui %x{axis}, %two : index\n"
            f"%r = tensor.extract {x.name}[{indices}] : {x.type}"
        )
        sizes = [size * (2 if loop == axis else 1) for loop, size in enumerate(x.shape)]
        return self.emit_generic(sizes, [], loops, body)

    def apply_slice(self, x):
        offsets, sizes, strides, shape = [], [], [], []
        for size in x.shape:
            is_whole = size < 0 or self.random.random() < 0.5
            offsets.append(0 if is_whole else self.random.randrange(size))
            strides.append(1 if is_whole else self.random.choice([1, 1, 2]))
            shape.append(
                size
                if is_whole
                else self.random.randint(1, (size - offsets[-1] - 1) // strides[-1] + 1)
            )
            sizes.append(self.emit_batch_size(-size) if size < 0 else str(shape[-1]))
        if self.random.random() < 0.5:
            shape = [size for size in shape if size != 1]
        return self.emit(
            shape,
            f"tensor.extract_slice {x.name}{offsets} [{', '.join(sizes)}] {strides} : {x.type} to $type",
        )

    def apply_pad(self, x):
        low, high = (
            [self.random.choice([0, 0, 1, 2]) * (size > 0) for size in x.shape] for _ in range(2)
        )
        high = self.random.choice([low, high])
        shape = list(map(sum, zip(x.shape, low, high)))
        if not shape or count_elements(shape) > MAX_ELEMENTS:
            return None
        indices = ", ".join(f"%x{axis}: index" for axis in range(len(shape)))
        return self.emit(
            shape,
            f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({indices}):\n"
            f"tensor.yield {self.emit_scalar()} : {self.element}\n}} : {x.type} to $type",
        )

    def apply_concatenation(self, x):
        if len(x.shape) <= x.is_batched or count_elements(x.shape) * 3 > MAX_ELEMENTS:
            return None
        axis = self.random.randrange(x.is_batched, len(x.shape))
        parts = [x, *(self.find_operand(x.shape) for _ in range(self.random.randint(1, 2)))]
        self.random.shuffle(parts)
        shape = [size * (len(parts) if i == axis else 1) for i, size in enumerate(x.shape)]
        return self.emit(
            shape,
            f"tensor.concat dim({axis}) {', '.join(part.name for part in parts)} : "
            f"({', '.join(part.type for part in parts)}) -> $type",
        )

    def apply_reshape(self, x):
        if not x.shape:
            return None
        axis, rank = self.random.randrange(len(x.shape)), len(x.shape)
        size, collapses = x.shape[axis], axis + 1 < rank and self.random.random() < 0.6
        groups = [[i] for i in range(axis)] + [[axis, axis + 1]]
        groups += [[i] for i in range(axis + 2, rank + (not collapses))]
        if collapses:
            shape = [*x.shape[:axis], size * x.shape[axis + 1], *x.shape[axis + 2 :]]
            return self.emit(
                shape, f"tensor.collapse_shape {x.name} {groups} : {x.type} into $type"
            )
        factor = self.random.choice([n for n in range(1, abs(size) + 1) if size % n == 0])
        shape = [*x.shape[:axis], size // factor, factor, *x.shape[axis + 1 :]]
        sizes = ", ".join(self.emit_batch_size(-n) if n < 0 else str(n) for n in shape)
        return self.emit(
            shape,
            f"tensor.expand_shape {x.name} {groups} output_shape [{sizes}] : {x.type} into $type",
        )

    def apply_insertion(self, x):
        """No graph takes this op."""
        zeros = ", ".join([self.emit_index("arith.constant 0 : index")] * len(x.shape))
        return self.emit(x.shape, f"tensor.insert %scalar into {x.name}[{zeros}] : $type")

    def write_function(self, name):
        shape = [BATCH] * (self.random.random() < 0.2)
        for _ in range(self.random.randint(1, 4)):
            if count_elements([*shape, size := self.draw_size()]) <= MAX_ELEMENTS:
                shape.append(size)
        self.tensors.append(self.add_parameter(shape))
        weights = {
            self.apply_elementwise: 6, self.apply_contraction: 8, self.apply_reduction: 1,
            self.apply_broadcast: 2, self.apply_gather: 1, self.apply_slice: 1, self.apply_pad: 2,
            self.apply_concatenation: 1, self.apply_reshape: 3, self.apply_insertion: 0.3,
        }  # fmt: skip
        for apply in self.random.choices(
            list(weights), weights.values(), k=self.random.randint(2, 12)
        ):
            choice = self.random.random()
            x = self.tensors[-1] if choice < 0.8 else self.random.choice(self.tensors)
            if choice > 0.97:
                x = self.find_operand(x.shape)
            if result := apply(x):
                self.tensors.append(result)
        results = [x for x in self.tensors[1:-1] if self.random.random() < 0.15] + self.tensors[-1:]
        parameters = "".join(f"{x.name}: {x.type}, " for x in self.parameters)
        body = "\n".join(self.lines)
        return (
            f"func.func @{name}({parameters}%scalar: {self.element}) -> "
            f"({', '.join(x.type for x in results)}) {{\n{body}\nreturn {format_operands(results)}\n}}\n"
        )


def run_weft(source, *arguments):
    command = ["weft", *arguments]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=False)


def compare_interpreted(source, flags):
    """Returns a description of the difference, or None."""
    result = run_weft(source, "diff", "-", *flags, "--inputs=1", "--interpret", "--check-leaks")
    return result.stdout + result.stderr if result.returncode else None


def compare_compiled(source, flags):
    outputs = []
    for mode in (["--interpret", flags[0]], ["-O1", "--unchecked", "--no-cache", *flags]):
        with tempfile.TemporaryDirectory() as directory:
            result = run_weft(source, "run", "-", "-o", directory, *mode)
            if result.returncode:
                return result.stderr
            arrays = map(np.load, sorted(Path(directory).glob("result*.npy")))
            # The sign and payload of a NaN may differ.
            outputs.append([np.where(np.isnan(x), 1, x).tobytes() for x in arrays] or result.stdout)
    return None if outputs[0] == outputs[1] else "the results differ"


def write_module(kind, seeds):
    if kind == "graphs":
        return "".join(GraphWriter(seed).write_function(f"graph{seed}") for seed in seeds)
    return programs.write_module(
        {seed: programs.write_program(seed, ["tensors"], False) for seed in seeds}
    )


def check_module(arguments, seeds):
    """Returns whether the programs of `seeds` pass. Saves them if they do not."""
    source, random = write_module(arguments.kind, seeds), Random(seeds[0])
    cores, cache_bytes = random.choice([1, 2, 3]), random.choice([64, 256, 32768])
    flags = [
        f"--size={random.choice([1, 3, 6])}",
        f"--compile-tensor-graphs=always cores={cores} l1-bytes={cache_bytes}",
        "--plan-memory",
    ]
    difference = (compare_compiled if arguments.compiled else compare_interpreted)(source, flags)
    if difference:
        directory = Path(os.getenv("WEFT_BUILD_DIR", "build"), "failures")
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / f"{arguments.kind}{seeds[0]}.mlir"
        path.write_text(f"// {shlex.join(flags)}\n{source}")
        print(f"{path}: {difference[:300]}", flush=True)
    return not difference


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10000, help="the number of programs")
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument(
        "--kind",
        choices=["graphs", "tensors"],
        default="graphs",
        help="tensors: the programs of tensors.py, which update tensors within loops",
    )
    parser.add_argument("--compiled", action="store_true")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    step = 1 if arguments.compiled and arguments.kind == "graphs" else PROGRAMS_PER_MODULE
    modules = [seeds[first : first + step] for first in range(0, len(seeds), step)]
    with ProcessPoolExecutor(arguments.jobs) as executor:
        failure_count = list(executor.map(partial(check_module, arguments), modules)).count(False)
    print(f"{len(seeds)} programs in {len(modules)} modules, of which {failure_count} failed")
    return failure_count > 0


if __name__ == "__main__":
    sys.exit(main())
