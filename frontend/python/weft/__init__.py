"""Compile MLIR and call it on arrays.

module = weft.compile(text)
module.matmul(a, b, c)
"""

import ctypes
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from . import ir
from ._context import ArgumentError, Context, Error, Plugins
from ._library import SAME, TROUBLE, lib, take_text
from ._module import Function, Module, Remark, _Code, set_num_threads
from ._program import Schedule, Settings, Source, add_schedule, optimize, read_program
from ._tuning import Tuning

__all__ = [
    "ArgumentError",
    "Diff",
    "Error",
    "Function",
    "Module",
    "Remark",
    "Tuning",
    "compile",
    "diff",
    "ir",
    "opt",
    "set_num_threads",
]
__version__: str = lib.weft_version().decode()


def compile(
    source: Source,
    *,
    level: int = 3,
    fast_math: bool = False,
    checked: bool = True,
    cache: bool = True,
    debug_info: bool = False,
    target: str | None = None,
    threads: int | None = None,
    schedule: Schedule = None,
    callees: Mapping[str, Callable[..., Any]] | None = None,
    plugins: Plugins = (),
) -> Module:
    """Optimizes and compiles MLIR text, the file at a `Path`, or an `ir.Builder`'s module.

    `callees` gives the bodies of declared functions, by name. Raises Error if compiling fails.
    """
    settings = Settings(
        level, fast_math, checked, cache, debug_info, target, threads, dict(callees or {})
    )
    return Module(_Code(add_schedule(read_program(source, plugins), schedule), settings))


def opt(
    source: Source,
    pipeline: str | None = None,
    *,
    level: int = 3,
    fast_math: bool = False,
    target: str | None = None,
    schedule: Schedule = None,
    plugins: Plugins = (),
) -> str:
    """Returns the text after a pipeline such as "canonicalize,cse", or else after the level's."""
    program = add_schedule(read_program(source, plugins), schedule)
    context = Context(program.plugins)
    module = program.parse(context)
    optimize(context, module, pipeline, Settings(level, fast_math, target=target))
    return take_text(lib.weft_print(module, 0))


@dataclass(frozen=True)
class Diff:
    """What `diff` found. It is true if the programs agree."""

    same: bool
    report: str

    def __bool__(self) -> bool:
        return self.same


def diff(
    before: Source,
    after: Source | None = None,
    *,
    pipeline: str | None = None,
    plugins: Plugins = (),
) -> Diff:
    """Runs two programs on the same seeded inputs. Raises Error if they cannot be compared.

    The second is `after`, or else `before` put through -O3; a `pipeline` replaces -O3.
    """
    first_program = read_program(before, plugins, "<before>")
    second_program = read_program(before if after is None else after, (), "<after>")
    context = Context(first_program.plugins + second_program.plugins)
    first, second = first_program.parse(context), second_program.parse(context)
    if after is None or pipeline is not None:
        optimize(context, second, pipeline, Settings())
    address = ctypes.c_void_p()
    verdict = lib.weft_compare(first, second, ctypes.byref(address))
    report = take_text(address.value)
    if verdict == TROUBLE:
        raise Error((report + context.take_diagnostics()).rstrip())
    return Diff(verdict == SAME, report)
