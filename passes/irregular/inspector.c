// Run-time proof of independence for a loop over the segments of a compressed format.
//
//   affine.for %i { affine.for %k = %start[%i] to %start[%i + 1] { ... %out[%k] = ... } }
//
// Iterations touch disjoint elements of %out if their segments ascend, which an inspector loop
// tests in a fraction of the loop's time.
#include "passes/irregular/nest.h"
#include "passes/lower/lower.h"

// Whether `value` can be computed for any iteration before the loop runs.
static bool is_inspectable(Value *value, Op *loop, int depth) {
  if (value == loop_get_induction(loop) || !value_is_inside(value, loop)) return true;
  Op *op = value->op;
  if (!op || op->block != op_get_body(loop) || op->regions.count || depth > 6) return false;
  if (op_is(op, &affine_load)) {
    for (Op *earlier = op->prev; earlier; earlier = earlier->prev)
      if (op_get_effect_kinds(earlier) & EFFECT_OUTSIDE) return false;
    if (is_written_in(loop, op_get_operand(op, 0))) return false;
  } else if (!op_has(op, TRAIT_PURE)) {
    return false;
  }
  FOR_EACH (operand, op->operands)
    if (!is_inspectable(operand, loop, depth + 1)) return false;
  return true;
}

bool match_segments(Op *loop, Value *memref, Op **segment) {
  SCOPED OpVec accesses = {};
  if (!type_get_rank(memref->type) || !collect_accesses(loop, memref, &accesses)) return false;
  FOR_EACH (op, accesses) {
    AppliedMap index = affine_get_address(op, 0).index;
    AffineExpr *leading = index.map->results.items[0];
    if (leading->left || leading->kind == EXPR_CONSTANT) return false;
    Value *position = applied_map_get_operand(index, leading);
    Op *inner = position->op || position->index ? nullptr : block_get_parent(position->block);
    if (!op_is(inner, &affine_for) || inner == loop || !op_contains(loop, inner)) return false;
    if (!*segment) *segment = inner;
    if (!applied_map_equal(affine_for_get_lower(inner), affine_for_get_lower(*segment)) ||
        !applied_map_equal(affine_for_get_upper(inner), affine_for_get_upper(*segment)))
      return false;
    FOR_EACH (operand, SLICE(inner->operands, 0, inner->operands.count - inner->results.count))
      if (!is_inspectable(operand, loop, 0)) return false;
  }
  return *segment;
}

static Value *build_bound(Builder *b, const OpDef *extremum, AppliedMap bound, Op *loop,
                          Map *mapping) {
  SCOPED ValueVec operands = {};
  FOR_EACH (operand, bound.operands) vec_push(&operands, clone_slice(b, operand, loop, mapping));
  return build_affine_folded(b, extremum, (AppliedMap){bound.map, operands.span});
}

Value *build_segment_inspector(Op *loop, Op *segment) {
  Builder *b = (Builder[]){builder_before(loop)};
  Value *ascends = build_constant(b, attr_get_bool(b->ctx, true));
  Op *inspector =
      build_affine_for(b, affine_for_get_lower(loop), affine_for_get_upper(loop),
                       affine_for_get_step(loop), VALUES(ascends, build_index(b, INT64_MIN)));
  *b = builder_at_end(op_get_body(inspector));
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(loop), loop_get_induction(inspector));
  Value *first = build_bound(b, &affine_max, affine_for_get_lower(segment), loop, &mapping);
  Value *end = build_bound(b, &affine_min, affine_for_get_upper(segment), loop, &mapping);
  Values carried = loop_get_iter_args(inspector);
  ascends = OP(andi, CMPI(SLE, carried.items[1], first), CMPI(SLE, first, end));
  op_set_operands(b->before, VALUES(OP(andi, carried.items[0], ascends), end));
  return op_get_result(inspector);
}
