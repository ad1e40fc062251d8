// The preconditions of the ops that make, view, cast and copy memrefs and tensors. No condition can
// be satisfied by arithmetic that wraps.
#include "ir/dialects/reshape.h"
#include "ir/syntax/printer.h"
#include "passes/lower/checks.h"
#include <stdlib.h>

// With a stride up to this, a distance within MAX_ELEMENT_COUNT elements cannot wrap.
enum { MAX_SMALL_STRIDE = 1 << 18 };

static Values build_all(Builder *b, Mixeds list) {
  Value **values = ARENA_NEW(&b->block->module->arena, Value *, list.count);
  FOR_EACH (item, list) values[item_index] = build_mixed(b, item);
  return (Values){values, list.count};
}

static Value *build_double(Builder *b, Value *index) {
  return build_cast(b, &arith_sitofp, resize_integer(b, index, type_get_int(b->ctx, 64), true),
                    type_get_float(b->ctx, TYPE_F64));
}

// The first and the last of `count` elements are at most MAX_ELEMENT_COUNT apart.
static void require_distance(Check *check, Value *count, Value *stride) {
  Builder *b = &check->builder;
  int64_t constant;
  if (value_get_int(stride, &constant)) {
    int64_t max_steps = constant ? llabs(MAX_ELEMENT_COUNT / constant) : MAX_ELEMENT_COUNT;
    return check_require(check, CMPI(SLE, count, build_index(b, max_steps + 1)));
  }
  Value *one = build_index(b, 1), *steps = build_double(b, OP(subi, OP(maxsi, count, one), one));
  Value *distance = build_unary(b, &math_absf, OP(mulf, steps, build_double(b, stride)));
  check_require(check, CMPF(OLE, distance, build_float_like(b, distance, MAX_ELEMENT_COUNT)));
}

static void check_slice(Check *check, Op *op, Value *whole) {
  Builder *b = &check->builder;
  Slice slice = op_get_slice(op);
  Values sizes = build_shape(b, whole), offsets = build_all(b, slice.offsets);
  Values counts = build_all(b, slice.sizes), strides = build_all(b, slice.strides);
  Value *zero = build_index(b, 0), *one = build_index(b, 1);
  FOR_EACH (size, sizes) {
    Value *first = offsets.items[size_index], *steps = OP(subi, counts.items[size_index], one);
    Value *max = OP(subi, size, one);
    check_require_up_to(check, first, max);
    check_require_up_to(check, OP(addi, first, OP(muli, steps, strides.items[size_index])), max);
  }
  check_unless(check, build_is_empty(b, counts));
  bool may_repeat = false;
  FOR_EACH (stride, strides) {
    ValueRange range = get_value_range(check->ranges, stride);
    Value *count = counts.items[stride_index], *fits = CMPI(SLE, count, sizes.items[stride_index]);
    bool may_be_zero = range_contains(range, (ValueRange){0, 0});
    check_require(check, CMPI(SGE, count, zero));
    check_require(check, may_be_zero ? OP(ori, fits, CMPI(EQ, stride, zero)) : fits);
    if (!range_contains((ValueRange){-MAX_SMALL_STRIDE, MAX_SMALL_STRIDE}, range))
      require_distance(check, count, stride);
    may_repeat |= may_be_zero;
  }
  if (may_repeat) check_require_shape(check, counts);
  check_add_list(check, "out-of-bounds view at offsets ", offsets);
  check_add_list(check, " with sizes ", counts);
  check_add_list(check, " of shape ", sizes);
}

// Accesses are compared with the buffer separately: a view may reach past it where none does.
static void check_reinterpret_cast(Check *check, Op *op) {
  Builder *b = &check->builder;
  Slice slice = op_get_slice(op);
  Values sizes = build_all(b, slice.sizes), strides = build_all(b, slice.strides);
  Value *offset = build_mixed(b, slice.offsets.items[0]);
  check_require(check, CMPI(SGE, offset, build_index(b, -MAX_ELEMENT_COUNT)));
  check_require(check, CMPI(SLE, offset, build_index(b, MAX_ELEMENT_COUNT)));
  check_require_shape(check, sizes);
  FOR_EACH (size, sizes) require_distance(check, size, strides.items[size_index]);
  check_add_list(check, "out-of-bounds view of shape ", sizes);
  check_add_list(check, " with strides ", strides);
  check_add_text(check, " at offset {}", VALUES(offset));
}

