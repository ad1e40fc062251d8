#include "passes/codegen/scan.h"
#include "ir/core/limits.h"
#include "passes/analysis/isl_affine.h"
#include <isl/stride_info.h>

Scan scan_start(Scop *scop) {
  return (Scan){scop, builder_before(scop->first),
                KEEP(scop, isl_set_universe(isl_space_params_alloc(scop->isl, 0)))};
}

// Collects the results and operands of an affine map.
typedef struct {
  Scan *scan;
  ValueVec dims, symbols;
  AffineExprVec results;
} MapBuilder;

static AffineExpr *translate_parameter(isl_id *parameter, void *data) {
  MapBuilder *map = data;
  Context *ctx = map->scan->b.ctx;
  Value *value = parameter ? *parameter_get_value(parameter) : nullptr;
  if (!value) {
    scop_set_error(map->scan->scop);
    return expr_get_constant(ctx, 0);
  }
  bool is_symbol = value_is_affine_symbol(value);
  ValueVec *list = is_symbol ? &map->symbols : &map->dims;
  if (!CONTAINS(*list, value)) vec_push(list, value);
  return (is_symbol ? expr_get_symbol : expr_get_dim)(ctx, INDEX_OF(*list, value));
}

// Appends the function rounded down, and consumes it.
static void add_result(MapBuilder *map, isl_aff *aff) {
  vec_push(&map->results, translate_from_isl(map->scan->scop, aff, translate_parameter, map));
}

static AppliedMap finish_map(MapBuilder *map) {
  Module *module = map->scan->b.block->module;
  AffineMap *result =
      affine_map_get(module->ctx, map->dims.count, map->symbols.count, map->results.span);
  vec_append(&map->dims, map->symbols);
  AppliedMap applied = applied_map_compose(module, (AppliedMap){result, map->dims.span});
  vec_free(&map->dims);
  vec_free(&map->symbols);
  vec_free(&map->results);
  return applied;
}

AppliedMap scan_map(Scan *scan, isl_multi_aff *functions) {
  MapBuilder map = {scan};
  for (int i = 0; i < isl_multi_aff_size(functions); i++)
    add_result(&map, isl_multi_aff_get_at(functions, i));
  return finish_map(&map);
}

Value *scan_value(Scan *scan, isl_aff *function) {
  MapBuilder map = {scan};
  add_result(&map, COPY(function));
  return build_affine_folded(&scan->b, &affine_apply, finish_map(&map));
}

static isl_constraint_list *get_constraints(Scop *scop, isl_basic_set *set) {
  return KEEP(scop, isl_basic_set_get_constraint_list(set));
}

// A convex set around `set`, whose divisions are all explicit.
static isl_basic_set *compute_hull(Scop *scop, isl_set *set) {
  return KEEP(scop, isl_basic_set_remove_redundancies(
                        isl_basic_set_remove_unknown_divs(isl_set_simple_hull(set))));
}

static Scan add_context(Scan scan, isl_set *condition) {
  scan.known = KEEP(scan.scop, isl_set_intersect_params(COPY(scan.known), condition));
  return scan;
}

static Scan enter_block(Scan scan, Block *block) {
  scan.b = builder_at_end(block);
  return scan;
}

bool scan_knows(const Scan *scan, isl_set *condition) {
  return isl_set_is_subset(scan->known, condition) == isl_bool_true;
}

Scan scan_if(Scan *scan, isl_set *condition, Scan *otherwise) {
  Scop *scop = scan->scop;
  isl_set *unknown = isl_set_gist_params(COPY(condition), COPY(scan->known));
  isl_basic_set *test = compute_hull(scop, unknown);
  isl_constraint_list *constraints = get_constraints(scop, test);
  if (otherwise) *otherwise = (Scan){scop};
  if (isl_constraint_list_size(constraints) <= 0) return *scan;
  MapBuilder map = {scan};
  SCOPED IntVec is_equality = {};
  for (int i = 0; i < isl_constraint_list_size(constraints); i++) {
    isl_constraint *constraint = KEEP(scop, isl_constraint_list_get_at(constraints, i));
    add_result(&map, isl_constraint_get_aff(constraint));
    vec_push(&is_equality, isl_constraint_is_equality(constraint) == isl_bool_true);
  }
  AppliedMap applied = finish_map(&map);
  Op *branch = build_affine_if(&scan->b, integer_set_get(applied.map, is_equality.span),
                               applied.operands, NO_TYPES, otherwise != nullptr);
  if (otherwise) *otherwise = enter_block(*scan, op_get_block(branch, 1));
  Scan inside =
      add_context(enter_block(*scan, op_get_body(branch)), isl_set_from_basic_set(COPY(test)));
  if (otherwise && !scan_knows(&inside, condition)) scop_set_error(scop);
  return inside;
}

