#!/usr/bin/python3
"""Each family of kernels gets its strategy from -O3, and keeps its results for each vector size."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1] / "bench"
sys.path.insert(0, str(BENCH))
sys.dont_write_bytecode = True
import loops

# kernel: (scale, what the remarks must say)
STRATEGIES = {
    "gemm": (0.13, "is a contraction"),
    "syrk": (0.13, "is a contraction"),
    "conv_nhwc": (0.4, "is a contraction"),
    "symm": (0.3, "keeps intermediate values in cache"),
    "doitgen": (0.3, "keeps intermediate values in cache"),
    "ludcmp": (0.1, "blocked reduction: in tiles"),
    "cholesky": (0.1, "blocked reduction: in tiles"),
    "trisolv": (0.2, "blocked reduction: in tiles"),
    "nussinov": (0.1, "wavefront of 48 x 48"),
    "gramschmidt": (0.15, "has temporal tiles"),
    "floyd_warshall": (0.1, "saves its pivots(.|\\n)*split around"),
    "jacobi_2d": (0.1, "is a stencil"),
    "heat_3d": (0.2, "is a stencil"),
    "seidel_2d": (0.05, "along a wavefront"),
    "adi": (0.05, "outer loop vectorized"),
    "deriche": (0.05, "outer loop vectorized"),
    "atax": (0.3, "read from memory once"),
    "bicg": (0.3, "fused in a wavefront"),
    "blur": (0.1, "overlapped tiling"),
    "transpose": (0.2, "is parallelized"),
    "pair_forces": (0.03, "outer loop vectorized"),
    "rows_16": (0.1, "is a contraction"),
    "gru": (0.3, "is a contraction"),
    "back_subst": (0.1, "blocked reduction: in tiles"),
}


def check_kernel(name, scale, remark, vector_bytes, is_dynamic, cores=2):
    kernels = [k for file in BENCH.glob("*.loops") for k in loops.read_kernels(file, scale)]
    kernel = next(k for k in kernels if k.name == name)
    options = f"--weft-optimize=cores={cores} l2-bytes=32768 vector-bytes={vector_bytes}"
    options += " parameters=min_parallel_ops:20000,min_stream_tile_bytes:512,stream_tile_rows:16"
    environment = {**os.environ, "OMP_NUM_THREADS": str(cores), "OMP_WAIT_POLICY": "passive"}
    sizes = [str(size) for size in kernel.sizes.values() if is_dynamic]
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(loops.to_mlir(kernel, is_dynamic))
        file.flush()
        flags = ["--jit", "--inputs", "1", "--no-overlap", "--no-cache", "--remarks"]
        command = ["weft", "diff", file.name, options, *sizes, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    assert done.returncode == 0, f"{name}: {done.stdout}{done.stderr}"
    assert is_dynamic or re.search(remark, done.stderr), f"{name}: {done.stderr}"


for n, (name, (scale, remark)) in enumerate(STRATEGIES.items()):
    check_kernel(name, scale, remark, vector_bytes=32, is_dynamic=False)
    check_kernel(name, scale, remark, vector_bytes=(16, 64)[n % 2], is_dynamic=True)

for name in ("gemm", "symm", "doitgen", "cholesky", "floyd_warshall", "nussinov", "jacobi_2d"):
    check_kernel(name, STRATEGIES[name][0], "", vector_bytes=32, is_dynamic=False, cores=64)
