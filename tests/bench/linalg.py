#!/usr/bin/python3
"""Times each kernel of linalg.mlir on tensors and as affine loops. The argument is the program."""

import re
import subprocess
import sys
from pathlib import Path

KERNELS = ("matmul", "convolution", "layer")
ROUNDS = 3


def measure_milliseconds(weft: str, function: str) -> float:
    command = [
        weft,
        "bench",
        str(Path(__file__).with_suffix(".mlir")),
        "-e",
        function,
        "--time",
        "200",
    ]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    number, unit = re.findall(r"^after +([\d.]+) (\S+)", report, re.MULTILINE)[0]
    return float(number) * {"s": 1e3, "ms": 1}.get(unit, 1e-3)


def main() -> None:
    weft = sys.argv[1] if sys.argv[1:] else "build/weft"
    for kernel in KERNELS:
        rounds = [
            [measure_milliseconds(weft, f"{kernel}_{form}") for form in ("tensors", "affine")]
            for _ in range(ROUNDS)
        ]
        tensors, affine = map(min, zip(*rounds))
        print(
            f"{kernel:12} tensors {tensors:.2f} ms, affine {affine:.2f} ms: {tensors / affine:.2f}x"
        )


if __name__ == "__main__":
    main()
