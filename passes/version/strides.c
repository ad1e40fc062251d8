// Versioning on unit strides.
//
//   %a: memref<?x?xf32, strided<[?, ?], offset: ?>>
//     =>  memref.reinterpret_cast %a to ... strides: [%row_stride, 1] {weft.distinct}
//
// If the type has a unit stride in another dimension, as a column-major matrix does, the view is
// transposed so that this dimension comes last.
#include "passes/analysis/scop.h"
#include "passes/analysis/writes.h"
#include "passes/codegen/address.h"
#include "passes/version/version.h"

// The dimension whose stride is 1 or is assumed to be; -1 if there is none.
static int find_unit_dim(Type *type, StorageOrder order) {
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(type, &strides, &offset);
  int last = strides.count - 1;
  if (strides.items[last] == 1) return last;
  if (CONTAINS(strides, 1)) return INDEX_OF(strides, 1);
  int assumed = order == COLUMN_MAJOR ? 0 : last;
  return strides.items[assumed] == DYNAMIC ? assumed : -1;
}

bool may_be_interleaved(Type *type) {
  if (type->kind != TYPE_MEMREF || !type->layout || type_get_rank(type) < 2 ||
      !memref_is_strided(type))
    return false;
  SCOPED IntVec strides = {};
  int64_t offset, length = LAST(type->shape),
                  row_count = type->shape.items[type_get_rank(type) - 2];
  type_get_strides(type, &strides, &offset);
  return length > 1 && length <= MAX_SHORT_ROW &&
         (row_count == DYNAMIC || row_count > MAX_SHORT_ROW) &&
         strides.items[strides.count - 2] == DYNAMIC &&
         find_unit_dim(type, ROW_MAJOR) == strides.count - 1;
}

static bool assumes_interleaving(Type *type, StorageOrder order) {
  return order == INTERLEAVED && may_be_interleaved(type);
}

static bool needs_view(Value *parameter, StorageOrder order) {
  Type *type = parameter->type;
  if (type->kind != TYPE_MEMREF || !type->layout || !type_get_rank(type) ||
      !memref_is_strided(type) || !parameter->first_use)
    return false;
  int unit_dim = find_unit_dim(type, order);
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(type, &strides, &offset);
  return !memref_has_distinct_elements(parameter) || assumes_interleaving(type, order) ||
         (unit_dim >= 0 && strides.items[type_get_rank(type) - 1] != 1);
}

Value *build_distinct_view(Builder *b, Value *source, Slice layout) {
  Attr *strided = attr_get_strided(b->ctx, mixeds_get_constants(b->ctx, layout.strides),
                                   layout.offsets.items[0].constant);
  Type *type = type_get_memref(mixeds_get_constants(b->ctx, layout.sizes), source->type->element,
                               strided, source->type->space);
  Op *view = build_slice_op(b, &memref_reinterpret_cast, VALUES(source), layout, TYPES(type));
  op_set_attr(view, "weft.distinct", attr_get_unit(b->ctx));
  op_get_result(view)->name = source->name; // for remarks
  return op_get_result(view);
}

// The dimension of the memref at `position` of its view: `unit_dim` is last, and a column-major
// layout is reversed.
static int get_source_dim(int position, int rank, int unit_dim) {
  if (unit_dim < 0) return position;
  if (unit_dim == 0) return rank - 1 - position;
  return position == rank - 1 ? unit_dim : position + (position >= unit_dim);
}

static Mixed get_static_or(int64_t constant, Value *value) {
  return constant == DYNAMIC ? mixed_from_value(value) : mixed_from_constant(constant);
}

