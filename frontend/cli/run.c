// weft run: calls one function, compiled or interpreted, and shows or saves what it gives.
#include "backend/interpret/interpret.h"
#include "backend/runtime/runtime.h"
#include "frontend/api/datum_call.h"
#include "frontend/cli/cli.h"
#include "frontend/cli/compiling.h"
#include "frontend/cli/save.h"
#include "frontend/cli/unchanged.h"
#include "frontend/compare/custom_ops.h"
#include "frontend/data/arguments.h"
#include "frontend/data/indices.h"
#include "frontend/data/summary.h"
#include "ir/dialects/func/func.h"
#include <string.h>
#include <unistd.h>

typedef struct {
  const char *entry, *directory;
  int64_t size, seed, shuffle;
  bool interprets, checks_leaks;
  WeftOptions compile;
} RunFlags;

typedef struct {
  Session *session;
  const RunFlags *flags;
  InputQuery input;
  WeftExecutable *executable; // null until it is compiled, unless the cache has it
} Run;

// Whether arguments can be made without the function's body, and no call specializes it.
static bool has_fixed_signature(Op *function) {
  FOR_EACH (type, func_get_type(function)->inputs)
    if (type_is_int_or_index(type) || type->unranked || type->layout ||
        CONTAINS(type->shape, DYNAMIC))
      return false;
  return true;
}

static void store_run(const Run *run, Op *function, Data arguments) {
  Session *session = run->session;
  if (!has_fixed_signature(function) || session->ctx->diagnostics.count ||
      !is_input_unchanged(session, &run->input))
    return;
  SCOPED IntVec limits = {};
  FOR_EACH (parameter, op_get_body(function)->args)
    vec_push(&limits, find_index_limit(parameter, arguments));
  store_executable(&run->input.query, op_get_parent(function), run->executable, limits.span,
                   (Bytes){session->messages.bytes, session->messages.size});
}

static bool call_entry(Run *run, Op *function, Data arguments, Datum *results, Arena *arena) {
  const RunFlags *flags = run->flags;
  if (flags->interprets) {
    InterpretOptions options = {stdout, flags->shuffle, .check_leaks = flags->checks_leaks};
    return interpret_function(function, arguments, results, arena, &options) == RUN_FINISHED;
  }
  if (!run->executable) {
    run->executable = compile_for_call(function, arguments, &flags->compile, &(bool){true});
    if (!run->executable) return false;
    store_run(run, function, arguments);
  }
  return call_with_data(weft_function_at(run->executable, 0), arguments, results, arena, nullptr);
}

static void show_array(const char *name, const Datum *datum) {
  SCOPED_TEXT summary = {};
  text_add_summary(&summary, datum);
  printf("%s: %s\n", name, text_get_string(&summary));
}

static void show_scalar(FILE *stream, Type *type, Scalar value) {
  if (type_is_float(type))
    fprintf(stream, "%e", scalar_to_double(type, value));
  else if (type->kind == TYPE_INDEX)
    fprintf(stream, "%lld", (long long)value);
  else
    runtime_print_scalar(stream, type, value);
  fputc('\n', stream);
}

// mlir-runner writes the result of a program through a stream of its own, so in a pipe or a file it
// comes before what the program printed but did not flush. Tests that compare outputs rely on that.
static void show_result(Type *function, Type *type, Scalar value) {
  bool is_program = !function->inputs.count && function->results.count == 1;
  FILE *own = is_program ? fdopen(dup(STDOUT_FILENO), "w") : nullptr;
  if (own) show_scalar(own, type, value);
  if (!own || fclose(own)) show_scalar(stdout, type, value);
}

static bool has_changed(Arena *arena, const Datum *now, const Datum *dense_before) {
  Datum dense = datum_is_dense(now) ? *now : datum_copy(arena, now);
  Extent extent = datum_get_extent(&dense);
  return memcmp(extent.begin, dense_before->data, (size_t)(extent.end - extent.begin)) != 0;
}

