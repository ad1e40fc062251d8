#!/usr/bin/python3
"""Looks for programs that -O3 makes slower than their plain loops.

Times seeded variants of the benchmark kernels, and generated kernels, with `weft bench --general`.
Prints each that is slower by more than --max-ratio, with the command that repeats it. Programs are
compiled on all cores first, and then timed one at a time from the cache.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
sys.path.insert(0, str(TESTS / "generator"))
import programs

# The generator and the benchmarks each have a module of this name.
del sys.modules["loops"]
import mutants

MIN_SECONDS, TIMEOUT_SECONDS = 100e-6, 60
RETRY_COUNT, RETRY_MILLISECONDS = 3, 40
UNITS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
KERNELS = [
    k for path in sorted(TESTS.glob("bench/*.loops")) for k in mutants.loops.read_kernels(path)
]


def make_mutant(seed):
    text, flags, _ = mutants.make_variant(seed, KERNELS)
    return text, flags[1:]


def make_generated(seed):
    text, writer, buffers = programs.make_kernel(seed, [*programs.FEATURES], (150, 400))
    arguments = ["x".join(map(str, b.shape)) + "x" * (len(b.shape) == 1) for b in buffers]
    arguments += [str(symbol.low) for symbol in writer.scope.symbols]
    return text + programs.write_helpers(writer.element), ["-e", f"kernel{seed}", *arguments]


def write_program(options, seed):
    """Returns the command that times it."""
    text, arguments = (make_mutant if seed % 3 else make_generated)(seed)
    path = options.output_directory / f"{seed}.mlir"
    path.write_text(text)
    return [options.weft, "bench", str(path), "--general", *arguments]


def read_times(output):
    """The seconds before and after optimizing, from the output of `weft bench`."""
    rows = re.findall(r"^(?:before|after) +([\d.]+) (\w+)", output, re.MULTILINE)
    return [float(number) * UNITS[unit] for number, unit in rows]


def time_program(command, milliseconds):
    """The seconds of a call before and after optimizing; None if the program faults."""
    command = [*command, "--time", str(milliseconds)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    return read_times(done.stdout) or None


def measure_program(command, options):
    """The best times before and after. A suspect gets longer runs, which rule out noise."""
    before, after = time_program(command, options.time)
    for _ in range(RETRY_COUNT):
        if after > max(options.max_ratio * before, MIN_SECONDS):
            before, after = map(min, (before, after), time_program(command, RETRY_MILLISECONDS))
    return before, after


def compile_programs(commands):
    """Fills the cache, and returns the commands whose calls may take long enough."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        estimates = list(pool.map(lambda command: time_program(command, 1), commands))
    return [c for c, seconds in zip(commands, estimates) if seconds and max(seconds) > MIN_SECONDS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--count", type=int, default=500, help="of programs that take over 100 us")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", type=int, default=10, help="milliseconds for each version")
    parser.add_argument("--max-ratio", type=float, default=1.3)
    parser.add_argument("--output-directory", type=Path, default=Path("build/cliffs"))
    options = parser.parse_args()
    options.output_directory.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(options.output_directory.resolve())
    ratios, seeds = [], range(options.seed, options.seed)
    while len(ratios) < options.count:
        seeds = range(seeds.stop, seeds.stop + options.count - len(ratios))
        for command in compile_programs([write_program(options, seed) for seed in seeds]):
            before, after = measure_program(command, options)
            if max(before, after) < MIN_SECONDS:
                continue
            ratios.append(after / before)
            if ratios[-1] > options.max_ratio:
                print(f"{ratios[-1]:.2f}x of {before * 1e3:.2f} ms:", *command, flush=True)
    slow_count = sum(ratio > options.max_ratio for ratio in ratios)
    print(f"{slow_count} of {len(ratios)} are slower by more than {options.max_ratio}x;", end=" ")
    print(f"worst {max(ratios):.2f}x, mean speed-up {1 / statistics.geometric_mean(ratios):.2f}x")
    return int(slow_count > 0)


if __name__ == "__main__":
    sys.exit(main())