// Consumes `set`.
static isl_set *project_out_unbound(Scop *scop, isl_set *set) {
  for (int i = isl_set_dim(set, isl_dim_param) - 1; i >= 0; i--) {
    isl_id *parameter = KEEP(scop, isl_set_get_dim_id(set, isl_dim_param, i));
    if (parameter && !*parameter_get_value(parameter))
      set = isl_set_project_out(set, isl_dim_param, i, 1);
  }
  return set;
}

// The values of `parameter`, as a set of one dimension over the bound parameters.
static isl_set *project_onto_parameter(Scop *scop, isl_id *parameter, isl_set *needed) {
  isl_set *set = isl_set_from_params(isl_set_params(COPY(needed)));
  set = isl_set_align_params(
      set, isl_space_add_param_id(isl_space_params_alloc(scop->isl, 0), COPY(parameter)));
  set = project_out_unbound(scop, isl_set_move_dims(set, isl_dim_set, 0, isl_dim_param, 0, 1));
  isl_space *unnamed = isl_space_add_dims(
      isl_space_set_from_params(isl_space_params(isl_set_get_space(set))), isl_dim_set, 1);
  return KEEP(scop, isl_set_reset_space(set, unnamed));
}

// Fills the gaps in a set of one dimension.
static isl_set *remove_strides(Scop *scop, isl_set *values) {
  values = isl_set_remove_unknown_divs(COPY(values));
  return KEEP(scop,
              isl_set_coalesce(isl_set_remove_divs_involving_dims(values, isl_dim_set, 0, 1)));
}

// The constraints around a set without gaps that are not yet known.
static isl_basic_set *compute_range_hull(Scan *scan, isl_set *values) {
  isl_basic_set *new_constraints = compute_hull(scan->scop, COPY(values));
  if (isl_set_involves_dims(values, isl_dim_param, 0, isl_set_dim(values, isl_dim_param)))
    new_constraints =
        compute_hull(scan->scop, isl_set_gist_params(isl_set_from_basic_set(COPY(new_constraints)),
                                                     COPY(scan->known)));
  return KEEP(scan->scop,
              isl_basic_set_remove_divs_involving_dims(COPY(new_constraints), isl_dim_set, 0, 1));
}

typedef VEC(isl_aff *) AffVec;

// Appends the lower bounds, or exclusive upper bounds, of a convex set of one dimension.
static void collect_bounds(Scop *scop, isl_basic_set *range, bool upper, AffVec *bounds) {
  isl_constraint_list *constraints = get_constraints(scop, range);
  for (int i = 0; i < isl_constraint_list_size(constraints); i++) {
    isl_constraint *constraint = KEEP(scop, isl_constraint_list_get_at(constraints, i));
    int64_t factor =
        take_coefficient(scop, isl_constraint_get_coefficient_val(constraint, isl_dim_set, 0));
    if (!factor ||
        (isl_constraint_is_equality(constraint) != isl_bool_true && upper != (factor < 0)))
      continue;
    isl_aff *bound = isl_constraint_get_bound(constraint, isl_dim_set, 0);
    vec_push(bounds, KEEP(scop, upper ? aff_add_constant(bound, 1) : isl_aff_ceil(bound)));
  }
}

static AppliedMap build_map(Scan *scan, const AffVec *results) {
  MapBuilder map = {scan};
  FOR_EACH (result, *results) add_result(&map, COPY(result));
  return finish_map(&map);
}

