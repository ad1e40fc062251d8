"""An array language on `weft.ir`. `@jit` traces a function once for each set of shapes and dtypes.

An Array is a shape and a function from indices to an element, so elementwise ops, slices and
gathers fuse by composition. Reductions, products and results are stored by plain loop nests, which
Weft tiles, vectorizes and parallelizes.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import weft
from weft.ir import Builder, Value

Indices = tuple[Value | int, ...]
ELEMENT_TYPES = {"float32": "f32", "float64": "f64", "int32": "i32", "int64": "i64"}


class Trace:
    """The state of one function while it is built."""

    def __init__(self) -> None:
        self.builder = Builder(skip_files=[__file__])
        self.buffers: list[Value] = []
        self.elements: dict[tuple[int, ...], tuple[object, Value]] = {}  # of the current nest

    @contextlib.contextmanager
    def open_nest(self, shape: Sequence[int]) -> Iterator[Indices]:
        self.elements.clear()
        with contextlib.ExitStack() as loops:
            yield tuple(loops.enter_context(self.builder.loop(size)) for size in shape)

    def store(self, array: "Array") -> Value:
        buffer = self.builder.alloc(array.shape, array.type)
        with self.open_nest(array.shape) as indices:
            buffer[indices] = array.get_element(indices)
        self.buffers.append(buffer)
        return buffer


def define_operator(combine: Callable[[Any, Any], Value]) -> Callable[["Array", Any], "Array"]:
    return lambda left, right: apply(combine, left, right)


class Array:
    def __init__(
        self, trace: Trace, shape: Sequence[int], type: str, element: Callable[[Indices], Any]
    ) -> None:
        self.trace, self.shape, self.type, self.element = trace, tuple(shape), type, element
        # Its ops are built later, but faults and remarks should point here.
        self.location = trace.builder.get_location()
        self.buffer: Value | None = None

    @staticmethod
    def wrap(trace: Trace, buffer: Value) -> "Array":
        shape: Any = buffer.type.shape
        array = Array(trace, shape, buffer.type.scalar.text, buffer.__getitem__)
        array.buffer = buffer
        return array

    def get_element(self, indices: Indices) -> Value:
        """Broadcasts as NumPy does, and builds each element once in a nest."""
        own = indices[len(indices) - len(self.shape) :]
        own = tuple(0 if size == 1 else index for size, index in zip(self.shape, own))
        key, builder = (id(self), *map(id, own)), self.trace.builder
        if key not in self.trace.elements:
            with builder.at(self.location):
                self.trace.elements[key] = own, builder.to_value(self.element(own), self.type)
        return self.trace.elements[key][1]

    def materialize(self) -> Value:
        if self.buffer is None:
            self.buffer = self.trace.store(self)
            self.element = self.buffer.__getitem__
        return self.buffer

    def __getitem__(self, key: "Array | slice | tuple[slice, ...]") -> "Array":
        """An Array of integers gathers along the first axis. Shifted slices make a stencil."""
        if isinstance(key, Array):
            source, rank = self.materialize(), len(key.shape)
            shape = key.shape + self.shape[1:]
            return Array(
                self.trace, shape, self.type, lambda i: source[key.get_element(i[:rank]), *i[rank:]]
            )
        slices = (*(key if isinstance(key, tuple) else [key]), *[slice(None)] * len(self.shape))
        ranges = [range(size)[part] for size, part in zip(self.shape, slices)]

        def get_shifted(indices: Indices) -> Value:
            return self.get_element(tuple(i * r.step + r.start for i, r in zip(indices, ranges)))

        return Array(self.trace, [*map(len, ranges)], self.type, get_shifted)

    def reduce(self, combine: Callable[[Value, Value], Value], start: float, axis: int) -> "Array":
        """Keeps the axis, with size 1."""
        axis %= len(self.shape)
        shape = (*self.shape[:axis], 1, *self.shape[axis + 1 :])
        result = self.trace.store(Array(self.trace, shape, self.type, lambda _: start))
        with self.trace.open_nest(self.shape) as indices:
            target = (*indices[:axis], 0, *indices[axis + 1 :])
            result[target] = combine(result[target], self.get_element(indices))
        return Array.wrap(self.trace, result)

    def sum(self, axis: int) -> "Array":
        return self.reduce(operator.add, 0, axis)

    def max(self, axis: int) -> "Array":
        lowest = -math.inf if self.type[0] == "f" else -(2 ** (int(self.type[1:]) - 1))
        return self.reduce(Value.maximum, lowest, axis)

    def __matmul__(self, other: "Array") -> "Array":
        (rows, depth), (other_depth, columns) = self.shape, other.shape
        if depth != other_depth:
            raise ValueError(f"cannot multiply the shapes {self.shape} and {other.shape}")
        left, right = self.materialize(), other.materialize()
        result = self.trace.store(Array(self.trace, (rows, columns), self.type, lambda _: 0))
        with self.trace.open_nest((rows, columns, depth)) as (i, j, k):
            result[i, j] += left[i, k] * right[k, j]
        return Array.wrap(self.trace, result)

    __add__ = __radd__ = define_operator(operator.add)
    __mul__ = __rmul__ = define_operator(operator.mul)
    __sub__ = define_operator(operator.sub)
    __rsub__ = define_operator(lambda right, left: left - right)
    __truediv__ = define_operator(operator.truediv)
    __rtruediv__ = define_operator(lambda right, left: left / right)


def apply(function: Callable[..., Value], first: Array, *others: Array | float) -> Array:
    """Applies a function of Values to corresponding elements."""
    operands = first, *others
    shape = np.broadcast_shapes(*(each.shape for each in operands if isinstance(each, Array)))

    def get_element(indices: Indices) -> Value:
        return function(*(x.get_element(indices) if isinstance(x, Array) else x for x in operands))

    return Array(first.trace, shape, first.type, get_element)


def maximum(left: Array, right: Array | float) -> Array:
    return apply(Value.maximum, left, right)


def exp(array: Array) -> Array:
    return apply(lambda x: x.builder.op("math.exp", x).result, array)


def jit(function: Callable[..., Array]) -> Callable[..., Any]:
    """Returns a function of C-contiguous NumPy arrays."""

    @functools.cache
    def compile_variant(*signature: tuple[tuple[int, ...], np.dtype[Any]]) -> weft.Function:
        trace = Trace()
        types = {
            name: f"memref<{'x'.join([*map(str, shape), ELEMENT_TYPES[dtype.name]])}>"
            for name, (shape, dtype) in zip(function.__code__.co_varnames, signature)
        }
        with trace.builder.function("kernel", **types) as buffers:
            result = function(*(Array.wrap(trace, buffer) for buffer in buffers)).materialize()
            for buffer in trace.buffers:
                if buffer is not result:
                    trace.builder.op("memref.dealloc", buffer)
            trace.builder.return_(result)
        return weft.compile(trace.builder).kernel

    return lambda *arrays: compile_variant(*((x.shape, x.dtype) for x in arrays))(*arrays)
