// The vectorizer's loops and conditionals. Uniform ones keep their form. Divergent ones run while
// any lane is active, under a mask:
//
//   %r = scf.if %c { A } else { B }    =>    A under %c; B under !%c; %r = select %c, ...
//   %r = scf.while { %c } do { A }     =>    scf.while { %m &= %c; any(%m) } do { A under %m }
//
// Inactive lanes compute values that nothing uses; only effects and results heed the mask.
#include "passes/codegen/address.h"
#include "passes/codegen/widener.h"

// A branch of more ops is skipped when no lane takes it.
enum { MAX_SPECULATED_OPS = 24 };

static Value *build_mask_bits(Builder *b, Value *mask) {
  Type *bits = type_get_vector(INTS(1), type_get_int(b->ctx, vector_count_lanes(mask)));
  return build_extract(b, build_value(b, &vector_bitcast, VALUES(mask), bits), INTS(0));
}

static Value *build_splat_like(Builder *b, Value *like, int64_t value) {
  return build_constant(b, attr_get_splat(like->type, value));
}

Value *build_any_lane(Builder *b, Value *mask) {
  Value *bits = build_mask_bits(b, mask);
  return build_cmpi(b, CMPI_NE, bits, build_splat_like(b, bits, 0));
}

Value *build_all_lanes(Builder *b, Value *mask) {
  Value *bits = build_mask_bits(b, mask);
  return build_cmpi(b, CMPI_EQ, bits, build_splat_like(b, bits, -1));
}

Value *build_first_set_lane(Builder *b, Value *mask) {
  Value *bits = build_integer_cast(b, build_mask_bits(b, mask), type_get_index(b->ctx), false);
  return build_unary(b, &math_cttz, bits);
}

static Value *build_not(Builder *b, Value *mask) {
  return build_binary(b, &arith_xori, mask, build_splat_like(b, mask, -1));
}

// A select, since `condition` may be poison in the lanes that `mask`, which may be null, excludes.
static Value *build_submask(Builder *b, Value *mask, Value *condition) {
  return mask ? build_select(b, mask, condition, build_splat_like(b, mask, 0)) : condition;
}

static Widener push_mask(const Widener *w, Value *mask) {
  Widener masked = *w;
  masked.mask = mask;
  return masked;
}

void build_carried_values(const Widener *w, Builder *b, Values sources, Values targets,
                          ValueVec *carried) {
  Widener single = *w;
  for (int copy = 0; copy < w->copies.count; copy++) {
    single.copies = SLICE(w->copies, copy, 1);
    FOR_EACH (source, sources)
      vec_push(carried, is_varying(w, targets.items[source_index])
                            ? build_lanes(&single, b, source)
                            : remap_value(single.copies.items, source));
  }
}

static void append_carried_types(const Widener *w, Values values, TypeVec *types) {
  for (int copy = 0; copy < w->copies.count; copy++)
    FOR_EACH (value, values)
      vec_push(types, is_varying(w, value) ? get_widened_type(w, value->type) : value->type);
}

// `carried` starts with the new values of each copy in turn.
static void map_carried_values(const Widener *w, Values values, Values carried) {
  for (int copy = 0; values.count && copy < w->copies.count; copy++)
    map_values(&w->copies.items[copy], values,
               SLICE(carried, (ptrdiff_t)copy * values.count, values.count));
}

// Widens `from` into `to`, whose terminator then yields to `targets`.
static void widen_region(const Widener *w, Block *from, Block *to, Values targets) {
  Builder b = builder_at_end(to);
  SCOPED ValueVec yielded = {};
  widen_block(w, &b, from);
  build_carried_values(w, &b, from->last->operands, targets, &yielded);
  op_set_operands(to->last, yielded.span);
}

