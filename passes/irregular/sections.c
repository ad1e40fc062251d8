// Task parallelism for a serial loop that updates several arrays, as a grouped aggregation does:
// the loop is distributed over two sets of arrays, and the two loops run in different threads.
//
//   for i: sum[key[i]] += x[i]      =>    thread 0:  for i: sum[key[i]] += x[i]
//          count[key[i]] += 1             thread 1:  for i: count[key[i]] += 1
//
// Legal if what is loaded from one written array reaches neither another nor any condition.
#include "passes/analysis/mod_ref.h"
#include "passes/irregular/nest.h"
#include "passes/rewrite/greedy.h"

static bool flows_only_into(Value *value, Value *memref, int depth) {
  FOR_USES (use, value) {
    Op *user = use->user;
    if (op_is(user, &affine_store) && !use->index && op_get_operand(user, 1) == memref) continue;
    if (!op_has(user, TRAIT_ELEMENTWISE) || !op_has(user, TRAIT_PURE) || !depth) return false;
    FOR_EACH (result, user->results)
      if (!flows_only_into(result, memref, depth - 1)) return false;
  }
  return true;
}

static bool collect_separate_outputs(Op *loop, ValueVec *outputs) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(loop);
  FOR_EACH (entry, mod_ref.list) {
    SCOPED OpVec accesses = {};
    if (!entry.memref || !entry.writes) continue;
    if (value_is_inside(entry.memref, loop) || !collect_accesses(loop, entry.memref, &accesses))
      return false;
    FOR_EACH (op, accesses)
      if (op->results.count && !flows_only_into(op_get_result(op), entry.memref, 4)) return false;
    vec_push(outputs, entry.memref);
  }
  return outputs->count > 1;
}

bool distribute_into_sections(Nest *nest, Op *loop, double cycles, Op *sections[2]) {
  SCOPED ValueVec outputs = {};
  if (nest->target->cores < 2 || runs_in_threads(loop) || loop->results.count ||
      cycles < CYCLES(nest, min_section_cycles) || !collect_separate_outputs(loop, &outputs))
    return false;
  Builder b = builder_before(loop);
  Op *parallel = build_parallel_loop(&b, build_index(&b, 2));
  b = builder_at_end(op_get_body(parallel));
  Value *is_first = build_cmpi(&b, CMPI_EQ, loop_get_induction(parallel), build_index(&b, 0));
  Op *choice = build_scf_if(&b, is_first, NO_TYPES, true);
  for (int section = 0; section < 2; section++) {
    b = builder_at_end(op_get_block(choice, section));
    sections[section] = build_clone(&b, loop, nullptr);
    SCOPED OpVec stores = {};
    collect_preorder(sections[section], &affine_store, &stores);
    FOR_EACH (store, stores)
      if (INDEX_OF(outputs, op_get_operand(store, 1)) % 2 != section) op_erase(store);
    erase_dead_ops(sections[section]);
  }
  op_erase(loop);
  record_action(nest, "updates of different arrays run in parallel sections");
  return true;
}
