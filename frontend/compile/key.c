#include "frontend/compile/key.h"
#include "ir/syntax/printer.h"

// Those that apply to kernels too.
static void add_code_settings(Text *text, const CompileOptions *options, const EmitOptions *emit) {
  const Target *target = &emit->target;
  int64_t settings[] = {options->level,   options->unchecked, emit->optimizes,
                        emit->fast_math,  emit->debug_info,   target->l1_bytes,
                        target->l2_bytes, target->l3_bytes,   target->cores};
  text_add_bytes(text, settings, sizeof settings);
  text_printf(text, "%s%c", target->name, 0);
  if (options->schedules)
    op_print(options->schedules->input->root, (PrintOptions){.generic = true}, text);
}

static void add_locations(Text *text, Op *root) {
  const char *file = nullptr;
  WALK (op, root) {
    if (op->loc.file != file) text_printf(text, "%s%c", op->loc.file ? op->loc.file : "", 0);
    file = op->loc.file;
    text_add_bytes(text, (int[]){op->loc.line, op->loc.column}, 2 * sizeof(int));
  }
}

static void add_names(Text *text, Values values) {
  FOR_EACH (value, values) text_printf(text, "%s%c", value->name ? value->name : "", 0);
}

static void add_value_names(Text *text, Op *root) {
  WALK (op, root) {
    add_names(text, op->results);
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region) add_names(text, block->args);
  }
}

// Locations count, since faults name them. Debug info also has the names of values.
CacheKey compute_module_key(Module *module, const CompileOptions *options,
                            const EmitOptions *emit) {
  SCOPED_TEXT text = {};
  add_code_settings(&text, options, emit);
  int64_t settings[] = {emit->format, emit->is_for_loader, emit->has_c_interface};
  text_add_bytes(&text, settings, sizeof settings);
  FOR_EACH (callee, options->callees) text_printf(&text, "%s%c", callee.name, 0);
  op_print(module->root, (PrintOptions){.generic = true, .hashes_data = true}, &text);
  add_locations(&text, module->root);
  if (emit->debug_info) add_value_names(&text, module->root);
  return cache_compute_key(text.bytes, text.size);
}

CacheKey compute_text_key(Bytes source, const Text *use, const CompileOptions *options,
                          const EmitOptions *emit) {
  SCOPED_TEXT text = {};
  text_printf(&text, "%s %d %zu ", cache_compute_key(source.bytes, source.size).name,
              options->emits_c_interface, use->size);
  text_add_bytes(&text, use->bytes, use->size);
  add_code_settings(&text, options, emit);
  FOR_EACH (callee, options->callees) text_printf(&text, "%s%c", callee.name, 0);
  return cache_compute_key(text.bytes, text.size);
}

CacheKey compute_kernel_key(const Text *source, Op *located, const CompileOptions *options,
                            const EmitOptions *emit) {
  SCOPED_TEXT text = {};
  add_code_settings(&text, options, emit);
  text_add_bytes(&text, source->bytes, source->size);
  if (located) add_locations(&text, located);
  return cache_compute_key(text.bytes, text.size);
}
