// Tuning: a hill climb over schedules. Each round makes a few mutants of the best one, which the
// verifier accepts, and times the one that the cost model prefers.
#include "backend/runtime/random.h"
#include "frontend/tune/mutations.h"
#include "frontend/tune/workload.h"
#include "passes/schedule/file.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MUTANTS_PER_ROUND = 2, MAX_FAILED_MUTATIONS = 200, MIN_PAIRS = 5, MAX_PAIRS = 200 };
// A mutant whose estimate is worse by more than this is not timed.
constexpr double MAX_COST_RATIO = 2;
// A candidate must be this much faster, and is dropped once it looks this much slower.
constexpr double MIN_GAIN = 1.03;
constexpr double EARLY_LOSS = 1.12;
// The parts of the time for one comparison, and for the last one.
constexpr double COMPARISON_FRACTION = 0.005;
constexpr double CONFIRMATION_FRACTION = 0.06;

typedef struct {
  Module *schedule; // complete, with the cost of each node
  const char *text; // interned
  WeftExecutable *executable;
} Variant;

typedef struct {
  WeftContext *context;
  WeftModule *module;
  WeftOptions options;
  WeftTuneOptions settings;
  Target target;
  Workload workload;
  uint64_t expected_hash, random;
  Map seen; // the texts of all schedules so far
  Variant initial, best;
  WeftTuneProgress progress;
  double start;
} Tuner;

static void variant_free(Variant *variant) {
  if (variant->schedule) module_free(variant->schedule);
  weft_executable_free(variant->executable);
  *variant = (Variant){};
}

static const char *get_schedule_text(Module *schedule) {
  SCOPED_TEXT text = {};
  print_schedule_file(schedule, &text);
  return intern(schedule->ctx, text_get_string(&text));
}

static bool use_schedule(const Tuner *t, const char *text) {
  return weft_set_schedule(t->context, nullptr, text, text ? strlen(text) : 0);
}

// Verifies and completes the schedule in `text` (or null). Has no schedule after an error.
static Variant complete_variant(const Tuner *t, const char *text, const char *overrides) {
  Context *ctx = t->context->ctx;
  ScheduleFiles *files = &t->context->schedules;
  if (!use_schedule(t, text)) return (Variant){};
  WeftModule *copy = weft_module_clone(t->module);
  start_recording_schedules(files, ctx);
  const char *pipeline =
      intern_printf(ctx, "weft-optimize{level=%d%s%s}", WEFT_O0 - t->options.level,
                    *overrides ? " parameters=" : "", overrides);
  bool is_legal = weft_optimize(copy, pipeline, &t->options);
  weft_module_free(copy);
  Variant variant = {files->output, get_schedule_text(files->output)};
  files->output = nullptr;
  if (!is_legal) variant_free(&variant);
  return variant;
}

static double get_total_cost(const Variant *variant) {
  double cost = 0;
  FOR_OPS (nest, op_get_body(variant->schedule->root)) cost += (double)op_get_int(nest, "cost");
  return cost;
}

// The costly nests come up most often.
static Op *choose_nest(Tuner *t, Module *schedule) {
  double point =
      get_total_cost(&t->best) * (double)random_draw_below(&t->random, 1 << 20) / (1 << 20);
  Op *nest = op_get_body(schedule->root)->first->next;
  while (nest->next && (point -= (double)op_get_int(nest, "cost")) > 0) nest = nest->next;
  return nest;
}

// Either edits a nest, or leaves it open and lets the strategies fill it with other parameters.
static Variant create_mutant(Tuner *t) {
  Module *schedule = module_clone(t->best.schedule);
  Op *nest = choose_nest(t, schedule);
  SCOPED_TEXT overrides = {};
  if (random_draw_below(&t->random, 5) < 2 || !mutate_nest(nest, &t->target, &t->random)) {
    while (get_first_node(nest, 0)) op_erase(op_get_body(nest)->last);
    mutate_parameters(&overrides, &t->random);
  }
  const char *text = get_schedule_text(schedule);
  module_free(schedule);
  return complete_variant(t, text, text_get_string(&overrides));
}

