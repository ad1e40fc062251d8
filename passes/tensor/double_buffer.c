// Double buffering: a stencil cannot update its carried tensor in place, so the loop carries a
// spare one, and the two alternate. Unrolling by the period returns each to its own buffer.
//
//   for %t iter_args(%a = %init)            for %t step 2 iter_args(%a = %init, %spare = %init)
//     yield insert f(%a) into %a      =>      %b = insert f(%a) into %spare
//                                             yield (insert f(%b) into %a), %b
//
// Legal if the destination is a tensor.empty, or if each step overwrites the same elements of %a:
// the spare tensor then agrees with %a in all others. The original loop runs the remaining steps.
#include "passes/tensor/double_buffer.h"
#include "ir/dialects/dialects.h"

// Unrolling a larger body costs more compile time than its copies are worth.
enum { MAX_BODY_OPS = 400, MAX_PERIOD = 4, MAX_INVARIANCE_DEPTH = 12 };

static bool is_for_loop(Op *op) { return op_is(op, &scf_for) || op_is(op, &affine_for); }

static Values get_bounds(Op *loop) {
  return SLICE(loop->operands, 0, loop->operands.count - loop->results.count);
}

// Whether an index takes the same values in each iteration of the loop that carries `carried`,
// given that the shape of `carried` does not change.
static bool is_time_invariant(Value *value, Value *carried, int depth) {
  Op *op = value->op, *owner = op ? nullptr : block_get_parent(value->block);
  if (!value_is_inside(value, block_get_parent(carried->block))) return true;
  if (op_is(op, &tensor_dim) && op_get_operand(op, 0) == carried)
    return is_time_invariant(op_get_operand(op, 1), carried, depth + 1);
  bool is_inner_counter = is_for_loop(owner) && !value->index && value->block != carried->block;
  if (depth > MAX_INVARIANCE_DEPTH ||
      !(is_inner_counter || (op_has(op, TRAIT_PURE) && !op->regions.count)))
    return false;
  FOR_EACH (operand, op ? op->operands : get_bounds(owner))
    if (!is_time_invariant(operand, carried, depth + 1)) return false;
  return true;
}

static bool are_time_invariant(Values values, Value *carried) {
  FOR_EACH (value, values)
    if (!is_time_invariant(value, carried, 0)) return false;
  return true;
}

static bool overwrites_destination(Op *op, int result) {
  Structured structured;
  get_structured(op, &structured);
  int operand = structured.inputs.count + result;
  return affine_map_is_permutation(structured.maps.items[operand]) &&
         !structured_get_argument(&structured, operand)->first_use;
}

// Follows the destinations of the ops that compute a value back to the first. Clears
// `*is_overwrite` unless those ops write the same elements in each step and read none of them.
static Use *trace_destination(Use *use, Value *carried, bool *is_overwrite) {
  for (Value *value;
       (value = use_value(use))->op && value_is_inside(value, block_get_parent(carried->block));) {
    Op *op = value->op;
    if (op_is(op, &tensor_insert) || op_is(op, &tensor_insert_slice)) {
      *is_overwrite &= are_time_invariant(DROP(op->operands, 2), carried);
      use = &op->uses[1];
    } else if (op_is_structured(op) || is_for_loop(op)) {
      use = &op->uses[op->operands.count - op->results.count + value->index];
      if (is_for_loop(op)) {
        Value *inner = loop_get_iter_args(op).items[value->index];
        Use *first =
            trace_destination(&op_get_body(op)->last->uses[value->index], carried, is_overwrite);
        *is_overwrite &= use_value(first) == inner && value_has_one_use(inner) &&
                         are_time_invariant(get_bounds(op), carried);
      } else {
        *is_overwrite &= overwrites_destination(op, value->index);
      }
    } else {
      break;
    }
    *is_overwrite &= value_has_one_use(value);
  }
  return use;
}

static bool is_window(AffineMap *map) {
  FOR_EACH (expr, map->results)
    if (expr->left) return true;
  return false;
}

