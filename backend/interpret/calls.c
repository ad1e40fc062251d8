// Calls: of the module's own functions, of the run-time library and of libm.
#include "backend/interpret/machine.h"
#include "backend/runtime/runtime.h"
#include <math.h>
#include <string.h>

enum { MAX_STACK_BYTES = 4 << 20, MAX_EXTERNAL_PARAMETERS = 3 };

typedef struct {
  const char *name, *float_name;
  int arity;
  void (*double_function)(), (*float_function)();
} LibmFunction;

// clang-format off
#define LIBM(name, arity) {#name, #name "f", arity, (void (*)())(name), (void (*)())name##f}
static const LibmFunction libm[] = {
    LIBM(acos, 1), LIBM(acosh, 1), LIBM(asin, 1), LIBM(asinh, 1), LIBM(atan, 1), LIBM(atanh, 1),
    LIBM(cbrt, 1), LIBM(ceil, 1), LIBM(cos, 1), LIBM(cosh, 1), LIBM(erf, 1), LIBM(erfc, 1),
    LIBM(exp, 1), LIBM(exp10, 1), LIBM(exp2, 1), LIBM(expm1, 1), LIBM(fabs, 1), LIBM(floor, 1),
    LIBM(j0, 1), LIBM(j1, 1), LIBM(lgamma, 1), LIBM(log, 1), LIBM(log10, 1), LIBM(log1p, 1),
    LIBM(log2, 1), LIBM(logb, 1), LIBM(nearbyint, 1), LIBM(rint, 1), LIBM(round, 1),
    LIBM(roundeven, 1), LIBM(sin, 1), LIBM(sinh, 1), LIBM(sqrt, 1), LIBM(tan, 1), LIBM(tanh, 1),
    LIBM(tgamma, 1), LIBM(trunc, 1), LIBM(y0, 1), LIBM(y1, 1), LIBM(atan2, 2), LIBM(copysign, 2),
    LIBM(fdim, 2), LIBM(fmax, 2), LIBM(fmin, 2), LIBM(fmod, 2), LIBM(hypot, 2), LIBM(nextafter, 2),
    LIBM(pow, 2), LIBM(remainder, 2), LIBM(fma, 3),
};
// clang-format on

#define CALL_AS(T, code, arity, x) \
  ((arity) == 1   ? ((T (*)(T))(code))((T)(x)[0]) \
   : (arity) == 2 ? ((T (*)(T, T))(code))((T)(x)[0], (T)(x)[1]) \
                  : ((T (*)(T, T, T))(code))((T)(x)[0], (T)(x)[1], (T)(x)[2]))

static const LibmFunction *find_libm(const char *name, Type *type) {
  Type *real = type->results.count == 1 ? type->results.items[0] : nullptr;
  if (!real || (real->kind != TYPE_F32 && real->kind != TYPE_F64)) return nullptr;
  FOR_EACH (input, type->inputs)
    if (input != real) return nullptr;
  for (const LibmFunction *row = libm; row < libm + COUNT_OF(libm); row++)
    if (row->arity == type->inputs.count &&
        !strcmp(name, real->kind == TYPE_F32 ? row->float_name : row->name))
      return row;
  return nullptr;
}

static RuntimeValue call_libm(const LibmFunction *function, Type *real,
                              const RuntimeValue *arguments) {
  double x[MAX_EXTERNAL_PARAMETERS] = {};
  Taint taint = DEFINED;
  for (int i = 0; i < function->arity; i++) {
    x[i] = scalar_to_double(real, arguments[i].bits);
    taint = MAX(taint, arguments[i].taint);
  }
  double result = real->kind == TYPE_F32
                      ? CALL_AS(float, function->float_function, function->arity, x)
                      : CALL_AS(double, function->double_function, function->arity, x);
  return (RuntimeValue){.bits = scalar_from_double(real, result), .taint = taint};
}

static RuntimeValue call_runtime(Machine *m, int function, Types types,
                                 const RuntimeValue *arguments) {
  int64_t words[2 * MAX_EXTERNAL_PARAMETERS], *next = words;
  int64_t descriptors[MAX_EXTERNAL_PARAMETERS][3 + 2 * DATUM_MAX_RANK];
  for (int i = 0; i < types.count; i++) {
    Scalar bits = get_defined_bits(m, arguments[i], "output");
    if (!arguments[i].is_view) {
      *next++ = bits;
      continue;
    }
    View *view = arguments[i].view;
    if (types.items[i]->kind == TYPE_TENSOR) view = view_clone(m, view);
    if (runtime_reads_elements(function))
      get_defined_bits(m, (RuntimeValue){.taint = view_taint(m, view)}, "output");
    datum_to_descriptor(&view->d, descriptors[i]);
    *next++ = view->d.rank;
    *next++ = (intptr_t)descriptors[i];
  }
  if (m->options->stops_clocks && runtime_is_clock(function)) return wrap_scalar(0);
  return wrap_scalar(runtime_call(m->options->output, function, words));
}

