"""Four kernels in the language of arrays.py, checked against NumPy."""

import numpy as np
from arrays import Array, exp, jit, maximum


@jit
def dense_layer(x: Array, weights: Array, bias: Array) -> Array:
    return maximum(x @ weights + bias, 0)


@jit
def softmax(x: Array) -> Array:
    powers = exp(x - x.max(axis=1))
    powers.materialize()
    return powers / powers.sum(axis=1)


@jit
def blur(x: Array) -> Array:
    return (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]) * 0.25


@jit
def embed(table: Array, tokens: Array) -> Array:
    return table[tokens] * 2


if __name__ == "__main__":
    random = np.random.default_rng(0)
    x, weights = random.random((2, 100, 100), np.float32)
    tokens = random.integers(0, 100, 30)
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    for name, actual, expected in (
        ("dense_layer", dense_layer(x, weights, x[0]), np.maximum(x @ weights + x[0], 0)),
        ("softmax", softmax(x), powers / powers.sum(axis=1, keepdims=True)),
        ("blur", blur(x), (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]) * 0.25),
        ("embed", embed(x, tokens), x[tokens] * 2),
    ):
        np.testing.assert_allclose(actual, expected, rtol=1e-5)
        print(f"{name}: {actual.shape} agrees with NumPy")
