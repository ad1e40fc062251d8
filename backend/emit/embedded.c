// Calls of the embedded run-time support; see backend/runtime/embedded/embedded.h.
// ccache:disable, since it does not track the files of #embed.
#include "backend/emit/emitter.h"

// clang-format off
static const char buffers[] = {
#embed <embedded_buffers.s> suffix(, 0)
}, environment[] = {
#embed <embedded_environment.s> suffix(, 0)
}, faults[] = {
#embed <embedded_faults.s> suffix(, 0)
}, heap[] = {
#embed <embedded_heap.s> suffix(, 0)
}, processor[] = {
#embed <embedded_processor.s> suffix(, 0)
}, stack[] = {
#embed <embedded_stack.s> suffix(, 0)
}, threads[] = {
#embed <embedded_threads.s> suffix(, 0)
};
// clang-format on

void add_assembly(Emitter *e, const char *lines) { text_printf(&e->gcc.assembly, "%s\n", lines); }

void embed_runtime_unit(Emitter *e, RuntimeUnit unit) {
  static const char *const texts[] = {
      [RUNTIME_BUFFERS] = buffers, [RUNTIME_ENVIRONMENT] = environment, [RUNTIME_FAULTS] = faults,
      [RUNTIME_HEAP] = heap,       [RUNTIME_PROCESSOR] = processor,     [RUNTIME_STACK] = stack,
      [RUNTIME_THREADS] = threads};
  if (!map_add(&e->made, texts[unit])) return;
  add_assembly(e, ".pushsection .text");
  append_with_unique_labels(&e->gcc.assembly, texts[unit], "weft", unit);
  add_assembly(e, ".popsection");
}

Rvalue *call_embedded(Emitter *e, RuntimeUnit unit, const char *name, GccType *result,
                      Rvalues arguments) {
  embed_runtime_unit(e, unit);
  Rvalue *value = call_library(e, name, result, arguments);
  if (result != e->void_type) return assign_temporary(e, value);
  add_evaluation(e, value);
  return nullptr;
}
