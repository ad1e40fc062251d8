#!/usr/bin/python3
"""Accesses at constant offsets share their checks, and each of them still faults out of bounds."""

import subprocess

ROW_COUNT, COLUMN_COUNT = 9, 8


def make_kernel():
    lines = [
        "func.func @sum(%m: memref<?x?xi32>, %i: index, %j: index) -> i32 {",
        "%s0 = arith.constant 0 : i32",
    ]
    for n in range(ROW_COUNT * COLUMN_COUNT):
        row, column = divmod(n, COLUMN_COUNT)
        lines.append(f"%x{n} = affine.load %m[%i + {row}, %j + {column}] : memref<?x?xi32>")
        lines.append(f"%s{n + 1} = arith.addi %s{n}, %x{n} : i32")
    return "\n".join([*lines, f"return %s{ROW_COUNT * COLUMN_COUNT} : i32", "}"])


def run_weft(*arguments):
    return subprocess.run(
        ["weft", *arguments], input=make_kernel(), capture_output=True, text=True, check=False
    )


lowered = run_weft("opt", "-", "--mark-checks", "--lower-affine", "--lower-to-core")
assert 0 < lowered.stdout.count("weft.assert") <= 4, lowered.stdout
matrix = str([[1] * 10] * 10)
for i, j in [(0, 0), (1, 2), (2, 0), (0, 3), (-1, 0), (0, -1), (2**63 - 1, 0)]:
    result = run_weft("run", "-", "-O0", "--", matrix, str(i), str(j))
    if 0 <= i <= 10 - ROW_COUNT and 0 <= j <= 10 - COLUMN_COUNT:
        assert result.stdout.strip() == str(ROW_COUNT * COLUMN_COUNT), result
    else:
        assert "out-of-bounds access" in result.stderr, result
