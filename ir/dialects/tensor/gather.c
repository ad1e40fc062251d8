#include "ir/dialects/tensor/gather.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"

Gather gather_get_operands(Op *op) {
  Value *indices = LAST(op->operands);
  int batch_rank = type_get_rank(indices->type) - 1;
  if (op->def == &tensor_gather)
    return (Gather){op_get_operand(op, 0), indices, op_get_result(op),
                    op_get_ints(op, "gather_dims"), batch_rank};
  return (Gather){op_get_operand(op, 1), indices, op_get_operand(op, 0),
                  op_get_ints(op, "scatter_dims"), batch_rank};
}

static bool keeps_unit_dims(const Gather *gather) {
  return type_get_rank(gather->slices->type) ==
         gather->batch_rank + type_get_rank(gather->whole->type);
}

int gather_get_slice_dim(const Gather *gather, int dim) {
  if (CONTAINS(gather->dims, dim)) return -1;
  int slice_dim = gather->batch_rank + dim;
  FOR_EACH (indexed, gather->dims) slice_dim -= indexed < dim && !keeps_unit_dims(gather);
  return slice_dim;
}

static bool verify_gather(Op *op) {
  Gather gather = gather_get_operands(op);
  Type *whole = gather.whole->type, *indices = gather.indices->type;
  if (!integer_or_index.accepts(indices->element) || gather.batch_rank < 0 || !gather.dims.count ||
      LAST(indices->shape) != gather.dims.count)
    return op_report_error(
        op, "needs integer indices, whose last size is the number of its dimensions");
  FOR_EACH (dim, gather.dims)
    if (dim >= type_get_rank(whole) || dim <= (dim_index ? gather.dims.items[dim_index - 1] : -1))
      return op_report_error(op, "needs increasing dimensions below %d", type_get_rank(whole));
  if (op->def == &tensor_scatter && !op_get_attr(op, "unique"))
    return op_report_error(op, "needs the attribute 'unique'");
  SCOPED IntVec shape = {};
  vec_append(&shape, SLICE(indices->shape, 0, gather.batch_rank));
  FOR_EACH (size, whole->shape)
    if (!CONTAINS(gather.dims, size_index))
      vec_push(&shape, size);
    else if (keeps_unit_dims(&gather))
      vec_push(&shape, 1);
  Type *expected = type_with_shape(whole, shape.span);
  return gather.slices->type == expected ||
         op_report_error(op, "needs slices of type '%s', but has '%s'", type_to_text(expected),
                         type_to_text(gather.slices->type));
}

// Every slice of a splat is that splat.
static Folded fold_gather(Op *op) {
  Type *type = op_get_result(op)->type;
  Scalar source, dest;
  if (type_count_elements(type) <= 0 || !value_get_splat(op_get_operand(op, 0), &source) ||
      (op->def == &tensor_scatter &&
       !(value_get_splat(op_get_operand(op, 1), &dest) && dest == source)))
    return (Folded){};
  return (Folded){.constant = attr_get_splat(type, source)};
}

static const char *get_result_name(Op *op, Value *result) {
  return op->def == &tensor_gather ? "gather" : "scatter";
}

const OpDef tensor_gather = {
    "tensor.gather",
    "The slices at a list of coordinates.",
    PARTS({"source", &ranked_tensor}, {"indices", &ranked_tensor}),
    PARTS({"result", &ranked_tensor}),
    .attrs = ATTR_PARTS({"gather_dims", &i64_list_attr}, {"unique", &unit_attr, OPTIONAL}),
    .traits = TRAIT_MAY_TRAP,
    .format = " $source[$indices] gather_dims($gather_dims){ unique$unique}@attrs : "
              "@signature(operands, results)",
    .verify = verify_gather,
    .value_name = get_result_name,
    .fold = fold_gather,
};

const OpDef tensor_scatter = {
    "tensor.scatter",
    "The tensor with the slices at a list of coordinates replaced.",
    PARTS({"source", &ranked_tensor}, {"dest", &ranked_tensor}, {"indices", &ranked_tensor}),
    PARTS({"result", &ranked_tensor}),
    .attrs = ATTR_PARTS({"scatter_dims", &i64_list_attr}, {"unique", &unit_attr, OPTIONAL}),
    .rules = RULES({"result", "dest"}),
    .traits = TRAIT_MAY_TRAP,
    .format = " $source into $dest[$indices] scatter_dims($scatter_dims){ unique$unique}@attrs : "
              "@signature(operands, results)",
    .verify = verify_gather,
    .value_name = get_result_name,
    .fold = fold_gather,
};
