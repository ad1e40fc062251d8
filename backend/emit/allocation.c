// Where buffers live. An alloca is on the stack while the function's share of it lasts, and else on
// the heap until the function returns. A buffer that never leaves its function is freed on every
// way out of it, faults included. Any other has a record in the CallState; see handles.c.
#include "backend/emit/emitter.h"
#include "backend/emit/workspace.h"
#include "ir/core/limits.h"
#include <stdlib.h>
#include <string.h>

enum {
  MAX_WORKSPACE_BYTES = 128 << 20,
  // Large buffers start this far apart within their pages, so that they use different cache sets.
  STAGGER = 4096 + 9 * BUFFER_ALIGNMENT,
  NUM_STAGGERS = 8,
};

static bool has_memref_result(Op *op) {
  FOR_EACH (result, op->results)
    if (result->type->kind == TYPE_MEMREF) return true;
  return false;
}

static bool has_direct_dealloc(Op *allocation) {
  FOR_USES (use, op_get_result(allocation))
    if (use->user->def == &memref_dealloc) return true;
  return false;
}

// Whether no use of this view can make it outlast one run of the block that allocates it.
static bool is_non_escaping(Value *view, Op *allocation) {
  FOR_USES (use, view) {
    Op *user = use->user;
    bool is_call = user->def == &func_call || user->def == &func_call_indirect;
    if (op_has(user, TRAIT_TERMINATOR) || user->regions.count || user->def == &weft_buffer_info ||
        (user->def == &memref_store && use->index == 0) ||
        (is_call && allocation->def == &memref_alloc && !op_get_attr(user, "weft.kernel") &&
         !has_direct_dealloc(allocation)) ||
        (user->def == &memref_dealloc &&
         (view->op != allocation || user->block != allocation->block)))
      return false;
    if (has_memref_result(user) &&
        (!op_has(user, TRAIT_VIEW) || !is_non_escaping(op_get_result(user), allocation)))
      return false;
  }
  return true;
}

static bool is_local(Op *allocation) {
  return !op_get_attr(allocation, TRACKED) &&
         is_non_escaping(op_get_result(allocation), allocation);
}

static bool may_repeat(Op *op) {
  for (; !op_is(op, &func_func); op = op_get_parent(op))
    if (op->block->prev || op_has(op_get_parent(op), TRAIT_LOOP)) return true;
  return false;
}

// Whether elements may lie in front of the aligned pointer.
static bool may_have_negative_strides(Type *type) {
  SCOPED IntVec fields = {};
  int64_t offset;
  type_get_strides(type, &fields, &offset);
  vec_push(&fields, offset);
  FOR_EACH (field, fields)
    if (field < 0 && field != DYNAMIC) return true;
  return false;
}

int64_t get_static_bytes(Type *memref) {
  SCOPED IntVec strides = {};
  int64_t extent;
  type_get_strides(memref, &strides, &extent);
  if (CONTAINS(memref->shape, 0)) return 0;
  FOR_EACH (size, memref->shape)
    extent = size_add(extent, size_mul(size_add(size, -1), strides.items[size_index]));
  int64_t bytes = size_mul(size_add(extent, 1), type_get_storage_size(memref->element));
  return may_have_negative_strides(memref) || bytes > INT64_MAX / 4 ? DYNAMIC : bytes;
}

static Rvalue *to_double(Emitter *e, Rvalue *value) {
  return new_cast(e, new_cast(e, value, get_signed_type(e, WORD_BYTES)),
                  GCC(context_get_type, e->gcc.jit, GCC_JIT_TYPE_DOUBLE));
}

static Rvalue *to_magnitude(Emitter *e, Rvalue *value) {
  Rvalue *real = to_double(e, value);
  return NEW(unary_op, GCC_JIT_UNARY_OP_ABS, get_rvalue_type(e, real), real);
}

