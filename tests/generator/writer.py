"""Writes one random function, and knows enough about its values to keep it well defined."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random


@dataclass(frozen=True)
class Index:
    """An index value or an affine expression over some, with bounds that include all its values."""

    text: str
    low: int
    high: int

    def add_offset(self, offset: int) -> "Index":
        return Index(f"{self.text} + {offset}", self.low + offset, self.high + offset)


@dataclass(frozen=True)
class Buffer:
    name: str
    shape: tuple[int, ...]
    type: str


@dataclass
class Scope:
    """What the statements of a block may use."""

    buffers: list[Buffer]
    symbols: list[Index]
    inductions: list[Index] = field(default_factory=list)
    scalars: list[str] = field(default_factory=list)
    is_affine: bool = True


def format_shaped_type(kind: str, shape: Sequence[int | str], element: str) -> str:
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def join_items(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def format_affine_map(rank: int, results: Sequence[int | None]) -> str:
    """A map that picks dimensions; None gives 0."""
    picked = ["0" if dim is None else f"d{dim}" for dim in results]
    return (
        f"affine_map<({join_items([f'd{dim}' for dim in range(rank)])}) -> ({join_items(picked)})>"
    )


class Writer:
    def __init__(self, rng: Random, element: str, size: int, scope: Scope) -> None:
        self.rng = rng
        self.element = element
        self.is_float = element.startswith("f")
        self.size = size  # of each dimension of the function's arguments
        self.scope = scope
        self.lines: list[str] = []
        self.depth = 1
        self.names = 0

    def draw_chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def create_name(self) -> str:
        self.names += 1
        return f"%v{self.names}"

    def emit_line(self, text: str) -> None:
        self.lines.append("  " * self.depth + text)

    def emit_value(self, text: str) -> str:
        name = self.create_name()
        self.emit_line(f"{name} = {text}")
        return name

    @contextmanager
    def open_block(self, opening: str, closing: str = "}") -> Iterator[Scope]:
        """An empty `opening` continues after a closing such as `} else {`."""
        outer = self.scope
        self.scope = replace(
            outer,
            buffers=[*outer.buffers],
            inductions=[*outer.inductions],
            scalars=[*outer.scalars],
        )
        if opening:
            self.emit_line(opening + " {")
        self.depth += 1
        yield self.scope
        self.depth -= 1
        self.emit_line(closing)
        self.scope = outer

    def emit_index(self, constant: int) -> str:
        return self.emit_value(f"arith.constant {constant} : index")

    def draw_literal(self) -> str:
        if self.is_float:
            return self.rng.choice(["0.0", "-0.0", "1.0", "0.5", "-0.3", "0.1", "0.7", "2.0"])
        return str(self.rng.choice([0, 1, -1, 2, 3, 7, -5, 255, 2**31 - 1]))

    def emit_constant(self) -> str:
        return self.emit_value(f"arith.constant {self.draw_literal()} : {self.element}")

    def format_applied_map(self, *expressions: str) -> str:
        """The expressions as a map with its operands."""
        text = join_items(expressions).replace(")", " )").replace(",", " ,").replace("(", "( ")
        dims = [i.text for i in self.scope.inductions]
        symbols = [s.text for s in self.scope.symbols]
        names = {v: f"d{n}" for n, v in enumerate(dims)} | {
            v: f"s{n}" for n, v in enumerate(symbols)
        }
        body = " ".join(names.get(word, word) for word in text.split())
        header = (
            f"({join_items([names[v] for v in dims])})[{join_items([names[v] for v in symbols])}]"
        )
        return f"affine_map<{header} -> ({body})>({join_items(dims)})[{join_items(symbols)}]"

    def emit_index_value(self, index: Index) -> str:
        """The expression as a value."""
        if " " not in index.text:
            return index.text if index.text.startswith("%") else self.emit_index(int(index.text))
        if self.scope.is_affine:
            return self.emit_value(f"affine.apply {self.format_applied_map(index.text)}")
        base, *offsets = index.text.split(" + ")
        for offset in offsets:
            base = self.emit_value(f"arith.addi {base}, {self.emit_index(int(offset))} : index")
        return base

    def draw_index(self) -> Index:
        return self.rng.choice(self.scope.inductions * 3 + self.scope.symbols)

    def draw_affine_expression(self, base: Index) -> Index:
        other, k = self.draw_index(), self.rng.randint(2, 4)
        return self.rng.choice(
            [
                Index(f"{base.text} + {other.text}", base.low + other.low, base.high + other.high),
                Index(f"{base.text} - {other.text}", base.low - other.high, base.high - other.low),
                Index(f"{base.text} * -1", -base.high, -base.low),
                Index(f"{base.text} * 2", base.low * 2, base.high * 2),
                Index(f"{base.text} floordiv {k}", base.low // k, base.high // k),
                Index(f"{base.text} ceildiv {k}", -(-base.low // k), -(-base.high // k)),
                Index(f"{base.text} mod {k}", 0, k - 1),
            ]
        )

    def draw_subscript(self, size: int, base: Index | None = None) -> Index:
        """An expression from 0 to below `size`, mostly a shift of `base`."""
        index = base or self.draw_index()
        if self.scope.is_affine and self.draw_chance(0.12):
            index = self.draw_affine_expression(index)
        least, most = -index.low, size - 1 - index.high
        if least > most and self.scope.is_affine and self.draw_chance(0.7):
            return Index(f"({index.text}) mod {size}", 0, size - 1)
        if least > most or self.draw_chance(0.05):
            constant = self.rng.randrange(size)
            return Index(str(constant), constant, constant)
        offset = min(max(self.rng.choice([0] * 8 + [1, -1, 2]), least), most)
        return index.add_offset(offset) if offset else index

    def draw_subscripts(self, shape: Sequence[int]) -> list[Index]:
        inner = self.scope.inductions
        if len(inner) < len(shape):
            return [self.draw_subscript(size) for size in shape]
        bases = (
            inner[-len(shape) :] if self.draw_chance(0.6) else self.rng.sample(inner, len(shape))
        )
        return [self.draw_subscript(size, base) for size, base in zip(shape, bases)]

    def format_access(self, buffer: Buffer, at: Sequence[Index]) -> tuple[str, str]:
        """A dialect, and the rest of one of its loads or stores."""
        if self.scope.is_affine and self.draw_chance(0.96):
            text = join_items([index.text for index in at])
            for symbol in self.scope.symbols:
                text = text.replace(symbol.text, f"symbol({symbol.text})")
            return "affine", f"{buffer.name}[{text}] : {buffer.type}"
        return (
            "memref",
            f"{buffer.name}[{join_items([self.emit_index_value(i) for i in at])}] : {buffer.type}",
        )

    def emit_load(self, buffer: Buffer, at: Sequence[Index] = ()) -> str:
        dialect, rest = self.format_access(buffer, at or self.draw_subscripts(buffer.shape))
        return self.emit_value(f"{dialect}.load {rest}")

    def emit_store(self, value: str, buffer: Buffer, at: Sequence[Index] = ()) -> None:
        dialect, rest = self.format_access(buffer, at or self.draw_subscripts(buffer.shape))
        self.emit_line(f"{dialect}.store {value}, {rest}")

    def draw_buffer(self, rank: int | None = None) -> Buffer:
        return self.rng.choice([b for b in self.scope.buffers if rank in (None, len(b.shape))])

    def emit_comparison(self, left: str, right: str, type_: str) -> str:
        op = "cmpf" if self.is_float else "cmpi"
        kinds = ["olt", "oge", "une", "ugt"] if self.is_float else ["slt", "sge", "ne", "ugt"]
        return self.emit_value(f"arith.{op} {self.rng.choice(kinds)}, {left}, {right} : {type_}")

    def emit_binary(self, left: str, right: str, type_: str) -> str:
        floats = ["addf", "addf", "addf", "subf", "mulf", "mulf", "maximumf", "minimumf"]
        integers = ["addi", "addi", "addi", "subi", "muli", "xori", "ori", "maxsi", "minui"]
        op = self.rng.choice(floats if self.is_float else integers)
        return self.emit_value(f"arith.{op} {left}, {right} : {type_}")

    def emit_leaf(self) -> str:
        if self.scope.scalars and self.draw_chance(0.25):
            return self.rng.choice(self.scope.scalars)
        if self.draw_chance(0.85):
            return self.emit_load(self.draw_buffer())
        if self.draw_chance(0.6):
            return self.emit_constant()
        number = self.emit_value(f"arith.index_cast {self.draw_index().text} : index to i32")
        if not self.is_float:
            return number
        return self.emit_value(f"arith.sitofp {number} : i32 to {self.element}")

    def emit_narrowed(self, operand: str) -> str:
        """The operand, combined with itself in a narrower type."""
        narrow = self.rng.choice(["f16", "bf16"] if self.is_float else ["i1", "i8", "i13", "i16"])
        down, up = (
            ("truncf", "extf") if self.is_float else ("trunci", self.rng.choice(["extsi", "extui"]))
        )
        small = self.emit_value(f"arith.{down} {operand} : {self.element} to {narrow}")
        return self.emit_value(
            f"arith.{up} {self.emit_binary(small, small, narrow)} : {narrow} to {self.element}"
        )

    def emit_unary(self, operand: str) -> str:
        if self.draw_chance(0.3):
            return self.emit_narrowed(operand)
        if self.is_float:
            op = self.rng.choice(["arith.negf", "math.absf", "math.floor", "math.tanh"])
            return self.emit_value(f"{op} {operand} : {self.element}")
        op = self.rng.choice(["divsi", "remsi", "remui", "floordivsi", "shli", "shrsi"])
        by = self.emit_value(f"arith.constant {self.rng.randint(1, 9)} : i32")
        return self.emit_value(f"arith.{op} {operand}, {by} : i32")

    def emit_expression(self, depth: int = 2) -> str:
        if depth == 0 or self.draw_chance(0.3):
            return self.emit_leaf()
        left = self.emit_expression(depth - 1)
        if self.draw_chance(0.15):
            return self.emit_unary(left)
        right = self.emit_expression(depth - 1)
        if self.draw_chance(0.9):
            return self.emit_binary(left, right, self.element)
        condition = self.emit_comparison(left, right, self.element)
        return self.emit_value(
            f"arith.select {condition}, {left}, {self.emit_leaf()} : {self.element}"
        )
