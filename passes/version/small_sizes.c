// Versions for batches of small square matrices. Loops and packing of unknown length take many
// times as long as the arithmetic of a 4 x 4 product.
//
//   affine.for %b {                   scf.if %n == 2 { affine.for %b { affine.for %i = 0 to 2 ...
//     affine.for %i = 0 to %n   =>    } else if %n == 3 { ...
//                                     } else { affine.for %b { affine.for %i = 0 to %n ...
#include "passes/manager/loop_selection.h"
#include "passes/rewrite/greedy.h"
#include "passes/version/version.h"

// The limits on loops and sizes bound the compile time.
enum { MIN_SIZE = 2, MAX_SIZE = 4, MIN_DEPTH = 4, MAX_LOOPS = 7, MAX_SIZE_COUNT = 3 };

typedef struct {
  OpVec nests;
  ValueVec sizes;
  int loop_count, depth;
} Batch;

// Copies of a nest would keep its temporary from being privatized.
static bool is_temporary_buffer(Value *memref) {
  FOR_USES (use, memref)
    if (op_is(use->user, &memref_dealloc)) return true;
  return op_is(memref->op, &memref_alloca);
}

// Whether it is to a matrix that the nest's counter selects from a batch.
static bool accesses_item(Op *op, Op *nest) {
  AffineAccess access;
  if (!affine_get_access(op, &access) || op_get_attr(op, "weft.checked") ||
      is_temporary_buffer(access.memref) || type_get_rank(access.memref->type) != 3)
    return false;
  AffineExpr *item = access.index.map->results.items[0];
  return item->kind == EXPR_DIM &&
         applied_map_get_operand(access.index, item) == loop_get_induction(nest);
}

// Returns false unless the loop's only dynamic bounds are counters and the sizes of items.
static bool add_inner_loop(Batch *batch, Op *loop, Op *nest) {
  int depth = 1;
  for (Op *outer = loop; outer != nest; outer = op_get_parent(outer)) depth++;
  batch->depth = MAX(batch->depth, depth);
  FOR_EACH (size, SLICE(loop->operands, 0, loop->operands.count - loop->results.count)) {
    if (size == loop_get_induction(nest) || CONTAINS(nest->operands, size)) return false;
    if (!value_is_inside(size, nest) && !CONTAINS(batch->sizes, size))
      vec_push(&batch->sizes, size);
  }
  return true;
}

static bool add_nest(Batch *batch, Op *nest) {
  if (!op_is(nest, &affine_for) || nest->results.count || op_get_attr(nest, "weft.scheduled"))
    return false;
  vec_push(&batch->nests, nest);
  WALK (op, nest) {
    bool is_loop = op_is(op, &affine_for);
    batch->loop_count += is_loop;
    if (op_get_attr(op, LABEL_ATTR) || (is_loop && op != nest && !add_inner_loop(batch, op, nest)))
      return false;
    if (!is_loop && !op_has(op, TRAIT_PURE | TRAIT_TERMINATOR) && !accesses_item(op, nest))
      return false;
  }
  return true;
}

static void add_version(const Batch *batch, int64_t size) {
  Builder *b = (Builder[]){builder_before(batch->nests.items[0])};
  SCOPED_MAP constants = {};
  Value *constant = build_index(b, size), *holds = build_true(b);
  FOR_EACH (dynamic, batch->sizes) {
    holds = OP(andi, holds, CMPI(EQ, dynamic, constant));
    map_set(&constants, dynamic, constant);
  }
  Op *choice = build_scf_if(b, holds, NO_TYPES, true);
  *b = builder_at_end(op_get_block(choice, 0));
  FOR_EACH (nest, batch->nests) build_clone(b, nest, &constants);
  rewrite_greedily(choice, nullptr, true);
  FOR_EACH (nest, batch->nests) op_move_before(nest, op_get_block(choice, 1)->last);
}

// Versions the loops of the block if all of them are adjacent nests over a batch.
static void version_block(Block *block) {
  Batch batch = {};
  bool is_batch = true;
  FOR_OPS (op, block)
    if (is_batch && op_has(op, TRAIT_LOOP))
      is_batch = (!batch.nests.count || LAST(batch.nests) == op->prev) && add_nest(&batch, op);
  if (is_batch && batch.depth >= MIN_DEPTH && batch.loop_count <= MAX_LOOPS && batch.sizes.count &&
      batch.sizes.count <= MAX_SIZE_COUNT)
    for (int64_t size = MIN_SIZE; size <= MAX_SIZE; size++) add_version(&batch, size);
  vec_free(&batch.nests);
  vec_free(&batch.sizes);
}

void version_small_batches(Op *function) {
  Attr *role = op_get_attr(function, VERSION_ATTR);
  if (role && role != attr_get_string(op_get_context(function), "optimistic")) return;
  SCOPED VEC(Block *) blocks = {};
  for (Op *op = function; op; op = (op_has(op, TRAIT_LOOP) ? walk_skip : walk_next)(op, function))
    FOR_EACH (region, op->regions)
      if (!op_has(op, TRAIT_LOOP) && region->first) vec_push(&blocks, region->first);
  FOR_EACH (block, blocks) version_block(block);
}
