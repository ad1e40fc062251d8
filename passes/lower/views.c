// Each view of a memref as a memref.reinterpret_cast with computed fields.
//
//   %v = memref.subview %m[%i, 0] [1, 8] [1, 1]
//     ->  %o = arith.muli %i, %c8
//         %v = memref.reinterpret_cast %m to offset: [%o], sizes: [8], strides: [1]
#include "ir/dialects/reshape.h"
#include "passes/lower/lower.h"

typedef struct {
  Value *offset;
  ValueVec sizes, strides;
} Fields;

static void fields_free(Fields *fields) {
  vec_free(&fields->sizes);
  vec_free(&fields->strides);
}
#define SCOPED_FIELDS [[gnu::cleanup(fields_free)]] Fields

static void add_dim(Fields *fields, Value *size, Value *stride) {
  vec_push(&fields->sizes, size);
  vec_push(&fields->strides, stride);
}

static Mixed get_static_or(int64_t stated, Value *value) {
  return stated == DYNAMIC ? mixed_from_value(value) : mixed_from_constant(stated);
}

static bool replace_with_view(Builder *b, Op *op, const Fields *fields) {
  Type *type = op_get_result(op)->type;
  SCOPED IntVec stated = {};
  SCOPED MixedVec sizes = {}, strides = {};
  int64_t offset;
  type_get_strides(type, &stated, &offset);
  FOR_EACH (size, type->shape) {
    vec_push(&sizes, get_static_or(size, fields->sizes.items[size_index]));
    vec_push(&strides, get_static_or(stated.items[size_index], fields->strides.items[size_index]));
  }
  Slice slice = {{(Mixed[]){get_static_or(offset, fields->offset)}, 1}, sizes.span, strides.span};
  Op *view =
      build_slice_op(b, &memref_reinterpret_cast, SLICE(op->operands, 0, 1), slice, TYPES(type));
  return replace_op_by(op, op_get_result(view));
}

static bool lower_subview(Builder *b, Op *op) {
  Metadata source = build_metadata(b, op_get_operand(op, 0));
  Slice slice = op_get_slice(op);
  SCOPED_FIELDS fields = {source.offset};
  FOR_EACH (offset, slice.offsets)
    fields.offset = OP(addi, fields.offset,
                       OP(muli, source.strides.items[offset_index], build_mixed(b, offset)));
  FOR_EACH (dim, subview_get_kept_dims(op)) {
    Value *stride = OP(muli, source.strides.items[dim], build_mixed(b, slice.strides.items[dim]));
    add_dim(&fields, build_mixed(b, slice.sizes.items[dim]), stride);
  }
  return replace_with_view(b, op, &fields);
}

static bool lower_transpose(Builder *b, Op *op) {
  Metadata source = build_metadata(b, op_get_operand(op, 0));
  SCOPED_FIELDS fields = {source.offset};
  FOR_EACH (dim, op_get_attr(op, "permutation")->map->results)
    add_dim(&fields, source.sizes.items[dim->value], source.strides.items[dim->value]);
  return replace_with_view(b, op, &fields);
}

// Gives `count` dims from `first` on the strides of a row-major block whose last one is `stride`.
static void set_block_strides(Builder *b, Fields *fields, int first, int count, Value *stride) {
  for (int dim = first + count - 1; dim >= first; dim--) {
    fields->strides.items[dim] = stride;
    stride = OP(muli, stride, fields->sizes.items[dim]);
  }
}

static bool lower_expansion(Builder *b, Op *op) {
  Metadata source = build_metadata(b, op_get_operand(op, 0));
  SCOPED_FIELDS fields = {source.offset};
  Value *one = build_index(b, 1);
  FOR_EACH (size, reshape_output_shape(op)) add_dim(&fields, build_mixed(b, size), one);
  int first = 0;
  FOR_EACH (count, reshape_groups(op)) {
    set_block_strides(b, &fields, first, (int)count, source.strides.items[count_index]);
    first += (int)count;
  }
  return replace_with_view(b, op, &fields);
}

// A group has the stride of its last dim whose size is not 1.
static bool lower_collapse(Builder *b, Op *op) {
  Metadata source = build_metadata(b, op_get_operand(op, 0));
  SCOPED_FIELDS fields = {source.offset};
  Value *one = build_index(b, 1);
  int dim = 0;
  FOR_EACH (count, reshape_groups(op)) {
    Value *size = one, *stride = source.strides.items[dim + count - 1];
    for (int i = 0; i < count; i++, dim++) {
      size = OP(muli, size, source.sizes.items[dim]);
      stride = SELECT(CMPI(EQ, source.sizes.items[dim], one), stride, source.strides.items[dim]);
    }
    add_dim(&fields, size, stride);
  }
  return replace_with_view(b, op, &fields);
}

static Value *build_reshape_size(Builder *b, Op *reshape, int dim) {
  int64_t stated = op_get_result(reshape)->type->shape.items[dim];
  if (stated != DYNAMIC) return build_index(b, stated);
  Value *size = build_load(b, op_get_operand(reshape, 1), VALUES(build_index(b, dim)));
  return resize_integer(b, size, type_get_index(b->ctx), true);
}

static bool lower_reshape(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  if (type->unranked) return false;
  SCOPED_FIELDS fields = {build_index(b, 0)};
  for (int dim = 0; dim < type_get_rank(type); dim++)
    add_dim(&fields, build_reshape_size(b, op, dim), nullptr);
  set_block_strides(b, &fields, 0, type_get_rank(type), build_index(b, 1));
  return replace_with_view(b, op, &fields);
}

const PatternRow view_patterns[] = {
    {&memref_subview, lower_subview},        {&memref_transpose, lower_transpose},
    {&memref_expand_shape, lower_expansion}, {&memref_collapse_shape, lower_collapse},
    {&memref_reshape, lower_reshape},        {}};
