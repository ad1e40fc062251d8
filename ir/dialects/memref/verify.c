#include "ir/dialects/control.h"
#include "ir/dialects/memref/hooks.h"
#include "ir/dialects/reshape.h"

static Type *get_source_type(Op *op) { return op_get_operand(op, 0)->type; }

static bool verify_count(Op *op, const char *group, int expected, const char *noun, Type *type) {
  int given = op_get_group(op, group).count;
  return given == expected || op_report_error(op, "needs %d %s for '%s', but has %d", expected,
                                              noun, type_to_text(type), given);
}

static bool verify_dynamic_sizes(Op *op, const char *group) {
  Type *type = op_get_result(op)->type;
  return verify_count(op, group, type_count_dynamic_dims(type), "dynamic sizes", type);
}

static bool verify_kept(Op *op, bool is_kept, const char *what) {
  return is_kept ||
         op_report_error(op, "cannot change the %s, as from '%s' to '%s'", what,
                         type_to_text(get_source_type(op)), type_to_text(op_get_result(op)->type));
}

static bool verify_same_element(Op *op) {
  return verify_kept(op, get_source_type(op)->element == op_get_result(op)->type->element,
                     "element type");
}

static bool verify_same_space(Op *op) {
  return verify_kept(op, get_source_type(op)->space == op_get_result(op)->type->space,
                     "memory space");
}

static bool verify_identity_layouts(Op *op) {
  return (has_identity_layout(get_source_type(op)) &&
          has_identity_layout(op_get_result(op)->type)) ||
         op_report_error(op, "needs the identity layout in its source and result");
}

// Whether two strided types differ at most in how their layout is spelled.
static bool have_same_layout(Type *a, Type *b) {
  SCOPED IntVec a_strides = {}, b_strides = {};
  int64_t a_offset, b_offset;
  type_get_strides(a, &a_strides, &a_offset);
  type_get_strides(b, &b_strides, &b_offset);
  return ints_equal(a->shape, b->shape) && a_offset == b_offset &&
         ints_equal(a_strides.span, b_strides.span);
}

static bool report_result_mismatch(Op *op, Type *expected) {
  return op_report_error(op, "needs the result type '%s', but has '%s'", type_to_text(expected),
                         type_to_text(op_get_result(op)->type));
}

static int count_layout_symbols(Type *type) {
  Attr *layout = type->layout;
  if (has_identity_layout(type)) return 0;
  if (layout->map) return layout->map->num_symbols;
  int count = layout->scalar == DYNAMIC;
  FOR_EACH (stride, layout->ints) count += stride == DYNAMIC;
  return count;
}

bool verify_memref_alloc(Op *op) {
  Type *type = op_get_result(op)->type;
  Op *scope = op_get_parent(op);
  while (scope && !op_has(scope, TRAIT_ALLOCA_SCOPE)) scope = op_get_parent(scope);
  if (!scope && op_is(op, &memref_alloca))
    return op_report_error(op, "must be nested in a function");
  return verify_dynamic_sizes(op, "dynamicSizes") &&
         verify_count(op, "symbolOperands", count_layout_symbols(type), "symbols", type);
}

bool verify_memref_realloc(Op *op) {
  return verify_identity_layouts(op) && verify_same_element(op) && verify_same_space(op) &&
         verify_dynamic_sizes(op, "dynamicResultSize");
}

bool verify_alloca_scope(Op *op) {
  Block *body = op_get_body(op);
  if (!body || body->args.count) return op_report_error(op, "needs one block, without arguments");
  return verify_types(body->last, body->last->operands, "operand", values_get_types(op->results),
                      "its scope");
}

bool verify_memref_indices(Op *op) {
  Type *type = op_get_part(op, "memref")->type;
  return verify_count(op, "indices", type_get_rank(type), "indices", type);
}

bool verify_atomic_rmw(Op *op) {
  Type *type = op_get_result(op)->type;
  if (!type_is_scalar(type) || type->kind == TYPE_INDEX ||
      !rmw_accepts(op_get_int(op, "kind"), type))
    return op_report_error(op, "cannot combine values of type '%s' in this way",
                           type_to_text(type));
  return verify_memref_indices(op);
}

bool verify_memref_copy(Op *op) {
  Type *from = get_source_type(op), *to = op_get_operand(op, 1)->type;
  bool agree = from->element == to->element && shapes_may_be_equal(from, to);
  return agree ||
         op_report_error(op, "needs the same shape and element type, but has '%s' and '%s'",
                         type_to_text(from), type_to_text(to));
}

bool verify_memref_cast(Op *op) {
  return memref_cast_is_valid(get_source_type(op), op_get_result(op)->type) ||
         op_report_error(op, "cannot cast '%s' to '%s'", type_to_text(get_source_type(op)),
                         type_to_text(op_get_result(op)->type));
}

bool verify_space_cast(Op *op) {
  struct Type moved = *get_source_type(op);
  moved.space = op_get_result(op)->type->space;
  return type_get(moved) == op_get_result(op)->type || report_result_mismatch(op, type_get(moved));
}

bool verify_memref_dim(Op *op) {
  return get_source_type(op)->unranked || type_get_rank(get_source_type(op)) ||
         op_report_error(op, "needs a memref with at least one dim");
}

