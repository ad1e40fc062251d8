#include "passes/analysis/scop.h"
#include "passes/analysis/isl_affine.h"
#include <isl/options.h>
#include <stdlib.h>

// isl counts pivots and allocations, of which a million take one or two seconds.
enum { BASE_QUOTA = 1000 * 1000, STATEMENT_QUOTA = 100 * 1000, MAX_QUOTA = 10 * 1000 * 1000 };
// With more loops, or more divisions in one subscript, each of those takes far longer.
enum { MAX_LOOPS = 24, MAX_DIVISIONS = 2 };

Scop *scop_new(Aliases *aliases, Op *first, Op *last) {
  Scop *scop = must_calloc(1, sizeof *scop);
  *scop = (Scop){aliases, first, last, isl_ctx_alloc()};
  isl_options_set_on_error(scop->isl, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(scop->isl, BASE_QUOTA);
  return scop;
}

void scop_free(Scop **handle) {
  Scop *scop = *handle;
  if (!scop) return;
  FOR_EACH (owned, scop->owned) owned.release(owned.object);
  isl_ctx_free(scop->isl);
  vec_free(&scop->owned);
  vec_free(&scop->statements);
  map_free(&scop->parameters);
  arena_free(&scop->arena);
  free(scop);
}

void *scop_keep(Scop *scop, OwnedObject owned) {
  vec_push(&scop->owned, owned);
  return owned.object;
}

bool scop_has_failed(Scop *scop) { return isl_ctx_last_error(scop->isl) != isl_error_none; }

void scop_set_error(Scop *scop) {
  isl_ctx_set_error(scop->isl, isl_error_unsupported);
  isl_ctx_abort(scop->isl);
}

isl_id *scop_get_parameter(Scop *scop, Value *value) {
  isl_id *id = value ? map_get(&scop->parameters, value) : nullptr;
  if (id) return id;
  id = KEEP(scop, isl_id_alloc(scop->isl, "p", arena_copy(&scop->arena, &value, sizeof(Value *))));
  if (value) map_set(&scop->parameters, value, id);
  return id;
}

Value **parameter_get_value(isl_id *parameter) { return isl_id_get_user(parameter); }

int get_common_depth(const Statement *a, const Statement *b) {
  int depth = 0;
  while (depth < MIN(a->loops.count, b->loops.count) &&
         a->loops.items[depth] == b->loops.items[depth])
    depth++;
  return depth;
}

static isl_aff *make_zero(Scop *scop, int depth) {
  return isl_aff_zero_on_domain(
      isl_local_space_from_space(isl_space_set_alloc(scop->isl, 0, depth)));
}

static isl_aff *make_iterator(Scop *scop, int depth, int position) {
  return isl_aff_set_coefficient_si(make_zero(scop, depth), isl_dim_in, position, 1);
}

isl_aff *statement_get_iterator(Scop *scop, const Statement *statement, int depth) {
  return KEEP(scop, make_iterator(scop, statement_get_depth(statement), depth));
}

isl_aff *statement_get_constant(Scop *scop, const Statement *statement, int64_t constant) {
  return KEEP(scop, aff_add_constant(make_zero(scop, statement_get_depth(statement)), constant));
}

int64_t take_int(isl_val *value) {
  bool fits = isl_val_is_int(value) == isl_bool_true && isl_val_cmp_si(value, INT64_MAX) <= 0 &&
              isl_val_cmp_si(value, -INT64_MAX) >= 0;
  int64_t result = fits ? isl_val_get_num_si(value) : DYNAMIC;
  isl_val_free(value);
  return result;
}

static isl_val *make_val(isl_aff *aff, int64_t n) {
  return aff ? isl_val_int_from_si(isl_aff_get_ctx(aff), n) : nullptr;
}

isl_aff *aff_combine(isl_aff *a, int64_t factor, isl_aff *b) {
  a = isl_aff_align_params(a, isl_aff_get_space(b));
  b = isl_aff_align_params(b, isl_aff_get_space(a));
  return isl_aff_add(isl_aff_scale_val(a, make_val(a, factor)), b);
}

isl_aff *aff_add_constant(isl_aff *aff, int64_t constant) {
  return isl_aff_add_constant_val(aff, make_val(aff, constant));
}

isl_aff *aff_from_parameter(isl_aff *like, isl_id *parameter) {
  isl_space *space = isl_space_add_param_id(isl_aff_get_domain_space(like), COPY(parameter));
  return isl_aff_param_on_domain_space_id(space, COPY(parameter));
}

isl_set *aff_get_nonnegative_set(isl_aff *aff) {
  return isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(aff));
}

