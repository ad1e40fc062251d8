"""Numbers and NumPy arrays to and from WeftData. Packing bytes is far quicker than ctypes' fields."""

import ctypes
import numbers
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._context import ArgumentError
from ._library import FIRST_ARRAY_KIND, INTEGER, MAX_RANK, REAL, Data, lib

Array = np.ndarray[Any, Any]
_BFLOAT16 = np.dtype("V2")
_MIN_ADOPTED_BYTES = 1 << 16  # a smaller result is quicker to copy
# Viewing a part of this is several times quicker than `view_memory`.
_ADDRESS_SPACE = memoryview((ctypes.c_char * 2**62).from_address(1))
# In the order of WeftKind. NumPy has no bf16; its bits come back as two raw bytes.
_DTYPES = [np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "f2", "V2", "f4", "f8")]
_KINDS = {dtype: kind for kind, dtype in enumerate(_DTYPES, FIRST_ARRAY_KIND)}
_KINDS |= {np.dtype(f"u{size}"): _KINDS[np.dtype(f"i{size}")] for size in (1, 2, 4, 8)}


def _layout(fields: str) -> struct.Struct:
    """The first fields of a WeftData, and zeros for the rest."""
    return struct.Struct(f"={fields}{ctypes.sizeof(Data) - struct.calcsize('=' + fields)}x")


_NUMBER = _layout(f"i{Data.integer.offset - 4}xqd")
_ARRAY_PACKERS = [
    _layout(f"ii{rank}q{(MAX_RANK - rank) * 8}xQ??6x{rank}q").pack for rank in range(MAX_RANK + 1)
]
# The quick way to an address, for arrays that are contiguous and writable.
_get_address = ctypes.addressof
_view_first_byte: Callable[[Any], ctypes.c_char] = ctypes.c_char.from_buffer


def _pack_number(argument: object, position: int) -> bytes | None:
    if isinstance(argument, float):
        return _NUMBER.pack(REAL, 0, argument)
    if isinstance(argument, (int, np.integer, np.bool_)):
        value = int(argument)
        if not -(2**63) <= value < 2**64:
            raise ArgumentError(f"argument {position} does not fit in 64 bits")
        return _NUMBER.pack(INTEGER, value - 2**64 if value >= 2**63 else value, 0)
    if isinstance(argument, numbers.Real):
        return _NUMBER.pack(REAL, 0, float(argument))
    return None


def pack_all(arguments: Sequence[Any]) -> bytes | None:
    """Returns a WeftData for each argument, which points into it if it is an array.

    Returns None if an argument needs `to_packable` first. This is most of a call's cost, so an
    ordinary array takes no further Python call.
    """
    packed: list[bytes] = []
    for argument in arguments:
        if not isinstance(argument, np.ndarray):
            if not (number := _pack_number(argument, len(packed))):
                return None
            packed.append(number)
            continue
        kind, rank = _KINDS.get(argument.dtype), argument.ndim
        if kind is None or rank > MAX_RANK:
            kind = _get_kind(argument, len(packed))
        try:
            address, read_only = _get_address(_view_first_byte(argument)), False
        except (TypeError, ValueError):
            address, read_only = argument.__array_interface__["data"]
        pack = _ARRAY_PACKERS[rank]
        packed.append(
            pack(kind, rank, *argument.shape, address, read_only, True, *argument.strides)
        )
    return b"".join(packed)


def to_packable(argument: Any, position: int, is_written: bool) -> object:
    """Returns a number or a NumPy array as it is, and a NumPy view of any other array."""
    if isinstance(argument, (np.ndarray, np.bool_, numbers.Real)):
        return argument
    if isinstance(argument, numbers.Complex):
        return np.array(argument)
    views, problem = [], f"must be a number or an array, not {type(argument).__name__}"
    for protocol, get_view in _PROTOCOLS.items():
        if protocol and not hasattr(argument, protocol):
            continue
        try:
            views.append(get_view(argument, is_written))
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            problem = f"cannot be exported through {protocol}: {error}" if protocol else problem
            continue
        if views[-1].flags.writeable or not is_written:
            return views[-1]
    if not views:
        raise ArgumentError(f"argument {position} {problem}")
    return views[0]


