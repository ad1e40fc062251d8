// Every elementwise op, compiled for every type, gives the interpreter's bits on edge values: on
// scalars, and on vectors that fill several registers and leave lanes unused.
#include "backend/interpret/interpret.h"
#include "frontend/api/datum_call.h"
#include "ir/syntax/printer.h"
#include "tests/support/unit.h"
#include <math.h>

#include <string.h>

enum { LANES = 11, NUM_EDGES = 33, COUNT = NUM_EDGES * NUM_EDGES, MAX_OPERANDS = 3 };

static const char *const int_types[] = {"i1",  "i5",  "i8",  "i16",   "i24",
                                        "i32", "i47", "i64", "index", nullptr};
static const char *const float_types[] = {"f16", "bf16", "f32", "f64", nullptr};

static Scalar get_edge_value(Type *type, int which) {
  static const double reals[] = {0,          1,       0.5,  2.5,   3.5,    0.1,      1.00048828125,
                                 1.00390625, 65520,   3e-8, 1e-40, 1e-310, 16777217, 3e9,
                                 1e39,       INFINITY};
  if (type_is_float(type))
    return scalar_from_double(
        type, which == NUM_EDGES - 1 ? NAN : reals[which / 2] * (which % 2 ? -1 : 1));
  uint64_t top = 1ULL << (type->width - 1), width = type->width;
  const uint64_t ints[] = {
      0,   1,       2,       3,     4,         7, 100, 255, 2049, 0x1000001, 0x123456789abcdef1,
      top, top - 1, top / 2, width, width - 1, 8};
  return scalar_wrap(type, which % 2 ? -ints[which / 2] : ints[which / 2]);
}

// Each case is a function that applies one op along its arrays.
typedef struct {
  Text source;
  int num_cases, lanes;
} Suite;

// In `op`, T stands for the operands' type and R for the result's. It defines %r from %0, %1, %2.
static void add_case(Suite *suite, const char *op, const char *from, const char *to) {
  Text *text = &suite->source;
  char operand[32], result[32];
  snprintf(operand, sizeof operand, suite->lanes > 1 ? "vector<11x%s>" : "%s", from);
  snprintf(result, sizeof result, suite->lanes > 1 ? "vector<11x%s>" : "%s", to);
  const char *dialect = suite->lanes > 1 ? "vector" : "memref",
             *comma = suite->lanes > 1 ? "," : "//";
  text_printf(text, "func.func @f%d(%%in: memref<3x%dx%s>, %%out: memref<%dx%s>) {\n",
              suite->num_cases++, COUNT, from, COUNT, to);
  for (int i = 0; i < MAX_OPERANDS; i++)
    text_printf(text, "%%c%d = arith.constant %d : index\n", i, i);
  text_printf(text, "affine.for %%i = 0 to %d step %d {\n", COUNT, suite->lanes);
  for (int i = 0; i < MAX_OPERANDS; i++)
    text_printf(text, "%%%d = %s.load %%in[%%c%d, %%i] : memref<3x%dx%s> %s %s\n", i, dialect, i,
                COUNT, from, comma, operand);
  for (; *op; op++)
    if (*op == 'B')
      text_add(text, suite->lanes > 1 ? "vector<11xi1>" : "i1");
    else if (*op == 'T' || *op == 'R')
      text_add(text, *op == 'T' ? operand : result);
    else
      text_add_char(text, *op);
  text_printf(text, "\n%s.store %%r, %%out[%%i] : memref<%dx%s> %s %s\n}\nreturn\n}\n", dialect,
              COUNT, to, comma, result);
}

// One case for each word of `words`, which stands for the %s in `pattern`.
static void add_cases(Suite *suite, const char *pattern, const char *words, const char *from,
                      const char *to) {
  for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] != 0)) {
    const char *hole = strstr(pattern, "%s");
    SCOPED_TEXT op = {};
    text_printf(&op, "%.*s%.*s%s", (int)(hole - pattern), pattern, (int)size, words, hole + 2);
    add_case(suite, text_get_string(&op), from, to);
  }
}

#define INT_PREDICATES "eq ne slt sle sgt sge ult ule ugt uge"
#define FLOAT_PREDICATES "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"

