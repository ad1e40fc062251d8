// The handles that stand for buffers in the `allocated` fields of memrefs, and their conversion
// where foreign code sees them. backend/runtime/embedded/embedded.h describes them.
#include "backend/emit/emitter.h"

bool tracks_buffers(Emitter *e) { return op_get_attr(e->module->root, TRACKED); }

static LoweredValue replace_handle(Emitter *e, LoweredValue memref, Rvalue *handle) {
  if (memref.type->unranked) {
    Rvalue *copy = spill_unranked(e, memref);
    store_at(e, handle, copy, WORD_BYTES * (1 + FIELD_ALLOCATED));
    return new_single_lowered(e, memref.type, load_at(e, get_unranked_type(e), copy, 0));
  }
  memref = lower_memref(e, memref.type, memref.parts);
  memref.parts.items[FIELD_ALLOCATED] = handle;
  return memref;
}

LoweredValue import_argument(Emitter *e, Op *function, Type *type, Rvalue *address,
                             unsigned flags) {
  LoweredValue value = load_value(e, type, address);
  if (type->kind != TYPE_MEMREF || !tracks_buffers(e)) return value;
  SCOPED RvalueVec arguments = {};
  vec_push(&arguments, e->frame->state);
  append_rank_and_descriptor(e, value, &arguments);
  vec_append(&arguments,
             RVALUES(new_word(e, type_get_storage_size(type->element)), new_word(e, flags)));
  Rvalue *handle =
      call_embedded(e, RUNTIME_BUFFERS, "weft_track_argument", e->pointer, arguments.span);
  emit_fault_if(e, COMPARE(EQ, handle, new_null_pointer(e)), function->loc, "out of memory",
                NO_RVALUES);
  return replace_handle(e, value, handle);
}

LoweredValue export_value(Emitter *e, LoweredValue value, unsigned flags) {
  if (value.type->kind != TYPE_MEMREF) return value;
  Rvalues arguments = RVALUES(emit_memref_pointer(e, value, FIELD_ALLOCATED), new_word(e, flags));
  return replace_handle(
      e, value, call_embedded(e, RUNTIME_BUFFERS, "weft_export_buffer", e->pointer, arguments));
}

static bool holds_descriptors(Type *type) {
  FOR_EACH (input, type->inputs)
    if (holds_descriptors(input)) return true;
  FOR_EACH (result, type->results)
    if (holds_descriptors(result)) return true;
  return type->kind == TYPE_MEMREF && type->element->kind == TYPE_MEMREF;
}

bool module_exposes_descriptors(Module *module) {
  FOR_OPS (op, op_get_body(module->root)) {
    if (op->def == &memref_global && holds_descriptors(op_get_attr(op, "type")->type)) return true;
    if (op->def == &func_func && (is_entry(op) || !op_get_body(op)) &&
        holds_descriptors(func_get_type(op)))
      return true;
  }
  return false;
}

// Returns the address of a BufferInfo.
static Rvalue *query_buffer(Emitter *e, LoweredValue memref) {
  Rvalue *info = new_buffer(e, sizeof(BufferInfo), WORD_BYTES);
  call_embedded(e, RUNTIME_BUFFERS, "weft_query_buffer", e->void_type,
                RVALUES(emit_memref_pointer(e, memref, FIELD_ALLOCATED),
                        emit_memref_pointer(e, memref, FIELD_ALIGNED), info));
  return info;
}

void emit_buffer_info(Emitter *e, Op *op) {
  Rvalue *info = query_buffer(e, get_lowered(e, op_get_operand(op, 0)));
  FOR_EACH (result, op->results)
    define_scalar(
        e, result,
        wrap_to_width(e, result->type, load_at(e, e->word, info, result_index * WORD_BYTES)));
}

void check_result_is_live(Emitter *e, Op *function, LoweredValue result) {
  if (result.type->kind != TYPE_MEMREF || !tracks_buffers(e)) return;
  Rvalue *is_live = load_at(e, e->word, query_buffer(e, result), offsetof(BufferInfo, is_live));
  emit_fault_if(e, COMPARE(EQ, is_live, new_word(e, 0)), function->loc,
                "use after free: a result was freed, or is an alloca", NO_RVALUES);
}

void free_handle(Emitter *e, Op *dealloc) {
  static const char *const messages[] = {[FREE_REPEATED] = "double free",
                                         [FREE_OF_STACK] = "free of memory on the stack",
                                         [FREE_OF_GLOBAL] = "free of a global"};
  Rvalue *handle =
      emit_memref_pointer(e, get_lowered(e, op_get_operand(dealloc, 0)), FIELD_ALLOCATED);
  Rvalue *status = call_embedded(
      e, RUNTIME_BUFFERS, "weft_free_buffer", e->word,
      RVALUES(e->frame->state, handle, new_word(e, op_get_attr(dealloc, TRACKED) != nullptr)));
  for (int i = FREE_REPEATED; tracks_buffers(e) && i < COUNT_OF(messages); i++)
    emit_fault_if(e, COMPARE(EQ, status, new_word(e, i)), dealloc->loc, messages[i], NO_RVALUES);
}

void init_buffer_table(Emitter *e) {
  for (size_t offset = 0; offset < sizeof(BufferTable); offset += WORD_BYTES)
    store_at(e, new_word(e, 0), e->frame->state, (int64_t)(offsetof(CallState, buffers) + offset));
}

void finish_buffer_table(Emitter *e) {
  Rvalue *finish = load_at(e, e->pointer, e->frame->state, offsetof(CallState, buffers.finish));
  GccBlock *after = begin_if(e, is_nonzero(e, finish));
  add_evaluation(e, call_pointer(e, finish, e->void_type, RVALUES(e->frame->state)));
  continue_at(e, after);
}
