// Short ways to write libgccjit's expressions and statements.
#include "backend/emit/emitter.h"

GccType *get_unsigned_type(Emitter *e, int bytes) {
  return GCC(context_get_int_type, e->gcc.jit, bytes, false);
}

GccType *get_signed_type(Emitter *e, int bytes) {
  return GCC(context_get_int_type, e->gcc.jit, bytes, true);
}

GccType *get_rvalue_type(Emitter *e, Rvalue *value) { return GCC(rvalue_get_type, value); }

Rvalue *new_integer(Emitter *e, GccType *type, int64_t value) {
  return GCC(context_new_rvalue_from_long, e->gcc.jit, type, value);
}

Rvalue *new_word(Emitter *e, int64_t value) { return new_integer(e, e->word, value); }
Rvalue *new_null_pointer(Emitter *e) { return GCC(context_null, e->gcc.jit, e->pointer); }

Rvalue *new_string(Emitter *e, const char *text) {
  return new_cast(e, GCC(context_new_string_literal, e->gcc.jit, text), e->pointer);
}

Rvalue *new_cast(Emitter *e, Rvalue *value, GccType *type) {
  return get_rvalue_type(e, value) == type ? value : NEW(cast, value, type);
}

Rvalue *new_bitcast(Emitter *e, Rvalue *value, GccType *type) {
  return get_rvalue_type(e, value) == type ? value : NEW(bitcast, value, type);
}

Rvalue *new_binary(Emitter *e, enum gcc_jit_binary_op op, Rvalue *a, Rvalue *b) {
  return NEW(binary_op, op, get_rvalue_type(e, a), a, b);
}

Rvalue *is_nonzero(Emitter *e, Rvalue *value) {
  GccType *type = get_rvalue_type(e, value);
  return COMPARE(NE, value, type == e->pointer ? new_null_pointer(e) : new_integer(e, type, 0));
}

Rvalue *advance_pointer(Emitter *e, Rvalue *pointer, Rvalue *bytes) {
  return GCC(lvalue_get_address, NEW(array_access, pointer, bytes), e->loc);
}

// Keyed by the type, since libgccjit makes a new one at each request.
static GccType *get_unaligned_pointer_type(Emitter *e, GccType *type) {
  GccType *pointer = map_get(&e->made, type);
  if (!pointer) {
    pointer = GCC(type_get_pointer, GCC(type_get_aligned, type, 1));
    map_set(&e->made, type, pointer);
  }
  return pointer;
}

Lvalue *dereference_at(Emitter *e, GccType *type, Rvalue *pointer, int64_t bytes) {
  if (bytes) pointer = advance_pointer(e, pointer, new_word(e, bytes));
  return GCC(rvalue_dereference, NEW(cast, pointer, get_unaligned_pointer_type(e, type)), e->loc);
}

Rvalue *load_at(Emitter *e, GccType *type, Rvalue *pointer, int64_t bytes) {
  Lvalue *local = new_local(e, type);
  add_assignment(e, local, read_lvalue(e, dereference_at(e, type, pointer, bytes)));
  return read_lvalue(e, local);
}

void store_at(Emitter *e, Rvalue *value, Rvalue *pointer, int64_t bytes) {
  add_assignment(e, dereference_at(e, get_rvalue_type(e, value), pointer, bytes), value);
}

Rvalue *take_address(Emitter *e, Lvalue *lvalue) {
  return new_cast(e, GCC(lvalue_get_address, lvalue, e->loc), e->pointer);
}

Rvalue *read_lvalue(Emitter *e, Lvalue *lvalue) { return GCC(lvalue_as_rvalue, lvalue); }

const char *make_unique_name(Emitter *e, const char *stem) {
  SCOPED_TEXT name = {};
  text_add_symbol(&name, *stem >= 'A' ? "" : "_", stem);
  text_printf(&name, "_%d", e->num_names++);
  return arena_copy(&e->arena, name.bytes, name.size);
}

// A debugger does not list it, as it has no name.
Lvalue *new_local(Emitter *e, GccType *type) {
  return GCC(function_new_local, e->frame->function, e->loc, type, "");
}

Rvalue *new_buffer(Emitter *e, int64_t bytes, int alignment) {
  int words = (int)MAX(1, ceil_div(bytes, WORD_BYTES));
  Lvalue *buffer = new_local(e, NEW(array_type, e->word, words));
  GCC(lvalue_set_alignment, buffer, MAX(alignment, WORD_BYTES));
  return take_address(e, buffer);
}

void add_assignment(Emitter *e, Lvalue *lvalue, Rvalue *value) {
  GCC(block_add_assignment, e->frame->block, e->loc, lvalue, value);
}

Rvalue *assign_temporary(Emitter *e, Rvalue *value) {
  Lvalue *local = new_local(e, get_rvalue_type(e, value));
  add_assignment(e, local, value);
  return read_lvalue(e, local);
}

