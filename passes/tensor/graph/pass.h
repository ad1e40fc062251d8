// The pass that compiles graphs of tensor ops.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef compile_tensor_graphs_pass;
