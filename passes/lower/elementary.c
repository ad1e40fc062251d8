// exp, log, sin and the other elementary functions as arithmetic, on scalars and vectors.
//
//   %y = math.log %x    ->    %e = (the algorithm of ir/scalar/elementary)
//                             %y = (%e, with libm's result in the lanes outside its domain)
//
// The evaluators run the same algorithms, so the bits are theirs.
#include "ir/scalar/elementary/elementary.h"
#include "passes/codegen/strided.h"
#include "passes/lower/lower.h"
#include <math.h>

// The lanes of a mask must fit an integer.
enum { MAX_LANE_COUNT = 64 };

// The machine whose terms are values with the type of `like`.
typedef struct {
  MathMachine machine;
  Builder *b;
  Value *like;
} BuildingMachine;

static Term build_constant_term(MathMachine *m, Scalar bits) {
  BuildingMachine *self = (BuildingMachine *)m;
  return (Term){.value = build_constant(self->b, attr_get_splat(self->like->type, bits))};
}

static Term build_primitive(MathMachine *m, Primitive primitive, const Term *operands) {
  static const OpDef *const ops[] = {
      [PRIMITIVE_ADD] = &arith_addf,        [PRIMITIVE_SUBTRACT] = &arith_subf,
      [PRIMITIVE_MULTIPLY] = &arith_mulf,   [PRIMITIVE_DIVIDE] = &arith_divf,
      [PRIMITIVE_FMA] = &math_fma,          [PRIMITIVE_SQRT] = &math_sqrt,
      [PRIMITIVE_NEGATE] = &arith_negf,     [PRIMITIVE_ABS] = &math_absf,
      [PRIMITIVE_SELECT] = &arith_select,   [PRIMITIVE_BOTH] = &arith_andi,
      [PRIMITIVE_EITHER] = &arith_ori,      [PRIMITIVE_BITS_AND] = &arith_andi,
      [PRIMITIVE_BITS_OR] = &arith_ori,     [PRIMITIVE_BITS_XOR] = &arith_xori,
      [PRIMITIVE_BITS_ADD] = &arith_addi,   [PRIMITIVE_BITS_SUBTRACT] = &arith_subi,
      [PRIMITIVE_SHIFT_LEFT] = &arith_shli, [PRIMITIVE_SHIFT_RIGHT] = &arith_shrui};
  Builder *b = ((BuildingMachine *)m)->b;
  Value *x = operands[0].value, *y = operands[1].value;
  if (primitive == PRIMITIVE_LESS) return (Term){.value = CMPF(OLT, x, y)};
  if (primitive == PRIMITIVE_EQUAL) return (Term){.value = CMPF(OEQ, x, y)};
  if (primitive >= PRIMITIVE_BITS_AND) {
    Value *left = build_float_bits(b, x),
          *bits = build_binary(b, ops[primitive], left, build_float_bits(b, y));
    return (Term){.value = build_cast(b, &arith_bitcast, bits, type_get_element_or_self(x->type))};
  }
  Values values = {(Value *[]){x, y, operands[2].value}, operands[2].value ? 3 : y ? 2 : 1};
  return (Term){.value = build_value(b, ops[primitive], values, LAST(values)->type)};
}

