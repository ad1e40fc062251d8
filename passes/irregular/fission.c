// Loop fission with scalar expansion, for a loop that a recurrence or a scatter keeps serial. In
// each tile of iterations, the ops that depend on neither run first, in a loop that can be
// vectorized, and pass their values on through buffers.
//
//   for i: bins[f(a[i])] += 1     =>    for tile: { for j: t[j] = f(a[tile + j])
//                                                   for j: bins[t[j]] += 1 }
//
// If the serial part is one conditional, as in a stream compaction, the second loop visits only the
// set bits of the tile's conditions, and has no branch to mispredict. compaction.c and scans.c
// vectorize the second loop too.
#include "passes/irregular/fission.h"
#include "ir/core/captures.h"
#include "passes/codegen/vectorize.h"
#include "passes/lower/lower.h"

bool is_parallel_value(const Fission *f, Value *value) {
  return value == loop_get_induction(f->loop) || !value_is_inside(value, f->loop) ||
         (value->op && map_get(&f->parallel, value->op));
}

static bool is_parallel_op(const Fission *f, Op *op) {
  SCOPED ValueVec captures = {};
  collect_captures(op, &captures);
  FOR_EACH (value, captures)
    if (!is_parallel_value(f, value) ||
        (value->type->kind == TYPE_MEMREF && is_written_in(f->loop, value)))
      return false;
  FOR_EACH (result, op->results)
    if (!type_is_scalar(result->type)) return false;
  return op->next;
}

static bool can_skip_iterations(const Fission *f, Op *branch) {
  if (!op_is(branch, &scf_if) || !is_parallel_value(f, op_get_operand(branch, 0)) ||
      !value_is_inside(op_get_operand(branch, 0), f->loop))
    return false;
  Block *otherwise = op_get_block(branch, 1);
  if (otherwise && otherwise->first != otherwise->last) return false;
  FOR_EACH (next, op_get_body(f->loop)->last->operands)
    if (next->op != branch || op_get_operand(otherwise->last, next->index) !=
                                  loop_get_iter_args(f->loop).items[next_index])
      return false;
  return true;
}

// Whether the second loop computes the value again, since that costs no more than a buffer.
static bool is_recomputed(const Fission *f, Value *value) {
  Op *op = value->op;
  if (!op || !value_is_inside(value, f->loop)) return true;
  if (type_is_bool(value->type) || f->kind == FISSION_COMPRESS) return false;
  if (!op_is(op, &affine_load) && !op_is(op, &affine_apply) && !op_is(op, &arith_index_cast) &&
      !op_is(op, &arith_index_castui) && !op_is(op, &arith_extui) && !op_is(op, &arith_extsi))
    return false;
  FOR_EACH (operand, op->operands)
    if (op_is(op, &affine_load) && operand->op && value_is_inside(operand, f->loop)) return false;
  return true;
}

Value *build_tile_buffer(Builder *b, Type *element, int64_t count) {
  return build_alloc(b, &memref_alloca, type_get_memref(INTS(count), element, nullptr, nullptr),
                     NO_VALUES);
}

// An i1 takes an i32, and only elements of 32 or 64 bits are compressed.
static void add_buffer(Fission *f, Builder *b, Value *value) {
  Type *element = value->type;
  if (type_is_bool(element) || (f->kind == FISSION_COMPRESS && !type_is_float(element)))
    element = type_get_int(b->ctx, element->width > 32 ? 64 : 32);
  if (!map_get(&f->buffers, value))
    map_set(&f->buffers, value, build_tile_buffer(b, element, f->tile_size));
}

// Allocates buffers for `value` or, if it is recomputed, for its operands.
static void add_buffers(Fission *f, Builder *b, Value *value) {
  if (!is_parallel_value(f, value) || map_get(&f->buffers, value)) return;
  if (!is_recomputed(f, value))
    add_buffer(f, b, value);
  else if (value->op && value_is_inside(value, f->loop))
    FOR_EACH (operand, value->op->operands) add_buffers(f, b, operand);
}

static void allocate_buffers(Fission *f, Builder *b) {
  for (int i = 0; f->kind == FISSION_SCAN && i < f->loop->results.count; i++)
    add_buffer(f, b, get_scan_term(f->loop, i));
  FOR_OPS (op, op_get_body(f->loop)) {
    SCOPED ValueVec captures = {};
    if (!map_get(&f->parallel, op)) collect_captures(op, &captures);
    FOR_EACH (value, captures) add_buffers(f, b, value);
  }
}

static void partition_body(Fission *f) {
  int serial_count = 0;
  FOR_OPS (op, op_get_body(f->loop))
    if (is_parallel_op(f, op))
      map_add(&f->parallel, op);
    else if (op->next && !serial_count++)
      f->branch = op;
  if (serial_count != 1 || !can_skip_iterations(f, f->branch)) f->branch = nullptr;
}

