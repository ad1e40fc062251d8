"""Functions, loops and conditionals as context managers."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._context import Plugins
from .._library import lib
from ._core import Attr, Op, OpBuilder, Type, TypeLike, format_attr
from ._value import Operand, Value


@dataclass
class _Body:
    """An open block of a function, loop or conditional."""

    terminator: str
    result_types: Sequence[Type] | None  # None until a function returns
    depth: int
    is_terminated: bool = False


class Builder(OpBuilder):
    """Builds one module, which `weft.compile`, `weft.opt` and `weft.diff` take."""

    def __init__(
        self, *, plugins: Plugins = (), skip_files: Iterable[str | os.PathLike[str]] = ()
    ) -> None:
        super().__init__(plugins=plugins, skip_files=skip_files)
        self._bodies: list[_Body] = []
        self._signatures: dict[str, tuple[Sequence[Type], Sequence[Type] | None]] = {}
        self._parameter_names: dict[str, tuple[str, ...]] = {}

    @contextlib.contextmanager
    def _open_body(
        self,
        op: Op,
        argument_types: Sequence[Type],
        terminator: str,
        result_types: Sequence[Type] | None,
        region: int = 0,
    ) -> Iterator[tuple[_Body, tuple[Value, ...]]]:
        with self.block(op, *argument_types, region=region) as arguments:
            self._bodies.append(body := _Body(terminator, result_types, len(self._blocks)))
            try:
                yield body, arguments
                if not body.is_terminated:
                    self._terminate(terminator, ())
            finally:
                self._bodies.pop()

    def _terminate(self, terminator: str, operands: Sequence[Operand]) -> None:
        body = self._bodies[-1] if self._bodies else None
        if not body or (body.terminator, body.depth) != (terminator, len(self._blocks)):
            owner = "a function" if terminator == "func.return" else "a loop or a conditional"
            raise ValueError(f"'{terminator}' must stand directly in the body of {owner}")
        if body.is_terminated:
            raise ValueError(f"the body already ends with '{terminator}'")
        values = self._to_values(operands, body.result_types, f"'{terminator}'")
        self.op(terminator, *values)
        body.result_types, body.is_terminated = [value.type for value in values], True

    def _to_values(
        self, operands: Sequence[Operand], types: Sequence[Type] | None, user: str
    ) -> list[Value]:
        if types is None:
            return [self.to_value(operand) for operand in operands]
        if len(operands) != len(types):
            raise TypeError(f"{user} needs {len(types)} values, but got {len(operands)}")
        return [self.to_value(operand, type) for operand, type in zip(operands, types)]

    def _set_signature(
        self, op: Op, name: str, inputs: Sequence[Type], results: Sequence[Type] | None
    ) -> None:
        self._signatures[name] = inputs, results
        text = f"({', '.join(map(str, inputs))}) -> ({', '.join(map(str, results or ()))})"
        attr = lib.weft_attr(self._context.handle, text.encode())
        lib.weft_op_set_attr(op._handle, b"function_type", attr)

    def declare(
        self, name: str, inputs: Sequence[TypeLike] = (), results: Sequence[TypeLike] = ()
    ) -> None:
        """Declares a function that libm, the run-time library or a Python callee defines."""
        op = self.op("func.func", sym_name=name, sym_visibility="private")
        self._set_signature(op, name, [*map(self.type, inputs)], [*map(self.type, results)])

    @contextlib.contextmanager
    def function(
        self, name: str, results: Sequence[TypeLike] | None = None, /, **parameters: TypeLike
    ) -> Iterator[tuple[Value, ...]]:
        """Builds a function and gives its parameters. A name that starts with `_` is private.

        The result types follow from `return_`; a recursive function must state them.
        """
        visibility: dict[str, Any] = {"sym_visibility": "private"} if name.startswith("_") else {}
        op = self.op("func.func", sym_name=name, **visibility)
        inputs = [*map(self.type, parameters.values())]
        stated = None if results is None else [*map(self.type, results)]
        self._set_signature(op, name, inputs, stated)
        self._parameter_names[name] = tuple(parameters)
        with self._open_body(op, inputs, "func.return", stated) as (body, arguments):
            yield arguments
        self._set_signature(op, name, inputs, body.result_types)

    def return_(self, *values: Operand) -> None:
        """Ends a function's body. One that returns nothing needs no call."""
        self._terminate("func.return", values)

    def call(self, name: str, *arguments: Operand) -> Op:
        """Calls a function that has been built or declared."""
        inputs, results = self._signatures.get(name, ((), None))
        if results is None:
            raise ValueError(f"@{name} must be built or declared, with its results, before a call")
        symbol = Attr(f"@{format_attr(name)}")
        operands = self._to_values(arguments, inputs, f"@{name}")
        return self.op("func.call", *operands, results=results, callee=symbol)

    def loop(self, *bounds: Operand, carry: Sequence[Operand] = ()) -> "Loop":
        """An `scf.for` over `stop` or `start, stop[, step]`, with a positive step.

        `with` gives the index or, with `carry`, a tuple of the index and the carried values.
        """
        if len(bounds) not in (1, 2, 3):
            raise TypeError(f"a loop takes 1 to 3 bounds, but got {len(bounds)}")
        limits = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        indices = [self.to_value(limit).astype("index") for limit in limits]
        initial = [self.to_value(operand) for operand in carry]
        types = [value.type for value in initial]
        op = self.op("scf.for", *indices, *initial, results=types)
        return Loop(op, self._open_body(op, [indices[0].type, *types], "scf.yield", types))

    def if_(self, condition: Operand, results: Sequence[TypeLike] = ()) -> "Conditional":
        """An `scf.if`. With `results`, both it and its `else_()` must `yield_` them."""
        types = [*map(self.type, results)]
        op = self.op("scf.if", self.to_value(condition, "i1"), results=types)
        then, otherwise = (self._open_body(op, (), "scf.yield", types, region) for region in (0, 1))
        return Conditional(op, then, otherwise)

    def yield_(self, *values: Operand) -> None:
        """Ends the body of a loop or conditional. One that yields nothing needs no call."""
        self._terminate("scf.yield", values)

    def select(self, condition: Value, if_true: Operand, if_false: Operand) -> Value:
        typed = [each.type for each in (if_true, if_false) if isinstance(each, Value)]
        first = self.to_value(if_true, typed[0] if typed else None)
        return self.op("arith.select", condition, first, self.to_value(if_false, first.type)).result

    def alloc(self, shape: Sequence[Operand], element: TypeLike) -> Value:
        """A `memref.alloc`. Sizes that are Values become `?`."""
        sizes = [size.astype("index") for size in shape if isinstance(size, Value)]
        dims = "".join("?x" if isinstance(size, Value) else f"{size}x" for size in shape)
        return self.op("memref.alloc", sizes, [], results=f"memref<{dims}{element}>").result


_OpenBody = contextlib.AbstractContextManager[tuple[_Body, tuple[Value, ...]]]


class _RegionOp(Op):
    def __init__(self, op: Op, body: _OpenBody) -> None:
        super().__init__(op._handle, op.results)
        self._body = body

    def __exit__(self, *exception: object) -> None:
        self._body.__exit__(*exception)  # type: ignore[arg-type]


class Loop(_RegionOp):
    """Its `results` are the carried values after the last iteration."""

    def __enter__(self) -> Any:
        _, arguments = self._body.__enter__()
        return arguments if self.results else arguments[0]


class Conditional(_RegionOp):
    def __init__(self, op: Op, then: _OpenBody, otherwise: _OpenBody) -> None:
        super().__init__(op, then)
        self._otherwise = otherwise

    def __enter__(self) -> Self:
        self._body.__enter__()
        return self

    def else_(self) -> contextlib.AbstractContextManager[object]:
        return self._otherwise
