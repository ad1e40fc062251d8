// The serial part of a stream compaction. The buffers of a tile are compressed in place to the
// iterations whose condition holds. The conditional's body then runs for all that are left, with
// its counters linear in the loop, so that it can be vectorized too.
//
//   for j: if c[j]: out[n++] = t[j]    =>    m = compress(t, c)
//                                            for j < m: out[n + j] = t[j];  n += m
#include "passes/irregular/fission.h"
#include "passes/lower/lower.h"

enum { GROUP_LANES = 8, GROUP_BYTES = 32 };

// By how much the conditional increments the iter_arg at `position`; 0 if not by a constant.
static int64_t get_increment(const Fission *f, int position) {
  Value *result = op_get_operand(op_get_body(f->loop)->last, position);
  Op *update = op_get_operand(op_get_body(f->branch)->last, result->index)->op;
  int64_t increment;
  return op_is(update, &arith_addi) &&
                 op_get_operand(update, 0) == loop_get_iter_args(f->loop).items[position] &&
                 value_get_int(op_get_operand(update, 1), &increment) && increment > 0 &&
                 increment <= INT16_MAX
             ? increment
             : 0;
}

bool has_counter(const Fission *f) {
  for (int i = 0; i < f->loop->results.count; i++)
    if (get_increment(f, i)) return true;
  return false;
}

static Value *build_set_lane_count(Builder *b, Value *mask) {
  Type *type = type_get_vector(INTS(1), type_get_int(b->ctx, vector_count_lanes(mask)));
  Value *bits = build_extract(b, build_value(b, &vector_bitcast, VALUES(mask), type), INTS(0));
  return build_unary(b, &math_ctpop, build_integer_cast(b, bits, type_get_index(b->ctx), false));
}

// Stores the lanes of `vector` that `mask` selects, from `count` on.
static void build_compress(Builder *b, Value *buffer, Value *count, Value *mask, Value *vector) {
  int lanes = GROUP_BYTES / (int)type_get_storage_size(vector->type->element);
  for (int first = 0; first < GROUP_LANES; first += lanes) {
    Value *part = build_extract_lanes(b, mask, first, lanes);
    Op *store = BUILD(
        b, &vector_compressstore,
        .operands = VALUES(buffer, count, part, build_extract_lanes(b, vector, first, lanes)));
    op_set_attr(store, MAY_OVERWRITE, attr_get_unit(b->ctx));
    count = OP(addi, count, build_set_lane_count(b, part));
  }
}

// Returns how many iterations are left. `positions`, unless null, gets their indices in the tile.
static Value *compress_buffers(const Fission *f, Builder outer, Value *positions) {
  Value *size = build_index(&outer, f->tile_size);
  Op *loop = build_tile_loop(&outer, size, GROUP_LANES, VALUES(build_index(&outer, 0)));
  op_set_attr(loop, SCALAR, attr_get_unit(outer.ctx));
  Builder *b = (Builder[]){builder_at_end(op_get_body(loop))};
  AppliedMap group = applied_map_from_values(loop->module, VALUES(loop_get_induction(loop)));
  Value *conditions = map_get(&f->buffers, op_get_operand(f->branch, 0));
  Type *words = type_get_vector(INTS(GROUP_LANES), conditions->type->element);
  Value *flags = build_affine_load(b, words, conditions, group);
  Value *mask = CMPI(SLT, flags, build_int_like(b, flags, 0)),
        *count = loop_get_iter_args(loop).items[0];
  FOR_EACH (entry, f->buffers) {
    Value *buffer = entry.value;
    Type *type = type_with_element(words, buffer->type->element);
    if (buffer != conditions)
      build_compress(b, buffer, count, mask, build_affine_load(b, type, buffer, group));
  }
  if (positions) {
    Value *first = build_integer_cast(b, loop_get_induction(loop), words->element, true);
    Value *lanes = build_constant(b, attr_get_dense(words, INTS(0, 1, 2, 3, 4, 5, 6, 7)));
    build_compress(b, positions, count, mask, OP(addi, build_broadcast(b, first, words), lanes));
  }
  op_set_operands(b->before, VALUES(OP(addi, count, build_set_lane_count(b, mask))));
  return op_get_result(loop);
}

