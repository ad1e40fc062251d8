#!/usr/bin/python3
"""Compares random irregular kernels before and after -O3.

The kernels have while loops, data-dependent bounds and branches, gathers, histograms, selections,
scans, table lookups, clamped and periodic subscripts, narrow integers and per-iteration blocks. Each module's output is
compared in the interpreter; every few modules are compiled as well,
with their bounds checks, and some of those kernels fault on purpose.
"""

import argparse
import ast
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench" / "irregular"))
sys.dont_write_bytecode = True
from emitters import MLIR_TYPES, emit_mlir
from kernel_language import BIT_WIDTHS, KernelParser

KERNELS_PER_MODULE = 10
TYPES = ["f32", "f64", "u32", "u64", "u16", "u8"]
ACTIONS = [
    "parallelized",
    "outer loop",
    "inner loop",
    "borders split",
    "blocks transposed",
    "privatized",
    "narrowed",
    "prefetched",
    "distributed",
    "set bits",
    "monotonic",
    "compressed",
    "scanned",
]


class KernelWriter:
    """Writes one kernel in the language of tests/bench/irregular."""

    def __init__(self, seed: int, may_fault: bool):
        self.random = Random(seed)
        self.may_fault = may_fault
        self.rows = self.random.choice([3, 17, 40, 64, 131])
        self.columns = self.random.choice([2, 4, 8, 19, 33, 64, 150])
        self.types = self.random.sample(TYPES, 2)
        self.lines: list[str] = []
        self.scalars: dict[str, str] = {}
        self.mutable: list[str] = []
        self.counters: list[str] = []
        self.name_count = 0

    def is_likely(self, probability: float) -> bool:
        return self.random.random() < probability

    def create_name(self, prefix: str) -> str:
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def add_line(self, text: str, depth: int) -> None:
        self.lines.append("    " * depth + text)

    def write_subscript(self, size: int, counter: str) -> str:
        """A subscript below `size`, mostly derived from `counter`, which is below it too."""
        kind, offset = self.random.random(), self.random.randint(-2, 2)
        if counter not in self.counters:
            counter, kind = str(self.random.randrange(size)), self.random.choice([0, 0, 0.9])
        if kind < 0.6:
            return counter
        if kind < 0.68:
            return f"min(max({counter} + {offset}, 0), {size - 1})"
        if kind < 0.75:
            return f"({counter} + {size * 2 + offset}) % {size}"
        if kind < 0.79:
            return f"{size - 1} - {counter}"
        if self.may_fault and self.is_likely(0.15):
            self.may_fault = False
            return f"{counter} + index(keys[0, 0] & 1) + 1"
        others = [c for c in self.counters if c not in "ij"]
        if others and kind < 0.88:
            return f"({self.random.choice(others)} + {counter}) % {size}"
        return f"index({self.write_key()}) % {size}"

    def write_key(self) -> str:
        return "keys[{}, {}]".format(*(c if c in self.counters else 0 for c in "ij"))

    def write_element(self, array: str) -> str:
        row, column = self.write_subscript(self.rows, "i"), self.write_subscript(self.columns, "j")
        return f"{array}[{row}, {column}]"

    def write_neighbors(self, type_name: str) -> str:
        """Adjacent elements at a data-dependent position."""
        start = f"index({self.write_key()})"
        count = self.random.randint(2, 4)
        return "(" + " + ".join(f"table_{type_name}[{start} + {n}]" for n in range(count)) + ")"

    def write_leaf(self, type_name: str) -> str:
        names = [name for name, own_type in self.scalars.items() if own_type == type_name]
        kind = self.random.random()
        if names and kind < 0.45:
            return self.random.choice(names)
        if kind < 0.53:
            return f"{type_name}({self.random.randint(0, 9)})"
        if kind < 0.6:
            return f"{type_name}({self.random.choice(self.counters)})"
        if type_name not in self.types:
            return f"{type_name}({self.write_key()})"
        if kind < 0.66:
            return self.write_neighbors(type_name)
        return self.write_element(f"{'out' if kind < 0.7 else 'in'}_{type_name}")

    def write_pixel_arithmetic(self) -> str:
        terms = [
            f"{self.random.choice([1, -1, 2, 66, -94, 129, 300])} * i32({self.write_element('keys')})"
            for _ in range(self.random.randint(1, 3))
        ]
        total = f"({' + '.join(terms)} + {self.random.choice([0, 128, -77])})"
        form = self.random.choice(
            ["{} >> 3", "min(max({}, 0), 255)", "abs({})", "abs({}) // 9", "max({}, 40) % 7", "{}"]
        )
        return form.format(total)

    def write_expression(self, type_name: str, depth: int = 2) -> str:
        if depth == 0 or self.is_likely(0.2):
            return self.write_leaf(type_name)
        x, y = (self.write_expression(type_name, depth - 1) for _ in range(2))
        forms = [f"({x} + {y})", f"({x} - {y})", f"min({x}, {y})", f"max({x}, {y})"]
        forms += [f"({x} if {self.write_condition(0)} else {y})"]
        forms += [f"{type_name}({self.write_pixel_arithmetic()})"]
        if type_name.startswith("f"):
            return self.random.choice(
                [*forms, f"({x} * 0.5)", f"sqrt(abs({x}))", f"({x} / (abs({y}) + 1))"]
            )
        if type_name == "u32":
            forms += [f"(u32(u64({x}) * u64({y}) >> 32) ^ {y})"]
        forms += [f"({x} ^ {y})", f"({x} * {y})", f"({x} >> 3)", f"popcount({x})"]
        return self.random.choice([*forms, f"({x} // ({y} | 1))"])

    def write_condition(self, depth: int = 1) -> str:
        if self.is_likely(0.25):
            counter = self.random.choice(self.counters)
            limit = self.random.choice([0, 1, 2, self.columns - 1, self.columns - 2])
            return f"{counter} {self.random.choice(['<', '<=', '>', '>=', '==', '!='])} {limit}"
        type_name = self.random.choice(self.types)
        x, y = (self.write_expression(type_name, depth) for _ in range(2))
        return f"{x} {self.random.choice(['<', '<=', '>', '>='])} {y}"

    def declare(self, type_name: str, value: str, depth: int, is_mutable: bool = True) -> str:
        name = self.create_name("v")
        self.add_line(f"{name} = {value}", depth)
        self.scalars[name] = type_name
        self.mutable += [name] * is_mutable
        return name

    def write_block(self, depth: int, counter: str | None = None, last: str | None = None) -> None:
        outer = dict(self.scalars), list(self.mutable), list(self.counters)
        self.counters += [counter] * bool(counter)
        for _ in range(self.random.randint(1, 3 if depth < 4 else 2)):
            self.write_statement(depth)
        if last:
            self.add_line(last, depth)
        self.scalars, self.mutable, self.counters = outer

    def write_store(self, value_type: str, value: str, depth: int) -> None:
        type_name = value_type if value_type in self.types else self.types[0]
        target = f"out_{type_name}[{'i' if 'i' in self.counters else 0}, "
        target += "j]" if "j" in self.counters else f"{self.write_subscript(self.columns, 'j')}]"
        if self.is_likely(0.08):
            target = self.write_element(f"out_{type_name}")
        self.add_line(f"{target} = {type_name}({value})", depth)

    def write_recurrence_loop(self, depth: int, counter: str, bound: int) -> None:
        """A reduction, a selection, a histogram or a compaction."""
        type_name, kind = self.random.choice(self.types), self.random.randrange(6)
        best = self.declare(type_name, f"{type_name}({self.random.randint(0, 99)})", depth, False)
        position = self.declare("index", "index(0)", depth, False)
        outer = dict(self.scalars)
        del self.scalars[best]
        self.add_line(f"for {counter} in range({bound}):", depth)
        self.counters.append(counter)
        value = self.declare(type_name, self.write_expression(type_name), depth + 1, False)
        condition = self.write_condition()
        order = f"{value} {self.random.choice(['<', '<=', '>', '>='])} {best}"
        lines = [
            [f"{best} {self.random.choice('+-')}= {value}"],
            [f"if {condition}:", f"    {best} += {value}", f"    {position} += 1"],
            [
                f"if {self.random.choice([order, order, condition, f'{order} and {condition}'])}:",
                f"    {best} = {value}",
                f"    {position} = {counter}",
            ],
            [f"bins[{self.write_key()}] += u32({self.write_key()})", f"{position} += 1"],
            [
                f"if {condition}:",
                f"    list_{type_name}[{position}] = {value}",
                f"    {position} += 1",
            ],
            [f"{best} = {self.random.choice(['min', 'max'])}({best}, {value})"],
        ][kind]
        for line in lines:
            self.add_line(line, depth + 1)
        self.counters.pop()
        self.scalars = outer
        self.write_store(type_name, f"{best} + {type_name}({position})", depth)

    def write_loop(self, depth: int) -> None:
        kind = self.random.random()
        if "j" not in self.counters and kind < 0.45:
            self.add_line(f"for j in range({self.columns}):", depth)
            self.write_block(depth + 1, "j")
        elif "j" not in self.counters and kind < 0.7:
            self.write_recurrence_loop(depth, "j", self.columns)
        elif kind < 0.85:
            counter, key = self.create_name("k"), f"index({self.write_key()} & 7)"
            own = self.counters[-1]
            bounds = [f"{key}", f"{key}, 6", f"{key}, {key} * 2", "3", f"{own}, {own} + 3"]
            step = self.random.choice(["", "", ", 2"])
            chosen = self.random.choice(bounds)
            self.add_line(f"for {counter} in range({chosen}{step * (',' in chosen)}):", depth)
            self.write_block(depth + 1, counter)
        else:
            count = self.declare("u32", "u32(0)", depth, False)
            limit = self.random.choice(["5", f"u32({self.write_key()} & 7)"])
            self.add_line(f"while {count} < {limit} and {self.write_condition()}:", depth)
            self.write_block(depth + 1, last=f"{count} += 1")

    def write_statement(self, depth: int) -> None:
        kind, type_name = self.random.random(), self.random.choice(self.types)
        if kind < 0.4 and depth < 5:
            name = self.declare(type_name, self.write_expression(type_name, 1), depth)
            if kind < 0.27 and len(self.counters) < 3:
                self.write_loop(depth)
            else:
                self.add_line(f"if {self.write_condition()}:", depth)
                self.write_block(depth + 1)
                if self.is_likely(0.4):
                    self.add_line("else:", depth)
                    self.write_block(depth + 1)
            self.write_store(type_name, name, depth)
        elif kind < 0.7 and self.mutable:
            name = self.mutable[-1]
            self.add_line(f"{name} += {self.write_expression(self.scalars[name])}", depth)
        else:
            self.write_store(type_name, self.write_expression(type_name), depth)

    def write_segments(self) -> None:
        """Rows of a compressed sparse format, whose offsets may or may not ascend."""
        type_name, step = self.types[0], self.random.choice(["4 + (keys[i, 0] & 3)", "keys[i, 0]"])
        self.add_line(f"for i in range({self.rows}):", 1)
        self.add_line(f"offsets[i] = u32(i) * 8 + u32({step})", 2)
        self.add_line(f"for i in range({self.rows - 1}):", 1)
        self.add_line("for k in range(offsets[i], offsets[i + 1]):", 2)
        self.add_line(f"for j in range({self.columns}):", 3)
        self.counters = ["i", "j"]
        self.add_line(f"list_{type_name}[k] += {self.write_expression(type_name)}", 4)

    def write_stream_term(self, type_name: str) -> str:
        """A value of iteration `k`: narrow arithmetic, a table lookup or a resampled element."""
        x, y = "i32(bytes[k])", "i32(bytes[k + 3])"
        own = self.random.choice(self.types)
        scale, bias = self.random.choice([0.1, 0.5, 0.6, 0.85, 0.95]), self.random.randint(0, 200)
        forms = [x, f"abs({x} - {y})", f"{x} * {y}", f"({x} - {bias}) * ({y} - 128)"]
        forms += [f"({x} - {y}) * {self.random.choice([3, 200, 40000])}", "bytes[k] * bytes[k + 1]"]
        forms += ["byte_table[bytes[k]]", f"byte_table[(bytes[k] & 31) + {bias}]", "k"]
        forms += [f"bins[bytes[k] % {self.random.choice([3, 8, 13, 32])}]"]
        forms += [f"words[min(i32(f32(k) * {scale} + {bias}), 900) + {bias % 3}]", "words[k // 3]"]
        if type_name.startswith("f") or not own.startswith("f"):
            forms += [f"stream_{own}[k]"] * 3
        return f"{type_name}({self.random.choice(forms)})"

    def write_stream_loop(self) -> None:
        """A long loop with a sum, a scan or a compaction, or with none."""
        first, second = self.types
        type_name = self.random.choice([first, "u32"])
        x, y = (self.write_stream_term(type_name) for _ in range(2))
        update = self.random.choice(["total + {}"] * 3 + ["max(total, {})", "total - {}"])
        accumulate, store = f"total = {update.format(x)}", f"list_{first}[k] = {first}(total)"
        append = [f"list_{name}[count] = {self.write_stream_term(name)}" for name in self.types]
        selected = [*append[: self.random.randint(1, 2)], *[accumulate] * self.is_likely(0.3)]
        condition = f"if bytes[k + 1] < {self.random.choice([0, 20, 128, 255])}:"
        body = self.random.choice(
            [
                [accumulate],
                [accumulate, f"total += {y}"],
                [accumulate, store],
                [store, accumulate, "count += 2", f"list_{second}[k] = {second}(count)"],
                [f"list_{first}[k] = {first}({x})"],
                [condition, *(f"    {line}" for line in [*selected, "count += 1"])],
            ]
        )
        start = 1000 if self.may_fault else self.random.randint(0, 9)
        self.add_line(f"total = {type_name}(7)", 1)
        self.add_line(f"count = {self.random.choice(['index', 'i32'])}({start})", 1)
        self.add_line(f"for k in range({self.random.choice([0, 5])}, 1100):", 1)
        for line in body:
            self.add_line(line, 2)
        self.add_line(f"out_{first}[0, 0] = {first}(total)", 1)
        self.add_line(f"out_{first}[0, 1] = {first}(count)", 1)

    def write_kernel(self) -> str:
        shape = f"[{self.rows}, {self.columns}]"
        parameters = [f"keys: u8{shape}", "bins: u32[256]", f"offsets: u32[{self.rows}]"]
        for name in self.types:
            parameters += [f"in_{name}: {name}{shape}", f"out_{name}: {name}{shape}"]
            parameters += [f"table_{name}: {name}[260]", f"list_{name}: {name}[1400]"]
        kind = self.random.random()
        if kind > 0.8:
            parameters += ["bytes: u8[1400]", "byte_table: u8[256]", "words: u32[1400]"]
            parameters += [f"stream_{name}: {name}[1400]" for name in self.types]
            self.write_stream_loop()
        elif kind < 0.04:
            self.write_segments()
        elif kind < 0.15:
            self.counters = ["k"]
            self.add_line("for k in range(1):", 1)
            self.write_recurrence_loop(2, "i", self.rows)
        else:
            self.add_line(f"for i in range({self.rows}):", 1)
            self.counters = ["i"]
            self.write_loop(2)
            if self.is_likely(0.4):
                self.write_block(2)
        return "\n".join(["@sizes()", f"def kernel({', '.join(parameters)}):", *self.lines])


