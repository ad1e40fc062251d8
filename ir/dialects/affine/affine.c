// Reading, changing and building the ops of the affine dialect.
#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/arith/arith.h"
#include <string.h>

AppliedMap affine_op_get_map(Op *op) {
  return (AppliedMap){op_is(op, &affine_if) ? op_get_attr(op, "condition")->set->constraints
                                            : op_get_attr(op, "map")->map,
                      op->operands};
}

AppliedMap affine_for_get_lower(Op *loop) {
  return (AppliedMap){op_get_attr(loop, "lowerBoundMap")->map, op_get_operand_group(loop, 0)};
}

AppliedMap affine_for_get_upper(Op *loop) {
  return (AppliedMap){op_get_attr(loop, "upperBoundMap")->map, op_get_operand_group(loop, 1)};
}

int64_t affine_for_get_step(Op *loop) { return op_get_int(loop, "step"); }

void affine_for_set_bounds(Op *loop, AppliedMap lower, AppliedMap upper, int64_t step) {
  // The upper bound's operands may be the loop's own, which setting the lower ones moves.
  upper = applied_map_new(loop->module, upper.map, upper.operands);
  op_set_group(loop, "lowerBoundOperands", lower.operands);
  op_set_group(loop, "upperBoundOperands", upper.operands);
  op_set_attr(loop, "lowerBoundMap", attr_get_map(lower.map));
  op_set_attr(loop, "upperBoundMap", attr_get_map(upper.map));
  op_set_attr(loop, "step", attr_get_index(op_get_context(loop), step));
}

// The distance from the maximum lower bound to the minimum upper bound is the minimum of all
// pairwise distances.
int64_t affine_for_get_trip_count(Op *loop) {
  Context *ctx = op_get_context(loop);
  AppliedMap lower = affine_for_get_lower(loop), upper = affine_for_get_upper(loop);
  SCOPED AffineExprVec distances = {};
  int split = lower.map->results.count;
  for (int i = 0; i < split; i++)
    for (int j = 0; j < upper.map->results.count; j++)
      vec_push(&distances, expr_sub(expr_get_dim(ctx, split + j), expr_get_dim(ctx, i)));
  AppliedMap all =
      applied_map_chain(loop->module, applied_map_join(loop->module, lower, upper), distances.span);
  int64_t min = INT64_MAX, step = affine_for_get_step(loop);
  bool is_known = true;
  FOR_EACH (distance, all.map->results) {
    is_known &= distance->kind == EXPR_CONSTANT;
    if (distance->kind == EXPR_CONSTANT) min = MIN(min, distance->value);
  }
  return min <= 0 ? 0 : is_known ? ceil_div(min, step) : DYNAMIC;
}

void loop_inline(Op *loop, Value *induction) {
  SCOPED ValueVec arguments = {};
  vec_push(&arguments, induction);
  vec_append(&arguments, loop_get_inits(loop));
  block_inline(op_get_body(loop), loop, arguments.span);
  op_replace(loop, op_get_body(loop)->last->operands);
}

void affine_for_promote(Op *loop) {
  Builder b = builder_before(loop);
  Value *induction = loop_get_induction(loop);
  loop_inline(loop, induction->first_use
                        ? build_affine_folded(&b, &affine_max, affine_for_get_lower(loop))
                        : induction);
}

bool affine_bound_is_dim(AppliedMap bound) {
  FOR_EACH (operand, bound.map->results.count > 1 ? bound.operands : NO_VALUES)
    if (!value_is_affine_symbol(operand)) return false;
  return true;
}

int affine_loop_get_rank(Op *loop) {
  return op_is(loop, &affine_for) ? 1 : op_get_body(loop)->args.count;
}

AffineRange affine_loop_get_range(Op *loop, int dim) {
  if (op_is(loop, &affine_for))
    return (AffineRange){affine_for_get_lower(loop), affine_for_get_upper(loop),
                         affine_for_get_step(loop)};
  return (AffineRange){affine_parallel_get_lower(loop, dim), affine_parallel_get_upper(loop, dim),
                       op_get_ints(loop, "steps").items[dim]};
}

static AppliedMap get_bound_group(AppliedMap all, Ints lengths, int dim) {
  int64_t first = 0;
  for (int i = 0; i < dim; i++) first += lengths.items[i];
  return applied_map_slice(all, (int)first, (int)lengths.items[dim]);
}

