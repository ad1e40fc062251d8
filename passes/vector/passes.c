// The table of the vector passes, and the driver that applies lowering steps until none applies.
#include "ir/core/limits.h"
#include "passes/rewrite/greedy.h"
#include "passes/vector/loops.h"
#include "passes/vector/lowering.h"
#include <string.h>

#define STEPS(...) ((LoweringStep *const[]){__VA_ARGS__, nullptr})

bool replace_with_mask(Op *op, Value *result) {
  op_replace(op_is_masked(op) ? op_get_parent(op) : op, (Values){&result, result != nullptr});
  return true;
}

static bool is_access(Op *op) { return !op->regions.count && op_get_effect_kinds(op); }

// Applies the first step that takes the op, and goes on with the ops that this makes.
static bool lower_op(const Lowering *lowering, LoweringStep *const *steps, Op *op) {
  if (op->erased || op_is_masked(op) || strncmp(op->def->name, "vector.", strlen("vector.")) != 0)
    return false;
  Block *block = op->block;
  Op *before = op->prev, *after = op->next;
  Builder b = builder_before(op);
  LoweringStep *const *step = steps;
  while (*step && !(*step)(lowering, &b, op)) step++;
  if (!*step) return false;
  SCOPED OpVec made = {};
  for (Op *new = before ? before->next : block->first; new != after; new = new->next)
    collect_preorder(new, nullptr, &made);
  FOR_EACH (new, made) {
    if (is_access(new)) copy_discardable_attrs(op, new);
    lower_op(lowering, steps, new);
  }
  return true;
}

static int64_t get_max_lanes(Op *op) {
  int64_t max_lanes = 1;
  if (op_is(op, &vector_contract))
    FOR_EACH (size, contract_get_loop_sizes(op)) max_lanes = MIN(max_lanes * size, INT32_MAX);
  for (int i = 0; i < op->operands.count + op->results.count; i++) {
    Value *value =
        i < op->operands.count ? op_get_operand(op, i) : op->results.items[i - op->operands.count];
    if (value->type->kind == TYPE_VECTOR) max_lanes = MAX(max_lanes, vector_count_lanes(value));
  }
  return max_lanes;
}

static bool check_sizes(Op *function) {
  WALK (op, function)
    if (get_max_lanes(op) > MAX_LOWERED_LANES)
      return op_report_error(op, "works on more than %d lanes, too many to unroll",
                             MAX_LOWERED_LANES);
  return true;
}

// Lowers the ops that have a vector of more than `min_bytes`, or all for 0.
static bool lower_ops(Pass *pass, Op *function, Lowering lowering, LoweringStep *const *steps,
                      int64_t min_bytes) {
  SCOPED OpVec ops = {};
  WALK (op, function)
    if (!min_bytes || has_large_vector(op, min_bytes)) vec_push(&ops, op);
  bool changed = false;
  // Users go first, so that they still see how their masks were made.
  while (ops.count) {
    if (!lower_op(&lowering, steps, vec_pop(&ops))) continue;
    pass_count(pass, "vector ops lowered");
    changed = true;
  }
  return changed;
}

static bool lower_function(Pass *pass, Op *function, Lowering lowering,
                           LoweringStep *const *steps) {
  if (!check_sizes(function)) return false;
  bool changed = lower_ops(pass, function, lowering, steps, 0);
  if (lowering.vector_bytes) materialize_vectors(function, lowering.vector_bytes);
  if (changed || lowering.vector_bytes) rewrite_greedily(function, nullptr, false);
  return true;
}

static bool run_to_scf(Pass *pass, Op *function) {
  Lowering lowering = {(int)MIN(MAX(pass_int(pass, "target-rank"), 1), MAX_RANK),
                       pass_flag(pass, "full-unroll"), pass_flag(pass, "lower-tensors")};
  return lower_function(pass, function, lowering,
                        STEPS(unmask_memory_op, peel_transfer, lower_strided_transfer));
}

static const PassDef to_scf_pass = {
    "convert-vector-to-scf", "Turns n-D and strided transfers into loops over contiguous rows.",
    OPTIONS({"full-unroll", OPTION_FLAG, nullptr, "Make a transfer for each row, not a loop"},
            {"target-rank", OPTION_INT, "1", "Leave transfers of up to this rank"},
            {"lower-tensors", OPTION_FLAG, nullptr, "Also decompose transfers on tensors"},
            {"lower-scalable", OPTION_FLAG, nullptr, "No effect, as Weft has no scalable vectors"}),
    .per_function = true, .run = run_to_scf};

static bool run_materialize(Pass *pass, Op *function) {
  int64_t bytes = pass_has(pass, "vector-bytes") ? pass_int(pass, "vector-bytes")
                                                 : pass->settings->target.vector_bytes;
  if (bytes < 1 || bytes > MAX_LOWERED_LANES)
    return report_error_at(pass->ctx, function->loc, "vector-bytes must be from 1 to %d",
                           MAX_LOWERED_LANES);
  return lower_function(pass, function, (Lowering){1, true, true, (int)bytes},
                        STEPS(unmask_memory_op, access_to_transfer, peel_transfer, split_transfer,
                              lower_accumulation, lower_mask_maker));
}

static const PassDef materialize_pass = {
    "materialize-vectors", "Splits n-D and long vectors into the hardware's 1-D ones.",
    OPTIONS(
        {"vector-bytes", OPTION_INT, nullptr, "The size of a register; by default the target's"}),
    .per_function = true, .run = run_materialize};

static bool run_lower(Pass *pass, Op *function) {
  int register_bytes = (int)MIN(MAX(pass_int(pass, "register-bytes"), 1), INT32_MAX);
  if (!check_sizes(function)) return false;
  if (pass_flag(pass, "instructions") && pass->settings->target.has_fma)
    lower_ops(pass, function, (Lowering){},
              STEPS(lower_table_lookup, lower_overwriting_compress, lower_grouped_sum), 0);
  lower_ops(pass, function, (Lowering){.vector_bytes = register_bytes},
            STEPS(unmask_memory_op, access_to_transfer, lower_accumulation, lower_mask_maker),
            register_bytes);
  move_vectors_to_memory(function, register_bytes);
  return lower_function(pass, function, (Lowering){1, .unrolls = true},
                        STEPS(unmask_memory_op, access_to_transfer, peel_transfer,
                              lower_row_transfer, lower_indexed_access, lower_accumulation,
                              lower_mask_maker));
}

static const PassDef lower_pass = {
    "lower-vector-ops", "Leaves only plain loads and stores, elementwise ops and moves of lanes.",
    OPTIONS({"register-bytes", OPTION_INT, "4096", "Larger vectors are kept in memory"},
            {"instructions", OPTION_FLAG, nullptr,
             "Use Weft's ops for the target's permutes and dot products"}),
    .per_function = true, .run = run_lower};

const PassDef *const vector_passes[] = {&to_scf_pass, &materialize_pass, &lower_pass,
                                        &unroll_pass, &unroll_jam_pass,  &super_vectorize_pass,
                                        nullptr};