def write_helpers(type_name: str) -> str:
    """Functions that fill a buffer from a seed, and print a hash of it."""
    element, width = MLIR_TYPES[type_name], BIT_WIDTHS[type_name]
    bits, buffer = f"i{width}", f"memref<?x{MLIR_TYPES[type_name]}>"
    is_float = type_name.startswith("f")
    narrow = "arith.trunci" if width < 64 else "arith.bitcast"
    widen = "arith.extui" if width < 64 else "arith.bitcast"
    convert = (
        f"%small = arith.trunci %mixed : i64 to i8\n    %value = arith.sitofp %small : i8 to {element}"
        if is_float
        else f"%value = {narrow} %mixed : i64 to {element}"
    )
    header = f"""%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %factor = arith.constant 6364136223846793005 : i64
  %shift = arith.constant 29 : i64
  %size = memref.dim %buffer, %c0 : {buffer}
  %last = scf.for %i = %c0 to %size step %c1 iter_args(%state = %seed) -> i64 {{
    %product = arith.muli %state, %factor : i64
    %high = arith.shrui %product, %shift : i64
    %mixed = arith.xori %product, %high : i64"""
    return f"""func.func private @fill_{type_name}(%buffer: {buffer}, %seed: i64) attributes {{no_inline}} {{
  {header}
    {convert}
    memref.store %value, %buffer[%i] : {buffer}
    scf.yield %mixed : i64
  }}
  return
}}
func.func private @print_{type_name}(%buffer: {buffer}, %seed: i64) attributes {{no_inline}} {{
  {header}
    %value = memref.load %buffer[%i] : {buffer}
    %bits = arith.bitcast %value : {element} to {bits}
    %wide = {widen} %bits : {bits} to i64
    %is_nan = {f"arith.cmpf uno, %value, %value : {element}" if is_float else "arith.constant false"}
    %term = arith.select %is_nan, %factor, %wide : i64
    %next = arith.addi %mixed, %term : i64
    scf.yield %next : i64
  }}
  vector.print %last : i64
  return
}}
"""


