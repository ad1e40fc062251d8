"""Multiplies two NumPy arrays with a kernel that is compiled on the spot."""

import numpy as np
import weft

module = weft.compile("""
func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>)
                     outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %d : tensor<?x?xf32>
}
""")

a = np.arange(6, dtype=np.float32).reshape(2, 3)
print(module.matmul(a, a.T.copy(), np.zeros((2, 2), np.float32)))
