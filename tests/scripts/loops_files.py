#!/usr/bin/python3
"""One parser reads the kernels of the dense and the irregular suite, and writes valid MLIR for them."""

import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1] / "bench"
sys.path.insert(0, str(BENCH / "irregular"))
sys.dont_write_bytecode = True
from emitters import emit_mlir
from kernel_language import read_kernels

paths = sorted(BENCH.rglob("*.loops"))
assert {path.parent for path in paths} == {BENCH, BENCH / "irregular"}
for path in paths:
    modules = "// -----\n".join(map(emit_mlir, read_kernels(path).values()))
    command = ["weft", "opt", "--split-input-file", "-o", "/dev/null", "-"]
    subprocess.run(command, input=modules, text=True, check=True)
