// Reads a module of faulty.py from stdin, and calls each public function on seeded arguments:
// interpreted, at -O0 and at -O3, without specialization. Each array lies against a guard page,
// with a known pattern on its other side. Prints the interpreter's verdict for each call, and a
// line that starts with the function's name for each failure.
#include "backend/interpret/interpret.h"
#include "backend/runtime/random.h"
#include "frontend/api/datum_call.h"
#include "ir/dialects/func/func.h"
#include "ir/support/file.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  CALLS_PER_PROGRAM = 16,
  ARRAY_COUNT = 5,
  ARGUMENT_COUNT = 9,
  SLOT_BYTES = 1 << 17,
  GUARD_BYTES = 1 << 30,
  MAX_DATA_BYTES = 1 << 29,
  MAX_STEPS = 1000000,
  TIMEOUT_SECONDS = 10, // of CPU time, for one program
  PATTERN = 0x5A,
};

typedef struct {
  char *slots[ARRAY_COUNT];
  Datum arguments[ARGUMENT_COUNT];
  int64_t scalars[ARGUMENT_COUNT];
} Inputs;

static int64_t choose_scalar(uint64_t *seed, bool is_ordinary, int64_t size) {
  static const int64_t extremes[] = {INT64_MAX,
                                     INT64_MIN,
                                     INT32_MAX,
                                     INT32_MIN,
                                     INT64_C(1) << 32,
                                     INT64_C(1) << 44,
                                     INT64_C(1) << 61,
                                     INT64_C(1) << 62,
                                     -(INT64_C(1) << 62),
                                     INT64_MAX / 3 + 1,
                                     0};
  if (is_ordinary || random_draw_below(seed, 2))
    return random_draw_below(seed, 3) ? (int64_t)random_draw_below(seed, 4)
                                      : (int64_t)random_draw_below(seed, size + 2);
  return (int64_t)(extremes[random_draw_below(seed, COUNT_OF(extremes))] +
                   random_draw_below(seed, 7) - 3);
}

static void place_array(uint64_t *seed, Type *type, int64_t size, char *slot, Datum *array) {
  int64_t sizes[2];
  FOR_EACH (stated, type->shape)
    sizes[stated_index] = stated != DYNAMIC            ? stated
                          : random_draw_below(seed, 4) ? size
                                                       : (int64_t)random_draw_below(seed, size);
  *array = (Datum){type, type->element};
  datum_set_shape(array, (Ints){sizes, type_get_rank(type)});
  if (type->layout && random_draw_below(seed, 2)) {
    array->strides[0] = random_draw_below(seed, 2) ? 1 : sizes[1] + 3;
    array->strides[1] = array->strides[0] == 1 ? sizes[0] : 1;
  }
  array->data = slot;
  int64_t bytes = datum_get_extent(array).end - datum_get_extent(array).begin;
  memset(slot, PATTERN, SLOT_BYTES);
  if (random_draw_below(seed, 2)) array->data += SLOT_BYTES - bytes;
  for (int64_t i = 0; i < bytes / (int64_t)sizeof(int32_t); i++)
    ((int32_t *)array->data)[i] = (int32_t)random_draw_below(seed, 4);
}

// Even calls have only small scalars.
static void make_inputs(Op *function, int call, Inputs *inputs) {
  uint64_t seed = strtoull(symbol_get_name(function) + 1, nullptr, 10) * CALLS_PER_PROGRAM + call;
  static const int64_t sizes[] = {8, 8, 8, 16, 16, 16, 21, 40, 160};
  int64_t size = sizes[random_draw_below(&seed, COUNT_OF(sizes))];
  FOR_EACH (type, func_get_type(function)->inputs) {
    Datum *argument = &inputs->arguments[type_index];
    if (type_index < ARRAY_COUNT) {
      place_array(&seed, type, size, inputs->slots[type_index], argument);
      continue;
    }
    *argument = (Datum){type, type, (char *)&inputs->scalars[type_index]};
    datum_set(argument, 0, scalar_wrap(type, choose_scalar(&seed, call % 2 == 0, size)));
  }
}

static bool is_pattern_intact(const Inputs *inputs) {
  for (int i = 0; i < ARRAY_COUNT; i++) {
    Extent extent = datum_get_extent(&inputs->arguments[i]);
    bool is_at_start = inputs->arguments[i].data == inputs->slots[i];
    const char *rest = inputs->slots[i] + (is_at_start ? extent.end - extent.begin : 0);
    size_t size = SLOT_BYTES - (extent.end - extent.begin);
    if (*rest != PATTERN || memcmp(rest, rest + 1, size - 1) != 0) return false;
  }
  return true;
}

// The error, or else the result and the bytes of the arrays.
static void describe_outcome(Context *ctx, const Inputs *inputs, const Datum *result,
                             Text *outcome) {
  if (ctx->num_errors) {
    Diagnostic error = ctx->diagnostics.items[0];
    text_printf(outcome, "line %d, %s", error.loc.line, error.message);
  } else {
    text_printf(outcome, "result %ld%c", (long)datum_get(result, 0), 0);
    for (int i = 0; i < ARRAY_COUNT; i++) {
      Extent extent = datum_get_extent(&inputs->arguments[i]);
      text_add_bytes(outcome, extent.begin, extent.end - extent.begin);
    }
  }
  context_truncate_diagnostics(ctx, 0);
}

