// --convert-elementwise-to-linalg, and its like for the tensor ops that make a whole new tensor.
//
//   %r = arith.addf %a, %b : tensor<8xf32>   =>   %e = tensor.empty()
//                                                 %r = linalg.generic ins(%a, %b) outs(%e) {...}
//
// Always legal for ranked tensors. Afterwards, only a tensor.empty calls for new storage.
#include "ir/dialects/dialects.h"
#include "ir/dialects/reshape.h"
#include "passes/tensor/linalg.h"
#include <math.h>

// A tensor.empty of exactly this type. `sizes` gives those that the type does not.
static Value *build_empty_as(Builder *b, Type *type, Mixeds sizes) {
  SCOPED ValueVec dynamic = {};
  FOR_EACH (size, type->shape)
    if (size == DYNAMIC) vec_push(&dynamic, build_mixed(b, sizes.items[size_index]));
  return build_value(b, &tensor_empty, dynamic.span, type);
}

// An operand of a lower rank than the loops is indexed by all of them but `skipped`.
static Op *build_nest(Builder *b, Values inputs, Values inits, int rank, int64_t skipped) {
  SCOPED AffineExprVec others = {};
  SCOPED IntVec is_reduction = {};
  SCOPED MapVec maps = {};
  for (int i = 0; i < rank; i++) {
    if (i != skipped) vec_push(&others, expr_get_dim(b->ctx, i));
    vec_push(&is_reduction, i == skipped && type_get_rank(inits.items[0]->type) < rank);
  }
  for (int side = 0; side < 2; side++)
    FOR_EACH (operand, side ? inits : inputs)
      vec_push(&maps, type_get_rank(operand->type) == rank
                          ? affine_map_get_identity(b->ctx, rank)
                          : affine_map_get(b->ctx, rank, 0, others.span));
  return build_generic(b, &(Structured){inputs, inits, maps.span, is_reduction.span});
}

static void build_yield(Builder *b, Values values) { BUILD(b, &linalg_yield, .operands = values); }

static bool is_elementwise_on_tensors(Op *op) {
  if (!op_has(op, TRAIT_ELEMENTWISE) || !op->operands.count || !is_tensor(op_get_operand(op, 0)))
    return false;
  FOR_EACH (operand, op->operands)
    if (operand->type->unranked) return false;
  return op->results.count && !op_get_result(op)->type->unranked;
}

static void decompose_elementwise(Builder *b, Op *op) {
  SCOPED MixedVec sizes = {};
  SCOPED ValueVec inputs = {}, inits = {}, scalars = {};
  SCOPED TypeVec elements = {};
  build_sizes(b, op_get_operand(op, 0), &sizes);
  FOR_EACH (result, op->results) {
    vec_push(&inits, build_empty_as(b, result->type, sizes.span));
    vec_push(&elements, result->type->element);
  }
  FOR_EACH (operand, op->operands)
    if (is_tensor(operand)) vec_push(&inputs, operand);
  Op *nest = build_nest(b, inputs.span, inits.span, sizes.count, -1);
  FOR_EACH (operand, op->operands)
    vec_push(&scalars, is_tensor(operand) ? op_get_body(nest)->args.items[INDEX_OF(inputs, operand)]
                                          : operand);
  Builder body = builder_at_end(op_get_body(nest));
  build_yield(&body, build_like(&body, op, scalars.span, elements.span)->results);
  op_replace(op, nest->results);
}

// Fills `init` with what the body of a tensor.generate or tensor.pad yields.
static Value *build_generated(Builder *b, Op *op, Value *init) {
  Block *source = op_get_body(op);
  Value *yielded = op_get_operand(source->last, 0);
  if (source->first == source->last && !value_is_inside(yielded, op))
    return op_get_result(build_fill(b, yielded, init));
  Op *nest = build_nest(b, NO_VALUES, VALUES(init), source->args.count, -1);
  Builder body = builder_at_end(op_get_body(nest));
  SCOPED_MAP mapping = {};
  FOR_EACH (index, source->args)
    map_set(&mapping, index,
            op_get_result(BUILD(&body, &linalg_index, .results = TYPES(index->type),
                                .attrs = NAMED_ATTRS({"dim", attr_get_i64(b->ctx, index_index)}))));
  build_clone_body(&body, source, &mapping);
  build_yield(&body, VALUES(remap_value(&mapping, yielded)));
  return op_get_result(nest);
}

