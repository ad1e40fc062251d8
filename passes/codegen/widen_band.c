#include "passes/codegen/reduction.h"
#include "passes/codegen/widener.h"

VectorBand vector_band_analyze(Ops loops, Ints shape) {
  VectorBand band = {shape, .uniformity = {loops.items[0]}};
  FOR_EACH (loop, loops) {
    int64_t trips = affine_for_get_trip_count(loop);
    BandDim *dim = &band.dims[loop_index];
    *dim = (BandDim){loop, affine_for_get_step(loop),
                     trips == DYNAMIC || trips % shape.items[loop_index],
                     uniformity_compute(loop, NO_VALUES)};
    FOR_EACH (entry, dim->uniformity.strides)
      if (entry.value && get_lane_stride(&band.uniformity, (Value *)entry.key) != VARYING)
        map_set(&band.uniformity.strides, entry.key, entry.value);
  }
  return band;
}

void vector_band_free(VectorBand *band) {
  for (int dim = 0; dim < band->shape.count; dim++) uniformity_free(&band->dims[dim].uniformity);
  uniformity_free(&band->uniformity);
}

int64_t vector_band_find_memref_dim(const VectorBand *band, int dim, AppliedMap index) {
  SCOPED IntVec strides = {};
  int64_t found = -1;
  get_map_strides(&band->dims[dim].uniformity, index, &strides);
  FOR_EACH (stride, strides) {
    if (stride && (stride != 1 || found >= 0)) return DYNAMIC;
    if (stride) found = stride_index;
  }
  return found;
}

// The number of iterations that remain along `dim`, the current one included.
static Value *build_remaining_count(const Widener *w, Builder *b, const BandDim *dim) {
  Module *module = dim->loop->module;
  AppliedMap upper = affine_for_get_upper(dim->loop);
  AppliedMap inputs = applied_map_join(
      module, applied_map_from_values(module, VALUES(loop_get_induction(dim->loop))), upper);
  SCOPED AffineExprVec counts = {};
  for (int i = 1; i <= upper.map->results.count; i++)
    vec_push(&counts, expr_apply_constant(
                          EXPR_CEILDIV, expr_sub(expr_get_dim(b->ctx, i), expr_get_dim(b->ctx, 0)),
                          dim->step));
  return build_affine_folded(b, &affine_min,
                             applied_map_chain(module, get_first_lane_map(w, inputs), counts.span));
}

// The mask of a transfer with the permutation `map`; null if all lanes are active.
static Value *build_tail_mask(const Widener *w, Builder *b, AffineMap *map) {
  const VectorBand *band = w->band;
  bool is_needed = false;
  for (int dim = 0; dim < band->shape.count; dim++)
    is_needed |= band->dims[dim].has_tail && transfer_mask_dim(map, dim) >= 0;
  if (!is_needed) return nullptr;
  Value *sizes[MAX_BAND_RANK];
  FOR_EACH (size, band->shape)
    if (transfer_mask_dim(map, size_index) >= 0)
      sizes[transfer_mask_dim(map, size_index)] =
          band->dims[size_index].has_tail ? build_remaining_count(w, b, &band->dims[size_index])
                                          : build_index(b, size);
  Type *type = transfer_mask_type(get_widened_type(w, type_get_index(b->ctx)), map);
  return build_create_mask(b, (Values){sizes, type_get_rank(type)}, type->shape);
}

void widen_to_transfer(const Widener *w, Builder *b, Op *op, AffineAccess access) {
  SCOPED ValueVec indices = {};
  SCOPED AffineExprVec dims = {};
  SCOPED IntVec in_bounds = {};
  AppliedMap index = get_first_lane_map(w, access.index);
  while (indices.count < index.map->results.count)
    vec_push(&indices,
             build_affine_folded(b, &affine_apply, applied_map_slice(index, indices.count, 1)));
  for (int i = 0; i < w->band->shape.count; i++) {
    int64_t dim = vector_band_find_memref_dim(w->band, i, access.index);
    vec_push(&dims, dim < 0 ? expr_get_constant(b->ctx, 0) : expr_get_dim(b->ctx, (int)dim));
    vec_push(&in_bounds, dim < 0 || !w->band->dims[i].has_tail);
  }
  AffineMap *map = affine_map_get(b->ctx, indices.count, 0, dims.span);
  Transfer t = {access.memref, indices.span, map, in_bounds.span, build_tail_mask(w, b, map)};
  if (access.is_store)
    t.vector = build_lanes(w, b, access.value);
  else
    t.padding = build_constant(b, attr_get_scalar(access.value->type, 0));
  Op *transfer = access.is_store
                     ? build_transfer_write(b, t)
                     : build_transfer_read(b, t, get_widened_type(w, access.value->type))->op;
  copy_discardable_attrs(op, transfer);
  map_values(w->copies.items, op->results, transfer->results);
}

// Keeps the partial results of the lanes that are past the loop's end.
static void mask_yielded_values(const Widener *w, Op *wide) {
  Builder b = builder_at_end(op_get_body(wide));
  Value *mask = build_tail_mask(w, &b, affine_map_get_identity(b.ctx, 1));
  FOR_EACH (previous, loop_get_iter_args(wide))
    if (mask)
      op_set_operand(b.before, previous_index,
                     build_select(&b, mask, op_get_operand(b.before, previous_index), previous));
}

void vector_band_widen(const VectorBand *band) {
  Op *root = band->dims[0].loop;
  SCOPED_REDUCTIONS reductions = reductions_prepare(&root);
  SCOPED ValueVec results = {}, identities = {};
  Builder b = builder_before(root);
  vec_append(&results, loop_get_inits(root));
  build_partial_inits(&b, &reductions, results.span, &identities);
  op_set_group(root, "inits", identities.span);
  FOR_EACH (size, band->shape) {
    Op *loop = band->dims[size_index].loop;
    affine_for_set_bounds(loop, affine_for_get_lower(loop), affine_for_get_upper(loop),
                          affine_for_get_step(loop) * size);
  }
  SCOPED_MAP mapping = {};
  Widener w = {{.unroll_factor = 1}, &band->uniformity, .copies = {&mapping, 1}, .band = band};
  widen_uniform_control(&w, &b, root);
  Op *wide = root->prev;
  if (results.count) mask_yielded_values(&w, wide);
  FOR_EACH (recurrence, reductions.recurrences) {
    CombiningKind kind;
    get_combining_kind(recurrence.combiner, &kind);
    results.items[recurrence_index] = build_reduction(
        &b, kind, wide->results.items[recurrence_index], results.items[recurrence_index]);
  }
  op_replace(root, results.span);
}
