// Integer narrowing: an op whose operands are extensions of narrower values, and whose range is
// narrow too, is computed in the narrow type. A vector then has more lanes.
//
//   %a = extui %x : i8 to i32          %a = extui %x : i8 to i16
//   %b = muli %a, 66 : i32       =>    %b = extui (muli %a, 66 : i16) : i16 to i32
//
// Truncations are inserted only for induction variables and for values from outside the loop.
#include "passes/irregular/nest.h"
#include "passes/rewrite/greedy.h"

typedef enum { AS_SIGNED = 1, AS_UNSIGNED = 2, AS_EITHER = 3 } Extension;

// The extensions that restore each value of `range` from `width` bits.
static unsigned get_extensions(ValueRange range, int width) {
  bool fits_unsigned = range.min >= 0 && range.max < INT64_C(1) << width;
  return (range_contains(get_full_range(width), range) ? AS_SIGNED : 0) |
         (fits_unsigned ? AS_UNSIGNED : 0);
}

static bool is_signed_cast(Op *op) {
  return op_is(op, &arith_extsi) || op_is(op, &arith_index_cast);
}

// What `value` is an extension of, or else `value`.
static Value *get_narrow_source(Value *value) {
  Op *op = value->op;
  bool is_cast = is_signed_cast(op) || op_is(op, &arith_extui) || op_is(op, &arith_index_castui);
  return is_cast && op_get_operand(op, 0)->type->width < value->type->width ? op_get_operand(op, 0)
                                                                            : value;
}

static Op *get_enclosing_loop(Op *op) {
  for (op = op_get_parent(op); op; op = op_get_parent(op))
    if (op_has(op, TRAIT_LOOP)) return op;
  return nullptr;
}

static bool is_induction(Value *value) {
  return !value->op && !value->index && op_is(block_get_parent(value->block), &affine_for);
}

// The vectorizer loads the channels of such a pixel as one integer, and separates them by shifts.
static bool is_channel_of_32_bit_pixel(Value *value) {
  Type *image = op_is(value->op, &affine_load) ? op_get_operand(value->op, 0)->type : nullptr;
  return image && type_get_rank(image) > 1 &&
         size_mul(LAST(image->shape), value->type->width) == 32;
}

// The least width at which `value` is available to `user` at no cost.
static int get_available_width(Value *value, Op *user) {
  if (value_get_constant(value)) return 0;
  Value *source = get_narrow_source(value);
  if (source != value) return is_channel_of_32_bit_pixel(source) ? 32 : source->type->width;
  Op *loop = get_enclosing_loop(user);
  bool is_index = value->type->kind == TYPE_INDEX;
  if (is_index && (is_induction(value) || op_is(value->op, &affine_apply))) return 32;
  return loop && !value_is_inside(value, loop) ? (is_index ? 32 : 0) : value->type->width;
}

static Value *build_narrow(Builder *b, Value *value, int width) {
  Type *type = type_get_int(b->ctx, width);
  int64_t constant;
  if (value_get_int(value, &constant)) return build_constant(b, attr_get_scalar(type, constant));
  return build_integer_cast(b, get_narrow_source(value), type, is_signed_cast(value->op));
}

// Pairs of ops that agree on operands that are not negative.
static const OpDef *const signedness_pairs[][2] = {{&arith_minsi, &arith_minui},
                                                   {&arith_maxsi, &arith_maxui},
                                                   {&arith_shrsi, &arith_shrui},
                                                   {&arith_divsi, &arith_divui},
                                                   {&arith_remsi, &arith_remui}};

// The op that computes the same from operands that `extensions` restore; null if there is none.
static const OpDef *select_narrow_op(Op *op, unsigned extensions) {
  const OpDef *def = op->def;
  if (def == &arith_addi || def == &arith_subi || def == &arith_muli || def == &arith_andi ||
      def == &arith_ori || def == &arith_xori || def == &arith_shli || def == &arith_select)
    return def;
  if (def == &math_absi) return extensions & AS_SIGNED ? def : nullptr;
  if (def == &arith_cmpi) return extensions ? def : nullptr;
  if (op_has(op, TRAIT_MAY_TRAP) && !is_safe_division(op)) return nullptr;
  for (int i = 0; i < COUNT_OF(signedness_pairs); i++) {
    const OpDef *const *pair = signedness_pairs[i];
    if (def != pair[0] && def != pair[1]) continue;
    if (extensions & AS_UNSIGNED) return pair[1];
    return extensions && def == pair[0] ? def : nullptr;
  }
  return nullptr;
}

static bool is_shift(Op *op) {
  return op_is(op, &arith_shli) || op_is(op, &arith_shrsi) || op_is(op, &arith_shrui);
}

