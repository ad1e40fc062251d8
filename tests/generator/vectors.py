"""Statements that read vectors, compute with them and write them back."""

from contextlib import ExitStack
from dataclasses import dataclass
from math import prod

from loops import open_loop
from writer import Buffer, Writer, format_affine_map, format_shaped_type, join_items

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Vector:
    name: str
    shape: Shape
    type: str


def format_vector_type(w: Writer, text: str, shape: Shape) -> Vector:
    """`text` has `@` for the result's type."""
    type_ = format_shaped_type("vector", shape, w.element)
    return Vector(w.emit_value(text.replace("@", type_)), shape, type_)


def emit_mask(w: Writer, shape: Shape) -> tuple[str, str]:
    type_ = format_shaped_type("vector", shape, "i1")
    if w.draw_chance(0.4):
        sizes = join_items([w.draw_index().text for _ in shape])
        return w.emit_value(f"vector.create_mask {sizes} : {type_}"), type_
    if len(shape) > 2 or w.draw_chance(0.5):
        sizes = join_items([w.rng.randint(1, size) for size in shape])
        return w.emit_value(f"vector.constant_mask [{sizes}] : {type_}"), type_
    lanes = emit_read(w, shape, may_mask=False)
    splat = format_vector_type(w, f"vector.broadcast {w.emit_leaf()} : {w.element} to @", shape)
    return w.emit_comparison(lanes.name, splat.name, lanes.type), type_


def emit_maybe_masked(w: Writer, op: str, shape: Shape, result: str) -> str:
    if w.draw_chance(0.7):
        return op
    name, type_ = emit_mask(w, shape)
    return f"vector.mask {name} {{ {op} }} : {type_}" + f" -> {result}" * bool(result)


def draw_transfer(w: Writer, shape: Shape, stored: Vector | None, may_mask: bool) -> str:
    buffer = w.draw_buffer(2 if len(shape) > 1 else None)
    rank = len(buffer.shape)
    moved = (
        range(rank - len(shape), rank)
        if w.draw_chance(0.6)
        else w.rng.sample(range(rank), len(shape))
    )
    dims = [None if not stored and w.draw_chance(0.1) else dim for dim in moved]
    at = w.draw_subscripts(buffer.shape)
    in_bounds = []
    for dim, size in zip(dims, shape):
        if (
            dim is not None
            and " " not in at[dim].text
            and "%" in at[dim].text
            and w.draw_chance(0.2)
        ):
            at[dim] = at[dim].add_offset(w.rng.randint(-4, 4))
        fits = dim is None or (at[dim].low >= 0 and at[dim].high + size <= buffer.shape[dim])
        in_bounds.append("true" if fits and w.draw_chance(0.7) else "false")
    text = f"{buffer.name}[{join_items([w.emit_index_value(index) for index in at])}]"
    if not stored:
        text += f", {w.emit_constant()}"
    mask_shape = tuple(
        size for _, size in sorted((d, s) for d, s in zip(dims, shape) if d is not None)
    )
    may_mask &= bool(mask_shape)
    if may_mask and w.draw_chance(0.2):
        text, may_mask = f"{text}, {emit_mask(w, mask_shape)[0]}", False
    text += f" {{in_bounds = [{join_items(in_bounds)}], permutation_map = {format_affine_map(rank, dims)}}}"
    if stored:
        text = f"vector.transfer_write {stored.name}, {text} : {stored.type}, {buffer.type}"
    else:
        text = f"vector.transfer_read {text} : {buffer.type}, @"
    return emit_maybe_masked(w, text, mask_shape, "" if stored else "@") if may_mask else text


def emit_read(w: Writer, shape: Shape, may_mask: bool = True) -> Vector:
    return format_vector_type(w, draw_transfer(w, shape, None, may_mask), shape)


def row_place(w: Writer, lanes: int) -> tuple[Buffer, str]:
    buffer = w.rng.choice(w.scope.buffers[:5])
    at = w.draw_subscripts((*buffer.shape[:-1], buffer.shape[-1] - lanes + 1))
    return buffer, f"{buffer.name}[{join_items([w.emit_index_value(index) for index in at])}]"


def emit_offsets(w: Writer, lanes: int) -> tuple[str, str]:
    type_, order = format_shaped_type("vector", [lanes], "i32"), w.rng.sample(range(lanes), lanes)
    return w.emit_value(f"arith.constant dense<[{join_items(order)}]> : {type_}"), type_


