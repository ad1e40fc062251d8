// A compiled function with all that a checked call needs, so that a call never touches the context.
#pragma once
#include "frontend/api/handles.h"
#include "ir/core/limits.h"

// A parameter or a result, seen as a number or as an array of scalars.
typedef struct {
  Type *type, *scalar;
  const char *name, *type_text;
  const char *value_name; // of a parameter in the source; may be null
  bool is_supported, may_be_written;
  WeftKind kind;
  int outer_rank;        // of the memref or tensor; -1 if that is unranked
  int64_t element_bytes; // of the same
  Ints sizes, strides;   // with the lanes of a vector last; the strides count bytes
  bool is_row_major;     // where the strides are DYNAMIC
  int64_t offset;
} Slot;

struct WeftFunction {
  const CompiledFunction *compiled;
  const char *name;
  Type *source_type; // before the lowering of complex numbers and of a plugin's types
  Location loc;
  int num_parameters, num_results;
  Slot *parameters, *results;
};

struct WeftExecutable {
  Executable *code;
  Arena arena;
  Map functions; // by name
};

// Takes over `code`, which was compiled from `module`, a lowered copy of `source` or that itself.
WeftExecutable *describe_executable(Module *source, Module *module, Executable *code);
// weft_compile, for a verified module and options that WeftOptions cannot express.
WeftExecutable *create_executable(Module *module, const CompileOptions *options);

// The dimensions of an array followed by those of its vector elements.
enum { MAX_CALL_RANK = DATUM_MAX_RANK + MAX_RANK };
typedef struct {
  int64_t *sizes, *byte_strides;
} DataShape;
// weft_call_with for ranks above WEFT_MAX_RANK. `shapes` (or null) has arrays of MAX_CALL_RANK for
// each argument and then each result, which replace those in its WeftData.
bool call_with_shapes(const WeftFunction *function, const WeftCallOptions *options,
                      int num_arguments, const WeftData *arguments, int num_results,
                      WeftData *results, const DataShape *shapes, WeftCallError *error);
// The checks of weft_call, without the call.
bool check_call_arguments(const WeftFunction *function, int num_arguments,
                          const WeftData *arguments, WeftCallError *error);
