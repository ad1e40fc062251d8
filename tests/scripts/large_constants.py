#!/usr/bin/env python3
"""Constants that bypass the syntax tree and GCC keep their values on every path."""

import ctypes
import os
import random
import subprocess
import tempfile
from pathlib import Path

COUNT = 3001
VALUES = random.Random(1).choices(range(-(2**31), 2**31), k=COUNT)
HEX = b"".join(value.to_bytes(4, "little", signed=True) for value in VALUES).hex()
TYPE = f"tensor<{COUNT}xi32>"


def write_program(constant, before="", after=""):
    return f"""{before}
func.func @main() -> i64 {{
  %data = arith.constant {constant} : {TYPE}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant {COUNT} : index
  %seed = arith.constant 1 : i64
  %hash = scf.for %i = %c0 to %count step %c1 iter_args(%old = %seed) -> i64 {{
    %element = tensor.extract %data[%i] : {TYPE}
    %wide = arith.extsi %element : i32 to i64
    %factor = arith.constant 31 : i64
    %scaled = arith.muli %old, %factor : i64
    %new = arith.addi %scaled, %wide : i64
    scf.yield %new : i64
  }}
  return %hash : i64
}}
{after}"""


def compute_hash(values):
    result = 1
    for value in values:
        result = ctypes.c_int64(result * 31 + value).value
    return result


def run_weft(*arguments, text):
    return subprocess.run(
        ["weft", *arguments], input=text, capture_output=True, text=True, check=False
    )


def check_values(text, values, directory):
    expected = compute_hash(values)
    # The second compile is a cache hit.
    for mode in ("--interpret", "-O3", "-O3"):
        done = run_weft("run", "-", mode, text=text)
        assert done.stdout == f"{expected}\n", (mode, done.stdout, done.stderr[:300])
    library = Path(tempfile.mkdtemp(dir=directory), "constant.so")
    assert run_weft("build", "-", "-o", library, text=text).returncode == 0
    function = ctypes.CDLL(library)._mlir_ciface_main
    function.restype = ctypes.c_int64
    assert function() == expected


def check_error(text, position, message):
    error = run_weft("opt", "-", text=text).stderr
    line = text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    assert error.startswith(f"<stdin>:{line}:{column}: error: ") and message in error, error[:300]


with tempfile.TemporaryDirectory() as directory:
    os.environ["XDG_CACHE_HOME"] = directory
    dense = f'dense<"0x{HEX}">'
    resources = f'{{-# dialect_resources: {{builtin: {{blob: "0x04000000{HEX.upper()}"}}}} #-}}'
    check_values(write_program(dense), VALUES, directory)
    check_values(write_program(f'dense<"0x{HEX[:-8]}07000000">'), [*VALUES[:-1], 7], directory)
    check_values(write_program(f"dense<{VALUES}>"), VALUES, directory)
    check_values(write_program("dense<-5>"), [-5] * COUNT, directory)
    check_values(write_program("dense_resource<blob>", after=resources), VALUES, directory)
    check_values(write_program(dense, before=f'// dense<"0x{HEX}'), VALUES, directory)

    # Long text that only looks like a payload stays as it is.
    for attribute in (f'"0x{HEX}"', f"#other.data<{dense}>", f"tensor<1xi32, {dense} : {TYPE}>"):
        text = f"module attributes {{other.a = {attribute}}} {{}}"
        printed = run_weft("opt", "-", "--allow-unregistered-dialect", text=text).stdout
        assert HEX in printed.lower(), attribute[:20]

    text = write_program(f'dense<"0x{HEX[:-1]}g">')
    check_error(text, text.index("0x"), "expected hex digits")
    text = write_program(f"dense<{VALUES[:-1] + [0.5]}>")
    check_error(text, text.index("0.5"), "floating point value")
    text = write_program(dense).replace(f'"> : {TYPE}', '"> : !missing')
    check_error(text, text.index("!missing"), "missing")
