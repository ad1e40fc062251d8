#!/usr/bin/python3
"""Generates programs whose indices, views, steps and buffer lifetimes depend on their arguments, and
has run_faulty compare the interpreter, -O0 and -O3 on ordinary and extreme arguments."""

import argparse
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

PROGRAMS_PER_MODULE = 25
ANY_ROW = "memref<?xi32, strided<[?], offset: ?>>"

# run_faulty.c passes these.
PARAMETERS = (
    "%row: memref<?xi32>, %grid: memref<?x?xi32>, "
    "%strided: memref<?x?xi32, strided<[?, ?], offset: ?>>, %fixed: memref<16xi32>, "
    "%tensor: tensor<?x?xi32>, %x: index, %y: index, %z: index, %narrow: i32"
)

PRELUDE = f"""
!any = {ANY_ROW}
memref.global "private" constant @table : memref<8xi32> = dense<[1, 0, 3, 2, 5, 4, 7, 6]>
memref.global "private" constant @ones : memref<8xi32> = dense<1>
func.func private @identity(%m: !any) -> !any {{
  return %m : !any
}}
func.func private @release(%m: !any, %condition: i1) {{
  scf.if %condition {{
    memref.dealloc %m : !any
  }}
  return
}}
func.func private @increment(%m: !any, %i: index) {{
  %old = memref.load %m[%i] : !any
  %new = arith.addi %old, %old : i32
  memref.store %new, %m[%i] : !any
  return
}}
func.func private @maybe_alloca(%m: !any, %condition: i1) -> !any {{
  %seven = arith.constant 7 : i32
  %local = memref.alloca() : memref<8xi32>
  linalg.fill ins(%seven : i32) outs(%local : memref<8xi32>)
  %view = memref.cast %local : memref<8xi32> to !any
  %result = arith.select %condition, %view, %m : !any
  return %result : !any
}}
func.func private @make(%size: index) -> memref<?xi32> {{
  %five = arith.constant 5 : i32
  %m = memref.alloc(%size) : memref<?xi32>
  linalg.fill ins(%five : i32) outs(%m : memref<?xi32>)
  return %m : memref<?xi32>
}}
"""


@dataclass(frozen=True)
class Memref:
    name: str
    sizes: tuple  # None for `?`
    strides: tuple | None = None  # None for the identity layout

    @property
    def rank(self):
        return len(self.sizes)

    @property
    def type(self):
        shape = "".join(f"{'?' if size is None else size}x" for size in self.sizes)
        if self.strides is None:
            return f"memref<{shape}i32>"
        strides = ", ".join("?" if stride is None else str(stride) for stride in self.strides)
        return f"memref<{shape}i32, strided<[{strides}], offset: ?>>"

    def get_strides(self):
        if self.strides is not None:
            return self.strides
        return (1,) if self.rank == 1 else (self.sizes[1], 1)


