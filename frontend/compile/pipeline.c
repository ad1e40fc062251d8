#include "frontend/compile/pipeline.h"
#include "frontend/compile/kernels.h"
#include "frontend/compile/key.h"
#include "frontend/compile/scalar_nests.h"
#include "ir/dialects/func/func.h"
#include "passes/lower/custom.h"
#include "passes/lower/entries.h"
#include "passes/manager/manager.h"
#include "passes/tensor/profile.h"

bool read_options(Context *ctx, const CompileOptions *options, EmitOptions *emit) {
  *emit = (EmitOptions){.optimizes = options->level > 0 || options->optimizes_machine_code,
                        .is_optimized_already = options->level > 0,
                        .fast_math = options->fast_math,
                        .debug_info = options->debug_info};
  return find_target(ctx, options->target, &emit->target);
}

static bool run_with_schedules(Module *module, const EmitOptions *emit, ScheduleFiles *schedules,
                               const char *pipeline) {
  PassManager *manager =
      pass_manager_new(module->ctx, (PassSettings){emit->target, emit->fast_math, schedules});
  manager->verify_each = false;
  bool is_done = pass_manager_add_pipeline(manager, pipeline) && pass_manager_run(manager, module);
  pass_manager_free(manager);
  return is_done;
}

bool run_passes(Module *module, const EmitOptions *emit, const char *pipeline) {
  return run_with_schedules(module, emit, nullptr, pipeline);
}

// Returns a copy without tensors; null after an error.
static Module *prepare_module(Module *source, const CompileOptions *options,
                              const EmitOptions *emit) {
  Module *module = module_clone(source);
  // Checks are established before anything is folded.
  const char *lowering = options->level < 2 || options->schedules ? "lower-tensors"
                         : options->level == 2                    ? "compile-tensor-graphs{cores=1}"
                                                                  : "compile-tensor-graphs";
  const char *pipeline = intern_printf(
      module->ctx,
      options->unchecked ? "lower-custom-ops,symbol-dce,decompose-composite-ops,%s"
                         : "lower-custom-ops,symbol-dce,decompose-composite-ops,check-sizes,"
                           "insert-checks,%s,mark-checks",
      lowering);
  if (run_passes(module, emit, pipeline)) return module;
  module_free(module);
  return nullptr;
}

static bool optimize_module(Module *module, Module *original, const CompileOptions *options,
                            const EmitOptions *emit) {
  const char *optimizer =
      intern_printf(module->ctx, "weft-optimize{level=%d versions=0}", options->level);
  const char *versioning =
      intern_printf(module->ctx, "inline,cse,weft-version{fallbacks=%d}", original != nullptr);
  if (options->level >= 2 && !run_passes(module, emit, versioning)) return false;
  if (options->level && !options->unchecked &&
      !run_passes(module, emit, "inline,canonicalize,cse,hoist-checks"))
    return false;
  if (options->level >= 2 && !run_passes(module, emit, "split-pairs")) return false;
  if (options->level && !run_with_schedules(module, emit, options->schedules, optimizer))
    return false;
  if (!original || !has_disjoint_entry(module)) return true;
  guard_disjoint_entries(module, original);
  return true;
}

// A kernel of a tensor graph: vectorized and in bounds already.
static bool is_scheduled_kernel(Module *module, const EmitOptions *emit) {
  return emit->is_kernel && op_get_attr(op_get_body(module->root)->first, "weft.scheduled");
}

static bool lower_module(Module *module, const CompileOptions *options, const EmitOptions *emit) {
  const char *pipeline =
      intern_printf(module->ctx,
                    "lower-affine,lower-vector-ops{instructions},lower-to-core{threads=%d "
                    "fma=%d unchecked=%d}",
                    options->level > 0, options->level > 0, options->unchecked);
  return run_passes(module, emit, pipeline) &&
         (!emit->is_for_loader || run_passes(module, emit, "insert-cancellation-points"));
}

bool lower_unit(Module *module, Module *original, const CompileOptions *options,
                EmitOptions *emit) {
  bool is_optimized = is_scheduled_kernel(module, emit)
                          ? run_passes(module, emit, "cse")
                          : optimize_module(module, original, options, emit);
  emit->has_scalar_nest = is_optimized && has_scalar_nest(module);
  return is_optimized && lower_module(module, options, emit);
}

bool compile_unit(Module *module, Module *original, const CompileOptions *options,
                  const EmitOptions *emit, Text *file) {
  EmitOptions tuned = *emit;
  return lower_unit(module, original, options, &tuned) &&
         emit_modules((Modules){&module, 1}, &tuned, file);
}

static bool compile_source(Module *source, const CompileOptions *options, const EmitOptions *emit,
                           Text *file) {
  SCOPED_MODULE *module = prepare_module(source, options, emit);
  if (!module) return false;
  SCOPED_MODULE *original = module_clone(module);
  const char *outlining =
      op_get_attr(module->root, PROFILE_NAME)
          ? "inline{default-pipeline=},outline-kernels{always},plan-memory,time-kernels"
          : "inline{default-pipeline=},outline-kernels,plan-memory";
  // A schedule is for the nests of whole functions.
  if (options->level >= 2 && !options->schedules && !run_passes(module, emit, outlining))
    return false;
  // Files of assembly cannot be joined, since their local labels would clash.
  if (emit->format != CODE_ASSEMBLY && has_kernels(module))
    return compile_kernels(module, original, options, emit, file);
  return compile_unit(module, original, options, emit, file);
}

// The key cannot tell when the lowering of an op from outside has changed, and a hit would make no
// remarks.
static bool may_cache(Module *module, const CompileOptions *options) {
  return !options->no_cache && !module->ctx->emits_remarks && !has_custom_lowering(module->root);
}

bool generate_code(Module *source, const CompileOptions *options, const EmitOptions *emit,
                   GeneratedCode *code) {
  bool caches = may_cache(source, options);
  CacheKey key = caches ? compute_module_key(source, options, emit) : (CacheKey){};
  if (options->code_key) *options->code_key = key;
  if (caches && cache_load(key, &code->entry)) return true;
  EmitOptions collecting = *emit;
  collecting.initializers = &code->entry.parts;
  vec_push(&code->entry.parts, (Bytes){});
  if (!compile_source(source, options, &collecting, &code->file)) return false;
  code->entry.parts.items[0] = (Bytes){code->file.bytes, code->file.size};
  if (caches) cache_store(key, code->entry.parts.span);
  return true;
}

void generated_code_free(GeneratedCode *code) {
  cache_entry_free(&code->entry);
  text_free(&code->file);
}

bool compile_ahead_of_time(Module *source, const CompileOptions *options, OutputKind kind,
                           Text *file) {
  static const CodeFormat formats[] = {CODE_SHARED_LIBRARY, CODE_OBJECT, CODE_ASSEMBLY};
  EmitOptions emit;
  if (!read_options(source->ctx, options, &emit)) return false;
  if (kind == OUTPUT_HEADER) {
    SCOPED_MODULE *module = prepare_module(source, options, &emit);
    if (module) emit_header(module, file);
    return module != nullptr;
  }
  emit.format = formats[kind];
  emit.has_c_interface = true;
  SCOPED_CODE code = {};
  if (!generate_code(source, options, &emit, &code)) return false;
  text_add_bytes(file, code.entry.parts.items[0].bytes, code.entry.parts.items[0].size);
  return true;
}