static void add_int_cases(Suite *suite, const char *type) {
  add_cases(
      suite, "%r = arith.%s %0, %1 : T",
      "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori shli "
      "shrsi shrui maxsi maxui minsi minui",
      type, type);
  add_cases(suite, "%r = math.%s %0 : T", "absi ctlz cttz ctpop", type, type);
  add_cases(suite, "%r = arith.cmpi %s, %0, %1 : T", INT_PREDICATES, type, "i1");
  add_cases(suite, "%c = arith.cmpi %s, %0, %1 : T\n%r = arith.select %c, %1, %0 : B, T",
            "ne slt sge ule ugt", type, type);
  add_case(suite, "%c = arith.cmpi slt, %0, %1 : T\n%r = arith.select %c, %2, %0 : B, T", type,
           type);
  add_cases(suite, "%low, %r = arith.%s_extended %0, %1 : T", "mulsi mului", type, type);
  add_case(suite, "%low, %r = arith.addui_extended %0, %1 : T, B", type, "i1");
  if (!strcmp(type, "index")) return;
  add_case(suite, "%r = math.ipowi %0, %1 : T", type, type);
  add_cases(suite, "%r = arith.%s %0 : T to R", "index_cast index_castui", type, "index");
  add_cases(suite, "%r = arith.%s %0 : T to R", "index_cast index_castui", "index", type);
  for (const char *const *narrow = int_types; *narrow != type; narrow++) {
    add_cases(suite, "%r = arith.%s %0 : T to R", "extsi extui", *narrow, type);
    add_case(suite, "%r = arith.trunci %0 : T to R", type, *narrow);
  }
}

static void add_float_cases(Suite *suite, const char *type) {
  add_cases(suite, "%r = arith.%s %0, %1 : T",
            "addf subf mulf divf remf maximumf minimumf maxnumf minnumf", type, type);
  add_cases(suite, "%r = math.%s %0, %1 : T", "powf copysign atan2", type, type);
  add_cases(
      suite, "%r = math.%s %0 : T",
      "absf sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p ceil floor round roundeven trunc "
      "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc",
      type, type);
  add_cases(suite, "%r = math.%s %0 : T", "isnan isinf isfinite", type, "i1");
  add_case(suite, "%r = arith.negf %0 : T", type, type);
  add_case(suite, "%r = math.fma %0, %1, %2 : T", type, type);
  add_cases(suite, "%r = arith.cmpf %s, %0, %1 : T", FLOAT_PREDICATES, type, "i1");
  add_cases(suite, "%c = arith.cmpf %s, %0, %1 : T\n%r = arith.select %c, %1, %0 : B, T",
            "ogt oge olt uge ult ule", type, type);
  add_cases(suite, "%c = arith.cmpf %s, %0, %1 : T\n%r = arith.select %c, %0, %1 : B, T",
            "ogt ole olt uge ugt ule", type, type);
  for (const char *const *ints = int_types; strcmp(*ints, "index") != 0; ints++) {
    add_cases(suite, "%r = arith.%s %0 : T to R", "sitofp uitofp", *ints, type);
    add_cases(suite, "%r = arith.%s %0 : T to R", "fptosi fptoui", type, *ints);
  }
  for (const char *const *narrow = float_types; *narrow != type && !strstr(type, "16"); narrow++) {
    add_case(suite, "%r = arith.extf %0 : T to R", *narrow, type);
    add_cases(suite, "%r = arith.truncf %0 %s : T to R",
              "to_nearest_even downward upward toward_zero to_nearest_away", type, *narrow);
  }
}

// The op under test is the one whose result is stored.
static bool is_defined_on(Op *function, const Scalar *operands) {
  Op *op = nullptr;
  WALK (store, function)
    if (store->def == &memref_store || store->def == &vector_store)
      op = op_get_operand(store, 0)->op;
  ScalarOp scalar_op = scalar_op_from_op(op);
  Scalar results[2];
  return op->def->evaluate(&scalar_op, operands, results) == EVALUATED;
}

// All pairs of edge values; a pair on which the op is undefined is replaced by another.
static void fill_operands(Op *function, const Datum *in) {
  Type *type = in->element;
  for (int i = 0; i < COUNT; i++) {
    Scalar operands[MAX_OPERANDS];
    for (int n = i, tries = 0; !tries || !is_defined_on(function, operands); n = (n + 37) % COUNT) {
      assert_true(tries++ < COUNT);
      operands[0] = get_edge_value(type, n % NUM_EDGES);
      operands[1] = get_edge_value(type, n / NUM_EDGES);
      operands[2] = get_edge_value(type, n * 7 % 31);
    }
    for (int k = 0; k < MAX_OPERANDS; k++) datum_set(in, k * COUNT + i, operands[k]);
  }
}

