// Machine code for a lowered module, through libgccjit.
#pragma once
#include "backend/emit/abi.h"
#include "ir/core/target.h"
#include "ir/ir.h"
#include "ir/support/file.h"

typedef enum { CODE_SHARED_LIBRARY, CODE_OBJECT, CODE_ASSEMBLY, CODE_MERGED_OBJECT } CodeFormat;

// How a call reaches a kernel, a function that is compiled as an object of its own.
typedef struct {
  const char *symbol;
  // A KernelLocation for each op index that the kernel's faults give as their line, followed by the
  // file names. Empty if its faults have true locations.
  Bytes locations;
} KernelLink;

// Starts the first part of an initializer, which ends with a global's symbol and a NUL. The second
// part is repeated until it fills the global.
typedef uint64_t GlobalSize;

typedef struct {
  Target target;
  CodeFormat format;
  bool optimizes, is_optimized_already, fast_math, debug_info;
  bool has_scalar_nest; // optimized code then still gets all of GCC's loop optimizations
  // Then a loader sets the variables of abi.h; else the linker resolves declared functions.
  bool is_for_loader;
  bool has_c_interface;
  const Map *host_callees; // the interned names that do not mean the run-time library's function
  bool is_kernel;          // its public function is a kernel, and needs no entry
  const Map *kernel_links; // null, or the interned names of declarations -> KernelLink
  // With `is_for_loader`: gains two parts for each large global that the loader must initialize.
  // They live as long as the context.
  BytesVec *initializers;
} EmitOptions;

// Appends the bytes of a file with an entry for each public function. A module may hold only the
// ops that the lowering passes leave. Several must share a context, and have no globals or public
// names in common. Returns false with errors in the context.
typedef SPAN(Module *) Modules;
bool emit_modules(Modules modules, const EmitOptions *options, Text *file);

// Appends the shared library or object that `objects` make together.
bool link_objects(Context *ctx, BytesSpan objects, const EmitOptions *options, Text *file);

// Whether it is a public function with a body.
bool is_entry(Op *op);
// Appends the prefix and the name, with `_` and two hex digits for any byte that C does not allow.
void text_add_symbol(Text *text, const char *prefix, const char *name);
// Whether MLIR's C ABI passes a value of this type itself, and not a pointer to it.
bool passes_by_value(Type *type);
// Whether it gives the results of a function type through a leading pointer.
bool returns_through_pointer(Type *function);
// Appends a C header for the public functions.
void emit_header(Module *module, Text *header);
