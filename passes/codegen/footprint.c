#include "passes/codegen/footprint.h"
#include "passes/codegen/scan.h"
#include <isl/fixed_box.h>

// The points from zero up to each size that is known.
static isl_set *make_box_set(Scop *scop, Ints shape) {
  isl_set *set = isl_set_nat_universe(isl_space_set_alloc(scop->isl, 0, shape.count));
  FOR_EACH (size, shape)
    if (size != DYNAMIC)
      set = isl_set_upper_bound_val(set, isl_dim_set, size_index,
                                    isl_val_int_from_si(scop->isl, size - 1));
  return set;
}

static isl_set *unite_sets(Scop *scop, isl_set *all, isl_set *added) {
  return KEEP(scop, isl_set_union(COPY(all), COPY(added)));
}

// Gives the box around `touched`, as its origin and a set.
static isl_set *compute_bounding_box(Scop *scop, isl_set *touched, Footprint *footprint) {
  isl_fixed_box *box = isl_set_get_simple_fixed_box_hull(touched);
  bool is_valid = isl_fixed_box_is_valid(box) == isl_bool_true;
  isl_multi_aff *origin = KEEP(scop, isl_fixed_box_get_offset(box));
  isl_multi_val *sizes = isl_fixed_box_get_size(box);
  SCOPED IntVec shape = {};
  for (int i = 0; i < isl_multi_val_size(sizes); i++)
    vec_push(&shape, take_int(isl_multi_val_get_at(sizes, i)));
  isl_multi_val_free(sizes);
  isl_fixed_box_free(box);
  if (!is_valid || CONTAINS(shape, DYNAMIC) || scop_has_failed(scop)) return nullptr;
  Scan scan = scan_start(scop);
  footprint->origin = applied_map_compose(scop->first->module, scan_map(&scan, origin));
  footprint->shape = INTERN_SPAN(op_get_context(scop->first), shape.span);
  isl_set *offsets =
      isl_set_align_params(make_box_set(scop, shape.span), isl_multi_aff_get_space(origin));
  return KEEP(scop, isl_set_sum(isl_set_from_multi_aff(COPY(origin)), offsets));
}

bool compute_footprint(Scop *scop, Value *memref, Footprint *footprint) {
  *footprint = (Footprint){};
  isl_set *whole = KEEP(scop, make_box_set(scop, memref->type->shape));
  isl_set *touched = KEEP(scop, isl_set_empty(isl_set_get_space(whole))), *overwritten = touched;
  FOR_EACH (statement, scop->statements)
    FOR_EACH (access, statement->accesses) {
      if (access.memref != memref) continue;
      if (!access.elements || !affine_count_addresses(access.op)) return false;
      isl_set *image = KEEP(scop, isl_set_apply(COPY(statement->domain), COPY(access.elements)));
      touched = unite_sets(scop, touched, image);
      *(access.is_write ? &footprint->is_written : &footprint->is_read) = true;
      if (access.is_write && access.index && !scop->is_approximate)
        overwritten = unite_sets(scop, overwritten, image);
    }
  touched = KEEP(scop, isl_set_coalesce(isl_set_intersect(COPY(touched), COPY(whole))));
  isl_set *box = isl_set_is_empty(touched) == isl_bool_false
                     ? compute_bounding_box(scop, touched, footprint)
                     : nullptr;
  if (!box) return false;
  box = KEEP(scop, isl_set_intersect(COPY(box), COPY(whole)));
  footprint->is_overwritten = isl_set_is_subset(box, overwritten) == isl_bool_true;
  return !scop_has_failed(scop);
}
