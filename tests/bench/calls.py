"""What a checked call and building IR cost from Python. Run with PYTHONPATH=build/python."""

import timeit

import numpy as np
import weft

add = weft.compile("""
func.func @add(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.add ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}
""").add
a, b, c = (np.ones((1, 1), np.float32) for _ in range(3))
CALLS = 2000
seconds = min(timeit.repeat(lambda: add(a, b, c), number=CALLS, repeat=100))
print(f"checked call with three matrices: {seconds / CALLS * 1e6:.1f} µs")


def build_ops(count):
    b = weft.ir.Builder()
    with b.function("f", x="f32", m="memref<?xf32>") as (x, m), b.loop(m.shape[0]) as i:
        for _ in range(count // 5):
            m[i] = m[i] * x + 1.5  # a load, a product, a constant, a sum and a store
    b.verify()


seconds = min(timeit.repeat(lambda: build_ops(10_000), number=1, repeat=3))
print(f"building 10,000 ops: {seconds:.2f} s")
