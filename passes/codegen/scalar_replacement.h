// Keeping values in registers. Unless stated otherwise, different memrefs must not alias.
#pragma once
#include "ir/dialects/dialects.h"
#include "passes/analysis/alias.h"

// Store-to-load forwarding, redundant load elimination and dead store elimination, within each
// block in `root`.
void forward_accesses(Op *root);
// The same for memrefs that may alias. Also forwards into and past nested regions, and reports each
// erased access to `pass`.
void forward_accesses_across_regions(Pass *pass, Aliases *aliases, Op *function);
// In each innermost affine.for within `root`: carries a stored value to its load in the next
// iteration.
void apply_predictive_commoning(Op *root);
// Puts an affine.for without results under the condition that it runs. Returns its first counter
// value.
Value *guard_against_zero_trips(Op *loop);
// Moves the pure ops and loads that are the same in each iteration in front of an affine.for. Its
// iterations must be independent.
void hoist_from_parallel_loop(Op *loop);

// A scalar slot is a rank-0 memref.alloca, which compiled code keeps in a register.
Value *build_scalar_slot(Builder *b, Type *element);
Value *build_scalar_slot_load(Builder *b, Value *slot);
void build_scalar_slot_store(Builder *b, Value *value, Value *slot);
