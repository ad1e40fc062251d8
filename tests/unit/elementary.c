// The elementary functions are within 1 ULP, have C's special values, and give the evaluators' bits
// when compiled. `unit_elementary COUNT [OP]` tries COUNT operands on each function, or on OP.
// `unit_elementary all [OP]` tries every f32 on the unary functions.
#include "ir/scalar/elementary/elementary.h"
#include "backend/runtime/random.h"
#include "frontend/compile/compile.h"
#include "tests/support/unit.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_SIZE = 4096, COMPARED_BATCH_COUNT = 4, LONG_LANES = 16 };
static uint64_t sample_count = 1 << 14;
static const char *selected_op;

typedef struct {
  const char *name;
  double (*for_f32)(double);
  long double (*for_f64)(long double);
  long double (*binary)(long double, long double);
} Reference;
#define REFERENCE(name) {#name, name, name##l},
static const Reference references[] = {ELEMENTARY_UNARY_OPS(REFERENCE){"powf", .binary = powl},
                                       {"atan2", .binary = atan2l}};

typedef struct {
  const char *shape; // of the vectors, or empty for scalars
  const char *attributes;
  CompileOptions options;
} Variant;

static Module *parse_functions(Context *ctx, const char *element, const Variant *variant) {
  SCOPED_TEXT text = {};
  const char *shape = variant->shape;
  const char *type = *shape ? intern_printf(ctx, "vector<%sx%s>", shape, element) : element;
  const char *row = intern_printf(ctx, "memref<?x%s>", type);
  for (const Reference *op = references; op < references + COUNT_OF(references); op++)
    if (!selected_op || !strcmp(selected_op, op->name))
      text_printf(&text,
                  "func.func @test_%1$s(%%xs: %2$s, %%ys: %2$s, %%zs: %2$s) {\n"
                  "  %%c0 = arith.constant 0 : index\n"
                  "  %%count = memref.dim %%zs, %%c0 : %2$s\n"
                  "  affine.for %%i = 0 to %%count {\n"
                  "    %%x = memref.load %%xs[%%i] : %2$s\n"
                  "    %%y = memref.load %%ys[%%i] : %2$s\n"
                  "    %%z = math.%1$s %%x%3$s %4$s : %5$s\n"
                  "    memref.store %%z, %%zs[%%i] : %2$s\n"
                  "  }\n  return\n}\n",
                  op->name, row, op->binary ? ", %y" : "", variant->attributes, type);
  return test_parse(ctx, text_get_string(&text));
}

static double draw_uniform(uint64_t *seed) { return (double)(random_draw(seed) >> 11) * 0x1p-53; }

// Any bits, magnitudes near 1, neighbors of 1 and of the multiples of pi/2, or integers.
static Scalar draw_operand(Type *type, uint64_t *seed) {
  double unit = 2 * draw_uniform(seed) - 1;
  uint64_t choice = random_draw(seed);
  int exponent = (int)(choice >> 8 & 63);
  switch (choice % 8) {
  case 0: {
    Scalar bits = (Scalar)(random_draw(seed) >> (64 - type->width));
    return isnan(scalar_to_double(type, bits)) ? 0 : bits; // C leaves signaling NaNs open
  }
  case 1: return scalar_from_double(type, 1 + ldexp(unit, -exponent));
  case 2: return scalar_from_double(type, (double)(rint(ldexp(unit, exponent / 2)) * M_PI_2l));
  case 3: return scalar_from_double(type, rint(ldexp(unit, exponent % 8)));
  case 4: return scalar_from_double(type, ldexp(unit, -exponent));
  case 5: return scalar_from_double(type, ldexp(unit, exponent % 11));
  default: return scalar_from_double(type, ldexp(unit, exponent % 3));
  }
}

static const double special_values[] = {
    0,       1,       2,    3,    0.5,   INFINITY, NAN,    FLT_MAX, DBL_MAX, 1e-45, 4.9e-324,
    FLT_MIN, DBL_MIN, 88.7, 89.4, 103.9, 709.78,   710.47, 745.1,   27.2,    1000};
