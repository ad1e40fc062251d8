#!/usr/bin/python3
"""Kernels that share one run of GCC are still cached, and linked, one by one."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

# Enough distinct kernels for batches of two on the two cores that the test uses.
LAYER_COUNT = 14


def write_model(edited_layer: int | None) -> str:
    lines = []
    for layer in range(LAYER_COUNT):
        source, result = f"tensor<2x{layer + 2}xf32>", f"tensor<2x{layer + 3}xf32>"
        weights = f"tensor<{layer + 2}x{layer + 3}xf32>"
        activation = "negf" if layer == edited_layer else "abs"
        lines += [
            f"%w{layer} = arith.constant dense<0.125> : {weights}",
            f"%z{layer} = arith.constant dense<0.0> : {result}",
            f"%p{layer} = linalg.matmul ins(%x{layer}, %w{layer} : {source}, {weights})",
            f"    outs(%z{layer} : {result}) -> {result}",
            f"%x{layer + 1} = linalg.{activation} ins(%p{layer} : {result})",
            f"    outs(%z{layer} : {result}) -> {result}",
        ]
    header = f"func.func @main(%x0: tensor<2x2xf32>) -> {result} {{"
    return "\n".join([header, *lines, f"return %x{LAYER_COUNT} : {result}", "}"])


class KernelBatchTest(unittest.TestCase):
    def test_an_edit_compiles_one_kernel(self) -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        with tempfile.TemporaryDirectory() as directory:
            os.environ["XDG_CACHE_HOME"] = directory
            entry_counts = []
            for text in write_model(None), write_model(LAYER_COUNT - 1):
                compiled, expected = (
                    subprocess.check_output(["weft", "run", "-", mode], input=text, text=True)
                    for mode in ("-O3", "--interpret")
                )
                self.assertEqual(compiled, expected)
                entry_counts.append(len(list(Path(directory, "weft").iterdir())))
            # The module has an entry too.
            self.assertGreater(entry_counts[0], LAYER_COUNT)
            self.assertEqual(entry_counts[1], entry_counts[0] + 2)


unittest.main()
