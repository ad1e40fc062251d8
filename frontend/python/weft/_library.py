"""The parts of weft.h that the package uses. ctypes releases the GIL around each call."""

import ctypes
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_void_p

from _weft_native import load_library

MAX_RANK = 16
INTEGER, REAL, FIRST_ARRAY_KIND = 0, 1, 2
SAME, DIFFERENT, TROUBLE = 0, 1, 2
REMARK = 2
ASSEMBLY = 2
PRINT_LOCATIONS = 2
INFER_RESULTS = -1
DYNAMIC = -(2**63)


class Options(ctypes.Structure):
    _fields_ = (
        ("level", c_int),
        ("fast_math", c_bool),
        ("unchecked", c_bool),
        ("debug_info", c_bool),
        ("no_cache", c_bool),
        ("raw_pointers", c_bool),
        ("target", c_char_p),
    )


class Data(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("rank", c_int),
        ("sizes", c_int64 * MAX_RANK),
        ("data", c_void_p),
        ("read_only", c_bool),
        ("has_strides", c_bool),
        ("byte_strides", c_int64 * MAX_RANK),
        ("integer", c_int64),
        ("real", c_double),
        ("allocation", c_void_p),
        ("is_unsigned", c_bool),
    )


class CallError(ctypes.Structure):
    _fields_ = (
        ("file", c_char_p),
        ("line", c_int),
        ("column", c_int),
        ("argument", c_int),
        ("message", ctypes.c_char * 256),
    )


class CallOptions(ctypes.Structure):
    _fields_ = (("num_threads", c_int), ("output", c_void_p), ("cancellation", c_void_p))


class TuneProgress(ctypes.Structure):
    _fields_ = (
        ("elapsed_seconds", c_double),
        ("candidate_count", c_int),
        ("default_seconds", c_double),
        ("best_seconds", c_double),
        ("schedule", c_char_p),
    )


TuneReport = ctypes.CFUNCTYPE(None, c_void_p, ctypes.POINTER(TuneProgress))


class TuneOptions(ctypes.Structure):
    _fields_ = (
        ("seconds", c_double),
        ("seed", ctypes.c_uint64),
        ("cancellation", c_void_p),
        ("report", TuneReport),
        ("data", c_void_p),
    )


class Location(ctypes.Structure):
    _fields_ = (("file", c_char_p), ("line", c_int), ("column", c_int))


class Diagnostic(ctypes.Structure):
    _fields_ = (("severity", c_int), ("location", Location), ("message", c_char_p))


class OpState(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("num_operands", c_int),
        ("operands", c_char_p),
        ("num_results", c_int),
        ("results", c_char_p),
        ("attributes", c_char_p),
        ("num_regions", c_int),
        ("num_successors", c_int),
        ("successors", c_char_p),
    )


lib = load_library()