enum { SPECIAL_COUNT = 2 * COUNT_OF(special_values) };

static Scalar get_special_value(Type *type, uint64_t index) {
  return scalar_from_double(type, special_values[index / 2] * (index % 2 ? -1 : 1));
}

// All pairs of special values come first, as a batch of their own.
static void make_operands(const Reference *op, Type *type, uint64_t index, Scalar *operands) {
  uint64_t seed = index * UINT64_C(0xd1342543de82ef95);
  if (index < BATCH_SIZE) {
    operands[0] = get_special_value(type, index % SPECIAL_COUNT);
    operands[1] = get_special_value(type, index / SPECIAL_COUNT % SPECIAL_COUNT);
  } else if (type->kind == TYPE_F32 && !op->binary) {
    // An odd stride reaches every f32 once in 2^32 steps.
    operands[0] = operands[1] = (uint32_t)(index * ((UINT64_C(1) << 32) / sample_count | 1));
  } else {
    for (int i = 0; i < 2; i++) operands[i] = draw_operand(type, &seed);
    // Errors are greatest for a power near the ends of the range.
    double logarithm = log(scalar_to_double(type, operands[0]));
    if (op->binary == powl && index % 2)
      operands[1] = scalar_from_double(type, (draw_uniform(&seed) - 0.5) *
                                                 (type->kind == TYPE_F32 ? 210 : 1500) / logarithm);
  }
}

// In ULP. It is infinite if a NaN, an infinity or the sign of a zero is wrong.
static double measure_error(bool is_f32, double actual, long double expected) {
  double rounded = is_f32 ? (float)expected : (double)expected;
  if (isnan(rounded)) return isnan(actual) ? 0 : INFINITY;
  if (isnan(actual) || !signbit(actual) != !signbit(rounded)) return INFINITY;
  if (isinf(rounded) || expected == 0) return actual == rounded ? 0 : INFINITY;
  int exponent = is_f32 ? MAX(ilogbl(expected), -126) - 23 : MAX(ilogbl(expected), -1022) - 52;
  return (double)ldexpl(fabsl(actual - expected), -exponent);
}

static double compute_error(const Reference *op, Type *type, const Scalar *operands, Scalar bits) {
  bool is_f32 = type->kind == TYPE_F32;
  double x = scalar_to_double(type, operands[0]);
  long double expected = op->binary ? op->binary(x, scalar_to_double(type, operands[1]))
                         : is_f32   ? op->for_f32(x)
                                    : op->for_f64(x);
  return measure_error(is_f32, scalar_to_double(type, bits), expected);
}

static void assert_evaluator_agrees(Op *op, Type *type, const Scalar *operands, Scalar actual) {
  ScalarOp scalar_op = scalar_op_from_op(op);
  Scalar expected;
  op->def->evaluate(&scalar_op, operands, &expected);
  if (actual != expected &&
      !(isnan(scalar_to_double(type, actual)) && isnan(scalar_to_double(type, expected))))
    fail_msg("%s on %#lx, %#lx gives %#lx, and its evaluator %#lx", op->def->name, operands[0],
             operands[1], actual, expected);
}

// `arrays` holds the two operands and the result, each of BATCH_SIZE elements in `row_count` rows.
static void call_on_batch(const Executable *executable, const char *name, void *const arrays[3],
                          int64_t row_count) {
  struct {
    void *allocated, *aligned;
    int64_t offset, size, stride;
  } descriptors[3];
  for (int i = 0; i < 3; i++)
    descriptors[i] = (typeof(*descriptors)){arrays[i], arrays[i], 0, row_count, 1};
  assert_true(compiled_call(executable_find(executable, name),
                            (void *[]){descriptors, descriptors + 1, descriptors + 2}, nullptr,
                            (CallSettings){}, &(Fault){}));
}