static Value *build_inserted(Builder *b, Value *part, Value *whole, Mixeds offsets, Mixeds sizes) {
  SCOPED MixedVec strides = {};
  while (strides.count < sizes.count) vec_push(&strides, mixed_from_constant(1));
  return op_get_result(build_slice_op(b, &tensor_insert_slice, VALUES(part, whole),
                                      (Slice){offsets, sizes, strides.span}, TYPES(whole->type)));
}

static Value *build_padded(Builder *b, Op *op) {
  Mixeds low = op_get_mixed(op, "low", "static_low"),
         high = op_get_mixed(op, "high", "static_high");
  SCOPED MixedVec inner = {}, outer = {};
  build_sizes(b, op_get_operand(op, 0), &inner);
  FOR_EACH (size, inner) {
    Mixed end = build_mixed_binary(b, EXPR_ADD, low.items[size_index], size);
    vec_push(&outer, build_mixed_binary(b, EXPR_ADD, end, high.items[size_index]));
  }
  Value *border = build_generated(b, op, build_empty_as(b, op_get_result(op)->type, outer.span));
  return build_inserted(b, op_get_operand(op, 0), border, low, inner.span);
}

static Value *build_concatenated(Builder *b, Op *op) {
  int dim = (int)op_get_int(op, "dim"), rank = type_get_rank(op_get_result(op)->type);
  SCOPED MixedVec sizes = {}, total = {}, offsets = {};
  FOR_EACH (input, op->operands) build_sizes(b, input, &sizes);
  vec_append(&total, SLICE(sizes.span, 0, rank));
  for (int i = rank + dim; i < sizes.count; i += rank)
    total.items[dim] = build_mixed_binary(b, EXPR_ADD, total.items[dim], sizes.items[i]);
  while (offsets.count < rank) vec_push(&offsets, mixed_from_constant(0));
  Value *whole = build_empty_as(b, op_get_result(op)->type, total.span);
  FOR_EACH (input, op->operands) {
    Mixeds own = SLICE(sizes.span, (ptrdiff_t)input_index * rank, rank);
    whole = build_inserted(b, input, whole, offsets.span, own);
    offsets.items[dim] = build_mixed_binary(b, EXPR_ADD, offsets.items[dim], own.items[dim]);
  }
  return whole;
}

static Value *build_inserted_elements(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  Value *whole = build_value(b, &tensor_empty, NO_VALUES, type);
  FOR_EACH (element, op->operands) {
    SCOPED ValueVec operands = {};
    vec_append(&operands, VALUES(element, whole));
    int64_t stride = op->operands.count;
    FOR_EACH (size, type->shape) {
      stride /= size;
      vec_push(&operands, build_index(b, element_index / stride % size));
    }
    whole = build_value(b, &tensor_insert, operands.span, type);
  }
  return whole;
}

// Returns null for an op that stays.
static Value *build_decomposed(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  if (op->def == &tensor_pad) return build_padded(b, op);
  if (op->def == &tensor_concat) return build_concatenated(b, op);
  if (op->def == &tensor_from_elements) return build_inserted_elements(b, op);
  if (op->def == &tensor_generate)
    return build_generated(b, op, build_value(b, &tensor_empty, op->operands, type));
  if (op->def == &tensor_splat)
    return op_get_result(build_fill(b, op_get_operand(op, 0),
                                    build_value(b, &tensor_empty, DROP(op->operands, 1), type)));
  if (op->def != &ub_poison || type->unranked) return nullptr;
  SCOPED MixedVec zeros = {};
  while (zeros.count < type_get_rank(type)) vec_push(&zeros, mixed_from_constant(0));
  return build_empty_as(b, type, zeros.span);
}

// Sets each element of `init` to `combine` of corresponding elements: of both inputs, or of the one
// input and `init`. Then applies `finish`, if that is given.
static Value *build_softmax_step(Builder *b, Op *softmax, Values inputs, Value *init,
                                 const OpDef *combine, const OpDef *finish) {
  Op *nest = build_nest(b, inputs, VALUES(init), type_get_rank(op_get_operand(softmax, 0)->type),
                        op_get_int(softmax, "dimension"));
  Builder body = builder_at_end(op_get_body(nest));
  Value *value = build_binary(&body, combine, op_get_body(nest)->args.items[0],
                              op_get_body(nest)->args.items[1]);
  build_yield(&body, VALUES(finish ? build_unary(&body, finish, value) : value));
  return nest->results.count ? op_get_result(nest) : init;
}

