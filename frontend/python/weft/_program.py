"""Programs and compile options as plain data, from which any process can compile again."""

import ctypes
import os
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ._context import Context, Error, Plugins, Text, find_functions, resolve_plugins
from ._library import PRINT_LOCATIONS, Options, lib, list_handles, take_text
from .ir import Builder

Source = str | os.PathLike[str] | Builder  # MLIR text, a file that has it, or built IR
Schedule = str | os.PathLike[str] | None  # its text, or a file that has it


LARGE_FILE_BYTES = 16 << 20


class LargeFile:
    """A model's text, which stays in its open file: a copy would take twice the weights' memory."""

    def __init__(self, path: Path) -> None:
        self.path, self.file = path, path.open("rb")
        weakref.finalize(self, self.file.close)
        self.version = self.get_version()

    def get_version(self) -> tuple[int, int]:
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns

    def map_text(self) -> Text:
        if self.get_version() != self.version:
            raise Error(f"'{self.path}' has been overwritten since it was compiled")
        return np.memmap(self.file, mode="r")

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self.map_text()),)


@dataclass(frozen=True)
class Program:
    text: bytes | LargeFile
    file: str
    plugins: tuple[str, ...]
    # Of built IR, by function. Printed text keeps the locations of ops, but not these names.
    parameter_names: Mapping[str, tuple[str, ...]] | None = None
    schedule: tuple[bytes, str] | None = None  # its text and its file

    def compile_text(self, context: Context, options: Any) -> int:
        """Returns a WeftExecutable for the text alone, which is not parsed if it is cached."""
        if isinstance(self.text, LargeFile):
            return context.compile_descriptor(self.text.file.fileno(), self.file, options)
        return context.compile_text(self.text, self.file, options)

    def parse(self, context: Context) -> int:
        if self.schedule:
            text, file = self.schedule
            context.check(lib.weft_set_schedule(context.handle, os.fsencode(file), text, len(text)))
        module = context.parse(
            self.text.map_text() if isinstance(self.text, LargeFile) else self.text, self.file
        )
        if self.parameter_names is not None:
            lib.weft_use_written_locations(module)
            for function, op in find_functions(module).items():
                for value, name in zip(list_parameters(op), self.parameter_names.get(function, ())):
                    lib.weft_value_set_name(value, name.encode())
        return module


def list_parameters(function: int) -> list[int]:
    return list_handles(lib.weft_block_argument, lib.weft_op_block(function, 0))


def read_file(path: Path) -> bytes | LargeFile:
    return LargeFile(path) if path.stat().st_size >= LARGE_FILE_BYTES else path.read_bytes()


def read_program(source: Source, plugins: Plugins, file: str = "<text>") -> Program:
    paths = resolve_plugins(plugins)
    if isinstance(source, str):
        return Program(source.encode(), file, paths)
    if not isinstance(source, Builder):
        return Program(read_file(Path(source)), os.fspath(source), paths)
    source.verify()
    text = take_text(lib.weft_print(source._module, PRINT_LOCATIONS))
    return Program(text.encode(), file, source._plugins + paths, dict(source._parameter_names))


def add_schedule(program: Program, schedule: Schedule) -> Program:
    if schedule is None:
        return program
    if isinstance(schedule, str):
        return replace(program, schedule=(schedule.encode(), "<schedule>"))
    return replace(program, schedule=(Path(schedule).read_bytes(), os.fspath(schedule)))


@dataclass(frozen=True)
class Settings:
    level: int = 3
    fast_math: bool = False
    checked: bool = True
    cache: bool = True
    debug_info: bool = False
    target: str | None = None
    threads: int | None = None
    callees: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.level not in range(4):
            raise ValueError(f"level must be 0, 1, 2 or 3, not {self.level!r}")
        check_thread_count(self.threads)

    def to_options(self) -> Any:
        """Returns a pointer to a WeftOptions."""
        options = Options(
            level=3 - self.level,
            fast_math=self.fast_math,
            unchecked=not self.checked,
            debug_info=self.debug_info,
            no_cache=not self.cache,
            target=self.target and self.target.encode(),
        )
        return ctypes.byref(options)


def check_thread_count(count: int | None) -> None:
    if count is not None and count not in range(1, 4097):
        raise ValueError(f"the thread count must be None or from 1 to 4096, not {count!r}")


def optimize(context: Context, module: int, pipeline: str | None, settings: Settings) -> None:
    passes = None if pipeline is None else pipeline.encode()
    context.check(lib.weft_optimize(module, passes, settings.to_options()))