// Returns the largest error on `count` operands.
static double check_function(const Reference *reference, Op *function, const Executable *executable,
                             uint64_t count, bool is_fast) {
  Op *op = op_get_body(op_get_body(function)->last->prev)->last->prev->prev;
  Type *type = type_get_element_or_self(op_get_result(op)->type);
  int64_t size = type_get_storage_size(type);
  alignas(64) char arrays[3][BATCH_SIZE * sizeof(double)];
  double max_error = 0;
  for (uint64_t first = 0; first < count + BATCH_SIZE; first += BATCH_SIZE) {
    Scalar operands[BATCH_SIZE][2];
    for (int i = 0; i < BATCH_SIZE; i++) {
      make_operands(reference, type, first + i, operands[i]);
      for (int j = 0; j < 2; j++) scalar_store(type, arrays[j] + i * size, operands[i][j]);
    }
    call_on_batch(executable, symbol_get_name(function),
                  (void *[]){arrays[0], arrays[1], arrays[2]},
                  BATCH_SIZE / type_count_elements(op_get_result(op)->type));
    for (int i = 0; i < BATCH_SIZE; i++) {
      Scalar actual = scalar_load(type, arrays[2] + i * size);
      if (first / BATCH_SIZE < COMPARED_BATCH_COUNT && !is_fast)
        assert_evaluator_agrees(op, type, operands[i], actual);
      double error = compute_error(reference, type, operands[i], actual);
      if (error >= 1 && error > max_error && !is_fast && !op_get_attr(op, LIBM_ATTRIBUTE))
        print_error("%s on %a, %a errs by %.3f ULP\n", op->def->name,
                    scalar_to_double(type, operands[i][0]), scalar_to_double(type, operands[i][1]),
                    error);
      max_error = MAX(max_error, error);
    }
  }
  return max_error;
}

static double check_variant(const char *element, Variant variant, uint64_t count) {
  Context *ctx = test_context();
  Module *module = parse_functions(ctx, element, &variant);
  variant.options.no_cache = true;
  Executable *executable = compile_module(module, &variant.options);
  if (!executable) fail_msg("%s", ctx->diagnostics.items[0].message);
  const Reference *reference = references;
  double max_error = 0;
  FOR_OPS (function, op_get_body(module->root)) {
    while (selected_op && strcmp(selected_op, reference->name) != 0) reference++;
    double error =
        check_function(reference, function, executable, count, variant.options.fast_math);
    if (count == sample_count) print_message("%s %s: %.3f ULP\n", element, reference->name, error);
    max_error = MAX(max_error, error);
    reference++;
  }
  executable_free(executable);
  module_free(module);
  context_free(ctx);
  return max_error;
}

static void test_accuracy(void **state) {
  Variant variant = {"8", "", {.optimizes_machine_code = true}};
  double f32_error = check_variant("f32", variant, sample_count);
  // A sample of f64 costs more, and cannot be complete.
  assert_true(check_variant("f64", variant, MIN(sample_count, 1 << 26)) < 1);
  assert_true(f32_error < 1);
}

// Returns the largest error of `op` on all f32. The exact value is taken from its f64 function,
// which test_accuracy holds to 2^-29 ULP of f32, and which is many times quicker than libm.
static double check_every_f32(Context *ctx, const Reference *op, Executable *const executables[2]) {
  const char *name = intern_printf(ctx, "test_%s", op->name);
  alignas(64) float x[BATCH_SIZE], actual[BATCH_SIZE];
  alignas(64) double wide_x[BATCH_SIZE], expected[BATCH_SIZE];
  double max_error = 0.5;
  for (uint64_t first = 0; first <= UINT32_MAX; first += BATCH_SIZE) {
    for (uint32_t i = 0; i < BATCH_SIZE; i++) wide_x[i] = x[i] = bits_to_float((uint32_t)first + i);
    call_on_batch(executables[0], name, (void *[]){x, x, actual}, BATCH_SIZE / LONG_LANES);
    call_on_batch(executables[1], name, (void *[]){wide_x, wide_x, expected},
                  BATCH_SIZE / LONG_LANES);
    uint32_t differing_bits = 0;
    for (int i = 0; i < BATCH_SIZE; i++)
      differing_bits |= float_to_bits(actual[i]) ^ float_to_bits((float)expected[i]);
    for (int i = 0; differing_bits && i < BATCH_SIZE; i++) {
      if (float_to_bits(actual[i]) == float_to_bits((float)expected[i])) continue;
      double error = measure_error(true, actual[i], expected[i]);
      if (error >= 1 && error > max_error)
        print_error("%s on %a errs by %.3f ULP\n", op->name, wide_x[i], error);
      max_error = MAX(max_error, error);
    }
  }
  return max_error;
}

