// A loop whose work is only known at run time has one iteration if that is little, and then runs
// without threads:
//
//   scf.parallel (%first) = (0) to (%n) step (%is_small ? %n : 32) {
//     scf.for %tile = %first to min(%first + step, %n) step 32 { ... }
//   }
#include "passes/codegen/parallel.h"

#define OP(name, x, y) build_binary(b, &arith_##name, x, y)

// At least 1.
static Value *build_extent(Builder *b, Range range) {
  return OP(maxsi, OP(subi, range.upper, range.lower), build_index(b, 1));
}

// For positive numbers.
static Value *build_quotient(Builder *b, Value *dividend, Value *divisor) {
  return OP(ceildivui, dividend, divisor);
}

// The size of equal chunks, of which there are a multiple of `task_count`.
static Value *build_chunk_size(Builder *b, Value *extent, Value *task_count, TileSpec tile) {
  Value *unit = build_index(b, tile.unit);
  Value *max_size = tile.max_chunk == DYNAMIC ? nullptr : build_index(b, tile.max_chunk);
  if (max_size)
    task_count = OP(muli, task_count, build_quotient(b, extent, OP(muli, task_count, max_size)));
  Value *size = OP(muli, build_quotient(b, extent, OP(muli, task_count, unit)), unit);
  return max_size ? OP(minsi, size, max_size) : size;
}

// Whether the box around the main domain has fewer than `min_volume` points.
static Value *build_is_small(Generator *g, SchedulingProblem problem, int64_t min_volume) {
  Builder *b = &g->scan.b;
  SchedulingProblem main = get_domain_problem(problem, find_main_domain(problem));
  Value *limit = build_index(b, min_volume), *volume = build_index(b, 1);
  FOR_DIMS (dim, get_free_dims(&main.domains.items[0])) {
    Range range = scan_range(&g->scan, compute_schedule_range(main, schedule_from_dim(main, dim)));
    volume = OP(minsi, OP(muli, volume, OP(minsi, build_extent(b, range), limit)), limit);
  }
  return build_cmpi(b, CMPI_SLT, volume, limit);
}

// At least one task for each thread. The emitter gives the marked op the number of threads that a
// call has; to any other tool it is a constant.
static Value *build_task_count(Builder *b, Op *op) {
  Value *chunk_count = build_index(b, MAX(op_get_int(op, "chunks"), 1));
  if (!op_get_attr(op, "chunks")) return chunk_count;
  Attr *unit = attr_get_unit(b->ctx);
  Op *thread_count = BUILD(b, &scf_execute_region, .results = TYPES(chunk_count->type),
                           .attrs = NAMED_ATTRS({"no_inline", unit}, {"weft.thread_count", unit}));
  Builder inside = builder_at_end(region_add_block(thread_count->regions.items[0], NO_TYPES));
  BUILD(&inside, &scf_yield, .operands = VALUES(chunk_count));
  return OP(maxsi, op_get_result(thread_count), chunk_count);
}

void open_parallel_loop(Generator *g, SchedulingProblem problem, TileSpecs tiles, Op *op) {
  Builder *b = &g->scan.b;
  SCOPED VEC(Range) ranges = {};
  SCOPED ValueVec lower = {}, upper = {}, sizes = {}, steps = {};
  int64_t min_volume = op_get_int(op, "min_volume");
  Value *is_small = min_volume ? build_is_small(g, problem, min_volume) : nullptr;
  Value *task_count = build_task_count(b, op); // that the remaining axes are to give
  FOR_EACH (tile, tiles) {
    Range range = scan_range(&g->scan, compute_schedule_range(problem, tile.schedule));
    Value *extent = build_extent(b, range);
    vec_push(&ranges, range);
    vec_push(&lower, range.lower);
    vec_push(&upper, range.upper);
    vec_push(&sizes, tile.chunk ? build_chunk_size(b, extent, task_count, tile)
                                : build_index(b, tile.size));
    vec_push(&steps, is_small ? build_select(b, is_small, extent, LAST(sizes)) : LAST(sizes));
    if (tile.chunk) *parameter_get_value(tile.chunk) = LAST(sizes);
    task_count = build_quotient(b, task_count, build_quotient(b, extent, LAST(sizes)));
  }
  Op *loop = build_grouped(b, (OpState){&scf_parallel},
                           GROUPS(lower.span, upper.span, steps.span, NO_VALUES));
  if (op_is(op, &schedule_wavefront) || op_get_attr(op, "dynamic"))
    op_set_attr(loop, "weft.dynamic", attr_get_unit(b->ctx));
  Block *body = region_add_block(loop->regions.items[0], values_get_types(lower.span));
  *b = builder_at_end(body);
  b->before = BUILD(b, &scf_reduce);
  FOR_EACH (start, body->args) {
    if (is_small) {
      Value *end = OP(minsi, OP(addi, start, steps.items[start_index]), upper.items[start_index]);
      Op *serial = build_scf_for(b, start, end, sizes.items[start_index], NO_VALUES);
      *b = builder_at_end(op_get_body(serial));
      start = loop_get_induction(serial);
    }
    TileSpec tile = tiles.items[start_index];
    isl_set *values = ranges.items[start_index].values;
    if (!tile.chunk) scan_add_stride(&g->scan, tile.start, values, tile.size);
    g->scan = scan_bind(&g->scan, tile.start, start, values);
  }
}