static Op *widen_uniform_for(const Widener *w, Builder *b, Op *op) {
  SCOPED ValueVec inits = {};
  build_carried_values(w, b, loop_get_inits(op), loop_get_iter_args(op), &inits);
  Op *loop = build_affine_for(b, get_first_lane_map(w, affine_for_get_lower(op)),
                              get_first_lane_map(w, affine_for_get_upper(op)),
                              affine_for_get_step(op), inits.span);
  Builder inside = builder_at_end(op_get_body(loop));
  AppliedMap induction = applied_map_from_values(op->module, VALUES(loop_get_induction(loop)));
  int64_t stride = get_lane_stride(w->uniformity, loop_get_induction(op));
  for (int copy = 0; copy < w->copies.count; copy++) {
    AppliedMap shifted = shift_index(induction, INTS(stride), (int64_t)copy * w->how.lanes);
    map_set(&w->copies.items[copy], loop_get_induction(op),
            build_affine_folded(&inside, &affine_apply, shifted));
  }
  map_carried_values(w, loop_get_iter_args(op), loop_get_iter_args(loop));
  widen_region(w, op_get_body(op), op_get_body(loop), loop_get_iter_args(op));
  return loop;
}

static Op *widen_uniform_if(const Widener *w, Builder *b, Op *op) {
  SCOPED TypeVec types = {};
  append_carried_types(w, op->results, &types);
  bool has_else = op_get_block(op, 1);
  Op *branch;
  if (op_is(op, &scf_if)) {
    branch =
        build_scf_if(b, remap_value(w->copies.items, op_get_operand(op, 0)), types.span, has_else);
  } else {
    AppliedMap condition = get_first_lane_map(w, affine_op_get_map(op));
    IntegerSet *set =
        integer_set_get(condition.map, op_get_attr(op, "condition")->set->is_equality);
    branch = build_affine_if(b, set, condition.operands, types.span, has_else);
  }
  for (int i = 0; i <= has_else; i++)
    widen_region(w, op_get_block(op, i), op_get_block(branch, i), op->results);
  return branch;
}

// Both blocks end in terminators without operands.
static Op *build_while(Builder *b, Values inits, Types results) {
  Op *loop = BUILD(b, &scf_while, .operands = inits, .results = results);
  Builder before =
      builder_at_end(region_add_block(loop->regions.items[0], values_get_types(inits)));
  Builder after = builder_at_end(region_add_block(loop->regions.items[1], results));
  BUILD(&before, &scf_condition);
  BUILD(&after, &scf_yield);
  return loop;
}

static Op *widen_uniform_while(const Widener *w, Builder *b, Op *op) {
  Block *before = op_get_block(op, 0), *after = op_get_block(op, 1);
  SCOPED ValueVec inits = {}, forwarded = {};
  SCOPED TypeVec types = {};
  build_carried_values(w, b, op->operands, before->args, &inits);
  append_carried_types(w, op->results, &types);
  Op *loop = build_while(b, inits.span, types.span);
  Builder inside = builder_at_end(op_get_body(loop));
  map_carried_values(w, before->args, op_get_body(loop)->args);
  widen_block(w, &inside, before);
  vec_push(&forwarded, remap_value(w->copies.items, op_get_operand(before->last, 0)));
  build_carried_values(w, &inside, DROP(before->last->operands, 1), op->results, &forwarded);
  op_set_operands(inside.before, forwarded.span);
  map_carried_values(w, after->args, op_get_block(loop, 1)->args);
  widen_region(w, after, op_get_block(loop, 1), before->args);
  return loop;
}

void widen_uniform_control(const Widener *w, Builder *b, Op *op) {
  Op *wide = op_is(op, &affine_for)  ? widen_uniform_for(w, b, op)
             : op_is(op, &scf_while) ? widen_uniform_while(w, b, op)
                                     : widen_uniform_if(w, b, op);
  copy_discardable_attrs(op, wide);
  map_carried_values(w, op->results, wide->results);
}

static bool can_speculate_block(const Widener *w, Block *block) {
  int op_count = 0;
  FOR_OPS (member, block)
    WALK (op, member) {
      AffineAccess access;
      bool is_safe = op_is(op, &scf_if) || op_has(op, TRAIT_PURE | TRAIT_TERMINATOR) ||
                     is_safe_division(op) ||
                     (affine_get_access(op, &access) && can_speculate_access(w, op, access));
      if (!is_safe || ++op_count > MAX_SPECULATED_OPS) return false;
    }
  return true;
}