def write_program(seed: int, may_fault: bool) -> str:
    """The kernel of `seed`, and a function @run_SEED that calls it and prints its outputs."""
    source = KernelWriter(seed, may_fault).write_kernel()
    kernel = KernelParser(ast.parse(source).body[0]).parse_kernel()
    before, after, types = [], [], []
    for position, array in enumerate(kernel.parameters):
        name, element = f"%{array.name}", MLIR_TYPES[array.type]
        types.append(f"memref<{'x'.join(map(str, array.shape))}x{element}>")
        size = array.shape[0] * (array.shape + (1,))[1]
        flat = f"memref<?x{element}>"
        before += [
            f"{name} = memref.alloc() : {types[-1]}",
            f"{name}_seed = arith.constant {seed * 16 + position + 1} : i64",
            f"{name}_size = arith.constant {size} : index",
            (
                f"{name}_flat = memref.reinterpret_cast {name} to offset: [0], sizes: [{name}_size], "
                f"strides: [1] : {types[-1]} to {flat}"
            ),
            f"call @fill_{array.type}({name}_flat, {name}_seed) : ({flat}, i64) -> ()",
        ]
        if array.name.startswith(("out", "bins", "list")):
            after.append(
                f"call @print_{array.type}({name}_flat, {name}_seed) : ({flat}, i64) -> ()"
            )
        after.append(f"memref.dealloc {name} : {types[-1]}")
    arguments = ", ".join(f"%{array.name}" for array in kernel.parameters)
    call = f"call @kernel_{seed}({arguments}) : ({', '.join(types)}) -> ()"
    text = emit_mlir(kernel).replace("func.func @kernel", f"func.func private @kernel_{seed}")
    body = "\n  ".join([*before, call, *after, "return"])
    comment = "".join(f"// {line}\n" for line in source.split("\n"))
    return f"{comment}{text}func.func private @run_{seed}() attributes {{no_inline}} {{\n  {body}\n}}\n"


