// The vectorizer's values and straight-line code.
#include "ir/core/captures.h"
#include "ir/dialects/weft/weft.h"
#include "passes/codegen/reduction.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/codegen/widener.h"
#include <string.h>

static Uniformity compute_uniformity(Op *loop, Widening how) {
  SCOPED ValueVec slots = {};
  FOR_EACH (reduction, how.reductions) vec_push(&slots, reduction.slot);
  return uniformity_compute(loop, slots.span);
}

static bool are_scalars(Values values) {
  FOR_EACH (value, values)
    if (!type_is_scalar(value->type)) return false;
  return true;
}

static bool block_fits_lanes(const Uniformity *uniformity, Block *block, int lanes);

// A private buffer holds vectors, so only whole vectors of it can be accessed.
static bool op_fits_lanes(const Uniformity *uniformity, Op *op, int lanes) {
  if (op_is_allocation(op))
    return are_uniform(uniformity, op->operands) &&
           type_is_scalar(op_get_result(op)->type->element);
  if (!are_scalars(op->results)) return false;
  ControlKind kind = get_control_kind(uniformity, op);
  if ((kind == CONTROL_DIVERGENT || op_is(op, &weft_assert)) && lanes > MAX_MASKED_LANES)
    return false;
  if (kind == CONTROL_UNIFORM || kind == CONTROL_DIVERGENT) {
    FOR_EACH (region, op->regions)
      if (region->first && !block_fits_lanes(uniformity, region->first, lanes)) return false;
    return true;
  }
  AffineAccess access;
  if (affine_get_access(op, &access))
    return type_is_scalar(access.value->type) && (!get_lane_stride(uniformity, access.memref) ||
                                                  are_uniform(uniformity, access.index.operands));
  SCOPED ValueVec captures = {};
  collect_captures(op, &captures);
  FOR_EACH (value, captures)
    if (value->type->kind == TYPE_MEMREF && get_lane_stride(uniformity, value))
      return op_is(op, &memref_dealloc);
  return true;
}

static bool block_fits_lanes(const Uniformity *uniformity, Block *block, int lanes) {
  FOR_OPS (op, block)
    if (!op_fits_lanes(uniformity, op, lanes)) return false;
  return are_scalars(block->args);
}

bool loop_fits_lanes(Op *loop, Widening how) {
  SCOPED_UNIFORMITY uniformity = compute_uniformity(loop, how);
  return block_fits_lanes(&uniformity, op_get_body(loop), how.lanes);
}

Type *get_widened_type(const Widener *w, Type *scalar) {
  if (w->band) return type_get_vector(w->band->shape, scalar);
  return w->how.lanes > 1 ? type_get_vector(INTS(w->how.lanes), scalar) : scalar;
}

bool is_varying(const Widener *w, Value *value) {
  return get_lane_stride(w->uniformity, value) == VARYING;
}

// Adds `stride * i` to the lanes of `vector` whose index in `dim` is i.
static Value *add_lane_offsets(Builder *b, Value *vector, int dim, int64_t stride) {
  if (!stride) return vector;
  Type *type = vector->type;
  SCOPED IntVec offsets = {}, shape = {};
  for (uint64_t lane = 0; offsets.count < type->shape.items[dim]; lane++)
    vec_push(&offsets, scalar_wrap(type->element, lane * (uint64_t)stride));
  while (shape.count < type_get_rank(type) - dim) vec_push(&shape, shape.count ? 1 : offsets.count);
  Value *ramp =
      build_constant(b, attr_get_dense(type_get_vector(shape.span, type->element), offsets.span));
  return build_binary(b, &arith_addi, vector,
                      ramp->type == type ? ramp : build_broadcast(b, ramp, type));
}

Value *build_lanes(const Widener *w, Builder *b, Value *value) {
  Value *own = remap_value(w->copies.items, value);
  if (w->how.lanes == 1 || is_varying(w, value)) return own;
  Value *lanes = build_broadcast(b, own, get_widened_type(w, value->type));
  for (int dim = 0; dim < type_get_rank(lanes->type); dim++) {
    const Uniformity *along = w->band ? &w->band->dims[dim].uniformity : w->uniformity;
    lanes = add_lane_offsets(b, lanes, dim, get_lane_stride(along, value));
  }
  return lanes;
}

// `first + lane * stride`
static Value *build_strided_lane(Builder *b, Value *first, Value *lane, int64_t stride) {
  if (first->type->kind != TYPE_INDEX) {
    Value *offset = build_binary(b, &arith_muli, lane, build_index(b, stride));
    return build_binary(b, &arith_addi, first, build_integer_cast(b, offset, first->type, true));
  }
  AffineExpr *sum = expr_add(expr_get_dim(b->ctx, 0),
                             expr_apply_constant(EXPR_MUL, expr_get_dim(b->ctx, 1), stride));
  Module *module = b->block->module;
  return build_affine_folded(
      b, &affine_apply,
      applied_map_chain(module, applied_map_from_values(module, VALUES(first, lane)), EXPRS(sum)));
}

