// Chooses the loop nests of each kernel: one contraction, with the nests that initialize its
// operands and those that consume its result elementwise; or the nests between two such kernels.
// Nests that have a `weft.kernel` number are grouped by that.
#include "ir/dialects/dialects.h"
#include "ir/dialects/weft/weft.h"
#include "passes/analysis/alias.h"
#include "passes/tensor/outline.h"

// A function with fewer nests and contractions is left whole, so that any of its nests may fuse.
enum { MIN_CONTRACTIONS = 4, MIN_NESTS = 32, MAX_KERNEL_NESTS = 24 };

// A shallower nest gets no microkernel, so it compiles quickly and gains most from fusion.
enum { MIN_CONTRACTION_DEPTH = 3 };

typedef enum { NEST_ELEMENTWISE, NEST_REDUCTION, NEST_CONTRACTION } NestKind;

typedef struct {
  OpVec *kernels;
  OpVec nests;     // of the open kernel
  int bound_count; // of its leading nests that stay in it; the others may move to the next one
  Map written;     // by those nests
  NestKind kind;
  Attr *number;
} Partition;

void collect_accessed_storage(Op *nest, unsigned kinds, Map *storage) {
  SCOPED EffectVec effects = {};
  op_collect_effects(nest, &effects);
  FOR_EACH (effect, effects)
    if (effect.kinds & kinds && effect.memref) map_add(storage, memref_get_base(effect.memref));
}

static bool is_assertion(Op *op) { return op->def == &cf_assert || op->def == &weft_assert; }

static bool has_known_effects(Op *op, Op *nest) {
  SCOPED EffectVec effects = {};
  if (!is_assertion(op)) op_collect_own_effects(op, &effects);
  FOR_EACH (effect, effects) {
    if (!effect.memref) return false;
    Value *base = memref_get_base(effect.memref);
    if (value_is_inside(base, nest) ? !op_is_allocation(base->op) : effect.kinds & EFFECT_FREE)
      return false;
  }
  return true;
}

static bool is_outlinable(Op *nest) {
  if (!op_has(nest, TRAIT_LOOP) || nest->results.count) return false;
  WALK (op, nest) {
    if (!has_known_effects(op, nest) || op->def == &memref_extract_strided_metadata) return false;
    FOR_EACH (attr, op->attrs)
      if (attr.value->kind == ATTR_SYMBOL) return false;
    FOR_EACH (operand, op->operands) {
      Type *type = operand->type;
      if (type->kind == TYPE_MEMREF &&
          (memref_get_base(operand)->type->unranked || type->unranked ||
           type->element->kind == TYPE_MEMREF || !memref_is_strided(type)))
        return false;
    }
  }
  return true;
}

// Whether `store` writes one element in several iterations of a loop.
static bool is_accumulation(Op *store) {
  for (Op *loop = op_get_parent(store); !op_is(loop, &func_func); loop = op_get_parent(loop)) {
    bool repeats =
        op_is(loop, &affine_for) ? affine_for_get_trip_count(loop) != 1 : op_is(loop, &scf_for);
    if (repeats && !CONTAINS(store->operands, loop_get_induction(loop))) return true;
  }
  return false;
}

static bool is_product_of_two_values(Op *op) {
  return (op->def == &arith_mulf || op->def == &arith_muli || op->def == &math_fma) &&
         op_get_operand(op, 0) != op_get_operand(op, 1) &&
         !value_get_constant(op_get_operand(op, 0)) && !value_get_constant(op_get_operand(op, 1));
}

static NestKind classify_nest(Op *nest) {
  bool reduces = false, multiplies = false;
  WALK (op, nest) {
    reduces |= op->def == &affine_store || op->def == &memref_store
                   ? is_accumulation(op)
                   : op_has(op, TRAIT_LOOP) && op->results.count;
    multiplies |= is_product_of_two_values(op);
  }
  return !reduces ? NEST_ELEMENTWISE : multiplies ? NEST_CONTRACTION : NEST_REDUCTION;
}

static int get_loop_depth(Op *op) {
  int depth = 0;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block) {
        int inner_depth = get_loop_depth(inner);
        depth = MAX(depth, inner_depth);
      }
  return depth + op_has(op, TRAIT_LOOP);
}

// The first `count` nests make a kernel, and the others start the next one.
static void close_kernel(Partition *partition, int count) {
  if (!count) return;
  vec_append(partition->kernels, SLICE(partition->nests.span, 0, count));
  vec_push(partition->kernels, nullptr);
  OpVec rest = {};
  vec_append(&rest, DROP(partition->nests.span, count));
  vec_free(&partition->nests);
  map_free(&partition->written);
  *partition = (Partition){partition->kernels, rest};
}

static bool reads_result(const Partition *partition, Op *nest) {
  SCOPED_MAP read = {};
  collect_accessed_storage(nest, EFFECT_READ, &read);
  FOR_EACH (entry, read)
    if (map_get(&partition->written, entry.key)) return true;
  return false;
}

static void add_nest(Partition *partition, Op *nest, NestKind kind) {
  Attr *number = op_get_attr(nest, "weft.kernel");
  bool starts_kernel =
      number ? number != partition->number
             : kind && partition->kind && MAX(kind, partition->kind) == NEST_CONTRACTION;
  if (starts_kernel)
    close_kernel(partition, partition->bound_count);
  else if (!number && partition->nests.count >= MAX_KERNEL_NESTS)
    close_kernel(partition, partition->nests.count);
  vec_push(&partition->nests, nest);
  partition->kind = MAX(partition->kind, kind);
  if (number) partition->number = number;
  if (!number && !kind && !reads_result(partition, nest)) return;
  for (; partition->bound_count < partition->nests.count; partition->bound_count++)
    collect_accessed_storage(partition->nests.items[partition->bound_count], EFFECT_WRITE,
                             &partition->written);
}

// Whether the nests of the open kernel may be delayed until after `op`.
static bool can_move_past(const Partition *partition, Op *op) {
  if (op_is_speculatable(op) || op_has(op, TRAIT_VIEW) || op_is_allocation(op) ||
      op->def == &memref_dim || op->def == &memref_dealloc || op->def == &memref_get_global)
    return !op_has(op, TRAIT_TERMINATOR);
  if (!is_assertion(op)) return false;
  SCOPED_MAP written = {};
  FOR_EACH (nest, partition->nests) collect_accessed_storage(nest, EFFECT_WRITE, &written);
  FOR_EACH (entry, written)
    if (!op_is_allocation(((Value *)entry.key)->op)) return false;
  return true;
}

bool partition_into_kernels(Block *block, OpVec *kernels) {
  Partition partition = {kernels};
  int nest_count = 0, contraction_count = 0;
  bool is_numbered = false;
  FOR_OPS (op, block)
    if (is_outlinable(op)) {
      NestKind kind = classify_nest(op);
      add_nest(&partition, op, kind);
      nest_count++;
      contraction_count += kind == NEST_CONTRACTION && get_loop_depth(op) >= MIN_CONTRACTION_DEPTH;
      is_numbered |= partition.number != nullptr;
    } else if (!can_move_past(&partition, op)) {
      close_kernel(&partition, partition.nests.count);
    }
  vec_free(&partition.nests);
  return is_numbered || contraction_count >= MIN_CONTRACTIONS || nest_count >= MIN_NESTS;
}
