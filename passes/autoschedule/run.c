// A run is modelled as statements and freed of false dependences. Its schedule is read from a file
// or searched for, and its loops are generated anew.
#include "passes/autoschedule/run.h"
#include "passes/autoschedule/completion.h"
#include "passes/autoschedule/cost_model.h"
#include "passes/autoschedule/privatize.h"
#include "passes/autoschedule/remarks.h"
#include "passes/autoschedule/statements.h"
#include "passes/codegen/address.h"
#include "passes/codegen/generate.h"
#include "passes/codegen/guards.h"
#include "passes/codegen/prefetch.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/codegen/strided.h"
#include "passes/codegen/unaligned_loads.h"
#include "passes/codegen/vectorize.h"
#include "passes/schedule/file.h"
#include "passes/schedule/verify.h"
#include <math.h>

// Finds a memref that is written and another one that may alias it.
static bool find_aliases(Scop *scop, Value *pair[2]) {
  SCOPED_MAP used = {};
  SCOPED_MAP written = {};
  FOR_EACH (statement, scop->statements)
    FOR_EACH (access, statement->accesses) {
      map_add(&used, access.memref);
      if (access.is_write) map_add(&written, access.memref);
    }
  FOR_EACH (a, written)
    FOR_EACH (b, used) {
      pair[0] = (Value *)a.key;
      pair[1] = (Value *)b.key;
      if (pair[0] != pair[1] && may_alias(scop->aliases, pair[0], pair[1])) return true;
    }
  return false;
}

// Whether the model is exact. A run of several nests is tried again in parts, which get the
// remarks.
static bool check_model(const Optimizer *o, Scop *scop) {
  Value *pair[2];
  bool has_aliases = find_aliases(scop, pair);
  if (scop->first == scop->last && has_aliases)
    pass_remark(o->pass, scop->first,
                "is not optimized: %s may alias %s; separate buffers would allow it",
                describe_memref(pair[0]), describe_memref(pair[1]));
  else if (scop->first == scop->last && scop->is_approximate)
    pass_remark(o->pass, scop->first,
                "is not optimized: a bound or condition is not affine in the loop counters");
  return !has_aliases && !scop->is_approximate;
}

// Adds the memrefs that the problem only writes, once, and that are too large to stay in any cache.
static void find_streamed_outputs(const Target *target, SchedulingProblem problem, Map *outputs) {
  FOR_EACH (domain, problem.domains) {
    Value *memref = LAST(domain.statement->accesses).memref;
    bool is_output = !is_temporary(memref) && !problem_reads(problem, memref) &&
                     estimate_footprint(problem, memref) > (double)target->l3_bytes;
    is_output = is_output && rows_may_be_aligned(memref->type, target->vector_bytes);
    FOR_EACH (edge, problem.edges) is_output &= edge.memref != memref;
    if (is_output) map_add(outputs, memref);
  }
}

// Adds the memrefs of the program that the problem cannot keep in the second-level cache.
static void find_large_memrefs(const Target *target, SchedulingProblem problem, Map *memrefs) {
  SCOPED_MAP seen = {};
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (!is_temporary(access.memref) && map_add(&seen, access.memref) &&
          estimate_footprint(problem, access.memref) > 2 * (double)target->l2_bytes)
        map_add(memrefs, access.memref);
}

// Several rows at once, amid loads from a pipeline's temporaries, leave lines partly written for so
// long that streaming them is slower.
static bool is_jammed_pipeline_stage(Block *block) {
  int store_count = 0;
  bool reads_temporary = false;
  FOR_OPS (op, block) {
    store_count += op_is(op, &affine_vector_store);
    reads_temporary |=
        op_is(op, &affine_vector_load) && op_is_allocation(op_get_operand(op, 0)->op);
  }
  return reads_temporary && store_count >= 4;
}

static void mark_nontemporal_stores(Op *root, const Map *outputs) {
  WALK (op, root) {
    AffineAccess store;
    if (!op_is(op, &affine_vector_store) || !affine_get_access(op, &store) ||
        !map_get(outputs, store.memref) || is_jammed_pipeline_stage(op->block))
      continue;
    // Only a loop along the row fills each cache line before it is flushed.
    SCOPED IntVec steps = {};
    if (op_is(op_get_parent(op), &affine_for) &&
        compute_index_steps(store.index, loop_get_induction(op_get_parent(op)), &steps) &&
        LAST(steps) == 1)
      op_set_attr(op, "nontemporal", attr_get_bool(op_get_context(op), true));
  }
}

static bool generate_run(const Optimizer *o, const ScheduleTree *tree) {
  SCOPED_MAP outputs = {};
  SCOPED_MAP large_memrefs = {};
  SCOPED OpVec nests = {};
  find_large_memrefs(&o->target, tree->problem, &large_memrefs);
  find_streamed_outputs(&o->target, tree->problem, &outputs);
  if (!generate_loops(tree->root, tree->problem, &nests)) return false;
  FOR_EACH (nest, nests) {
    split_guarded_loops(nest);
    eliminate_unaligned_loads(nest);
    forward_accesses(nest);
    prefetch_columns(nest, &large_memrefs);
    expand_strided_accesses(nest);
    mark_nontemporal_stores(nest, &outputs);
  }
  pass_count(o->pass, "runs of nests rescheduled");
  return true;
}

