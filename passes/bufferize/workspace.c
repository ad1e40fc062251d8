// --plan-memory.
//
//   %a = memref.alloc() : memref<16xf32>          %w = memref.alloc() : memref<64xi8>
//   call @kernel(%a) {weft.kernel}                %a = memref.view %w[%c0][]
//   memref.dealloc %a                       =>    call @kernel(%a) {weft.kernel}
//   %b = memref.alloc() : memref<8xf32>           %b = memref.view %w[%c0][]
//   ...                                           ...
//
// Legal for buffers that are allocated and freed in one block and only passed to kernels: two share
// bytes only if their live ranges are apart. The workspace's mark
// `weft.workspace` has the size of the block's other buffers, for the emitter.
#include "ir/dialects/dialects.h"
#include "passes/bufferize/placement.h"

enum { ALIGNMENT = 64 };

typedef struct {
  Op *allocation, *deallocation;
  int64_t offset, size;
} LiveRange;
typedef VEC(LiveRange) LiveRangeVec;

// Sets `*deallocation` on the way.
static bool is_only_passed_to_kernels(Value *memref, Op *allocation, Op **deallocation) {
  FOR_USES (use, memref) {
    Op *user = use->user;
    if (user->block != allocation->block) return false;
    if (user->def == &memref_dealloc && memref->op == allocation && !*deallocation)
      *deallocation = user;
    else if (op_has(user, TRAIT_VIEW) && user->results.count == 1
                 ? !is_only_passed_to_kernels(op_get_result(user), allocation, deallocation)
                 : user->def != &func_call || !op_get_attr(user, "weft.kernel"))
      return false;
  }
  return true;
}

static bool make_live_range(Op *op, LiveRange *range) {
  if (op->def != &memref_alloc) return false;
  Type *type = op_get_result(op)->type;
  int64_t size = size_mul(type_count_elements(type), type_get_storage_size(type->element));
  if (size <= 0 || size > INT64_C(1) << 40 || type->layout || type->space ||
      !type_is_scalar(type->element) || op_get_int(op, "alignment") > ALIGNMENT)
    return false;
  *range = (LiveRange){op, .size = ceil_div(size, ALIGNMENT) * ALIGNMENT};
  return is_only_passed_to_kernels(op_get_result(op), op, &range->deallocation) &&
         range->deallocation;
}

// First fit. `live` is sorted by offset, and loses what has been freed by now.
static void assign_offset(LiveRangeVec *live, LiveRange *range) {
  int count = 0, position = 0;
  FOR_EACH (other, *live)
    if (op_is_before(range->allocation, other.deallocation)) live->items[count++] = other;
  live->count = count;
  for (; position < count && live->items[position].offset < range->offset + range->size; position++)
    range->offset = live->items[position].offset + live->items[position].size;
  vec_push(live, *range);
  for (int i = count; i > position; i--) live->items[i] = live->items[i - 1];
  live->items[position] = *range;
}

static void plan_block(Pass *pass, Block *block) {
  SCOPED LiveRangeVec ranges = {}, live = {};
  int64_t size = 0, other_bytes = 0;
  Op *last = nullptr;
  FOR_OPS (op, block) {
    LiveRange range = {};
    if (!make_live_range(op, &range)) {
      other_bytes += range.size;
      continue;
    }
    assign_offset(&live, &range);
    vec_push(&ranges, range);
    size = MAX(size, range.offset + range.size);
    if (!last || op_is_before(last, range.deallocation)) last = range.deallocation;
  }
  if (ranges.count < 2) return;
  Builder b = builder_before(ranges.items[0].allocation);
  Value *workspace =
      build_alloc(&b, &memref_alloc,
                  type_get_memref(INTS(size), type_get_int(b.ctx, 8), nullptr, nullptr), NO_VALUES);
  op_set_attr(workspace->op, "alignment", attr_get_i64(b.ctx, ALIGNMENT));
  op_set_attr(workspace->op, "weft.workspace", attr_get_i64(b.ctx, other_bytes));
  b = builder_after(last);
  BUILD(&b, &memref_dealloc, .operands = VALUES(workspace));
  FOR_EACH (range, ranges) {
    b = builder_before(range.allocation);
    Value *view = build_value(&b, &memref_view, VALUES(workspace, build_index(&b, range.offset)),
                              op_get_result(range.allocation)->type);
    op_erase(range.deallocation);
    op_replace(range.allocation, VALUES(view));
    pass_count(pass, "buffers moved into a workspace");
  }
}

static bool plan_memory(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  WALK (op, function)
    if (op->regions.count) vec_push(&ops, op);
  FOR_EACH (op, ops)
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region) plan_block(pass, block);
  return true;
}

const PassDef plan_memory_pass = {
    "plan-memory", "Lays out the buffers between kernels in one workspace, by live ranges.",
    .per_function = true, .run = plan_memory};
