// Prefix sums of integers, and other scans with an exact operator. The terms of a tile are scanned
// in vectors, by log2(lanes) shuffles each. The rest of the loop then reads the running values from
// a buffer, and carries nothing.
//
//   for j: sum += t[j]; out[j] = f(sum)    =>    s = scan(sum, t)
//                                                for j: out[j] = f(s[j])
#include "passes/analysis/recurrence.h"
#include "passes/codegen/address.h"
#include "passes/codegen/strided.h"
#include "passes/irregular/fission.h"
#include "passes/lower/lower.h"

Value *get_scan_term(Op *loop, int position) {
  Value *carried = loop_get_iter_args(loop).items[position];
  Op *update = op_get_operand(op_get_body(loop)->last, position)->op;
  if (!update || update->block != op_get_body(loop) || update->operands.count != 2 ||
      !type_is_int_or_index(carried->type) || carried->type->width < 8)
    return nullptr;
  int side = INDEX_OF(update->operands, carried);
  return side >= 0 && get_reduction_combiner(update, side, false) == update->def
             ? op_get_operand(update, !side)
             : nullptr;
}

// A loop that only loads, updates and stores takes one cycle for each element, which a scan of
// 64-bit lanes and its passes through buffers do not reach.
static bool is_faster_as_scalar(Op *loop, Value *carried) {
  enum { MAX_BARE_LOOP_OPS = 5 };
  return type_get_storage_size(carried->type) >= 8 && op_count_tree(loop) <= MAX_BARE_LOOP_OPS;
}

bool has_scan(Op *loop) {
  if (!op_is(loop, &affine_for) || estimate_trip_count(loop) < VECTOR_FISSION_TILE) return false;
  bool is_observed = false;
  FOR_EACH (carried, loop_get_iter_args(loop)) {
    if (!get_scan_term(loop, carried_index) || is_faster_as_scalar(loop, carried)) return false;
    is_observed |= !value_has_one_use(carried) ||
                   !value_has_one_use(op_get_operand(op_get_body(loop)->last, carried_index));
  }
  return is_observed;
}

// The inclusive scan of the lanes of `vector`. The first steps stay within 16 bytes.
static Value *build_lane_scan(Builder *b, const OpDef *combiner, Value *vector) {
  Type *element = vector->type->element;
  int lanes = vector_count_lanes(vector),
      piece = SUBVECTOR_BYTES / (int)type_get_storage_size(element);
  Value *identity =
      build_constant(b, attr_get_splat(vector->type, get_combiner_identity(combiner, element)));
  for (int distance = 1; distance < lanes; distance *= 2) {
    SCOPED IntVec mask = {};
    for (int lane = 0; lane < lanes; lane++)
      if (distance < piece)
        vec_push(&mask,
                 lane % piece >= distance ? lane - distance : lanes + lane + piece - distance);
      else
        vec_push(&mask, lane & distance ? lane / distance * distance - 1 : lanes + lane);
    vector = build_binary(b, combiner, vector, build_shuffle(b, vector, identity, mask.span));
  }
  return vector;
}

// Stores the running values from `*total` on, which becomes the last of them. The value after
// iteration j is at `lanes + j` of the returned buffer.
static Value *scan_buffer(const Fission *f, Builder *outer, const OpDef *combiner, Value *terms,
                          int64_t lanes, Value **total) {
  Type *type = type_get_vector(INTS(lanes), terms->type->element);
  Value *sums = build_tile_buffer(outer, type->element, lanes + f->tile_size);
  Value *init = build_broadcast(outer, *total, type);
  build_affine_store(outer, init, sums, applied_map_from_constant(outer->ctx, 0));
  Op *loop = build_tile_loop(outer, build_index(outer, f->tile_size), lanes, VALUES(init));
  op_set_attr(loop, SCALAR, attr_get_unit(outer->ctx));
  Builder *b = (Builder[]){builder_at_end(op_get_body(loop))};
  AppliedMap group = applied_map_from_values(loop->module, VALUES(loop_get_induction(loop)));
  Value *carry = loop_get_iter_args(loop).items[0];
  Value *scanned = build_lane_scan(b, combiner, build_affine_load(b, type, terms, group));
  build_affine_store(b, build_binary(b, combiner, carry, scanned), sums,
                     shift_last_subscript(group, lanes));
  SCOPED IntVec last = {};
  while (last.count < lanes) vec_push(&last, lanes - 1);
  op_set_operands(b->before, VALUES(build_binary(b, combiner, carry,
                                                 build_shuffle(b, scanned, scanned, last.span))));
  *total = build_extract(outer, op_get_result(loop), INTS(0));
  return sums;
}

void build_scanned_part(const Fission *f, Builder *outer, Value *tile, ValueVec *carried) {
  Values updates = op_get_body(f->loop)->last->operands;
  SCOPED ValueVec scanned = {};
  FOR_EACH (next, updates)
    vec_push(&scanned,
             scan_buffer(f, outer, next->op->def,
                         map_get(&f->buffers, get_scan_term(f->loop, next_index)),
                         f->nest->target->vector_bytes / type_get_storage_size(next->type),
                         &carried->items[next_index]));
  Op *part = build_tile_loop(outer, build_index(outer, f->tile_size), 1, NO_VALUES);
  Builder *b = (Builder[]){builder_at_end(op_get_body(part))};
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(f->loop), OP(addi, tile, loop_get_induction(part)));
  FOR_EACH (sums, scanned) {
    AppliedMap after = shift_last_subscript(
        applied_map_from_values(part->module, VALUES(loop_get_induction(part))),
        sums->type->shape.items[0] - f->tile_size);
    Type *type = sums->type->element;
    map_set(&mapping, updates.items[sums_index], build_affine_load(b, type, sums, after));
    map_set(&mapping, loop_get_iter_args(f->loop).items[sums_index],
            build_affine_load(b, type, sums, shift_last_subscript(after, -1)));
  }
  clone_serial_ops(f, b, loop_get_induction(part), &mapping);
}
