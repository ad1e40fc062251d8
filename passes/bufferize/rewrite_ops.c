// The buffer form of each op that computes with tensors.
#include "ir/dialects/reshape.h"
#include "ir/syntax/printer.h"
#include "passes/bufferize/rewrite.h"

static Type *get_identity_type(Type *shaped, Attr *space) {
  Type *type = type_get_memref(shaped->shape, shaped->element, nullptr, space);
  struct Type fields = *type;
  fields.unranked = shaped->unranked;
  return type_get(fields);
}

Type *get_buffer_type(Type *shaped, bool is_identity) {
  Attr *space = shaped->kind == TYPE_MEMREF ? shaped->space : nullptr;
  if (is_identity || shaped->unranked) return get_identity_type(shaped, space);
  SCOPED IntVec strides = {};
  while (strides.count < type_get_rank(shaped)) vec_push(&strides, DYNAMIC);
  return type_get_memref(shaped->shape, shaped->element,
                         attr_get_strided(shaped->ctx, strides.span, DYNAMIC), space);
}

bool layout_fits(Type *from, Type *to) {
  if (from == to) return true;
  if (!memref_cast_is_valid(from, to)) return false;
  if (to->unranked || from->unranked || from->layout == to->layout) return true;
  SCOPED IntVec actual = {}, expected = {};
  int64_t offset, expected_offset;
  if (!type_get_strides(from, &actual, &offset) ||
      !type_get_strides(to, &expected, &expected_offset))
    return false;
  // The identity layout fixes even the strides that it cannot state.
  FOR_EACH (stride, expected)
    if (stride == DYNAMIC ? !to->layout : stride != actual.items[stride_index]) return false;
  return expected_offset == DYNAMIC || expected_offset == offset;
}

static Value *build_new_buffer(Plan *plan, Builder *b, Type *type, Values sizes) {
  Value *buffer = build_alloc(b, &memref_alloc, type, sizes);
  if (plan->options.alignment)
    op_set_attr(buffer->op, "alignment", attr_get_i64(b->ctx, plan->options.alignment));
  map_add(&plan->made, buffer);
  return buffer;
}

// Looks through the views that keep all elements in their order.
static Value *get_whole_buffer(Value *buffer) {
  while (op_is(buffer->op, &memref_cast) || op_is(buffer->op, &memref_expand_shape) ||
         op_is(buffer->op, &memref_collapse_shape) || op_is(buffer->op, &memref_reshape))
    buffer = op_get_operand(buffer->op, 0);
  return buffer;
}

void build_buffer_copy(Plan *plan, Builder *b, Value *from, Value *to) {
  if (get_whole_buffer(from) == get_whole_buffer(to)) return;
  if (plan->options.copy_with_loops && !from->type->unranked && !to->type->unranked)
    build_linalg_copy(b, from, to);
  else
    BUILD(b, &memref_copy, .operands = VALUES(from, to));
}

static Value *build_duplicate(Plan *plan, Builder *b, Value *buffer, Type *type) {
  SCOPED ValueVec sizes = {};
  FOR_EACH (size, type->shape)
    if (size == DYNAMIC) vec_push(&sizes, build_dim(b, buffer, size_index));
  Value *duplicate = build_new_buffer(plan, b, type, sizes.span);
  build_buffer_copy(plan, b, buffer, duplicate);
  return duplicate;
}

Value *build_buffer_as(Plan *plan, Builder *b, Value *buffer, Type *type) {
  if (buffer->type == type) return buffer;
  if (layout_fits(strip_memref_cast(buffer)->type, type)) buffer = strip_memref_cast(buffer);
  if (layout_fits(buffer->type, type) || type->unranked) return build_memref_cast(b, buffer, type);
  Type *plain = get_buffer_type(type, true);
  if (layout_fits(plain, type))
    return build_memref_cast(b, build_duplicate(plan, b, buffer, plain), type);
  return build_duplicate(plan, b, buffer, type);
}

static const char *make_global_name(Rewriter *rewriter, Type *type) {
  SCOPED_TEXT stem = {};
  text_add(&stem, "__constant_");
  FOR_EACH (size, type->shape) text_printf(&stem, "%lldx", (long long)size);
  text_add(&stem, type_to_text(type->element));
  const char *name = intern(type->ctx, text_get_string(&stem));
  for (int suffix = rewriter->globals.count; !map_add(&rewriter->names, name); suffix++)
    name = intern_printf(type->ctx, "%s_%d", text_get_string(&stem), suffix);
  return name;
}

