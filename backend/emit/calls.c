// Functions and calls among them. Each takes the CallState, the address for its results, and then
// the parts of its arguments that their types leave open.
#include "backend/emit/emitter.h"

Frame *begin_frame(Emitter *e, Frame *frame, GccFunction *function) {
  Frame *outer = e->frame;
  *frame = (Frame){function};
  e->frame = frame;
  frame->prologue = new_block(e);
  frame->block = frame->body = new_block(e);
  frame->exit = new_block(e);
  return outer;
}

// The kernels from a call with `weft.opens_region` to one with `weft.closes_region` share one
// parallel region. A fault among them leaves through the frame's exit, which closes it too.
static void call_region_function(Emitter *e, const char *name) {
  e->gcc.libraries |= LIBRARY_THREADS;
  map_add(&e->made, e->frame->exit);
  call_embedded(e, RUNTIME_THREADS, name, e->void_type, NO_RVALUES);
}

void end_frame(Emitter *e, Frame *outer, Rvalue *result) {
  Frame *frame = e->frame;
  continue_at(e, frame->exit);
  if (map_get(&e->made, frame->exit)) call_region_function(e, "weft_close_region");
  Instruction fence;
  if (frame->has_streamed &&
      target_select_instruction(&e->options->target, (InstructionQuery){VECTOR_FENCE}, &fence))
    add_instruction(e, &fence, nullptr, NO_RVALUES);
  free_owned_memory(e);
  if (frame->saved_environment) {
    finish_buffer_table(e);
    call_embedded(e, RUNTIME_ENVIRONMENT, "weft_leave_call", e->void_type,
                  RVALUES(frame->saved_environment));
  }
  if (frame->reports_faults) report_fault(e);
  if (result)
    GCC(block_end_with_return, frame->block, e->loc, result);
  else
    GCC(block_end_with_void_return, frame->block, e->loc);
  frame->block = frame->prologue;
  add_jump(e, frame->body);

  e->frame = outer;
}

bool check_signature(Emitter *e, Op *function) {
  Type *type = func_get_type(function);
  return check_types(e, function, type->inputs) && check_types(e, function, type->results);
}

// Appends the type of each part of `inputs`, and its value if the type determines it, or else null.
static void collect_static_parts(Emitter *e, Types inputs, GccTypeVec *types, RvalueVec *parts) {
  FOR_EACH (input, inputs) {
    SCOPED GccTypeVec part_types = {};
    Rvalues known = lower_static_parts(e, input, &part_types).parts;
    vec_append(parts, known);
    vec_append(types, part_types);
  }
}

// Only the functions that can be reached are compiled.
static GccFunction *get_gcc_function(Emitter *e, Op *op) {
  GccFunction *function = map_get(&e->made, op);
  if (function) return function;
  SCOPED GccTypeVec types = {};
  vec_append(&types, GCC_TYPES(e->pointer, e->pointer));
  SCOPED GccTypeVec part_types = {};
  SCOPED RvalueVec parts = {};
  if (check_signature(e, op))
    collect_static_parts(e, func_get_type(op)->inputs, &part_types, &parts);
  FOR_EACH (part, parts)
    if (!part) vec_push(&types, part_types.items[part_index]);
  gcc_jit_location *here = e->loc;
  set_location(e, op->loc);
  function = new_function(e, GCC_JIT_FUNCTION_INTERNAL, make_unique_name(e, symbol_get_name(op)),
                          e->void_type, types.span);
  e->loc = here;
  map_set(&e->made, op, function);
  vec_push(&e->pending, op);
  return function;
}

