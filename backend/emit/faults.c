// A fault is recorded in the call's state by the first thread that meets one. Each function then
// returns at once, and its caller sees the mark.
#include "backend/emit/emitter.h"
#include <string.h>

#define IN_STATE(field) ((int64_t)offsetof(CallState, field))
enum { INT_BYTES = sizeof(int32_t) };

static Rvalue *emit_int(Emitter *e, int value) {
  return new_integer(e, get_signed_type(e, INT_BYTES), value);
}

// All else in the message stays text.
static void add_format(Text *format, const char *message, int num_words) {
  for (int position = 0; *message; message++) {
    bool is_word = position < num_words && !strncmp(message, "{}", 2);
    if (is_word)
      text_add(format, position++ < MAX_FAULT_WORDS ? "%ld" : "...");
    else if (*message == '%')
      text_add(format, "%%");
    else
      text_add_char(format, *message);
    message += is_word;
  }
}

static void record_fault(Emitter *e, Location loc, const char *message, Rvalues words) {
  Frame *frame = e->frame;
  if (!frame->fault_words)
    frame->fault_words = new_buffer(e, (int64_t)MAX_FAULT_WORDS * WORD_BYTES, WORD_BYTES);
  FOR_EACH (value, SLICE(words, 0, MIN(words.count, MAX_FAULT_WORDS)))
    store_at(e, value, frame->fault_words, (int64_t)value_index * WORD_BYTES);
  SCOPED_TEXT format = {};
  add_format(&format, message, words.count);
  call_embedded(e, RUNTIME_FAULTS, "weft_record_fault", e->void_type,
                RVALUES(frame->state, new_string(e, loc.file ? loc.file : ""),
                        emit_int(e, loc.line), emit_int(e, loc.column),
                        new_string(e, text_get_string(&format)), frame->fault_words));
}

void emit_fault_if(Emitter *e, Rvalue *condition, Location loc, const char *message,
                   Rvalues words) {
  GccBlock *after = begin_unlikely(e, condition);
  record_fault(e, loc, message, words);
  add_jump(e, e->frame->exit);
  e->frame->block = after;
}

// GCC neither hoists an atomic load nor keeps its operand in a register. libgccjit 12 ignores
// `volatile` on a dereference.
static Rvalue *load_atomically(Emitter *e, int bytes, Rvalue *address) {
  return assign_temporary(e, call_builtin(e, intern_printf(e->ctx, "__atomic_load_%d", bytes),
                                          RVALUES(address, emit_int(e, __ATOMIC_RELAXED))));
}

static Rvalue *load_spilled_pointer(Emitter *e, int64_t offset) {
  Rvalue *slot = advance_pointer(e, e->frame->cancellation_slots, new_word(e, offset));
  return new_bitcast(e, load_atomically(e, WORD_BYTES, slot), e->pointer);
}

// The state and the flag's address stay on the stack: in registers, they would make the hot loops
// between the points spill.
void emit_cancellation_point(Emitter *e, Op *op) {
  enum { STATE_SLOT = 0, FLAG_SLOT = WORD_BYTES, SLOT_BYTES = 2 * WORD_BYTES };
  Frame *frame = e->frame;
  Rvalue *state = frame->state;
  if (!frame->cancellation_slots) {
    GccBlock *here = frame->block;
    frame->block = frame->prologue;
    frame->cancellation_slots = new_buffer(e, SLOT_BYTES, WORD_BYTES);
    store_at(e, state, frame->cancellation_slots, STATE_SLOT);
    store_at(e, load_at(e, e->pointer, state, IN_STATE(is_cancelled)), frame->cancellation_slots,
             FLAG_SLOT);
    frame->block = frame->cancelled = new_block(e);
    frame->state = load_spilled_pointer(e, STATE_SLOT);
    record_fault(e, op->loc, "the call was cancelled", NO_RVALUES);
    add_jump(e, frame->exit);
    frame->state = state;
    frame->block = here;
  }
  Rvalue *flag = load_atomically(e, sizeof(bool), load_spilled_pointer(e, FLAG_SLOT));
  GccBlock *after = begin_unlikely(e, is_nonzero(e, flag));
  add_jump(e, frame->cancelled);
  frame->block = after;
}

GccBlock *begin_if_faulted(Emitter *e) {
  return begin_unlikely(e, is_nonzero(e, load_at(e, get_unsigned_type(e, sizeof(bool)),
                                                 e->frame->state, IN_STATE(has_fault))));
}

void propagate_fault(Emitter *e) {
  GccBlock *after = begin_if_faulted(e);
  add_jump(e, e->frame->exit);
  e->frame->block = after;
}

void emit_assert(Emitter *e, Op *op) {
  SCOPED RvalueVec words = {};
  FOR_EACH (value, DROP(op->operands, 1)) vec_push(&words, get_scalar(e, value));
  const char *message = op_get_attr(op, "msg")->bytes;
  if (op->def == &cf_assert) message = intern_printf(e->ctx, "assertion failed: %s", message);
  Rvalue *holds = get_scalar(e, op_get_operand(op, 0));
  Rvalue *fails = COMPARE(EQ, holds, new_integer(e, get_rvalue_type(e, holds), 0));
  emit_fault_if(e, fails, op->loc, message, words.span);
}

void report_fault(Emitter *e) {
  GccBlock *after = begin_if_faulted(e);
  call_embedded(e, RUNTIME_FAULTS, "weft_report_fault", e->void_type,
                RVALUES(e->frame->state,
                        declare_pointer_variable(e, HANDLER_VARIABLE, LINKAGE_SHARED, nullptr)));
  continue_at(e, after);
}