// The bytes from the aligned pointer to past the farthest element. Too many for any allocator if a
// size is negative or past the limit. Doubles are exact up to that, and do not wrap.
static Rvalue *compute_dynamic_bytes(Emitter *e, LoweredValue memref) {
  Rvalue *count = to_double(e, new_word(e, 1)), *one = count, *signs = new_word(e, 0),
         *product = one;
  Rvalue *span = BINARY(PLUS, one, to_magnitude(e, memref.parts.items[FIELD_OFFSET]));
  for (int dim = 0; dim < type_get_rank(memref.type); dim++) {
    Rvalue *size = get_memref_size(memref, dim);
    Rvalue *factor = assign_temporary(
        e,
        to_double(e, BINARY(PLUS, size, new_cast(e, COMPARE(EQ, size, new_word(e, 0)), e->word))));
    count = BINARY(MULT, count, factor);
    product = BINARY(MULT, product, to_double(e, size));
    span = BINARY(
        PLUS, span,
        BINARY(MULT, BINARY(MINUS, factor, one), to_magnitude(e, *get_memref_stride(memref, dim))));
    signs = BINARY(BITWISE_OR, signs, size);
  }
  Rvalue *element = to_double(e, new_word(e, type_get_storage_size(memref.type->element)));
  Rvalue *bytes = assign_temporary(e, BINARY(MULT, memref.type->layout ? span : product, element));
  Rvalue *is_too_large =
      BINARY(LOGICAL_OR, COMPARE(GT, count, to_double(e, new_word(e, MAX_ELEMENT_COUNT))),
             COMPARE(GT, bytes, to_double(e, new_word(e, INT64_C(1) << 53))));
  is_too_large = BINARY(LOGICAL_OR, COMPARE(GT, signs, new_word(e, INT64_MAX)), is_too_large);
  return emit_conditional(e, is_too_large, new_word(e, INT64_MAX / 4),
                          new_cast(e, new_cast(e, bytes, get_signed_type(e, WORD_BYTES)), e->word));
}

static Rvalue *round_up(Emitter *e, Rvalue *value, Rvalue *power_of_two) {
  return BINARY(BITWISE_AND, BINARY(PLUS, value, BINARY(MINUS, power_of_two, new_word(e, 1))),
                BINARY(MINUS, new_word(e, 0), power_of_two));
}

static void free_memory(Emitter *e, Rvalue *memory) {
  add_evaluation(e, call_library(e, "free", e->void_type, RVALUES(memory)));
}

// A place on the stack for a heap block, which is null when the function starts. The places form a
// list, since as variables they would all be live at every fault.
static Lvalue *new_owner(Emitter *e) {
  Frame *frame = e->frame;
  GccBlock *here = frame->block;
  frame->block = frame->prologue;
  Rvalue *node = new_buffer(e, 2 * WORD_BYTES, WORD_BYTES);
  store_at(e, frame->owners ? frame->owners : new_null_pointer(e), node, 0);
  store_at(e, new_null_pointer(e), node, WORD_BYTES);
  frame->owners = node;
  frame->block = here;
  return dereference_at(e, e->pointer, node, WORD_BYTES);
}

static void release_buffer(Emitter *e, Lvalue *owner) {
  free_memory(e, load_at(e, e->pointer, take_address(e, owner), 0));
  add_assignment(e, owner, new_null_pointer(e));
}

static Lvalue *get_scope(Emitter *e) {
  if (!e->frame->scope) {
    e->frame->scope = new_local(e, e->pointer);
    GCC(block_add_assignment, e->frame->prologue, e->loc, e->frame->scope, new_null_pointer(e));
  }
  return e->frame->scope;
}

static void release_scope(Emitter *e, Rvalue *mark) {
  call_embedded(e, RUNTIME_BUFFERS, "weft_release_scope", e->void_type,
                RVALUES(e->frame->state, take_address(e, get_scope(e)), mark));
}

