// NumPy's .npy files, versions 1 to 3, in either element order and byte order.
#pragma once
#include "backend/runtime/datum.h"

// Reads the bytes of a file into a row-major value in the arena, whose type is a tensor of the
// file's shape and element: i1 to i64, f16, f32, f64, or bf16 for `V2`. Returns null, or else what
// is wrong with the file.
const char *npy_decode(Context *ctx, const char *bytes, size_t size, Arena *arena, Datum *datum);
// Appends the bytes of a file. NumPy has no bf16, so that is widened to f32.
void npy_encode(const Datum *datum, Text *bytes);
