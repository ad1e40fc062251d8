#include "frontend/compare/custom_ops.h"
#include "frontend/compare/inputs.h"
#include "frontend/compare/outcome.h"
#include "ir/dialects/dialects.h"
#include "ir/syntax/printer.h"

enum {
  INTERPRETED_STEPS = 10 * 1000 * 1000, // a longer run is compiled
  AFTER_STEP_FACTOR = 8,                // times as many for the second program
  COMPILED_INPUTS = 3,                  // for one function, unless more are asked for
  SHUFFLES = 4,
};

// The two versions of one function.
typedef struct {
  Subject before, after;
  const CompareOptions *options;
  Comparison *comparison;
  bool has_parallel_loops;
  bool is_large;      // every input is known to need compiled code
  bool has_timed_out; // a run timed out, so others would too
  const char *reason_to_skip;
} Pair;

typedef struct {
  Pair *pair;
  Arena arena;
  Input input;
  Outcome expected;
  Data outputs; // the expected results that the second version takes as arguments
  bool was_compiled;
} Trial;

static bool has_output_arguments(const Pair *pair) {
  return func_get_type(pair->after.function)->inputs.count >
         func_get_type(pair->before.function)->inputs.count;
}

static void find_outputs(Trial *t) {
  Data results = t->expected.results;
  t->outputs.items = ARENA_NEW(&t->arena, Datum, results.count + 1);
  FOR_EACH (result, results)
    if (has_output_arguments(t->pair) && type_is_memref_or_tensor(result.type))
      t->outputs.items[t->outputs.count++] = result;
}

// Puts what was written to output arguments back among the results.
static void gather_results(Trial *t, Outcome *outcome) {
  Data results = {ARENA_NEW(&t->arena, Datum, t->expected.results.count + 1),
                  t->expected.results.count};
  Datum *output = outcome->arguments.items + t->input.values.count,
        *returned = outcome->results.items;
  FOR_EACH (result, t->expected.results)
    results.items[result_index] =
        t->outputs.count && type_is_memref_or_tensor(result.type) ? *output++ : *returned++;
  outcome->results = results;
}

static Outcome run_program(Trial *t, Subject *subject, bool is_compiled, uint64_t shuffle) {
  const CompareOptions *options = t->pair->options;
  bool is_after = subject == &t->pair->after;
  Data extra = is_after ? t->outputs : (Data){}, arguments;
  Type *type = func_get_type(subject->function),
       *original = func_get_type(t->pair->before.function);
  if (type->results.count + extra.count != original->results.count ||
      !copy_input_to_arguments(subject->function, &t->input, extra, &t->arena, &arguments))
    return (Outcome){RUN_UNSUPPORTED,
                     intern_printf(type->ctx, "its type changes to %s\n", type_to_text(type))};
  InterpretOptions limits = {.shuffle = shuffle, .check_leaks = is_after && options->check_leaks};
  if (options->engine == ENGINE_BY_SIZE)
    limits.max_steps = (int64_t)INTERPRETED_STEPS * (is_after ? AFTER_STEP_FACTOR : 1);
  Outcome outcome = is_compiled || subject->foreign
                        ? run_compiled(subject, arguments, &t->arena)
                        : run_interpreted(subject->function, arguments, limits, &t->arena);
  if (is_after && outcome.status == RUN_FINISHED) gather_results(t, &outcome);
  return outcome;
}

static Outcome run_by_size(Trial *t, Subject *subject) {
  Outcome outcome = run_program(t, subject, t->was_compiled, 0);
  if (outcome.status != RUN_LIMIT_EXCEEDED || subject->foreign || t->was_compiled ||
      t->pair->options->engine != ENGINE_BY_SIZE)
    return outcome;
  t->was_compiled = true;
  return run_program(t, subject, true, 0);
}

static bool has_difference(Trial *t, const Outcome *outcome, Difference *difference) {
  Comparison *comparison = t->pair->comparison;
  if (outcome->status == RUN_FINISHED)
    return find_difference(t->pair->before.function, &t->expected, outcome,
                           t->pair->options->tolerance, &comparison->arena, difference);
  *difference = (Difference){DIFFERS_BY_FAULT, .subject = "the call", .after = outcome->message};
  return true;
}

// A program whose own result depends on the order of its parallel loops has no race to introduce.
static bool has_new_race(Trial *t, Difference *difference) {
  if (t->was_compiled || !t->pair->has_parallel_loops) return false;
  uint64_t seed = t->pair->options->seed * SHUFFLES + 1;
  Outcome shuffled = run_program(t, &t->pair->after, false, seed);
  if (!has_difference(t, &shuffled, difference)) return false;
  for (int i = 0; i < SHUFFLES; i++) {
    Difference own;
    shuffled = run_program(t, &t->pair->before, false, seed + i);
    if (has_difference(t, &shuffled, &own)) return false;
  }
  difference->is_race = true;
  return true;
}

