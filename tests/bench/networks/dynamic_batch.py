#!/usr/bin/env python3
"""Times ResNet-18 with a dynamic batch beside the static one, alternating between them.

The exit status is 1 if their results differ, or the dynamic batch takes over 20% longer.
"""

import statistics
import sys
import time
from functools import partial

import numpy as np
from graph import Graph
from networks import build_resnet18

# No weight's leading size is this.
PLACEHOLDER = 11
ROUND_COUNTS = {1: 40, 8: 10}  # By batch size.
MAX_RATIO, TOLERANCE = 1.2, 1e-4


def export_static(build, batch):
    """Returns the text and the input. The weights are the same for any `batch`."""
    graph = Graph()
    text = graph.export_mlir(build(graph, batch=PLACEHOLDER))
    (x,) = graph.inputs.values()
    return text.replace(f"tensor<{PLACEHOLDER}x", f"tensor<{batch}x"), x[:batch]


def export_dynamic(build):
    """For a network with one input, whose reshapes only drop dimensions."""
    lines = export_static(build, PLACEHOLDER)[0].split("\n", 2)
    parameter, input_type = lines[1].split("(")[1].split(")")[0].split(": ")
    lines[1] += "\n%c0 = arith.constant 0 : index"
    lines[1] += f"\n%batch = tensor.dim {parameter}, %c0 : {input_type}"
    text = "\n".join(lines)
    text = text.replace(f"empty() : tensor<{PLACEHOLDER}x", "empty(%batch) : tensor<?x")
    return text.replace(f"tensor<{PLACEHOLDER}x", "tensor<?x")


def time_call(call):
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def main():
    import weft

    dynamic = weft.compile(export_dynamic(build_resnet18), fast_math=True).main
    has_failed = False
    for batch, round_count in ROUND_COUNTS.items():
        text, x = export_static(build_resnet18, batch)
        calls = [partial(f, x) for f in (weft.compile(text, fast_math=True).main, dynamic)]
        expected, actual = (call() for call in calls)
        error = np.abs(actual - expected).max() / np.abs(expected).max()
        rounds = [[time_call(call) for call in calls] for _ in range(round_count)]
        static_ms, dynamic_ms = map(statistics.median, zip(*rounds))
        ratio = statistics.median(second / first for first, second in rounds)
        print(
            f"batch {batch}: static {static_ms:.1f} ms, dynamic {dynamic_ms:.1f} ms, "
            f"median ratio {ratio:.2f}, relative error {error:.1g}"
        )
        has_failed |= ratio > MAX_RATIO or not error <= TOLERANCE
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
