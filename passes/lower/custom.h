// Ops and types that bring their own lowering, which precedes interpreting and optimizing.
#pragma once
#include "passes/manager/pass.h"

// Whether `root` contains such an op, or a value or signature with such a type.
bool has_custom_lowering(Op *root);
// The type that lower-custom-ops gives to the values of `type`.
Type *get_lowered_type(Type *type);
bool run_custom_lowerings(Pass *pass, Op *root);
