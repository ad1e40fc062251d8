// Selects the loop nests that the optimizer improves: for `--auto`, and within a marked region that
// cannot be translated as a whole.
#include "frontend/compile/pipeline.h"
#include "frontend/launcher/source.h"
#include "ir/dialects/dialects.h"
#include <stdlib.h>

// Less work than this does not repay the entry test.
enum { MIN_ELEMENT_COUNT = 1024 };

typedef enum { UNTRANSLATABLE, UNPROFITABLE, PROFITABLE } Verdict;

typedef struct {
  CFile *file;
  const CDialect *dialect;
  const CompileOptions *options;
  Module *module;
  KernelVec *kernels;
  CFunction *function;
  const CRegionVec *regions;
} Selector;

// Of the innermost loops together; DYNAMIC if that is unknown.
static int64_t count_iterations(Op *op) {
  int64_t count = 0;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block) count = size_add(count, count_iterations(inner));
  if (!op_has(op, TRAIT_LOOP)) return count;
  return op_is(op, &affine_for) ? size_mul(affine_for_get_trip_count(op), count ? count : 1)
                                : DYNAMIC;
}

// The optimizer's own cost model decides on threads and vectors.
static bool is_improved(const Selector *selector, Module *module) {
  Context *ctx = module->ctx;
  EmitOptions emit;
  int diagnostic_count = ctx->diagnostics.count;
  bool is_optimized =
      read_options(ctx, selector->options, &emit) &&
      run_passes(module, &emit,
                 intern_printf(ctx, "weft-optimize{level=%d}", selector->options->level));
  context_truncate_diagnostics(ctx, diagnostic_count);
  if (is_optimized)
    WALK (op, module->root)
      if (op_is(op, &scf_parallel) ||
          (op->results.count && op_get_result(op)->type->kind == TYPE_VECTOR))
        return true;
  return false;
}

static bool is_eligible(const Selector *selector, const CRegion *candidate) {
  if (!selector->regions) return true;
  FOR_EACH (region, *selector->regions)
    if (region.begin <= candidate->begin && candidate->end <= region.end)
      return region.begin != candidate->begin || region.end != candidate->end;
  return false;
}

static Verdict try_statements(Selector *selector, CNodes statements) {
  CRegion region = c_make_region(selector->file, selector->function, statements);
  FOR_EACH (kernel, *selector->kernels)
    if (kernel.region.begin < region.end && region.begin < kernel.region.end)
      return kernel.region.begin <= region.begin && region.end <= kernel.region.end
                 ? UNPROFITABLE
                 : UNTRANSLATABLE;
  if (!is_eligible(selector, &region)) return UNTRANSLATABLE;
  SCOPED_MODULE *scratch = module_new_empty(selector->file->ctx);
  CKernel kernel = {region, c_name_kernel(selector->module, &region), MIN_ELEMENT_COUNT},
          trial = kernel;
  if (!c_translate_region(selector->file, &selector->dialect->options, scratch, &trial) ||
      trial.overlap_reason) {
    if (statements.count == 1)
      report_remark_at(scratch->ctx, region.loc, "not selected: %s",
                       trial.refusal ? trial.refusal : trial.overlap_reason);
    return UNTRANSLATABLE;
  }
  int64_t iteration_count = count_iterations(trial.function);
  if ((iteration_count != DYNAMIC && iteration_count < MIN_ELEMENT_COUNT) ||
      !is_improved(selector, scratch)) {
    report_remark_at(scratch->ctx, region.loc, "not selected: no gain is expected");
    return UNPROFITABLE;
  }
  c_translate_region(selector->file, &selector->dialect->options, selector->module, &kernel);
  vec_push(selector->kernels, kernel);
  return PROFITABLE;
}

static void select_nests(Selector *selector, const CNode *node);

// Adjacent loops are tried together first, so that they can be fused.
static void select_loops(Selector *selector, CNodes loops) {
  if (try_statements(selector, loops) != UNTRANSLATABLE) return;
  if (loops.count == 1) return select_nests(selector, loops.items[0]);
  for (int i = 0; i < loops.count; i++) select_loops(selector, SLICE(loops, i, 1));
}

static void select_nests(Selector *selector, const CNode *node) {
  for (int i = 0; (node->flags & C_HAS_LOOP) && i < node->children.count; i++) {
    const CNode *child = c_get_child(node, i);
    int count = 1;
    if (!child) continue;
    if (child->kind != C_LOOP) {
      select_nests(selector, child);
      continue;
    }
    while (node->kind == C_BLOCK && c_get_child(node, i + count) &&
           c_get_child(node, i + count)->kind == C_LOOP)
      count++;
    select_loops(selector, SLICE(node->children, i, count));
    i += count - 1;
  }
}

// A directive such as `collapse` constrains the loops within its own as well.
static bool has_openmp_directive(const CFile *file, const CNode *body) {
  FOR_EACH (pragma, file->pragmas)
    if (pragma.kind == C_PRAGMA_OPENMP && body->begin < pragma.offset && pragma.offset < body->end)
      return true;
  return false;
}

static int compare_kernels(const void *a, const void *b) {
  size_t x = ((const CKernel *)a)->region.begin, y = ((const CKernel *)b)->region.begin;
  return (x > y) - (x < y);
}

void translate_profitable_nests(CFile *file, const CDialect *dialect, const CompileOptions *options,
                                const CRegionVec *regions, Module *module, KernelVec *kernels) {
  FOR_EACH (function, file->functions)
    if (function->body && !dialect->unsupported &&
        !(dialect->options.has_openmp && has_openmp_directive(file, function->body)))
      select_nests(&(Selector){file, dialect, options, module, kernels, function, regions},
                   function->body);
  if (kernels->count) qsort(kernels->items, kernels->count, sizeof(CKernel), compare_kernels);
}