// Whether elements are read at other positions than the one being written, as by a stencil.
static bool has_neighbor_reads(Value *carried, Op *destination_user) {
  FOR_USES (use, carried) {
    Op *user = use->user;
    Structured structured;
    if (op_is(user, &tensor_extract) && user->block != carried->block) return true;
    if (get_structured(user, &structured) && is_window(structured.maps.items[use->index]))
      return true;
    if (op_is(user, &tensor_extract_slice) && use->index == 0 &&
        !(op_is(destination_user, &tensor_insert_slice) &&
          slice_equal(op_get_slice(user), op_get_slice(destination_user))))
      return true;
  }
  return false;
}

static bool has_shape_of(Value *empty, Value *carried) {
  for (int dim = 0; dim < type_get_rank(empty->type); dim++) {
    Mixed size;
    int64_t source_dim;
    tensor_find_size(empty, dim, &size);
    if (size.value &&
        !(op_is(size.value->op, &tensor_dim) && op_get_operand(size.value->op, 0) == carried &&
          value_get_int(op_get_operand(size.value->op, 1), &source_dim) && source_dim == dim))
      return false;
  }
  return true;
}

// A tensor that the loop carries in addition, for use as a destination.
typedef struct {
  Use *destination;
  int computed, released; // the iter_arg whose next value it holds, and the one that replaces it
} Spare;
typedef VEC(Spare) SpareVec;

// The last of the iter_args that the one at `index` is passed on to; -1 if they form a cycle.
static int find_released(Op *loop, int index) {
  for (int step = 0; step < MAX_PERIOD; step++) {
    int next = INDEX_OF(op_get_body(loop)->last->operands, loop_get_iter_args(loop).items[index]);
    if (next < 0) return index;
    index = next;
  }
  return -1;
}

// Appends the spare tensors, and for each iter_arg and spare the one whose buffer it gets next.
static void plan_buffers(Op *loop, SpareVec *spares, IntVec *sources) {
  Values carried_values = loop_get_iter_args(loop);
  FOR_EACH (carried, carried_values) {
    vec_push(sources, carried_index);
    if (!is_tensor(carried) || carried->type->unranked) continue;
    bool is_overwrite = true;
    Use *use =
        trace_destination(&op_get_body(loop)->last->uses[carried_index], carried, &is_overwrite);
    Value *destination = use_value(use);
    if (CONTAINS(carried_values, destination))
      LAST(*sources) = INDEX_OF(carried_values, destination);
    int released = find_released(loop, carried_index);
    bool is_empty = op_is(destination->op, &tensor_empty) && has_shape_of(destination, carried) &&
                    (released == carried_index || type_has_static_shape(carried->type));
    bool is_update = destination == carried && is_overwrite && released == carried_index;
    if (released < 0 || !(is_empty || is_update) || !has_neighbor_reads(carried, use->user))
      continue;
    LAST(*sources) = carried_values.count + spares->count;
    vec_push(spares, (Spare){use, carried_index, released});
  }
  FOR_EACH (spare, *spares) vec_push(sources, spare.released);
}

// After how many steps each buffer is back at its position; 0 if that takes too many.
static int compute_period(Ints sources) {
  for (int period = 1; period <= MAX_PERIOD; period++) {
    bool is_identity = true;
    for (int64_t start = 0; start < sources.count; start++) {
      int64_t position = start;
      for (int step = 0; step < period; step++) position = sources.items[position];
      is_identity &= position == start;
    }
    if (is_identity) return period;
  }
  return 0;
}

// Of a loop with the step 1 from a small constant; else -1.
static int64_t get_first_step(Op *loop) {
  int64_t lower = -1, step = 0;
  if (op_is(loop, &affine_for)) {
    if (affine_for_get_upper(loop).map->results.count == 1) step = affine_for_get_step(loop);
    affine_map_is_constant(affine_for_get_lower(loop).map, &lower);
  } else if (!op_get_attr(loop, "unsignedCmp") && loop_get_induction(loop)->type->width >= 32) {
    value_get_int(op_get_operand(loop, 0), &lower);
    value_get_int(op_get_operand(loop, 2), &step);
  }
  return step == 1 && lower <= INT16_MAX ? MAX(lower, -1) : -1;
}

static Value *build_integer(Builder *b, Type *type, int64_t value) {
  return build_constant(b, attr_get_scalar(type, value));
}

