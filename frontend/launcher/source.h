// One C source as the user's compiler sees it, and its rewriting with kernels.
#pragma once
#include "frontend/c/kernel.h"
#include "frontend/compile/compile.h"
#include "frontend/launcher/command.h"
#include "ir/dialects/builtin/builtin.h"

// What a compiler and its options make of C.
typedef struct {
  COptions options;
  bool is_clang;
  const char *unsupported; // why no region can be compiled; else null
  WordVec parser_flags;    // with which libclang reads C in the same way
} CDialect;

// Asks the compiler for its predefined macros. Returns false if it fails.
bool dialect_detect(const CompilerCommand *command, CDialect *dialect);

typedef struct {
  Text text; // preprocessed
  CFile *file;
} CSource;

// Preprocesses and parses `input`. Returns false with an error in the context.
bool source_read(const CompilerCommand *command, const CDialect *dialect, Argument input,
                 CSource *source);
void source_free(CSource *source);

typedef VEC(CKernel) KernelVec;

// Translates `regions` into `module`, with a warning for each that it cannot.
void translate_regions(CFile *file, const CDialect *dialect, const CRegionVec *regions,
                       Module *module, KernelVec *kernels);
// Adds the other loop nests that the optimizer improves: those within `regions`, or all if that is
// null. Keeps `kernels` in source order.
void translate_profitable_nests(CFile *file, const CDialect *dialect, const CompileOptions *options,
                                const CRegionVec *regions, Module *module, KernelVec *kernels);

// Appends the preprocessed source with a call in front of each kernel's region. `assembly` defines
// the kernels, for `target`.
void write_rewritten_source(const CFile *file, const KernelVec *kernels, const char *assembly,
                            const Target *target, bool reports_fallbacks, Text *output);
