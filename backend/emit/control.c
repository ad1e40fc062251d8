// Blocks, branches and loops.
#include "backend/emit/emitter.h"

void report_unsupported(Emitter *e, Op *op, const char *format, ...) {
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  if (!e->has_failed) op_report_error(op, "%s", text_get_string(&message));
  e->has_failed = true;
}

void set_location(Emitter *e, Location loc) {
  if (e->options->debug_info && loc.file)
    e->loc = GCC(context_new_location, e->gcc.jit, loc.file, loc.line, loc.column);
}

bool check_types(Emitter *e, Op *op, Types types) {
  FOR_EACH (type, types)
    if (!type_is_compilable(type) && !e->has_failed)
      report_unsupported(e, op, "cannot be compiled for the type %s", type_to_text(type));
  return !e->has_failed;
}

static void emit_op(Emitter *e, Op *op) {
  FOR_EACH (result, op->results) check_types(e, op, TYPES(result->type));
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region) check_types(e, op, values_get_types(block->args));
  if (e->has_failed || (op->results.count == 1 && is_inline_constant(op_get_result(op)))) return;
  set_location(e, op->loc);
  const OpHandler *handler = map_get(&e->handlers, op->def);
  if (handler)
    handler->emit(e, op);
  else if (op_has(op, TRAIT_ELEMENTWISE))
    emit_elementwise(e, op);
  else
    report_unsupported(e, op, "cannot be compiled");
}

void emit_ops(Emitter *e, Block *block) {
  describe_values(e, block->args);
  for (Op *op = block->first; op != block->last && !e->has_failed; op = op->next) {
    emit_op(e, op);
    describe_values(e, op->results);
  }
}

// Emits a region of one block, and assigns what it yields.
static void emit_yielding(Emitter *e, Block *block, Variables results) {
  emit_ops(e, block);
  if (!e->has_failed) set_variables(e, results, block->last->operands);
}

static void define_as(Emitter *e, Values values, Variables variables) {
  FOR_EACH (value, values) define_value(e, value, variables.items[value_index].lowered);
}

Loop begin_loop(Emitter *e, Rvalue *lower, Rvalue *upper) {
  GccType *type = get_signed_type(e, WORD_BYTES);
  Loop loop = {new_local(e, type), .test = new_block(e)};
  add_assignment(e, loop.counter, new_cast(e, lower, type));
  continue_at(e, loop.test);
  loop.after = begin_if(e, COMPARE(LT, read_lvalue(e, loop.counter), new_cast(e, upper, type)));
  loop.index = assign_temporary(e, new_cast(e, read_lvalue(e, loop.counter), e->word));
  return loop;
}

void end_loop(Emitter *e, Loop loop, Rvalue *step) {
  Rvalue *counter = read_lvalue(e, loop.counter);
  add_assignment(e, loop.counter,
                 BINARY(PLUS, counter, new_cast(e, step, get_rvalue_type(e, counter))));
  add_jump(e, loop.test);
  e->frame->block = loop.after;
}

// As a word. Flipping the top bit gives unsigned words the order of signed ones.
static Rvalue *lower_loop_bound(Emitter *e, Value *bound, bool is_unsigned, Rvalue *flip) {
  Rvalue *value = get_scalar(e, bound);
  value = new_cast(e, is_unsigned ? value : as_signed(e, bound->type, value), e->word);
  return flip ? BINARY(BITWISE_XOR, value, flip) : value;
}

static void emit_for(Emitter *e, Op *op) {
  Value *induction = loop_get_induction(op);
  bool is_unsigned = op_get_attr(op, "unsignedCmp");
  Rvalue *flip = is_unsigned && induction->type->width == 64 ? new_word(e, INT64_MIN) : nullptr;
  Variables carried = define_variables(e, loop_get_iter_args(op));
  set_variables(e, carried, loop_get_inits(op));
  Rvalue *upper = lower_loop_bound(e, op_get_operand(op, 1), is_unsigned, flip);
  Rvalue *step = get_scalar(e, op_get_operand(op, 2));
  Loop loop = begin_loop(e, lower_loop_bound(e, op_get_operand(op, 0), is_unsigned, flip), upper);
  define_scalar(
      e, induction,
      wrap_to_width(e, induction->type, flip ? BINARY(BITWISE_XOR, loop.index, flip) : loop.index));
  emit_yielding(e, op_get_body(op), carried);
  set_location(e, op->loc);
  if (op_get_attr(op, "weft.may_wrap")) {
    GccBlock *next = new_block(e);
    add_branch(e, COMPARE(GT, BINARY(MINUS, upper, loop.index), new_cast(e, step, e->word)), next,
               loop.after);
    e->frame->block = next;
  }
  end_loop(e, loop, step);
  define_as(e, op->results, carried);
}

// GCC's time grows faster than a function's size, so a large one's nests are compiled one by one.
static void emit_nest(Emitter *e, Op *op) {
  bool is_outermost = e->frame->outlines_loops;
  if (is_outermost && !op->results.count) return emit_outlined(e, op, emit_for);
  e->frame->outlines_loops = false;
  emit_for(e, op);
  e->frame->outlines_loops = is_outermost;
}

static void emit_if(Emitter *e, Op *op) {
  Variables results = define_variables(e, op->results);
  Rvalue *condition = is_nonzero(e, get_scalar(e, op_get_operand(op, 0)));
  GccBlock *otherwise =
      (op_get_attr(op, "weft.unlikely") ? begin_unlikely : begin_if)(e, condition);
  emit_yielding(e, op_get_block(op, 0), results);
  if (!op_get_block(op, 1)) return continue_at(e, otherwise);
  GccBlock *after = new_block(e);
  add_jump(e, after);
  e->frame->block = otherwise;
  emit_yielding(e, op_get_block(op, 1), results);
  continue_at(e, after);
}

