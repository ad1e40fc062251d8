// What MLIR's runner libraries provide, with the same output, for the interpreter and for compiled
// code alike. Output goes to a stream, which open_memstream can capture.
#pragma once
#include "backend/runtime/datum.h"
#include <stdio.h>

// The number of the function that a declaration of this name and type stands for, or -1. A tensor
// does for a memref. With a null type, the name alone decides.
int runtime_find(const char *name, Type *type);

// Calls a function, from any thread. Each scalar argument is one word, a Scalar; each memref is
// two, its rank and the address of its descriptor; printString's is the text's address. Returns the
// result as a Scalar, if there is one.
Scalar runtime_call(FILE *output, int function, const int64_t *words);

// Whether it looks at the elements of its memrefs.
bool runtime_reads_elements(int function);
// Whether it reads a clock, so that no two runs agree.
bool runtime_is_clock(int function);

// The function that vector.print uses for a scalar: printF32, printF64, printF16, printBF16,
// printI64 (of the sign-extended value) or printU64 (zero-extended; for i1, index and unsigned).
// Around these it calls printOpen, printComma, printClose, printNewline and printString.
const char *runtime_get_printer(Type *scalar);
// Prints a scalar as vector.print does.
void runtime_print_scalar(FILE *output, Type *type, Scalar value);
