// The numbered inputs on which a function is compared.
#pragma once
#include "frontend/compare/compare.h"

typedef struct {
  Data values; // never passed to a call, which would change them
  Overlap overlap;
} Input;

enum { DEFAULT_INPUT_COUNT = 10 };

// Returns false after an error that names an argument.
bool make_input(Op *function, const CompareOptions *options, int number, Arena *arena,
                Input *input);
// Whether outside callers may pass it memrefs that overlap.
bool permits_overlap(Op *function);
// Copies the input into fresh memory that is laid out as this function's parameters say. Any
// further parameters get zeros in the shapes of `extra`. Returns false if a value does not fit its
// parameter.
bool copy_input_to_arguments(Op *function, const Input *input, Data extra, Arena *arena,
                             Data *arguments);
