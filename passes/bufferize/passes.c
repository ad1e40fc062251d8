// --one-shot-bufferize, --lower-tensors, and the table of the passes on buffers.
//
//   %u = tensor.insert %x into %t[%i]          %u = memref.alloc()
//   %old = tensor.extract %t[%i]          =>   memref.copy %t, %u
//                                              memref.store %x, %u[%i]
//                                              %old = memref.load %t[%i]
//
// An op may write its operand's buffer unless a later read needs the old contents, or the buffer is
// read-only. Otherwise the operand is bufferized out of place.
#include "passes/bufferize/passes.h"
#include "ir/core/dominance.h"
#include "passes/bufferize/ownership.h"
#include "passes/bufferize/placement.h"
#include "passes/bufferize/plan.h"
#include "passes/bufferize/steps.h"
#include "passes/rewrite/cfg.h"
#include "passes/rewrite/greedy.h"
#include "passes/tensor/composite.h"
#include "passes/tensor/double_buffer.h"
#include "passes/tensor/graph/pass.h"
#include "passes/tensor/linalg.h"
#include "passes/tensor/outline.h"
#include "passes/tensor/profile.h"
#include <string.h>

#define SCOPED_PLAN [[gnu::cleanup(plan_free)]] Plan

static bool read_layout(Pass *pass, const char *option, LayoutChoice *layout) {
  static const char *const names[] = {"infer-layout-map", "identity-layout-map",
                                      "fully-dynamic-layout-map"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    *layout = (LayoutChoice)i;
    if (!strcmp(pass_text(pass, option), names[i])) return true;
  }
  return report_error_at(pass->ctx, (Location){}, "option '%s' must be %s, %s or %s", option,
                         names[0], names[1], names[2]);
}

static bool check_ops_are_known(Plan *plan, Op *root) {
  WALK (op, root)
    if (op_has_tensors(op) && !is_bufferizable(plan, op) && strncmp(op->def->name, "func.", 5) != 0)
      return op_report_error(op, "cannot be rewritten to work on buffers");
  return true;
}

static bool has_tensor_type(Types types) {
  FOR_EACH (type, types)
    if (type->kind == TYPE_TENSOR) return true;
  return false;
}

static bool uses_tensors(Op *op) {
  if (op->def == &func_func)
    return has_tensor_type(func_get_type(op)->inputs) ||
           has_tensor_type(func_get_type(op)->results);
  return op_has_tensors(op);
}

static bool has_unreachable_block(Op *root) {
  SCOPED_DOMINANCE dominance = {};
  WALK (op, root)
    if (op != root && !op->prev && op->block->prev && !block_is_reachable(&dominance, op->block))
      return true;
  return false;
}

// Leaves only the ops that a plan can rewrite, in blocks that it will come to.
static void prepare_for_bufferization(Op *root) {
  if (has_unreachable_block(root)) simplify_branches(root);
  decompose_into_destinations(root);
}

static bool one_shot_bufferize(Pass *pass, Op *root) {
  bool returns_allocs = pass_flag(pass, "allow-return-allocs-from-loops");
  SCOPED_PLAN plan = {pass,
                      {.function_boundaries = pass_flag(pass, "bufferize-function-boundaries") &&
                                              root->def != &func_func,
                       .copy_before_write = pass_flag(pass, "copy-before-write"),
                       .annotate_conflicts = pass_flag(pass, "print-conflicts"),
                       .loops_copy_back = !returns_allocs,
                       .loops_return_allocs = returns_allocs,
                       .alignment = pass_int(pass, "buffer-alignment")}};
  if (!read_layout(pass, "function-boundary-type-conversion", &plan.options.boundary_layout) ||
      !read_layout(pass, "unknown-type-conversion", &plan.options.unknown_layout))
    return false;
  if (pass_flag(pass, "test-analysis-only")) {
    if (!plan_analyze(&plan, root)) return false;
    plan_annotate(&plan, root);
    return true;
  }
  if (!decompose_composite_ops(root)) return false;
  prepare_for_bufferization(root);
  return (pass_flag(pass, "allow-unknown-ops") || check_ops_are_known(&plan, root)) &&
         plan_analyze(&plan, root) && plan_apply(&plan, root);
}

static const PassDef one_shot_bufferize_pass = {
    "one-shot-bufferize", "Rewrites ops on tensors into ops on memrefs, in place where it can.",
    OPTIONS(
        {"bufferize-function-boundaries", OPTION_FLAG, nullptr, "Rewrite signatures and calls too"},
        {"function-boundary-type-conversion", OPTION_TEXT, "infer-layout-map",
         "Layouts in signatures: infer-layout-map, identity-layout-map or "
         "fully-dynamic-layout-map"},
        {"unknown-type-conversion", OPTION_TEXT, "fully-dynamic-layout-map",
         "Layouts of the tensors that come from ops which stay as they are"},
        {"allow-return-allocs-from-loops", OPTION_FLAG, nullptr,
         "Let loops carry new buffers, and not copy into the initial ones"},
        {"allow-unknown-ops", OPTION_FLAG, nullptr,
         "Leave ops that cannot be rewritten on tensors"},
        {"copy-before-write", OPTION_FLAG, nullptr, "Never write in place"},
        {"buffer-alignment", OPTION_INT, "64", "Of new buffers, in bytes"},
        {"test-analysis-only", OPTION_FLAG, nullptr, "Only record the decisions, as attributes"},
        {"print-conflicts", OPTION_FLAG, nullptr, "Record the reasons for copies, as attributes"}),
    .run = one_shot_bufferize};