isl_set *aff_get_range_set(isl_aff *aff, int64_t size) {
  if (size == 1) return isl_set_from_basic_set(isl_aff_zero_basic_set(aff));
  isl_set *from_zero = aff_get_nonnegative_set(COPY(aff));
  return isl_set_intersect(from_zero,
                           aff_get_nonnegative_set(aff_add_constant(isl_aff_neg(aff), size - 1)));
}

// Whether an equality gives the dimension as a function of the parameters.
static bool is_fixed_by_equality(isl_basic_set *set, int dim) {
  isl_mat *rows =
      isl_basic_set_equalities_matrix(set, isl_dim_set, isl_dim_div, isl_dim_param, isl_dim_cst);
  int column_count = isl_basic_set_dim(set, isl_dim_set) + isl_basic_set_dim(set, isl_dim_div);
  bool is_fixed = false;
  for (int row = 0; row < isl_mat_rows(rows) && !is_fixed; row++) {
    is_fixed = true;
    for (int column = 0; column < column_count && is_fixed; column++)
      is_fixed = (take_int(isl_mat_get_element_val(rows, row, column)) != 0) == (column == dim);
  }
  isl_mat_free(rows);
  return is_fixed;
}

// The maximum distance along `dim` from a point of `from` to one of `to`; NaN if there is none.
// The product of basic sets, unlike that of sets, spends no time on a test for emptiness.
static isl_val *compute_max_distance(isl_basic_set *from, isl_basic_set *to, int dim) {
  int count = MAX(isl_basic_set_dim(from, isl_dim_set), 0);
  isl_basic_set *pairs = isl_basic_set_flat_product(from, to);
  isl_aff *distance =
      isl_aff_zero_on_domain(isl_local_space_from_space(isl_basic_set_get_space(pairs)));
  distance = isl_aff_set_coefficient_si(isl_aff_set_coefficient_si(distance, isl_dim_in, dim, -1),
                                        isl_dim_in, count + dim, 1);
  isl_val *max = isl_basic_set_max_val(pairs, distance);
  isl_basic_set_free(pairs);
  isl_aff_free(distance);
  return max;
}

int64_t set_extent(isl_set *set, int dim) {
  isl_basic_set_list *parts = isl_set_get_basic_set_list(set);
  int count = isl_basic_set_list_size(parts);
  int64_t extent = count < 0 ? DYNAMIC : 0;
  for (int i = 0; i < count * count && extent != DYNAMIC; i++) {
    isl_basic_set *from = isl_basic_set_list_get_at(parts, i / count);
    if (count == 1 && is_fixed_by_equality(from, dim)) {
      extent = isl_basic_set_is_empty(from) != isl_bool_true;
      isl_basic_set_free(from);
      break;
    }
    isl_val *max = compute_max_distance(from, isl_basic_set_list_get_at(parts, i % count), dim);
    bool is_empty = isl_val_is_nan(max) == isl_bool_true;
    int64_t size = size_add(take_int(max), 1);
    if (!is_empty) extent = size == DYNAMIC ? DYNAMIC : MAX(extent, size);
  }
  isl_basic_set_list_free(parts);
  return extent;
}

