#!/usr/bin/python3
"""Entry versioning keeps results for any view, and selects the optimistic version where it should."""

import itertools
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["WEFT_BUILD_DIR"])
if b"libasan" in (BUILD / "libweft.so").read_bytes():
    sys.exit(77)  # the interpreter itself is not built with the sanitizer
sys.path.insert(0, str(BUILD / "python"))
import weft

MATMUL = """
!view = memref<?x?xf64, strided<[?, ?], offset: ?>>
func.func @f(%c: !view, %a: !view, %b: !view) {
  linalg.matmul ins(%a, %b : !view, !view) outs(%c : !view)
  return
}"""

# b[first + i * ld + j] += a[(i + 1) * ld + (n - 1 - j)] for i < m and j < n, in 32 bits.
FLAT = """
func.func @f(%m: i32, %n: i32, %ld: i32, %first: i32, %a: memref<?xf64>, %b: memref<?xf64>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %m step %c1 : i32 {
    scf.for %j = %c0 to %n step %c1 : i32 {
      %next = arith.addi %i, %c1 : i32
      %next_row = arith.muli %next, %ld : i32
      %last = arith.subi %n, %c1 : i32
      %column = arith.subi %last, %j : i32
      %source = arith.addi %next_row, %column : i32
      %source_index = arith.index_cast %source : i32 to index
      %row = arith.muli %i, %ld : i32
      %start = arith.addi %first, %row : i32
      %start_index = arith.index_cast %start : i32 to index
      %j_index = arith.index_cast %j : i32 to index
      %target = arith.addi %start_index, %j_index : index
      %x = memref.load %a[%source_index] : memref<?xf64>
      %y = memref.load %b[%target] : memref<?xf64>
      %sum = arith.addf %x, %y : f64
      memref.store %sum, %b[%target] : memref<?xf64>
    }
  }
  return
}"""


def compile_without_general_version(text):
    """A call faults unless it runs the optimistic version. Overlap is not tested."""
    versioned = subprocess.check_output(
        ["weft", "opt", "-", "--convert-linalg-to-loops", "--weft-version"], input=text, text=True
    )
    fault = '%never = arith.constant false\ncf.assert %never, "general version"'
    return weft.compile(re.sub(r"func.call @f_general.*", fault, versioned), level=0).f


def make_views(buffer, size):
    """Square views of a 2-D buffer, by name."""
    return {
        "block": buffer[1 : size + 1, 2 : size + 2],
        "transposed": buffer[:size, :size].T,
        "every_other": buffer[: 2 * size : 2, : 2 * size : 2],
        "reversed_rows": buffer[:size, :size][::-1],
        "reversed_columns": buffer[:size, :size][:, ::-1],
        "broadcast": np.lib.stride_tricks.as_strided(buffer, (size, size), (0, 8)),
        "sliding": np.lib.stride_tricks.as_strided(buffer, (size, size), (8, 8)),
    }


