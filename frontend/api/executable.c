// Compiling, and describing the functions that come of it.
#include <stdlib.h>
#include <string.h>

#include "backend/runtime/datum.h"
#include "backend/runtime/isolation.h"
#include "frontend/api/function.h"
#include "frontend/compare/custom_ops.h"
#include "frontend/compile/pipeline.h"
#include "frontend/data/arguments.h"
#include "ir/dialects/func/func.h"
#include "ir/syntax/printer.h"
#include "passes/analysis/writes.h"

void weft_add_callee(WeftContext *context, const char *name, void (*address)()) {
  HostFunction callee = {intern(context->ctx, name), (void *)address};
  FOR_EACH (earlier, context->callees)
    if (earlier.name == callee.name) {
      context->callees.items[earlier_index] = callee;
      return;
    }
  vec_push(&context->callees, callee);
}

static WeftKind get_array_kind(Type *scalar) {
  if (type_is_float(scalar)) return WEFT_F16 + (scalar->kind - TYPE_F16);
  return type_is_bool(scalar) ? WEFT_I1 : WEFT_I8 + __builtin_ctzll(type_get_storage_size(scalar));
}

static void add_lanes(Type *vector, IntVec *sizes, IntVec *strides) {
  FOR_EACH (size, vector->shape) {
    int64_t lanes = 1;
    FOR_EACH (inner, DROP(vector->shape, size_index + 1)) lanes *= inner;
    vec_push(sizes, size);
    vec_push(strides, size > 1 ? get_lane_byte_offset(vector, lanes) : 0);
  }
}

static Slot describe_slot(Type *type, const char *name) {
  Slot slot = {type, type, name, type_to_text(type), .is_supported = datum_supports(type)};
  if (!slot.is_supported || type_is_scalar(type)) return slot;
  Type *element = type->kind == TYPE_VECTOR ? type : type->element;
  SCOPED IntVec sizes = {};
  SCOPED IntVec strides = {};
  if (element != type && !type->unranked) {
    vec_append(&sizes, type->shape);
    Type *memref = type_get_memref(type->shape, element, type->layout, nullptr);
    slot.is_supported = type_get_strides(memref, &strides, &slot.offset);
    FOR_EACH (stride, strides)
      strides.items[stride_index] = size_mul(stride, type_get_storage_size(element));
  }
  slot.outer_rank = type->unranked ? -1 : sizes.count;
  if (element->kind == TYPE_VECTOR) add_lanes(element, &sizes, &strides);
  slot.scalar = type_get_element_or_self(element);
  slot.kind = get_array_kind(slot.scalar);
  slot.element_bytes = type_get_storage_size(element);
  slot.sizes = INTERN_SPAN(type->ctx, sizes.span);
  slot.strides = INTERN_SPAN(type->ctx, strides.span);
  slot.is_row_major = !type->layout && !(type->unranked && type->kind == TYPE_MEMREF);
  return slot;
}

static WeftFunction *describe_function(Arena *arena, Op *op, const CompiledFunction *compiled) {
  Type *type = compiled_get_type(compiled);
  WeftFunction *function = ARENA_NEW(arena, WeftFunction, 1);
  *function = (WeftFunction){compiled,
                             symbol_get_name(op),
                             type,
                             op->loc,
                             type->inputs.count,
                             type->results.count,
                             ARENA_NEW(arena, Slot, type->inputs.count),
                             ARENA_NEW(arena, Slot, type->results.count)};
  FOR_EACH (value, op_get_body(op)->args) {
    Slot *slot = &function->parameters[value_index];
    *slot = describe_slot(value->type, get_argument_name(op, value_index));
    slot->value_name = value->name;
    slot->may_be_written =
        value->type->kind == TYPE_MEMREF && parameter_may_be_written(value, false);
  }
  FOR_EACH (result, type->results)
    function->results[result_index] = describe_slot(result, "a result");
  return function;
}

WeftExecutable *describe_executable(Module *source, Module *module, Executable *code) {
  WeftExecutable *executable = must_calloc(1, sizeof *executable);
  executable->code = code;
  FOR_OPS (op, op_get_body(module->root)) {
    if (!is_entry(op)) continue;
    const char *name = symbol_get_name(op);
    map_entry_bytes(&executable->functions, name, strlen(name))->value =
        describe_function(&executable->arena, op, executable_find(code, name));
  }
  FOR_OPS (op, op_get_body(source->root)) {
    const char *name = is_entry(op) ? symbol_get_name(op) : nullptr;
    WeftFunction *function =
        name ? map_get_bytes(&executable->functions, name, strlen(name)) : nullptr;
    if (function) function->source_type = func_get_type(op);
  }
  return executable;
}