Sets filter_nonempty_sets(Scop *scop, Sets sets) {
  Sets result = {ARENA_NEW(&scop->arena, isl_set *, sets.count), 0};
  FOR_EACH (set, sets)
    if (isl_set_is_empty(set) == isl_bool_false) result.items[result.count++] = set;
  return result;
}

Sets split_into_convex_parts(Scop *scop, isl_set *set) {
  if (isl_set_n_basic_set(set) == 1) return filter_nonempty_sets(scop, (Sets){&set, 1});
  set = KEEP(scop, isl_set_make_disjoint(isl_set_coalesce(COPY(set))));
  isl_basic_set_list *list = KEEP(scop, isl_set_get_basic_set_list(set));
  SCOPED VEC_OF(isl_set *, Sets) parts = {};
  for (int i = 0; i < isl_basic_set_list_size(list); i++)
    vec_push(&parts, KEEP(scop, isl_set_from_basic_set(isl_basic_set_list_get_at(list, i))));
  return filter_nonempty_sets(scop, parts.span);
}

// Translates the affine expressions that stand inside `loops`. Its functions return new objects,
// or null for what is not affine.
typedef struct {
  Scop *scop;
  Ops loops;
} Nest;

static bool is_in_run(Scop *scop, Op *op) {
  op = op_find_ancestor_in(op, scop->first->block);
  return op && !op_is_before(op, scop->first) && !op_is_before(scop->last, op);
}

static isl_aff *translate_expr(Nest nest, AffineExpr *expr, AppliedMap applied);

static isl_aff *translate_value(Nest nest, Value *value) {
  int64_t constant;
  if (value_get_int(value, &constant))
    return aff_add_constant(make_zero(nest.scop, nest.loops.count), constant);
  FOR_EACH (loop, nest.loops)
    if (loop_get_induction(loop) == value)
      return make_iterator(nest.scop, nest.loops.count, loop_index);
  if (op_is(value->op, &affine_apply)) {
    AppliedMap applied = applied_map_compose(
        value->op->module, (AppliedMap){op_get_attr(value->op, "map")->map, value->op->operands});
    isl_aff *aff = translate_expr(nest, applied.map->results.items[0], applied);
    if (aff) return aff;
  }
  if (is_in_run(nest.scop, value->op ? value->op : block_get_parent(value->block))) return nullptr;
  return aff_from_parameter(KEEP(nest.scop, make_zero(nest.scop, nest.loops.count)),
                            scop_get_parameter(nest.scop, value));
}

typedef struct {
  Nest nest;
  AppliedMap applied;
} AppliedInNest;

static isl_aff *translate_leaf(AffineExpr *leaf, const void *data) {
  const AppliedInNest *site = data;
  return leaf->kind == EXPR_CONSTANT
             ? aff_add_constant(make_zero(site->nest.scop, site->nest.loops.count), leaf->value)
             : translate_value(site->nest, applied_map_get_operand(site->applied, leaf));
}

static isl_aff *translate_expr(Nest nest, AffineExpr *expr, AppliedMap applied) {
  return translate_to_isl(nest.scop, expr, translate_leaf, &(AppliedInNest){nest, applied});
}

static isl_set *make_universe(Nest nest) {
  return isl_set_universe(isl_space_set_alloc(nest.scop->isl, 0, nest.loops.count));
}

