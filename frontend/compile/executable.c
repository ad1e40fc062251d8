// Loading compiled code into this process, and binding what it calls.
#include "frontend/compile/executable.h"
#include "backend/runtime/runtime.h"
#include "frontend/compile/initializers.h"
#include "frontend/compile/pipeline.h"
#include "ir/dialects/func/func.h"
#include "ir/support/file.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct Executable {
  void *library;
  Arena arena;
  Map functions; // name -> CompiledFunction
};

static void *find_symbol(void *library, const char *prefix, const char *name) {
  SCOPED_TEXT symbol = {};
  text_add_symbol(&symbol, prefix, name);
  return dlsym(library, text_get_string(&symbol));
}

static void set_variable(Executable *executable, const char *prefix, const char *name,
                         void *value) {
  void **variable = find_symbol(executable->library, prefix, name);
  if (variable) *variable = value;
}

static int64_t call_runtime(CallState *state, int64_t function, const int64_t *words) {
  return runtime_call(state->output ? state->output : stdout, (int)function, words);
}

static void *find_callee(const char *name, HostFunctions callees) {
  FOR_EACH (callee, callees)
    if (!strcmp(callee.name, name)) return callee.address;
  void *math = dlopen(LIBM_SO, RTLD_LAZY | RTLD_NODELETE);
  void *address = math ? dlsym(math, name) : nullptr;
  if (math) dlclose(math);
  return address;
}

// The loader knows a library by its path, and descriptors are reused. So the path also spells the
// file's inode number, with `./` for a one and `/` for a zero. It is not under /proc/self, which a
// debugger would take for its own.
static void add_unique_path(Text *path, int file) {
  struct stat status = {};
  fstat(file, &status);
  text_printf(path, "/proc/%d/fd/", getpid());
  for (ino_t bits = status.st_ino; bits; bits /= 2) text_add(path, bits % 2 ? "./" : "/");
  text_printf(path, "%d", file);
}

// A profiler reads the file after the process has ended, so it is never removed.
static int create_debug_file(Text *path) {
  text_printf(path, "%s/weft-XXXXXX.so", getenv("TMPDIR") ?: P_tmpdir);
  return mkostemps((char *)text_get_string(path), strlen(".so"), O_CLOEXEC);
}

static bool load_library(Executable *executable, Context *ctx, Bytes code, bool has_debug_info) {
  SCOPED_TEXT path = {};
  SCOPED_DESCRIPTOR file = has_debug_info ? create_debug_file(&path) : create_memory_file("weft");
  if (file < 0 || !descriptor_write(file, code.bytes, code.size))
    return report_error_at(ctx, (Location){}, "cannot write the code to %s: %s",
                           has_debug_info ? text_get_string(&path) : "memory", strerror(errno));
  if (!has_debug_info) add_unique_path(&path, file);
  executable->library = dlopen(text_get_string(&path), RTLD_NOW);
  if (!executable->library)
    return report_error_at(ctx, (Location){}, "cannot load the code: %s", dlerror());
  // The threads of libgomp outlive the code that started them.
  void *threads = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (threads) dlclose(threads);
  return true;
}

static void add_function(Executable *executable, Op *op) {
  const char *name = symbol_get_name(op);
  CompiledFunction *function = ARENA_NEW(&executable->arena, CompiledFunction, 1);
  *function = (CompiledFunction){
      func_get_type(op), (PackedEntry *)find_symbol(executable->library, PACKED_ENTRY_PREFIX, name),
      find_symbol(executable->library, C_INTERFACE_PREFIX, name)};
  FOR_EACH (result, function->type->results)
    function->returns_buffers |= type_is_memref_or_tensor(result);
  map_entry_bytes(&executable->functions, name, strlen(name))->value = function;
}

static void bind_module(Executable *executable, Module *module, const CompileOptions *options) {
  set_variable(executable, RUNTIME_VARIABLE, "", (void *)call_runtime);
  FOR_OPS (op, op_get_body(module->root))
    if (is_entry(op))
      add_function(executable, op);
    else if (op->def == &func_func && !op_get_body(op))
      set_variable(executable, CALLEE_PREFIX, symbol_get_name(op),
                   find_callee(symbol_get_name(op), options->callees));
}

static bool read_host_options(Context *ctx, const CompileOptions *options, EmitOptions *emit) {
  return read_options(ctx, options, emit) &&
         (host_supports_target(&emit->target) ||
          report_error_at(ctx, (Location){}, "this machine cannot run code for %s",
                          emit->target.name));
}

Executable *load_executable(Module *module, const CompileOptions *options, BytesSpan parts) {
  if (!read_host_options(module->ctx, options, &(EmitOptions){})) return nullptr;
  Executable *executable = must_calloc(1, sizeof *executable);
  if (!load_library(executable, module->ctx, parts.items[0], options->debug_info)) {
    executable_free(executable);
    return nullptr;
  }
  initialize_globals(executable->library, DROP(parts, 1));
  bind_module(executable, module, options);
  return executable;
}

Executable *compile_module(Module *module, const CompileOptions *options) {
  Context *ctx = module->ctx;
  EmitOptions emit;
  if (!read_host_options(ctx, options, &emit)) return nullptr;
  SCOPED_MAP host_callees = {};
  FOR_EACH (callee, options->callees) map_add(&host_callees, intern(ctx, callee.name));
  emit.host_callees = &host_callees;
  emit.is_for_loader = true;
  emit.has_c_interface = options->emits_c_interface;
  SCOPED_CODE code = {};
  if (!generate_code(module, options, &emit, &code)) return nullptr;
  return load_executable(module, options, code.entry.parts.span);
}

void executable_free(Executable *executable) {
  if (!executable) return;
  if (executable->library) dlclose(executable->library);
  map_free(&executable->functions);
  arena_free(&executable->arena);
  free(executable);
}

const CompiledFunction *executable_find(const Executable *executable, const char *name) {
  return map_get_bytes(&executable->functions, name, strlen(name));
}

void *executable_get_global(const Executable *executable, const char *name) {
  return find_symbol(executable->library, GLOBAL_PREFIX, name);
}

void executable_set_fault_handler(Executable *executable, FaultHandler *handler) {
  set_variable(executable, HANDLER_VARIABLE, "", (void *)handler);
}

Type *compiled_get_type(const CompiledFunction *function) { return function->type; }
void *compiled_get_address(const CompiledFunction *function) { return function->address; }