static Values build_result_shape(Builder *b, Op *op, Values dynamic_sizes) {
  return build_all(b, mixeds_join(op->module, op_get_result(op)->type->shape, dynamic_sizes));
}

static void check_view(Check *check, Op *op) {
  Builder *b = &check->builder;
  Values sizes = build_result_shape(b, op, DROP(op->operands, 2));
  Value *shift = op_get_operand(op, 1), *available = build_dim(b, op_get_operand(op, 0), 0);
  Value *element_bytes = build_index(b, type_get_storage_size(op_get_result(op)->type->element));
  check_require_shape(check, sizes);
  check_require_up_to(check, shift, available);
  Value *capacity = OP(floordivsi, OP(subi, available, shift), element_bytes);
  check_require(check, CMPI(SLE, build_product(b, sizes), capacity));
  check_add_list(check, "out-of-bounds view of shape ", sizes);
  check_add_text(check, " at byte {} of {}", VALUES(shift, available));
}

// The emitter checks the product. This lets `dim` of the result be folded to its operand.
static void check_allocation(Check *check, Op *op, Values dynamic_sizes) {
  Builder *b = &check->builder;
  if (!dynamic_sizes.count) return;
  FOR_EACH (size, dynamic_sizes)
    check_require_up_to(check, size, build_index(b, MAX_ELEMENT_COUNT));
  check_add_list(check, "cannot allocate a buffer of shape ",
                 build_result_shape(b, op, dynamic_sizes));
}

static Value *build_rank(Builder *b, Value *shaped) {
  if (!shaped->type->unranked) return build_index(b, type_get_rank(shaped->type));
  return build_value(b, shaped->type->kind == TYPE_MEMREF ? &memref_rank : &tensor_rank,
                     VALUES(shaped), type_get_index(b->ctx));
}

static Value *build_dim_at(Builder *b, Value *shaped, Value *dim) {
  return build_value(b, shaped->type->kind == TYPE_MEMREF ? &memref_dim : &tensor_dim,
                     VALUES(shaped, dim), type_get_index(b->ctx));
}

static void check_dim(Check *check, Op *op) {
  Builder *b = &check->builder;
  Value *rank = build_rank(b, op_get_operand(op, 0));
  check_require_up_to(check, op_get_operand(op, 1), OP(subi, rank, build_index(b, 1)));
  check_add_text(check, "dimension {} is out of bounds for rank {}",
                 VALUES(op_get_operand(op, 1), rank));
}

static void assert_rank(Check *check, Value *shaped, Value *expected) {
  Builder *b = &check->builder;
  Value *rank = build_rank(b, shaped);
  check_require(check, CMPI(EQ, rank, expected));
  check_add_text(check, "an array of rank {} is used as one of rank {}", VALUES(rank, expected));
  check_finish(check);
}

// The shape of `shaped` must agree with that of `other` or, without one, with what `type` states.
static void assert_shape(Check *check, Value *shaped, Type *type, Value *other, const char *what) {
  Builder *b = &check->builder;
  if (shaped->type->unranked) assert_rank(check, shaped, build_index(b, type_get_rank(type)));
  SCOPED ValueVec sizes = {}, expected = {};
  FOR_EACH (size, type->shape) {
    vec_push(&sizes, build_dim(b, shaped, size_index));
    vec_push(&expected, other             ? build_dim(b, other, size_index)
                        : size == DYNAMIC ? LAST(sizes)
                                          : build_index(b, size));
    if (LAST(sizes) != LAST(expected)) check_require(check, CMPI(EQ, LAST(sizes), LAST(expected)));
  }
  check_add_list(check, what, sizes.span);
  check_add_list(check, " does not fit shape ", expected.span);
  check_finish(check);
}

