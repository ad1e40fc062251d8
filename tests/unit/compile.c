// Calling compiled code: overlapping arguments, host callees, returned buffers, faults and threads.
#include "frontend/compile/compile.h"
#include "frontend/bench/flops.h"
#include "tests/support/unit.h"
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct {
  int32_t *allocated, *aligned;
  int64_t offset, size, stride;
} Line;

typedef struct {
  Context *ctx;
  Executable *executable;
  const CompiledFunction *function;
} Compiled;

static Compiled compile(const char *source, CompileOptions options) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, source);
  options.no_cache = true;
  Executable *executable = compile_module(module, &options);
  module_free(module);
  assert_non_null(executable);
  return (Compiled){ctx, executable, executable_find(executable, "f")};
}

static void compiled_free(Compiled *compiled) {
  executable_free(compiled->executable);
  context_free(compiled->ctx);
}
#define SCOPED_COMPILED [[gnu::cleanup(compiled_free)]] Compiled

#define INCREMENT(attributes) \
  "func.func @f(%from: memref<64xi32>, %to: memref<64xi32>) " attributes " {\n" \
  "  %one = arith.constant 1 : i32\n" \
  "  affine.for %i = 0 to 64 {\n" \
  "    %x = affine.load %from[%i] : memref<64xi32>\n" \
  "    %y = arith.addi %x, %one : i32\n" \
  "    affine.store %y, %to[%i] : memref<64xi32>\n" \
  "  }\n" \
  "  return\n" \
  "}"

// Increments 64 zeros into the same array, `distance` further on. Returns the last, or -1.
static int32_t increment(const CompiledFunction *function, int distance) {
  int32_t data[128] = {};
  Line from = {data, data, 0, 64, 1}, to = {data, data + distance, 0, 64, 1};
  Fault fault;
  return compiled_call(function, (void *[]){&from, &to}, nullptr, (CallSettings){}, &fault)
             ? to.aligned[63]
             : -1;
}

static void overlapping_arguments_get_the_right_result(void **state) {
  SCOPED_COMPILED compiled = compile(INCREMENT(""), (CompileOptions){.level = 3});
  assert_int_equal(increment(compiled.function, 1), 64);
  assert_int_equal(increment(compiled.function, 63), 2);
  assert_int_equal(increment(compiled.function, 64), 1);
}

static void overlap_is_a_fault_where_the_input_rules_it_out(void **state) {
  SCOPED_COMPILED compiled = compile(INCREMENT("attributes {weft.disjoint}"), (CompileOptions){});
  assert_int_equal(increment(compiled.function, 63), -1);
  assert_int_equal(increment(compiled.function, 64), 1);
}

static int32_t sum_of(const Line *line, int8_t bias) {
  return line->aligned[0] + line->aligned[1] + bias;
}

static void host_functions_are_called(void **state) {
  SCOPED_COMPILED compiled = compile(
      "func.func private @sum(memref<?xi32>, i8) -> i32 attributes {llvm.emit_c_interface}\n"
      "func.func @f(%m: memref<?xi32>, %bias: i8) -> i32 {\n"
      "  %callee = constant @sum : (memref<?xi32>, i8) -> i32\n"
      "  %sum = call_indirect %callee(%m, %bias) : (memref<?xi32>, i8) -> i32\n"
      "  return %sum : i32\n"
      "}",
      (CompileOptions){.emits_c_interface = true,
                       .callees = {&(HostFunction){"sum", (void *)sum_of}, 1}});
  int32_t (*raw)(Line *, int8_t) =
      (int32_t (*)(Line *, int8_t))compiled_get_address(compiled.function);
  assert_int_equal(raw(&(Line){nullptr, (int32_t[]){20, 30}, 0, 2, 1}, -8), 42);
}

static void the_caller_frees_only_new_buffers(void **state) {
  SCOPED_COMPILED compiled = compile(
      "memref.global @g : memref<2xi32> = dense<7>\n"
      "func.func @f(%m: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>, memref<2xi32>, "
      "memref<2xi32>) {\n"
      "  %new = memref.alloc() : memref<2xi32>\n"
      "  %g = memref.get_global @g : memref<2xi32>\n"
      "  return %new, %new, %m, %g : memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32>\n"
      "}",
      (CompileOptions){});
  int32_t data[2];
  Line given = {data, data, 0, 2, 1}, got[4];
  Fault fault;
  assert_true(compiled_call(compiled.function, (void *[]){&given},
                            (void *[]){got, got + 1, got + 2, got + 3}, (CallSettings){}, &fault));
  assert_non_null(got[0].allocated);
  assert_int_equal((uintptr_t)got[0].aligned % 64, 0);
  for (int i = 1; i < 4; i++) assert_null(got[i].allocated);
  assert_ptr_equal(got[3].aligned, executable_get_global(compiled.executable, "g"));
  free(got[0].allocated);
}

