// Contractions, outer products and reductions as elementwise ops.
//
//   %c1 = vector.contract {matmul} %a, %b, %c : vector<4x2xf32>, vector<2x8xf32> into
//   vector<4x8xf32>
//     =>  for each k in turn
//   %c = arith.addf %c, arith.mulf broadcast(%a[:, k]), broadcast(%b[k, :]) : vector<4x8xf32>
//
// Each accumulator combines its terms in the order of the loops, unless the combiner is associative
// or the op allows reassociation.
#include "passes/vector/lowering.h"

// A value with the loop that each of its dimensions runs along.
typedef struct {
  Value *value;
  Ints loops;
} Indexed;

// For each point of the loops: accumulator = combine(accumulator, first * second), where the mask
// is set.
typedef struct {
  Ints sizes;
  Indexed accumulator, first, second, mask; // the last two may be absent
  const OpDef *combiner;
  bool is_fused, is_ordered;
} Accumulation;

Value *build_arranged(Builder *b, Value *vector, Ints loops, Ints order) {
  SCOPED IntVec permutation = {}, shape = {};
  bool moves = false;
  FOR_EACH (loop, order) {
    int dim = INDEX_OF(loops, loop);
    vec_push(&shape, dim < 0 ? 1 : vector->type->shape.items[dim]);
    moves |= dim >= 0 && dim != permutation.count;
    if (dim >= 0) vec_push(&permutation, dim);
  }
  return build_shape_cast(b, moves ? build_transpose(b, vector, permutation.span) : vector,
                          shape.span);
}

static Value *build_widened(Builder *b, Value *value, Type *element) {
  Type *from = type_get_element_or_self(value->type);
  if (from == element) return value;
  const OpDef *def = !type_is_float(element) ? &arith_extsi
                     : type_is_float(from)   ? &arith_extf
                                             : &arith_sitofp;
  return build_value(b, def, VALUES(value), type_with_element(value->type, element));
}

// The operand with a dimension for each loop of `order`, or null if it is absent.
static Value *arrange_operand(Builder *b, Indexed operand, Ints order) {
  if (!operand.value || type_is_scalar(operand.value->type)) return operand.value;
  return build_arranged(b, operand.value, operand.loops, order);
}

// An arranged operand, or null, in all lanes of `like`.
static Value *build_splat_operand(Builder *b, Value *operand, Type *like) {
  if (!operand) return nullptr;
  return build_broadcast(b, operand,
                         type_with_element(like, type_get_element_or_self(operand->type)));
}

static Value *build_product(Builder *b, Value *first, Value *second, Type *element) {
  first = build_widened(b, first, element);
  return second ? build_binary(b, get_combining_op(COMBINE_MUL, element), first,
                               build_widened(b, second, element))
                : first;
}

// Halves the terms until one is left.
static Value *build_reduction_tree(Builder *b, const OpDef *combiner, Value *accumulator,
                                   Value *terms) {
  for (int count = vector_count_lanes(terms); count; count /= 2) {
    if (count % 2)
      accumulator =
          build_binary(b, combiner, accumulator, build_extract(b, terms, INTS(count - 1)));
    if (count == 1) break;
    Value *low = build_extract_lanes(b, terms, 0, count / 2);
    terms = build_binary(b, combiner, low, build_extract_lanes(b, terms, count / 2, count / 2));
  }
  return accumulator;
}

// The arranged operands, without the dimensions of the reducing loops that have been entered.
typedef struct {
  Value *first, *second, *mask;
} Terms;

static Value *build_slice(Builder *b, Value *operand, Value *index) {
  if (!operand) return nullptr;
  return operand->type->shape.items[0] == 1 ? build_extract(b, operand, INTS(0))
                                            : build_extract_at(b, operand, index);
}

static Terms build_terms_at(Builder *b, Terms terms, Value *index) {
  Value *first = build_slice(b, terms.first, index), *second = build_slice(b, terms.second, index);
  return (Terms){first, second, build_slice(b, terms.mask, index)};
}

static Value *build_step(Builder *b, const Accumulation *a, Terms terms, Value *accumulator) {
  Type *type = accumulator->type;
  Value *left = build_splat_operand(b, terms.first, type),
        *right = build_splat_operand(b, terms.second, type);
  Value *next = a->is_fused
                    ? build_value(b, &vector_fma, VALUES(left, right, accumulator), type)
                    : build_binary(b, a->combiner, accumulator,
                                   build_product(b, left, right, type_get_element_or_self(type)));
  return terms.mask ? build_select(b, build_splat_operand(b, terms.mask, type), next, accumulator)
                    : next;
}

// Runs the reducing loops of these sizes, unrolled as far as that keeps the code small.
static Value *build_steps(Builder *b, const Accumulation *a, Terms terms, Ints sizes,
                          Value *accumulator) {
  enum { MIN_STEP_LANES = 16, MAX_UNROLLED_LANES = 2048 };
  if (!sizes.count) return build_step(b, a, terms, accumulator);
  int64_t lanes = MAX(vector_count_lanes(accumulator), MIN_STEP_LANES);
  FOR_EACH (size, sizes) lanes *= size;
  if (lanes <= MAX_UNROLLED_LANES) {
    for (int64_t i = 0; i < sizes.items[0]; i++)
      accumulator = build_steps(b, a, build_terms_at(b, terms, build_index(b, i)), DROP(sizes, 1),
                                accumulator);
    return accumulator;
  }
  Value *zero = build_index(b, 0), *end = build_index(b, sizes.items[0]);
  Op *loop = build_scf_for(b, zero, end, build_index(b, 1), VALUES(accumulator));
  Builder body = builder_at_end(op_get_body(loop));
  terms = build_terms_at(&body, terms, loop_get_induction(loop));
  accumulator = build_steps(&body, a, terms, DROP(sizes, 1), loop_get_iter_args(loop).items[0]);
  op_set_operands(op_get_body(loop)->last, VALUES(accumulator));
  return op_get_result(loop);
}

