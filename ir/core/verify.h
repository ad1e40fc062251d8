// The verifier.
#pragma once
#include "ir/core/op.h"

// Checks an op and all it contains. Returns false, with errors in the context, if it is invalid.
bool op_verify(Op *root);
