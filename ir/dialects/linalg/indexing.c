// The loops and indexing maps of each kind of structured op.
#include "ir/dialects/constraints.h"
#include "ir/dialects/linalg/family.h"
#include <ctype.h>
#include <string.h>

static Type *get_last_type(Op *op) { return LAST(op->operands)->type; }

static void add_parallel_loops(Indexing *indexing, int count) {
  for (int i = 0; i < count; i++) vec_push(&indexing->is_reduction, false);
}

static void add_given_maps(Op *op, Indexing *indexing) {
  FOR_EACH (map, op_get_attr(op, "indexing_maps")->elements) vec_push(&indexing->maps, map->map);
}

static AffineMap *make_map_without(Context *ctx, int rank, Ints dropped) {
  SCOPED AffineExprVec kept = {};
  for (int i = 0; i < rank; i++)
    if (!CONTAINS(dropped, i)) vec_push(&kept, expr_get_dim(ctx, i));
  return affine_map_get(ctx, rank, 0, kept.span);
}

static bool map_uses_loop(AffineMap *map, int loop) {
  return CONTAINS(map->results, expr_get_dim(map->ctx, loop));
}

bool describe_generic(Op *op, Indexing *indexing) {
  add_given_maps(op, indexing);
  FOR_EACH (kind, op_get_attr(op, "iterator_types")->elements)
    vec_push(&indexing->is_reduction, kind->scalar);
  return true;
}

static AffineExpr *find_loop(Context *ctx, const char *loops, char letter) {
  return expr_get_dim(ctx, (int)(strchr(loops, letter) - loops));
}

static AffineExpr *scale_expr(AffineExpr *loop, Attr *factors, int window) {
  return factors ? expr_apply_constant(EXPR_MUL, loop, attr_read_element(factors, window)) : loop;
}

static void read_notation(Context *ctx, const char *loops, Attr *strides, Attr *dilations,
                          Indexing *indexing) {
  const char *at = loops;
  for (; *at != ' '; at++) vec_push(&indexing->is_reduction, isupper(*at) != 0);
  while (*at++) {
    SCOPED AffineExprVec indices = {};
    for (int window = 0; *at && *at != ' '; at++) {
      if (isalpha(*at)) vec_push(&indices, find_loop(ctx, loops, *at));
      if (*at != '(') continue;
      vec_push(&indices, expr_add(scale_expr(find_loop(ctx, loops, at[1]), strides, window),
                                  scale_expr(find_loop(ctx, loops, at[2]), dilations, window)));
      at += 3;
      window++;
    }
    vec_push(&indexing->maps, affine_map_get(ctx, indexing->is_reduction.count, 0, indices.span));
  }
}

Attr *get_default_indexing_maps(Context *ctx, const OpDef *def) {
  Indexing indexing = {};
  read_notation(ctx, get_family(def)->loops, nullptr, nullptr, &indexing);
  SCOPED AttrVec maps = {};
  FOR_EACH (map, indexing.maps) vec_push(&maps, attr_get_map(map));
  vec_free(&indexing.maps);
  vec_free(&indexing.is_reduction);
  return attr_get_array(ctx, maps.span);
}

Attr *get_identity_indexing_maps(Context *ctx, int rank, int count) {
  SCOPED AttrVec maps = {};
  while (maps.count < count) vec_push(&maps, attr_get_map(affine_map_get_identity(ctx, rank)));
  return attr_get_array(ctx, maps.span);
}

static Attr *get_inherent_attr(Op *op, const char *name) {
  return op_def_find_attr(op->def, name) ? op_get_attr(op, name) : nullptr;
}

static bool verify_window_attr(Op *op, const char *name) {
  Attr *attr = get_inherent_attr(op, name);
  int windows = 0;
  for (const char *at = get_family(op->def)->loops; *at; at++) windows += *at == '(';
  return !attr ||
         (attr->kind == ATTR_DENSE && attr->type->element == type_get_int(attr->ctx, 64) &&
          ints_equal(attr->type->shape, INTS(windows))) ||
         op_report_error(op, "needs %d dense i64 elements as '%s'", windows, name);
}

// A matmul's own maps may transpose and broadcast, but keep each loop's role.
static bool replace_by_given_maps(Op *op, Attrs given, Indexing *indexing) {
  if (given.count != indexing->maps.count)
    return op_report_error(op, "needs %d indexing maps, but has %d", indexing->maps.count,
                           given.count);
  FOR_EACH (entry, given) {
    AffineMap **map = &indexing->maps.items[entry_index];
    FOR_EACH (index, entry->map->results)
      if (!CONTAINS((*map)->results, index))
        return op_report_error(op, "indexes operand #%d by a loop that is not one of its own",
                               entry_index);
    *map = entry->map;
  }
  return true;
}

bool describe_named(Op *op, Indexing *indexing) {
  if (!verify_window_attr(op, "strides") || !verify_window_attr(op, "dilations")) return false;
  read_notation(op_get_context(op), get_family(op->def)->loops, get_inherent_attr(op, "strides"),
                get_inherent_attr(op, "dilations"), indexing);
  Attr *given = get_inherent_attr(op, "indexing_maps");
  return !given || replace_by_given_maps(op, given->elements, indexing);
}

