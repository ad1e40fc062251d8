// Running minima and maxima that keep the old value if a comparison holds:
//
//   %min' = %min < %x ? %min : %x     =>     %min' = %min >= %x ? %x : %min
//
// The second form is a selection, which lanes and threads can share. For floats the two differ
// only if a NaN is compared, so the loop also tests for that, and then runs again in its old form.
#include "passes/codegen/reduction.h"
#include "passes/irregular/nest.h"
#include "passes/lower/lower.h"

// The select that keeps the iter_arg at `position` if it compares favourably; null if none does.
static Op *match_extremum(Op *loop, int position) {
  Op *select = op_get_operand(op_get_body(loop)->last, position)->op;
  Value *carried = loop_get_iter_args(loop).items[position];
  if (!op_is(select, &arith_select) || op_get_operand(select, 1) != carried) return nullptr;
  Op *comparison = op_get_operand(select, 0)->op;
  int64_t predicate = comparison ? op_get_int(comparison, "predicate") : 0;
  bool is_order = op_is(comparison, &arith_cmpf)
                      ? predicate >= CMPF_OGT && predicate <= CMPF_OLE
                      : op_is(comparison, &arith_cmpi) && predicate >= CMPI_SLT;
  return is_order && type_is_scalar(carried->type) && CONTAINS(comparison->operands, carried) &&
                 CONTAINS(comparison->operands, op_get_operand(select, 2)) &&
                 op_get_operand(select, 2) != carried
             ? select
             : nullptr;
}

bool has_running_extremum(Op *loop) {
  if (!op_is(loop, &affine_for) || (op_get_effect_kinds(loop) & ~(EFFECT_READ | EFFECT_OUTSIDE)) ||
      estimate_trip_count(loop) < MIN_TINY_LOOP_TRIPS)
    return false;
  for (int i = 0; i < loop->results.count; i++)
    if (match_extremum(loop, i)) return true;
  return false;
}

// Each kind of order has four predicates, whose complements are in the reverse order.
static void invert_selection(Op *select) {
  Op *comparison = op_get_operand(select, 0)->op;
  int64_t predicate = op_get_int(comparison, "predicate");
  bool is_float = op_is(comparison, &arith_cmpf);
  int64_t first = is_float ? (int64_t)CMPF_OGT : predicate < CMPI_ULT ? CMPI_SLT : CMPI_ULT;
  int64_t complement = first + 3 - (predicate - first);
  Builder b = builder_before(select);
  Value *x = op_get_operand(comparison, 0), *y = op_get_operand(comparison, 1);
  Value *takes = is_float ? build_cmpf(&b, complement, x, y) : build_cmpi(&b, complement, x, y);
  op_set_operands(select, VALUES(takes, op_get_operand(select, 2), op_get_operand(select, 1)));
}

void invert_running_extrema(Op *loop) {
  Builder *b = (Builder[]){builder_before(loop)};
  Op *original = build_clone(b, loop, nullptr);
  int count = loop->results.count;
  Value *no = build_constant(b, attr_get_bool(b->ctx, false)), *starts_unordered = no;
  loop = loop_add_iter_arg(loop, no);
  *b = builder_before(loop);
  Builder inside = builder_at_end(op_get_body(loop));
  for (int i = 0; i < count; i++) {
    Op *select = match_extremum(loop, i);
    if (!select) continue;
    Value *candidate = op_get_operand(select, 2), *init = loop_get_inits(loop).items[i];
    invert_selection(select);
    if (!type_is_float(candidate->type)) continue;
    starts_unordered = OP(ori, starts_unordered, CMPF(UNO, init, init));
    op_set_operand(inside.before, count,
                   build_binary(&inside, &arith_ori, op_get_operand(inside.before, count),
                                build_cmpf(&inside, CMPF_UNO, candidate, candidate)));
  }
  *b = builder_after(loop);
  Values results = SLICE(loop->results, 0, count);
  Op *choice = build_scf_if(b, OP(ori, starts_unordered, LAST(loop->results)),
                            values_get_types(results), true);
  op_set_attr(choice, UNLIKELY, attr_get_unit(b->ctx));
  FOR_EACH (result, results) value_replace_uses(result, choice->results.items[result_index]);
  op_move_before(original, op_get_block(choice, 0)->last);
  op_set_operands(op_get_block(choice, 0)->last, original->results);
  op_set_operands(op_get_block(choice, 1)->last, results);
}