def _view_by_array_method(argument: Any, is_written: bool) -> Array:
    """`__array__` may return a copy, where writes would be lost. Then the result is read-only."""
    view = np.asarray(argument).view()
    if is_written and view.size and not np.may_share_memory(view, np.asarray(argument)):
        view.flags.writeable = False
    return view


# By the attribute that announces each. The buffer protocol has none before Python 3.12.
_PROTOCOLS: dict[str, Callable[[Any, bool], Array]] = {
    "": lambda argument, _: np.asarray(memoryview(argument)),
    "__dlpack__": lambda argument, _: np.from_dlpack(argument),
    "__array_interface__": lambda argument, _: np.asarray(argument),
    "__array__": _view_by_array_method,
}


def _get_kind(array: Array, position: int) -> int:
    """Returns the WeftKind of an array, or raises the reason why it cannot be passed."""
    is_bfloat16 = array.dtype.kind == "V" and array.dtype.name == "bfloat16"  # of ml_dtypes and JAX
    kind = _KINDS.get(_BFLOAT16 if is_bfloat16 else array.dtype)
    if kind is None:
        problem = (
            "but its parameter is not complex" if array.dtype.kind == "c" else "which Weft lacks"
        )
        raise ArgumentError(f"argument {position} has the dtype {array.dtype}, {problem}")
    if array.ndim > MAX_RANK:
        raise ArgumentError(f"argument {position} has more than {MAX_RANK} dimensions")
    return kind


class _Memory:
    """Describes memory to NumPy, and releases `result`, if given, after the last view of it."""

    def __init__(self, interface: dict[str, object], result: Data | None) -> None:
        self.__array_interface__ = interface
        if result:
            finalizer: Any = weakref.finalize(self, lib.weft_release, ctypes.byref(result))
            finalizer.atexit = False


def view_memory(
    address: int,
    dtype: "np.dtype[Any]",
    shape: Sequence[int],
    byte_strides: Sequence[int],
    *,
    read_only: bool = False,
    result: Data | None = None,
) -> Array:
    """Returns an array at `address`, which takes over the allocation of `result`."""
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "typestr": dtype.str,
        "shape": tuple(shape),
        "strides": tuple(byte_strides),
        "data": (address, read_only),
    }
    return np.asarray(_Memory(interface, result))


def unpack_all(results: "ctypes.Array[Data]") -> list[Any]:
    """Returns numbers and arrays that share no memory, and releases what they do not keep."""
    # A result without an allocation may lie in another result.
    may_adopt = all(result.allocation or result.kind < FIRST_ARRAY_KIND for result in results)
    try:
        return [_unpack(result, may_adopt) for result in results]
    finally:
        for result in results:
            if result.allocation:
                lib.weft_release(ctypes.byref(result))


def _unpack(result: Data, may_adopt: bool) -> Any:
    if result.kind == REAL:
        return result.real
    if result.kind == INTEGER:
        return result.integer % 2**64 if result.is_unsigned else result.integer
    dtype = _DTYPES[result.kind - FIRST_ARRAY_KIND]
    if result.is_unsigned and dtype.kind == "i":
        dtype = np.dtype(f"u{dtype.itemsize}")
    layout = result.data, dtype, result.sizes[: result.rank], result.byte_strides[: result.rank]
    if 0 in layout[2]:
        return np.empty(layout[2], dtype)
    view = np.ndarray(layout[2], dtype, _ADDRESS_SPACE, result.data - 1, layout[3])
    if not (may_adopt and view.flags.c_contiguous and view.nbytes >= _MIN_ADOPTED_BYTES):
        return view.copy()
    adopted = Data(allocation=result.allocation)
    result.allocation = None
    return view_memory(*layout, result=adopted)
