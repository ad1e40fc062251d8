#!/usr/bin/python3
"""Measures the cost of the run-time checks on the dense kernels.

Each kernel is built with and without --unchecked. The two alternate in one process, on the same
arrays, and each keeps its best time. The last line is the geometric mean of their ratios.
"""

import argparse
import ctypes
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
import loops
import numpy as np
from race import compute_geomean, copy_aligned, make_input, pass_argument


def build_kernel(kernel, flags, directory, args):
    library = directory / f"{kernel.name}{''.join(flags)}.so"
    command = [args.weft, "build", "-", "-o", library, *flags]
    subprocess.run(command, input=loops.to_mlir(kernel, args.dynamic), text=True, check=True)
    return ctypes.CDLL(library)._mlir_ciface_kernel


def time_in_turns(kernel, functions, args):
    rng = np.random.default_rng(1)
    inputs = [make_input(kernel, parameter, rng) for parameter in kernel.params]
    arrays = [copy_aligned(array) if array.ndim else array for array in inputs]
    arguments = [ctypes.c_int64(size) for size in kernel.sizes.values() if args.dynamic]
    arguments += [pass_argument(array, True) for array in arrays]
    best, deadline = [math.inf, math.inf], time.perf_counter() + args.seconds
    while True:
        for index in (0, 1, 1, 0):
            for array, original in zip(arrays, inputs):
                array[...] = original
            start = time.perf_counter()
            functions[index](*arguments)
            best[index] = min(best[index], time.perf_counter() - start)
        if time.perf_counter() > deadline:
            return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="names to run (default: all)")
    parser.add_argument("--weft", default=os.environ.get("WEFT", "build/weft"))
    parser.add_argument("--file", type=Path, default=Path(__file__).parent / "kernels.loops")
    parser.add_argument("--dynamic", action="store_true", help="`?` shapes, sizes as arguments")
    parser.add_argument("--seconds", type=float, default=2, help="for each kernel")
    parser.add_argument("--max-percent", type=float, default=2, help="exit 1 above this mean")
    args = parser.parse_args()
    kernels = {kernel.name: kernel for kernel in loops.read_kernels(args.file)}
    ratios = []
    print(f"{'ms':16}{'checked':>12}{'unchecked':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as directory:
        for name in args.kernels or kernels:
            functions = [
                build_kernel(kernels[name], flags, Path(directory), args)
                for flags in ([], ["--unchecked"])
            ]
            checked, unchecked = time_in_turns(kernels[name], functions, args)
            ratios.append(checked / unchecked)
            print(
                f"{name:16}{checked * 1e3:12.2f}{unchecked * 1e3:12.2f}{ratios[-1]:8.3f}",
                flush=True,
            )
    percent = 100 * (compute_geomean(ratios) - 1)
    print(f"the checks cost {percent:.1f}% in the mean of {len(ratios)} kernels")
    sys.exit(percent > args.max_percent)


if __name__ == "__main__":
    main()
