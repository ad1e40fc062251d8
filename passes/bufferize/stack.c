// Promoting small buffers to the stack.
//
//   %t = memref.alloc() : memref<4xf32>          %t = memref.alloca() : memref<4xf32>
//   use(%t)                                =>    use(%t)
//   memref.dealloc %t
//
// The buffer must not outlive its function or alloca scope, nor be allocated again before that
// ends, and whatever may free it must surely be its own deallocation.
#include "ir/core/limits.h"
#include "ir/dialects/dialects.h"
#include "passes/bufferize/placement.h"

enum { MAX_PROMOTED_BYTES_PER_FUNCTION = 1 << 18 };

// The maximum size of the buffer in bytes, or DYNAMIC. A size that is a rank counts as small.
static int64_t get_max_bytes(Pass *pass, Op *alloc) {
  Type *type = op_get_result(alloc)->type;
  int64_t bytes = type->layout ? DYNAMIC : type_get_storage_size(type->element);
  FOR_EACH (size, type->shape) bytes = size_mul(bytes, size == DYNAMIC ? MAX_RANK : size);
  FOR_EACH (size, alloc->operands)
    if (!op_is(size->op, &memref_rank) ||
        type_get_rank(type) > pass_int(pass, "max-rank-of-allocated-memref"))
      return DYNAMIC;
  return bytes;
}

// The op at whose end an alloca here is released; null if it may run twice before that.
static Op *find_stack_scope(Op *op, const Map *cyclic) {
  for (; !map_get(cyclic, op->block); op = op_get_parent(op)) {
    Op *parent = op_get_parent(op);
    if (op_is(parent, &func_func) || op_is(parent, &memref_alloca_scope)) return parent;
    if (op_has(parent, TRAIT_LOOP) || !op_has(parent, TRAIT_NESTED_EFFECTS)) break;
  }
  return nullptr;
}

static const char *check_promotion(const Lifetime *lifetime, Op *scope) {
  if (!scope) return "it is allocated repeatedly";
  if (lifetime->escapes.count) return "it escapes";
  FOR_EACH (holder, lifetime->holders)
    if (!value_is_inside(holder, scope)) return "it outlives its scope";
  return lifetime_has_only_direct_deallocs(lifetime)
             ? nullptr
             : "it shares its deallocation with other buffers";
}

static bool run_promotion(Pass *pass, Op *function) {
  SCOPED_MAP cyclic = {};
  SCOPED OpVec allocs = {};
  int64_t remaining_bytes = MAX_PROMOTED_BYTES_PER_FUNCTION,
          limit = pass_int(pass, "max-alloc-size-in-bytes");
  find_cyclic_blocks(function, &cyclic);
  collect_preorder(function, &memref_alloc, &allocs);
  FOR_EACH (alloc, allocs) {
    int64_t bytes = get_max_bytes(pass, alloc);
    if (bytes == DYNAMIC || bytes > MIN(limit, remaining_bytes)) continue;
    SCOPED_LIFETIME lifetime = lifetime_compute(op_get_result(alloc));
    const char *reason = check_promotion(&lifetime, find_stack_scope(alloc, &cyclic));
    if (reason) {
      pass_remark(pass, alloc, "kept the buffer on the heap: %s", reason);
      continue;
    }
    pass_remark(pass, alloc, "moved the buffer to the stack");
    pass_count(pass, "buffers promoted");
    remaining_bytes -= bytes;
    FOR_EACH (dealloc, lifetime.frees) op_erase(dealloc);
    Builder b = builder_before(alloc);
    op_replace(alloc, BUILD(&b, &memref_alloca, .operands = alloc->operands,
                            .results = values_get_types(alloc->results), .attrs = alloc->attrs)
                          ->results);
  }
  return true;
}

const PassDef promote_to_stack_pass = {
    "promote-buffers-to-stack", "Turns small heap allocations into stack ones.",
    OPTIONS({"max-alloc-size-in-bytes", OPTION_INT, "1024", "The largest buffer to promote"},
            {"max-rank-of-allocated-memref", OPTION_INT, "1",
             "The highest rank of a buffer whose sizes come from memref.rank"}),
    .per_function = true, .run = run_promotion};
