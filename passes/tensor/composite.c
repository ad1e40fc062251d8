// --decompose-composite-ops.
//
//   linalg.pack                   =>   tensor.pad, tensor.expand_shape, a transposition
//   linalg.unpack                 =>   a transposition, tensor.collapse_shape, tensor.extract_slice
//   tensor.gather, tensor.bitcast =>   linalg.generic
//   tensor.scatter                =>   scf.for and tensor.insert
//   index.*                       =>   arith.*
//
// Always legal.
#include "passes/tensor/composite.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/index/index.h"
#include "ir/dialects/linalg/pack.h"
#include "ir/dialects/reshape.h"
#include "ir/dialects/tensor/gather.h"

// A parallel linalg.generic over `init`. `input` may be null; the caller fills the body.
static Op *build_parallel_generic(Builder *b, Value *input, Ints input_dims, Value *init) {
  int rank = type_get_rank(init->type);
  SCOPED AffineExprVec indices = {};
  SCOPED IntVec is_reduction = {};
  FOR_EACH (dim, input_dims) vec_push(&indices, expr_get_dim(b->ctx, (int)dim));
  while (is_reduction.count < rank) vec_push(&is_reduction, false);
  AffineMap *maps[] = {affine_map_get(b->ctx, rank, 0, indices.span),
                       affine_map_get_identity(b->ctx, rank)};
  int input_count = input != nullptr;
  return build_generic(b, &(Structured){{&input, input_count},
                                        VALUES(init),
                                        {maps + 1 - input_count, 1 + input_count},
                                        is_reduction.span});
}

static Value *build_transposition(Builder *b, Value *input, Ints input_dims, Value *init) {
  Op *generic = build_parallel_generic(b, input, input_dims, init);
  Builder body = builder_at_end(op_get_body(generic));
  BUILD(&body, &linalg_yield, .operands = VALUES(op_get_body(generic)->args.items[0]));
  return op_get_result(generic);
}

// The unpacked tensor with each tiled dim split in two.
typedef struct {
  IntVec packed_dims; // for each of its dims
  IntVec groups;
  MixedVec sizes;
} Expansion;

static void expansion_free(Expansion *expansion) {
  vec_free(&expansion->packed_dims);
  vec_free(&expansion->groups);
  vec_free(&expansion->sizes);
}
#define SCOPED_EXPANSION [[gnu::cleanup(expansion_free)]] Expansion

static Expansion build_expansion(Builder *b, Op *op) {
  Expansion expansion = {};
  SCOPED MixedVec packed_sizes = {};
  build_sizes(b, pack_get_packed(op), &packed_sizes);
  for (int dim = 0; dim < type_get_rank(pack_get_unpacked(op)->type); dim++) {
    PackedDims dims = pack_get_dims(op, dim);
    vec_push(&expansion.groups, dims.tile < 0 ? 1 : 2);
    vec_append(&expansion.packed_dims,
               SLICE(INTS(dims.outer, dims.inner), 0, LAST(expansion.groups)));
  }
  FOR_EACH (dim, expansion.packed_dims) vec_push(&expansion.sizes, packed_sizes.items[dim]);
  return expansion;
}

static Type *get_collapsed_type(Type *like, const Expansion *expansion) {
  Ints shape = mixeds_get_constants(like->ctx, expansion->sizes.span);
  return type_with_shape(like, infer_collapsed_shape(like->ctx, shape, expansion->groups.span));
}

static Value *build_padded_source(Builder *b, Op *op, const Expansion *expansion) {
  Value *source = op_get_operand(op, 0);
  SCOPED MixedVec sizes = {}, low = {}, high = {};
  build_sizes(b, source, &sizes);
  const Mixed *next = expansion->sizes.items;
  SCOPED IntVec shape = {};
  FOR_EACH (group, expansion->groups) {
    Mixed padding = mixed_from_constant(0), size = sizes.items[group_index];
    if (group == 2)
      padding = build_mixed_binary(b, EXPR_ADD, build_mixed_binary(b, EXPR_MUL, next[0], next[1]),
                                   build_mixed_binary(b, EXPR_MUL, size, mixed_from_constant(-1)));
    vec_push(&low, mixed_from_constant(0));
    vec_push(&high, padding);
    vec_push(&shape, size_add(size.constant, padding.constant));
    next += group;
  }
  Op *pad = build_grouped(
      b, (OpState){&tensor_pad, .results = TYPES(type_with_shape(source->type, shape.span))},
      GROUPS(VALUES(source), NO_VALUES, NO_VALUES));
  op_set_mixed(pad, "low", "static_low", low.span);
  op_set_mixed(pad, "high", "static_high", high.span);
  Builder body = builder_at_end(region_add_block(pad->regions.items[0], NO_TYPES));
  while (body.block->args.count < sizes.count) block_add_arg(body.block, type_get_index(b->ctx));
  BUILD(&body, &tensor_yield, .operands = VALUES(op_get_part(op, "padding_value")));
  return op_get_result(pad);
}