static void describe_arguments(const Inputs *inputs, Text *text) {
  for (int i = 0; i < ARGUMENT_COUNT; i++) {
    const Datum *argument = &inputs->arguments[i];
    text_add_char(text, ' ');
    if (i >= ARRAY_COUNT) text_printf(text, "%ld", (long)datum_get(argument, 0));
    FOR_EACH (size, datum_get_shape(argument))
      text_printf(text, size_index ? "%ld" : "%ldx", (long)size);
  }
}

// Only the interpreter reports poison, so after that compiled code need only be harmless.
static bool compare_modes(Op *function, WeftExecutable *const *executables, int call,
                          Inputs *inputs) {
  Context *ctx = op_get_context(function);
  SCOPED_ARENA arena = {};
  SCOPED_TEXT expected = {};
  Data arguments = {inputs->arguments, ARGUMENT_COUNT};
  Datum result;
  make_inputs(function, call, inputs);
  RunStatus status = interpret_function(function, arguments, &result, &arena,
                                        &(InterpretOptions){stdout, .max_steps = MAX_STEPS});
  describe_outcome(ctx, inputs, &result, &expected);
  bool has_poison = strstr(text_get_string(&expected), "poison");
  puts(status == RUN_FINISHED  ? "finished"
       : status != RUN_FAULTED ? "too long to interpret"
       : has_poison            ? "poisoned"
                               : "faulted");
  fflush(stdout);
  for (int mode = 0; mode < 2 && status <= RUN_FAULTED; mode++) {
    SCOPED_TEXT actual = {};
    make_inputs(function, call, inputs);
    bool has_finished = call_with_data(weft_function(executables[mode], symbol_get_name(function)),
                                       arguments, &result, &arena, stdout);
    describe_outcome(ctx, inputs, &result, &actual);
    bool agrees = status == RUN_FAULTED ? has_poison || !has_finished
                                        : actual.size == expected.size &&
                                              !memcmp(actual.bytes, expected.bytes, actual.size);
    if (agrees && is_pattern_intact(inputs)) continue;
    SCOPED_TEXT words = {};
    describe_arguments(inputs, &words);
    printf("%s: on%s, -O%d %s (%s); interpreted: %s\n", symbol_get_name(function),
           text_get_string(&words), 3 * mode, agrees ? "writes outside an argument" : "differs",
           text_get_string(&actual), text_get_string(&expected));
    return false;
  }
  return true;
}

// `call` is shared with the child, so that it names the call that a signal ends.
static void test_in_child(Op *function, WeftExecutable *const *executables, Inputs *inputs,
                          int *call) {
  fflush(stdout);
  pid_t child = fork();
  if (!child) {
#ifndef __SANITIZE_ADDRESS__
    // A poison size may ask for gigabytes, and filling those would look like a hang.
    setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_DATA_BYTES, MAX_DATA_BYTES});
#endif
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {TIMEOUT_SECONDS}}, nullptr);
    for (*call = 0;
         *call < CALLS_PER_PROGRAM && compare_modes(function, executables, *call, inputs);)
      ++*call;
    fflush(stdout);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!status) return;
  SCOPED_TEXT words = {};
  make_inputs(function, *call, inputs);
  describe_arguments(inputs, &words);
  printf("%s: on%s, %s\n", symbol_get_name(function), text_get_string(&words),
         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the process exits");
}

int main() {
  SCOPED_TEXT source = {};
  descriptor_read(STDIN_FILENO, &source);
  WeftContext *context = weft_context_new();
  WeftModule *module = weft_parse(context, "faulty.mlir", source.bytes, source.size);
  WeftExecutable *executables[] = {
      weft_compile(module, &(WeftOptions){.level = WEFT_O0, .no_cache = true}),
      weft_compile(module, &(WeftOptions){.no_cache = true})};
  if (!executables[0] || !executables[1]) {
    fputs(weft_take_diagnostics(context, false), stderr);
    _exit(1);
  }
  Inputs inputs = {};
  char *reserved = mmap(nullptr, (size_t)(ARRAY_COUNT + 1) * GUARD_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  for (int i = 0; i < ARRAY_COUNT; i++) {
    inputs.slots[i] = reserved + (size_t)(i + 1) * GUARD_BYTES;
    mprotect(inputs.slots[i], SLOT_BYTES, PROT_READ | PROT_WRITE);
  }
  int *call =
      mmap(nullptr, sizeof *call, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  FOR_OPS (op, op_get_body(UNWRAP(module)->root))
    if (op->def == &func_func && symbol_is_public(op))
      test_in_child(op, executables, &inputs, call);
  for (int i = 0; i < COUNT_OF(executables); i++) weft_executable_free(executables[i]);
  weft_module_free(module);
  weft_context_free(context);
}
