"""Python functions as the bodies of declared functions, called by MLIR's C ABI."""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

from ._calls import ThreadState, libc, per_thread
from ._context import Context, Error, find_functions
from ._data import Array, view_memory
from ._library import DYNAMIC, lib, list_handles

_DTYPES = {"i1": "?", "index": "i8", "f16": "f2", "f32": "f4", "f64": "f8"}
_DTYPES |= {f"i{8 * size}": f"i{size}" for size in (1, 2, 4, 8)}
_HEADER_WORDS = 3  # of a descriptor: allocated, aligned, offset
libc.malloc.restype, libc.malloc.argtypes = c_void_p, (c_size_t,)


class _Slot:
    """A parameter or a result: a number, a memref or a tensor."""

    def __init__(self, callee: str, handle: int, is_result: bool) -> None:
        self.text: str = lib.weft_type_text(handle).decode()
        self.is_array = self.text.startswith(("memref<", "tensor<"))
        self.rank: int = lib.weft_type_rank(handle)
        self.shape = [lib.weft_type_size(handle, dim) for dim in range(self.rank)]
        scalar = lib.weft_type_text(lib.weft_type_element(handle) if self.is_array else handle)
        # A returned array is a row-major copy, which a layout might contradict.
        is_unsupported_result = is_result and self.is_array and (self.rank < 0 or "," in self.text)
        if scalar.decode() not in _DTYPES or self.text == "f16" or is_unsupported_result:
            action = "return" if is_result else "take"
            raise Error(f"the Python callee @{callee} cannot {action} '{self.text}'")
        self.dtype = np.dtype(_DTYPES[scalar.decode()])
        # As a member of the struct of results.
        self.member_type: Any = (
            c_int64 * (_HEADER_WORDS + 2 * self.rank)
            if self.is_array
            else np.ctypeslib.as_ctypes_type(self.dtype)
        )

    def from_c(self, argument: Any) -> Any:
        if not self.is_array:
            return argument
        rank, address = (self.rank, argument) if self.rank >= 0 else _read_words(argument, 2)
        _, aligned, offset, *layout = _read_words(address, _HEADER_WORDS + 2 * rank)
        size = self.dtype.itemsize
        strides = [stride * size for stride in layout[rank:]]
        start, is_tensor = aligned + offset * size, self.text.startswith("tensor")
        return view_memory(start, self.dtype, layout[:rank], strides, read_only=is_tensor)

    def to_c(self, value: Any) -> Any:
        if not self.is_array:
            return self.member_type(value).value
        array = np.asarray(value).astype(self.dtype, order="C", casting="same_kind", copy=False)
        sizes = zip(self.shape, array.shape)
        if array.ndim != self.rank or any(size not in (DYNAMIC, given) for size, given in sizes):
            raise Error(f"a Python callee returned the shape {array.shape} for '{self.text}'")
        return self._copy_to_heap(array)

    def _copy_to_heap(self, array: Array) -> Any:
        """Returns a descriptor of memory that the compiled code owns."""
        address = libc.malloc(max(array.nbytes, 1))
        if not address:
            raise MemoryError(f"cannot allocate {array.nbytes} bytes for '{self.text}'")
        ctypes.memmove(address, array.ctypes.data, array.nbytes)
        strides = [int(np.prod(array.shape[dim + 1 :])) for dim in range(array.ndim)]
        return self.member_type(address, address, 0, *array.shape, *strides)


def _read_words(address: int, count: int) -> list[int]:
    return list((c_int64 * count).from_address(address))


class Callees:
    """Binds Python functions to a module's declarations, and keeps their thunks alive."""

    def __init__(
        self, context: Context, module: int, functions: Mapping[str, Callable[..., Any]]
    ) -> None:
        self.running_calls: list[ThreadState] = []
        self._thunks = []
        declarations = find_functions(module)
        for name, function in functions.items():
            op = declarations.get(name)
            if not op or lib.weft_op_block(op, 0):
                raise Error(f"callees names @{name}, but the module has no such declaration")
            unit = lib.weft_attr(context.handle, b"unit")
            lib.weft_op_set_attr(op, b"llvm.emit_c_interface", unit)
            signature = lib.weft_attr_type(lib.weft_op_attr(op, b"function_type"))
            self._thunks.append(self._make_thunk(name, signature, function))
            lib.weft_add_callee(context.handle, name.encode(), self._thunks[-1])

    def _make_thunk(self, name: str, signature: int, function: Callable[..., Any]) -> Any:
        inputs = [_Slot(name, each, False) for each in list_handles(lib.weft_type_input, signature)]
        outputs = [
            _Slot(name, each, True) for each in list_handles(lib.weft_type_result, signature)
        ]
        has_out_pointer = len(outputs) > 1 or any(slot.is_array for slot in outputs)
        members = [(f"result{index}", slot.member_type) for index, slot in enumerate(outputs)]
        results_type: Any = type("Results", (ctypes.Structure,), {"_fields_": members})
        running_calls = self.running_calls

        def call_function(*arguments: Any) -> Any:
            try:
                given = zip(inputs, arguments[has_out_pointer:])
                returned = function(*(slot.from_c(argument) for slot, argument in given))
                values = zip(outputs, returned, strict=True) if len(outputs) > 1 else None
                results = [slot.to_c(value) for slot, value in values or zip(outputs, [returned])]
                if has_out_pointer:
                    ctypes.cast(arguments[0], ctypes.POINTER(results_type))[0] = tuple(results)
                return results[0] if results and not has_out_pointer else 0
            except BaseException as exception:  # noqa: BLE001
                # A worker thread of a parallel loop cannot tell which call it serves.
                own = per_thread.state
                for state in [own] if own in running_calls else list(running_calls):
                    state.cancel(exception)
                return 0

        parameters = [c_void_p if slot.is_array else slot.member_type for slot in inputs]
        result = outputs[0].member_type if outputs and not has_out_pointer else None
        return ctypes.CFUNCTYPE(result, *[c_void_p] * has_out_pointer, *parameters)(call_function)
