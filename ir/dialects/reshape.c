#include "ir/dialects/reshape.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/tensor/tensor.h"

const AttrConstraint reassociation_attr = {"an array of arrays of i64", .kind = ATTR_ARRAY,
                                           .element = &i64_array_attr};

static bool parse_output_shape(Parser *p, ParsedOp *op, const char *const *args) {
  return !accept_token(p, "output_shape") ||
         (parse_token(p, "[") && mixed_directive.parse(p, op, args) && parse_token(p, "]"));
}

static void print_output_shape(Printer *p, Op *op, const char *const *args) {
  print_text(p, " output_shape [");
  mixed_directive.print(p, op, args);
  print_text(p, "]");
}

const Directive output_shape_directive = {"output_shape", parse_output_shape, print_output_shape};

bool reshape_expands(Op *op) {
  return op_is(op, &memref_expand_shape) || op_is(op, &tensor_expand_shape);
}

static bool is_reshape(Op *op) {
  return reshape_expands(op) || op_is(op, &memref_collapse_shape) ||
         op_is(op, &tensor_collapse_shape);
}

static Type *get_expanded_type(Op *op) {
  return (reshape_expands(op) ? op_get_result(op) : op_get_operand(op, 0))->type;
}

static Type *get_collapsed_type(Op *op) {
  return (reshape_expands(op) ? op_get_operand(op, 0) : op_get_result(op))->type;
}

Ints reshape_groups(Op *op) {
  SCOPED IntVec lengths = {};
  FOR_EACH (group, op_get_attr(op, "reassociation")->elements)
    vec_push(&lengths, group->elements.count);
  return INTERN_SPAN(op_get_context(op), lengths.span);
}

Mixeds reshape_output_shape(Op *expansion) {
  return op_get_mixed(expansion, "output_shape", "static_output_shape");
}

Ints infer_collapsed_shape(Context *ctx, Ints expanded, Ints groups) {
  SCOPED IntVec shape = {};
  int dim = 0;
  FOR_EACH (length, groups) {
    int64_t size = 1;
    for (int i = 0; i < length; i++) size = size_mul(size, expanded.items[dim++]);
    vec_push(&shape, size);
  }
  return INTERN_SPAN(ctx, shape.span);
}

static Op *build_reshape(Builder *b, const OpDef *def, Value *source, Ints groups, Type *type) {
  SCOPED AttrVec lists = {};
  int dim = 0;
  FOR_EACH (length, groups) {
    SCOPED IntVec dims = {};
    for (int i = 0; i < length; i++) vec_push(&dims, dim++);
    vec_push(&lists, attr_get_i64_array(b->ctx, dims.span));
  }
  return BUILD(b, def, .operands = VALUES(source), .results = TYPES(type),
               .attrs = NAMED_ATTRS({"reassociation", attr_get_array(b->ctx, lists.span)}));
}

Value *build_collapse(Builder *b, Value *source, Ints groups, Type *type) {
  const OpDef *def = type->kind == TYPE_MEMREF ? &memref_collapse_shape : &tensor_collapse_shape;
  return op_get_result(build_reshape(b, def, source, groups, type));
}

Value *build_expand(Builder *b, Value *source, Ints groups, Mixeds output_shape, Type *type) {
  const OpDef *def = type->kind == TYPE_MEMREF ? &memref_expand_shape : &tensor_expand_shape;
  Op *op = build_reshape(b, def, source, groups, type);
  op_set_mixed(op, "output_shape", "static_output_shape", output_shape);
  return op_get_result(op);
}

static bool verify_groups(Op *op, Type *expanded, Type *collapsed) {
  Attrs groups = op_get_attr(op, "reassociation")->elements;
  if (groups.count != type_get_rank(collapsed))
    return op_report_error(op, "needs a group for each of the %d dims of '%s', but has %d",
                           type_get_rank(collapsed), type_to_text(collapsed), groups.count);
  int next = 0;
  FOR_EACH (group, groups) {
    if (!group->elements.count) return op_report_error(op, "has an empty group");
    FOR_EACH (dim, group->elements)
      if (dim->scalar != next++)
        return op_report_error(op, "needs its groups to list the dims in order");
  }
  FOR_EACH (size, groups.count ? NO_INTS : expanded->shape)
    if (size != 1 && (size != DYNAMIC || expanded->kind != TYPE_TENSOR))
      return op_report_error(op, "can reshape only dims of size 1 to or from rank 0");
  return !groups.count || next == type_get_rank(expanded) ||
         op_report_error(op, "groups %d dims, but '%s' has %d", next, type_to_text(expanded),
                         type_get_rank(expanded));
}

