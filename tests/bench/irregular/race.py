#!/usr/bin/python3
"""Times Weft against OpenMP C and Numba on the same kernels, inputs and cores, and checks every result.

No compiler may contract or reassociate, and a result must equal that of sequential C bit for bit.
Only in a kernel that calls exp, log, tanh, sin, cos, erf or pow may it differ, by 1e-5 (f32) or
1e-12 (f64) of the array's largest magnitude; such a time is marked with `~`. There, GCC uses glibc's
vector functions (libmvec), and the other peers the scalar ones. A wrong result never counts.

The last columns are compile times in CPU seconds. The last line is the geometric mean and the
minimum of best peer time / Weft time.
"""

import argparse
import ctypes
import hashlib
import importlib
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
import numpy as np
from emitters import NUMPY_TYPES, emit_c, emit_mlir, emit_numba
from initializers import make_input
from kernel_language import Array, Kernel, find_targets, read_kernels

LLVM_DIRECTORY = "/usr/lib/llvm-22"
PEERS = ["gcc", "clang", "numba"]
PEER_FLAGS = (
    "-O3 -march=native -fopenmp -ffp-contract=off -fno-math-errno -fno-trapping-math -fPIC -shared"
)
C_COMPILERS = {
    "reference": "gcc -O2 -ffp-contract=off -fPIC -shared",
    "gcc": f"gcc {PEER_FLAGS} -DUSE_LIBMVEC",
    "clang": f"{LLVM_DIRECTORY}/bin/clang {PEER_FLAGS} -Wl,-rpath,{LLVM_DIRECTORY}/lib",
}
TOLERANCES = {"float32": 1e-5, "float64": 1e-12}
SAMPLING_SECONDS, MIN_SAMPLES, MAX_SAMPLES, TIMEOUT_SECONDS = 0.2, 3, 25, 300


@dataclass
class Build:
    path: Path
    cpu_seconds: float


@dataclass(order=True)
class Timing:
    seconds: float
    is_exact: bool


def allocate_aligned(array: Array) -> np.ndarray:
    dtype = np.dtype(NUMPY_TYPES[array.type])
    byte_count = int(np.prod(array.shape)) * dtype.itemsize
    storage = np.zeros(byte_count + 64, np.uint8)
    return storage[-storage.ctypes.data % 64 :][:byte_count].view(dtype).reshape(array.shape)


def get_cache_path(kernel: Kernel, label: str, key: str, options: argparse.Namespace) -> Path:
    return options.cache / f"{kernel.name}_{label}_{hashlib.sha1(key.encode()).hexdigest()[:10]}"


def get_data_paths(kernel: Kernel, options: argparse.Namespace) -> tuple[Path, Path]:
    """The files of the inputs and of the expected outputs."""
    key = f"{kernel} {options.seed}"
    return tuple(
        get_cache_path(kernel, label, key, options).with_suffix(".npz")
        for label in ("inputs", "expected")
    )


