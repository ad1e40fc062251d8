// Finds the loop nests that the polyhedral model can take, and groups adjacent ones into runs.
#include "passes/autoschedule/autoschedule.h"
#include "passes/autoschedule/flatten.h"
#include "passes/autoschedule/reroll.h"
#include "passes/autoschedule/run.h"
#include "passes/autoschedule/statements.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/rewrite/greedy.h"

enum { FEW_REGISTERS = 16 };

static int count_stores(Op *nest) {
  int count = 0;
  WALK (op, nest)
    count += op_is(op, &affine_store) || op_is(op, &memref_store) ||
             (op_is(op, &affine_yield) && op->operands.count);
  return count;
}

// Of the innermost loops together; DYNAMIC if that is not known.
static int64_t count_iterations(Op *nest) {
  int64_t inner = 0;
  FOR_EACH (region, nest->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (op, block) inner = size_add(inner, count_iterations(op));
  if (op_is(nest, &affine_parallel)) return DYNAMIC;
  return op_is(nest, &affine_for) ? size_mul(affine_for_get_trip_count(nest), inner ? inner : 1)
                                  : inner;
}

// A nest with an affine access that is checked is there to report a fault.
static bool has_bounds_check(Op *nest) {
  WALK (op, nest)
    if (affine_count_addresses(op) && op_get_attr(op, "weft.checked")) return true;
  return false;
}

// Why the op, which has regions, is not modelled as a whole; null if it is.
static const char *find_reason_to_skip(const Optimizer *o, Op *nest) {
  Context *ctx = o->pass->ctx;
  if (has_bounds_check(nest)) return "its accesses are checked one by one, to report a fault";
  int64_t iterations = count_iterations(nest);
  Op *obstacle = find_unmodelled_op(nest);
  if (obstacle == nest)
    return "its bounds, step or carried values are outside the affine model; the loops inside it "
           "are tried";
  if (obstacle)
    return intern_printf(
        ctx,
        "the '%s' at line %d is outside the affine model; moving it out of the nest would help",
        obstacle->def->name, obstacle->loc.line);
  if (iterations != DYNAMIC && iterations < o->parameters->min_iterations)
    return intern_printf(ctx, "it has only %lld iterations", (long long)iterations);
  if (count_stores(nest) > o->parameters->max_nest_stores)
    return intern_printf(ctx, "it has more than %lld stores; smaller nests would help",
                         (long long)o->parameters->max_nest_stores);
  return nullptr;
}

static bool should_model(const Optimizer *o, Op *op) {
  if (!op->regions.count) return false;
  const char *reason = find_reason_to_skip(o, op);
  if (reason && op_has(op, TRAIT_LOOP)) pass_remark(o->pass, op, "is not optimized: %s", reason);
  return !reason;
}

static void optimize_block(Optimizer *o, Block *block);

static void optimize_inside(Optimizer *o, Op *op) {
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region) optimize_block(o, block);
}

// Returns false if parts of the run should be tried, which has no point after an error.
static bool try_run(Optimizer *o, Op *first, Op *last) {
  Op *previous = first->prev, *next = last->next;
  if (o->is_refused || !optimize_run(o, first, last)) return o->is_refused;
  // The run's memrefs are known not to alias, whether or not its loops were generated anew.
  for (Op *op = previous ? previous->next : next->block->first, *following; op != next;
       op = following) {
    following = op->next;
    apply_predictive_commoning(op);
  }
  return true;
}

// What cannot be done as a whole is tried nest by nest, and then loop by loop.
static void optimize_nests(Optimizer *o, OpVec *run) {
  int failures = o->failures;
  bool has_loop = false;
  FOR_EACH (op, *run) has_loop |= op->regions.count > 0;
  if (has_loop && !try_run(o, run->items[0], LAST(*run)))
    FOR_EACH (op, *run)
      if (op->regions.count && (run->count == 1 || !try_run(o, op, op))) optimize_inside(o, op);
  o->failures = failures;
  run->count = 0;
}

// Whether the op can go in front of the run, which then need not end.
static bool can_precede(Op *op, Op *first) {
  FOR_EACH (operand, op->operands)
    if (operand->op && operand->op->block == first->block && !op_is_before(operand->op, first))
      return false;
  return !op->regions.count && op->next && (op_is_speculatable(op) || op_is_allocation(op));
}

static void optimize_block(Optimizer *o, Block *block) {
  SCOPED_MAP nests = {};
  SCOPED OpVec ops = {}, run = {};
  FOR_OPS (op, block) vec_push(&ops, op);
  FOR_EACH (op, ops) {
    if (op_get_attr(op, "weft.scheduled")) continue;
    if (should_model(o, op))
      map_add(&nests, nest_prepare(op, o->aliases));
    else
      optimize_inside(o, op);
  }
  ops.count = 0;
  FOR_OPS (op, block) vec_push(&ops, op);
  int stores = 0;
  FOR_EACH (op, ops) {
    if (map_get(&nests, op) || op_is(op, &affine_store)) {
      if (stores + count_stores(op) > o->parameters->max_run_stores) optimize_nests(o, &run);
      stores = (run.count ? stores : 0) + count_stores(op);
      // Deallocations within the run move behind it.
      if (run.count) op_move_after(op, LAST(run));
      vec_push(&run, op);
    } else if (run.count && can_precede(op, run.items[0])) {
      op_move_before(op, run.items[0]);
    } else if (!op_is(op, &memref_dealloc)) {
      optimize_nests(o, &run);
    }
  }
}

static int count_loops(Op *function) {
  int count = 0;
  WALK (op, function) count += op_is(op, &affine_for) || op_is(op, &affine_parallel);
  return count;
}

bool autoschedule_function(Pass *pass, Op *function, const Target *target,
                           const TuningParameters *parameters) {
  Optimizer o = {pass, function, nullptr, *target, parameters};
  int loop_count = count_loops(function);
  // Compiling takes time by the size of the register blocks, whose second half gains little.
  if (loop_count > parameters->many_loops)
    o.target.vector_registers = MIN(target->vector_registers, FEW_REGISTERS);
  if (loop_count) {
    reroll_loops(function);
    flatten_short_rows(function);
    SCOPED_ALIASES *aliases = o.aliases = aliases_new(pass, function);
    optimize_inside(&o, function);
    erase_dead_ops(function);
  } else if (pass->ctx->emits_remarks) {
    optimize_inside(&o, function);
  }
  return !o.is_refused;
}
