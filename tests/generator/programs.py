"""Whole programs: a random kernel, and a driver that prints a hash of all it may have written."""

from collections.abc import Callable
from random import Random

import loops
from tensors import emit_tensor_statement
from vectors import emit_vector_statement
from writer import Buffer, Index, Scope, Writer, format_shaped_type, join_items

ELEMENTS = {"f32": "i32", "f64": "i64", "i32": "i32"}  # with the integers that hold their bits
FEATURES: dict[str, tuple[Callable[[Writer], None], int]] = {
    "nests": (loops.emit_nest, 10),
    "reductions": (loops.emit_reduction, 2),
    "temporaries": (loops.emit_temporary, 4),
    "scratch": (loops.emit_scratch_buffer, 2),
    "products": (loops.emit_matrix_product, 2),
    "stages": (loops.emit_staged_loop, 2),
    "while": (loops.emit_while_loop, 1),
    "choices": (loops.emit_selected_buffer, 1),
    "dma": (loops.transfer_loop, 2),
    "vectors": (emit_vector_statement, 3),
    "tensors": (emit_tensor_statement, 2),
}


def write_helpers(element: str) -> str:
    bits, flat = ELEMENTS[element], f"memref<?x{element}>"
    loose = f"memref<?x{element}, strided<[?], offset: ?>>"
    each = f"""%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = memref.dim %m, %c0 : {flat}
  %factor = arith.constant 1103515245 : {bits}
  %last = scf.for %i = %c0 to %size step %c1 iter_args(%state = %seed) -> ({bits}) {{
    %mixed = arith.muli %state, %factor : {bits}"""
    if element == bits:
        to_element = f"arith.shrsi %next, %seed : {bits}"
        to_bits = f"%bits = memref.load %m[%i] : {flat}"
    else:
        to_element = f"""arith.sitofp %next : {bits} to {element}
    %scale = arith.constant {2.0 ** (1 - int(bits[1:])):.17e} : {element}
    %scaled = arith.mulf %value, %scale : {element}"""
        to_bits = f"""%value = memref.load %m[%i] : {flat}
    %is_nan = arith.cmpf uno, %value, %value : {element}
    %raw = arith.bitcast %value : {element} to {bits}
    %bits = arith.select %is_nan, %factor, %raw : {bits}"""
    return f"""func.func private @fill_{element}(%m: {flat}, %seed: {bits}) attributes {{no_inline}} {{
  {each}
    %next = arith.addi %mixed, %seed : {bits}
    %value = {to_element}
    memref.store {"%value" if element == bits else "%scaled"}, %m[%i] : {flat}
    scf.yield %next : {bits}
  }}
  return
}}
func.func private @hash_{element}(%m: {flat}, %seed: {bits}) attributes {{no_inline}} {{
  {each}
    {to_bits}
    %high = arith.shrui %state, %seed : {bits}
    %folded = arith.xori %mixed, %high : {bits}
    %next = arith.addi %folded, %bits : {bits}
    scf.yield %next : {bits}
  }}
  vector.print %last : {bits}
  return
}}
func.func private @exchange_{element}(%m: {loose}, %i: index, %new: {element}) -> {element} {{
  %old = memref.load %m[%i] : {loose}
  memref.store %new, %m[%i] : {loose}
  return %old : {element}
}}
"""


def write_driver(seed: int, w: Writer, arguments: list[Buffer]) -> str:
    d = Writer(w.rng, w.element, w.size, w.scope)
    bits, flat = ELEMENTS[w.element], f"memref<?x{w.element}>"
    passed, storage = [], []
    for n, argument in enumerate(arguments):
        count = w.size ** len(argument.shape)
        memory = d.emit_value(f"memref.alloc({d.emit_index(count)}) : {flat}")
        storage.append(f"({memory}, {d.emit_value(f'arith.constant {2 * n + 11} : {bits}')})")
        d.emit_line(f"func.call @fill_{w.element}{storage[-1]} : ({flat}, {bits}) -> ()")
        strides = join_items([w.size, 1][-len(argument.shape) :])
        layout = f"offset: [0], sizes: [{join_items(argument.shape)}], strides: [{strides}]"
        static = format_shaped_type("memref", argument.shape, w.element)
        view = d.emit_value(f"memref.reinterpret_cast {memory} to {layout} : {flat} to {static}")
        passed.append(d.emit_value(f"memref.cast {view} : {static} to {argument.type}"))
    if w.draw_chance(0.1):
        first, second = w.rng.choice([(0, 1), (0, 2), (1, 2), (3, 4)])
        passed[first] = passed[second]
    passed += [d.emit_index(symbol.low) for symbol in w.scope.symbols]
    types = join_items([a.type for a in arguments] + ["index"] * len(w.scope.symbols))
    d.emit_line(f"func.call @kernel{seed}({join_items(passed)}) : ({types}) -> ()")
    for operands in storage:
        d.emit_line(f"func.call @hash_{w.element}{operands} : ({flat}, {bits}) -> ()")
        d.emit_line(f"memref.dealloc {operands[1:].split(',')[0]} : {flat}")
    return write_function(f"@driver{seed}() attributes {{no_inline}}", d)


def write_function(signature: str, w: Writer) -> str:
    return "\n".join([f"func.func private {signature} {{", *w.lines, "  return", "}\n"])


def make_kernel(
    seed: int, features: list[str], size_range: tuple[int, int]
) -> tuple[str, Writer, list[Buffer]]:
    """The text of @kernel`seed`, its writer and its memref parameters."""
    rng = Random(seed)
    element = rng.choice([*ELEMENTS])
    size = rng.randint(*size_range)
    written = "?" if rng.random() < 0.25 else size
    arguments = [
        Buffer(f"%{name}", (size,) * rank, format_shaped_type("memref", [written] * rank, element))
        for name, rank in zip("ABCXY", (2, 2, 2, 1, 1))
    ]
    sizes = [rng.randint(size - 5, size - 2), rng.choice([0, 1, -1, 3, size // 2, size - 2])]
    symbols = [Index(f"%{name}", value, value) for name, value in zip("NM", sizes)]
    w = Writer(rng, element, size, Scope([*arguments], symbols))
    if w.draw_chance(0.15):
        loops.emit_view(w)
    for feature in rng.choices(features, [FEATURES[f][1] for f in features], k=rng.randint(1, 3)):
        FEATURES[feature][0](w)
    parameters = [f"{a.name}: {a.type}" for a in arguments] + [f"{s.text}: index" for s in symbols]
    signature = (
        f"@kernel{seed}({join_items(parameters)})" + " attributes {no_inline}" * w.draw_chance(0.8)
    )
    return write_function(signature, w), w, arguments


def write_program(seed: int, features: list[str], is_large: bool) -> str:
    kernel, w, arguments = make_kernel(seed, features, (50, 110) if is_large else (9, 20))
    return kernel + write_driver(seed, w, arguments)


def write_module(programs: dict[int, str]) -> str:
    """The programs, by seed, with a main function that runs them in turn."""
    text = "".join(programs.values())
    calls = "".join(f"  func.call @driver{seed}() : () -> ()\n" for seed in programs)
    used = [write_helpers(element) for element in ELEMENTS if f"@fill_{element}" in text]
    return f"{text}func.func @main() {{\n{calls}  return\n}}\n{''.join(used)}"