def bind_kernel(path: Path, kernel: Kernel, arrays: list[np.ndarray]) -> Callable[[], None]:
    """Loads the Numba module or shared library at `path`, and returns a call of its kernel on `arrays`."""
    if path.suffix == ".py":
        sys.path.insert(0, str(path.parent))
        function, arguments = (
            importlib.import_module(path.stem).kernel,
            arrays + list(map(allocate_aligned, kernel.temporaries)),
        )
    elif hasattr(library := ctypes.CDLL(str(path)), "_mlir_ciface_kernel"):
        descriptors = [
            [
                a.ctypes.data,
                a.ctypes.data,
                0,
                *a.shape,
                *(stride // a.itemsize for stride in a.strides),
            ]
            for a in arrays
        ]
        function, arguments = (
            library._mlir_ciface_kernel,
            [(ctypes.c_int64 * len(fields))(*fields) for fields in descriptors],
        )
    else:
        function, arguments = library.kernel, [ctypes.c_void_p(a.ctypes.data) for a in arrays]
    return lambda: function(*arguments)


def compile_numba(path: Path, kernel: Kernel) -> str:
    """Worker: fills Numba's cache and returns the CPU seconds of compilation, without Numba's initialization."""
    import numba

    numba.njit(parallel=True)(lambda x: x + 1)(np.zeros(1))
    sys.path.insert(0, str(path.parent))
    function = importlib.import_module(path.stem).kernel
    signature = tuple(
        numba.typeof(allocate_aligned(array)) for array in kernel.parameters + kernel.temporaries
    )
    start = time.process_time()
    function.compile(signature)
    return str(time.process_time() - start)


def write_reference(path: Path, kernel: Kernel, options: argparse.Namespace) -> str:
    """Worker: saves the inputs, and the outputs that the library at `path` computes from them."""
    inputs_path, expected_path = get_data_paths(kernel, options)
    generator = np.random.default_rng(options.seed)
    arrays = {
        p.name: np.ascontiguousarray(make_input(kernel.sizes, p, generator))
        for p in kernel.parameters
    }
    np.savez(inputs_path, **arrays)
    bind_kernel(path, kernel, list(arrays.values()))()
    outputs = {
        target.name: arrays[target.name]
        for target in find_targets(kernel.body)
        if target.name in arrays
    }
    for name, output in outputs.items():
        assert np.isfinite(output).all(), f"output {name} is not finite"
    np.savez(expected_path, **outputs)
    return "done"


def time_kernel(path: Path, kernel: Kernel, options: argparse.Namespace) -> str:
    """Worker: returns the minimum time of a call in seconds, and whether the result is exact, close or WRONG."""
    inputs, expected = (dict(np.load(data_path)) for data_path in get_data_paths(kernel, options))
    arrays = {p.name: allocate_aligned(p) for p in kernel.parameters}
    call_kernel = bind_kernel(path, kernel, list(arrays.values()))
    samples: list[float] = []
    while len(samples) < MIN_SAMPLES or (
        sum(samples[1:]) < SAMPLING_SECONDS and len(samples) < MAX_SAMPLES
    ):
        for name in expected if samples else inputs:
            arrays[name][...] = inputs[name]
        start = time.perf_counter()
        call_kernel()
        samples.append(time.perf_counter() - start)
    verdict = "exact"
    for name, output in expected.items():
        if arrays[name].tobytes() != output.tobytes():
            tolerance = TOLERANCES.get(output.dtype.name, 0) * kernel.uses_transcendentals
            is_close = (
                tolerance
                and np.abs(arrays[name] - output).max() <= tolerance * np.abs(output).max()
            )
            verdict = "close" if is_close and verdict != "WRONG" else "WRONG"
    return f"{min(samples)} {verdict}"


def run_command(command: list[str], log_path: Path, options: argparse.Namespace) -> str | None:
    """Returns the standard output of `command`. On failure, returns None and writes its standard error to `log_path`."""
    threads = str(options.threads)
    environment = os.environ | {
        "OMP_NUM_THREADS": threads,
        "NUMBA_NUM_THREADS": threads,
        "OPENBLAS_NUM_THREADS": "1",
    }
    try:
        return subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
        ).stdout
    except subprocess.SubprocessError as error:
        log_path.write_text(f"{error}\n{error.stderr}")
        print(f"note: a command failed, see {log_path}", file=sys.stderr)
        return None


def run_worker(action: str, path: Path, kernel: Kernel, options: argparse.Namespace) -> str | None:
    interpreter = options.numba_python if path.suffix == ".py" else sys.executable
    return run_command(
        [interpreter, *sys.argv, "--worker", action, str(path), kernel.name],
        path.with_suffix(".log"),
        options,
    )