static bool is_extension(Op *op) {
  return op_is(op, &arith_extsi) || op_is(op, &arith_extui) ||
         ((op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui)) &&
          op_get_result(op)->type->kind == TYPE_INDEX);
}

// Whether a scalar load at `w->op` gives the same as a lane of the vector that `op` loads.
static bool can_reload_lane(const Widener *w, Op *op) {
  AffineAccess access;
  SCOPED IntVec strides = {};
  if (w->mask || !op_is(op, &affine_load) || op->block != w->op->block ||
      !affine_get_access(op, &access) || is_varying(w, access.memref) ||
      !get_map_strides(w->uniformity, access.index, &strides))
    return false;
  for (; op && op != w->op; op = op->next)
    if (op_get_effect_kinds(op) & (EFFECT_WRITE | EFFECT_FREE)) return false;
  return op;
}

Op *build_op_in_lane(const Widener *w, Builder *b, Value *lane, Op *op) {
  SCOPED ValueVec captures = {};
  SCOPED_MAP mapping = {};
  collect_captures(op, &captures);
  FOR_EACH (value, captures) map_set(&mapping, value, build_lane(w, b, lane, value));
  Op *clone = build_clone(b, op, &mapping);
  if (affine_count_addresses(clone)) affine_op_compose(clone);
  return clone;
}

Value *build_lane(const Widener *w, Builder *b, Value *lane, Value *value) {
  int64_t stride = get_lane_stride(w->uniformity, value);
  if (!stride) return remap_value(w->copies.items, value);
  if (stride != VARYING && !w->mask)
    return build_strided_lane(b, remap_value(w->copies.items, value), lane, stride);
  // These are cheaper to repeat than to extract from a vector.
  if (is_extension(value->op) || can_reload_lane(w, value->op))
    return op_get_result(build_op_in_lane(w, b, lane, value->op));
  Value *lanes = build_lanes(w, b, value);
  if (w->mask) {
    Value *active = w->zeroes_inactive_lanes
                        ? build_constant(b, attr_get_scalar(value->type, 0))
                        : build_extract_at(b, lanes, build_first_set_lane(b, w->mask));
    lanes = build_select(b, w->mask, lanes, build_broadcast(b, active, lanes->type));
  }
  return build_extract_at(b, lanes, lane);
}

AppliedMap get_first_lane_map(const Widener *w, AppliedMap map) {
  SCOPED ValueVec operands = {};
  FOR_EACH (operand, map.operands) vec_push(&operands, remap_value(w->copies.items, operand));
  return applied_map_compose(w->uniformity->loop->module, (AppliedMap){map.map, operands.span});
}

// Returns an scf.if that runs `op` in `lane` if that is active, and else gives zeros.
static Op *build_op_in_active_lane(const Widener *w, Builder *b, Value *lane, Op *op) {
  Op *guard =
      build_scf_if(b, build_extract_at(b, w->mask, lane), values_get_types(op->results), true);
  Builder active = builder_at_end(op_get_block(guard, 0));
  Builder inactive = builder_at_end(op_get_block(guard, 1));
  Widener unmasked = *w;
  unmasked.mask = nullptr;
  op_set_operands(active.before, build_op_in_lane(&unmasked, &active, lane, op)->results);
  SCOPED ValueVec zeros = {};
  FOR_EACH (result, op->results)
    vec_push(&zeros, build_constant(&inactive, attr_get_scalar(result->type, 0)));
  op_set_operands(inactive.before, zeros.span);
  return guard;
}

void replicate_op(const Widener *w, Builder *b, Op *op, ValueVec *results) {
  // An inactive lane may repeat an active one, unless that would repeat an effect.
  bool is_idempotent = op_is(op, &affine_store) || op_is(op, &memref_store) ||
                       !(op_get_effect_kinds(op) & ~EFFECT_READ);
  Widener lanes = *w;
  if (op_is_speculatable(op)) lanes.mask = nullptr;
  SCOPED OpVec clones = {};
  for (int lane = 0; lane < w->how.lanes; lane++)
    vec_push(&clones, (w->mask && !is_idempotent ? build_op_in_active_lane : build_op_in_lane)(
                          &lanes, b, build_index(b, lane), op));
  FOR_EACH (result, op->results) {
    SCOPED ValueVec elements = {};
    FOR_EACH (clone, clones) vec_push(&elements, clone->results.items[result_index]);
    vec_push(results, build_from_elements(b, elements.span, get_widened_type(w, result->type)));
  }
}

