// Generated data for weights that a model file does not contain.
#pragma once
#include "ir/core/op.h"

// Replaces each `dense_resource` without data by seeded elements, with one warning for all. Equal
// attributes get equal elements, also in different modules. Returns false after an error.
bool fill_missing_weights(Module *module, uint64_t seed);
