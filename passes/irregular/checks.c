// Bounds checks as assertions of their own, so that accesses can be moved, redirected and widened
// while faults still name the original index. An assertion that is linear in a loop is tested for
// the first and last iteration only:
//
//   affine.for %k = %lo to %hi {          scf.if (%lo < %hi && !(%lo <u %n && %hi - 1 <u %n)) {
//     weft.assert %k <u %n          =>      a copy of the loop, which faults
//     ...                                 }
//   }                                     affine.for %k = %lo to %hi { ... }
#include "ir/core/captures.h"
#include "passes/irregular/nest.h"
#include "passes/lower/lower.h"

// Below these, `trip count * stride` cannot wrap. A loop that exceeds them leaves any buffer.
constexpr int64_t MAX_HOISTED_STRIDE = 1 << 12;
constexpr int64_t MAX_HOISTED_EXTENT = INT64_C(1) << 50;

void materialize_checks(Nest *nest) { insert_marked_checks(nest->root); }

static bool is_pure_slice(Value *value, Op *loop, int depth) {
  if (!value->op || !value_is_inside(value, loop))
    return value == loop_get_induction(loop) || !value_is_inside(value, loop);
  if (!op_has(value->op, TRAIT_PURE) || value->op->regions.count || depth > 8) return false;
  FOR_EACH (operand, value->op->operands)
    if (!is_pure_slice(operand, loop, depth + 1)) return false;
  return true;
}

// Whether `condition` holds in all iterations if it does in the first and the last.
static bool is_convex(const Uniformity *uniformity, Value *condition) {
  Op *op = condition->op;
  if (!get_lane_stride(uniformity, condition)) return true;
  if (op_is(op, &arith_andi))
    return is_convex(uniformity, op_get_operand(op, 0)) &&
           is_convex(uniformity, op_get_operand(op, 1));
  if (!op_is(op, &arith_cmpi) || op_get_int(op, "predicate") != CMPI_ULT) return false;
  int64_t stride = get_lane_stride(uniformity, op_get_operand(op, 0));
  return op_get_operand(op, 0)->type->kind == TYPE_INDEX && stride > -MAX_HOISTED_STRIDE &&
         stride < MAX_HOISTED_STRIDE && !get_lane_stride(uniformity, op_get_operand(op, 1));
}

static Value *build_all_hold(Builder *b, Op *loop, Ops assertions, Value *iteration) {
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(loop), iteration);
  Value *holds = build_constant(b, attr_get_bool(b->ctx, true));
  FOR_EACH (assertion, assertions)
    holds = OP(andi, holds, clone_slice(b, op_get_operand(assertion, 0), loop, &mapping));
  return holds;
}

// The copy of a loop with no other assertions needs nothing but these.
static void build_faulting_loop(Builder *b, Op *loop, Ops assertions, bool has_other_assertions) {
  if (has_other_assertions) {
    build_clone(b, loop, nullptr);
    return;
  }
  Op *copy =
      build_affine_for(b, affine_for_get_lower(loop), affine_for_get_upper(loop), 1, NO_VALUES);
  Builder inside = builder_at_end(op_get_body(copy));
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(loop), loop_get_induction(copy));
  FOR_EACH (assertion, assertions) {
    FOR_EACH (operand, assertion->operands) clone_slice(&inside, operand, loop, &mapping);
    build_clone(&inside, assertion, &mapping);
  }
}

static void build_hoisted_test(Op *loop, Ops assertions, bool has_other_assertions) {
  Builder *b = (Builder[]){builder_before(loop)};
  Value *lower = build_lower_bound(b, loop), *upper = build_upper_bound(b, loop);
  Value *holds = build_all_hold(b, loop, assertions, lower);
  holds = OP(andi, holds, build_all_hold(b, loop, assertions, OP(subi, upper, build_index(b, 1))));
  SCOPED_RANGES ranges = {};
  bool is_invariant = true;
  FOR_EACH (assertion, assertions)
    is_invariant &= !value_is_inside(op_get_operand(assertion, 0), loop);
  if (!is_invariant &&
      !range_contains((ValueRange){-MAX_HOISTED_EXTENT / 2, MAX_HOISTED_EXTENT / 2},
                      get_value_range(&ranges, loop_get_induction(loop))))
    holds = OP(andi, holds, CMPI(ULE, OP(subi, upper, lower), build_index(b, MAX_HOISTED_EXTENT)));
  Value *fails = OP(andi, CMPI(SLT, lower, upper), OP(xori, holds, build_int_like(b, holds, -1)));
  Op *guard = build_scf_if(b, fails, NO_TYPES, false);
  op_set_attr(guard, UNLIKELY, attr_get_unit(b->ctx));
  *b = builder_at_end(op_get_body(guard));
  build_faulting_loop(b, loop, assertions, has_other_assertions);
}

