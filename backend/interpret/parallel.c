// Parallel loops. Their iterations may run in a shuffled order, so that a race shows; reductions
// still combine in the loops' own order.
#include "backend/interpret/machine.h"
#include "backend/runtime/random.h"

typedef struct {
  int rank;
  Index lower, upper, step;
} Box;

// Combines what one iteration gave into the op's results, and takes over the references.
typedef void Reducer(Machine *m, Op *op, RuntimeValue *given);

static int64_t compute_gcd(int64_t a, int64_t b) { return b ? compute_gcd(b, a % b) : a; }

// Stepping by a number that is coprime to the count visits each position once.
static int64_t choose_stride(Machine *m, int64_t count) {
  int64_t stride = 1 + (int64_t)random_draw_below(&m->random, count - 1);
  while (compute_gcd(count, stride) != 1) stride++;
  return stride;
}

static int64_t count_points(Machine *m, const Box *box, int64_t *counts) {
  int64_t total = 1;
  for (int d = 0; d < box->rank; d++)
    if (box->lower[d] >= box->upper[d]) return 0;
  for (int d = 0; d < box->rank; d++) {
    counts[d] = (int64_t)count_iterations(m, box->lower[d], box->upper[d], box->step[d]);
    total = counts[d] < 0 ? DYNAMIC : size_mul(total, counts[d]);
  }
  if (total == DYNAMIC || total > m->max_steps - m->steps)
    stop_machine(m, RUN_LIMIT_EXCEEDED, "the loop has too many iterations");
  return total;
}

// Every source is read before any is inserted, though it may be a view of a shared tensor.
static void insert_into_shared(Machine *m, Op *forall, Block *insertions) {
  int keep = m->temporaries.count;
  FOR_OPS (insertion, insertions) {
    RuntimeValue source =
        insertion->operands.count ? get_value(m, op_get_operand(insertion, 0)) : (RuntimeValue){};
    FOR_EACH (shared, forall->results)
      if (source.is_view && source.view->buffer == get_view(m, shared)->buffer) {
        set_value(m, op_get_operand(insertion, 0), wrap_view(view_clone(m, source.view)));
        break;
      }
  }
  release_temporaries(m, keep);
  run_code(m, get_block_code(m, insertions));
}

static void run_point(Machine *m, Op *op, const Box *box, const int64_t *index) {
  Block *body = op_get_body(op);
  for (int d = 0; d < box->rank; d++)
    set_value(m, body->args.items[d],
              wrap_scalar((int64_t)((uint64_t)box->lower[d] + (uint64_t)index[d] * box->step[d])));
  if (op_is(op, &scf_forall))
    FOR_EACH (shared, op->results)
      set_value(m, body->args.items[box->rank + shared_index], get_value(m, shared));
  run_code(m, get_block_code(m, body));
  if (op_is(op, &scf_forall)) insert_into_shared(m, op, op_get_body(body->last));
}

static void run_box(Machine *m, Op *op, const Box *box, Reducer *reduce) {
  Index counts, index;
  int64_t total = count_points(m, box, counts), position = 0, stride = 1;
  bool is_shuffled = m->options->shuffle && total > 1;
  if (is_shuffled) {
    position = 1 + (int64_t)random_draw_below(&m->random, total - 1);
    stride = choose_stride(m, total);
  }
  Op *last = op_get_body(op)->last;
  int width = last->operands.count;
  RuntimeValue *given =
      machine_allocate(m, size_mul(is_shuffled ? total : 1, width * (int64_t)sizeof(RuntimeValue)));
  for (int64_t i = 0; i < total; i++, position = (position + stride) % total) {
    delinearize_position(position, (Ints){counts, box->rank}, index);
    run_point(m, op, box, index);
    take_values(m, last, last->operands, given + (is_shuffled ? position * width : 0));
    if (width && !is_shuffled) reduce(m, op, given);
  }
  for (int64_t i = 0; width && is_shuffled && i < total; i++) reduce(m, op, given + i * width);
  machine_release(given);
}

static void reduce_by_regions(Machine *m, Op *op, RuntimeValue *given) {
  FOR_EACH (region, op_get_body(op)->last->regions) {
    Values result = SLICE(op->results, region_index, 1), arguments = region->first->args;
    set_value(m, arguments.items[0], get_value(m, result.items[0]));
    bind_values(m, DROP(arguments, 1), given + region_index);
    Op *yield = run_region(m, region);
    pass_values(m, yield, yield->operands, result);
  }
}

static void run_scf_parallel(Machine *m, Op *op, Instruction *decoded) {
  Box box = {op_get_body(op)->args.count};
  require_rank(m, box.rank);
  get_ints(m, op_get_operand_group(op, 0), box.lower);
  get_ints(m, op_get_operand_group(op, 1), box.upper);
  get_ints(m, op_get_operand_group(op, 2), box.step);
  pass_values(m, op, op_get_operand_group(op, 3), op->results);
  run_box(m, op, &box, reduce_by_regions);
}

static void reduce_by_kinds(Machine *m, Op *op, RuntimeValue *given) {
  FOR_EACH (result, op->results) {
    const OpDef *combiner = get_rmw_op((RmwKind)op_get_ints(op, "reductions").items[result_index]);
    RuntimeValue next = given[result_index];
    set_value(m, result,
              combiner ? combine_scalars(m, combiner, result->type, get_value(m, result), next)
                       : next);
    release_value(m, &given[result_index]);
  }
}

static void run_affine_parallel(Machine *m, Op *op, Instruction *decoded) {
  Box box = {op_get_body(op)->args.count};
  require_rank(m, box.rank);
  FOR_EACH (step, op_get_ints(op, "steps")) {
    box.lower[step_index] = evaluate_bound(m, affine_parallel_get_lower(op, step_index), true);
    box.upper[step_index] = evaluate_bound(m, affine_parallel_get_upper(op, step_index), false);
    box.step[step_index] = step;
  }
  FOR_EACH (result, op->results) {
    if (!type_is_scalar(result->type)) stop_machine(m, RUN_UNSUPPORTED, "cannot reduce this type");
    set_value(m, result,
              wrap_scalar(affine_get_reduction_start(
                  op_get_ints(op, "reductions").items[result_index], result->type)));
  }
  run_box(m, op, &box, reduce_by_kinds);
}

// All iterations insert into one copy of each shared tensor, which is the result from the start.
static void run_forall(Machine *m, Op *op, Instruction *decoded) {
  Box box = {op_get_body(op)->args.count - op->results.count};
  require_rank(m, box.rank);
  Values rest = op->operands;
  get_mixed(m, op_get_ints(op, "staticLowerBound"), &rest, box.lower);
  get_mixed(m, op_get_ints(op, "staticUpperBound"), &rest, box.upper);
  get_mixed(m, op_get_ints(op, "staticStep"), &rest, box.step);
  FOR_EACH (shared, rest)
    set_value(m, op->results.items[shared_index], wrap_view(view_make_writable(m, op, shared)));
  run_box(m, op, &box, reduce_by_regions);
  FOR_EACH (argument, op_get_body(op)->args) release_value(m, get_slot(m, argument));
}

const OpSemantics parallel_semantics[] = {
    {&scf_parallel, run_scf_parallel},
    {&affine_parallel, run_affine_parallel},
    {&scf_forall, run_forall},
    {},
};