// One element for each line along the dimension, all set to `initial`.
static Value *build_softmax_row(Builder *b, Op *softmax, double initial) {
  Value *input = op_get_operand(softmax, 0);
  Type *element = input->type->element;
  SCOPED MixedVec all = {}, sizes = {};
  SCOPED ValueVec dynamic = {};
  build_sizes(b, input, &all);
  FOR_EACH (size, all)
    if (size_index != op_get_int(softmax, "dimension")) vec_push(&sizes, size);
  mixeds_collect_values(sizes.span, &dynamic);
  Type *type = type_with_shape(input->type, mixeds_get_constants(b->ctx, sizes.span));
  Value *row = is_tensor(input) ? build_value(b, &tensor_empty, dynamic.span, type)
                                : build_alloc(b, &memref_alloc, type, dynamic.span);
  Op *fill = build_fill(
      b, build_constant(b, attr_get_scalar(element, scalar_from_double(element, initial))), row);
  return is_tensor(row) ? op_get_result(fill) : row;
}

void decompose_softmax(Op *op) {
  Builder b = builder_before(op);
  Value *input = op_get_operand(op, 0), *output = op_get_operand(op, 1);
  if (!type_is_float(input->type->element) || input->type->kind != output->type->kind) return;
  Value *maximum = build_softmax_row(&b, op, -INFINITY);
  maximum = build_softmax_step(&b, op, VALUES(input), maximum, &arith_maxnumf, nullptr);
  output = build_softmax_step(&b, op, VALUES(input, maximum), output, &arith_subf, &math_exp);
  Value *sum = build_softmax_row(&b, op, 0);
  sum = build_softmax_step(&b, op, VALUES(output), sum, &arith_addf, nullptr);
  output = build_softmax_step(&b, op, VALUES(output, sum), output, &arith_divf, nullptr);
  if (!is_tensor(output))
    FOR_EACH (row, VALUES(maximum, sum)) BUILD(&b, &memref_dealloc, .operands = VALUES(row));
  op_replace(op, SLICE(VALUES(output), 0, op->results.count));
}

// A tensor has no layout, so the offsets of a gather or scatter count in its row-major order. Its
// buffer may have another, unless it has one dimension.
static void flatten_indexed_access(Op *op) {
  Value *base = op_get_part(op, "base");
  if (!is_tensor(base) || type_get_rank(base->type) < 2) return;
  Builder b = builder_before(op_is_masked(op) ? op_get_parent(op) : op);
  SCOPED MixedVec sizes = {};
  build_sizes(&b, base, &sizes);
  Value *position = nullptr;
  FOR_EACH (index, op_get_operand_group(op, 1)) {
    if (position)
      position = build_binary(&b, &arith_muli, position, build_mixed(&b, sizes.items[index_index]));
    position = position ? build_binary(&b, &arith_addi, position, index) : index;
  }
  Ints groups = INTS(sizes.count);
  Type *flat = type_with_shape(base->type, infer_collapsed_shape(b.ctx, base->type->shape, groups));
  op_set_group(op, "offsets", VALUES(position));
  op_set_operand(op, 0, build_collapse(&b, base, groups, flat));
  if (op->def != &vector_scatter) return;
  b = builder_after(op);
  value_set_type(op_get_result(op), flat);
  Value *expanded = build_expand(&b, op_get_result(op), groups, sizes.span, base->type);
  value_replace_uses_except(op_get_result(op), expanded, expanded->op);
}

void decompose_into_destinations(Op *root) {
  SCOPED OpVec ops = {};
  collect_postorder(root, nullptr, &ops);
  FOR_EACH (op, ops) {
    if (op->def == &vector_gather || op->def == &vector_scatter) flatten_indexed_access(op);
    if (!op->results.count || !is_tensor(op_get_result(op))) continue;
    Builder b = builder_before(op);
    if (is_elementwise_on_tensors(op)) {
      decompose_elementwise(&b, op);
    } else if (op->def == &linalg_softmax) {
      decompose_softmax(op);
    } else {
      Value *replacement = build_decomposed(&b, op);
      if (replacement) op_replace(op, VALUES(replacement));
    }
  }
}

static bool run_pass(Pass *pass, Op *root) {
  SCOPED OpVec ops = {};
  WALK (op, root)
    if (is_elementwise_on_tensors(op)) vec_push(&ops, op);
  FOR_EACH (op, ops) {
    Builder b = builder_before(op);
    decompose_elementwise(&b, op);
  }
  return true;
}

const PassDef elementwise_to_linalg_pass = {
    "convert-elementwise-to-linalg", "Turns arith and math ops on tensors into linalg.generic.",
    .run = run_pass};
