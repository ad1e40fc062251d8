// Contexts on threads of their own, and one function called from all. CI also runs this under
// ThreadSanitizer.
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/support/api.h"

enum { THREADS = 4, SIZE = 64 };

static const char source[] = "func.func @f(%n: index, %m: memref<?xindex>) {\n"
                             "  affine.for %i = 0 to %n {\n"
                             "    affine.store %i, %m[%i] : memref<?xindex>\n  }\n  return\n}";

// Whether good calls give the right values, while bad ones get their own errors.
static bool are_calls_correct(const WeftFunction *f) {
  bool ok = true;
  for (int64_t n = 1; n < SIZE; n++) {
    int64_t m[SIZE] = {};
    WeftData array = {WEFT_I64, 1, {n}, m};
    WeftCallError error;
    ok &= weft_call(f, DATA(weft_integer(n), array), 0, nullptr, nullptr) && m[n - 1] == n - 1;
    ok &= !weft_call(f, DATA(weft_integer(n + 1), array), 0, nullptr, &error) && error.argument < 0;
    ok &= !weft_call(f, DATA(array, array), 0, nullptr, &error) && error.argument == 0;
  }
  return ok;
}

static void *run_thread(void *shared) {
  bool ok = true;
  for (int round = 0; round < 2; round++) {
    WeftContext *context = weft_context_new();
    WeftModule *module = weft_parse(context, "k.mlir", source, strlen(source));
    WeftExecutable *code = weft_compile(module, &(WeftOptions){.no_cache = round == 0});
    ok &= code && are_calls_correct(weft_function(code, "f")) && are_calls_correct(shared);
    weft_executable_free(code);
    weft_module_free(module);
    weft_context_free(context);
  }
  return ok ? shared : nullptr;
}

static void skip_under_address_sanitizer() {
#ifdef __SANITIZE_ADDRESS__
  // Compiling forks, and this sanitizer's allocator, unlike glibc's, may stay locked in the child.
  skip();
#endif
}

static void threads_do_not_interfere(void **state) {
  skip_under_address_sanitizer();
  const WeftFunction *shared = fixture_compile(*state, source, (WeftOptions){.no_cache = true});
  pthread_t threads[THREADS];
  void *results[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], nullptr, run_thread, (void *)shared);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], &results[i]);
  for (int i = 0; i < THREADS; i++) assert_non_null(results[i]);
}

static void *hold_locale_lock(void *is_done) {
  while (!*(atomic_bool *)is_done) setlocale(LC_TIME, "C");
  return nullptr;
}

// GCC sets the locale in a forked child, where nobody would release that lock.
static void a_lock_held_by_another_thread_does_not_block_compiling(void **state) {
  skip_under_address_sanitizer();
  atomic_bool is_done = false;
  pthread_t holder;
  pthread_create(&holder, nullptr, hold_locale_lock, &is_done);
  WeftContext *context = weft_context_new();
  WeftModule *module = weft_parse(context, "k.mlir", source, strlen(source));
  bool ok = true;
  for (int round = 0; round < 8; round++) {
    WeftExecutable *code = weft_compile(module, &(WeftOptions){WEFT_O0, .no_cache = true});
    ok &= code && are_calls_correct(weft_function(code, "f"));
    weft_executable_free(code);
  }
  is_done = true;
  pthread_join(holder, nullptr);
  weft_module_free(module);
  weft_context_free(context);
  assert_true(ok);
}

int main() {
  const struct CMUnitTest tests[] = {
      API_TEST(threads_do_not_interfere),
      API_TEST(a_lock_held_by_another_thread_does_not_block_compiling)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