static WeftExecutable *build_executable(Module *source, const CompileOptions *options) {
  // The lowering of a plugin's types changes signatures.
  int num_errors = source->ctx->num_errors;
  SCOPED_MODULE *lowered = lower_custom_ops(source);
  Module *module = lowered ? lowered : source;
  Executable *code =
      source->ctx->num_errors == num_errors ? compile_module(module, options) : nullptr;
  return code ? describe_executable(source, module, code) : nullptr;
}

typedef struct {
  Module *module;
  const CompileOptions *options;
  WeftExecutable *executable;
} CompileTask;

static void run_compile(void *data) {
  CompileTask *task = data;
  task->executable = build_executable(task->module, task->options);
}

WeftExecutable *create_executable(Module *module, const CompileOptions *options) {
  CompileTask task = {module, options};
  run_isolated(module->ctx, run_compile, &task);
  return task.executable;
}

WeftExecutable *weft_compile(WeftModule *module, const WeftOptions *options) {
  CompileOptions given;
  return weft_module_verify(module) && unwrap_options(UNWRAP(module)->ctx, options, &given)
             ? create_executable(UNWRAP(module), &given)
             : nullptr;
}

WeftModule *weft_extract_function(WeftModule *module, const char *name) {
  Op *function = weft_module_verify(module) ? find_entry(UNWRAP(module), name) : nullptr;
  return function ? WRAP(extract_function(function)->module) : nullptr;
}

void weft_executable_free(WeftExecutable *executable) {
  if (!executable) return;
  executable_free(executable->code);
  map_free(&executable->functions);
  arena_free(&executable->arena);
  free(executable);
}

const WeftFunction *weft_function(const WeftExecutable *executable, const char *name) {
  return executable ? map_get_bytes(&executable->functions, name, strlen(name)) : nullptr;
}

const WeftFunction *weft_function_at(const WeftExecutable *executable, int index) {
  if (!executable || index < 0 || index >= executable->functions.count) return nullptr;
  return executable->functions.items[index].value;
}

const char *weft_function_name(const WeftFunction *function) {
  return function ? function->name : nullptr;
}

int weft_function_num_results(const WeftFunction *function) {
  return function ? function->num_results : 0;
}

WeftType *weft_function_signature(const WeftFunction *function) {
  return function ? WRAP(function->source_type) : nullptr;
}

const char *weft_function_parameter_name(const WeftFunction *function, int parameter) {
  if (!function || parameter < 0 || parameter >= function->num_parameters) return nullptr;
  return function->parameters[parameter].value_name ?: "";
}

bool weft_function_may_write(const WeftFunction *function, int parameter) {
  return function && parameter >= 0 && parameter < function->num_parameters &&
         function->parameters[parameter].may_be_written;
}

WeftRawFunction *weft_function_address(const WeftFunction *function) {
  return function ? (WeftRawFunction *)compiled_get_address(function->compiled) : nullptr;
}

void weft_set_fault_handler(WeftExecutable *executable, WeftFaultHandler *handler) {
  if (executable) executable_set_fault_handler(executable->code, handler);
}

typedef struct {
  Module *module;
  OutputKind kind;
  CompileOptions options;
  Text file;
  bool has_succeeded;
} CompileFileTask;

static void run_compile_file(void *data) {
  CompileFileTask *task = data;
  task->has_succeeded =
      compile_ahead_of_time(task->module, &task->options, task->kind, &task->file);
  if (!task->has_succeeded) text_free(&task->file);
}

char *weft_compile_file(WeftModule *module, const WeftOptions *options, WeftFileKind kind,
                        size_t *size) {
  CompileFileTask task = {UNWRAP(module), (OutputKind)kind};
  if (weft_module_verify(module) && unwrap_options(task.module->ctx, options, &task.options))
    run_isolated(task.module->ctx, run_compile_file, &task);
  if (!task.has_succeeded) return nullptr;
  *size = task.file.size;
  return text_release(&task.file);
}
