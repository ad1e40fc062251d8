#!/usr/bin/python3
"""Measures the time and memory of compiling models, and fails if one is above its limit."""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
MEGABYTE = 10**6
RUN_TIME_TOLERANCE = 1.05  # for the noise between two measurements
TIME_COMPILE = (
    "import pathlib, sys, time, weft; start = time.perf_counter(); "
    "weft.compile(pathlib.Path(sys.argv[1])); print(time.perf_counter() - start)"
)
Tensor = tuple[str, tuple[int, ...]]


def format_type(shape: tuple[int, ...]) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


class Network:
    """One function on tensors, as torch-mlir writes it."""

    def __init__(self) -> None:
        self.lines = ["%zero = arith.constant 0.0 : f32"]
        self.resources: list[str] = []
        self.random = np.random.default_rng(0)

    def add_op(self, text: str, shape: tuple[int, ...]) -> Tensor:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", shape

    def add_weights(self, *shape: int) -> Tensor:
        data = self.random.random(shape, np.float32) / np.float32(np.prod(shape[1:]))
        name = f"w{len(self.resources)}"
        self.resources.append(f'{name}: "0x04000000{data.tobytes().hex()}"')
        return self.add_op(f"arith.constant dense_resource<{name}> : {format_type(shape)}", shape)

    def add_linalg(
        self, op: str, inputs: list[Tensor], shape: tuple[int, ...], body: str = ""
    ) -> Tensor:
        result = format_type(shape)
        init = self.add_op(f"tensor.empty() : {result}", shape)[0]
        if not body:
            fill = f"linalg.fill ins(%zero : f32) outs({init} : {result}) -> {result}"
            init = self.add_op(fill, shape)[0]
        names = ", ".join(name for name, _ in inputs)
        types = ", ".join(format_type(sizes) for _, sizes in inputs)
        return self.add_op(
            f"linalg.{op} ins({names} : {types}) outs({init} : {result}) {body} -> {result}", shape
        )

    def add_elementwise(self, inputs: list[Tensor], body: str) -> Tensor:
        """`body` computes %r from %a0, %a1 and so on. A vector is indexed by channel."""
        indices = ["c" if len(shape) == 1 else "n, c, h, w" for _, shape in [*inputs, inputs[0]]]
        maps = ", ".join(f"affine_map<(n, c, h, w) -> ({index})>" for index in indices)
        iterators = ", ".join(['"parallel"'] * 4)
        arguments = ", ".join(f"%a{index}: f32" for index in range(len(indices)))
        return self.add_linalg(
            f"generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}",
            inputs,
            inputs[0][1],
            f"{{\n^bb0({arguments}):\n{body}\nlinalg.yield %r : f32\n}}",
        )

    def add_window_op(
        self, op: str, x: Tensor, window: Tensor, channels: int, stride: int
    ) -> Tensor:
        (_, depth, size, _), border = x[1], window[1][-1] // 2
        if border:
            shape, sides = (1, depth, size + 2 * border, size + 2 * border), [0, 0, border, border]
            x = self.add_op(
                f"tensor.pad {x[0]} low{sides} high{sides} {{\n"
                "^bb0(%n: index, %c: index, %h: index, %w: index):\ntensor.yield %zero : f32\n"
                f"}} : {format_type(x[1])} to {format_type(shape)}",
                shape,
            )
        op += f" {{strides = dense<{stride}> : vector<2xi64>}}"
        return self.add_linalg(op, [x, window], (1, channels, size // stride, size // stride))

    def add_normalized_convolution(
        self, x: Tensor, channels: int, size: int, stride: int
    ) -> Tensor:
        filters = self.add_weights(channels, x[1][1], size, size)
        x = self.add_window_op("conv_2d_nchw_fchw", x, filters, channels, stride)
        body = "%scaled = arith.mulf %a0, %a1 : f32\n%r = arith.addf %scaled, %a2 : f32"
        return self.add_elementwise(
            [x, self.add_weights(channels), self.add_weights(channels)], body
        )

    def add_relu(self, x: Tensor) -> Tensor:
        return self.add_elementwise([x], "%r = arith.maximumf %a0, %zero : f32")

    def format_module(self, argument: Tensor, result: Tensor) -> str:
        result_type, body = format_type(result[1]), "\n".join(self.lines)
        resources = ",\n".join(self.resources)
        return (
            f"func.func @main({argument[0]}: {format_type(argument[1])}) -> {result_type} {{\n"
            f"{body}\nreturn {result[0]} : {result_type}\n}}\n"
            f"{{-# dialect_resources: {{builtin: {{\n{resources}\n}}}} #-}}\n"
        )


def write_resnet18() -> str:
    network, image = Network(), ("%image", (1, 3, 224, 224))
    x = network.add_relu(network.add_normalized_convolution(image, 64, 7, 2))
    window = network.add_op("tensor.empty() : tensor<3x3xf32>", (3, 3))
    x = network.add_window_op("pooling_nchw_max", x, window, 64, 2)
    for channels in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = channels // x[1][1]
        branch = network.add_relu(network.add_normalized_convolution(x, channels, 3, stride))
        branch = network.add_normalized_convolution(branch, channels, 3, 1)
        shortcut = x if stride == 1 else network.add_normalized_convolution(x, channels, 1, stride)
        x = network.add_relu(
            network.add_elementwise([branch, shortcut], "%r = arith.addf %a0, %a1 : f32")
        )
    window = network.add_op("tensor.empty() : tensor<7x7xf32>", (7, 7))
    x = network.add_linalg("pooling_nchw_sum", [x, window], (1, 512, 1, 1))
    x = network.add_linalg(
        "conv_2d_nchw_fchw", [x, network.add_weights(1000, 512, 1, 1)], (1, 1000, 1, 1)
    )
    return network.format_module(image, x)


def write_large_constant() -> str:
    network, row = Network(), ("%row", (1, 5000))
    weights = network.add_weights(5000, 10000)
    return network.format_module(row, network.add_linalg("matmul", [row, weights], (1, 10000)))


def write_tensor_products() -> str:
    network, matrix = Network(), ("%matrix", (256, 256))
    x: Tensor = matrix
    for _ in range(200):
        x = network.add_linalg("matmul", [x, matrix], matrix[1])
    return network.format_module(matrix, x)


def write_memref_products() -> str:
    matrix = "memref<256x256xf32>"
    products = "".join(
        f"linalg.matmul ins(%m{i % 3}, %m{(i + 1) % 3} : {matrix}, {matrix}) outs(%m{(i + 2) % 3} : {matrix})\n"
        for i in range(200)
    )
    return f"func.func @main(%m0: {matrix}, %m1: {matrix}, %m2: {matrix}) {{\n{products}return\n}}"


def measure_command(*command: str | Path) -> tuple[float, float, str]:
    """Returns the seconds, the peak megabytes of the largest process, and the output."""
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / MEGABYTE, done.stdout


def report_figure(name: str, value: float, unit: str, limit: float) -> bool:
    print(f"{name:44} {value:8.2f} {unit:2}   limit {limit:.2f}", flush=True)
    return value <= limit


def measure_model(name: str, weft: Path, path: Path) -> list[bool]:
    memory_limit = 300 + 4 * (path.stat().st_size / 2) / MEGABYTE
    python = (sys.executable, "-c", TIME_COMPILE, path)
    _, python_peak, seconds = measure_command(*python)
    cached = min(float(measure_command(*python)[2]) for _ in range(3))
    run_peak = measure_command(weft, "run", path)[1]
    build_peak = measure_command(weft, "build", path, "-o", path.with_suffix(".so"))[1]
    return [
        report_figure(f"{name}: compile", float(seconds), "s", 4),
        report_figure(
            f"{name}: ready from the cache", cached, "s", 0.2 * max(1, path.stat().st_size / 94e6)
        ),
        report_figure(f"{name}: peak memory, Python", python_peak, "MB", memory_limit),
        report_figure(f"{name}: peak memory, weft run", run_peak, "MB", memory_limit),
        report_figure(f"{name}: peak memory, weft build", build_peak, "MB", memory_limit),
    ]


def time_build(weft: Path, path: Path, output: Path) -> float:
    start = time.perf_counter()
    subprocess.run([weft, "build", path, "--no-cache", "-o", output], check=True)
    return time.perf_counter() - start


def time_matmul_call(library: Path, matrices: np.ndarray) -> float:
    size = matrices.shape[-1]
    descriptors = [
        (ctypes.c_int64 * 7)(matrix.ctypes.data, matrix.ctypes.data, 0, size, size, size, 1)
        for matrix in matrices
    ]
    function = ctypes.CDLL(str(library))._mlir_ciface_matmul
    start = time.perf_counter()
    function(*descriptors)
    return time.perf_counter() - start


def measure_matmul(weft: Path, baseline: Path | None, directory: Path) -> list[bool]:
    """The two programs alternate, so that a change in the machine's load affects both."""
    example = ROOT / "examples/matmul.mlir"
    outputs = {weft: directory / "new.so"} | ({baseline: directory / "old.so"} if baseline else {})
    builds = [
        [time_build(program, example, output) for program, output in outputs.items()]
        for _ in range(15)
    ]
    matrices = np.ones((3, 768, 768), np.float32)
    calls = [[time_matmul_call(output, matrices) for output in outputs.values()] for _ in range(40)]
    results = []
    for name, samples, max_ratio in ("compile", builds, 0.5), ("call", calls, RUN_TIME_TOLERANCE):
        best = 1000 * np.min(samples, axis=0)
        limit = max_ratio * best[1] if baseline else np.inf
        results.append(report_figure(f"examples/matmul.mlir: {name}", best[0], "ms", limit))
    return results


def main() -> int:
    models = {"resnet18": write_resnet18, "constant": write_large_constant}
    products = {"tensor-products": write_tensor_products, "memref-products": write_memref_products}
    parser = argparse.ArgumentParser(description=__doc__)
    cases = [*models, *products, "matmul"]
    parser.add_argument("--only", nargs="+", choices=cases, default=cases, help="the cases to run")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build directory")
    parser.add_argument(
        "--baseline", type=Path, help="release 0.1.0's weft, for the matmul's limit"
    )
    arguments = parser.parse_args()
    weft, results = arguments.build / "weft", []
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(XDG_CACHE_HOME=directory, PYTHONPATH=str(arguments.build / "python"))
        path, output = Path(directory, "model.mlir"), Path(directory, "model.so")
        for case in arguments.only:
            if case in models:
                path.write_text(models[case]())
                results += measure_model(case, weft, path)
            elif case in products:
                path.write_text(products[case]())
                seconds = time_build(weft, path, output)
                results.append(report_figure(f"{case}: 200 products", seconds, "s", 2))
            else:
                results += measure_matmul(weft, arguments.baseline, Path(directory))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