// `value * factor + constant`, affine if the loop is.
static Value *build_step(Builder *b, Op *loop, Value *value, int64_t factor, int64_t constant) {
  if (op_is(loop, &scf_for))
    return build_binary(b, &arith_addi,
                        build_binary(b, &arith_muli, value, build_integer(b, value->type, factor)),
                        build_integer(b, value->type, constant));
  AffineExpr *expr = expr_apply_constant(
      EXPR_ADD, expr_apply_constant(EXPR_MUL, expr_get_dim(b->ctx, 0), factor), constant);
  return build_affine(b, &affine_apply,
                      (AppliedMap){affine_map_get(b->ctx, 1, 0, EXPRS(expr)), VALUES(value)});
}

// Returns a loop over the whole periods, and leaves the remaining steps to `loop`.
static Op *split_off_periods(Op *loop, int period, Values inits) {
  Builder *b = (Builder[]){builder_before(loop)};
  int64_t first = get_first_step(loop);
  if (op_is(loop, &scf_for)) {
    Value *lower = op_get_operand(loop, 0),
          *upper = build_binary(b, &arith_maxsi, op_get_operand(loop, 1), lower);
    Value *count = build_binary(b, &arith_divsi, build_binary(b, &arith_subi, upper, lower),
                                build_integer(b, lower->type, period));
    op_set_operand(loop, 0, build_step(b, loop, count, period, first));
    return build_scf_for(b, build_integer(b, lower->type, 0), count, op_get_operand(loop, 2),
                         inits);
  }
  AppliedMap upper = affine_for_get_upper(loop);
  AffineExpr *count = expr_apply_constant(
      EXPR_FLOORDIV, expr_apply_constant(EXPR_ADD, expr_get_dim(b->ctx, 0), -first), period);
  AffineExpr *rest =
      expr_apply_constant(EXPR_ADD, expr_apply_constant(EXPR_MUL, count, period), first);
  Op *periods = build_affine_for(b, applied_map_from_constant(b->ctx, 0),
                                 applied_map_chain(loop->module, upper, EXPRS(count)), 1, inits);
  AppliedMap lower =
      applied_map_chain(loop->module, upper, EXPRS(rest, expr_get_constant(b->ctx, first)));
  affine_for_set_bounds(loop, applied_extremum_simplify(loop->module, lower, true), upper, 1);
  return periods;
}

// Clones the body, and advances `state`, which holds the iter_args and then the spare tensors.
static void build_time_step(Builder *b, Op *loop, Value *counter, SpareVec spares,
                            ValueVec *state) {
  SCOPED_MAP mapping = {};
  int count = loop->results.count;
  map_set(&mapping, loop_get_induction(loop), counter);
  map_values(&mapping, loop_get_iter_args(loop), SLICE(state->span, 0, count));
  build_clone_body(b, op_get_body(loop), &mapping);
  FOR_EACH (spare, spares) {
    Op *user = remap_value(&mapping, op_get_result(spare.destination->user))->op;
    op_set_operand(user, spare.destination->index, state->items[count + spare_index]);
    state->items[count + spare_index] = state->items[spare.released];
  }
  FOR_EACH (next, op_get_body(loop)->last->operands)
    state->items[next_index] = remap_value(&mapping, next);
}

static bool unroll_by_period(Op *loop) {
  SCOPED SpareVec spares = {};
  SCOPED IntVec sources = {};
  plan_buffers(loop, &spares, &sources);
  int period = compute_period(sources.span);
  FOR_EACH (spare, spares)
    if (!spare.destination->user->results.count) return false;
  if (period < 2) return false;
  SCOPED ValueVec state = {};
  vec_append(&state, loop_get_inits(loop));
  Builder b = builder_before(loop);
  FOR_EACH (spare, spares) {
    vec_push(&state, state.items[spare.computed]);
    if (!op_is(use_value(spare.destination)->op, &tensor_empty)) continue;
    SCOPED MixedVec sizes = {};
    build_sizes(&b, LAST(state), &sizes);
    Type *type = LAST(state)->type;
    LAST(state) = build_tensor_cast(&b, build_empty(&b, sizes.span, type->element), type);
  }
  int64_t first = get_first_step(loop);
  int64_t trip_count =
      op_is(loop, &scf_for) ? scf_get_trip_count(loop, 0) : affine_for_get_trip_count(loop);
  bool has_remainder = trip_count == DYNAMIC || trip_count % period;
  Op *periods = split_off_periods(loop, period, state.span);
  state.count = 0;
  vec_append(&state, loop_get_iter_args(periods));
  b = builder_at_end(op_get_body(periods));
  for (int step = 0; step < period; step++)
    build_time_step(&b, loop,
                    build_step(&b, loop, loop_get_induction(periods), period, first + step), spares,
                    &state);
  op_set_operands(op_get_body(periods)->last, state.span);
  Values results = SLICE(periods->results, 0, loop->results.count);
  FOR_EACH (result, results) op_set_operand(loop, get_bounds(loop).count + result_index, result);
  if (!has_remainder) op_replace(loop, results);
  return true;
}