bool verify_memref_global(Op *op) {
  Type *type = op_get_attr(op, "type")->type;
  Attr *initial = op_get_attr(op, "initial_value");
  if (type->kind != TYPE_MEMREF || !type_has_static_shape(type))
    return op_report_error(op, "needs a memref with a static shape, but has '%s'",
                           type_to_text(type));
  if (!initial || initial->kind == ATTR_UNIT) return true;
  bool has_complex_parts = initial->kind == ATTR_OPAQUE && initial->elements.count;
  if (initial->kind != ATTR_DENSE && initial->kind != ATTR_RESOURCE && !has_complex_parts)
    return op_report_error(op, "needs dense elements, or none, as its initial value");
  return (initial->type->element == type->element &&
          ints_equal(initial->type->shape, type->shape)) ||
         op_report_error(op, "cannot initialize '%s' with '%s'", type_to_text(type),
                         type_to_text(initial->type));
}

bool verify_get_global(Op *op, Map *symbol_cache) {
  Attr *name = op_get_attr(op, "name");
  Op *global = symbol_resolve(op, name, symbol_cache);
  if (!op_is(global, &memref_global) || name->elements.count)
    return op_report_error(op, "refers to %s, which is no memref.global", attr_to_text(name));
  Type *type = op_get_attr(global, "type")->type;
  if (type == op_get_result(op)->type) return true;
  report_result_mismatch(op, type);
  note_at(op_get_context(op), global->loc, "the global is defined here");
  return false;
}

bool verify_subview(Op *op) {
  Type *source = get_source_type(op), *result = op_get_result(op)->type;
  if (!verify_same_space(op) || !verify_slice(op, source, result)) return false;
  if (have_same_layout(infer_subview_type(source, op_get_slice(op), subview_get_kept_dims(op)),
                       result))
    return true;
  SCOPED IntVec kept = {};
  slice_kept_dims(op_get_ints(op, "static_sizes"), result->shape, &kept);
  return report_result_mismatch(op, infer_subview_type(source, op_get_slice(op), kept.span));
}

bool verify_memref_view(Op *op) {
  if (get_source_type(op)->element != type_get_int(op_get_context(op), 8))
    return op_report_error(op, "needs a source of i8, but has '%s'",
                           type_to_text(get_source_type(op)));
  return verify_identity_layouts(op) && verify_same_space(op) && verify_dynamic_sizes(op, "sizes");
}

static bool verify_stated(Op *op, Ints in_type, const char *attr, const char *noun) {
  FOR_EACH (stated, op_get_ints(op, attr))
    if (in_type.items[stated_index] != DYNAMIC && in_type.items[stated_index] != stated)
      return op_report_error(op, "has %s that differs from its result type's in dim %d", noun,
                             stated_index);
  return true;
}

bool verify_reinterpret_cast(Op *op) {
  Type *type = op_get_result(op)->type;
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(type, &strides, &offset);
  return verify_same_element(op) && verify_same_space(op) &&
         verify_slice_lists(op, 1, type_get_rank(type)) &&
         verify_stated(op, INTS(offset), "static_offsets", "an offset") &&
         verify_stated(op, type->shape, "static_sizes", "a size") &&
         verify_stated(op, strides.span, "static_strides", "a stride");
}

bool verify_memref_reshape(Op *op) {
  if (!verify_reshape(op)) return false;
  Type *result = op_get_result(op)->type;
  Type *expected = reshape_expands(op)
                       ? infer_expanded_type(get_source_type(op), reshape_groups(op), result->shape)
                       : infer_collapsed_type(get_source_type(op), reshape_groups(op), false);
  if (!expected) return op_report_error(op, "cannot collapse dims that are not contiguous");
  return expected == result || report_result_mismatch(op, expected);
}

bool verify_dynamic_reshape(Op *op) {
  Type *shape = op_get_operand(op, 1)->type, *result = op_get_result(op)->type;
  if (!type_is_int_or_index(shape->element))
    return op_report_error(op, "needs a shape of integers, but has '%s'", type_to_text(shape));
  if (!result->unranked && shape->shape.items[0] != type_get_rank(result))
    return op_report_error(op, "needs a shape of %d sizes, but has '%s'", type_get_rank(result),
                           type_to_text(shape));
  return verify_same_element(op) && verify_identity_layouts(op);
}

bool verify_memref_transpose(Op *op) {
  AffineMap *map = op_get_attr(op, "permutation")->map;
  if (!affine_map_is_permutation(map) || map->num_dims != type_get_rank(get_source_type(op)))
    return op_report_error(op, "needs a permutation of %d dims",
                           type_get_rank(get_source_type(op)));
  Type *expected = infer_transposed_type(get_source_type(op), map);
  return verify_same_element(op) && verify_same_space(op) &&
         (have_same_layout(expected, op_get_result(op)->type) ||
          report_result_mismatch(op, expected));
}

bool verify_memref_metadata(Op *op) {
  Type *source = get_source_type(op), *base = type_with_shape(source, NO_INTS);
  return (op_get_result(op)->type == base || report_result_mismatch(op, base)) &&
         verify_count(op, "sizes", type_get_rank(source), "sizes", source);
}

bool verify_dma_start(Op *op) {
  // The expected operands: `m` is a memref with its indices, `i` an index.
  const char *expected_kinds = "mmim";
  int indices = 0, extra = 0;
  FOR_EACH (operand, op->operands) {
    bool is_memref = !indices && *expected_kinds == 'm';
    const TypeConstraint *expected = is_memref ? &ranked_memref : &index_type;
    if (!expected->accepts(operand->type))
      return op_report_error(op, "needs %s as operand #%d, but has '%s'", expected->description,
                             operand_index, type_to_text(operand->type));
    if (indices)
      indices--;
    else if (*expected_kinds)
      indices = *expected_kinds++ == 'm' ? type_get_rank(operand->type) : 0;
    else
      extra++;
  }
  if (*expected_kinds || indices) return op_report_error(op, "has too few operands");
  return extra == 0 || extra == 2 ||
         op_report_error(op, "needs both a stride and a run length, or neither");
}
