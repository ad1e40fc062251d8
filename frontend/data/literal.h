// Values as people type them.
#pragma once
#include "backend/runtime/datum.h"

// `3`, `-0x1F`, `1.5e-3`, `nan`, `true`. Returns false unless all the text is a value of the type.
bool parse_scalar_literal(const char *text, Type *type, Scalar *value);
// `[[1, 2], [3, 4]]`, as a tensor in the arena. Returns null, or else what is wrong.
const char *parse_array_literal(const char *text, Type *element, Arena *arena, Datum *datum);
// `4x5`, or `4x` for one dimension. Returns false if the text is anything else.
bool parse_shape_literal(const char *text, IntVec *sizes);
