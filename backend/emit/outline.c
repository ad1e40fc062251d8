// Loops as functions of their own. An scf.parallel, from 0 to n in steps of 1, is one that each of
// libgomp's threads runs. Each thread takes one contiguous chunk of the iterations or, if the loop
// is `weft.dynamic`, the next one that is left. Under `weft.work_stealing`, a thread that has
// finished its chunk helps with the others.
#include "backend/emit/emitter.h"
#include "ir/core/captures.h"

// What the function is given: these words, then the captured values. The counter has a cache line
// to itself.
enum { COUNTER = 0, STATE = BUFFER_ALIGNMENT, CAPTURES = STATE + WORD_BYTES };

// Constants are emitted inline, so they need not be passed.
static void collect_passed_captures(Op *loop, ValueVec *passed) {
  SCOPED ValueVec captures = {};
  collect_captures(loop, &captures);
  FOR_EACH (value, captures)
    if (!is_inline_constant(value)) vec_push(passed, value);
}

// A lone iteration is run by a plain call, maybe from a thread of some other team.
static Rvalue *query_libgomp(Emitter *e, const char *name, Rvalue *count, int serial_value) {
  Lvalue *answer = new_local(e, e->word);
  add_assignment(e, answer, new_word(e, serial_value));
  GccBlock *after = begin_if(e, COMPARE(GT, count, new_word(e, 1)));
  add_assignment(
      e, answer,
      new_cast(e, call_library(e, name, get_unsigned_type(e, sizeof(int)), NO_RVALUES), e->word));
  continue_at(e, after);
  return read_lvalue(e, answer);
}

static void emit_iteration(Emitter *e, Op *op, Rvalue *index) {
  define_scalar(e, loop_get_induction(op), index);
  emit_ops(e, op_get_body(op));
}

static void emit_static_schedule(Emitter *e, Op *op, Rvalue *count) {
  Rvalue *thread = query_libgomp(e, "omp_get_thread_num", count, 0);
  Rvalue *threads = query_libgomp(e, "omp_get_num_threads", count, 1);
  Rvalue *before = BINARY(MULT, count, thread);
  Loop loop = begin_loop(e, BINARY(DIVIDE, before, threads),
                         assign_temporary(e, BINARY(DIVIDE, BINARY(PLUS, before, count), threads)));
  emit_iteration(e, op, loop.index);
  end_loop(e, loop, new_word(e, 1));
}

static void emit_dynamic_schedule(Emitter *e, Op *op, Rvalue *counter, Rvalue *count) {
  GccBlock *start = new_block(e);
  continue_at(e, start);
  Rvalue *next = call_builtin(e, "__sync_fetch_and_add_8", RVALUES(counter, new_word(e, 1)));
  Rvalue *index = assign_temporary(e, new_cast(e, next, e->word));
  GccBlock *after = begin_if(e, COMPARE(LT, index, count));
  emit_iteration(e, op, index);
  add_jump(e, start);
  e->frame->block = after;
}

static void emit_work_stealing(Emitter *e, Op *op, Rvalue *queues) {
  Rvalue *end_slot = new_buffer(e, WORD_BYTES, WORD_BYTES);
  GccBlock *start = new_block(e);
  continue_at(e, start);
  Rvalue *begin =
      call_embedded(e, RUNTIME_THREADS, "weft_take_iterations", e->word, RVALUES(queues, end_slot));
  Rvalue *end = assign_temporary(e, load_at(e, e->word, end_slot, 0));
  GccBlock *after = begin_if(e, COMPARE(LT, begin, end));
  Loop loop = begin_loop(e, begin, end);
  emit_iteration(e, op, loop.index);
  end_loop(e, loop, new_word(e, 1));
  add_jump(e, start);
  e->frame->block = after;
}