// Strides matter only where a size is above 1, and nothing does for an empty memref.
static void check_layout(Check *check, Value *source, Type *type) {
  Builder *b = &check->builder;
  SCOPED IntVec stated = {}, known = {};
  int64_t stated_offset, known_offset;
  if (source->type->unranked)
    source = build_memref_cast(b, source, get_dynamic_strided_type(type, type_get_rank(type)));
  if (!type_get_strides(type, &stated, &stated_offset) ||
      !type_get_strides(source->type, &known, &known_offset) ||
      (has_identity_layout(type) && has_identity_layout(source->type)))
    return;
  Metadata actual = build_metadata(b, source);
  Value *one = build_index(b, 1), *row_major = one;
  for (int dim = type_get_rank(type) - 1; dim >= 0; dim--) {
    int64_t stride = stated.items[dim];
    Value *expected = stride == DYNAMIC ? row_major : build_index(b, stride);
    if (stride == DYNAMIC ? !type->layout : stride != known.items[dim])
      check_require(check, OP(ori, CMPI(EQ, actual.strides.items[dim], expected),
                              CMPI(SLE, actual.sizes.items[dim], one)));
    row_major = OP(muli, row_major, actual.sizes.items[dim]);
  }
  if (stated_offset != DYNAMIC && stated_offset != known_offset)
    check_require(check, CMPI(EQ, actual.offset, build_index(b, stated_offset)));
  check_unless(check, build_is_empty(b, actual.sizes));
  check_add_list(check, "cannot cast strides ", actual.strides);
  check_add_text(check, " and offset {} to ", VALUES(actual.offset));
  text_add(&check->message, type_to_text(type));
}

static void check_cast(Check *check, Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  if (type->unranked) return;
  assert_shape(check, source, type, nullptr, "a cast of shape ");
  if (type->kind == TYPE_MEMREF) check_layout(check, source, type);
}

static void check_copy(Check *check, Op *op) {
  Builder *b = &check->builder;
  bool is_swapped = op_get_operand(op, 1)->type->unranked;
  Value *first = op_get_operand(op, is_swapped), *second = op_get_operand(op, !is_swapped);
  if (!second->type->unranked)
    return assert_shape(check, first, second->type, second, "a copy of shape ");
  assert_rank(check, first, build_rank(b, second));
  b = (Builder[]){*b};
  Value *dim = enter_loop(b, build_rank(b, first));
  Values sizes = VALUES(build_dim_at(b, second, dim), build_dim_at(b, first, dim));
  build_weft_assert(b, CMPI(EQ, sizes.items[0], sizes.items[1]),
                    "a copy of size {} does not fit size {}", sizes);
}

static void check_expansion(Check *check, Op *op) {
  Builder *b = &check->builder;
  Values sizes = build_shape(b, op_get_operand(op, 0));
  Values output = build_all(b, reshape_output_shape(op));
  int first = 0, non_unit_count = 0;
  bool splits = false;
  FOR_EACH (count, reshape_groups(op)) {
    Values group = SLICE(output, first, (int)count);
    check_require(check, CMPI(EQ, build_product(b, group), sizes.items[count_index]));
    int64_t constant;
    FOR_EACH (size, group) non_unit_count += !value_get_int(size, &constant) || constant != 1;
    splits |= non_unit_count > 1;
    non_unit_count = 0;
    first += (int)count;
  }
  if (splits) check_require_shape(check, output);
  check_add_list(check, "cannot expand shape ", sizes);
  check_add_list(check, " to ", output);
}