static bool run_function(Run *run, Op *function) {
  Session *session = run->session;
  const RunFlags *flags = run->flags;
  SCOPED_ARENA arena = {};
  Context *ctx = session->ctx;
  ArgumentOptions argument_options = {
      {session->arguments.items + 1, session->arguments.count - 1}, flags->seed, flags->size};
  if (run->executable) argument_options.index_limits = op_get_ints(function, INDEX_LIMITS).items;
  Data arguments;
  if (!make_arguments(function, &argument_options, &arena, &arguments)) return false;
  Datum *originals = ARENA_NEW(&arena, Datum, arguments.count + 1);
  FOR_EACH (argument, arguments)
    if (argument.type->kind == TYPE_MEMREF)
      originals[argument_index] = datum_copy(&arena, &argument);
  Types types = func_get_type(function)->results;
  Datum *results = ARENA_NEW(&arena, Datum, types.count + 1);
  if (!call_entry(run, function, arguments, results, &arena)) return false;
  FOR_EACH (type, types) {
    if (type_is_scalar(type))
      show_result(func_get_type(function), type, datum_get(&results[type_index], 0));
    else
      show_array(intern_printf(ctx, "result %d", type_index), &results[type_index]);
    if (flags->directory &&
        !cli_save_datum(flags->directory, "result", type_index, &results[type_index]))
      return false;
  }
  FOR_EACH (argument, arguments) {
    if (argument.type->kind != TYPE_MEMREF) continue;
    if (has_changed(&arena, &argument, &originals[argument_index]))
      show_array(get_argument_name(function, argument_index), &argument);
    if (flags->directory && !cli_save_datum(flags->directory, "arg", argument_index, &argument))
      return false;
  }
  return true;
}

static bool run_interface(Run *run, Module *interface) {
  bool succeeded = run_function(run, find_entry(interface, nullptr));
  module_free(interface);
  if (!succeeded) register_input_source(run->session);
  return succeeded;
}

static bool parse_and_run(Run *run) {
  Session *session = run->session;
  Module *module = session_load_runnable(session, session->arguments.items[0], run->flags->seed);
  if (!module) return false;
  bool is_transformed = run_session_passes(session, &run->flags->compile, module);
  Module *lowered = is_transformed ? lower_custom_ops(module) : nullptr;
  Op *function = session->ctx->num_errors
                     ? nullptr
                     : find_entry(lowered ? lowered : module, run->flags->entry);
  bool succeeded = function && run_function(run, function);
  if (lowered) module_free(lowered);
  module_free(module);
  return succeeded;
}

static bool run_file(Session *session, const RunFlags *flags) {
  // The seed fills in missing weights.
  const char *purpose = intern_printf(session->ctx, "run %lld %d %s", (long long)flags->seed,
                                      flags->entry != nullptr, flags->entry ?: "");
  Run run = {session, flags};
  if (!flags->interprets) run.input = query_input_file(session, &flags->compile, purpose);
  Module *interface = nullptr;
  TextEntry entry = {};
  if (load_text_entry(&run.input.query, &entry))
    run.executable = restore_executable(&run.input.query, &entry, &interface);
  if (interface) replay_messages(&entry);
  text_entry_free(&entry);
  bool succeeded = interface ? run_interface(&run, interface) : parse_and_run(&run);
  weft_executable_free(run.executable);
  return succeeded;
}

static const char usage[] =
    "weft run FILE [ARG...] [passes] [options]\n\n"
    "Calls @main or the only public function, compiled at -O3 unless told otherwise. An ARG is a\n"
    "number, a list such as [[1,2],[3,4]], a .npy file, a shape such as 4x5 for random data,\n"
    "or _. Arguments that are left out are random. Passes run first.";

int run_run_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  RunFlags flags = {};
  CommandLine line = {
      usage,
      FLAGS(
          {"e", "FUNC", "The function to call", &flags.entry},
          {"o", "DIR", "Save results and memref arguments there, as .npy files", &flags.directory},
          INPUT_FLAGS(flags.size, flags.seed), COMPILE_FLAGS(flags.compile),
          {"interpret", nullptr, "Use the reference interpreter, which checks everything",
           .is_on = &flags.interprets},
          {"shuffle", "SEED", "Interpret, with parallel loops in a shuffled order",
           .number = &flags.shuffle},
          {"check-leaks", nullptr, "Interpret, and fail if memory is never freed",
           .is_on = &flags.checks_leaks}),
      .takes_passes = true, .compiles = true};
  if (!session_read_flags(&session, line, argc, argv)) return !session.showed_help;
  if (!session.arguments.count) return !cli_report_error("`weft run` needs a file; see --help");
  add_session_options(&session, &flags.compile);
  flags.interprets |= flags.shuffle || flags.checks_leaks;
  bool succeeded = run_file(&session, &flags);
  fflush(stdout);
  return !(session_report(&session) && succeeded);
}