// Each lane loads two columns at a time, which are then transposed.
static void build_row_lookup(MathMachine *m, MathTable table, Term row, Term *columns) {
  Builder *b = ((BuildingMachine *)m)->b;
  Type *type = row.value->type, *pair = type_get_vector(INTS(2), type_get_element_or_self(type));
  Attr *bytes = attr_get((struct Attr){b->ctx, ATTR_STRING, .bytes = (const char *)table.items,
                                       .size = sizeof(double) * table.count});
  bool is_vector = type->kind == TYPE_VECTOR;
  Value *rows = build_float_bits(b, row.value);
  rows =
      OP(shli, rows, build_int_like(b, rows, __builtin_ctz(sizeof(double) * TABLE_COLUMN_COUNT)));
  SCOPED ValueVec offsets = {};
  for (int lane = 0; lane < (is_vector ? vector_count_lanes(rows) : 1); lane++) {
    Value *bits = is_vector ? build_extract(b, rows, INTS(lane)) : rows;
    bits = resize_integer(b, bits, type_get_int(b->ctx, 32), false);
    vec_push(&offsets, resize_integer(b, bits, type_get_index(b->ctx), false));
  }
  int lane_count = offsets.count;
  if (lane_count % 2) vec_push(&offsets, offsets.items[0]);
  SCOPED ValueVec transposed = {};
  for (int64_t column = 0; column < TABLE_COLUMN_COUNT; column += 2) {
    SCOPED ValueVec pairs = {};
    Value *distance = build_index(b, column * (int64_t)sizeof(double));
    FOR_EACH (offset, offsets)
      vec_push(&pairs, build_table_row(b, bytes, OP(addi, offset, distance), pair));
    build_columns(b, pairs.span, &transposed);
  }
  FOR_EACH (column, transposed)
    columns[column_index].value = is_vector ? build_extract_lanes(b, column, 0, lane_count)
                                            : build_extract(b, column, INTS(0));
}

// `op` on scalars, left to libm. As in the evaluators, an algorithm falls back on the f64 function.
static Value *build_libm_call(Builder *b, Op *op, Value *lane) {
  SCOPED ValueVec operands = {};
  Type *element = type_get_element_or_self(op_get_result(op)->type);
  Type *type = op->def == &math_exp ? element : type_get_float(b->ctx, TYPE_F64);
  FOR_EACH (operand, op->operands)
    vec_push(&operands,
             build_cast(b, &arith_extf, lane ? build_extract_at(b, operand, lane) : operand, type));
  Value *result = build_value(b, op->def, operands.span, type);
  op_set_attr(result->op, LIBM_ATTRIBUTE, attr_get_unit(b->ctx));
  return build_cast(b, &arith_truncf, result, element);
}

// Replaces the lanes of `vector` that have their bit set in the nonzero integer `lanes`.
static Value *build_libm_loop(Builder *b, Op *op, Value *vector, Value *lanes) {
  Types types = TYPES(vector->type, lanes->type);
  Op *loop = BUILD(b, &scf_while, .operands = VALUES(vector, lanes), .results = types);
  Block *before = region_add_block(loop->regions.items[0], types);
  Block *after = region_add_block(loop->regions.items[1], types);
  Builder inside = builder_at_end(after);
  BUILD(&inside, &scf_yield, .operands = after->args);
  inside = builder_at_end(before);
  b = &inside;
  lanes = before->args.items[1];
  Value *lane = resize_integer(b, build_unary(b, &math_cttz, lanes), type_get_index(b->ctx), false);
  vector = build_insert_at(b, build_libm_call(b, op, lane), before->args.items[0], lane);
  lanes = OP(andi, lanes, OP(subi, lanes, build_int_like(b, lanes, 1)));
  BUILD(b, &scf_condition,
        .operands = VALUES(CMPI(NE, lanes, build_int_like(b, lanes, 0)), vector, lanes));
  return op_get_result(loop);
}

// Replaces `op` by `approximation` where `in_domain` holds, and by libm's result elsewhere.
static bool replace_in_domain(Builder *b, Op *op, Value *approximation, Value *in_domain) {
  bool is_vector = in_domain->type->kind == TYPE_VECTOR;
  if (is_vector) {
    Type *type = type_get_vector(INTS(1), type_get_int(b->ctx, vector_count_lanes(in_domain)));
    in_domain = build_extract(b, build_value(b, &vector_bitcast, VALUES(in_domain), type), INTS(0));
  }
  Value *all = build_int_like(b, in_domain, -1);
  Op *choice = build_scf_if(b, CMPI(NE, in_domain, all), TYPES(approximation->type), true);
  op_set_attr(choice, "weft.unlikely", attr_get_unit(b->ctx));
  op_set_operands(op_get_block(choice, 1)->last, VALUES(approximation));
  *b = builder_at_end(op_get_block(choice, 0));
  Value *result = is_vector ? build_libm_loop(b, op, approximation, OP(xori, in_domain, all))
                            : build_libm_call(b, op, nullptr);
  op_set_operands(b->before, VALUES(result));
  return replace_op_by(op, op_get_result(choice));
}

