// Shrinks a program by trying edits on a copy, and keeping those after which it still fails.
#include "frontend/compare/pipeline.h"
#include "ir/core/verify.h"
#include "ir/dialects/dialects.h"

typedef struct {
  const Pipeline *pipeline;
  const CompareOptions *options;
  DifferenceKind kind;
  Module *smallest;
} Reducer;

// Returns whether it changed anything. Each leaves fewer ops, or fewer that are no constants.
typedef bool Edit(Op *op);

static bool erase_unused(Op *op) {
  if (op_has(op, TRAIT_TERMINATOR) || !op_is_unused(op)) return false;
  op_erase(op);
  return true;
}

static bool replace_by_operands(Op *op) {
  SCOPED ValueVec replacements = {};
  FOR_EACH (result, op->results) {
    Value *match = nullptr;
    FOR_EACH (operand, op->operands)
      if (operand->type == result->type && (!match || value_get_constant(match))) match = operand;
    if (!match) return false;
    vec_push(&replacements, match);
  }
  if (replacements.count) op_replace(op, replacements.span);
  return replacements.count;
}

static bool replace_by_constants(Op *op) {
  if (op_has(op, TRAIT_CONSTANT) || !op->results.count) return false;
  FOR_EACH (result, op->results)
    if (result->type->kind == TYPE_MEMREF ||
        !type_is_scalar(type_get_element_or_self(result->type)) ||
        type_count_elements(result->type) == DYNAMIC)
      return false;
  Builder b = builder_before(op);
  FOR_EACH (result, op->results) {
    Type *element = type_get_element_or_self(result->type);
    Scalar one = type_is_float(element) ? scalar_from_double(element, 1) : scalar_wrap(element, 1);
    if (result->first_use)
      value_replace_uses(result, build_constant(&b, attr_get_splat(result->type, one)));
  }
  op_erase(op);
  return true;
}

// Leaves one iteration of a loop, or the first branch of a conditional.
static bool unwrap_region(Op *op) {
  bool is_loop = op_is(op, &affine_for) || op_is(op, &scf_for);
  if (!is_loop && !op_is(op, &affine_if) && !op_is(op, &scf_if)) return false;
  Builder b = builder_before(op);
  SCOPED ValueVec arguments = {};
  if (is_loop) {
    vec_push(&arguments, op_is(op, &scf_for) ? op_get_operand(op, 0) : build_index(&b, 0));
    vec_append(&arguments, loop_get_inits(op));
  }
  Op *yield = op_get_body(op)->last;
  block_inline(op_get_body(op), op, arguments.span);
  op_replace(op, yield->operands);
  return true;
}

static bool still_fails(Reducer *r, Module *candidate) {
  Context *ctx = candidate->ctx;
  int first_diagnostic = ctx->diagnostics.count;
  Module *after =
      op_verify(candidate->root) ? pipeline_apply(r->pipeline, candidate, nullptr) : nullptr;
  context_truncate_diagnostics(ctx, first_diagnostic);
  if (!after) return false;
  SCOPED_COMPARISON comparison = compare_modules(candidate, after, r->options);
  module_free(after);
  return comparison.verdict == VERDICT_DIFFERENT && comparison.difference.kind == r->kind;
}

// Edits the ops of these positions in a pre-order walk, last first, so that users go before what
// they use.
static bool try_edit(Reducer *r, Edit *edit, int first, int end) {
  Module *candidate = module_clone(r->smallest);
  SCOPED OpVec ops = {};
  collect_preorder(candidate->root, nullptr, &ops);
  bool changed = false;
  for (int i = MIN(end, ops.count) - 1; i >= MAX(first, 1); i--)
    if (!ops.items[i]->erased) changed |= edit(ops.items[i]);
  bool is_kept = changed && still_fails(r, candidate);
  module_free(is_kept ? r->smallest : candidate);
  if (is_kept) r->smallest = candidate;
  return is_kept;
}

static bool try_edits(Reducer *r, Edit *edit, int chunk) {
  bool shrank = false;
  for (int end = op_count_tree(r->smallest->root); end > 1; end -= chunk)
    shrank |= try_edit(r, edit, end - chunk, end);
  return shrank;
}

Module *reduce_module(const Pipeline *pipeline, Module *module, const CompareOptions *options,
                      DifferenceKind kind) {
  Reducer r = {pipeline, options, kind, module_clone(module)};
  for (int chunk = op_count_tree(module->root) / 2; chunk > 1; chunk /= 2)
    try_edits(&r, erase_unused, chunk);
  Edit *const edits[] = {erase_unused, unwrap_region, replace_by_operands, replace_by_constants};
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (int i = 0; i < COUNT_OF(edits); i++) shrank |= try_edits(&r, edits[i], 1);
  }
  return r.smallest;
}