def write_module(seeds: range, faulty_seed: int | None) -> str:
    calls = "".join(f"  call @run_{seed}() : () -> ()\n" for seed in seeds)
    programs = "".join(write_program(seed, seed == faulty_seed) for seed in seeds)
    helpers = "".join(map(write_helpers, TYPES))
    return f"{programs}{helpers}func.func @main() {{\n{calls}  return\n}}\n"


def run_weft(options: argparse.Namespace, text: str, *arguments: str) -> tuple[int, str, str]:
    try:
        done = subprocess.run(
            [options.weft, *arguments, "-"],
            input=text,
            capture_output=True,
            text=True,
            timeout=options.timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return -1, "", "timeout"
    return done.returncode, done.stdout, done.stderr


def find_difference(options: argparse.Namespace, seeds: range, first: int, used: Counter) -> str:
    """Returns the command whose output differs from the interpreter's, or an empty string."""
    random = Random(first)
    if first // KERNELS_PER_MODULE % options.compile_every == 0:
        text = write_module(seeds, first + KERNELS_PER_MODULE - 1)
        command = ["run", "--no-cache", "--target", random.choice(["native"] * 3 + ["baseline"])]
        actual = run_weft(options, text, *command)
    else:
        text = write_module(seeds, None)
        target = f"cores={random.choice([1, 2, 5])} vector-bytes={random.choice([16, 32, 64])}"
        command = ["opt", "--remarks", f"--weft-optimize={target} l2-bytes=16384"]
        actual = run_weft(options, text, *command)
        used.update({action: actual[2].count(action) for action in ACTIONS})
        if not actual[0]:
            actual = run_weft(options, actual[1], "run", "--interpret")
    expected = run_weft(options, text, "run", "--interpret")
    # Of several faults, a reordered loop may meet another one first.
    faults = [
        len(re.findall(r"error: .*out.of.bounds", result[2])) for result in (actual, expected)
    ]
    if actual[:2] == expected[:2] and faults[0] == faults[1] and expected[0] == faults[1]:
        return ""
    options.failures.mkdir(parents=True, exist_ok=True)
    path = options.failures / f"irregular-{seeds[0]}-{len(seeds)}.mlir"
    path.write_text(text)
    errors = [line for line in (actual[2] + expected[2]).split("\n") if "remark" not in line]
    return f"{options.weft} {' '.join(map(repr, command))} {path}: exit {actual[0]} {errors[:2]}"


def check_module(options: argparse.Namespace, first: int) -> tuple[list[str], Counter]:
    used: Counter = Counter()
    seeds = range(first, first + KERNELS_PER_MODULE)
    failure = find_difference(options, seeds, first, used)
    if not failure:
        return [], used
    singles = (find_difference(options, range(s, s + 1), first, Counter()) for s in seeds)
    return [next(filter(None, singles), failure)], used


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--count", type=int, default=10000, help="how many kernels")
    parser.add_argument("--seed", type=int, default=0, help="that of the first kernel")
    parser.add_argument("--compile-every", type=int, default=8, metavar="N", help="modules")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one command")
    parser.add_argument("--failures", type=Path, default=Path("build/failures"))
    options = parser.parse_args()
    used: Counter = Counter()
    failure_count = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        firsts = range(options.seed, options.seed + options.count, KERNELS_PER_MODULE)
        for failures, actions in pool.map(lambda first: check_module(options, first), firsts):
            used.update(actions)
            failure_count += len(failures)
            for failure in failures:
                print(failure, flush=True)
    print(", ".join(f"{action} {used[action]}" for action in ACTIONS))
    print(f"{options.count} kernels, {failure_count} failures")
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