// For a loop that runs, and a condition that is the same in all its iterations.
static void move_to_first_iteration(Op *assertion, Op *loop) {
  Builder b = builder_before(loop);
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(loop), build_lower_bound(&b, loop));
  FOR_EACH (operand, assertion->operands) clone_slice(&b, operand, loop, &mapping);
  build_clone(&b, assertion, &mapping);
  op_erase(assertion);
}

static void hoist_from_loop(Nest *nest, Op *loop) {
  SCOPED_UNIFORMITY uniformity = uniformity_compute(loop, NO_VALUES);
  SCOPED OpVec assertions = {}, hoisted = {};
  bool has_others = false;
  collect_preorder(loop, &weft_assert, &assertions);
  FOR_EACH (op, assertions) {
    bool can_hoist =
        op->block == op_get_body(loop) && is_convex(&uniformity, op_get_operand(op, 0));
    FOR_EACH (operand, op->operands) can_hoist = can_hoist && is_pure_slice(operand, loop, 0);
    if (can_hoist && affine_for_get_trip_count(loop) > 0 &&
        !value_is_inside(op_get_operand(op, 0), loop))
      move_to_first_iteration(op, loop);
    else if (can_hoist)
      vec_push(&hoisted, op);
    has_others |= !can_hoist;
  }
  if (!hoisted.count || affine_for_get_step(loop) != 1 ||
      (has_others && op_count_tree(loop) > nest->parameters->max_versioned_ops))
    return;
  build_hoisted_test(loop, hoisted.span, has_others);
  FOR_EACH (assertion, hoisted) op_erase(assertion);
  record_action(nest, "bounds checks hoisted");
}

// Moves `op`, and first the pure ops that it needs, to just after its last operand or `barrier`.
static void schedule_early(Op *op, Op *barrier) {
  Op *anchor = barrier;
  FOR_EACH (operand, op->operands) {
    Op *source = operand->op;
    if (!source || source->block != op->block || (barrier && !op_is_before(barrier, source)))
      continue;
    if (op_has(source, TRAIT_PURE) && !source->regions.count &&
        (!anchor || op_is_before(anchor, source)))
      schedule_early(source, barrier);
    if (!anchor || op_is_before(anchor, source)) anchor = source;
  }
  Op *next = anchor ? anchor->next : op->block->first;
  if (next != op) op_move_before(op, next);
}

// Erases assertions of the conditions in `asserted`. The others move in front of the loads that
// they do not need, so that the vectorizer can merge both the tests and the loads.
static void schedule_assertions(Block *block, ValueVec *asserted) {
  int outer_count = asserted->count;
  Op *barrier = nullptr;
  FOR_OPS (op, block) {
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (inner, region) schedule_assertions(inner, asserted);
    if (!op_is(op, &weft_assert)) {
      if (!op_has(op, TRAIT_PURE) && !op_is(op, &affine_load)) barrier = op;
    } else if (CONTAINS(*asserted, op_get_operand(op, 0))) {
      op_erase(op);
    } else {
      vec_push(asserted, op_get_operand(op, 0));
      schedule_early(op, barrier);
      barrier = op;
    }
  }
  asserted->count = outer_count;
}

void hoist_assertions(Nest *nest, Op *root) {
  SCOPED ValueVec asserted = {};
  SCOPED OpVec loops = {};
  schedule_assertions(op_get_body(root), &asserted);
  collect_postorder(root, &affine_for, &loops);
  FOR_EACH (loop, loops)
    if (loop != root) hoist_from_loop(nest, loop);
}