static AppliedMap build_bounds(Scan *scan, isl_basic_set *range, bool upper) {
  SCOPED AffVec bounds = {};
  collect_bounds(scan->scop, range, upper, &bounds);
  return build_map(scan, &bounds);
}

// `value` where the set has elements, and possibly elsewhere; else `otherwise`.
static Value *build_if_nonempty(Scan *scan, isl_set *set, Value *value, Value *otherwise) {
  Scop *scop = scan->scop;
  Builder *b = &scan->b;
  isl_set *unknown =
      isl_set_gist_params(project_out_unbound(scop, isl_set_params(COPY(set))), COPY(scan->known));
  isl_constraint_list *constraints = get_constraints(scop, compute_hull(scop, unknown));
  for (int i = 0; i < isl_constraint_list_size(constraints); i++) {
    isl_constraint *constraint = KEEP(scop, isl_constraint_list_get_at(constraints, i));
    Value *slack = scan_value(scan, KEEP(scop, isl_constraint_get_aff(constraint)));
    bool is_equality = isl_constraint_is_equality(constraint) == isl_bool_true;
    Value *holds = build_cmpi(b, is_equality ? CMPI_EQ : CMPI_SGE, slack, build_index(b, 0));
    value = build_select(b, holds, value, otherwise);
  }
  return value;
}

Value *scan_bound(Scan *scan, isl_set *values, bool upper) {
  Scop *scop = scan->scop;
  Value *neutral = build_index(&scan->b, upper ? -MAX_ELEMENT_COUNT : MAX_ELEMENT_COUNT);
  Value *outer = nullptr;
  FOR_EACH (part, split_into_convex_parts(scop, remove_strides(scop, values))) {
    AppliedMap bound = build_bounds(scan, compute_hull(scop, COPY(part)), upper);
    if (!bound.map->results.count) scop_set_error(scop);
    if (scop_has_failed(scop)) break;
    Value *own = build_affine_folded(&scan->b, upper ? &affine_min : &affine_max, bound);
    own = build_if_nonempty(scan, part, own, neutral);
    outer = outer ? build_binary(&scan->b, upper ? &arith_maxsi : &arith_minsi, outer, own) : own;
  }
  return outer ? outer : build_index(&scan->b, 0);
}

// Ranges such as 0..n and 0..m have no affine bound in common; then it is computed from each one's.
static AppliedMap build_outer_bound(Scan *scan, isl_set *values, isl_basic_set *hull, bool upper) {
  AppliedMap bound = build_bounds(scan, hull, upper);
  if (bound.map->results.count) return bound;
  scan->scop->has_loose_bounds = true;
  return applied_map_from_values(scan->b.block->module, VALUES(scan_bound(scan, values, upper)));
}

static bool is_single_value(AppliedMap lower, AppliedMap upper) {
  if (lower.map->results.count != 1 || upper.map->results.count != 1 ||
      !values_equal(lower.operands, upper.operands))
    return false;
  AffineExpr *count =
      expr_simplify(expr_sub(upper.map->results.items[0], lower.map->results.items[0]),
                    lower.map->num_dims, lower.map->num_symbols);
  return count->kind == EXPR_CONSTANT && count->value == 1;
}

// The values `offset + size * n` for all integers n.
typedef struct {
  isl_aff *offset;
  int64_t size;
} Stride;

static Stride find_stride(Scan *scan, isl_set *values) {
  values = KEEP(scan->scop, isl_set_intersect_params(COPY(values), COPY(scan->known)));
  isl_stride_info *info = isl_set_get_stride_info(values, 0);
  Stride stride = {KEEP(scan->scop, isl_stride_info_get_offset(info)),
                   take_coefficient(scan->scop, isl_stride_info_get_stride(info))};
  isl_stride_info_free(info);
  return stride;
}

static isl_aff *round_up_to_stride(Scan *scan, isl_aff *bound, Stride stride) {
  isl_aff *count =
      isl_aff_scale_down_ui(aff_combine(COPY(stride.offset), -1, COPY(bound)), stride.size);
  isl_aff *rounded = aff_combine(isl_aff_ceil(count), stride.size, COPY(stride.offset));
  isl_multi_aff *gist = KEEP(
      scan->scop, isl_multi_aff_gist_params(isl_multi_aff_from_aff(rounded), COPY(scan->known)));
  return KEEP(scan->scop, isl_multi_aff_get_at(gist, 0));
}

