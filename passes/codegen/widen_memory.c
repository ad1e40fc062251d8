// The vectorizer's loads and stores.
//
//   uniform subscripts      one scalar load, or one vector of a private buffer
//   strided subscripts      one vector access, marked with LANE_STEP unless it is contiguous
//   varying subscripts      a gather or scatter: one scalar access for each lane, unless
//                           widen_lookup.c applies
//
// Under a mask, a strided access also touches the elements of inactive lanes if those are known to
// exist. Otherwise it does so only while all lanes are active, and else is a gather or scatter.
#include "passes/codegen/address.h"
#include "passes/codegen/widener.h"

static bool is_contiguous(Type *memref, Ints strides) {
  FOR_EACH (stride, strides)
    if (stride != (stride_index == strides.count - 1)) return false;
  return rows_hold_vectors(memref);
}

static bool is_subscript_in_bounds(const Widener *w, AffineAccess access, int dim) {
  int64_t size = access.memref->type->shape.items[dim];
  AffineExpr *subscript = access.index.map->results.items[dim];
  return size != DYNAMIC && range_contains((ValueRange){0, size - 1},
                                           get_expr_range(w->ranges, access.index, subscript));
}

// Uniform subscripts are in bounds as long as a lane is active.
static bool can_access_inactive_lanes(const Widener *w, AffineAccess access, Ints strides) {
  FOR_EACH (stride, strides)
    if (stride && !is_subscript_in_bounds(w, access, stride_index)) return false;
  return !access.is_store || w->how.owns_masked_elements || is_varying(w, access.memref);
}

bool can_speculate_access(const Widener *w, Op *op, AffineAccess access) {
  SCOPED IntVec strides = {};
  if (!get_map_strides(w->uniformity, access.index, &strides)) return false;
  for (int dim = 0; dim < strides.count; dim++)
    if (!is_subscript_in_bounds(w, access, dim)) return false;
  // A store whose operands are all uniform is not masked.
  return !access.is_store || (!are_uniform(w->uniformity, op->operands) &&
                              can_access_inactive_lanes(w, access, strides.span));
}

// Loads a vector, or stores `stored`. Returns the op.
static Op *build_strided_access(const Widener *w, Builder *b, AffineAccess access, Ints strides,
                                Value *stored) {
  Value *memref = remap_value(w->copies.items, access.memref);
  AppliedMap index = get_first_lane_map(w, access.index);
  Type *type = get_widened_type(w, access.value->type);
  Op *wide = stored ? build_affine_store(b, stored, memref, index)
                    : build_affine_load(b, type, memref, index)->op;
  if (!is_varying(w, access.memref) && !is_contiguous(memref->type, strides))
    op_set_attr(wide, LANE_STEP, attr_get_list(b->ctx, 64, strides));
  return wide;
}

static Values widen_strided_access(const Widener *w, Builder *b, AffineAccess access,
                                   Ints strides) {
  Value *stored = access.is_store ? build_lanes(w, b, access.value) : nullptr;
  if (stored && w->mask)
    stored = build_select(b, w->mask, stored,
                          op_get_result(build_strided_access(w, b, access, strides, nullptr)));
  return build_strided_access(w, b, access, strides, stored)->results;
}

static bool has_varying_operand(const Widener *w, AppliedMap index) {
  FOR_EACH (operand, index.operands)
    if (is_varying(w, operand)) return true;
  return false;
}

// Whether a load exists if its operands that are not uniform are 0, given that some lane's does.
static bool can_load_from_zero(const Widener *w, AffineAccess access) {
  Module *module = w->uniformity->loop->module;
  AppliedMap zeroed = access.index;
  FOR_EACH (operand, access.index.operands)
    if (get_lane_stride(w->uniformity, operand))
      zeroed = applied_map_substitute(module, zeroed, operand,
                                      applied_map_from_constant(module->ctx, 0));
  FOR_EACH (size, access.memref->type->shape) {
    AppliedMap subscript =
        applied_map_compose(module, applied_map_slice(access.index, size_index, 1));
    AffineExpr *first = zeroed.map->results.items[size_index];
    if (!are_uniform(w->uniformity, subscript.operands) &&
        (first->kind != EXPR_CONSTANT || first->value < 0 ||
         (first->value && first->value >= size)))
      return false;
  }
  return !access.is_store;
}

void widen_access(const Widener *w, Builder *b, Op *op, AffineAccess access) {
  SCOPED IntVec strides = {};
  SCOPED ValueVec results = {};
  TableLookup lookup = w->how.has_permutes && !w->mask
                           ? match_table_lookup(w->uniformity, w->ranges, op, w->how.lanes)
                           : (TableLookup){};
  if (lookup.column) {
    vec_push(&results, widen_table_lookup(w, b, access, lookup));
  } else if (!get_map_strides(w->uniformity, access.index, &strides) ||
             has_varying_operand(w, access.index) ||
             (op_get_attr(op, "weft.checked") && !is_varying(w, access.memref))) {
    Widener gatherer = *w;
    gatherer.zeroes_inactive_lanes = w->mask && can_load_from_zero(w, access);
    replicate_op(&gatherer, b, op, &results);
  } else if (!w->mask || can_access_inactive_lanes(w, access, strides.span)) {
    vec_append(&results, widen_strided_access(w, b, access, strides.span));
  } else {
    Types types = access.is_store ? NO_TYPES : TYPES(get_widened_type(w, access.value->type));
    Op *choice = build_scf_if(b, build_all_lanes(b, w->mask), types, true);
    Builder whole = builder_at_end(op_get_block(choice, 0));
    Builder partial = builder_at_end(op_get_block(choice, 1));
    Widener unmasked = *w;
    unmasked.mask = nullptr;
    op_set_operands(whole.before, widen_strided_access(&unmasked, &whole, access, strides.span));
    replicate_op(w, &partial, op, &results);
    op_set_operands(partial.before, results.span);
    results.count = 0;
    vec_append(&results, choice->results);
  }
  map_values(w->copies.items, op->results, results.span);
}