static Value *build_advanced(Builder *b, Value *counter, Value *count, int64_t increment) {
  Value *distance = OP(muli, count, build_index(b, increment));
  return OP(addi, counter, build_integer_cast(b, distance, counter->type, true));
}

// Whether the counter at `position` stays within the signed range of its type.
static bool never_wraps(const Fission *f, int position) {
  Value *init = loop_get_inits(f->loop).items[position];
  int64_t first, trips = affine_for_get_trip_count(f->loop);
  return value_get_int(init, &first) && first >= 0 && first <= INT32_MAX && trips != DYNAMIC &&
         trips <= INT32_MAX &&
         first + trips * get_increment(f, position) <= get_full_range(init->type->width).max;
}

// Makes the subscripts that `current`, which is `start + step * increment`, is cast to linear.
static void linearize_casts(Value *current, Value *start, Value *step, int64_t increment) {
  FOR_USES (use, current) {
    if (!op_is(use->user, &arith_index_cast) && !op_is(use->user, &arith_index_castui)) continue;
    Builder b = builder_before(use->user);
    Value *first = build_integer_cast(&b, start, step->type, true);
    value_replace_uses(op_get_result(use->user), build_advanced(&b, first, step, increment));
  }
}

// Whether the conditional uses the induction variable, which is then computed from positions.
static bool needs_positions(const Fission *f) {
  FOR_USES (use, loop_get_induction(f->loop))
    if (op_contains(f->branch, use->user)) return true;
  return false;
}

void build_compressed_part(const Fission *f, Builder *outer, Value *tile, ValueVec *carried) {
  Value *positions = needs_positions(f)
                         ? build_tile_buffer(outer, type_get_int(outer->ctx, 32), f->tile_size)
                         : nullptr;
  Value *count = compress_buffers(f, *outer, positions);
  SCOPED ValueVec inits = {}, yielded = {};
  FOR_EACH (value, *carried)
    if (!get_increment(f, value_index)) vec_push(&inits, value);
  Op *part = build_tile_loop(outer, count, 1, inits.span);
  op_set_attr(part, CHUNK, attr_get_i64(outer->ctx, f->tile_size / 4));
  Builder *b = (Builder[]){builder_at_end(op_get_body(part))};
  Value *step = loop_get_induction(part);
  SCOPED_MAP mapping = {};
  if (positions) {
    Value *position = build_affine_load(b, positions->type->element, positions,
                                        applied_map_from_values(part->module, VALUES(step)));
    map_set(&mapping, loop_get_induction(f->loop),
            OP(addi, tile, build_integer_cast(b, position, tile->type, false)));
  }
  int kept_count = 0;
  FOR_EACH (argument, loop_get_iter_args(f->loop)) {
    int64_t increment = get_increment(f, argument_index);
    map_set(&mapping, argument,
            increment ? build_advanced(b, carried->items[argument_index], step, increment)
                      : loop_get_iter_args(part).items[kept_count++]);
  }
  clone_serial_ops(f, b, step, &mapping);
  FOR_EACH (argument, loop_get_iter_args(f->loop)) {
    int64_t increment = get_increment(f, argument_index);
    Value **value = &carried->items[argument_index];
    if (!increment) {
      *value = part->results.items[yielded.count];
      vec_push(&yielded,
               remap_value(&mapping, op_get_operand(op_get_body(f->loop)->last, argument_index)));
      continue;
    }
    if (argument->type->kind == TYPE_INT && never_wraps(f, argument_index))
      linearize_casts(remap_value(&mapping, argument), *value, step, increment);
    *value = build_advanced(outer, *value, count, increment);
  }
  op_set_operands(b->before, yielded.span);
}
