// Threads around any loop whose iterations can be reordered. They take chunks of iterations from a
// shared counter, which balances uneven work. The chunk size is computed from the trip count at run
// time, and a loop that is too short for two chunks starts no threads.
//
//   scf.parallel (%chunk) { affine.for %i = %chunk * %size to min(%chunk * %size + %size, %n) }
//
// Each chunk has its own partial results for the iter_args, and its own copy of each array that
// the loop only updates with one exact operator, as a histogram does. They are merged afterwards.
#include "passes/codegen/reduction.h"
#include "passes/codegen/vectorize.h"
#include "passes/irregular/nest.h"
#include "passes/lower/lower.h"
#include <math.h>

typedef struct {
  Value *memref;
  const OpDef *combiner;
} ArrayReduction;
typedef VEC(ArrayReduction) ArrayReductionVec;

typedef struct {
  Op *parallel;
  Value *count;
  int64_t max_count;
} Chunks;

bool runs_in_threads(Op *op) {
  return op_find_enclosing(op, &scf_parallel) || op_find_enclosing(op, &affine_parallel) ||
         op_find_enclosing(op, &scf_forall);
}

// The operator of `a[x] = a[x] op y`, for a load that is part of one; else null.
static const OpDef *match_update(Op *load, bool fast_math) {
  Value *loaded = op_get_result(load);
  if (!value_has_one_use(loaded)) return nullptr;
  Op *update = loaded->first_use->user;
  const OpDef *combiner = get_reduction_combiner(update, loaded->first_use->index, fast_math);
  if (!combiner || !value_has_one_use(op_get_result(update))) return nullptr;
  AffineAccess read, write;
  Op *store = op_get_result(update)->first_use->user;
  affine_get_access(load, &read);
  return affine_get_access(store, &write) && write.value == op_get_result(update) &&
                 store->block == load->block && write.memref == read.memref &&
                 applied_map_equal(write.index, read.index)
             ? combiner
             : nullptr;
}

// Each load must be followed by its store before the next access.
static const OpDef *match_array_reduction(Nest *nest, Op *loop, Value *memref) {
  SCOPED OpVec accesses = {};
  if (!collect_accesses(loop, memref, &accesses) || accesses.count % 2 ||
      !type_is_scalar(memref->type->element) || get_memref_bytes(memref->type) == DYNAMIC ||
      get_memref_bytes(memref->type) > nest->target->l3_bytes / 4)
    return nullptr;
  const OpDef *combiner = nullptr;
  for (int i = 0; i < accesses.count; i += 2) {
    Op *load = accesses.items[i], *store = accesses.items[i + 1];
    const OpDef *next = op_is(load, &affine_load) && op_is(store, &affine_store)
                            ? match_update(load, nest->pass->settings->fast_math)
                            : nullptr;
    if (!next || (combiner && next != combiner) ||
        op_get_operand(store, 0)->op != op_get_result(load)->first_use->user)
      return nullptr;
    combiner = next;
  }
  return combiner;
}

// Returns false if a dependence through anything but array reductions and segments crosses
// iterations.
static bool find_array_reductions(Nest *nest, Op *loop, ArrayReductionVec *reductions,
                                  Op **segment) {
  SCOPED_MAP carried = {};
  if (op_get_attr(loop, INDEPENDENT)) return true;
  if (!find_carried_memrefs(nest, loop, &carried)) return false;
  FOR_EACH (entry, carried) {
    Value *memref = (Value *)entry.key;
    if (match_segments(loop, memref, segment)) continue;
    vec_push(reductions, (ArrayReduction){memref, match_array_reduction(nest, loop, memref)});
    if (!LAST(*reductions).combiner) return false;
  }
  return true;
}

Op *build_parallel_loop(Builder *b, Value *count) {
  Value *zero = build_index(b, 0), *one = build_index(b, 1);
  Op *parallel = build_grouped(b, (OpState){&scf_parallel},
                               GROUPS(VALUES(zero), VALUES(count), VALUES(one), NO_VALUES));
  op_set_attr(parallel, "weft.dynamic", attr_get_unit(b->ctx));
  Builder inside = builder_at_end(region_add_block(parallel->regions.items[0], TYPES(zero->type)));
  BUILD(&inside, &scf_reduce);
  return parallel;
}

