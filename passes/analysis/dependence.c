#include "passes/analysis/dependence.h"

// The check is quadratic in time and memory.
enum { MAX_ACCESSES = 400 };

static isl_map *make_all_pairs(const Statement *a, const Statement *b) {
  return isl_map_from_domain_and_range(COPY(a->domain), COPY(b->domain));
}

isl_map *compute_program_order(Scop *scop, const Statement *a, const Statement *b) {
  isl_map *equal_prefix = isl_map_universe(
      isl_space_alloc(scop->isl, 0, statement_get_depth(a), statement_get_depth(b)));
  isl_map *order = isl_map_empty(isl_map_get_space(equal_prefix));
  for (int depth = 0, common = get_common_depth(a, b); depth < common; depth++) {
    order = isl_map_union_disjoint(
        order, isl_map_order_lt(COPY(equal_prefix), isl_dim_in, depth, isl_dim_out, depth));
    equal_prefix = isl_map_equate(equal_prefix, isl_dim_in, depth, isl_dim_out, depth);
  }
  KEEP(scop, equal_prefix);
  return KEEP(scop, a->id < b->id ? isl_map_union_disjoint(order, COPY(equal_prefix)) : order);
}

// The number of the statements' common loops in whose every iteration `memref` is defined anew.
static int get_definition_depth(const Statement *a, const Statement *b, Value *memref) {
  int depth = 0, common = get_common_depth(a, b);
  while (depth < common && value_is_inside(memref, a->loops.items[depth])) depth++;
  return depth;
}

static isl_map *equate_outer(isl_map *pairs, int depth) {
  while (depth--) pairs = isl_map_equate(pairs, isl_dim_in, depth, isl_dim_out, depth);
  return pairs;
}

static bool is_fresh_buffer(Value *memref) {
  return op_is_allocation(memref->op) && !memref_escapes(memref) &&
         !op_get_parent(memref->op)->results.count;
}

isl_map *compute_access_conflicts(Scop *scop, const Statement *a, const Access *x,
                                  const Statement *b, const Access *y) {
  if (!x->is_write && !y->is_write) return nullptr;
  bool is_same = x->memref && x->memref == y->memref;
  if (!is_same && (x->memref || y->memref) && !may_alias(scop->aliases, x->memref, y->memref))
    return nullptr;
  isl_map *pairs = make_all_pairs(a, b);
  Value *base = x->memref && y->memref ? memref_get_base(x->memref) : nullptr;
  int base_depth =
      base && base == memref_get_base(y->memref) ? get_definition_depth(a, b, base) : 0;
  if (base_depth && is_fresh_buffer(base)) pairs = equate_outer(pairs, base_depth);
  if (!is_same) return KEEP(scop, pairs);
  // A memref that is defined in a loop is other storage, or another view of it, in each iteration.
  int depth = get_definition_depth(a, b, x->memref);
  bool is_nested = false;
  FOR_EACH (op, a->ops) is_nested |= op == x->memref->op || value_is_inside(x->memref, op);

  if (is_nested && !is_fresh_buffer(x->memref)) return KEEP(scop, pairs);
  isl_map *others = nullptr;
  if (depth && !is_fresh_buffer(x->memref))
    others = isl_map_subtract(COPY(pairs), equate_outer(COPY(pairs), depth));
  if (x->elements && y->elements)
    pairs = isl_map_intersect(
        pairs, isl_map_apply_range(COPY(x->elements), isl_map_reverse(COPY(y->elements))));
  pairs = equate_outer(pairs, depth);
  return KEEP(scop, others ? isl_map_union(pairs, others) : pairs);
}

bool scop_compute_dependences(Scop *scop, DependenceVec *dependences) {
  int accesses = 0;
  FOR_EACH (statement, scop->statements) accesses += statement->accesses.count;
  if (accesses > MAX_ACCESSES) scop_set_error(scop);
  FOR_EACH (a, scop->statements)
    FOR_EACH (b, scop->statements) {
      if (scop_has_failed(scop)) return false;
      if (a->id >= b->id && !get_common_depth(a, b)) continue;
      for (Access *x = a->accesses.items; x < a->accesses.items + a->accesses.count; x++)
        for (Access *y = b->accesses.items; y < b->accesses.items + b->accesses.count; y++) {
          isl_map *pairs = compute_access_conflicts(scop, a, x, b, y);
          if (pairs)
            pairs =
                KEEP(scop, isl_map_intersect(COPY(pairs), COPY(compute_program_order(scop, a, b))));
          if (pairs && isl_map_is_empty(pairs) == isl_bool_false)
            vec_push(dependences, (Dependence){a, b, x, y, pairs});
        }
    }
  return !scop_has_failed(scop);
}

Distance compute_pairs_distance(isl_map *pairs, isl_aff *at_source, isl_aff *at_sink) {
  int sources = MAX(isl_aff_dim(at_source, isl_dim_in), 0),
      sinks = MAX(isl_aff_dim(at_sink, isl_dim_in), 0);
  isl_aff *difference = aff_combine(isl_aff_add_dims(COPY(at_source), isl_dim_in, sinks), -1,
                                    isl_aff_insert_dims(COPY(at_sink), isl_dim_in, 0, sources));
  isl_set *flat = isl_set_flatten(isl_map_wrap(COPY(pairs)));
  int64_t min = take_int(isl_set_min_val(flat, difference)),
          max = take_int(isl_set_max_val(flat, difference));
  isl_set_free(flat);
  isl_aff_free(difference);
  return (Distance){min, max == DYNAMIC ? INT64_MAX : max};
}

isl_map *restrict_to_same_iteration(Scop *scop, isl_map *pairs, int depth) {
  pairs = KEEP(scop, equate_outer(COPY(pairs), depth));
  return isl_map_is_empty(pairs) == isl_bool_true ? nullptr : pairs;
}

Distance dependence_get_distance(Scop *scop, const Dependence *dependence, int depth) {
  return compute_pairs_distance(dependence->pairs,
                                statement_get_iterator(scop, dependence->from, depth),
                                statement_get_iterator(scop, dependence->to, depth));
}

bool dependence_is_carried(Scop *scop, const Dependence *dependence, int depth) {
  if (depth >= get_common_depth(dependence->from, dependence->to)) return false;
  isl_map *carried = isl_map_order_lt(equate_outer(COPY(dependence->pairs), depth), isl_dim_in,
                                      depth, isl_dim_out, depth);
  return isl_map_is_empty(KEEP(scop, carried)) != isl_bool_true;
}

const char *dependence_to_text(const Dependence *dependence) {
  return describe_dependence(dependence->source->op, dependence->sink->op);
}

const char *describe_dependence(Op *source, Op *sink) {
  return intern_printf(op_get_context(source),
                       "the '%s' at line %d must come before the '%s' at line %d",
                       source->def->name, source->loc.line, sink->def->name, sink->loc.line);
}
