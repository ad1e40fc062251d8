// Mod/ref sets: the memrefs that some ops read and write, without regard to the elements.
#pragma once
#include "passes/analysis/alias.h"

typedef struct {
  Value *memref;     // null for any memory
  int reads, writes; // a free counts as a write
} ModRef;

// A zeroed ModRefSet is empty and ready.
typedef struct {
  VEC(ModRef) list;
  Map positions;
  int num_accesses;
  int num_outside; // effects that print or stop the program
} ModRefSet;

void mod_ref_free(ModRefSet *mod_ref);
#define SCOPED_MOD_REF [[gnu::cleanup(mod_ref_free)]] ModRefSet

// Of an op and all it contains.
ModRefSet mod_ref_compute(Op *op);
void mod_ref_add(ModRefSet *mod_ref, Op *op);
void mod_ref_remove(ModRefSet *mod_ref, Op *op);
ModRef mod_ref_find(const ModRefSet *mod_ref, Value *memref);
// Whether one may write what the other reads or writes.
bool mod_ref_conflicts(Aliases *aliases, const ModRefSet *a, const ModRefSet *b);
// Whether it may read what it writes.
bool mod_ref_may_read_own_write(Aliases *aliases, const ModRefSet *mod_ref);

// Whether the memref is an allocation that only loads, stores and deallocations use.
bool is_load_store_only_buffer(Value *memref);
// Erases such a buffer and its stores if nothing loads from it. Returns whether it did.
bool erase_if_write_only(Value *memref);