static void call_external(Machine *m, Op *function, const RuntimeValue *arguments,
                          RuntimeValue *results) {
  const char *name = symbol_get_name(function);
  Type *type = func_get_type(function);
  int number = runtime_find(name, type);
  const LibmFunction *math = number < 0 ? find_libm(name, type) : nullptr;
  if (number < 0 && !math)
    stop_machine(m, RUN_UNSUPPORTED, "function @%s has no body, and is not in the run-time library",
                 name);
  RuntimeValue result = math ? call_libm(math, type->results.items[0], arguments)
                             : call_runtime(m, number, type->inputs, arguments);
  if (type->results.count) results[0] = result;
  for (int i = 0; i < type->inputs.count; i++)
    if (arguments[i].is_view) view_release(m, arguments[i].view);
}

static void expire_stack_buffer(Machine *m, int64_t start_step, RuntimeValue runtime_value) {
  Buffer *buffer = runtime_value.is_view ? runtime_value.view->buffer : nullptr;
  if (buffer && buffer->kind == BUFFER_STACK && buffer->creation_step > start_step &&
      !buffer->freed_by)
    buffer_free(m, buffer);
}

void close_stack_scope(Machine *m, int64_t start_step, const RuntimeValue *runtime_values,
                       int count) {
  for (int i = 0; i < count; i++) expire_stack_buffer(m, start_step, runtime_values[i]);
  const StoredMemref *stored = m->stored_memrefs.items;
  for (int i = m->stored_memrefs.count - 1; i >= 0 && stored[i].step > start_step; i--)
    expire_stack_buffer(m, start_step, stored[i].value);
}

void call_function(Machine *m, Op *function, const RuntimeValue *arguments, RuntimeValue *results) {
  if (!op_get_body(function)) {
    call_external(m, function, arguments, results);
    return;
  }
  if (m->stack_base - (uintptr_t)__builtin_frame_address(0) > MAX_STACK_BYTES)
    stop_machine(m, RUN_LIMIT_EXCEEDED, "calls are nested too deeply to interpret");
  int size = get_frame_size(m, function);
  int64_t start_step = m->steps;
  RuntimeValue *outer = m->frame;
  m->frame = machine_allocate(m, size * (int64_t)sizeof(RuntimeValue));
  bind_values(m, op_get_body(function)->args, arguments);
  m->op = run_region(m, function->regions.items[0]);
  take_values(m, m->op, m->op->operands, results);
  close_stack_scope(m, start_step, results, m->op->operands.count);
  for (int i = 0; i < size; i++) release_value(m, &m->frame[i]);
  machine_release(m->frame);
  m->frame = outer;
}

static void run_callee(Machine *m, Op *op, Op *function, Values operands) {
  RuntimeValue arguments[operands.count + 1], results[op->results.count + 1];
  Caller caller = {op, m->caller};
  take_values(m, op, operands, arguments);
  if (op_get_body(function)) m->caller = &caller;
  call_function(m, function, arguments, results);
  m->caller = caller.outer;
  bind_values(m, op->results, results);
}

static void decode_callee(Machine *m, Op *op, Instruction *decoded) {
  decoded->callee =
      symbol_resolve(op, op_get_attr(op, op_is(op, &func_call) ? "callee" : "value"), &m->symbols);
}

static void run_call(Machine *m, Op *op, Instruction *decoded) {
  run_callee(m, op, decoded->callee, op->operands);
}

static void run_function_constant(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op, (RuntimeValue){.function = decoded->callee});
}

static void run_call_indirect(Machine *m, Op *op, Instruction *decoded) {
  get_condition(m, op_get_operand(op, 0));
  run_callee(m, op, get_value(m, op_get_operand(op, 0)).function, DROP(op->operands, 1));
}

const OpSemantics call_semantics[] = {
    {&func_call, run_call, decode_callee},
    {&func_constant, run_function_constant, decode_callee},
    {&func_call_indirect, run_call_indirect},
    {},
};
