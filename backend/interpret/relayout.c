// Ops that rearrange a tensor's elements, or give their bits another type.
#include "backend/interpret/machine.h"
#include "ir/dialects/linalg/pack.h"
#include "ir/dialects/tensor/gather.h"

static void check_tiles(Machine *m, Op *op, const View *unpacked, const View *packed) {
  Values dynamic = op_get_group(op, "inner_tiles");
  Index tiles;
  get_mixed(m, op_get_ints(op, "static_inner_tiles"), &dynamic, tiles);
  bool may_pad = op->def == &linalg_unpack || op_get_part(op, "padding_value");
  FOR_EACH (size, view_shape(unpacked)) {
    PackedDims dims = pack_get_dims(op, size_index);
    int64_t tile = dims.tile < 0 ? 1 : tiles[dims.tile];
    if (tile <= 0 || packed->d.sizes[dims.outer] != ceil_div(size, tile) ||
        (dims.tile >= 0 && packed->d.sizes[dims.inner] != tile) || (size % tile && !may_pad))
      fault(m, "the shape %s does not pack into %s", format_shape(m, unpacked),
            format_shape(m, packed));
  }
}

static void run_pack(Machine *m, Op *op, Instruction *decoded) {
  bool packs = op->def == &linalg_pack;
  View *result = view_new(m, op_get_result(op)->type, view_shape(get_operand_view(m, op, 1)),
                          BUFFER_VALUE, DEFINED);
  View *unpacked = packs ? get_operand_view(m, op, 0) : result;
  View *packed = packs ? result : get_operand_view(m, op, 0);
  check_tiles(m, op, unpacked, packed);
  if (packs && op_get_part(op, "padding_value"))
    view_fill(m, result, get_value(m, op_get_part(op, "padding_value")));
  PackedDims dims[DATUM_MAX_RANK];
  for (int d = 0; d < unpacked->d.rank; d++) dims[d] = pack_get_dims(op, d);
  Index index = {}, tiled;
  for (bool more = view_count(unpacked); more;
       more = index_increment(index, view_shape(unpacked))) {
    for (int d = 0; d < unpacked->d.rank; d++) {
      int64_t tile = dims[d].tile < 0 ? 1 : packed->d.sizes[dims[d].inner];
      tiled[dims[d].outer] = index[d] / tile;
      if (dims[d].tile >= 0) tiled[dims[d].inner] = index[d] % tile;
    }
    view_move(m, result, view_offset(m, result, packs ? tiled : index), get_operand_view(m, op, 0),
              view_offset(m, get_operand_view(m, op, 0), packs ? index : tiled), 1);
  }
  set_result(m, op, wrap_view(result));
}

// Writes the shape of the slices, which `gather` must have.
static Ints get_slices_shape(Machine *m, const Gather *gather, int64_t *sizes) {
  Ints shape = {sizes, type_get_rank(gather->slices->type)};
  for (int d = 0; d < shape.count; d++)
    sizes[d] = d < gather->batch_rank ? get_view(m, gather->indices)->d.sizes[d] : 1;
  FOR_EACH (size, view_shape(get_view(m, gather->whole)))
    if (gather_get_slice_dim(gather, size_index) >= 0)
      sizes[gather_get_slice_dim(gather, size_index)] = size;
  return shape;
}

static void run_gather(Machine *m, Op *op, Instruction *decoded) {
  Gather gather = gather_get_operands(op);
  bool gathers = op->def == &tensor_gather;
  Index sizes, index = {}, coordinate, position;
  View *slices =
      view_new(m, gather.slices->type, get_slices_shape(m, &gather, sizes), BUFFER_VALUE, DEFINED);
  View *whole = get_view(m, gather.whole), *indices = get_view(m, gather.indices);
  if (!gathers) {
    view_copy(m, slices, get_view(m, gather.slices));
    whole = view_clone(m, whole);
  }
  for (bool more = view_count(slices); more; more = index_increment(index, view_shape(slices))) {
    for (int d = 0; d < gather.batch_rank; d++) coordinate[d] = index[d];
    for (int d = 0; d < whole->d.rank; d++) {
      int slice_dim = gather_get_slice_dim(&gather, d);
      coordinate[gather.batch_rank] = INDEX_OF(gather.dims, d);
      position[d] = slice_dim >= 0
                        ? index[slice_dim]
                        : get_defined_bits(m, view_load(m, indices, coordinate), "an index");
    }
    if (gathers)
      view_store(m, slices, index, view_load(m, whole, position));
    else
      view_store(m, whole, position, view_load(m, slices, index));
  }
  set_result(m, op, wrap_view(gathers ? slices : whole));
}

static void run_bitcast(Machine *m, Op *op, Instruction *decoded) {
  if (op->def != &tensor_bitcast && !op_is_signedness_cast(op))
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret '%s'", op->def->name);
  RuntimeValue source = get_value(m, op_get_operand(op, 0));
  ScalarOp types = scalar_op_from_op(op);
  if (!source.is_view)
    return set_result(m, op, compute_scalar(m, &arith_bitcast, types, &source, 1));
  View *view = view_new(m, op_get_result(op)->type, view_shape(source.view), BUFFER_VALUE, DEFINED);
  for (int64_t i = 0; i < view_count(view); i++) {
    RuntimeValue element = view_get(m, source.view, i);
    view_set(m, view, i, compute_scalar(m, &arith_bitcast, types, &element, 1));
  }
  set_checked_result(m, op, view);
}

const OpSemantics relayout_semantics[] = {
    {&linalg_pack, run_pack},
    {&linalg_unpack, run_pack},
    {&tensor_gather, run_gather},
    {&tensor_scatter, run_gather},
    {&tensor_bitcast, run_bitcast},
    {&builtin_unrealized_conversion_cast, run_bitcast},
    {},
};