// Appends what region `index` of the scf.if `op` yields in the lanes of `w->mask`.
static void widen_branch(const Widener *w, Builder *b, Op *op, int index, ValueVec *results) {
  Block *block = op_get_block(op, index);
  if (can_speculate_block(w, block)) {
    widen_block(w, b, block);
    return build_carried_values(w, b, block->last->operands, op->results, results);
  }
  SCOPED TypeVec types = {};
  SCOPED ValueVec zeros = {};
  append_carried_types(w, op->results, &types);
  FOR_EACH (type, types) vec_push(&zeros, build_constant(b, attr_get_splat(type, 0)));
  Op *guard = build_scf_if(b, build_any_lane(b, w->mask), types.span, types.count);
  if (!index) copy_discardable_attrs(op, guard);
  if (types.count) op_set_operands(op_get_block(guard, 1)->last, zeros.span);
  widen_region(w, block, op_get_body(guard), op->results);
  vec_append(results, guard->results);
}

static void widen_divergent_if(const Widener *w, Builder *b, Op *op) {
  Value *condition = build_lanes(w, b, op_get_operand(op, 0));
  SCOPED ValueVec yielded = {};
  for (int i = 0; i < 2 && op_get_block(op, i); i++) {
    Value *mask = build_submask(b, w->mask, i ? build_not(b, condition) : condition);
    widen_branch((Widener[]){push_mask(w, mask)}, b, op, i, &yielded);
  }
  FOR_EACH (result, op->results)
    map_set(w->copies.items, result,
            build_select(b, condition, yielded.items[result_index],
                         yielded.items[op->results.count + result_index]));
}

// The type in which a loop carries its mask: as wide as the comparison that updates it, so that no
// iteration converts between widths.
static Type *get_carried_mask_type(const Widener *w, Value *condition) {
  while (condition->op && condition->op->operands.count && type_is_bool(condition->type)) {
    Values operands = condition->op->operands;
    condition = is_varying(w, operands.items[0]) ? operands.items[0] : LAST(operands);
  }
  int width = type_is_scalar(condition->type) ? condition->type->width : 0;
  return get_widened_type(w, type_get_int(condition->type->ctx, width >= 8 ? width : 32));
}

static Value *build_carried_mask(Builder *b, Value *mask, Type *type) {
  return mask ? build_value(b, &arith_extsi, VALUES(mask), type)
              : build_constant(b, attr_get_splat(type, -1));
}

static Value *build_mask_from_carried(Builder *b, Value *carried) {
  return build_cmpi(b, CMPI_SLT, carried, build_splat_like(b, carried, 0));
}