// Each thread compiles its own copy, and also calls the shared one, with and without a fault.
static void *compile_and_call(void *shared) {
  SCOPED_COMPILED own = compile(INCREMENT(""), (CompileOptions){});
  bool is_right = increment(own.function, 1) == 64;
  for (int i = 0; i < 1000; i++)
    is_right &= increment(shared, 64) == 1 && increment(shared, 1) == -1;
  return is_right ? shared : nullptr;
}

static void threads_do_not_disturb_one_another(void **state) {
  SCOPED_COMPILED shared = compile(INCREMENT("attributes {weft.disjoint}"), (CompileOptions){});
  pthread_t threads[3];
  for (int i = 0; i < COUNT_OF(threads); i++)
    pthread_create(&threads[i], nullptr, compile_and_call, (void *)shared.function);
  for (int i = 0; i < COUNT_OF(threads); i++) {
    void *result;
    pthread_join(threads[i], &result);
    assert_non_null(result);
  }
}

// One float in every 997, or with EXHAUSTIVE=1 all of them.
static void vector_exponentials_have_the_bits_of_libm(void **state) {
  enum { LANES = 8 };
  SCOPED_COMPILED compiled = compile("func.func @f(%x: vector<8xf32>) -> vector<8xf32> {\n"
                                     "  %y = math.exp %x : vector<8xf32>\n"
                                     "  return %y : vector<8xf32>\n"
                                     "}",
                                     (CompileOptions){.level = 1});
  uint64_t step = getenv("EXHAUSTIVE") ? 1 : 997;
  for (uint64_t bits = 0; bits <= UINT32_MAX;) {
    union {
      uint32_t bits[LANES];
      float reals[LANES];
    } x, y;
    for (int i = 0; i < LANES; i++, bits += step) x.bits[i] = (uint32_t)bits;
    Fault fault;
    compiled_call(compiled.function, (void *[]){&x}, (void *[]){&y}, (CallSettings){}, &fault);
    for (int i = 0; i < LANES; i++)
      if (y.reals[i] != expf(x.reals[i]) && !(isnan(x.reals[i]) && isnan(y.reals[i])))
        fail_msg("exp(%a) gives %a", x.reals[i], y.reals[i]);
  }
}

static void flops_are_counted_as_they_run(void **state) {
  Context *ctx = test_context();
  Module *module = test_parse(ctx, "func.func @f() {\n"
                                   "  %zero = arith.constant dense<0.0> : vector<4xf32>\n"
                                   "  %m = memref.alloca() : memref<vector<4xf32>>\n"
                                   "  affine.store %zero, %m[] : memref<vector<4xf32>>\n"
                                   "  affine.for %i = 0 to 5 {\n"
                                   "    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {\n"
                                   "      %x = affine.load %m[] : memref<vector<4xf32>>\n"
                                   "      %y = vector.fma %x, %x, %x : vector<4xf32>\n"
                                   "      affine.store %y, %m[] : memref<vector<4xf32>>\n"
                                   "    }\n"
                                   "  }\n"
                                   "  return\n"
                                   "}");
  int64_t count;
  assert_true(count_flops(op_get_body(module->root)->first, (Data){}, stdout, &count));
  assert_int_equal(count, 10 * 4 * 2);
  module_free(module);
  context_free(ctx);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(overlapping_arguments_get_the_right_result),
      cmocka_unit_test(overlap_is_a_fault_where_the_input_rules_it_out),
      cmocka_unit_test(host_functions_are_called),
      cmocka_unit_test(the_caller_frees_only_new_buffers),
      cmocka_unit_test(threads_do_not_disturb_one_another),
      cmocka_unit_test(vector_exponentials_have_the_bits_of_libm),
      cmocka_unit_test(flops_are_counted_as_they_run)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
