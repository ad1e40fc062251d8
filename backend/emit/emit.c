#include "backend/emit/emitter.h"

static void add_handlers(Emitter *e) {
  const OpHandler *const tables[] = {control_handlers, call_handlers, memory_handlers,
                                     allocation_handlers, lane_handlers};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const OpHandler *row = tables[i]; row->def; row++) map_set(&e->handlers, row->def, row);
}

static void emitter_free(Emitter *e) {
  gcc_close(&e->gcc);
  descriptor_close(&e->data_file);
  arena_free(&e->arena);
  map_free(&e->handlers);
  map_free(&e->symbols);
  map_free(&e->named);
  map_free(&e->made);
  map_free(&e->stack_usages);
  vec_free(&e->pending);
}

static void emit_functions(Emitter *e, Module *module) {
  e->module = module;
  e->lowered_values = ARENA_NEW(&e->arena, LoweredValue, module->num_values);
  e->exposes_descriptors = module_exposes_descriptors(module);
  e->num_allocations = 0;
  e->gcc.op_count += op_count_tree(module->root);
  FOR_OPS (op, op_get_body(module->root))
    if (is_entry(op)) (e->options->is_kernel ? emit_kernel : emit_entries)(e, op);
  emit_pending_functions(e);
}

bool emit_modules(Modules modules, const EmitOptions *options, Text *file) {
  [[gnu::cleanup(emitter_free)]]
  Emitter emitter = {.ctx = modules.items[0]->ctx, .options = options, .data_file = -1};
  Emitter *e = &emitter;
  if (!gcc_open(&e->gcc, e->ctx)) return false;
  e->void_type = GCC(context_get_type, e->gcc.jit, GCC_JIT_TYPE_VOID);
  e->word = get_unsigned_type(e, WORD_BYTES);
  e->pointer = GCC(type_get_pointer, get_unsigned_type(e, 1));
  add_handlers(e);
  FOR_EACH (module, modules) emit_functions(e, module);
  return !e->has_failed && (options->debug_info ? compile_with_debug_info(e, file)
                                                : gcc_compile(&e->gcc, e->ctx, options, file));
}

bool is_entry(Op *op) { return op->def == &func_func && symbol_is_public(op) && op_get_body(op); }