static Value *build_packed(Builder *b, Op *op) {
  SCOPED_EXPANSION expansion = build_expansion(b, op);
  Value *source = op_get_part(op, "padding_value") ? build_padded_source(b, op, &expansion)
                                                   : op_get_operand(op, 0);
  source = build_tensor_cast(b, source, get_collapsed_type(source->type, &expansion));
  Type *expanded =
      type_with_shape(source->type, mixeds_get_constants(b->ctx, expansion.sizes.span));
  if (type_get_rank(expanded) > type_get_rank(source->type))
    source = build_expand(b, source, expansion.groups.span, expansion.sizes.span, expanded);
  return build_transposition(b, source, expansion.packed_dims.span, op_get_operand(op, 1));
}

static Value *build_unpacked(Builder *b, Op *op) {
  SCOPED_EXPANSION expansion = build_expansion(b, op);
  Type *type = op_get_result(op)->type;
  SCOPED IntVec expanded_dims = {};
  while (expanded_dims.count < expansion.packed_dims.count)
    vec_push(&expanded_dims, INDEX_OF(expansion.packed_dims, expanded_dims.count));
  Value *padded = build_transposition(b, op_get_operand(op, 0), expanded_dims.span,
                                      build_empty(b, expansion.sizes.span, type->element));
  if (type_get_rank(padded->type) > type_get_rank(type))
    padded = build_collapse(b, padded, expansion.groups.span, get_collapsed_type(type, &expansion));
  if (padded->type == type && type_has_static_shape(type)) return padded;
  SCOPED MixedVec offsets = {}, sizes = {}, strides = {};
  build_sizes(b, op_get_operand(op, 1), &sizes);
  while (offsets.count < sizes.count) {
    vec_push(&offsets, mixed_from_constant(0));
    vec_push(&strides, mixed_from_constant(1));
  }
  return op_get_result(build_slice_op(b, &tensor_extract_slice, VALUES(padded),
                                      (Slice){offsets.span, sizes.span, strides.span},
                                      TYPES(type)));
}

static Value *build_tensor_extract(Builder *b, Value *tensor, Values indices) {
  SCOPED ValueVec operands = {};
  vec_push(&operands, tensor);
  vec_append(&operands, indices);
  return build_value(b, &tensor_extract, operands.span, tensor->type->element);
}

// Appends the indices into the whole tensor of the slices' element at `index`.
static void build_position(Builder *b, const Gather *gather, Values index, ValueVec *position) {
  for (int dim = 0; dim < type_get_rank(gather->whole->type); dim++) {
    int slice_dim = gather_get_slice_dim(gather, dim);
    if (slice_dim >= 0) {
      vec_push(position, index.items[slice_dim]);
      continue;
    }
    SCOPED ValueVec coordinate = {};
    vec_append(&coordinate, SLICE(index, 0, gather->batch_rank));
    vec_push(&coordinate, build_index(b, INDEX_OF(gather->dims, dim)));
    vec_push(position,
             build_integer_cast(b, build_tensor_extract(b, gather->indices, coordinate.span),
                                type_get_index(b->ctx), true));
  }
}

static Value *build_gathered(Builder *b, Op *op) {
  Gather gather = gather_get_operands(op);
  SCOPED ValueVec sizes = {}, index = {}, position = {};
  for (int dim = 0; dim < gather.batch_rank; dim++)
    if (gather.indices->type->shape.items[dim] == DYNAMIC)
      vec_push(&sizes, build_dim(b, gather.indices, dim));
  FOR_EACH (size, gather.whole->type->shape)
    if (size == DYNAMIC && !CONTAINS(gather.dims, size_index))
      vec_push(&sizes, build_dim(b, gather.whole, size_index));
  Type *type = gather.slices->type;
  Op *generic =
      build_parallel_generic(b, nullptr, NO_INTS, build_value(b, &tensor_empty, sizes.span, type));
  Builder body = builder_at_end(op_get_body(generic));
  while (index.count < type_get_rank(type))
    vec_push(&index, op_get_result(
                         BUILD(&body, &linalg_index, .results = TYPES(type_get_index(b->ctx)),
                               .attrs = NAMED_ATTRS({"dim", attr_get_i64(b->ctx, index.count)}))));
  build_position(&body, &gather, index.span, &position);
  Value *element = build_tensor_extract(&body, gather.whole, position.span);
  BUILD(&body, &linalg_yield, .operands = VALUES(element));
  return op_get_result(generic);
}