static void test_every_f32(void **state) {
  Context *ctx = test_context();
  Variant variant = {intern_printf(ctx, "%d", LONG_LANES),
                     "",
                     {.level = 1, .optimizes_machine_code = true, .no_cache = true}};
  Module *modules[2];
  Executable *executables[2];
  for (int i = 0; i < 2; i++) {
    modules[i] = parse_functions(ctx, i ? "f64" : "f32", &variant);
    executables[i] = compile_module(modules[i], &variant.options);
    assert_non_null(executables[i]);
  }
  double max_error = 0;
  for (const Reference *op = references; !op->binary; op++) {
    if (selected_op && strcmp(selected_op, op->name) != 0) continue;
    double error = check_every_f32(ctx, op, executables);
    print_message("f32 %s: %.3f ULP\n", op->name, error);
    max_error = MAX(max_error, error);
  }
  for (int i = 0; i < 2; i++) {
    executable_free(executables[i]);
    module_free(modules[i]);
  }
  context_free(ctx);
  assert_true(max_error > 0 && max_error < 1);
}

static void test_scalars(void **state) {
  assert_true(check_variant("f32", (Variant){"", ""}, BATCH_SIZE) < 1);
  assert_true(check_variant("f64", (Variant){"", "", {.level = 1}}, BATCH_SIZE) < 1);
}

static void test_baseline_without_fma(void **state) {
  assert_true(check_variant("f32", (Variant){"2x2", "", {.target = "baseline"}}, BATCH_SIZE) < 1);
  assert_true(check_variant("f64", (Variant){"2", "", {.target = "baseline"}}, BATCH_SIZE) < 1);
}

// The ops that are compiled call libm, and the evaluators must agree with them.
static void test_libm_attribute(void **state) {
  check_variant("f32", (Variant){"4", "{" LIBM_ATTRIBUTE "}"}, BATCH_SIZE);
  check_variant("f64", (Variant){"", "{" LIBM_ATTRIBUTE "}"}, BATCH_SIZE);
}

static void test_fast_math(void **state) {
  if (!get_host_target().has_fma) skip();
  for (const char *const *name = (const char *[]){"exp", "erf", "tanh", nullptr}; *name; name++) {
    selected_op = *name;
    assert_true(check_variant("f32", (Variant){"8", "", {.level = 1, .fast_math = true}},
                              sample_count) <= FAST_MAX_ULP);
  }
  selected_op = nullptr;
}

int main(int argument_count, char **arguments) {
  if (argument_count > 1 && !strcmp(arguments[1], "all")) {
    selected_op = arguments[2];
    const struct CMUnitTest long_tests[] = {cmocka_unit_test(test_every_f32)};
    return cmocka_run_group_tests(long_tests, nullptr, nullptr);
  }
  if (argument_count > 1) {
    sample_count = strtoull(arguments[1], nullptr, 0);
    selected_op = arguments[2];
    cmocka_set_test_filter(selected_op && !strcmp(selected_op, "fast") ? "test_fast_math"
                                                                       : "test_accuracy");
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_accuracy), cmocka_unit_test(test_scalars),
      cmocka_unit_test(test_baseline_without_fma), cmocka_unit_test(test_libm_attribute),
      cmocka_unit_test(test_fast_math)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