AppliedMap affine_parallel_get_lower(Op *loop, int dim) {
  AffineMap *map = op_get_attr(loop, "lowerBoundsMap")->map;
  return get_bound_group((AppliedMap){map, SLICE(loop->operands, 0, affine_map_count_inputs(map))},
                         op_get_ints(loop, "lowerBoundsGroups"), dim);
}

AppliedMap affine_parallel_get_upper(Op *loop, int dim) {
  AffineMap *map = op_get_attr(loop, "upperBoundsMap")->map;
  Values operands = DROP(loop->operands, loop->operands.count - affine_map_count_inputs(map));
  return get_bound_group((AppliedMap){map, operands}, op_get_ints(loop, "upperBoundsGroups"), dim);
}

// As in MLIR, a sum starts from +0.0, though only -0.0 leaves every float unchanged.
Scalar affine_get_reduction_start(int64_t kind, Type *type) {
  return kind == RMW_ADDF || kind == RMW_ASSIGN ? 0 : get_combiner_identity(get_rmw_op(kind), type);
}

Attr *affine_get_groups_attr(Context *ctx, Ints lengths) {
  return attr_get_dense(type_get_tensor(INTS(lengths.count), type_get_int(ctx, 32)), lengths);
}

static void set_parallel_bound(Op *loop, const AppliedMap *bounds, const char *map_name,
                               const char *groups_name, ValueVec *operands) {
  AppliedMap all = applied_map_from_values(loop->module, NO_VALUES);
  SCOPED IntVec lengths = {};
  for (int dim = 0; dim < op_get_body(loop)->args.count; dim++) {
    all = applied_map_join(loop->module, all, bounds[dim]);
    vec_push(&lengths, bounds[dim].map->results.count);
  }
  all = applied_map_compose(loop->module, all);
  op_set_attr(loop, map_name, attr_get_map(all.map));
  op_set_attr(loop, groups_name, affine_get_groups_attr(op_get_context(loop), lengths.span));
  vec_append(operands, all.operands);
}

void affine_parallel_set_bounds(Op *loop, const AppliedMap *lower, const AppliedMap *upper) {
  SCOPED ValueVec operands = {};
  set_parallel_bound(loop, lower, "lowerBoundsMap", "lowerBoundsGroups", &operands);
  set_parallel_bound(loop, upper, "upperBoundsMap", "upperBoundsGroups", &operands);
  op_set_operands(loop, operands.span);
}

static bool is_load(Op *op) { return op_is(op, &affine_load) || op_is(op, &affine_vector_load); }
static bool is_store(Op *op) { return op_is(op, &affine_store) || op_is(op, &affine_vector_store); }

int affine_count_addresses(Op *op) {
  if (op_is(op, &affine_dma_start)) return 3;
  return is_load(op) || is_store(op) || op_is(op, &affine_prefetch) || op_is(op, &affine_dma_wait);
}

const char *affine_get_address_attr(const OpDef *def, int which) {
  static const char *const names[] = {"src_map", "dst_map", "tag_map"};
  return def == &affine_dma_start ? names[which] : def == &affine_dma_wait ? "tag_map" : "map";
}

AffineAddress affine_get_address(Op *op, int which) {
  AffineAddress address = {.position = is_store(op)};
  for (int i = 0; i <= which; i++) {
    if (i) address.position += 1 + address.index.operands.count;
    AffineMap *map = op_get_attr(op, affine_get_address_attr(op->def, i))->map;
    address.index =
        (AppliedMap){map, SLICE(op->operands, address.position + 1, affine_map_count_inputs(map))};
  }
  address.memref = op_get_operand(op, address.position);
  return address;
}

static Values get_operands_after(Op *op, AffineAddress address) {
  return DROP(op->operands, address.position + 1 + address.index.operands.count);
}

void affine_address_set(Op *op, int which, Value *memref, AppliedMap index) {
  AffineAddress old = affine_get_address(op, which);
  SCOPED ValueVec operands = {};
  vec_append(&operands, SLICE(op->operands, 0, old.position));
  vec_push(&operands, memref);
  vec_append(&operands, index.operands);
  vec_append(&operands, get_operands_after(op, old));
  op_set_operands(op, operands.span);
  op_set_attr(op, affine_get_address_attr(op->def, which), attr_get_map(index.map));
}