// Builds the loops over the dims of the slices that `index` does not have yet.
static Value *build_scattered(Builder *b, const Gather *gather, Value *whole, ValueVec *index) {
  if (index->count == type_get_rank(gather->slices->type)) {
    SCOPED ValueVec operands = {};
    vec_append(&operands, VALUES(build_tensor_extract(b, gather->slices, index->span), whole));
    build_position(b, gather, index->span, &operands);
    return build_value(b, &tensor_insert, operands.span, whole->type);
  }
  Value *zero = build_index(b, 0), *size = build_dim(b, gather->slices, index->count);
  Op *loop = build_scf_for(b, zero, size, build_index(b, 1), VALUES(whole));
  Builder body = builder_at_end(op_get_body(loop));
  vec_push(index, loop_get_induction(loop));
  Value *next = build_scattered(&body, gather, loop_get_iter_args(loop).items[0], index);
  op_set_operands(op_get_body(loop)->last, VALUES(next));
  return op_get_result(loop);
}

static Type *get_signless_type(Type *scalar) {
  return scalar->kind == TYPE_INT ? type_get_int(scalar->ctx, scalar->width) : scalar;
}

static Value *build_bitcast_elements(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0);
  Type *element = op_get_result(op)->type->element;
  SCOPED MixedVec sizes = {};
  SCOPED IntVec dims = {};
  build_sizes(b, source, &sizes);
  while (dims.count < sizes.count) vec_push(&dims, dims.count);
  Op *generic = build_parallel_generic(b, source, dims.span, build_empty(b, sizes.span, element));
  Builder body = builder_at_end(op_get_body(generic));
  Value *bits = build_signedness_cast(&body, op_get_body(generic)->args.items[0],
                                      get_signless_type(source->type->element));
  if (bits->type != get_signless_type(element))
    bits = build_value(&body, &arith_bitcast, VALUES(bits), get_signless_type(element));
  bits = build_signedness_cast(&body, bits, element);
  BUILD(&body, &linalg_yield, .operands = VALUES(bits));
  return build_tensor_cast(b, op_get_result(generic), op_get_result(op)->type);
}

// Returns null for an op that stays.
static Value *build_decomposition(Builder *b, Op *op) {
  if (op->def == &linalg_pack) return build_packed(b, op);
  if (op->def == &linalg_unpack) return build_unpacked(b, op);
  if (op->def == &tensor_gather) return build_gathered(b, op);
  if (op->def == &tensor_scatter) {
    SCOPED ValueVec index = {};
    Gather gather = gather_get_operands(op);
    return build_scattered(b, &gather, gather.whole, &index);
  }
  if ((op->def == &tensor_bitcast || op_is_signedness_cast(op)) &&
      is_tensor(op_get_operand(op, 0)) && !op_get_operand(op, 0)->type->unranked)
    return build_bitcast_elements(b, op);
  return nullptr;
}

bool decompose_composite_ops(Op *root) {
  SCOPED OpVec ops = {};
  collect_postorder(root, nullptr, &ops);
  FOR_EACH (op, ops) {
    if (op->results.count != 1) continue;
    Builder b = builder_before(op);
    Value *replacement = build_decomposition(&b, op);
    if (replacement)
      op_replace(op, VALUES(replacement));
    else if (op_is_of_index_dialect(op))
      op->def->canonicalize(&b, op);
  }
  return root->def == &func_func || lower_ml_program_globals(root);
}

static bool run_decomposition(Pass *pass, Op *root) { return decompose_composite_ops(root); }

const PassDef decompose_composite_ops_pass = {
    "decompose-composite-ops",
    "Rewrites packs, gathers, bitcasts, index ops and ml_program globals into simpler ops.",
    .run = run_decomposition};
