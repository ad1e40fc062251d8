"""SSA values, whose operators build ops. Integers are signed, and `//` and `%` round as Python's."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

if TYPE_CHECKING:
    from ._core import OpBuilder, Type, TypeLike

Operand: TypeAlias = "Value | int | float | complex"
_Operator: TypeAlias = "Callable[[Value, Operand], Value]"


def get_width(type: "Type") -> int:
    """The bits of a scalar type or of the element type."""
    digits = type.scalar.text.lstrip("bfisu")
    return int(digits) if digits.isdigit() else 64


def _define_operator(
    on_integers: str | None, on_floats: str | None, on_complex: str | None = None
) -> _Operator:
    def build_op(left: "Value", right: Operand) -> "Value":
        name = (
            on_complex if left.type.is_complex else on_floats if left.type.is_float else on_integers
        )
        if not name:
            raise TypeError(f"'{on_integers or on_floats}' is not defined on '{left.type}'")
        return left.builder.op(name, left, left.builder.to_value(right, left.type)).result

    return build_op


def _define_comparison(integer_predicate: int, float_predicate: int) -> Any:
    """The predicates have the numbers of arith.cmpi and arith.cmpf."""

    def build_op(left: "Value", right: Operand) -> "Value":
        b, is_float = left.builder, left.type.is_float
        name = "arith.cmpf" if is_float else "arith.cmpi"
        predicate = float_predicate if is_float else integer_predicate
        return b.op(name, left, b.to_value(right, left.type), predicate=predicate).result

    return build_op


def _reflect(operator: _Operator) -> _Operator:
    return lambda right, left: operator(right.builder.to_value(left, right.type), right)


class Value:
    """A Python number that meets a value becomes a constant of the value's type."""

    __slots__ = ("_handle", "builder", "type")
    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to the reflected operator

    def __init__(self, builder: "OpBuilder", handle: int, type: "Type") -> None:
        self.builder = builder
        self._handle = handle
        self.type = type

    def __repr__(self) -> str:
        return f"<weft.ir.Value of {self.type}>"

    def __hash__(self) -> int:
        return self._handle

    def __bool__(self) -> NoReturn:
        raise TypeError("a Value is unknown while building; use Builder.if_, select, & or |")

    def __iter__(self) -> NoReturn:
        raise TypeError("a Value is not iterable; use Builder.loop")

    def __floordiv__(self, other: Operand) -> "Value":
        if self.type.is_float:
            return self.builder.op("math.floor", self / other).result
        return _define_operator("arith.floordivsi", None)(self, other)

    def __mod__(self, other: Operand) -> "Value":
        divisor = self.builder.to_value(other, self.type)
        remainder = _define_operator("arith.remsi", "arith.remf")(self, divisor)
        has_wrong_sign = (remainder != 0) & ((remainder < 0) ^ (divisor < 0))
        return self.builder.op(
            "arith.select", has_wrong_sign, remainder + divisor, remainder
        ).result

    def __neg__(self) -> "Value":
        if self.type.is_complex:
            return self.builder.op("complex.neg", self).result
        return self.builder.op("arith.negf", self).result if self.type.is_float else 0 - self

    def __abs__(self) -> "Value":
        if self.type.is_complex:
            return self.builder.op("complex.abs", self).result
        return self.builder.op("math.absf" if self.type.is_float else "math.absi", self).result

    def __invert__(self) -> "Value":
        return self ^ -1

    __add__ = _define_operator("arith.addi", "arith.addf", "complex.add")
    __sub__ = _define_operator("arith.subi", "arith.subf", "complex.sub")
    __mul__ = _define_operator("arith.muli", "arith.mulf", "complex.mul")
    __truediv__ = _define_operator(None, "arith.divf", "complex.div")
    __pow__ = _define_operator("math.ipowi", "math.powf")
    __and__ = _define_operator("arith.andi", None)
    __or__ = _define_operator("arith.ori", None)
    __xor__ = _define_operator("arith.xori", None)
    __lshift__ = _define_operator("arith.shli", None)
    __rshift__ = _define_operator("arith.shrsi", None)
    minimum = _define_operator("arith.minsi", "arith.minimumf")
    maximum = _define_operator("arith.maxsi", "arith.maximumf")
    __radd__ = _reflect(__add__)
    __rsub__ = _reflect(__sub__)
    __rmul__ = _reflect(__mul__)
    __rtruediv__ = _reflect(__truediv__)
    __rfloordiv__ = _reflect(__floordiv__)
    __rmod__ = _reflect(__mod__)
    __rpow__ = _reflect(__pow__)
    __rand__ = _reflect(__and__)
    __ror__ = _reflect(__or__)
    __rxor__ = _reflect(__xor__)
    __rlshift__ = _reflect(__lshift__)
    __rrshift__ = _reflect(__rshift__)
    __eq__ = _define_comparison(0, 1)
    __ne__ = _define_comparison(1, 13)
    __lt__ = _define_comparison(2, 4)
    __le__ = _define_comparison(3, 5)
    __gt__ = _define_comparison(4, 2)
    __ge__ = _define_comparison(5, 3)

    def astype(self, scalar_type: "TypeLike") -> "Value":
        """Converts a scalar, or each element of a vector or tensor. As in NumPy, i1 is 0 or 1."""
        b, source, target = self.builder, self.type.scalar, self.builder.type(scalar_type)
        if source is target:
            return self
        if target.text == "i1":
            return self != 0  # type: ignore[no-any-return]
        if not (name := _select_cast(source, target)):
            return self.astype("f32" if source.is_float and target.is_float else "i64").astype(
                target
            )
        head, _, tail = self.type.text.rpartition(source.text)
        return b.op(name, self, results=head + target.text + tail).result

    @property
    def shape(self) -> tuple["Value | int", ...]:
        """Static sizes are ints. Each `?` builds a `dim` op."""
        if self.type.shape is None:
            raise TypeError(f"'{self.type}' has no rank")
        sizes = enumerate(self.type.shape)
        return tuple(self.builder.dim(self, dim) if size is None else size for dim, size in sizes)

    def _to_indices(self, key: "Operand | tuple[Operand, ...]") -> list["Value"]:
        indices = key if isinstance(key, tuple) else (key,)
        if self.type.shape is None or len(indices) != len(self.type.shape):
            raise TypeError(f"'{self.type}' cannot take {len(indices)} indices")
        values = [self.builder.to_value(index) for index in indices]
        if any(value.type.is_float for value in values):
            raise TypeError("an index must be an integer, not a float")
        return [value.astype("index") for value in values]

    def __getitem__(self, key: "Operand | tuple[Operand, ...]") -> "Value":
        name = "tensor.extract" if self.type.text.startswith("tensor") else "memref.load"
        return self.builder.op(name, self, *self._to_indices(key), results=self.type.scalar).result

    def __setitem__(self, key: "Operand | tuple[Operand, ...]", element: Operand) -> None:
        if not self.type.text.startswith("memref"):
            raise TypeError(f"only a memref can be assigned to, not '{self.type}'")
        stored = self.builder.to_value(element, self.type.scalar)
        self.builder.op("memref.store", stored, self, *self._to_indices(key))


def _select_cast(source: "Type", target: "Type") -> str | None:
    """Returns None if the conversion takes two ops."""
    is_unsigned, widens = source.text == "i1", get_width(source) < get_width(target)
    if "index" in (source.text, target.text):
        if source.is_float or target.is_float:
            return None
        return "arith.index_castui" if is_unsigned else "arith.index_cast"
    if source.is_float and target.is_float:
        if get_width(source) == get_width(target):
            return None
        return "arith.extf" if widens else "arith.truncf"
    if source.is_float or target.is_float:
        return (
            "arith.fptosi" if source.is_float else "arith.uitofp" if is_unsigned else "arith.sitofp"
        )
    return "arith.trunci" if not widens else "arith.extui" if is_unsigned else "arith.extsi"