static bool try_narrowing(RangeAnalysis *ranges, Op *op, Values inputs, int width) {
  unsigned extensions = AS_EITHER;
  FOR_EACH (input, inputs) extensions &= get_extensions(get_value_range(ranges, input), width);
  bool compares = op_is(op, &arith_cmpi);
  unsigned restores = get_extensions(get_value_range(ranges, op_get_result(op)), width);
  const OpDef *def = select_narrow_op(op, extensions);
  if (!def || !restores ||
      (is_shift(op) &&
       !range_contains((ValueRange){0, width - 1}, get_value_range(ranges, LAST(inputs)))))
    return false;
  Builder b = builder_before(op);
  SCOPED ValueVec operands = {};
  if (op_is(op, &arith_select)) vec_push(&operands, op_get_operand(op, 0));
  FOR_EACH (input, inputs) vec_push(&operands, build_narrow(&b, input, width));
  if (compares) {
    int64_t predicate = op_get_int(op, "predicate");
    bool is_signed_order = predicate >= CMPI_SLT && predicate < CMPI_ULT;
    if (is_signed_order && !(extensions & AS_SIGNED)) predicate += CMPI_ULT - CMPI_SLT;
    op_replace(op, VALUES(build_cmpi(&b, predicate, operands.items[0], operands.items[1])));
    return true;
  }
  Value *narrow = build_value(&b, def, operands.span, type_get_int(b.ctx, width));
  Value *wide = build_integer_cast(&b, narrow, op_get_result(op)->type, !(restores & AS_UNSIGNED));
  set_value_range(ranges, wide, get_value_range(ranges, op_get_result(op)));
  op_replace(op, VALUES(wide));
  return true;
}

static bool narrow_op(RangeAnalysis *ranges, Op *op) {
  if (!op_has(op, TRAIT_ELEMENTWISE) || op->results.count != 1) return false;
  Values inputs = DROP(op->operands, op_is(op, &arith_select));
  Type *type = inputs.items[0]->type;
  if (!type_is_int_or_index(type)) return false;
  // Few targets multiply, divide or shift bytes.
  int width = op_is(op, &arith_muli) || is_shift(op) || op_has(op, TRAIT_MAY_TRAP) ? 16 : 8;
  bool is_worthwhile = false;
  FOR_EACH (input, inputs) {
    while (width < get_available_width(input, op)) width *= 2;
    is_worthwhile |= get_narrow_source(input) != input || type->kind == TYPE_INDEX;
  }
  for (; is_worthwhile && width < type->width; width *= 2)
    if (try_narrowing(ranges, op, inputs, width)) return true;
  return false;
}

static bool is_unsigned_half(Value *value) {
  int64_t constant;
  if (value_get_int(value, &constant)) return constant >= 0 && constant <= UINT32_MAX;
  return op_is(value->op, &arith_extui) && op_get_operand(value->op, 0)->type->width <= 32;
}

// A 64-bit product of which only the halves are used becomes arith.mului_extended on 32 bits.
static bool split_wide_product(Op *op) {
  Value *product = op_is(op, &arith_muli) ? op_get_result(op) : nullptr;
  if (!product || product->type->kind != TYPE_INT || product->type->width != 64 ||
      !is_unsigned_half(op_get_operand(op, 0)) || !is_unsigned_half(op_get_operand(op, 1)))
    return false;
  int64_t shift = 0;
  FOR_USES (use, product) {
    bool takes_low = op_is(use->user, &arith_trunci) && op_get_result(use->user)->type->width <= 32;
    if (!takes_low &&
        !(op_is(use->user, &arith_shrui) && value_get_int(op_get_operand(use->user, 1), &shift) &&
          shift >= 32 && shift < 64))
      return false;
  }
  Builder b = builder_before(op);
  Value *x = build_narrow(&b, op_get_operand(op, 0), 32),
        *y = build_narrow(&b, op_get_operand(op, 1), 32);
  Values halves =
      BUILD(&b, &arith_mului_extended, .operands = VALUES(x, y), .results = TYPES(x->type, x->type))
          ->results;
  FOR_USES (use, product) {
    Op *user = use->user;
    Value *half = halves.items[0];
    if (op_is(user, &arith_shrui) && value_get_int(op_get_operand(user, 1), &shift))
      half = build_binary(&b, &arith_shrui, halves.items[1],
                          build_constant(&b, attr_get_scalar(x->type, shift - 32)));
    value_replace_uses(op_get_result(user),
                       build_integer_cast(&b, half, op_get_result(user)->type, false));
  }
  return true;
}

