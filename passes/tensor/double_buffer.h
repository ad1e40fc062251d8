// Time loops on tensors, prepared for bufferization without allocations or copies in each step.
#pragma once
#include "passes/manager/pass.h"

void double_buffer_tensor_loops(Pass *pass, Op *root);
