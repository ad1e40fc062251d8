// Software prefetches and non-temporal stores. Neither changes a result.
#include "passes/codegen/address.h"
#include "passes/irregular/nest.h"

static void build_prefetch(Builder *b, Value *memref, AppliedMap index) {
  SCOPED ValueVec operands = {};
  vec_push(&operands, memref);
  for (int dim = 0; dim < index.map->results.count; dim++)
    vec_push(&operands, build_affine_folded(b, &affine_apply, applied_map_slice(index, dim, 1)));
  BUILD(b, &memref_prefetch, .operands = operands.span,
        .attrs = NAMED_ATTRS({"isWrite", attr_get_bool(b->ctx, false)},
                             {"localityHint", attr_get_scalar(type_get_int(b->ctx, 32), 3)},
                             {"isDataCache", attr_get_bool(b->ctx, true)}));
}

static bool is_larger_than(Value *memref, int64_t bytes) {
  return get_memref_bytes(memref->type) == DYNAMIC || get_memref_bytes(memref->type) > bytes;
}

// The load directly in `loop` that `value` is, but for casts; null if there is none.
static Op *find_index_load(Value *value, Op *loop) {
  Op *op = value->op;
  while (op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui) ||
         op_is(op, &arith_extsi) || op_is(op, &arith_extui))
    op = op_get_operand(op, 0)->op;
  return op_is(op, &affine_load) && op->block == op_get_body(loop) ? op : nullptr;
}

// Repeats `load` for a later iteration, with the subscript that advances clamped to its dimension.
// A short loop looks ahead along the loop around it instead. Returns null if nothing advances.
static Value *build_future_load(Builder *b, Op *load, Op *loop) {
  AffineAccess access;
  affine_get_access(load, &access);
  SCOPED IntVec steps = {}, outer_steps = {};
  Op *outer = op_find_enclosing(loop, &affine_for);
  if (!compute_index_steps(access.index, loop_get_induction(loop), &steps)) return nullptr;
  int64_t distance = PREFETCH_ITERATIONS;
  if (outer && estimate_trip_count(loop) <= 4 * PREFETCH_ITERATIONS &&
      compute_index_steps(access.index, loop_get_induction(outer), &outer_steps) &&
      CONTAINS(outer_steps, 1)) {
    distance = ceil_div(PREFETCH_ITERATIONS, (int64_t)estimate_trip_count(loop) + 1);
    steps.count = 0;
    vec_append(&steps, outer_steps.span);
  }
  SCOPED ValueVec subscripts = {};
  FOR_EACH (step, steps) {
    if (step < 0 || step > MAX_BORDER_WIDTH) return nullptr;
    Value *subscript = build_affine_folded(
        b, &affine_apply,
        shift_index(applied_map_slice(access.index, step_index, 1), INTS(step), distance));
    Value *size = build_dim(b, access.memref, step_index);
    Value *last = build_binary(b, &arith_subi, size, build_index(b, 1));
    vec_push(&subscripts, step ? build_binary(b, &arith_minui, subscript, last) : subscript);
  }
  return CONTAINS(steps, 1)
             ? build_affine_load(b, access.value->type, access.memref,
                                 applied_map_from_values(load->module, subscripts.span))
             : nullptr;
}

// How many cache lines to prefetch for `table[row, ...]`.
static int64_t count_prefetched_lines(Nest *nest, Value *table) {
  int64_t row_bytes = type_get_storage_size(table->type->element);
  FOR_EACH (size, DROP(table->type->shape, 1)) row_bytes = size_mul(row_bytes, size);
  if (row_bytes == DYNAMIC) return is_larger_than(table, nest->target->l2_bytes);
  // Out-of-order execution overlaps the misses of single elements, unless they go to memory.
  int64_t threshold = row_bytes < CACHE_LINE ? nest->target->l3_bytes / 4 : nest->target->l2_bytes;
  return get_memref_bytes(table->type) > threshold ||
                 (row_bytes >= CACHE_LINE && is_larger_than(table, threshold))
             ? MIN(ceil_div(row_bytes, CACHE_LINE), MAX_PREFETCHED_LINES)
             : 0;
}

void prefetch_indirect_rows(Nest *nest, Op *loop) {
  SCOPED_MAP seen = {};
  SCOPED OpVec accesses = {};
  WALK_LIKELY (op, loop)
    if (affine_get_access(op, &(AffineAccess){})) vec_push(&accesses, op);
  FOR_EACH (op, accesses) {
    AffineAddress address = affine_get_address(op, 0);
    Value *table = address.memref;
    if (!type_get_rank(table->type) || value_is_inside(table, loop)) continue;
    AffineExpr *leading = address.index.map->results.items[0];
    if (leading->left || leading->kind == EXPR_CONSTANT) continue;
    Value *row = applied_map_get_operand(address.index, leading);
    Op *load = find_index_load(row, loop);
    int64_t line_count = count_prefetched_lines(nest, table);
    // The size of a dynamic dimension may be just an upper bound in unchecked code.
    if (!load || !line_count || !type_has_static_shape(op_get_operand(load, 0)->type) ||
        is_written_in(nest->root, op_get_operand(load, 0)) || !map_add(&seen, table))
      continue;
    Builder b = builder_after(load);
    SCOPED_MAP mapping = {};
    map_set(&mapping, op_get_result(load), build_future_load(&b, load, loop));
    if (!map_get(&mapping, op_get_result(load))) continue;
    SCOPED ValueVec subscripts = {};
    vec_push(&subscripts, clone_slice(&b, row, loop, &mapping));
    while (subscripts.count < type_get_rank(table->type)) vec_push(&subscripts, build_index(&b, 0));
    for (int64_t line = 0; line < line_count; line++)
      build_prefetch(
          &b, table,
          shift_last_subscript(applied_map_from_values(op->module, subscripts.span),
                               line * CACHE_LINE / type_get_storage_size(table->type->element)));
    record_action(nest, "indirect rows prefetched");
  }
}

