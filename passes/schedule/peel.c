// Peeling the ends of a non-rectangular tile, such as the part of a triangle in some rows.
#include "passes/schedule/primitives.h"

bool can_peel_tiles(const StatementDomain *domain, Dims reduction_dims) {
  isl_basic_set *hull = isl_set_affine_hull(COPY(domain->instances));
  isl_basic_set *bounds = isl_set_simple_hull(COPY(domain->instances));
  bool is_dense = isl_basic_set_dim(bounds, isl_dim_div) == 0;
  FOR_DIMS (dim, get_free_dims(domain))
    is_dense &= isl_basic_set_involves_dims(hull, isl_dim_set, dim, 1) == isl_bool_false;
  isl_basic_set_free(hull);
  isl_basic_set_free(bounds);
  return reduction_dims && is_dense &&
         (__builtin_popcount(reduction_dims) == 1 || !is_non_rectangular(domain, reduction_dims));
}

// The constraint at the corner of the ranges where it is tightest.
static isl_set *tighten_constraint(isl_constraint *constraint, TileRanges ranges) {
  isl_aff *aff = isl_constraint_get_aff(constraint);
  FOR_EACH (range, ranges) {
    int64_t factor = take_int(isl_aff_get_coefficient_val(aff, isl_dim_in, range.dim));
    isl_aff *corner = aff_add_constant(COPY(range.first), factor < 0 ? range.size - 1 : 0);
    aff = aff_combine(corner, factor, isl_aff_set_coefficient_si(aff, isl_dim_in, range.dim, 0));
  }
  return aff_get_nonnegative_set(aff);
}

PeeledTile peel_tile(Cursor *cursor, SchedulingProblem tile, TileRanges ranges,
                     Dims reduction_dims) {
  Scop *scop = tile.scop;
  const StatementDomain *domain = &tile.domains.items[0];
  reduction_dims &= get_free_dims(domain);
  if (!reduction_dims || !is_non_rectangular(domain, reduction_dims))
    return (PeeledTile){tile, {scop}, tile, {scop}};
  int dim = __builtin_ctz(reduction_dims);
  isl_set *after_head = COPY(domain->instances), *before_tail = COPY(domain->instances);
  isl_constraint_list *constraints = KEEP(
      scop,
      isl_basic_set_get_constraint_list(KEEP(scop, isl_set_simple_hull(COPY(domain->instances)))));
  for (int i = 0; i < isl_constraint_list_size(constraints); i++) {
    isl_constraint *constraint = KEEP(scop, isl_constraint_list_get_at(constraints, i));
    int64_t factor = take_int(isl_constraint_get_coefficient_val(constraint, isl_dim_set, dim));
    isl_set **bounded = factor > 0 ? &after_head : &before_tail;
    if (factor) *bounded = isl_set_intersect(*bounded, tighten_constraint(constraint, ranges));
  }
  isl_set *head = KEEP(scop, isl_set_subtract(COPY(domain->instances), COPY(after_head)));
  isl_set *tail = KEEP(scop, isl_set_subtract(COPY(after_head), COPY(before_tail)));
  isl_set *core = KEEP(scop, isl_set_intersect(after_head, before_tail));
  SchedulingProblem parts[3],
      all = split_index_sets(cursor, tile, (Subsets[]){&head, &core, &tail}, 3, parts);
  return (PeeledTile){all, parts[0], parts[1], parts[2]};
}
