// Packing for outer-loop vectorization (array of structures to structure of arrays). If each
// iteration works on its own block of a memref, lanes would gather every element each time it is
// used. The block is instead copied to a buffer that the vectorizer turns into one of vectors, so
// that it is transposed once.
//
//   affine.for %b {                 affine.for %b {
//     ... %a[%b, %j] ...      =>      %t = memref.alloca; %t[:] = %a[%b, :]
//   }                                 ... %t[%j] ...; %a[%b, :] = %t[:]
//                                   }
#include "passes/codegen/address.h"
#include "passes/irregular/nest.h"

enum { PADDING_ELEMENTS = 22 };

static double estimate_execution_count(Op *op, Op *loop) {
  double count = 1;
  for (op = op_get_parent(op); op != loop; op = op_get_parent(op))
    count *= op_get_attr(op, UNLIKELY) ? 0 : op_has(op, TRAIT_LOOP) ? estimate_trip_count(op) : 1;
  return count;
}

static bool always_runs(Op *op, Op *loop) {
  for (op = op_get_parent(op); op != loop; op = op_get_parent(op))
    if (!op_is(op, &affine_for) || affine_for_get_trip_count(op) < 1) return false;
  return true;
}

static AppliedMap get_leading_subscripts(Op *op, int count) {
  return applied_map_compose(op->module,
                             applied_map_slice(affine_get_address(op, 0).index, 0, count));
}

// How many leading subscripts it takes to leave only uniform ones; 0 if they select no block.
static int count_block_dims(const Uniformity *uniformity, Ops accesses) {
  int count = 0;
  FOR_EACH (op, accesses) {
    SCOPED IntVec strides = {};
    if (!get_map_strides(uniformity, affine_get_address(op, 0).index, &strides)) return 0;
    FOR_EACH (stride, strides)
      if (stride) count = MAX(count, stride_index + 1);
  }
  AppliedMap block = get_leading_subscripts(accesses.items[0], count);
  FOR_EACH (op, accesses)
    if (!applied_map_equal(block, get_leading_subscripts(op, count))) return 0;
  FOR_EACH (operand, block.operands)
    if (operand != loop_get_induction(uniformity->loop) &&
        value_is_inside(operand, uniformity->loop))
      return 0;
  return count;
}

static bool block_exists(Op *loop, Op *first_access, int dim_count) {
  SCOPED_RANGES ranges = {};
  AffineAccess access;
  affine_get_access(first_access, &access);
  bool is_proven = true, is_checked = false;
  for (int dim = 0; dim < dim_count; dim++) is_proven &= is_in_bounds(&ranges, access, dim);
  WALK (op, loop) is_checked |= op_is(op, &weft_assert);
  return is_proven || (!is_checked && always_runs(first_access, loop));
}

// Whether no iteration of an enclosing parallel loop shares the block with another.
static bool is_block_exclusive(Nest *nest, Op *loop, AppliedMap block) {
  for (Op *outer = op_get_parent(loop); outer != nest->root; outer = op_get_parent(outer)) {
    if (!op_is(outer, &affine_for) || !op_get_attr(outer, INDEPENDENT)) continue;
    bool is_subscript = false;
    FOR_EACH (expr, block.map->results)
      is_subscript |= !expr->left && expr->kind != EXPR_CONSTANT &&
                      applied_map_get_operand(block, expr) == loop_get_induction(outer);
    if (!is_subscript) return false;
  }
  return true;
}

// Whether the first access is a store that fills a block of one dimension, with no load before it
// is done.
static bool is_overwritten_first(Op *loop, Ops accesses, int dim_count) {
  AffineAccess store;
  Op *first = accesses.items[0], *row = op_get_parent(first);
  affine_get_access(first, &store);
  AffineExpr *column = LAST(store.index.map->results);
  int64_t lower;
  return store.is_store && type_get_rank(store.memref->type) == dim_count + 1 &&
         op_is(row, &affine_for) && op_get_parent(row) == loop && !column->left &&
         column->kind != EXPR_CONSTANT &&
         applied_map_get_operand(store.index, column) == loop_get_induction(row) &&
         affine_map_is_constant(affine_for_get_lower(row).map, &lower) && !lower &&
         affine_for_get_step(row) == 1 &&
         affine_for_get_trip_count(row) == LAST(store.memref->type->shape) &&
         (accesses.count == 1 || !op_contains(row, accesses.items[1]));
}

// Whether nothing after `loop` reads what it stores in `memref`. The original of the nest, which
// follows `root`, does not count.
static bool is_dead_after(Nest *nest, Op *loop, Value *memref) {
  FOR_USES (use, memref)
    if (!op_is(use->user, &memref_dealloc) && !op_contains(loop, use->user) &&
        !op_contains(nest->root->next, use->user))
      return false;
  return op_is_allocation(memref->op);
}