// `op` on `count` lanes of its flattened operands, from `first` on.
static Value *build_lane_range(Builder *b, Op *op, int first, int count) {
  SCOPED ValueVec operands = {};
  FOR_EACH (operand, op->operands) {
    Value *flat = build_shape_cast(b, operand, INTS(vector_count_lanes(operand)));
    vec_push(&operands, build_extract_lanes(b, flat, first, count));
  }
  return op_get_result(build_like(b, op, operands.span, TYPES(operands.items[0]->type)));
}

// Turns an op on a vector of another rank than 1, or of too many lanes, into ops on fewer lanes.
static bool split_vector_op(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  int count = vector_count_lanes(op_get_result(op));
  if (type->kind != TYPE_VECTOR || (type_get_rank(type) == 1 && count <= MAX_LANE_COUNT))
    return false;
  int low_count =
      count <= MAX_LANE_COUNT ? count : (int)ceil_div(count, 2 * MAX_LANE_COUNT) * MAX_LANE_COUNT;
  Value *result = build_lane_range(b, op, 0, low_count);
  if (low_count < count) {
    SCOPED IntVec mask = {};
    for (int i = 0; i < count; i++) vec_push(&mask, i);
    result =
        build_shuffle(b, result, build_lane_range(b, op, low_count, count - low_count), mask.span);
  }
  return replace_op_by(op, build_shape_cast(b, result, type->shape));
}

// Narrow floats are widened first, and `afn` leaves vectors to libmvec.
static bool should_expand(Op *op) {
  return type_get_element_or_self(op_get_result(op)->type)->width >= 32 &&
         !(op_get_int(op, "fastmath") & FASTMATH_AFN &&
           op_get_result(op)->type->kind == TYPE_VECTOR);
}

static bool expand_algorithm(Builder *b, Op *op, MathAlgorithm *algorithm) {
  ScalarOp scalar_op = scalar_op_from_op(op);
  if (split_vector_op(b, op)) return true;
  BuildingMachine builder = {
      {scalar_op.result->kind == TYPE_F64, build_constant_term, build_primitive, build_row_lookup},
      b,
      op_get_result(op)};
  MathMachine *m = &builder.machine;
  Term operands[] = {{.value = op_get_operand(op, 0)}, {.value = LAST(op->operands)}};
  Value *result = algorithm(m, operands).value;
  return m->has_domain ? replace_in_domain(b, op, result, m->in_domain.value)
                       : replace_op_by(op, result);
}