Values affine_get_trailing_operands(Op *op) {
  return get_operands_after(op, affine_get_address(op, affine_count_addresses(op) - 1));
}

bool affine_get_access(Op *op, AffineAccess *access) {
  if (!is_load(op) && !is_store(op)) return false;
  AffineAddress address = affine_get_address(op, 0);
  *access = (AffineAccess){address.memref, address.index,
                           is_store(op) ? op_get_operand(op, 0) : op_get_result(op), is_store(op)};
  return true;
}

void affine_access_set(Op *op, Value *memref, AppliedMap index) {
  affine_address_set(op, 0, memref, index);
}

typedef AppliedMap Change(Module *module, AppliedMap applied);

static bool update_for(Op *loop, Change *change) {
  AppliedMap lower = change(loop->module, affine_for_get_lower(loop));
  AppliedMap upper = change(loop->module, affine_for_get_upper(loop));
  if (applied_map_equal(lower, affine_for_get_lower(loop)) &&
      applied_map_equal(upper, affine_for_get_upper(loop)))
    return false;
  affine_for_set_bounds(loop, lower, upper, affine_for_get_step(loop));
  return true;
}

static bool update_parallel(Op *loop, Change *change) {
  static const char *const names[] = {"lowerBoundsMap", "upperBoundsMap"};
  SCOPED ValueVec operands = {};
  bool changed = false;
  for (int side = 0, first = 0; side < 2; side++) {
    AffineMap *map = op_get_attr(loop, names[side])->map;
    AppliedMap old = {map, SLICE(loop->operands, first, affine_map_count_inputs(map))};
    AppliedMap new = change(loop->module, old);
    first += old.operands.count;
    vec_append(&operands, new.operands);
    if (applied_map_equal(old, new)) continue;
    op_set_attr(loop, names[side], attr_get_map(new.map));
    changed = true;
  }
  if (changed) op_set_operands(loop, operands.span);
  return changed;
}

static bool update_own_map(Op *op, Change *change) {
  AppliedMap new = change(op->module, affine_op_get_map(op));
  if (applied_map_equal(new, affine_op_get_map(op))) return false;
  op_set_operands(op, new.operands);
  if (op_is(op, &affine_if))
    op_set_attr(
        op, "condition",
        attr_get_set(integer_set_get(new.map, op_get_attr(op, "condition")->set->is_equality)));
  else
    op_set_attr(op, "map", attr_get_map(new.map));
  return true;
}

bool affine_op_update(Op *op, Change *change) {
  if (op_is(op, &affine_for)) return update_for(op, change);
  if (op_is(op, &affine_parallel)) return update_parallel(op, change);
  if (op_is(op, &affine_if) || op->def->verify == verify_affine_apply)
    return update_own_map(op, change);
  bool changed = false;
  for (int i = 0; i < affine_count_addresses(op); i++) {
    AffineAddress address = affine_get_address(op, i);
    AppliedMap index = change(op->module, address.index);
    if (applied_map_equal(index, address.index)) continue;
    affine_address_set(op, i, address.memref, index);
    changed = true;
  }
  return changed;
}

bool affine_op_compose(Op *op) { return affine_op_update(op, applied_map_compose); }
bool affine_op_simplify(Op *op) { return affine_op_update(op, applied_map_simplify); }

// The block's first `induction_count` arguments are induction variables.
static void add_body(Op *op, int region, int induction_count, Types carried) {
  Block *body = region_add_block(op->regions.items[region], NO_TYPES);
  for (int i = 0; i < induction_count; i++) block_add_arg(body, type_get_index(op_get_context(op)));
  FOR_EACH (type, carried) block_add_arg(body, type);
  Builder inside = builder_at_end(body);
  BUILD(&inside, &affine_yield);
}

Op *build_affine_for(Builder *b, AppliedMap lower, AppliedMap upper, int64_t step, Values inits) {
  OpState state = {&affine_for, .results = values_get_types(inits),
                   .attrs = NAMED_ATTRS({"lowerBoundMap", attr_get_map(lower.map)},
                                        {"step", attr_get_index(b->ctx, step)},
                                        {"upperBoundMap", attr_get_map(upper.map)})};
  Op *loop = build_grouped(b, state, GROUPS(lower.operands, upper.operands, inits));
  add_body(loop, 0, 1, state.results);
  return loop;
}