// A bound that is not affine is left out, which makes the set larger.
static isl_set *compute_loop_iterations(Nest nest, Op *loop) {
  isl_aff *iterator = KEEP(nest.scop, translate_value(nest, loop_get_induction(loop)));
  isl_set *set = make_universe(nest);
  isl_pw_aff *progress = nullptr;
  bool has_start = true;
  for (int upper = 0; upper < 2; upper++) {
    AppliedMap bound = upper ? affine_for_get_upper(loop) : affine_for_get_lower(loop);
    FOR_EACH (expr, bound.map->results) {
      isl_aff *limit = translate_expr(nest, expr, bound);
      nest.scop->is_approximate |= !limit;
      has_start &= limit || upper;
      if (!limit) continue;
      isl_aff *past = aff_combine(limit, -1, COPY(iterator));
      if (!upper && affine_for_get_step(loop) > 1)
        progress = progress ? isl_pw_aff_min(progress, isl_pw_aff_from_aff(COPY(past)))
                            : isl_pw_aff_from_aff(COPY(past));
      set = isl_set_intersect(
          set, aff_get_nonnegative_set(upper ? aff_add_constant(isl_aff_neg(past), -1) : past));
    }
  }
  if (progress && has_start)
    return isl_set_intersect(set, isl_pw_aff_zero_set(isl_pw_aff_mod_val(
                                      progress, make_val(iterator, affine_for_get_step(loop)))));
  isl_pw_aff_free(progress);
  return set;
}

static isl_set *compute_branch_iterations(Nest nest, Op *branch, bool is_then) {
  IntegerSet *condition = op_get_attr(branch, "condition")->set;
  isl_set *set = make_universe(nest);
  FOR_EACH (expr, condition->constraints->results) {
    isl_aff *aff =
        translate_expr(nest, expr, (AppliedMap){condition->constraints, branch->operands});
    if (!aff) {
      nest.scop->is_approximate = true;
      isl_set_free(set);
      return make_universe(nest);
    }
    set = isl_set_intersect(set, condition->is_equality.items[expr_index]
                                     ? aff_get_range_set(aff, 1)
                                     : aff_get_nonnegative_set(aff));
  }
  return is_then ? set : isl_set_complement(set);
}

static Ops collect_enclosing_loops(Scop *scop, Op *op) {
  SCOPED OpVec inner_first = {};
  for (; op->block != scop->first->block; op = op_get_parent(op))
    if (op_is(op_get_parent(op), &affine_for)) vec_push(&inner_first, op_get_parent(op));
  Op **loops = ARENA_NEW(&scop->arena, Op *, inner_first.count);
  FOR_EACH (loop, inner_first) loops[inner_first.count - 1 - loop_index] = loop;
  return (Ops){loops, inner_first.count};
}

// The iterations of the nest in which `op` may run, as far as the ops around it up to `outermost`
// say.
static isl_set *compute_iterations(Nest nest, Op *op, Block *outermost) {
  isl_set *set = make_universe(nest);
  for (; op->block != outermost; op = op_get_parent(op)) {
    Op *around = op_get_parent(op);
    if (op_is(around, &affine_for))
      set = isl_set_intersect(set, compute_loop_iterations(nest, around));
    if (op_is(around, &affine_if))
      set = isl_set_intersect(
          set, compute_branch_iterations(nest, around, op->block == op_get_body(around)));
  }
  return isl_set_coalesce(set);
}

// The elements from `index` on, `extents.items[i]` of them in dimension i.
typedef struct {
  AppliedMap index;
  Ints extents;
  bool is_scalar;
} AccessedBox;

// Returns false unless `op` is an affine access or a vector transfer. The box of a transfer
// includes the lanes that are masked or out of bounds.
static bool get_accessed_box(Scop *scop, Op *op, AccessedBox *box) {
  AffineAccess affine;
  Transfer transfer;
  bool is_affine = affine_get_access(op, &affine);
  if (!is_affine && !transfer_of(op, &transfer)) return false;
  AppliedMap index =
      is_affine ? affine.index : applied_map_from_values(op->module, transfer.indices);
  int rank = index.map->results.count;
  int64_t *extents = ARENA_NEW(&scop->arena, int64_t, rank);
  for (int dim = 0; dim < rank; dim++) extents[dim] = 1;
  *box = (AccessedBox){index, {extents, rank}};
  if (is_affine) {
    Type *type = affine.value->type;
    Ints shape = type == affine.memref->type->element ? NO_INTS : type->shape;
    for (int i = 1; i <= MIN(rank, shape.count); i++)
      extents[rank - i] = shape.items[shape.count - i];
    box->is_scalar = !shape.count;
  } else {
    FOR_EACH (expr, transfer.map->results)
      if (expr->kind == EXPR_DIM)
        extents[expr->value] = transfer.vector->type->shape.items[expr_index];
  }
  return true;
}

