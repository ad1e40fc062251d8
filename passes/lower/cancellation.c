// --insert-cancellation-points, on what lower-to-core leaves.
//
//   scf.for %i = 0 to %n {              scf.for %i = 0 to %n {
//     scf.for %j = 0 to %n {              weft.cancellation_point
//       memref.load %m[%i, %j]     =>     scf.for %j = 0 to %n {
//                                           memref.load %m[%i, %j]
//
// Hot loops stay as they are. A loop needs no point if its work is bounded by a constant, or if it
// is an inner loop that sweeps memory, since the size of that bounds its trip count. Any other loop
// with a small body is strip-mined, and polls once for each strip.
#include "passes/lower/cancellation.h"
#include "passes/analysis/value_range.h"
#include "passes/lower/lower.h"

// Work counts ops between two points. MAX_WORK of them take about a tenth of a second at most.
enum { SMALL_BODY_WORK = 1 << 10, STRIP_ITERATIONS = 1 << 12, MAX_WORK = 1 << 25 };
// How many ops may lie between an induction variable and an access or a bound that it determines.
enum { MAX_INDEX_DEPTH = 4, MAX_BOUND_DEPTH = 8 };
enum { MIN_REGISTER_BLOCK = 4 };

static int64_t process_op(RangeAnalysis *ranges, Op *op);

static void insert_point(Builder b) { BUILD(&b, &weft_cancellation_point); }

// Whether the value is, or is a term of, an index of an access that each iteration of `body` makes.
static bool indexes_access(Value *value, Block *body, int depth) {
  FOR_USES (use, value) {
    Op *user = use->user;
    if (user->block != body) continue;
    bool is_store = user->def == &memref_store || user->def == &vector_store;
    if ((is_store || user->def == &memref_load || user->def == &vector_load) &&
        use->index > is_store)
      return true;
    bool is_term = user->def == &arith_addi || user->def == &arith_subi ||
                   user->def == &arith_muli || user->def == &arith_index_cast;
    if (is_term && depth < MAX_INDEX_DEPTH && indexes_access(op_get_result(user), body, depth + 1))
      return true;
  }
  return false;
}

// Returns false, having changed nothing, unless the loop counts in index by a small constant step.
static bool strip_mine(Op *loop) {
  int64_t step;
  if (loop->def != &scf_for || loop_get_induction(loop)->type->kind != TYPE_INDEX ||
      op_get_attr(loop, "unsignedCmp") || !value_get_int(op_get_operand(loop, 2), &step) ||
      step < 1 || step > INT32_MAX)
    return false;
  Builder outside = builder_before(loop);
  Value *upper = op_get_operand(loop, 1), *span = build_index(&outside, step * STRIP_ITERATIONS);
  Op *strips = build_scf_for(&outside, op_get_operand(loop, 0), upper, span, loop_get_inits(loop));
  op_set_attr(strips, "weft.may_wrap", attr_get_unit(outside.ctx));
  FOR_EACH (result, loop->results) value_replace_uses(result, strips->results.items[result_index]);
  Builder *b = (Builder[]){builder_at_end(op_get_body(strips))};
  insert_point(*b);
  Value *first = loop_get_induction(strips);
  op_set_operand(loop, 0, first);
  op_set_operand(loop, 1, OP(addi, first, OP(minui, OP(subi, upper, first), span)));
  FOR_EACH (carried, loop_get_iter_args(strips)) op_set_operand(loop, 3 + carried_index, carried);
  op_move_before(loop, op_get_body(strips)->last);
  op_set_operands(op_get_body(strips)->last, loop->results);
  return true;
}

// Every cycle of blocks has an edge to a block that is not later in the region.
static int64_t process_region(RangeAnalysis *ranges, Region *region) {
  SCOPED_MAP visited = {};
  int64_t work = 0;
  FOR_BLOCKS (block, region) {
    map_add(&visited, block);
    FOR_OPS (op, block) work += process_op(ranges, op);
    FOR_EACH (successor, block->last ? block->last->successors : (Blocks){})
      if (map_get(&visited, successor)) {
        insert_point(builder_before(block->last));
        break;
      }
  }
  return MIN(work, MAX_WORK);
}

