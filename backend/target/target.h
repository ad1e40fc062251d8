// Targets: instruction sets of the host's architecture, with the host's caches and cores. Nothing
// outside this directory depends on the architecture.
#pragma once
#include "backend/target/architecture.h"
#include "ir/core/context.h"

#ifdef __x86_64__
#include "backend/target/x86/x86.h"
#define HOST_ARCHITECTURE x86_architecture
#define TARGET_NAMES "native, " X86_TARGET_NAMES
#else
#define TARGET_NAMES "native, baseline"
#endif

// The target with the widest vectors that the host supports.
Target get_host_target();
// Returns false unless `name` is one of TARGET_NAMES.
bool lookup_target(const char *name, Target *target);
// As lookup_target, but reports an unknown `name` to `ctx`. Null means "native".
bool find_target(Context *ctx, const char *name, Target *target);
// Whether the host can run code for `target`.
bool host_supports_target(const Target *target);
// GCC's options for `target`, null-terminated.
const char *const *target_get_gcc_options(const Target *target);
// Selects the instruction for `query`. Returns false if `target` has none.
bool target_select_instruction(const Target *target, InstructionQuery query, Instruction *out);
// The ISA letter for `register_bytes` in libmvec's symbol names, or 0 if it has none.
char target_get_vector_abi(const Target *target, int register_bytes);
// Whether every processor of the architecture can run code for `target`.
bool target_is_baseline(const Target *target);
// Appends the guard's assembly, for a `target` that is not the baseline.
void target_write_entry_guard(const Target *target, const EntryGuard *guard, Text *assembly);
// Appends the thunk's assembly, and returns its count of padding words. Returns -1 if the results
// do not fit in registers.
int target_write_result_thunk(const ResultThunk *thunk, Text *assembly);