static Value *rewrite_constant(Rewriter *rewriter, Builder *b, Op *op) {
  Attr *value = op_get_attr(op, "value");
  Type *type = get_buffer_type(op_get_result(op)->type, true);
  Op *table = op_find_enclosing(op, &builtin_module), *global = map_get(&rewriter->globals, value);
  if (!global || op_get_parent(global) != table) {
    Builder top = builder_at_start(op_get_body(table));
    top.loc = b->loc;
    global = BUILD(&top, &memref_global,
                   .attrs = NAMED_ATTRS(
                       {"sym_name", attr_get_string(b->ctx, make_global_name(rewriter, type))},
                       {"sym_visibility", attr_get_string(b->ctx, "private")},
                       {"type", attr_get_type(type)}, {"initial_value", value},
                       {"constant", attr_get_unit(b->ctx)}));
    int64_t alignment = rewriter->plan->options.alignment;
    if (alignment) op_set_attr(global, "alignment", attr_get_i64(b->ctx, alignment));
    map_set(&rewriter->globals, value, global);
  }
  return op_get_result(
      BUILD(b, &memref_get_global, .results = TYPES(type),
            .attrs = NAMED_ATTRS({"name", attr_get_symbol(b->ctx, symbol_get_name(global))})));
}

static Value *rewrite_allocation(Rewriter *rewriter, Builder *b, Op *op) {
  Value *source = op_get_part(op, "copy");
  Attr *space = op_get_attr(op, "memory_space");
  Type *type =
      get_identity_type(op_get_result(op)->type, space || !source ? space : source->type->space);
  return source ? build_duplicate(rewriter->plan, b, source, type)
                : build_new_buffer(rewriter->plan, b, type, op_get_group(op, "sizes"));
}

static Value *rewrite_extract(Rewriter *rewriter, Builder *b, Op *op) {
  return build_load(b, op_get_operand(op, 0), DROP(op->operands, 1));
}

static Value *rewrite_insert(Rewriter *rewriter, Builder *b, Op *op) {
  build_store(b, op_get_operand(op, 0), op_get_operand(op, 1), DROP(op->operands, 2));
  return op_get_operand(op, 1);
}

static Value *rewrite_shape_query(Rewriter *rewriter, Builder *b, Op *op) {
  return build_value(b, op->def == &tensor_dim ? &memref_dim : &memref_rank, op->operands,
                     op_get_result(op)->type);
}

static Value *build_contiguous(Rewriter *rewriter, Builder *b, Value *buffer) {
  return build_buffer_as(rewriter->plan, b, buffer, get_buffer_type(buffer->type, true));
}

static Value *rewrite_cast(Rewriter *rewriter, Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  // An unranked type states no layout, but whoever gets the buffer may expect the chosen one.
  if (op_get_result(op)->type->unranked &&
      rewriter->plan->options.boundary_layout == LAYOUT_IDENTITY)
    source = build_contiguous(rewriter, b, source);
  Type *from = source->type;
  Type *to =
      get_buffer_type(get_identity_type(op_get_result(op)->type, from->space), !from->unranked);
  if (from->layout && !to->unranked)
    to = type_get_memref(to->shape, to->element, from->layout, to->space);
  return build_memref_cast(b, source, to);
}

static Value *build_view_of_slice(Builder *b, Op *op, Value *whole, Type *part) {
  SCOPED IntVec kept = {};
  slice_kept_dims(op_get_ints(op, "static_sizes"), part->shape, &kept);
  return build_subview(b, whole, op_get_slice(op), kept.span);
}

static Value *rewrite_extract_slice(Rewriter *rewriter, Builder *b, Op *op) {
  return build_view_of_slice(b, op, op_get_operand(op, 0), op_get_result(op)->type);
}

static Value *rewrite_insert_slice(Rewriter *rewriter, Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0), *dest = op_get_operand(op, 1);
  Op *view = get_whole_buffer(source)->op;
  if (op_is(view, &memref_subview) && slice_equal(op_get_slice(view), op_get_slice(op)) &&
      strip_memref_casts(op_get_operand(view, 0)) == strip_memref_casts(dest))
    return dest;
  if (!op->results.count) *b = builder_before(op_get_parent(op));
  build_buffer_copy(rewriter->plan, b, source, build_view_of_slice(b, op, dest, source->type));
  return dest;
}

