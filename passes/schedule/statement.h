// Temporaries, and the statements that a schedule derives from those of the program.
#pragma once
#include "passes/analysis/scop.h"

typedef enum {
  TEMPORARY_SCALAR,   // of the program, with a subscript for each loop that it is private to
  TEMPORARY_EXPANDED, // an array, likewise
  TEMPORARY_ARRAY,    // no larger than the program's own, or a copy that a schedule makes
  TEMPORARY_PACKED,   // an operand of a microkernel
} TemporaryKind;

// A memref that exists only in the model. It is allocated as far inside as its values allow, and
// just for the elements in use there.
typedef struct {
  Value value;
  TemporaryKind kind;
  // If it is packed: this subscript has `padded_size` values, even where fewer are in use.
  int padded_subscript;
  int64_t padded_size;
  const Statement *source; // which computed the operand itself
} Temporary;

Value *temporary_new(Scop *scop, Type *element, TemporaryKind kind);
static inline bool is_temporary(Value *memref) { return !memref->op && !memref->block; }
static inline Temporary *as_temporary(Value *memref) { return (Temporary *)memref; }
static inline bool is_packed(Value *memref) {
  return is_temporary(memref) && as_temporary(memref)->kind == TEMPORARY_PACKED;
}

// An exact read of `index`, which this consumes.
Access access_new(Scop *scop, Value *memref, isl_multi_aff *index);
// Consumes `index`.
void access_redirect(Scop *scop, Access *access, Value *memref, isl_multi_aff *index);
// The access of one of the statement's own ops, if it is exact; else null.
const Access *find_exact_access(const Statement *statement, Op *op);
// The store of a statement `a[x] = ... a[x] ...`; null for any other.
const Access *get_accumulator(const Statement *statement);

// These return statements in the loops of `base`, which belong to no scop's list.
Statement *statement_clone(Scop *scop, const Statement *base);
// The op of each exact read among `accesses` is not computed but loaded.
Statement *statement_with_accesses(Scop *scop, const Statement *base, const Access *accesses,
                                   int count);
Statement *statement_with_accumulator(Scop *scop, const Statement *base, Access accumulator);
// Stores `value`, which `base` computes.
Statement *statement_new_store(Scop *scop, const Statement *base, Value *value, Access to);
Statement *statement_new_copy(Scop *scop, const Statement *base, Access from, Access to);
