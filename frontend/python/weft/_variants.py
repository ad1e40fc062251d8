"""Functions that are compiled again for the shapes and scalars of each call."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._context import ArgumentError
from ._data import pack_all
from ._library import lib

if TYPE_CHECKING:
    from ._module import Function


class SpecializedFunction:
    """What `Function.specialize` returns. Any number of threads may call it at once."""

    __module__ = "weft"

    def __init__(self, general: "Function", scalars: Iterable[str | int] | None) -> None:
        self._general, self.name = general, general.name
        self._scalars = None if scalars is None else [self._find(scalar) for scalar in scalars]
        self._variants: dict[int, Function] = {}
        code = general._code
        with code.context_lock:
            options = code.settings.to_options()
            handle = lib.weft_variants_new(code.module, general.name.encode(), options)
            self._handle = code.context.own(handle, lib.weft_variants_free)
            if self._scalars is not None:
                for index in range(len(general.parameter_names)):
                    is_constant = index in self._scalars
                    code.context.check(lib.weft_variants_set_constant(handle, index, is_constant))

    def _find(self, parameter: str | int) -> int:
        names = self._general.parameter_names
        if parameter in names:
            return names.index(parameter)
        if isinstance(parameter, int) and parameter in range(len(names)):
            return parameter
        raise ArgumentError(f"@{self.name} has no parameter {parameter!r}")

    @property
    def variant_count(self) -> int:
        """How many variants have been compiled."""
        return len(self._variants)

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        general, code = self._general, self._general._code
        if keywords:
            arguments = general._bind_keywords(arguments, keywords)
        arrays = general._view_arrays(arguments)
        packed = pack_all(arrays)
        with code.context_lock:
            handle = lib.weft_variants_get(self._handle, len(arrays), packed)
            if handle not in self._variants:
                code.context.check(handle)
                self._variants[handle] = type(general)(code, handle)
        return self._variants[handle](*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return SpecializedFunction, (self._general, self._scalars)

    def __repr__(self) -> str:
        return f"<weft.SpecializedFunction @{self.name}>"
