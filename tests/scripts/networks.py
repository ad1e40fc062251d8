#!/usr/bin/python3
"""Small versions of the benchmark's networks give the interpreter's bits in strict mode, and nearly
its values under fast-math."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, "tests/bench/networks")
import networks
from dynamic_batch import export_dynamic
from graph import Graph
from others import apply_conv_relu, build_unet


def export_network(build):
    graph = Graph()
    return graph.export_mlir(build(graph))


def build_convolutions(graph):
    """Sizes for both of Winograd's tile sizes, neither of which divides them."""
    x = apply_conv_relu(graph, graph.add_input(1, 2, 13, 14), 16, 1)
    x = graph.apply_add(x, apply_conv_relu(graph, x, 16, 3))
    return [x, apply_conv_relu(graph, apply_conv_relu(graph, x, 40, 1, 2), 35, 3)]


def run_network(text, flags):
    with tempfile.TemporaryDirectory() as directory:
        command = ["weft", "run", "-", "-o", directory, "--remarks", *flags]
        result = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
        assert result.returncode == 0, result.stderr
        is_one_graph = result.stderr.count("compiled as one graph") == 1
        assert is_one_graph or "--interpret" in flags, result.stderr
        return [np.load(path) for path in sorted(Path(directory).glob("result*.npy"))]


def check_network(name, text, flags=(), checks_fast_math=False, passes=()):
    expected = run_network(text, ["--interpret", *flags])
    flags = [*flags, *passes]
    assert expected, name
    for actual, reference in zip(run_network(text, flags), expected, strict=True):
        assert actual.tobytes() == reference.tobytes(), name
    if checks_fast_math:
        for actual, reference in zip(run_network(text, ["--fast-math", *flags]), expected):
            assert np.abs(actual - reference).max() <= 2e-5 * np.abs(reference).max(), name


for name, build, checks_fast_math in (
    ("resnet18", partial(networks.build_resnet18, size=20, width=4), False),
    ("mobilenet_v2", partial(networks.build_mobilenet_v2, size=16, divisor=8), False),
    ("bert_encoder", partial(networks.build_bert_encoder, token_count=11, size=24), True),
    ("llama_decode", partial(networks.build_llama_decode, head_size=4, cache_length=18), False),
    ("mlp", partial(networks.build_mlp, batch=7, width=20), True),
    ("lstm", partial(networks.build_lstm, step_count=3, size=12), False),
    ("unet", partial(build_unet, size=8, width=2), False),
    ("convolutions", build_convolutions, True),
):
    check_network(name, export_network(build), checks_fast_math=checks_fast_math)
check_network("dynamic batch", export_dynamic(partial(networks.build_mlp, width=8)), ["--size=38"])
# Stages and Strassen's algorithm, which the cost models keep for larger sizes.
for name, build in (
    ("bert_encoder", partial(networks.build_bert_encoder, token_count=11, size=96)),
    ("convolutions", build_convolutions),
):
    check_network(name, export_network(build), [], True, ["--compile-tensor-graphs=always"])