static bool verify_output_shape(Op *op, Type *type) {
  Ints sizes = op_get_ints(op, "static_output_shape");
  if (sizes.count != type_get_rank(type))
    return op_report_error(op, "needs %d sizes in its output shape, but has %d",
                           type_get_rank(type), sizes.count);
  FOR_EACH (size, type->shape)
    if (size != DYNAMIC && size != sizes.items[size_index])
      return op_report_error(op, "has an output shape that differs from '%s' in dim %d",
                             type_to_text(type), size_index);
  return verify_mixed(op, "output_shape", "static_output_shape");
}

bool verify_reshape(Op *op) {
  Type *expanded = get_expanded_type(op), *collapsed = get_collapsed_type(op);
  if (expanded->unranked || collapsed->unranked) return op_report_error(op, "needs ranked types");
  if (expanded->element != collapsed->element || expanded->space != collapsed->space)
    return op_report_error(op, "cannot change more than the shape, as from '%s' to '%s'",
                           type_to_text(op_get_operand(op, 0)->type),
                           type_to_text(op_get_result(op)->type));
  if (!verify_groups(op, expanded, collapsed)) return false;
  Ints shape = infer_collapsed_shape(op_get_context(op), expanded->shape, reshape_groups(op));
  if (!ints_equal(shape, collapsed->shape))
    return op_report_error(op, "needs the collapsed shape of '%s', but has '%s'",
                           type_to_text(type_with_shape(collapsed, shape)),
                           type_to_text(collapsed));
  return !reshape_expands(op) || verify_output_shape(op, expanded);
}

static int count_dynamic(Ints sizes) {
  int count = 0;
  FOR_EACH (size, sizes) count += size == DYNAMIC;
  return count;
}

// Whether the expanded sizes follow from the collapsed ones: a group has at most one that is not
// known, and the known ones are not zero.
static bool are_sizes_implied(Ints expanded, Ints groups) {
  int dim = 0;
  FOR_EACH (length, groups) {
    Ints sizes = SLICE(expanded, dim, (int)length);
    if (count_dynamic(sizes) > !CONTAINS(sizes, 0)) return false;
    dim += (int)length;
  }
  return true;
}

Folded fold_reshape(Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *type = op_get_result(op)->type;
  if (source->type == type) return (Folded){source};
  Attr *constant = value_get_constant(source);
  if (constant && constant->kind == ATTR_DENSE && type_has_static_shape(type)) {
    struct Attr reshaped = *constant;
    reshaped.type = type;
    return (Folded){.constant = attr_get(reshaped)};
  }
  Op *inner = source->op;
  if (!is_reshape(inner) || op_get_operand(inner, 0)->type != type) return (Folded){};
  Ints groups = reshape_groups(op);
  bool undoes = ints_equal(groups, reshape_groups(inner))
                    ? !reshape_expands(op) || are_sizes_implied(type->shape, groups)
                    : are_sizes_implied(type->shape, INTS(type_get_rank(type)));
  return (Folded){undoes ? op_get_operand(inner, 0) : nullptr};
}

// The lengths of the groups of `fine` that each group of `coarse` merges, added up.
static void merge_groups(Ints coarse, Ints fine, IntVec *groups) {
  int next = 0;
  FOR_EACH (length, coarse) {
    vec_push(groups, 0);
    for (int i = 0; i < length; i++) LAST(*groups) += fine.items[next++];
  }
}

// For two groupings of the same dims: how many groups of `fine` make up each one of `coarse`.
static bool nest_groups(Ints coarse, Ints fine, IntVec *groups) {
  int next = 0;
  FOR_EACH (length, coarse) {
    vec_push(groups, 0);
    for (; length > 0 && next < fine.count; LAST(*groups)++) length -= fine.items[next++];
    if (length) return false;
  }
  return true;
}

// Appends the groups in which the sizes `fine` multiply to those of `coarse`. A dynamic size is
// matched only in a group of the intermediate reshapes, where the other sizes determine it.
static bool infer_groups(Ints coarse, Ints fine, IntVec *groups) {
  if (coarse.count > fine.count || !are_sizes_implied(coarse, INTS(coarse.count))) return false;
  if (count_dynamic(coarse) || count_dynamic(fine)) {
    bool same = ints_equal(coarse, fine);
    for (int i = 0; i < (coarse.count == 1 ? 1 : same ? coarse.count : 0); i++)
      vec_push(groups, same ? 1 : fine.count);
    return same || coarse.count == 1;
  }
  int next = 0;
  FOR_EACH (size, coarse) {
    int first = next;
    bool is_last = size_index == coarse.count - 1;
    int64_t product = 1;
    while (next < fine.count && (next == first || product != size || is_last))
      product = size_mul(product, fine.items[next++]);
    if (next == first || product != size) return false;
    vec_push(groups, next - first);
  }
  return true;
}

