// --lower-custom-ops. The ops are lowered first, while their original types are still visible, and
// bridge to the lowered types with casts. Converting all types then makes those casts identities.
//
//   %y = dual.neg %x : !dual.number<f32>   =>   %y = arith.negf %x : vector<2xf32>
#include "passes/lower/custom.h"
#include "ir/core/verify.h"
#include "ir/dialects/linalg/linalg.h"
#include "passes/lower/complex.h"
#include "passes/rewrite/greedy.h"
#include "passes/rewrite/retype.h"
#include "passes/tensor/linalg.h"

// A type may lower to one that is lowered in turn.
enum { MAX_TYPE_LOWERING_DEPTH = 16 };

static Type *apply_type_lowering(const TypeConverter *self, Type *type) {
  const Dialect *dialect = type_get_dialect(type);
  return dialect && dialect->lower_type ? dialect->lower_type(type) : nullptr;
}

Type *get_lowered_type(Type *type) {
  for (int depth = 0; depth < MAX_TYPE_LOWERING_DEPTH; depth++) {
    Type *lowered = convert_type(&(TypeConverter){apply_type_lowering}, type);
    if (lowered == type) break;
    type = lowered;
  }
  return type;
}

static bool has_type_lowering(Type *type) {
  if (type->element) return has_type_lowering(type->element);
  return !type_is_scalar(type) && get_lowered_type(type) != type;
}

static bool any_has_type_lowering(Values values) {
  FOR_EACH (value, values)
    if (has_type_lowering(value->type)) return true;
  return false;
}

bool has_custom_lowering(Op *root) {
  WALK (op, root) {
    if (op->def->lower || any_has_type_lowering(op->results)) return true;
    FOR_EACH (attr, op->attrs)
      if (attr.value->kind == ATTR_TYPE && has_type_lowering(attr.value->type)) return true;
  }
  return false;
}

static bool apply_op_lowering(Builder *b, Op *op) {
  if (op->def->lower) return op->def->lower(b, op);
  // The name of a linalg op implies a body that its lowered types no longer have.
  if (op_is_structured(op) && any_has_type_lowering(op->operands)) return generalize_named_op(op);
  return lower_complex_op(b, op);
}

static Type *convert_to_lowered(const TypeConverter *self, Type *type) {
  return get_lowered_type(type);
}

// The compiler does not verify after its own passes, but this one runs plugins' code.
bool run_custom_lowerings(Pass *pass, Op *root) {
  if (!has_custom_lowering(root)) return true;
  int num_errors = pass->ctx->num_errors;
  lower_complex_globals(root);
  rewrite_greedily(root, PATTERNS({nullptr, apply_op_lowering}), false);
  return pass->ctx->num_errors == num_errors &&
         convert_all_types(root, &(TypeConverter){convert_to_lowered}) && op_verify(root);
}