static Verdict skip_input(Trial *t, const char *reason) {
  if (!t->pair->reason_to_skip) t->pair->reason_to_skip = reason;
  return VERDICT_ERROR;
}

static Verdict run_trial(Trial *t, int number) {
  Pair *pair = t->pair;
  Context *ctx = op_get_context(pair->before.function);
  int first_diagnostic = ctx->diagnostics.count;
  if (!make_input(pair->before.function, pair->options, number, &t->arena, &t->input))
    return skip_input(t, take_diagnostics(ctx, first_diagnostic));
  if (!permits_overlap(pair->after.function)) t->input.overlap = pair->options->overlap;
  t->expected = run_by_size(t, &pair->before);
  pair->is_large |= t->was_compiled && !number;
  pair->has_timed_out = t->expected.status == RUN_LIMIT_EXCEEDED;
  if (t->expected.status != RUN_FINISHED) return skip_input(t, t->expected.message);
  find_outputs(t);
  Outcome actual = run_by_size(t, &pair->after);
  if (actual.status == RUN_UNSUPPORTED) return skip_input(t, actual.message);
  Difference found = {};
  if (!has_difference(t, &actual, &found) && !has_new_race(t, &found)) return VERDICT_SAME;
  found.function = symbol_get_name(pair->before.function);
  found.input = number;
  found.overlap = t->input.overlap;
  found.was_compiled = t->was_compiled;
  copy_input_to_arguments(pair->before.function, &t->input, (Data){}, &pair->comparison->arena,
                          &found.arguments);
  pair->comparison->difference = found;
  pair->comparison->tolerance = pair->options->tolerance;
  return VERDICT_DIFFERENT;
}

static int count_inputs(Op *function, const CompareOptions *options) {
  bool has_random = options->given.count < func_get_type(function)->inputs.count;
  FOR_EACH (text, options->given) has_random |= argument_is_random(text);
  return !has_random ? 1 : options->num_inputs ? options->num_inputs : DEFAULT_INPUT_COUNT;
}

static void compare_pair(Pair *pair) {
  const CompareOptions *options = pair->options;
  Comparison *c = pair->comparison;
  int count = count_inputs(pair->before.function, options), compared = 0, compiled = 0;
  for (int i = 0; i < count && c->verdict != VERDICT_DIFFERENT && !pair->has_timed_out; i++) {
    Trial trial = {pair, .was_compiled = pair->is_large || options->engine == ENGINE_JIT};
    Verdict verdict = run_trial(&trial, options->first_input + i);
    arena_free(&trial.arena);
    if (verdict != VERDICT_ERROR) c->verdict = verdict;
    compared += verdict != VERDICT_ERROR;
    c->num_skipped += verdict == VERDICT_ERROR;
    c->num_compiled += verdict != VERDICT_ERROR && trial.was_compiled;
    compiled += trial.was_compiled && options->engine == ENGINE_BY_SIZE;
    if (compiled == COMPILED_INPUTS && !options->num_inputs) break;
  }
  c->num_compared += compared;
  c->num_functions += compared > 0;
  if (!compared)
    vec_push(&c->omissions,
             (Omission){symbol_get_name(pair->before.function), pair->reason_to_skip});
  weft_executable_free(pair->before.executable);
  weft_executable_free(pair->after.executable);
}

// Follows the names of the modules around it.
static Op *find_counterpart(Op *op, Module *other, Map *cache) {
  if (!op_get_parent(op)) return other->root;
  Op *table = find_counterpart(op_get_parent(op), other, cache);
  if (!table || !op_has(table, TRAIT_SYMBOL_TABLE)) return nullptr;
  if (symbol_get_name(op))
    return op_get_body(table)->first
               ? symbol_resolve(table, attr_get_symbol(other->ctx, symbol_get_name(op)), cache)
               : nullptr;
  int earlier = 0;
  for (Op *sibling = op->prev; sibling; sibling = sibling->prev)
    earlier += sibling->def == op->def && !symbol_get_name(sibling);
  FOR_OPS (candidate, op_get_body(table))
    if (candidate->def == op->def && !symbol_get_name(candidate) && !earlier--) return candidate;
  return nullptr;
}

