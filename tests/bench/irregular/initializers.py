"""The initial values of a kernel's parameters, for both suites. README.md lists the initializers."""

import numpy as np
from emitters import NUMPY_TYPES
from kernel_language import Array, is_float, is_unsigned

NAMED_INITIALIZERS = {
    "bases": "integers(0, 4)",
    "dominant": "uniform(-1, 1) + np.eye(shape[0]) * shape[0]",
    "harmonic": "1 / np.arange(2, shape[0] + 2)",
    "zero": "0",
}


def get_default_initializer(array: Array) -> str:
    if is_float(array.type):
        return "uniform(-1, 1)" if array.shape else "uniform(0.5, 1.5)"
    if is_unsigned(array.type):
        return f"integers(0, {np.iinfo(NUMPY_TYPES[array.type]).max + 1})"
    return "integers(1, 100)"


def make_input(sizes: dict[str, int], array: Array, generator: np.random.Generator) -> np.ndarray:
    shape, dtype = array.shape, np.dtype(NUMPY_TYPES[array.type])

    def make_offsets(total: int) -> np.ndarray:
        """Boundaries of segments that cover `total` elements, with exponentially distributed lengths."""
        return np.concatenate([[0], np.sort(generator.integers(0, total, shape[0] - 2)), [total]])

    def make_nearby_indices(count: int, radius: int) -> np.ndarray:
        """Indices below `count`, each within `radius` of a center that rises from 0 to `count` along the array."""
        centers = np.linspace(0, count, np.prod(shape), endpoint=False, dtype=np.int64)
        return (centers.reshape(shape) + generator.integers(-radius, radius + 1, shape)) % count

    names = {
        "np": np,
        "shape": shape,
        "uniform": lambda low, high: generator.uniform(low, high, shape),
        "integers": lambda low, high: generator.integers(low, high, shape, dtype),
        "offsets": make_offsets,
        "nearby": make_nearby_indices,
    }
    expression = NAMED_INITIALIZERS.get(array.initializer, array.initializer)
    values = eval(expression or get_default_initializer(array), names | sizes)
    return np.broadcast_to(values, shape).astype(dtype, order="C")
