"""Contexts, with their diagnostics as exceptions."""

import ctypes
import linecache
import os
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import Diagnostic, lib, take_text

Text = bytes | npt.NDArray[np.uint8]
Plugins = Iterable[str | os.PathLike[str]]


class Error(Exception):
    """The program is invalid or has faulted. The message says where."""

    __module__ = "weft"


class ArgumentError(Error, TypeError, ValueError):
    """An argument does not fit its parameter. The message names it."""

    __module__ = "weft"


def resolve_plugins(plugins: Plugins) -> tuple[str, ...]:
    """Returns absolute paths, which stay valid after a change of directory and in other processes."""
    paths = [plugins] if isinstance(plugins, str) else plugins
    return tuple(os.path.abspath(path) for path in paths)


class Context:
    """A WeftContext, freed with all that was made in it once nothing refers to it."""

    def __init__(self, plugins: Iterable[str]) -> None:
        self.handle: int = lib.weft_context_new()
        self._owned: list[tuple[Any, int]] = [(lib.weft_context_free, self.handle)]
        self._files_with_text: set[bytes | None] = {None}
        # At exit another thread may still be in a call.
        finalizer: Any = weakref.finalize(self, _free_all, self._owned)
        finalizer.atexit = False
        for path in plugins:
            self.check(lib.weft_load_plugin(self.handle, os.fsencode(path)))

    def list_diagnostics(self) -> Iterator[Diagnostic]:
        index = 0
        while lib.weft_diagnostic(self.handle, index, ctypes.byref(diagnostic := Diagnostic())):
            yield diagnostic
            index += 1

    def take_diagnostics(self) -> str:
        """Also shows the Python source lines that built ops are located at."""
        for file in {each.location.file for each in self.list_diagnostics()}:
            if file not in self._files_with_text:
                self._files_with_text.add(file)
                text = "".join(linecache.getlines(os.fsdecode(file))).encode(errors="replace")
                lib.weft_add_source(self.handle, file, text, len(text))
        return take_text(lib.weft_take_diagnostics(self.handle, False)).rstrip()

    def check(self, succeeded: object) -> None:
        if not succeeded:
            raise Error(self.take_diagnostics())

    def own(self, handle: int, free: Any) -> int:
        self.check(handle)
        self._owned.append((free, handle))
        return handle

    def _pass_text(self, text: Text, file: str) -> tuple[int, bytes, ctypes.c_char_p, int]:
        self._files_with_text.add(os.fsencode(file))
        address = np.frombuffer(text, np.uint8).ctypes.data_as(ctypes.c_char_p)
        return self.handle, os.fsencode(file), address, len(text)

    def parse(self, text: Text, file: str) -> int:
        return self.own(lib.weft_parse(*self._pass_text(text, file)), lib.weft_module_free)

    def compile_text(self, text: Text, file: str, options: Any) -> int:
        executable = lib.weft_compile_text(*self._pass_text(text, file), options)
        return self.own(executable, lib.weft_executable_free)

    def compile_descriptor(self, descriptor: int, file: str, options: Any) -> int:
        self._files_with_text.add(os.fsencode(file))
        executable = lib.weft_compile_descriptor(
            self.handle, os.fsencode(file), descriptor, options
        )
        return self.own(executable, lib.weft_executable_free)


def _free_all(owned: list[tuple[Any, int]]) -> None:
    for free, handle in reversed(owned):
        free(handle)


def find_functions(module: int) -> dict[str, int]:
    """Returns the `func.func` ops at the top of a WeftModule, by name."""
    functions = {}
    op = lib.weft_block_first(lib.weft_op_block(lib.weft_module_op(module), 0))
    while op:
        if lib.weft_op_name(op) == b"func.func":
            name = lib.weft_attr_string(lib.weft_op_attr(op, b"sym_name"))
            functions[name.decode(errors="replace")] = op
        op = lib.weft_op_next(op)
    return functions
