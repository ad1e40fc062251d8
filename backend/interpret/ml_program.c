// The globals of the ml_program dialect.
#include "ir/dialects/ml_program/ml_program.h"
#include "backend/interpret/machine.h"

static Op *resolve_global(Machine *m, Op *access) {
  return symbol_resolve(access, op_get_attr(access, "global"), &m->symbols);
}

// A global holds a reference to its value.
static void set_global(Machine *m, Op *global, RuntimeValue value) {
  if (!map_get(&m->globals, global))
    map_set(&m->globals, global, ARENA_NEW(&m->arena, RuntimeValue, 1));
  RuntimeValue *slot = map_get(&m->globals, global);
  if (value.is_view) value.view->references++;
  release_value(m, slot);
  *slot = value;
}

static RuntimeValue get_initial_value(Machine *m, Op *global) {
  Attr *initial = ml_program_get_initial_value(global);
  if (!initial && op_get_attr(global, "value"))
    stop_machine(m, RUN_UNSUPPORTED, "global @%s is defined elsewhere", symbol_get_name(global));
  if (!initial) fault(m, "global @%s is read before it is set", symbol_get_name(global));
  if (type_is_scalar(initial->type)) return wrap_scalar(initial->scalar);
  return wrap_view(view_of_constant(m, initial->type, initial, BUFFER_CONSTANT));
}

static void run_global_load(Machine *m, Op *op, Instruction *decoded) {
  Op *global = resolve_global(m, op);
  if (!map_get(&m->globals, global)) set_global(m, global, get_initial_value(m, global));
  set_result(m, op, *(RuntimeValue *)map_get(&m->globals, global));
}

static void run_global_store(Machine *m, Op *op, Instruction *decoded) {
  RuntimeValue value = get_value(m, op_get_operand(op, 0));
  // A tensor argument may share its memory with the caller.
  if (value.is_view && op_get_operand(op, 0)->type->kind == TYPE_TENSOR)
    value = wrap_view(view_clone(m, value.view));
  set_global(m, resolve_global(m, op), value);
}

const OpSemantics ml_program_semantics[] = {
    {&ml_program_global_load, run_global_load},
    {&ml_program_global_load_const, run_global_load},
    {&ml_program_global_store, run_global_store},
    {},
};
