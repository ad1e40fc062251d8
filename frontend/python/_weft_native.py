"""Finds Weft's compiled files. It stands outside the package so that the `weft` command of a wheel
starts without importing NumPy."""

import ctypes
import os
import signal
import sys

_PACKAGE_DIRECTORY = os.path.join(os.path.dirname(__file__), "weft")
# The Debian package of each library that libweft links.
_DEBIAN_PACKAGES = {
    "libgomp": "libgomp1",
    "libisl": "libisl23",
    "libtree-sitter": "libtree-sitter0",
    "libxxhash": "libxxhash0",
}


def load_library() -> ctypes.CDLL:
    """Raises an ImportError that names the Debian package of a missing system library."""
    try:
        # Global, so that plugins find the API in it.
        return ctypes.CDLL(os.path.join(_PACKAGE_DIRECTORY, "libweft.so"), ctypes.RTLD_GLOBAL)
    except OSError as error:
        package = _DEBIAN_PACKAGES.get(os.path.basename(str(error).partition(".so")[0]))
        advice = f"; install the Debian package {package}" if package else ""
        raise ImportError(f"cannot load Weft: {error}{advice}") from None


def run_command() -> None:
    """Replaces this process by the `weft` program."""
    try:
        load_library()
    except ImportError as error:
        sys.exit(f"error: {error}")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(_PACKAGE_DIRECTORY, "bin", "weft"), sys.argv)
