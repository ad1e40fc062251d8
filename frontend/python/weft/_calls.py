"""What surrounds a call: its thread's options and cancellation flag, and the output stream."""

import codecs
import ctypes
import sys
import threading
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_ssize_t, c_void_p

from ._library import CallError, CallOptions

libc = ctypes.CDLL(None)
_Writer = ctypes.CFUNCTYPE(c_ssize_t, c_void_p, c_void_p, c_size_t)
_LINE_BUFFERED = 1


class _CookieFunctions(ctypes.Structure):
    _fields_ = (("read", c_void_p), ("write", _Writer), ("seek", c_void_p), ("close", c_void_p))


_decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")


def _write_output(_cookie: int, address: int, size: int) -> int:
    if sys.stdout:
        sys.stdout.write(_decoder.decode(ctypes.string_at(address, size)))
    return size


libc.fopencookie.restype = c_void_p
libc.fopencookie.argtypes = (c_void_p, c_char_p, _CookieFunctions)
libc.setvbuf.argtypes = (c_void_p, c_void_p, c_int, c_size_t)
_writer = _Writer(_write_output)
_output: int = libc.fopencookie(None, b"w", _CookieFunctions(write=_writer))
libc.setvbuf(_output, None, _LINE_BUFFERED, 0)


class ThreadState:
    """The structs that all calls of one thread reuse."""

    def __init__(self) -> None:
        self.thread = threading.current_thread()
        self.is_cancelled = c_bool()  # a WeftCancellation
        self.cancellation_address = ctypes.addressof(self.is_cancelled)
        self.options = CallOptions(0, _output, self.cancellation_address)
        self.options_address = ctypes.addressof(self.options)
        self.error = CallError()
        self.error_address = ctypes.addressof(self.error)
        self.callee_exception: BaseException | None = None
        if self.thread is threading.main_thread():
            _interruptible_states.append(self)

    def cancel(self, exception: BaseException) -> None:
        """Stops the running call, which then raises the first exception given."""
        self.callee_exception = self.callee_exception or exception
        self.is_cancelled.value = True


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.state = ThreadState()


# The handler of SIGINT points into these, so they outlive their thread.
_interruptible_states: list[ThreadState] = []
per_thread = _PerThread()