// A tensor.pad of `carried` with a constant border of constant widths; null if there is none.
static Op *find_constant_pad(Value *carried) {
  FOR_USES (use, carried) {
    Op *pad = use->user;
    if (op_is(pad, &tensor_pad) && pad->operands.count == 1 && pad->block == carried->block &&
        type_has_static_shape(carried->type) && type_has_static_shape(op_get_result(pad)->type) &&
        pad_value(pad) && value_get_constant(pad_value(pad)))
      return pad;
  }
  return nullptr;
}

// Makes the loop carry the padded tensor, so that the border is written once.
static void carry_padded(Op *loop, Value *carried, Op *pad) {
  Type *type = carried->type, *padded = op_get_result(pad)->type;
  SCOPED MixedVec offsets = {}, sizes = {}, strides = {};
  FOR_EACH (low, op_get_ints(pad, "static_low")) {
    vec_push(&offsets, mixed_from_constant(low));
    vec_push(&sizes, mixed_from_constant(type->shape.items[low_index]));
    vec_push(&strides, mixed_from_constant(1));
  }
  Slice interior = {offsets.span, sizes.span, strides.span};
  int index = carried->index - 1, init = get_bounds(loop).count + index;
  Builder b = builder_before(loop);
  SCOPED_MAP mapping = {};
  map_set(&mapping, carried, op_get_operand(loop, init));
  map_set(&mapping, pad_value(pad), build_constant(&b, value_get_constant(pad_value(pad))));
  op_set_operand(loop, init, op_get_result(build_clone(&b, pad, &mapping)));
  Value *result = loop->results.items[index];
  FOR_EACH (value, VALUES(carried, result)) {
    b = value->op ? builder_after(loop) : builder_at_start(op_get_body(loop));
    value_set_type(value, padded);
    Op *slice = build_slice_op(&b, &tensor_extract_slice, VALUES(value), interior, TYPES(type));
    value_replace_uses_except(value, op_get_result(slice), slice);
  }
  op_replace(pad, VALUES(carried));
  b = builder_at_end(op_get_body(loop));
  Op *update =
      build_slice_op(&b, &tensor_insert_slice, VALUES(op_get_operand(b.before, index), carried),
                     interior, TYPES(padded));
  op_set_operand(b.before, index, op_get_result(update));
}

// A step that is a function of its own hides what it reads and overwrites.
static bool has_call_in_time_loop(Op *root) {
  WALK (op, root) {
    Op *loop = op_is(op, &func_call) ? op_get_parent(op) : nullptr;
    if (!is_for_loop(loop)) continue;
    FOR_EACH (result, loop->results)
      if (is_tensor(result)) return true;
  }
  return false;
}

void double_buffer_tensor_loops(Pass *pass, Op *root) {
  if (has_call_in_time_loop(root)) pass_run_nested(pass, root, "inline{default-pipeline=}");
  SCOPED OpVec loops = {};
  collect_postorder(root, nullptr, &loops);
  FOR_EACH (loop, loops) {
    if (loop->erased || !is_for_loop(loop) || !loop->results.count || get_first_step(loop) < 0 ||
        op_count_tree(loop) > MAX_BODY_OPS)
      continue;
    FOR_EACH (carried, loop_get_iter_args(loop))
      if (find_constant_pad(carried)) carry_padded(loop, carried, find_constant_pad(carried));
    if (unroll_by_period(loop)) pass_count(pass, "loops double-buffered");
  }
}
