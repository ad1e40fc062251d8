// Which memrefs may share storage. Casts, views, selects, block arguments and call results are
// followed, and a function's parameters alias if any call in the module might make them.
#pragma once
#include "passes/manager/pass.h"

// The alias analysis of one function. Results hold for the values that exist at their first query.
typedef struct Aliases Aliases;

// Assumes that outside callers pass no aliasing memrefs to a public function, unless it is marked
// `weft.overlapping`.
Aliases *aliases_new(Pass *pass, Op *function);
// Marks the function `weft.disjoint` if a result relied on that assumption and the module has
// changed since.
void aliases_free(Aliases **pointer);
#define SCOPED_ALIASES [[gnu::cleanup(aliases_free)]] Aliases

// Null stands for any memory that an unknown op could reach without being given it.
bool may_alias(Aliases *aliases, Value *a, Value *b);
// Whether running `op` may have an effect of one of these kinds on the storage of `memref`.
bool may_affect(Aliases *aliases, Op *op, unsigned kinds, Value *memref);
// Whether the op is nested in a parallel loop, or in a function that may be called from one.
bool may_run_in_parallel(Aliases *aliases, Op *op);
// The memref behind all casts and views of this one.
Value *memref_get_base(Value *memref);
// Whether an allocation, or a view of it, is returned, stored or given to a call, DMA or unknown
// op.
bool memref_escapes(Value *allocation);
// Appends the values that may hold the allocation, itself first, and the ops by which it escapes.
void memref_trace(Value *allocation, ValueVec *holders, OpVec *escapes);
// An `llvm.noalias` parameter overlaps no other. The analysis relies on that in private functions.
bool is_noalias(Value *parameter);
void mark_noalias(Value *parameter);