static isl_set *restrict_to_stride(isl_set *values, Stride stride) {
  isl_aff *value =
      isl_aff_var_on_domain(isl_local_space_from_space(isl_set_get_space(values)), isl_dim_set, 0);
  isl_aff *distance = aff_combine(COPY(stride.offset), -1, value);
  isl_val *size = isl_val_int_from_si(isl_aff_get_ctx(distance), stride.size);
  return isl_set_intersect(values, aff_get_range_set(isl_aff_mod_val(distance, size), 1));
}

// scan_loop for Scop.keeps_loop_form. It puts no condition around the loop, so bands stay perfect.
static Scan scan_strided_loop(Scan *scan, isl_id *parameter, isl_set *exact, int64_t step,
                              Op **loop) {
  Scop *scop = scan->scop;
  isl_basic_set *hull = compute_range_hull(scan, remove_strides(scop, exact));
  SCOPED AffVec lower = {}, upper = {};
  collect_bounds(scop, hull, false, &lower);
  collect_bounds(scop, hull, true, &upper);
  if (!lower.count || !upper.count) scop_set_error(scop);
  isl_set *values = isl_set_drop_constraints_not_involving_dims(isl_set_from_basic_set(COPY(hull)),
                                                                isl_dim_set, 0, 1);
  Stride stride = find_stride(scan, exact);
  if (step == 1 && stride.size <= INT32_MAX) step = stride.size;
  if (stride.size > 1 && stride.size <= INT32_MAX && step % stride.size == 0) {
    FOR_EACH (bound, lower) lower.items[bound_index] = round_up_to_stride(scan, bound, stride);
    values = restrict_to_stride(values, stride);
  }
  if (step > 1 && lower.count == 1)
    values = restrict_to_stride(values, (Stride){lower.items[0], step});
  Op *created =
      build_affine_for(&scan->b, build_map(scan, &lower), build_map(scan, &upper), step, NO_VALUES);
  if (loop) *loop = created;
  Scan inside = enter_block(*scan, op_get_body(created));
  return scan_bind(&inside, parameter, loop_get_induction(created), KEEP(scop, values));
}

Scan scan_loop(Scan *scan, isl_id *parameter, isl_set *needed, int64_t step, Op **loop) {
  Scop *scop = scan->scop;
  isl_set *exact = project_onto_parameter(scop, parameter, needed);
  if (scop->keeps_loop_form) return scan_strided_loop(scan, parameter, exact, step, loop);
  isl_set *values = remove_strides(scop, exact);
  isl_basic_set *hull = compute_range_hull(scan, values);
  // Conditions on the outer parameters alone are tested once, outside.
  isl_basic_set *outside =
      isl_basic_set_drop_constraints_involving_dims(COPY(hull), isl_dim_set, 0, 1);
  Scan inside =
      scan_if(scan, KEEP(scop, isl_set_from_basic_set(isl_basic_set_params(outside))), nullptr);
  Scan *here = inside.b.block == scan->b.block ? scan : &inside;
  AppliedMap lower = build_outer_bound(here, values, hull, false),
             upper = build_outer_bound(here, values, hull, true);
  Value *value;
  if (!loop && is_single_value(lower, upper)) {
    value = build_affine_folded(&here->b, &affine_apply, lower);
  } else {
    Op *created = build_affine_for(&here->b, lower, upper, step, NO_VALUES);
    if (loop) *loop = created;
    inside.b = builder_at_end(op_get_body(created));
    value = loop_get_induction(created);
  }
  values = KEEP(scop, isl_set_from_basic_set(COPY(hull)));
  scan_add_stride(&inside, parameter, values, step);
  return scan_bind(&inside, parameter, value, values);
}

void scan_add_stride(Scan *scan, isl_id *parameter, isl_set *values, int64_t step) {
  StridedLoop loop = {parameter, values, step, scan->strides};
  if (step > 1 && step <= INT32_MAX)
    scan->strides = arena_copy(&scan->scop->arena, &loop, sizeof loop);
}