static void check_collapse(Check *check, Op *op) {
  Builder *b = &check->builder;
  Type *type = op_get_operand(op, 0)->type;
  if (!type->layout || !memref_is_strided(type) ||
      infer_collapsed_type(type, reshape_groups(op), true))
    return;
  Metadata source = build_metadata(b, op_get_operand(op, 0));
  Value *one = build_index(b, 1);
  int first = 0;
  FOR_EACH (length, reshape_groups(op)) {
    Value *count = one, *unit = one; // of the dims so far, and the stride of their elements
    for (int dim = first + (int)length - 1; dim >= first; dim--) {
      Value *size = source.sizes.items[dim], *stride = source.strides.items[dim];
      unit = SELECT(CMPI(EQ, count, one), stride, unit);
      if (count != one)
        check_require(check, OP(ori, CMPI(EQ, stride, OP(muli, unit, count)), CMPI(EQ, size, one)));
      count = OP(muli, count, size);
    }
    first += (int)length;
  }
  check_unless(check, build_is_empty(b, source.sizes));
  check_add_list(check, "cannot collapse dimensions that are not contiguous: shape ", source.sizes);
  check_add_list(check, " has strides ", source.strides);
}

static Value *build_element_count(Builder *b, Value *memref) {
  if (!memref->type->unranked) return build_product(b, build_shape(b, memref));
  Value *zero = build_index(b, 0), *one = build_index(b, 1);
  Op *loop = build_scf_for(b, zero, build_rank(b, memref), one, VALUES(one));
  b = (Builder[]){builder_at_end(op_get_body(loop))};
  Value *size = build_dim_at(b, memref, loop_get_induction(loop));
  op_set_operands(b->before, VALUES(OP(muli, loop_get_iter_args(loop).items[0], size)));
  return op_get_result(loop);
}

static void check_reshape(Check *check, Op *op) {
  Builder *b = &check->builder;
  SCOPED ValueVec output = {};
  FOR_EACH (stated, op_get_result(op)->type->shape) {
    Value *size = build_load(b, op_get_operand(op, 1), VALUES(build_index(b, stated_index)));
    vec_push(&output, resize_integer(b, size, type_get_index(b->ctx), true));
    if (stated != DYNAMIC) check_require(check, CMPI(EQ, LAST(output), build_index(b, stated)));
  }
  Value *count = build_element_count(b, op_get_operand(op, 0));
  check_require_shape(check, output.span);
  check_require(check, CMPI(EQ, build_product(b, output.span), count));
  check_add_text(check, "cannot reshape {} elements", VALUES(count));
  check_add_list(check, " to shape ", output.span);
}

// The verifier has checked such an op.
static bool is_static(Op *op) {
  FOR_EACH (operand, op->operands)
    if (!type_is_shaped(operand->type) || !type_has_static_shape(operand->type)) return false;
  return op->def != &memref_reinterpret_cast && op->def != &memref_reshape &&
         op->def != &memref_cast && op->def != &memref_collapse_shape;
}

void insert_view_checks(RangeAnalysis *ranges, Op *op) {
  const OpDef *def = op->def;
  if (is_static(op)) return;
  Check *check = (Check[]){check_begin(ranges, op)};
  if (def == &memref_subview || def == &tensor_extract_slice)
    check_slice(check, op, op_get_operand(op, 0));
  if (def == &tensor_insert_slice || def == &tensor_parallel_insert_slice)
    check_slice(check, op, op_get_operand(op, 1));
  if (def == &memref_reinterpret_cast) check_reinterpret_cast(check, op);
  if (def == &memref_view) check_view(check, op);
  if (def == &memref_dim || def == &tensor_dim) check_dim(check, op);
  if (def == &memref_cast || (def == &tensor_cast && op_get_operand(op, 0)->type->unranked))
    check_cast(check, op);
  if (def == &memref_copy) check_copy(check, op);
  if (def == &memref_expand_shape || def == &tensor_expand_shape) check_expansion(check, op);
  if (def == &memref_collapse_shape) check_collapse(check, op);
  if (def == &memref_reshape && !op_get_result(op)->type->unranked) check_reshape(check, op);
  if (op_is_allocation(op) || def == &bufferization_alloc_tensor)
    check_allocation(check, op, op_get_operand_group(op, 0));
  if (def == &tensor_empty || def == &tensor_generate) check_allocation(check, op, op->operands);
  if (def == &tensor_splat || def == &memref_realloc)
    check_allocation(check, op, DROP(op->operands, 1));
  check_finish(check);
}
