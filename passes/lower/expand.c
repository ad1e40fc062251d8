// --expand-strided-metadata, --arith-expand and --memref-expand: parts of the compiler's own
// lowering, under the names that MLIR's pipelines use.
//
//   %q = arith.ceildivui %a, %b   =>   %d = arith.divui %a, %b
//                                      %q = arith.addi %d, (%a - %d * %b != 0)
//
// Always legal: each expansion gives the bits of the op that it replaces.
#include "passes/lower/expand.h"
#include "passes/lower/lower.h"

static Pattern *find_lowering(const OpDef *def) {
  const PatternRow *const tables[] = {integer_patterns, float_patterns, view_patterns};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const PatternRow *row = tables[i]; row->rewrite; row++)
      if (row->root == def) return row->rewrite;
  return nullptr;
}

// The lowerings build constants, which a tensor of dynamic shape cannot be.
static bool apply_lowering(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  Pattern *lowering = find_lowering(op->def);
  return lowering && (type->kind != TYPE_TENSOR || type_has_static_shape(type)) && lowering(b, op);
}

static bool expand_ops(Pass *pass, Op *root) {
  SCOPED VEC(PatternRow) patterns = {};
  for (const OpDef *const *def = pass->def->data; *def; def++)
    vec_push(&patterns, (PatternRow){*def, apply_lowering});
  vec_push(&patterns, (PatternRow){});
  rewrite_greedily(root, patterns.items, false);
  return true;
}

const PassDef expand_strided_metadata_pass = {
    "expand-strided-metadata", "Turns views into memref.reinterpret_cast, with computed fields.",
    .run = expand_ops,
    .data = OP_DEFS(&memref_subview, &memref_expand_shape, &memref_collapse_shape)};

const PassDef arith_expand_pass = {
    "arith-expand", "Expands rounding divisions and float extrema into simpler arith ops.",
    .run = expand_ops,
    .data = OP_DEFS(&arith_ceildivsi, &arith_ceildivui, &arith_floordivsi, &arith_maximumf,
                    &arith_minimumf, &arith_maxnumf, &arith_minnumf)};

const PassDef memref_expand_pass = {"memref-expand",
                                    "Turns a ranked memref.reshape into memref.reinterpret_cast.",
                                    .run = expand_ops, .data = OP_DEFS(&memref_reshape)};