static Rvalue *allocate_or_fault(Emitter *e, Op *op, LoweredValue memref, Rvalue *bytes,
                                 int64_t alignment) {
  Rvalue *memory = call_embedded(e, RUNTIME_HEAP, "weft_allocate", e->pointer,
                                 RVALUES(bytes, new_word(e, alignment)));
  SCOPED_TEXT message = {};
  text_add(&message, "cannot allocate a buffer of shape [");
  for (int i = 0; i < type_get_rank(memref.type); i++) text_add(&message, i ? ", {}" : "{}");
  text_add_char(&message, ']');
  emit_fault_if(e, COMPARE(EQ, memory, new_null_pointer(e)), op->loc, text_get_string(&message),
                SLICE(memref.parts, FIELD_SIZES, type_get_rank(memref.type)));
  return memory;
}

// A local buffer of constant size in a loop is allocated once.
static bool is_reused(Op *op) {
  return get_static_bytes(op_get_result(op)->type) != DYNAMIC && may_repeat(op);
}

static Rvalue *allocate_owned(Emitter *e, Op *op, LoweredValue memref, Rvalue *bytes,
                              int64_t alignment) {
  Lvalue *owner = new_owner(e);
  map_set(&e->made, op, owner);
  GccBlock *after = is_reused(op)
                        ? begin_unlikely(e, COMPARE(EQ, read_lvalue(e, owner), new_null_pointer(e)))
                        : nullptr;
  if (!after && may_repeat(op)) release_buffer(e, owner);
  add_assignment(e, owner, allocate_or_fault(e, op, memref, bytes, alignment));
  if (after) continue_at(e, after);
  return load_at(e, e->pointer, take_address(e, owner), 0);
}

static void place_on_heap(Emitter *e, Op *op, LoweredValue memref, int64_t size,
                          int64_t alignment) {
  bool is_alloca = op->def == &memref_alloca;
  bool is_owned = is_local(op) || (is_alloca && !may_repeat(op) && !op_get_attr(op, TRACKED));
  Rvalue *bytes = size == DYNAMIC ? compute_dynamic_bytes(e, memref) : new_word(e, size);
  int64_t stagger =
      alignment == BUFFER_ALIGNMENT ? e->num_allocations++ % NUM_STAGGERS * STAGGER : 0;
  Rvalue *skip = BINARY(MULT, new_cast(e, COMPARE(GE, bytes, new_word(e, HUGE_PAGE / 2)), e->word),
                        new_word(e, stagger));
  if (may_have_negative_strides(memref.type)) skip = round_up(e, bytes, new_word(e, alignment));
  Rvalue *total = BINARY(PLUS, bytes, BINARY(PLUS, skip, new_word(e, 1)));
  Rvalue *memory = (is_owned ? allocate_owned : allocate_or_fault)(e, op, memref, total, alignment);
  Rvalue *aligned = memref.parts.items[FIELD_ALIGNED] =
      assign_temporary(e, advance_pointer(e, memory, skip));
  if (is_owned) {
    if (!is_alloca) memref.parts.items[FIELD_ALLOCATED] = memory;
    return;
  }
  Rvalue *handle = call_embedded(
      e, RUNTIME_BUFFERS, "weft_track_allocation", e->pointer,
      RVALUES(e->frame->state, memory, may_have_negative_strides(memref.type) ? memory : aligned,
              advance_pointer(e, aligned, bytes),
              is_alloca ? take_address(e, get_scope(e)) : new_null_pointer(e)));
  emit_fault_if(e, COMPARE(EQ, handle, new_null_pointer(e)), op->loc, "out of memory", NO_RVALUES);
  memref.parts.items[FIELD_ALLOCATED] = handle;
}

static bool is_workspace(Op *op) {
  int64_t size = get_static_bytes(op_get_result(op)->type);
  return op->def == &memref_alloc && op_get_attr(op, "weft.workspace") && size > 0 &&
         size <= MAX_WORKSPACE_BYTES && !op_get_result(op)->type->layout &&
         op_get_int(op, "alignment") <= BUFFER_ALIGNMENT && is_local(op) && has_direct_dealloc(op);
}

