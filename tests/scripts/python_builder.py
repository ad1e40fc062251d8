#!/usr/bin/python3
"""`weft.ir`, and the example language that is built on it."""

import inspect
import itertools
import operator
import os
import pickle
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["WEFT_BUILD_DIR"])
if b"libasan" in (BUILD / "libweft.so").read_bytes():
    sys.exit(77)  # the interpreter itself is not built with the sanitizer
sys.dont_write_bytecode = True
sys.path[:0] = str(BUILD / "python"), "examples/dsl"
import arrays
import weft
from weft import ir


def get_line():
    return inspect.currentframe().f_back.f_lineno


class Builder(unittest.TestCase):
    def test_operators_agree_with_python(self):
        shared = "add", "sub", "mul", "floordiv", "mod", "eq", "ne", "lt", "le", "gt", "ge"
        for type, names, numbers in (
            ("i32", (*shared, "and_", "or_", "xor"), (-7, -2, 2, 6)),
            ("f64", (*shared, "truediv"), (-7.5, -2.0, 2.0, 6.0)),
        ):
            functions = [getattr(operator, name) for name in names]

            def evaluate(x, y, functions=functions):
                pairs = (x, y), (3, y), (x, -3)
                return (*(f(*pair) for f in functions for pair in pairs), -x, abs(x), x**2)

            b = ir.Builder()
            with b.function("f", x=type, y=type) as parameters:
                b.return_(*evaluate(*parameters))
            compiled = weft.compile(b, level=0).f
            for x, y in itertools.product(numbers, repeat=2):
                self.assertEqual(compiled(x, y), evaluate(x, y))

    def test_astype_between_all_scalar_types(self):
        types = "i1", "i8", "i64", "index", "f16", "bf16", "f32", "f64"
        b = ir.Builder()
        with b.function("f", x="f64") as (x,):
            b.return_(*(x.astype(first).astype(second) for first in types for second in types))
        expected = [1 if "i1" in (first, second) else -3 for first in types for second in types]
        self.assertEqual(list(weft.compile(b, level=0).f(-3)), expected)

    def test_loops_conditionals_and_calls(self):
        b = ir.Builder()
        b.declare("cbrt", ["f64"], ["f64"])
        with b.function("_clamp", x="f64") as (x,):
            with b.if_(x < 0, results=["f64"]) as branch:
                b.yield_(0)
            with branch.else_():
                b.yield_(b.call("cbrt", x).result)
            b.return_(branch.result)
        with b.function("total", values="memref<?xf64>") as (values,):
            loop = b.loop(1, values.shape[0], 2, carry=[0.0])
            with loop as (i, partial):
                b.yield_(partial + b.call("_clamp", values[i]).result)
            b.return_(loop.result)
        module = weft.compile(b)
        self.assertEqual(module.total(values=np.array([5.0, 8, 5, -1, 5, 1])), 3)
        self.assertEqual(list(vars(module)), ["total"])
        self.assertTrue(weft.diff(b))

    def test_any_op_by_name(self):
        b = ir.Builder()
        matrix = "tensor<2x2xf32>"
        with b.function("f", a=matrix) as (a,):
            product = b.op("linalg.matmul", [a, a], [a], results=matrix).result
            identity = ir.Attr("affine_map<(i, j) -> (i, j)>")
            generic = b.op(
                "linalg.generic",
                [product],
                [a],
                results=matrix,
                indexing_maps=[identity] * 2,
                iterator_types=[ir.Attr("#linalg.iterator_type<parallel>")] * 2,
                doc='a "quoted" é\n',
            )
            with b.block(generic, "f32", "f32") as (x, _):
                b.op("linalg.yield", b.op("math.sqrt", x).result)
            b.return_(generic.result)
        a = np.array([[1, 2], [3, 4]], np.float32)
        np.testing.assert_array_equal(weft.compile(b).f(a), np.sqrt(a @ a + a))

    def test_errors_faults_and_remarks_point_at_python(self):
        b = ir.Builder()
        with b.function("f", m="memref<?xf32>", n="index") as (m, n), b.loop(n) as i:
            loop_line = get_line() - 1
            m[i] = 1  # overruns
        module = pickle.loads(pickle.dumps(weft.compile(b)))
        pattern = rf"python_builder.py:{loop_line + 2}:13: error: .*out-of-bounds.*\n.*# overruns"
        with self.assertRaisesRegex(weft.Error, pattern):
            module.f(np.zeros(2, np.float32), n=3)
        self.assertIn((__file__, loop_line), [(r.file, r.line) for r in module.get_remarks()])
        with b.function("g", x="i32") as (x,):
            b.op("math.sqrt", x)  # invalid
        with self.assertRaisesRegex(weft.Error, rf":{get_line() - 1}:13: error: .*\n.*# invalid"):
            weft.compile(b)

    def test_misuse_raises(self):
        b, other = ir.Builder(), ir.Builder()
        with b.function("f", x="f32", n="i8", m="memref<4xf32>") as (x, n, m):
            for exception, pattern, action in (
                (TypeError, "expected 'f32', but got 'i8'", lambda: x + n),
                (TypeError, "1.5 is no constant of type 'i8'", lambda: n + 1.5),
                (TypeError, "256 is no constant of type 'i8'", lambda: n + 256),
                (TypeError, "not defined on 'i8'", lambda: n / n),
                (TypeError, "unknown while building", lambda: bool(x < 0)),
                (TypeError, "cannot take 2 indices", lambda: m[0, 0]),
                (TypeError, "must be a Value, not int", lambda: b.op("math.exp", 1)),
                (ValueError, "another builder", lambda: other.op("math.exp", x)),
                (ValueError, "body of a loop", lambda: b.yield_(x)),
                (ValueError, "@g must be built or declared", lambda: b.call("g")),
                (weft.Error, "did you mean 'math.exp'", lambda: b.op("math.exq", x)),
                (weft.Error, "expected", lambda: b.type("memref<")),
            ):
                with self.assertRaisesRegex(exception, pattern):
                    action()
            with b.loop(4) as i:
                inner = m[i]
            b.return_(inner)
        with self.assertRaisesRegex(weft.Error, "python_builder.py.*dominate"):
            b.verify()


class ArrayLanguage(unittest.TestCase):
    def test_the_demo(self):
        environment = os.environ | {"PYTHONPATH": sys.path[0]}
        output = subprocess.check_output(
            [sys.executable, "-B", "examples/dsl/demo.py"], env=environment
        )
        self.assertEqual(output.count(b"agrees with NumPy"), 4)

    def test_a_fault_points_at_the_users_line(self):
        @arrays.jit
        def look_up(table, indices):
            found = table[indices]
            return found + 1

        with self.assertRaisesRegex(weft.Error, r"out-of-bounds.*\n *found = table\[indices\]"):
            look_up(np.zeros(4), np.array([1, 4]))


unittest.main()
