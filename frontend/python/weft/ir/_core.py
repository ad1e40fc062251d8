"""Types, attributes, locations and ops, and building any op by name."""

import contextlib
import ctypes
import functools
import numbers
import os
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any, NamedTuple

from .. import _library
from .._context import Context, Plugins, resolve_plugins
from .._library import DYNAMIC, INFER_RESULTS, OpState, lib, list_handles, take_text
from ._value import Operand, Value, get_width


@dataclass(frozen=True, eq=False)
class Type:
    """A type of one builder. Equal types are the same object."""

    text: str
    element: "Type | None"  # of a memref, tensor or vector
    shape: tuple[int | None, ...] | None  # None in it is `?`; None itself means no rank
    is_float: bool  # it or its element
    _handle: int

    @property
    def scalar(self) -> "Type":
        return self.element or self

    @property
    def is_complex(self) -> bool:
        return self.text.startswith("complex<")

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<weft.ir.Type {self.text}>"


@dataclass(frozen=True)
class Attr:
    """An attribute as MLIR text, such as `Attr("affine_map<(i, j) -> (j, i)>")`."""

    text: str


class Location(NamedTuple):
    file: str
    line: int
    column: int


TypeLike = Type | str


class Op:
    """A built op."""

    def __init__(self, handle: int, results: tuple[Value, ...]) -> None:
        self._handle = handle
        self.results = results

    @property
    def result(self) -> Value:
        if len(self.results) != 1:
            name = lib.weft_op_name(self._handle).decode()
            raise ValueError(f"'{name}' has {len(self.results)} results, not one")
        return self.results[0]


def format_attr(value: object) -> str:
    match value:
        case Attr() | Type():
            return value.text
        case bool():
            return "true" if value else "false"
        case numbers.Integral():
            return str(value)
        case numbers.Real():
            return f"0x{struct.pack('>d', float(value)).hex()} : f64"
        case str():
            escaped = (
                chr(c) if c < 128 and chr(c).isalnum() else f"\\{c:02X}" for c in value.encode()
            )
            return f'"{"".join(escaped)}"'
        case list() | tuple():
            return f"[{', '.join(map(format_attr, value))}]"
        case Mapping():
            entries = (f"{format_attr(key)} = {format_attr(item)}" for key, item in value.items())
            return f"{{{', '.join(entries)}}}"
    raise TypeError(f"an attribute cannot be made from a {type(value).__name__}")


def _pack_handles(handles: Sequence[int]) -> bytes:
    return struct.pack(f"{len(handles)}P", *handles)


@functools.lru_cache(maxsize=256)
def _list_positions(code: CodeType) -> list[tuple[int | None, ...]]:
    return list(code.co_positions())


