#!/usr/bin/python3
"""Times every pass, command and step of embedding on inputs of one size and of ten times that.

Prints the cases that grow most, and exits 1 if one takes over 15 times the time or the memory.
Times are processor seconds, so other work on the machine matters little.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

GROWTH = 10
MAX_GROWTH = 15
SHORTEST_SECONDS = 0.01  # below this, a time says little
MATRIX = "memref<64x64xf32>"
TENSOR = "tensor<64xf32>"


def repeat_text(text: str, count: int) -> str:
    """Repeats the text with its position for each $i, and the next position for each $j."""
    return "".join(text.replace("$i", str(i)).replace("$j", str(i + 1)) for i in range(count))


def make_function(body: str, name: str = "main") -> str:
    return f"func.func @{name}(%a: {MATRIX}, %b: {MATRIX}, %x0: f32, %c: i1) {{\n{body}return\n}}\n"


def make_store(value: str, at: str = "0, 0") -> str:
    return f"affine.store {value}, %b[{at}] : {MATRIX}\n"


NEST = f"""affine.for %p = 0 to 64 {{ affine.for %q = 0 to 64 {{
%u = affine.load %a[%p, %q] : {MATRIX}
%v = affine.load %b[%p, %q] : {MATRIX}
%w = arith.addf %u, %v : f32
{make_store("%w", "%p, %q")}}} }}
"""


def make_functions(n: int) -> str:
    return repeat_text(make_function(NEST, "f$i"), n) + make_function(NEST)


def make_calls(n: int) -> str:
    call = f"func.call @f$j(%a, %b, %x0, %c) : ({MATRIX}, {MATRIX}, f32, i1) -> ()\n"
    chain = repeat_text(make_function(make_store("%x0") + call, "f$i"), n) + make_function(
        "", f"f{n}"
    )
    return chain.replace("func.func @", "func.func private @").replace("private @f0(", "@main(")


def running_sum(n: int, row: str) -> str:
    load = f"%y$i = affine.load %a[{row}, $i mod 64] : {MATRIX}\n"
    return repeat_text(
        load + "%x$j = arith.addf %x$i, %y$i : f32\n" + make_store("%x$j", f"{row}, $i mod 64"), n
    )


def make_ops(n: int) -> str:
    return make_function(running_sum(n, "0"))


def make_ops_in_loop(n: int) -> str:
    return make_function(f"affine.for %p = 0 to 64 {{\n{running_sum(n, '%p')}}}\n")


def make_nests(n: int) -> str:
    return make_function(NEST * n)


def make_depth(n: int) -> str:
    loops = repeat_text("affine.for %p$i = 0 to 1 {\n" + make_store("%x0", "%p$i, 0"), n)
    return make_function(loops + "}\n" * n)


def make_constants(n: int) -> str:
    step = "%k$i = arith.constant $i.5 : f32\n%x$j = arith.mulf %x$i, %k$i : f32\n"
    return make_function(repeat_text(step, n) + make_store(f"%x{n}"))


def make_blocks(n: int) -> str:
    step = "cf.cond_br %c, ^t$i, ^j$i(%x$i : f32)\n^t$i:\n%y$i = arith.addf %x$i, %x0 : f32\n"
    join = "cf.br ^j$i(%y$i : f32)\n^j$i(%x$j: f32):\n"
    return make_function(repeat_text(step + join, n) + make_store(f"%x{n}"))


def make_buffers(n: int) -> str:
    body = """%t = memref.alloc() : memref<f32>
