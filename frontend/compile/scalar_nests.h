// Whether GCC's own loop optimizations are worth their time on optimized code.
#pragma once
#include "ir/ir.h"

// Whether the module is small, and a call spends its time in loops that the optimizer left scalar.
bool has_scalar_nest(Module *module);
