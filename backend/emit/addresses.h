// The addresses of elements, and the buffers that need none. GCC's time is proportional to the
// statements that it is given, so these do what its first passes otherwise would.
#pragma once
#include "backend/emit/emitter.h"

Rvalue *emit_element_address(Emitter *e, Value *memref, Values indices);
// The same for a load or store that is in bounds. Those of one basic block whose indices differ by
// constants share one pointer.
Rvalue *get_shared_address(Emitter *e, Value *memref, Values indices);
// The variable that replaces a rank-0 alloca which is only loaded and stored; else null.
const Variable *get_promoted_variable(Emitter *e, Value *memref);
