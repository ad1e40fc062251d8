"""Complex arguments and results. To the C API each number is a pair of floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._context import ArgumentError
from ._library import lib, list_handles

_DTYPES = {b"complex<f32>": np.dtype(np.complex64), b"complex<f64>": np.dtype(np.complex128)}


class _Slot:
    def __init__(self, type_handle: int) -> None:
        element = lib.weft_type_element(type_handle)
        self.is_scalar = not element
        self.dtype: Any = _DTYPES.get(lib.weft_type_text(element or type_handle))

    def to_pairs(self, argument: Any, position: int) -> Any:
        if self.dtype is None:
            return argument
        if self.is_scalar and np.ndim(argument) == 0:
            argument = np.asarray(argument).astype(self.dtype)
        if not isinstance(argument, np.ndarray) or argument.dtype != self.dtype:
            given = getattr(argument, "dtype", type(argument).__name__)
            raise ArgumentError(f"argument {position} must be {self.dtype}, not {given}")
        return argument[..., np.newaxis].view(argument.real.dtype)

    def from_pairs(self, result: Any) -> Any:
        if self.dtype is None:
            return result
        array = result.view(self.dtype)[..., 0]
        return complex(array) if self.is_scalar else array


class ComplexSignature:
    def __init__(self, signature: int) -> None:
        self._parameters = [*map(_Slot, list_handles(lib.weft_type_input, signature))]
        self._results = [*map(_Slot, list_handles(lib.weft_type_result, signature))]

    def convert_arguments(self, arguments: Sequence[object]) -> tuple[object, ...]:
        slots = enumerate(zip(self._parameters, arguments))
        pairs = [slot.to_pairs(argument, position) for position, (slot, argument) in slots]
        return (*pairs, *arguments[len(pairs) :])

    def convert_results(self, results: Sequence[Any]) -> list[Any]:
        return [slot.from_pairs(result) for slot, result in zip(self._results, results)]


def get_complex_signature(signature: int) -> ComplexSignature | None:
    """Returns None for a function type without complex parameters or results."""
    return ComplexSignature(signature) if b"complex<" in lib.weft_type_text(signature) else None
