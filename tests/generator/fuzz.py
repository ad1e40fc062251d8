#!/usr/bin/python3
"""Runs seeded random programs through random pipelines, and holds every result against the
interpreter's on the original. Each failure is reduced and saved."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from programs import FEATURES, write_module, write_program

# Each pass with the options to choose from.
PASSES = {
    "canonicalize": [""],
    "cse": [""],
    "sccp": [""],
    "inline": [""],
    "loop-invariant-code-motion": [""],
    "affine-simplify-structures": [""],
    "fold-memref-alias-ops": [""],
    "lower-affine": [""],
    "convert-scf-to-cf": [""],
    "convert-vector-to-scf": ["", "full-unroll", "lower-tensors"],
    "materialize-vectors": ["", "vector-bytes=16"],
    "lower-vector-ops": ["", "register-bytes=8", "register-bytes=64"],
    "affine-loop-fusion": ["", "maximal", "mode=producer", "mode=sibling", "compute-tolerance=5"],
    "affine-loop-tile": ["tile-size=4", "tile-sizes=3,2,5", "tile-size=4 separate", "cache-size=1"],
    "affine-loop-unroll": [
        "",
        "unroll-factor=3",
        "unroll-factor=-1",
        "unroll-factor=2 cleanup-unroll",
    ],
    "affine-loop-unroll-jam": ["", "unroll-jam-factor=2", "unroll-jam-factor=3"],
    "affine-scalrep": [""],
    "affine-data-copy-generate": ["", "generate-dma=0", "generate-dma=1 fast-mem-capacity=1"],
    "affine-pipeline-data-transfer": [""],
    "affine-super-vectorize": [
        "virtual-vector-size=4",
        "virtual-vector-size=8 vectorize-reductions",
        "virtual-vector-size=4 test-fastest-varying=1",
        "virtual-vector-size=2,4",
        "virtual-vector-size=2,2,4",
    ],
    "affine-parallelize": ["", "parallel-reductions", "max-nested=1"],
    "affine-loop-invariant-code-motion": [""],
    "affine-loop-normalize": ["", "promote-single-iter"],
    "affine-loop-coalescing": [""],
    "affine-raise-from-memref": [""],
    "affine-loop-interchange": ["", "", "order=2,0,1"],
    "affine-loop-skew": ["", "factor=2"],
    "affine-loop-distribute": [""],
    "affine-loop-shift": [""],
    "affine-loop-stripmine": ["size=4", "size=3 separate"],
    "one-shot-bufferize": ["allow-return-allocs-from-loops"],
    "eliminate-empty-tensors": [""],
    "linalg-generalize-named-ops": [""],
    "lower-tensors": [""],
    "weft-optimize": ["level=2", "level=3"],
    "convert-linalg-to-loops": [""],
    "convert-linalg-to-parallel-loops": [""],
    "expand-strided-metadata": [""],
    "arith-expand": [""],
    "empty-tensor-to-alloc-tensor": [""],
    "convert-linalg-to-affine-loops": [""],
    "outline-kernels": ["always"],
    "simplify-loop-bounds": [""],
    "buffer-hoisting": [""],
    "buffer-loop-hoisting": [""],
    "promote-buffers-to-stack": [""],
}
PROGRAMS_PER_MODULE = 10


class Failure(Exception):
    """Its arguments are the command that went wrong and what it said."""


@dataclass
class Trial:
    """Passes to apply, and then a way to run."""

    flags: list[str]
    mode: str
    ran: Counter[str] = field(default_factory=Counter)
    fired: Counter[str] = field(default_factory=Counter)


def run_weft(command: str, text: str, *flags: str) -> str:
    words = [options.weft, command, "-", *flags]
    what = shlex.join([command, *flags])
    try:
        done = subprocess.run(
            words, input=text, capture_output=True, text=True, timeout=options.timeout, check=False
        )
    except subprocess.TimeoutExpired:
        raise Failure(what, "no answer in time") from None
    if done.returncode:
        raise Failure(what, f"exit {done.returncode}: {done.stderr[:600]}")
    return done.stdout


def list_kernels(text: str) -> set[str]:
    return set(re.findall(r"^  func.func private @kernel.*?^  }", text, re.MULTILINE | re.DOTALL))


def interpret_program(text: str, after: str) -> str:
    try:
        return run_weft("run", text, "--interpret")
    except Failure as failure:
        raise Failure(after, failure.args[1]) from None


def check_round_trip(text: str) -> None:
    generic = run_weft("opt", text, "--mlir-print-op-generic")
    if run_weft("opt", generic, "--mlir-print-local-scope") != text:
        raise Failure("the printer", "printing what was printed gives another text")


def check_program(source: str, trial: Trial) -> None:
    text = run_weft("opt", source, "--mlir-print-local-scope")
    expected = interpret_program(text, "the generator")
    for flag in trial.flags:
        before, text = text, run_weft("opt", text, flag, "--mlir-print-local-scope")
        name = flag.removeprefix("--").split("=")[0]
        trial.ran[name] += len(list_kernels(before))
        trial.fired[name] += len(list_kernels(before) - list_kernels(text))
        if text != before and interpret_program(text, flag) != expected:
            raise Failure(flag, "changes the result")
    check_round_trip(text)
    if trial.mode != "--interpret" and run_weft("run", text, trial.mode, "--no-cache") != expected:
        if interpret_program(run_weft("opt", text, trial.mode), trial.mode) != expected:
            raise Failure(trial.mode, "changes the result")
        raise Failure(f"run {trial.mode}", "differs from the interpreter")


def find_failure(source: str, flags: list[str], mode: str) -> Failure | None:
    try:
        check_program(source, Trial(flags, mode))
    except Failure as failure:
        return failure
    return None


def statement_end(lines: list[str], first: int) -> int:
    depth = 0
    for end in range(first, len(lines)):
        depth += lines[end].endswith("{") - lines[end].lstrip().startswith("}")
        if depth <= 0:
            return end + 1
    return first + 1


def reduce_program(seed: int, text: str, trial: Trial, failure: Failure) -> str:
    """Drops the passes, and then the kernel's statements, that the failure does not need."""

    def still_fails(candidate: str, flags: list[str]) -> bool:
        found = find_failure(write_module({seed: candidate}), flags, trial.mode)
        return found is not None and (found.args[0], found.args[1][:8]) == (
            failure.args[0],
            failure.args[1][:8],
        )

    flags = trial.flags
    for flag in trial.flags:
        if still_fails(text, [f for f in flags if f != flag]):
            flags = [f for f in flags if f != flag]
    lines = text.split("\n")
    for first in (
        range(lines.index("  return") - 1, 0, -1) if "in time" not in failure.args[1] else ()
    ):
        shorter = lines[:first] + lines[statement_end(lines, first) :]
        defined = re.match(r"\s*(%\w+)", lines[first])
        is_needed = defined and re.search(
            defined[1] + r"\b", "\n".join(shorter[: shorter.index("  return")])
        )
        if (
            not is_needed
            and lines[first].strip()[0] not in "}^"
            and still_fails("\n".join(shorter), flags)
        ):
            lines = shorter
    command = f"weft opt FILE {shlex.join(flags)} | weft run - {trial.mode}"
    return f"// {command}\n" + write_module({seed: "\n".join(lines)})