void choose_prefetching_loop(Op *loop) {
  Op *longest = nullptr;
  int64_t max_op_count = 0;
  FOR_OPS (op, op_get_body(loop)) {
    int64_t op_count = op_is(op, &affine_for) && !is_short_loop(op)
                           ? size_mul(affine_for_get_trip_count(op), op_count_tree(op))
                           : 0;
    if (op_count > max_op_count) longest = op, max_op_count = op_count;
  }
  if (longest) op_set_attr(longest, PREFETCHING, attr_get_unit(op_get_context(loop)));
}

// The blocks of adjacent iterations must be adjacent in memory.
static void prefetch_block(Op *host, PackedBlock block, AppliedMap next, int64_t iteration_count) {
  Module *module = host->module;
  int64_t line = CACHE_LINE / type_get_storage_size(block.memref->type->element);
  int64_t line_count =
      ceil_div(block.element_count * iteration_count, line * affine_for_get_trip_count(host));
  if (line_count > MAX_PREFETCHED_LINES || affine_for_get_step(host) != 1) return;
  Builder b = builder_at_start(op_get_body(host));
  SCOPED AffineExprVec columns = {};
  while (next.map->results.count + columns.count < type_get_rank(block.memref->type))
    vec_push(&columns, expr_get_constant(b.ctx, 0));
  LAST(columns) = expr_apply_constant(EXPR_MUL, expr_get_dim(b.ctx, 0), line_count * line);
  AppliedMap index = applied_map_join(
      module, next,
      applied_map_chain(module, applied_map_from_values(module, VALUES(loop_get_induction(host))),
                        columns.span));
  for (int64_t i = 0; i < line_count; i++)
    build_prefetch(&b, block.memref, shift_last_subscript(index, i * line));
}

// Otherwise memory would be idle while the lanes work on their buffers.
void prefetch_next_blocks(Nest *nest, Op *wide, Value *induction, const PackedBlockVec *blocks) {
  AppliedMap next =
      shift_index(applied_map_from_values(wide->module, VALUES(loop_get_induction(wide))),
                  INTS(affine_for_get_step(wide)), 1);
  FOR_OPS (host, op_get_body(wide))
    FOR_EACH (block, *blocks) {
      SCOPED IntVec steps = {};
      if (op_get_attr(host, PREFETCHING) && (block.copies_in || block.copies_out) &&
          is_larger_than(block.memref, nest->target->l2_bytes) && !block.memref->type->layout &&
          compute_index_steps(block.block, induction, &steps) && LAST(steps) == 1)
        prefetch_block(host, block,
                       applied_map_substitute(wide->module, block.block, induction, next),
                       affine_for_get_step(wide));
    }
}

// How many bytes the access moves in each iteration of the loop around it; DYNAMIC if unknown.
static int64_t get_stream_stride(Op *op, AffineAccess access) {
  Op *loop = op_get_parent(op);
  SCOPED IntVec steps = {}, strides = {};
  int64_t offset, distance = 0;
  if (!op_is(loop, &affine_for) || !type_get_strides(access.memref->type, &strides, &offset) ||
      !compute_index_steps(access.index, loop_get_induction(loop), &steps))
    return DYNAMIC;
  FOR_EACH (operand, access.index.operands)
    if (operand != loop_get_induction(loop) && value_is_inside(operand, loop)) return DYNAMIC;
  FOR_EACH (step, steps)
    if (step) distance = size_add(distance, size_mul(step, strides.items[step_index]));
  return size_mul(distance,
                  affine_for_get_step(loop) * type_get_storage_size(access.memref->type->element));
}

// `part` is the loop of the tile that `op` is directly in.
static void prefetch_tile_access(Nest *nest, Op *op, Op *part, Op *host) {
  AffineAccess access;
  Op *tiles = op_get_parent(part);
  if (!affine_get_access(op, &access) || !is_larger_than(access.memref, nest->target->l2_bytes) ||
      value_is_inside(access.memref, tiles) || !rows_hold_vectors(access.memref->type) ||
      get_stream_stride(op, access) != type_get_storage_size(access.memref->type->element))
    return;
  AppliedMap index =
      applied_map_substitute(op->module, access.index, loop_get_induction(part),
                             applied_map_from_values(op->module, VALUES(loop_get_induction(host))));
  FOR_EACH (operand, index.operands)
    if (operand->op && value_is_inside(operand, tiles) && !op_is_before(operand->op, host)) return;
  Builder b = builder_at_start(op_get_body(host));
  build_prefetch(
      &b, access.memref,
      shift_last_subscript(index, (access.is_store ? 1 : 2) * affine_for_get_step(tiles)));
}