static void describe_elements(Scop *scop, Statement *statement, Op *top, AccessedBox box,
                              Access *access) {
  Nest nest = {scop,
               access->op == top ? statement->loops : collect_enclosing_loops(scop, access->op)};
  // An op that is pulled in from a loop further out runs in the statement's iterations.
  if (access->op != top && top->block != statement_get_op(statement)->block) return;
  int depth = statement_get_depth(statement);
  isl_space *space = isl_space_alloc(scop->isl, 0, nest.loops.count, 0);
  isl_multi_aff *index = isl_multi_aff_zero(COPY(space));
  isl_map *elements = isl_map_universe(space);
  bool is_exact = access->op == top && box.is_scalar;

  FOR_EACH (expr, box.index.map->results) {
    isl_aff *aff = translate_expr(nest, expr, box.index);
    if (isl_aff_dim(aff, isl_dim_div) > MAX_DIVISIONS) aff = isl_aff_free(aff);
    int64_t extent = box.extents.items[expr_index];
    is_exact &= aff != nullptr;
    if (!aff) {
      elements = isl_map_add_dims(elements, isl_dim_out, 1);
      continue;
    }
    index = isl_multi_aff_flat_range_product(index, isl_multi_aff_from_aff(COPY(aff)));
    isl_map *touched = isl_map_from_aff(aff);
    if (extent > 1) {
      isl_map *lanes = isl_map_from_domain_and_range(
          make_universe(nest), aff_get_range_set(make_iterator(scop, 1, 0), extent));
      lanes = isl_map_align_params(lanes, isl_map_get_space(touched));
      touched = isl_map_sum(touched, lanes);
    }
    elements = isl_map_flat_range_product(elements, touched);
  }
  if (access->op != top) {
    bool was_approximate = scop->is_approximate;
    elements = isl_map_intersect_domain(elements, compute_iterations(nest, access->op, top->block));
    elements = isl_map_project_out(elements, isl_dim_in, depth, nest.loops.count - depth);
    scop->is_approximate = was_approximate;
  }
  KEEP(scop, index);
  access->elements = KEEP(scop, elements);
  access->index = is_exact ? index : nullptr;
}

// Each stride must exceed all that the dimensions with smaller strides span.
static bool are_strides_injective(Ints shape, Ints strides) {
  FOR_EACH (stride, strides) {
    int64_t spanned = 0;
    if (shape.items[stride_index] == 1) continue;
    FOR_EACH (other, strides) {
      if (other_index == stride_index || shape.items[other_index] == 1) continue;
      if (other == DYNAMIC || (stride != DYNAMIC && llabs(other) <= llabs(stride)))
        spanned = size_add(spanned, size_mul(other == DYNAMIC ? other : llabs(other),
                                             size_add(shape.items[other_index], -1)));
    }
    if (stride == DYNAMIC || spanned == DYNAMIC || spanned >= llabs(stride)) return false;
  }
  return true;
}

