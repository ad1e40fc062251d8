#!/usr/bin/python3
"""Checks schedules on the benchmark kernels.

`round-trip`: applying the printed schedule, which verifies it, gives the IR that -O3 gives.
`mutate`: each seeded mutant of such a schedule is either refused or gives the same bits.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1] / "bench"
sys.path.insert(0, str(BENCH))
sys.dont_write_bytecode = True
import loops

# At a tenth of the size, such a cache gives the kernels their usual strategies.
SMALL_MACHINE = (
    "--weft-optimize=cores=2 l2-bytes=32768 vector-bytes=32 parameters=min_parallel_ops:20000"
)
SMALL_SCALE = 0.1
NUMBER = re.compile(r"(?<![\w.\"])\d+(?![\w.\"])")


def run_weft(args, *arguments):
    command = [args.weft, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)


def get_output(args, *arguments):
    done = run_weft(args, *arguments)
    assert done.returncode == 0, f"{arguments}: {done.stderr}"
    return done.stdout


def check_round_trip(args, kernel, directory, is_dynamic):
    source, schedule = directory / f"{kernel.name}.mlir", directory / f"{kernel.name}.schedule"
    source.write_text(loops.to_mlir(kernel, is_dynamic))
    optimizer = SMALL_MACHINE if args.small else "-O3"
    schedule.write_text(get_output(args, "opt", source, optimizer, "--print-schedule"))
    if "schedule.nest" not in schedule.read_text():
        print(f"{kernel.name} has only irregular nests, which have no schedule")
    applied = get_output(args, "opt", source, optimizer, f"--schedule={schedule}")
    assert applied == get_output(args, "opt", source, optimizer), f"{kernel.name}: the IR differs"


def change_number(rng, line):
    matches = list(NUMBER.finditer(line))
    if not matches:
        return line
    match = rng.choice(matches)
    old = int(match[0])
    new = rng.choice([old + 1, max(old - 1, 0), 2 * old, old // 2, rng.randrange(4)])
    return f"{line[: match.start()]}{new}{line[match.end() :]}"


def change_loop_kind(rng, line):
    match = re.match(r" *schedule\.(?:loop|tile|vectorize) (\d+|\{.*\}|affine_map<.*\)>)", line)
    if not match:
        return re.sub(r"schedule\.wavefront", "schedule.parallel", line)
    kinds = ["parallel [%s] by [3]", "vectorize %s lanes 4", "loop %s jam 2", "tile %s by 5"]
    kinds += [
        "loop %s unroll 3",
        "vectorize %s lanes 4 overlap 1",
        "vectorize %s lanes 2 reduction",
    ]
    return "schedule." + rng.choice(kinds) % match[1]


def mutate_schedule(rng, text):
    lines = text.splitlines()
    nodes = [i for i, line in enumerate(lines) if re.match(r" +schedule\.(?!statement)", line)]
    # Changes to outer nodes matter most, and stay few among those of a long schedule.
    index = nodes[int(len(nodes) * rng.random() ** 2)]
    line, is_flat = lines[index], not lines[index].endswith("{")
    kind = rng.randrange(6)
    if kind == 0 and is_flat:
        del lines[index]
    elif kind == 1 and is_flat and index + 1 in nodes and not lines[index + 1].endswith("{"):
        lines[index : index + 2] = lines[index + 1], line
    elif kind == 2:
        lines[index] = change_loop_kind(rng, line)
    elif kind == 3:
        names = sorted(set(re.findall(r'"S[\w.]+"', text)))
        lines[index] = re.sub(r'"S[\w.]+"', rng.choice(names), line, count=1)
    else:
        lines[index] = change_number(rng, line)
    # What follows the change in its block is often left open, so that more mutants fit.
    if rng.random() < 0.6 and lines[index].lstrip().startswith("schedule") and is_flat:
        indent = len(line) - len(line.lstrip())
        end = next(i for i in range(index + 1, len(lines)) if not lines[i].startswith(" " * indent))
        del lines[index + 1 : end]
    return "\n".join(lines) + "\n"


def check_mutant(args, kernel, directory, seed):
    """Returns whether the mutant was accepted, or None if the kernel has no schedule."""
    rng = random.Random(seed)
    is_dynamic = rng.random() < 0.3
    source, schedule = directory / "kernel.mlir", directory / "mutant.schedule"
    source.write_text(loops.to_mlir(kernel, is_dynamic))
    original = mutant = get_output(args, "opt", source, SMALL_MACHINE, "--print-schedule")
    if "schedule.nest" not in original:
        return None
    while mutant == original:
        mutant = mutate_schedule(rng, original)
    schedule.write_text(mutant)
    sizes = [size for size in kernel.sizes.values() if is_dynamic]
    flags = [f"--schedule={schedule}", "--jit", "--inputs=1", "--no-overlap"]
    done = run_weft(args, "diff", source, SMALL_MACHINE, *sizes, *flags)
    is_refused = done.returncode == 2 and re.search(r"mutant\.schedule:\d+:\d+: error", done.stderr)
    assert done.returncode == 0 or is_refused, (
        f"seed {seed}, {kernel.name}: {done.stdout}{done.stderr}\n{mutant}"
    )
    return not is_refused


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["round-trip", "mutate"])
    parser.add_argument("kernels", nargs="*", help="names to check (default: all)")
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--small", action="store_true", help="round trips at a tenth of the size")
    parser.add_argument("--seed", type=int, default=0, help="of the first mutant")
    parser.add_argument("--count", type=int, default=1000, help="of mutants")
    args = parser.parse_intermixed_args()
    scale = SMALL_SCALE if args.small or args.check == "mutate" else 1
    kernels = [
        kernel
        for file in (BENCH / "kernels.loops", BENCH / "others.loops")
        for kernel in loops.read_kernels(file, scale)
        if not args.kernels or kernel.name in args.kernels
    ]
    with tempfile.TemporaryDirectory() as name:
        if args.check == "round-trip":
            for kernel in kernels:
                check_round_trip(args, kernel, Path(name), is_dynamic=False)
                check_round_trip(args, kernel, Path(name), is_dynamic=True)
            print(f"{len(kernels)} kernels give identical IR, with static and dynamic shapes")
            return
        seeds = range(args.seed, args.seed + args.count)
        verdicts = [check_mutant(args, kernels[s % len(kernels)], Path(name), s) for s in seeds]
    accepted_count, refused_count = verdicts.count(True), verdicts.count(False)
    print(f"{accepted_count} mutants gave the same bits, and {refused_count} were refused")
    assert accepted_count and refused_count


if __name__ == "__main__":
    main()