// Moves `loop` into a new parallel loop, and restricts it to one chunk. There is only one chunk
// if `is_legal`, which may be null, is false.
static Chunks build_chunks(Op *loop, int64_t granule, int64_t min_trips, int64_t max_count,
                           Value *is_legal) {
  Builder *b = (Builder[]){builder_before(loop)};
  Module *module = loop->module;
  int64_t step = affine_for_get_step(loop);
  Value *lower = build_lower_bound(b, loop), *upper = build_upper_bound(b, loop);
  Value *extent = OP(subi, OP(maxsi, upper, lower), lower), *unit = build_index(b, granule * step);
  Value *even_size = OP(ceildivui, extent, build_index(b, max_count * granule * step));
  Value *size = OP(muli, OP(maxui, even_size, build_index(b, ceil_div(min_trips, granule))), unit);
  if (is_legal) size = SELECT(is_legal, size, OP(maxui, size, extent));
  Chunks chunks = {.count = OP(ceildivui, extent, size), .max_count = max_count};
  chunks.parallel = build_parallel_loop(b, chunks.count);
  *b = builder_at_end(op_get_body(chunks.parallel));
  Value *offset = OP(muli, loop_get_induction(chunks.parallel), size),
        *first = OP(addi, lower, offset);
  Value *end = OP(addi, first, OP(minui, size, OP(subi, extent, offset)));
  // The original bounds are redundant, but give the induction variable its range.
  AppliedMap firsts = applied_map_from_values(module, VALUES(OP(maxsi, first, lower)));
  AppliedMap ends = applied_map_from_values(module, VALUES(OP(minsi, end, upper)));
  op_move_before(loop, b->before);
  affine_for_set_bounds(loop, firsts, ends, step);
  return chunks;
}

// A buffer with one more dimension, for the chunks, that lives around the parallel loop.
static Value *build_partials(Chunks chunks, Ints shape, Type *element) {
  Builder b = builder_before(chunks.parallel);
  SCOPED IntVec sizes = {};
  vec_push(&sizes, chunks.max_count);
  vec_append(&sizes, shape);
  Value *partials = build_alloc(&b, &memref_alloc,
                                type_get_memref(sizes.span, element, nullptr, nullptr), NO_VALUES);
  b = builder_after(chunks.parallel);
  BUILD(&b, &memref_dealloc, .operands = VALUES(partials));
  return partials;
}

static Op *build_merge_loop(Chunks chunks, Values inits) {
  Builder b = builder_after(chunks.parallel);
  return build_affine_for(&b, applied_map_from_constant(b.ctx, 0),
                          applied_map_from_values(b.block->module, VALUES(chunks.count)), 1, inits);
}

static void merge_iter_args(Chunks chunks, Op *loop, const Reductions *reductions) {
  SCOPED ValueVec buffers = {}, inits = {}, merged = {}, partial = {};
  FOR_EACH (result, loop->results)
    vec_push(&buffers, build_partials(chunks, NO_INTS, result->type));
  Op *merge = build_merge_loop(chunks, loop_get_inits(loop));
  Builder before = builder_before(loop), after = builder_after(loop);
  Builder inside = builder_at_end(op_get_body(merge));
  build_partial_inits(&before, reductions, loop_get_inits(loop), &inits);
  op_set_group(loop, "inits", inits.span);
  FOR_EACH (result, loop->results) {
    value_replace_uses(result, merge->results.items[result_index]);
    build_store(&after, result, buffers.items[result_index], op_get_body(chunks.parallel)->args);
    vec_push(&partial,
             build_load(&inside, buffers.items[result_index], VALUES(loop_get_induction(merge))));
  }
  vec_append(&merged, loop_get_iter_args(merge));
  build_merge(&inside, reductions, &merged, partial.span);
  op_set_operands(inside.before, merged.span);
}

// `leading` followed by `index`.
static AppliedMap prepend_subscript(Value *leading, AppliedMap index) {
  Module *module = value_get_block(leading)->module;
  return applied_map_compose(
      module, applied_map_join(module, applied_map_from_values(module, VALUES(leading)), index));
}

// Consecutive updates go to different tables.
static void redirect_updates(Op *loop, Value *memref, Value *tables) {
  SCOPED OpVec accesses = {};
  collect_accesses(loop, memref, &accesses);
  FOR_EACH (op, accesses) {
    Builder b = builder_before(op);
    Value *table = build_index(&b, op_index / 2 % tables->type->shape.items[0]);
    affine_access_set(op, tables, prepend_subscript(table, affine_get_address(op, 0).index));
    Op *update = op_is(op, &affine_store) ? op_get_operand(op, 0)->op : nullptr;
    if (update) drop_overflow_flags(update);
  }
}