static bool is_computed_from(Value *value, Value *source, int depth) {
  if (value == source) return true;
  FOR_EACH (operand, depth < MAX_BOUND_DEPTH && op_has(value->op, TRAIT_ELEMENTWISE)
                         ? value->op->operands
                         : NO_VALUES)
    if (is_computed_from(operand, source, depth + 1)) return true;
  return false;
}

// A loop is taken for the inside of a tile if both of its bounds follow a loop of a larger step.
// Returns that step, or INT64_MAX.
static int64_t find_tile_size(Value *lower, Value *upper) {
  Op *outer = lower->block && !lower->index ? block_get_parent(lower->block) : nullptr;
  int64_t step;
  bool is_tile = op_is(outer, &scf_for) && value_get_int(op_get_operand(outer, 2), &step) &&
                 step > 1 && is_computed_from(upper, lower, 0);
  return is_tile ? step : INT64_MAX;
}

// MAX_WORK stands for that many or more.
static int64_t bound_trip_count(RangeAnalysis *ranges, Op *loop) {
  if (op_get_attr(loop, "unsignedCmp")) return MAX_WORK;
  Value *lower = op_get_operand(loop, 0), *upper = op_get_operand(loop, 1);
  __int128 length =
      (__int128)get_value_range(ranges, upper).max - get_value_range(ranges, lower).min;
  int64_t tile_size = find_tile_size(lower, upper);
  length = MIN(length, tile_size);
  int64_t step = get_value_range(ranges, op_get_operand(loop, 2)).min;
  return (int64_t)MIN(MAX(length, 0) / MAX(step, 1) + 1, MAX_WORK);
}

// Whether a loop of the block carries a register block. That needs all vector registers, and GCC
// spills more of them if the loop around it has a second exit.
static bool has_microkernel(Block *block) {
  FOR_OPS (op, block)
    if (op->def == &scf_for && op->results.count >= MIN_REGISTER_BLOCK &&
        op_get_result(op)->type->kind == TYPE_VECTOR)
      return true;
  return false;
}

static int64_t process_counted_loop(RangeAnalysis *ranges, Op *loop, int64_t body_work) {
  int64_t total = bound_trip_count(ranges, loop) * body_work;
  if (total < MAX_WORK) return total;
  bool is_small = body_work <= SMALL_BODY_WORK;
  bool is_inner = op_find_enclosing(loop, &scf_for) || op_find_enclosing(loop, &scf_while);
  if (is_small && is_inner && loop->def == &scf_for && scf_get_trip_count(loop, 0) == DYNAMIC &&
      indexes_access(loop_get_induction(loop), op_get_body(loop), 0))
    return MAX_WORK;
  if (is_inner && has_microkernel(op_get_body(loop))) return MAX_WORK;
  if (!is_small || !strip_mine(loop)) insert_point(builder_at_start(op_get_body(loop)));
  // An enclosing loop may skip this one every time, so it must poll too.
  return MAX_WORK;
}

// Returns a bound on the work that the op does without polling, up to MAX_WORK.
static int64_t process_op(RangeAnalysis *ranges, Op *op) {
  int64_t work = 1;
  FOR_EACH (region, op->regions) work += process_region(ranges, region);
  if (op->def == &scf_for || op->def == &scf_parallel)
    return process_counted_loop(ranges, op, work);
  if (op->def == &scf_while) {
    insert_point(builder_at_start(op_get_block(op, 1)));
    return MAX_WORK;
  }
  // This covers recursion, and lets a host's callee stop the call.
  if (op->def == &func_call || op->def == &func_call_indirect) insert_point(builder_after(op));
  return op->def == &memref_copy ? MAX_WORK : MIN(work, MAX_WORK);
}

static bool insert_cancellation_points(Pass *pass, Op *function) {
  SCOPED_RANGES ranges = {};
  process_op(&ranges, function);
  return true;
}

const PassDef cancellation_points_pass = {
    "insert-cancellation-points", "Makes long-running code poll whether its call is cancelled.",
    .per_function = true, .run = insert_cancellation_points};
