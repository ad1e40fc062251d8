#!/usr/bin/python3
"""Times the dense kernels as two commands compile them, taking turns in one process.

Each command is a `weft build` with its flags, of any build. Both must give the same bits. The last
line is the geometric mean and the maximum of the second's time over the first's.
"""

import argparse
import ctypes
import hashlib
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
import loops
import numpy as np
import race


def build_library(command, kernel, args):
    source = loops.to_mlir(kernel, args.dynamic)
    words = shlex.split(command)
    program = Path(shutil.which(words[0])).read_bytes()
    stem = race.CACHE / hashlib.sha1((command + source).encode() + program).hexdigest()
    library = stem.with_suffix(".so")
    if not library.exists():
        stem.with_suffix(".mlir").write_text(source)
        subprocess.run([*words, stem.with_suffix(".mlir"), "-o", library], check=True)
    return library


def time_libraries(libraries, kernel, args):
    """The best seconds of each, or None if their results differ."""
    rng = np.random.default_rng(1)
    inputs = [race.make_input(kernel, parameter, rng) for parameter in kernel.params]
    arrays = [race.copy_aligned(x) if x.ndim else x for x in inputs]
    sizes = [ctypes.c_int64(n) for n in kernel.sizes.values() if args.dynamic]
    passed = sizes + [race.pass_argument(array, True) for array in arrays]
    functions = [ctypes.CDLL(str(library))._mlir_ciface_kernel for library in libraries]
    times, digests = [[], []], set()
    while len(times[1]) < 2 or (sum(map(sum, times)) < args.seconds and len(times[1]) < 30):
        for function, samples in zip(functions, times):
            for array, original in zip(arrays, inputs):
                array[...] = original
            start = time.perf_counter()
            function(*passed)
            samples.append(time.perf_counter() - start)
            if len(samples) == 1:
                digests.add(hashlib.sha1(b"".join(a.tobytes() for a in arrays)).digest())
    return [min(samples) for samples in times] if len(digests) == 1 else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs=2, help='as in "old/weft build" "build/weft build"')
    parser.add_argument("kernels", nargs="*", help="names to run (default: all)")
    parser.add_argument("--file", type=Path, default=race.HERE / "kernels.loops")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size")
    parser.add_argument("--dynamic", action="store_true", help="use `?` shapes")
    parser.add_argument("--seconds", type=float, default=0.6, help="to time each kernel for")
    parser.add_argument("--build-only", action="store_true", help="only fill the cache")
    args = parser.parse_intermixed_args()
    race.CACHE.mkdir(exist_ok=True)
    ratios = []
    for kernel in loops.read_kernels(args.file, args.scale):
        if args.kernels and kernel.name not in args.kernels:
            continue
        libraries = [build_library(command, kernel, args) for command in args.commands]
        if args.build_only:
            continue
        times = time_libraries(libraries, kernel, args)
        if not times:
            sys.exit(f"{kernel.name}: the results differ")
        ratios.append(times[1] / times[0])
        row = f"{kernel.name:20}{times[0] * 1e3:10.3f}{times[1] * 1e3:10.3f} ms{ratios[-1]:8.2f}"
        print(row, flush=True)
    if ratios:
        print(f"mean {race.compute_geomean(ratios):.2f}, maximum {max(ratios):.2f}")


if __name__ == "__main__":
    main()