def report_failure(programs: dict[int, str], trial: Trial, failure: Failure) -> str:
    saved = f"// {shlex.join(trial.flags)} {trial.mode}\n{write_module(programs)}"
    seed = min(programs)
    for candidate, text in programs.items():
        if alone := find_failure(write_module({candidate: text}), trial.flags, trial.mode):
            seed, failure, saved = candidate, alone, reduce_program(candidate, text, trial, alone)
            break
    path: Path = options.failures / f"{seed}.mlir"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(saved)
    return f"{path}: {failure.args[0]}: {failure.args[1]}"


def run_module(first: int) -> tuple[Trial, bool]:
    rng = Random(first)
    seeds = range(first, min(first + PROGRAMS_PER_MODULE, options.seed + options.count))
    programs = {seed: write_program(seed, options.features, options.large) for seed in seeds}
    names = rng.sample(options.passes, min(rng.randint(0, 5), len(options.passes)))
    flags = [f"--{name}={rng.choice(PASSES[name])}".removesuffix("=") for name in names]
    trial = Trial(flags, rng.choice(options.modes))
    try:
        check_program(write_module(programs), trial)
    except Failure as failure:
        print(report_failure(programs, trial, failure), flush=True)
        return trial, False
    return trial, True


def main() -> bool:
    firsts = range(options.seed, options.seed + options.count, PROGRAMS_PER_MODULE)
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(run_module, firsts))
    ran = sum((trial.ran for trial, _ in outcomes), Counter[str]())
    fired = sum((trial.fired for trial, _ in outcomes), Counter[str]())
    for name in sorted(ran):
        print(f"{name:36} changed {fired[name] / ran[name]:4.0%} of {ran[name]} programs")
    failures = sum(not passed for _, passed in outcomes)
    print(f"{options.count} programs in {len(outcomes)} modules, of which {failures} failed")
    return not failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10000, help="how many programs")
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--large", action="store_true", help="sizes that -O3 tiles and threads")
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=[*FEATURES])
    parser.add_argument("--passes", nargs="*", choices=PASSES, default=[*PASSES], metavar="PASS")
    parser.add_argument(
        "--modes",
        type=lambda text: text.split(","),
        default=["-O0", "-O3", "-O3", "-O2", "-O1"],
        help="how to run, as in --modes=-O3,--interpret",
    )
    parser.add_argument("--weft", default="build/weft")
    parser.add_argument("--failures", type=Path, default=Path("build/failures"), help="a directory")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one command")
    options = parser.parse_args()
    sys.exit(not main())