// `scope` is the body of the parallel loop.
static void privatize_array(Chunks chunks, ArrayReduction reduction, int table_count) {
  Module *module = chunks.parallel->module;
  Type *element = reduction.memref->type->element;
  Ints shape = reduction.memref->type->shape;
  SCOPED IntVec sizes = {};
  SCOPED ValueVec all = {}, within_table = {}, within_array = {};
  vec_push(&sizes, table_count);
  vec_append(&sizes, shape);
  Builder b = builder_at_start(op_get_body(chunks.parallel));
  Value *tables = build_alloc(&b, &memref_alloca,
                              type_get_memref(sizes.span, element, nullptr, nullptr), NO_VALUES);
  redirect_updates(chunks.parallel, reduction.memref, tables);
  Value *identity = build_constant(
      &b, attr_get_scalar(element, get_combiner_identity(reduction.combiner, element)));
  enter_loops(&b, sizes.span, &all);
  build_affine_store(&b, identity, tables, applied_map_from_values(module, all.span));

  Value *partials = build_partials(chunks, shape, element), *sum = identity;
  b = builder_at_end(op_get_body(chunks.parallel));
  enter_loops(&b, shape, &within_table);
  AppliedMap index = applied_map_from_values(module, within_table.span);
  for (int table = 0; table < table_count; table++) {
    AppliedMap source = prepend_subscript(build_index(&b, table), index);
    sum = build_binary(&b, reduction.combiner, sum, build_affine_load(&b, element, tables, source));
  }
  build_affine_store(&b, sum, partials,
                     prepend_subscript(loop_get_induction(chunks.parallel), index));

  Op *merge = build_merge_loop(chunks, NO_VALUES);
  b = builder_at_end(op_get_body(merge));
  enter_loops(&b, shape, &within_array);
  index = applied_map_from_values(module, within_array.span);
  Value *total = build_affine_load(&b, element, reduction.memref, index);
  Value *part =
      build_affine_load(&b, element, partials, prepend_subscript(loop_get_induction(merge), index));
  build_affine_store(&b, build_binary(&b, reduction.combiner, total, part), reduction.memref,
                     index);
}

// Returns the loop over one chunk.
static Op *privatize_arrays(Nest *nest, Chunks chunks, Op *loop, ArrayReductionVec arrays) {
  SCOPED OpVec loops = {};
  collect_postorder(loop, &affine_for, &loops);
  FOR_EACH (inner, loops) unroll_if_tiny(inner);
  loops.count = 0;
  collect_inner_loops(chunks.parallel, &loops);
  FOR_EACH (array, arrays) {
    SCOPED OpVec accesses = {};
    collect_accesses(chunks.parallel, array.memref, &accesses);
    int64_t fitting = nest->target->l1_bytes / 2 / MAX(get_memref_bytes(array.memref->type), 1);
    privatize_array(chunks, array,
                    (int)MAX(MIN(MIN(fitting, accesses.count / 2), INTERLEAVED_TABLES), 1));
  }
  record_action(nest, "array reduction privatized");
  return loops.items[0];
}

static bool has_parallel_inner_loop(Nest *nest, Op *loop) {
  SCOPED OpVec loops = {};
  collect_inner_loops(loop, &loops);
  FOR_EACH (inner, loops)
    if (is_reorderable(nest, inner) && estimate_trip_count(inner) > estimate_trip_count(loop) &&
        plan_loop(nest, inner).cycles > 8.0 * CYCLES(nest, min_chunk_cycles) * nest->target->cores)
      return true;
  return false;
}

Op *parallelize_loop(Nest *nest, Op *loop, double cycles, int granule) {
  int cores = nest->target->cores;
  double trips = estimate_trip_count(loop);
  bool is_static = affine_for_get_trip_count(loop) != DYNAMIC;
  // The trip count of an inner loop is rarely large if it depends on data.
  bool may_be_long = !is_static && trips >= DYNAMIC_TRIPS;
  if (cores < 2 || runs_in_threads(loop) || trips < 2 * granule ||
      (cycles < 2 * CYCLES(nest, min_chunk_cycles) && !may_be_long))
    return nullptr;
  if (trips < granule * cores * nest->parameters->min_trips_per_core && granule == 1 &&
      has_parallel_inner_loop(nest, loop))
    return nullptr;
  SCOPED RecurrenceVec recurrences = {};
  SCOPED ArrayReductionVec arrays = {};
  Op *segment = nullptr;
  if (!classify_recurrences(loop, nest->pass->settings->fast_math, &recurrences) ||
      !find_array_reductions(nest, loop, &arrays, &segment))
    return nullptr;
  double min_cycles = CYCLES(nest, min_chunk_cycles);
  int64_t chunks_per_core = nest->parameters->chunks_per_core;
  FOR_EACH (array, arrays)
    if (get_memref_bytes(array.memref->type) > nest->target->l1_bytes / 4)
      chunks_per_core = nest->parameters->private_chunks_per_core;
  FOR_EACH (array, arrays)
    min_cycles +=
        (double)type_count_elements(array.memref->type) * nest->parameters->min_updates_per_element;
  if (cycles < 2 * min_cycles && !may_be_long) return nullptr;
  SCOPED_REDUCTIONS reductions = reductions_prepare(&loop);
  int64_t min_trips = (int64_t)ceil(
      min_cycles / MAX(cycles / trips, HUNDREDTHS(nest, simple_throughput) / granule));
  Chunks chunks = build_chunks(loop, granule, min_trips, cores * chunks_per_core,
                               segment ? build_segment_inspector(loop, segment) : nullptr);
  if (segment) record_action(nest, "segments tested to be monotonic");
  op_set_attr(
      loop, CHUNK,
      attr_get_i64(op_get_context(loop), MAX(min_trips, (int64_t)trips / chunks.max_count)));
  if (loop->results.count) merge_iter_args(chunks, loop, &reductions);
  if (arrays.count) loop = privatize_arrays(nest, chunks, loop, arrays);
  record_action(nest, "parallelized with a dynamic schedule");
  return loop;
}
