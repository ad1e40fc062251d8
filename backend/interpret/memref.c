// Allocating, freeing, reading and writing memrefs.
#include "backend/interpret/machine.h"

View *view_for_result(Machine *m, Op *op, BufferKind kind, Taint taint) {
  Type *type = op_get_result(op)->type;
  Values dynamic = op->operands;
  Index sizes;
  get_mixed(m, type->shape, &dynamic, sizes);
  View *view = view_new(m, type, (Ints){sizes, type_get_rank(type)}, kind, taint);
  set_result(m, op, wrap_view(view));
  return view;
}

static void run_alloc(Machine *m, Op *op, Instruction *decoded) {
  view_for_result(m, op, op_is(op, &memref_alloc) ? BUFFER_HEAP : BUFFER_STACK, NEVER_WRITTEN);
}

static void free_memref(Machine *m, Buffer *buffer) {
  if (buffer->freed_by) report_freed(m, buffer, "double free");
  if (buffer->kind == BUFFER_STACK) fault(m, "free of memory on the stack");
  if (buffer->kind == BUFFER_GLOBAL || buffer->kind == BUFFER_CONSTANT)
    fault(m, "free of a global");
  buffer_free(m, buffer);
}

static void run_dealloc(Machine *m, Op *op, Instruction *decoded) {
  free_memref(m, get_operand_view(m, op, 0)->buffer);
}

static void run_realloc(Machine *m, Op *op, Instruction *decoded) {
  View *old = get_operand_view(m, op, 0);
  Type *type = op_get_result(op)->type;
  int64_t size = op->operands.count > 1 ? get_int(m, op_get_operand(op, 1)) : type->shape.items[0];
  View *new = view_new(m, type, INTS(size), BUFFER_HEAP, NEVER_WRITTEN);
  int64_t kept = MIN(size, old->d.sizes[0]);
  if (kept) view_move(m, new, 0, old, old->d.offset, kept);
  free_memref(m, old->buffer);
  set_result(m, op, wrap_view(new));
}

static bool is_among(Machine *m, Buffer *buffer, Values memrefs, const Values *conditions) {
  FOR_EACH (memref, memrefs)
    if ((!conditions || get_condition(m, conditions->items[memref_index])) &&
        get_view(m, memref)->buffer == buffer)
      return true;
  return false;
}

static void run_conditional_dealloc(Machine *m, Op *op, Instruction *decoded) {
  Values memrefs = op_get_operand_group(op, 0), conditions = op_get_operand_group(op, 1);
  Values retained = op_get_operand_group(op, 2);
  FOR_EACH (kept, retained)
    set_value(m, op->results.items[kept_index],
              wrap_scalar(-is_among(m, get_view(m, kept)->buffer, memrefs, &conditions)));
  FOR_EACH (memref, memrefs) {
    if (!get_condition(m, conditions.items[memref_index])) continue;
    Buffer *buffer = get_view(m, memref)->buffer;
    if (!is_among(m, buffer, retained, nullptr) &&
        !is_among(m, buffer, SLICE(memrefs, 0, memref_index), &conditions))
      free_memref(m, buffer);
  }
}

View *get_global_view(Machine *m, Op *global) {
  View *view = map_get(&m->globals, global);
  if (view) return view;
  Type *type = op_get_attr(global, "type")->type;
  Attr *initial = op_get_attr(global, "initial_value");
  if (!initial)
    stop_machine(m, RUN_UNSUPPORTED, "global @%s is defined elsewhere", symbol_get_name(global));
  BufferKind kind = op_get_attr(global, "constant") ? BUFFER_CONSTANT : BUFFER_GLOBAL;
  view = initial->kind == ATTR_UNIT ? view_new(m, type, type->shape, kind, NEVER_WRITTEN)
                                    : view_of_constant(m, type, initial, kind);
  view->references++;
  view->buffer->made_by = global;
  map_set(&m->globals, global, view);
  return view;
}

static void run_get_global(Machine *m, Op *op, Instruction *decoded) {
  if (!decoded->constant.is_view)
    decoded->constant =
        wrap_view(get_global_view(m, symbol_resolve(op, op_get_attr(op, "name"), &m->symbols)));
  set_result(m, op, decoded->constant);
}

static void run_load(Machine *m, Op *op, Instruction *decoded) {
  Index index;
  get_ints(m, DROP(op->operands, 1), index);
  set_result(m, op, view_load(m, get_operand_view(m, op, 0), index));
}

// tensor.insert stores into a tensor that nothing else can see.
static void run_store(Machine *m, Op *op, Instruction *decoded) {
  Index index;
  get_ints(m, DROP(op->operands, 2), index);
  View *view = view_make_writable(m, op, op_get_operand(op, 1));
  view_store(m, view, index, get_value(m, op_get_operand(op, 0)));
  if (op->results.count) set_result(m, op, wrap_view(view));
}

static void decode_access(Machine *m, Op *op, Instruction *decoded) {
  affine_get_access(op, &decoded->access);
}

static void run_affine_access(Machine *m, Op *op, Instruction *decoded) {
  const AffineAccess *access = &decoded->access;
  Index index;
  evaluate_map(m, access->index, index);
  View *view = get_view(m, access->memref);
  if (access->is_store)
    view_store(m, view, index, get_value(m, access->value));
  else
    set_value(m, access->value, view_load(m, view, index));
}

static void run_atomic_rmw(Machine *m, Op *op, Instruction *decoded) {
  Index index;
  get_ints(m, DROP(op->operands, 2), index);
  View *view = get_operand_view(m, op, 1);
  const OpDef *combiner = get_rmw_op((RmwKind)op_get_int(op, "kind"));
  RuntimeValue old = view_load(m, view, index), given = get_value(m, op_get_operand(op, 0));
  view_store(m, view, index,
             combiner ? combine_scalars(m, combiner, view->d.element, old, given) : given);
  set_result(m, op, old);
}

static void run_copy(Machine *m, Op *op, Instruction *decoded) {
  view_copy(m, get_operand_view(m, op, 1), get_operand_view(m, op, 0));
}

static void run_prefetch(Machine *m, Op *op, Instruction *decoded) {}

const OpSemantics memref_semantics[] = {
    {&memref_alloc, run_alloc},
    {&memref_alloca, run_alloc},
    {&memref_dealloc, run_dealloc},
    {&memref_realloc, run_realloc},
    {&bufferization_dealloc, run_conditional_dealloc},
    {&memref_get_global, run_get_global},
    {&memref_load, run_load},
    {&tensor_extract, run_load},
    {&memref_store, run_store},
    {&tensor_insert, run_store},
    {&affine_load, run_affine_access, decode_access},
    {&affine_store, run_affine_access, decode_access},
    {&memref_atomic_rmw, run_atomic_rmw},
    {&memref_copy, run_copy},
    {&memref_prefetch, run_prefetch},
    {&affine_prefetch, run_prefetch},
    {},
};
