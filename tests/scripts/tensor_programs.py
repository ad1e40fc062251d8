#!/usr/bin/python3
"""Random programs that reuse old tensors in every way give the same output as values and as
buffers, and free each buffer once. Arguments: the first seed and the number of programs."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

ONE_SHOT = "--one-shot-bufferize=bufferize-function-boundaries "
LOOP_ALLOCS = ONE_SHOT + "allow-return-allocs-from-loops "
FREE = "--buffer-deallocation-pipeline"
PIPELINES = [
    ["--lower-tensors"],
    ["--canonicalize", "--cse", "--lower-tensors"],
    [LOOP_ALLOCS, FREE],
    [LOOP_ALLOCS + "copy-before-write", FREE],
    [
        "--eliminate-empty-tensors",
        LOOP_ALLOCS + "function-boundary-type-conversion=identity-layout-map",
        FREE,
    ],
]
LENGTHS = [2, 4, 4, 8]
PROGRAMS_PER_MODULE = 20


@dataclass(frozen=True)
class Kind:
    length: int
    is_dynamic: bool = False

    def __str__(self) -> str:
        return f"tensor<{'?' if self.is_dynamic else self.length}xi32>"


@dataclass(frozen=True)
class Tensor:
    name: str
    kind: Kind

    def __str__(self) -> str:
        return f"{self.name} : {self.kind}"


def names(tensors: list[Tensor]) -> str:
    return ", ".join(t.name for t in tensors)


def types(kinds: list[Kind]) -> str:
    return ", ".join(map(str, kinds))


def typed(tensors: list[Tensor]) -> str:
    return f"{names(tensors)} : {types([t.kind for t in tensors])}"


def parameters(tensors: list[Tensor]) -> str:
    return ", ".join(map(str, tensors))


class Program:
    def __init__(self, seed: int) -> None:
        self.rng, self.seed = Random(seed), seed
        self.lines: list[str] = []
        self.tensors: list[Tensor] = []
        self.empties: list[Tensor] = []
        self.counters: list[str] = []  # each 0 or 1
        self.functions: list[tuple[str, list[Kind], list[Kind]]] = []
        self.count = self.depth = 0
        self.is_quiet = False

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def value(self, text: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, n: int) -> str:
        return self.value(f"arith.constant {n} : index")

    def number(self) -> str:
        return self.value(f"arith.constant {self.rng.randint(1, 99)} : i32")

    def kind(self) -> Kind:
        return Kind(self.rng.choice(LENGTHS), self.rng.random() < 0.2)

    def kinds(self) -> list[Kind]:
        first = self.kind()
        return [
            first,
            *(self.rng.choice([first, self.kind()]) for _ in range(self.rng.randrange(3))),
        ]

    def arguments(self, kinds: list[Kind]) -> list[Tensor]:
        return [Tensor(self.name(), kind) for kind in kinds]

    def cast(self, tensor: Tensor, kind: Kind) -> Tensor:
        if tensor.kind == kind:
            return tensor
        return Tensor(self.value(f"tensor.cast {tensor} to {kind}"), kind)

    def pick(self, kind: Kind) -> Tensor:
        fitting = [t for t in self.tensors if t.kind.length == kind.length]
        if fitting:
            return self.cast(self.rng.choice(fitting + fitting[-1:] * 2), kind)
        static = Kind(kind.length)
        if self.rng.random() < 0.3:
            elements = [self.rng.randrange(50) for _ in range(kind.length)]
            name = self.value(f"arith.constant dense<{elements}> : {static}")
        else:
            operands = ", ".join(self.number() for _ in range(kind.length))
            name = self.value(f"tensor.from_elements {operands} : {static}")
        self.tensors.append(Tensor(name, static))
        return self.pick(kind)

    def picks(self, kinds: list[Kind]) -> list[Tensor]:
        return [self.pick(kind) for kind in kinds]

    def destination(self, kind: Kind) -> Tensor:
        if self.rng.random() < 0.5:
            return self.pick(kind)
        if not any(t.kind == kind for t in self.empties):
            size = self.index(kind.length) if kind.is_dynamic else ""
            self.empties.append(Tensor(self.value(f"tensor.empty({size}) : {kind}"), kind))
        return next(t for t in self.empties if t.kind == kind)

    def element(self) -> str:
        tensor = self.pick(self.kind())
        at = self.index(self.rng.randrange(tensor.kind.length))
        return self.value(f"tensor.extract {tensor.name}[{at}] : {tensor.kind}")

    def condition(self) -> str:
        return self.value(f"arith.trunci {self.element()} : i32 to i1")

    def define(self, text: str, kind: Kind) -> None:
        self.tensors.append(Tensor(self.value(text), kind))

    @contextmanager
    def region(self, opening: str, arguments: list[Tensor], closing: str = "}") -> Iterator[None]:
        saved = self.tensors, self.empties, self.counters
        self.tensors, self.empties = self.tensors + arguments, [*self.empties]
        self.counters = [*self.counters]
        self.lines.append(opening)
        self.depth += 1
        yield
        self.depth -= 1
        self.lines.append(closing)
        self.tensors, self.empties, self.counters = saved

    def results(self, kinds: list[Kind]) -> tuple[str, list[Tensor]]:
        name = self.name()
        return f"{name}:{len(kinds)}", [Tensor(f"{name}#{n}", k) for n, k in enumerate(kinds)]

    def finish(self, terminator: str, kinds: list[Kind]) -> None:
        self.grow(self.rng.randrange(4))
        self.lines.append(f"{terminator} {typed(self.picks(kinds))}")

    def show(self) -> None:
        tensor = self.pick(self.kind())
        source = f"{tensor.name}[{self.index(0)}], {self.number()} : {tensor.kind}"
        vector = f"vector<{tensor.kind.length}xi32>"
        name = self.value(f"vector.transfer_read {source}, {vector}")
        if not self.is_quiet:
            self.lines.append(f"vector.print {name} : {vector}")

    def insert(self) -> None:
        element, into = self.element(), self.pick(self.kind())
        at = self.index(self.rng.randrange(into.kind.length))
        self.define(f"tensor.insert {element} into {into.name}[{at}] : {into.kind}", into.kind)

    def fill(self) -> None:
        element, out = self.element(), self.destination(self.kind())
        self.define(f"linalg.fill ins({element} : i32) outs({out}) -> {out.kind}", out.kind)

    def generic(self) -> None:
        kind = self.kind()
        accumulates = self.rng.random() < 0.4
        source = self.pick(kind)
        outs = [
            self.pick(kind) if accumulates else self.destination(kind)
            for _ in range(self.rng.choice([1, 1, 2]))
        ]
        orders = [self.rng.choice(["i", "i", f"{kind.length - 1} - i"]), *("i" for _ in outs)]
        maps = ", ".join(f"affine_map<(i) -> ({order})>" for order in orders)
        head, results = self.results([kind] * len(outs))
        traits = f'{{indexing_maps = [{maps}], iterator_types = ["parallel"]}}'
        elements = [self.name() for _ in orders]
        opening = f"{head} = linalg.generic {traits} ins({source}) outs({typed(outs)}) {{"
        with self.region(opening, [], f"}} -> ({types([kind] * len(outs))})"):
            self.lines.append(f"^bb0({', '.join(f'{e}: i32' for e in elements)}):")
            others = [
                old if accumulates else self.rng.choice([self.number, self.number, self.element])()
                for old in elements[1:]
            ]
            sums = [self.value(f"arith.addi {elements[0]}, {other} : i32") for other in others]
            self.lines.append(f"linalg.yield {', '.join(sums)} : {', '.join('i32' for _ in sums)}")
        self.tensors += results

    def half(self, whole: Kind) -> tuple[str, Kind]:
        part = Kind(whole.length // 2)
        if self.counters and self.rng.random() < 0.5:
            return f"[{self.rng.choice(self.counters)}] [{part.length}] [2]", part
        return f"[{self.rng.choice([0, 1, part.length])}] [{part.length}] [1]", part

    def update_slice(self) -> None:
        whole = self.pick(Kind(self.rng.choice([4, 8]), self.rng.random() < 0.2))
        where, part = self.half(whole.kind)
        if self.rng.random() < 0.8:
            self.define(f"tensor.extract_slice {whole.name}{where} : {whole.kind} to {part}", part)
        self.grow(self.rng.randrange(3))
        if self.rng.random() < 0.3:
            whole, where = self.pick(whole.kind), self.half(whole.kind)[0]
        target = f"{whole.name}{where} : {part} into {whole.kind}"
        self.define(f"tensor.insert_slice {self.pick(part).name} into {target}", whole.kind)

    def reshape(self) -> None:
        source, square = self.pick(Kind(8)), "tensor<2x4xi32>"
        rows = self.value(
            f"tensor.expand_shape {source.name} [[0, 1]] output_shape [2, 4] : {source.kind} into {square}"
        )
        width = self.rng.choice([1, 2, 4])
        part, flat = f"tensor<2x{width}xi32>", Kind(2 * width)
        if width < 4:
            rows = self.value(
                f"tensor.extract_slice {rows}[0, 1] [2, {width}] [1, 1] : {square} to {part}"
            )
        self.define(f"tensor.collapse_shape {rows} [[0, 1]] : {part} into {flat}", flat)

    def concatenate(self) -> None:
        parts = self.picks([Kind(self.rng.choice([2, 4]), self.rng.random() < 0.2)] * 2)
        whole = Kind(2 * parts[0].kind.length, parts[0].kind.is_dynamic)
        self.define(
            f"tensor.concat dim(0) {names(parts)} : ({types([p.kind for p in parts])}) -> {whole}",
            whole,
        )

    def select(self) -> None:
        kind = self.kind()
        self.define(
            f"arith.select {self.condition()}, {names(self.picks([kind] * 2))} : {kind}", kind
        )

    def through_memref(self) -> None:
        kind = Kind(self.rng.choice(LENGTHS))
        type_ = f"memref<{kind.length}xi32>"
        memref = self.value(f"memref.alloca() : {type_}")
        for _ in range(2):
            self.lines.append(
                f"bufferization.materialize_in_destination {self.pick(kind).name} "
                f"in writable {memref} : ({kind}, {type_}) -> ()"
            )
            self.define(f"bufferization.to_tensor {memref} : {type_} to {kind}", kind)
            self.grow(self.rng.randrange(2))

    def call(self) -> None:
        if self.functions and not self.is_quiet:
            callee, inputs, outputs = self.rng.choice(self.functions)
            head, results = self.results(outputs)
            signature = f"({types(inputs)}) -> ({types(outputs)})"
            self.lines.append(
                f"{head} = func.call {callee}({names(self.picks(inputs))}) : {signature}"
            )
            self.tensors += results

    def choose(self) -> None:
        kinds = self.kinds()
        head, results = self.results(kinds)
        with self.region(f"{head} = scf.if {self.condition()} -> ({types(kinds)}) {{", [], ""):
            self.finish("scf.yield", kinds)
        with self.region("} else {", []):
            self.finish("scf.yield", kinds)
        self.tensors += results

    def assignments(self, arguments: list[Tensor]) -> str:
        return ", ".join(f"{a.name} = {self.pick(a.kind).name}" for a in arguments)

    def count_up(self) -> None:
        kinds, counter = self.kinds(), self.name()
        arguments, (head, results) = self.arguments(kinds), self.results(kinds)
        bounds = (
            f"{self.index(0)} to {self.index(self.rng.choice([0, 1, 2, 2]))} step {self.index(1)}"
        )
        carried = f"iter_args({self.assignments(arguments)}) -> ({types(kinds)})"
        with self.region(f"{head} = scf.for {counter} = {bounds} {carried} {{", arguments):
            self.counters.append(counter)
            self.finish("scf.yield", kinds)
        self.tensors += results

    def repeat(self) -> None:
        before = self.kinds()
        after = self.rng.choice([before, self.kinds()])
        first, second, n, m = (
            self.arguments(before),
            self.arguments(after),
            self.name(),
            self.name(),
        )
        name = self.name()
        inits = f"{self.assignments(first)}, {n} = {self.index(0)}"
        signature = f"({types(before)}, index) -> ({types(after)}, index)"
        with self.region(
            f"{name}:{len(after) + 1} = scf.while ({inits}) : {signature} {{", first, ""
        ):
            self.grow(self.rng.randrange(3))
            go = self.value(f"arith.cmpi slt, {n}, {self.index(self.rng.randrange(3))} : index")
            self.lines.append(
                f"scf.condition({go}) {names(self.picks(after))}, {n} : {types(after)}, index"
            )
        with self.region(f"}} do {{ ^bb0({parameters(second)}, {m}: index):", second):
            self.grow(self.rng.randrange(3))
            step = self.value(f"arith.addi {m}, {self.index(1)} : index")
            self.lines.append(
                f"scf.yield {names(self.picks(before))}, {step} : {types(before)}, index"
            )
        self.tensors += [Tensor(f"{name}#{i}", kind) for i, kind in enumerate(after)]

    def share(self) -> None:
        whole = Kind(self.rng.choice([4, 8]))
        (shared,), thread, part = self.arguments([whole]), self.name(), Kind(whole.length // 2)
        head, results = self.results([whole])
        where, was_quiet = f"{shared.name}[{thread}] [{part.length}] [2]", self.is_quiet
        outs = f"shared_outs({self.assignments([shared])}) -> ({whole})"
        with self.region(f"{head} = scf.forall ({thread}) in (2) {outs} {{", []):
            self.is_quiet = True
            self.define(f"tensor.extract_slice {where} : {whole} to {part}", part)
            self.grow(self.rng.randrange(4))
            insertion = f"{self.pick(part).name} into {where} : {part} into {whole}"
            self.lines.append(
                f"scf.forall.in_parallel {{ tensor.parallel_insert_slice {insertion} }}"
            )
        self.is_quiet = was_quiet
        self.tensors += results

    def branch(self) -> None:
        """A loop of blocks, with a way around its body."""
        kinds, n = self.kinds(), self.name()
        head, body, latch, end = (f"^{self.name()[1:]}" for _ in range(4))
        carried, merged = self.arguments(kinds), self.arguments(kinds)
        entry = f"{names(self.picks(kinds))}, {self.index(0)} : {types(kinds)}, index"
        self.lines += [f"cf.br {head}({entry})", f"{head}({parameters(carried)}, {n}: index):"]
        self.tensors += carried
        self.grow(self.rng.randrange(3))
        self.lines.append(
            f"cf.cond_br {self.condition()}, {body}, {latch}({typed(self.picks(kinds))})"
        )
        with self.region(f"{body}:", [], f"{latch}({parameters(merged)}):"):
            self.grow(self.rng.randrange(4))
            self.lines.append(f"cf.br {latch}({typed(self.picks(kinds))})")
        self.tensors += merged
        step = self.value(f"arith.addi {n}, {self.index(1)} : index")
        go = self.value(f"arith.cmpi slt, {n}, {self.index(self.rng.randrange(3))} : index")
        again = f"{names(self.picks(kinds))}, {step} : {types(kinds)}, index"
        self.lines += [f"cf.cond_br {go}, {head}({again}), {end}", f"{end}:"]

    def grow(self, count: int) -> None:
        statements: list[Callable[[], None]] = [self.show, self.insert, self.generic] * 2
        statements += [self.fill, self.reshape, self.concatenate, self.select, self.call]
        if self.depth < 4 and len(self.lines) < 300:
            statements += [self.update_slice, self.choose, self.count_up] * 2
            statements += [self.repeat, self.share, self.through_memref]
        for _ in range(count):
            self.rng.choice(statements)()

    def body(self) -> None:
        self.grow(self.rng.randint(1, 4))
        if self.rng.random() < 0.2:
            self.branch()

    def text(self) -> str:
        for n in range(self.rng.randrange(3)):
            name, inputs, outputs = f"@f{self.seed}_{n}", self.kinds(), self.kinds()
            arguments, visibility = (
                self.arguments(inputs),
                self.rng.choice(["", "private", "private"]),
            )
            signature = f"{name}({parameters(arguments)}) -> ({types(outputs)})"
            with self.region(f"func.func {visibility} {signature} {{", arguments):
                self.body()
                self.finish("return", outputs)
            self.functions.append((name, inputs, outputs))
        with self.region(f"func.func private @program{self.seed}() {{", [], "return\n}"):
            self.body()
            self.body()
            for _ in range(4):
                self.show()
        return "\n".join(self.lines) + "\n"


def weft(command: str, text: str, *flags: str) -> str:
    done = subprocess.run(
        ["weft", command, "-", *flags], input=text, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise ValueError(f"weft {command}: exit {done.returncode}: {done.stderr[:500]}")
    return done.stdout


def counting_buffers(text: str) -> str:
    text = re.sub(r"(?m)^.*= memref\.alloc\(.*$", r'\g<0>\nvector.print str "+"', text)
    return re.sub(r"(?m)^ *memref\.dealloc .*$", r'\g<0>\nvector.print str "~"', text)


def check(source: str, expected: str, flags: list[str]) -> None:
    text = weft("opt", source, *flags)
    if "tensor" in text:
        raise ValueError("tensors are left")
    output = weft("run", counting_buffers(text), "--interpret")
    if re.sub(r"[+~]\n?", "", output) != expected:
        raise ValueError("the output differs")
    if output.count("+") != output.count("~"):
        raise ValueError("buffers leak")


def module(seeds: range) -> str:
    calls = "".join(f"func.call @program{seed}() : () -> ()\n" for seed in seeds)
    return (
        "".join(Program(seed).text() for seed in seeds)
        + f"func.func @main() {{\n{calls}return\n}}\n"
    )


def find_failure(seeds: range) -> str | None:
    source = module(seeds)
    expected = weft("run", source, "--interpret")
    for flags in PIPELINES:
        try:
            check(source, expected, flags)
        except ValueError as error:
            return f"// seeds from {seeds.start}, {flags}: {error}\n{source}"
    return None


def main() -> int:
    first, count = map(int, sys.argv[1:] or ["0", "100"])
    for start in range(first, first + count, PROGRAMS_PER_MODULE):
        seeds = range(start, start + PROGRAMS_PER_MODULE)
        if failure := find_failure(seeds):
            alone = [f for seed in seeds if (f := find_failure(range(seed, seed + 1)))]
            print(min(alone, key=len, default=failure))
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