void prefetch_next_tile(Nest *nest, Op *tiles) {
  SCOPED OpVec parts = {};
  collect_inner_loops(tiles, &parts);
  Op *host = nullptr;
  FOR_EACH (part, parts)
    if (op_get_attr(part, SCALAR)) host = part;
  FOR_EACH (part, parts)
    if (host && part != host && part->block == op_get_body(tiles))
      FOR_OPS (op, op_get_body(part)) prefetch_tile_access(nest, op, part, host);
}

// In bytes; INT64_MAX unless it is a constant.
static int64_t get_distance(Address *a, Address *b) {
  SCOPED IntVec strides = {};
  int64_t offset, distance = 0;
  if (a->memref != b->memref || !type_get_strides(a->memref->type, &strides, &offset))
    return INT64_MAX;
  FOR_EACH (stride, strides) {
    Subscript x = a->subscripts[stride_index], y = b->subscripts[stride_index];
    if (x.base != y.base) return INT64_MAX;
    if (x.offset != y.offset) distance = size_add(distance, size_mul(x.offset - y.offset, stride));
  }
  distance = size_mul(distance, type_get_storage_size(a->memref->type->element));
  return distance == DYNAMIC ? INT64_MAX : MAX(distance, -distance);
}

// The hardware does not run far enough ahead of a loop that does much with each element.
static void prefetch_loop_streams(Nest *nest, Op *loop) {
  SCOPED VEC(Address *) prefetched = {};
  FOR_OPS (op, op_get_body(loop)) {
    AffineAccess access;
    if (!op->results.count || !affine_get_access(op, &access) || !get_access_address(op) ||
        !is_larger_than(access.memref, nest->target->l3_bytes / 2) ||
        !rows_hold_vectors(access.memref->type))
      continue;
    int64_t stride = get_stream_stride(op, access);
    int64_t size = type_get_storage_size(access.memref->type->element);
    if (stride < CACHE_LINE / 4 || stride > MAX_PREFETCHED_LINES * CACHE_LINE) continue;
    bool is_covered = false;
    FOR_EACH (other, prefetched)
      is_covered |= get_distance(other, get_access_address(op)) < MAX(stride, CACHE_LINE);
    if (is_covered) continue;
    vec_push(&prefetched, get_access_address(op));
    Builder b = builder_before(op);
    for (int64_t offset = 0; offset < stride; offset += CACHE_LINE)
      build_prefetch(&b, access.memref,
                     shift_last_subscript(
                         access.index, (nest->parameters->stream_prefetch_bytes + offset) / size));
  }
}

void prefetch_streams(Nest *nest) {
  WALK_LIKELY (op, nest->root)
    if (op_is(op, &affine_for)) prefetch_loop_streams(nest, op);
}

// Whether the vector stores to the memref in its block are aligned, and leave no gaps.
static bool fills_cache_lines(Op *store, AffineAccess access) {
  int64_t stride = get_stream_stride(store, access), bytes = 0;
  FOR_OPS (op, store->block)
    if (op_is(op, &affine_vector_store) && op_get_operand(op, 1) == access.memref)
      bytes += type_get_storage_size(op_get_operand(op, 0)->type);
  SCOPED IntVec strides = {};
  int64_t offset, lanes = vector_count_lanes(access.value);
  if (stride < 1 || bytes < stride || bytes > MAX_STREAMED_ROWS * stride ||
      !type_get_strides(access.memref->type, &strides, &offset))
    return false;
  FOR_EACH (step, strides) {
    Interval range = applied_map_get_interval(access.index, step_index);
    int64_t divisor = range.low == range.high ? range.low : range.divisor;
    // The first iteration of a chunk is not known, but is a multiple of the vector length.
    bool is_chunked = step == 1 && !get_access_address(store)->subscripts[step_index].offset &&
                      range.low == INT64_MIN;
    if (!is_chunked && size_mul(step, divisor) % lanes) return false;
  }
  return true;
}

void add_nontemporal_stores(Nest *nest) {
  SCOPED_MAP loaded = {};
  WALK (op, nest->root)
    if (affine_count_addresses(op) && op->results.count)
      map_add(&loaded, memref_get_base(op_get_operand(op, 0)));
  WALK_LIKELY (op, nest->root) {
    AffineAccess access;
    if (!op_is(op, &affine_vector_store) || !affine_get_access(op, &access)) continue;
    Value *base = memref_get_base(access.memref);
    if (get_memref_bytes(base->type) > nest->target->l3_bytes && !map_get(&loaded, base) &&
        !op_is_allocation(base->op) && get_access_address(op) && fills_cache_lines(op, access)) {
      op_set_attr(op, "nontemporal", attr_get_bool(op_get_context(op), true));
      record_action(nest, "non-temporal stores");
    }
  }
}