static bool has_time_left(const Tuner *t) {
  const WeftCancellation *cancellation = t->settings.cancellation;
  return !(cancellation && __atomic_load_n(&cancellation->is_cancelled, __ATOMIC_RELAXED)) &&
         read_clock_seconds() - t->start < t->settings.seconds * (1 - CONFIRMATION_FRACTION);
}

// Has no schedule if there seems to be no new one.
static Variant choose_mutant(Tuner *t) {
  Variant chosen = {};
  for (int count = 0, failures = 0;
       count < MUTANTS_PER_ROUND && failures < MAX_FAILED_MUTATIONS && has_time_left(t);) {
    Variant mutant = create_mutant(t);
    bool is_new = mutant.schedule && !map_get(&t->seen, mutant.text) &&
                  get_total_cost(&mutant) <= MAX_COST_RATIO * get_total_cost(&t->best);
    *(is_new ? &count : &failures) += 1;
    bool is_preferred =
        is_new && (!chosen.schedule || get_total_cost(&mutant) < get_total_cost(&chosen));
    variant_free(is_preferred ? &chosen : &mutant);
    if (is_preferred) chosen = mutant;
  }
  if (chosen.schedule) map_add(&t->seen, chosen.text);
  return chosen;
}

// Under fast-math, schedules may round differently.
static bool compile_and_check(Tuner *t, Variant *variant, WeftCallError *error) {
  uint64_t hash;
  return use_schedule(t, variant->text) &&
         (variant->executable = weft_compile(t->module, &t->options)) &&
         hash_outcome(&t->workload, weft_function_at(variant->executable, 0), &hash, error) &&
         (hash == t->expected_hash || t->options.fast_math);
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Interleaves the runs, so that noise affects both variants. Returns the speedup of `candidate`:
// the lower of the ratio of the best times and the median ratio of the pairs.
static double compare_variants(Tuner *t, const Variant *incumbent, const Variant *candidate,
                               double seconds, double best_seconds[2]) {
  double ratios[MAX_PAIRS], start = read_clock_seconds();
  int count = 0;
  best_seconds[0] = best_seconds[1] = INFINITY;
  while (count < MIN_PAIRS || (count < MAX_PAIRS && read_clock_seconds() - start < seconds)) {
    double old = time_call(&t->workload, weft_function_at(incumbent->executable, 0)),
           new = time_call(&t->workload, weft_function_at(candidate->executable, 0));
    if (isinf(old) || isinf(new)) return 0;
    best_seconds[0] = fmin(best_seconds[0], old);
    best_seconds[1] = fmin(best_seconds[1], new);
    ratios[count++] = old / new;
    if (best_seconds[1] > best_seconds[0] * (count > 1 ? EARLY_LOSS : MAX_COST_RATIO)) break;
  }
  qsort(ratios, count, sizeof *ratios, compare_doubles);
  return fmin(best_seconds[0] / best_seconds[1], ratios[(count - 1) / 2]);
}

static void report_progress(Tuner *t) {
  t->progress.elapsed_seconds = read_clock_seconds() - t->start;
  t->progress.schedule = t->best.text;
  if (t->settings.report) t->settings.report(t->settings.data, &t->progress);
}

static void replace_best(Tuner *t, Variant variant) {
  if (t->best.schedule != t->initial.schedule) variant_free(&t->best);
  t->best = variant;
}

// Returns false if there is nothing left to try.
static bool run_round(Tuner *t) {
  Variant mutant = choose_mutant(t);
  if (!mutant.schedule) return false;
  double seconds[2], limit = t->settings.seconds * COMPARISON_FRACTION, gain = 0;
  if (compile_and_check(t, &mutant, nullptr))
    gain = compare_variants(t, &t->best, &mutant, limit, seconds);
  // Among many candidates some win by chance, and then do not win again.
  if (gain >= MIN_GAIN) gain = compare_variants(t, &t->best, &mutant, limit, seconds);
  if (gain >= MIN_GAIN) {
    t->progress.best_seconds /= gain;
    replace_best(t, mutant);
  } else {
    variant_free(&mutant);
  }
  t->progress.candidate_count++;
  report_progress(t);
  return true;
}

// After a cancellation, the comparisons that the best has won must do.
static void confirm_best(Tuner *t) {
  double seconds[2];
  if (t->best.schedule == t->initial.schedule) return;
  double gain = compare_variants(t, &t->initial, &t->best,
                                 t->settings.seconds * CONFIRMATION_FRACTION, seconds);
  if (!gain) return;
  if (gain < MIN_GAIN) replace_best(t, t->initial);
  t->progress.default_seconds = seconds[0];
  t->progress.best_seconds = seconds[gain >= MIN_GAIN];
}

static bool report_call_error(const Tuner *t, const WeftCallError *error) {
  Context *ctx = t->context->ctx;
  WeftLocation at = error->location;
  return report_error_at(ctx,
                         (Location){at.file ? intern(ctx, at.file) : nullptr, at.line, at.column},
                         "%s", error->message);
}

// Runs the unoptimized loops, with checks, and then the default schedule.
static bool prepare_tuner(Tuner *t, int argument_count, const WeftData *arguments) {
  Context *ctx = t->context->ctx;
  WeftCallError error = {};
  CompileOptions plain;
  if (!unwrap_options(ctx, &t->options, &plain) || !find_target(ctx, plain.target, &t->target))
    return false;
  if (plain.level < 2)
    return report_error_at(ctx, (Location){}, "tuning needs level 2 or 3, not %d", plain.level);
  const char *given =
      t->context->schedules.input ? get_schedule_text(t->context->schedules.input) : nullptr;
  WeftExecutable *reference =
      create_executable(UNWRAP(t->module), &(CompileOptions){.optimizes_machine_code = true,
                                                             .no_cache = plain.no_cache,
                                                             .target = plain.target,
                                                             .callees = plain.callees});
  if (!reference) return false;
  const WeftFunction *function = weft_function_at(reference, 0);
  bool is_accepted = check_call_arguments(function, argument_count, arguments, &error);
  if (is_accepted)
    t->workload = workload_new(function, argument_count, arguments, t->settings.cancellation);
  bool has_run = is_accepted && hash_outcome(&t->workload, function, &t->expected_hash, &error);
  if (!has_run) report_call_error(t, &error);
  weft_executable_free(reference);
  t->options.no_cache = true;
  if (has_run) t->best = t->initial = complete_variant(t, given, "");
  if (!t->initial.schedule) return false;
  bool is_same = compile_and_check(t, &t->initial, &error);
  t->best = t->initial;
  if (!is_same && !t->initial.executable) return false;
  if (!is_same)
    return *error.message
               ? report_call_error(t, &error)
               : report_error_at(ctx, (Location){},
                                 "cannot tune a function whose results differ between runs");
  map_add(&t->seen, t->best.text);
  t->progress.default_seconds = t->progress.best_seconds =
      time_call(&t->workload, weft_function_at(t->best.executable, 0));
  return true;
}

char *weft_tune(WeftModule *module, const char *name, const WeftOptions *options,
                const WeftTuneOptions *tune_options, int num_arguments, const WeftData *arguments) {
  WeftModule *extracted = weft_extract_function(module, name);
  if (!extracted) return nullptr;
  Context *ctx = UNWRAP(module)->ctx;
  Tuner t = {ctx->owner,
             extracted,
             options ? *options : (WeftOptions){},
             *tune_options,
             .random = random_seed_stream(tune_options->seed, 0),
             .start = read_clock_seconds()};
  Module *given = t.context->schedules.input ? module_clone(t.context->schedules.input) : nullptr;
  bool emits_remarks = ctx->emits_remarks;
  ctx->emits_remarks = false;
  char *result = nullptr;
  if (prepare_tuner(&t, num_arguments, arguments)) {
    int diagnostic_count = ctx->diagnostics.count;
    report_progress(&t);
    while (get_total_cost(&t.best) > 0 && run_round(&t))
      context_truncate_diagnostics(ctx, diagnostic_count);
    context_truncate_diagnostics(ctx, diagnostic_count);
    confirm_best(&t);
    report_progress(&t);
    result = strdup(t.best.text);
  }
  ctx->emits_remarks = emits_remarks;
  use_schedule(&t, nullptr);
  t.context->schedules.input = given;
  replace_best(&t, (Variant){});
  variant_free(&t.initial);
  workload_free(&t.workload);
  map_free(&t.seen);
  weft_module_free(extracted);
  return result;
}