// An inactive lane may overflow.
static Op *drop_flags_if_masked(const Widener *w, Op *op) {
  if (w->mask) drop_overflow_flags(op);
  return op;
}

bool is_math_function(Op *op) {
  static const OpDef *const instructions[] = {&math_absf,      &math_floor, &math_ceil,
                                              &math_trunc,     &math_fma,   &math_sqrt,
                                              &math_roundeven, &math_rsqrt, &math_copysign};
  return op->results.count && type_is_float(type_get_element_or_self(op_get_result(op)->type)) &&
         (op_is(op, &arith_remf) || !strncmp(op->def->name, "math.", strlen("math."))) &&
         !CONTAINS(((OpDefs){instructions, COUNT_OF(instructions)}), op->def);
}

bool is_variable_division(Op *op) { return op_has(op, TRAIT_MAY_TRAP) && !is_safe_division(op); }

static Value *build_ones(Builder *b, Type *vector) {
  Type *element = vector->element;
  return build_constant(b, attr_get_splat(vector, type_is_float(element)
                                                      ? scalar_from_double(element, 1)
                                                      : scalar_wrap(element, 1)));
}

static void widen_elementwise(const Widener *w, Builder *b, Op *op) {
  SCOPED ValueVec operands = {};
  SCOPED TypeVec types = {};
  FOR_EACH (operand, op->operands) vec_push(&operands, build_lanes(w, b, operand));
  FOR_EACH (result, op->results) vec_push(&types, get_widened_type(w, result->type));
  // In inactive lanes, a divisor could trap, and an argument could take a function's slow path.
  FOR_EACH (operand, operands)
    if (w->mask && (is_math_function(op) || (operand_index && is_variable_division(op))))
      operands.items[operand_index] =
          build_select(b, w->mask, operand, build_ones(b, operand->type));
  Op *wide = drop_flags_if_masked(w, build_like(b, op, operands.span, types.span));
  map_values(w->copies.items, op->results, wide->results);
}

// Whether the op is built just once, for the first lane.
static bool stays_scalar(const Widener *w, Op *op) {
  if (w->how.lanes == 1 || op_is(op, &memref_dealloc)) return true;
  if (op->regions.count) return false;
  return op->results.count ? !is_varying(w, op_get_result(op))
                           : are_uniform(w->uniformity, op->operands);
}

static void widen_op(const Widener *w, Builder *b, Op *op) {
  AffineAccess access;
  if (stays_scalar(w, op)) {
    drop_flags_if_masked(w, build_clone(b, op, w->copies.items));
  } else if (op_is_allocation(op)) {
    Value *buffer = op_get_result(build_clone(b, op, w->copies.items));
    Type *element = get_widened_type(w, buffer->type->element);
    value_set_type(buffer, type_with_element(buffer->type, element));
  } else if (op_has(op, TRAIT_ELEMENTWISE)) {
    if (!widen_narrow_sum(w, b, op)) widen_elementwise(w, b, op);
  } else if (affine_get_access(op, &access)) {
    (w->band ? widen_to_transfer : widen_access)(w, b, op, access);
  } else if (get_control_kind(w->uniformity, op) == CONTROL_DIVERGENT) {
    widen_divergent_control(w, b, op);
  } else {
    SCOPED ValueVec results = {};
    replicate_op(w, b, op, &results);
    map_values(w->copies.items, op->results, results.span);
  }
}

// Widens the ops from `first` up to `end` for one copy.
static void widen_run(Widener w, Builder *b, Op *first, Op *end) {
  SCOPED OpVec assertions = {};
  for (Op *op = first;; op = op->next) {
    w.op = op;
    bool is_assertion = op_is(op, &weft_assert) && !stays_scalar(&w, op);
    if (assertions.count && (op == end || !(is_assertion || op_has(op, TRAIT_PURE)))) {
      widen_assertions(&w, b, assertions.span);
      assertions.count = 0;
    }
    if (op == end) return;
    b->loc = op->loc;
    if (is_assertion)
      vec_push(&assertions, op);
    else
      widen_op(&w, b, op);
  }
}

// Whether one op serves all copies.
static bool is_jammed(const Widener *w, Op *op) {
  if (w->how.lanes != 1) return get_control_kind(w->uniformity, op) == CONTROL_UNIFORM;
  if (op_is(op, &affine_if)) return are_uniform(w->uniformity, op->operands);
  return op_is(op, &affine_for) &&
         are_uniform(w->uniformity, SLICE(op->operands, 0, op->operands.count - op->results.count));
}