static Value *rewrite_expand(Rewriter *rewriter, Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Ints groups = reshape_groups(op);
  Ints shape = op_get_result(op)->type->shape;
  if (groups.count)
    return build_expand(b, source, groups, reshape_output_shape(op),
                        infer_expanded_type(source->type, groups, shape));
  // Unlike a tensor, a memref must state that each size made from rank 0 is 1.
  SCOPED MixedVec ones = {};
  while (ones.count < shape.count) vec_push(&ones, mixed_from_constant(1));
  Type *type = infer_expanded_type(source->type, groups, mixeds_get_constants(b->ctx, ones.span));
  return build_memref_cast(b, build_expand(b, source, groups, ones.span, type),
                           type_get_memref(shape, type->element, type->layout, type->space));
}

static Value *rewrite_collapse(Rewriter *rewriter, Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Ints groups = reshape_groups(op);
  if (!infer_collapsed_type(source->type, groups, true))
    source = build_contiguous(rewriter, b, source);
  return build_collapse(b, source, groups, infer_collapsed_type(source->type, groups, true));
}

static Value *rewrite_reshape(Rewriter *rewriter, Builder *b, Op *op) {
  Value *source = build_contiguous(rewriter, b, op_get_operand(op, 0));
  return build_value(b, &memref_reshape, VALUES(source, op_get_operand(op, 1)),
                     get_identity_type(op_get_result(op)->type, source->type->space));
}

static Value *rewrite_to_tensor(Rewriter *rewriter, Builder *b, Op *op) {
  Value *buffer = op_get_operand(op, 0);
  return buffer->type->unranked || memref_is_strided(buffer->type)
             ? buffer
             : build_contiguous(rewriter, b, buffer);
}

static Value *rewrite_to_buffer(Rewriter *rewriter, Builder *b, Op *op) {
  return build_buffer_as(rewriter->plan, b, op_get_operand(op, 0), op_get_result(op)->type);
}

static Value *rewrite_materialize(Rewriter *rewriter, Builder *b, Op *op) {
  build_buffer_copy(rewriter->plan, b, op_get_operand(op, 0), op_get_operand(op, 1));
  return op_get_operand(op, 1);
}

// Each returns what stands for the op's result.
static const struct {
  const OpDef *def;
  Value *(*rewrite)(Rewriter *rewriter, Builder *b, Op *op);
} rewrites[] = {
    {&arith_constant, rewrite_constant},
    {&tensor_empty, rewrite_allocation},
    {&bufferization_alloc_tensor, rewrite_allocation},
    {&tensor_extract, rewrite_extract},
    {&tensor_insert, rewrite_insert},
    {&tensor_dim, rewrite_shape_query},
    {&tensor_rank, rewrite_shape_query},
    {&tensor_cast, rewrite_cast},
    {&tensor_extract_slice, rewrite_extract_slice},
    {&tensor_insert_slice, rewrite_insert_slice},
    {&tensor_parallel_insert_slice, rewrite_insert_slice},
    {&tensor_expand_shape, rewrite_expand},
    {&tensor_collapse_shape, rewrite_collapse},
    {&tensor_reshape, rewrite_reshape},
    {&bufferization_to_tensor, rewrite_to_tensor},
    {&bufferization_to_buffer, rewrite_to_buffer},
    {&bufferization_materialize_in_destination, rewrite_materialize},
};

void rewrite_on_buffers(Rewriter *rewriter, Op *op) {
  Builder b = builder_before(op);
  for (int i = 0; i < COUNT_OF(rewrites); i++) {
    if (rewrites[i].def != op->def) continue;
    Value *result = rewrites[i].rewrite(rewriter, &b, op);
    op_replace(op, SLICE(VALUES(result), 0, op->results.count));
    return;
  }
  // The other ops work on memrefs too, and then have no tensor results.
  if (!op->results.count || !is_tensor(op_get_result(op))) return;
  Op *rebuilt = build_like(&b, op, op->operands, NO_TYPES);
  op_replace(op, op_is_structured(rebuilt) ? op_get_operand_group(rebuilt, 1)
                                           : op_get_group(rebuilt, "base"));
}
