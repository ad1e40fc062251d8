#include "frontend/parse/legacy.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/linalg/family.h"
#include <string.h>

typedef struct {
  const char *name;
  const OpDef *def;
  int transposed_count; // of a matmul: its operands up to the one that is transposed, if any is
} LegacyOp;

static const LegacyOp legacy_ops[] = {
    {"arith.maxf", &arith_maximumf},
    {"arith.minf", &arith_minimumf},
    {"bufferization.to_memref", &bufferization_to_buffer},
    {"linalg.matmul_transpose_a", &linalg_matmul, 1},
    {"linalg.matmul_transpose_b", &linalg_matmul, 2},
    {"linalg.batch_matmul_transpose_a", &linalg_batch_matmul, 1},
    {"linalg.batch_matmul_transpose_b", &linalg_batch_matmul, 2},
    {"tensor.pack", &linalg_pack},
    {"tensor.unpack", &linalg_unpack},
};

static const LegacyOp *find_row(const char *name, size_t size) {
  for (int i = 0; i < COUNT_OF(legacy_ops); i++)
    if (strlen(legacy_ops[i].name) == size && !memcmp(legacy_ops[i].name, name, size))
      return &legacy_ops[i];
  return nullptr;
}

const OpDef *find_legacy_op(Context *ctx, Location loc, const char *name) {
  const LegacyOp *row = find_row(name, strlen(name));
  if (!row) return nullptr;
  warn_once_at(ctx, loc, "'%s' is an older spelling of '%s'", name, row->def->name);
  return row->def;
}

// Swaps the last two indices of an operand in the default maps.
static void transpose_operand(Op *op, int operand) {
  Context *ctx = op_get_context(op);
  SCOPED AttrVec maps = {};
  SCOPED AffineExprVec indices = {};
  vec_append(&maps, get_default_indexing_maps(ctx, op->def)->elements);
  AffineMap *map = maps.items[operand]->map;
  vec_append(&indices, SLICE(map->results, 0, map->results.count - 2));
  vec_append(&indices, EXPRS(LAST(map->results), map->results.items[map->results.count - 2]));
  maps.items[operand] = attr_get_map(affine_map_get(ctx, map->num_dims, 0, indices.span));
  op_set_attr(op, "indexing_maps", attr_get_array(ctx, maps.span));
}

static bool infer_output_shape(Op *op) {
  Context *ctx = op_get_context(op);
  Type *type = op_get_result(op)->type;
  if (!type_has_static_shape(type))
    return op_report_error(op, "needs 'output_shape', since its result has a dynamic size");
  warn_once_at(ctx, op->loc, "'%s' without 'output_shape' is an older spelling", op->def->name);
  op_set_attr(op, "static_output_shape", attr_get_list(ctx, 64, type->shape));
  return true;
}

bool upgrade_legacy_op(Op *op, const char *name, size_t name_size) {
  if ((op->def == &tensor_expand_shape || op->def == &memref_expand_shape) &&
      op->results.count == 1 && type_is_shaped(op_get_result(op)->type) &&
      !op_get_attr(op, "static_output_shape"))
    return infer_output_shape(op);
  const LegacyOp *row = op_is_structured(op) ? find_row(name, name_size) : nullptr;
  if (row) transpose_operand(op, row->transposed_count - 1);
  return true;
}
