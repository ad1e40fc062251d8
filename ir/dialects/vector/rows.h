// What the files of the vector dialect share.
#pragma once
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/mixed.h"
#include "ir/dialects/vector/vector.h"

// A `proper` vector has a rank of at least 1.
extern const TypeConstraint proper_vector, proper_mask, mask_of_any_rank;

// Checks that a value, scalar or shaped, has the element type of another.
bool verify_same_element(Op *op, Value *a, Value *b);
// Checks that `value` has the type `expected`; `role` names it in the error.
bool verify_vector_type(Op *op, const char *role, Value *value, Type *expected);
// Checks that the group "indices", or its like, has an index for each dimension of "base".
bool verify_index_count(Op *op, const char *group);
// The `parse` of a directive that prints the attribute dictionary in its own way.
bool parse_all_attrs(Parser *p, ParsedOp *op, const char *const *args);
// The `print` of a directive that only infers types.
void print_no_text(Printer *p, Op *op, const char *const *args);

Folded fold_vector_extract(Op *op), fold_vector_insert(Op *op), fold_vector_shuffle(Op *op),
    fold_vector_rearrangement(Op *op), fold_vector_constants(Op *op), fold_vector_bitcast(Op *op);
Pattern merge_vector_casts, make_vector_position_static, make_mask_constant, prove_in_bounds;
