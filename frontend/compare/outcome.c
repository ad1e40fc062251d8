#include "frontend/compare/outcome.h"
#include "frontend/api/datum_call.h"
#include "frontend/parse/diagnostics.h"
#include "ir/dialects/dialects.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 30 };

const char *take_diagnostics(Context *ctx, int first) {
  SCOPED_TEXT text = {};
  for (int i = first; i < ctx->diagnostics.count; i++)
    diagnostic_render(ctx, ctx->diagnostics.items[i], false, &text);
  context_truncate_diagnostics(ctx, first);
  return intern(ctx, text_get_string(&text));
}

// An outcome while its call runs.
typedef struct {
  Outcome outcome;
  Arena *arena;
  FILE *output;
  char *printed;
  int first_diagnostic;
} Recording;

static void start_recording(Recording *r, Op *function, Data arguments, Arena *arena) {
  int num_results = func_get_type(function)->results.count, num_globals = 0;
  FOR_OPS (op, function->block) num_globals += op_is(op, &memref_global);
  *r = (Recording){.arena = arena, .first_diagnostic = op_get_context(function)->diagnostics.count};
  r->outcome.arguments = arguments;
  r->outcome.results = (Data){ARENA_NEW(arena, Datum, num_results + 1), num_results};
  r->outcome.globals.items = ARENA_NEW(arena, Global, num_globals + 1);
  r->output = open_memstream(&r->printed, &r->outcome.output_size);
}

static void record_global(void *recording, Op *global, const Datum *value) {
  Recording *r = recording;
  r->outcome.globals.items[r->outcome.globals.count++] =
      (Global){symbol_get_name(global), datum_copy(r->arena, value)};
}

static Outcome stop_recording(Recording *r, Context *ctx, RunStatus status) {
  fclose(r->output);
  r->outcome.output = arena_copy(r->arena, r->printed, r->outcome.output_size);
  free(r->printed);
  r->outcome.status = status;
  r->outcome.message = take_diagnostics(ctx, r->first_diagnostic);
  return r->outcome;
}

Outcome run_interpreted(Op *function, Data arguments, InterpretOptions options, Arena *arena) {
  Recording r;
  start_recording(&r, function, arguments, arena);
  options.output = r.output;
  options.stops_clocks = true;
  options.visit_global = record_global;
  options.user = &r;
  RunStatus status =
      interpret_function(function, arguments, r.outcome.results.items, arena, &options);
  return stop_recording(&r, op_get_context(function), status);
}

static double get_zero_seconds() { return 0; }
static int64_t get_zero_nanoseconds() { return 0; }

static void compile_subject(Subject *subject) {
  const HostFunction clocks[] = {{"rtclock", get_zero_seconds}, {"nanoTime", get_zero_nanoseconds}};
  Context *ctx = op_get_context(subject->function);
  int first = ctx->diagnostics.count;
  CompileOptions options = {.optimizes_machine_code = subject->options->engine == ENGINE_BY_SIZE,
                            .no_cache = subject->options->no_cache,
                            .callees = {clocks, COUNT_OF(clocks)}};
  Module *module = extract_function(subject->function)->module;
  subject->executable = create_executable(module, &options);
  module_free(module);
  subject->compile_errors = take_diagnostics(ctx, first);
}

static void record_compiled_globals(Recording *r, const Subject *subject) {
  FOR_OPS (op, subject->function->block) {
    if (!op_is(op, &memref_global) || op_get_attr(op, "constant")) continue;
    Type *type = op_get_attr(op, "type")->type;
    Attr *initial = op_get_attr(op, "initial_value");
    Datum value = {type, type->element,
                   executable_get_global(subject->executable->code, symbol_get_name(op))};
    if (!value.data || !initial || initial->kind == ATTR_UNIT || !datum_supports(type)) continue;
    datum_set_shape(&value, type->shape);
    record_global(r, op, &value);
  }
}

// An outcome crosses from the child as its structs and what they point to, in one order for both
// directions. Types and names need no copy: they were interned before the fork.
typedef struct {
  FILE *file;
  Arena *arena;
  bool is_receiving, has_failed;
} Channel;

static void transfer_raw(Channel *c, void *bytes, size_t size) {
  if (c->has_failed) return;
  c->has_failed =
      (c->is_receiving ? fread(bytes, 1, size, c->file) : fwrite(bytes, 1, size, c->file)) != size;
}

static void transfer_bytes(Channel *c, const char **bytes, size_t *size) {
  transfer_raw(c, size, sizeof *size);
  if (c->is_receiving) *bytes = arena_alloc(c->arena, *size + 1);
  transfer_raw(c, (char *)*bytes, *size);
}