void widen_block(const Widener *w, Builder *b, Block *block) {
  Op *run = block->first;
  FOR_OPS (op, block) {
    if (op->next && !is_jammed(w, op)) continue;
    for (int copy = 0; copy < w->copies.count; copy++) {
      Widener single = *w;
      single.copies = SLICE(w->copies, copy, 1);
      widen_run(single, b, run, op);
    }
    b->loc = op->loc;
    if (op->next) widen_uniform_control(w, b, op);
    run = op->next;
  }
}

// Merges the partial results of all copies, which follow each other in `partial`, into `merged`.
static void merge_copies(const Widener *w, Builder *b, const Reductions *reductions, Values partial,
                         ValueVec *merged) {
  SCOPED ValueVec vectors = {};
  int count = merged->count;
  vec_append(&vectors, SLICE(partial, 0, count));
  for (int copy = 1; copy < w->copies.count; copy++)
    build_merge(b, reductions, &vectors, SLICE(partial, (ptrdiff_t)copy * count, count));
  build_lane_merge(b, reductions, merged, vectors.span);
}

// Gives each copy a slot of its own before the loop, and adds them all to the original after it.
static void split_reduction(const Widener *w, Op *wide, Reduction reduction) {
  Builder before = builder_before(wide), after = builder_after(wide);
  Type *element = reduction.slot->type->element, *type = get_widened_type(w, element);
  Value *identity = build_constant(
      &before, attr_get_splat(type, get_combiner_identity(reduction.combiner, element)));
  SCOPED ValueVec partial = {}, total = {};
  for (int copy = 0; copy < w->copies.count; copy++) {
    Value *slot = build_scalar_slot(&before, type);
    build_scalar_slot_store(&before, identity, slot);
    map_set(&w->copies.items[copy], reduction.slot, slot);
    vec_push(&partial, build_scalar_slot_load(&after, slot));
  }
  SCOPED_REDUCTIONS reductions = {};
  vec_push(&reductions.recurrences, (Recurrence){RECURRENCE_REDUCTION, reduction.combiner});
  vec_push(&total, build_scalar_slot_load(&after, reduction.slot));
  merge_copies(w, &after, &reductions, partial.span, &total);
  build_scalar_slot_store(&after, total.items[0], reduction.slot);
}

static Op *build_wide_loop(const Widener *w, Op *loop, const Reductions *reductions) {
  Builder b = builder_before(loop);
  SCOPED ValueVec scalars = {}, inits = {};
  build_partial_inits(&b, reductions, loop_get_inits(loop), &scalars);
  for (int copy = 0; copy < w->copies.count; copy++)
    FOR_EACH (scalar, scalars) vec_push(&inits, build_lanes(w, &b, scalar));
  int64_t step = affine_for_get_step(loop);
  Op *wide = build_affine_for(&b, affine_for_get_lower(loop), affine_for_get_upper(loop),
                              step * w->how.lanes * w->copies.count, inits.span);
  copy_discardable_attrs(loop, wide);
  b = builder_at_end(op_get_body(wide));
  for (int copy = 0; copy < w->copies.count; copy++) {
    Map *mapping = &w->copies.items[copy];
    Value *first_lane = build_index(&b, (int64_t)copy * w->how.lanes);
    map_set(mapping, loop_get_induction(loop),
            build_strided_lane(&b, loop_get_induction(wide), first_lane, step));
    map_values(mapping, loop_get_iter_args(loop),
               SLICE(loop_get_iter_args(wide), (ptrdiff_t)copy * scalars.count, scalars.count));
  }
  return wide;
}

Op *loop_widen(Op *loop, Widening how) {
  WALK (op, loop)
    if (op != loop && affine_count_addresses(op)) affine_op_compose(op);
  SCOPED_ARENA scratch = {};
  SCOPED_RANGES ranges = {};
  SCOPED_REDUCTIONS reductions = reductions_prepare(&loop);
  SCOPED_UNIFORMITY uniformity = compute_uniformity(loop, how);
  Widener w = {
      how, &uniformity, &ranges, {ARENA_NEW(&scratch, Map, how.unroll_factor), how.unroll_factor}};
  Op *wide = build_wide_loop(&w, loop, &reductions);
  FOR_EACH (reduction, how.reductions) split_reduction(&w, wide, reduction);
  Builder b = builder_at_end(op_get_body(wide));
  widen_block(&w, &b, op_get_body(loop));
  SCOPED ValueVec yielded = {}, results = {};
  build_carried_values(&w, &b, op_get_body(loop)->last->operands, loop_get_iter_args(loop),
                       &yielded);
  op_set_operands(op_get_body(wide)->last, yielded.span);
  vec_append(&results, loop_get_inits(loop));
  b = builder_after(wide);
  if (results.count) merge_copies(&w, &b, &reductions, wide->results, &results);
  op_replace(loop, results.span);
  for (int copy = 0; copy < how.unroll_factor; copy++) map_free(&w.copies.items[copy]);
  return wide;
}