// An input with one value throughout need not be loaded.
static void inline_splat_inputs(Op *root) {
  WALK (op, root)
    for (int i = 0; op_is_structured(op) && i < op_get_operand_group(op, 0).count; i++) {
      Attr *constant = value_get_constant(op_get_operand(op, i));
      if (!constant || !is_tensor(op_get_operand(op, i)) || !attr_is_splat(constant) ||
          !type_count_elements(constant->type))
        continue;
      Builder b = builder_at_start(op_get_body(op));
      value_replace_uses(op_get_body(op)->args.items[i],
                         build_constant(&b, attr_get_scalar(constant->type->element,
                                                            attr_read_element(constant, 0))));
    }
}

static bool bufferize_and_free(Pass *pass, Op *root) {
  SCOPED_PLAN plan = {pass,
                      {.function_boundaries = true,
                       .loops_copy_back = true,
                       .loops_return_allocs = true,
                       .protect_callers = true,
                       .copy_with_loops = true,
                       .boundary_layout = LAYOUT_IDENTITY,
                       .alignment = 64}};
  double_buffer_tensor_loops(pass, root);
  prepare_for_bufferization(root);
  inline_splat_inputs(root);
  fuse_elementwise_ops(pass, root);
  eliminate_empty_tensors(pass, root, false);
  reuse_inputs_as_destinations(root);
  return check_ops_are_known(&plan, root) && plan_analyze(&plan, root) && plan_apply(&plan, root) &&
         insert_deallocations(pass, root, &plan.made);
}

static bool lower_tensors(Pass *pass, Op *root) {
  if (!decompose_composite_ops(root)) return false;
  bool has_tensors = false, has_others = false;
  WALK (op, root) {
    has_tensors |= uses_tensors(op);
    has_others |= op_is_structured(op) || op->def == &linalg_softmax ||
                  op->def == &bufferization_dealloc || op->def == &bufferization_clone;
  }
  if (!has_tensors && !has_others) return true;
  if (root->def == &func_func)
    return op_report_error(root, "cannot have its tensors lowered without its module");
  if ((has_tensors && !bufferize_and_free(pass, root)) || !lower_deallocations(root)) return false;
  lower_linalg_to_loops(root, true);
  erase_dead_ops(root);
  return true;
}

static const PassDef lower_tensors_pass = {
    "lower-tensors", "Turns all tensor, bufferization and linalg ops into loops on memrefs.",
    .run = lower_tensors};

static bool run_deallocation(Pass *pass, Op *root) {
  return insert_deallocations(pass, root, nullptr) && lower_deallocations(root) &&
         pass_run_nested(pass, root, "canonicalize");
}

static const PassDef deallocation_pass = {"buffer-deallocation-pipeline",
                                          "Frees each allocation after its last use.",
                                          .run = run_deallocation};

static bool run_empty_tensor_elimination(Pass *pass, Op *root) {
  eliminate_empty_tensors(pass, root, true);
  return true;
}

static const PassDef eliminate_empty_tensors_pass = {
    "eliminate-empty-tensors", "Computes values in their destination, and not in a tensor.empty.",
    .run = run_empty_tensor_elimination};

const PassDef *const buffer_passes[] = {&lower_tensors_pass,
                                        &one_shot_bufferize_pass,
                                        &eliminate_empty_tensors_pass,
                                        &empty_to_alloc_tensor_pass,
                                        &deallocation_pass,
                                        &ownership_deallocation_pass,
                                        &bufferization_to_memref_pass,
                                        &buffer_hoisting_pass,
                                        &buffer_loop_hoisting_pass,
                                        &promote_to_stack_pass,
                                        &results_to_out_params_pass,
                                        &drop_equivalent_results_pass,
                                        &generalize_named_ops_pass,
                                        &elementwise_to_linalg_pass,
                                        &linalg_to_affine_loops_pass,
                                        &linalg_to_loops_pass,
                                        &linalg_to_parallel_loops_pass,
                                        &fuse_elementwise_pass,
                                        &check_sizes_pass,
                                        &outline_kernels_pass,
                                        &compile_tensor_graphs_pass,
                                        &plan_memory_pass,
                                        &time_kernels_pass,
                                        &decompose_composite_ops_pass,
                                        nullptr};