static void transfer_datum(Channel *c, Datum *datum) {
  if (!c->is_receiving) *datum = datum_copy(c->arena, datum);
  transfer_raw(c, datum, sizeof *datum);
  if (c->has_failed) return;
  size_t size = (size_t)(datum_count_elements(datum) * type_get_storage_size(datum->element));
  transfer_bytes(c, (const char **)&datum->data, &size);
}

static void transfer_outcome(Channel *c, Outcome *outcome) {
  size_t size = strlen(outcome->message);
  transfer_raw(c, &outcome->status, sizeof outcome->status);
  transfer_bytes(c, &outcome->message, &size);
  transfer_bytes(c, &outcome->output, &outcome->output_size);
  if (outcome->status != RUN_FINISHED) return;
  for (int i = 0; i < outcome->arguments.count; i++)
    transfer_datum(c, &outcome->arguments.items[i]);
  for (int i = 0; i < outcome->results.count; i++) transfer_datum(c, &outcome->results.items[i]);
  transfer_raw(c, &outcome->globals.count, sizeof outcome->globals.count);
  for (Global *g = outcome->globals.items; g < outcome->globals.items + outcome->globals.count;
       g++) {
    transfer_raw(c, &g->name, sizeof g->name);
    transfer_datum(c, &g->value);
  }
}

typedef struct {
  Subject *subject;
  Recording recording;
  Channel channel;
} Job;

static void *run_job(void *pointer) {
  Job *job = pointer;
  Recording *r = &job->recording;
  const Subject *subject = job->subject;
  Data arguments = r->outcome.arguments;
  Datum *results = r->outcome.results.items;
  bool finished = subject->foreign ? foreign_code_call(subject->foreign, subject->function,
                                                       arguments, results, r->arena, r->output)
                                   : call_with_data(weft_function_at(subject->executable, 0),
                                                    arguments, results, r->arena, r->output);
  alarm(0);
  if (!subject->foreign) record_compiled_globals(r, subject);
  RunStatus failure = subject->foreign ? RUN_UNSUPPORTED : RUN_FAULTED;
  Outcome outcome =
      stop_recording(r, op_get_context(subject->function), finished ? RUN_FINISHED : failure);
  transfer_outcome(&job->channel, &outcome);
  _exit(fflush(job->channel.file) || job->channel.has_failed);
}

// The threads that libgomp keeps for the forking thread are gone, but a new one gets its own.
[[noreturn]] static void run_child(Job *job, int seconds) {
  pthread_t thread;
  signal(SIGALRM, SIG_DFL);
  alarm(seconds);
  if (!pthread_create(&thread, nullptr, run_job, job)) pthread_join(thread, nullptr);
  _exit(1);
}

// In a child process, a crash or an endless loop does no harm, and each run has fresh globals.
Outcome run_compiled(Subject *subject, Data arguments, Arena *arena) {
  Context *ctx = op_get_context(subject->function);
  if (!subject->foreign && !subject->compile_errors) compile_subject(subject);
  if (!subject->foreign && !subject->executable)
    return (Outcome){RUN_UNSUPPORTED, subject->compile_errors};
  int seconds = subject->options->max_seconds ? subject->options->max_seconds : DEFAULT_SECONDS;
  Job job = {subject, .channel = {fdopen(memfd_create("outcome", MFD_CLOEXEC), "w+"), arena}};
  start_recording(&job.recording, subject->function, arguments, arena);
  pid_t child = job.channel.file ? fork() : -1;
  if (!child) run_child(&job, seconds);
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  Outcome outcome = stop_recording(&job.recording, ctx, RUN_UNSUPPORTED);
  job.channel.is_receiving = true;
  job.channel.has_failed = child < 0 || status || fseek(job.channel.file, 0, SEEK_SET);
  if (!job.channel.has_failed) transfer_outcome(&job.channel, &outcome);
  if (job.channel.file) fclose(job.channel.file);
  if (!job.channel.has_failed) {
    outcome.message = intern(ctx, outcome.message);
    return outcome;
  }
  if (!WIFSIGNALED(status))
    return (Outcome){RUN_UNSUPPORTED, "the process that runs compiled code failed\n"};
  if (WTERMSIG(status) == SIGALRM)
    return (Outcome){RUN_LIMIT_EXCEEDED,
                     intern_printf(ctx, "it does not finish in %d seconds\n", seconds)};
  return (Outcome){RUN_FAULTED,
                   intern_printf(ctx, "it crashes: %s\n", strsignal(WTERMSIG(status)))};
}
