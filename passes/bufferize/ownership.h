// Which memrefs of a module may be buffers that deallocation is responsible for.
#pragma once
#include "passes/bufferize/carried.h"
#include "passes/manager/pass.h"

typedef struct {
  Pass *pass;
  Arena arena;
  Map nodes; // Value -> Node, and function -> a Node for each result
} Ownership;

// `buffers` is the set of the allocations and call results to free, or null for all. Leaves out
// those that the program frees itself, or stores where they cannot be followed.
void ownership_analyze(Ownership *ownership, Op *root, const Map *buffers);
void ownership_free(Ownership *ownership);

// Whether it is an allocation or a call's result, and its block must free it or pass it on.
bool is_owned(Ownership *ownership, Value *memref);
// Whether it may be, or be a view of, such a buffer of its own function.
bool may_be_owned(Ownership *ownership, Value *memref);
// Whether the callers of a function own this result.
bool returns_owned(Ownership *ownership, Op *function, int result);
// Adds to a set the memref, and the ones that the ops in `block` may have made it from.
void collect_sources(Ownership *ownership, Value *memref, Block *block, Map *sources);

// A buffer that is to be freed if an i1 holds.
typedef struct {
  Value *memref, *condition;
} Owned;

// Makes `retained` the buffer's owner if it shares its storage. `owns` says whether it is one
// already; the result says whether it is one now.
Value *build_ownership_transfer(Builder *b, Owned *owned, Value *retained, Value *owns);
void build_free(Builder *b, Owned owned);
// A new buffer with the same contents; null if no allocation can be cast to `type`.
Value *build_memref_clone(Builder *b, Value *memref, Type *type);
Value *build_bool(Builder *b, bool value);
// Whether an i1 is this constant.
bool is_known(Value *condition, bool value);

// Frees each of the buffers (see ownership_analyze) after its last use. False after an error.
bool insert_deallocations(Pass *pass, Op *root, const Map *buffers);
// Rewrites bufferization.dealloc and bufferization.clone into memref ops. False after an error.
bool lower_deallocations(Op *root);