bool scan_knows_with_strides(const Scan *scan, isl_set *condition) {
  Scop *scop = scan->scop;
  Scan strided = *scan;
  for (const StridedLoop *loop = scan->strides; loop; loop = loop->outer) {
    SCOPED AffVec lower = {};
    collect_bounds(scop, KEEP(scop, isl_set_simple_hull(COPY(loop->values))), false, &lower);
    if (lower.count != 1) continue;
    isl_set *values = isl_set_universe(isl_set_get_space(loop->values));
    values = KEEP(scop, restrict_to_stride(values, (Stride){lower.items[0], loop->step}));
    strided = add_context(strided, COPY(constrain_parameter(scop, loop->parameter, values)));
  }
  return scan_knows(&strided, condition);
}

isl_set *constrain_parameter(Scop *scop, isl_id *parameter, isl_set *values) {
  isl_set *named = isl_set_set_dim_id(COPY(values), isl_dim_set, 0, COPY(parameter));
  return KEEP(scop, isl_set_params(isl_set_move_dims(named, isl_dim_param, 0, isl_dim_set, 0, 1)));
}

Scan scan_bind(const Scan *scan, isl_id *parameter, Value *value, isl_set *values) {
  if (parameter) *parameter_get_value(parameter) = value;
  return add_context(*scan, COPY(constrain_parameter(scan->scop, parameter, values)));
}

Range scan_range(Scan *scan, isl_set *values) {
  Scop *scop = scan->scop;
  values = remove_strides(scop, values);
  isl_basic_set *hull = compute_range_hull(scan, values);
  isl_set *bounded = KEEP(scop, isl_set_drop_constraints_not_involving_dims(
                                    isl_set_from_basic_set(COPY(hull)), isl_dim_set, 0, 1));
  return (Range){
      build_affine_folded(&scan->b, &affine_max, build_outer_bound(scan, values, hull, false)),
      build_affine_folded(&scan->b, &affine_min, build_outer_bound(scan, values, hull, true)),
      bounded,
      set_extent(KEEP(scop, isl_set_intersect_params(COPY(bounded), COPY(scan->known))), 0)};
}

typedef struct {
  Scan *scan;
  PointVisitor *visit;
  void *data;
} PointScan;

static isl_stat visit_case(isl_set *condition, isl_multi_aff *point, void *user) {
  PointScan *job = user;
  Scop *scop = job->scan->scop;
  KEEP(scop, point);
  isl_set *explicit = KEEP(scop, isl_set_compute_divs(condition));
  FOR_EACH (part, split_into_convex_parts(scop, explicit)) {
    Scan inside = *job->scan;
    if (!scan_knows(&inside, part)) {
      if (isl_set_is_disjoint(part, inside.known) != isl_bool_false) continue;
      inside = scan_if(job->scan, part, nullptr);
      // The guard must be exact, or the statement would run where it should not.
      if (!scan_knows(&inside, part)) scop_set_error(scop);
    }
    if (!scop_has_failed(scop)) job->visit(&inside, point, job->data);
  }
  return isl_stat_ok;
}

void scan_point(Scan *scan, isl_set *set, PointVisitor *visit, void *data) {
  isl_pw_multi_aff *cases = KEEP(scan->scop, isl_pw_multi_aff_from_set(COPY(set)));
  isl_pw_multi_aff_foreach_piece(cases, visit_case, &(PointScan){scan, visit, data});
}

void scan_iterators(Scan *scan, const Statement *statement, isl_multi_aff *point, Map *mapping) {
  FOR_EACH (loop, statement->loops)
    map_set(mapping, loop_get_induction(loop),
            scan_value(scan, KEEP(scan->scop, isl_multi_aff_get_at(point, loop_index))));
}

bool scan_finish(Scop *scop, Op *previous) {
  if (scop_has_failed(scop)) {
    while (scop->first->prev != previous) op_erase(scop->first->prev);
    return false;
  }
  while (scop->first != scop->last) {
    scop->last = scop->last->prev;
    op_erase(scop->last->next);
  }
  op_erase(scop->first);
  return true;
}