// After its own values, the loop carries what each lane forwarded when it was last active, and then
// the mask. The other values are not masked, which keeps selects off their critical paths.
static void widen_divergent_while(const Widener *w, Builder *b, Op *op) {
  Block *before = op_get_block(op, 0), *after = op_get_block(op, 1);
  Values sources = DROP(before->last->operands, 1);
  Type *mask_type = get_carried_mask_type(w, op_get_operand(before->last, 0));
  SCOPED ValueVec inits = {}, live_outs = {}, forwarded = {}, yielded = {};
  SCOPED TypeVec types = {};
  build_carried_values(w, b, op->operands, before->args, &inits);
  append_carried_types(w, after->args, &types);
  FOR_EACH (result, op->results) {
    if (!result->first_use) continue;
    vec_push(&live_outs, result);
    vec_push(&types, get_widened_type(w, result->type));
    vec_push(&inits, build_constant(b, attr_get_splat(LAST(types), 0)));
  }
  vec_push(&inits, build_carried_mask(b, w->mask, mask_type));
  vec_push(&types, mask_type);
  Op *loop = build_while(b, inits.span, types.span);

  Builder inside = builder_at_end(op_get_block(loop, 0));
  Values arguments = inside.block->args;
  Widener masked = push_mask(w, build_mask_from_carried(&inside, LAST(arguments)));
  map_carried_values(w, before->args, arguments);
  widen_block(&masked, &inside, before);
  Value *next_mask =
      build_submask(&inside, masked.mask, build_lanes(w, &inside, op_get_operand(before->last, 0)));
  vec_push(&forwarded, build_any_lane(&inside, next_mask));
  build_carried_values(w, &inside, sources, after->args, &forwarded);
  FOR_EACH (result, live_outs)
    vec_push(&forwarded, build_select(&inside, masked.mask,
                                      build_lanes(w, &inside, sources.items[result->index]),
                                      arguments.items[before->args.count + result_index]));
  vec_push(&forwarded, build_carried_mask(&inside, next_mask, mask_type));
  op_set_operands(inside.before, forwarded.span);

  inside = builder_at_end(op_get_block(loop, 1));
  arguments = inside.block->args;
  masked.mask = build_mask_from_carried(&inside, LAST(arguments));
  map_carried_values(w, after->args, arguments);
  widen_block(&masked, &inside, after);
  build_carried_values(w, &inside, after->last->operands, before->args, &yielded);
  vec_append(&yielded, DROP(arguments, after->args.count));
  op_set_operands(inside.before, yielded.span);
  map_carried_values(w, live_outs.span, DROP(loop->results, after->args.count));
}

// The greatest or least result of `bound` in each lane, as a vector of `element`, which holds it.
static Value *build_bound_lanes(const Widener *w, Builder *b, const OpDef *extremum,
                                AppliedMap bound, Type *element) {
  Type *type = get_widened_type(w, element);
  if (bound.map->results.count == 1 && !bound.map->results.items[0]->left && bound.operands.count) {
    Value *value = applied_map_get_operand(bound, bound.map->results.items[0]);
    if (op_is(value->op, &arith_index_cast)) value = op_get_operand(value->op, 0);
    return build_integer_cast(b, build_lanes(w, b, value), type, true);
  }
  Widener unmasked = push_mask(w, nullptr);
  SCOPED ValueVec lanes = {};
  for (int lane = 0; lane < w->how.lanes; lane++) {
    SCOPED ValueVec operands = {};
    FOR_EACH (operand, bound.operands)
      vec_push(&operands, build_lane(&unmasked, b, build_index(b, lane), operand));
    Value *scalar = build_affine_folded(b, extremum, (AppliedMap){bound.map, operands.span});
    vec_push(&lanes, build_integer_cast(b, scalar, element, true));
  }
  return build_from_elements(b, lanes.span, type);
}

static bool bound_fits_32_bits(const Widener *w, AppliedMap bound) {
  FOR_EACH (expr, bound.map->results)
    if (!range_contains(get_full_range(32), get_expr_range(w->ranges, bound, expr))) return false;
  return true;
}