class Writer:
    """One function. Every value that it reads ends up in its result, so no fault is dead code."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.lines = []
        self.value_count = self.depth = 0
        self.symbols = ["%x", "%y", "%z"]
        self.counters, self.affine_counters = [], []
        self.tensors = ["%tensor"]
        self.memrefs = [
            Memref("%row", (None,)),
            Memref("%grid", (None, None)),
            Memref("%strided", (None, None), (None, None)),
            Memref("%fixed", (16,)),
        ]
        self.arguments = list(self.memrefs)

    def emit_line(self, text):
        self.lines.append("  " * (self.depth + 1) + text)

    def new_name(self):
        self.value_count += 1
        return f"%v{self.value_count}"

    def emit_value(self, text):
        name = self.new_name()
        self.emit_line(f"{name} = {text}")
        return name

    def emit_constant(self, value, type_text="index"):
        return self.emit_value(f"arith.constant {value} : {type_text}")

    def emit_binary(self, op, left, right, type_text="index"):
        return self.emit_value(f"arith.{op} {left}, {right} : {type_text}")

    def draw_chance(self, probability):
        return self.random.random() < probability

    def draw_choice(self, *options):
        return self.random.choice(options)

    @contextmanager
    def open_region(self, header, footer="}"):
        pools = (self.counters, self.affine_counters, self.memrefs, self.tensors)
        lengths = [len(pool) for pool in pools]
        self.emit_line(header)
        self.depth += 1
        yield
        self.depth -= 1
        self.emit_line(footer)
        for pool, length in zip(pools, lengths):
            del pool[length:]

    def emit_accumulation(self, value):
        old = self.emit_value("affine.load %sum[] : memref<i32>")
        scaled = self.emit_binary("muli", old, self.emit_constant(31, "i32"), "i32")
        self.emit_line(
            f"affine.store {self.emit_binary('addi', scaled, value, 'i32')}, %sum[] : memref<i32>"
        )

    def pick_memref(self, condition=lambda memref: True):
        """Prefers the latest, so that views get used."""
        fitting = [memref for memref in self.memrefs if condition(memref)]
        return fitting[-1] if self.draw_chance(0.5) else self.random.choice(fitting)

    def add_memref(self, text, sizes, strides=None):
        """`text` ends where the result's type goes."""
        memref = Memref(self.new_name(), sizes, strides)
        self.emit_line(f"{memref.name} = {text}{memref.type}")
        self.memrefs.append(memref)
        return memref

    def emit_dim(self, memref, dim):
        return self.emit_value(
            f"memref.dim {memref.name}, {self.emit_constant(dim)} : {memref.type}"
        )

    def to_i32(self, index):
        return self.emit_value(f"arith.index_cast {index} : index to i32")

    def to_index(self, value):
        return self.emit_value(f"arith.index_cast {value} : i32 to index")

    # Integers

    def emit_leaf(self):
        if self.counters and self.draw_chance(0.7):
            return self.random.choice(self.counters)
        if self.draw_chance(0.5):
            return self.random.choice(self.symbols)
        if self.draw_chance(0.03):  # as specialization makes them
            return self.emit_constant(
                self.draw_choice(-1, 2**31, 2**62, 2**63 - 1, -(2**63), 1 - 2**63)
            )
        return self.emit_constant(self.draw_choice(0, 0, 0, 1, 1, 2, 3))

    def emit_index(self, depth=0):
        kind = self.random.randrange(24) if depth < 2 else 99
        if kind < 4:
            return self.emit_binary(
                self.draw_choice("addi", "addi", "subi"),
                self.emit_index(depth + 1),
                self.emit_leaf(),
            )
        if kind == 4:
            return self.emit_binary("muli", self.emit_index(depth + 1), self.emit_leaf())
        if kind == 5:
            op = self.draw_choice("remsi", "remui", "divsi", "floordivsi", "andi", "shrsi", "shli")
            return self.emit_binary(
                op, self.emit_index(depth + 1), self.emit_constant(self.draw_choice(1, 2, 3, 7))
            )
        if kind == 6:
            op = self.draw_choice("minsi", "maxsi", "minui")
            return self.emit_binary(op, self.emit_index(depth + 1), self.emit_index(depth + 1))
        if kind == 7:
            flags = self.draw_choice("", " overflow<nsw>")
            op = self.draw_choice("addi", "subi", "muli")
            left = self.to_i32(self.emit_index(depth + 1))
            return self.to_index(self.emit_value(f"arith.{op} {left}, %narrow{flags} : i32"))
        if kind == 8:
            mask = self.emit_constant(self.draw_choice(3, 7, -1), "i32")
            return self.to_index(
                self.emit_binary("andi", self.emit_load(self.pick_memref(), 2), mask, "i32")
            )
        return self.emit_leaf()

    def emit_size(self):
        if self.draw_chance(0.4):
            return self.emit_index(1)
        memref = self.random.choice(self.arguments)
        size = self.emit_dim(memref, self.random.randrange(memref.rank))
        return self.emit_binary("subi", size, self.emit_leaf()) if self.draw_chance(0.3) else size

    def emit_condition(self):
        predicate = self.draw_choice("slt", "slt", "sle", "sgt", "sge", "eq", "ne", "ult")
        holds = self.emit_value(
            f"arith.cmpi {predicate}, {self.emit_index(1)}, {self.emit_size()} : index"
        )
        return (
            self.emit_binary("andi", holds, self.emit_condition(), "i1")
            if self.draw_chance(0.2)
            else holds
        )

    def draw_affine_index(self):
        terms = [self.random.choice(self.affine_counters)] if self.affine_counters else []
        if terms and self.draw_chance(0.15):
            terms[0] += self.draw_choice(" * 2", " floordiv 2", " mod 3", " * -1")
        if not terms or self.draw_chance(0.3):
            terms.append(f"symbol({self.random.choice(self.symbols)})")
        if self.draw_chance(0.2):
            terms.append(str(self.draw_choice(1, 2, -1)))
        return " + ".join(terms)

    def draw_address(self, memref, depth):
        """The dialect and the rest of a load or store."""
        is_affine = self.draw_chance(0.8 if self.affine_counters else 0.1)
        indices = [
            self.draw_affine_index() if is_affine else self.emit_index(depth) for _ in memref.sizes
        ]
        dialect = "affine" if is_affine else "memref"
        return dialect, f"{memref.name}[{', '.join(indices)}] : {memref.type}"

    def emit_load(self, memref, depth=0):
        dialect, address = self.draw_address(memref, depth)
        return self.emit_value(f"{dialect}.load {address}")

    # Statements

    def write_read(self):
        self.emit_accumulation(self.emit_load(self.pick_memref()))

    def write_update(self):
        value = self.emit_binary("addi", self.emit_load(self.pick_memref()), "%narrow", "i32")
        dialect, address = self.draw_address(self.pick_memref(), 0)
        self.emit_line(f"{dialect}.store {value}, {address}")

    def write_body(self):
        for _ in range(self.draw_choice(1, 1, 2)):
            self.write_statement()

    def write_scf_loop(self):
        lower = self.emit_index(1) if self.draw_chance(0.3) else self.emit_constant(0)
        step = (
            self.emit_index(1)
            if self.draw_chance(0.2)
            else self.emit_constant(self.draw_choice(1, 1, 1, 2, 5))
        )
        bounds, counter = [lower, self.emit_size(), step], self.new_name()
        is_narrow = self.draw_chance(0.2)
        if is_narrow:
            bounds = [self.to_i32(bound) for bound in bounds]
        unsigned = "unsigned " if self.draw_chance(0.05) else ""
        header = "scf.for {}{} = {} to {} step {}".format(unsigned, counter, *bounds)
        with self.open_region(header + (" : i32 {" if is_narrow else " {")):
            self.counters.append(self.to_index(counter) if is_narrow else counter)
            self.write_body()

    def write_affine_loop(self):
        symbol = self.random.choice(self.symbols)
        lower = self.draw_choice("0", "0", "0", "1", symbol)
        if self.affine_counters and self.draw_chance(0.15):
            lower = f"affine_map<(i) -> (i + 1)>({self.affine_counters[-1]})"
        first, second = self.random.choice(self.symbols), self.random.choice(self.symbols)
        upper = self.draw_choice(
            first,
            first,
            first,
            "4",
            f"affine_map<()[n] -> (n {self.draw_choice('- 1', '- 2', '+ 1', '* 2')})>()[{first}]",
            f"min affine_map<()[n, m] -> (n, m)>()[{first}, {second}]",
        )
        counter, step = self.new_name(), self.draw_choice(1, 1, 1, 1, 2, 4)
        with self.open_region(f"affine.for {counter} = {lower} to {upper} step {step} {{"):
            self.counters.append(counter)
            self.affine_counters.append(counter)
            if self.depth < 3 and self.draw_chance(0.4):
                self.write_affine_loop()
            elif self.draw_chance(0.5):
                self.write_update()
            else:
                self.write_body()

    def write_parallel_loop(self):
        memref, counter = self.pick_memref(), self.new_name()
        step = self.random.choice(self.symbols) if self.draw_chance(0.3) else self.emit_constant(1)
        bounds = f"({self.emit_index(1)}) to ({self.emit_size()}) step ({step})"
        with self.open_region(f"scf.parallel ({counter}) = {bounds} {{"):
            self.counters.append(counter)
            indices = ", ".join(self.emit_index(2) for _ in memref.sizes)
            self.emit_line(f"memref.store %narrow, {memref.name}[{indices}] : {memref.type}")

    def write_branch(self):
        if self.affine_counters and self.draw_chance(0.4):
            constraint = self.draw_choice("n - i - 1 >= 0", "i - n >= 0", "i mod n == 0")
            operands = f"({self.affine_counters[-1]})[{self.random.choice(self.symbols)}]"
            header = f"affine.if affine_set<(i)[n] : ({constraint})>{operands} {{"
        else:
            header = f"scf.if {self.emit_condition()} {{"
        with self.open_region(header):
            self.write_body()

    def write_division(self):
        op = self.draw_choice("divsi", "remsi", "divui", "ceildivsi", "floordivsi")
        self.emit_accumulation(
            self.to_i32(self.emit_binary(op, self.emit_index(1), self.random.choice(self.symbols)))
        )

    def write_dim(self):
        memref = self.pick_memref()
        size = self.emit_value(f"memref.dim {memref.name}, {self.emit_index(1)} : {memref.type}")
        self.emit_accumulation(self.to_i32(size))

    # Views

    def write_subview(self):
        source = self.pick_memref()
        offsets = [self.emit_index(1) if self.draw_chance(0.7) else "%c0" for _ in source.sizes]
        sizes = [
            self.emit_index(1) if self.draw_chance(0.7) else self.emit_size() for _ in source.sizes
        ]
        steps = [self.emit_index(1) if self.draw_chance(0.2) else "1" for _ in source.sizes]
        strides = [
            stride if step == "1" else None for stride, step in zip(source.get_strides(), steps)
        ]
        lists = " ".join(f"[{', '.join(items)}]" for items in (offsets, sizes, steps))
        text = f"memref.subview {source.name}{lists} : {source.type} to "
        return self.add_memref(text, (None,) * source.rank, tuple(strides))

    def emit_cast(self, source, sizes, strides):
        return self.add_memref(f"memref.cast {source.name} : {source.type} to ", sizes, strides)

    def erase_type(self, source):
        return self.emit_cast(source, (None,) * source.rank, (None,) * source.rank)

    def pick_any_row(self):
        return self.erase_type(self.pick_memref(lambda memref: memref.rank == 1))

    def write_cast(self):
        source = self.erase_type(self.pick_memref())
        rank = source.rank
        if self.draw_chance(0.3):
            name = self.emit_value(f"memref.cast {source.name} : {source.type} to memref<*xi32>")
            rank = self.draw_choice(rank, rank, 1, 2)
            self.add_memref(f"memref.cast {name} : memref<*xi32> to ", (None,) * rank)
            return
        sizes = tuple(self.draw_choice(None, None, None, 8, 16) for _ in range(rank))
        self.emit_cast(
            source,
            sizes,
            self.draw_choice(None, (None,) * (rank - 1) + (self.draw_choice(1, 1, 2),)),
        )

    def write_reinterpret_cast(self):
        source, rank = self.pick_memref(), self.draw_choice(1, 1, 2)
        sizes = ", ".join(self.emit_size() for _ in range(rank))
        strides = (None,) * (rank - 1) + (self.draw_choice(1, 1, None),)
        steps = ", ".join("1" if stride else self.emit_index(1) for stride in strides)
        lists = f"offset: [{self.emit_index(1)}], sizes: [{sizes}], strides: [{steps}]"
        text = f"memref.reinterpret_cast {source.name} to {lists} : {source.type} to "
        self.add_memref(text, (None,) * rank, strides)

    def write_reshape(self):
        kind = self.random.randrange(4)
        if kind == 0:
            outer = self.draw_choice(
                self.emit_index(1),
                self.emit_binary(
                    "divui", self.emit_dim(self.arguments[0], 0), self.emit_constant(2)
                ),
            )
            text = (
                f"memref.expand_shape %row [[0, 1]] output_shape [{outer}, 2] : memref<?xi32> into "
            )
            self.add_memref(text, (None, 2))
        elif kind == 1:
            source = self.erase_type(self.pick_memref(lambda memref: memref.rank == 2))
            text = f"memref.collapse_shape {source.name} [[0, 1]] : {source.type} into "
            self.add_memref(text, (None,), (None,))
        elif kind == 2:
            shape = self.emit_value("memref.alloca() : memref<2xindex>")
            for dim in range(2):
                self.emit_line(f"affine.store {self.emit_size()}, {shape}[{dim}] : memref<2xindex>")
            text = f"memref.reshape %grid({shape}) : (memref<?x?xi32>, memref<2xindex>) -> "
            self.add_memref(text, (None, None))
        else:
            storage = self.emit_value("memref.alloca() : memref<64xi8>")
            self.emit_line(
                f"linalg.fill ins({self.emit_constant(0, 'i8')} : i8) outs({storage} : memref<64xi8>)"
            )
            shift = self.emit_binary("muli", self.emit_index(1), self.emit_constant(4))
            self.add_memref(
                f"memref.view {storage}[{shift}][{self.emit_index(1)}] : memref<64xi8> to ", (None,)
            )

    def write_select(self):
        first, second = self.pick_any_row(), self.pick_any_row()
        text = self.draw_choice(
            f"arith.select {self.emit_condition()}, {first.name}, {second.name} : ",
            f"func.call @identity({first.name}) : (!any) -> ",
        )
        self.add_memref(text, (None,), (None,))

    def write_copy(self):
        source = self.erase_type(self.pick_memref())
        whole = self.erase_type(self.pick_memref(lambda memref: memref.rank == source.rank))
        target = whole
        if self.draw_chance(0.8):
            offsets = ", ".join(self.emit_leaf() for _ in source.sizes)
            sizes = ", ".join(self.emit_dim(source, dim) for dim in range(source.rank))
            lists = f"[{offsets}] [{sizes}] [{', '.join('1' * source.rank)}]"
            text = f"memref.subview {whole.name}{lists} : {whole.type} to "
            target = self.add_memref(text, whole.sizes, whole.strides)
        self.emit_line(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")

    def emit_fill(self, memref):
        self.emit_line(f"linalg.fill ins(%narrow : i32) outs({memref.name} : {memref.type})")

    def write_fill(self):
        self.emit_fill(self.pick_memref())

    def write_transpose(self):
        source = self.erase_type(self.pick_memref(lambda memref: memref.rank == 2))
        text = f"memref.transpose {source.name} (i, j) -> (j, i) : {source.type} to "
        self.add_memref(text, source.sizes, source.strides)

    def write_atomic_update(self):
        memref = self.pick_memref()
        address = f"{memref.name}[{', '.join(self.emit_index() for _ in memref.sizes)}]"
        self.emit_accumulation(
            self.emit_value(
                f"memref.atomic_rmw addi %narrow, {address} : (i32, {memref.type}) -> i32"
            )
        )

    def write_linalg_op(self):
        """The output is new, since an op's operands must not overlap."""
        rank = self.draw_choice(1, 2)
        inputs = [
            self.erase_type(self.pick_memref(lambda memref: memref.rank == rank)) for _ in "ab"
        ]
        sizes = ", ".join(self.emit_size() for _ in range(rank))
        output = self.add_memref(f"memref.alloc({sizes}) : ", (None,) * rank)
        self.emit_fill(output)
        name = self.draw_choice("add", "matmul" if rank == 2 else "conv_1d")
        ins = f"{inputs[0].name}, {inputs[1].name} : {inputs[0].type}, {inputs[1].type}"
        self.emit_line(f"linalg.{name} ins({ins}) outs({output.name} : {output.type})")
        self.write_read()

    def write_dma(self):
        source, count = self.pick_memref(), self.emit_index(1)
        target = self.add_memref("memref.alloca() : ", (16,))
        self.emit_fill(target)
        tag = self.emit_value("memref.alloca() : memref<1xi32>")
        start = f"{source.name}[{', '.join(self.emit_leaf() for _ in source.sizes)}]"
        types = f"{source.type}, {target.type}, memref<1xi32>"
        self.emit_line(
            f"memref.dma_start {start}, {target.name}[{self.emit_leaf()}], {count}, {tag}[%c0] : {types}"
        )
        self.emit_line(f"memref.dma_wait {tag}[%c0], {count} : memref<1xi32>")
        self.write_read()

    def write_tile_transfer(self):
        memref = self.pick_memref(lambda memref: memref.rank == 2)
        flags = ", ".join(self.draw_choice("true", "false") for _ in range(2))
        start = f"{memref.name}[{self.emit_index(1)}, {self.emit_index(1)}]"
        tile = self.emit_value(
            f"vector.transfer_read {start}, %narrow {{in_bounds = [{flags}]}} : {memref.type}, vector<2x2xi32>"
        )
        self.accumulate_lanes(
            self.emit_value(f"vector.shape_cast {tile} : vector<2x2xi32> to vector<4xi32>")
        )

    # Lifetimes

    def write_realloc(self):
        old = self.add_memref(f"func.call @make({self.emit_size()}) : (index) -> ", (None,))
        self.emit_fill(
            self.add_memref(
                f"memref.realloc {old.name}({self.emit_size()}) : {old.type} to ", (None,)
            )
        )

    def write_allocation(self):
        kind = self.draw_choice("alloc", "alloc", "alloca", "call", "constant")
        if kind == "constant":
            self.add_memref(f"memref.get_global {self.draw_choice('@table', '@ones')} : ", (8,))
        elif kind == "call":
            self.add_memref(f"func.call @make({self.emit_size()}) : (index) -> ", (None,))
        elif self.draw_chance(0.5):
            self.emit_fill(self.add_memref(f"memref.{kind}() : ", (16,)))
        else:
            self.emit_fill(self.add_memref(f"memref.{kind}({self.emit_size()}) : ", (None,)))

    def write_free(self):
        if self.draw_chance(0.7):
            self.write_allocation()
        kind = self.random.randrange(3)
        if kind == 0:
            memref = self.pick_memref()
            with self.open_region(f"scf.if {self.emit_condition()} {{"):
                self.emit_line(f"memref.dealloc {memref.name} : {memref.type}")
        elif kind == 1:
            self.emit_line(
                f"func.call @release({self.pick_any_row().name}, {self.emit_condition()}) : (!any, i1) -> ()"
            )
        else:
            operands = f"{self.pick_any_row().name}, {self.emit_condition()}"
            self.add_memref(
                f"func.call @maybe_alloca({operands}) : (!any, i1) -> ", (None,), (None,)
            )

    def write_call(self):
        self.emit_line(
            f"func.call @increment({self.pick_any_row().name}, {self.emit_index()}) : (!any, index) -> ()"
        )

    def write_carried_buffer(self):
        first = self.emit_value(f"func.call @make({self.emit_size()}) : (index) -> memref<?xi32>")
        result, counter, carried = self.new_name(), self.new_name(), self.new_name()
        bounds = f"%c0 to {self.emit_index(2)} step {self.emit_constant(1)}"
        header = f"{result} = scf.for {counter} = {bounds} iter_args({carried} = {first}) -> memref<?xi32> {{"
        with self.open_region(header):
            self.memrefs.append(Memref(carried, (None,)))
            self.write_statement()
            following = self.emit_value(
                f"func.call @make({self.emit_size()}) : (index) -> memref<?xi32>"
            )
            self.emit_line(f"memref.dealloc {carried} : memref<?xi32>")
            self.emit_line(f"scf.yield {following} : memref<?xi32>")
        self.memrefs += [Memref(first, (None,)), Memref(result, (None,))]

    # Vectors and tensors

    def accumulate_lanes(self, vector):
        if self.draw_chance(0.3):
            self.emit_accumulation(
                self.emit_value(
                    f"vector.extract {vector}[{self.emit_index(1)}] : i32 from vector<4xi32>"
                )
            )
        self.emit_accumulation(
            self.emit_value(f"vector.reduction <add>, {vector} : vector<4xi32> into i32")
        )

    def make_lane_operands(self):
        """A mask, offsets and a value."""
        mask = self.emit_value(f"vector.create_mask {self.emit_index(1)} : vector<4xi1>")
        first = self.emit_value(f"vector.broadcast {self.emit_leaf()} : index to vector<4xindex>")
        steps = self.emit_constant("dense<[0, 3, 1, 2]>", "vector<4xindex>")
        offsets = self.emit_binary("addi", first, steps, "vector<4xindex>")
        return mask, offsets, self.emit_value("vector.broadcast %narrow : i32 to vector<4xi32>")

    def write_vector_access(self):
        """Lanes may pass the end of a row, so some kinds keep to arguments without gaps."""
        kind = self.random.randrange(8)
        memref = (
            self.pick_memref()
            if kind < 2
            else self.draw_choice(*self.arguments[:2], self.arguments[3])
        )
        start = f"{memref.name}[{', '.join(self.emit_index(1) for _ in memref.sizes)}]"
        mask, offsets, value = self.make_lane_operands()
        vector, masked = "vector<4xi32>", "vector<4xi1>, vector<4xi32>"
        flags = self.draw_choice("", " {in_bounds = [true]}")
        texts = [
            f"vector.transfer_read {start}, %narrow{flags} : {memref.type}, {vector}",
            f"vector.transfer_write {value}, {start}, {mask}{flags} : {vector}, {memref.type}",
            f"vector.load {start} : {memref.type}, {vector}",
            f"vector.store {value}, {start} : {memref.type}, {vector}",
            f"vector.maskedload {start}, {mask}, {value} : {memref.type}, {masked} into {vector}",
            f"vector.compressstore {start}, {mask}, {value} : {memref.type}, {masked}",
            f"vector.gather {start} [{offsets}], {mask}, {value} : {memref.type}, vector<4xindex>, {masked} into {vector}",
            f"vector.scatter {start} [{offsets}], {mask}, {value} : {memref.type}, vector<4xindex>, {masked}",
        ]
        if kind % 2:
            self.emit_line(texts[kind])
        else:
            self.accumulate_lanes(self.emit_value(texts[kind]))

    def write_tensor_op(self):
        tensor, type_text = self.tensors[-1], "tensor<?x?xi32>"
        position = f"[{self.emit_index(1)}, {self.emit_index(1)}]"
        sizes = f"[{self.emit_index(1)}, {self.emit_index(1)}]"
        kind = self.random.randrange(8)
        if kind == 0:
            tensor = self.emit_value(f"tensor.insert %narrow into {tensor}{position} : {type_text}")
        elif kind == 1:
            tensor = self.emit_value(
                f"tensor.extract_slice {tensor}{position} {sizes} [1, 1] : {type_text} to {type_text}"
            )
        elif kind == 2:
            part = self.emit_value(f"tensor.splat %narrow{sizes} : {type_text}")
            tensor = self.emit_value(
                f"tensor.insert_slice {part} into {tensor}{position} {sizes} [1, 1] : {type_text} into {type_text}"
            )
        elif kind == 3:
            tensor = self.emit_binary("addi", tensor, self.random.choice(self.tensors), type_text)
        elif kind == 4:
            padded = self.new_name()
            with self.open_region(
                f"{padded} = tensor.pad {tensor} low{position} high{sizes} {{",
                f"}} : {type_text} to {type_text}",
            ):
                self.emit_line(f"^bb0({self.new_name()}: index, {self.new_name()}: index):")
                self.emit_line("tensor.yield %narrow : i32")
            tensor = padded
        elif kind == 5:
            flat = self.emit_value(
                f"tensor.collapse_shape {tensor} [[0, 1]] : {type_text} into tensor<?xi32>"
            )
            shape = f"output_shape [{self.emit_size()}, {self.emit_size()}]"
            tensor = self.emit_value(
                f"tensor.expand_shape {flat} [[0, 1]] {shape} : tensor<?xi32> into {type_text}"
            )
        elif kind == 6:
            self.emit_accumulation(
                self.to_i32(
                    self.emit_value(f"tensor.dim {tensor}, {self.emit_index(1)} : {type_text}")
                )
            )
        else:
            mask, offsets, value = self.make_lane_operands()
            types = f"{type_text}, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>"
            self.accumulate_lanes(
                self.emit_value(
                    f"vector.gather {tensor}{position} [{offsets}], {mask}, {value} : {types}"
                )
            )
        self.tensors.append(tensor)
        self.emit_accumulation(
            self.emit_value(
                f"tensor.extract {tensor}[{self.emit_leaf()}, {self.emit_leaf()}] : {type_text}"
            )
        )

    def write_statement(self):
        weights = {
            self.write_read: 4,
            self.write_update: 5,
            self.write_division: 0.5,
            self.write_dim: 0.3,
            self.write_copy: 1,
            self.write_fill: 0.5,
            self.write_call: 1,
            self.write_atomic_update: 0.3,
            self.write_linalg_op: 0.7,
            self.write_dma: 0.4,
            self.write_tile_transfer: 0.7,
            self.write_vector_access: 2,
            self.write_tensor_op: 1.5,
        }
        producers = {
            self.write_subview: 3,
            self.write_cast: 1,
            self.write_reinterpret_cast: 1.5,
            self.write_reshape: 1.5,
            self.write_select: 1,
            self.write_transpose: 0.5,
            self.write_realloc: 0.4,
            self.write_allocation: 2,
            self.write_free: 1.5,
        }
        weights |= producers
        if self.depth < 3:
            scale = 3 if self.depth == 0 else 1
            weights |= {
                self.write_scf_loop: 2 * scale,
                self.write_affine_loop: 3 * scale,
                self.write_parallel_loop: 0.4 * scale,
                self.write_branch: 1.5,
                self.write_carried_buffer: 0.5,
            }
        write = self.random.choices(list(weights), list(weights.values()))[0]
        write()
        if write in producers:
            self.write_statement()

    def write_function(self, name):
        self.emit_line("%c0 = arith.constant 0 : index")
        self.emit_line("%sum = memref.alloca() : memref<i32>")
        self.emit_line("affine.store %narrow, %sum[] : memref<i32>")
        self.symbols += [self.emit_dim(self.arguments[0], 0), self.emit_dim(self.arguments[1], 1)]
        self.write_body()
        self.emit_line(f"return {self.emit_value('affine.load %sum[] : memref<i32>')} : i32")
        return "\n".join([f"func.func @{name}({PARAMETERS}) -> i32 {{", *self.lines, "}\n"])


def make_module(seeds):
    return PRELUDE + "".join(Writer(seed).write_function(f"p{seed}") for seed in seeds)


def run_module(seeds, options, counts):
    """Returns the lines that describe failures. Each starts with the name of its function."""
    process = subprocess.run(
        [options.runner], input=make_module(seeds), capture_output=True, text=True, check=False
    )
    if process.returncode and len(seeds) > 1:
        return [line for seed in seeds for line in run_module([seed], options, counts)]
    if process.returncode:
        return [f"p{seeds[0]}: exit {process.returncode}: {process.stderr[:600]}"]
    lines = process.stdout.splitlines()
    counts.update(line for line in lines if ":" not in line)
    return [line for line in lines if ":" in line]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10000, help="how many programs")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--runner", default="build/tests/run_faulty")
    parser.add_argument("--failures", type=Path, default=Path("build/failures"))
    options = parser.parse_args()
    seeds, counts, failure_count = range(options.seed, options.seed + options.count), Counter(), 0
    for first in range(0, options.count, PROGRAMS_PER_MODULE):
        for line in run_module(seeds[first : first + PROGRAMS_PER_MODULE], options, counts):
            name = line.partition(":")[0]
            options.failures.mkdir(parents=True, exist_ok=True)
            (options.failures / f"{name}.mlir").write_text(make_module([int(name[1:])]))
            print(line, flush=True)
            failure_count += 1
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    print(f"{options.count} programs, {failure_count} failed; calls: {verdicts}")
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main()
