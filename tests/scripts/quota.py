#!/usr/bin/python3
"""Wherever isl's quota runs out, -O3 leaves valid loops that give the same results."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1] / "bench"
sys.path.insert(0, str(BENCH))
sys.dont_write_bytecode = True
import loops

rng = random.Random(int(sys.argv[1]) if sys.argv[1:] else 0)
failure_count = 0
for kernel in loops.read_kernels(BENCH / "kernels.loops", 0.07):
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(loops.to_mlir(kernel))
        file.flush()
        for command in (["opt"], ["opt"], ["diff", "--jit", "--inputs", "1", "--no-cache"]):
            options = f"cores=2 l2-bytes=8192 quota={int(10 ** rng.uniform(3, 5.3))}"
            arguments = ["weft", *command, file.name, f"--weft-optimize={options}", "--remarks"]
            done = subprocess.run(arguments, capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{kernel.name}, {options}: {done.stderr[-2000:]}"
            failure_count += "exceeds a limit" in done.stderr
assert failure_count > 20