def build_kernel(compiler: str, kernel: Kernel, options: argparse.Namespace) -> Build | None:
    """Compiles `kernel` unless the cache has it. Weft's key covers the modification time of its program and library."""
    if compiler == "numba":
        source, suffix, command = emit_numba(kernel), ".py", [options.numba_python]
    elif compiler == "weft":
        source, suffix, command = (
            emit_mlir(kernel),
            ".mlir",
            [options.weft, "build", "--no-cache", *shlex.split(options.flags)],
        )
    else:
        source, suffix, command = emit_c(kernel), ".c", C_COMPILERS[compiler].split()
    program = Path(shutil.which(command[0]))
    versions = [path.stat().st_mtime_ns for path in (program, *program.parent.glob("libweft.so"))]
    stem = get_cache_path(kernel, compiler, f"{source} {command} {versions}", options)
    source_path, seconds_path = stem.with_suffix(suffix), stem.with_suffix(".seconds")
    output_path = source_path if compiler == "numba" else stem.with_suffix(".so")
    if not seconds_path.exists():
        source_path.write_text(source)
        if compiler == "numba":
            seconds = run_worker("compile", source_path, kernel, options)
        else:
            before = os.times()
            output = run_command(
                [*command, str(source_path), "-o", str(output_path), *["-lm"] * (suffix == ".c")],
                stem.with_suffix(".log"),
                options,
            )
            after = os.times()
            seconds = (
                None
                if output is None
                else str(
                    after.children_user
                    + after.children_system
                    - before.children_user
                    - before.children_system
                )
            )
        if seconds is None:
            return None
        seconds_path.write_text(seconds)
    return Build(output_path, float(seconds_path.read_text()))


def prepare_kernel(kernel: Kernel, options: argparse.Namespace) -> dict[str, Build | None]:
    if not get_data_paths(kernel, options)[1].exists():
        reference = build_kernel("reference", kernel, options)
        if not (reference and run_worker("reference", reference.path, kernel, options)):
            sys.exit(f"kernel {kernel.name}: the reference failed")
    return {
        compiler: build_kernel(compiler, kernel, options) for compiler in [*options.peers, "weft"]
    }


def measure_builds(
    builds: dict[str, Build | None], kernel: Kernel, options: argparse.Namespace
) -> dict[str, Timing | str]:
    """Returns each compiler's best timing over the rounds, or the reason that it has none."""
    timings: dict[str, list[Timing]] = {compiler: [] for compiler in builds}
    failures = {compiler: "no build" for compiler, build in builds.items() if build is None}
    for _ in range(options.rounds):
        for compiler in [c for c in builds if c not in failures]:
            seconds, verdict = (
                run_worker("time", builds[compiler].path, kernel, options) or "0 crash"
            ).split()
            if verdict in ("exact", "close"):
                timings[compiler].append(Timing(float(seconds), verdict == "exact"))
            else:
                failures[compiler] = verdict
    return {compiler: failures.get(compiler) or min(timings[compiler]) for compiler in builds}


def print_row(label: str, cells: list[str]) -> None:
    print(label.ljust(20) + "".join(cell.rjust(10) for cell in cells), flush=True)


def race_kernels(kernels: list[Kernel], options: argparse.Namespace) -> bool:
    """Prints the table. Returns whether Weft is correct on all `kernels` and reaches `options.need`."""
    jit_compilers = [c for c in ("weft", "numba") if c in ["weft", *options.peers]]
    print_row(
        f"ms, {options.threads} threads",
        [*options.peers, "weft", "best/weft", *(f"{c} s" for c in jit_compilers)],
    )
    ratios = {}
    for kernel in kernels:
        builds = prepare_kernel(kernel, options)
        results = measure_builds(builds, kernel, options)
        cells = [
            r if isinstance(r, str) else f"{'' if r.is_exact else '~'}{r.seconds * 1e3:.2f}"
            for r in results.values()
        ]
        peer_seconds = [
            results[peer].seconds for peer in options.peers if isinstance(results[peer], Timing)
        ]
        if peer_seconds and isinstance(results["weft"], Timing):
            ratios[kernel.name] = min(peer_seconds) / results["weft"].seconds
        cells.append(f"{ratios[kernel.name]:.2f}" if kernel.name in ratios else "-")
        print_row(
            kernel.name,
            cells + [f"{builds[c].cpu_seconds:.2f}" if builds[c] else "-" for c in jit_compilers],
        )
    mean = statistics.geometric_mean(ratios.values()) if ratios else 0.0
    worst = min(ratios, key=ratios.get, default="none")
    print(
        f"weft is {mean:.2f}x the best peer of each kernel (worst {ratios.get(worst, 0):.2f}x, {worst}), correct on {len(ratios)} of {len(kernels)}"
    )
    return len(ratios) == len(kernels) and mean >= options.need