void add_evaluation(Emitter *e, Rvalue *value) {
  GCC(block_add_eval, e->frame->block, e->loc, value);
}

Rvalue *emit_conditional(Emitter *e, Rvalue *condition, Rvalue *if_true, Rvalue *if_false) {
  Lvalue *result = new_local(e, get_rvalue_type(e, if_true));
  add_assignment(e, result, if_false);
  GccBlock *after = begin_if(e, condition);
  add_assignment(e, result, if_true);
  continue_at(e, after);
  return read_lvalue(e, result);
}

GccBlock *new_block(Emitter *e) { return GCC(function_new_block, e->frame->function, nullptr); }
void add_jump(Emitter *e, GccBlock *to) { GCC(block_end_with_jump, e->frame->block, e->loc, to); }

void add_branch(Emitter *e, Rvalue *condition, GccBlock *if_true, GccBlock *if_false) {
  GCC(block_end_with_conditional, e->frame->block, e->loc, condition, if_true, if_false);
}

void continue_at(Emitter *e, GccBlock *to) {
  add_jump(e, to);
  e->frame->block = to;
}

GccBlock *begin_if(Emitter *e, Rvalue *condition) {
  GccBlock *if_true = new_block(e), *if_false = new_block(e);
  add_branch(e, condition, if_true, if_false);
  e->frame->block = if_true;
  return if_false;
}

GccBlock *begin_unlikely(Emitter *e, Rvalue *condition) {
  if (e->options->optimizes)
    condition =
        is_nonzero(e, call_builtin(e, "__builtin_expect", RVALUES(condition, new_word(e, 0))));
  return begin_if(e, condition);
}

GccFunction *new_function(Emitter *e, enum gcc_jit_function_kind kind, const char *name,
                          GccType *result, GccTypes parameters) {
  gcc_jit_param **list = ARENA_NEW(&e->arena, gcc_jit_param *, parameters.count);
  FOR_EACH (type, parameters) list[type_index] = NEW(param, type, make_unique_name(e, "p"));
  return NEW(function, kind, result, name, parameters.count, list, false);
}

Rvalue *get_parameter(Emitter *e, int position) {
  return GCC(param_as_rvalue, GCC(function_get_param, e->frame->function, position));
}

Rvalue *new_call(Emitter *e, GccFunction *function, Rvalues arguments) {
  return NEW(call, function, arguments.count, arguments.items);
}

static GccTypes get_types(Emitter *e, Rvalues values) {
  GccTypes types = {ARENA_NEW(&e->arena, GccType *, values.count), values.count};
  FOR_EACH (value, values) types.items[value_index] = get_rvalue_type(e, value);
  return types;
}

Rvalue *call_library(Emitter *e, const char *name, GccType *result, Rvalues arguments) {
  name = intern(e->ctx, name);
  GccFunction *function = map_get(&e->named, name);
  if (!function) {
    function = new_function(e, GCC_JIT_FUNCTION_IMPORTED, name, result, get_types(e, arguments));
    map_set(&e->named, name, function);
  }
  return new_call(e, function, arguments);
}

Rvalue *call_pointer(Emitter *e, Rvalue *function, GccType *result, Rvalues arguments) {
  GccTypes types = get_types(e, arguments);
  GccType *type = NEW(function_ptr_type, result, types.count, types.items, false);
  return NEW(call_through_ptr, new_cast(e, function, type), arguments.count, arguments.items);
}

Rvalue *call_builtin(Emitter *e, const char *name, Rvalues arguments) {
  GccFunction *builtin = GCC(context_get_builtin_function, e->gcc.jit, name);
  int num_fixed = (int)GCC(function_get_param_count, builtin);
  for (int i = 0; i < num_fixed; i++) {
    Rvalue *expected = GCC(param_as_rvalue, GCC(function_get_param, builtin, i));
    arguments.items[i] = new_cast(e, arguments.items[i], get_rvalue_type(e, expected));
  }
  return new_call(e, builtin, arguments);
}

Rvalue *compare_exchange(Emitter *e, Rvalue *address, int bytes, Rvalue *expected,
                         Rvalue *desired) {
  return call_builtin(e, intern_printf(e->ctx, "__sync_val_compare_and_swap_%d", bytes),
                      RVALUES(address, expected, desired));
}

void add_instruction(Emitter *e, const Instruction *instruction, Lvalue *result, Rvalues operands) {
  gcc_jit_extended_asm *statement =
      GCC(block_add_extended_asm, e->frame->block, e->loc, instruction->text);
  if (result) GCC(extended_asm_add_output_operand, statement, nullptr, instruction->result, result);
  FOR_EACH (operand, operands)
    GCC(extended_asm_add_input_operand, statement, nullptr, instruction->operands[operand_index],
        operand);
  if (instruction->clobber) GCC(extended_asm_add_clobber, statement, instruction->clobber);
}

Rvalue *new_function_pointer(Emitter *e, GccFunction *function) {
  return new_cast(e, GCC(function_get_address, function, e->loc), e->pointer);
}