Op *build_affine_if(Builder *b, IntegerSet *set, Values operands, Types results, bool has_else) {
  Op *op = BUILD(b, &affine_if, .operands = operands, .results = results,
                 .attrs = NAMED_ATTRS({"condition", attr_get_set(set)}));
  for (int region = 0; region <= has_else; region++) add_body(op, region, 0, NO_TYPES);
  return op;
}

Op *build_affine_parallel(Builder *b, const AppliedMap *lower, const AppliedMap *upper, Ints steps,
                          Ints reductions, Types results) {
  Op *loop = BUILD(b, &affine_parallel, .results = results,
                   .attrs = NAMED_ATTRS({"reductions", attr_get_i64_array(b->ctx, reductions)},
                                        {"steps", attr_get_i64_array(b->ctx, steps)}));
  add_body(loop, 0, steps.count, NO_TYPES);
  affine_parallel_set_bounds(loop, lower, upper);
  return loop;
}

Value *build_affine(Builder *b, const OpDef *def, AppliedMap applied) {
  return op_get_result(BUILD(b, def, .operands = applied.operands,
                             .results = TYPES(type_get_index(b->ctx)),
                             .attrs = NAMED_ATTRS({"map", attr_get_map(applied.map)})));
}

Value *build_affine_folded(Builder *b, const OpDef *def, AppliedMap applied) {
  applied = applied_map_compose(b->block->module, applied);
  if (applied.map->results.count > 1) return build_affine(b, def, applied);
  AffineExpr *expr = applied.map->results.items[0];
  if (expr->left) return build_affine(b, &affine_apply, applied);
  return expr->kind == EXPR_CONSTANT ? build_index(b, expr->value) : applied.operands.items[0];
}

Value *build_affine_load(Builder *b, Type *type, Value *memref, AppliedMap index) {
  OpState state = {type == memref->type->element ? &affine_load : &affine_vector_load,
                   .results = TYPES(type), .attrs = NAMED_ATTRS({"map", attr_get_map(index.map)})};
  return op_get_result(build_grouped(b, state, GROUPS(VALUES(memref), index.operands)));
}

Op *build_affine_store(Builder *b, Value *value, Value *memref, AppliedMap index) {
  OpState state = {value->type == memref->type->element ? &affine_store : &affine_vector_store,
                   .attrs = NAMED_ATTRS({"map", attr_get_map(index.map)})};
  return build_grouped(b, state, GROUPS(VALUES(value), VALUES(memref), index.operands));
}

Op *build_affine_dma(Builder *b, const OpDef *def, const AffineAddress *addresses, Values counts) {
  SCOPED ValueVec operands = {};
  SCOPED NamedAttrVec maps = {};
  for (int i = 0; i < (def == &affine_dma_start ? 3 : 1); i++) {
    vec_push(&operands, addresses[i].memref);
    vec_append(&operands, addresses[i].index.operands);
    vec_push(&maps,
             (NamedAttr){affine_get_address_attr(def, i), attr_get_map(addresses[i].index.map)});
  }
  vec_append(&operands, counts);
  return BUILD(b, def, .operands = operands.span, .attrs = maps.span);
}

void copy_discardable_attrs(Op *from, Op *to) {
  FOR_EACH (attr, from->attrs)
    if (!op_def_find_attr(from->def, attr.name) && strcmp(attr.name, "operandSegmentSizes") != 0)
      op_set_attr(to, attr.name, attr.value);
}

Op *affine_for_to_parallel(Op *loop) {
  Builder b = builder_before(loop);
  AppliedMap lower = affine_for_get_lower(loop), upper = affine_for_get_upper(loop);
  Op *parallel =
      build_affine_parallel(&b, &lower, &upper, INTS(affine_for_get_step(loop)), NO_INTS, NO_TYPES);
  block_inline(op_get_body(loop), op_get_body(parallel)->last, op_get_body(parallel)->args);
  copy_discardable_attrs(loop, parallel);
  op_erase(loop);
  return parallel;
}