// The loop runs over the offset from the lower bound, as far as the longest lane needs.
static void widen_divergent_for(const Widener *w, Builder *b, Op *op) {
  AppliedMap lower = affine_for_get_lower(op), upper = affine_for_get_upper(op);
  Type *index = type_get_index(b->ctx);
  Type *element = bound_fits_32_bits(w, lower) && bound_fits_32_bits(w, upper)
                      ? type_get_int(b->ctx, 32)
                      : index;
  Value *first = build_bound_lanes(w, b, &affine_max, lower, element);
  Value *end = build_bound_lanes(w, b, &affine_min, upper, element);
  Value *extents =
      build_select(b, build_submask(b, w->mask, build_cmpi(b, CMPI_SLT, first, end)),
                   build_binary(b, &arith_subi, end, first), build_splat_like(b, end, 0));
  Value *longest =
      build_integer_cast(b, build_reduction(b, COMBINE_MAXUI, extents, nullptr), index, false);
  SCOPED ValueVec inits = {}, yielded = {};
  build_carried_values(w, b, loop_get_inits(op), loop_get_iter_args(op), &inits);
  Op *loop = build_affine_for(b, applied_map_from_constant(b->ctx, 0),
                              applied_map_from_values(op->module, VALUES(longest)),
                              affine_for_get_step(op), inits.span);
  copy_discardable_attrs(op, loop);
  Builder inside = builder_at_end(op_get_body(loop));
  Value *offset = loop_get_induction(loop), *induction;
  Value *offsets =
      build_broadcast(&inside, build_integer_cast(&inside, offset, element, false), end->type);
  if (is_varying(w, loop_get_induction(op)))
    induction = build_integer_cast(&inside, build_binary(&inside, &arith_addi, first, offsets),
                                   get_widened_type(w, index), true);
  else
    induction =
        build_binary(&inside, &arith_addi, offset,
                     build_affine_folded(&inside, &affine_max, get_first_lane_map(w, lower)));
  map_set(w->copies.items, loop_get_induction(op), induction);
  map_carried_values(w, loop_get_iter_args(op), loop_get_iter_args(loop));
  Widener masked = push_mask(w, build_cmpi(&inside, CMPI_ULT, offsets, extents));
  widen_block(&masked, &inside, op_get_body(op));
  FOR_EACH (next, op_get_body(op)->last->operands)
    vec_push(&yielded, build_select(&inside, masked.mask, build_lanes(w, &inside, next),
                                    loop_get_iter_args(loop).items[next_index]));
  op_set_operands(inside.before, yielded.span);
  map_carried_values(w, op->results, loop->results);
}

void widen_divergent_control(const Widener *w, Builder *b, Op *op) {
  if (op_is(op, &scf_if)) return widen_divergent_if(w, b, op);
  if (op_is(op, &scf_while)) return widen_divergent_while(w, b, op);
  widen_divergent_for(w, b, op);
}

static void collect_conjuncts(Value *condition, ValueVec *conjuncts) {
  if (CONTAINS(*conjuncts, condition)) return;
  if (!op_is(condition->op, &arith_andi) || conjuncts->count > MAX_SPECULATED_OPS) {
    vec_push(conjuncts, condition);
    return;
  }
  FOR_EACH (operand, condition->op->operands) collect_conjuncts(operand, conjuncts);
}

// Whether one of the `conditions` fails, in each lane.
static Value *build_failures(const Widener *w, Builder *b, Values conditions) {
  Value *holds =
      build_constant(b, attr_get_splat(get_widened_type(w, type_get_int(b->ctx, 1)), -1));
  FOR_EACH (condition, conditions)
    holds = build_binary(b, &arith_andi, holds, build_lanes(w, b, condition));
  return build_submask(b, w->mask, build_not(b, holds));
}

void widen_assertions(const Widener *w, Builder *b, Ops assertions) {
  SCOPED ValueVec conjuncts = {}, varying = {};
  FOR_EACH (assertion, assertions) collect_conjuncts(op_get_operand(assertion, 0), &conjuncts);
  Value *fails = build_constant(b, attr_get_bool(b->ctx, false));
  FOR_EACH (conjunct, conjuncts)
    if (is_varying(w, conjunct))
      vec_push(&varying, conjunct);
    else
      fails =
          build_binary(b, &arith_ori, fails, build_not(b, remap_value(w->copies.items, conjunct)));
  fails = build_binary(b, &arith_ori, fails, build_any_lane(b, build_failures(w, b, varying.span)));
  Op *guard = build_scf_if(b, fails, NO_TYPES, false);
  op_set_attr(guard, "weft.unlikely", attr_get_unit(b->ctx));
  Builder inside = builder_at_end(op_get_body(guard));
  Widener unmasked = push_mask(w, nullptr);
  Value *lane = build_first_set_lane(&inside, build_failures(w, &inside, conjuncts.span));
  FOR_EACH (assertion, assertions) build_op_in_lane(&unmasked, &inside, lane, assertion);
}