def load_row(w: Writer, shape: Shape) -> Vector:
    buffer, place = row_place(w, shape[0])
    op = w.rng.choice(["load", "maskedload", "expandload", "gather"])
    if op == "load":
        return format_vector_type(w, f"vector.load {place} : {buffer.type}, @", shape)
    types = buffer.type
    if op == "gather":
        name, type_ = emit_offsets(w, shape[0])
        place, types = f"{place} [{name}]", f"{types}, {type_}"
    name, type_ = emit_mask(w, shape)
    rest = f"{name}, {emit_vector_expression(w, shape, 0).name} : {types}, {type_}, @ into @"
    return format_vector_type(w, f"vector.{op} {place}, {rest}", shape)


def store_row(w: Writer, v: Vector) -> None:
    buffer, place = row_place(w, v.shape[0])
    op = w.rng.choice(["store", "maskedstore", "compressstore", "scatter"])
    if op == "store":
        w.emit_line(f"vector.store {v.name}, {place} : {buffer.type}, {v.type}")
        return
    types = buffer.type
    if op == "scatter":
        name, type_ = emit_offsets(w, v.shape[0])
        place, types = f"{place} [{name}]", f"{types}, {type_}"
    name, type_ = emit_mask(w, v.shape)
    w.emit_line(f"vector.{op} {place}, {name}, {v.name} : {types}, {type_}, {v.type}")


def draw_combining_kind(w: Writer) -> str:
    others = ["maximumf", "minimumf"] if w.is_float else ["xor", "maxsi", "minui", "and"]
    return w.rng.choice(["add", "add", "add", "mul", *others])


def draw_length(w: Writer) -> int:
    return w.rng.choice([1, 2, 3, 4, 4, 5, 8])


def emit_elementwise(w: Writer, shape: Shape, depth: int) -> Vector:
    a, b = emit_vector_expression(w, shape, depth), emit_vector_expression(w, shape, depth)
    if w.is_float and w.draw_chance(0.2):
        return format_vector_type(w, f"vector.fma {a.name}, {b.name}, {a.name} : @", shape)
    if w.draw_chance(0.2):
        name, type_ = emit_mask(w, shape)
        return format_vector_type(w, f"arith.select {name}, {a.name}, {b.name} : {type_}, @", shape)
    return Vector(w.emit_binary(a.name, b.name, a.type), shape, a.type)


def emit_reshape(w: Writer, shape: Shape, depth: int) -> Vector:
    if len(shape) == 2 and w.draw_chance(0.5):
        v = emit_vector_expression(w, shape[::-1], depth)
        return format_vector_type(w, f"vector.transpose {v.name}, [1, 0] : {v.type} to @", shape)
    op, source = w.rng.choice(
        [("shape_cast", (prod(shape),)), ("broadcast", shape[-1:]), ("broadcast", (*shape[:-1], 1))]
    )
    v = emit_vector_expression(w, source, depth)
    return format_vector_type(w, f"vector.{op} {v.name} : {v.type} to @", shape)


def emit_shuffle(w: Writer, shape: Shape, depth: int) -> Vector:
    a, b = (emit_vector_expression(w, (draw_length(w), *shape[1:]), depth) for _ in range(2))
    picks = join_items([w.rng.randrange(a.shape[0] + b.shape[0]) for _ in range(shape[0])])
    return format_vector_type(
        w, f"vector.shuffle {a.name}, {b.name} [{picks}] : {a.type}, {b.type}", shape
    )


def emit_slice(w: Writer, shape: Shape, depth: int) -> Vector:
    ones = f"strides = [{join_items([1] * len(shape))}]"
    if w.draw_chance(0.5):
        starts = [w.rng.randint(0, 2) for _ in shape]
        v = emit_vector_expression(w, tuple(size + 2 for size in shape), depth)
        attrs = f"{{offsets = [{join_items(starts)}], sizes = [{join_items(shape)}], {ones}}}"
        return format_vector_type(
            w, f"vector.extract_strided_slice {v.name} {attrs} : {v.type} to @", shape
        )
    part = emit_vector_expression(w, tuple(w.rng.randint(1, size) for size in shape), depth)
    starts = [w.rng.randint(0, size - inner) for size, inner in zip(shape, part.shape)]
    operands = f"{part.name}, {emit_vector_expression(w, shape, depth).name}"
    attrs = f"{{offsets = [{join_items(starts)}], {ones}}}"
    return format_vector_type(
        w, f"vector.insert_strided_slice {operands} {attrs} : {part.type} into @", shape
    )


def emit_moved_part(w: Writer, shape: Shape, depth: int) -> Vector:
    a, b = emit_vector_expression(w, shape, depth), emit_vector_expression(w, shape, depth)
    part = format_shaped_type("vector", shape[1:], w.element) if shape[1:] else w.element
    source, target = (
        w.emit_index_value(w.draw_subscript(shape[0]))
        if w.draw_chance(0.4)
        else w.rng.randrange(shape[0])
        for _ in range(2)
    )
    name = w.emit_value(f"vector.extract {a.name}[{source}] : {part} from {a.type}")
    return format_vector_type(
        w, f"vector.insert {name}, {b.name} [{target}] : {part} into @", shape
    )