static void fission_free(Fission *f) {
  map_free(&f->parallel);
  map_free(&f->buffers);
}
#define SCOPED_FISSION [[gnu::cleanup(fission_free)]] Fission

Op *build_tile_loop(Builder *b, Value *count, int64_t step, Values inits) {
  AppliedMap upper = applied_map_compose(b->block->module,
                                         applied_map_from_values(b->block->module, VALUES(count)));
  return build_affine_for(b, applied_map_from_constant(b->ctx, 0), upper, step, inits);
}

static void build_parallel_part(const Fission *f, Builder outer, Value *tile) {
  Op *part = build_tile_loop(&outer, build_index(&outer, f->tile_size), 1, NO_VALUES);
  op_set_attr(part, INDEPENDENT, attr_get_unit(outer.ctx));
  Builder *b = (Builder[]){builder_at_end(op_get_body(part))};
  AppliedMap position = applied_map_from_values(part->module, VALUES(loop_get_induction(part)));
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(f->loop), OP(addi, tile, loop_get_induction(part)));
  FOR_EACH (entry, f->parallel) build_clone(b, (Op *)entry.key, &mapping);
  FOR_EACH (entry, f->buffers) {
    Value *buffer = entry.value, *value = remap_value(&mapping, (Value *)entry.key);
    build_affine_store(b, build_integer_cast(b, value, buffer->type->element, true), buffer,
                       position);
  }
}

// The conditions of a tile, as the bits of an integer.
static Value *build_condition_bits(Builder *b, Value *buffer) {
  Type *bits = type_get_int(b->ctx, (int)type_count_elements(buffer->type));
  Value *flags = build_affine_load(b, type_get_vector(buffer->type->shape, buffer->type->element),
                                   buffer, applied_map_from_constant(b->ctx, 0));
  Value *mask = CMPI(SLT, flags, build_int_like(b, flags, 0));
  return build_extract(
      b, build_value(b, &vector_bitcast, VALUES(mask), type_get_vector(INTS(1), bits)), INTS(0));
}

void clone_serial_ops(const Fission *f, Builder *b, Value *position, Map *mapping) {
  FOR_EACH (entry, f->buffers) {
    Value *buffer = entry.value, *value = (Value *)entry.key;
    Value *loaded = build_affine_load(b, buffer->type->element, buffer,
                                      applied_map_from_values(f->loop->module, VALUES(position)));
    if (value_is_inside(value, f->loop) && value->op)
      map_set(mapping, value, build_integer_cast(b, loaded, value->type, true));
  }
  if (f->branch)
    map_set(mapping, op_get_operand(f->branch, 0), build_constant(b, attr_get_bool(b->ctx, true)));
  FOR_OPS (op, op_get_body(f->loop)) {
    if (map_get(&f->parallel, op) || (op->results.count && map_get(mapping, op_get_result(op))))
      continue;
    SCOPED ValueVec captures = {};
    collect_captures(op, &captures);
    FOR_EACH (value, captures) clone_slice(b, value, f->loop, mapping);
    if (op->next) build_clone(b, op, mapping);
  }
}

static void build_serial_part(const Fission *f, Builder *b, Value *tile, ValueVec *carried) {
  Type *index = type_get_index(b->ctx);
  Value *bits = f->branch
                    ? build_condition_bits(b, map_get(&f->buffers, op_get_operand(f->branch, 0)))
                    : nullptr;
  SCOPED ValueVec inits = {}, yielded = {};
  vec_append(&inits, carried->span);
  if (bits) vec_push(&inits, bits);
  Value *count = bits ? build_integer_cast(b, build_unary(b, &math_ctpop, bits), index, false)
                      : build_index(b, f->tile_size);
  Op *part = build_tile_loop(b, count, 1, inits.span);
  op_set_attr(part, SCALAR, attr_get_unit(b->ctx));
  b = (Builder[]){builder_at_end(op_get_body(part))};
  if (bits) bits = LAST(loop_get_iter_args(part));
  Value *position = bits ? build_integer_cast(b, build_unary(b, &math_cttz, bits), index, false)
                         : loop_get_induction(part);
  SCOPED_MAP mapping = {};
  map_set(&mapping, loop_get_induction(f->loop), OP(addi, tile, position));
  map_values(&mapping, loop_get_iter_args(f->loop),
             SLICE(loop_get_iter_args(part), 0, carried->count));
  clone_serial_ops(f, b, position, &mapping);
  FOR_EACH (next, op_get_body(f->loop)->last->operands) {
    vec_push(&yielded, remap_value(&mapping, next));
    carried->items[next_index] = part->results.items[next_index];
  }
  if (bits) vec_push(&yielded, OP(andi, bits, OP(addi, bits, build_int_like(b, bits, -1))));
  op_set_operands(b->before, yielded.span);
}

