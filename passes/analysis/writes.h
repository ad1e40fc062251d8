// Which of its memref parameters a function only reads.
#pragma once
#include "ir/ir.h"

// Follows views and calls. Any use that is no plain read counts as a write, except that
// `if_returned` is the answer for the function's own returns.
bool parameter_may_be_written(Value *parameter, bool if_returned);
