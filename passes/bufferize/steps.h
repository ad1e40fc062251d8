// Single steps of bufferization and deallocation, as passes of their own.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef empty_to_alloc_tensor_pass, ownership_deallocation_pass,
    bufferization_to_memref_pass;