static bool keeps_source_order(Op *nest) {
  Op *first = get_first_node(nest, 0);
  return op_is(first, &schedule_source_order) && !first->next;
}

// Replaces the tree at the cursor by one that leaves the loops as they are.
static void keep_source_order(Scheduler s) {
  rewind_cursor(&s.cursor);
  Builder b = builder_at_end(s.cursor.block);
  BUILD(&b, &schedule_source_order);
  if (s.remarks) s.remarks->count = 0;
}

// Fusion is chosen before strategies are, so the whole is compared with the source order. Several
// nests that lose against it are then tried one by one.
static void search_schedule(Scheduler s, SchedulingProblem problem) {
  Scop *scop = problem.scop;
  schedule_problem(s, problem);
  if (scop_has_failed(scop)) return;
  double cost = estimate_cost(&s, s.cursor.block, problem);
  Candidate source = {};
  bool is_slower =
      isinf(cost) || try_alternative(s, problem, schedule_in_source_order, cost, &source);
  if (is_slower && (isinf(cost) || scop->first != scop->last))
    scop_set_error(scop);
  else if (is_slower)
    keep_source_order(s);
  vec_free(&source.remarks);
}

static bool should_verify(Pass *pass) {
  return pass_flag(pass, "verify") || getenv("WEFT_VERIFY_SCHEDULES");
}

// Builds the complete tree, or makes the scop fail. Returns the user's nest for it, or null.
static Op *build_schedule(Optimizer *o, Scheduler s, SchedulingProblem problem) {
  ScheduleFiles *files = o->pass->settings->schedule_files;
  Op *nest = files ? find_schedule_nest(files, o->function, problem, !o->run_count) : nullptr;
  if (!nest)
    search_schedule(s, problem);
  else if (keeps_source_order(nest))
    keep_source_order(s);
  else
    complete_schedule(s, nest, problem);
  Op *root = s.cursor.tree->root;
  if (nest) root->loc = nest->loc;
  if (!scop_has_failed(problem.scop) && (nest || should_verify(o->pass)) &&
      !keeps_source_order(root)) {
    renew_quota(problem.scop);
    verify_schedule(root, problem);
    if (scop_has_failed(problem.scop) && problem.scop->error.message) return root;
    // The check of an automatic schedule must not decide whether it is used.
    if (!nest) resume_scop(problem.scop);
  }
  renew_quota(problem.scop);
  return nest;
}

static Op *record_with_costs(const Optimizer *o, const Scheduler *s) {
  annotate_costs(s);
  Op *nest = record_schedule(o->pass->settings->schedule_files, s->cursor.tree, o->function);
  // Recording a schedule must not decide whether it is used.
  resume_scop(s->cursor.tree->problem.scop);
  return nest;
}

static void report_failure(Optimizer *o, const Scop *scop, Op *refused) {
  Context *ctx = o->pass->ctx;
  o->failures++;
  if (!refused) {
    if (scop->first == scop->last)
      pass_remark(
          o->pass, scop->first,
          "is not optimized: scheduling it exceeds a limit on time or memory; a smaller nest "
          "or a larger 'quota' would help");
    return;
  }
  o->is_refused = true;
  if (scop->error.message)
    report_error_at(ctx, scop->error.loc, "%s", scop->error.message);
  else
    report_error_at(ctx, refused->loc,
                    "the schedule is too complex to check or to generate loops for");
  note_at(ctx, scop->first->loc, "the schedule is for this nest");
}

bool optimize_run(Optimizer *o, Op *first, Op *last) {
  SCOPED_SCOP *scop = scop_new(o->aliases, first, last);
  scop_add_stores(scop);
  int64_t quota = pass_has(o->pass, "quota") ? pass_int(o->pass, "quota")
                                             : (int64_t)isl_ctx_get_max_operations(scop->isl);
  isl_ctx_set_max_operations(scop->isl, MAX(quota / (1 << MIN(o->failures, 3)), 1));
  if (!check_model(o, scop)) return false;
  scop_privatize(scop);
  FOR_EACH (statement, scop->statements)
    statement_classify(statement, o->pass->settings->fast_math);
  SchedulingProblem problem = problem_from_statements(scop, scop->statements.span);

  SCOPED RemarkVec remarks = {};
  Scheduler s = {create_schedule_tree(problem), &o->target, o->parameters,
                 pass_emits_remarks(o->pass, first) ? &remarks : nullptr,
                 .is_threaded = o->target.cores < 2};
  Op *given = scop_has_failed(scop) ? nullptr : build_schedule(o, s, problem);
  const ScheduleTree *tree = s.cursor.tree;
  ScheduleFiles *files = o->pass->settings->schedule_files;
  bool is_kept = keeps_source_order(tree->root);
  if (s.remarks && !scop_has_failed(scop))
    describe_schedule(tree, is_kept, given != nullptr, &remarks);
  Op *recorded =
      files && files->output && !scop_has_failed(scop) ? record_with_costs(o, &s) : nullptr;
  if (scop_has_failed(scop) || (!is_kept && !generate_run(o, tree))) {
    if (recorded) op_erase(recorded);
    report_failure(o, scop, given);
    return false;
  }
  FOR_EACH (remark, remarks) pass_remark(o->pass, remark.op, "%s", remark.text);
  o->run_count++;
  return true;
}
