// Checks that a call fits the thread's stack. A function's frame is estimated from its ops. Only
// an entry point with large frames, and a call that may recurse, pay for a check.
#include "backend/emit/emitter.h"

enum {
  LIBRARY_STACK_BYTES = 16 << 10, // for libc, libm and libgomp
  UNCHECKED_STACK_BYTES = 8 << 10,
  MAX_CALL_DEPTH = 64, // a longer chain counts as a recursion
};

typedef struct {
  int64_t bytes; // of its frame, and of the calls below it that have no check
  bool may_recurse;
} StackUsage;

static int64_t estimate_value_bytes(Emitter *e, Type *type) {
  enum { LOCALS_PER_VALUE = 6 };
  if (type->unranked) return (int64_t)UNRANKED_BYTES * 2;
  // Optimized, a value has a slot only if it is spilled.
  return e->options->optimizes ? 0
                               : LOCALS_PER_VALUE * MAX(type_get_storage_size(type), WORD_BYTES);
}

static int64_t estimate_frame_bytes(Emitter *e, Op *function) {
  enum { SPILLED_VALUE_COUNT = 64, CALL_BYTES = 256 };
  int64_t bytes = CALL_BYTES, alloca_bytes = 0, max_vector_bytes = 0;
  WALK (op, function) {
    bytes += op->def == &func_call || op->def == &scf_parallel ? CALL_BYTES : 0;
    FOR_EACH (result, op->results) {
      Type *type = result->type;
      if (!type_is_compilable(type)) continue;
      bytes += estimate_value_bytes(e, type);
      if (type->kind == TYPE_VECTOR)
        max_vector_bytes = MAX(max_vector_bytes, type_get_storage_size(type));
      int64_t size = op->def == &memref_alloca ? get_static_bytes(type) : DYNAMIC;
      if (size >= 0 && size <= MAX_STACK_BYTES) alloca_bytes += size + BUFFER_ALIGNMENT;
    }
    // A kernel's frame is not known here.
    if (op->def == &func_call && op_get_attr(op, "weft.kernel")) alloca_bytes = MAX_STACK_BYTES;
  }
  return bytes + MIN(alloca_bytes, 2 * MAX_STACK_BYTES) + SPILLED_VALUE_COUNT * max_vector_bytes;
}

static const StackUsage *compute_stack_usage(Emitter *e, Op *function, int depth) {
  static const StackUsage recursion = {0, true};
  const StackUsage *known = map_get(&e->stack_usages, function);
  if (known || depth == MAX_CALL_DEPTH) return known ?: &recursion;
  map_set(&e->stack_usages, function, &recursion);
  StackUsage usage = {};
  WALK (op, function) {
    if (op->def != &func_call) continue;
    const StackUsage *callee = compute_stack_usage(
        e, symbol_resolve(op, op_get_attr(op, "callee"), &e->symbols), depth + 1);
    if (!callee->may_recurse) usage.bytes = MAX(usage.bytes, callee->bytes);
    usage.may_recurse |= callee->may_recurse;
  }
  usage.bytes += estimate_frame_bytes(e, function);
  map_set(&e->stack_usages, function, arena_copy(&e->arena, &usage, sizeof usage));
  return map_get(&e->stack_usages, function);
}

static void require_stack(Emitter *e, Location loc, int64_t bytes) {
  Rvalue *needed = new_word(e, bytes + LIBRARY_STACK_BYTES);
  Rvalue *fits = call_embedded(e, RUNTIME_STACK, "weft_has_stack", e->word, RVALUES(needed));
  emit_fault_if(e, COMPARE(EQ, fits, new_word(e, 0)), loc,
                "stack overflow: the call needs {} more bytes of the thread's stack",
                RVALUES(needed));
}

void check_stack_for_entry(Emitter *e, Op *function) {
  int64_t bytes = compute_stack_usage(e, function, 0)->bytes;
  if (bytes > UNCHECKED_STACK_BYTES) require_stack(e, function->loc, bytes);
}

void check_stack_for_call(Emitter *e, Op *call_op) {
  if (call_op->def == &func_call) {
    const StackUsage *usage = compute_stack_usage(
        e, symbol_resolve(call_op, op_get_attr(call_op, "callee"), &e->symbols), 0);
    if (usage->may_recurse) require_stack(e, call_op->loc, usage->bytes);
    return;
  }
  int64_t bytes = 0;
  FOR_OPS (op, op_get_body(e->module->root))
    if (op->def == &func_func && func_get_type(op) == op_get_operand(call_op, 0)->type)
      bytes = MAX(bytes, compute_stack_usage(e, op, 0)->bytes);
  require_stack(e, call_op->loc, bytes);
}