bool describe_pointwise(Op *op, Indexing *indexing) {
  Context *ctx = op_get_context(op);
  int rank = type_get_rank(get_last_type(op));
  add_parallel_loops(indexing, rank);
  FOR_EACH (operand, op->operands) {
    bool is_scalar = get_body_type(operand->type) == operand->type || !type_get_rank(operand->type);
    vec_push(&indexing->maps, is_scalar ? affine_map_get(ctx, rank, 0, (AffineExprs){})
                                        : affine_map_get_identity(ctx, rank));
  }
  return op->def != &linalg_fill ||
         get_body_type(get_last_type(op)) == op_get_operand(op, 0)->type ||
         op_report_error(op, "needs a value of its output's element type");
}

bool describe_contract(Op *op, Indexing *indexing) {
  add_given_maps(op, indexing);
  if (indexing->maps.count != 3) return op_report_error(op, "needs three indexing maps");
  AffineMap **maps = indexing->maps.items;
  FOR_EACH (map, indexing->maps)
    if (!affine_map_is_projected_permutation(map, false))
      return op_report_error(op, "needs indexing maps that are projected permutations");
  for (int loop = 0; loop < maps[2]->num_dims; loop++) {
    bool is_reduction = !map_uses_loop(maps[2], loop);
    if (is_reduction && !(map_uses_loop(maps[0], loop) && map_uses_loop(maps[1], loop)))
      return op_report_error(op, "must use loop %d in its output, or in both inputs", loop);
    vec_push(&indexing->is_reduction, is_reduction);
  }
  return CONTAINS(indexing->is_reduction, true) || op_report_error(op, "needs a loop to contract");
}

bool describe_elementwise(Op *op, Indexing *indexing) {
  int arity = get_elementwise_arity(op_get_attr(op, "kind"));
  if (op->operands.count != arity + 1)
    return op_report_error(op, "needs %d inputs and one output", arity);
  if (!op_get_attr(op, "indexing_maps")) return describe_pointwise(op, indexing);
  add_parallel_loops(indexing, type_get_rank(get_last_type(op)));
  add_given_maps(op, indexing);
  return true;
}

static bool verify_same_shapes(Op *op, Values values) {
  FOR_EACH (value, values)
    if (!ints_equal(value->type->shape, values.items[0]->type->shape))
      return op_report_error(op, "needs one shape for '%s' and '%s'",
                             type_to_text(values.items[0]->type), type_to_text(value->type));
  return true;
}

bool describe_map(Op *op, Indexing *indexing) {
  return verify_same_shapes(op, op->operands) && describe_pointwise(op, indexing);
}

// Checks that `map` takes the shape of `whole` to exactly that of `part`.
static bool verify_projected_shape(Op *op, AffineMap *map, Type *whole, Type *part) {
  SCOPED IntVec shape = {};
  FOR_EACH (index, map->results) vec_push(&shape, whole->shape.items[index->value]);
  return ints_equal(shape.span, part->shape) ||
         op_report_error(op, "needs '%s' to go with '%s', but has '%s'",
                         type_to_text(type_with_shape(part, shape.span)), type_to_text(whole),
                         type_to_text(part));
}

static bool verify_dimensions(Op *op, Ints dims, int rank) {
  FOR_EACH (dim, dims)
    if (dim < 0 || dim >= rank || INDEX_OF(dims, dim) != dim_index)
      return op_report_error(op, "needs distinct dimensions below %d", rank);
  return true;
}

bool describe_reduce(Op *op, Indexing *indexing) {
  Context *ctx = op_get_context(op);
  Values inputs = op_get_operand_group(op, 0), inits = op_get_operand_group(op, 1);
  Ints dims = op_get_ints(op, "dimensions");
  int rank = type_get_rank(inputs.items[0]->type);
  for (int i = 1; i < dims.count; i++)
    if (dims.items[i - 1] > dims.items[i])
      return op_report_error(op, "needs its dimensions in order");
  for (int i = 0; i < rank; i++) vec_push(&indexing->is_reduction, CONTAINS(dims, i));
  for (int i = 0; i < op->operands.count; i++)
    vec_push(&indexing->maps, make_map_without(ctx, rank, i < inputs.count ? NO_INTS : dims));
  return verify_dimensions(op, dims, rank) && verify_same_shapes(op, inputs) &&
         verify_same_shapes(op, inits) &&
         verify_projected_shape(op, LAST(indexing->maps), inputs.items[0]->type, get_last_type(op));
}

static bool describe_relayout(Op *op, AffineMap *input, Indexing *indexing) {
  add_parallel_loops(indexing, input->num_dims);
  vec_push(&indexing->maps, input);
  vec_push(&indexing->maps, affine_map_get_identity(input->ctx, input->num_dims));
  return verify_projected_shape(op, input, get_last_type(op), op_get_operand(op, 0)->type);
}

bool describe_transpose(Op *op, Indexing *indexing) {
  Ints permutation = op_get_ints(op, "permutation");
  int rank = type_get_rank(get_last_type(op));
  if (permutation.count != rank)
    return op_report_error(op, "needs a permutation of %d numbers", rank);
  if (!verify_dimensions(op, permutation, rank)) return false;
  SCOPED AffineExprVec indices = {};
  for (int i = 0; i < rank; i++)
    vec_push(&indices, expr_get_dim(op_get_context(op), INDEX_OF(permutation, i)));
  return describe_relayout(op, affine_map_get(op_get_context(op), rank, 0, indices.span), indexing);
}

bool describe_broadcast(Op *op, Indexing *indexing) {
  Ints dims = op_get_ints(op, "dimensions");
  int rank = type_get_rank(get_last_type(op));
  return verify_dimensions(op, dims, rank) &&
         describe_relayout(op, make_map_without(op_get_context(op), rank, dims), indexing);
}