static void emit_thread(Emitter *e, Op *op) {
  Rvalue *count = get_scalar(e, op_get_operand(op, 1));
  if (op_get_attr(op, "weft.work_stealing"))
    emit_work_stealing(e, op, load_at(e, e->pointer, get_parameter(e, 0), COUNTER));
  else if (op_get_attr(op, "weft.dynamic"))
    emit_dynamic_schedule(e, op, get_parameter(e, 0), count);
  else
    emit_static_schedule(e, op, count);
}

static GccFunction *outline_body(Emitter *e, Op *op, Values captures,
                                 void (*emit)(Emitter *, Op *)) {
  const char *name = make_unique_name(e, symbol_get_name(op_find_enclosing(op, &func_func)));
  GccFunction *function =
      new_function(e, GCC_JIT_FUNCTION_INTERNAL, name, e->void_type, GCC_TYPES(e->pointer));
  Frame frame, *outer = begin_frame(e, &frame, function);
  Rvalue *shared = get_parameter(e, 0);
  frame.block = frame.prologue;
  frame.state = load_at(e, e->pointer, shared, STATE);
  frame.block = frame.body;
  frame.outlined = op;
  SCOPED VEC(LoweredValue) outside = {};
  int64_t offset = CAPTURES;
  FOR_EACH (value, captures) {
    vec_push(&outside, get_lowered(e, value));
    define_value(e, value, unpack_value(e, value->type, shared, &offset));
  }
  emit(e, op);
  FOR_EACH (value, captures) define_value(e, value, outside.items[value_index]);
  end_frame(e, outer, nullptr);
  set_location(e, op->loc);
  return add_outlined_root(e, op, function, name);
}

// `unpack_value` takes these from the type.
static LoweredValue drop_static_parts(Emitter *e, LoweredValue value) {
  if (value.type->kind != TYPE_MEMREF) return value;
  SCOPED GccTypeVec types = {};
  LoweredValue dynamic = lower_static_parts(e, value.type, &types);
  FOR_EACH (known, dynamic.parts)
    dynamic.parts.items[known_index] = known ? nullptr : value.parts.items[known_index];
  return dynamic;
}

static Rvalue *pack_captures(Emitter *e, Values captures) {
  Rvalue *shared =
      new_buffer(e, CAPTURES + get_packed_size(e, values_get_types(captures)), BUFFER_ALIGNMENT);
  store_at(e, new_word(e, 0), shared, COUNTER);
  store_at(e, e->frame->state, shared, STATE);
  int64_t offset = CAPTURES;
  FOR_EACH (value, captures)
    pack_value(e, drop_static_parts(e, get_lowered(e, value)), shared, &offset);
  return shared;
}

void emit_outlined(Emitter *e, Op *op, void (*emit)(Emitter *, Op *)) {
  SCOPED ValueVec captures = {};
  collect_passed_captures(op, &captures);
  GccFunction *function = outline_body(e, op, captures.span, emit);
  add_evaluation(e, new_call(e, function, RVALUES(pack_captures(e, captures.span))));
  propagate_fault(e);
}

void emit_parallel(Emitter *e, Op *op) {
  SCOPED ValueVec captures = {};
  collect_passed_captures(op, &captures);
  GccFunction *function = outline_body(e, op, captures.span, emit_thread);
  Rvalue *count = get_scalar(e, op_get_operand(op, 1)), *shared = pack_captures(e, captures.span);
  e->gcc.libraries |= LIBRARY_THREADS;
  if (op_get_attr(op, "weft.work_stealing")) {
    call_embedded(e, RUNTIME_THREADS, "weft_run_work_stealing", e->void_type,
                  RVALUES(new_function_pointer(e, function), shared, count));
    return propagate_fault(e);
  }
  GccBlock *alone = begin_if(e, COMPARE(GT, count, new_word(e, 1))), *after = new_block(e);
  call_embedded(e, RUNTIME_THREADS, "weft_run_parallel", e->void_type,
                RVALUES(new_function_pointer(e, function), shared));
  add_jump(e, after);
  e->frame->block = alone;
  add_evaluation(e, new_call(e, function, RVALUES(shared)));
  continue_at(e, after);
  propagate_fault(e);
}
