#include "ir/dialects/linalg/pack.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"

PackedDims pack_get_dims(Op *op, int unpacked_dim) {
  Ints permutation = op_get_ints(op, "outer_dims_perm");
  int tile = INDEX_OF(op_get_ints(op, "inner_dims_pos"), unpacked_dim);
  return (PackedDims){permutation.count ? INDEX_OF(permutation, unpacked_dim) : unpacked_dim,
                      tile < 0 ? -1 : type_get_rank(pack_get_unpacked(op)->type) + tile, tile};
}

static bool verify_dim_list(Op *op, const char *name, int rank) {
  Ints dims = op_get_ints(op, name);
  FOR_EACH (dim, dims)
    if (dim < 0 || dim >= rank || INDEX_OF(dims, dim) != dim_index)
      return op_report_error(op, "needs distinct dimensions below %d in '%s'", rank, name);
  return true;
}

static bool verify_packed_size(Op *op, int dim, int64_t expected) {
  int64_t size = pack_get_packed(op)->type->shape.items[dim];
  return size == DYNAMIC || expected == DYNAMIC || size == expected ||
         op_report_error(op, "needs size %lld in dimension %d of the packed tensor",
                         (long long)expected, dim);
}

static bool verify_tiling(Op *op, int dim, int64_t size) {
  PackedDims dims = pack_get_dims(op, dim);
  if (dims.tile < 0) return verify_packed_size(op, dims.outer, size);
  int64_t tile = op_get_ints(op, "static_inner_tiles").items[dims.tile];
  if (tile == DYNAMIC) tile = pack_get_packed(op)->type->shape.items[dims.inner];
  if (tile == DYNAMIC) return true;
  if (tile <= 0) return op_report_error(op, "needs positive tile sizes");
  if (size != DYNAMIC && size % tile && op->def == &linalg_pack &&
      !op_get_part(op, "padding_value"))
    return op_report_error(op,
                           "needs a padding value, since the tile size %lld does not divide %lld",
                           (long long)tile, (long long)size);
  return verify_packed_size(op, dims.inner, tile) &&
         verify_packed_size(op, dims.outer, size == DYNAMIC ? DYNAMIC : ceil_div(size, tile));
}

static bool verify_pack(Op *op) {
  Type *unpacked = pack_get_unpacked(op)->type, *packed = pack_get_packed(op)->type;
  int rank = type_get_rank(unpacked), tile_count = op_get_ints(op, "inner_dims_pos").count;
  int permuted_count = op_get_ints(op, "outer_dims_perm").count;
  Value *padding = op->def == &linalg_pack ? op_get_part(op, "padding_value") : nullptr;
  if (packed->element != unpacked->element || (padding && padding->type != packed->element))
    return op_report_error(op, "needs one element type for its tensors and its padding");
  if (op_get_ints(op, "static_inner_tiles").count != tile_count)
    return op_report_error(op, "needs one tile size for each of its %d tiled dimensions",
                           tile_count);
  if (type_get_rank(packed) != rank + tile_count)
    return op_report_error(op, "needs a packed tensor of rank %d", rank + tile_count);
  if (permuted_count && permuted_count != rank)
    return op_report_error(op, "needs a permutation of %d numbers as 'outer_dims_perm'", rank);
  if (!verify_dim_list(op, "inner_dims_pos", rank) ||
      !verify_dim_list(op, "outer_dims_perm", rank) ||
      !verify_mixed(op, "inner_tiles", "static_inner_tiles"))
    return false;
  FOR_EACH (size, unpacked->shape)
    if (!verify_tiling(op, size_index, size)) return false;
  return true;
}

// Padding is lost by unpacking, so only an op without it undoes an unpack.
static Folded fold_pack(Op *op) {
  Op *inverse = op_get_operand(op, 0)->op;
  Type *type = op_get_result(op)->type;
  Scalar splat;
  if (!type_has_static_shape(type) || !type_count_elements(type) ||
      (op->def == &linalg_pack && op_get_part(op, "padding_value")))
    return (Folded){};
  if (value_get_splat(op_get_operand(op, 0), &splat))
    return (Folded){.constant = attr_get_splat(type, splat)};
  if (!op_is(inverse, op->def == &linalg_pack ? &linalg_unpack : &linalg_pack) ||
      op_get_attr(op, "inner_dims_pos") != op_get_attr(inverse, "inner_dims_pos") ||
      op_get_attr(op, "outer_dims_perm") != op_get_attr(inverse, "outer_dims_perm") ||
      !mixeds_equal(pack_get_tiles(op), pack_get_tiles(inverse)))
    return (Folded){};
  return (Folded){op_get_operand(inverse, 0)};
}

static const char *get_result_name(Op *op, Value *result) {
  return op->def == &linalg_pack ? "pack" : "unpack";
}

#define RELAYOUT(padding_format) \
  .results = PARTS({"result", &ranked_tensor}), \
  .attrs = ATTR_PARTS({"outer_dims_perm", &i64_list_attr, OPTIONAL}, \
                      {"inner_dims_pos", &i64_list_attr}, {"static_inner_tiles", &i64_list_attr}), \
  .rules = RULES({"result", "dest"}), \
  .format = " $source" padding_format "{ outer_dims_perm = $outer_dims_perm} inner_dims_pos = " \
            "$inner_dims_pos inner_tiles = [@mixed(inner_tiles, static_inner_tiles)] into " \
            "$dest@attrs : @type(source) -> @type(dest)", \
  .directives = DIRECTIVES(&mixed_directive), .verify = verify_pack, \
  .value_name = get_result_name, .fold = fold_pack

const OpDef linalg_pack = {
    "linalg.pack",
    "The tensor as tiles, padded where they do not divide it.",
    PARTS({"source", &ranked_tensor}, {"dest", &ranked_tensor},
          {"padding_value", &any_type, OPTIONAL}, {"inner_tiles", &index_type, VARIADIC}),
    .traits = TRAIT_MAY_TRAP | TRAIT_SEGMENTED,
    RELAYOUT("{ padding_value($padding_value : @type(padding_value))}"),
};

const OpDef linalg_unpack = {
    "linalg.unpack",
    "The tensor that has these tiles, without their padding.",
    PARTS({"source", &ranked_tensor}, {"dest", &ranked_tensor},
          {"inner_tiles", &index_type, VARIADIC}),
    .traits = TRAIT_MAY_TRAP,
    RELAYOUT(""),
};