// The minimum width of the floats that the function, or one that it refers to, computes with
// fastmath flags; 0 if none.
static int get_min_fastmath_width(Op *function, bool is_all_fastmath, Map *symbols) {
  SCOPED_MAP reached = {};
  map_add(&reached, function);
  int width = 0;
  for (int i = 0; i < reached.count; i++)
    WALK (op, (Op *)reached.items[i].key) {
      FOR_EACH (attr, op->attrs) {
        Op *callee =
            attr.value->kind == ATTR_SYMBOL ? symbol_resolve(op, attr.value, symbols) : nullptr;
        if (callee) map_add(&reached, callee);
      }
      Attr *flags = op_get_attr(op, "fastmath");
      if (!op->operands.count || !(is_all_fastmath || (flags && flags->scalar))) continue;
      Type *type = type_get_element_or_self(op_get_operand(op, 0)->type);
      if (type_is_float(type)) width = width ? MIN(width, type->width) : type->width;
    }
  return width;
}

static CompareOptions get_function_options(Op *function, const CompareOptions *given,
                                           Map *symbols) {
  CompareOptions options = *given;
  int width = get_min_fastmath_width(function, given->fast_math, symbols);
  options.fast_math = width > 0;
  if (width && tolerance_is_exact(given->tolerance))
    options.tolerance.of_largest = width == 64 ? 1e-9 : width == 32 ? 1e-4 : 5e-2;
  return options;
}

static bool has_parallel_loops(Module *module) {
  WALK (op, module->root)
    if (op_is(op, &scf_parallel) || op_is(op, &scf_forall) || op_is(op, &affine_parallel))
      return true;
  return false;
}

static void list_functions(Module *module, const CompareOptions *options, Comparison *c,
                           OpVec *functions) {
  int first_diagnostic = module->ctx->diagnostics.count;
  if (!options->entry && !options->given.count)
    WALK (op, module->root)
      if (op_is(op, &func_func) && op_get_body(op) && symbol_is_public(op)) vec_push(functions, op);
  if (functions->count) return;
  Op *entry = find_entry(module, options->entry);
  if (entry)
    vec_push(functions, entry);
  else
    vec_push(&c->omissions, (Omission){nullptr, take_diagnostics(module->ctx, first_diagnostic)});
}

static void report_missing(Comparison *c, Op *function) {
  const char *name = symbol_get_name(function), *reason = "the second program does not define it\n";
  if (!symbol_is_public(function)) {
    vec_push(&c->omissions, (Omission){name, reason});
    return;
  }
  c->verdict = VERDICT_DIFFERENT;
  c->difference = (Difference){DIFFERS_BY_FAULT, name, "the call", .after = reason};
}

static Comparison compare_lowered(Module *before, Module *after, const ForeignCode *foreign,
                                  const CompareOptions *given) {
  Comparison c = {.verdict = VERDICT_ERROR, .tolerance = given->tolerance};
  SCOPED OpVec functions = {};
  SCOPED_MAP symbols = {};
  list_functions(before, given, &c, &functions);
  bool is_parallel = !foreign && has_parallel_loops(after);
  FOR_EACH (function, functions) {
    Op *other = find_counterpart(function, after, &symbols);
    CompareOptions options = get_function_options(function, given, &symbols);
    if (options.tolerance.of_largest > c.tolerance.of_largest) c.tolerance = options.tolerance;
    if (op_is(other, &func_func) && op_get_body(other))
      compare_pair(
          &(Pair){{function, &options}, {other, &options, foreign}, &options, &c, is_parallel});
    else
      report_missing(&c, function);
    if (c.verdict == VERDICT_DIFFERENT) break;
  }
  return c;
}

static Comparison compare_with_foreign(Module *before, Module *after,
                                       const CompareOptions *options) {
  int first_diagnostic = after->ctx->diagnostics.count;
  SCOPED_FOREIGN_CODE code = {};
  if (foreign_code_build(&code, options->tool, before, after))
    return compare_lowered(before, code.interface, &code, options);
  Comparison c = {.verdict = VERDICT_ERROR, .tolerance = options->tolerance};
  vec_push(&c.omissions, (Omission){nullptr, take_diagnostics(after->ctx, first_diagnostic)});
  return c;
}

Comparison compare_modules(Module *before, Module *after, const CompareOptions *options) {
  bool is_foreign = options->tool && needs_toolchain(after);
  Module *first = lower_custom_ops(before),
         *second = is_foreign ? nullptr : lower_custom_ops(after);
  Comparison comparison = is_foreign ? compare_with_foreign(first ? first : before, after, options)
                                     : compare_lowered(first ? first : before,
                                                       second ? second : after, nullptr, options);
  if (first) module_free(first);
  if (second) module_free(second);
  return comparison;
}

void comparison_free(Comparison *comparison) {
  arena_free(&comparison->arena);
  vec_free(&comparison->omissions);
}

CompareOptions get_repeat_options(const CompareOptions *options, const Comparison *comparison) {
  CompareOptions repeat_options = *options;
  repeat_options.entry = comparison->difference.function;
  repeat_options.first_input = comparison->difference.input;
  repeat_options.num_inputs = 1;
  return repeat_options;
}