static bool are_same(Type *type, Scalar a, Scalar b) {
  return a == b || (type_is_float(type) && isnan(scalar_to_double(type, a)) &&
                    isnan(scalar_to_double(type, b)));
}

static bool case_agrees(Op *function, const WeftExecutable *executable) {
  SCOPED_ARENA arena = {};
  Types types = func_get_type(function)->inputs;
  Datum in, expected, actual;
  datum_new(&arena, types.items[0], types.items[0]->shape, &in);
  datum_new(&arena, types.items[1], types.items[1]->shape, &expected);
  datum_new(&arena, types.items[1], types.items[1]->shape, &actual);
  fill_operands(function, &in);
  assert_int_equal(interpret_function(function, (Data){(Datum[]){in, expected}, 2}, nullptr, &arena,
                                      &(InterpretOptions){stdout}),
                   RUN_FINISHED);
  assert_true(call_with_data(weft_function(executable, symbol_get_name(function)),
                             (Data){(Datum[]){in, actual}, 2}, nullptr, &arena, stdout));
  for (int i = 0; i < COUNT; i++) {
    if (are_same(actual.element, datum_get(&expected, i), datum_get(&actual, i))) continue;
    SCOPED_TEXT text = {};
    op_print(op_get_body(op_get_body(function)->last->prev)->last->prev->prev,
             (PrintOptions){.local_scope = true}, &text);
    print_error("%s on %#lx, %#lx gives %#lx, not %#lx\n", text_get_string(&text),
                (long)datum_get(&in, i), (long)datum_get(&in, COUNT + i),
                (long)datum_get(&actual, i), (long)datum_get(&expected, i));
    return false;
  }
  return true;
}

// The cases for the types that the selection names, or for all.
static Module *parse_suite(Context *ctx, int lanes, const char *selection) {
  Suite suite = {.lanes = lanes};
  for (const char *const *type = int_types; *type; type++)
    if (!selection || strstr(selection, *type)) add_int_cases(&suite, *type);
  for (const char *const *type = float_types; *type; type++)
    if (!selection || strstr(selection, *type)) add_float_cases(&suite, *type);
  Module *module = test_parse(ctx, text_get_string(&suite.source));
  text_free(&suite.source);
  return module;
}

static void check_suite(int lanes, const char *selection, CompileOptions options) {
  Context *ctx = test_context();
  Module *module = parse_suite(ctx, lanes, selection);
  options.no_cache = true;
  WeftExecutable *executable = create_executable(module, &options);
  if (!executable) fail_msg("%s", ctx->diagnostics.items[0].message);
  int num_wrong = 0;
  FOR_OPS (function, op_get_body(module->root)) num_wrong += !case_agrees(function, executable);
  assert_int_equal(num_wrong, 0);
  weft_executable_free(executable);
  module_free(module);
  context_free(ctx);
}

static void scalars_match_interpreter(void **state) {
  check_suite(1, nullptr, (CompileOptions){.optimizes_machine_code = true});
}
static void vectors_match_interpreter(void **state) {
  check_suite(LANES, nullptr, (CompileOptions){});
}
static void baseline_vectors_match_interpreter(void **state) {
  check_suite(LANES, "i32 f64", (CompileOptions){.target = "baseline"});
}

// This machine need not be able to run them.
static void widest_vectors_assemble(void **state) {
  Target target;
  if (!lookup_target("avx512", &target)) skip();
  Context *ctx = test_context();
  Module *module = parse_suite(ctx, LANES, "i64 f64");
  SCOPED_TEXT object = {};
  if (!compile_ahead_of_time(module, &(CompileOptions){.no_cache = true, .target = target.name},
                             OUTPUT_OBJECT, &object))
    fail_msg("%s", ctx->diagnostics.items[0].message);
  module_free(module);
  context_free(ctx);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(scalars_match_interpreter),
                                     cmocka_unit_test(vectors_match_interpreter),
                                     cmocka_unit_test(baseline_vectors_match_interpreter),
                                     cmocka_unit_test(widest_vectors_assemble)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