static bool find_packed_block(Nest *nest, const Uniformity *uniformity, Value *memref,
                              PackedBlock *block) {
  Op *loop = uniformity->loop;
  SCOPED OpVec accesses = {};
  if (value_is_inside(memref, loop) || !type_is_scalar(memref->type->element) ||
      !collect_accesses(loop, memref, &accesses))
    return false;
  int dim_count = count_block_dims(uniformity, accesses.span);
  int64_t size = 1;
  FOR_EACH (extent, DROP(memref->type->shape, dim_count)) size = size_mul(size, extent);
  double uses = 0;
  FOR_EACH (op, accesses) uses += estimate_execution_count(op, loop);
  if (!dim_count || size <= MAX_INTERLEAVED || uses < (double)size ||
      !block_exists(loop, accesses.items[0], dim_count))
    return false;
  // Rows too short for whole squares are copied lane by lane, as they would be accessed in place.
  // For a large block that is used once, the copy is then only another pass through the cache.
  if (uses < 2 * (double)size && LAST(memref->type->shape) < MAX_INTERLEAVED &&
      size * type_get_storage_size(memref->type->element) >
          nest->target->l1_bytes / MAX_INTERLEAVED)
    return false;
  bool is_written = is_written_in(loop, memref);
  bool is_overwritten = is_overwritten_first(loop, accesses.span, dim_count);
  *block = (PackedBlock){memref, get_leading_subscripts(accesses.items[0], dim_count), size,
                         .copies_in = !is_overwritten,
                         .copies_out =
                             is_written && !(is_overwritten && is_dead_after(nest, loop, memref))};
  return !is_written || is_block_exclusive(nest, loop, block->block);
}

void find_packed_blocks(Nest *nest, const Uniformity *uniformity, int lanes,
                        PackedBlockVec *blocks) {
  SCOPED_MAP seen = {};
  int64_t budget = nest->target->l2_bytes / 2 / lanes;
  WALK_LIKELY (op, uniformity->loop) {
    AffineAccess access;
    PackedBlock block;
    if (!affine_get_access(op, &access) || !map_add(&seen, access.memref) ||
        !find_packed_block(nest, uniformity, access.memref, &block) ||
        block.element_count > budget / type_get_storage_size(access.value->type))
      continue;
    budget -= block.element_count * type_get_storage_size(access.value->type);
    vec_push(blocks, block);
  }
}

static void build_block_copy(Builder b, PackedBlock block, Value *buffer, bool is_inward) {
  Module *module = b.block->module;
  SCOPED ValueVec inductions = {};
  enter_loops(&b, DROP(block.memref->type->shape, block.block.map->results.count), &inductions);
  AppliedMap inner = applied_map_from_values(module, inductions.span);
  AppliedMap outer = applied_map_join(module, block.block, inner);
  Value *element = build_affine_load(&b, buffer->type->element, is_inward ? block.memref : buffer,
                                     is_inward ? outer : inner);
  build_affine_store(&b, element, is_inward ? buffer : block.memref, is_inward ? inner : outer);
}

static void pack_block(Op *loop, PackedBlock block) {
  SCOPED OpVec accesses = {};
  collect_accesses(loop, block.memref, &accesses);
  int dim_count = block.block.map->results.count;
  Ints shape = DROP(block.memref->type->shape, dim_count);
  // Loads wait for earlier stores to the same offset in another page. Padding keeps buffers whose
  // size is a power of two from lining up so.
  SCOPED IntVec padded = {};
  vec_append(&padded, shape);
  if (shape.count == 1 && block.element_count % 64 == 0) padded.items[0] += PADDING_ELEMENTS;
  Builder b = builder_at_start(op_get_body(loop));
  Value *buffer = build_alloc(
      &b, &memref_alloca,
      type_get_memref(padded.span, block.memref->type->element, nullptr, nullptr), NO_VALUES);
  if (block.copies_in) build_block_copy(b, block, buffer, true);
  if (block.copies_out) build_block_copy(builder_at_end(op_get_body(loop)), block, buffer, false);
  FOR_EACH (op, accesses) {
    AppliedMap index = applied_map_slice(affine_get_address(op, 0).index, dim_count, shape.count);
    affine_access_set(op, buffer, applied_map_compose(op->module, index));
  }
}

void pack_blocks(Nest *nest, Op *loop, int lanes, PackedBlockVec *blocks) {
  SCOPED_UNIFORMITY uniformity = uniformity_compute(loop, NO_VALUES);
  find_packed_blocks(nest, &uniformity, lanes, blocks);
  if (blocks->count) choose_prefetching_loop(loop);
  FOR_EACH (block, *blocks) pack_block(loop, block);
  if (blocks->count) record_action(nest, "per-lane blocks transposed");
}
