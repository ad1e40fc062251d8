// Sets up a run, takes the arguments in and gives the results back.
#include "backend/interpret/machine.h"
#include <stdlib.h>
#include <string.h>

static Extent get_reachable_extent(const Datum *datum) {
  Extent extent = datum_get_extent(datum);
  return (Extent){MIN(extent.begin, datum->data), MAX(extent.end, datum->data)};
}

// The memory of one argument and of all that overlap it, directly or through others.
static Extent get_merged_extent(Data arguments, const Datum *argument) {
  Extent merged = get_reachable_extent(argument);
  for (bool grew = true; grew;) {
    grew = false;
    for (int i = 0; i < arguments.count; i++) {
      Extent other = get_reachable_extent(&arguments.items[i]);
      if (MAX(other.begin, merged.begin) >= MIN(other.end, merged.end)) continue;
      grew |= other.begin < merged.begin || other.end > merged.end;
      merged = (Extent){MIN(other.begin, merged.begin), MAX(other.end, merged.end)};
    }
  }
  return merged;
}

static RuntimeValue import_argument(Machine *m, Data arguments, int position, Type *type,
                                    const RuntimeValue *earlier) {
  Datum datum = arguments.items[position];
  datum.type = type;
  if (!type_is_shaped(type)) return wrap_scalar(datum_get(&datum, 0));
  Extent extent = get_merged_extent(arguments, &datum);
  Buffer *buffer = nullptr;
  for (int i = 0; i < position; i++) {
    Buffer *other = earlier[i].is_view ? earlier[i].view->buffer : nullptr;
    if (other && other->size && other->bytes == extent.begin && extent.end > extent.begin)
      buffer = other;
    if (buffer && op_get_attr(m->op, "weft.disjoint") &&
        datum_overlaps(&datum, &arguments.items[i]))
      buffer->kind = BUFFER_OVERLAPPED;
  }
  if (!buffer) {
    int64_t size = extent.end - extent.begin;
    buffer = machine_allocate(m, sizeof *buffer);
    *buffer = (Buffer){0, BUFFER_CALLERS, extent.begin, machine_allocate(m, size), size, 0, m->op};
  }
  View *view = view_of_buffer(m, buffer, &datum);
  view->references++;
  return wrap_view(view);
}

static void require_defined(Machine *m, RuntimeValue runtime_value, const char *reaches) {
  if (runtime_value.is_view) runtime_value.taint = view_taint(m, runtime_value.view);
  get_defined_bits(m, runtime_value, reaches);
}

static Datum export_result(Machine *m, RuntimeValue runtime_value, Type *type, Arena *arena) {
  require_defined(m, runtime_value, "a result");
  Datum datum;
  if (!runtime_value.is_view) {
    datum_new(arena, type, NO_INTS, &datum);
    datum_set(&datum, 0, runtime_value.bits);
    return datum;
  }
  if (runtime_value.view->buffer->kind == BUFFER_HEAP)
    runtime_value.view->buffer->kind = BUFFER_CALLERS;
  datum = datum_copy(arena, &runtime_value.view->d);
  datum.type = type;
  return datum;
}

// The caller's memory seldom has an undefined byte, so that is looked for first.
static void check_argument_after(Machine *m, View *view, int position) {
  const Buffer *buffer = view->buffer;
  if (buffer->freed_by || !buffer->size) return;
  if (buffer->shadow[0] ||
      memcmp(buffer->shadow, buffer->shadow + 1, (size_t)buffer->size - 1) != 0)
    require_defined(m, wrap_view(view), intern_printf(m->ctx, "argument %d", position));
}

static void visit_globals(Machine *m, Op *function) {
  FOR_OPS (global, function->block) {
    if (!op_is(global, &memref_global) || op_get_attr(global, "constant") ||
        !op_get_attr(global, "initial_value") || !datum_supports(op_get_attr(global, "type")->type))
      continue;
    View *view = get_global_view(m, global);
    if (!view_taint(m, view)) m->options->visit_global(m->options->user, global, &view->d);
  }
}

static void require_supported(Machine *m, Types types) {
  FOR_EACH (type, types)
    if (!datum_supports(type))
      stop_machine(m, RUN_UNSUPPORTED, "cannot pass this function's arguments or results");
}

static void run_entry(Machine *m, Op *function, Data arguments, Datum *results, Arena *arena) {
  Type *type = func_get_type(function);
  require_supported(m, type->inputs);
  require_supported(m, type->results);
  RuntimeValue given[arguments.count + 1], returned[type->results.count + 1];
  FOR_EACH (input, type->inputs)
    given[input_index] = import_argument(m, arguments, input_index, input, given);
  call_function(m, function, given, returned);
  m->max_steps = INT64_MAX;
  FOR_EACH (result, type->results)
    results[result_index] = export_result(m, returned[result_index], result, arena);
  FOR_EACH (input, type->inputs)
    if (input->kind == TYPE_MEMREF) check_argument_after(m, given[input_index].view, input_index);
  if (m->options->visit_global) visit_globals(m, function);
  FOR_EACH (stored, m->stored_memrefs) view_release(m, stored.value.view);
  if (m->options->check_leaks && m->leaked) {
    m->op = m->leaked;
    fault(m, "this memory is never freed");
  }
}

static void machine_free(Machine *m) {
  while (m->allocations.next != &m->allocations) machine_release(m->allocations.next + 1);
  Map *maps[] = {&m->semantics, &m->codes, &m->frame_sizes, &m->globals, &m->symbols, &m->taints};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  vec_free(&m->temporaries);
  vec_free(&m->origins);
  vec_free(&m->dmas);
  vec_free(&m->stored_memrefs);
  map_free(&m->stored_indices);
  arena_free(&m->arena);
  free(m);
}

RunStatus interpret_function(Op *function, Data arguments, Datum *results, Arena *arena,
                             const InterpretOptions *options) {
  Machine *m = must_calloc(1, sizeof *m);
  *m = (Machine){.op = function,
                 .max_steps = options->max_steps ? options->max_steps : INT64_MAX / 2,
                 .options = options,
                 .ctx = op_get_context(function),
                 .allocations = {&m->allocations, &m->allocations},
                 .random = options->shuffle,
                 .stack_base = (uintptr_t)__builtin_frame_address(0)};
  m->values = ARENA_NEW(&m->arena, ValueInfo, function->module->num_values + 1);
  register_semantics(m);
  if (!setjmp(m->exit)) run_entry(m, function, arguments, results, arena);
  RunStatus status = m->status;
  machine_free(m);
  return status;
}
