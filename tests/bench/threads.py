#!/usr/bin/python3
"""Predicts the parallel efficiency of the dense kernels on more cores than this machine has.

Each kernel is optimized for the number of cores. The control flow of the result becomes a C program
that counts the cycles, packed bytes and barriers of each thread, and computes nothing else. The
efficiency is the time of the code for one core over the product of the thread count and the
predicted time. Memory bandwidth is not modelled, so it holds for compute-bound kernels only.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.dont_write_bytecode = True
import loops
import race

COMPUTE_BOUND = [
    "correlation",
    "covariance",
    "two_mm",
    "three_mm",
    "doitgen",
    "gemm",
    "symm",
    "syr2k",
    "syrk",
    "trmm",
    "cholesky",
    "lu",
    "ludcmp",
    "floyd_warshall",
    "sgemm",
    "mlp",
    "conv_nhwc",
]

# A core of AMD Zen 3.
ARITHMETIC_PER_CYCLE, LOADS_PER_CYCLE, STORES_PER_CYCLE, DIVISION_CYCLES = 4, 2, 1, 5

PRELUDE = r"""
#include <stdio.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define TRIPS(lower, upper, step) ((upper) > (lower) ? ((upper) - (lower) + (step) - 1) / (step) : 0)
// Packed bytes come from the shared cache. A region takes 1.3 us and 0.07 us for each thread.
enum { PACKED_BYTES_PER_CYCLE = 16, REGION_CYCLES = 4000 + 200 * THREADS };
static double clocks[THREADS], *now = clocks, packed_bytes, serial_cycles, region_end;
static long barrier_count, task_count;
static int is_dynamic;
static void count(double times, double cycles, double bytes) {
  *now += times * (cycles + bytes / PACKED_BYTES_PER_CYCLE);
  packed_bytes += times * bytes;
}
static void begin_region(long tasks, int dynamic) {
  task_count = tasks, is_dynamic = dynamic;
  serial_cycles += clocks[0] - region_end;
  if (tasks > 1) clocks[0] += REGION_CYCLES, barrier_count++;
  for (int i = 1; i < THREADS; i++) clocks[i] = clocks[0];
}
static void begin_task(long task) {
  now = clocks + (is_dynamic ? 0 : ((task + 1) * THREADS - 1) / task_count);
  for (int i = 1; is_dynamic && i < THREADS; i++)
    if (clocks[i] < *now) now = clocks + i;
}
static void end_region(void) {
  for (int i = 1; i < THREADS; i++) clocks[0] = MAX(clocks[0], clocks[i]);
  now = clocks, region_end = clocks[0];
}
static void print_counts(void) {
  printf("%f %f %f %ld", clocks[0], serial_cycles + clocks[0] - region_end, packed_bytes,
         barrier_count);
}
"""

INDEX_OPS = {
    "addi": "{} + {}",
    "subi": "{} - {}",
    "muli": "{} * {}",
    "divsi": "{} / {}",
    "divui": "{} / {}",
    "remsi": "{} % {}",
    "remui": "{} % {}",
    "ceildivui": "TRIPS(0, {}, {})",
    "ceildivsi": "TRIPS(0, {}, {})",
    "shrsi": "{} >> {}",
    "shrui": "{} >> {}",
    "shli": "{} << {}",
    "andi": "{} & {}",
    "ori": "{} | {}",
    "xori": "{} ^ {}",
    "minsi": "MIN({}, {})",
    "maxsi": "MAX({}, {})",
    "minui": "MIN({}, {})",
    "maxui": "MAX({}, {})",
    "index_cast": "{}",
    "index_castui": "{}",
    "select": "{} ? {} : {}",
}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
VALUE = r"%[\w#-]+"


@dataclass
class Block:
    """The code of a region, and the ops that are directly in it."""

    opening: str = "{"
    closing: str = "}"
    trip_count: str | None = None  # of a sequential loop
    code: list[str] = field(default_factory=list)
    has_control: bool = False
    arithmetic: int = 0
    divisions: int = 0
    loads: int = 0
    stores: int = 0
    packed_bytes: int = 0

    def format(self):
        cycles = max(
            self.arithmetic / ARITHMETIC_PER_CYCLE,
            self.loads / LOADS_PER_CYCLE,
            self.stores / STORES_PER_CYCLE,
            self.divisions * DIVISION_CYCLES,
        )
        if self.trip_count and not self.has_control:
            return f"count({self.trip_count}, {max(cycles, 1)}, {self.packed_bytes});"
        own = f"count(1, {cycles}, {self.packed_bytes});"
        return "\n".join([self.opening, own, *self.code, self.closing])


def format_name(value):
    return "v" + re.sub(r"\W", "_", value[1:].replace("-", "m"))


def format_callee(text):
    return "call_" + format_name(re.search(r"@[\w.$]+", text)[0])


def count_bytes(store):
    """The bytes that a vector.store or memref.store writes."""
    vector = re.search(r"vector<(\d+)x", store)
    element = re.search(r"memref<(?:[\d?]+x)*[a-z]+(\d*)", store)
    return int(vector[1] if vector else 1) * int(element[1] or 64) // 8


class Translator:
    """Turns the printed result of -O3 into C, line by line."""

    def __init__(self):
        self.blocks = [Block("", "")]
        self.indices = set()  # the values that the C program computes
        self.buffers = set()  # those that the function allocates, with a rank above 0
        self.registers = set()  # those of rank 0
        self.loaded = set()  # the results of loads from other memrefs

    def open_block(self, block):
        self.blocks[-1].has_control = True
        self.blocks.append(block)

    def close_block(self):
        block = self.blocks.pop()
        self.blocks[-1].code.append(block.format())

    def open_parallel_loop(self, line, is_dynamic):
        groups = [re.findall(VALUE, group) for group in re.findall(r"\((.*?)\)", line)[:4]]
        self.indices.update(groups[0])
        ranges = [[format_name(value) for value in loop] for loop in zip(*groups)]
        tasks = " * ".join(f"TRIPS({lower}, {upper}, {step})" for _, lower, upper, step in ranges)
        headers = "".join(f"for (long {i} = {a}; {i} < {b}; {i} += {c}) " for i, a, b, c in ranges)
        opening = f"{{ long task = 0; begin_region({tasks}, {is_dynamic:d}); {headers}"
        self.open_block(Block(opening + "{ begin_task(task++);", "} end_region(); }"))

    def compute_index(self, op, line, result, operands):
        """Returns False unless the op is integer arithmetic on values that the program has."""
        constant = op == "constant" and re.match(
            r" (-?\d+) : (?:index|i32|i64)$| (true|false)", line
        )
        names = [format_name(operand) for operand in operands]
        if constant:
            expression = constant[1] or str(int(constant[2] == "true"))
        elif not operands or not self.indices.issuperset(operands):
            return False
        elif op == "cmpi":
            expression = f" {COMPARISONS[re.search(r'(..),', line)[1]]} ".join(names)
        elif op in INDEX_OPS:
            expression = INDEX_OPS[op].format(*names)
        else:
            return False
        self.indices.add(result)
        self.blocks[-1].code.append(f"long {format_name(result)} = {expression};")
        return True

    def count_op(self, dialect, op, line, result, operands):
        block = self.blocks[-1]
        if op in ("alloc", "alloca"):
            (self.buffers if re.search(r"memref<[\d?]", line) else self.registers).add(result)
        elif op == "load" and operands[0] not in self.registers:
            block.loads += 1
            if operands[0] not in self.buffers:
                self.loaded.add(result)
        elif op == "store" and operands[1] not in self.registers:
            block.stores += 1
            if operands[1] in self.buffers and operands[0] in self.loaded:
                block.packed_bytes += count_bytes(line)
        elif op in ("divf", "sqrt"):
            block.divisions += 1
        elif dialect in ("arith", "math", "vector") and op not in ("load", "store", "broadcast"):
            block.arithmetic += op != "constant"
            if self.loaded.issuperset(operands[:1]) or self.loaded.issuperset(operands[-1:]):
                self.loaded.add(result)

    def translate_op(self, line, is_dynamic):
        result, dialect, op, rest = re.match(
            rf"(?:({VALUE})[^=]* = )?\"?(?:(\w+)\.)?([\w.]+)(.*)", line
        ).groups()
        operands = re.findall(VALUE, rest)
        for values in (self.indices, self.buffers, self.registers, self.loaded):
            values.discard(result)
        if op == "for":
            self.indices.add(operands[0])
            i, lower, upper, step = map(format_name, operands[:4])
            opening = f"for (long {i} = {lower}; {i} < {upper}; {i} += {step}) {{"
            self.open_block(Block(opening, trip_count=f"TRIPS({lower}, {upper}, {step})"))
        elif op == "parallel":
            self.open_parallel_loop(rest, is_dynamic)
        elif op == "if":
            condition = format_name(operands[0]) if operands[0] in self.indices else "1"
            self.open_block(Block(f"if ({condition}) {{"))
        elif op == "execute_region" and "-> index" in rest:
            self.indices.add(result)
            self.blocks[-1].code.append(f"long {format_name(result)} = THREADS;")
            self.open_block(Block())
        elif op == "func" and rest.startswith(" private"):
            self.open_block(Block(f"void {format_callee(rest)}(void) {{"))
        elif op == "func":
            self.open_block(Block("int main(void) {", "print_counts(); }"))
        elif op == "call":
            self.blocks[-1].has_control = True
            self.blocks[-1].code.append(
                f"void {format_callee(rest)}(void); {format_callee(rest)}();"
            )
        elif op == "while":
            sys.exit(f"cannot simulate: {line}")
        elif line.endswith("{"):
            self.open_block(Block("", ""))
        elif dialect != "arith" or not self.compute_index(op, rest, result, operands):
            self.count_op(dialect, op, rest, result, operands)

    def translate(self, text):
        lines = [line for line in text.splitlines() if line.startswith("  ")]
        for number, line in enumerate(lines):
            code = line.strip()
            if code.startswith("}"):
                self.close_block()
                if code.endswith("else {"):
                    self.open_block(Block("else {"))
            else:
                closing = line[: line.index(code)] + "}"
                later = lines[number:] if "scf.parallel" in code else []
                end = next((other for other in later if other.startswith(closing)), "")
                self.translate_op(code, "weft.dynamic" in end)
        return PRELUDE + "\n".join(self.blocks[0].code)


@dataclass
class Counts:
    cycles: float
    serial_cycles: float
    packed_bytes: float
    barriers: float


def simulate(source, thread_count, weft):
    cores = f"cores={thread_count}"
    # The kernels of a tensor graph are complete when they are generated.
    graph_passes = [f"--compile-tensor-graphs={cores}", "--lower-affine", "--canonicalize"]
    passes = graph_passes if "tensor<" in source else [f"--weft-optimize={cores}"]
    command = [weft, "opt", "-", *passes]
    optimized = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True)
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory) / "simulation"
        command = ["gcc", "-w", "-Og", f"-DTHREADS={thread_count}", "-x", "c", "-", "-o", program]
        code = Translator().translate(optimized.stdout)
        subprocess.run(command, input=code, text=True, check=True)
        return Counts(*map(float, subprocess.check_output(program).split()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="names, or .mlir files with one public function")
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--file", type=Path, default=race.HERE / "kernels.loops")
    parser.add_argument("--threads", type=lambda s: list(map(int, s.split(","))), default=[16, 64])
    parser.add_argument("--need", type=float, default=0, help="exit 1 below this percentage")
    args = parser.parse_args()
    kernels = {kernel.name: kernel for kernel in loops.read_kernels(args.file, 1.0)}
    print(f"{'predicted':16}" + "  threads efficiency serial packed barriers" * len(args.threads))
    efficiencies = {count: [] for count in args.threads}
    for name in args.kernels or COMPUTE_BOUND:
        source = loops.to_mlir(kernels[name]) if name in kernels else Path(name).read_text()
        alone = simulate(source, 1, args.weft)
        row = f"{Path(name).stem:16}"
        for count, values in efficiencies.items():
            counts = simulate(source, count, args.weft)
            values.append(alone.cycles / count / counts.cycles)
            row += f"{count:9}{values[-1]:11.0%}{counts.serial_cycles / counts.cycles:7.0%}"
            row += f"{counts.packed_bytes / max(alone.packed_bytes, 1):6.1f}x{counts.barriers:9.0f}"
        print(row, flush=True)
    for count, values in efficiencies.items():
        mean, least = race.compute_geomean(values), min(values)
        print(f"predicted efficiency at {count} threads: mean {mean:.0%}, minimum {least:.0%}")
    sys.exit(100 * min(efficiencies[args.threads[0]]) < args.need)


if __name__ == "__main__":
    main()