for name, result, *parameters in (
    ("version", c_char_p),
    ("free", None, c_void_p),
    ("context_new", c_void_p),
    ("context_free", None, c_void_p),
    ("want_remarks", None, c_void_p, c_bool),
    ("load_plugin", c_bool, c_void_p, c_char_p),
    ("diagnostic", c_bool, c_void_p, c_int, c_void_p),
    ("take_diagnostics", c_void_p, c_void_p, c_bool),
    ("add_source", None, c_void_p, c_char_p, c_char_p, c_size_t),
    ("parse", c_void_p, c_void_p, c_char_p, c_char_p, c_size_t),
    ("module_new", c_void_p, c_void_p),
    ("module_free", None, c_void_p),
    ("module_verify", c_bool, c_void_p),
    ("module_op", c_void_p, c_void_p),
    ("use_written_locations", None, c_void_p),
    ("print", c_void_p, c_void_p, c_uint),
    ("optimize", c_bool, c_void_p, c_char_p, c_void_p),
    ("set_schedule", c_bool, c_void_p, c_char_p, c_char_p, c_size_t),
    ("get_schedule", c_void_p, c_void_p, c_void_p),
    ("compare", c_int, c_void_p, c_void_p, c_void_p),
    ("add_callee", None, c_void_p, c_char_p, c_void_p),
    ("compile", c_void_p, c_void_p, c_void_p),
    ("compile_file", c_void_p, c_void_p, c_void_p, c_int, c_void_p),
    ("tune", c_void_p, c_void_p, c_char_p, c_void_p, c_void_p, c_int, c_char_p),
    ("executable_free", None, c_void_p),
    ("variants_new", c_void_p, c_void_p, c_char_p, c_void_p),
    ("variants_set_constant", c_bool, c_void_p, c_int, c_bool),
    ("variants_get", c_void_p, c_void_p, c_int, c_char_p),
    ("variants_free", None, c_void_p),
    ("function_at", c_void_p, c_void_p, c_int),
    ("function_name", c_char_p, c_void_p),
    ("function_num_results", c_int, c_void_p),
    ("function_signature", c_void_p, c_void_p),
    ("function_parameter_name", c_char_p, c_void_p, c_int),
    ("compile_descriptor", c_void_p, c_void_p, c_char_p, c_int, c_void_p),
    ("compile_text", c_void_p, c_void_p, c_char_p, c_char_p, c_size_t, c_void_p),
    ("function_may_write", c_bool, c_void_p, c_int),
    ("call_with", c_bool, c_void_p, c_void_p, c_int, c_char_p, c_int, c_void_p, c_void_p),
    ("cancel_on_interrupt", None, c_void_p),
    ("release", None, c_void_p),
    ("type", c_void_p, c_void_p, c_char_p),
    ("type_text", c_char_p, c_void_p),
    ("type_element", c_void_p, c_void_p),
    ("type_rank", c_int, c_void_p),
    ("type_size", c_int64, c_void_p, c_int),
    ("type_input", c_void_p, c_void_p, c_int),
    ("type_result", c_void_p, c_void_p, c_int),
    ("attr", c_void_p, c_void_p, c_char_p),
    ("integer_attr", c_void_p, c_void_p, c_int64),
    ("real_attr", c_void_p, c_void_p, c_double),
    ("attr_string", c_char_p, c_void_p),
    ("attr_type", c_void_p, c_void_p),
    ("op_next", c_void_p, c_void_p),
    ("op_name", c_char_p, c_void_p),
    ("op_result", c_void_p, c_void_p, c_int),
    ("op_attr", c_void_p, c_void_p, c_char_p),
    ("op_set_attr", None, c_void_p, c_char_p, c_void_p),
    ("op_block", c_void_p, c_void_p, c_int),
    ("block_first", c_void_p, c_void_p),
    ("block_argument", c_void_p, c_void_p, c_int),
    ("value_type", c_void_p, c_void_p),
    ("value_name", c_char_p, c_void_p),
    ("value_set_name", None, c_void_p, c_char_p),
    ("builder_new", c_void_p, c_void_p),
    ("builder_finish", c_bool, c_void_p),
    ("builder_locate", None, c_void_p, Location),
    ("builder_in", None, c_void_p, c_void_p),
    ("build", c_void_p, c_void_p, c_void_p),
    ("build_constant", c_void_p, c_void_p, c_void_p),
    ("build_dim", c_void_p, c_void_p, c_void_p, c_int),
    ("add_block", c_void_p, c_void_p, c_int, c_int, c_char_p),
):
    function = getattr(lib, f"weft_{name}")
    function.restype, function.argtypes = result, parameters


def list_handles(get_item: Callable[[int, int], int | None], owner: int) -> list[int]:
    """Calls `get_item(owner, index)` with rising indices until it returns NULL."""
    handles: list[int] = []
    while handle := get_item(owner, len(handles)):
        handles.append(handle)
    return handles


def take_text(address: int | None) -> str:
    """Returns a `char *` as a string, and frees it."""
    text = ctypes.string_at(address).decode(errors="replace") if address else ""
    lib.weft_free(address)
    return text
