// From a module to machine code: loaded into this process, or written to a file.
#pragma once
#include "backend/cache/cache.h"
#include "backend/emit/abi.h"
#include "backend/runtime/datum.h"
#include "backend/target/target.h"
#include "passes/manager/pass.h"

// The body of a function that the module only declares. It is called as MLIR's lowering would:
// with memrefs spread into their fields or, if the declaration has `llvm.emit_c_interface`, by
// MLIR's C ABI.
typedef struct {
  const char *name;
  void *address;
} HostFunction;
typedef SPAN(const HostFunction) HostFunctions;

// Counts of compilation units, which another thread may read.
typedef struct {
  _Atomic int done_count, total_count;
} CompileProgress;

// Zeroed options mean -O0 for this machine, checked and cached.
typedef struct {
  int level; // 0 to 3
  bool fast_math, unchecked, debug_info, no_cache;
  bool optimizes_machine_code; // even at level 0
  bool emits_c_interface;      // for compiled_get_address; costs some compile time
  const char *target;          // one of TARGET_NAMES, or null
  HostFunctions callees;       // searched before the run-time library, libm and libc
  ScheduleFiles *schedules;    // null unless it has an input
  CompileProgress *progress;   // may be null
  CacheKey *code_key;          // if not null, receives the key under which the code is cached
} CompileOptions;

// Loaded code, with its own copy of the module's globals. It outlives the module, but not the
// context.
typedef struct Executable Executable;
typedef struct CompiledFunction CompiledFunction;

// Returns the copy of `function` in a new module, which the caller frees. Its root is a copy of the
// function's parent, and no other function in it is public.
Op *extract_function(Op *function);
// Whether a scalar parameter is an index, or is used as one.
bool is_size_parameter(Value *parameter);
// The index of the first memref argument that is the same view as the one at `index`.
int find_identical_argument(Data arguments, int index);
// Restricts `function` to calls with the shapes, strides and identical memrefs of `arguments`, and
// with their scalars where `is_constant` holds (null: the sizes). A datum without an element type
// stays general. Returns whether it changed the function, which it does not if the module calls it.
bool specialize_function(Op *function, Data arguments, const bool *is_constant);

// Compiles the public functions and leaves the module as it is. Returns null with errors in the
// module's context.
Executable *compile_module(Module *module, const CompileOptions *options);
// Loads the parts of the cache entry that compile_module made with these options. Of `module`, it
// needs only the signatures of the entries and declarations.
Executable *load_executable(Module *module, const CompileOptions *options, BytesSpan parts);
void executable_free(Executable *executable);
// Returns null unless the function is an entry. It lives as long as the executable.
const CompiledFunction *executable_find(const Executable *executable, const char *name);

// The address of a global, or null if no code uses it.
void *executable_get_global(const Executable *executable, const char *name);

// As the module had it.
Type *compiled_get_type(const CompiledFunction *function);
typedef struct {
  FILE *output;             // null for stdout
  const bool *is_cancelled; // null if the call cannot be cancelled
} CallSettings;
// Calls it as PackedEntry describes, from any thread, checking nothing about the arguments but
// overlap. A tensor is passed as a row-major memref. Returns false after filling in `fault`.
// The caller frees the `allocated` field of each memref result, which is null if the storage
// belongs to an argument, a global or an earlier result, and the descriptor of an unranked one.
bool compiled_call(const CompiledFunction *function, void *const *arguments, void *const *results,
                   CallSettings settings, Fault *fault);
// The function with MLIR's C ABI, if the options asked for it. Its faults go to the handler.
void *compiled_get_address(const CompiledFunction *function);

// Told of a fault in a function that was called by MLIR's C ABI, which then returns without a
// result. The default prints it to stderr.
typedef void FaultHandler(const char *file, int line, int column, const char *message);
void executable_set_fault_handler(Executable *executable, FaultHandler *handler);

typedef enum { OUTPUT_SHARED_LIBRARY, OUTPUT_OBJECT, OUTPUT_ASSEMBLY, OUTPUT_HEADER } OutputKind;

// Appends the bytes of a file that gives each public function MLIR's C ABI, as
// `_mlir_ciface_NAME`. Leaves the module as it is. Returns false with errors in its context.
bool compile_ahead_of_time(Module *source, const CompileOptions *options, OutputKind kind,
                           Text *file);
