#!/usr/bin/python3
"""JAX's arrays as arguments. `.ci/wheel` runs this where JAX and the wheel are installed."""

import importlib.util
import sys
import unittest

if not all(map(importlib.util.find_spec, ("jax", "weft"))):
    sys.exit(77)
import jax.numpy as jnp
import numpy as np
import weft

KERNELS = """
func.func @copy(%from: memref<?xf32>, %to: memref<?xf32>) {
  func.call @observe(%from) : (memref<?xf32>) -> ()
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  return
}
func.func private @observe(memref<?xf32>)
func.func @first(%m: memref<2xbf16>) -> bf16 {
  %x = affine.load %m[0] : memref<2xbf16>
  return %x : bf16
}
func.func @double(%t: tensor<?xf32>) -> tensor<?xf32> {
  func.call @observe_tensor(%t) : (tensor<?xf32>) -> ()
  %u = arith.addf %t, %t : tensor<?xf32>
  return %u : tensor<?xf32>
}
func.func private @observe_tensor(tensor<?xf32> {bufferization.access = "read"})
"""


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Jax(unittest.TestCase):
    def setUp(self):
        self.addresses = []
        names = "observe", "observe_tensor"
        callees = dict.fromkeys(names, lambda array: self.addresses.append(array.ctypes.data))
        self.module = weft.compile(KERNELS, callees=callees)

    def test_arrays_are_read_without_a_copy(self):
        source = jnp.arange(5, dtype=jnp.float32)
        for argument in (source, OnlyDLPack(source)):
            self.assertEqual(self.module.double(argument).tolist(), [0, 2, 4, 6, 8])
            self.assertEqual(self.addresses.pop(), source.unsafe_buffer_pointer())

    def test_arrays_stay_immutable(self):
        with self.assertRaisesRegex(weft.ArgumentError, r"argument 1 \(%to\).*read-only"):
            self.module.copy(np.ones(5, np.float32), jnp.zeros(5))

    def test_bfloat16(self):
        self.assertEqual(self.module.first(jnp.array([1.5, 2], jnp.bfloat16)), 1.5)


unittest.main()