#define DEFINE_PATTERN(name) \
  static bool expand_##name(Builder *b, Op *op) { \
    ScalarOp scalar_op = scalar_op_from_op(op); \
    return should_expand(op) && uses_algorithm(approximate_##name, &scalar_op) && \
           expand_algorithm(b, op, approximate_##name); \
  }
ELEMENTARY_OPS(DEFINE_PATTERN)
#define PATTERN_ROW(name) {&math_##name, expand_##name},
const PatternRow elementary_patterns[] = {ELEMENTARY_OPS(PATTERN_ROW){}};

// These are quicker than libmvec, above all since a call would spill every vector register.
static bool expand_fast_function(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  return type->kind == TYPE_VECTOR && type->element->kind == TYPE_F32 &&
         !op_get_attr(op, LIBM_ATTRIBUTE) &&
         expand_algorithm(b, op,
                          op->def == &math_exp   ? approximate_exp
                          : op->def == &math_erf ? approximate_fast_erf
                                                 : approximate_fast_tanh);
}

const PatternRow fast_elementary_patterns[] = {{&math_exp, expand_fast_function},
                                               {&math_erf, expand_fast_function},
                                               {&math_tanh, expand_fast_function},
                                               {}};

// f32 exp has glibc's bits. glibc's expf errs by at most 0.502 ULP, so it gives the nearest float
// wherever the exact value is further than 0.002 ULP from a tie. For those lanes a polynomial in
// f64 will do, which errs by under 0.0002 ULP.
enum { DEGREE = 9, DROPPED_BITS = 29, FRACTION_BITS = 52 };
static const double tie_margin = 0.0025;
// Up to `max_magnitude` the result is a normal number, and below `underflow_limit` it is zero.
static const double max_magnitude = 87, underflow_limit = -104;

static Value *build_fma(Builder *b, Value *x, Value *y, Value *z) {
  return build_value(b, &math_fma, VALUES(x, y, z), x->type);
}

// Every second term of the series, from `first` on, without the factor r^first. Two such chains are
// done sooner than one of all terms.
static Value *build_terms(Builder *b, Value *square, int first) {
  Value *sum = nullptr;
  for (int n = DEGREE - 1 + first; n >= first; n -= 2) {
    Value *factor = build_float_like(b, square, 1 / tgamma(n + 1));
    sum = sum ? build_fma(b, sum, square, factor) : factor;
  }
  return sum;
}

// The bits of 2^k * e^r, where k is the whole number that leaves the least r.
static Value *build_exponential(Builder *b, Value *x) {
  // The sum has k in its last bits.
  Value *shift = build_float_like(b, x, 0x1.8p52);
  Value *shifted = build_fma(b, x, build_float_like(b, x, M_LOG2E), shift);
  Value *k = OP(subf, shifted, shift), *r = build_fma(b, k, build_float_like(b, x, -M_LN2), x);
  Value *square = OP(mulf, r, r), *odd = build_terms(b, square, 1);
  Value *sum = build_fma(b, odd, r, build_terms(b, square, 0));
  Value *bits = build_float_bits(b, sum), *k_bits = build_float_bits(b, shifted);
  return OP(addi, bits, OP(shli, k_bits, build_int_like(b, bits, FRACTION_BITS)));
}

static Value *build_far_from_tie(Builder *b, Value *bits) {
  int64_t unit = 1 << DROPPED_BITS, margin = (int64_t)(tie_margin * (double)unit);
  Value *low = resize_integer(b, bits, type_get_int(b->ctx, 32), false);
  Value *moved = OP(addi, low, build_int_like(b, low, margin - unit / 2));
  Value *dropped = OP(andi, moved, build_int_like(b, low, unit - 1));
  return CMPI(SGT, dropped, build_int_like(b, low, 2 * margin));
}

static bool expand_float_exp(Builder *b, Op *op) {
  Value *x = op_get_operand(op, 0);
  Type *f64 = type_get_float(b->ctx, TYPE_F64);
  if (x->type->kind != TYPE_VECTOR || x->type->element == f64 || !should_expand(op)) return false;
  if (split_vector_op(b, op)) return true;
  Value *bits = build_exponential(b, build_cast(b, &arith_extf, x, f64));
  Value *rounded =
      build_cast(b, &arith_truncf, build_cast(b, &arith_bitcast, bits, f64), x->type->element);
  Value *size = build_unary(b, &math_absf, x);
  Value *is_normal = CMPF(OLT, size, build_float_like(b, x, max_magnitude));
  Value *is_zero = CMPF(OLT, x, build_float_like(b, x, underflow_limit));
  Value *in_domain = OP(ori, is_zero, OP(andi, is_normal, build_far_from_tie(b, bits)));
  return replace_in_domain(b, op, SELECT(is_zero, build_float_like(b, x, 0), rounded), in_domain);
}

const PatternRow exponential_patterns[] = {{&math_exp, expand_float_exp}, {}};
