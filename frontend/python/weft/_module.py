"""Compiled modules and their functions."""

import ctypes
import itertools
import linecache
import threading

# `signal.getsignal` wraps this one in a conversion that takes longer than a call.
from _signal import SIGINT, default_int_handler, getsignal  # type: ignore[import-not-found]
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._callees import Callees
from ._calls import ThreadState, per_thread
from ._complex import get_complex_signature
from ._context import ArgumentError, Context, Error
from ._data import pack_all, to_packable, unpack_all
from ._library import ASSEMBLY, REMARK, Data, lib, list_handles, take_text
from ._program import Program, Settings, check_thread_count, optimize
from ._tuning import Tuning, tune_function
from ._variants import SpecializedFunction

_default_thread_count = 0


def set_num_threads(count: int | None) -> None:
    """Sets the thread count of modules that have none. None restores OpenMP's setting."""
    global _default_thread_count
    check_thread_count(count)
    _default_thread_count = count or 0


class _Code:
    """A WeftExecutable, with what it was made from and what it refers to."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program, self.settings = program, settings
        self.context = Context(program.plugins)
        self.context_lock = threading.Lock()  # variants compile in the context later
        if settings.callees or program.schedule or program.parameter_names is not None:
            self.callees = Callees(self.context, self.module, settings.callees)
            executable = lib.weft_compile(self.module, settings.to_options())
            self.handle = self.context.own(executable, lib.weft_executable_free)
        else:
            self.handle = program.compile_text(self.context, settings.to_options())

    @cached_property
    def module(self) -> int:
        """The WeftModule, which code from the cache needs only for variants and tuning."""
        return self.program.parse(self.context)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Code, (self.program, self.settings)

    def list_functions(self) -> dict[str, "Function"]:
        handles = list_handles(lib.weft_function_at, self.handle)
        functions = (Function(self, handle) for handle in handles)
        return {function.name: function for function in functions}


def _restore_function(code: _Code, name: str) -> "Function":
    return code.list_functions()[name]


class Function:
    """A compiled function. Any number of threads may call it at once."""

    __module__ = "weft"

    def __init__(self, code: _Code, handle: int) -> None:
        self._code = code
        self._handle = handle
        self._num_results: int = lib.weft_function_num_results(handle)
        self._results = Data * self._num_results
        self._thread_count = code.settings.threads
        self._running_calls = code.callees.running_calls if code.settings.callees else None
        self.name: str = lib.weft_function_name(handle).decode(errors="replace")
        self._complex_signature = get_complex_signature(lib.weft_function_signature(handle))
        names = (lib.weft_function_parameter_name(handle, index) for index in itertools.count())
        self.parameter_names = tuple(name.decode() for name in iter(names.__next__, None))

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        """Arrays are passed without a copy. Returns None, the one result, or a tuple of results."""
        if keywords:
            arguments = self._bind_keywords(arguments, keywords)
        packed = None if self._complex_signature else pack_all(arguments)
        if packed is None:
            arguments = self._view_arrays(arguments)
            packed = pack_all(arguments)
        count, state = self._num_results, per_thread.state
        results = self._results() if count else None
        state.options.num_threads = self._thread_count or _default_thread_count
        state.is_cancelled.value = False
        # Only Python's own handler is known to end the call with an exception.
        if state.thread is threading.main_thread() and getsignal(SIGINT) is default_int_handler:
            lib.weft_cancel_on_interrupt(state.cancellation_address)
        call = lib.weft_call_with if self._running_calls is None else self._call_with_callees
        options, error = state.options_address, state.error_address
        if not call(self._handle, options, len(arguments), packed, count, results, error):
            raise _take_exception(state)
        if results is None:
            return None
        values = unpack_all(results)
        if self._complex_signature:
            values = self._complex_signature.convert_results(values)
        return values[0] if count == 1 else tuple(values)

    def specialize(self, scalars: Iterable[str | int] | None = None) -> SpecializedFunction:
        """Returns a function that compiles and keeps a variant for the shapes and strides of a call.

        `scalars` names the parameters whose values are compiled in too, by default the sizes.
        """
        return SpecializedFunction(self, [scalars] if isinstance(scalars, str) else scalars)

    def tune(
        self,
        *arguments: object,
        seconds: float = 60,
        seed: int = 0,
        report: Callable[[Tuning], object] | None = None,
    ) -> Tuning:
        """Searches for a faster schedule by calling the function, and restores the arguments.

        `report` is told of the progress. Ctrl-C ends the search, with the best schedule so far.
        """
        return tune_function(self, arguments, seconds, seed, report)

    def _call_with_callees(self, *arguments: object) -> bool:
        state, running_calls = per_thread.state, self._code.callees.running_calls
        running_calls.append(state)
        try:
            return lib.weft_call_with(*arguments) and not state.callee_exception
        finally:
            running_calls.remove(state)

    def _bind_keywords(
        self, arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> tuple[object, ...]:
        remaining = self.parameter_names[len(arguments) :]
        for name in keywords:
            if name not in remaining:
                problem = (
                    "got two values for" if name in self.parameter_names else "has no parameter"
                )
                raise ArgumentError(f"@{self.name} {problem} %{name}")
        for name in remaining:
            if name not in keywords:
                raise ArgumentError(f"@{self.name} got no argument for %{name}")
        return arguments + tuple(keywords[name] for name in remaining)

    def _view_arrays(self, arguments: Sequence[object]) -> tuple[object, ...]:
        views = tuple(
            to_packable(argument, position, lib.weft_function_may_write(self._handle, position))
            for position, argument in enumerate(arguments)
        )
        return (
            self._complex_signature.convert_arguments(views) if self._complex_signature else views
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_function, (self._code, self.name)

    def __repr__(self) -> str:
        return f"<weft.Function @{self.name}>"


def _take_exception(state: ThreadState) -> BaseException:
    was_cancelled, state.is_cancelled.value = state.is_cancelled.value, False
    exception, state.callee_exception = state.callee_exception, None
    if exception or was_cancelled:
        return exception or KeyboardInterrupt()
    error = state.error
    message = error.message.decode(errors="replace")
    if error.argument >= 0:
        return ArgumentError(message)
    file = (error.file or b"<unknown>").decode(errors="replace")
    source_line = linecache.getline(file, error.line) if file.endswith(".py") else ""
    return Error(f"{file}:{error.line}:{error.column}: error: {message}\n{source_line}".rstrip())


@dataclass(frozen=True)
class Remark:
    """What the optimizer did at a location, or why it did not."""

    __module__ = "weft"
    file: str
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: remark: {self.message}"


class Module:
    """Its attributes are the public functions. `module["a.b"]` reaches one of any name.

    A pickle holds the source and the options, and is compiled again where it is loaded.
    """

    __module__ = "weft"
    __slots__ = ("__code", "__dict__", "__weakref__")

    def __init__(self, code: _Code) -> None:
        self.__code = code
        vars(self).update(code.list_functions())

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"no public function @{name}; there are {list(vars(self))}")

    def __getitem__(self, name: str) -> Function:
        function: Function = vars(self)[name]
        return function

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self.__code,)

    def __parse_again(self) -> tuple[Context, int]:
        context = Context(self.__code.program.plugins)
        return context, self.__code.program.parse(context)

    def __compile_to_assembly(self, context: Context, module: int) -> str:
        options, size = self.__code.settings.to_options(), ctypes.c_size_t()
        address = lib.weft_compile_file(module, options, ASSEMBLY, ctypes.byref(size))
        context.check(address)
        return take_text(address)

    def get_optimized_ir(self) -> str:
        """Returns the MLIR after the passes of the module's level."""
        context, module = self.__parse_again()
        optimize(context, module, None, self.__code.settings)
        return take_text(lib.weft_print(module, 0))

    def get_schedule(self) -> str:
        """Returns the complete schedule of the module's loops, as `compile` takes it."""
        context, module = self.__parse_again()
        address = lib.weft_get_schedule(module, self.__code.settings.to_options())
        context.check(address)
        return take_text(address)

    def get_assembly(self) -> str:
        """Returns the assembly that `weft build` makes with the module's options."""
        return self.__compile_to_assembly(*self.__parse_again())

    def get_remarks(self) -> list[Remark]:
        """Compiles again, to collect what the optimizer did and declined to do."""
        context, module = self.__parse_again()
        lib.weft_want_remarks(context.handle, True)
        self.__compile_to_assembly(context, module)
        return [
            Remark(
                (each.location.file or b"<unknown>").decode(errors="replace"),
                each.location.line,
                each.location.column,
                each.message.decode(errors="replace"),
            )
            for each in context.list_diagnostics()
            if each.severity == REMARK
        ]
