// Which loops have independent iterations. Each loop is modelled on its own, so that all values
// from outside it, loaded or not, are parameters. A subscript that depends on data may name any
// element of its dimension, and a data-dependent condition may hold.
#include "passes/analysis/dependence.h"
#include "passes/analysis/recurrence.h"
#include "passes/irregular/nest.h"

static bool is_carried(Scop *scop, const Statement *a, const Access *x, const Statement *b,
                       const Access *y) {
  isl_map *pairs = compute_access_conflicts(scop, a, x, b, y);
  if (!pairs) return false;
  isl_map *same_iteration = KEEP(scop, isl_map_equate(COPY(pairs), isl_dim_in, 0, isl_dim_out, 0));
  return isl_map_is_subset(pairs, same_iteration) != isl_bool_true;
}

static void add_carried_memrefs(Scop *scop, const Statement *a, const Statement *b, Map *memrefs) {
  for (Access *x = a->accesses.items; x < a->accesses.items + a->accesses.count; x++)
    for (Access *y = b->accesses.items; y < b->accesses.items + b->accesses.count; y++)
      if (!map_get(memrefs, x->memref) && is_carried(scop, a, x, b, y)) map_add(memrefs, x->memref);
}

bool find_carried_memrefs(Nest *nest, Op *loop, Map *memrefs) {
  SCOPED_SCOP *scop = scop_new(nest->aliases, loop, loop);
  WALK_LIKELY (op, loop) {
    if (op->regions.count || op_is(op, &weft_assert)) continue;
    SCOPED EffectVec effects = {};
    op_collect_own_effects(op, &effects);
    bool may_conflict = false;
    FOR_EACH (effect, effects) {
      if (!effect.memref) return false;
      // A buffer that the loop allocates is another one in each iteration.
      bool is_private = op_is_allocation(effect.memref->op) && value_is_inside(effect.memref, loop);
      may_conflict |= !is_private && is_written_in(loop, effect.memref);
      if (!is_private && effect.kinds != EFFECT_READ && value_is_inside(effect.memref, loop))
        return false;
    }
    if (may_conflict) scop_add(scop, OPS(op));
  }
  FOR_EACH (a, scop->statements)
    FOR_EACH (b, DROP(scop->statements.span, a_index)) add_carried_memrefs(scop, a, b, memrefs);
  return !scop_has_failed(scop);
}

void mark_independent_loops(Nest *nest, Op *root) {
  WALK_LIKELY (loop, root) {
    SCOPED_MAP carried = {};
    if (loop != root && op_is(loop, &affine_for) && !op_get_attr(loop, INDEPENDENT) &&
        !op_get_attr(loop, SCALAR) && find_carried_memrefs(nest, loop, &carried) && !carried.count)
      op_set_attr(loop, INDEPENDENT, attr_get_unit(op_get_context(loop)));
  }
}

bool is_reorderable(Nest *nest, Op *loop) {
  SCOPED RecurrenceVec recurrences = {};
  return op_get_attr(loop, INDEPENDENT) &&
         classify_recurrences(loop, nest->pass->settings->fast_math, &recurrences);
}
