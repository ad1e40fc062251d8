#!/usr/bin/python3
"""Seeded packs, unpacks, gathers, scatters and bitcasts give NumPy's results, interpreted and compiled."""

import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np

CASE_COUNT = 12
rng = random.Random(7)


def format_type(shape, element="i32"):
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


def hide_sizes(shape):
    return [rng.choice([size, size, "?"]) for size in shape]


def make_array(shape):
    return np.array(rng.choices(range(1, 1000), k=int(np.prod(shape))), np.int32).reshape(shape)


class Program:
    def __init__(self):
        self.parameters, self.arguments, self.lines, self.results, self.expected = (
            [],
            [],
            [],
            [],
            [],
        )

    def add_parameter(self, array, type_text):
        self.parameters.append(f"%p{len(self.parameters)}: {type_text}")
        self.arguments.append(array)
        return f"%p{len(self.parameters) - 1}"

    def add_result(self, op, type_text, expected):
        self.lines.append(f"  %r{len(self.results)} = {op}")
        self.results.append(type_text)
        self.expected.append(expected)

    def format_text(self):
        types = ", ".join(self.results)
        values = ", ".join(f"%r{index}" for index in range(len(self.results)))
        header = f"func.func @main({', '.join(self.parameters)}) -> ({types}) {{"
        return "\n".join([header, *self.lines, f"  return {values} : {types}", "}"])


def add_pack_and_unpack(program):
    rank = rng.randint(1, 3)
    dims, permutation = rng.sample(range(rank), rng.randint(1, rank)), rng.sample(range(rank), rank)
    tiles = {dim: rng.randint(1, 4) for dim in dims}
    is_padded = rng.random() < 0.5
    shape = [rng.randint(1, 3) * (1 if is_padded else tiles.get(dim, 1)) for dim in range(rank)]
    source = make_array(shape)
    outer = [-(-size // tiles.get(dim, 1)) for dim, size in enumerate(shape)]
    padding = [(0, outer[dim] * tiles.get(dim, 1) - shape[dim]) for dim in range(rank)]
    split = np.pad(source, padding, constant_values=-1).reshape(
        [size for dim in range(rank) for size in (outer[dim], tiles.get(dim, 1))]
    )
    untiled = [2 * dim + 1 for dim in range(rank) if dim not in dims]
    packed = split.transpose([2 * d for d in permutation] + [2 * d + 1 for d in dims] + untiled)
    packed = packed.reshape(packed.shape[: rank + len(dims)])
    static_tiles = hide_sizes(packed.shape[rank:])
    tile_texts = [
        program.add_parameter(np.array(tiles[dim]), "index") if size == "?" else str(size)
        for dim, size in zip(dims, static_tiles)
    ]
    source_type = format_type(hide_sizes(shape))
    packed_type = format_type(hide_sizes(packed.shape[:rank]) + static_tiles)
    source_name = program.add_parameter(source, source_type)
    packed_name = program.add_parameter(packed, packed_type)
    fill = program.add_parameter(np.array(-1, np.int32), "i32")
    pad = f" padding_value({fill} : i32)" * is_padded
    tiling = (
        f"outer_dims_perm = {permutation} inner_dims_pos = {dims} "
        f"inner_tiles = [{', '.join(tile_texts)}]"
    )
    program.add_result(
        f"linalg.pack {source_name}{pad} {tiling} into {packed_name} : {source_type} -> {packed_type}",
        packed_type,
        packed,
    )
    program.add_result(
        f"linalg.unpack {packed_name} {tiling} into {source_name} : {packed_type} -> {source_type}",
        source_type,
        source,
    )


def add_gather_and_scatter(program):
    shape = [rng.randint(2, 4) for _ in range(rng.randint(1, 3))]
    dims = sorted(rng.sample(range(len(shape)), rng.randint(1, len(shape))))
    coordinates = rng.sample(list(np.ndindex(*(shape[dim] for dim in dims))), 2)
    whole = make_array(shape)
    subscripts = [
        tuple(at[dims.index(dim)] if dim in dims else slice(None) for dim in range(len(shape)))
        for at in coordinates
    ]
    slices = np.stack([whole[subscript] for subscript in subscripts])
    scattered = whole.copy()
    for subscript in subscripts:
        scattered[subscript] *= -1
    batch, sizes = hide_sizes([2]), hide_sizes(shape)
    kept = [size for dim, size in enumerate(sizes) if dim not in dims]
    if rng.random() < 0.5:
        kept = [1 if dim in dims else size for dim, size in enumerate(sizes)]
        slices = np.expand_dims(slices, [dim + 1 for dim in dims])
    types = format_type(batch + kept), format_type(sizes), format_type([*batch, len(dims)])
    names = list(map(program.add_parameter, (-slices, whole, np.int32(coordinates)), types))
    program.add_result(
        f"tensor.gather {names[1]}[{names[2]}] gather_dims({dims}) : ({', '.join(types[1:])}) -> {types[0]}",
        types[0],
        slices,
    )
    program.add_result(
        f"tensor.scatter {names[0]} into {names[1]}[{names[2]}] scatter_dims({dims}) unique "
        f": ({', '.join(types)}) -> {types[1]}",
        types[1],
        scattered,
    )


def add_bitcast(program, element, dtype):
    source = -make_array([3, 2]) * 10**5
    source_type, result_type = (
        format_type(hide_sizes([3, 2])),
        format_type(hide_sizes([3, 2]), element),
    )
    name = program.add_parameter(source, source_type)
    op = f"tensor.bitcast {name} : {source_type} to {result_type}"
    program.add_result(op, result_type, source.view(dtype))


def check_program(program, directory):
    paths = [directory / f"argument{index}.npy" for index in range(len(program.arguments))]
    for path, argument in zip(paths, program.arguments):
        np.save(path, argument.copy())
    text = program.format_text()
    decomposed = subprocess.check_output(
        ["weft", "opt", "-", "--decompose-composite-ops"], input=text, text=True
    )
    printed = subprocess.check_output(["weft", "opt", "-", "--canonicalize"], input=text, text=True)
    for source, mode in (
        (text, "--interpret"),
        (decomposed, "--interpret"),
        (printed, "-O0"),
        (text, "-O1"),
    ):
        command = ["weft", "run", "-", *paths, mode, "--no-cache", "-o", directory]
        subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.DEVNULL)
        for index, expected in enumerate(program.expected):
            actual = np.load(directory / f"result{index}.npy")
            assert actual.shape == expected.shape, (mode, program.lines[index])
            assert actual.tobytes() == expected.tobytes(), (mode, program.lines[index])


with tempfile.TemporaryDirectory() as directory:
    program = Program()
    for _ in range(CASE_COUNT):
        add_pack_and_unpack(program)
        add_gather_and_scatter(program)
    add_bitcast(program, "f32", np.float32)
    add_bitcast(program, "ui32", np.uint32)
    check_program(program, Path(directory))
