// The passes that decide where buffers are allocated, and what they share.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef buffer_hoisting_pass, buffer_loop_hoisting_pass, promote_to_stack_pass,
    results_to_out_params_pass, drop_equivalent_results_pass, plan_memory_pass;

// The aliases, escapes and deallocations of an allocation.
typedef struct {
  ValueVec holders; // the values that may hold it or a view of it, itself first
  OpVec escapes;    // the returns, stores, calls and unknown ops that are given it
  OpVec frees;      // the other ops that may free it
} Lifetime;

Lifetime lifetime_compute(Value *allocation);
void lifetime_free(Lifetime *lifetime);
#define SCOPED_LIFETIME [[gnu::cleanup(lifetime_free)]] Lifetime
// Whether each op that may free it is a memref.dealloc that surely does.
bool lifetime_has_only_direct_deallocs(const Lifetime *lifetime);

// Adds the blocks within `root` that may lie on a cycle of branches.
void find_cyclic_blocks(Op *root, Map *blocks);
