// Small queries and builders on relaxed affine form.
#include "passes/codegen/address.h"
#include "passes/irregular/nest.h"

Op *walk_next_likely(Op *op, Op *root) {
  op = walk_next(op, root);
  while (op && op_get_attr(op, UNLIKELY)) op = walk_skip(op, root);
  return op;
}

void collect_inner_loops(Op *op, OpVec *loops) {
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block)
        if (op_is(inner, &affine_for))
          vec_push(loops, inner);
        else if (!op_get_attr(inner, UNLIKELY))
          collect_inner_loops(inner, loops);
}

bool collect_accesses(Op *root, Value *memref, OpVec *accesses) {
  WALK (op, root) {
    AffineAccess access;
    bool is_user = false;
    FOR_EACH (operand, op->operands) is_user |= share_elements(operand, memref);
    if (!is_user || op_is(op, &memref_dim) || op_is(op, &memref_prefetch)) continue;
    if (!affine_get_access(op, &access) || access.memref != memref) return false;
    vec_push(accesses, op);
  }
  return true;
}

static bool is_written_through_views(Op *root, Value *memref) {
  FOR_USES (use, memref) {
    Op *user = use->user;
    if (op_is(user, &memref_collapse_shape)
            ? is_written_through_views(root, op_get_result(user))
            : op_has_effect_on(user, memref, EFFECT_WRITE | EFFECT_FREE) && op_contains(root, user))
      return true;
  }
  return false;
}

bool is_written_in(Op *root, Value *memref) {
  return op_is(memref->op, &memref_collapse_shape)
             ? is_written_in(root, op_get_operand(memref->op, 0))
             : is_written_through_views(root, memref);
}

int64_t get_memref_bytes(Type *memref) {
  return size_mul(type_count_elements(memref), type_get_storage_size(memref->element));
}

bool is_in_bounds(RangeAnalysis *ranges, AffineAccess access, int dim) {
  int64_t size = access.memref->type->shape.items[dim];
  ValueRange range = get_expr_range(ranges, access.index, access.index.map->results.items[dim]);
  return size != DYNAMIC && range_contains((ValueRange){0, size - 1}, range);
}

Value *build_lower_bound(Builder *b, Op *loop) {
  return build_affine_folded(b, &affine_max, affine_for_get_lower(loop));
}

Value *build_upper_bound(Builder *b, Op *loop) {
  return build_affine_folded(b, &affine_min, affine_for_get_upper(loop));
}

Value *clone_slice(Builder *b, Value *value, Op *scope, Map *mapping) {
  if (!map_get(mapping, value) && value->op && value_is_inside(value, scope)) {
    FOR_EACH (operand, value->op->operands) clone_slice(b, operand, scope, mapping);
    build_clone(b, value->op, mapping);
  }
  return remap_value(mapping, value);
}

Op *enter_loops(Builder *b, Ints sizes, ValueVec *inductions) {
  Op *outermost = nullptr;
  FOR_EACH (size, sizes) {
    Op *loop = build_affine_for(b, applied_map_from_constant(b->ctx, 0),
                                applied_map_from_constant(b->ctx, size), 1, NO_VALUES);
    vec_push(inductions, loop_get_induction(loop));
    *b = builder_at_end(op_get_body(loop));
    outermost = outermost ?: loop;
  }
  return outermost;
}