// The groups of one reshape that does what expanding a collapse does, group by group.
static bool compose_groups(Op *collapse, Op *expand, bool expands, IntVec *groups) {
  Op *coarse = expands ? collapse : expand, *fine = expands ? expand : collapse;
  Ints coarse_sizes = get_expanded_type(coarse)->shape, fine_sizes = get_expanded_type(fine)->shape;
  Ints fine_groups = reshape_groups(fine);
  if (!fine_groups.count) return infer_groups(coarse_sizes, fine_sizes, groups);
  FOR_EACH (length, reshape_groups(coarse)) {
    int fine_length = (int)fine_groups.items[length_index];
    if (!infer_groups(SLICE(coarse_sizes, 0, (int)length), SLICE(fine_sizes, 0, fine_length),
                      groups))
      return false;
    coarse_sizes = DROP(coarse_sizes, (int)length);
    fine_sizes = DROP(fine_sizes, fine_length);
  }
  return true;
}

static bool get_merged_groups(Op *inner, Op *op, bool expands, IntVec *groups) {
  Ints first = reshape_groups(inner), second = reshape_groups(op);
  if (reshape_expands(inner) == reshape_expands(op)) {
    merge_groups(expands ? first : second, expands ? second : first, groups);
    return true;
  }
  if (reshape_expands(op)) return compose_groups(inner, op, expands, groups);
  return nest_groups(expands ? first : second, expands ? second : first, groups);
}

// The sizes of what `collapse` makes of the result of `expand`.
static void build_collapsed_sizes(Builder *b, Op *expand, Op *collapse, MixedVec *sizes) {
  Mixeds expanded = reshape_output_shape(expand);
  int dim = 0;
  FOR_EACH (length, reshape_groups(collapse)) {
    Mixed size = expanded.items[dim++];
    for (int i = 1; i < length; i++)
      size = build_mixed_binary(b, EXPR_MUL, size, expanded.items[dim++]);
    vec_push(sizes, size);
  }
}

bool merge_reshapes(Builder *b, Op *op) {
  Op *inner = op_get_operand(op, 0)->op;
  if (!is_reshape(inner)) return false;
  Value *source = op_get_operand(inner, 0), *merged;
  Type *from = source->type, *to = op_get_result(op)->type;
  bool expands = type_get_rank(to) > type_get_rank(from);
  SCOPED IntVec groups = {};
  if (from->layout || to->layout || op_get_operand(op, 0)->type->layout ||
      !get_merged_groups(inner, op, expands, &groups) ||
      !ints_equal(infer_collapsed_shape(b->ctx, (expands ? to : from)->shape, groups.span),
                  (expands ? from : to)->shape))
    return false;
  if (expands) {
    SCOPED MixedVec sizes = {};
    if (reshape_expands(op))
      vec_append(&sizes, reshape_output_shape(op));
    else
      build_collapsed_sizes(b, inner, op, &sizes);
    merged = build_expand(b, source, groups.span, sizes.span, to);
  } else {
    merged = from == to ? source : build_collapse(b, source, groups.span, to);
  }
  op_replace(op, VALUES(merged));
  return true;
}

static void build_expanded_indices(Builder *b, Op *collapse, Values indices, ValueVec *source) {
  Value *whole = op_get_operand(collapse, 0);
  int first = source->count, dim = 0;
  for (int i = 0; i < type_get_rank(whole->type); i++) vec_push(source, nullptr);
  FOR_EACH (length, reshape_groups(collapse)) {
    Mixed rest = mixed_from_value(indices.items[length_index]);
    for (int i = dim + (int)length - 1; i > dim; i--) {
      int64_t extent = whole->type->shape.items[i];
      Mixed size = extent == DYNAMIC ? mixed_from_value(build_dim(b, whole, i))
                                     : mixed_from_constant(MAX(extent, 1));
      source->items[first + i] = build_mixed(b, build_mixed_binary(b, EXPR_MOD, rest, size));
      rest = build_mixed_binary(b, EXPR_FLOORDIV, rest, size);
    }
    source->items[first + dim] = build_mixed(b, rest);
    dim += (int)length;
  }
  for (; dim < type_get_rank(whole->type); dim++) source->items[first + dim] = build_index(b, 0);
}

void build_reshape_indices(Builder *b, Op *op, Values indices, ValueVec *source) {
  if (!reshape_expands(op)) {
    build_expanded_indices(b, op, indices, source);
    return;
  }
  Mixeds sizes = reshape_output_shape(op);
  int dim = 0;
  FOR_EACH (length, reshape_groups(op)) {
    Mixed index = mixed_from_value(indices.items[dim++]);
    for (int i = 1; i < length; i++, dim++)
      index =
          build_mixed_binary(b, EXPR_ADD, build_mixed_binary(b, EXPR_MUL, index, sizes.items[dim]),
                             mixed_from_value(indices.items[dim]));
    vec_push(source, build_mixed(b, index));
  }
}