static void fill_function(Emitter *e, Op *op) {
  GccFunction *function = get_gcc_function(e, op);
  set_location(e, op->loc);
  Frame frame, *outer = begin_frame(e, &frame, function);
  int position = 0;
  frame.state = get_parameter(e, position++);
  frame.results = get_parameter(e, position++);
  SCOPED GccTypeVec types = {};
  SCOPED RvalueVec parts = {};
  collect_static_parts(e, func_get_type(op)->inputs, &types, &parts);
  FOR_EACH (part, parts)
    if (!part) parts.items[part_index] = get_parameter(e, position++);
  Rvalues rest = parts.span;
  SCOPED VEC(LoweredValue) arguments = {};
  FOR_EACH (input, func_get_type(op)->inputs) vec_push(&arguments, take_lowered(e, input, &rest));
  if (op_get_body(op)) {
    FOR_EACH (argument, arguments)
      define_value(e, op_get_body(op)->args.items[argument_index], argument);
    emit_function_body(e, op->regions.items[0]);
  } else {
    emit_foreign_call(e, op, arguments.items);
  }
  end_frame(e, outer, nullptr);
}

void emit_pending_functions(Emitter *e) {
  while (e->pending.count && !e->has_failed) fill_function(e, vec_pop(&e->pending));
}

// Appends the arguments of a call of a function of `type`, and returns the buffer for its results.
static Rvalue *append_arguments(Emitter *e, Type *type, Rvalues parts, RvalueVec *arguments) {
  Types results = type->results;
  Rvalue *buffer =
      results.count ? new_buffer(e, get_packed_size(e, results), WORD_BYTES) : new_null_pointer(e);
  vec_append(arguments, RVALUES(e->frame->state, buffer));
  SCOPED GccTypeVec types = {};
  SCOPED RvalueVec static_parts = {};
  collect_static_parts(e, type->inputs, &types, &static_parts);
  FOR_EACH (part, parts)
    if (!static_parts.items[part_index]) vec_push(arguments, part);
  return buffer;
}

Rvalue *call_defined(Emitter *e, Op *function, Rvalues parts) {
  SCOPED RvalueVec arguments = {};
  Rvalue *results = append_arguments(e, func_get_type(function), parts, &arguments);
  add_evaluation(e, new_call(e, get_gcc_function(e, function), arguments.span));
  return results;
}

static Rvalue *call_indirectly(Emitter *e, Value *callee, Rvalues parts) {
  SCOPED RvalueVec arguments = {};
  Rvalue *results = append_arguments(e, callee->type, parts, &arguments);
  add_evaluation(e, call_pointer(e, get_scalar(e, callee), e->void_type, arguments.span));
  return results;
}

static void emit_call(Emitter *e, Op *op) {
  bool is_indirect = op->def == &func_call_indirect;
  const KernelLink *link = !is_indirect && e->options->kernel_links
                               ? map_get(e->options->kernel_links, op_get_attr(op, "callee")->bytes)
                               : nullptr;
  if (link) return emit_kernel_call(e, op, link);
  check_stack_for_call(e, op);
  SCOPED RvalueVec parts = {};
  FOR_EACH (operand, DROP(op->operands, is_indirect))
    append_parts(e, get_lowered(e, operand), &parts);
  Rvalue *results =
      is_indirect
          ? call_indirectly(e, op_get_operand(op, 0), parts.span)
          : call_defined(e, symbol_resolve(op, op_get_attr(op, "callee"), &e->symbols), parts.span);
  propagate_fault(e);
  int64_t offset = 0;
  FOR_EACH (result, op->results)
    define_value(e, result, unpack_value(e, result->type, results, &offset));
}

static void emit_direct_call(Emitter *e, Op *op) {
  if (op_get_attr(op, "weft.opens_region")) call_region_function(e, "weft_open_region");
  emit_call(e, op);
  if (op_get_attr(op, "weft.closes_region")) call_region_function(e, "weft_close_region");
}

static void emit_function_constant(Emitter *e, Op *op) {
  Op *function = symbol_resolve(op, op_get_attr(op, "value"), &e->symbols);
  define_scalar(e, op_get_result(op), new_function_pointer(e, get_gcc_function(e, function)));
}

const OpHandler call_handlers[] = {{&func_call, emit_direct_call},
                                   {&func_call_indirect, emit_call},
                                   {&func_constant, emit_function_constant},
                                   {&vector_print, emit_print},
                                   {}};