bool memref_has_distinct_elements(Value *memref) {
  for (; memref->type->layout; memref = op_get_operand(memref->op, 0)) {
    if (memref->op && op_get_attr(memref->op, "weft.distinct")) return true;
    SCOPED IntVec strides = {};
    int64_t offset;
    if (type_get_strides(memref->type, &strides, &offset) &&
        are_strides_injective(memref->type->shape, strides.span))
      return true;
    bool is_injective = op_has(memref->op, TRAIT_VIEW) &&
                        !op_is(memref->op, &memref_reinterpret_cast) &&
                        !op_is(memref->op, &memref_extract_strided_metadata);
    if (op_is(memref->op, &memref_subview))
      FOR_EACH (stride, op_get_ints(memref->op, "static_strides"))
        is_injective &= stride != 0 && stride != DYNAMIC;
    if (!is_injective || op_get_operand(memref->op, 0)->type->unranked) return false;
  }
  return true;
}

// The same pointer for accesses that name the same elements from the same block.
static const void *get_access_key(Op *op, Value *memref, AccessedBox box) {
  SCOPED VEC(const void *) parts = {};
  vec_append(&parts, box.index.operands);
  vec_push(&parts, box.index.map);
  vec_push(&parts, memref);
  FOR_EACH (extent, box.extents) vec_push(&parts, INT_TO_POINTER(extent));
  vec_push(&parts, INT_TO_POINTER(box.is_scalar));
  vec_push(&parts, op->block);
  return intern_bytes(op_get_context(op), parts.items, sizeof *parts.items * parts.count);
}

static void describe_accesses(Scop *scop, Statement *statement) {
  SCOPED_MAP described = {}; // key -> 1 + the position of its first access
  SCOPED VEC(Access) accesses = {};
  SCOPED EffectVec effects = {};
  FOR_EACH (top, statement->ops)
    WALK (op, top) {
      effects.count = 0;
      op_collect_own_effects(op, &effects);
      FOR_EACH (effect, effects) {
        if (effect.kinds == EFFECT_ALLOCATE) continue;
        Access access = {op, effect.memref, effect.kinds != EFFECT_READ};
        AccessedBox box;
        if (effect.memref && get_accessed_box(scop, op, &box) &&
            memref_has_distinct_elements(effect.memref)) {
          const void *key = get_access_key(op, effect.memref, box);
          intptr_t duplicate = POINTER_TO_INT(map_get(&described, key));
          if (duplicate) {
            access.elements = accesses.items[duplicate - 1].elements;
            access.index = accesses.items[duplicate - 1].index;
          } else {
            describe_elements(scop, statement, top, box, &access);
            map_set(&described, key, INT_TO_POINTER(accesses.count + 1));
          }
        }
        vec_push(&accesses, access);
      }
    }
  statement->accesses.items =
      arena_copy(&scop->arena, accesses.items, sizeof(Access) * accesses.count);
  statement->accesses.count = accesses.count;
}

Statement *scop_add(Scop *scop, Ops ops) {
  Statement *statement = ARENA_NEW(&scop->arena, Statement, 1);
  statement->id = scop->statements.count;
  statement->ops = (Ops){arena_copy(&scop->arena, ops.items, sizeof(Op *) * ops.count), ops.count};
  statement->loops = collect_enclosing_loops(scop, LAST(ops));
  if (statement->loops.count > MAX_LOOPS) scop_set_error(scop);
  statement->domain =
      KEEP(scop, compute_iterations((Nest){scop, statement->loops}, LAST(ops), scop->first->block));
  isl_ctx_set_max_operations(
      scop->isl, MIN(isl_ctx_get_max_operations(scop->isl) + STATEMENT_QUOTA, MAX_QUOTA));
  describe_accesses(scop, statement);
  vec_push(&scop->statements, statement);
  return statement;
}

static void add_effects_of(Scop *scop, Op *op) {
  if (op_is(op, &affine_for) || op_is(op, &affine_if)) {
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region)
        FOR_OPS (inner, block) add_effects_of(scop, inner);
  } else if (op_get_effect_kinds(op) & ~EFFECT_ALLOCATE) {
    scop_add(scop, OPS(op));
  }
}

void scop_add_effects(Scop *scop) {
  for (Op *op = scop->first; op != scop->last->next; op = op->next) add_effects_of(scop, op);
}
