#!/usr/bin/python3
"""The complex dialect against NumPy. The interpreter shares its lowering, so cannot check it."""

import itertools
import os
import sys
import unittest
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["WEFT_BUILD_DIR"])
if b"libasan" in (BUILD / "libweft.so").read_bytes():
    sys.exit(77)  # the interpreter itself is not built with the sanitizer
sys.path.insert(0, str(BUILD / "python"))
import weft

UNARY = {"neg": np.negative, "conj": np.conj, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
UNARY |= {"re": np.real, "im": np.imag, "abs": np.abs, "angle": np.angle}
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
BINARY |= {"eq": np.equal, "neq": np.not_equal}
DTYPES = {"f32": np.complex64, "f64": np.complex128}


def compile_ops(part, level):
    b = weft.ir.Builder()
    array = f"memref<?xcomplex<{part}>>"
    for name in UNARY | BINARY:
        with b.function(name, x=array, y=array) as (x, y):
            result_type = "i1" if "eq" in name else x.type.scalar
            result = b.alloc(x.shape, part if name in ("re", "im", "abs", "angle") else result_type)
            with b.loop(x.shape[0]) as i:
                result[i] = b.op(f"complex.{name}", x[i], *[y[i]] * (name in BINARY)).result
            b.return_(result)
    return weft.compile(b, level=level)


def make_numbers(dtype, parts):
    return np.array([complex(*pair) for pair in itertools.product(parts, repeat=2)], dtype)


def list_parts(array):
    return array.view(array.real.dtype)


class Complex(unittest.TestCase):
    def test_ops_agree_with_numpy(self):
        np.seterr(all="ignore")
        for part, dtype in DTYPES.items():
            limits, random = np.finfo(dtype), np.random.default_rng(0)
            finite = make_numbers(
                dtype, random.normal(size=12) * 10.0 ** random.integers(-3, 2, 12)
            )
            special = make_numbers(dtype, [0.0, -0.0, 2, -2, np.inf, -np.inf, np.nan])
            extreme = make_numbers(dtype, [limits.max / 2, -limits.tiny / 8, 0])
            plain, optimized = compile_ops(part, 0), compile_ops(part, 3)
            for name, function in (UNARY | BINARY).items():
                for x in (finite, special, *[extreme] * (name in ("abs", "sqrt", "log", "angle"))):
                    with self.subTest(part=part, op=name):
                        y = np.roll(x, 5 * (name != "eq"))
                        expected = function(x, y) if name in BINARY else function(x).copy()
                        actual = optimized[name](x, y)
                        self.assertEqual(actual.dtype, expected.dtype)
                        np.testing.assert_array_equal(
                            list_parts(actual), list_parts(plain[name](x, y))
                        )
                        self.check_close(actual, expected, 4 * limits.eps, name == "log")

    def check_close(self, actual, expected, tolerance, is_logarithm):
        is_finite = np.isfinite(expected)
        np.testing.assert_array_equal(
            list_parts(actual[~is_finite]), list_parts(expected[~is_finite])
        )
        absolute = tolerance * is_logarithm + np.finfo(tolerance.dtype).smallest_subnormal
        np.testing.assert_allclose(actual[is_finite], expected[is_finite], tolerance, absolute)

    def test_scalars_views_and_wrong_arguments(self):
        b = weft.ir.Builder()
        view = "memref<?xcomplex<f64>, strided<[?], offset: ?>>"
        with b.function("horner", coefficients=view, z="complex<f64>") as (coefficients, z):
            loop = b.loop(coefficients.shape[0], carry=[b.constant(1j, z.type)])
            with loop as (i, total):
                b.yield_(total * z + coefficients[i])
            b.return_(loop.result)
        horner = weft.compile(b).horner
        coefficients = (np.arange(6) * (1 - 2j))[::-2]
        for z in (2, 1 + 1j, np.complex64(3j)):
            self.assertEqual(horner(coefficients, z), np.polyval([1j, *coefficients], z))
        self.assertEqual(horner.specialize()(coefficients, 2), horner(coefficients, 2))
        with self.assertRaisesRegex(
            weft.ArgumentError, "argument 0 must be complex128, not float64"
        ):
            horner(np.zeros((3, 2)), 1)

    def test_a_matrix_product_of_tensors(self):
        b = weft.ir.Builder()
        with b.function("square", a="tensor<?x?xcomplex<f32>>") as (a,):
            b.return_(b.op("linalg.matmul", [a, a], [a], results=a.type).result)
        a = make_numbers(np.complex64, range(-18, 19)).reshape(37, 37)
        np.testing.assert_array_equal(weft.compile(b).square(a), a @ a + a)


unittest.main()
