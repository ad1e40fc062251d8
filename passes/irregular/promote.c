// Register promotion: an element whose address is the same in every iteration of a loop is loaded
// before the loop and, if the loop writes it, stored after it.
//
//   affine.for %k {                         %init = affine.load %y[%i]
//     %s = affine.load %y[%i]         =>    %r = affine.for %k iter_args(%s = %init) {
//     affine.store %s + ..., %y[%i]           affine.yield %s + ...
//   }                                       }; affine.store %r, %y[%i]
//
// Legal if no other access in the loop may overlap it, and the accesses are known to run.
#include "passes/codegen/address.h"
#include "passes/codegen/reduction.h"
#include "passes/irregular/nest.h"

static bool has_invariant_address(Op *op, Op *loop) {
  AffineAddress address = affine_get_address(op, 0);
  FOR_EACH (operand, address.index.operands)
    if (value_is_inside(operand, loop)) return false;
  return !value_is_inside(address.memref, loop) && !op_get_attr(op, LANE_STEP) &&
         get_access_address(op);
}

static bool is_access_in_bounds(Op *op) {
  SCOPED_RANGES ranges = {};
  AffineAccess access;
  affine_get_access(op, &access);
  for (int dim = 0; dim < type_get_rank(access.memref->type); dim++)
    if (!is_in_bounds(&ranges, access, dim)) return false;
  if (access.value->type == access.memref->type->element) return true;
  ValueRange columns = get_expr_range(&ranges, access.index, LAST(access.index.map->results));
  return columns.max + vector_count_lanes(access.value) <= LAST(access.memref->type->shape);
}

// Appends the accesses that have the address of `first`. Returns false if another may overlap it.
static bool collect_same_accesses(Op *loop, Op *first, OpVec *same) {
  Address *address = get_access_address(first);
  SCOPED OpVec accesses = {};
  if (!collect_accesses(loop, address->memref, &accesses)) return false;
  FOR_EACH (op, accesses) {
    Address *other = get_access_address(op);
    if (other == address && op->block == op_get_body(loop))
      vec_push(same, op);
    else if (!other || addresses_may_overlap(address, other))
      return false;
  }
  return true;
}

// Returns the new loop.
static Op *promote_element(Op *loop, Ops accesses) {
  AffineAccess first, access;
  affine_get_access(accesses.items[0], &first);
  first.index = applied_map_new(loop->module, first.index.map, first.index.operands);
  Builder b = builder_before(loop);
  b.loc = accesses.items[0]->loc;
  loop =
      loop_add_iter_arg(loop, build_affine_load(&b, first.value->type, first.memref, first.index));
  Value *current = LAST(loop_get_iter_args(loop));
  FOR_EACH (op, accesses) {
    affine_get_access(op, &access);
    if (access.is_store) current = access.value;
    op_replace(op, access.is_store ? NO_VALUES : VALUES(current));
  }
  op_set_operand(op_get_body(loop)->last, loop->results.count - 1, current);
  b = builder_after(loop);
  build_affine_store(&b, LAST(loop->results), first.memref, first.index);
  return loop;
}

// Wraps `loop` in a test that it runs at least once.
static void guard_loop(Op *loop) {
  Builder b = builder_before(loop);
  Value *lower = build_lower_bound(&b, loop);
  Value *runs = build_cmpi(&b, CMPI_SLT, lower, build_upper_bound(&b, loop));
  Op *guard = build_scf_if(&b, runs, values_get_types(loop->results), loop->results.count);
  FOR_EACH (result, loop->results) value_replace_uses(result, guard->results.items[result_index]);
  op_move_before(loop, op_get_body(guard)->last);
  op_set_operands(op_get_body(guard)->last, loop->results);
  if (loop->results.count) op_set_operands(op_get_block(guard, 1)->last, loop_get_inits(loop));
}

// An assertion before `op` in its block may be what keeps it in bounds.
static bool follows_assertion(Op *op) {
  for (op = op->prev; op; op = op->prev)
    if (op_get_effect_kinds(op) & EFFECT_OUTSIDE) return true;
  return false;
}

static bool promote_in_loop(Nest *nest, Op *loop) {
  SCOPED OpVec candidates = {};
  FOR_OPS (op, op_get_body(loop))
    if (affine_get_access(op, &(AffineAccess){})) vec_push(&candidates, op);
  bool runs = affine_for_get_trip_count(loop) > 0;
  int promoted_count = 0;
  FOR_EACH (op, candidates) {
    if (op->erased || !has_invariant_address(op, loop)) continue;
    bool is_written = is_written_in(loop, affine_get_address(op, 0).memref);
    bool is_safe = is_access_in_bounds(op);
    SCOPED OpVec same = {};
    if ((!is_safe && follows_assertion(op)) ||
        (is_written && (promoted_count >= nest->target->vector_registers - 2 ||
                        !collect_same_accesses(loop, op, &same))))
      continue;
    bool is_stored = false;
    FOR_EACH (access, same) is_stored |= !access->results.count;
    if (!runs && (is_stored || !is_safe)) {
      guard_loop(loop);
      runs = true;
    }
    if (is_stored)
      loop = promote_element(loop, same.span);
    else
      op_move_before(op, loop);
    promoted_count += is_stored;
  }
  return promoted_count;
}

bool promote_to_registers(Nest *nest) {
  SCOPED OpVec loops = {};
  WALK_LIKELY (op, nest->root)
    if (op_is(op, &affine_for)) vec_push(&loops, op);
  bool changed = false;
  while (loops.count) changed |= promote_in_loop(nest, vec_pop(&loops));
  return changed;
}
