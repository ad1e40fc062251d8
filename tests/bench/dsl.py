"""The example array language beside hand-written MLIR. Run with PYTHONPATH=build/python."""

import sys
import timeit
from pathlib import Path

import numpy as np
import weft

sys.path.insert(0, str(Path(__file__).parents[2] / "examples/dsl"))
import demo

N = 1024
HAND_WRITTEN = f"""
!matrix = memref<{N}x{N}xf32>
!inner = memref<{N - 2}x{N - 2}xf32>
func.func @dense_layer(%x: !matrix, %w: !matrix, %bias: memref<{N}xf32>) -> !matrix {{
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !matrix
  linalg.fill ins(%zero : f32) outs(%y : !matrix)
  linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%y : !matrix)
  affine.for %i = 0 to {N} {{ affine.for %j = 0 to {N} {{
    %product = affine.load %y[%i, %j] : !matrix
    %b = affine.load %bias[%j] : memref<{N}xf32>
    %sum = arith.addf %product, %b : f32
    %relu = arith.maximumf %sum, %zero : f32
    affine.store %relu, %y[%i, %j] : !matrix
  }} }}
  return %y : !matrix
}}
func.func @softmax(%x: !matrix) -> !matrix {{
  %y = memref.alloc() : !matrix
  linalg.softmax dimension(1) ins(%x : !matrix) outs(%y : !matrix)
  return %y : !matrix
}}
func.func @blur(%x: !matrix) -> !inner {{
  %quarter = arith.constant 0.25 : f32
  %y = memref.alloc() : !inner
  affine.for %i = 0 to {N - 2} {{ affine.for %j = 0 to {N - 2} {{
    %up = affine.load %x[%i, %j + 1] : !matrix
    %down = affine.load %x[%i + 2, %j + 1] : !matrix
    %left = affine.load %x[%i + 1, %j] : !matrix
    %right = affine.load %x[%i + 1, %j + 2] : !matrix
    %two = arith.addf %up, %down : f32
    %three = arith.addf %two, %left : f32
    %four = arith.addf %three, %right : f32
    %mean = arith.mulf %four, %quarter : f32
    affine.store %mean, %y[%i, %j] : !inner
  }} }}
  return %y : !inner
}}
func.func @embed(%table: !matrix, %tokens: memref<{N}xi64>) -> !matrix {{
  %two = arith.constant 2.0 : f32
  %y = memref.alloc() : !matrix
  affine.for %i = 0 to {N} {{
    %token = affine.load %tokens[%i] : memref<{N}xi64>
    %row = arith.index_cast %token : i64 to index
    affine.for %j = 0 to {N} {{
      %element = memref.load %table[%row, %j] : !matrix
      %doubled = arith.mulf %element, %two : f32
      affine.store %doubled, %y[%i, %j] : !matrix
    }}
  }}
  return %y : !matrix
}}
"""

module = weft.compile(HAND_WRITTEN)
random = np.random.default_rng(0)
x, weights = random.random((2, N, N), np.float32)
print(f"{'ms':12} {'language':>9} {'MLIR':>9}")
for name, *arguments in (
    ("dense_layer", x, weights, x[0].copy()),
    ("softmax", x),
    ("blur", x),
    ("embed", x, random.integers(0, N, N)),
):
    functions = getattr(demo, name), module[name]
    np.testing.assert_allclose(*(function(*arguments) for function in functions), rtol=1e-5)
    timers = [timeit.Timer(lambda f=f, arguments=arguments: f(*arguments)) for f in functions]
    print(f"{name:12}", *(f"{min(timer.repeat(15, 1)) * 1e3:9.2f}" for timer in timers))