affine.store %x0, %t[] : memref<f32>
%v = affine.load %t[] : memref<f32>
"""
    free = "memref.dealloc %t : memref<f32>\n"
    return make_function(
        f"affine.for %p = 0 to 64 {{\n{body}{make_store('%v', '%p, 0')}{free}}}\n" * n
    )


def make_tensors(n: int) -> str:
    step = (
        f"%t$j = linalg.add ins(%t$i, %x0 : {TENSOR}, {TENSOR}) outs(%t$i : {TENSOR}) -> {TENSOR}"
    )
    head = f"func.func @main(%t0: {TENSOR}, %x0: {TENSOR}) -> {TENSOR} {{\n"
    return head + repeat_text(step + "\n", n) + f"return %t{n} : {TENSOR}\n}}\n"


# Each kind of input, with its usual size.
INPUTS: dict[Callable[[int], str], int] = {
    make_functions: 20,
    make_calls: 100,
    make_ops: 200,
    make_ops_in_loop: 50,
    make_nests: 20,
    make_depth: 10,
    make_constants: 500,
    make_blocks: 200,
    make_buffers: 20,
    make_tensors: 20,
}
COMMANDS = [
    "opt",
    "opt --mlir-print-op-generic",
    "opt -O3",
    "run --interpret",
    "run -O0 --no-cache",
    "run -O3 --no-cache",
    "diff --canonicalize",
    "build --no-cache -o out.so",
]
LANGUAGES = ["C", "Python"]
STEPS = ["parse", "passes", "compile", "call"]
# For the passes that need options, or that do more with them.
OPTIONS = {
    "--affine-loop-tile": "=tile-size=8",
    "--one-shot-bufferize": "=bufferize-function-boundaries",
    "--print-slice": "=value=x0",
}


Row = tuple[float, str]  # the growth of a case, and its line


class Cost(NamedTuple):
    seconds: float
    kilobytes: int
    status: int


def run_weft(words: list[str], file: Path, limit: int) -> Cost:
    """Leaves the output in a file beside the input."""
    with file.with_suffix(".out").open("w") as output:
        child = subprocess.Popen(words, cwd=file.parent, stdout=output, stderr=subprocess.DEVNULL)
    resource.prlimit(child.pid, resource.RLIMIT_CPU, (limit, limit))
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, child.returncode)


def measure_case(weft: Path, command: str, file: Path, limit: int) -> dict[str, Cost]:
    """The cost of a command, or of each step that a program of steps.c or steps.py reports."""
    if command not in LANGUAGES:
        verb, *flags = command.split()
        return {command: run_weft([str(weft), verb, str(file), *flags], file, limit)}
    words = [str(weft.with_name("bench_steps"))]
    if command == "Python":
        script = Path(__file__).resolve().with_name("steps.py")
        words = ["env", f"PYTHONPATH={weft.with_name('python')}", sys.executable, str(script)]
    whole = run_weft([*words, str(file)], file, limit)
    seconds = dict(line.split() for line in file.with_suffix(".out").read_text().splitlines())
    return {f"{command} {s}": whole._replace(seconds=float(seconds.get(s, 0))) for s in STEPS}


def compare_sizes(name: str, small: dict[str, Cost], large: dict[str, Cost]) -> Iterator[Row]:
    for (case, before), after in zip(small.items(), large.values(), strict=True):
        time = after.seconds / max(before.seconds, SHORTEST_SECONDS)
        memory = after.kilobytes / before.kilobytes
        line = f"{name + ': ' + case:58}{before.seconds:7.2f}{after.seconds:7.2f} s{time:7.1f}x"
        line += f"{after.kilobytes // 1024:6} MB{memory:6.1f}x"
        if before.status or after.status:
            yield float("inf"), f"{line}  exits {before.status}, {after.status}"
        else:
            yield max(time, memory), line


def time_case(name: str, weft: Path, command: str, files: list[Path], limit: int) -> list[Row]:
    """One run can be half again as slow as the next, so a steep case gets the best of three."""

    def measure_both() -> list[dict[str, Cost]]:
        return [measure_case(weft, command, file, limit) for file in files]

    runs = [measure_both()]
    if max(compare_sizes(name, *runs[0]))[0] > GROWTH:
        runs += [measure_both(), measure_both()]
    best = [{case: min(r[size][case] for r in runs) for case in runs[0][size]} for size in (0, 1)]
    return list(compare_sizes(name, *best))


def pass_commands(weft: Path) -> list[str]:
    text = subprocess.check_output([weft, "opt", "--help"], text=True)
    names = re.findall(r"^  (--[\w-]+)", text.split("\nPasses")[-1], re.MULTILINE)
    return [f"opt {name}{OPTIONS.get(name, '')}" for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--only", default="", help="a pattern for 'input: command'")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the usual sizes")
    parser.add_argument("--limit", type=int, default=60, help="seconds for one run")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # a waiting thread spins, which would count as work
    weft = Path(args.weft).resolve()
    commands = COMMANDS + LANGUAGES + pass_commands(weft)
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, "small.mlir"), Path(directory, "large.mlir")]
        for generate, usual in INPUTS.items():
            size = usual if generate is make_depth else max(1, round(usual * args.scale))
            files[0].write_text(generate(size))
            files[1].write_text(generate(size * GROWTH))
            name = generate.__name__.removeprefix("make_")
            for command in commands:
                if re.search(args.only, f"{name}: {command}"):
                    rows += time_case(name, weft, command, files, args.limit)
    rows.sort(reverse=True)
    misses = sum(growth > MAX_GROWTH for growth, _ in rows)
    for _, line in rows[: misses + 10]:
        print(line)
    print(f"{len(rows) - misses} of {len(rows)} cases grow at most {MAX_GROWTH}x")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
