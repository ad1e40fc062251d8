#!/usr/bin/python3
"""Checks that kernels which are written in unusual ways run and compile as fast as expected.

Prints one row for each sample: a figure, and the limit that it must not exceed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True
from cliffs import read_times

ROUND_COUNT, ROUND_MILLISECONDS = 4, 30
# Code that cannot be faster than the plain loops may differ from them by the noise of a timing.
MAX_PLAIN_RATIO = 1.03


def run_weft(*arguments, environment=None):
    command = [options.weft, *map(str, arguments)]
    environment = os.environ | (environment or {})
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def time_calls(*argument_lists, environment=None):
    """For each list of arguments of `weft bench`, its best seconds before and after optimizing."""
    rounds = [[] for _ in argument_lists]
    for _ in range(ROUND_COUNT):
        for times, arguments in zip(rounds, argument_lists):
            done = run_weft(
                "bench", *arguments, "--time", ROUND_MILLISECONDS, environment=environment
            )
            times.append(read_times(done.stdout))
    return [list(map(min, *times)) for times in rounds]


def time_build(path, *flags):
    start = time.perf_counter()
    run_weft("build", path, "-o", scratch / "kernel.o", "--no-cache", *flags)
    return time.perf_counter() - start


def check_against_plain(path, arguments=(), environment=None):
    [(before, after)] = time_calls([path, *arguments], environment=environment)
    return after / before, MAX_PLAIN_RATIO, "of the time of the plain loops"


def check_dynamic_batch(path):
    common = [path, "--fast-math", "--general", "--size", 1, "-e"]
    static, dynamic = time_calls([*common, "convolve_static"], [*common, "convolve_dynamic"])
    return dynamic[1] / static[1], 1.3, "of the time with a static batch"


def check_half_precision(path):
    single_path = scratch / "matmul_f32.mlir"
    single_path.write_text(path.read_text().replace("f16", "f32"))
    half, single = time_calls([path], [single_path])
    return half[1] / single[1], 4, "of the time with f32"


def check_build_time(path):
    return time_build(path), 3.3, "seconds to build"


def check_reoptimizing(path):
    tiled_path = scratch / "tiled.mlir"
    run_weft("opt", "-O3", path, "-o", tiled_path)
    ratio = time_build(tiled_path, "-O1") / time_build(tiled_path, "-O1", "--unchecked")
    return ratio, 2, "of the time to build with --unchecked"


def check_output(path, expected):
    done = run_weft("opt", "-O3", "--remarks", path)
    remarks = [line for line in done.stderr.splitlines() if "remark:" in line]
    return int(expected not in "\n".join([done.stdout, *remarks])), 0, f"missing '{expected}'"


ONE_THREAD = {"OMP_NUM_THREADS": "1"}
CHECKS = {
    "dynamic_batch_conv": check_dynamic_batch,
    "fft": partial(check_against_plain, arguments=["--size", 256]),
    "many_parameters": check_build_time,
    "matmul_f16": check_half_precision,
    "mutated_mlp": partial(check_against_plain, environment=ONE_THREAD),
    "mutated_trmm": partial(check_against_plain, arguments=[101, 101], environment=ONE_THREAD),
    "parallel_dropped": partial(check_output, expected="scf.parallel"),
    "reoptimize_cholesky": check_reoptimizing,
    "scan": partial(check_against_plain, arguments=["--size", 4_000_000]),
    "schedule_dropped": partial(check_output, expected="scf.parallel"),
    "splat_weight_conv": partial(check_output, expected="is a contraction"),
    "sum": partial(check_against_plain, arguments=["--size", 4_000_000]),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=[*CHECKS])
parser.add_argument("--weft", default="build/weft")
parser.add_argument("--directory", type=Path, default=Path(__file__).parent / "samples")
options = parser.parse_args()
miss_count = 0
with tempfile.TemporaryDirectory() as directory:
    scratch = Path(directory)
    for name in options.names:
        figure, limit, meaning = CHECKS[name](options.directory / f"{name}.mlir")
        miss_count += figure > limit
        verdict = "MISS" if figure > limit else "ok"
        print(f"{name:20} {verdict:4} {figure:5.2f} {meaning} (limit {limit})", flush=True)
print(f"{len(options.names) - miss_count} of {len(options.names)} samples are as expected")
sys.exit(miss_count > 0)