// A quotient of a small number and a constant as `x * factor >> shift`, which needs no wide
// product.
static bool multiply_by_reciprocal(RangeAnalysis *ranges, Op *op) {
  int64_t divisor;
  if ((!op_is(op, &arith_divui) && !op_is(op, &arith_divsi)) ||
      op_get_result(op)->type != type_get_int(op_get_context(op), 32) ||
      !value_get_int(op_get_operand(op, 1), &divisor) || divisor < 3 || !(divisor & (divisor - 1)))
    return false;
  ValueRange range = get_value_range(ranges, op_get_operand(op, 0));
  for (int shift = 1; range.min >= 0 && shift < 32; shift++) {
    int64_t unit = INT64_C(1) << shift, factor = ceil_div(unit, divisor);
    // The error of the factor must never add up to 1 / divisor.
    if (range.max * factor > UINT32_MAX || range.max * (factor * divisor - unit) >= unit) continue;
    Builder b = builder_before(op);
    Type *type = op_get_result(op)->type;
    Value *product = build_binary(&b, &arith_muli, op_get_operand(op, 0),
                                  build_constant(&b, attr_get_scalar(type, factor)));
    Value *quotient =
        build_binary(&b, &arith_shrui, product, build_constant(&b, attr_get_scalar(type, shift)));
    set_value_range(ranges, quotient, get_value_range(ranges, op_get_result(op)));
    op_replace(op, VALUES(quotient));
    return true;
  }
  return false;
}

// `cast(extend(x))` as one cast of `x`, so that later ops see the narrow source.
static void merge_casts(RangeAnalysis *ranges, Op *op) {
  bool is_cast = is_signed_cast(op) || op_is(op, &arith_extui) || op_is(op, &arith_trunci) ||
                 op_is(op, &arith_index_castui);
  Value *input = is_cast ? op_get_operand(op, 0) : nullptr;
  if (!input || !type_is_scalar(input->type) || get_narrow_source(input) == input) return;
  bool extends_unsigned =
      !is_signed_cast(op) && op_get_result(op)->type->width > input->type->width;
  if (extends_unsigned && is_signed_cast(input->op)) return;
  Builder b = builder_before(op);
  Value *source = get_narrow_source(input);
  Value *merged =
      build_integer_cast(&b, source, op_get_result(op)->type, is_signed_cast(input->op));
  if (merged != source) set_value_range(ranges, merged, get_value_range(ranges, op_get_result(op)));
  op_replace(op, VALUES(merged));
}

// `trunc(a) + trunc(b)` as `trunc(a + b)`, since a truncation of vectors takes shuffles.
static bool merge_truncations(Op *op) {
  if (!op_is(op, &arith_addi)) return false;
  FOR_EACH (operand, op->operands)
    if (!op_is(operand->op, &arith_trunci) || !value_has_one_use(operand)) return false;
  Value *x = op_get_operand(op_get_operand(op, 0)->op, 0),
        *y = op_get_operand(op_get_operand(op, 1)->op, 0);
  if (x->type != y->type) return false;
  Builder b = builder_before(op);
  Value *sum = build_binary(&b, &arith_addi, x, y);
  op_replace(op, VALUES(build_integer_cast(&b, sum, op_get_result(op)->type, false)));
  return true;
}

// `(sum + extend(a)) + extend(b)` as `sum + extend(a + b)`, so that an unrolled sum of narrow terms
// is mostly narrow.
static bool regroup_narrow_terms(RangeAnalysis *ranges, Op *op) {
  Op *inner = op_is(op, &arith_addi) ? op_get_operand(op, 0)->op : nullptr;
  if (!op_is(inner, &arith_addi) || !value_has_one_use(op_get_result(inner)) ||
      op_get_result(op)->type->kind != TYPE_INT)
    return false;
  Value *x = op_get_operand(inner, 1), *y = op_get_operand(op, 1);
  if (get_narrow_source(x) == x || get_narrow_source(y) == y) return false;
  Builder b = builder_before(op);
  Value *terms = build_binary(&b, &arith_addi, x, y);
  Value *sum = build_binary(&b, &arith_addi, op_get_operand(inner, 0), terms);
  bool is_narrowed = narrow_op(ranges, terms->op);
  if (is_narrowed) op_replace(op, VALUES(sum));
  return is_narrowed;
}

bool narrow_integers(Op *root) {
  SCOPED OpVec ops = {};
  SCOPED_RANGES ranges = {};
  WALK_LIKELY (op, root) vec_push(&ops, op);
  bool changed = false;
  uint64_t version = root->module->version;
  FOR_EACH (op, ops) {
    if (merge_truncations(op) || regroup_narrow_terms(&ranges, op)) continue;
    merge_casts(&ranges, op);
    bool narrows_data = op->results.count && op_get_result(op)->type->kind == TYPE_INT &&
                        !type_is_bool(op_get_result(op)->type);
    changed |=
        !op->erased &&
        (narrow_op(&ranges, op) || split_wide_product(op) || multiply_by_reciprocal(&ranges, op)) &&
        narrows_data;
  }
  if (root->module->version != version) erase_dead_ops(root);
  return changed;
}