def emit_contraction(w: Writer, shape: Shape, depth: int) -> Vector:
    sizes, inner = (*shape, draw_length(w)), len(shape)
    dims = [w.rng.sample(d, len(d)) for d in ([0, inner], [*range(1, inner), inner])]
    a, b = (emit_vector_expression(w, tuple(sizes[dim] for dim in d), depth) for d in dims)
    maps = join_items([format_affine_map(inner + 1, d) for d in (*dims, [*range(inner)])])
    iterators = join_items(['"parallel"'] * inner + ['"reduction"'])
    op = (
        f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}], "
        f"kind = #vector.kind<{draw_combining_kind(w)}>}} {a.name}, {b.name}, {emit_vector_expression(w, shape, 0).name}"
        f" : {a.type}, {b.type} into @"
    )
    return format_vector_type(w, emit_maybe_masked(w, op, sizes, "@"), shape)


def changed_rank(w: Writer, shape: Shape, depth: int) -> Vector:
    total = emit_vector_expression(w, shape, 0).name
    if len(shape) == 2:
        a, b = (emit_vector_expression(w, (size,), depth) for size in shape)
        attrs = f"{{kind = #vector.kind<{draw_combining_kind(w)}>}}"
        op = f"vector.outerproduct {a.name}, {b.name}, {total} {attrs} : {a.type}, {b.type}"
        return format_vector_type(w, emit_maybe_masked(w, op, shape, "@"), shape)
    dim = w.rng.randrange(2)
    v = emit_vector_expression(
        w, (*shape, draw_length(w)) if dim else (draw_length(w), *shape), depth
    )
    op = f"vector.multi_reduction <{draw_combining_kind(w)}>, {v.name}, {total} [{dim}] : {v.type} to @"
    return format_vector_type(w, emit_maybe_masked(w, op, v.shape, "@"), shape)


def emit_carrying_loop(w: Writer, shape: Shape, depth: int) -> Vector:
    first, result, total = emit_vector_expression(w, shape, 0), w.create_name(), w.create_name()
    zero, count, one = w.emit_index(0), w.emit_index(w.rng.randint(0, 3)), w.emit_index(1)
    header = f"{result} = scf.for {w.create_name()} = {zero} to {count} step {one}"
    with w.open_block(f"{header} iter_args({total} = {first.name}) -> ({first.type})"):
        term = emit_vector_expression(w, shape, depth).name
        w.emit_line(f"scf.yield {w.emit_binary(total, term, first.type)} : {first.type}")
    return Vector(result, shape, first.type)


def emit_vector_expression(w: Writer, shape: Shape, depth: int) -> Vector:
    if depth:
        makers = [
            emit_elementwise,
            emit_reshape,
            emit_shuffle,
            emit_slice,
            emit_moved_part,
            emit_contraction,
            changed_rank,
            emit_carrying_loop,
        ]
        return w.rng.choice(makers)(w, shape, depth - 1)
    if w.draw_chance(0.15):
        return format_vector_type(w, f"vector.broadcast {w.emit_leaf()} : {w.element} to @", shape)
    if w.draw_chance(0.2):
        lanes = join_items([w.draw_literal() for _ in range(prod(shape))])
        flat = format_vector_type(w, f"arith.constant dense<[{lanes}]> : @", (prod(shape),))
        return format_vector_type(w, f"vector.shape_cast {flat.name} : {flat.type} to @", shape)
    if len(shape) == 1 and shape[0] <= w.size and w.draw_chance(0.4):
        return load_row(w, shape)
    return emit_read(w, shape)


def emit_vector_statement(w: Writer) -> None:
    with ExitStack() as loops:
        for _ in range(w.rng.randint(0, 2)):
            loops.enter_context(open_loop(w))
        shape = w.rng.choice(
            [(draw_length(w),), (w.rng.randint(8, 36),), (w.rng.randint(1, 3), draw_length(w))]
        )
        v = emit_vector_expression(
            w, shape, w.rng.choice([0, 1, 1, 2]) if prod(shape) < 16 else w.rng.randint(0, 1)
        )
        if len(shape) == 1 and w.draw_chance(0.25):
            total = f", {w.emit_leaf()}" if w.draw_chance(0.5) else ""
            op = f"vector.reduction <{draw_combining_kind(w)}>, {v.name}{total} : {v.type} into {w.element}"
            w.emit_store(w.emit_value(emit_maybe_masked(w, op, shape, w.element)), w.draw_buffer())
        elif len(shape) == 1 and shape[0] <= w.size and w.draw_chance(0.5):
            store_row(w, v)
        else:
            w.emit_line(draw_transfer(w, shape, v, may_mask=True))
