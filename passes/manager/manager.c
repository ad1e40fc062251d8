// The pass registry, and running a pipeline.
#include "ir/core/verify.h"
#include "ir/dialects/func/func.h"
#include "passes/manager/loop_selection.h"
#include "passes/manager/pipeline.h"
#include <stdlib.h>
#include <string.h>
#include <time.h>

double read_clock_seconds() {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

PassManager *pass_manager_new(Context *ctx, PassSettings settings) {
  static const PassDef *const *const tables[] = {optimizer_passes, scalar_passes, loop_passes,
                                                 vector_passes,    buffer_passes, lowering_passes};
  PassManager *manager = must_calloc(1, sizeof *manager);
  *manager = (PassManager){ctx, settings, .verify_each = true};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const PassDef *const *def = tables[i]; *def; def++) pass_manager_register(manager, *def);
  return manager;
}

void pass_manager_free(PassManager *manager) {
  if (!manager) return;
  FOR_EACH (entry, manager->totals) {
    map_free(&((PassTotals *)entry.value)->statistics);
    free(entry.value);
  }
  map_free(&manager->totals);
  vec_free(&manager->registry);
  vec_free(&manager->steps);
  text_free(&manager->report);
  free(manager);
}

const PassDef *pass_manager_find(PassManager *manager, const char *name) {
  FOR_EACH (def, manager->registry)
    if (!strcmp(def->name, name)) return def;
  return nullptr;
}

bool pass_manager_register(PassManager *manager, const PassDef *def) {
  if (pass_manager_find(manager, def->name))
    return report_error_at(manager->ctx, (Location){}, "there is already a pass '%s'", def->name);
  vec_push(&manager->registry, def);
  return true;
}

bool pass_manager_add(PassManager *manager, const char *name, const char *options) {
  PassStep step;
  if (!step_parse(manager, name, options, &step)) return false;
  vec_push(&manager->steps, step);
  return true;
}

bool pass_manager_add_pipeline(PassManager *manager, const char *pipeline) {
  return pipeline_parse(manager, pipeline, &manager->steps);
}

bool pass_manager_add_level(PassManager *manager, int level) {
  return !level ||
         pass_manager_add(manager, "weft-optimize", intern_printf(manager->ctx, "level=%d", level));
}

static PassTotals *get_totals(PassManager *manager, const PassDef *def) {
  if (!map_get(&manager->totals, def))
    map_set(&manager->totals, def, must_calloc(1, sizeof(PassTotals)));
  return map_get(&manager->totals, def);
}

void pass_count(Pass *pass, const char *statistic) {
  Map *statistics = &get_totals(pass->manager, pass->def)->statistics;
  const char *key = intern(pass->ctx, statistic);
  map_set(statistics, key, INT_TO_POINTER(POINTER_TO_INT(map_get(statistics, key)) + 1));
}

// The other functions that entry versioning makes would repeat or contradict the remarks on the
// optimistic version, at the same locations.
static bool is_in_auxiliary_version(Op *op) {
  for (; op; op = op_get_parent(op)) {
    Attr *role = op_get_attr(op, "weft.version");
    if (role) return role != attr_get_string(op_get_context(op), "optimistic");
  }
  return false;
}

bool pass_emits_remarks(const Pass *pass, Op *op) {
  return pass->ctx->emits_remarks && !is_in_auxiliary_version(op);
}

void pass_remark(Pass *pass, Op *op, const char *format, ...) {
  if (!pass_emits_remarks(pass, op)) return;
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  report_remark_at(pass->ctx, op->loc, "%s: %s", pass->def->name, text_get_string(&message));
}

Text *pass_report(Pass *pass) { return &pass->manager->report; }

static bool is_anchor(Op *op, const char *name) {
  return strcmp(name, "any") ? !strcmp(name, op->def->name) : op_has(op, TRAIT_ISOLATED);
}

static void collect_functions(Op *root, OpVec *functions) {
  for (Op *op = root; op; op = op_is(op, &func_func) ? walk_skip(op, root) : walk_next(op, root))
    if (op_is(op, &func_func) && op_get_body(op)) vec_push(functions, op);
}

static void collect_targets(const PassDef *def, Op *op, Names anchors, OpVec *targets) {
  if (!anchors.count && def->per_function) collect_functions(op, targets);
  if (!anchors.count && !def->per_function) vec_push(targets, op);
  if (!anchors.count) return;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block)
        if (is_anchor(inner, anchors.items[0]))
          collect_targets(def, inner, DROP(anchors, 1), targets);
}

static bool run_on_targets(PassManager *manager, const PassStep *step, Op *root) {
  SCOPED OpVec targets = {};
  collect_targets(step->def, root, step->anchors, &targets);
  Pass pass = {step->def, manager->ctx, &manager->settings, step->values, manager};
  int num_errors = manager->ctx->num_errors;
  bool succeeded = pass_check_loop_selection(&pass, root);
  FOR_EACH (op, targets) succeeded = succeeded && (op->erased || step->def->run(&pass, op));
  map_free(&pass.symbols);
  map_free(&pass.aliases);
  if (!succeeded && manager->ctx->num_errors == num_errors)
    report_error_at(manager->ctx, root->loc, "pass '%s' failed", step->def->name);
  return manager->ctx->num_errors == num_errors;
}

static bool run_step(PassManager *manager, const PassStep *step, Op *root, bool verify) {
  PassObserver *observer = manager->observer;
  PassTotals *totals = get_totals(manager, step->def);
  if (observer && observer->before) observer->before(observer, step, root);
  uint64_t version = root->module->version;
  double start = read_clock_seconds() - manager->seconds;
  bool succeeded = run_on_targets(manager, step, root);
  double own_seconds = read_clock_seconds() - manager->seconds - start;
  totals->seconds += own_seconds;
  manager->seconds += own_seconds;
  if (!succeeded) return false;
  bool changed = root->module->version != version;
  if (verify && changed && !op_verify(root)) {
    note_at(manager->ctx, (Location){}, "this is after the pass '%s'", step->text);
    return false;
  }
  if (observer && observer->after) observer->after(observer, step, root, changed);
  return true;
}

static bool pass_manager_run_step(PassManager *manager, Module *module, int step) {
  return run_step(manager, &manager->steps.items[step], module->root, manager->verify_each);
}

bool pass_manager_run(PassManager *manager, Module *module) {
  for (int i = 0; i < manager->steps.count; i++)
    if (!pass_manager_run_step(manager, module, i)) return false;
  return true;
}

bool pass_run_nested(Pass *pass, Op *op, const char *pipeline) {
  SCOPED PassStepVec steps = {};
  if (!pipeline_parse(pass->manager, pipeline, &steps)) return false;
  FOR_EACH (step, steps)
    if (!run_step(pass->manager, &step, op, false)) return false;
  return true;
}