class OpBuilder:
    """Owns a module, and appends ops to the innermost open block."""

    def __init__(
        self, *, plugins: Plugins = (), skip_files: Iterable[str | os.PathLike[str]] = ()
    ) -> None:
        """Locations skip the frames of `skip_files`: files or directories that implement a DSL."""
        self._plugins = resolve_plugins(plugins)
        self._context = context = Context(self._plugins)
        self._module = context.own(lib.weft_module_new(context.handle), lib.weft_module_free)
        self._handle = context.own(lib.weft_builder_new(self._module), lib.weft_builder_finish)
        self._blocks: list[int] = [lib.weft_op_block(lib.weft_module_op(self._module), 0)]
        self._types: dict[str | int, Type] = {}  # by text and by handle
        own_files = os.path.dirname(__file__), contextlib.__file__
        self._skipped_prefixes = (*own_files, *(os.fspath(path) for path in skip_files))
        self._fixed_location: Location | None = None
        self._last_location: Location | None = None

    def __str__(self) -> str:
        return take_text(lib.weft_print(self._module, 0))

    def verify(self) -> None:
        """Raises `weft.Error` at the first invalid op. Compiling does so too."""
        self._context.check(lib.weft_module_verify(self._module))

    def type(self, text: TypeLike) -> Type:
        """Parses a type such as "memref<?x4xf32>"."""
        text = str(text)
        if text not in self._types:
            handle = lib.weft_type(self._context.handle, text.encode())
            self._context.check(handle)
            self._types[text] = self._wrap_type(handle)
        return self._types[text]

    def _wrap_type(self, handle: int) -> Type:
        if handle not in self._types:
            text, rank = lib.weft_type_text(handle).decode(), lib.weft_type_rank(handle)
            element = (inner := lib.weft_type_element(handle)) and self._wrap_type(inner)
            sizes = (lib.weft_type_size(handle, dim) for dim in range(rank))
            shape = (
                tuple(None if size == DYNAMIC else size for size in sizes) if rank >= 0 else None
            )
            is_float = element.is_float if element else text in ("f16", "bf16", "f32", "f64")
            self._types[handle] = Type(text, element, shape, is_float, handle)
        return self._types[handle]

    def _wrap_value(self, handle: int) -> Value:
        self._context.check(handle)
        return Value(self, handle, self._wrap_type(lib.weft_value_type(handle)))

    def get_location(self) -> Location:
        """Returns where an op that is built now would be located."""
        if self._fixed_location:
            return self._fixed_location
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith(self._skipped_prefixes):
            frame = frame.f_back
        line, _, column, _ = _list_positions(frame.f_code)[frame.f_lasti // 2]
        return Location(frame.f_code.co_filename, line or frame.f_lineno, (column or 0) + 1)

    @contextlib.contextmanager
    def at(self, location: Location) -> Iterator[None]:
        """Locates the ops that are built within it at `location`."""
        outer, self._fixed_location = self._fixed_location, location
        try:
            yield
        finally:
            self._fixed_location = outer

    def _update_location(self) -> None:
        location = self.get_location()
        if location != self._last_location:
            file, line, column = self._last_location = location
            lib.weft_builder_locate(
                self._handle, _library.Location(os.fsencode(file), line, column)
            )

    def op(
        self,
        name: str,
        /,
        *operands: Value | Sequence[Value],
        results: TypeLike | Sequence[TypeLike] | None = None,
        **attributes: object,
    ) -> Op:
        """Builds any op, with the operands and attributes of its generic form.

        For an op with `operandSegmentSizes`, give each group of operands as a list. The result
        types may be left out where the op's definition implies them.
        """
        values = [each for group in operands for each in _as_group(group)]
        if not all(isinstance(group, Value) for group in operands):
            sizes = ", ".join(str(len(_as_group(group))) for group in operands)
            attributes["operandSegmentSizes"] = Attr(f"array<i32: {sizes}>")
        types = [results] if isinstance(results, TypeLike) else results or ()
        state = OpState(
            name.encode(),
            len(values),
            _pack_handles([self._unwrap_value(value) for value in values]),
            INFER_RESULTS if results is None else len(types),
            _pack_handles([self.type(each)._handle for each in types]),
            format_attr(attributes).encode() if attributes else None,
        )
        self._update_location()
        handle = lib.weft_build(self._handle, ctypes.byref(state))
        self._context.check(handle)
        return Op(handle, tuple(map(self._wrap_value, list_handles(lib.weft_op_result, handle))))

    def _unwrap_value(self, value: object) -> int:
        if not isinstance(value, Value):
            raise TypeError(f"an operand must be a Value, not {type(value).__name__}")
        if value.builder is not self:
            raise ValueError("an operand belongs to another builder")
        return value._handle

    @contextlib.contextmanager
    def block(
        self, op: Op, *argument_types: TypeLike, region: int = 0
    ) -> Iterator[tuple[Value, ...]]:
        """Adds a block to a region of `op`, builds into it, and gives its arguments."""
        handles = _pack_handles([self.type(each)._handle for each in argument_types])
        block = lib.weft_add_block(op._handle, region, len(argument_types), handles)
        self._context.check(block)
        self._blocks.append(block)
        lib.weft_builder_in(self._handle, block)
        try:
            yield tuple(map(self._wrap_value, list_handles(lib.weft_block_argument, block)))
        finally:
            self._blocks.pop()
            lib.weft_builder_in(self._handle, self._blocks[-1])

    def constant(self, number: Any, type: TypeLike | None = None) -> Value:
        """The default type is i1 for a bool, index for an int and f64 for a float."""
        is_integer = isinstance(number, numbers.Integral)
        default = "i1" if isinstance(number, bool) else "index" if is_integer else "f64"
        target = self.type(type or default)
        if target.is_complex and isinstance(number, numbers.Complex):
            part_type = target.text.removeprefix("complex<").removesuffix(">")
            parts = (self.constant(part, part_type) for part in (number.real, number.imag))
            return self.op("complex.create", *parts).result
        if target.is_float and isinstance(number, numbers.Real):
            attr = lib.weft_real_attr(target._handle, float(number))
        elif is_integer and -(2 ** (get_width(target) - 1)) <= number < 2 ** get_width(target):
            attr = lib.weft_integer_attr(target._handle, int(number))
        else:
            raise TypeError(f"{number!r} is no constant of type '{target}'")
        self._update_location()
        return self._wrap_value(attr and lib.weft_build_constant(self._handle, attr))

    def to_value(self, operand: Operand, type: TypeLike | None = None) -> Value:
        """Makes a constant of a number, and checks the type of a value."""
        if not isinstance(operand, Value):
            return self.constant(operand, type)
        if type and operand.type is not self.type(type):
            raise TypeError(f"expected '{type}', but got '{operand.type}'; convert it with astype")
        return operand

    def dim(self, shaped: Value, dim: int) -> Value:
        """The size of a memref or tensor in one dimension."""
        self._update_location()
        return self._wrap_value(lib.weft_build_dim(self._handle, self._unwrap_value(shaped), dim))


def _as_group(group: Value | Sequence[Value]) -> Sequence[Value]:
    return group if isinstance(group, (list, tuple)) else [group]  # type: ignore[list-item]