static int64_t get_tile_size(FissionKind kind) {
  return kind == FISSION_COMPRESS || kind == FISSION_SCAN ? VECTOR_FISSION_TILE : MAX_MASKED_LANES;
}

// Builds the tiled form of `loop`, whose trip count is a multiple of the tile, in front of it.
static Op *build_tiles(Nest *nest, Op *loop, FissionKind kind) {
  SCOPED_FISSION f = {nest, loop, kind, get_tile_size(kind)};
  Builder b = builder_before(loop);
  Op *tiles = build_affine_for(&b, affine_for_get_lower(loop), affine_for_get_upper(loop),
                               f.tile_size, loop_get_inits(loop));
  b = builder_at_end(op_get_body(tiles));
  partition_body(&f);
  allocate_buffers(&f, &b);
  build_parallel_part(&f, b, loop_get_induction(tiles));
  SCOPED ValueVec carried = {};
  vec_append(&carried, loop_get_iter_args(tiles));
  (kind == FISSION_COMPRESS ? build_compressed_part
   : kind == FISSION_SCAN   ? build_scanned_part
                            : build_serial_part)(&f, &b, loop_get_induction(tiles), &carried);
  op_set_operands(b.before, carried.span);
  rewrite_greedily(tiles, nullptr, true);
  relax_subscripts(tiles);
  erase_dead_ops(tiles);
  mark_independent_loops(nest, tiles);
  return tiles;
}

static bool can_compress(const Fission *f) {
  SCOPED ValueVec captures = {};
  collect_captures(f->branch, &captures);
  FOR_EACH (value, captures)
    if (type_is_float(value->type) && value->type->width < 32) return false;
  return has_permutes(f->nest) && op_get_operand(f->branch, 0)->op && has_counter(f);
}

static FissionKind choose_kind(Nest *nest, Op *loop) {
  SCOPED_FISSION f = {nest, loop};
  partition_body(&f);
  if (f.branch)
    return estimate_trip_count(loop) >= VECTOR_FISSION_TILE && can_compress(&f) ? FISSION_COMPRESS
                                                                                : FISSION_SET_BITS;
  if (!has_scan(loop)) return FISSION_SERIAL;
  for (int i = 0; i < loop->results.count; i++)
    if (!is_parallel_value(&f, get_scan_term(loop, i))) return FISSION_SERIAL;
  return FISSION_SCAN;
}

// Leaves the IR as it was.
static bool is_fission_profitable(Nest *nest, Op *loop, FissionKind kind) {
  Op *tiles = build_tiles(nest, loop, kind);
  SCOPED OpVec parts = {};
  collect_inner_loops(tiles, &parts);
  bool is_profitable = parts.count > 1 && plan_loop(nest, parts.items[0]).lanes > 1;
  if (kind == FISSION_SCAN) is_profitable = is_profitable && plan_loop(nest, LAST(parts)).lanes > 1;
  if (kind == FISSION_SERIAL)
    is_profitable =
        is_profitable && estimate_iteration(nest, tiles) <
                             0.8 * (double)get_tile_size(kind) * estimate_iteration(nest, loop);
  op_erase(tiles);
  return is_profitable;
}

Op *split_vectorizable_part(Nest *nest, Op *loop) {
  static const char *const phrases[] = {[FISSION_SERIAL] = "",
                                        [FISSION_SET_BITS] =
                                            " and its branch replaced by a loop over set bits",
                                        [FISSION_COMPRESS] = " and its elements compressed",
                                        [FISSION_SCAN] = " and scanned in vectors"};
  if (affine_for_get_step(loop) != 1 || estimate_trip_count(loop) < 2 * MAX_MASKED_LANES ||
      op_count_tree(loop) > nest->parameters->max_interleaved_ops)
    return nullptr;
  FissionKind kind = choose_kind(nest, loop);
  if (!is_fission_profitable(nest, loop, kind)) return nullptr;
  record_action(nest, "loop at line %d distributed%s", loop->loc.line, phrases[kind]);
  loop = peel_remainder(loop, get_tile_size(kind)).groups;
  Op *tiles = build_tiles(nest, loop, kind);
  op_replace(loop, tiles->results);
  if (kind == FISSION_COMPRESS) hoist_assertions(nest, tiles);
  if (kind == FISSION_COMPRESS || kind == FISSION_SCAN) prefetch_next_tile(nest, tiles);
  return tiles;
}