static void emit_while(Emitter *e, Op *op) {
  Block *before = op_get_block(op, 0), *body = op_get_block(op, 1);
  Variables carried = define_variables(e, before->args), results = define_variables(e, op->results);
  set_variables(e, carried, op->operands);
  GccBlock *start = new_block(e);
  continue_at(e, start);
  emit_ops(e, before);
  if (e->has_failed) return;
  set_variables(e, results, DROP(before->last->operands, 1));
  GccBlock *after = begin_if(e, is_nonzero(e, get_scalar(e, op_get_operand(before->last, 0))));
  define_as(e, body->args, results);
  emit_yielding(e, body, carried);
  add_jump(e, start);
  e->frame->block = after;
}

// Goes on in a block that runs if `value` is `constant`, as begin_if does.
static GccBlock *begin_case(Emitter *e, Value *value, Scalar constant) {
  return begin_if(e,
                  COMPARE(EQ, get_scalar(e, value), new_scalar_constant(e, value->type, constant)));
}

static void emit_index_switch(Emitter *e, Op *op) {
  Variables results = define_variables(e, op->results);
  GccBlock *after = new_block(e);
  FOR_EACH (constant, op_get_ints(op, "cases")) {
    GccBlock *next = begin_case(e, op_get_operand(op, 0), constant);
    emit_yielding(e, op_get_block(op, constant_index + 1), results);
    add_jump(e, after);
    e->frame->block = next;
  }
  emit_yielding(e, op_get_block(op, 0), results);
  continue_at(e, after);
}

typedef struct {
  Block *block;
  GccBlock *start;
  Variables arguments;
} Destination;
// In the order in which branches reach them, so that each comes after those that dominate it.
typedef VEC(Destination *) Destinations;

static void take_branch(Emitter *e, Destinations *reached, Op *terminator, int successor) {
  Block *block = terminator->successors.items[successor];
  Destination *destination = map_get(&e->made, block);
  if (!destination) {
    destination = ARENA_NEW(&e->arena, Destination, 1);
    *destination = (Destination){block, new_block(e), define_variables(e, block->args)};
    map_set(&e->made, block, destination);
    vec_push(reached, destination);
  }
  set_variables(e, destination->arguments, get_successor_operands(terminator, successor));
  add_jump(e, destination->start);
}

static void emit_branches(Emitter *e, Destinations *reached, Op *op) {
  if (op->def != &cf_br && op->def != &cf_cond_br && op->def != &cf_switch)
    return report_unsupported(e, op, "cannot be compiled");
  // The first successor is taken if no other is.
  for (int i = 1; i < op->successors.count; i++) {
    Scalar constant =
        op->def == &cf_switch ? attr_read_element(op_get_attr(op, "case_values"), i - 1) : 0;
    GccBlock *next = begin_case(e, op_get_operand(op, 0), constant);
    take_branch(e, reached, op, i);
    e->frame->block = next;
  }
  take_branch(e, reached, op, 0);
}

// Each exit assigns the results or, without any, packs the function's. Emission continues at
// `after`.
static void emit_region(Emitter *e, Region *region, const Variables *results, GccBlock *after) {
  enum { MANY_BLOCKS_THRESHOLD = 256 };
  SCOPED Destinations reached = {};
  Block *block = region->first;
  for (int next = 0;; next++) {
    emit_ops(e, block);
    if (e->has_failed) return;
    Op *terminator = block->last;
    set_location(e, terminator->loc);
    if (terminator->successors.count) {
      emit_branches(e, &reached, terminator);
    } else {
      int64_t offset = 0;
      if (results)
        set_variables(e, *results, terminator->operands);
      else
        FOR_EACH (value, terminator->operands)
          pack_value(e, get_lowered(e, value), e->frame->results, &offset);
      add_jump(e, after);
    }
    if (next == reached.count) break;
    block = reached.items[next]->block;
    e->frame->block = reached.items[next]->start;
  }
  e->gcc.has_many_branches |= reached.count > MANY_BLOCKS_THRESHOLD;
  e->frame->block = after;
}

static bool is_thread_count(Op *op) {
  return op_get_attr(op, "weft.thread_count") && op->results.count == 1 &&
         op_get_result(op)->type->kind == TYPE_INDEX;
}

void emit_execute_region(Emitter *e, Op *op) {
  if (is_thread_count(op)) {
    e->gcc.libraries |= LIBRARY_THREADS;
    return define_scalar(
        e, op_get_result(op),
        call_embedded(e, RUNTIME_THREADS, "weft_get_thread_count", e->word, NO_RVALUES));
  }
  Variables results = define_variables(e, op->results);
  emit_region(e, op->regions.items[0], &results, new_block(e));
}

void emit_function_body(Emitter *e, Region *body) {
  enum { LARGE_FUNCTION_OPS = 2000 };
  int num_ops = 0;
  WALK (op, body->op) num_ops++;
  e->frame->outlines_loops = num_ops > LARGE_FUNCTION_OPS && e->options->optimizes;
  FOR_BLOCKS (block, body) check_types(e, body->op, values_get_types(block->args));
  emit_region(e, body, nullptr, new_block(e));
}

const OpHandler control_handlers[] = {{&scf_for, emit_nest},
                                      {&scf_if, emit_if},
                                      {&scf_while, emit_while},
                                      {&scf_index_switch, emit_index_switch},
                                      {&scf_execute_region, emit_execute_region},

                                      {&scf_parallel, emit_parallel},
                                      {&cf_assert, emit_assert},
                                      {&weft_assert, emit_assert},
                                      {&weft_cancellation_point, emit_cancellation_point},
                                      {}};
