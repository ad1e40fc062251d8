// The folds and patterns that the rows of arith name. None changes a defined result, NaN payloads
// aside, unless the op's fastmath flags allow it.
#pragma once
#include "ir/dialects/arith/arith.h"

Folded arith_fold_binary(Op *op);
Folded arith_fold_negf(Op *op);
Pattern arith_simplify_binary, arith_simplify_extended, arith_simplify_cmpi, arith_simplify_cmpf,
    arith_simplify_select, arith_simplify_cast;

// Whether every element of the value is this number, wrapped or rounded to its type.
bool value_is_number(Value *value, double number);
// The operand of a `def` op that defines the value, or null.
static inline Value *get_defining_operand(Value *value, const OpDef *def, int index) {
  return op_is(value->op, def) ? op_get_operand(value->op, index) : nullptr;
}
// A constant with `scalar` in every element; null if the type's shape is not static.
Value *build_splat(Builder *b, Type *type, Scalar scalar);
// What `value` inverts all bits of, or null.
Value *find_inverse(Value *value);
Value *build_not(Builder *b, Value *value);
// The predicate that holds just when this one does not.
CmpiPredicate cmpi_negate(CmpiPredicate predicate);
// Replaces the op and returns true, unless `value` is null.
bool replace_with(Op *op, Value *value);
