"""Statements on memrefs: loops, conditionals, views, temporaries, calls and DMAs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from writer import Buffer, Index, Writer, format_shaped_type, join_items

MAX_DEPTH = 3


def lower_bound(w: Writer) -> Index:
    if w.draw_chance(0.75):
        start = w.rng.choice([0] * 8 + [1, 1, 2, -2])
        return Index(str(start), start, start)
    index = w.draw_index()
    return index.add_offset(w.rng.randint(-3, 1)) if index.high < w.size - 2 else Index("0", 0, 0)


def upper_bound(w: Writer) -> Index:
    if w.draw_chance(0.6):
        end = w.size - 2 if w.draw_chance(0.7) else w.rng.randint(0, min(w.size, 8))
        return Index(str(end), end, end)
    return w.rng.choice(w.scope.symbols) if w.draw_chance(0.6) else w.draw_index().add_offset(1)


def draw_affine_range(w: Writer) -> tuple[str, int, int]:
    lowers = [lower_bound(w) for _ in range(1 + w.draw_chance(0.06))]
    uppers = [upper_bound(w) for _ in range(1 + w.draw_chance(0.1))]
    lower, upper = (
        w.format_applied_map(*(bound.text for bound in bounds)) for bounds in (lowers, uppers)
    )
    if len(lowers) == 1 and "%" not in lowers[0].text:
        lower = lowers[0].text
    if len(uppers) == 1 and "%" not in uppers[0].text:
        upper = uppers[0].text
    text = f"{'max ' * (len(lowers) > 1)}{lower} to {'min ' * (len(uppers) > 1)}{upper}"
    low = max(bound.low for bound in lowers)
    return text, low, max(min(bound.high for bound in uppers) - 1, low)


@contextmanager
def open_counted_loop(
    w: Writer, header: str, low: int, high: int, result: str = ""
) -> Iterator[Index]:
    """A loop whose header has `{}` for its induction variable."""
    induction = Index(w.create_name(), low, high)
    with w.open_block(result + header.format(induction.text)) as scope:
        scope.inductions.append(induction)
        scope.is_affine &= header.startswith("affine")
        yield induction


@contextmanager
def open_loop(w: Writer, carried: int = 0) -> Iterator[None]:
    step = w.rng.choice([1] * 10 + [2, 3])
    if w.scope.is_affine and w.draw_chance(0.9):
        bounds, low, high = draw_affine_range(w)
        dialect, header = "affine", f"{bounds} step {step}"
    else:
        lower, upper = lower_bound(w), upper_bound(w)
        low, high = lower.low, max(upper.high - 1, lower.low)
        dialect, header = (
            "scf",
            f"{w.emit_index_value(lower)} to {w.emit_index_value(upper)} step {w.emit_index(step)}",
        )
    args, types, result = (
        [w.create_name() for _ in range(carried)],
        join_items([w.element] * carried),
        w.create_name(),
    )
    if carried:
        header += (
            f" iter_args({join_items([f'{arg} = {w.emit_leaf()}' for arg in args])}) -> ({types})"
        )
    named = f"{result}:{carried} = " if carried else ""
    with open_counted_loop(w, f"{dialect}.for {{}} = {header}", low, high, named):
        if w.draw_chance(0.3):
            w.scope.scalars += args
        yield
        if carried:
            order = args if w.draw_chance(0.7) else w.rng.sample(args, carried)
            values = [
                w.emit_binary(a, w.emit_expression(1), w.element) if w.draw_chance(0.8) else a
                for a in order
            ]
            w.emit_line(f"{dialect}.yield {join_items(values)} : {types}")
    w.scope.scalars += [f"{result}#{n}" for n in range(carried)]


def emit_assignment(w: Writer) -> None:
    buffer = w.draw_buffer()
    at = w.draw_subscripts(buffer.shape)
    value = w.emit_expression()
    if w.draw_chance(0.4):
        value = w.emit_binary(w.emit_load(buffer, at), value, w.element)
    w.emit_store(value, buffer, at)
    if w.draw_chance(0.15):
        w.scope.scalars.append(w.emit_load(buffer, at))


def emit_statements(w: Writer) -> None:
    kinds = [emit_assignment, emit_nest, emit_reduction, emit_conditional, emit_call]
    nests = len(w.scope.inductions) < MAX_DEPTH
    for _ in range(w.rng.choice([1, 1, 1, 2, 2, 3] if w.depth < 5 else [1])):
        w.rng.choices(kinds, [20, 2 * nests, 2 * nests, 2 * (w.depth < 6), 0.5])[0](w)


def emit_nest(w: Writer) -> None:
    with ExitStack() as loops:
        for _ in range(min(w.rng.choice([1, 2, 2, 3]), MAX_DEPTH - len(w.scope.inductions))):
            loops.enter_context(open_loop(w))
        emit_statements(w)


def emit_reduction(w: Writer) -> None:
    carried = w.rng.choice([1, 1, 1, 2, 3])
    with open_loop(w, carried):
        if w.draw_chance(0.3):
            emit_statements(w)
    for result in w.scope.scalars[-carried:]:
        w.emit_store(result, w.draw_buffer())


def draw_affine_condition(w: Writer) -> str:
    constraints = [
        w.draw_affine_expression(w.draw_index()).add_offset(w.rng.randint(-5, 3)).text
        + w.rng.choice([" >= 0", " >= 0", " == 0"])
        for _ in range(w.rng.randint(1, 2))
    ]
    return (
        w.format_applied_map(*constraints)
        .replace("affine_map", "affine_set")
        .replace(" -> ", " : ")
    )


def emit_conditional(w: Writer) -> None:
    if w.scope.is_affine and w.draw_chance(0.7):
        dialect, condition = "affine", draw_affine_condition(w)
    else:
        dialect, condition = "scf", w.emit_comparison(w.emit_leaf(), w.emit_leaf(), w.element)
    result = w.create_name() if w.draw_chance(0.3) else ""
    header = f"{dialect}.if {condition}"
    if result:
        header = f"{result} = {header} -> ({w.element})"
    has_else = result or w.draw_chance(0.4)
    for opening, closing in [(header, "} else {"), ("", "}")] if has_else else [(header, "}")]:
        with w.open_block(opening, closing):
            if result:
                w.emit_line(f"{dialect}.yield {w.emit_expression(1)} : {w.element}")
            else:
                emit_statements(w)
    if result:
        w.scope.scalars.append(result)
        w.emit_store(result, w.draw_buffer())


def emit_call(w: Writer) -> None:
    buffer = w.rng.choice(
        [b for b in w.scope.buffers if len(b.shape) == 1 and ", 1>" not in b.type[-4:]]
    )
    loose = f"memref<?x{w.element}, strided<[?], offset: ?>>"
    cast = w.emit_value(f"memref.cast {buffer.name} : {buffer.type} to {loose}")
    arguments = f"{cast}, {w.emit_index_value(w.draw_subscript(buffer.shape[0]))}, {w.emit_leaf()}"
    signature = f"({loose}, index, {w.element}) -> {w.element}"
    w.scope.scalars.append(
        w.emit_value(f"func.call @exchange_{w.element}({arguments}) : {signature}")
    )


def emit_view(w: Writer) -> None:
    """A shifted or strided window on an argument, or a row or column of one."""
    source = w.rng.choice(w.scope.buffers[:3])
    offset, stride = w.rng.randint(0, 2), w.rng.choice([1, 1, 2])
    size = (w.size - offset) // stride
    rows, columns = w.rng.choice([(size, size), (1, size), (size, 1)])
    shape = (size, size) if rows == columns else (size,)
    kept = [s for s, n in ((w.size * stride, rows), (stride, columns)) if n > 1]
    layout = f"strided<[{join_items(kept)}], offset: {offset * (w.size + 1)}>"
    whole = format_shaped_type("memref", source.shape, w.element)
    name = source.name
    if source.type != whole:
        name = w.emit_value(f"memref.cast {name} : {source.type} to {whole}")
    type_ = format_shaped_type("memref", shape, f"{w.element}, {layout}")
    window = f"[{offset}, {offset}] [{rows}, {columns}] [{stride}, {stride}]"
    name = w.emit_value(f"memref.subview {name}{window} : {whole} to {type_}")
    w.scope.buffers += [Buffer(name, shape, type_)] * 2


@contextmanager
def open_box(w: Writer, shape: tuple[int, ...]) -> Iterator[list[Index]]:
    with ExitStack() as loops:
        yield [
            loops.enter_context(open_counted_loop(w, f"affine.for {{}} = 0 to {size}", 0, size - 1))
            for size in shape
        ]


@contextmanager
def emit_parallel_box(w: Writer, shape: tuple[int, ...]) -> Iterator[list[Index]]:
    at = [Index(w.create_name(), 0, size - 1) for size in shape]
    bounds = f"({join_items([0] * len(shape))}) to ({join_items(shape)})"
    with w.open_block(f"affine.parallel ({join_items([i.text for i in at])}) = {bounds}") as scope:
        scope.inductions += at
        yield at


def emit_temporary(w: Writer) -> None:
    """A buffer that one nest fills and others read."""
    shape = (w.size - w.rng.choice([0, 2]),) * w.rng.randint(1, 2)
    type_ = format_shaped_type("memref", shape, w.element)
    on_heap = w.draw_chance(0.8)
    buffer = Buffer(w.emit_value(f"memref.alloc{'' if on_heap else 'a'}() : {type_}"), shape, type_)
    with (open_box if w.draw_chance(0.85) else emit_parallel_box)(w, shape) as at:
        w.emit_store(w.emit_expression(), buffer, at)
    with open_box(w, (w.size - 2,) * w.rng.randint(len(shape), 2)):
        w.emit_store(
            w.emit_binary(w.emit_load(buffer), w.emit_expression(1), w.element), w.draw_buffer()
        )
    if w.draw_chance(0.3):
        w.scope.buffers.append(buffer)
        emit_nest(w)
        w.scope.buffers.pop()
    if on_heap:
        w.emit_line(f"memref.dealloc {buffer.name} : {type_}")


def emit_scratch_buffer(w: Writer) -> None:
    """A loop that allocates in each iteration."""
    with open_loop(w):
        type_ = format_shaped_type("memref", [2], w.element)
        buffer = Buffer(w.emit_value(f"memref.alloc() : {type_}"), (2,), type_)
        for n in range(2):
            w.emit_store(w.emit_expression(1), buffer, [Index(str(n), n, n)])
        w.emit_store(w.emit_load(buffer), w.draw_buffer())
        if w.draw_chance(0.5):
            w.emit_line(f"memref.dealloc {buffer.name} : {type_}")


def emit_matrix_product(w: Writer) -> None:
    a, b, c = w.rng.sample(w.scope.buffers[:3], 3)
    if w.draw_chance(0.3):
        w.emit_line(
            f"linalg.matmul ins({a.name}, {b.name} : {a.type}, {b.type}) outs({c.name} : {c.type})"
        )
        return
    with open_box(w, tuple(w.size - w.rng.randint(0, 3) for _ in range(3))) as inductions:
        i, j, k = w.rng.sample(inductions, 3)
        left, right = (
            w.emit_load(a, w.rng.choice([[i, k], [k, i]])),
            w.emit_load(b, w.rng.choice([[k, j], [j, k]])),
        )
        suffix = "f" if w.is_float else "i"
        term = w.emit_value(f"arith.mul{suffix} {left}, {right} : {w.element}")
        w.emit_store(
            w.emit_value(f"arith.add{suffix} {w.emit_load(c, [i, j])}, {term} : {w.element}"),
            c,
            [i, j],
        )


def transfer_loop(w: Writer) -> None:
    """A loop that fetches each row by DMA before it works on it."""
    source, type_ = (
        w.rng.choice(w.scope.buffers[:3]),
        format_shaped_type("memref", [w.size], w.element + ", 1"),
    )
    fast = Buffer(w.emit_value(f"memref.alloc() : {type_}"), (w.size,), type_)
    tag, count = w.emit_value("memref.alloc() : memref<1xi32>"), w.emit_index(w.size)
    start = w.rng.choice([0, 0, 1])
    with open_counted_loop(
        w, f"affine.for {{}} = {start} to {w.size - 1}", start, w.size - 2
    ) as row:
        w.emit_line(
            f"affine.dma_start {source.name}[{row.text}, 0], {fast.name}[0], {tag}[0], {count}"
            f" : {source.type}, {type_}, memref<1xi32>"
        )
        w.emit_line(f"affine.dma_wait {tag}[0], {count} : memref<1xi32>")
        with open_box(w, (w.size,)) as at:
            w.emit_store(
                w.emit_binary(w.emit_load(fast, at), w.emit_leaf(), w.element), w.draw_buffer()
            )
    w.emit_line(f"memref.dealloc {tag} : memref<1xi32>")
    w.emit_line(f"memref.dealloc {fast.name} : {type_}")


def emit_staged_loop(w: Writer) -> None:
    """A loop whose assignments are marked for affine-loop-shift."""
    with open_box(w, (w.size - 2,)):
        for _ in range(w.rng.randint(2, 3)):
            first, shift = len(w.lines), w.rng.randint(0, 2)
            w.emit_store(
                w.emit_binary(
                    w.emit_load(w.draw_buffer()), w.emit_load(w.draw_buffer()), w.element
                ),
                w.draw_buffer(),
            )
            w.lines[first:] = [
                line.replace(" : ", f" {{weft.shift = {shift}}} : ")
                if ".load" in line or ".store" in line or line.endswith(w.element)
                else line
                for line in w.lines[first:]
            ]


def emit_while_loop(w: Writer) -> None:
    result, count, total = w.create_name(), Index(w.create_name(), 0, w.size - 3), w.create_name()
    types, inits = (
        f"index, {w.element}",
        f"{count.text} = {w.emit_index(0)}, {total} = {w.emit_leaf()}",
    )
    with w.open_block(f"{result}:2 = scf.while ({inits}) : ({types}) -> ({types})", "} do {"):
        end = w.rng.choice(w.scope.symbols).text
        goes_on = w.emit_value(f"arith.cmpi slt, {count.text}, {end} : index")
        w.emit_line(f"scf.condition({goes_on}) {count.text}, {total} : {types}")
    with w.open_block("") as scope:
        w.emit_line(f"^bb0({count.text}: index, {total}: {w.element}):")
        scope.is_affine = False
        scope.inductions.append(count)
        scope.scalars.append(total)
        emit_statements(w)
        following = w.emit_index_value(count.add_offset(w.rng.randint(1, 2)))
        w.emit_line(
            f"scf.yield {following}, {w.emit_binary(total, w.emit_leaf(), w.element)} : {types}"
        )
    w.emit_store(f"{result}#1", w.draw_buffer())


def emit_selected_buffer(w: Writer) -> None:
    """A buffer that is either new or an argument."""
    given, result = w.rng.choice(w.scope.buffers[3:5]), w.create_name()
    condition = w.emit_comparison(w.emit_leaf(), w.emit_leaf(), w.element)
    with w.open_block(f"{result} = scf.if {condition} -> ({given.type})", "} else {"):
        name = w.emit_value(
            f"memref.alloc({w.emit_index(w.size) if '?' in given.type else ''}) : {given.type}"
        )
        with open_box(w, given.shape) as at:
            w.emit_store(w.emit_leaf(), Buffer(name, given.shape, given.type), at)
        w.emit_line(f"scf.yield {name} : {given.type}")
    with w.open_block(""):
        w.emit_line(f"scf.yield {given.name} : {given.type}")
    w.scope.buffers += [Buffer(result, given.shape, given.type)] * 2
    emit_nest(w)
