#include "passes/autoschedule/flatten.h"
#include "passes/codegen/address.h"
#include "passes/codegen/normalize.h"

static bool is_plain_access(const Use *use) {
  AffineAccess access;
  return affine_get_access(use->user, &access) && access.memref == use_value(use) &&
         access.value->type == access.memref->type->element &&
         !op_get_attr(use->user, "weft.checked");
}

// Such as the copy of a nest that runs if its bounds test fails.
static bool is_scheduled(Op *op) {
  while (op && !op_get_attr(op, "weft.scheduled")) op = op_get_parent(op);
  return op != nullptr;
}

static bool can_flatten(Value *memref, int64_t length) {
  Type *type = memref->type;
  if (!can_join_rows(type) || LAST(type->shape) != length) return false;
  FOR_USES (use, memref)
    if (affine_count_addresses(use->user) && !is_plain_access(use) && !is_scheduled(use->user))
      return false;
  return true;
}

// Whether the loop's counter advances only the subscript `from_end` before the last, by `step`.
static bool advances_subscript(AffineAccess access, Op *loop, int from_end, int64_t step) {
  SCOPED IntVec steps = {};
  if (!compute_index_steps(access.index, loop_get_induction(loop), &steps) ||
      steps.count <= from_end)
    return false;
  FOR_EACH (own, steps)
    if (own != (own_index == steps.count - 1 - from_end ? step : 0)) return false;
  return true;
}

// Whether `op` is an access that the two loops move over consecutive elements. Appends its memref
// if those lie in separate rows.
static bool walks_rows(Op *op, Op *outer, int64_t length, ValueVec *memrefs) {
  Op *inner = op_get_body(outer)->first;
  AffineAccess access;
  if (!affine_get_access(op, &access) || access.value == loop_get_induction(outer) ||
      access.value == loop_get_induction(inner) || !advances_subscript(access, inner, 0, 1))
    return false;
  if (advances_subscript(access, outer, 0, length)) return true;
  if (!advances_subscript(access, outer, 1, 1)) return false;
  if (CONTAINS(*memrefs, access.memref)) return true;
  vec_push(memrefs, access.memref);
  return can_flatten(access.memref, length);
}

static bool is_only_accessed(Value *memref) {
  FOR_USES (use, memref)
    if (!is_plain_access(use) && !op_is(use->user, &memref_dealloc)) return false;
  return true;
}

static Value *allocate_flat(Builder *b, Op *allocation) {
  Type *type = op_get_result(allocation)->type, *flat = collapse_row_type(type);
  SCOPED ValueVec sizes = {};
  vec_append(&sizes, allocation->operands);
  if (LAST(flat->shape) == DYNAMIC)
    LAST(sizes) = build_binary(b, &arith_muli, LAST(sizes), build_index(b, LAST(type->shape)));
  return build_alloc(b, &memref_alloc, flat, sizes.span);
}

// A buffer of the function's own is allocated flat; any other gets a view.
static void flatten_memref(Value *memref) {
  Builder b = memref->op ? builder_after(memref->op) : builder_at_start(memref->block);
  bool is_own =
      op_is(memref->op, &memref_alloc) && !memref->type->layout && is_only_accessed(memref);
  Value *flat = is_own ? allocate_flat(&b, memref->op) : build_joined_rows(&b, memref);
  FOR_USES (use, memref) {
    AffineAccess access;
    if (affine_get_access(use->user, &access) && is_plain_access(use))
      affine_access_set(use->user, flat,
                        collapse_row_index(use->user->module, access.index, memref->type));
    else if (is_own)
      op_set_operand(use->user, 0, flat);
  }
}

// The length of the row that an affine.for's only op runs along, or 0.
static int64_t find_short_row(Op *outer) {
  Op *inner = op_get_body(outer)->first;
  if (!op_is(inner, &affine_for) || inner->next->next || inner->operands.count ||
      outer->results.count || affine_for_get_step(outer) != 1 || affine_for_get_step(inner) != 1 ||
      affine_for_get_lower(inner).map != affine_map_get_constant(op_get_context(outer), 0))
    return 0;
  int64_t length = affine_for_get_trip_count(inner);
  return length > 1 && length <= MAX_SHORT_ROW ? length : 0;
}

// Adds the memrefs whose rows the loop and the one in it walk together; false if they do more.
static bool collect_rows(Op *outer, ValueVec *memrefs) {
  int64_t length = find_short_row(outer);
  SCOPED ValueVec own = {};
  if (!length || !loop_get_induction(outer)->first_use) return false;
  FOR_EACH (loop, OPS(outer, op_get_body(outer)->first))
    FOR_USES (use, loop_get_induction(loop))
      if (!walks_rows(use->user, outer, length, &own)) return false;
  FOR_EACH (memref, own)
    if (!CONTAINS(*memrefs, memref)) vec_push(memrefs, memref);
  return true;
}

void flatten_short_rows(Op *function) {
  SCOPED OpVec pairs = {};
  SCOPED ValueVec memrefs = {};
  WALK (op, function)
    if (can_scale_bounds(op) && collect_rows(op, &memrefs)) vec_push(&pairs, op);
  FOR_EACH (memref, memrefs) flatten_memref(memref);
  FOR_EACH (outer, pairs) {
    int64_t length = find_short_row(outer);
    Builder b = builder_before(outer);
    affine_for_set_bounds(op_get_body(outer)->first,
                          scale_bound(affine_for_get_lower(outer), length),
                          scale_bound(affine_for_get_upper(outer), length), 1);
    loop_inline(outer, build_index(&b, 0));
  }
}
