"""The search for a faster schedule."""

import ctypes
import signal
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._data import pack_all
from ._library import TuneOptions, TuneReport, lib, take_text

if TYPE_CHECKING:
    from ._module import Function


@dataclass(frozen=True)
class Tuning:
    """The best schedule of a search, for `weft.compile`, with the seconds of one call."""

    __module__ = "weft"
    schedule: str
    default_seconds: float
    best_seconds: float
    candidate_count: int


def tune_function(
    function: "Function",
    arguments: Sequence[object],
    seconds: float,
    seed: int,
    report: Callable[[Tuning], object] | None,
) -> Tuning:
    code, arrays = function._code, function._view_arrays(arguments)
    packed = pack_all(arrays)
    states: list[Tuning] = []
    exceptions: list[Exception] = []
    is_cancelled = ctypes.c_bool()

    def cancel(*_: object) -> None:
        is_cancelled.value = True

    def receive_progress(_: int, pointer: Any) -> None:
        now = pointer.contents
        text = now.schedule.decode()
        states[:] = [Tuning(text, now.default_seconds, now.best_seconds, now.candidate_count)]
        try:
            if report and not exceptions:
                report(states[0])
        except Exception as exception:  # noqa: BLE001 (it cannot pass through C)
            exceptions.append(exception)
            cancel()

    options = TuneOptions(
        seconds, seed, ctypes.addressof(is_cancelled), TuneReport(receive_progress)
    )
    # Python runs the handler at the next report.
    is_main = threading.current_thread() is threading.main_thread()
    previous_handler = signal.signal(signal.SIGINT, cancel) if is_main else None
    try:
        with code.context_lock:
            address = lib.weft_tune(
                code.module,
                function.name.encode(),
                code.settings.to_options(),
                ctypes.byref(options),
                len(arrays),
                packed,
            )
            code.context.check(address)
    finally:
        if previous_handler is not None:
            signal.signal(signal.SIGINT, previous_handler)
    take_text(address)
    if exceptions:
        raise exceptions[0]
    return states[0]
