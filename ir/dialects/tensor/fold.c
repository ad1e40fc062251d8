// Tensor ops that equal an existing value or a constant.
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/slice.h"
#include "ir/dialects/tensor/simplify.h"

static const Folded unchanged = {};

// The value, if it has the type of the op's result.
static Folded fold_if_same_type(Op *op, Value *value) {
  return value->type == op_get_result(op)->type ? (Folded){value} : unchanged;
}

static Attr *get_dense_constant(Value *value) {
  Attr *constant = value_get_constant(value);
  return constant && constant->kind == ATTR_DENSE ? constant : nullptr;
}

// The op's result as a constant, if `source` is a constant with one value throughout.
static Folded fold_splat(Op *op, Value *source) {
  Attr *constant = value_get_constant(source);
  Type *type = op_get_result(op)->type;
  if (!constant || !attr_is_splat(constant) || !type_is_scalar(type->element) ||
      !type_has_static_shape(type) || !type_count_elements(constant->type))
    return unchanged;
  return (Folded){.constant = attr_get_splat(type, attr_read_element(constant, 0))};
}

Folded fold_tensor_cast(Op *op) { return fold_if_same_type(op, op_get_operand(op, 0)); }

Folded fold_tensor_rank(Op *op) {
  Type *type = op_get_operand(op, 0)->type;
  return type->unranked ? unchanged
                        : (Folded){.constant = attr_get_index(type->ctx, type_get_rank(type))};
}

bool tensor_find_size(Value *tensor, int64_t dim, Mixed *size) {
  Ints shape = tensor->type->shape;
  if (dim < 0 || dim >= shape.count) return false;
  *size = mixed_from_constant(shape.items[dim]);
  if (shape.items[dim] != DYNAMIC) return true;
  if (!tensor->op) return false;
  // These ops have one operand for each `?` of their result.
  Values sizes =
      op_get_group(tensor->op, op_is(tensor->op, &tensor_expand_shape) ? "output_shape" : "sizes");
  if (sizes.count != type_count_dynamic_dims(tensor->type)) return false;
  *size = mixeds_join(tensor->op->module, shape, sizes).items[dim];
  return true;
}

Folded fold_tensor_dim(Op *op) {
  int64_t dim;
  Mixed size;
  if (!value_get_int(op_get_operand(op, 1), &dim) ||
      !tensor_find_size(op_get_operand(op, 0), dim, &size))
    return unchanged;
  return (Folded){size.value,
                  size.value ? nullptr : attr_get_index(op_get_context(op), size.constant)};
}

// The row-major position of constant indices within a static shape; -1 otherwise.
static int64_t get_constant_position(Values indices, Type *type) {
  if (type_count_elements(type) == DYNAMIC) return -1;
  int64_t position = 0, index;
  FOR_EACH (size, type->shape) {
    if (!value_get_int(indices.items[size_index], &index) || index < 0 || index >= size) return -1;
    position = position * size + index;
  }
  return position;
}

Folded fold_tensor_extract(Op *op) {
  Value *tensor = op_get_operand(op, 0);
  Values indices = DROP(op->operands, 1);
  if (op_is(tensor->op, &tensor_splat) ||
      (op_is(tensor->op, &tensor_insert) && values_equal(indices, DROP(tensor->op->operands, 2))))
    return (Folded){op_get_operand(tensor->op, 0)};
  Attr *constant = get_dense_constant(tensor);
  bool is_splat = constant && attr_is_splat(constant) && type_count_elements(tensor->type);
  int64_t position = is_splat ? 0 : get_constant_position(indices, tensor->type);
  if (position < 0) return unchanged;
  if (constant)
    return (Folded){.constant = attr_get_scalar(op_get_result(op)->type,
                                                attr_read_element(constant, position))};
  return op_is(tensor->op, &tensor_from_elements)
             ? (Folded){op_get_operand(tensor->op, (int)position)}
             : unchanged;
}

Folded fold_tensor_insert(Op *op) {
  Attr *filled = fold_splat(op, op_get_operand(op, 0)).constant;
  return filled && filled == value_get_constant(op_get_operand(op, 1))
             ? (Folded){op_get_operand(op, 1)}
             : unchanged;
}

Folded fold_tensor_from_elements(Op *op) {
  SCOPED IntVec elements = {};
  if (!type_is_scalar(op_get_result(op)->type->element) || !op->operands.count) return unchanged;
  FOR_EACH (element, op->operands) {
    if (!value_get_constant(element)) return unchanged;
    vec_push(&elements, value_get_constant(element)->scalar);
  }
  return (Folded){.constant = attr_get_dense(op_get_result(op)->type, elements.span)};
}

Folded fold_tensor_splat(Op *op) { return fold_splat(op, op_get_operand(op, 0)); }

Folded fold_extract_slice(Op *op) {
  Value *source = op_get_operand(op, 0);
  if (source->type == op_get_result(op)->type &&
      slice_is_whole(op_get_slice(op), source->type->shape))
    return (Folded){source};
  if (op_is(source->op, &tensor_insert_slice) &&
      slice_equal(op_get_slice(op), op_get_slice(source->op)))
    return fold_if_same_type(op, op_get_operand(source->op, 0));
  return fold_splat(op, source);
}

Folded fold_insert_slice(Op *op) {
  Value *source = op_get_operand(op, 0), *dest = op_get_operand(op, 1);
  Slice slice = op_get_slice(op);
  if (source->type == dest->type && slice_is_whole(slice, dest->type->shape))
    return (Folded){source};
  bool puts_back = op_is(source->op, &tensor_extract_slice) &&
                   op_get_operand(source->op, 0) == dest &&
                   slice_equal(slice, op_get_slice(source->op));
  return puts_back || CONTAINS(op_get_ints(op, "static_sizes"), 0) ? (Folded){dest} : unchanged;
}

// Whether `shape` lists the sizes of `tensor`.
static bool is_shape_of(Value *shape, Value *tensor) {
  if (!op_is(shape->op, &tensor_from_elements)) return false;
  FOR_EACH (size, shape->op->operands) {
    int64_t known;
    bool is_dim = op_is(size->op, &tensor_dim) && op_get_operand(size->op, 0) == tensor;
    if (!value_get_int(is_dim ? op_get_operand(size->op, 1) : size, &known) ||
        known != (is_dim ? size_index : tensor->type->shape.items[size_index]))
      return false;
  }
  return true;
}

Folded fold_tensor_reshape(Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  if (source->type == type && !type->unranked &&
      (type_get_rank(type) <= 1 || type_has_static_shape(type) ||
       is_shape_of(op_get_operand(op, 1), source)))
    return (Folded){source};
  return fold_splat(op, source);
}

Folded fold_tensor_concat(Op *op) {
  return op->operands.count == 1 ? fold_if_same_type(op, op_get_operand(op, 0)) : unchanged;
}

Folded fold_tensor_pad(Op *op) {
  bool may_grow = op_get_attr(op, "nofold") || !type_has_static_shape(op_get_result(op)->type);
  return may_grow ? unchanged : fold_if_same_type(op, op_get_operand(op, 0));
}