class Versions(unittest.TestCase):
    def assert_same_effect(self, function, reference, make_arguments):
        buffers = [np.random.default_rng(1).random((3, 90, 90)) for _ in range(2)]
        function(*make_arguments(buffers[0]))
        reference(*make_arguments(buffers[1]))
        np.testing.assert_array_equal(*buffers)

    def test_strided_views(self):
        optimized, plain = weft.compile(MATMUL).f, weft.compile(MATMUL, level=0).f
        optimistic = compile_without_general_version(MATMUL)
        names = list(make_views(np.zeros((90, 90)), 1))
        for output in names:
            for input_name in names:
                for size, input_buffer in (43, 1), (1, 1), (0, 1), (9, 0):

                    def make_arguments(buffers, case=(output, input_name, size, input_buffer)):
                        output, input_name, size, input_buffer = case
                        return (
                            make_views(buffers[0], size)[output],
                            make_views(buffers[input_buffer], size)[input_name],
                            make_views(buffers[2], size)["block"],
                        )

                    with self.subTest(output=output, input=input_name, size=size):
                        self.assert_same_effect(optimized, plain, make_arguments)
                        if input_buffer and output not in ("broadcast", "sliding"):
                            self.assert_same_effect(optimistic, plain, make_arguments)

    def test_pointwise_functions(self):
        text = MATMUL.replace("linalg.matmul", "linalg.sub")
        optimized, plain = weft.compile(text).f, weft.compile(text, level=0).f
        for name in make_views(np.zeros((90, 90)), 1):
            for choice in itertools.product(range(3), repeat=2):
                for shift in 0, 1:

                    def make_arguments(buffers, case=(name, choice, shift)):
                        name, (first, second), shift = case
                        chosen = buffers[0], buffers[first], buffers[second, shift:]
                        return [make_views(buffer, 43)[name] for buffer in chosen]

                    with self.subTest(view=name, inputs=choice, shift=shift):
                        self.assert_same_effect(optimized, plain, make_arguments)

    def test_specialized_variants(self):
        specialized, plain = weft.compile(MATMUL).f.specialize(), weft.compile(MATMUL, level=0).f
        for name in "transposed", "every_other", "broadcast", "transposed":

            def make_arguments(buffers, name=name):
                return [make_views(buffer, 43)[name] for buffer in buffers]

            self.assert_same_effect(specialized, plain, make_arguments)
        self.assertEqual(specialized.variant_count, 3)
        self.assert_same_effect(specialized, plain, lambda buffers: [buffers[0]] * 3)

        flat, a = weft.compile(FLAT).f.specialize(["n", 2]), np.ones(20)
        for m in 1, 2:
            b = np.zeros(20)
            flat(m, 4, 5, first=1, a=a, b=b)
            self.assertEqual(b.sum(), 4 * m)
        self.assertEqual(flat.variant_count, 1)
        self.assertRaises(weft.ArgumentError, flat, 1, 4, 5, 1, a, np.zeros((2, 2)))

    def test_column_blocks_are_disjoint(self):
        marked = MATMUL.replace("%b: !view)", "%b: !view) attributes {weft.disjoint}")
        function, matrix = weft.compile(marked, level=0).f, np.ones((4, 12))
        function(matrix[:, 4:8], matrix[:, :4], matrix[:, 8:])
        function(matrix[:, 4:8], matrix[:, :4], matrix[:, :4])
        for first in 1, 7:
            with self.assertRaisesRegex(weft.Error, "overlap"):
                function(matrix[:, 4:8], matrix[:, first : first + 4], matrix[:, 8:])

    def test_many_parameters(self):
        count, view = 12, "memref<?xf64>"
        parameters = ", ".join(f"%m{i}: {view}" for i in range(count))
        copies = "\n".join(
            f"memref.copy %m{i + 1}, %m{i} : {view} to {view}" for i in range(0, count, 2)
        )
        text = f"func.func @f({parameters}) attributes {{weft.disjoint}} {{\n{copies}\nreturn\n}}"
        function, buffer = weft.compile(text, level=0).f, np.zeros(120)
        generator, outcomes = np.random.default_rng(2), set()
        for _ in range(300):
            starts, sizes = generator.integers(0, 117, count), generator.integers(0, 4, count // 2)
            views = [buffer[start : start + sizes[i // 2]] for i, start in enumerate(starts)]
            overlaps = any(
                np.shares_memory(written, other)
                for written in views[::2]
                for other in views
                if other is not written
            )
            outcomes.add(overlaps)
            if overlaps:
                self.assertRaises(weft.Error, function, *views)
            else:
                function(*views)
        self.assertEqual(outcomes, {False, True})

    def test_linearized_subscripts(self):
        optimized, plain = weft.compile(FLAT).f, weft.compile(FLAT, level=0).f
        optimistic = compile_without_general_version(FLAT)
        rectangles = [
            (50, 70, 70, 0),
            (50, 61, 90, 7),
            (89, 90, 90, 90),
            (0, 5, 5, 0),
            (4, 1, 1, 0),
        ]
        # Rows that overlap, a negative stride, and products that wrap.
        others = [(50, 70, 30, 0), (50, 70, 0, 0), (0, 5, -5, 0), (0, 2**31 - 1, 2**31 - 1, 0)]
        for sizes in rectangles + others:

            def make_arguments(buffers, sizes=sizes):
                return *sizes, buffers[0].ravel(), buffers[1].ravel()

            with self.subTest(sizes=sizes):
                self.assert_same_effect(optimized, plain, make_arguments)
                if sizes in rectangles:
                    self.assert_same_effect(optimistic, plain, make_arguments)
        self.assert_same_effect(
            optimized, plain, lambda buffers: (50, 70, 70, 100, buffers.ravel(), buffers.ravel())
        )

    def test_faults_name_the_original_access(self):
        function, a = weft.compile(FLAT).f, np.zeros(200)
        function(9, 10, 10, 10, a, np.zeros(100))
        with self.assertRaisesRegex(weft.Error, r"index \[99\] of shape \[99\]"):
            function(9, 10, 10, 10, a, np.zeros(99))
        with self.assertRaisesRegex(weft.Error, "out-of-bounds"):
            function(3, 10, -(2**31), 0, a, np.zeros(100))


unittest.main()
