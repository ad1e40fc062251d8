// -O1 cleans up, -O2 also optimizes loop nests for one core, and -O3 for all of them.
#include "ir/dialects/dialects.h"
#include "passes/autoschedule/autoschedule.h"
#include "passes/irregular/irregular.h"
#include "passes/lower/half_floats.h"
#include "passes/manager/manager.h"
#include "passes/schedule/file.h"
#include "passes/version/version.h"

// Returns false, with an error, for a target that cannot be.
static bool read_target(Pass *pass, Op *module, Target *target) {
  *target = pass->settings->target;
  int64_t cores = pass_has(pass, "cores") ? pass_int(pass, "cores") : target->cores;
  int64_t vector =
      pass_has(pass, "vector-bytes") ? pass_int(pass, "vector-bytes") : target->vector_bytes;
  if (pass_has(pass, "l2-bytes")) target->l2_bytes = pass_int(pass, "l2-bytes");
  if (cores < 1 || cores > 4096 || (vector != 16 && vector != 32 && vector != 64) ||
      target->l2_bytes < 4096 || target->l2_bytes > INT32_MAX)
    return report_error_at(
        pass->ctx, module->loc,
        "weft-optimize needs 1 to 4096 cores, vectors of 16, 32 or 64 bytes, and a "
        "cache of 4 KiB to 2 GiB");
  target->cores = pass_int(pass, "level") < 3 ? 1 : (int)cores;
  target->vector_bytes = (int)vector;
  target->l3_bytes = MIN(target->l3_bytes, 64 * target->l2_bytes);
  return true;
}

static bool run_optimizer(Pass *pass, Op *module) {
  Target target;
  TuningParameters parameters;
  if (!read_target(pass, module, &target) ||
      !read_tuning_parameters(pass->ctx, pass_text(pass, "parameters"), &parameters))
    return false;
  int64_t level = pass_int(pass, "level");
  if (!pass_run_nested(pass, module, "lower-tensors,inline,canonicalize,cse")) return false;
  if (level < 2) return true;
  if (pass_flag(pass, "versions") && !pass_run_nested(pass, module, "weft-version")) return false;
  if (!pass_run_nested(
          pass, module,
          "affine-raise-from-memref,fold-memref-alias-ops{keep-linear},canonicalize,cse"))
    return false;
  SCOPED OpVec functions = {};
  collect_preorder(module, &func_func, &functions);
  bool is_scheduled = true;
  FOR_EACH (function, functions) {
    promote_half_arithmetic(function, pass->settings->fast_math);
    serialize_provable_nests(pass, function);
    version_small_batches(function);
    optimize_irregular_nests(pass, function, &target);
    is_scheduled = is_scheduled && autoschedule_function(pass, function, &target, &parameters);
  }
  if (!finish_schedule_files(pass->settings->schedule_files, is_scheduled)) return false;
  if (!pass_run_nested(pass, module, "simplify-loop-bounds")) return false;
  WALK (op, module)
    if (op_get_attr(op, "weft.scheduled")) op_set_attr(op, "weft.scheduled", nullptr);
  return pass_run_nested(pass, module, "lower-affine,canonicalize,cse");
}

static const PassDef optimize_pass = {
    "weft-optimize", "Optimizes as -O1, -O2 or -O3 does.",
    OPTIONS(
        {"level", OPTION_INT, "3", "1 cleans up, 2 also optimizes loops, 3 also uses threads"},
        {"versions", OPTION_FLAG, "true", "Run weft-version first"},
        {"cores", OPTION_INT, nullptr, "Tune for this many cores, not the target's"},
        {"vector-bytes", OPTION_INT, nullptr, "Tune for vectors of this size"},
        {"l2-bytes", OPTION_INT, nullptr, "Tune for a second-level cache of this size"},
        {"parameters", OPTION_TEXT, nullptr, "Tuning parameters, as NAME:VALUE,NAME:VALUE"},
        {"verify", OPTION_FLAG, nullptr, "Check each automatic schedule against the dependences"},
        {"quota", OPTION_INT, nullptr, "How many operations isl may spend on a run of nests"}),
    .run = run_optimizer};

const PassDef *const optimizer_passes[] = {&optimize_pass, &version_pass, nullptr};