// In any order, a scalar takes all its terms at once.
static Value *build_unordered(Builder *b, const Accumulation *a, Terms terms, Ints sizes) {
  Type *element = a->accumulator.value->type, *type = type_get_vector(sizes, element);
  Value *left = build_splat_operand(b, terms.first, type);
  Value *all = build_product(b, left, build_splat_operand(b, terms.second, type), element);
  if (terms.mask)
    all = build_select(
        b, terms.mask, all,
        build_constant(b, attr_get_splat(type, get_combiner_identity(a->combiner, element))));
  return build_reduction_tree(b, a->combiner, a->accumulator.value,
                              build_shape_cast(b, all, INTS(vector_count_lanes(all))));
}

static Value *build_accumulation(Builder *b, const Accumulation *a) {
  SCOPED IntVec order = {}, reduced = {};
  FOR_EACH (size, a->sizes) {
    if (CONTAINS(a->accumulator.loops, size_index)) continue;
    vec_push(&order, size_index);
    vec_push(&reduced, size);
  }
  vec_append(&order, a->accumulator.loops);
  Value *first = arrange_operand(b, a->first, order.span),
        *second = arrange_operand(b, a->second, order.span);
  Terms terms = {first, second, arrange_operand(b, a->mask, order.span)};
  if (!a->is_ordered && type_is_scalar(a->accumulator.value->type))
    return build_unordered(b, a, terms, reduced.span);
  return build_steps(b, a, terms, reduced.span, a->accumulator.value);
}

// The loops from 0 to `count`, but for those in `except`.
static Ints list_loops_except(Context *ctx, int count, Ints except) {
  SCOPED IntVec loops = {};
  for (int loop = 0; loop < count; loop++)
    if (!CONTAINS(except, loop)) vec_push(&loops, loop);
  return INTERN_SPAN(ctx, loops.span);
}

static Indexed index_by_all_loops(Value *value) {
  return (Indexed){value,
                   value ? list_loops_except(value->type->ctx, type_get_rank(value->type), NO_INTS)
                         : NO_INTS};
}

static Indexed get_contract_operand(Op *op, int operand) {
  SCOPED IntVec loops = {};
  FOR_EACH (dim, contract_get_map(op, operand)->results) vec_push(&loops, dim->value);
  return (Indexed){op_get_operand(op, operand), INTERN_SPAN(op_get_context(op), loops.span)};
}

static void describe_contract(Op *op, Accumulation *a) {
  a->sizes = contract_get_loop_sizes(op);
  a->first = get_contract_operand(op, 0);
  a->second = get_contract_operand(op, 1);
  a->accumulator = get_contract_operand(op, 2);
}

static void describe_outer_product(Op *op, Accumulation *a) {
  a->sizes = op_get_result(op)->type->shape;
  a->accumulator = index_by_all_loops(op_get_part(op, "acc"));
  a->first = index_by_all_loops(op_get_operand(op, 0));
  a->second = (Indexed){op_get_operand(op, 1), list_loops_except(op_get_context(op), 2, INTS(0))};
  a->is_fused = a->combiner == &arith_addf;
}

static void describe_reduction(Builder *b, Op *op, Accumulation *a) {
  Value *source = op_get_operand(op, 0), *accumulator = op_get_part(op, "acc");
  Type *element = source->type->element;
  if (!type_get_rank(source->type)) source = build_shape_cast(b, source, INTS(1));
  if (!accumulator)
    accumulator = build_constant(
        b, attr_get_scalar(element, a->combiner == &arith_addf
                                        ? 0
                                        : get_combiner_identity(a->combiner, element)));
  a->sizes = source->type->shape;
  a->first = index_by_all_loops(source);
  a->accumulator =
      (Indexed){accumulator,
                op_is(op, &vector_reduction)
                    ? NO_INTS
                    : list_loops_except(b->ctx, a->sizes.count, op_get_ints(op, "reduction_dims"))};
}

static Value *build_outer_product(Builder *b, const Accumulation *a, Value *like) {
  Ints order = index_by_all_loops(like).loops;
  Value *left = build_splat_operand(b, arrange_operand(b, a->first, order), like->type);
  Value *right = build_splat_operand(b, arrange_operand(b, a->second, order), like->type);
  return build_product(b, left, right, like->type->element);
}

bool lower_accumulation(const Lowering *lowering, Builder *b, Op *op) {
  if (op_is(op, &vector_mask)) op = op_get_body(op)->first;
  bool is_reduction = op_is(op, &vector_reduction) || op_is(op, &vector_multi_reduction);
  if (!is_reduction && !op_is(op, &vector_contract) && !op_is(op, &vector_outerproduct))
    return false;
  Type *element = type_get_element_or_self(op_get_result(op)->type);
  Accumulation a = {.mask = index_by_all_loops(op_get_mask(op)),
                    .combiner = get_combining_op(op_get_int(op, "kind"), element),
                    .is_ordered =
                        type_is_float(element) && !(op_get_int(op, "fastmath") & FASTMATH_REASSOC)};
  if (is_reduction)
    describe_reduction(b, op, &a);
  else if (op_is(op, &vector_contract))
    describe_contract(op, &a);
  else
    describe_outer_product(op, &a);
  return replace_with_mask(op, a.accumulator.value ? build_accumulation(b, &a)
                                                   : build_outer_product(b, &a, op_get_result(op)));
}
