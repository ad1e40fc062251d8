// Simplifying scf.parallel and scf.forall.
#include "ir/dialects/affine/affine.h"
#include "ir/dialects/scf/simplify.h"
#include "ir/dialects/tensor/tensor.h"

// A shared tensor of an scf.forall that nothing is inserted into keeps its initial value.
static bool drop_unwritten_outputs(Builder *b, Op *loop) {
  Block *body = op_get_body(loop);
  Values shared = DROP(body->args, body->args.count - loop->results.count);
  SCOPED_MAP written = {};
  SCOPED IntVec kept = {};
  SCOPED ValueVec outputs = {};
  FOR_OPS (insert, op_get_body(body->last)) map_add(&written, op_get_part(insert, "dest"));
  FOR_EACH (init, loop_get_inits(loop)) {
    vec_push(&kept, map_get(&written, shared.items[init_index]) != nullptr);
    if (LAST(kept)) continue;
    redirect_uses(shared.items[init_index], init);
    redirect_uses(loop->results.items[init_index], init);
  }
  if (!CONTAINS(kept, 0)) return false;
  filter_values(loop_get_inits(loop), kept.span, &outputs);
  op_set_group(loop, "outputs", outputs.span);
  filter_args(body, kept.span);
  filter_results(b, loop, kept.span);
  return true;
}

// These replace a loop that runs once, and whose induction variables are unused, by its body.
static bool inline_parallel(Op *loop) {
  Op *reduce = op_get_body(loop)->last;
  block_inline(op_get_body(loop), loop, op_get_body(loop)->args);
  FOR_EACH (init, loop_get_inits(loop)) {
    Block *combiner = op_get_block(reduce, init_index);
    block_inline(combiner, loop, VALUES(init, op_get_operand(reduce, init_index)));
    redirect_uses(loop->results.items[init_index], op_get_operand(combiner->last, 0));
  }
  op_erase(loop);
  return true;
}

static bool inline_forall(Builder *b, Op *loop) {
  Block *body = op_get_body(loop), *inserts = op_get_body(body->last);
  int rank = body->args.count - loop->results.count;
  SCOPED ValueVec results = {};
  SCOPED IntVec targets = {};
  vec_append(&results, loop_get_inits(loop));
  FOR_OPS (insert, inserts) vec_push(&targets, op_get_part(insert, "dest")->index - rank);
  FOR_EACH (init, results) redirect_uses(body->args.items[rank + init_index], init);
  block_inline(body, loop, body->args);
  FOR_EACH (target, targets) {
    Op *insert = inserts->first;
    op_set_group(insert, "dest", VALUES(results.items[target]));
    results.items[target] =
        op_get_result(BUILD(b, &tensor_insert_slice, .operands = insert->operands,
                            .results = TYPES(results.items[target]->type), .attrs = insert->attrs));
    op_erase(insert);
  }
  op_replace(loop, results.span);
  return true;
}

// A loop that holds just another, whose ranges do not depend on it, takes over its dimensions.
static bool merge_nested_parallel(Op *loop) {
  Op *inner = op_get_body(loop)->first;
  if (!op_is(inner, &scf_parallel) || inner->next->next || loop->results.count ||
      inner->results.count)
    return false;
  FOR_EACH (bound, inner->operands)
    if (value_is_inside(bound, loop)) return false;
  for (int group = 0; group < 3; group++) {
    SCOPED ValueVec values = {};
    vec_append(&values, op_get_operand_group(loop, group));
    vec_append(&values, op_get_operand_group(inner, group));
    op_set_group(loop, scf_parallel.operands[group].name, values.span);
  }
  FOR_EACH (induction, op_get_body(inner)->args)
    redirect_uses(induction, block_add_arg(op_get_body(loop), induction->type));
  return inline_parallel(inner);
}

bool scf_simplify_parallel(Builder *b, Op *op) {
  Mixeds lower = scf_get_loop_ranges(op).lower;
  bool changed = false, runs_once = true;
  if (op_get_attr(op, "mapping")) return false;
  FOR_EACH (start, lower) {
    int64_t trips = scf_get_trip_count(op, start_index);
    Value *induction = op_get_body(op)->args.items[start_index];
    if (trips == 0) {
      op_replace(op, loop_get_inits(op));
      return true;
    }
    runs_once &= trips == 1;
    if (trips == 1 && induction->first_use)
      changed |= redirect_uses(induction, build_mixed(b, start));
  }
  if (op_is(op, &scf_parallel))
    return runs_once ? inline_parallel(op) : changed || merge_nested_parallel(op);
  return runs_once ? inline_forall(b, op)
                   : changed || scf_forall_fold_ranges(op) || drop_unwritten_outputs(b, op);
}
