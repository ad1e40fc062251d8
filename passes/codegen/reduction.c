#include "passes/codegen/reduction.h"
#include "passes/analysis/value_range.h"

// Marks the select that updates a position.
#define POSITION "weft.position"
enum { NO_POSITION = -1 };

void reductions_free(Reductions *reductions) {
  vec_free(&reductions->recurrences);
  vec_free(&reductions->positions);
}

static int find_position(Op *loop, Value *condition) {
  FOR_EACH (next, op_get_body(loop)->last->operands)
    if (next->op && op_get_attr(next->op, POSITION) && op_get_operand(next->op, 0) == condition)
      return next_index;
  return -1;
}

// A number that is not negative and grows with the iteration, in 32 bits if it fits.
static Value *build_iteration_number(Builder *b, Op *loop) {
  SCOPED_RANGES ranges = {};
  Value *induction = loop_get_induction(loop);
  if (range_contains((ValueRange){0, INT32_MAX}, get_value_range(&ranges, induction)))
    return build_integer_cast(b, induction, type_get_int(b->ctx, 32), true);
  return build_binary(b, &arith_subi, induction,
                      build_affine_folded(b, &affine_max, affine_for_get_lower(loop)));
}

Op *loop_add_iter_arg(Op *loop, Value *init) {
  Builder b = builder_before(loop);
  SCOPED ValueVec inits = {}, yielded = {};
  vec_append(&inits, loop_get_inits(loop));
  vec_push(&inits, init);
  Op *extended = build_affine_for(&b, affine_for_get_lower(loop), affine_for_get_upper(loop),
                                  affine_for_get_step(loop), inits.span);
  copy_discardable_attrs(loop, extended);
  Block *body = op_get_body(extended);
  block_inline(op_get_body(loop), body->last, SLICE(body->args, 0, inits.count));
  vec_append(&yielded, op_get_body(loop)->last->operands);
  vec_push(&yielded, LAST(body->args));
  op_set_operands(body->last, yielded.span);
  op_replace(loop, SLICE(extended->results, 0, loop->results.count));
  return extended;
}

void drop_overflow_flags(Op *op) {
  if (op_get_int(op, "overflowFlags"))
    op_set_attr(op, "overflowFlags", attr_get_enum(op_get_context(op), &overflow_enum, 0));
}

static Op *add_position(Op *loop, Value *condition) {
  Builder b = builder_at_end(op_get_body(loop));
  Value *number = build_iteration_number(&b, loop);
  b = builder_before(loop);
  loop = loop_add_iter_arg(loop, build_constant(&b, attr_get_scalar(number->type, NO_POSITION)));
  b = builder_at_end(op_get_body(loop));
  Value *next = build_select(&b, condition, number, LAST(loop_get_iter_args(loop)));
  op_set_attr(next->op, POSITION, attr_get_unit(b.ctx));
  op_set_operand(b.before, loop->results.count - 1, next);
  return loop;
}

Reductions reductions_prepare(Op **loop) {
  Reductions reductions = {};
  if (!(*loop)->results.count) return reductions;
  WALK (op, *loop) drop_overflow_flags(op);
  for (int i = 0; i < (*loop)->results.count; i++) {
    if (i == reductions.recurrences.count) {
      reductions.recurrences.count = 0;
      classify_recurrences(*loop, true, &reductions.recurrences);
    }
    Value *condition = reductions.recurrences.items[i].condition;
    if (condition && find_position(*loop, condition) < 0) *loop = add_position(*loop, condition);
    vec_push(&reductions.positions, condition ? find_position(*loop, condition) : -1);
  }
  return reductions;
}

void build_partial_inits(Builder *b, const Reductions *reductions, Values inits,
                         ValueVec *partial) {
  FOR_EACH (init, inits) {
    const OpDef *combiner = reductions->recurrences.items[init_index].combiner;
    vec_push(partial,
             combiner ? build_constant(b, attr_get_scalar(init->type, get_combiner_identity(
                                                                          combiner, init->type)))
                      : init);
  }
}

static Value *build_comparison(Builder *b, Recurrence key, int64_t predicate, Value *x, Value *y) {
  return key.comparison == &arith_cmpi ? build_cmpi(b, predicate, x, y)
                                       : build_cmpf(b, predicate, x, y);
}

// Whether `other` wins over `current` in the group of selections that has this position.
static Value *build_preference(Builder *b, const Reductions *reductions, int position,
                               Values current, Values other) {
  Value *own_position = current.items[position], *other_position = other.items[position];
  FOR_EACH (key, reductions->recurrences) {
    if (!key.comparison || reductions->positions.items[key_index] != position) continue;
    Value *x = other.items[key_index], *y = current.items[key_index];
    // In both kinds of comparison, each strict order is even and precedes its non-strict one.
    static_assert(CMPI_SLT % 2 == 0 && CMPF_OGT % 2 == 0);
    bool is_strict = key.predicate % 2 == 0;
    Value *is_better = build_comparison(b, key, key.predicate - !is_strict, x, y);
    Value *is_tie = build_comparison(
        b, key, key.comparison == &arith_cmpi ? (int64_t)CMPI_EQ : (int64_t)CMPF_OEQ, x, y);
    Value *wins_tie = build_cmpi(b, is_strict ? CMPI_ULT : CMPI_SGT, other_position, own_position);
    return build_binary(b, &arith_ori, is_better, build_binary(b, &arith_andi, is_tie, wins_tie));
  }
  return build_cmpi(b, CMPI_SGT, other_position, own_position);
}

void build_merge(Builder *b, const Reductions *reductions, ValueVec *merged, Values other) {
  SCOPED ValueVec current = {};
  vec_append(&current, merged->span);
  FOR_EACH (recurrence, reductions->recurrences) {
    int i = recurrence_index;
    merged->items[i] =
        recurrence.combiner
            ? build_binary(b, recurrence.combiner, current.items[i], other.items[i])
            : build_select(b,
                           build_preference(b, reductions, (int)reductions->positions.items[i],
                                            current.span, other),
                           other.items[i], current.items[i]);
  }
}

void build_lane_merge(Builder *b, const Reductions *reductions, ValueVec *merged, Values vectors) {
  SCOPED ValueVec low = {}, high = {};
  vec_append(&low, vectors);
  vec_append(&high, vectors);
  for (int half = vectors.count ? vector_count_lanes(LAST(vectors)) / 2 : 0; half; half /= 2) {
    FOR_EACH (vector, low) {
      high.items[vector_index] =
          half > 1 ? build_extract_lanes(b, vector, half, half) : build_extract(b, vector, INTS(1));
      low.items[vector_index] =
          half > 1 ? build_extract_lanes(b, vector, 0, half) : build_extract(b, vector, INTS(0));
    }
    build_merge(b, reductions, &low, high.span);
  }
  build_merge(b, reductions, merged, low.span);
}
