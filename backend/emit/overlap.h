// The run-time test of whether memrefs overlap.
#pragma once
#include "backend/emit/emitter.h"

void emit_overlap(Emitter *e, Op *op);
// In memory.c: the address of the element whose indices are all 0.
Rvalue *get_first_element(Emitter *e, Value *memref);
