// Kernels: functions that are compiled apart from their callers, and shared by equal ones. A kernel
// takes the CallState and only the parts of its arguments that their types leave open. Its faults
// name an op by its index, which the caller looks up in a table of its own locations.
#include "backend/emit/emitter.h"

// The parts that are not passed are set, and the others are null.
static LoweredValue lower_known_parts(Emitter *e, Type *type, GccTypeVec *part_types) {
  LoweredValue known = lower_static_parts(e, type, part_types);
  if (type->kind == TYPE_MEMREF && !type->unranked)
    known.parts.items[FIELD_ALLOCATED] = new_null_pointer(e);
  return known;
}

void emit_kernel(Emitter *e, Op *function) {
  if (!check_signature(e, function)) return;
  const char *name = symbol_get_name(function);
  SCOPED GccTypeVec types = {};
  SCOPED RvalueVec parts = {};
  vec_push(&types, e->pointer);
  FOR_EACH (input, func_get_type(function)->inputs) {
    SCOPED GccTypeVec part_types = {};
    FOR_EACH (part, lower_known_parts(e, input, &part_types).parts) {
      vec_push(&parts, part);
      if (!part) vec_push(&types, part_types.items[part_index]);
    }
  }
  // Objects that were built separately may hold the same kernel.
  add_assembly(e, intern_printf(e->ctx, ".weak %s\n.hidden %s", name, name));
  set_location(e, function->loc);
  Frame frame,
      *outer = begin_frame(
          e, &frame, new_function(e, GCC_JIT_FUNCTION_EXPORTED, name, e->void_type, types.span));
  frame.state = get_parameter(e, 0);
  for (int i = 0, passed_count = 0; i < parts.count; i++)
    if (!parts.items[i]) parts.items[i] = get_parameter(e, ++passed_count);
  Rvalues rest = parts.span;
  FOR_EACH (argument, op_get_body(function)->args)
    define_value(e, argument, take_lowered(e, argument->type, &rest));
  emit_function_body(e, function->regions.items[0]);
  end_frame(e, outer, nullptr);
}

void emit_kernel_call(Emitter *e, Op *call_op, const KernelLink *link) {
  SCOPED RvalueVec arguments = {};
  vec_push(&arguments, e->frame->state);
  FOR_EACH (operand, call_op->operands) {
    SCOPED GccTypeVec part_types = {};
    SCOPED RvalueVec parts = {};
    append_parts(e, get_lowered(e, operand), &parts);
    FOR_EACH (known, lower_known_parts(e, operand->type, &part_types).parts)
      if (!known) vec_push(&arguments, parts.items[known_index]);
  }
  add_evaluation(e, call_library(e, link->symbol, e->void_type, arguments.span));
  GccBlock *after = begin_if_faulted(e);
  if (link->locations.size)
    call_embedded(e, RUNTIME_FAULTS, "weft_locate_fault", e->void_type,
                  RVALUES(e->frame->state, define_constant_bytes(e, link->locations)));
  add_jump(e, e->frame->exit);
  e->frame->block = after;
}