static void place_in_workspace(Emitter *e, Op *op, LoweredValue memref, int64_t size) {
  Lvalue *memory = new_local(e, e->pointer);
  add_assignment(e, memory, try_lock_workspace(e, op, size));
  GccBlock *after = begin_unlikely(e, COMPARE(EQ, read_lvalue(e, memory), new_null_pointer(e)));
  add_assignment(e, memory, allocate_owned(e, op, memref, new_word(e, size), BUFFER_ALIGNMENT));
  continue_at(e, after);
  memref.parts.items[FIELD_ALLOCATED] = memref.parts.items[FIELD_ALIGNED] = read_lvalue(e, memory);
}

static void emit_alloc(Emitter *e, Op *op) {
  Type *type = op_get_result(op)->type;
  LoweredValue memref = create_row_major_memref(e, type, op->operands);
  int64_t size = get_static_bytes(type);
  int64_t alignment = MAX(op_get_int(op, "alignment"), BUFFER_ALIGNMENT);
  bool fits_stack = op->def == &memref_alloca && size != DYNAMIC && alignment <= STAGGER &&
                    size <= MAX(MAX_STACK_BYTES - e->frame->stack_bytes, BUFFER_ALIGNMENT);
  if (is_workspace(op)) {
    place_in_workspace(e, op, memref, size);
  } else if (!fits_stack || op_get_attr(op, TRACKED) || (may_repeat(op) && !is_local(op))) {
    place_on_heap(e, op, memref, size, alignment);
  } else if (type_is_scalar(type->element) && size == type_get_storage_size(type->element) &&
             op_get_int(op, "alignment") <= size) {
    // GCC keeps this in a register.
    memref.parts.items[FIELD_ALIGNED] =
        take_address(e, new_local(e, get_scalar_type(e, type->element)));
  } else {
    e->frame->stack_bytes += size;
    memref.parts.items[FIELD_ALIGNED] = new_buffer(e, size, (int)alignment);
  }
  define_value(e, op_get_result(op), memref);
}

static void emit_dealloc(Emitter *e, Op *op) {
  Value *memref = op_get_operand(op, 0);
  Lvalue *owner = op_is(memref->op, &memref_alloc) ? map_get(&e->made, memref->op) : nullptr;
  if (!owner) return free_handle(e, op);
  if (is_workspace(memref->op)) {
    GccBlock *after = begin_if(e, COMPARE(EQ, read_lvalue(e, owner), new_null_pointer(e)));
    unlock_workspace(e, memref->op);
    continue_at(e, after);
  }
  if (is_workspace(memref->op) || !is_reused(memref->op)) release_buffer(e, owner);
}

// Only an alloca that may be used after the scope needs to end with it.
static void emit_alloca_scope(Emitter *e, Op *scope) {
  Rvalue *mark = nullptr;
  WALK (op, scope)
    if (!mark && op->def == &memref_alloca && op_get_attr(op, TRACKED))
      mark = assign_temporary(e, read_lvalue(e, get_scope(e)));
  emit_execute_region(e, scope);
  if (mark) release_scope(e, mark);
}

// Each node has the next one, and then a heap block.
static void free_owned_blocks(Emitter *e) {
  Lvalue *rest = new_local(e, e->pointer);
  add_assignment(e, rest, e->frame->owners);
  GccBlock *test = new_block(e);
  continue_at(e, test);
  Rvalue *node = assign_temporary(e, read_lvalue(e, rest));
  GccBlock *after = begin_if(e, is_nonzero(e, node));
  add_assignment(e, rest, load_at(e, e->pointer, node, 0));
  free_memory(e, load_at(e, e->pointer, node, WORD_BYTES));
  add_jump(e, test);
  e->frame->block = after;
}

void free_owned_memory(Emitter *e) {
  if (e->frame->owners) free_owned_blocks(e);
  if (e->frame->scope) release_scope(e, new_null_pointer(e));
}

const OpHandler allocation_handlers[] = {{&memref_alloc, emit_alloc},
                                         {&memref_alloca, emit_alloc},
                                         {&memref_alloca_scope, emit_alloca_scope},
                                         {&memref_dealloc, emit_dealloc},
                                         {&weft_buffer_info, emit_buffer_info},
                                         {&memref_get_global, emit_get_global},
                                         {}};