static void replace_by_view(Value *parameter, StorageOrder order) {
  Type *type = parameter->type;
  int rank = type_get_rank(type), unit_dim = find_unit_dim(type, order);
  SCOPED VEC(Use *) uses = {};
  FOR_USES (use, parameter) vec_push(&uses, use);
  Builder *b = (Builder[]){builder_at_start(parameter->block)};
  Metadata metadata = build_metadata(b, parameter);
  SCOPED IntVec static_strides = {};
  SCOPED MixedVec sizes = {}, strides = {};
  SCOPED AffineExprVec inverse = {};
  int64_t offset;
  type_get_strides(type, &static_strides, &offset);
  if (unit_dim >= 0) static_strides.items[unit_dim] = 1;
  if (assumes_interleaving(type, order)) static_strides.items[rank - 2] = LAST(type->shape);
  for (int position = 0; position < rank; position++) vec_push(&inverse, nullptr);
  for (int position = 0; position < rank; position++) {
    int dim = get_source_dim(position, rank, unit_dim);
    vec_push(&sizes, mixed_fold(mixed_from_value(build_dim(b, parameter, dim))));
    vec_push(&strides, get_static_or(static_strides.items[dim], metadata.strides.items[dim]));
    inverse.items[dim] = expr_get_dim(b->ctx, position);
  }
  Slice layout = {{(Mixed[]){get_static_or(offset, metadata.offset)}, 1}, sizes.span, strides.span};
  Value *view = build_distinct_view(b, parameter, layout);
  AffineMap *permutation = affine_map_get(b->ctx, rank, 0, inverse.span);
  if (!affine_map_is_identity(permutation))
    view = op_get_result(BUILD(b, &memref_transpose, .operands = VALUES(view),
                               .results = TYPES(infer_transposed_type(view->type, permutation)),
                               .attrs = NAMED_ATTRS({"permutation", attr_get_map(permutation)})));
  view = build_memref_cast(b, view, type);
  FOR_EACH (use, uses)
    if (!op_is(use->user, &memref_dim) && !op_is(use->user, &memref_dealloc))
      op_set_operand(use->user, use->index, view);
}

bool assume_unit_strides(Op *optimistic, StorageOrder order) {
  bool has_changed = false;
  FOR_EACH (parameter, op_get_body(optimistic)->args)
    if (needs_view(parameter, order)) {
      replace_by_view(parameter, order);
      has_changed = true;
    }
  return has_changed;
}

// Each stride must exceed the span of the dimensions whose strides are not larger.
Value *build_distinctness_test(Builder *b, Values sizes, Values strides) {
  Value *zero = build_index(b, 0), *one = build_index(b, 1), *holds = build_true(b);
  SCOPED ValueVec magnitudes = {}, spans = {};
  FOR_EACH (stride, strides) {
    vec_push(&magnitudes, OP(maxsi, stride, OP(subi, zero, stride)));
    vec_push(&spans, OP(muli, LAST(magnitudes), OP(subi, sizes.items[stride_index], one)));
  }
  FOR_EACH (stride, magnitudes) {
    Value *spanned = zero;
    FOR_EACH (other, magnitudes)
      if (other_index != stride_index)
        spanned =
            OP(addi, spanned, SELECT(CMPI(SLE, other, stride), spans.items[other_index], zero));
    holds = OP(andi, holds,
               OP(ori, CMPI(SGT, stride, spanned), CMPI(SLE, sizes.items[stride_index], one)));
  }
  return holds;
}

// A memref that is only read has no dependences, so its elements need not be distinct.
Value *build_stride_test(Builder *b, Value *parameter, Value *argument, StorageOrder order) {
  if (!needs_view(parameter, order)) return nullptr;
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(parameter->type, &strides, &offset);
  int unit_dim = find_unit_dim(parameter->type, order);
  bool tests_unit = unit_dim >= 0 && strides.items[unit_dim] == DYNAMIC;
  bool tests_distinctness =
      !memref_has_distinct_elements(parameter) && parameter_may_be_written(parameter, false);
  bool tests_rows = assumes_interleaving(parameter->type, order);
  if (!tests_unit && !tests_distinctness && !tests_rows) return nullptr;
  Metadata metadata = build_metadata(b, argument);
  Value *one = build_index(b, 1), *holds = build_true(b);
  if (tests_distinctness) holds = build_distinctness_test(b, metadata.sizes, metadata.strides);
  if (tests_rows)
    holds = OP(andi, holds,
               CMPI(EQ, metadata.strides.items[unit_dim - 1],
                    build_index(b, LAST(parameter->type->shape))));
  if (!tests_unit) return holds;
  Value *is_unit = OP(ori, CMPI(EQ, metadata.strides.items[unit_dim], one),
                      CMPI(SLE, metadata.sizes.items[unit_dim], one));
  return OP(andi, holds, is_unit);
}