def can_import_numba(interpreter: str) -> bool:
    try:
        subprocess.run([interpreter, "-c", "import numba"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kernels", nargs="*", help="names to run (default: all)")
    parser.add_argument(
        "--file",
        type=Path,
        default=Path(__file__).with_name("irregular.loops"),
        help="the kernels (default: irregular.loops)",
    )
    parser.add_argument(
        "--weft",
        default=os.environ.get("WEFT", "build/weft"),
        help="the weft program (default: $WEFT or build/weft)",
    )
    parser.add_argument(
        "--flags", default="", help="more flags for `weft build`, as in --flags=--unchecked"
    )
    parser.add_argument(
        "--peers",
        type=lambda text: text.split(","),
        default=PEERS,
        help=f"default: {','.join(PEERS)}",
    )
    parser.add_argument(
        "--numba-python",
        default=os.environ.get("NUMBA_PYTHON", sys.executable),
        help="an interpreter that has Numba (default: $NUMBA_PYTHON or this one)",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--rounds",
        type=int,
        default=2,
        help="processes to time for each compiler and kernel (default: 2)",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--need",
        type=float,
        default=0.0,
        metavar="RATIO",
        help="exit 1 if the geometric mean is lower",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir()) / "weft-irregular",
        metavar="DIR",
        help="for builds, inputs and expected outputs",
    )
    parser.add_argument("--build-only", action="store_true", help="fill the cache and time nothing")
    parser.add_argument(
        "--emit", type=Path, metavar="DIR", help="only write each kernel's .mlir, .c and .py there"
    )
    parser.add_argument("--worker", nargs=3, help=argparse.SUPPRESS)
    return parser


def main() -> int:
    parser = create_parser()
    options = parser.parse_args()
    kernels = read_kernels(options.file)
    if options.worker:
        action, path, kernel = (
            options.worker[0],
            Path(options.worker[1]),
            kernels[options.worker[2]],
        )
        print(
            compile_numba(path, kernel)
            if action == "compile"
            else {"reference": write_reference, "time": time_kernel}[action](path, kernel, options)
        )
        return 0
    if unknown_names := sorted(
        (set(options.kernels) - kernels.keys()) | (set(options.peers) - set(PEERS))
    ):
        parser.error(f"unknown kernel or peer: {', '.join(unknown_names)}")
    selected = [kernels[name] for name in options.kernels or kernels]
    if options.emit:
        options.emit.mkdir(parents=True, exist_ok=True)
        for kernel in selected:
            for suffix, emit_source in {"mlir": emit_mlir, "c": emit_c, "py": emit_numba}.items():
                (options.emit / f"{kernel.name}.{suffix}").write_text(emit_source(kernel))
        return 0
    if "numba" in options.peers and not can_import_numba(options.numba_python):
        print(
            f"note: skipping numba, which {options.numba_python} cannot import; see --numba-python",
            file=sys.stderr,
        )
        options.peers = [peer for peer in options.peers if peer != "numba"]
    for program in [
        options.weft,
        *(C_COMPILERS[c].split()[0] for c in ["reference", *options.peers] if c in C_COMPILERS),
    ]:
        if not shutil.which(program):
            parser.error(f"program {program} not found")
    options.cache = options.cache.resolve()
    options.cache.mkdir(parents=True, exist_ok=True)
    if options.build_only:
        builds = [b for kernel in selected for b in prepare_kernel(kernel, options).values()]
        return int(None in builds)
    return int(not race_kernels(selected, options))


if __name__ == "__main__":
    sys.exit(main())
